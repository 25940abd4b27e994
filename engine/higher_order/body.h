/* Running a branch or a loop's body: for some lanes, on shapes alone, or into a graph. */
#pragma once

#include "engine/higher_order/control.h"

/* One run of a body. */
typedef struct {
    bool is_iteration;
    HuskSize iteration;

    HuskTensor *mask;    /* the lanes that it is for, if the predicate is batched */
    bool has_idle_lanes; /* the mask is not true everywhere */

    bool traced;      /* on shapes alone */
    bool dispensable; /* and only as a check */

    /* Set by a dispensable run: the tensors from outside that it used and that need a gradient. */
    HuskTensors skipped_variables;
} HuskTurn;

/* Runs body number @which. The outputs are in the innermost scope. They have no items on failure,
 * nor if the run was dispensable and would have needed values. */
HuskTensors husk_body_run(const HuskControl *control, int which, HuskTensors inputs,
                          HuskTurn *turn);

/* Whether @body has been checked already, or is the engine's own. */
static inline bool husk_body_is_trusted(const HuskBody *body)
{
    return body->graph || body->derived;
}

/* Gives each body of @control a graph, which the caller frees also on failure, and appends what
 * they close over to the inputs. */
bool husk_capture_bodies(HuskControl *control);

/* @outputs, which give zero gradients to the variables that @turn skipped, as PyTorch's do. */
HuskTensors husk_tie_skipped(HuskTensors outputs, const HuskTurn *turn);

/* Raises an error at the line where @f returned, and names that line. Returns false. */
bool husk_refuse_result(const HuskFunction *f, const char *cause, HuskTensor *culprit,
                        const char *format, ...) __attribute__((format(printf, 4, 5)));
