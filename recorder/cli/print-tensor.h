/* A tensor as text, for `husk tensor` and `husk step`. */
#pragma once

#include "recorder/cli/print-values.h"

/* One way of looking at a tensor. */
typedef struct {
    const HuskOnion *onion;
    int peel; /* as for husk_values_read() */
    HuskLanes lanes;
    HuskId cursor; /* the event that it is seen from, or 0 */
} HuskTensorView;

/* Prints where the tensor came from, its wrappers, and then its values or why they are absent. */
bool husk_print_tensor(HuskTrace *trace, const HuskTensorView *view, GError **error);
