/* Reverse mode's forward pass, on the tape of a grad level or, for NULL, of plain autograd. */
#pragma once

#include "engine/core/node.h"

/* Whether something computed from @inputs now needs a node on the tape of @level. */
bool husk_tape_wants(const HuskLevel *level, HuskTensors inputs);

/* Raises unless the tape of @level can follow a write to @target by @who. */
bool husk_tape_check_write(const HuskLevel *level, HuskTensor *target, bool taped, const char *who);

/* For grad and jvp levels: raises unless @level knows all that a write to @target changes. */
bool husk_check_own_target(const HuskLevel *level, HuskTensor *target, const char *who);

/* For them too: the result of @call at @level, given @inner from below. A view is linked. */
HuskTensor *husk_lift_result(HuskLevel *level, const HuskCall *call, HuskTensor *inner);
