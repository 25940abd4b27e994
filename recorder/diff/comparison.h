/* What the files of this folder share while they compare two runs. */
#pragma once

#include "recorder/diff/window.h"

#define HUSK_MAX_ELEMENT_SIZE 16

typedef struct {
    HuskTrace *traces[2];
    HuskLines *lines;
    HuskTolerance tolerance;
    bool same_library;   /* so the same line makes the same calls */
    int64_t n_events;    /* of A */
    int64_t n_done;      /* of A's earlier threads */
    GHashTable *shared;  /* hashes of the line and op of calls that both runs made */
    GArray *strays[2];   /* of HuskId: the latest events that only one run has */
    GThreadPool *helper; /* see window.h; may be NULL */
    HuskDiffCounts counts;

    /* By an element's size: the narrower type whose rounding has been converted into it,
     * or NULL. */
    const HuskElementType *rounded_as[HUSK_MAX_ELEMENT_SIZE + 1];
} HuskComparison;

#define HUSK_WAITING_ACTS 32

/* The walk through one stretch of both runs. */
typedef struct {
    HuskComparison *comparison;
    const HuskStretch *stretch;
    HuskActs *acts[2];
    const HuskLine *last_lines[2]; /* of the last pair */
    HuskId last_events[2];
    GQueue waiting[2];     /* of HuskAct: strays that the other run may yet get to */
    HuskDifference *spare; /* the first stray of substance, which counts if nothing else differs */
} HuskWalk;

/* ---- match.c ---- */

typedef enum {
    HUSK_SAME_ELEMENTS,
    HUSK_SAME_STATISTICS,
    HUSK_SAME_SHAPE, /* and nothing more is known */
    HUSK_OTHER_VALUES,
    HUSK_OTHER_SHAPE,
    HUSK_OTHER_DTYPE,
} HuskVerdict;

bool husk_verdict_is_same(HuskVerdict verdict);

/* @runs says whose trace each sample is from. */
HuskVerdict husk_samples_compare(HuskComparison *comparison, const HuskStretch *stretch,
                                 const int runs[2], HuskSample *a, HuskSample *b);

/* Sets @which, unless it is NULL, to the first sample that differs. */
HuskVerdict husk_acts_compare(HuskWalk *walk, HuskAct *a, HuskAct *b, int *which);

/* Whether they are one thing done in both runs. It is quick to say no. */
bool husk_acts_match(HuskWalk *walk, HuskAct *a, HuskAct *b);

HuskTolerance husk_comparison_tolerance(const HuskComparison *comparison,
                                        const HuskElementType *type);

/* If a pair agrees only as well as its narrower inputs do, then nothing that is computed in
 * the wider type from here on can be held to more. */
void husk_acts_note_widening(HuskWalk *walk, HuskAct *a, HuskAct *b);

bool husk_acts_have_one_name(const HuskAct *a, const HuskAct *b);

/* Whether @event of @run only hands on one of its inputs, as a copy does. */
bool husk_event_changes_nothing(HuskComparison *comparison, int run, HuskId event);

/* ---- align.c ---- */

/* Returns the first difference in @stretch, or NULL. Sets @position, unless it is NULL, to the
 * number of pairs before it. */
HuskDifference *husk_align(HuskComparison *comparison, const HuskStretch *stretch,
                           int64_t *position);

/* Whether @line of @run may stand for another line: the other run has not just run it, and is not
 * about to. */
bool husk_walk_is_free(HuskWalk *walk, int run, const HuskLine *line);

/* ---- gap.c ---- */

/* Judges the next @lengths acts of each run, which have no counterpart by value. After them comes
 * a pair that matches, if @is_closed. Takes the acts, unless it returns a difference. */
HuskDifference *husk_gap_judge(HuskWalk *walk, const int lengths[2], bool is_closed);

/* ---- strays.c ---- */

void husk_strays_note_pair(HuskWalk *walk, const HuskAct *act);

/* Marks @act as matched if the other run did the same a little earlier. */
void husk_strays_seek(HuskWalk *walk, int run, HuskAct *act);

/* Takes an act that has no counterpart so far. With @is_last, nothing follows in the other run. */
void husk_strays_add(HuskWalk *walk, int run, HuskAct *act, bool is_last);

/* Gives up on those that still wait. */
void husk_strays_flush(HuskWalk *walk);

bool husk_strays_contain(const HuskComparison *comparison, int run, HuskId event);

/* ---- blame.c ---- */

/* Returns the difference between two acts that stand for each other, traced to where it began. */
HuskDifference *husk_blame(HuskWalk *walk, HuskAct *a, HuskAct *b);

/* ---- diff.c ---- */

HuskDifference *husk_difference_new(HuskDifferenceKind kind, int culprit, const HuskId events[2]);
void husk_difference_free(HuskDifference *difference);

/* Fills in the lane and the distance from the tensors. */
void husk_difference_measure(HuskComparison *comparison, HuskDifference *difference);
