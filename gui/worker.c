#include "gui/worker.h"

#include "recorder/read/follow.h"
#include "recorder/read/patience.h"

struct HuskPool {
    char *path;
    GAsyncQueue *spare; /* of HuskTrace */
};

typedef struct {
    const HuskJobType *type;
    HuskWorker *worker;
    HuskPool *pool;
    void *owner;
    void *data;
    GCancellable *cancellable;
    GError *error;
    guint timer;
    GAsyncQueue *ended; /* gets an item when the work is done */
} Job;

static int n_jobs;
static GList *delayed; /* of Job */

HuskPool *husk_pool_new(const char *path)
{
    HuskPool *pool = g_rc_box_new(HuskPool);

    pool->path = g_strdup(path);
    pool->spare = g_async_queue_new_full((GDestroyNotify)husk_trace_free);
    return pool;
}

static void clear_pool(void *data)
{
    HuskPool *pool = data;

    g_async_queue_unref(pool->spare);
    g_free(pool->path);
}

void husk_pool_unref(HuskPool *pool)
{
    g_rc_box_release_full(pool, clear_pool);
}

static void work(GTask *task, void *source, void *data, GCancellable *unused)
{
    Job *job = data;
    HuskTrace *trace = g_async_queue_try_pop(job->pool->spare);

    if (!trace)
        trace = husk_trace_open(job->pool->path, &job->error);
    if (trace) {
        husk_follow_refresh(trace);
        husk_patience_renew();
        husk_trace_set_cancellable(trace, job->cancellable);
        husk_trace_begin_reads(trace);
        job->type->work(trace, job->data, job->cancellable, &job->error);
        husk_trace_check(trace, job->error ? NULL : &job->error);
        husk_trace_set_cancellable(trace, NULL);
        husk_trace_end_reads(trace);
        if (husk_patience_lasts(trace))
            g_async_queue_push(job->pool->spare, trace);
        else
            husk_trace_free(trace);
    }
    g_async_queue_push(job->ended, job);
    g_task_return_boolean(task, TRUE);
}

/* Acts once, because it leaves the job cancelled. */
static void deliver(Job *job)
{
    if (g_cancellable_is_cancelled(job->cancellable))
        return;
    husk_worker_cancel(job->worker);
    job->type->finish(job->owner, job->data, job->error);
}

static void on_ended(GObject *source, GAsyncResult *result, void *data)
{
    Job *job = data;

    deliver(job);
    job->type->free(job->data);
    husk_pool_unref(job->pool);
    g_object_unref(job->cancellable);
    g_clear_error(&job->error);
    g_async_queue_unref(job->ended);
    g_free(job);
    n_jobs--;
}

static void run(gpointer data)
{
    Job *job = data;
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_ended, job);

    g_task_set_task_data(task, job, NULL);
    if (g_cancellable_is_cancelled(job->cancellable))
        g_task_return_boolean(task, FALSE);
    else
        g_task_run_in_thread(task, work);
}

static void run_delayed(gpointer job)
{
    delayed = g_list_remove(delayed, job);
    run(job);
}

void husk_workers_hurry(void)
{
    while (delayed) {
        g_source_remove(((Job *)delayed->data)->timer);
        run_delayed(delayed->data);
    }
}

void husk_worker_start(HuskWorker *worker, HuskPool *pool, const HuskJobType *type, void *owner,
                       void *data)
{
    Job *job = g_new(Job, 1);

    husk_worker_cancel(worker);
    worker->cancellable = g_cancellable_new();
    *job = (Job){
        .type = type,
        .worker = worker,
        .pool = g_rc_box_acquire(pool),
        .owner = owner,
        .data = data,
        .cancellable = g_object_ref(worker->cancellable),
        .ended = g_async_queue_new(),
    };
    n_jobs++;
    if (type->delay_ms > 0) {
        job->timer = g_timeout_add_once(type->delay_ms, run_delayed, job);
        delayed = g_list_prepend(delayed, job);
    } else {
        run(job);
    }
    if (type->patience_ms > 0 &&
        g_async_queue_timeout_pop(job->ended, type->patience_ms * G_TIME_SPAN_MILLISECOND))
        deliver(job);
}

void husk_worker_cancel(HuskWorker *worker)
{
    g_cancellable_cancel(worker->cancellable);
    g_clear_object(&worker->cancellable);
}

bool husk_worker_is_busy(const HuskWorker *worker)
{
    return worker->cancellable != NULL;
}

bool husk_workers_are_idle(void)
{
    return n_jobs == 0;
}
