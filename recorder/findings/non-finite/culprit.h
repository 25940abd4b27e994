/* Which input element of an op is to blame for a NaN or an Inf in its result. */
#pragma once

#include "recorder/findings/non-finite/suspicion.h"

/* The input element that best accounts for @effect, a NaN or an Inf at @spot in the result of @op.
 * None if the op made it out of finite numbers, or was given it as an argument. Of equals it is the
 * @newest, or else the oldest, which the others may have come from. */
HuskElement husk_op_culprit(HuskTrace *trace, const HuskEvent *op, const HuskSpot *spot,
                            HuskElement effect, bool newest);
