/* Which elements of an op's inputs one element of its result is made of. */
#pragma once

#include "recorder/read/element.h"
#include "recorder/read/op-traits.h"

/* One element of an op's result, and what is known of the op. */
typedef struct {
    HuskTrace *trace;
    const HuskEvent *op;
    HuskOpTraits traits;
    const HuskSpot *spot;
    int n_dims; /* of its argument `dim` */
    int64_t dims[HUSK_TRACE_MAX_DIMS];
    int64_t joined; /* of cat and stack: how much of the result the inputs so far have filled */
} HuskReach;

/* @op and @spot must outlive the result. */
HuskReach husk_reach_of(HuskTrace *trace, const HuskEvent *op, const HuskSpot *spot);

/* Sets @part to the share of @input, and returns false if it has none.
 * Ask for the inputs in order. */
bool husk_reach_narrow(HuskReach *reach, int position, const HuskOnion *input, HuskSpot *part);

/* Returns "div(1.0, 0.0)" for a pointwise @op, with its operands at @element of its result; else
 * NULL. */
char *husk_reach_formula(HuskTrace *trace, HuskId op, HuskElement element);
