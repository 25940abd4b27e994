/* Keeping up with a trace that is still being written. None of this makes the writer wait. */
#pragma once

#include "recorder/read/trace.h"

typedef enum {
    HUSK_RECORDING_COMPLETE,
    HUSK_RECORDING_RUNNING,
    HUSK_RECORDING_CUT_SHORT,
} HuskRecordingState;

/**
 * Asks whether a writer still holds the file.
 *
 * A writer that finds a reader there leaves its finished trace in a new file. @trace then moves
 * over to that, so do not call this between husk_trace_begin_reads() and its end.
 */
HuskRecordingState husk_follow_state(HuskTrace *trace);

/* Returns whether rows have come or gone since the last call, and if so forgets what was read. */
bool husk_follow_refresh(HuskTrace *trace);

/* Whether the trace's path still leads to what it reads, and not to a later recording. */
bool husk_follow_is_current(const HuskTrace *trace);
