/* The user's code as the trace stored it: files and call stacks. */
#pragma once

#include "recorder/read/trace.h"

typedef struct {
    HuskId id;
    HuskId caller; /* 0 for the outermost frame; always a smaller id */
    HuskId source;
    const char *file;
    int line;
    const char *function;
    const char *target; /* the variable that the result is assigned to, or NULL */
    const char *module; /* the innermost that is running, "encoder.0 (Linear)", or NULL */
} HuskFrame;

/* Returns NULL for 0 and for an unknown id. */
const HuskFrame *husk_frame_get(HuskTrace *trace, HuskId id);

/* The last component of the frame's file. */
const char *husk_frame_basename(const HuskFrame *frame);

/* Returns the ids of all source files, as an array of HuskId. */
GArray *husk_source_list(HuskTrace *trace);

/* "?" if it cannot be read. */
const char *husk_source_path(HuskTrace *trace, HuskId source);

/* The first source file whose path is @name or ends in "/@name"; else 0. */
HuskId husk_source_find(HuskTrace *trace, const char *name);

/* Whether any call stack in the trace passes through this line. */
bool husk_source_line_ran(HuskTrace *trace, HuskId source, int line);

/* NULL if the text is not in the trace. */
const char *husk_source_text(HuskTrace *trace, HuskId source);

/* Line @line, counted from 1, without its line end. NULL if there is no such line. */
const char *husk_source_line(HuskTrace *trace, HuskId source, int line);
