/*
 * Forward mode without a level: tangents that plain tensors and grad wrappers carry themselves.
 * Such a tangent is a tensor of the same level, so that the tape there follows it too.
 */
#pragma once

#include "engine/transforms/tangents.h"

/* Whether the results of an op on @inputs get such tangents at @level. */
static inline bool husk_carries_duals(const HuskLevel *level, HuskTensors inputs)
{
    return !husk_thread.no_duals && !husk_thread.no_forward && husk_any_tangent(level, inputs);
}

/* Runs @call by @primal, and gives the result its tangent. */
HuskTensor *husk_with_duals(HuskLevel *level, const HuskCall *call,
                            HuskTensor *(*primal)(HuskLevel *level, const HuskCall *call));

/* Gives @tensor a tangent, which may be NULL, until the dual level ends. */
void husk_set_dual(HuskTensor *tensor, HuskTensor *tangent);
