/* The nodes for ops: primitives, composites that are taken whole, and control flow. */
#include "engine/core/arguments.h"
#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/higher_order/control.h"
#include "engine/ops/table.h"
#include "engine/transforms/capture-state.h"
#include "engine/wrappers/subclass.h"

#define ACTION "captured"

/* A custom function's forward runs with both modes off, which is no wish of the user's. */
static bool keeps_no_grad(const HuskGraph *graph)
{
    return husk_graph_is_body(graph) && husk_thread.no_grad && !husk_thread.no_forward;
}

HuskGraphNode *husk_capture_add_call(HuskGraph *graph, const HuskCall *call, const HuskTensor *out)
{
    HuskGraphNode *node =
        husk_graph_add(graph, HUSK_GRAPH_CALL, out, call->n_in, husk_args_bytes(call));

    if (!node)
        return NULL;
    node->call = (HuskCall){.op = call->op,
                            .signature = call->signature,
                            .args = husk_args_copy(call, node->operands + call->n_in),
                            .in_place = call->in_place};
    node->name = husk_graph_name(graph, husk_call_name(call), -1);
    node->place = husk_place_here();
    node->no_grad = keeps_no_grad(graph);
    graph->writes |= call->in_place != NULL;
    graph->draws |= call->op->random;
    return node;
}

/* In the innermost scope, with NULL for a number that is not symbolic. */
static HuskGraphNode **nodes_of(HuskCapture *capture, HuskTensors tensors)
{
    HuskGraphNode **nodes = HUSK_SCRATCH(HuskGraphNode *, tensors.count);

    for (int i = 0; i < tensors.count && !husk_thread.failed; i++)
        nodes[i] = tensors.items[i]->is_number && !husk_number_symbol(tensors.items[i])
                       ? NULL
                       : husk_capture_node_of(capture, tensors.items[i]);
    return husk_thread.failed ? NULL : nodes;
}

static void connect(HuskGraphNode *node, HuskGraphNode **operands, HuskTensors tensors)
{
    for (int i = 0; i < tensors.count; i++) {
        if (operands[i])
            husk_graph_use(node, i, operands[i]);
        else
            node->operands[i].number = husk_tensor_ref(tensors.items[i]);
    }
}

static bool takes_only_literals(const HuskCall *call, HuskGraphNode **operands)
{
    for (int i = 0; i < call->n_in; i++) {
        if (operands[i] && (!operands[i]->is_literal || husk_version(call->in[i]) != 0))
            return false;
    }
    return true;
}

static HuskGraphNode *record(HuskCapture *capture, const HuskCall *call, HuskGraphNode **operands,
                             HuskTensor *out)
{
    bool is_ready = operands && out && husk_capture_arguments(capture, call);
    HuskGraphNode *node = is_ready ? husk_capture_add_call(capture->graph, call, out) : NULL;

    if (!node)
        return NULL;
    connect(node, operands, husk_inputs(call));
    node->is_literal = !call->op->random && takes_only_literals(call, operands) &&
                       !husk_sizes_are_symbolic(husk_sizes_of(out));
    return husk_capture_identify(capture, out, node);
}

/* ---- The interpreter ---- */

static bool is_fresh(const HuskGraphNode *node)
{
    return node && node->call.op == &husk_op_lift_fresh_copy;
}

/* What a subclass does with its parts is done again when the graph runs, and so is not captured. */
static HuskTensor *compute(const HuskCall *call)
{
    HuskEnclosure unseen = {0};
    HuskTensor *out;

    if (!husk_uses_wrappers() || !husk_first_subclass(husk_inputs(call)))
        return husk_run_kernel(call);
    husk_enclosure_open(&unseen);
    out = husk_descend_past_capture(call);
    husk_enclosure_close(&unseen);
    return out;
}

