/* Runs a graph. Each node is an ordinary call, so transforms and captures need no case for it. */
#include <string.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/core/write.h"
#include "engine/graph/graph.h"
#include "engine/higher_order/control.h"
#include "engine/ops/fitting.h"
#include "engine/ops/table.h"
#include "engine/transforms/capture.h"

/* Where a body finds the symbols of the graphs around it. */
static _Thread_local const HuskReplay *innermost;

static HuskTensors operands_of(const HuskReplay *replay, const HuskGraphNode *node)
{
    HuskTensor **in = HUSK_SCRATCH(HuskTensor *, node->n_operands);

    for (int i = 0; in && i < node->n_operands; i++) {
        const HuskGraphOperand *operand = &node->operands[i];

        in[i] = operand->node ? replay->values[operand->node->index] : operand->number;
    }
    return (HuskTensors){in, in ? node->n_operands : 0};
}

/* An input may be laid out otherwise than the example was. Where nothing is written, a copy serves
 * for a view that it no longer allows. A body writes to no input, so there the input is copied. */
static HuskTensor *take_input(const HuskReplay *replay, const HuskGraphNode *node)
{
    HuskTensor *input = replay->inputs.items[node->position];
    bool needs_layout =
        replay->graph->writes && husk_graph_is_body(replay->graph) && husk_is_dense(node->layout);

    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    if (!husk_replay_check_input(replay, node, input))
        return NULL;
    return needs_layout ? husk_lay_out_like(input, node->layout) : input;
}

static bool has_sizes_of(const HuskTensor *value, const HuskTensor *layout)
{
    for (int dim = 0; value->ndim == layout->ndim && dim < value->ndim; dim++) {
        if (!husk_is_symbolic(layout->sizes[dim]) &&
            !husk_size_eq(value->sizes[dim], layout->sizes[dim]))
            return false;
    }
    return value->ndim == layout->ndim;
}

static void check_shape(const HuskGraphNode *node, HuskTensor *value)
{
    if (value && node->fixes_shape && !has_sizes_of(value, node->layout)) {
        husk_error_format(HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH, value,
                          "%s is %s, but the steps of %s were captured for %s. Capture the "
                          "function again for these inputs",
                          husk_graph_spell(node->name).text, husk_show(value).text,
                          node->fixes_shape, husk_show(node->layout).text);
    }
}

static HuskTensor *run_call(const HuskReplay *replay, const HuskGraphNode *node)
{
    HuskTensors in = operands_of(replay, node);
    HuskCall call = node->call;

    call.in = in.items;
    call.n_in = in.count;
    if (replay->graph->scalars.count > 0 && !(call.args = husk_replay_arguments(replay, &call)))
        return NULL;
    if (call.op == &husk_op_view && !replay->graph->writes && in.items)
        return husk_view_replay(&call, in.items[0]);
    return husk_dispatch(&call);
}

/* A new graph has other symbols, so it cannot share bodies that use those of this one. */
static void recapture_bodies(const HuskReplay *replay, HuskControl *control)
{
    while (replay && replay->graph->scalars.count == 0)
        replay = replay->outer;
    for (int i = 0; replay && !control->attention && i < control->op->n_bodies; i++) {
        HuskGraph *graph = control->bodies[i].graph;

        control->bodies[i] = (HuskBody){husk_graph_function(graph), .derived = graph->kind};
    }
}

static void run_control(HuskReplay *replay, const HuskGraphNode *node)
{
    HuskControl control = *node->control;
    HuskTensors results;

    control.inputs = operands_of(replay, node);
    if (husk_current_capture())
        recapture_bodies(replay, &control);
    if (!husk_control_apply(&control, &results))
        return;
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    for (int i = 0; i < results.count; i++) {
        const HuskGraphNode *item = husk_graph_node(&replay->graph->nodes, node->index + 1 + i);

        /* The ops after it count on one layout, whichever branch has run. */
        replay->values[item->index] =
            husk_tensor_ref(husk_lay_out_like(results.items[i], item->layout));
    }
}

static void run_node(HuskReplay *replay, const HuskGraphNode *node)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_POSTURE;
    HuskTensor **value = &replay->values[node->index];

    husk_thread.no_grad |= node->no_grad;
    if (node->kind == HUSK_GRAPH_INPUT)
        *value = husk_tensor_ref(take_input(replay, node));
    else if (node->kind == HUSK_GRAPH_CONSTANT)
        *value = husk_tensor_ref(replay->constants.items[node->position]);
    else if (node->kind == HUSK_GRAPH_CALL)
        *value = husk_tensor_ref(run_call(replay, node));
    else if (node->kind == HUSK_GRAPH_CONTROL)
        run_control(replay, node);
    else if (node->kind != HUSK_GRAPH_ITEM)
        *value = husk_tensor_ref(husk_replay_wrapper_node(replay, node, operands_of(replay, node)));
    check_shape(node, *value);
}

