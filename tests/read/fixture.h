/* What the reader's tests share: an open sample trace, and ways to name its parts. */
#pragma once

#include <criterion/criterion.h>

#include "recorder/read/describe.h"
#include "tests/support/samples.h"
#include "tests/support/scratch.h"

/* Events of sample_per_sample(). Each op's dispatches follow its call, innermost level first. */
enum {
    OUTER_VMAP = 1,
    WRAP_X = 2,
    GRAD = 3,
    WRAP_WS = 4,
    INNER_VMAP = 5,
    WRAP_W = 6,
    MUL = 7,
    LOG = 16,
    LOG_AT_3 = 17,
    LOG_AT_2 = 18,
    LOG_AT_1 = 19,
    LOG_KERNEL = 20,
    SUM = 21,
    UNWRAP_OUT = 26,
    HALVE = 27,
    TOTAL = 31,
    TOTAL_BACKWARD = 35,
    SUM_BACKWARD = 45,
    LOG_BACKWARD = 50,
    MUL_BACKWARD = 56,
    UNWRAP_GRADIENT = 61,
    LAST_EVENT = 62,
};

/* Opened by the functions below; fixture_end() frees it. */
extern HuskTrace *trace;

/* Where the test's trace is, or is to be written. */
const char *fixture_path(void);

void fixture_open(void);
void fixture_open_per_sample(void);

/* Opens sample_per_sample() after running @sql on it. */
void fixture_open_edited(const char *sql);

/* The `.fini` of every suite. */
void fixture_end(void);

HuskEvent event_at(HuskId id);
HuskId input_of(HuskId event, int position);
HuskId output_of(HuskId event);
HuskOnion *onion_of(HuskId tensor);

/* Frees @ids, an array of HuskId, and returns them as "3 5 8". */
const char *ids_as_text(GArray *ids);

/* Expects that @error has @code and holds @words, and clears it. */
void expect_error(GError **error, HuskTraceError code, const char *words);
