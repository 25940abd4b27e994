#include "engine/transforms/capture.h"

#include <husk/autograd.h>
#include <limits.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/node.h"
#include "engine/core/scope.h"
#include "engine/kernels/walk.h"
#include "engine/ops/table.h"
#include "engine/transforms/capture-state.h"
#include "engine/transforms/edge.h"
#include "engine/wrappers/fake.h"
#include "engine/wrappers/subclass.h"

/* ---- Which node a tensor is ---- */

static bool is_marked(const HuskCapture *capture, const HuskTensor *tensor)
{
    return tensor && tensor->mark.era == capture->enclosure.era;
}

HuskGraphNode *husk_capture_known_node(const HuskCapture *capture, const HuskTensor *tensor)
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
    node = constant ? husk_capture_add_call(graph, &call, copy) : NULL;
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
    node = tensor ? husk_capture_known_node(capture, tensor) : NULL;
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

/* ---- What the rest of the engine asks ---- */

void husk_capture_counts_on(HuskTensor *tensor, const char *who)
{
    HuskCapture *capture = husk_current_capture();
    HuskGraphNode *node = capture && !capture->is_symbolic && tensor
                              ? husk_capture_node_of(capture, husk_innermost(tensor))
                              : NULL;

    if (node)
        node->fixes_shape = who;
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
    const HuskGraphNode *node = capture ? husk_capture_known_node(capture, plain) : NULL;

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
    } else if (husk_capture_known_node(capture, input)) {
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
