#include "engine/transforms/duals.h"

#include <husk/autograd.h>
#include <stdlib.h>

#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/ops/batching.h"
#include "engine/ops/fitting.h"
#include "engine/ops/table.h"

/* The tensors that have been given a tangent. A tangent's node may have saved its own primal, so
 * they are parted when the level ends. */
static _Thread_local struct {
    bool open;
    HuskTensor **carriers;
    size_t count;
    size_t capacity;
} dual_level;

bool husk_set_forward_grad_enabled(bool enabled)
{
    bool earlier = !husk_thread.no_forward;

    husk_thread.no_forward = !enabled;
    return earlier;
}

bool husk_dual_level_enter(void)
{
    if (dual_level.open)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "dual levels do not nest. Use torch.func.jvp");
    dual_level.open = true;
    return true;
}

void husk_dual_level_exit(void)
{
    while (dual_level.count > 0) {
        HuskTensor *carrier = dual_level.carriers[--dual_level.count];

        husk_tensor_set(&carrier->tangent, NULL);
        husk_tensor_unref(carrier);
    }
    free(dual_level.carriers);
    dual_level.carriers = NULL;
    dual_level.capacity = 0;
    dual_level.open = false;
}

static bool remember(HuskTensor *carrier)
{
    if (dual_level.count == dual_level.capacity) {
        size_t capacity = 2 * dual_level.capacity + 64;
        HuskTensor **carriers = reallocarray(dual_level.carriers, capacity, sizeof *carriers);

        if (!carriers)
            return husk_fail(HUSK_ERROR_MEMORY, NULL, "cannot keep %zu dual tensors", capacity);
        dual_level.carriers = carriers;
        dual_level.capacity = capacity;
    }
    dual_level.carriers[dual_level.count++] = husk_tensor_ref(carrier);
    return true;
}

void husk_set_dual(HuskTensor *tensor, HuskTensor *tangent)
{
    if (tensor->tangent || (tangent && remember(tensor)))
        husk_tensor_set(&tensor->tangent, tangent);
    if (tensor->twin)
        husk_set_dual(tensor->twin, tangent);
}

static HuskTensor *tangent_of(HuskLevel *level, const HuskCall *call, HuskTensor **tangents)
{
    HUSK_KEEP_POSTURE;

    husk_thread.top = level;
    return call->out ? husk_push_tangents(call, tangents) : NULL;
}

/* The rule runs at this same level, where it must not meet a view that is half written. So for a
 * write it runs first, on a result of its own. */
static HuskTensor *tangent_before_write(HuskLevel *level, const HuskCall *call,
                                        HuskTensor **tangents)
{
    HUSK_KEEP_POSTURE;
    HuskTensor **in = husk_unwrap_inputs(NULL, husk_inputs(call));
    HuskCall pure = *call;

    if (!in)
        return NULL;
    husk_thread.top = level;
    husk_keep_old_value(call, in);
    pure.in = in;
    pure.in_place = NULL;
    pure.out = husk_descend_with(&pure, in);
    return husk_expand_like(tangent_of(level, &pure, tangents), call->in[0]);
}

HuskTensor *husk_with_duals(HuskLevel *level, const HuskCall *call,
                            HuskTensor *(*primal)(HuskLevel *level, const HuskCall *call))
{
    HUSK_KEEP_POSTURE;
    HuskTensor **tangents = husk_tangents_at(level, husk_inputs(call));
    HuskTensor *tangent = NULL;
    HuskCall done = *call;

    husk_thread.no_duals = true;
    if (tangents && call->in_place)
        tangent = tangent_before_write(level, call, tangents);
    done.out = husk_thread.failed ? NULL : primal(level, call);
    if (!call->in_place)
        tangent = tangent_of(level, &done, tangents);
    if (done.out)
        husk_set_dual(done.out, tangent);
    return done.out;
}

/* An alias at the top level whose tangent does not come from @tensor, now or after a write. */
static HuskTensor *untied_alias(HuskTensor *tensor)
{
    HUSK_KEEP_POSTURE;
    HuskTensor *alias;

    husk_thread.no_duals = true;
    alias = husk_alias(tensor);
    if (alias) {
        husk_view_unlink(alias);
        husk_tensor_set(&alias->tangent, NULL);
    }
    return alias;
}

