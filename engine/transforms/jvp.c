/* jvp: forward mode. Each wrapper carries a tangent, which every op pushes on to its result. */
#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/ops/table.h"
#include "engine/transforms/edge.h"
#include "engine/transforms/tangents.h"
#include "engine/transforms/tape.h"

static bool pushes_tangent(const HuskLevel *level, const HuskCall *call)
{
    return !level->paused && !husk_thread.no_forward && husk_any_tangent(level, husk_inputs(call));
}

static void plan(const HuskLevel *level, const HuskCall *call, HuskEvent *event)
{
    bool has_rule = call->op->jvp || call->op->joint_jvp || call->op->linear;

    event->action = has_rule && pushes_tangent(level, call) ? "tangent" : "lifted";
}

static HuskTensor *process(HuskLevel *level, const HuskCall *call)
{
    HUSK_KEEP_POSTURE;

    bool pushes = pushes_tangent(level, call);
    HuskTensor **inner = husk_unwrap_inputs(level, husk_inputs(call));
    HuskTensor **before =
        pushes && call->in_place ? husk_unwrap_inputs(level, husk_inputs(call)) : inner;
    HuskCall primal = *call;
    HuskTensor *out;

    if (husk_thread.failed ||
        (call->in_place && !husk_check_own_target(level, call->in[0], husk_asked_name(call))))
        return NULL;
    husk_thread.no_forward |= level->off_outside;
    if (before != inner)
        husk_keep_old_value(call, before);
    primal.in = before;
    primal.out = husk_descend_with(call, inner);
    out = husk_lift_result(level, call, primal.out);
    if (out && pushes) {
        HuskTensor **tangents = husk_tangents_at(level, husk_inputs(call));

        husk_tensor_set(&out->tangent, husk_push_tangents(&primal, tangents));
        if (call->in_place)
            husk_write_back(out, false);
    }
    return out;
}

const HuskInterpreter husk_jvp_interpreter = {"jvp", HUSK_DUAL, plan, process};

/* Sets @spread to the tangent of each input, NULL for a constant. */
static bool spread_tangents(HuskTensors inputs, HuskTensors tangents, const HuskOptions *options,
                            const char *api, HuskTensor **spread)
{
    HuskAsker asker = husk_ask_as(HUSK_ASKER_TRANSFORM);
    int wanted = 0;

    for (int i = 0; i < inputs.count; i++) {
        spread[i] = NULL;
        if (!husk_is_constant(options, i) && wanted++ < tangents.count)
            spread[i] = husk_fit_tangent(tangents.items[wanted - 1], inputs.items[i], api);
    }
    husk_ask_as(asker);
    if (wanted != tangents.count) {
        return husk_fail_shape("%s: there are %d tangents for %d inputs", api, tangents.count,
                               wanted);
    }
    return !husk_thread.failed;
}

static bool would_be_lifted(const HuskTensor *tensor)
{
    for (const HuskLevel *level = husk_thread.top; level; level = level->below) {
        bool lifts = level->interpreter == &husk_grad_interpreter ||
                     level->interpreter == &husk_jvp_interpreter;

        if (lifts && !husk_is_wrapped_by(tensor, level))
            return true;
    }
    return false;
}

/* PyTorch's inputs enter as views. So the outer grad and jvp levels wrap them, and under no_grad
 * they are cut off from outer gradients. */
static HuskTensor **enter(HuskTensors inputs, HuskTensor *const *tangents)
{
    HUSK_KEEP_POSTURE;
    HuskTensor **entered = HUSK_SCRATCH(HuskTensor *, inputs.count);

    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    for (int i = 0; entered && i < inputs.count; i++) {
        bool view_shows = tangents[i] && (husk_thread.no_grad || would_be_lifted(inputs.items[i]));

        entered[i] = view_shows ? husk_alias(inputs.items[i]) : inputs.items[i];
    }
    return entered;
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
        tangents[i] = husk_tangent_at(outputs.items[i], run->level);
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
    HuskTensor **variables;
    HuskReturn returned;
    HuskLevel *level;
    HuskRun run;

    *result = (HuskResult){0};
    if (!husk_tensors_check(inputs) || !husk_tensors_check(tangents) ||
        !spread_tangents(inputs, tangents, husk_options(options), function.origin->api, spread))
        return false;
    variables = enter(inputs, spread);
    level = husk_thread.failed ? NULL : husk_level_push(&husk_jvp_interpreter);
    if (!level)
        return false;
    husk_run_begin(&run, level, &function, inputs);
    husk_thread.no_forward = false;
    for (int i = 0; i < inputs.count; i++)
        wrapped[i] = husk_run_wrap(&run, i, variables[i], -1, spread[i]);
    if (husk_run_body(&run, (HuskTensors){wrapped, inputs.count}, &returned))
        unwrap_results(&run, &returned, result);
    husk_run_end(&run, result->derivatives);
    return husk_result_keep(scope, result);
}
