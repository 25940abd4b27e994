/* What a graph is made of. A capture builds one; after that it does not change. */
#pragma once

#include <husk/graph.h>

#include "engine/core/observer.h"

typedef enum {
    HUSK_GRAPH_INPUT,
    HUSK_GRAPH_CONSTANT,
    HUSK_GRAPH_CALL,
    HUSK_GRAPH_CONTROL, /* a higher-order op. Each of its results is an item that follows it. */
    HUSK_GRAPH_ITEM,
    HUSK_GRAPH_PART,     /* a tensor inside its operand, a subclass */
    HUSK_GRAPH_SUBCLASS, /* one that is put together from its operands */

    /* The values of the rest are numbers. */
    HUSK_GRAPH_SIZE, /* these two of the operand's axis `position` */
    HUSK_GRAPH_STRIDE,
    HUSK_GRAPH_VALUE, /* the operand's only element */
    HUSK_GRAPH_FREE,  /* a symbol of the graph around this one */
    HUSK_GRAPH_ARITHMETIC,
    HUSK_GRAPH_GUARD, /* fails unless its operand is true */
} HuskGraphNodeKind;

/* Unique in its graph. It reads "sin" for ordinal -1, "sin_1" for 1. */
typedef struct {
    const char *stem;
    int ordinal;
} HuskGraphName;

typedef struct HuskGraphNode HuskGraphNode;

typedef struct {
    HuskGraphNode *node; /* NULL for a number */
    HuskTensor *number;
} HuskGraphOperand;

struct HuskGraphNode {
    HuskGraphNodeKind kind;
    size_t bytes;
    int index;    /* among the graph's nodes */
    int last_use; /* the index of the last node that reads it */
    int position; /* among the inputs, the constants or its op's results */
    int line;     /* in the graph's code, where all inputs are on line 1 */
    HuskGraphName name;
    HuskPlace *place;
    HuskTensor *layout; /* without data; NULL for a control node */
    bool no_grad;
    bool is_literal;         /* made from nothing but the function's own data */
    const char *fixes_shape; /* what counts on the shape of @layout; NULL if nothing does */

    bool is_early; /* it needs no op to have run, so a guard can stop a run before any has */

    HuskSize symbol;       /* the expression that it computes or guards */
    HuskSize read_as;      /* the symbol that its element has been read as, or 0 */
    uint32_t read_version; /* of the tensor at that time */

    const char *class_name; /* of a value that is a subclass */
    const char *part_name;
    HuskSubclass *example;  /* what an input must be like, or a subclass is built like */
    HuskGraphNode *sibling; /* an earlier input that has the same ragged size */

    HuskCall call; /* of a call, but for its inputs */
    struct HuskControl *control;
    HuskGraphName subgraphs[2];

    int n_operands;
    HuskGraphOperand operands[];
};

/* A list that grows. It starts as zero. */
typedef struct {
    void **items;
    int count;
    int capacity;
} HuskGraphList;

/* Where a graph comes from, as a trace names it. */
#define HUSK_GRAPH_CAPTURED "captured" /* what the user asked for */
#define HUSK_GRAPH_FORWARD "forward"   /* a branch or a loop's body */
#define HUSK_GRAPH_JOINT "joint"       /* such a function followed by its derivative */

#define HUSK_GRAPH_CONSTANT_STEM "_tensor_constant"

struct HuskGraph {
    HuskRefs refs;
    const char *kind;
    const char *name;
    HuskGraphList nodes; /* of HuskGraphNode, in the order in which they run */
    HuskGraphList inputs;
    HuskGraphList outputs;
    HuskGraphList constants; /* of HuskTensor */
    HuskGraphList stems;
    HuskGraphList scalars; /* a hash table of the nodes that have a symbol, with empty slots */
    int n_lines;

    /* These count its subgraphs too. */
    bool writes;
    bool draws;
    bool hides_rules; /* of a custom function, whose forward is all that was captured */

    struct HuskShapeEnv *env; /* may be NULL */
    bool is_symbolic;         /* its inputs may have other sizes, but no other ranks */
    bool finished;
    HuskNote *notes;
};

HuskGraph *husk_graph_new(const char *kind, const char *name);
HuskGraph *husk_graph_ref(HuskGraph *graph);

