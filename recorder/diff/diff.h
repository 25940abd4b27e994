/* Where two runs part. docs/diff.md says how they are aligned. Arrays of two are by run: A, B. */
#pragma once

#include "recorder/diff/elements.h"

typedef enum {
    HUSK_DIFFERENT_VALUES,
    HUSK_DIFFERENT_SHAPES,
    HUSK_DIFFERENT_DTYPES,
    HUSK_DIFFERENT_ARGUMENTS, /* where no values say whether they matter */
    HUSK_DIFFERENT_OPS,
    HUSK_DIFFERENT_EXTRA,     /* only the run @culprit makes the call */
    HUSK_DIFFERENT_ERROR,     /* the run @culprit raises, and the other does not, or not the same */
    HUSK_DIFFERENT_CUT_SHORT, /* only the run @culprit goes on */
} HuskDifferenceKind;

typedef enum {
    HUSK_QUANTITY_VALUE,
    HUSK_QUANTITY_TANGENT,
    HUSK_QUANTITY_GRADIENT,
} HuskQuantity;

/* It holds ids only, so it outlives the traces. */
typedef struct {
    HuskDifferenceKind kind;
    HuskQuantity quantity;
    int culprit;      /* the run whose line and op name the difference; A unless only B has them */
    HuskId events[2]; /* a run with no part in it has where it stood, or 0 */

    /* Where it shows, which may be later than @events. The tensors are 0 if none are compared. */
    HuskId seen_at[2];
    HuskId tensors[2];
    bool by_lane; /* as for husk_values_line_up() */

    HuskLanes only; /* the lanes that were looked at */
    GArray *lane;   /* of int64_t: the first that differs, outermost level first; may be empty */
    HuskDistance distance; /* zero unless elements were compared */
    HuskTolerance tolerance;
} HuskDifference;

typedef struct {
    int64_t agreeing;      /* results that both runs have */
    int64_t by_statistics; /* of those: with only statistics to go by */
    int64_t by_shape;      /* of those: with nothing but shape and dtype */
    int64_t unmatched[2];  /* calls that only one run makes */
    HuskId widening;       /* the first event of A that brings rounding into a wider dtype, or 0 */
} HuskDiffCounts;

typedef struct {
    HuskDifference *first; /* NULL if the runs agree */
    HuskDiffCounts counts; /* up to there */
} HuskDiff;

/* Progress goes to the first trace's handler. Fails if either is damaged, or if cancelled. */
HuskDiff *husk_diff_find(HuskTrace *const traces[2], HuskTolerance tolerance, GError **error);

void husk_diff_free(HuskDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskDiff, husk_diff_free)

/* Reads the tensors of @difference with all their lanes, lined up. Returns false, with both NULL,
 * if either has no elements in its trace or if their shapes do not allow it. */
bool husk_difference_read(HuskTrace *const traces[2], const HuskDifference *difference,
                          HuskValues *values[2]);
