#include "engine/core/dispatch.h"

#include "engine/core/describe.h"
#include "engine/core/dims.h"
#include "engine/core/level.h"
#include "engine/core/scope.h"

static HuskTensor *refuse_escaped(HuskTensor *tensor, const char *who)
{
    const HuskLevel *level = tensor->level;

    return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_ESCAPED_TENSOR,
                        "%s: this %s belongs to %s level %d, which %s. Return the tensor from the "
                        "transformed function instead of keeping it elsewhere",
                        who, husk_show(tensor).text, level->interpreter->name, level->number,
                        level->alive ? "is not running on this thread" : "has ended");
}

HuskTensor *husk_revive(HuskTensor *tensor, const char *who)
{
    for (; tensor->level && !tensor->level->alive; tensor = tensor->inner) {
        if (tensor->wrapper == HUSK_BATCHED)
            return refuse_escaped(tensor, who);
        if (husk_observed())
            husk_observe_peeled(tensor);
    }
    return tensor;
}

static bool has_dead_input(const HuskCall *call)
{
    for (int i = 0; i < call->n_in; i++) {
        if (call->in[i]->level && !call->in[i]->level->alive)
            return true;
    }
    return false;
}

static HuskTensor *descend_revived(const HuskCall *call)
{
    HuskTensor **in = HUSK_SCRATCH(HuskTensor *, call->n_in);

    if (!in)
        return NULL;
    for (int i = 0; i < call->n_in; i++)
        in[i] = husk_revive(call->in[i], call->op->name);
    return husk_descend_with(call, in);
}

HuskTensor *husk_make_view(const HuskCall *call, const HuskShape *shape)
{
    const HuskTensor *base = call->in[0];
    HuskLayout layout;

    layout.sizes = husk_ints(&shape->sizes);
    layout.offset = base->offset;
    for (int i = 0; i < base->ndim; i++)
        layout.strides[i] = husk_strides(base)[i];
    if (!husk_sizes_check(layout.sizes) || !call->op->view(call, &layout))
        return NULL;
    return husk_tensor_view(base, layout.sizes, layout.strides, layout.offset);
}

static HuskTensor *compute(const HuskCall *call)
{
    const HuskOp *op = call->op;
    HuskCall filling = *call;
    HuskShape shape;

    for (int i = 0; i < call->n_in; i++) {
        if (call->in[i]->level)
            return refuse_escaped(call->in[i], op->name);
    }
    if (!op->shape(call, &shape))
        return NULL;
    if (op->view) {
        HuskTensor *view = husk_make_view(call, &shape);

        if (view || husk_thread.failed)
            return view;
    }
    filling.out = husk_tensor_empty(shape.dtype, husk_ints(&shape.sizes));
    return filling.out && op->kernel(&filling) ? filling.out : NULL;
}

static HuskTensor *handle(HuskLevel *level, const HuskCall *call)
{
    bool no_grad = husk_thread.no_grad;
    HuskTensor *out;

    if (!level)
        return compute(call);
    husk_thread.top = level->below;
    out = level->interpreter->process(level, call);
    husk_thread.top = level;
    husk_thread.no_grad = no_grad;
    return out;
}

static HuskTensor *handle_observed(HuskLevel *level, const HuskCall *call)
{
    HuskEvent event = {
        .step = level ? HUSK_STEP_DISPATCH : HUSK_STEP_KERNEL,
        .name = call->op->name,
        .level = level,
        .inputs = husk_inputs(call),
        .call = call,
    };
    HuskTensor *out;

    if (level)
        level->interpreter->plan(level, call, &event);
    husk_observe_begin(&event);
    out = handle(level, call);
    husk_observe_end(&event, HUSK_TENSORS(out));
    return out;
}

HuskTensor *husk_descend(const HuskCall *call)
{
    HuskScope scope = husk_scope_open();
    HuskTensor *out;

    if (has_dead_input(call))
        out = descend_revived(call);
    else if (husk_observed())
        out = handle_observed(husk_thread.top, call);
    else
        out = handle(husk_thread.top, call);
    return husk_scope_keep(&scope, husk_thread.failed ? NULL : out);
}

HuskTensor *husk_descend_with(const HuskCall *call, HuskTensor *const *in)
{
    HuskCall again = *call;

    again.in = in;
    return husk_tensors_check(husk_inputs(&again)) ? husk_descend(&again) : NULL;
}

HuskTensor *husk_return_many(HuskCall *call, HuskTensors results)
{
    call->results = husk_tensors_copy(results);
    if (!husk_tensors_check(call->results))
        return NULL;
    return results.count ? results.items[0] : husk_none();
}

static HuskTensor *run(HuskCall *call)
{
    HUSK_SCOPE(scope);
    HuskArg args[HUSK_MAX_PARAMETERS];
    HuskCall normal = *call;
    HuskTensor *out;

    if (call->signature->has_dims) {
        if (!husk_normalise_dims(call, args))
            return NULL;
        normal.args = args;
    }
    out = call->op->compose ? call->op->compose(&normal) : husk_descend(&normal);
    if (husk_thread.failed)
        return NULL;
    if (!call->signature->returns_many)
        return husk_scope_keep(scope, out);
    call->results = normal.results;
    return husk_scope_keep_all(scope, &call->results) ? out : NULL;
}

static HuskTensor *run_observed(HuskCall *call, HuskAsker asker)
{
    HuskEvent event = {
        .step = HUSK_STEP_CALL,
        .name = call->op->name,
        .action = asker == HUSK_ASKER_TRANSFORM ? "internal" : NULL,
        .inputs = husk_inputs(call),
        .call = call,
    };
    HuskTensor *out;

    husk_observe_begin(&event);
    out = run(call);
    husk_observe_end(&event,
                     out && call->signature->returns_many ? call->results : HUSK_TENSORS(out));
    return out;
}

HuskTensor *husk_dispatch(HuskCall *call)
{
    HuskAsker asker;
    HuskTensor *out;

    if (!husk_tensors_check(husk_inputs(call)))
        return NULL;
    asker = husk_ask_as(HUSK_ASKER_RULE);
    out = asker != HUSK_ASKER_RULE && husk_observed() ? run_observed(call, asker) : run(call);
    husk_ask_as(asker);
    return out;
}
