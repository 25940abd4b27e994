/* Findings as places for a cursor. */
#pragma once

#include "recorder/findings/findings.h"
#include "recorder/read/cursor.h"

/* Has runs of @cursor stop at the cause of each of @findings, which may be NULL. */
void husk_findings_set_stops(const HuskFindings *findings, HuskCursor *cursor);

/* Where to go for @finding: the event of its cause, or else of the first mark that has one. */
const HuskMark *husk_finding_stop(const HuskFinding *finding);

/* Finds the first of @findings, which may be NULL, that stops a run at @event. */
bool husk_findings_at(const HuskFindings *findings, HuskId event, guint *index);

/* Puts the lane of @finding into @lanes, and leaves the other levels as they are. */
void husk_finding_choose_lanes(const HuskFinding *finding, HuskTrace *trace, HuskLanes *lanes);
