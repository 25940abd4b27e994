/* Branches and iterations: what they are called, and which lanes ran them. */
#pragma once

#include "recorder/read/lanes.h"
#include "recorder/read/text.h"

/* Sets @scope to the innermost scope that is @event or encloses it.
 * Returns whether there is one. */
bool husk_scope_around(HuskTrace *trace, HuskId event, HuskEvent *scope);

/* "true_fn root", "body_fn improve, step 2", "decomposed: " and its reason */
void husk_describe_scope(HuskText *text, HuskTrace *trace, const HuskEvent *scope);

/* "lanes 0, 2, 3", "only traced" or "captured". Nothing for a scope that simply ran. */
void husk_describe_scope_reach(HuskText *text, HuskTrace *trace, const HuskEvent *scope);

/* Says so if @lanes names a lane that sits out a scope around @event; else nothing. */
void husk_describe_idle_lane(HuskText *text, HuskTrace *trace, HuskId event,
                             const HuskLanes *lanes);
