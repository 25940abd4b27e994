/*
 * Where a step lands. These functions keep no state, so a worker thread can run the ones that
 * search (a source line, a run, a find) on its own trace. cursor.h keeps the state.
 */
#pragma once

#include "recorder/read/breakpoint.h"
#include "recorder/read/event.h"

typedef enum {
    HUSK_STEP_INTO, /* the next stop at any depth */
    HUSK_STEP_OVER, /* the next stop that is no deeper */
    HUSK_STEP_OUT,  /* forwards, the first stop after the parent; backwards, the parent */
    HUSK_STEP_LINE, /* the first op of the next line of the user's code */
    HUSK_STEP_RUN,  /* the next breakpoint, finding or error, or else the end of the trace */
} HuskStep;

typedef struct {
    int level;           /* if not 0, only this level's events are stops */
    GArray *breakpoints; /* of HuskBreakpoint; may be NULL */
    GArray *findings;    /* of HuskId: their causes; may be NULL */
} HuskStops;

/* Returns 0 if there is nowhere to go: steps never wrap around. */
HuskId husk_step(HuskTrace *trace, HuskId from, HuskStep step, HuskDirection direction,
                 const HuskStops *stops);

/**
 * Searches for the next stop whose op or variable has @text in its name, in any case, or that is at
 * the place "train.py:6". An op is found once, not again at each level on its way down.
 *
 * Returns: 0 if there is none.
 */
HuskId husk_step_find(HuskTrace *trace, HuskId from, const char *text, HuskDirection direction,
                      const HuskStops *stops);
