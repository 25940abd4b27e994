/* What each line of the user's code last computed, to show beside the source. */
#pragma once

#include "recorder/read/event.h"

typedef struct {
    int line;
    HuskId event;
    HuskId tensor;
    const char *name; /* the variable, or NULL */
} HuskLineResult;

/* Returns an array of HuskLineResult, by line, for the lines of @source that ran up to @cursor. It
 * looks back a few thousand events, so its cost does not grow with the trace. */
GArray *husk_line_results(HuskTrace *trace, HuskId source, HuskId cursor);
