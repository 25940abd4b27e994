/* A window on one of a head's maps, recomputed in time and memory that depend on the
 * window alone. */
#pragma once

#include "recorder/attention/head.h"

/* @count queries or keys, @step apart. */
typedef struct {
    int64_t first, step, count;
} HuskSample;

/* From @first to before @end: all, or if they are more than @most, an even sample of about that
 * many. Its members are multiples of its step, so they stay the same as a view moves. */
HuskSample husk_sample_range(int64_t first, int64_t end, int64_t most);

typedef struct {
    HuskMapKind kind;
    HuskSample queries, keys;
    HuskValues *values; /* float64 [queries, keys] */

    /* The cells that are NaN because score_mod or mask_mod failed there, and why the first did. */
    int64_t n_failed;
    char *failure;
} HuskMap;

/* Fails with HUSK_TRACE_ERROR_NO_VALUES if @kind is absent from @head. */
HuskMap *husk_map_compute(const HuskHead *head, HuskMapKind kind, HuskSample queries,
                          HuskSample keys, GCancellable *cancellable, GError **error);

void husk_map_free(HuskMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskMap, husk_map_free)
