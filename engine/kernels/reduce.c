#include "engine/kernels/reduce.h"

#include <math.h>

#include "engine/core/scope.h"
#include "engine/kernels/walk.h"
#include "engine/kernels/wide.h"

enum {
    CHAINS = 16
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
};

/* Several chains at once, since each step waits for the one before. */
#define FOLD(name, T, expression)                                                            \
    static inline T name##_step(T a, T b)                                                    \
    {                                                                                        \
        return (T)(expression);                                                              \
    }                                                                                        \
    HUSK_WIDE static void name(Total *totals, int step, const void *elements, int64_t count) \
    {                                                                                        \
        T *restrict out = (T *)totals;                                                       \
        const T *restrict in = elements;                                                     \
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

#define FOLDS(name, on_integers, on_reals)      \
    FOLD(name##_integers, int64_t, on_integers) \
    FOLD(name##_reals, double, on_reals)

FOLDS(sum, a + b, a + b)
FOLDS(prod, (a * b), (a * b))
FOLDS(amax, a > b ? a : b, a > b || isnan(a) ? a : b)
FOLDS(amin, a < b ? a : b, a < b || isnan(a) ? a : b)
FOLDS(all, a != 0 && b != 0, a != 0 && b != 0)
FOLDS(any, a != 0 || b != 0, a != 0 || b != 0)

const HuskReducer husk_reducer_sum = {sum_reals, sum_integers, 0, 0, false};
const HuskReducer husk_reducer_mean = {sum_reals, sum_integers, 0, 0, true};
const HuskReducer husk_reducer_prod = {prod_reals, prod_integers, 1, 1, false};
const HuskReducer husk_reducer_amax = {amax_reals, amax_integers, -INFINITY, INT64_MIN, false};
const HuskReducer husk_reducer_amin = {amin_reals, amin_integers, INFINITY, INT64_MAX, false};
const HuskReducer husk_reducer_all = {all_reals, all_integers, 1, 1, false};
const HuskReducer husk_reducer_any = {any_reals, any_integers, 0, 0, false};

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

/* Reads @in in memory's order as far as it can: either a result at a time, or a slice at a time. */
static void accumulate(const HuskTensor *in, uint64_t reduced, Fold fold, HuskDType wide,
                       Total *totals, int64_t n_totals)
{
    bool by_slice = fastest_axis_is_kept(in, reduced);
    uint64_t all = in->ndim ? UINT64_MAX >> (64 - in->ndim) : 0;
    int64_t per_total = husk_numel(in) / n_totals;
    int64_t n_rows = by_slice ? per_total : n_totals;
    int64_t length = by_slice ? n_totals : per_total;
    int order[HUSK_MAX_DIMS];
    HuskBlock block;
    HuskWalk walk;

    husk_order_with_last(in->ndim, by_slice ? all & ~reduced : reduced, order);
    husk_walk_start(&walk, in, husk_sizes_of(in), order);
    for (int64_t row = 0; row < n_rows; row++) {
        for (int64_t done = 0; done < length; done += HUSK_BLOCK) {
            int64_t count = husk_block_length(length - done);

            fold(totals + (by_slice ? done : row), by_slice,
                 husk_walk_read(&walk, wide, &block, count), count);
        }
    }
}

bool husk_kernel_reduce(const HuskCall *call)
{
    const HuskReducer *reducer = call->op->loops;
    const HuskTensor *in = call->in[0];
    bool real = husk_is_float(in->dtype);
    HuskDType wide = real ? HUSK_FLOAT64 : HUSK_INT64;
    int64_t n_totals = husk_numel(call->out);
    Total *totals = HUSK_SCRATCH(Total, n_totals);
    HuskWalk out;

    if (!totals || n_totals == 0)
        return totals != NULL;
    for (int64_t i = 0; i < n_totals; i++)
        totals[i] = real ? (Total){.real = reducer->real_start}
                         : (Total){.integer = reducer->integer_start};
    accumulate(in, husk_dim_mask(call->args[0].ints),
               real ? reducer->on_reals : reducer->on_integers, wide, totals, n_totals);
    for (int64_t i = 0, each = husk_numel(in) / n_totals; reducer->averages && i < n_totals; i++)
        totals[i].real /= (double)each;
    husk_walk_start(&out, call->out, husk_sizes_of(call->out), NULL);
    husk_walk_write(&out, wide, totals, n_totals);
    return true;
}
