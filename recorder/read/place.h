/* An element or a slice of a recorded tensor, and the same memory in its views. */
#pragma once

#include "recorder/read/element.h"

typedef struct {
    HuskId tensor;                   /* with the wrappers that it is seen through; 0 for nowhere */
    int64_t at[HUSK_TRACE_MAX_DIMS]; /* on each axis of its core: an index, or HUSK_ANYWHERE */
} HuskPlace;

/* Sets @place to the element @index of what husk_values_read() gives for @peel and @lanes. */
bool husk_place_pick(HuskPlace *place, HuskTrace *trace, const HuskOnion *onion, int peel,
                     const HuskLanes *lanes, const int64_t *index, int n_indices, GError **error);

bool husk_place_is_single(const HuskOnion *onion, const HuskPlace *place);

/* Finds the least part of @other that covers the memory of @place, which is in @onion. They must be
 * on one storage. Returns false if some of that memory lies outside @other. */
bool husk_place_in_alias(const HuskOnion *onion, const HuskPlace *place, const HuskOnion *other,
                         HuskPlace *found);

/* For a tensor that was written through an alias: the same memory in what the last write to touch
 * it returned, or else in the tensor as it was before. Nowhere for any other tensor. */
HuskPlace husk_place_before_write(HuskTrace *trace, const HuskOnion *onion, const HuskPlace *place);

/* Appends "z[5, 2, 7] = nan" or "z[5, :, :]: -1.4 to 1.9  3 NaN", lanes first. Returns whether
 * it holds a NaN or an Inf. */
bool husk_describe_place(HuskText *text, HuskTrace *trace, const HuskOnion *onion,
                         const HuskPlace *place);

/* Puts the lanes of @place, counted in the whole batch, into @lanes. It leaves the others. */
void husk_place_choose_lanes(HuskTrace *trace, const HuskOnion *onion, const HuskPlace *place,
                             HuskLanes *lanes);
