/* Reading a tensor's values out of the engine. */
#pragma once

#include "engine/core/tensor.h"

/* The plain tensor that holds the values of @tensor, for @who to read. Refuses a batched tensor,
 * whose lanes each have their own. Observers see a call named @who. */
HuskTensor *husk_values_of(HuskTensor *tensor, const char *who);

/* The same, for a tensor that must have exactly one element. */
HuskTensor *husk_only_value_of(HuskTensor *tensor, const char *who);
