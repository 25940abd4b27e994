/* One pair of a query and a key, with what each step of score_mod and mask_mod gave there. */
#pragma once

#include "recorder/attention/head.h"

typedef struct {
    /* Each holds an element of its step's dtype. NULL if there is no such function, if the trace
     * lacks its inputs, or if it failed. */
    uint64_t *elements;
    char *failure; /* may be NULL */
} HuskStepValues;

typedef struct {
    int64_t query, key;
    double values[HUSK_N_MAPS]; /* NaN for the maps that the head lacks */
    HuskStepValues score_mod, mask_mod;
} HuskHeadCell;

/* Runs both functions, also where the kernel had no need to. */
HuskHeadCell *husk_head_cell_compute(const HuskHead *head, int64_t query, int64_t key,
                                     GError **error);

void husk_head_cell_free(HuskHeadCell *cell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskHeadCell, husk_head_cell_free)
