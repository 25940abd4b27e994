/* A difference in words, for the terminal and the viewer alike. Each function appends to @text. */
#pragma once

#include "recorder/diff/diff.h"

/* "values", "shapes", ... as `husk diff --json` gives it. */
const char *husk_difference_kind_name(HuskDifferenceKind kind);

/* The op that names the difference, and its line. Of an error, the op that raised it. */
HuskEvent husk_difference_op(HuskTrace *trace, HuskId event);

/* "mul gives other values in lane [2]" */
void husk_describe_difference(HuskText *text, HuskTrace *const traces[2],
                              const HuskDifference *difference);

/* What @run does at its event, or why it has no part in the difference. */
void husk_describe_difference_side(HuskText *text, HuskTrace *const traces[2],
                                   const HuskDifference *difference, int run);

/* Returns sentences about the size of the difference, and about what could not be compared. */
GStrv husk_diff_remarks(HuskTrace *const traces[2], const HuskDiff *diff);
