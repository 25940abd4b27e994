#include "engine/transforms/capture.h"

#include <husk/autograd.h>
#include <limits.h>

#include "engine/core/arguments.h"
#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/node.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/higher_order/control.h"
#include "engine/kernels/walk.h"
#include "engine/ops/table.h"
#include "engine/transforms/capture-state.h"
#include "engine/transforms/edge.h"
#include "engine/wrappers/fake.h"
#include "engine/wrappers/jagged.h"

#define ACTION "captured"

/* ---- Which node a tensor is ---- */

static bool is_marked(const HuskCapture *capture, const HuskTensor *tensor)
{
    return tensor && tensor->mark.era == capture->enclosure.era;
}

/* NULL if the capture has not met @tensor. */
static HuskGraphNode *known_node(const HuskCapture *capture, const HuskTensor *tensor)
{
    if (!is_marked(capture, tensor))
        tensor = husk_tensor_map_get(&capture->enclosure.replaced, tensor);
    return is_marked(capture, tensor) ? tensor->mark.node : NULL;
}

/* A tensor from outside may be in other captures too, so the node's layout bears its mark. */
HuskGraphNode *husk_capture_identify(HuskCapture *capture, HuskTensor *tensor, HuskGraphNode *node)
{
    if (!node || !tensor || (tensor->subclass && !husk_capture_own_parts(capture, tensor, node)))
        return NULL;
    if (tensor->era < capture->enclosure.era && !capture->enclosure.fakes) {
        husk_tensor_map_put(&capture->enclosure.replaced, tensor, node->layout);
        tensor = node->layout;
    }
    tensor->mark = (HuskMark){capture->enclosure.era, node};
    return node;
}

static HuskGraphNode *add_constant(HuskGraph *graph, HuskTensor *tensor, const HuskTensor *like)
{
    HuskGraphNode *node;

    if (!like || !husk_graph_list_add(&graph->constants, tensor))
        return NULL;
    husk_tensor_ref(tensor);
    if (husk_graph_is_body(graph))
        return husk_graph_add_input(graph, NULL, like);
    node = husk_graph_add(graph, HUSK_GRAPH_CONSTANT, like, 0, 0);
    if (node) {
        node->position = graph->constants.count - 1;
        node->name = husk_graph_name(graph, HUSK_GRAPH_CONSTANT_STEM, 0);
        node->place = husk_place_here();
    }
    return node;
}

/* A custom function's forward runs with both modes off, which is no wish of the user's. */
static bool keeps_no_grad(const HuskGraph *graph)
{
    return husk_graph_is_body(graph) && husk_thread.no_grad && !husk_thread.no_forward;
}

/* Its operands are still to be set. */
static HuskGraphNode *add_call(HuskGraph *graph, const HuskCall *call, const HuskTensor *out)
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

/* What the function makes from its own data, it makes anew each time. It may write to that. */
static HuskGraphNode *add_literal(HuskGraph *graph, HuskTensor *literal)
{
    HuskTensor *copy = husk_tensor_empty(literal->dtype, husk_sizes_of(literal));
    HuskCall call = {&husk_op_lift_fresh_copy, &husk_entry_of(&husk_op_lift_fresh_copy)->signature,
                     .n_in = 1};
    HuskGraphNode *constant, *node;

    if (!copy)
        return NULL;
    husk_copy_into(copy, literal);
    copy->era = copy->storage->era = 0;
    constant = add_constant(graph, copy, copy);
    node = constant ? add_call(graph, &call, copy) : NULL;
    if (!node)
        return NULL;
    husk_graph_use(node, 0, constant);
    node->is_literal = true;
    return node;
}

