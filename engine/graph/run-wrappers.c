/* Runs the nodes that are about numbers and subclasses. Under a capture their values are symbolic
 * again, so a graph can be captured a second time. */
#include <stdarg.h>
#include <string.h>

#include "engine/core/describe.h"
#include "engine/core/enclosure.h"
#include "engine/core/inspect.h"
#include "engine/core/scope.h"
#include "engine/graph/graph.h"
#include "engine/symbolic/arguments.h"
#include "engine/symbolic/guards.h"
#include "engine/wrappers/jagged.h"

enum {
    MOST_SYMBOLS_NAMED = 4,
    MOST_NODES_VISITED = 64,
};

static HuskSize size_in(HuskSize size, const void *context)
{
    const HuskReplay *replay = context;
    const HuskGraphNode *node =
        husk_is_symbolic(size) ? husk_graph_scalar(replay->graph, size) : NULL;

    return node ? husk_size_of_number(replay->values[node->index]) : size;
}

const HuskArg *husk_replay_arguments(const HuskReplay *replay, const HuskCall *call)
{
    const HuskArg *args = husk_map_integers(call, size_in, replay);

    return husk_thread.failed ? NULL : args;
}

/* ---- Guards ---- */

__attribute__((format(printf, 2, 3))) static void add_words(HuskWords *words, const char *format,
                                                            ...)
{
    size_t used = strlen(words->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

static void add_symbol(HuskWords *words, const HuskReplay *replay, const HuskGraphNode *node)
{
    HuskTensor *value = replay->values[node->index];

    add_words(words, "%s%s = ", words->text[0] ? ", " : "", husk_show_size(node->symbol).text);
    if (node->kind == HUSK_GRAPH_SIZE || node->kind == HUSK_GRAPH_STRIDE)
        add_words(words, "%s.%s(%d) = ", husk_graph_spell(node->operands->node->name).text,
                  node->kind == HUSK_GRAPH_SIZE ? "size" : "stride", node->position);
    add_words(words, "%s", husk_show_size(husk_size_of_number(value)).text);
}

/* "s0 = x_1.size(0) = 3, u1 = -2" */
static HuskWords show_symbols(const HuskReplay *replay, const HuskGraphNode *condition)
{
    const HuskGraphNode *queue[MOST_NODES_VISITED] = {condition};
    HuskWords words = {""};

    for (int i = 0, count = 1, named = 0; i < count && named < MOST_SYMBOLS_NAMED; i++) {
        const HuskGraphNode *node = queue[i];

        if (node->kind != HUSK_GRAPH_ARITHMETIC) {
            add_symbol(&words, replay, node);
            named++;
            continue;
        }
        for (int j = 0; j < node->n_operands && count < MOST_NODES_VISITED; j++) {
            bool is_new = node->operands[j].node != NULL;

            for (int k = 0; k < count; k++)
                is_new &= queue[k] != node->operands[j].node;
            if (is_new)
                queue[count++] = node->operands[j].node;
        }
    }
    return words;
}

static HuskTensor *test_guard(const HuskReplay *replay, const HuskGraphNode *node,
                              HuskTensor *truth)
{
    bool holds = husk_expect(husk_size_of_number(truth));

    if (!husk_number_symbol(truth))
        husk_observe_guard(node->symbol, holds ? "held" : "failed");
    if (holds)
        return truth;
    return husk_fail(HUSK_ERROR_RUNTIME, HUSK_GUARD_FAILED,
                     "the graph of %s was captured under the guard %s, which fails for %s.%s%s",
                     replay->graph->name, husk_show_size(node->symbol).text,
                     show_symbols(replay, node->operands->node).text,
                     husk_expression(node->symbol)->data_symbol
                         ? ""
                         : " Capture the function again for these inputs",
                     husk_show_place("the guard", "was made", node->place).text);
}

static HuskWords show_parts(const HuskSubclass *subclass)
{
    HuskWords words = {""};

    add_words(&words, "%s%s", subclass ? subclass->name : "an ordinary tensor",
              subclass ? "(" : "");
    for (int i = 0; subclass && i < subclass->n_parts; i++)
        add_words(&words, "%s%s", i ? ", " : "", subclass->parts[i].name);
    add_words(&words, "%s", subclass ? ")" : "");
    return words;
}

static bool check_built_alike(const HuskGraphNode *node, const HuskSubclass *example,
                              HuskTensor *plain)
{
    const HuskSubclass *given = plain->subclass;
    bool has_parts = given && husk_subclass_flatten(plain) && given->type == example->type &&
                     given->n_parts == example->n_parts && strcmp(given->name, example->name) == 0;

    for (int i = 0; has_parts && i < given->n_parts; i++)
        has_parts = strcmp(given->parts[i].name, example->parts[i].name) == 0;
    if (!has_parts || !given->type->are_alike(example, given)) {
        return husk_fail_on(plain, HUSK_ERROR_RUNTIME, HUSK_GUARD_FAILED,
                            "the graph was captured under the guard that %s is %s, but it is %s%s. "
                            "Capture the function again for these inputs",
                            husk_graph_spell(node->name).text, show_parts(example).text,
                            show_parts(given).text, has_parts ? " with other metadata" : "");
    }
    for (int i = 0; i < given->n_parts && !husk_thread.failed; i++) {
        if (example->parts[i].tensor->subclass)
            check_built_alike(node, example->parts[i].tensor->subclass,
                              husk_innermost(given->parts[i].tensor));
    }
    return !husk_thread.failed;
}

bool husk_replay_check_input(const HuskReplay *replay, const HuskGraphNode *node, HuskTensor *input)
{
    if (node->layout ? input->is_number : !input->is_number || input->dtype != HUSK_INT64) {
        return husk_fail(HUSK_ERROR_TYPE, NULL, "the graph takes %s as %s",
                         node->layout ? "a tensor" : "an integer",
                         husk_graph_spell(node->name).text);
    }
    if (replay->graph->is_symbolic && node->layout && input->ndim != node->layout->ndim) {
        return husk_fail_on(input, HUSK_ERROR_RUNTIME, HUSK_GUARD_FAILED,
                            "the graph was captured for a %d-d %s, not for %s", node->layout->ndim,
                            husk_graph_spell(node->name).text, husk_show(input).text);
    }
    if (node->example && !check_built_alike(node, node->example, husk_innermost(input)))
        return false;
    return !node->sibling || husk_jagged_check_same_rows(
                                 replay->inputs.items[node->sibling->position], input, "the graph");
}

/* ---- Values ---- */

static HuskTensor *take_part(const HuskGraphNode *node, HuskTensor *whole)
{
    const HuskSubclass *subclass = whole->subclass;

    for (int i = 0; subclass && husk_subclass_flatten(whole) && i < subclass->n_parts; i++) {
        if (strcmp(subclass->parts[i].name, node->part_name) == 0)
            return husk_scope_adopt(husk_tensor_ref(subclass->parts[i].tensor));
    }
    return husk_fail_on(whole, HUSK_ERROR_RUNTIME, HUSK_GUARD_FAILED,
                        "the graph reads %s.%s, which %s does not have%s",
                        husk_graph_spell(node->operands->node->name).text, node->part_name,
                        husk_show_wrapped(whole).text,
                        husk_show_place("it", "is read", node->place).text);
}

static HuskTensor *put_together(const HuskReplay *replay, const HuskGraphNode *node,
                                HuskTensors parts)
{
    const HuskTensor *like = node->layout;
    const HuskSize *sizes =
        husk_map_sizes((HuskInts){like->sizes, 2 * like->ndim}, size_in, replay).items;
    const HuskTensor *layout =
        sizes ? husk_tensor_laid_out(like->dtype, (HuskInts){sizes, like->ndim}, sizes + like->ndim,
                                     0)
              : NULL;

    return layout ? node->example->type->rebuild(node->example, layout, parts, false) : NULL;
}

/* While the graph that has it is being captured, a symbol stands for itself. */
static HuskTensor *look_outside(const HuskReplay *replay, HuskSize symbol)
{
    while (husk_graph_is_body(replay->graph) && (replay = replay->outer)) {
        const HuskGraphNode *node = husk_graph_scalar(replay->graph, symbol);

        if (node && replay->values[node->index])
            return replay->values[node->index];
    }
    if (husk_is_faking() || husk_thread.fake_mode)
        return husk_number_of_size(symbol, husk_dtype_of_size(symbol));
    return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                     "this graph uses %s of the graph around it, and runs only as part of that",
                     husk_show_size(symbol).text);
}

HuskTensor *husk_replay_wrapper_node(const HuskReplay *replay, const HuskGraphNode *node,
                                     HuskTensors operands)
{
    HuskTensor *const *in = operands.items;
    HuskSize strides[HUSK_MAX_DIMS];

    if (!in)
        return NULL;
    switch (node->kind) {
    case HUSK_GRAPH_PART:
        return take_part(node, in[0]);
    case HUSK_GRAPH_SUBCLASS:
        return put_together(replay, node, operands);
    case HUSK_GRAPH_VALUE:
        return husk_number_in(in[0], "item");
    case HUSK_GRAPH_FREE:
        return look_outside(replay, node->symbol);
    case HUSK_GRAPH_ARITHMETIC:
        return husk_numbers_combine(husk_expression(node->symbol)->operation, in[0],
                                    in[operands.count - 1]);
    case HUSK_GRAPH_GUARD:
        return test_guard(replay, node, in[0]);
    default:
        if (node->position >= in[0]->ndim)
            return husk_fail_shape("the graph needs more dimensions than %s has",
                                   husk_show(in[0]).text);
        husk_lane_strides(in[0], strides);
        return husk_integer(
            (node->kind == HUSK_GRAPH_SIZE ? in[0]->sizes : strides)[node->position]);
    }
}