static void run_node_at(HuskReplay *replay, const HuskGraphNode *node, HuskPlace *caller)
{
    husk_thread.event->place = node->place ? node->place : caller;
    husk_thread.event->running_line = node->line;
    run_node(replay, node);
}

static void let_go(HuskReplay *replay, const HuskGraphNode *node, int now)
{
    if (node && node->last_use == now)
        husk_tensor_set(&replay->values[node->index], NULL);
}

static void run_nodes(HuskReplay *replay)
{
    HUSK_KEEP_POSTURE;
    HuskEvent *scope = husk_thread.event;
    HuskPlace *place = scope->place;
    const HuskGraphList *nodes = &replay->graph->nodes;

    husk_thread.asker = HUSK_ASKER_USER;
    husk_thread.asked = NULL;
    husk_thread.user_event = NULL;
    replay->outer = innermost;
    innermost = replay;
    for (int i = 0; i < nodes->count && !husk_thread.failed; i++) {
        if (husk_graph_node(nodes, i)->is_early)
            run_node_at(replay, husk_graph_node(nodes, i), place);
    }
    for (int i = 0; i < nodes->count && !husk_thread.failed; i++) {
        const HuskGraphNode *node = husk_graph_node(nodes, i);

        if (!node->is_early)
            run_node_at(replay, node, place);
        for (int j = 0; j < node->n_operands; j++)
            let_go(replay, node->operands[j].node, i);
        let_go(replay, node, i);
    }
    innermost = replay->outer;
    scope->place = place;
    scope->running_line = 0;
}

bool husk_graph_replay(const HuskGraph *graph, HuskTensors inputs, HuskTensors constants,
                       HuskTensors *outputs)
{
    HUSK_SCOPE(scope);
    HuskReplay replay = {graph, inputs, constants, HUSK_SCRATCH(HuskTensor *, graph->nodes.count),
                         NULL};
    HuskTensor **results = HUSK_SCRATCH(HuskTensor *, graph->outputs.count);

    *outputs = (HuskTensors){0};
    if (inputs.count != graph->inputs.count || constants.count != graph->constants.count) {
        return husk_fail(HUSK_ERROR_TYPE, NULL, "the graph of %s takes %d tensors, not %d",
                         graph->name, graph->inputs.count, inputs.count);
    }
    if (!husk_tensors_check(inputs) || !husk_tensors_check(constants))
        return false;
    if (graph->hides_rules && husk_graph_is_body(graph))
        husk_capture_custom_forward();
    memset(replay.values, 0, (size_t)graph->nodes.count * sizeof *replay.values);
    run_nodes(&replay);
    for (int i = 0; i < graph->outputs.count; i++) {
        HuskTensor *value = replay.values[husk_graph_node(&graph->outputs, i)->index];

        results[i] = husk_scope_adopt(husk_tensor_ref(value));
    }
    for (int i = 0; i < graph->nodes.count; i++)
        husk_tensor_unref(replay.values[i]);

    HuskTensors kept = {results, graph->outputs.count};
    if (!husk_thread.failed && husk_scope_keep_all(scope, &kept))
        *outputs = kept;
    return !husk_thread.failed;
}

bool husk_graph_run_with(HuskGraph *graph, HuskTensors inputs, HuskTensors constants,
                         HuskTensors *outputs)
{
    HuskEvent scope = {.step = HUSK_STEP_SCOPE,
                       .name = "graph",
                       .action = husk_is_faking() ? HUSK_SCOPE_TRACED : HUSK_SCOPE_RAN,
                       .inputs = inputs,
                       .function = graph->name,
                       .graph = graph};

    husk_observe_begin(&scope);
    husk_graph_replay(graph, inputs, constants, outputs);
    husk_observe_end(&scope, *outputs);
    return !husk_thread.failed;
}

bool husk_graph_run(HuskGraph *graph, HuskTensors inputs, HuskTensors *outputs)
{
    *outputs = (HuskTensors){0};
    if (!graph)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "NULL was given where a graph is needed");
    return husk_graph_run_with(graph, inputs, husk_graph_constants(graph), outputs);
}

static bool run_as_function(HuskTensors inputs, HuskReturn *result, void *graph)
{
    return husk_graph_run(graph, inputs, &result->outputs);
}

HuskFunction husk_graph_function(HuskGraph *graph)
{
    return (HuskFunction){run_as_function, graph, graph ? graph->name : NULL, NULL};
}
