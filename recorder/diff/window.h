/* The next acts of one run. */
#pragma once

#include "recorder/diff/acts.h"

/* This bounds the memory, and the work for each act. */
#define HUSK_LOOKAHEAD 512

typedef struct HuskActs HuskActs;

/* Borrows all three. A failure to read goes to @trace. */
HuskActs *husk_acts_new(HuskTrace *trace, HuskLines *lines, const HuskStretch *stretch, int run);

void husk_acts_free(HuskActs *acts);

/* A thread to read the second run. NULL if none can be started. */
GThreadPool *husk_acts_helper_new(void);
void husk_acts_helper_free(GThreadPool *helper);

/* If either run has no acts in stock, reads some of both at once. The two must not share a trace.
 * When this returns, the helper is done with its own. */
void husk_acts_read_ahead(HuskActs *const acts[2], GThreadPool *helper);

/* The act that is @ahead of the next. NULL past the end, and from HUSK_LOOKAHEAD on. */
HuskAct *husk_acts_peek(HuskActs *acts, int ahead);

/* Gives you the next act, which must exist. */
HuskAct *husk_acts_take(HuskActs *acts);

/* Drops the next acts as long as their events are in @range. */
void husk_acts_skip(HuskActs *acts, HuskIdRange range);
