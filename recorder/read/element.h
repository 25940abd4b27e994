/* Single elements of recorded tensors, and where they lie as the code saw them. */
#pragma once

#include "recorder/read/values.h"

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

/* From an index on each axis of the core of @onion to a spot, and back. */
void husk_spot_from_core(const HuskOnion *onion, const int64_t *physical, HuskSpot *spot);
void husk_spot_to_core(const HuskOnion *onion, const HuskSpot *spot, int64_t *fixed);

/* All of @onion, in the lanes of @other. */
void husk_spot_in_lanes(const HuskOnion *onion, const HuskSpot *other, HuskSpot *spot);

/* The one element of @onion that broadcasts to @other, as far as their shapes allow. */
void husk_spot_broadcast(const HuskOnion *onion, const HuskSpot *other, HuskSpot *spot);

/* The elements at a spot. Declare it with g_auto(). */
typedef struct {
    HuskValues *values; /* with the free axes only; NULL if the trace lacks them */
    HuskId tensor;
    int64_t first;                      /* the index of its first element */
    int64_t steps[HUSK_TRACE_MAX_DIMS]; /* what each free axis adds to an index */
} HuskPatch;

void husk_patch_read(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot,
                     HuskPatch *part);

void husk_patch_clear(HuskPatch *part);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskPatch, husk_patch_clear)

/* The element that comes @position-th in @part. */
HuskElement husk_patch_element(const HuskPatch *part, int64_t position, double value);

/* The element at @spot; none unless @spot is a single one that the trace holds. */
HuskElement husk_element_at(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot);

/* The same number as @element in the core of @onion, if that is its tensor or covers its bytes. */
HuskElement husk_element_within(HuskTrace *trace, HuskElement element, const HuskOnion *onion);

/* For two cores on one storage, of any generations: finds the element of @other that has the place
 * in memory of the element @at of @onion. */
bool husk_element_alias(const HuskOnion *onion, const int64_t *at, const HuskOnion *other,
                        int64_t *other_at);

/* The output of @event that wraps the plain @tensor, or NULL. */
HuskOnion *husk_output_around(HuskTrace *trace, HuskId event, HuskId tensor);