static bool holds_no_tangents(const HuskLevel *level)
{
    return level && level->interpreter != &husk_grad_interpreter &&
           level->interpreter != &husk_jvp_interpreter;
}

static HuskTensor *lanes_first(HuskTensor *tensor, const HuskLevel *level)
{
    return husk_place_batch(husk_unwrap_at(tensor, level),
                            tensor->level == level ? tensor->batch_dim : -1, 0, level->batch_size);
}

static HuskTensor *attach(HuskTensor *primal, HuskTensor *tangent)
{
    HUSK_KEEP_POSTURE;
    HuskLevel *level = husk_thread.top;
    HuskTensor *dual;

    if (!primal || !tangent)
        return NULL;
    if (holds_no_tangents(level)) {
        husk_thread.top = level->below;
        if (primal->level != level && tangent->level != level)
            return attach(primal, tangent);
        if (level->interpreter != &husk_vmap_interpreter)
            return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, NULL,
                             "make_dual cannot be functionalized");
        primal = lanes_first(primal, level);
        return husk_tensor_wrap(attach(primal, lanes_first(tangent, level)), level, 0);
    }
    dual = untied_alias(primal);
    if (dual && dual->wrapper == HUSK_DUAL)
        husk_tensor_set(&dual->tangent, husk_unwrap_at(tangent, level));
    else if (dual && !dual_level.open)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "make_dual needs a dual level. Enter one first");
    else if (dual)
        husk_set_dual(dual, tangent);
    return husk_thread.failed ? NULL : dual;
}

HuskTensor *husk_make_dual(HuskTensor *primal, HuskTensor *tangent)
{
    HUSK_KEEP_POSTURE;
    HuskEvent event = {
        .step = HUSK_STEP_CALL, .name = "make_dual", .inputs = HUSK_TENSORS(primal, tangent)};
    HuskTensor *dual;

    if (!husk_tensors_check(event.inputs))
        return NULL;
    husk_observe_begin(&event);
    husk_thread.asker = HUSK_ASKER_RULE;
    tangent = husk_fit_tangent(tangent, primal, event.name);
    dual = attach(husk_revive(primal, event.name), tangent);
    husk_observe_end(&event, HUSK_TENSORS(dual));
    return dual;
}

static HuskTensor *detach_tangent(HuskTensor *dual, HuskTensor **tangent)
{
    HUSK_KEEP_POSTURE;
    HuskLevel *level = husk_thread.top;

    if (holds_no_tangents(level)) {
        husk_thread.top = level->below;
        if (dual->level != level)
            return detach_tangent(dual, tangent);
        if (dual->wrapper != HUSK_BATCHED)
            return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, NULL,
                             "unpack_dual cannot be functionalized");

        HuskTensor *primal = detach_tangent(dual->inner, tangent);
        *tangent = husk_tensor_wrap(*tangent, level, dual->batch_dim);
        return husk_tensor_wrap(primal, level, dual->batch_dim);
    }
    *tangent = husk_tangent_at(dual, level);
    if (!*tangent)
        return dual;
    *tangent = dual->wrapper == HUSK_DUAL ? husk_tensor_wrap(*tangent, level, -1)
                                          : husk_scope_adopt(husk_tensor_ref(*tangent));
    return untied_alias(dual);
}

HuskTensor *husk_unpack_dual(HuskTensor *dual, HuskTensor **tangent)
{
    HUSK_KEEP_POSTURE;
    HuskEvent event = {.step = HUSK_STEP_CALL, .name = "unpack_dual", .inputs = HUSK_TENSORS(dual)};
    HuskTensor *primal;

    *tangent = NULL;
    if (!husk_tensor_check(dual))
        return NULL;
    husk_refresh(dual);
    husk_observe_begin(&event);
    husk_thread.asker = HUSK_ASKER_RULE;
    dual = husk_revive(dual, event.name);
    primal = dual ? detach_tangent(dual, tangent) : NULL;
    husk_observe_end(&event, HUSK_TENSORS(primal, *tangent));
    return husk_thread.failed ? NULL : primal;
}
