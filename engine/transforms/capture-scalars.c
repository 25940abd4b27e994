/* The nodes that compute symbolic numbers. An expression gets its nodes when it is first needed. */
#include <limits.h>

#include "engine/core/describe.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/symbolic/arguments.h"
#include "engine/transforms/capture-state.h"
#include "engine/wrappers/fake.h"

typedef struct {
    HuskSize symbol;
    HuskTensor *tensor; /* the capture's enclosure keeps it */
    int dim;
    bool is_stride;
    bool stays_plain;
} Source;

static HuskGraphNode *add_scalar(HuskCapture *capture, HuskGraphNodeKind kind, HuskSize symbol,
                                 int n_operands)
{
    const HuskExpression *expression = husk_expression(symbol);
    HuskGraphNode *node = husk_graph_add(capture->graph, kind, NULL, n_operands, 0);

    if (!node)
        return NULL;
    node->symbol = symbol;
    node->place = husk_place_here();
    node->last_use = INT_MAX;
    node->is_early = true;

    /* Each symbol as a stem of its own would make naming quadratic. */
    node->name =
        husk_graph_name(capture->graph,
                        kind == HUSK_GRAPH_GUARD    ? "guard"
                        : kind == HUSK_GRAPH_SIZE   ? "sym_size"
                        : kind == HUSK_GRAPH_STRIDE ? "sym_stride"
                        : kind == HUSK_GRAPH_VALUE  ? "item"
                        : kind == HUSK_GRAPH_FREE   ? "outer"
                                                    : husk_notation(expression->operation)->name,
                        -1);
    return kind == HUSK_GRAPH_GUARD || husk_graph_index_scalar(capture->graph, node) ? node : NULL;
}

static void take_operand(HuskGraphNode *node, int i, HuskGraphNode *operand)
{
    husk_graph_use(node, i, operand);
    node->is_early &= operand->is_early;
}

HuskGraphNode *husk_capture_read(HuskCapture *capture, HuskGraphNodeKind kind,
                                 HuskGraphNode *source, int dim, HuskSize symbol)
{
    HuskGraphNode *node = source && symbol ? add_scalar(capture, kind, symbol, 1) : NULL;

    if (!node)
        return NULL;
    take_operand(node, 0, source);
    node->position = dim;

    /* An op may yet write to an input. */
    node->is_early &= kind != HUSK_GRAPH_VALUE;
    return node;
}

static HuskGraphNode *add_symbol(HuskCapture *capture, HuskSize symbol)
{
    const HuskExpression *expression = husk_expression(symbol);
    HuskCapture *owner = expression->env ? expression->env->capture : NULL;

    if (husk_is_ragged(symbol)) {
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DATA_DEPENDENT,
                         "a graph cannot compute with, or return, the ragged size %s",
                         husk_show_size(symbol).text);
    }
    if (owner == capture && expression->has_hint) {
        const Source *source = capture->sources.items[expression->ordinal];

        return husk_capture_read(capture, source->is_stride ? HUSK_GRAPH_STRIDE : HUSK_GRAPH_SIZE,
                                 husk_capture_node_of(capture, source->tensor), source->dim,
                                 symbol);
    }
    if (owner && owner != capture) {
        HUSK_KEEP_ENCLOSURE;

        husk_enclosure_resume(&(HuskEnclosure *){&owner->enclosure});
        husk_capture_scalar(owner, symbol);
    }
    return add_scalar(capture, HUSK_GRAPH_FREE, symbol, 0);
}

static bool needs_node(HuskSize size)
{
    return husk_is_symbolic(size) && husk_expression(size)->operation != HUSK_REAL_CONSTANT;
}

static void add_arithmetic(HuskCapture *capture, HuskSize symbol)
{
    HUSK_SCOPE(scope);
    const HuskExpression *expression = husk_expression(symbol);
    HuskGraphNode *node = add_scalar(capture, HUSK_GRAPH_ARITHMETIC, symbol,
                                     2 - husk_is_unary(expression->operation));

    for (int i = 0; node && i < node->n_operands; i++) {
        HuskSize operand = expression->operands[i];

        if (needs_node(operand))
            take_operand(node, i, husk_graph_scalar(capture->graph, operand));
        else
            node->operands[i].number =
                husk_tensor_ref(husk_number_of_size(operand, husk_dtype_of_size(operand)));
    }
}

/* An operand of @symbol that has no node yet, or 0. */
static HuskSize missing_operand(const HuskGraph *graph, HuskSize symbol)
{
    const HuskExpression *expression = husk_expression(symbol);

    for (int i = 0; i < 2 && expression->operation >= HUSK_ADD; i++) {
        if (needs_node(expression->operands[i]) &&
            !husk_graph_scalar(graph, expression->operands[i]))
            return expression->operands[i];
    }
    return 0;
}

typedef struct Waiting {
    struct Waiting *later;
    HuskSize symbol;
} Waiting;

/* An expression may be as deep as the program is long. */
HuskGraphNode *husk_capture_scalar(HuskCapture *capture, HuskSize symbol)
{
    HUSK_SCOPE(scope);
    Waiting first = {NULL, symbol};
    Waiting *top = husk_graph_scalar(capture->graph, symbol) ? NULL : &first;

    while (top && !husk_thread.failed) {
        HuskSize operand = missing_operand(capture->graph, top->symbol);
        Waiting *sooner = operand ? HUSK_SCRATCH(Waiting, 1) : NULL;

        if (sooner)
            *sooner = (Waiting){top, operand};
        else if (!operand && husk_expression(top->symbol)->operation < HUSK_ADD)
            add_symbol(capture, top->symbol);
        else if (!operand)
            add_arithmetic(capture, top->symbol);
        top = sooner ? sooner : top->later;
    }
    return husk_thread.failed ? NULL : husk_graph_scalar(capture->graph, symbol);
}

