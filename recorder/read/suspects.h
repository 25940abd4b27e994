/* Where to look for a silent fault. Each list costs at most one pass over a table, and nothing
 * where the trace's ops rule it out, because this runs after every recording. */
#pragma once

#include "recorder/read/event.h"

bool husk_suspects_any_non_finite(HuskTrace *trace);

/* Returns the events that may hand a NaN or an Inf to the program, as an array of HuskId: the
 * unwraps of outermost transforms, outermost pullbacks, and the calls that print or convert. */
GArray *husk_suspects_results(HuskTrace *trace);

/* Whether a call named @name turns a tensor into Python numbers or an array. */
bool husk_op_converts(const char *name);

/* Whether the op @name has a derivative, which is 0 wherever it exists. */
bool husk_op_is_staircase(const char *name);

/* Returns the events that may betray a cut derivative, as an array of HuskId: the zeros that a
 * transform made for want of one, the dispatches of staircases, and each jvp. */
GArray *husk_suspects_cuts(HuskTrace *trace);

/* The little that a sweep over a level needs of each tensor, in one query. */
typedef struct {
    HuskId owner;
    HuskId made_by;
    HuskId previous;
    bool is_exact; /* it holds integers or booleans */
} HuskTensorGlance;

HuskTensorGlance husk_suspects_glance(HuskTrace *trace, HuskId tensor);

/* The oldest tensor that the plain @tensor was made from and whose storage holds a NaN or, unless
 * @nan, an Inf; else 0. It reads no elements, and always gives a smaller id. */
HuskId husk_suspects_carrier(HuskTrace *trace, HuskId tensor, bool nan);

/* A slightly older tensor with the same bytes as the plain @tensor, made by an event; else 0. */
HuskId husk_suspects_alias(HuskTrace *trace, HuskId tensor);
