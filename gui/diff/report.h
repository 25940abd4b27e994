/* What the comparison window shows. It needs no trace once read, and has no GTK in it. */
#pragma once

#include "gui/tensor/slice.h"
#include "recorder/diff/diff.h"

/* A, B and A - B */
#define HUSK_N_PICTURES 3
#define HUSK_EXCERPT_LINES 5

typedef struct {
    HuskId event;                      /* 0 if the run has none there */
    char *place;                       /* "train.py:6, in loss" */
    char *excerpt[HUSK_EXCERPT_LINES]; /* numbered, with that line in the middle; may be NULL */
    HuskText *op;
} HuskDiffSide;

typedef struct {
    HuskText *headline; /* NULL if the runs agree; then there are only the remarks */
    GStrv remarks;
    HuskDiffSide sides[2];
    HuskBatch *batches[HUSK_N_PICTURES]; /* NULL where there is nothing to draw */
    HuskScale scales[HUSK_N_PICTURES];
    HuskChoice choice;                  /* that shows the element at @index */
    int64_t index[HUSK_TRACE_MAX_DIMS]; /* of the worst element in the first lane that differs */
} HuskDiffReport;

HuskDiffReport *husk_diff_report_read(HuskTrace *const traces[2], HuskTolerance tolerance,
                                      GError **error);
void husk_diff_report_free(HuskDiffReport *report);