bool husk_capture_sizes(HuskCapture *capture, HuskInts sizes)
{
    for (int i = 0; i < sizes.count; i++) {
        if (husk_is_symbolic(sizes.items[i]))
            husk_capture_scalar(capture, sizes.items[i]);
    }
    return !husk_thread.failed;
}

bool husk_capture_arguments(HuskCapture *capture, const HuskCall *call)
{
    for (int i = 0; husk_uses_wrappers() && i < call->signature->count; i++)
        husk_capture_sizes(capture, husk_integers_of(call, &call->signature->parameters[i]));
    return !husk_thread.failed;
}

HuskSize husk_capture_value(HuskTensor *plain, HuskDType dtype)
{
    HuskCapture *capture = husk_current_capture();
    HuskGraphNode *source = husk_capture_node_of(capture, plain);

    if (source && (!source->read_as || source->read_version != plain->storage->generation)) {
        source->read_as = husk_data_symbol(capture->env, dtype, HUSK_ANY_INTEGER);
        source->read_version = plain->storage->generation;
        husk_capture_read(capture, HUSK_GRAPH_VALUE, source, 0, source->read_as);
    }
    return !source || husk_thread.failed ? 0 : source->read_as;
}

/* The innermost capture, also from inside an op that it takes whole. */
static HuskCapture *innermost_capture(void)
{
    const HuskEnclosure *enclosure = husk_thread.enclosure;

    while (enclosure && !enclosure->capture)
        enclosure = enclosure->outer;
    return enclosure ? enclosure->capture : NULL;
}

bool husk_capture_guard(HuskCapture *capture, HuskGuard guard)
{
    if (capture->is_entering)
        return true;

    HUSK_KEEP_ENCLOSURE;
    HuskCapture *inner = innermost_capture();
    HuskCapture *holder = inner && husk_expression(guard.condition)->data_symbol ? inner : capture;
    HuskGraphNode *condition, *node;

    husk_enclosure_resume(&(HuskEnclosure *){&holder->enclosure});
    condition = husk_capture_scalar(holder, guard.condition);
    node = condition ? add_scalar(holder, HUSK_GRAPH_GUARD, guard.condition, 1) : NULL;
    if (node) {
        take_operand(node, 0, condition);
        node->place = guard.place;
    }
    return node && holder == capture;
}

/* ---- Inputs ---- */

static Source *add_source(HuskCapture *capture, Source source)
{
    Source *copy = husk_alloc(sizeof *copy);

    if (!husk_graph_list_add(&capture->sources, copy)) {
        husk_free(copy, sizeof *copy);
        return NULL;
    }
    *copy = source;
    return copy;
}

static void note_symbol(void *capture, HuskSize symbol, int dim, bool is_stride)
{
    add_source(capture, (Source){symbol, NULL, dim, is_stride, false});
}

HuskTensor *husk_capture_symbolic_layout(HuskCapture *capture, const HuskTensor *like)
{
    HuskTensor *layout = husk_symbolic_layout(capture->env, like, note_symbol, capture);

    for (int dim = 0; layout && dim < layout->ndim; dim++) {
        HuskKnown hint;

        if (!husk_hint_of(layout->sizes[dim], &hint) || hint.integer > 1)
            continue;
        layout->sizes[dim] = husk_size_fix(layout->sizes[dim]);
        add_source(capture,
                   (Source){husk_size_symbol(capture->env, hint.integer), NULL, dim, false, true});
    }
    husk_capture_move_sources(capture, NULL, layout);
    return husk_thread.failed ? NULL : layout;
}

void husk_capture_move_sources(HuskCapture *capture, const HuskTensor *layout, HuskTensor *tensor)
{
    for (int i = capture->sources.count - 1; i >= 0; i--) {
        Source *source = capture->sources.items[i];

        if (source->tensor == layout)
            source->tensor = tensor;
        else if (!layout)
            break;
    }
}

HuskTensor *husk_capture_number_input(HuskCapture *capture, HuskTensor *example, const char *name)
{
    if (!capture->graph->is_symbolic || example->dtype != HUSK_INT64)
        return husk_fail(HUSK_ERROR_TYPE, NULL,
                         "only a symbolic capture takes an integer as input");

    HuskSize symbol = husk_size_symbol(capture->env, husk_size_of_number(example));
    HuskGraphNode *node = husk_graph_add_input(capture->graph, name, NULL);

    if (!node || !add_source(capture, (Source){.symbol = symbol, .tensor = husk_none()}))
        return NULL;
    husk_expression(symbol)->range = HUSK_ANY_INTEGER;
    node->symbol = symbol;
    node->last_use = INT_MAX;
    return husk_graph_index_scalar(capture->graph, node) ? husk_integer(symbol) : NULL;
}

void husk_capture_guard_inputs(HuskCapture *capture)
{
    capture->is_entering = false;
    for (int i = 0; capture->env && i < capture->env->n_guards; i++)
        husk_capture_guard(capture, capture->env->guards[i]);
    for (int i = 0; i < capture->sources.count && !husk_thread.failed; i++) {
        const Source *source = capture->sources.items[i];

        if (source->stays_plain)
            husk_size_fix(source->symbol);
    }
}

void husk_capture_forget_sources(HuskCapture *capture)
{
    for (int i = 0; i < capture->sources.count; i++)
        husk_free(capture->sources.items[i], sizeof(Source));
    husk_free(capture->sources.items, (size_t)capture->sources.capacity * sizeof(void *));
}
