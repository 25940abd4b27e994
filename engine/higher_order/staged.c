/*
 * Control flow under a capture, where no predicate can be read. The op descends as a custom
 * function does, and at the bottom becomes a node.
 *
 * A transform of a cond is a cond of the transformed branches. Any other becomes a node for the
 * transform itself, around the op: how many lanes take a branch, or how many steps a backward pass
 * must remember, is known only when the graph runs.
 */
#include <husk/ops.h>
#include <string.h>

#include "engine/core/dispatch.h"
#include "engine/core/write.h"
#include "engine/higher_order/body.h"
#include "engine/higher_order/custom.h"
#include "engine/transforms/capture.h"

/* ---- Transforming an op ---- */

/* What a transform is applied to: the op, or one branch of it. */
typedef struct {
    const HuskControl *control;
    HuskGraph *branch;
    const bool *wanted; /* for each output; NULL for all */
} Subject;

static bool call_subject(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Subject *subject = context;
    HuskControl control = *subject->control;
    HuskTensors all;

    control.inputs = inputs;
    if (!(subject->branch ? husk_graph_run(subject->branch, inputs, &all)
                          : husk_control_apply(&control, &all)))
        return false;

    HuskTensor **wanted = HUSK_SCRATCH(HuskTensor *, all.count);
    result->outputs = (HuskTensors){wanted, 0};
    for (int i = 0; wanted && i < all.count; i++) {
        if (!subject->wanted || subject->wanted[i])
            wanted[result->outputs.count++] = all.items[i];
    }
    return wanted != NULL;
}

static HuskBody body_for(const Subject *subject)
{
    const char *name = subject->branch ? subject->branch->name : subject->control->op->name;

    return (HuskBody){{call_subject, (void *)subject, name, NULL}, .derived = HUSK_GRAPH_FORWARD};
}

static bool run_transform(HuskTensors inputs, HuskReturn *result, void *context)
{
    HuskControl transform = *(const HuskControl *)context;

    husk_builtin_rule();
    transform.inputs = inputs;
    return transform.op->run(&transform, &result->outputs);
}

static bool transform_branches(const HuskControl *cond, const HuskControl *transform,
                               const bool *wanted, HuskTensors *outputs)
{
    HuskControl derived = {.op = cond->op, .inputs = transform->inputs, .n_leading = 1};
    HuskControl transforms[2] = {*transform, *transform};
    Subject subjects[2];

    for (int i = 0; i < 2; i++) {
        subjects[i] = (Subject){cond, cond->bodies[i].graph, wanted};
        transforms[i].bodies[0] = body_for(&subjects[i]);
        transforms[i].n_leading--;
        transforms[i].modes++;
        derived.bodies[i] = (HuskBody){
            {run_transform, &transforms[i], subjects[i].branch->name, NULL},
            .derived = transform->op == &husk_control_vmap ? HUSK_GRAPH_FORWARD : HUSK_GRAPH_JOINT};
    }
    return husk_control_apply(&derived, outputs);
}

/* Applies @transform, which has all but its body, to the @wanted outputs of @control. */
static bool apply_to(const HuskControl *control, HuskControl transform, const bool *wanted,
                     HuskTensors *outputs)
{
    bool splits_lanes = transform.op == &husk_control_vmap && transform.modes[0] != HUSK_UNMAPPED;
    Subject whole = {control, NULL, wanted};

    if (control->op == &husk_control_cond && !splits_lanes)
        return transform_branches(control, &transform, wanted, outputs);
    transform.bodies[0] = body_for(&whole);
    return husk_control_apply(&transform, outputs);
}

/* ---- The rules ---- */

static bool batch(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result, void *control)
{
    HuskControl vmap = {.op = &husk_control_vmap,
                        .inputs = inputs,
                        .n_leading = inputs.count,
                        .modes = info->in_dims,
                        .randomness = info->randomness};

    husk_builtin_rule();
    return apply_to(control, vmap, NULL, &result->outputs);
}

static void free_state(void *control)
{
    husk_control_free(control);
}

static bool setup(HuskContext *context, HuskTensors inputs, HuskTensors outputs, void *control)
{
    husk_set_materialize_grads(context, false);
    husk_context_set_state(context, husk_control_copy(control), free_state);
    return husk_save_for_backward(context, inputs) && husk_save_for_forward(context, inputs);
}

