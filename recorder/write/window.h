/*
 * Keeps a recording to its last few outermost transform calls, until one of them goes wrong.
 *
 * A call takes with it what ran on its thread since the call before. The rows of old calls go in
 * rounds, so that the cost of finding what is still referred to is spread over many events.
 */
#pragma once

#include "recorder/write/batch.h"
#include "recorder/write/writer.h"

#include <stdatomic.h>

typedef struct {
    int64_t size;    /* how many calls stay; 0 for all */
    HuskBytes calls; /* where each has ended, oldest first */
    int64_t n_discarded;
    const char *verdict; /* "nan" or "error", once a call has gone wrong */
    HuskId *nan_tensors; /* the latest that hold one, by their ids' remainders */

    /* A thread may hold an id that it has yet to use, so rows go one round after their ids have. */
    _Atomic HuskId oldest_tensor; /* whose id may still be used */
    HuskId oldest_row;            /* of a tensor; older ones stay only if an event has them */
    HuskId last_stale_arguments;

    int64_t n_events; /* since the last round */
    int64_t bytes_at_round, bytes_refunded;
} HuskWindow;

/* One thread's outermost event, while it is open. */
typedef struct {
    int n_open_transforms;
    bool is_call;
    bool continues; /* it is a further chunk of the last call, or the second half of a jacrev */
    bool has_raised;
} HuskWindowRoot;

/* Returns false, having stopped the recording, if @event comes too late for it. */
bool husk_window_begin(HuskWriter *writer, HuskWindowRoot *root, const HuskWriteEvent *event);

void husk_window_end_transform(HuskWriter *writer, HuskWindowRoot *root, const HuskId *outputs,
                               int n_outputs);
void husk_window_end_root(HuskWriter *writer, HuskBatch *batch, HuskWindowRoot *root,
                          HuskId last_event);

void husk_window_note_tensor(HuskWindow *window, HuskId id, const HuskWriteTensor *tensor,
                             const HuskWriteMemory *memory);

/* Discards all that is due, and frees the window. With a NULL @batch it only frees it. */
void husk_window_close(HuskWriter *writer, HuskBatch *batch);
