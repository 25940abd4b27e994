/* Where a run stops, and how a person writes that. */
#pragma once

#include "recorder/read/source.h"
#include "recorder/read/text.h"

typedef struct {
    enum {
        HUSK_BREAK_AT_LINE,  /* the first op, each time that @line of @source runs */
        HUSK_BREAK_AT_OP,    /* each op called @name, once on its way down */
        HUSK_BREAK_AT_LEVEL, /* where @level opens, and each op that it handles */
    } kind;
    HuskId source;
    int line;
    int level;
    char name[64];
} HuskBreakpoint;

/* Reads "train.py:6", "level 2", or an op's name. Refuses a place that @trace does not have. */
bool husk_breakpoint_parse(HuskBreakpoint *breakpoint, HuskTrace *trace, const char *text,
                           GError **error);

/* Appends "train.py:6", "level 2" or "op log". */
void husk_breakpoint_describe(HuskText *text, HuskTrace *trace, const HuskBreakpoint *breakpoint);
