/* The next acts of one run. */
#pragma once

#include "recorder/diff/acts.h"

/* This bounds the memory, and the work for each act. */
#define HUSK_LOOKAHEAD 512

typedef struct HuskActs HuskActs;

/* Borrows all three. A failure to read goes to @trace. */
HuskActs *husk_acts_new(HuskTrace *trace, HuskLines *lines, const HuskStretch *stretch, int run);

void husk_acts_free(HuskActs *acts);

/* The act that is @ahead of the next. NULL past the end, and from HUSK_LOOKAHEAD on. */
HuskAct *husk_acts_peek(HuskActs *acts, int ahead);

/* Gives you the next act, which must exist. */
HuskAct *husk_acts_take(HuskActs *acts);

/* Drops the next acts as long as their events are in @range. */
void husk_acts_skip(HuskActs *acts, HuskIdRange range);
