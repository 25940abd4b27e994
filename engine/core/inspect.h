/* Reading a tensor's values out of the engine. */
#pragma once

#include "engine/core/tensor.h"

/* The plain tensor that holds the values of @tensor, for @who to read. Refuses a batched tensor,
 * whose lanes each have their own, and one that a graph computes. Observers see a call named @who.
 */
HuskTensor *husk_values_of(HuskTensor *tensor, const char *who);

/* The same, but under a capture it gives the values of this one run. */
HuskTensor *husk_snapshot_of(HuskTensor *tensor, const char *who);

/* Whether @tensor has values that are the same in each lane, and in each run of a graph. */
bool husk_has_fixed_values(HuskTensor *tensor);

/* The only element of @tensor as a number.
 * Where a fake tensor's may stay open, that is symbolic. */
HuskTensor *husk_number_in(HuskTensor *tensor, const char *who);

/* The plain tensor inside @tensor if it is fake and what is read from it may stay open; else NULL,
 * with no error. */
HuskTensor *husk_open_to_reading(HuskTensor *tensor);

/* As husk_values_of(), for a tensor that must have exactly one element. */
HuskTensor *husk_only_value_of(HuskTensor *tensor, const char *who);
