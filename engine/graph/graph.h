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
    int n_lines;

    /* These count its subgraphs too. */
    bool writes;
    bool draws;
    bool hides_rules; /* of a custom function, whose forward is all that was captured */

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

/* Makes @graph let go of its constants, and returns them in the innermost scope. */
HuskTensors husk_graph_take_constants(HuskGraph *graph);

/* ---- replay.c ---- */

/* Runs @graph inside the innermost event, which is a scope that names it. */
bool husk_graph_replay(const HuskGraph *graph, HuskTensors inputs, HuskTensors constants,
                       HuskTensors *outputs);

/* husk_graph_run() with other tensors in place of the constants. */
bool husk_graph_run_with(HuskGraph *graph, HuskTensors inputs, HuskTensors constants,
                         HuskTensors *outputs);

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
