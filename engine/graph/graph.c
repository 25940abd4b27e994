#include "engine/graph/graph.h"

#include <string.h>

#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/higher_order/control.h"
#include "engine/symbolic/expression.h"
#include "engine/wrappers/subclass.h"

typedef struct {
    int uses;
    char text[];
} Stem;

static size_t stem_bytes(const char *text)
{
    return sizeof(Stem) + strlen(text) + 1;
}

static size_t graph_bytes(const char *name)
{
    return sizeof(HuskGraph) + strlen(name) + 1;
}

HuskGraph *husk_graph_new(const char *kind, const char *name)
{
    HuskGraph *graph = husk_alloc(graph_bytes(name));

    if (graph) {
        *graph = (HuskGraph){.refs = 1, .kind = kind, .n_lines = 1};
        graph->name = memcpy(graph + 1, name, strlen(name) + 1);
    }
    return graph;
}

HuskGraph *husk_graph_ref(HuskGraph *graph)
{
    if (graph)
        husk_refs_add(&graph->refs);
    return graph;
}

static void free_list(HuskGraphList *list)
{
    husk_free(list->items, (size_t)list->capacity * sizeof *list->items);
}

bool husk_graph_list_add(HuskGraphList *list, void *item)
{
    if (!item)
        return false;
    if (list->count == list->capacity) {
        HuskGraphList larger = {NULL, list->count, 2 * list->capacity + 8};

        larger.items = husk_alloc((size_t)larger.capacity * sizeof *larger.items);
        if (!larger.items)
            return false;
        for (int i = 0; i < list->count; i++)
            larger.items[i] = list->items[i];
        free_list(list);
        *list = larger;
    }
    list->items[list->count++] = item;
    return true;
}

bool husk_graph_is_body(const HuskGraph *graph)
{
    return strcmp(graph->kind, HUSK_GRAPH_CAPTURED) != 0;
}

/* Stems are the names of ops and of a function's parameters, so there are few. */
static Stem *find_stem(HuskGraph *graph, const char *text)
{
    Stem *stem;

    for (int i = 0; i < graph->stems.count; i++) {
        stem = graph->stems.items[i];
        if (strcmp(stem->text, text) == 0)
            return stem;
    }
    stem = husk_alloc(stem_bytes(text));
    if (!husk_graph_list_add(&graph->stems, stem)) {
        husk_free(stem, stem_bytes(text));
        return NULL;
    }
    stem->uses = 0;
    memcpy(stem->text, text, strlen(text) + 1);
    return stem;
}

HuskGraphName husk_graph_name(HuskGraph *graph, const char *stem, int first)
{
    Stem *found = find_stem(graph, stem);

    if (!found)
        return (HuskGraphName){"", -1};
    if (found->uses < first)
        found->uses = first;

    int ordinal = found->uses++;
    return (HuskGraphName){found->text, ordinal == 0 && first < 0 ? -1 : ordinal};
}

HuskGraphNode *husk_graph_add(HuskGraph *graph, HuskGraphNodeKind kind, const HuskTensor *like,
                              int n_operands, size_t extra_bytes)
{
    size_t operand_bytes = (size_t)n_operands * sizeof(HuskGraphOperand);
    size_t bytes = sizeof(HuskGraphNode) + operand_bytes + extra_bytes;
    HuskGraphNode *node = husk_thread.failed ? NULL : husk_alloc(bytes);

    if (!husk_graph_list_add(&graph->nodes, node)) {
        husk_free(node, bytes);
        return NULL;
    }
    *node = (HuskGraphNode){
        .kind = kind,
        .bytes = bytes,
        .index = graph->nodes.count - 1,
        .last_use = graph->nodes.count - 1,
        .line = kind == HUSK_GRAPH_INPUT ? 1 : ++graph->n_lines,
        .name = {"", -1},
        .layout = like ? husk_tensor_ref(husk_layout_of(like)) : NULL,
        .n_operands = n_operands,
    };
    memset(node->operands, 0, operand_bytes);
    return husk_thread.failed ? NULL : node;
}

HuskGraphNode *husk_graph_add_input(HuskGraph *graph, const char *stem, const HuskTensor *like)
{
    HuskGraphNode *node = husk_graph_add(graph, HUSK_GRAPH_INPUT, like, 0, 0);

    if (!husk_graph_list_add(&graph->inputs, node))
        return NULL;
    node->position = graph->inputs.count - 1;
    node->is_early = true;
    node->name = husk_graph_name(graph, stem ? stem : "arg", 1);
    return node;
}

static void **slot_for(const HuskGraphList *table, HuskSize symbol)
{
    uint32_t mask = (uint32_t)table->capacity - 1;

    for (uint32_t i = husk_handle_index(symbol) * UINT32_C(0x9E3779B1);; i++) {
        const HuskGraphNode *node = table->items[i & mask];

        if (!node || node->symbol == symbol)
            return &table->items[i & mask];
    }
}

HuskGraphNode *husk_graph_scalar(const HuskGraph *graph, HuskSize symbol)
{
    return graph->scalars.count ? *slot_for(&graph->scalars, symbol) : NULL;
}

bool husk_graph_index_scalar(HuskGraph *graph, HuskGraphNode *node)
{
    HuskGraphList *table = &graph->scalars;

    if (2 * table->count >= table->capacity) {
        HuskGraphList larger = {NULL, table->count, table->capacity ? 2 * table->capacity : 16};
        size_t bytes = (size_t)larger.capacity * sizeof *larger.items;

        larger.items = husk_alloc(bytes);
        if (!larger.items)
            return false;
        memset(larger.items, 0, bytes);
        for (int i = 0; i < table->capacity; i++) {
            if (table->items[i])
                *slot_for(&larger, husk_graph_node(table, i)->symbol) = table->items[i];
        }
        free_list(table);
        *table = larger;
    }
    *slot_for(table, node->symbol) = node;
    table->count++;
    return true;
}

const char *husk_graph_keep_text(HuskGraph *graph, const char *text)
{
    const Stem *stem = find_stem(graph, text);

    return stem ? stem->text : "";
}

HuskTensors husk_graph_take_constants(HuskGraph *graph)
{
    HuskTensors constants = husk_tensors_copy(husk_graph_constants(graph));

    while (graph->constants.count > 0)
        husk_scope_adopt(graph->constants.items[--graph->constants.count]);
    return husk_thread.failed ? (HuskTensors){0} : constants;
}

static void free_node(HuskGraphNode *node)
{
    for (int i = 0; i < node->n_operands; i++)
        husk_tensor_unref(node->operands[i].number);
    husk_tensor_unref(node->layout);
    husk_subclass_unref(node->example);
    husk_control_free(node->control);
    husk_free(node, node->bytes);
}

void husk_graph_free(HuskGraph *graph)
{
    if (!graph || !husk_refs_drop(&graph->refs))
        return;
    for (int i = 0; i < graph->nodes.count; i++)
        free_node(graph->nodes.items[i]);
    for (int i = 0; i < graph->constants.count; i++)
        husk_tensor_unref(graph->constants.items[i]);
    for (int i = 0; i < graph->stems.count; i++)
        husk_free(graph->stems.items[i], stem_bytes(((Stem *)graph->stems.items[i])->text));
    free_list(&graph->nodes);
    free_list(&graph->inputs);
    free_list(&graph->outputs);
    free_list(&graph->constants);
    free_list(&graph->stems);
    free_list(&graph->scalars);
    husk_notes_free(graph->notes);
    husk_free(graph, graph_bytes(graph->name));
}
