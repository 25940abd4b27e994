#include "engine/higher_order/custom.h"

#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/core/write.h"
#include "engine/ops/table.h"
#include "engine/transforms/capture.h"
#include "engine/transforms/duals.h"
#include "engine/transforms/edge.h"
#include "engine/transforms/tape.h"
#include "engine/wrappers/subclass.h"

bool husk_custom_forward(const HuskCustomCall *call, HuskTensors *outputs)
{
    const HuskCustom *function = call->function;
    HuskPosture outside = husk_enter_user_code();
    HuskReturn returned = {0};

    husk_thread.no_grad = husk_thread.no_forward = true;
    if (!husk_leave_user_code(&outside, function->forward(call->inputs, &returned, call->data),
                              function->name) ||
        !husk_receive_all(&returned.outputs, function->name))
        return false;
    *outputs = returned.outputs;
    return true;
}

HuskTensor *husk_input_around(const HuskCustomCall *call, const HuskLevel *level,
                              const HuskTensor *inner, int batch_dim)
{
    for (int i = 0; i < call->inputs.count; i++) {
        HuskTensor *input = call->inputs.items[i];

        if (input && husk_unwrap_at(input, level) == inner &&
            (input->level == level ? input->batch_dim : -1) == batch_dim)
            return input;
    }
    return NULL;
}

static bool run_kernel(const HuskCustomCall *call, HuskTensors *outputs)
{
    HuskEvent event = {.step = HUSK_STEP_KERNEL,
                       .name = call->function->name,
                       .inputs = call->inputs,
                       .attention = call->attention};
    HuskReturn returned = {0};

    husk_observe_begin(&event);
    if (call->is_builtin) {
        call->function->forward(call->inputs, &returned, call->data);
        *outputs = returned.outputs;
    } else {
        husk_capture_custom_forward();
        husk_custom_forward(call, outputs);
    }
    husk_observe_end(&event, husk_thread.failed ? (HuskTensors){0} : *outputs);
    return !husk_thread.failed;
}

/* Runs @call below @level, which is not a vmap, and wraps what comes back. */
static HuskTensor **send_down(HuskLevel *level, const HuskCustomCall *call, int *count)
{
    HUSK_KEEP_POSTURE;
    HuskCustomCall lowered = *call;
    HuskTensors inner = {0};
    HuskTensor **outputs;

    lowered.inputs.items = husk_unwrap_inputs(level, call->inputs);
    if (level) {
        husk_thread.top = level->below;
        husk_thread.no_grad |= level->interpreter == &husk_grad_interpreter && level->off_outside;
    }
    if (husk_thread.failed || !(level ? husk_custom_descend : run_kernel)(&lowered, &inner))
        return NULL;
    outputs = HUSK_SCRATCH(HuskTensor *, inner.count);
    for (int i = 0; outputs && i < inner.count; i++) {
        outputs[i] = husk_input_around(call, level, inner.items[i], -1);
        if (!outputs[i])
            outputs[i] = level ? husk_tensor_wrap(inner.items[i], level, -1) : inner.items[i];
    }
    *count = inner.count;
    return husk_thread.failed ? NULL : outputs;
}

static int position_of(const HuskTensor *tensor, HuskTensors list)
{
    for (int i = 0; i < list.count; i++) {
        if (list.items[i] == tensor)
            return i;
    }
    return -1;
}

/* Makes output @i fit to get a node or a tangent: it must be no tensor that others know, unless
 * forward has written to it. */
static void claim_output(HuskLevel *level, const HuskCustomCall *call, HuskContext *context,
                         HuskTensor **outputs, int i)
{
    const char *name = call->function->name;
    HuskTensor *output = outputs[i];
    bool is_input = position_of(output, call->inputs) >= 0;

    if (call->is_builtin) {
        husk_view_unlink(output);
    } else if (!husk_output_slot(context, i)->dirty) {
        if (is_input || output->node || position_of(output, (HuskTensors){outputs, i}) >= 0)
            outputs[i] = husk_dress(husk_strip(output, level), level, NULL);
        else
            husk_view_unlink(output);
    } else if (!is_input) {
        husk_error_format(HUSK_ERROR_RUNTIME, NULL, output,
                          "%s marks as dirty a tensor that is none of its inputs", name);
    } else if (husk_tape_check_write(level, output, husk_tape_wants(level, call->inputs), name) &&
               !level) {
        husk_count_write(output);
    }
}

