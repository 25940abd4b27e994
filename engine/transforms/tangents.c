#include "engine/transforms/tangents.h"

#include <husk/ops.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/ops/fitting.h"

bool husk_any_tangent(const HuskLevel *level, HuskTensors inputs)
{
    for (int i = 0; i < inputs.count; i++) {
        if (husk_tangent_at(inputs.items[i], level))
            return true;
    }
    return false;
}

HuskTensor **husk_tangents_at(const HuskLevel *level, HuskTensors inputs)
{
    HuskTensor **tangents = HUSK_SCRATCH(HuskTensor *, inputs.count);

    for (int i = 0; tangents && i < inputs.count; i++)
        tangents[i] = husk_scope_adopt(husk_tensor_ref(husk_tangent_at(inputs.items[i], level)));
    return tangents;
}

void husk_keep_old_value(const HuskCall *call, HuskTensor **in)
{
    HuskTensor *target = in[0];
    unsigned reads = 0;

    for (int i = 0; i < HUSK_SAVING_INPUTS; i++)
        reads |= call->op->saves[i];
    for (int i = 0; i < call->n_in && i < HUSK_SAVING_INPUTS; i++) {
        if ((reads & HUSK_SAVE(i)) && husk_share_memory(in[i], target))
            in[i] = husk_clone(in[i]);
    }
}

/* The op itself, on the tangents. Indices stay as they are. */
static HuskTensor *push_linear(const HuskCall *primal, HuskTensor **tangents)
{
    for (int i = 0; i < primal->n_in; i++) {
        if (primal->op->indexed && i == 1)
            tangents[i] = primal->in[i];
        else if (!tangents[i])
            tangents[i] = husk_zeros_shaped(primal->in[i]);
    }
    return husk_descend_with(primal, tangents);
}

static HuskTensor *push_each(const HuskCall *primal, HuskTensor *const *tangents)
{
    HuskTensor *total = NULL;

    for (int i = 0; i < primal->n_in && !husk_thread.failed; i++) {
        HuskTensor *term = tangents[i] ? primal->op->jvp(primal, tangents[i], i) : NULL;

        if (term)
            total = total ? husk_add(total, term) : term;
    }
    return total;
}

HuskTensor *husk_push_tangents(const HuskCall *primal, HuskTensor **tangents)
{
    const HuskOp *op = primal->op;
    HuskCall pure = *primal;

    pure.in_place = NULL;
    if (husk_thread.failed || !husk_is_float(pure.out->dtype))
        return NULL;
    if (op->linear)
        return husk_expand_like(push_linear(&pure, tangents), pure.out);
    if (!op->joint_jvp && !op->jvp)
        return NULL;
    return husk_expand_like((op->joint_jvp ? op->joint_jvp : push_each)(&pure, tangents), pure.out);
}

HuskTensor *husk_fit_tangent(HuskTensor *tangent, HuskTensor *primal, const char *api)
{
    if (!husk_is_float(primal->dtype) || !husk_is_float(tangent->dtype)) {
        return husk_fail_on(primal, HUSK_ERROR_VALUE, HUSK_DTYPE_MISMATCH,
                            "%s: an input and its tangent must be floating-point, not %s and %s",
                            api, husk_show(primal).text, husk_show(tangent).text);
    }
    if (!husk_sizes_eq(husk_sizes_of(tangent), husk_sizes_of(primal))) {
        return husk_fail_on(tangent, HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                            "%s: the tangent %s must have the shape of its input %s", api,
                            husk_show(tangent).text, husk_show(primal).text);
    }
    return husk_expand_like(husk_revive(tangent, api), primal);
}
