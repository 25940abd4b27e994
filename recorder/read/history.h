/*
 * Where one element came from. It is followed back through pointwise and view ops, joins, writes,
 * wraps and unwraps; beyond any other op, its whole slice in the same lanes is.
 *
 * A history holds ids and text only, so it outlives the HuskTrace that it was read from.
 */
#pragma once

#include "recorder/read/place.h"

#define HUSK_HISTORY_MAX_STEPS 200

typedef struct {
    HuskPlace place;
    HuskText *text; /* as husk_describe_place() gives it */
} HuskHistoryValue;

typedef struct {
    HuskId event;
    HuskText *deed; /* "log(-0.31)", "sum(f32[8])", "wrap x" */
    HuskHistoryValue result;
    GArray *operands; /* of HuskHistoryValue: those with a share in the result, or the first few */
    int followed;     /* which of them the next step is about; -1 if there are none */
    bool widens;      /* from one element to a slice */
} HuskHistoryStep;

typedef struct {
    GArray *steps;      /* of HuskHistoryStep, the latest first */
    const char *ending; /* a sentence on why there are no more */
} HuskHistory;

/* What to say of a step that widens. */
extern const char husk_history_widening[];

/**
 * Follows @start back. It can be cancelled by the trace.
 *
 * Of several operands it takes the newest float. If the result holds a NaN or an Inf, one that
 * does too comes first, and then a divisor. @choices, an array of int that may be NULL, overrides
 * that for the first steps.
 */
HuskHistory *husk_history_read(HuskTrace *trace, const HuskPlace *start, const GArray *choices);

void husk_history_free(HuskHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskHistory, husk_history_free)
