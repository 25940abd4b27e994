/* The forward kernel: one pass over the keys for each strip of queries, with an online softmax. */
#include <string.h>

#include "engine/attention/sweep.h"
#include "engine/core/scope.h"
#include "engine/kernels/parallel.h"

typedef struct {
    HuskSweep *sweep;
    char *statistics;
    char *mixed; /* a row for each feature of the value */
} Worker;

typedef struct {
    const HuskProblem *problem;
    HuskTensors outputs;
    Worker *workers;
} Job;

static void modify_scores(HuskSweep *sweep)
{
    const HuskProblem *problem = sweep->problem;

    for (int row = 0; row < sweep->n_keys; row += HUSK_STRIP_KEYS) {
        int n_keys = (int)husk_size_min(HUSK_STRIP_KEYS, sweep->n_keys - row);
        int count = n_keys * HUSK_STRIP_QUERIES;
        char *scores = husk_strip_row(problem, sweep->scores, row);
        const void *modified = husk_sweep_modify(sweep, row, n_keys);

        if (sweep->visible)
            problem->tiles->hide(scores, modified,
                                 sweep->visible + (ptrdiff_t)row * HUSK_STRIP_QUERIES, count,
                                 -INFINITY);
        else if (modified != scores)
            memcpy(scores, modified, (size_t)(count * problem->item));
    }
}

/* A strip that sees few keys would spend much of its time waiting for these rows. */
static void prefetch_rows(const HuskSweep *sweep, const HuskTensor *tensor, int64_t first)
{
    const HuskProblem *problem = sweep->problem;
    HuskMatrix rows = husk_sweep_rows(sweep, tensor);
    int64_t bytes = rows.column == 1 ? tensor->sizes[tensor->ndim - 1] * problem->item : 0;

    for (int64_t row = first; row < first + sweep->n_queries; row++) {
        for (int64_t byte = 0; byte < bytes; byte += HUSK_LINE)
            __builtin_prefetch(husk_rows_from(problem, rows, row).data + byte, 0, 2);
    }
}

static void attend_strip(const Job *job, const Worker *worker)
{
    static const int outputs[] = {
        [HUSK_PEAKS] = HUSK_PEAK, [HUSK_TOTALS] = HUSK_TOTAL, [HUSK_LSES] = HUSK_LSE};
    const HuskProblem *problem = job->problem;
    const HuskTiles *tiles = problem->tiles;
    HuskSweep *sweep = worker->sweep;
    int64_t width = problem->value_width;

    prefetch_rows(sweep, job->outputs.items[HUSK_OUTPUT], 0);
    if (sweep->first_query > 0)
        prefetch_rows(sweep, problem->in[HUSK_QUERY], -HUSK_STRIP_QUERIES);
    tiles->begin(worker->statistics);
    memset(worker->mixed, 0, (size_t)(width * HUSK_STRIP_QUERIES * problem->item));
    while (husk_sweep_next(sweep)) {
        modify_scores(sweep);
        tiles->absorb(worker->statistics, sweep->scores, sweep->n_keys, worker->mixed, width);
        tiles->multiply(&(HuskProduct){
            .result = husk_strip_matrix(worker->mixed),
            .left = husk_transposed(husk_rows_from(problem, sweep->value, sweep->first_key)),
            .right = husk_strip_matrix(sweep->scores),
            .rows = width,
            .depth = sweep->n_keys,
            .columns = HUSK_STRIP_QUERIES,
            .adds = true,
        });
    }
    tiles->finish(worker->statistics, worker->mixed, width, sweep->n_queries);
    husk_sweep_write(sweep, job->outputs.items[HUSK_OUTPUT], worker->mixed, width, 1);
    for (int i = 0; i < HUSK_N_STATISTICS; i++)
        husk_sweep_write(sweep, job->outputs.items[outputs[i]],
                         husk_strip_row(problem, worker->statistics, i), 1, 1);
}

/* Later queries usually see more keys. They go first, so that no thread is left with them. */
static void attend_strips(const void *context, int64_t first, int64_t end, int worker)
{
    const Job *job = context;
    int64_t n_strips = job->problem->n_strips;

    for (int64_t i = first; i < end && !husk_thread.failed; i++) {
        husk_sweep_start(job->workers[worker].sweep, i / n_strips, n_strips - 1 - i % n_strips);
        attend_strip(job, &job->workers[worker]);
    }
}

bool husk_kernel_attention(const HuskProblem *problem, HuskTensors outputs)
{
    HUSK_SCOPE(scope);
    int64_t count = problem->n_lanes * problem->n_batches * problem->n_heads * problem->n_strips;
    int n_workers = husk_workers_for_problem(problem, count);
    HuskSweep *sweeps = husk_sweeps_new(problem, problem->attention->score_mod, n_workers);
    Job job = {problem, outputs, HUSK_SCRATCH(Worker, n_workers)};

    for (int i = 0; sweeps && job.workers && i < n_workers; i++) {
        job.workers[i].sweep = &sweeps[i];
        job.workers[i].statistics = husk_strip_buffer(problem, HUSK_N_STATISTICS);
        job.workers[i].mixed = husk_strip_buffer(problem, problem->value_width);
    }
    if (!husk_thread.failed)
        husk_parallel_raising(n_workers, count, attend_strips, &job);
    husk_sweeps_free(sweeps, n_workers);
    return !husk_thread.failed;
}
