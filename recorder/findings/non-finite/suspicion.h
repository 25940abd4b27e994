/* Which elements of a tensor are NaN or Inf, and which of those best account for another. */
#pragma once

#include "recorder/read/element.h"

/* How well @value accounts for the NaN or Inf @effect. 0 is not at all, as for any finite one. If
 * the op only moves numbers, @exact asks for the very same. */
int husk_element_suspicion(double value, HuskElement effect, bool exact);

/* The first of the elements in @spot that best account for @effect; none if none does. */
HuskElement husk_element_suspect(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot,
                                 HuskElement effect, bool exact);

/* Returns some NaNs and Infs of @onion, lanes first, as an array of HuskElement: the first of each
 * kind, and a few spread over the rest. */
GArray *husk_element_sample(HuskTrace *trace, const HuskOnion *onion);

/* 0 for NaN, 1 for Inf and 2 for -Inf. */
int husk_non_finite_kind(double value);
