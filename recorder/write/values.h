/* Decides what is kept of each storage, and writes the rows of `value`. */
#pragma once

#include "recorder/write/queue.h"
#include "recorder/write/writer.h"

typedef struct {
    HuskKeep keep;
    int64_t budget_left;
    int64_t bytes_charged; /* to the budget, refunds aside */
    int spared_with_nan;   /* kept whole although they did not fit the budget */
    int spared_with_inf;
    HuskId last_id;
} HuskValueStore;

/* Gives back to the budget what discarded values took. */
void husk_values_refund(HuskValueStore *store, int64_t bytes);

/* Returns the value that a plain tensor refers to, or 0 if nothing of its data is kept. It needs
 * the queue's lock, and may let go of it meanwhile, after which another batch is being filled. */
HuskId husk_values_store(HuskValueStore *store, HuskQueue *queue, const HuskWriteTensor *tensor,
                         const HuskWriteMemory *memory);
