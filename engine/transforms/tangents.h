/* Forward mode's step, which jvp levels and dual tensors share. */
#pragma once

#include "engine/core/level.h"

static inline HuskTensor *husk_tangent_at(const HuskTensor *tensor, const HuskLevel *level)
{
    return tensor->level == level ? tensor->tangent : NULL;
}

bool husk_any_tangent(const HuskLevel *level, HuskTensors inputs);

/* The tangents of @inputs at @level, in the innermost scope. */
HuskTensor **husk_tangents_at(const HuskLevel *level, HuskTensors inputs);

/* Before @call writes: replaces the target in @in by a copy, if the rule reads its old value. */
void husk_keep_old_value(const HuskCall *call, HuskTensor **in);

/* The tangent of @primal's result; NULL if it has none. May change the list @tangents. */
HuskTensor *husk_push_tangents(const HuskCall *primal, HuskTensor **tangents);

/* Raises unless @tangent can be that of @primal, and returns it in @primal's dtype. */
HuskTensor *husk_fit_tangent(HuskTensor *tangent, HuskTensor *primal, const char *api);
