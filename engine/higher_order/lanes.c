#include "engine/higher_order/lanes.h"

#include "engine/core/enclosure.h"
#include "engine/core/view.h"
#include "engine/higher_order/custom.h"
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"
#include "engine/transforms/edge.h"

HuskShare husk_share_of(HuskTensor *predicate)
{
    HUSK_SCOPE(scope);
    HuskSize count = 0;

    husk_refresh(predicate);

    HuskTensor *plain = husk_innermost(predicate);
    if (plain->subclass && !husk_is_faking())
        husk_refuse_fake(predicate, "control flow");
    if (husk_is_faking() || husk_is_meta(plain) || husk_is_fake(plain))
        return HUSK_UNKNOWN_LANES;

    bool *holds = HUSK_SCRATCH(bool, husk_numel(plain));
    if (!holds)
        return HUSK_NO_LANES;
    husk_copy_out(plain, HUSK_BOOL, holds);
    for (HuskSize i = 0; i < husk_numel(plain); i++)
        count += holds[i];
    return count == 0                  ? HUSK_NO_LANES
           : count < husk_numel(plain) ? HUSK_SOME_LANES
                                       : HUSK_ALL_LANES;
}

HuskTensors husk_merge_lanes(HuskTensor *predicate, HuskTensors if_true, HuskTensors if_false)
{
    HuskTensor **merged = HUSK_SCRATCH(HuskTensor *, if_true.count);

    for (int i = 0; merged && i < if_true.count; i++)
        merged[i] = husk_where(predicate, if_true.items[i], if_false.items[i]);
    return husk_thread.failed ? (HuskTensors){0} : (HuskTensors){merged, if_true.count};
}

/*
 * Two functions of a tensor and a mask. fill_idle_lanes is for a tensor that differs between the
 * mask's lanes; the mask's axes are its first ones. gate_idle_lanes is for one that does not, and
 * only holds gradients back.
 */
static const HuskCustom fill_idle, gate_idle;

/* @mask, ready to broadcast against @tensor. */
static HuskTensor *widen(HuskTensor *mask, const HuskTensor *tensor)
{
    HuskSizes sizes;

    if (mask->ndim == 0)
        return mask;
    husk_sizes_set(&sizes, husk_sizes_of(mask));
    while (sizes.count < tensor->ndim)
        husk_sizes_push(&sizes, 1);
    return husk_reshape(mask, husk_ints(&sizes));
}

static bool fill_forward(HuskTensors inputs, HuskReturn *result, void *unused)
{
    HuskTensor *tensor = inputs.items[0];
    HuskTensor *mask = inputs.items[1];

    husk_builtin_forward();

    HuskTensor *lanes = husk_flatten(tensor, 0, mask->ndim - 1);
    HuskTensor *first =
        husk_argmax(husk_to(husk_flatten(mask, 0, -1), HUSK_INT32), HUSK_INTS(0), true);
    HuskTensor *donor = husk_select(husk_index_select(lanes, 0, first), 0, 0);

    return husk_return_one(result, husk_where(widen(mask, tensor), tensor, donor));
}

static bool gate_forward(HuskTensors inputs, HuskReturn *result, void *unused)
{
    husk_builtin_forward();
    return husk_return_one(result, husk_alias(inputs.items[0]));
}

static bool save_mask(HuskContext *context, HuskTensors inputs, HuskTensors outputs, void *unused)
{
    HuskTensors mask = {inputs.items + 1, 1};

    return husk_save_for_backward(context, mask) && husk_save_for_forward(context, mask);
}

static bool hold_back(HuskContext *context, HuskTensors seeds, HuskTensor **gradients)
{
    HuskTensor *mask = husk_saved_tensors(context).items[0];

    husk_builtin_rule();
    gradients[0] = husk_where(widen(mask, seeds.items[0]), seeds.items[0], husk_number(0));
    return gradients[0] != NULL;
}

static HuskTensor *apply(const HuskCustom *function, HuskTensor *tensor, HuskTensor *mask)
{
    HuskTensors outputs;

    return husk_builtin_apply(function, NULL, HUSK_TENSORS(tensor, mask), &outputs)
               ? outputs.items[0]
               : NULL;
}

static bool shares_lanes(const HuskTensor *tensor, const HuskTensor *mask)
{
    for (; mask; mask = mask->inner) {
        if (mask->wrapper == HUSK_BATCHED && husk_is_wrapped_by(tensor, mask->level))
            return true;
    }
    return false;
}

static bool fill_jvp(HuskContext *context, HuskTensors tangents, HuskTensor **pushed)
{
    husk_builtin_rule();
    pushed[0] = apply(&fill_idle, tangents.items[0], husk_saved_tensors(context).items[0]);
    return pushed[0] != NULL;
}

/* Each lane may have a tangent of its own, though all have one value. */
static bool gate_jvp(HuskContext *context, HuskTensors tangents, HuskTensor **pushed)
{
    husk_builtin_rule();
    pushed[0] = husk_fill_idle_lanes(tangents.items[0], husk_saved_tensors(context).items[0]);
    return pushed[0] != NULL;
}

static bool descend(const HuskCustom *function, HuskTensor *tensor, HuskTensor *mask,
                    int64_t out_dim, HuskReturn *result)
{
    int64_t *out_dims = HUSK_SCRATCH(int64_t, 1);

    if (out_dims)
        *out_dims = out_dim;
    result->out_dims = out_dims;
    return husk_builtin_descend(function, NULL, HUSK_TENSORS(tensor, mask), &result->outputs);
}

/* A batch that the mask lacks goes behind the mask's axes, so each lane keeps to its own. */
static bool fill_vmap(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result,
                      void *unused)
{
    HuskTensor *mask = inputs.items[1];
    int place = info->in_dims[1] == HUSK_UNMAPPED ? mask->ndim : 0;

    husk_builtin_rule();
    if (info->in_dims[1] != HUSK_UNMAPPED)
        mask = husk_builtin_place(info, inputs, 1, 0);
    return descend(&fill_idle, husk_builtin_place(info, inputs, 0, place), mask, place, result);
}

static bool gate_vmap(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result,
                      void *unused)
{
    HuskTensor *mask = inputs.items[1];

    husk_builtin_rule();
    if (info->in_dims[1] != HUSK_UNMAPPED)
        mask = husk_any(mask, HUSK_INTS(info->in_dims[1]), false);
    return descend(&gate_idle, inputs.items[0], mask, info->in_dims[0], result);
}

static const HuskCustom fill_idle = {
    .name = "fill_idle_lanes",
    .forward = fill_forward,
    .setup = save_mask,
    .backward = hold_back,
    .jvp = fill_jvp,
    .vmap = fill_vmap,
};

static const HuskCustom gate_idle = {
    .name = "gate_idle_lanes",
    .forward = gate_forward,
    .setup = save_mask,
    .backward = hold_back,
    .jvp = gate_jvp,
    .vmap = gate_vmap,
};

static bool has_derivative_by_lane(const HuskTensor *tensor)
{
    for (; tensor->inner; tensor = tensor->inner) {
        if (tensor->node || tensor->tangent)
            return true;
    }
    return false;
}

HuskTensor *husk_fill_idle_lanes(HuskTensor *tensor, HuskTensor *mask)
{
    if (!tensor)
        return NULL;
    if (shares_lanes(tensor, mask))
        return apply(&fill_idle, tensor, mask);
    return has_derivative_by_lane(tensor) ? apply(&gate_idle, tensor, mask) : tensor;
}
