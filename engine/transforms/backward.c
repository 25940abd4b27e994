#include "engine/transforms/backward.h"

#include <husk/ops.h>

#include "engine/core/scope.h"
#include "engine/ops/fitting.h"

/* The nodes that a gradient has reached, as a heap with the latest on top. Everything that feeds a
 * node comes later on the tape, so its gradient is complete by the time it is taken. */
typedef struct {
    HuskNode **nodes;
    int64_t count;
} Frontier;

static void frontier_add(Frontier *frontier, HuskNode *node)
{
    int64_t at = frontier->count++;

    for (; at > 0 && frontier->nodes[(at - 1) / 2]->sequence < node->sequence; at = (at - 1) / 2)
        frontier->nodes[at] = frontier->nodes[(at - 1) / 2];
    frontier->nodes[at] = node;
}

static HuskNode *frontier_take(Frontier *frontier)
{
    HuskNode **nodes = frontier->nodes;
    HuskNode *latest = nodes[0];
    HuskNode *sinking = nodes[--frontier->count];
    int64_t at = 0;

    for (int64_t child = 1; child < frontier->count; at = child, child = 2 * at + 1) {
        if (child + 1 < frontier->count && nodes[child + 1]->sequence > nodes[child]->sequence)
            child++;
        if (nodes[child]->sequence < sinking->sequence)
            break;
        nodes[at] = nodes[child];
    }
    nodes[at] = sinking;
    return latest;
}

static void deliver(Frontier *frontier, HuskNode *node, HuskTensor *gradient)
{
    HuskTensor *earlier = node->gradient;
    HuskTensor *total = earlier ? husk_add(earlier, gradient) : gradient;

    if (!total)
        return;
    node->gradient = husk_tensor_ref(total);
    if (earlier)
        husk_tensor_unref(earlier);
    else if (node->call.op)
        frontier_add(frontier, node);
}

static HuskTensor *take_gradient(HuskNode *node)
{
    HuskTensor *gradient = husk_scope_adopt(node->gradient);

    node->gradient = NULL;
    return gradient;
}

static void apply_rule(Frontier *frontier, HuskNode *node, HuskTensor *seed, HuskTensor **gradients)
{
    const HuskCall *call = &node->call;

    for (int i = 0; i < call->n_in; i++) {
        gradients[i] = NULL;
        if (!node->sources[i] || husk_thread.failed)
            continue;
        gradients[i] = husk_reduce_like(call->op->vjp(call, seed, i), call->in[i]);
        deliver(frontier, node->sources[i], gradients[i]);
    }
}

static void step_back(Frontier *frontier, HuskLevel *level, HuskNode *node)
{
    HUSK_SCOPE(scope);
    HuskTensor *seed = take_gradient(node);
    HuskTensor **gradients = HUSK_SCRATCH(HuskTensor *, node->call.n_in);

    if (husk_thread.failed)
        return;
    if (!husk_observed()) {
        apply_rule(frontier, node, seed, gradients);
        return;
    }

    HuskEvent event = {
        .step = HUSK_STEP_BACKWARD,
        .name = node->call.op->name,
        .level = level,
        .inputs = {&seed, 1},
        .node = node,
    };
    husk_observe_begin(&event);
    apply_rule(frontier, node, seed, gradients);
    husk_observe_end(&event, (HuskTensors){gradients, node->call.n_in});
}

bool husk_backward(HuskLevel *level, HuskTensors outputs, HuskTensors seeds, HuskTensors inputs,
                   HuskTensor **gradients)
{
    Frontier frontier = {.nodes = HUSK_SCRATCH(HuskNode *, level->n_nodes)};

    if (!husk_tensors_check(seeds))
        return false;
    for (int i = 0; i < outputs.count; i++) {
        HuskNode *node = husk_node_at(outputs.items[i], level);

        if (node)
            deliver(&frontier, node, husk_reduce_like(seeds.items[i], outputs.items[i]));
    }

    /* After a failure this goes on, to let go of the gradients that are on their way. */
    while (frontier.count > 0)
        step_back(&frontier, level, frontier_take(&frontier));

    for (int i = 0; i < inputs.count; i++) {
        HuskTensor *input = inputs.items[i];

        gradients[i] = input->node->gradient ? take_gradient(input->node) : husk_zeros_like(input);
        if (gradients[i] && husk_observed())
            husk_observe_gradient(input, gradients[i]);
    }
    return !husk_thread.failed;
}
