/*
 * Predicates that differ between lanes.
 *
 * A body that only some lanes take runs for all of them, and `where` picks the results. The idle
 * lanes must not compute with their own data, which the predicate may be there to keep out: it
 * could make a NaN that leaks into gradients, a bad index, or a loop that never ends. So they
 * repeat the work of the first lane that is not idle, and pass no gradient back.
 */
#pragma once

#include "engine/core/tensor.h"

typedef enum {
    HUSK_NO_LANES,
    HUSK_SOME_LANES,
    HUSK_ALL_LANES,
    HUSK_UNKNOWN_LANES, /* on shapes alone */
} HuskShare;

/* These two take a 0-d bool tensor. A batch of no lanes has none that is true. */
HuskShare husk_share_of(HuskTensor *predicate);

static inline bool husk_differs_by_lane(HuskTensor *predicate)
{
    return husk_innermost(predicate)->ndim > 0;
}

/* @tensor, as a body sees it that runs for the lanes where the 0-d @mask is true. */
HuskTensor *husk_fill_idle_lanes(HuskTensor *tensor, HuskTensor *mask);

/* Each of @if_true where @predicate holds, and of @if_false elsewhere. In the innermost scope. */
HuskTensors husk_merge_lanes(HuskTensor *predicate, HuskTensors if_true, HuskTensors if_false);
