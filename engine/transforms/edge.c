#include "engine/transforms/edge.h"

#include <husk/levels.h>

#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/wrappers/subclass.h"

const HuskOptions *husk_options(const HuskOptions *options)
{
    static const HuskOptions defaults;

    return options ? options : &defaults;
}

HuskFunction husk_function_from(const HuskFunction *f, HuskOrigin *fallback)
{
    HuskFunction known = f ? *f : (HuskFunction){0};

    if (!known.origin)
        known.origin = fallback;
    return known;
}

void husk_run_begin(HuskRun *run, HuskLevel *level, const HuskFunction *f, HuskTensors inputs)
{
    *run = (HuskRun){
        .level = level,
        .function = f,
        .event = {.step = HUSK_STEP_TRANSFORM,
                  .name = f->origin->api,
                  .level = level,
                  .inputs = inputs,
                  .function = f->name,
                  .origin = f->origin},
        .outside = husk_posture(),
    };
    run->outside.top = level->below;
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    husk_observe_begin(&run->event);
}

bool husk_run_end(HuskRun *run, HuskTensors outputs)
{
    husk_level_pop(run->level);
    husk_observe_end(&run->event, husk_thread.failed ? (HuskTensors){0} : outputs);
    husk_level_unref(run->level);
    husk_posture_restore(&run->outside);
    return !husk_thread.failed;
}

/* A jvp wrapper's tangent goes in and comes out beside it. */
static void announce(HuskLevel *level, HuskStep step, const HuskLabel *label, HuskTensor *wrapper)
{
    HuskTensor *parts[] = {wrapper->inner, wrapper->tangent};
    HuskTensors apart = {parts, wrapper->wrapper == HUSK_DUAL && wrapper->tangent ? 2 : 1};
    HuskTensors whole = {&wrapper, 1};
    bool wraps = step == HUSK_STEP_WRAP;
    HuskEvent event = {
        .step = step,
        .name = wraps ? "wrap" : "unwrap",
        .level = level,
        .inputs = wraps ? apart : whole,
        .label = label,
    };

    husk_observe_begin(&event);
    husk_observe_end(&event, wraps ? whole : apart);
}

HuskTensor *husk_level_wrap(HuskLevel *level, const HuskLabel *label, HuskTensor *tensor,
                            int batch_dim, HuskTensor *tangent)
{
    bool can =
        !tensor || !tensor->subclass || husk_check_can_cross(tensor, level->interpreter->name);
    HuskTensor *wrapper = can ? husk_tensor_wrap(tensor, level, batch_dim) : NULL;

    if (!wrapper)
        return NULL;
    wrapper->tangent = husk_tensor_ref(tangent);
    if (husk_observed())
        announce(level, HUSK_STEP_WRAP, label, wrapper);
    return wrapper;
}

HuskTensor *husk_level_unwrap(HuskLevel *level, const HuskLabel *label, HuskTensor *wrapper)
{
    if (husk_observed())
        announce(level, HUSK_STEP_UNWRAP, label, wrapper);
    return wrapper->inner;
}

HuskTensor *husk_run_wrap(HuskRun *run, int position, HuskTensor *input, int batch_dim,
                          HuskTensor *tangent)
{
    const HuskLabel *labels = run->function->origin->inputs;

    return husk_level_wrap(run->level, labels ? &labels[position] : NULL,
                           husk_revive(input, run->event.name), batch_dim, tangent);
}

HuskPosture husk_enter_user_code(void)
{
    HuskPosture outside = husk_posture();

    husk_thread.asker = HUSK_ASKER_USER;
    husk_thread.asked = NULL;
    husk_thread.user_event = husk_thread.event;
    return outside;
}

bool husk_leave_user_code(const HuskPosture *outside, bool succeeded, const char *who)
{
    while (husk_thread.top && husk_thread.top != outside->top && husk_pop_level())
        continue;
    husk_posture_restore(outside);
    if (!succeeded)
        husk_error_format(HUSK_ERROR_RUNTIME, NULL, NULL,
                          "%s: the function failed and gave no reason", who);
    return !husk_thread.failed;
}

bool husk_return_one(HuskReturn *result, HuskTensor *output)
{
    result->outputs = husk_tensors_copy(HUSK_TENSORS(output));
    return output && !husk_thread.failed;
}

bool husk_call_function(const HuskFunction *f, HuskTensors inputs, HuskReturn *returned,
                        const char *who)
{
    HuskPosture outside;

    *returned = (HuskReturn){0};
    if (!f->body)
        husk_error_format(HUSK_ERROR_VALUE, NULL, NULL, "%s: the function is NULL", who);
    if (!f->body || husk_thread.failed)
        return false;
    outside = husk_enter_user_code();
    return husk_leave_user_code(&outside, f->body(inputs, returned, f->context), who) &&
           husk_receive_all(&returned->outputs, who) && husk_receive_all(&returned->aux, who);
}

bool husk_run_body(HuskRun *run, HuskTensors inputs, HuskReturn *returned)
{
    HuskWrapper wrapper = run->level->interpreter->wrapper;
    bool differentiates = wrapper == HUSK_TRACKED || wrapper == HUSK_DUAL;

    if (!husk_call_function(run->function, inputs, returned, run->event.name))
        return false;
    for (int i = 0; differentiates && husk_uses_wrappers() && i < returned->outputs.count; i++)
        husk_check_can_cross(returned->outputs.items[i], run->event.name);
    return !husk_thread.failed;
}

HuskTensor *husk_run_unwrap(HuskRun *run, int position, HuskTensor *output)
{
    const HuskLabel *labels = run->function->origin->outputs;

    if (!output || output->level != run->level)
        return output;
    return husk_level_unwrap(run->level, labels ? &labels[position] : NULL, output);
}

HuskTensors husk_run_unwrap_all(HuskRun *run, int first, HuskTensors outputs)
{
    HuskTensor **inner = HUSK_SCRATCH(HuskTensor *, outputs.count);

    if (!inner)
        return (HuskTensors){0};
    for (int i = 0; i < outputs.count; i++)
        inner[i] = husk_run_unwrap(run, first + i, outputs.items[i]);
    return (HuskTensors){inner, outputs.count};
}

bool husk_result_keep(HuskScope *scope, HuskResult *result)
{
    HuskTensors *lists[] = {&result->values, &result->derivatives, &result->aux};
    int total = result->values.count + result->derivatives.count + result->aux.count;
    HuskTensor **joined = husk_thread.failed ? NULL : HUSK_SCRATCH(HuskTensor *, total);
    HuskTensors all = {joined, 0};

    for (int list = 0; joined && list < 3; list++) {
        for (int i = 0; i < lists[list]->count; i++)
            joined[all.count++] = lists[list]->items[i];
    }
    if (!joined || !husk_scope_keep_all(scope, &all)) {
        *result = (HuskResult){0};
        return false;
    }
    for (int list = 0; list < 3; list++) {
        lists[list]->items = all.items;
        all.items += lists[list]->count;
    }
    return true;
}
