/*
 * A convolution ties three tensors together, and each of its primitives computes one of them from
 * the other two. They may have further axes in front, which broadcast as matmul's do.
 */
#pragma once

#include "engine/core/op.h"

enum {
    HUSK_MAX_SPATIAL = 3
};

/* What a primitive computes is its HuskOp.loops. Its inputs are the others, in this order. */
typedef enum {
    HUSK_IMAGE,    /* [..., samples, channels, *space] */
    HUSK_FILTERS,  /* [..., filters, channels / groups, *taps] */
    HUSK_RESPONSE, /* [..., samples, filters, *positions] */
    HUSK_N_ROLES
} HuskRole;

/* The primitives' arguments. The size is that of the result's spatial axes; whatever a filter
 * reaches outside the image counts as zero. */
enum {
    HUSK_CONV_SIZE,
    HUSK_CONV_STRIDE,
    HUSK_CONV_PADDING,
    HUSK_CONV_DILATION,
    HUSK_CONV_GROUPS,
};

static inline HuskRole husk_computed_role(const HuskCall *call)
{
    return *(const HuskRole *)call->op->loops;
}

static inline HuskRole husk_input_role(const HuskCall *call, int i)
{
    return (HuskRole)(i + (i >= (int)husk_computed_role(call)));
}

bool husk_kernel_convolution(const HuskCall *call);
