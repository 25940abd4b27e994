/* The arithmetic of attention, on one strip of a head at a time. For this folder's own files. */
#pragma once

#include "recorder/attention/head.h"
#include "recorder/attention/runner.h"

/* A score_mod or a mask_mod at work. A cell where it fails gives NaN. */
typedef struct {
    HuskRunner *runner; /* NULL if there is no such function, or the trace lacks its tables */
    int64_t n_failed;
    char *failure; /* the first */
} HuskRunningMod;

/* Declare it zeroed, with g_auto(). */
typedef struct {
    const HuskHead *head;
    HuskRunningMod score_mod, mask_mod;
    HuskStripPlace place; /* the caller sets its keys */
    double *queries;      /* [width][HUSK_RUNNER_QUERIES] */
} HuskStrip;

/* Fails if a program is not one that the engine can run on its tables. */
bool husk_strip_init(HuskStrip *strip, const HuskHead *head, GError **error);
void husk_strip_clear(HuskStrip *strip);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskStrip, husk_strip_clear)

/* Moves to @count queries, @step apart. */
void husk_strip_set_queries(HuskStrip *strip, int64_t first, int64_t step, int count);

/* @kind must not be absent from the head. Fails if a block is of no known kind. */
bool husk_strip_compute(HuskStrip *strip, HuskMapKind kind, HuskStripCells cells, GError **error);