/* The operands are looked up first, since the kernel may write to one that is a literal. */
static HuskTensor *process(HuskLevel *level, const HuskCall *call)
{
    HuskCapture *capture = husk_current_capture();
    HuskGraphNode **operands = nodes_of(capture, husk_inputs(call));
    HuskTensor *out = operands ? compute(call) : NULL;
    bool only_lifts = out && call->op == &husk_op_lift_fresh && is_fresh(operands[0]);
    HuskGraphNode *node = only_lifts ? husk_capture_identify(capture, out, operands[0])
                                     : record(capture, call, operands, out);

    return node ? out : NULL;
}

/* Operands that are new take their lines first. */
static void plan(const HuskLevel *level, const HuskCall *call, HuskEvent *event)
{
    HuskCapture *capture = husk_current_capture();
    HuskGraphNode **operands = nodes_of(capture, husk_inputs(call));
    bool only_lifts = operands && call->op == &husk_op_lift_fresh && is_fresh(operands[0]);

    /* The shape rule makes the guards, whose lines come before this op's. */
    if (operands && capture->env && !call->in_place)
        call->op->shape(call, &(HuskShape){0});
    husk_capture_arguments(capture, call);
    event->action = ACTION;
    event->mode = husk_capture_interpreter.name;
    event->graph_line = only_lifts ? operands[0]->line : capture->graph->n_lines + 1;
}

const HuskInterpreter husk_capture_interpreter = {"capture", HUSK_PLAIN, plan, process};

/* ---- Composites and writes, taken whole ---- */

/* For a node that has been added without a dispatch of the interpreter. */
static void announce(const HuskGraphNode *node, const char *name, HuskTensors inputs,
                     HuskTensors outputs)
{
    HuskEvent event = {.step = HUSK_STEP_DISPATCH,
                       .name = name,
                       .action = ACTION,
                       .mode = husk_capture_interpreter.name,
                       .inputs = inputs,
                       .graph_line = node->line};

    husk_observe_begin(&event);
    husk_observe_end(&event, outputs);
}

/* How many elements a mask picks, or counts repeat, is a symbol that needs a step of its own. */
static bool may_count(const HuskCall *call)
{
    const HuskOp *op = call->op;

    if (op == &husk_op_index || op == &husk_op_index_put) {
        for (int i = op == &husk_op_index ? 1 : 2; i < call->n_in; i++) {
            if (call->in[i]->dtype == HUSK_BOOL && !call->in[i]->is_number)
                return true;
        }
    }
    if (op == &husk_op_repeat_each || op == &husk_op_repeat_positions)
        return husk_is_fake(husk_innermost(call->in[call->n_in - 1]));
    return op == &husk_op_nonzero || op == &husk_op_argwhere || op == &husk_op_masked_select;
}

static bool can_be_one_node(const HuskCall *call)
{
    if (husk_capture_env() && may_count(call))
        return false;
    for (int i = 0; i < call->n_in; i++) {
        const HuskTensor *input = call->in[i];

        if (input->level || input->tangent || husk_is_outermost(input) ||
            husk_view_is_stale(input) || (input->node && !husk_thread.no_grad))
            return false;
    }
    return !husk_thread.top && !call->signature->returns_many;
}

/* A count or a position that was worked out from a size would pass unnoticed at another. */
static bool may_hide_a_size(const HuskGraphNode *step)
{
    const HuskOp *op = step->call.op;

    return op == &husk_op_slice || op == &husk_op_arange ||
           (op == &husk_op_div && step->operands[1].number);
}

static HuskTensor *record_steps(HuskCapture *capture, HuskCall *call,
                                HuskTensor *(*run)(HuskCall *call))
{
    const HuskGraphList *nodes = &capture->graph->nodes;
    int first = nodes->count;
    HuskTensor *out = run(call);
    bool hides_sizes = false;

    for (int i = first; out && call->op->compose && i < nodes->count; i++)
        hides_sizes |= may_hide_a_size(husk_graph_node(nodes, i));
    for (int i = 0; hides_sizes && !capture->is_symbolic && i < call->n_in; i++) {
        HuskGraphNode *input = husk_capture_known_node(capture, husk_innermost(call->in[i]));

        if (input && !husk_is_outermost(call->in[i]))
            input->fixes_shape = husk_call_name(call);
    }
    return out;
}

