/*
 * One call of cond, while_loop, map or scan.
 *
 * Where the values are at hand, the op runs its functions as Python's own `if` and `while` would,
 * under the whole stack, so no level needs a rule. Under a capture they are not: the functions
 * become graphs, and the op descends by the rules in staged.c.
 */
#pragma once

#include <husk/control.h>

#include "engine/core/scope.h"
#include "engine/graph/graph.h"

typedef struct HuskControl HuskControl;

typedef struct {
    HuskFunction function;
    HuskGraph *graph;    /* in place of @function, once that has been captured */
    const char *derived; /* if a rule wrote @function: the kind of graph that it makes */
} HuskBody;

static inline const char *husk_body_name(const HuskBody *body)
{
    return body->graph ? body->graph->name : body->function.name;
}

typedef struct {
    const char *name;
    const char *graph_name; /* in torch.ops.higher_order */
    const char *modes_name;
    int n_bodies;
    const char *roles[2];
    const char *subgraphs[2]; /* the stems of their names */

    /* Runs it as the stack stands. The outputs are in the innermost scope. */
    bool (*run)(const HuskControl *control, HuskTensors *outputs);

    /* Raises unless the bodies may give @results, of which any may be absent. May be NULL. */
    bool (*check)(const HuskControl *control, const HuskTensors results[2]);
} HuskControlOp;

struct HuskControl {
    const HuskControlOp *op;
    HuskBody bodies[2];

    /* The predicate, the carried tensors or the primals; then the mapped ones; then the rest. */
    HuskTensors inputs;
    int n_leading;
    int n_mapped;

    HuskSize length; /* where nothing is mapped */
    bool reverse;

    /* Of a transform: for each leading input, its in_dim or whether it is differentiated. */
    const int64_t *modes;
    HuskRandomness randomness;

    /* Of an attention, which is a node of a graph like these ops but has rules of its own. Either
     * of its bodies may be absent. */
    struct HuskAttention *attention;
};

extern const HuskControlOp husk_control_cond, husk_control_while, husk_control_map,
    husk_control_scan;

/* A transform of a body, put off until the graph runs and the body's predicates have values. The
 * last two take the tangents or the seeds after the primals, and give only derivatives. */
extern const HuskControlOp husk_control_vmap, husk_control_jvp, husk_control_vjp;

bool husk_control_apply(const HuskControl *control, HuskTensors *outputs);

/* A copy that owns its graphs, and of its inputs keeps only the number. */
HuskControl *husk_control_copy(const HuskControl *control);
void husk_control_free(HuskControl *control);

/* The lists that the inputs form in a graph's code, but for cond's predicate. */
typedef struct {
    int first;
    int count;
} HuskControlGroup;

enum {
    HUSK_MAX_GROUPS = 3
};

int husk_control_groups(const HuskControl *control, HuskControlGroup groups[HUSK_MAX_GROUPS]);

/* Lets the front end a loop that calls none of its code: @check returns false with an error. */
void husk_set_interrupt_check(bool (*check)(void));
bool husk_check_interrupt(void);

static inline HuskTensors husk_tensors_part(HuskTensors all, int first, int count)
{
    return (HuskTensors){count ? all.items + first : all.items, count};
}

static inline HuskTensors husk_tensors_from(HuskTensors all, int first)
{
    return husk_tensors_part(all, first, all.count - first);
}

/* These two give a list in the innermost scope, or an empty one on failure. */
HuskTensors husk_tensors_join(HuskTensors first, HuskTensors second);

/* @outputs, with a clone of each that is an alias of one of @inputs or of an earlier output. */
HuskTensors husk_unalias(HuskTensors outputs, HuskTensors inputs);

/* ---- staged.c ---- */

/* What husk_control_apply() does under a capture. */
bool husk_control_stage(const HuskControl *control, HuskTensors *outputs);
