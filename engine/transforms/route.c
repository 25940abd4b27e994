#include "engine/transforms/route.h"

#include <string.h>

#include "engine/core/scope.h"
#include "engine/higher_order/context.h"

/* A list that grows in the innermost scope. */
typedef struct {
    HuskNode **nodes;
    int64_t count;
    int64_t capacity;
} Nodes;

static bool append(Nodes *list, HuskNode *node)
{
    if (list->count == list->capacity) {
        int64_t capacity = list->capacity ? 4 * list->capacity : 128;
        HuskNode **nodes = HUSK_SCRATCH(HuskNode *, capacity);

        if (!nodes)
            return false;
        if (list->count)
            memcpy(nodes, list->nodes, (size_t)list->count * sizeof *nodes);
        *list = (Nodes){nodes, list->count, capacity};
    }
    list->nodes[list->count++] = node;
    return true;
}

/* The heap has the latest node on top. */
static void heap_add(Nodes *heap, HuskNode *node)
{
    int64_t at = heap->count;

    if (!append(heap, node))
        return;
    for (; at > 0 && heap->nodes[(at - 1) / 2]->sequence < node->sequence; at = (at - 1) / 2)
        heap->nodes[at] = heap->nodes[(at - 1) / 2];
    heap->nodes[at] = node;
}

static HuskNode *heap_take(Nodes *heap)
{
    HuskNode **nodes = heap->nodes;
    HuskNode *latest = nodes[0];
    HuskNode *sinking = nodes[--heap->count];
    int64_t at = 0;

    for (int64_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && nodes[child + 1]->sequence > nodes[child]->sequence)
            child++;
        if (nodes[child]->sequence <= sinking->sequence)
            break;
        nodes[at] = nodes[child];
    }
    nodes[at] = sinking;
    return latest;
}

/* What @outputs come from, latest first, back to @earliest. Repeats leave the heap together. */
static Nodes find_ancestors(const HuskLevel *level, HuskTensors outputs, int64_t earliest)
{
    Nodes heap = {0};
    Nodes found = {0};

    for (int i = 0; i < outputs.count; i++) {
        if (husk_node_at(outputs.items[i], level))
            heap_add(&heap, outputs.items[i]->node);
    }
    while (heap.count > 0 && heap.nodes[0]->sequence >= earliest) {
        HuskNode *node = heap_take(&heap);

        if ((found.count > 0 && found.nodes[found.count - 1] == node) || !append(&found, node))
            continue;
        for (int i = 0; i < node->call.n_in; i++) {
            if (node->sources[i])
                heap_add(&heap, node->sources[i]);
        }
    }
    return found;
}

/* Looks from the stop @low on, in strides that double, since a source is mostly a few stops on. */
static HuskStop *search(const HuskRoute *route, int64_t low, const HuskNode *node)
{
    int64_t high = node ? route->count : 0;

    for (int64_t stride = 1; low + stride <= high; low += stride, stride *= 2) {
        HuskStop *stop = &route->stops[low + stride - 1];

        if (stop->node == node)
            return stop;
        if (stop->node->sequence < node->sequence) {
            high = low + stride - 1;
            break;
        }
    }
    while (low < high) {
        int64_t middle = low + (high - low) / 2;

        if (route->stops[middle].node == node)
            return &route->stops[middle];
        if (route->stops[middle].node->sequence > node->sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static HuskStop *if_wanted(HuskStop *stop)
{
    return stop && (stop->is_goal || stop->leads_on) ? stop : NULL;
}

HuskStop *husk_route_find(const HuskRoute *route, const HuskNode *node)
{
    return if_wanted(search(route, 0, node));
}

HuskStop *husk_route_source(const HuskRoute *route, const HuskStop *stop, int input)
{
    return if_wanted(search(route, stop + 1 - route->stops, stop->node->sources[input]));
}

static int n_results(const HuskNode *node)
{
    return node->custom ? husk_custom_step_n_outputs(node->custom) : 1;
}

static bool lay_out(HuskRoute *route, Nodes nodes)
{
    int64_t total = 0;

    for (int64_t i = 0; i < nodes.count; i++)
        total += n_results(nodes.nodes[i]);

    HuskTensor **gradients = HUSK_SCRATCH(HuskTensor *, total);
    route->stops = HUSK_SCRATCH(HuskStop, nodes.count);
    if (husk_thread.failed)
        return false;
    memset(gradients, 0, (size_t)total * sizeof *gradients);
    for (route->count = 0; route->count < nodes.count; route->count++) {
        HuskNode *node = husk_node_ref(nodes.nodes[route->count]);

        route->stops[route->count] =
            (HuskStop){.node = node, .gradients = gradients, .n_gradients = n_results(node)};
        gradients += n_results(node);
    }
    return true;
}

bool husk_route_plan(HuskRoute *route, const HuskLevel *level, HuskTensors outputs,
                     HuskTensors inputs)
{
    int64_t earliest = inputs.count ? INT64_MAX : 0;

    *route = (HuskRoute){.goals = HUSK_SCRATCH(HuskNode *, inputs.count)};
    for (int i = 0; route->goals && i < inputs.count; i++) {
        route->goals[i] = husk_node_at(inputs.items[i], level);
        if (route->goals[i] && route->goals[i]->sequence < earliest)
            earliest = route->goals[i]->sequence;
    }
    if (!route->goals || !lay_out(route, find_ancestors(level, outputs, earliest)))
        return false;
    for (int i = 0; i < inputs.count; i++) {
        HuskStop *stop = search(route, 0, route->goals[i]);

        if (stop)
            stop->is_goal = true;
        else
            route->goals[i] = NULL;
    }
    for (int64_t i = route->count - 1; i >= 0; i--) {
        HuskStop *stop = &route->stops[i];

        stop->is_goal |= inputs.count == 0 && stop->node->kind == HUSK_NODE_LEAF;
        for (int j = 0; j < stop->node->call.n_in && !stop->leads_on; j++)
            stop->leads_on = husk_route_source(route, stop, j) != NULL;
    }
    return true;
}

void husk_stop_clear(HuskStop *stop)
{
    for (int i = 0; i < stop->n_gradients; i++)
        husk_tensor_set(&stop->gradients[i], NULL);
}

void husk_route_free(HuskRoute *route)
{
    for (int64_t i = 0; i < route->count; i++) {
        husk_stop_clear(&route->stops[i]);
        husk_node_unref(route->stops[i].node);
    }
}