static bool returns_an_input(const HuskCall *call, const HuskTensor *out)
{
    for (int i = 0; i < call->n_in && !call->in_place; i++) {
        if (call->in[i] == out)
            return true;
    }
    return false;
}

HuskTensor *husk_capture_whole(HuskCall *call, HuskTensor *(*run)(HuskCall *call))
{
    HuskCapture *capture = husk_current_capture();
    HuskEnclosure unseen = {0};
    HuskGraphNode **operands, *node;
    HuskTensor *out;

    if (!can_be_one_node(call) ||
        (capture->is_per_cell && call->op != &husk_op_index && call->op != &husk_op_index_select))
        return record_steps(capture, call, run);
    operands = nodes_of(capture, husk_inputs(call));
    husk_enclosure_open(&unseen);
    out = operands ? run(call) : NULL;
    husk_enclosure_close(&unseen);
    if (!out || returns_an_input(call, out))
        return out;
    node = record(capture, call, operands, out);
    if (!node)
        return NULL;
    node->is_literal &= !unseen.drew;
    capture->graph->draws |= unseen.drew;
    capture->graph->writes |= unseen.wrote;
    announce(node, husk_call_name(call), husk_inputs(call), HUSK_TENSORS(out));
    return out;
}

void husk_capture_fixing_shape(const HuskCall *call, HuskTensor *out)
{
    HuskCapture *capture = husk_current_capture();
    HuskGraphNode *node =
        capture ? record(capture, call, nodes_of(capture, husk_inputs(call)), out) : NULL;

    if (node)
        node->fixes_shape = "a mask";
}

void husk_capture_counting(const HuskCall *call, HuskTensor *out)
{
    HuskCapture *capture = husk_current_capture();
    HuskGraphNode *node =
        capture ? record(capture, call, nodes_of(capture, husk_inputs(call)), out) : NULL;

    if (node)
        husk_capture_read(capture, HUSK_GRAPH_SIZE, node, 0, out->sizes[0]);
}

/* ---- Control flow ---- */

static void add_subgraphs(HuskGraph *graph, HuskGraphNode *node)
{
    const HuskControl *control = node->control;

    for (int i = 0; i < control->op->n_bodies; i++) {
        const HuskGraph *body = control->bodies[i].graph;

        if (!body)
            continue;
        node->subgraphs[i] = husk_graph_name(graph, control->op->subgraphs[i], 0);
        graph->writes |= body->writes;
        graph->draws |= body->draws;
        graph->hides_rules |= body->hides_rules;
    }
}

static void add_item(HuskCapture *capture, HuskGraphNode *whole, int position, HuskTensor *result)
{
    HuskGraphNode *item = husk_graph_add(capture->graph, HUSK_GRAPH_ITEM, result, 1, 0);

    if (!husk_capture_identify(capture, result, item))
        return;
    item->name = husk_graph_name(capture->graph, "getitem", -1);
    item->position = position;
    item->place = whole->place;
    husk_graph_use(item, 0, whole);
}

void husk_capture_control(const HuskControl *control, HuskTensors outputs)
{
    HuskCapture *capture = husk_current_capture();
    HuskGraphNode **operands = capture ? nodes_of(capture, control->inputs) : NULL;
    HuskGraph *graph = operands ? capture->graph : NULL;
    HuskGraphNode *node =
        graph ? husk_graph_add(graph, HUSK_GRAPH_CONTROL, NULL, control->inputs.count, 0) : NULL;

    if (node)
        node->control = husk_control_copy(control);
    if (!node || !node->control)
        return;
    node->name = husk_graph_name(graph, control->op->graph_name, -1);
    node->place = husk_place_here();
    node->no_grad = keeps_no_grad(graph);
    connect(node, operands, control->inputs);
    add_subgraphs(graph, node);
    for (int i = 0; i < outputs.count; i++)
        add_item(capture, node, i, outputs.items[i]);
    announce(node, control->op->name, control->inputs, outputs);
}
