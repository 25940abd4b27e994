/* grad and vjp: a function run on a tape of its own level, and the backward pass over that. */
#include <husk/ops.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/transforms/backward.h"
#include "engine/transforms/edge.h"

/* One run of a function, as its tape's two ends. */
typedef struct {
    HuskRun run;
    HuskTensors inputs; /* the wrappers that need a gradient */
    HuskReturn returned;
} Forward;

static bool check_inputs(HuskTensors inputs, const HuskOptions *options, const char *api)
{
    if (!husk_tensors_check(inputs))
        return false;
    for (int i = 0; i < inputs.count; i++) {
        HuskTensor *input = inputs.items[i];

        if (!husk_is_constant(options, i) && !husk_is_float(input->dtype)) {
            return husk_fail_on(input, HUSK_ERROR_RUNTIME, HUSK_DTYPE_MISMATCH,
                                "%s: only floating-point tensors have gradients, and this input is "
                                "%s. Convert it with .float(), or hold it fixed with argnums",
                                api, husk_show(input).text);
        }
    }
    return true;
}

/* Returns whether the run has begun, and so must be ended. The function may have failed. */
static bool run_forward(Forward *forward, const HuskFunction *f, HuskTensors inputs,
                        const HuskOptions *options)
{
    HuskTensor **wrapped = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskTensor **variables = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskLevel *level = check_inputs(inputs, options, f->origin->api)
                           ? husk_level_push(&husk_grad_interpreter)
                           : NULL;

    if (!level)
        return false;
    level->linear = options->linear;
    husk_run_begin(&forward->run, level, f, inputs);
    husk_thread.no_grad = false;
    forward->inputs = (HuskTensors){variables, 0};
    for (int i = 0; i < inputs.count; i++) {
        wrapped[i] = husk_run_wrap(&forward->run, i, inputs.items[i], -1, NULL);
        if (wrapped[i] && !husk_is_constant(options, i)) {
            wrapped[i]->node = husk_node_new(HUSK_NODE_LEAF, 0, 0);
            variables[forward->inputs.count++] = wrapped[i];
        }
    }
    husk_run_body(&forward->run, (HuskTensors){wrapped, inputs.count}, &forward->returned);

    /* Nothing differentiates this level's own backward pass; outer levels tape it themselves. */
    level->paused = true;
    return true;
}

static void unwrap_results(Forward *forward, HuskResult *result)
{
    HuskTensors outputs = forward->returned.outputs;

    result->values = husk_run_unwrap_all(&forward->run, 0, outputs);
    result->aux = husk_run_unwrap_all(&forward->run, outputs.count, forward->returned.aux);
}

static bool check_scalar_output(HuskTensors outputs, const char *api)
{
    if (outputs.count != 1) {
        return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_OUTPUT,
                         "%s: the function must return one tensor, not %d", api, outputs.count);
    }
    return outputs.items[0]->ndim == 0 ||
           husk_fail_on(outputs.items[0], HUSK_ERROR_RUNTIME, HUSK_BAD_OUTPUT,
                        "%s: the function must return a 0-d tensor, not %s. Reduce it with .sum(), "
                        "or use jacrev or vjp",
                        api, husk_show(outputs.items[0]).text);
}

/* An input that nothing reaches gets zeros. */
static bool pull_back(const HuskPass *pass, HuskTensor **gradients)
{
    if (husk_thread.failed || (pass->inputs.count > 0 && !husk_run_backward(pass, gradients)))
        return false;
    for (int i = 0; i < pass->inputs.count; i++) {
        if (!gradients[i])
            gradients[i] = husk_zeros_like(pass->inputs.items[i]);
        if (gradients[i] && husk_observed())
            husk_observe_gradient(pass->inputs.items[i], gradients[i]);
    }
    return !husk_thread.failed;
}

static void differentiate(Forward *forward, HuskResult *result)
{
    HuskTensors outputs = forward->returned.outputs;
    HuskTensors inputs = forward->inputs;
    HuskTensor **gradients = HUSK_SCRATCH(HuskTensor *, inputs.count);

    if (husk_thread.failed || !check_scalar_output(outputs, forward->run.event.name))
        return;

    HuskTensors seeds = HUSK_TENSORS(husk_ones_like(outputs.items[0]));
    if (!pull_back(&(HuskPass){forward->run.level, outputs, seeds, .inputs = inputs}, gradients))
        return;
    result->derivatives = husk_run_unwrap_all(&forward->run, 1 + forward->returned.aux.count,
                                              (HuskTensors){gradients, inputs.count});
    unwrap_results(forward, result);
}

bool husk_grad_with(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                    HuskResult *result)
{
    HUSK_SCOPE(scope);
    HuskOrigin origin = {.api = "grad"};
    HuskFunction function = husk_function_from(f, &origin);
    Forward forward;

    *result = (HuskResult){0};
    if (!run_forward(&forward, &function, inputs, husk_options(options)))
        return false;
    differentiate(&forward, result);
    husk_run_end(&forward.run, result->derivatives);
    return husk_result_keep(scope, result);
}

