/* functionalize: a write makes a new value, which the wrapper holds from then on. */
#include <husk/levels.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/ops/table.h"
#include "engine/transforms/edge.h"

/* What a factory makes is wrapped, so that it can be written to. */
static bool takes_part(const HuskLevel *level, const HuskCall *call)
{
    bool has_tensors = false;

    for (int i = 0; i < call->n_in; i++)
        has_tensors |= !call->in[i]->is_number;
    return !has_tensors || call->op == &husk_op_lift_fresh ||
           call->op == &husk_op_lift_fresh_copy || husk_level_owns_input(level, call);
}

static void plan(const HuskLevel *level, const HuskCall *call, HuskEvent *event)
{
    if (!takes_part(level, call))
        event->action = "passed";
    else
        event->action =
            call->in_place || (call->op->view && level->removes_views) ? "rewritten" : "lifted";
}

static HuskTensor *rewrite(HuskLevel *level, const HuskCall *call, HuskTensor **inner)
{
    HuskTensor *self = call->in[0];
    HuskCall pure = *call;
    HuskTensor *value;

    if (self->level != level) {
        return husk_fail_on(
            self, HUSK_ERROR_RUNTIME, HUSK_CAPTURED_MUTATION,
            "%s writes a tensor of functionalize level %d into %s, which comes from "
            "outside. Pass the target as an argument of the transformed function",
            husk_asked_name(call), level->number, husk_show_wrapped(self).text);
    }
    pure.in_place = NULL;
    value = husk_to(husk_descend_with(&pure, inner), self->dtype);
    if (!value)
        return NULL;
    husk_tensor_set(&self->inner, value);
    (self->view ? self->view->root : self)->writes++;
    husk_write_back(self, false);
    return self;
}

/* The view of the input's twin; NULL, with no error, if the op has to copy. Where views are
 * removed, no strides stand in the way of `view`. */
static HuskTensor *layout_of_view(const HuskLevel *level, const HuskCall *call)
{
    HuskTensor *twin = call->in[0]->twin;
    HuskCall on_twin = *call;
    HuskShape shape;

    if (level->removes_views && call->op == &husk_op_view)
        twin = husk_tensor_without_data(twin->dtype, husk_sizes_of(twin));
    if (!twin)
        return NULL;
    on_twin.in = &twin;
    return call->op->shape(&on_twin, &shape) ? husk_make_view(&on_twin, &shape) : NULL;
}

static HuskTensor *take_view(HuskLevel *level, const HuskCall *call)
{
    HuskTensor *layout = layout_of_view(level, call);
    HuskTensor *value = husk_view_replay(call, call->in[0]->inner);
    HuskTensor *view;

    /* Where the user's code expects a copy, the value may still be a view of an input. */
    if (value && (layout ? level->removes_views : husk_share_memory(value, call->in[0]->inner)))
        value = husk_contiguous_copy(value);
    view = husk_tensor_wrap(value, level, -1);
    if (view && layout) {
        husk_tensor_set(&view->twin, layout);
        husk_view_link(view, call);
    }
    return view;
}

static HuskTensor *process(HuskLevel *level, const HuskCall *call)
{
    HuskTensor **inner;

    if (!takes_part(level, call))
        return husk_descend(call);
    if (call->op->view && call->in[0]->level == level)
        return take_view(level, call);
    inner = husk_unwrap_inputs(level, husk_inputs(call));
    if (call->in_place)
        return rewrite(level, call, inner);
    return husk_tensor_wrap(husk_descend_with(call, inner), level, -1);
}

const HuskInterpreter husk_functionalize_interpreter = {"functionalize", HUSK_FUNCTIONAL, plan,
                                                        process};

bool husk_propagate_writes(HuskTensor *original, HuskTensor *wrapper)
{
    HUSK_KEEP_POSTURE;

    if (!husk_tensors_check(HUSK_TENSORS(original, wrapper)))
        return false;
    if (wrapper->wrapper != HUSK_FUNCTIONAL)
        return husk_fail_on(wrapper, HUSK_ERROR_RUNTIME, NULL,
                            "the tensor has no functional wrapper");
    husk_refresh_ring(wrapper);
    if (husk_version(wrapper) == 0 || wrapper->superseded)
        return true;
    if (wrapper->level->alive)
        husk_thread.top = wrapper->level->below;
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    return husk_copy_(original, wrapper->inner) != NULL;
}

bool husk_functionalize_with(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                             HuskResult *result)
{
    HUSK_SCOPE(scope);
    HuskOrigin origin = {.api = "functionalize"};
    HuskFunction function = husk_function_from(f, &origin);
    HuskTensor **wrapped = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskLevel *level =
        husk_tensors_check(inputs) ? husk_level_push(&husk_functionalize_interpreter) : NULL;
    HuskReturn returned;
    HuskRun run;

    *result = (HuskResult){0};
    if (!level)
        return false;
    level->removes_views = husk_options(options)->remove_views;
    husk_run_begin(&run, level, &function, inputs);
    for (int i = 0; i < inputs.count; i++)
        wrapped[i] = husk_run_wrap(&run, i, inputs.items[i], -1, NULL);
    if (husk_run_body(&run, (HuskTensors){wrapped, inputs.count}, &returned)) {
        result->values = husk_run_unwrap_all(&run, 0, returned.outputs);
        result->aux = husk_run_unwrap_all(&run, returned.outputs.count, returned.aux);
        for (int i = 0; i < inputs.count; i++)
            husk_propagate_writes(inputs.items[i], wrapped[i]);
    }
    husk_run_end(&run, result->values);
    return husk_result_keep(scope, result);
}
