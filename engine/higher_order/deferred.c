/* vmap, jvp and vjp as ops of a graph. Each runs the transform of its name over its one body. */
#include "engine/core/level.h"
#include "engine/higher_order/body.h"

static bool call_body(HuskTensors inputs, HuskReturn *result, void *control)
{
    result->outputs = husk_body_run(control, 0, inputs, &(HuskTurn){0});
    return !husk_thread.failed;
}

static HuskFunction body_of(const HuskControl *control)
{
    return (HuskFunction){call_body, (void *)control, husk_body_name(&control->bodies[0]), NULL};
}

static HuskTensors primals_of(const HuskControl *control)
{
    return husk_tensors_part(control->inputs, 0, control->n_leading);
}

static HuskOptions holding_constants(const HuskControl *control)
{
    bool *constant = HUSK_SCRATCH(bool, control->n_leading);

    for (int i = 0; constant && i < control->n_leading; i++)
        constant[i] = !control->modes[i];
    return (HuskOptions){.constant = constant};
}

static bool give(const HuskControl *control, HuskTensors results, HuskTensors *outputs)
{
    *outputs = husk_unalias(results, control->inputs);
    return !husk_thread.failed;
}

static bool run_vmap(const HuskControl *control, HuskTensors *outputs)
{
    HuskFunction body = body_of(control);
    HuskOptions options = {.in_dims = control->modes, .randomness = control->randomness};
    HuskResult result;

    return husk_vmap_with(&body, control->inputs, &options, &result) &&
           give(control, result.values, outputs);
}

static bool run_jvp(const HuskControl *control, HuskTensors *outputs)
{
    HuskFunction body = body_of(control);
    HuskOptions options = holding_constants(control);
    HuskTensors tangents = husk_tensors_from(control->inputs, control->n_leading);
    HuskResult result;

    return husk_jvp_with(&body, primals_of(control), tangents, &options, &result) &&
           give(control, result.derivatives, outputs);
}

static bool run_vjp(const HuskControl *control, HuskTensors *outputs)
{
    HuskFunction body = body_of(control);
    HuskOptions options = holding_constants(control);
    HuskTensors seeds = husk_tensors_from(control->inputs, control->n_leading);
    HuskResult result;
    HuskPullback *pullback = husk_vjp_with(&body, primals_of(control), &options, &result);
    HuskTensors gradients;
    bool pulled = pullback && husk_pullback_apply(pullback, seeds, &gradients);

    husk_pullback_free(pullback);
    return pulled && give(control, gradients, outputs);
}

#define DEFERRED(transform, modes)                                                        \
    {                                                                                     \
        .name = #transform, .graph_name = #transform, .modes_name = modes, .n_bodies = 1, \
        .roles = {"func"}, .subgraphs = {#transform "_graph"}, .run = run_##transform,    \
    }

const HuskControlOp husk_control_vmap = DEFERRED(vmap, "in_dims");
const HuskControlOp husk_control_jvp = DEFERRED(jvp, "varies");
const HuskControlOp husk_control_vjp = DEFERRED(vjp, "varies");
