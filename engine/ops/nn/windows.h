/* What convolution and pooling share: a window that slides over the last axes. */
#pragma once

#include "engine/kernels/convolution.h"
#include "engine/ops/nn/formulas.h"

typedef struct {
    int count; /* of axes */
    HuskSize taps[HUSK_MAX_SPATIAL];
    HuskSize stride[HUSK_MAX_SPATIAL];
    HuskSize padding[HUSK_MAX_SPATIAL];
    HuskSize dilation[HUSK_MAX_SPATIAL];
    HuskSize size[HUSK_MAX_SPATIAL]; /* of the result */
} HuskWindow;

#define HUSK_PER_AXIS(window, field) ((HuskInts){(window)->field, (window)->count})

/* The distance from the first tap to just past the last. */
static inline HuskSize husk_window_span(const HuskWindow *window, int axis)
{
    return husk_size_add(husk_size_mul(window->taps[axis] - 1, window->dilation[axis]), 1);
}

/* The sizes of the last @count axes of @tensor. */
static inline HuskInts husk_last_sizes(const HuskTensor *tensor, int count)
{
    return (HuskInts){tensor->sizes + tensor->ndim - count, count};
}

/* Sets @count @values from argument @i, which has that many or one for all, none below @least. */
bool husk_read_per_axis(const HuskCall *call, int i, int count, int64_t least, HuskSize *values);

/* Sets the window's size to the number of places where it fits on input 0. With @overhang, the
 * last of them may stick out of the padding. */
bool husk_slide_window(const HuskCall *call, HuskWindow *window, bool overhang);

/* The part @role of a convolution, from the other two in their order. */
HuskTensor *husk_convolve(HuskRole role, HuskTensor *first, HuskTensor *second,
                          const HuskWindow *window, int64_t groups);
