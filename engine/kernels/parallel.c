#include "engine/kernels/parallel.h"

#include <cblas.h>
#include <omp.h>
#include <pthread.h>

#include "engine/core/size.h"

enum {
    COST_PER_WORKER = 1 << 17,
    PIECES_PER_WORKER = 4, /* so that the others make up for a thread that starts late */
};

/* The child of a fork would wait for threads that it does not have. */
static void dismiss_threads(void)
{
    omp_pause_resource_all(omp_pause_soft);
}

/* OpenBLAS's threads spin between calls, on the cores that ours need; tasks call it instead. */
__attribute__((constructor)) static void claim_cores(void)
{
    if (openblas_get_parallel() == OPENBLAS_THREAD)
        openblas_set_num_threads(1);
    pthread_atfork(dismiss_threads, NULL, NULL);
}

int husk_workers_for(int64_t count, int64_t cost)
{
    int64_t wanted = husk_size_min(husk_size_mul(count, cost) / COST_PER_WORKER, count);

    return wanted < 2 ? 1 : (int)husk_size_min(wanted, omp_get_max_threads());
}

void husk_parallel(int n_workers, int64_t count, HuskTask task, const void *context)
{
    int64_t n_pieces = husk_size_min(count, (int64_t)n_workers * PIECES_PER_WORKER);

    if (n_workers == 1) {
        task(context, 0, count, 0);
        return;
    }
#pragma omp parallel for num_threads(n_workers) schedule(dynamic)
    for (int64_t i = 0; i < n_pieces; i++)
        task(context, count * i / n_pieces, count * (i + 1) / n_pieces, omp_get_thread_num());
}
