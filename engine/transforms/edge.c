#include "engine/transforms/edge.h"

#include "engine/core/dispatch.h"
#include "engine/core/scope.h"

const HuskOptions *husk_options(const HuskOptions *options)
{
    static const HuskOptions defaults;

    return options ? options : &defaults;
}

HuskFunction husk_function_from(const HuskFunction *f, HuskOrigin *fallback)
{
    HuskFunction known = *f;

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
        .asker = husk_ask_as(HUSK_ASKER_TRANSFORM),
        .no_grad = husk_thread.no_grad,
    };
    husk_observe_begin(&run->event);
}

bool husk_run_end(HuskRun *run, HuskTensors outputs)
{
    husk_level_pop(run->level);
    husk_observe_end(&run->event, husk_thread.failed ? (HuskTensors){0} : outputs);
    husk_level_unref(run->level);
    husk_ask_as(run->asker);
    husk_thread.no_grad = run->no_grad;
    return !husk_thread.failed;
}

static void announce(HuskRun *run, HuskStep step, const HuskLabel *label, HuskTensor *from,
                     HuskTensor *to)
{
    HuskEvent event = {
        .step = step,
        .name = step == HUSK_STEP_WRAP ? "wrap" : "unwrap",
        .level = run->level,
        .inputs = {&from, 1},
        .label = label,
    };

    husk_observe_begin(&event);
    husk_observe_end(&event, HUSK_TENSORS(to));
}

HuskTensor *husk_run_wrap(HuskRun *run, int position, HuskTensor *input, int batch_dim,
                          HuskTensor *tangent)
{
    const HuskLabel *labels = run->function->origin->inputs;
    HuskTensor *wrapper =
        husk_tensor_wrap(husk_revive(input, run->event.name), run->level, batch_dim);

    if (!wrapper)
        return NULL;
    wrapper->tangent = husk_tensor_ref(tangent);
    if (husk_observed())
        announce(run, HUSK_STEP_WRAP, labels ? &labels[position] : NULL, wrapper->inner, wrapper);
    return wrapper;
}

static bool revive_all(HuskRun *run, HuskTensors *tensors)
{
    HuskTensor **alive = HUSK_SCRATCH(HuskTensor *, tensors->count);

    if (!alive || !husk_tensors_check(*tensors))
        return false;
    for (int i = 0; i < tensors->count; i++)
        alive[i] = husk_revive(tensors->items[i], run->event.name);
    tensors->items = alive;
    return !husk_thread.failed;
}

bool husk_run_body(HuskRun *run, HuskTensors inputs, HuskReturn *returned)
{
    const HuskFunction *f = run->function;
    bool succeeded;

    *returned = (HuskReturn){0};
    if (husk_thread.failed)
        return false;
    husk_ask_as(HUSK_ASKER_USER);
    succeeded = f->body(inputs, returned, f->context);
    husk_ask_as(HUSK_ASKER_TRANSFORM);
    if (!succeeded) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s: the function failed and gave no reason",
                         run->event.name);
    }
    return revive_all(run, &returned->outputs) && revive_all(run, &returned->aux);
}

HuskTensor *husk_run_unwrap(HuskRun *run, int position, HuskTensor *output)
{
    const HuskLabel *labels = run->function->origin->outputs;

    if (!output || output->level != run->level)
        return output;
    if (husk_observed())
        announce(run, HUSK_STEP_UNWRAP, labels ? &labels[position] : NULL, output, output->inner);
    return output->inner;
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
