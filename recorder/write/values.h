/* Decides what is kept of each storage, and writes the rows of `value`. */
#pragma once

#include "recorder/write/batch.h"
#include "recorder/write/writer.h"

typedef struct {
    HuskKeep keep;
    int64_t budget_left;
    int64_t largest_blob;
    int spared_with_nan; /* kept whole although they did not fit the budget */
    int spared_with_inf;
    HuskId last_id;
} HuskValueStore;

/* Returns the value that a plain tensor refers to, or 0 if nothing of its data is kept. */
HuskId husk_values_store(HuskValueStore *store, HuskBatch *batch, const HuskWriteTensor *tensor,
                         const HuskWriteMemory *memory);
