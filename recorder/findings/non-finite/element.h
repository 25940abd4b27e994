/* Single elements of recorded tensors, and where they lie as the code saw them. */
#pragma once

#include "recorder/read/onion.h"

/* An index that is not known, or not fixed. */
#define HUSK_ANYWHERE (-1)

typedef struct {
    HuskId tensor; /* a plain one; 0 if there is no such element */
    int64_t index; /* row-major. HUSK_ANYWHERE if only statistics tell of it, and not its sign. */
    double value;
} HuskElement;

/* An element of a wrapped tensor or, with some indices HUSK_ANYWHERE, a part of one. */
typedef struct {
    int64_t lanes[HUSK_TRACE_MAX_LEVELS + 1]; /* by level, counted within the chunk */
    int ndim;
    int64_t shape[HUSK_TRACE_MAX_DIMS];
    int64_t at[HUSK_TRACE_MAX_DIMS];
} HuskSpot;

/* Where element @index of the core of @onion lies in its outermost ring. */
void husk_spot_of(const HuskOnion *onion, int64_t index, HuskSpot *spot);

/* All of @onion, in the lanes of @other. */
void husk_spot_in_lanes(const HuskOnion *onion, const HuskSpot *other, HuskSpot *spot);

/* The one element of @onion that broadcasts to @other, as far as their shapes allow. */
void husk_spot_broadcast(const HuskOnion *onion, const HuskSpot *other, HuskSpot *spot);

/* The element at @spot; none unless @spot is a single one that the trace holds. */
HuskElement husk_element_at(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot);

/* The same number as @element in the core of @onion, if that is its tensor or covers its bytes. */
HuskElement husk_element_within(HuskTrace *trace, HuskElement element, const HuskOnion *onion);

/* How well @value accounts for the NaN or Inf @effect. 0 is not at all, as for any finite one. If
 * the op only moves numbers, @exact asks for the very same. */
int husk_element_suspicion(double value, HuskElement effect, bool exact);

/* The first of the elements in @spot that best account for @effect; none if none does. */
HuskElement husk_element_suspect(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot,
                                 HuskElement effect, bool exact);

/* Returns some NaNs and Infs of @onion, lanes first, as an array of HuskElement: the first of each
 * kind, and a few spread over the rest. */
GArray *husk_element_sample(HuskTrace *trace, const HuskOnion *onion);

/* The output of @event that wraps the plain @tensor, or NULL. */
HuskOnion *husk_output_around(HuskTrace *trace, HuskId event, HuskId tensor);

/* 0 for NaN, 1 for Inf and 2 for -Inf. */
int husk_non_finite_kind(double value);