/* A derivative runs the bodies again, from their graphs. */
static bool check_differentiable(const HuskControl *control)
{
    for (int i = 0; i < control->op->n_bodies; i++) {
        const HuskGraph *graph = control->bodies[i].graph;

        if (graph->draws || graph->hides_rules) {
            return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_MISSING_RULE,
                             "autograd is not implemented for a captured %s whose %s %s. %s",
                             control->op->name, control->op->roles[i],
                             graph->draws ? "draws random numbers" : "calls a custom function",
                             graph->draws ? "Draw them outside, and pass them in"
                                          : "Differentiate it outside make_fx");
        }
    }
    return true;
}

/* A derivative of the op of @context. Each of @given that is there goes in after the primals. */
static bool differentiate(HuskContext *context, const HuskControlOp *op, HuskTensors given,
                          const int64_t *varies, const bool *wanted, HuskTensors *found)
{
    const HuskControl *control = husk_context_state(context);
    HuskTensors primals = husk_saved_tensors(context);
    HuskTensor **present = HUSK_SCRATCH(HuskTensor *, given.count);
    int count = 0;

    husk_builtin_rule();
    if (husk_thread.failed || !check_differentiable(control))
        return false;
    for (int i = 0; i < given.count; i++) {
        if (given.items[i])
            present[count++] = given.items[i];
    }

    HuskControl derivative = {.op = op,
                              .inputs = husk_tensors_join(primals, (HuskTensors){present, count}),
                              .n_leading = primals.count,
                              .modes = varies};
    return !husk_thread.failed && apply_to(control, derivative, wanted, found);
}

/* Input 0 of a cond is its predicate, which may be of floats and still has no derivative. */
static bool can_vary(const HuskContext *context, int input)
{
    return input > 0 || ((const HuskControl *)context->state)->op != &husk_control_cond;
}

static bool pull_back(HuskContext *context, HuskTensors seeds, HuskTensor **gradients)
{
    int64_t *varies = HUSK_SCRATCH(int64_t, context->n_inputs);
    bool *wanted = HUSK_SCRATCH(bool, seeds.count);
    HuskTensors found;

    if (!varies || !wanted)
        return false;
    for (int i = 0; i < context->n_inputs; i++)
        varies[i] = husk_needs_input_grad(context, i) && can_vary(context, i);
    for (int i = 0; i < seeds.count; i++)
        wanted[i] = seeds.items[i] != NULL;
    if (!differentiate(context, &husk_control_vjp, seeds, varies, wanted, &found))
        return false;
    for (int i = 0, next = 0; i < context->n_inputs; i++)
        gradients[i] = varies[i] ? found.items[next++] : NULL;
    return true;
}

static bool push_forward(HuskContext *context, HuskTensors tangents, HuskTensor **pushed)
{
    HuskTensor **given = HUSK_SCRATCH(HuskTensor *, tangents.count);
    int64_t *varies = HUSK_SCRATCH(int64_t, tangents.count);
    bool *wanted = HUSK_SCRATCH(bool, context->n_outputs);
    HuskTensors found;

    if (!given || !varies || !wanted)
        return false;
    for (int i = 0; i < tangents.count; i++) {
        given[i] = can_vary(context, i) ? tangents.items[i] : NULL;
        varies[i] = given[i] != NULL;
    }
    for (int i = 0; i < context->n_outputs; i++)
        wanted[i] = !husk_output_slot(context, i)->constant;
    if (!differentiate(context, &husk_control_jvp, (HuskTensors){given, tangents.count}, varies,
                       wanted, &found))
        return false;
    for (int i = 0, next = 0; i < context->n_outputs; i++)
        pushed[i] = wanted[i] ? found.items[next++] : NULL;
    return true;
}

static HuskTensors without_gaps(HuskTensors results)
{
    HuskTensor **dense = HUSK_SCRATCH(HuskTensor *, results.count);

    for (int i = 0; dense && i < results.count; i++) {
        HuskTensor *result = results.items[i];

        dense[i] = husk_is_dense(result) ? result : husk_contiguous(result);
    }
    return (HuskTensors){dense, results.count};
}

