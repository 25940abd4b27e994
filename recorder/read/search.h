/* Searches of a whole trace. One for an op that never ran costs nothing. */
#pragma once

#include "recorder/read/onion.h"

/* The first @limit errors that the program caught, as an array of HuskId. */
GArray *husk_search_caught_errors(HuskTrace *trace, int limit);

/* The branches of cond that ran under a vmap of the op's own, as an array of HuskId. */
GArray *husk_search_batched_branches(HuskTrace *trace);

typedef struct {
    HuskId first;
    int64_t count;
} HuskOccurrences;

/* The dispatches in which vmap ran an op lane by lane: an array of HuskOccurrences, one for each op
 * and call stack. */
GArray *husk_search_fallbacks(HuskTrace *trace);

/* A number that all the views and generations of one storage share; 0 if no values were kept. */
HuskId husk_search_storage(HuskTrace *trace, const HuskOnion *onion);
