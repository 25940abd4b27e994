/* The shape rules that families of ops share. */
#pragma once

#include "engine/core/op.h"

/* Widens @sizes so that @other broadcasts to it. Returns false, with no error, if it cannot. */
bool husk_broadcast(HuskSizes *sizes, HuskInts other);

/* Sets @sizes to the shape that all of @tensors broadcast to, or raises in the name of @who. */
bool husk_broadcast_all(HuskSizes *sizes, HuskTensors tensors, const char *who);

/* The shape and dtype of input 0. */
bool husk_shape_same(const HuskCall *call, HuskShape *shape);

/* The same, for an op that needs a floating-point input. */
bool husk_shape_same_float(const HuskCall *call, HuskShape *shape);

/* For an op with HuskLoops. */
bool husk_shape_pointwise(const HuskCall *call, HuskShape *shape);

/* Input 0 without the axes in @dims, or with size 1 there if @keepdim. */
void husk_shape_without(const HuskCall *call, HuskInts dims, bool keepdim, HuskShape *shape);

/* Raises unless input @i of @call is floating-point. */
bool husk_require_float(const HuskCall *call, int i);

/* Raises unless input @i of @call has from @least to @most dimensions. */
bool husk_require_ndim(const HuskCall *call, int i, int least, int most);

/* Raises an IndexError if input 0 is 0-d. */
bool husk_require_axis(const HuskCall *call);

/* Raises if an input of @call is a number that is out of the range of @dtype. */
bool husk_require_numbers_fit(const HuskCall *call, HuskDType dtype);

static inline void husk_move_along(HuskLayout *layout, HuskSize stride, HuskSize steps)
{
    layout->offset = husk_size_add(layout->offset, husk_size_mul(stride, steps));
}

/* The dtype in argument @i, or @fallback for None. */
static inline HuskDType husk_dtype_or(const HuskCall *call, int i, HuskDType fallback)
{
    return call->args[i].absent ? fallback : call->args[i].dtype;
}

/* How many elements of @tensor share a position on the axes that are not in @dims. */
HuskSize husk_count_along(const HuskTensor *tensor, HuskInts dims);