/* The rule runs at @level itself, with only that level's tangents switched off. It may write to the
 * tangent of a dirty input, which other tensors may share. */
static void push_tangents(HuskLevel *level, const HuskCustomCall *call, HuskContext *context,
                          HuskTensors outputs)
{
    HUSK_KEEP_POSTURE;
    bool is_jvp = level && level->interpreter == &husk_jvp_interpreter;
    HuskTensor **tangents = husk_tangents_at(level, call->inputs);
    HuskTensor **pushed = HUSK_SCRATCH(HuskTensor *, outputs.count);

    if (is_jvp)
        level->paused = true;
    else
        husk_thread.no_duals = true;
    for (int i = 0; i < call->inputs.count && !husk_thread.failed; i++) {
        if (tangents[i] && is_jvp)
            tangents[i] = husk_tensor_wrap(tangents[i], level, -1);
        if (tangents[i] && position_of(call->inputs.items[i], outputs) >= 0)
            tangents[i] = husk_clone(tangents[i]);
    }
    if (!husk_thread.failed) {
        husk_context_jvp(context, husk_tensors_held(&context->for_forward),
                         (HuskTensors){tangents, call->inputs.count}, pushed);
    }
    for (int i = 0; i < outputs.count && !husk_thread.failed; i++) {
        if (is_jvp)
            husk_tensor_set(&outputs.items[i]->tangent,
                            pushed[i] ? husk_unwrap_at(pushed[i], level) : NULL);
        else
            husk_set_dual(outputs.items[i], pushed[i]);
    }
    if (is_jvp)
        level->paused = false;
}

/* An output that shares an input's memory must not be trusted after a write to either. */
static void guard_alias(const HuskLevel *level, const HuskCustomCall *call, HuskTensor *output)
{
    static const HuskSignature no_arguments;

    for (int i = 0; i < call->inputs.count && !output->view; i++) {
        HuskTensor *const *input = &call->inputs.items[i];

        if ((*input)->level == level && (output->node || output->tangent) &&
            husk_share_memory(output, *input)) {
            husk_view_link(output, &(HuskCall){&husk_op_alias, &no_arguments, input, .n_in = 1});
            if (output->view)
                output->view->origin = HUSK_VIEW_CUSTOM;
        }
    }
}

static bool has_tangents(const HuskLevel *level, HuskTensors inputs)
{
    if (level && level->interpreter == &husk_jvp_interpreter)
        return !level->paused && !husk_thread.no_forward && husk_any_tangent(level, inputs);
    return husk_carries_duals(level, inputs);
}

/* For grad, jvp and plain autograd. */
static bool differentiate(HuskLevel *level, const HuskCustomCall *call, HuskTensors *outputs)
{
    bool taped = husk_tape_wants(level, call->inputs);
    bool pushes = has_tangents(level, call->inputs);
    HuskTensor **results = send_down(level, call, &outputs->count);
    HuskContext *context;

    outputs->items = results;
    context = results ? husk_context_new(call->function, call->inputs, *outputs) : NULL;
    if (!context)
        return false;
    for (int i = 0; i < call->inputs.count; i++)
        context->slots[i].needs_grad = husk_node_at(call->inputs.items[i], level) != NULL;
    husk_context_setup(context, call->inputs, *outputs, call->data);
    for (int i = 0; i < outputs->count && !husk_thread.failed; i++)
        claim_output(level, call, context, results, i);
    if (pushes && !husk_thread.failed)
        push_tangents(level, call, context, *outputs);
    if (taped && !husk_thread.failed) {
        husk_observe_saved(husk_tensors_held(&context->for_backward));
        husk_custom_step_record(level, context, call->inputs, *outputs);
    } else {
        husk_context_free(context);
    }
    for (int i = 0; i < outputs->count && !husk_thread.failed; i++) {
        if (position_of(results[i], call->inputs) >= 0)
            husk_write_back(results[i], taped);
        else if (!call->is_builtin)
            guard_alias(level, call, results[i]);
    }
    return !husk_thread.failed;
}

