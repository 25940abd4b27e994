/* jvp: forward mode. Each wrapper carries a tangent, which every op pushes on to its result. */
#include <husk/ops.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/ops/fitting.h"
#include "engine/transforms/edge.h"

static HuskTensor *tangent_at(const HuskTensor *tensor, const HuskLevel *level)
{
    return tensor->level == level ? tensor->tangent : NULL;
}

static bool pushes_tangent(const HuskLevel *level, const HuskCall *call)
{
    if (!call->op->jvp && !call->op->joint_jvp && !call->op->linear)
        return false;
    for (int i = 0; i < call->n_in; i++) {
        if (tangent_at(call->in[i], level))
            return true;
    }
    return false;
}

static void plan(const HuskLevel *level, const HuskCall *call, HuskEvent *event)
{
    event->action = pushes_tangent(level, call) ? "tangent" : "lifted";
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

static HuskTensor *push(const HuskCall *primal, HuskTensor **tangents)
{
    if (primal->op->linear)
        return push_linear(primal, tangents);
    return (primal->op->joint_jvp ? primal->op->joint_jvp : push_each)(primal, tangents);
}

static HuskTensor *process(HuskLevel *level, const HuskCall *call)
{
    HuskTensor **inner = HUSK_SCRATCH(HuskTensor *, 2 * call->n_in);
    HuskCall primal = *call;
    HuskTensor *tangent = NULL;
    HuskTensor *out;

    if (!inner)
        return NULL;

    HuskTensor **tangents = inner + call->n_in;
    for (int i = 0; i < call->n_in; i++) {
        inner[i] = husk_unwrap_at(call->in[i], level);
        tangents[i] = tangent_at(call->in[i], level);
    }
    primal.in = inner;
    primal.out = husk_descend(&primal);
    if (primal.out && husk_is_float(primal.out->dtype) && pushes_tangent(level, call))
        tangent = husk_expand_like(push(&primal, tangents), primal.out);
    out = husk_tensor_wrap(primal.out, level, -1);
    if (out)
        out->tangent = husk_tensor_ref(tangent);
    return out;
}

static const HuskInterpreter interpreter = {"jvp", HUSK_DUAL, plan, process};

static HuskTensor *fit_tangent(HuskTensor *tangent, HuskTensor *input, const char *api)
{
    if (!husk_is_float(input->dtype) || !husk_is_float(tangent->dtype)) {
        return husk_fail_on(input, HUSK_ERROR_VALUE, HUSK_DTYPE_MISMATCH,
                            "%s: an input and its tangent must be floating-point, not %s and %s",
                            api, husk_show(input).text, husk_show(tangent).text);
    }
    if (!husk_sizes_eq(husk_sizes_of(tangent), husk_sizes_of(input))) {
        return husk_fail_on(tangent, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "%s: the tangent %s must have the shape of its input %s", api,
                            husk_show(tangent).text, husk_show(input).text);
    }
    return husk_expand_like(husk_revive(tangent, api), input);
}

/* Sets @spread to the tangent of each input, NULL for a constant. */
static bool spread_tangents(HuskTensors inputs, HuskTensors tangents, const HuskOptions *options,
                            const char *api, HuskTensor **spread)
{
    HuskAsker asker = husk_ask_as(HUSK_ASKER_TRANSFORM);
    int wanted = 0;

    for (int i = 0; i < inputs.count; i++) {
        spread[i] = NULL;
        if (!husk_is_constant(options, i) && wanted++ < tangents.count)
            spread[i] = fit_tangent(tangents.items[wanted - 1], inputs.items[i], api);
    }
    husk_ask_as(asker);
    if (wanted != tangents.count) {
        return husk_fail_shape("%s: there are %d tangents for %d inputs", api, tangents.count,
                               wanted);
    }
    return !husk_thread.failed;
}

static void unwrap_results(HuskRun *run, const HuskReturn *returned, HuskResult *result)
{
    HuskTensors outputs = returned->outputs;
    HuskTensor **tangents = HUSK_SCRATCH(HuskTensor *, outputs.count);

    result->values = husk_run_unwrap_all(run, 0, outputs);
    result->aux = husk_run_unwrap_all(run, outputs.count, returned->aux);
    if (husk_thread.failed)
        return;
    husk_level_pop(run->level);
    for (int i = 0; i < outputs.count; i++) {
        tangents[i] = tangent_at(outputs.items[i], run->level);
        if (!tangents[i])
            tangents[i] = husk_zeros_like(result->values.items[i]);
    }
    result->derivatives = (HuskTensors){tangents, outputs.count};
}

bool husk_jvp_with(const HuskFunction *f, HuskTensors inputs, HuskTensors tangents,
                   const HuskOptions *options, HuskResult *result)
{
    HUSK_SCOPE(scope);
    HuskOrigin origin = {.api = "jvp"};
    HuskFunction function = husk_function_from(f, &origin);
    HuskTensor **wrapped = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskTensor **spread = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskReturn returned;
    HuskLevel *level;
    HuskRun run;

    *result = (HuskResult){0};
    if (!husk_tensors_check(inputs) || !husk_tensors_check(tangents) ||
        !spread_tangents(inputs, tangents, husk_options(options), function.origin->api, spread))
        return false;
    level = husk_level_push(&interpreter);
    if (!level)
        return false;
    husk_run_begin(&run, level, &function, inputs);
    for (int i = 0; i < inputs.count; i++)
        wrapped[i] = husk_run_wrap(&run, i, inputs.items[i], -1, spread[i]);
    if (husk_run_body(&run, (HuskTensors){wrapped, inputs.count}, &returned))
        unwrap_results(&run, &returned, result);
    husk_run_end(&run, result->derivatives);
    return husk_result_keep(scope, result);
}