HuskGraphNode *husk_capture_node_of(HuskCapture *capture, HuskTensor *tensor)
{
    HuskGraphNode *node;

    if (husk_number_symbol(tensor))
        return husk_capture_scalar(capture, husk_number_symbol(tensor));
    tensor = husk_admit(tensor);
    node = tensor ? known_node(capture, tensor) : NULL;
    if (node || !tensor)
        return node;
    if (husk_tensor_map_get(&capture->owners, tensor))
        return husk_capture_part(capture, tensor);
    if (tensor->subclass && (tensor->era >= capture->enclosure.era || husk_is_outermost(tensor)))
        return husk_capture_subclass(capture, tensor);
    if (tensor->era < capture->enclosure.era || husk_is_meta(tensor))
        return husk_capture_identify(capture, tensor, add_constant(capture->graph, tensor, tensor));
    if (!husk_is_fake(tensor))
        return husk_capture_identify(capture, tensor, add_literal(capture->graph, tensor));
    return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_ESCAPED_TENSOR,
                        "the tensor %s has escaped from a function that was only traced. Return it "
                        "from there instead of keeping it elsewhere",
                        husk_show(tensor).text);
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

/* ---- What the rest of the engine tells it ---- */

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
    HuskGraphNode *node = is_ready ? add_call(capture->graph, call, out) : NULL;

    if (!node)
        return NULL;
    connect(node, operands, husk_inputs(call));
    node->is_literal = !call->op->random && takes_only_literals(call, operands) &&
                       !husk_sizes_are_symbolic(husk_sizes_of(out));
    return husk_capture_identify(capture, out, node);
}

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
        HuskGraphNode *input = known_node(capture, husk_innermost(call->in[i]));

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

void husk_capture_counts_on(HuskTensor *tensor, const char *who)
{
    HuskCapture *capture = husk_current_capture();
    HuskGraphNode *node = capture && !capture->is_symbolic && tensor
                              ? husk_capture_node_of(capture, husk_innermost(tensor))
                              : NULL;

    if (node)
        node->fixes_shape = who;
}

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

void husk_capture_alias(HuskTensor *alias, HuskTensor *original)
{
    HuskCapture *capture = husk_current_capture();

    if (capture && alias)
        husk_capture_identify(capture, alias, husk_capture_node_of(capture, original));
}

void husk_capture_custom_forward(void)
{
    if (husk_current_capture())
        husk_current_capture()->graph->hides_rules = true;
}

bool husk_capture_tracks(HuskTensor *tensor)
{
    const HuskCapture *capture = husk_current_capture();
    const HuskTensor *plain = husk_innermost(tensor);
    const HuskGraphNode *node = capture ? known_node(capture, plain) : NULL;

    if (capture && !node)
        return husk_tensor_map_get(&capture->owners, plain) != NULL;
    return node && node->kind != HUSK_GRAPH_CONSTANT &&
           !(node->is_literal && husk_version(plain) == 0);
}

bool husk_capture_is_per_cell(void)
{
    return husk_current_capture() && husk_current_capture()->is_per_cell;
}

HuskShapeEnv *husk_capture_env(void)
{
    return husk_current_capture() ? husk_current_capture()->env : NULL;
}

/* ---- One capture from start to end ---- */

static HuskTensor *replace_by_constant(HuskEnclosure *enclosure, HuskTensor *outside)
{
    HuskCapture *capture = enclosure->capture;
    HuskTensor *fake = husk_capture_stand_in(capture, outside, false);

    return husk_capture_identify(capture, fake, add_constant(capture->graph, outside, fake)) ? fake
                                                                                             : NULL;
}

static HuskTensor *enter_input(HuskCapture *capture, HuskTensor *input, const HuskLabel *label)
{
    HuskEnclosure *enclosure = &capture->enclosure;
    HuskTensor *entered = input;
    HuskGraphNode *node;

    if (input->is_number)
        return husk_capture_number_input(capture, input, label ? label->name : NULL);
    if (enclosure->fakes) {
        entered = husk_capture_stand_in(capture, input, capture->graph->is_symbolic);
        if (entered && input->node && !husk_graph_is_body(capture->graph))
            husk_set_requires_grad(entered, true);
    } else if (known_node(capture, input)) {
        /* The graph may be given two tensors where the example has one twice. */
        entered = husk_plain_alias(input);
        if (entered)
            entered->node = husk_node_ref(input->node);
    }
    node =
        entered ? husk_graph_add_input(capture->graph, label ? label->name : NULL, entered) : NULL;
    return husk_capture_identify(capture, entered, node) &&
                   husk_capture_expect_like(capture, node, entered)
               ? entered
               : NULL;
}

