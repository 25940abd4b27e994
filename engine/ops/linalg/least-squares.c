/* The pseudoinverse, and the other ops that count small singular values as zero. */
#include <float.h>
#include <string.h>

#include "engine/ops/linalg/matrices.h"

#define TOLERANCES "float? atol=None, float? rtol=None, bool hermitian=False"

/* A singular value counts if it exceeds @absolute, and @relative times the largest. */
typedef struct {
    double absolute, relative;
} Cutoff;

static double rounding_noise(const HuskTensor *a)
{
    return (a->dtype == HUSK_FLOAT32 ? FLT_EPSILON : DBL_EPSILON) *
           (double)husk_size_max(husk_rows(a), husk_columns(a));
}

static Cutoff cutoff_of(const HuskCall *call)
{
    const HuskArg *atol = &call->args[0], *rtol = &call->args[1];
    double absolute = atol->absent ? 0 : atol->real;

    if (!rtol->absent)
        return (Cutoff){absolute, rtol->real};
    return (Cutoff){absolute, absolute > 0 ? 0 : rounding_noise(call->in[0])};
}

static bool check_input(const HuskCall *call)
{
    return (call->args[2].flag ? husk_require_square : husk_require_matrices)(call, 0);
}

/* ---- The pseudoinverse X of A ---- */

static bool pseudoinverse_shape(const HuskCall *call, HuskShape *shape)
{
    return check_input(call) &&
           husk_shape_matrices(call, husk_columns(call->in[0]), husk_rows(call->in[0]), shape);
}

/* While the rank stays the same:  dX = X X^T dA^T (I - A X) + (I - X A) dA^T X^T X - X dA X. */
static HuskTensor *pseudoinverse_tangent(HuskTensor *a, HuskTensor *x, HuskTensor *step)
{
    HuskTensor *xt = husk_transposed(x);
    HuskTensor *step_t = husk_transposed(step);
    HuskTensor *first = husk_matmul3(x, xt, step_t);
    HuskTensor *second = husk_matmul3(step_t, xt, x);
    HuskTensor *both = husk_add(first, second);
    HuskTensor *middle = husk_matmul(x, step);

    middle = husk_add(middle, husk_matmul(first, a));
    both = husk_sub(both, husk_matmul3(x, a, second));
    return husk_sub(both, husk_matmul(middle, x));
}

/* That formula takes a square of A's width, so a wide A is worked on as its transpose. */
static HuskTensor *pseudoinverse_slope(HuskTensor *a, HuskTensor *x, HuskTensor *step)
{
    if (!husk_size_lt(husk_rows(step), husk_columns(step)))
        return pseudoinverse_tangent(a, x, step);
    a = husk_transposed(a);
    x = husk_transposed(x);
    return husk_transposed(pseudoinverse_tangent(a, x, husk_transposed(step)));
}

static HuskTensor *pseudoinverse_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return pseudoinverse_slope(call->in[0], call->out, seed);
}

/* The adjoint of the slope at A is the slope at A^T. */
static HuskTensor *pseudoinverse_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *at = husk_transposed(call->in[0]);

    return pseudoinverse_slope(at, husk_transposed(call->out), seed);
}

const HuskOp husk_op_pseudoinverse = {
    HUSK_ROUTINE(pseudoinverse, "Tensor A, float atol, float rtol, bool hermitian",
                 pseudoinverse_shape),
    .batch = husk_batch_stacks,
    .vjp = pseudoinverse_vjp,
    .jvp = pseudoinverse_jvp,
    .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT},
};

static HuskTensor *compose_pinv(HuskCall *call)
{
    if (!check_input(call))
        return NULL;

    Cutoff cutoff = cutoff_of(call);
    return husk_pseudoinverse(call->in[0], cutoff.absolute, cutoff.relative, call->args[2].flag);
}
HUSK_LINALG(pinv, "Tensor A, *, " TOLERANCES);

/* ---- Rank and least squares ---- */

static HuskTensor *count_above(HuskTensor *magnitudes, Cutoff cutoff)
{
    HuskTensor *limit = husk_number(cutoff.absolute);

    if (magnitudes && !husk_size_eq(husk_columns(magnitudes), 0)) {
        HuskTensor *largest = husk_amax(magnitudes, HUSK_INTS(-1), true);

        limit = husk_clamp_min(husk_mul(largest, husk_number(cutoff.relative)), limit);
    }
    return husk_sum(husk_gt(magnitudes, limit), HUSK_INTS(-1), false);
}

static HuskTensor *compose_matrix_rank(HuskCall *call)
{
    if (!check_input(call))
        return NULL;

    HuskTensor *a = husk_detach(call->in[0]);
    if (!call->args[2].flag)
        return count_above(husk_svdvals(a), cutoff_of(call));

    HuskTensor *values =
        husk_call(&husk_op_linalg_eigvalsh, HUSK_TENSORS(a), &(HuskArg){.text = "L"});
    return count_above(husk_abs(values), cutoff_of(call));
}
HUSK_LINALG(matrix_rank, "Tensor A, *, " TOLERANCES);

/* Every driver solves by the pseudoinverse. They differ in which other results are not empty. */
typedef struct {
    const char *name;
    bool residuals, rank, singular_values;
} Driver;

static const Driver *find_driver(const HuskArg *arg)
{
    static const Driver drivers[] = {
        {"gelsy", false, true, false},
        {"gels", true, false, false},
        {"gelsd", true, true, true},
        {"gelss", true, true, true},
    };

    for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++) {
        if (arg->absent || strcmp(arg->text, drivers[i].name) == 0)
            return &drivers[i];
    }
    return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                     "linalg.lstsq: driver must be 'gels', 'gelsy', 'gelsd' or 'gelss', not '%s'",
                     arg->text);
}

static HuskTensor *compose_lstsq(HuskCall *call)
{
    const Driver *driver = find_driver(&call->args[1]);
    HuskTensor *a = call->in[0], *b = call->in[1];

    if (!driver || !husk_require_matrices(call, 0) ||
        !husk_require_ndim(call, 1, a->ndim - 1, a->ndim))
        return NULL;

    bool vectors = husk_holds_vectors(a, b);
    if (vectors)
        b = husk_unsqueeze(b, -1);
    if (!husk_require_system(call, a, b))
        return NULL;

    bool has_rcond = !call->args[0].absent && call->args[0].real >= 0 && driver->rank;
    Cutoff cutoff = {0, has_rcond ? call->args[0].real : rounding_noise(a)};
    HuskTensor *x = husk_matmul(husk_pseudoinverse(a, 0, cutoff.relative, false), b);
    HuskTensor *residuals = husk_zeros(HUSK_INTS(0), a->dtype);
    HuskTensor *values = driver->rank ? husk_svdvals(husk_detach(a)) : NULL;
    HuskTensor *rank = values ? count_above(values, cutoff) : husk_zeros(HUSK_INTS(0), HUSK_INT64);

    if (!driver->singular_values)
        values = husk_zeros(HUSK_INTS(0), a->dtype);
    if (driver->residuals && husk_size_lt(husk_columns(a), husk_rows(a)))
        residuals = husk_sum(husk_square(husk_sub(husk_matmul(a, x), b)), HUSK_INTS(-2), false);
    if (vectors)
        x = husk_squeeze(x, HUSK_INTS(-1));
    return husk_return_many(call, HUSK_TENSORS(x, residuals, rank, values));
}
HUSK_LINALG_MANY(lstsq, "Tensor A, Tensor B, float? rcond=None, *, str? driver=None",
                 "(solution, residuals, rank, singular_values)");
