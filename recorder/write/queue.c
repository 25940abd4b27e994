#include "recorder/write/queue.h"

#include "recorder/write/failure.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

/* A batch is committed when it has this many bytes or this age. At twice the size the program
 * waits. */
#define COMMIT_SIZE ((size_t)2 << 20)
#define COMMIT_INTERVAL_NS 25000000L
#define FULL_SIZE (2 * COMMIT_SIZE)

#define NS_PER_SECOND 1000000000L

static void fail(HuskQueue *queue, const HuskWriterError *error)
{
    if (!queue->failed)
        queue->error = *error;
    queue->failed = true;
    pthread_cond_broadcast(&queue->has_room);
}

static bool check_memory(HuskQueue *queue)
{
    HuskWriterError error;

    if (!queue->filling->out_of_memory)
        return true;
    husk_write_failed(&error, queue->database.claim.name, strerror(ENOMEM));
    fail(queue, &error);
    return false;
}

static void wait_for_work(HuskQueue *queue)
{
    struct timespec due;

    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_nsec += COMMIT_INTERVAL_NS;
    due.tv_sec += due.tv_nsec / NS_PER_SECOND;
    due.tv_nsec %= NS_PER_SECOND;

    while (!queue->closing && queue->filling->size < COMMIT_SIZE) {
        if (pthread_cond_clockwait(&queue->has_work, &queue->lock, CLOCK_MONOTONIC, &due) != 0)
            return;
    }
}

/* Holds the lock before and after, but not while it writes. */
static void commit_filled_batch(HuskQueue *queue)
{
    HuskBatch *batch = queue->filling;
    HuskWriterError error;

    queue->filling = &queue->batches[++queue->handovers % 2];
    pthread_cond_broadcast(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);

    bool committed = husk_database_commit(&queue->database, batch, &error);
    husk_batch_clear(batch);

    pthread_mutex_lock(&queue->lock);
    if (!committed)
        fail(queue, &error);
}

static void *commit_until_closed(void *data)
{
    HuskQueue *queue = data;

    pthread_mutex_lock(&queue->lock);
    while (!queue->failed && !(queue->closing && queue->filling->size == 0)) {
        wait_for_work(queue);
        if (!queue->failed && queue->filling->size > 0)
            commit_filled_batch(queue);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* The thread inherits a mask that blocks everything, so signals go to the program's threads. */
static int start_thread(HuskQueue *queue)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&queue->thread, NULL, commit_until_closed, queue);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (code == 0)
        pthread_setname_np(queue->thread, "husk-writer");
    return code;
}

bool husk_queue_open(HuskQueue *queue, const char *path, HuskWriterError *error)
{
    queue->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    queue->has_work = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    queue->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    queue->filling = &queue->batches[0];
    if (!husk_database_open(&queue->database, path, error))
        return false;

    int code = start_thread(queue);
    if (code != 0) {
        husk_database_close(&queue->database, error);
        return husk_write_failed(error, path, strerror(code));
    }
    return true;
}

bool husk_queue_close(HuskQueue *queue, HuskWriterError *error)
{
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);

    bool closed = husk_database_close(&queue->database, error);
    husk_batch_free(&queue->batches[0]);
    husk_batch_free(&queue->batches[1]);
    if (queue->failed)
        *error = queue->error;
    return closed && !queue->failed;
}

HuskBatch *husk_queue_make_room(HuskQueue *queue)
{
    while (queue->filling->size >= FULL_SIZE && !queue->failed && check_memory(queue)) {
        pthread_cond_signal(&queue->has_work);
        pthread_cond_wait(&queue->has_room, &queue->lock);
    }
    return queue->failed || queue->stopped ? NULL : queue->filling;
}

HuskBatch *husk_queue_enter(HuskQueue *queue)
{
    if (husk_claim_inherited(&queue->database.claim))
        return NULL;

    pthread_mutex_lock(&queue->lock);

    HuskBatch *batch = husk_queue_make_room(queue);
    if (!batch)
        pthread_mutex_unlock(&queue->lock);
    return batch;
}

void husk_queue_stop(HuskQueue *queue)
{
    queue->stopped = true;
}

void husk_queue_resume(HuskQueue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->stopped = false;
    pthread_mutex_unlock(&queue->lock);
}

HuskId husk_queue_leave(HuskQueue *queue, HuskId id)
{
    if (!check_memory(queue))
        id = 0;
    if (queue->filling->size >= COMMIT_SIZE)
        pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    return id;
}