static void finish(HuskCapture *capture, HuskTensors outputs)
{
    HuskGraph *graph = capture->graph;

    for (int i = 0; i < outputs.count && !husk_thread.failed; i++) {
        HuskGraphNode *node = husk_capture_node_of(capture, outputs.items[i]);

        if (husk_graph_list_add(&graph->outputs, node))
            node->last_use = INT_MAX;
    }
    graph->finished = !husk_thread.failed;
}

static HuskTensors run_function(HuskCapture *capture, const HuskCaptureTask *task,
                                const HuskFunction *f, HuskTensors inputs)
{
    const HuskLabel *labels = f->origin ? f->origin->inputs : NULL;
    HuskTensor **entered = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskReturn returned = {0};

    for (int i = 0; i < inputs.count && !husk_thread.failed; i++)
        entered[i] = enter_input(capture, inputs.items[i], labels ? &labels[i] : NULL);
    husk_capture_guard_inputs(capture);
    for (int i = 0; i < task->closed_over.count; i++)
        husk_admit(task->closed_over.items[i]);
    if (!husk_call_function(f, (HuskTensors){entered, inputs.count}, &returned, task->name))
        return (HuskTensors){0};
    finish(capture, returned.outputs);
    return returned.outputs;
}

HuskGraph *husk_capture_as(const HuskCaptureTask *task, const HuskFunction *f, HuskTensors inputs)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_POSTURE;
    bool fakes = task->shapes_only || husk_thread.top || husk_thread.enclosure || husk_fake_mode();
    const HuskCapture *around = husk_current_capture();
    HuskCapture capture = {
        .enclosure = {task->role, task->owner, fakes, .capture = &capture,
                      .hoists = task->is_per_cell && task->role,
                      .replace = fakes ? replace_by_constant : NULL},
        .graph = husk_graph_new(task->kind, f->name ? f->name : task->name),
        .is_per_cell = task->is_per_cell,
        .is_entering = true,
        .is_symbolic = task->is_symbolic || (around && around->is_symbolic),
    };
    HuskEvent event = {.step = HUSK_STEP_SCOPE,
                       .name = task->name,
                       .action = HUSK_SCOPE_CAPTURED,
                       .inputs = inputs,
                       .function = f->name,
                       .origin = f->origin,
                       .graph = capture.graph};
    HuskTensors outputs;

    if (!capture.graph)
        return NULL;
    capture.graph->is_symbolic = task->is_symbolic;
    if (task->shapes_only && !husk_graph_is_body(capture.graph) && !task->is_per_cell &&
        (capture.env = husk_shape_env_new()))
        capture.env->capture = &capture;
    capture.graph->env = capture.env;
    husk_want_places(true);
    husk_enclosure_open(&capture.enclosure);
    husk_observe_begin(&event);
    husk_thread.top = NULL;
    if (husk_graph_is_body(capture.graph))
        husk_thread.no_grad = husk_thread.no_forward = false;
    outputs = run_function(&capture, task, f, inputs);
    husk_observe_end(&event, husk_thread.failed ? (HuskTensors){0} : outputs);
    husk_enclosure_close(&capture.enclosure);
    husk_want_places(false);
    if (capture.env)
        capture.env->capture = NULL;
    husk_tensor_map_clear(&capture.owners);
    husk_capture_forget_sources(&capture);
    if (!husk_thread.failed)
        return capture.graph;
    husk_graph_free(capture.graph);
    return NULL;
}

HuskGraph *husk_capture(const HuskFunction *f, HuskTensors inputs,
                        const HuskCaptureOptions *options)
{
    HUSK_SCOPE(scope);
    HuskCaptureTask task = {HUSK_GRAPH_CAPTURED, "make_fx",
                            .shapes_only = options && (options->shapes_only || options->symbolic),
                            .is_symbolic = options && options->symbolic};
    HuskOrigin origin = {.api = task.name};
    HuskFunction function = husk_function_from(f, &origin);

    return husk_receive_all(&inputs, task.name) ? husk_capture_as(&task, &function, inputs) : NULL;
}
