/* Where to put a person who has just opened a trace. */
#pragma once

#include "recorder/read/cursor.h"

/* The op that @error ended, or @error itself if it was raised between ops or is no error. */
HuskId husk_opening_failing_op(HuskTrace *trace, HuskId error);

/**
 * Moves @cursor to the op that ended the program; else to the event that an export stored; else to
 * the user's first op at the deepest level of the first nest of transforms; else to the first
 * event. Lanes that an export stored are chosen too.
 */
void husk_opening_place(HuskCursor *cursor);
