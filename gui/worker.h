/* Runs jobs off the main thread, each with a connection to the trace to itself. */
#pragma once

#include "recorder/read/trace.h"

/* Connections to one trace, which jobs take turns with. */
typedef struct HuskPool HuskPool;

HuskPool *husk_pool_new(const char *path);
void husk_pool_unref(HuskPool *pool);

typedef struct {
    /* On another thread, so it touches only @data. It may set @error. */
    void (*work)(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error);
    /* On the main thread, unless the job was cancelled. @error may be NULL. */
    void (*finish)(void *owner, void *data, const GError *error);
    GDestroyNotify free;
    /* How long to wait for it on the spot, so that a quick job acts like a plain call. */
    int patience_ms;
    /* How long to put it off, so that a costly job does not start at all if another follows. */
    int delay_ms;
} HuskJobType;

/* Has one job at a time. Zero it at first, and cancel it before its owner goes. */
typedef struct {
    GCancellable *cancellable;
} HuskWorker;

/* Cancels the last job and starts another, which takes @data. */
void husk_worker_start(HuskWorker *worker, HuskPool *pool, const HuskJobType *type, void *owner,
                       void *data);

void husk_worker_cancel(HuskWorker *worker);
bool husk_worker_is_busy(const HuskWorker *worker);

/* Whether every job of the process has ended. */
bool husk_workers_are_idle(void);

/* Starts the jobs that are waiting out their delay. */
void husk_workers_hurry(void);
