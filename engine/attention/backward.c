/*
 * The backward kernel. It computes each tile's weights again, from the saved peaks and totals.
 *
 * All strips of a head add to the same gradients of keys and values, and all heads to those of the
 * tables. Whatever runs at the same time has sums of its own, which are added up in a fixed order.
 */
#include <string.h>

#include "engine/attention/sweep.h"
#include "engine/core/scope.h"
#include "engine/kernels/parallel.h"
#include "engine/kernels/walk.h"

enum {
    QUERIES = HUSK_STRIP_QUERIES,
    SPARE_BYTES = 64 << 20, /* that further sums may take */
};

/* The gradient of the key or of the value. */
typedef struct {
    HuskTensor *result;
    int64_t width;
    int64_t padded;
    int64_t bytes; /* of one share's sums */
    char *sums;    /* [share, head of the key, key, padded] */
} Sums;

typedef struct {
    HuskSweep *sweep;
    char *statistics, *outputs, *seeds, *query_gradients; /* with a column for each query */
    char *rows[2];                                        /* the queries and the seeds, padded */
    char *weights, *slopes, *hidden;
    double *tables[HUSK_MAX_TABLES];
} Worker;

typedef struct {
    const HuskProblem *problem;
    HuskTensor *const *saved;
    HuskTensors gradients;
    Sums sums[2];
    double *table_sums[HUSK_MAX_TABLES]; /* [piece, all lanes of the table] */
    int64_t n_key_heads;                 /* of all lanes and batches */
    int64_t n_shares;                    /* that a head's strips are dealt into */
    int64_t n_pieces;                    /* that all shares are dealt into */
    Worker *workers;
} Job;

/* ---- One strip ---- */

/* Sets the weights, and turns the slopes into gradients of the scores before score_mod. */
static void differentiate_rows(const Worker *worker, int row, int n_keys)
{
    HuskSweep *sweep = worker->sweep;
    const HuskProblem *problem = sweep->problem;
    const bool *visible = sweep->visible ? sweep->visible + (ptrdiff_t)row * QUERIES : NULL;
    const void *scores = husk_sweep_modify(sweep, row, n_keys);
    char *slopes = husk_strip_row(problem, worker->slopes, row);
    int count = n_keys * QUERIES;

    if (visible)
        problem->tiles->hide(worker->hidden, scores, visible, count, -INFINITY);
    problem->tiles->weigh(worker->statistics, visible ? worker->hidden : scores, n_keys,
                          husk_strip_row(problem, worker->weights, row), slopes);
    if (!sweep->score_mod)
        return;

    const void *pulled = husk_evaluate_gradients(sweep->score_mod, slopes, visible, worker->tables);
    if (visible)
        problem->tiles->hide(slopes, pulled, visible, count, 0);
    else if (pulled != slopes)
        memcpy(slopes, pulled, (size_t)(count * problem->item));
}

static void differentiate_tile(const Job *job, const Worker *worker, const HuskMatrix *sums)
{
    const HuskProblem *problem = job->problem;
    const HuskSweep *sweep = worker->sweep;
    void (*multiply)(const HuskProduct *) = problem->tiles->multiply;
    HuskMatrix key = husk_rows_from(problem, sweep->key, sweep->first_key);
    HuskMatrix value = husk_rows_from(problem, sweep->value, sweep->first_key);
    HuskMatrix slopes = husk_strip_matrix(worker->slopes);
    HuskMatrix factors[] = {slopes, husk_strip_matrix(worker->weights)};

    multiply(&(HuskProduct){slopes, value, husk_strip_matrix(worker->seeds), sweep->n_keys,
                            problem->value_width, QUERIES, false});
    for (int row = 0; row < sweep->n_keys; row += HUSK_STRIP_KEYS)
        differentiate_rows(worker, row, (int)husk_size_min(HUSK_STRIP_KEYS, sweep->n_keys - row));
    multiply(&(HuskProduct){husk_strip_matrix(worker->query_gradients), husk_transposed(key),
                            slopes, problem->width, sweep->n_keys, QUERIES, true});
    for (int i = 0; i < 2; i++) {
        int64_t padded = job->sums[i].padded;

        multiply(&(HuskProduct){husk_rows_from(problem, sums[i], sweep->first_key), factors[i],
                                (HuskMatrix){worker->rows[i], padded, 1}, sweep->n_keys,
                                sweep->n_queries, padded, true});
    }
}

