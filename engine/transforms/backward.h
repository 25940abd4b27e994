/* The backward pass over a tape. */
#pragma once

#include "engine/core/node.h"

/*
 * Sends @seeds back from @outputs, which are wrappers of @level or constants, and sets
 * @gradients[i] to what reaches @inputs[i]: zeros if nothing does.
 */
bool husk_backward(HuskLevel *level, HuskTensors outputs, HuskTensors seeds, HuskTensors inputs,
                   HuskTensor **gradients);
