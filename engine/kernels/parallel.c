/*
 * The caller takes pieces of the work itself, and sleeping helpers take what is left when they
 * wake. It never waits for one that has not begun, so a busy machine costs little; OpenMP's
 * barriers wait for every thread, and made a small CNN five times slower than one thread there.
 */
#include "engine/kernels/parallel.h"

#include <cblas.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "engine/core/size.h"
#include "engine/core/thread.h"

enum {
    COST_PER_WORKER = 1 << 17,
    PIECES_PER_WORKER = 4, /* so that the others make up for a thread that starts late */
};

typedef struct {
    HuskTask task;
    const void *context;
    int64_t count;
    int64_t n_pieces, n_taken, n_done;
    int n_workers, n_joined;
} Job;

typedef struct {
    pthread_mutex_t lock; /* for all of this and of the job */
    pthread_cond_t posted, finished;
    Job *job;
    int n_helpers;
} Pool;

static Pool pool;
static atomic_int most_workers = 1;

/* Also for the child of a fork, which has none of the helpers. */
static void start_afresh(void)
{
    pool = (Pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
                  NULL, 0};
}

/* OpenBLAS's threads spin between calls, on the cores that ours need; tasks call it instead. */
__attribute__((constructor)) static void claim_cores(void)
{
    const char *limit = getenv("OMP_NUM_THREADS");
    long asked = limit ? strtol(limit, NULL, 10) : 0;
    cpu_set_t cores;

    if (asked > 0)
        most_workers = (int)husk_size_min(asked, CPU_SETSIZE);
    else if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        most_workers = CPU_COUNT(&cores);
    openblas_set_num_threads(1);
    start_afresh();
    pthread_atfork(NULL, NULL, start_afresh);
}

int husk_thread_limit(void)
{
    return most_workers;
}

void husk_set_thread_limit(int count)
{
    most_workers = (int)husk_size_min(count, CPU_SETSIZE);
}

int husk_workers_for(int64_t count, int64_t cost)
{
    int64_t wanted = husk_size_min(husk_size_mul(count, cost) / COST_PER_WORKER, count);

    return wanted < 2 ? 1 : (int)husk_size_min(wanted, most_workers);
}

/* With the lock, which it gives up while a piece runs. */
static void join(Job *job)
{
    int worker = job->n_joined++;

    while (job->n_taken < job->n_pieces) {
        int64_t piece = job->n_taken++;

        pthread_mutex_unlock(&pool.lock);
        job->task(job->context, job->count * piece / job->n_pieces,
                  job->count * (piece + 1) / job->n_pieces, worker);
        pthread_mutex_lock(&pool.lock);
        if (++job->n_done == job->n_pieces)
            pthread_cond_signal(&pool.finished);
    }
}

static void *help(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        if (pool.job && pool.job->n_joined < pool.job->n_workers)
            join(pool.job);
        pthread_cond_wait(&pool.posted, &pool.lock);
    }
    return NULL;
}

/* Helpers leave signals to the program's own threads. Without them the work is only slower. */
static void hire(int n_helpers)
{
    sigset_t all, earlier;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    for (; pool.n_helpers < n_helpers && !pthread_create(&thread, NULL, help, NULL);
         pool.n_helpers++)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

/* Returns false, having done nothing, if another thread's job has the helpers. */
static bool share(Job *job)
{
    bool idle;

    pthread_mutex_lock(&pool.lock);
    idle = !pool.job;
    if (idle) {
        if (pool.n_helpers < job->n_workers - 1)
            hire(job->n_workers - 1);
        pool.job = job;
        for (int i = 1; i < job->n_workers; i++)
            pthread_cond_signal(&pool.posted);
        join(job);
        while (job->n_done < job->n_pieces)
            pthread_cond_wait(&pool.finished, &pool.lock);
        pool.job = NULL;
    }
    pthread_mutex_unlock(&pool.lock);
    return idle;
}

void husk_parallel(int n_workers, int64_t count, HuskTask task, const void *context)
{
    int64_t n_pieces = husk_size_min(count, (int64_t)n_workers * PIECES_PER_WORKER);

    if (n_workers == 1 || !share(&(Job){task, context, count, n_pieces, .n_workers = n_workers}))
        task(context, 0, count, 0);
}

typedef struct {
    HuskTask task;
    const void *context;
    atomic_bool *failed;
} Attempt;

static void attempt(const void *context, int64_t first, int64_t end, int worker)
{
    const Attempt *work = context;

    husk_thread.muffled = true;
    work->task(work->context, first, end, worker);
    if (husk_thread.failed)
        *work->failed = true;
    husk_thread.muffled = husk_thread.failed = false;
}

bool husk_parallel_raising(int n_workers, int64_t count, HuskTask task, const void *context)
{
    atomic_bool failed = false;

    if (n_workers > 1)
        husk_parallel(n_workers, count, attempt, &(Attempt){task, context, &failed});
    if (n_workers == 1 || failed)
        task(context, 0, count, 0);
    return !husk_thread.failed;
}