static void read_strip(const Job *job, const Worker *worker)
{
    static const int statistics[] = {[HUSK_PEAKS] = HUSK_SAVED_PEAK,
                                     [HUSK_TOTALS] = HUSK_SAVED_TOTAL,
                                     [HUSK_LSES] = HUSK_LSE_SEED};
    const HuskProblem *problem = job->problem;
    const HuskSweep *sweep = worker->sweep;
    const HuskTensor *rows[] = {problem->in[HUSK_QUERY], job->saved[HUSK_OUTPUT_SEED]};

    for (int i = 0; i < HUSK_N_STATISTICS; i++)
        husk_sweep_read(sweep, husk_strip_row(problem, worker->statistics, i),
                        job->saved[statistics[i]], 1, 1);
    husk_sweep_read(sweep, worker->outputs, job->saved[HUSK_SAVED_OUTPUT], problem->value_width, 1);
    husk_sweep_read(sweep, worker->seeds, job->saved[HUSK_OUTPUT_SEED], problem->value_width, 1);
    problem->tiles->prepare(worker->statistics, worker->outputs, worker->seeds,
                            problem->value_width);
    for (int i = 0; i < 2; i++)
        problem->tiles->copy((HuskMatrix){worker->rows[i], job->sums[i].padded, 1},
                             husk_sweep_rows(sweep, rows[i]), sweep->n_queries, job->sums[i].width,
                             i == 0 ? problem->attention->scale : 1);
}

static void differentiate_strip(const Job *job, const Worker *worker, const HuskMatrix *sums)
{
    const HuskProblem *problem = job->problem;

    read_strip(job, worker);
    memset(worker->query_gradients, 0, (size_t)(problem->width * QUERIES * problem->item));
    while (husk_sweep_next(worker->sweep))
        differentiate_tile(job, worker, sums);
    husk_sweep_write(worker->sweep, job->gradients.items[HUSK_QUERY], worker->query_gradients,
                     problem->width, problem->attention->scale);
}

/* ---- Sharing the work ---- */

static void aim_at_tables(const Job *job, Worker *worker, int64_t piece, int64_t lane)
{
    const HuskProblem *problem = job->problem;

    for (int i = 0; i < husk_count_tables(problem->attention->score_mod); i++) {
        int64_t per_lane = husk_numel(problem->in[HUSK_TABLES + i]) / problem->n_lanes;

        worker->tables[i] = job->table_sums[i]
                                ? job->table_sums[i] + (piece * problem->n_lanes + lane) * per_lane
                                : NULL;
    }
}

/* @unit counts through the shares, and within each through the heads of the key. */
static void differentiate_unit(const Job *job, Worker *worker, int64_t piece, int64_t unit)
{
    const HuskProblem *problem = job->problem;
    int64_t first_head = unit % job->n_key_heads * problem->group;
    HuskMatrix sums[2];

    for (int i = 0; i < 2; i++) {
        int64_t bytes = job->sums[i].bytes / job->n_key_heads;

        sums[i] = (HuskMatrix){job->sums[i].sums + unit * bytes, job->sums[i].padded, 1};
        memset(sums[i].data, 0, (size_t)bytes);
    }
    aim_at_tables(job, worker, piece, first_head / problem->n_heads / problem->n_batches);
    for (int64_t head = first_head; head < first_head + problem->group; head++) {
        for (int64_t strip = unit / job->n_key_heads;
             strip < problem->n_strips && !husk_thread.failed; strip += job->n_shares) {
            husk_sweep_start(worker->sweep, head, strip);
            differentiate_strip(job, worker, sums);
        }
    }
}

static void differentiate_pieces(const void *context, int64_t first, int64_t end, int worker)
{
    const Job *job = context;

    for (int64_t piece = first; piece < end; piece++) {
        for (int64_t unit = piece; unit < job->n_shares * job->n_key_heads; unit += job->n_pieces)
            differentiate_unit(job, &job->workers[worker], piece, unit);
    }
}

static Sums sums_for(const HuskProblem *problem, HuskTensor *result)
{
    int64_t width = result->sizes[result->ndim - 1];
    int64_t padded = husk_count_parts(width, problem->tiles->panel) * problem->tiles->panel;

    return (Sums){result, width, padded,
                  husk_size_product(result->sizes, result->ndim - 1) * padded * problem->item,
                  NULL};
}

static int64_t copies_that_fit(int64_t wanted, int64_t bytes)
{
    return husk_size_max(1, husk_size_min(wanted, SPARE_BYTES / husk_size_max(bytes, 1)));
}

/* Returns how many threads are to work. */
static int divide_work(Job *job)
{
    const HuskProblem *problem = job->problem;
    int n_workers = husk_workers_for_problem(problem, job->n_key_heads * problem->n_strips);
    int64_t table_bytes = 0;

    job->n_shares = copies_that_fit(husk_count_parts(n_workers, job->n_key_heads),
                                    job->sums[0].bytes + job->sums[1].bytes);
    job->n_pieces = job->n_shares * job->n_key_heads;
    for (int i = HUSK_VALUE + 1; i < job->gradients.count; i++)
        table_bytes += husk_numel(job->gradients.items[i]) * (int64_t)sizeof(double);
    if (problem->attention->wanted)
        job->n_pieces = copies_that_fit(husk_size_min(job->n_pieces, n_workers), table_bytes);
    return (int)husk_size_min(n_workers, job->n_pieces);
}

