/* What the layers' formulas share. */
#pragma once

#include "engine/ops/family.h"

/* The whole record of a composite that scripts find in torch.nn.functional. */
#define HUSK_FUNCTIONAL(op, parameters) \
    HUSK_COMPOSITE(op, op, parameters, .home = HUSK_IN_FUNCTIONAL)

/* These run no op that would change nothing. */
static inline HuskTensor *husk_plus(HuskTensor *x, double number)
{
    return number == 0 ? x : husk_add(x, husk_number(number));
}

static inline HuskTensor *husk_times(HuskTensor *x, double number)
{
    return number == 1 ? x : husk_mul(x, husk_number(number));
}

static inline HuskTensor *husk_over(HuskTensor *x, double number)
{
    return number == 1 ? x : husk_div(x, husk_number(number));
}

static inline HuskTensor *husk_weighted(HuskTensor *x, HuskTensor *optional_weight)
{
    return husk_is_none(optional_weight) ? x : husk_mul(x, optional_weight);
}

static inline HuskTensor *husk_clip(HuskTensor *x, double low, double high)
{
    return husk_clamp_max(husk_clamp_min(x, husk_number(low)), husk_number(high));
}

/* The optional vector @per_channel, shaped to broadcast along axis 1 of @ndim axes. */
static inline HuskTensor *husk_along_channels(HuskTensor *per_channel, int ndim)
{
    HuskSizes sizes = {1, {-1}};

    if (!per_channel || husk_is_none(per_channel) || ndim <= 2)
        return per_channel;
    sizes.items[0] = husk_numel(per_channel);
    while (sizes.count < ndim - 1)
        husk_sizes_push(&sizes, 1);
    return husk_reshape(per_channel, husk_ints(&sizes));
}

/* Raises unless the optional input @i has the shape @sizes and the dtype of input 0. */
static inline bool husk_require_parameter(const HuskCall *call, int i, const char *name,
                                          HuskInts sizes)
{
    HuskTensor *tensor = call->in[i];
    bool fits = husk_is_none(tensor) || husk_sizes_eq(husk_sizes_of(tensor), sizes);

    if (fits && (husk_is_none(tensor) || tensor->dtype == call->in[0]->dtype))
        return true;
    return husk_fail_on(
        tensor, HUSK_ERROR_RUNTIME, fits ? HUSK_DTYPE_MISMATCH : HUSK_SHAPE_MISMATCH,
        "%s: for the input %s, %s must have its dtype and the shape %s, not %s", call->op->name,
        husk_show(call->in[0]).text, name, husk_show_ints(sizes).text, husk_show(tensor).text);
}

/* Raises as PyTorch does for a kernel that it has only for floating-point tensors. */
static inline bool husk_require_real(const HuskCall *call)
{
    return husk_is_float(call->in[0]->dtype) ||
           husk_fail_on(call->in[0], HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH,
                        "%s needs a floating-point tensor, not %s", call->op->name,
                        husk_show(call->in[0]).text);
}
