/* Following a NaN or an Inf into a fused attention, which keeps no scores. */
#pragma once

#include "recorder/findings/non-finite/trail.h"

/**
 * If @kernel is a fused forward attention, recomputes the row of scores behind its output @effect.
 *
 * Returns whether that settles where @effect came from. Then @source is an element of an input, or
 * it is none and the beginning of @trail is set, with its score step if score_mod is to blame.
 */
bool husk_score_mod_explains(HuskTrace *trace, HuskTrail *trail, HuskElement effect, HuskId kernel,
                             HuskElement *source);
