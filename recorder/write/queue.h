/* Two batches: the program's threads fill one while a thread of the queue's commits the other. */
#pragma once

#include "recorder/write/database.h"

#include <pthread.h>

typedef struct {
    HuskDatabase database;
    pthread_t thread;
    HuskBatch batches[2];

    pthread_mutex_t lock; /* guards what follows, and the batch being filled */
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    HuskBatch *filling;
    int64_t handovers; /* a row can be patched until this changes */
    bool stopped;
    bool closing;
    bool failed;
    HuskWriterError error;
} HuskQueue;

/* @queue starts zeroed, and needs no closing on failure. */
bool husk_queue_open(HuskQueue *queue, const char *path, HuskWriterError *error);

/* Commits what is left. Returns false if anything failed since the queue was opened. */
bool husk_queue_close(HuskQueue *queue, HuskWriterError *error);

/* Waits for room, and takes the lock. What is added until husk_queue_leave() is committed together.
 * Returns NULL, without the lock, after a failure and in a forked child. */
HuskBatch *husk_queue_enter(HuskQueue *queue);

/* With the lock held: waits for room again. Returns NULL after a failure, still with the lock. */
HuskBatch *husk_queue_make_room(HuskQueue *queue);

/* From the first, which needs the lock, until the second, husk_queue_enter() gives NULL. */
void husk_queue_stop(HuskQueue *queue);
void husk_queue_resume(HuskQueue *queue);

/* Drops the lock. Returns @id, or 0 if memory ran out. */
HuskId husk_queue_leave(HuskQueue *queue, HuskId id);