struct HuskPullback {
    HuskLevel *level;
    int n_inputs;
    int n_outputs;
    HuskTensor *ends[]; /* the inputs, then the outputs */
};

static size_t pullback_bytes(int n_ends)
{
    return sizeof(HuskPullback) + (size_t)n_ends * sizeof(HuskTensor *);
}

static HuskPullback *new_pullback(const Forward *forward)
{
    HuskTensors inputs = forward->inputs;
    HuskTensors outputs = forward->returned.outputs;
    HuskPullback *pullback;

    for (int i = 0; i < outputs.count; i++) {
        if (!husk_is_float(outputs.items[i]->dtype)) {
            return husk_fail_on(outputs.items[i], HUSK_ERROR_RUNTIME, HUSK_BAD_OUTPUT,
                                "%s: only floating-point results have gradients, and one is %s. "
                                "Pass it out with has_aux=True",
                                forward->run.event.name, husk_show(outputs.items[i]).text);
        }
    }
    pullback = husk_alloc(pullback_bytes(inputs.count + outputs.count));
    if (!pullback)
        return NULL;
    *pullback = (HuskPullback){husk_level_ref(forward->run.level), inputs.count, outputs.count};
    for (int i = 0; i < inputs.count; i++)
        pullback->ends[i] = husk_tensor_ref(inputs.items[i]);
    for (int i = 0; i < outputs.count; i++)
        pullback->ends[inputs.count + i] = husk_tensor_ref(outputs.items[i]);
    return pullback;
}

HuskPullback *husk_vjp_with(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                            HuskResult *result)
{
    HUSK_SCOPE(scope);
    HuskOrigin origin = {.api = "vjp"};
    HuskFunction function = husk_function_from(f, &origin);
    HuskPullback *pullback;
    Forward forward;

    *result = (HuskResult){0};
    if (!run_forward(&forward, &function, inputs, husk_options(options)))
        return NULL;
    pullback = husk_thread.failed ? NULL : new_pullback(&forward);
    if (pullback)
        unwrap_results(&forward, result);
    husk_run_end(&forward.run, result->values);
    if (husk_result_keep(scope, result))
        return pullback;
    husk_pullback_free(pullback);
    return NULL;
}

static bool check_cotangents(HuskTensors cotangents, HuskTensors outputs)
{
    if (cotangents.count != outputs.count) {
        return husk_fail_shape("vjp: the function returned %d tensors, but there are %d cotangents",
                               outputs.count, cotangents.count);
    }
    for (int i = 0; i < outputs.count; i++) {
        HuskTensor *cotangent = cotangents.items[i];

        if (!husk_sizes_eq(husk_sizes_of(cotangent), husk_sizes_of(outputs.items[i]))) {
            return husk_fail_on(cotangent, HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                                "vjp: the cotangent %s must have the shape of the result %s",
                                husk_show(cotangent).text, husk_show(outputs.items[i]).text);
        }
    }
    return true;
}

static bool apply(HuskPullback *pullback, HuskTensors cotangents, bool releases,
                  HuskTensors *gradients)
{
    *gradients = (HuskTensors){0};
    if (!pullback)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "NULL was given where a pullback is needed");

    HUSK_SCOPE(scope);
    HUSK_KEEP_POSTURE;
    HuskTensors inputs = {pullback->ends, pullback->n_inputs};
    HuskTensors outputs = {pullback->ends + inputs.count, pullback->n_outputs};
    HuskTensor **found = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskResult result = {.derivatives = {found, inputs.count}};
    HuskEvent event = {.step = HUSK_STEP_CALL, .name = "pullback", .inputs = cotangents};

    if (!husk_tensors_check(cotangents))
        return false;
    event.action = husk_ask_as(HUSK_ASKER_TRANSFORM) == HUSK_ASKER_USER ? NULL : "internal";
    husk_observe_begin(&event);
    if (check_cotangents(cotangents, outputs))
        pull_back(&(HuskPass){pullback->level, outputs, cotangents, inputs, .releases = releases},
                  found);
    husk_observe_end(&event, husk_thread.failed ? (HuskTensors){0} : result.derivatives);
    husk_result_keep(scope, &result);
    *gradients = result.derivatives;
    return !husk_thread.failed;
}

bool husk_pullback_apply(HuskPullback *pullback, HuskTensors cotangents, HuskTensors *gradients)
{
    return apply(pullback, cotangents, false, gradients);
}

bool husk_pullback_apply_last(HuskPullback *pullback, HuskTensors cotangents,
                              HuskTensors *gradients)
{
    return apply(pullback, cotangents, true, gradients);
}

void husk_pullback_free(HuskPullback *pullback)
{
    if (!pullback)
        return;
    for (int i = 0; i < pullback->n_inputs + pullback->n_outputs; i++)
        husk_tensor_unref(pullback->ends[i]);
    husk_level_unref(pullback->level);
    husk_free(pullback, pullback_bytes(pullback->n_inputs + pullback->n_outputs));
}
