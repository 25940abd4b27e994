/* The recorded inputs of one head of a fused attention. Never changes, so threads may share it. */
#pragma once

#include "recorder/read/fused-call.h"
#include "recorder/read/values.h"

/* What can be recomputed for each pair of a query and a key. */
typedef enum {
    HUSK_MAP_SCORES,   /* the scaled product */
    HUSK_MAP_MODIFIED, /* after score_mod, whether or not the mask hides it */
    HUSK_MAP_MASK,     /* 1 where the query sees the key, else 0 */
    HUSK_MAP_PROBABILITIES,
    HUSK_MAP_BLOCKS, /* a HuskBlockKind */
    HUSK_N_MAPS,
} HuskMapKind;

typedef enum {
    HUSK_EMPTY_BLOCK,
    HUSK_PARTIAL_BLOCK,
    HUSK_FULL_BLOCK,
} HuskBlockKind;

typedef struct {
    HuskFusedCall *call;
    int64_t index[HUSK_TRACE_MAX_DIMS]; /* on each of the call's axes, from 0 */
    char *absent[HUSK_N_MAPS];          /* why a map cannot be had; else NULL */

    /* Those that only absent maps need may be NULL. */
    HuskValues *query, *key, *blocks, *peak, *total;
    HuskValues *score_tables[HUSK_TRACE_MAX_TABLES];
    HuskValues *mask_tables[HUSK_TRACE_MAX_TABLES];
} HuskHead;

/* Reads only that head's part of each tensor. Values that were not recorded are no failure. */
HuskHead *husk_head_read(HuskTrace *trace, HuskFusedCall *call, const int64_t *index,
                         GError **error);

HuskHead *husk_head_ref(HuskHead *head);
void husk_head_unref(HuskHead *head);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskHead, husk_head_unref)