/* Forward is not rewritten. It gets copies, and what it writes to one goes to the wrapper. */
static bool functionalize(HuskLevel *level, const HuskCustomCall *call, HuskTensors *outputs)
{
    HuskTensor **copies = HUSK_SCRATCH(HuskTensor *, call->inputs.count);
    HuskCustomCall on_copies = {call->function, call->data, .inputs = {copies, call->inputs.count}};
    HuskTensor **results;

    for (int i = 0; copies && i < call->inputs.count; i++) {
        HuskTensor *input = call->inputs.items[i];

        copies[i] = input->level == level ? husk_clone(input) : input;
    }
    results = husk_thread.failed ? NULL : send_down(level, &on_copies, &outputs->count);
    for (int i = 0; results && i < call->inputs.count; i++) {
        HuskTensor *input = call->inputs.items[i];
        int returned = position_of(copies[i], (HuskTensors){results, outputs->count});

        if (copies[i] == input || husk_version(copies[i]->inner) == 0)
            continue;
        husk_copy_(input, copies[i]);
        if (returned >= 0)
            results[returned] = input;
    }
    outputs->items = results;
    return !husk_thread.failed;
}

static const char *action_of(const HuskLevel *level, HuskTensors inputs)
{
    bool owns_input =
        husk_level_owns_input(level, &(HuskCall){.in = inputs.items, .n_in = inputs.count});

    if (level && level->interpreter == &husk_vmap_interpreter)
        return owns_input ? "batched" : "passed";
    if (husk_tape_wants(level, inputs))
        return "recorded";
    if (has_tangents(level, inputs))
        return "tangent";
    return level ? "lifted" : NULL;
}

static bool handle(HuskLevel *level, const HuskCustomCall *call, HuskTensors *outputs)
{
    HUSK_KEEP_POSTURE;

    if (level && level->interpreter == &husk_functionalize_interpreter) {
        if (!call->is_builtin)
            return functionalize(level, call, outputs);
        outputs->items = send_down(level, call, &outputs->count);
        return !husk_thread.failed;
    }
    if (!level || level->interpreter != &husk_vmap_interpreter)
        return differentiate(level, call, outputs);
    husk_thread.top = level->below;
    if (husk_level_owns_input(level,
                              &(HuskCall){.in = call->inputs.items, .n_in = call->inputs.count}))
        return husk_custom_batch(level, call, outputs);
    return husk_custom_descend(call, outputs);
}

bool husk_custom_descend(const HuskCustomCall *call, HuskTensors *outputs)
{
    HuskLevel *level = husk_thread.top;
    HuskCustomCall received = *call;
    HuskEvent event = {.step = HUSK_STEP_DISPATCH, .name = call->function->name, .level = level};

    received.inputs.items = husk_receive(call->inputs, event.name);
    if (husk_thread.failed)
        return false;
    event.inputs = received.inputs;
    event.action = action_of(level, received.inputs);
    if (!event.action)
        return handle(level, &received, outputs);
    husk_observe_begin(&event);
    handle(level, &received, outputs);
    husk_observe_end(&event, husk_thread.failed ? (HuskTensors){0} : *outputs);
    return !husk_thread.failed;
}

bool husk_custom_start(const HuskCustomCall *call, const char *action, HuskTensors *outputs)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_POSTURE;
    HuskEvent event = {.step = HUSK_STEP_CALL,
                       .name = call->function->name,
                       .action = action,
                       .facts = call->arguments,
                       .inputs = call->inputs};
    HuskTensors results = {0};

    *outputs = results;
    if (!husk_tensors_check(call->inputs))
        return false;
    for (int i = 0; i < call->inputs.count; i++) {
        if (!husk_check_can_cross(call->inputs.items[i], event.name))
            return false;
        husk_refresh(call->inputs.items[i]);
    }
    husk_observe_begin(&event);
    husk_thread.asker = HUSK_ASKER_RULE;
    husk_custom_descend(call, &results);
    husk_observe_end(&event, husk_thread.failed ? (HuskTensors){0} : results);
    if (!husk_thread.failed && husk_scope_keep_all(scope, &results))
        *outputs = results;
    return !husk_thread.failed;
}

bool husk_custom_apply(const HuskCustom *function, void *data, HuskTensors inputs,
                       HuskTensors *outputs)
{
    *outputs = (HuskTensors){0};
    if (!function || !function->name || !function->forward)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "a custom function needs a name and a forward");
    return husk_custom_start(&(HuskCustomCall){function, data, .inputs = inputs}, "custom",
                             outputs);
}
