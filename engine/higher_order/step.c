/* A custom function's call as a node on a tape. Each result hangs from it by its own node. */
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/higher_order/context.h"
#include "engine/transforms/backward.h"

typedef struct {
    HuskTensor *stripped;
    uint32_t version;
    HuskNode *source;
    int output; /* which result of the call it is, or -1. Owning its node would be a cycle. */
} Saved;

struct HuskCustomStep {
    HuskContext *context;
    int n_saved;
    Saved saved[];
};

static size_t step_bytes(int n_saved)
{
    return sizeof(HuskCustomStep) + (size_t)n_saved * sizeof(Saved);
}

static HuskNode *new_output_node(HuskNode *call, int output)
{
    HuskNode *node = husk_node_new(HUSK_NODE_OUTPUT, 1, 0);

    if (node) {
        node->sources[0] = husk_node_ref(call);
        node->output = output;
    }
    return node;
}

static Saved save(HuskTensor *tensor, const HuskLevel *level, HuskContext *context,
                  HuskTensors outputs)
{
    Saved saved = {husk_tensor_ref(husk_strip(tensor, level)), husk_version(tensor), NULL, -1};

    for (int i = 0; i < outputs.count; i++) {
        if (outputs.items[i] == tensor && !husk_output_slot(context, i)->constant)
            saved.output = i;
    }
    if (saved.output < 0)
        saved.source = husk_node_ref(husk_node_at(tensor, level));
    return saved;
}

void husk_custom_step_record(HuskLevel *level, HuskContext *context, HuskTensors inputs,
                             HuskTensors outputs)
{
    HuskOwnedTensors tensors = context->for_backward;
    HuskNode *node = husk_node_new(HUSK_NODE_CUSTOM, inputs.count, 0);
    HuskCustomStep *step = node ? husk_alloc(step_bytes(tensors.count)) : NULL;

    if (!step) {
        husk_context_free(context);
        husk_node_unref(node);
        return;
    }
    *step = (HuskCustomStep){context, tensors.count};
    node->custom = step;
    for (int i = 0; i < inputs.count; i++)
        husk_node_link(node, i, inputs.items[i], level);
    for (int i = 0; i < tensors.count; i++)
        step->saved[i] = save(tensors.items[i], level, context, outputs);
    husk_context_forget_tensors(context);
    for (int i = 0; i < outputs.count; i++) {
        if (!husk_output_slot(context, i)->constant)
            husk_node_set(outputs.items[i], new_output_node(node, i));
    }
    husk_node_unref(node);
}

static HuskTensor *unpack(HuskNode *node, HuskLevel *level, const Saved *saved)
{
    HuskTensor *tensor;
    HuskNode *source;

    if (!husk_check_saved(saved->stripped, saved->version, husk_custom_step_name(node->custom),
                          level))
        return NULL;
    if (level && !level->alive)
        return saved->stripped;
    source =
        saved->output < 0 ? husk_node_ref(saved->source) : new_output_node(node, saved->output);
    tensor = husk_dress(saved->stripped, level, source);
    husk_node_unref(source);
    return tensor;
}

bool husk_custom_step_backward(HuskNode *node, HuskLevel *level, HuskTensors seeds,
                               HuskTensor **gradients)
{
    HuskCustomStep *step = node->custom;
    HuskTensor **saved = HUSK_SCRATCH(HuskTensor *, step->n_saved);

    for (int i = 0; i < step->n_saved && !husk_thread.failed; i++)
        saved[i] = unpack(node, level, &step->saved[i]);
    return !husk_thread.failed &&
           husk_context_backward(step->context, (HuskTensors){saved, step->n_saved}, seeds,
                                 gradients);
}

bool husk_custom_step_release(HuskCustomStep *step)
{
    for (int i = 0; i < step->n_saved; i++) {
        husk_tensor_unref(step->saved[i].stripped);
        husk_node_unref(step->saved[i].source);
        step->saved[i] = (Saved){0};
    }
    return step->n_saved > 0;
}

void husk_custom_step_free(HuskCustomStep *step)
{
    husk_custom_step_release(step);
    husk_context_free(step->context);
    husk_free(step, step_bytes(step->n_saved));
}

const char *husk_custom_step_name(const HuskCustomStep *step)
{
    return step->context->function->name;
}

int husk_custom_step_n_outputs(const HuskCustomStep *step)
{
    return step->context->n_outputs;
}

HuskContext *husk_custom_step_context(const HuskCustomStep *step)
{
    return step->context;
}
