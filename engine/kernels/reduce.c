#include "engine/kernels/reduce.h"

#include <math.h>

#include "engine/core/scope.h"
#include "engine/kernels/parallel.h"
#include "engine/kernels/walk.h"
#include "engine/kernels/wide.h"

enum {
    CHAINS = 16,
    MOST_PARTS = 8,
    SLICES_PER_PART = 64, /* at least, so that adding up the parts costs little */
};

typedef union {
    double real;
    int64_t integer;
} Total;

/* With a @step of 0 all @count elements go into one total; with 1, each into its own. */
typedef void (*Fold)(Total *totals, int step, const void *elements, int64_t count);

struct HuskReducer {
    Fold on_reals;
    Fold on_integers;
    double real_start;
    int64_t integer_start;
    bool averages;
    Fold on_floats; /* reads float32 where it lies; may be NULL */
};

/* Several chains at once, since each step waits for the one before. */
#define FOLD(name, T, Element, expression)                                                   \
    static inline T name##_step(T a, T b)                                                    \
    {                                                                                        \
        return (T)(expression);                                                              \
    }                                                                                        \
    HUSK_WIDE static void name(Total *totals, int step, const void *elements, int64_t count) \
    {                                                                                        \
        T *restrict out = (T *)totals;                                                       \
        const Element *restrict in = elements;                                               \
        int64_t i = 0;                                                                       \
                                                                                             \
        if (step == 0 && count >= 2 * (int64_t)CHAINS) {                                     \
            T chains[CHAINS];                                                                \
                                                                                             \
            for (; i < CHAINS; i++)                                                          \
                chains[i] = in[i];                                                           \
            for (; i + CHAINS <= count; i += CHAINS) {                                       \
                for (int j = 0; j < CHAINS; j++)                                             \
                    chains[j] = name##_step(chains[j], in[i + j]);                           \
            }                                                                                \
            for (int j = 0; j < CHAINS; j++)                                                 \
                *out = name##_step(*out, chains[j]);                                         \
        }                                                                                    \
        for (; step == 0 && i < count; i++)                                                  \
            *out = name##_step(*out, in[i]);                                                 \
        for (; i < count; i++)                                                               \
            out[i] = name##_step(out[i], in[i]);                                             \
    }

