/* Spreads a large loop over the processor's cores. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Does items @first to @end - 1. It may run on any thread, so it neither allocates nor raises.
 * Tasks that run at the same time differ in @worker. */
typedef void (*HuskTask)(const void *context, int64_t first, int64_t end, int worker);

/* How many threads are worth their start for @count items that each take about as long as adding
 * @cost numbers. */
int husk_workers_for(int64_t count, int64_t cost);

void husk_parallel(int n_workers, int64_t count, HuskTask task, const void *context);

/* The same for a task that may raise. Where it does, all is done again on the calling thread, which
 * alone can tell of an error. Returns whether it succeeded. */
bool husk_parallel_raising(int n_workers, int64_t count, HuskTask task, const void *context);

/* The most threads that share one loop. It starts as OMP_NUM_THREADS, or the number of cores. */
int husk_thread_limit(void);
void husk_set_thread_limit(int count);
