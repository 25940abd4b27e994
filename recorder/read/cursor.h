/* Where a person is in a trace: the event, the lanes, the breakpoints and the way back. */
#pragma once

#include "recorder/read/lanes.h"
#include "recorder/read/step.h"

typedef struct {
    HuskTrace *trace;
    HuskId event;    /* 0 only if there are no events */
    HuskLanes lanes; /* free to change; no move touches them */
    HuskStops stops;
    GArray *earlier; /* these two are the history, of HuskId, the nearest last */
    GArray *later;
} HuskCursor;

/* Starts at the error that ended the program, or else at the first event, with index 0 chosen at
 * every level. @trace must outlive the cursor. */
HuskCursor *husk_cursor_new(HuskTrace *trace);

void husk_cursor_free(HuskCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskCursor, husk_cursor_free)

/* The next three return whether the cursor moved. Of the steps, only a run enters the history. */
bool husk_cursor_step(HuskCursor *cursor, HuskStep step, HuskDirection direction);

/* Goes to @event, if it exists, and enters the history. */
bool husk_cursor_jump(HuskCursor *cursor, HuskId event);

/* Undoes a jump, or makes it again. */
bool husk_cursor_history(HuskCursor *cursor, HuskDirection direction);

/* Keeps only the stops of @level, or all with 0, and moves to the nearest. Returns false, changing
 * nothing, if that level has no events. */
bool husk_cursor_filter(HuskCursor *cursor, int level);

/* Sets @breakpoint, or clears it if it is set. Returns whether it is set now. */
bool husk_cursor_toggle_breakpoint(HuskCursor *cursor, const HuskBreakpoint *breakpoint);