static void *zeroed(int64_t bytes)
{
    char *memory = husk_scratch((size_t)bytes + HUSK_LINE);

    return memory ? memset(husk_line_after(memory), 0, (size_t)bytes) : NULL;
}

static void allocate_sums(Job *job)
{
    const HuskProblem *problem = job->problem;

    for (int i = 0; i < 2; i++) {
        Sums *sums = &job->sums[i];
        bool is_direct = job->n_shares == 1 && sums->padded == sums->width;

        sums->sums = is_direct ? husk_data(sums->result) : zeroed(job->n_shares * sums->bytes);
    }
    for (int i = 0; i < husk_count_tables(problem->attention->score_mod); i++) {
        if (husk_has_dim(problem->attention->wanted, i))
            job->table_sums[i] = zeroed(job->n_pieces * husk_numel(problem->in[HUSK_TABLES + i]) *
                                        (int64_t)sizeof(double));
    }
}

static void allocate_worker(const Job *job, Worker *worker)
{
    const HuskProblem *problem = job->problem;

    worker->statistics = husk_strip_buffer(problem, HUSK_N_STATISTICS);
    worker->outputs = husk_strip_buffer(problem, problem->value_width);
    worker->seeds = husk_strip_buffer(problem, problem->value_width);
    worker->query_gradients = husk_strip_buffer(problem, problem->width);
    worker->weights = husk_strip_buffer(problem, HUSK_TILE_KEYS);
    worker->slopes = husk_strip_buffer(problem, HUSK_TILE_KEYS);
    worker->hidden = husk_strip_buffer(problem, HUSK_STRIP_KEYS);
    for (int i = 0; i < 2; i++)
        worker->rows[i] = zeroed(job->sums[i].padded * QUERIES * problem->item);
}

/* ---- Adding up ---- */

/* Adds @n_copies arrays of @count elements each into the first. */
static void add_up(char *copies, int64_t n_copies, int64_t count, HuskDType dtype)
{
    int64_t item = (int64_t)husk_dtype_size(dtype);

    for (int64_t copy = 1; copy < n_copies; copy++) {
        const char *terms = copies + copy * count * item;

        for (int64_t i = 0; dtype == HUSK_FLOAT32 && i < count; i++)
            ((float *)copies)[i] += ((const float *)terms)[i];
        for (int64_t i = 0; dtype == HUSK_FLOAT64 && i < count; i++)
            ((double *)copies)[i] += ((const double *)terms)[i];
    }
}

static void collect(const Job *job)
{
    const HuskProblem *problem = job->problem;

    for (int i = 0; i < 2; i++) {
        const Sums *sums = &job->sums[i];

        add_up(sums->sums, job->n_shares, sums->bytes / problem->item, sums->result->dtype);
        if (sums->sums != husk_data(sums->result))
            problem->tiles->copy((HuskMatrix){husk_data(sums->result), sums->width, 1},
                                 (HuskMatrix){sums->sums, sums->padded, 1},
                                 job->n_key_heads * problem->n_keys, sums->width, 1);
    }
    for (int table = 0, next = HUSK_VALUE + 1; next < job->gradients.count; table++) {
        const HuskTensor *result = job->gradients.items[next];

        if (!job->table_sums[table])
            continue;
        add_up((char *)job->table_sums[table], job->n_pieces, husk_numel(result), HUSK_FLOAT64);
        husk_convert(husk_data(result), result->dtype, job->table_sums[table], HUSK_FLOAT64,
                     husk_numel(result));
        next++;
    }
}

bool husk_kernel_attention_backward(const HuskProblem *problem, HuskTensors outputs)
{
    HUSK_SCOPE(scope);
    Job job = {
        .problem = problem,
        .saved = problem->in + husk_attention_arity(problem->attention),
        .gradients = outputs,
        .sums = {sums_for(problem, outputs.items[HUSK_KEY]),
                 sums_for(problem, outputs.items[HUSK_VALUE])},
        .n_key_heads = problem->n_lanes * problem->n_batches * problem->n_heads / problem->group,
    };

    if (job.n_key_heads == 0) {
        for (int i = 0; i < outputs.count; i++)
            memset(husk_data(outputs.items[i]), 0, outputs.items[i]->storage->bytes);
        return true;
    }

    int n_workers = divide_work(&job);
    HuskSweep *sweeps = husk_sweeps_new(problem, problem->attention->joint, n_workers);

    allocate_sums(&job);
    job.workers = HUSK_SCRATCH(Worker, n_workers);
    for (int i = 0; sweeps && job.workers && i < n_workers; i++) {
        job.workers[i].sweep = &sweeps[i];
        allocate_worker(&job, &job.workers[i]);
    }
    if (!husk_thread.failed &&
        husk_parallel_raising(n_workers, job.n_pieces, differentiate_pieces, &job))
        collect(&job);
    husk_sweeps_free(sweeps, n_workers);
    return !husk_thread.failed;
}