#define FOLDS(name, on_integers, on_reals)               \
    FOLD(name##_integers, int64_t, int64_t, on_integers) \
    FOLD(name##_reals, double, double, on_reals)

FOLDS(sum, a + b, a + b)
FOLD(sum_floats, double, float, a + b)
FOLDS(prod, (a * b), (a * b))
FOLDS(amax, a > b ? a : b, a > b || isnan(a) ? a : b)
FOLDS(amin, a < b ? a : b, a < b || isnan(a) ? a : b)
FOLDS(all, a != 0 && b != 0, a != 0 && b != 0)
FOLDS(any, a != 0 || b != 0, a != 0 || b != 0)

const HuskReducer husk_reducer_sum = {sum_reals, sum_integers, 0, 0, false, sum_floats};
const HuskReducer husk_reducer_mean = {sum_reals, sum_integers, 0, 0, true, sum_floats};
const HuskReducer husk_reducer_prod = {prod_reals, prod_integers, 1, 1, false, NULL};
const HuskReducer husk_reducer_amax = {amax_reals, amax_integers, -INFINITY,
                                       INT64_MIN,  false,         NULL};
const HuskReducer husk_reducer_amin = {amin_reals, amin_integers, INFINITY, INT64_MAX, false, NULL};
const HuskReducer husk_reducer_all = {all_reals, all_integers, 1, 1, false, NULL};
const HuskReducer husk_reducer_any = {any_reals, any_integers, 0, 0, false, NULL};

double husk_sum_of(const double *elements, int64_t count)
{
    Total total = {.real = 0};

    sum_reals(&total, 0, elements, count);
    return total.real;
}

int husk_order_with_last(int ndim, uint64_t mask, int *order)
{
    int n_first = ndim - __builtin_popcountll(mask);
    int first = 0;
    int last = n_first;

    for (int dim = 0; dim < ndim; dim++)
        order[husk_has_dim(mask, dim) ? last++ : first++] = dim;
    return n_first;
}

/* Whether neighbours in memory belong to different results. */
static bool fastest_axis_is_kept(const HuskTensor *in, uint64_t reduced)
{
    int64_t smallest = INT64_MAX;
    bool kept = false;

    for (int dim = 0; dim < in->ndim; dim++) {
        int64_t stride = husk_broadcast_stride(in, in->ndim, dim);

        if (stride > 0 && stride < smallest) {
            smallest = stride;
            kept = !husk_has_dim(reduced, dim);
        }
    }
    return kept;
}

/* The input is read in memory's order as far as it can be, in rows: each is all that goes into one
 * result, or else a slice with an element for every result. */
typedef struct {
    const HuskTensor *in;
    HuskDType read_as;
    Fold fold;
    bool by_slice;
    int order[HUSK_MAX_DIMS];
    int64_t n_rows, length;

    /* Slices are shared out in parts, each with totals of its own. How many does not depend on the
     * threads, so neither does the rounding. */
    int64_t n_parts;
    Total *totals;
} Job;

static void fold_parts(const void *context, int64_t first, int64_t end, int worker)
{
    const Job *job = context;
    int64_t row = job->by_slice ? job->n_rows * first / job->n_parts : first;
    HuskBlock block;
    HuskWalk walk;

    husk_walk_start(&walk, job->in, husk_sizes_of(job->in), job->order);
    husk_walk_skip(&walk, row * job->length);
    for (int64_t part = first; part < end; part++) {
        int64_t end_row = job->by_slice ? job->n_rows * (part + 1) / job->n_parts : part + 1;

        for (; row < end_row; row++) {
            for (int64_t done = 0; done < job->length; done += HUSK_BLOCK) {
                int64_t count = husk_block_length(job->length - done);

                job->fold(job->totals + (job->by_slice ? part * job->length + done : row),
                          job->by_slice, husk_walk_read(&walk, job->read_as, &block, count), count);
            }
        }
    }
}

static void plan_rows(Job *job, uint64_t reduced, int64_t n_totals)
{
    const HuskTensor *in = job->in;
    uint64_t all = in->ndim ? UINT64_MAX >> (64 - in->ndim) : 0;
    int64_t per_total = husk_numel(in) / n_totals;

    job->by_slice = fastest_axis_is_kept(in, reduced);
    job->n_rows = job->by_slice ? per_total : n_totals;
    job->length = job->by_slice ? n_totals : per_total;
    job->n_parts = job->by_slice
                       ? husk_size_min(husk_size_or_one(per_total / SLICES_PER_PART), MOST_PARTS)
                       : n_totals;
    husk_order_with_last(in->ndim, job->by_slice ? all & ~reduced : reduced, job->order);
}

bool husk_kernel_reduce(const HuskCall *call)
{
    const HuskReducer *reducer = call->op->loops;
    const HuskTensor *in = call->in[0];
    bool real = husk_is_float(in->dtype);
    HuskDType wide = real ? HUSK_FLOAT64 : HUSK_INT64;
    Fold fold = real ? reducer->on_reals : reducer->on_integers;
    bool as_floats = in->dtype == HUSK_FLOAT32 && reducer->on_floats;
    Job job = {in, as_floats ? HUSK_FLOAT32 : wide, .fold = as_floats ? reducer->on_floats : fold};
    int64_t n_totals = husk_numel(call->out);
    HuskWalk out;

    if (n_totals == 0)
        return true;
    plan_rows(&job, husk_dim_mask(call->args[0].ints), n_totals);

    int64_t n_sets = job.by_slice ? job.n_parts : 1;
    Total *totals = job.totals = HUSK_SCRATCH(Total, n_totals * n_sets);
    if (!totals)
        return false;
    for (int64_t i = 0; i < n_totals * n_sets; i++)
        totals[i] = real ? (Total){.real = reducer->real_start}
                         : (Total){.integer = reducer->integer_start};
    husk_parallel(husk_workers_for(job.n_parts, husk_numel(in) / job.n_parts), job.n_parts,
                  fold_parts, &job);
    for (int64_t set = 1; set < n_sets; set++)
        fold(totals, 1, totals + set * n_totals, n_totals);
    for (int64_t i = 0, each = husk_numel(in) / n_totals; reducer->averages && i < n_totals; i++)
        totals[i].real /= (double)each;
    husk_walk_start(&out, call->out, husk_sizes_of(call->out), NULL);
    husk_walk_write(&out, wide, totals, n_totals);
    return true;
}