bool husk_graph_list_add(HuskGraphList *list, void *item);

static inline HuskGraphNode *husk_graph_node(const HuskGraphList *list, int i)
{
    return list->items[i];
}

static inline HuskTensors husk_graph_constants(const HuskGraph *graph)
{
    return (HuskTensors){(HuskTensor *const *)graph->constants.items, graph->constants.count};
}

/* Whether @graph is part of a higher-order op, which passes it what it closes over. */
bool husk_graph_is_body(const HuskGraph *graph);

/* The next name with @stem. The first one has the ordinal @first; after -1 comes 1. */
HuskGraphName husk_graph_name(HuskGraph *graph, const char *stem, int first);

/* Appends a node whose value is laid out as @like, which is NULL for a control node. It has room
 * for @n_operands, and then for @extra_bytes. The caller names it. */
HuskGraphNode *husk_graph_add(HuskGraph *graph, HuskGraphNodeKind kind, const HuskTensor *like,
                              int n_operands, size_t extra_bytes);
HuskGraphNode *husk_graph_add_input(HuskGraph *graph, const char *stem, const HuskTensor *like);

/* Makes @operand the operand @i of @node. */
static inline void husk_graph_use(HuskGraphNode *node, int i, HuskGraphNode *operand)
{
    node->operands[i].node = operand;
    if (operand->last_use < node->index)
        operand->last_use = node->index;
}

/* The node that computes the expression @symbol; NULL if there is none. */
HuskGraphNode *husk_graph_scalar(const HuskGraph *graph, HuskSize symbol);
bool husk_graph_index_scalar(HuskGraph *graph, HuskGraphNode *node);

/* A copy of @text that lasts as long as @graph. */
const char *husk_graph_keep_text(HuskGraph *graph, const char *text);

/* Makes @graph let go of its constants, and returns them in the innermost scope. */
HuskTensors husk_graph_take_constants(HuskGraph *graph);

/* ---- replay.c ---- */

/* Runs @graph inside the innermost event, which is a scope that names it. */
bool husk_graph_replay(const HuskGraph *graph, HuskTensors inputs, HuskTensors constants,
                       HuskTensors *outputs);

/* husk_graph_run() with other tensors in place of the constants. */
bool husk_graph_run_with(HuskGraph *graph, HuskTensors inputs, HuskTensors constants,
                         HuskTensors *outputs);

/* ---- run-wrappers.c: the nodes about numbers and subclasses ---- */

/* One run of a graph. */
typedef struct HuskReplay {
    const HuskGraph *graph;
    HuskTensors inputs;
    HuskTensors constants;
    HuskTensor **values; /* owned, by node; each is let go after its last use */
    const struct HuskReplay *outer;
} HuskReplay;

/* The value of a node that is a part, a subclass or a number. */
HuskTensor *husk_replay_wrapper_node(const HuskReplay *replay, const HuskGraphNode *node,
                                     HuskTensors operands);

/* Raises unless @input is what the graph's node was captured for. */
bool husk_replay_check_input(const HuskReplay *replay, const HuskGraphNode *node,
                             HuskTensor *input);

/* The arguments of @call with what their symbols are in this run, in the innermost scope. */
const HuskArg *husk_replay_arguments(const HuskReplay *replay, const HuskCall *call);

/* ---- listing.c ---- */

typedef struct {
    HuskPrintOptions notes;
    bool annotates;
    bool quotes_source;
    int indent;
} HuskListingStyle;

/* The method `forward` of @graph alone. With no source quoted, each node is on its `line`.
 *
 * Returns: text for free(), or NULL, with no error, if memory ran out. It runs no op. */
HUSK_API char *husk_graph_code(const HuskGraph *graph, const HuskListingStyle *style);

typedef struct {
    char text[128];
} HuskGraphWord;

HuskGraphWord husk_graph_spell(HuskGraphName name);

/* The name of the op of @call in a graph, where it must tell the op from all others. */
const char *husk_graph_op_name(const HuskCall *call);

/* Sets @start and @length to the text of the line at @place, less its indent. */
void husk_place_quote(const HuskPlace *place, const char **start, int *length);