/* The ops that follow need its results, so it runs too, unseen by the capture. */
static bool add_node(HuskTensors inputs, HuskReturn *result, void *context)
{
    HuskControl control = *(const HuskControl *)context;
    HuskPosture asked = husk_posture();
    HuskEnclosure unseen = {0};

    control.inputs = inputs;
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    husk_thread.no_grad = true;
    husk_thread.no_duals = true;
    husk_enclosure_open(&unseen);
    if (control.op->run(&control, &result->outputs))
        result->outputs = without_gaps(result->outputs);
    husk_enclosure_close(&unseen);
    husk_posture_restore(&asked);
    if (!husk_thread.failed)
        husk_capture_control(&control, result->outputs);
    return !husk_thread.failed;
}

static const HuskCustom *rules_for(const HuskControl *control)
{
#define RULES(name)                                                  \
    {                                                                \
        name, add_node, setup, pull_back, push_forward, batch, false \
    }
    static const HuskCustom rules[] = {RULES("cond"), RULES("while_loop"), RULES("map"),
                                       RULES("scan"), RULES("vmap"),       RULES("jvp"),
                                       RULES("vjp")};
#undef RULES
    const HuskCustom *found = rules;

    while (strcmp(found->name, control->op->name) != 0)
        found++;
    return found;
}

/* ---- What the levels want of the bodies ---- */

typedef struct {
    HuskGraph *graph;
    HuskOptions options;
} Rewriting;

static bool run_functionalized(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Rewriting *rewriting = context;
    HuskFunction function = husk_graph_function(rewriting->graph);
    HuskResult rewritten;

    husk_functionalize_with(&function, inputs, &rewriting->options, &rewritten);
    result->outputs = rewritten.values;
    return !husk_thread.failed;
}

/* Replaces the graphs of @control by ones without writes, if a level asks for that. */
static bool functionalize_bodies(HuskControl *control)
{
    Rewriting rewritings[2] = {0};
    bool is_asked = false, removes_views = false, writes = false;

    for (const HuskLevel *level = husk_thread.top; level; level = level->below) {
        is_asked |= level->interpreter == &husk_functionalize_interpreter;
        removes_views |= level->removes_views;
    }
    for (int i = 0; i < control->op->n_bodies; i++)
        writes |= control->bodies[i].graph->writes;
    if (!is_asked || !(writes || removes_views))
        return true;
    for (int i = 0; i < control->op->n_bodies; i++) {
        HuskGraph *graph = control->bodies[i].graph;

        rewritings[i] = (Rewriting){graph, {.remove_views = removes_views}};
        control->bodies[i] = (HuskBody){{run_functionalized, &rewritings[i], graph->name, NULL},
                                        .derived = graph->kind};
    }
    husk_capture_bodies(control);
    for (int i = 0; i < 2; i++) {
        control->bodies[i].function = (HuskFunction){0};
        husk_graph_free(rewritings[i].graph);
    }
    return !husk_thread.failed;
}

/* A vmap passes on an op that it batches no input of, and so would not see the draws in it. */
static bool check_draws(const HuskControl *control)
{
    bool draws = false;

    for (int i = 0; i < control->op->n_bodies; i++)
        draws |= control->bodies[i].graph->draws;
    for (const HuskLevel *level = husk_thread.top; draws && level; level = level->below) {
        bool sees_it = level->interpreter != &husk_vmap_interpreter ||
                       level->randomness == HUSK_RANDOMNESS_SAME;

        for (int i = 0; i < control->inputs.count; i++)
            sees_it |= husk_is_wrapped_by(control->inputs.items[i], level);
        if (!sees_it) {
            return husk_fail(HUSK_ERROR_RUNTIME, HUSK_RANDOMNESS,
                             "a captured %s draws random numbers under vmap level %d, which "
                             "batches none of its inputs. Draw them outside, and pass them in",
                             control->op->name, level->number);
        }
    }
    return true;
}

bool husk_control_stage(const HuskControl *control, HuskTensors *outputs)
{
    HuskControl staged = *control;

    for (int i = 0; i < 2; i++)
        husk_graph_ref(staged.bodies[i].graph);
    if ((staged.bodies[0].graph || husk_capture_bodies(&staged)) && functionalize_bodies(&staged))
        staged.inputs.items = husk_receive(staged.inputs, control->op->name);
    if (!husk_thread.failed && check_draws(&staged))
        husk_builtin_descend(rules_for(control), &staged, staged.inputs, outputs);
    for (int i = 0; i < 2; i++)
        husk_graph_free(staged.bodies[i].graph);
    return !husk_thread.failed;
}
