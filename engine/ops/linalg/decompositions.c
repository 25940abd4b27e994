/*
 * Eigenvalues, singular values and QR.
 *
 * A primitive has one result, and each factor needs a derivative of its own: eigenvalues have one
 * where eigenvectors have none. So LAPACK runs once, in an op whose result is a constant with all
 * the factors one above the other. For each factor, another op takes its rows from there and ties
 * them to the matrix that was decomposed.
 */
#include <string.h>

#include "engine/kernels/walk.h"
#include "engine/ops/linalg/matrices.h"

typedef enum {
    VALUES, /* as one row */
    LEFT_VECTORS,
    RIGHT_VECTORS,
} Factor;

static bool factor_shape(const HuskCall *call, HuskShape *shape)
{
    const HuskTensor *a = call->in[0];
    const HuskSize rows[] = {1, husk_rows(a), husk_columns(a)};

    return husk_shape_matrices(call, rows[*(const Factor *)call->op->loops], husk_shorter_side(a),
                               shape);
}

bool husk_kernel_factor(const HuskCall *call)
{
    const HuskTensor *all = call->in[1];
    const HuskSize starts[] = {0, 1, 1 + husk_rows(call->in[0])};
    HuskSize start = starts[*(const Factor *)call->op->loops];
    HuskSizes sizes;

    husk_sizes_set(&sizes, husk_stack_of(all));
    husk_sizes_push(&sizes, husk_rows(call->out));
    husk_sizes_push(&sizes, husk_columns(call->out));

    HuskTensor *part = husk_tensor_view(all, husk_ints(&sizes), husk_strides(all),
                                        all->offset + start * husk_strides(all)[all->ndim - 2]);
    if (part)
        husk_copy_into(call->out, part);
    return part != NULL;
}

#define FACTOR(op, which)                           \
    const HuskOp husk_op_##op = {                   \
        HUSK_NAMED(op, "Tensor A, Tensor factors"), \
        .home = HUSK_HIDDEN,                        \
        .shape = factor_shape,                      \
        .kernel = husk_kernel_factor,               \
        .loops = &(const Factor){which},            \
        .batch = husk_batch_stacks,                 \
        .vjp = op##_vjp,                            \
        .jvp = op##_jvp,                            \
        .saves = {HUSK_SAVE_BOTH},                  \
    }

static HuskTensor *as_vector(HuskTensor *row)
{
    return husk_squeeze(row, HUSK_INTS(-2));
}

/* Divides entry i, j by @row[j] - @row[i], and clears the diagonal. */
static HuskTensor *over_gaps(HuskTensor *matrices, HuskTensor *row)
{
    if (!row)
        return NULL;

    HuskTensor *diagonal = husk_eye(husk_columns(row), husk_columns(row), HUSK_BOOL);
    HuskTensor *gaps = husk_sub(row, husk_transposed(row));
    HuskTensor *divisors = husk_masked_fill(gaps, diagonal, husk_integer(1));

    return husk_masked_fill(husk_div(matrices, divisors), diagonal, husk_integer(0));
}

/* The diagonal of @left^T @step @right, as a row. */
static HuskTensor *values_tangent(HuskTensor *left, HuskTensor *right, HuskTensor *step)
{
    return husk_sum(husk_mul(left, husk_matmul(step, right)), HUSK_INTS(-2), true);
}

static HuskTensor *values_gradient(HuskTensor *left, HuskTensor *right, HuskTensor *seed)
{
    HuskTensor *weighted = husk_mul(left, seed);

    return husk_matmul(weighted, husk_transposed(right));
}

/* ---- Symmetric matrices ----
 * The kernel reads one triangle; as in PyTorch, the rules take the input to be symmetric. */

static bool eigh_factors_shape(const HuskCall *call, HuskShape *shape)
{
    return husk_require_square(call, 0) &&
           husk_shape_matrices(call, husk_size_add(husk_rows(call->in[0]), 1),
                               husk_rows(call->in[0]), shape);
}

const HuskOp husk_op_eigh_factors = {
    HUSK_ROUTINE(eigh_factors, "Tensor A, bool upper", eigh_factors_shape),
    .batch = husk_batch_stacks};

static HuskTensor *eigenvalues_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *v = husk_eigenvectors(call->in[0], call->in[1]);

    return values_tangent(v, v, seed);
}

static HuskTensor *eigenvalues_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *v = husk_eigenvectors(call->in[0], call->in[1]);

    return values_gradient(v, v, seed);
}
FACTOR(eigenvalues, VALUES);

static HuskTensor *eigenvectors_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *values = husk_eigenvalues(call->in[0], call->in[1]);
    HuskTensor *v = call->out;

    return husk_matmul(v, over_gaps(husk_matmul3(husk_transposed(v), seed, v), values));
}

static HuskTensor *eigenvectors_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *values = husk_eigenvalues(call->in[0], call->in[1]);
    HuskTensor *v = husk_eigenvectors(call->in[0], call->in[1]);
    HuskTensor *vt = husk_transposed(v);
    HuskTensor *mixing = husk_matmul(vt, seed);
    HuskTensor *turning = husk_mul(husk_sub(mixing, husk_transposed(mixing)), husk_number(0.5));

    return husk_matmul3(v, over_gaps(turning, values), vt);
}
FACTOR(eigenvectors, LEFT_VECTORS);

static HuskTensor *eigh_factors_of(const HuskCall *call)
{
    const char *half = call->args[0].text;

    if (strlen(half) != 1 || !strchr("LUlu", *half)) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s: UPLO must be 'L' or 'U', not '%s'",
                         call->op->name, half);
    }
    if (!husk_require_square(call, 0))
        return NULL;
    return husk_eigh_factors(call->in[0], *half == 'U' || *half == 'u');
}

static HuskTensor *compose_eigvalsh(HuskCall *call)
{
    return as_vector(husk_eigenvalues(call->in[0], eigh_factors_of(call)));
}
HUSK_LINALG(eigvalsh, "Tensor A, str UPLO='L'");

static HuskTensor *compose_eigh(HuskCall *call)
{
    HuskTensor *factors = eigh_factors_of(call);
    HuskTensor *values = as_vector(husk_eigenvalues(call->in[0], factors));

    return husk_return_many(call, HUSK_TENSORS(values, husk_eigenvectors(call->in[0], factors)));
}
HUSK_LINALG_MANY(eigh, "Tensor A, str UPLO='L'", "(eigenvalues, eigenvectors)");

/* ---- Singular values ---- */

static bool svd_factors_shape(const HuskCall *call, HuskShape *shape)
{
    if (!husk_require_matrices(call, 0))
        return false;

    HuskSize rows = husk_rows(call->in[0]), columns = husk_columns(call->in[0]);
    HuskSize width = (call->args[0].flag ? husk_size_max : husk_size_min)(rows, columns);
    return husk_shape_matrices(call, husk_size_add(husk_size_add(rows, columns), 1), width, shape);
}

const HuskOp husk_op_svd_factors = {
    HUSK_ROUTINE(svd_factors, "Tensor A, bool full", svd_factors_shape),
    .batch = husk_batch_stacks};

/* A = U diag(s) V^T. The rules for V are those for U, of the transposed matrix. */
typedef struct {
    HuskTensor *u, *s, *v;
} Svd;

static Svd svd_from(HuskTensor *a, HuskTensor *factors)
{
    Svd svd;

    svd.u = husk_left_vectors(a, factors);
    svd.s = husk_singular_values(a, factors);
    svd.v = husk_right_vectors(a, factors);
    return svd;
}

static Svd svd_of_transpose(Svd svd)
{
    return (Svd){svd.v, svd.s, svd.u};
}

static HuskTensor *singular_values_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *u = husk_left_vectors(call->in[0], call->in[1]);

    return values_tangent(u, husk_right_vectors(call->in[0], call->in[1]), seed);
}

static HuskTensor *singular_values_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *u = husk_left_vectors(call->in[0], call->in[1]);

    return values_gradient(u, husk_right_vectors(call->in[0], call->in[1]), seed);
}
FACTOR(singular_values, VALUES);

static HuskTensor *plus_transpose(HuskTensor *matrices)
{
    return husk_add(matrices, husk_transposed(matrices));
}

/* Adds to @inside what a tall U gains from the part of @columns that lies outside its span.
 * @along is U^T @columns. */
static HuskTensor *add_outside(Svd svd, HuskTensor *inside, HuskTensor *columns, HuskTensor *along)
{
    if (!inside || husk_size_eq(husk_rows(svd.u), husk_columns(svd.u)))
        return inside;
    return husk_add(inside, husk_div(husk_sub(columns, husk_matmul(svd.u, along)), svd.s));
}

static HuskTensor *vectors_tangent(Svd svd, HuskTensor *step)
{
    HuskTensor *moved = husk_matmul(step, svd.v);
    HuskTensor *along = husk_matmul(husk_transposed(svd.u), moved);
    HuskTensor *squares = husk_square(svd.s);
    HuskTensor *turning = over_gaps(plus_transpose(husk_mul(along, svd.s)), squares);

    return add_outside(svd, husk_matmul(svd.u, turning), moved, along);
}

static HuskTensor *vectors_gradient(Svd svd, HuskTensor *seed)
{
    HuskTensor *along = husk_matmul(husk_transposed(svd.u), seed);
    HuskTensor *turning = plus_transpose(over_gaps(along, husk_square(svd.s)));
    HuskTensor *moved = add_outside(svd, husk_matmul(svd.u, husk_mul(turning, svd.s)), seed, along);

    return husk_matmul(moved, husk_transposed(svd.v));
}

static HuskTensor *left_vectors_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return vectors_tangent(svd_from(call->in[0], call->in[1]), seed);
}

static HuskTensor *left_vectors_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return vectors_gradient(svd_from(call->in[0], call->in[1]), seed);
}
FACTOR(left_vectors, LEFT_VECTORS);

static HuskTensor *right_vectors_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    Svd svd = svd_of_transpose(svd_from(call->in[0], call->in[1]));

    return vectors_tangent(svd, husk_transposed(seed));
}

static HuskTensor *right_vectors_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    Svd svd = svd_of_transpose(svd_from(call->in[0], call->in[1]));

    return husk_transposed(vectors_gradient(svd, seed));
}
FACTOR(right_vectors, RIGHT_VECTORS);

HuskTensor *husk_svdvals(HuskTensor *matrices)
{
    return as_vector(husk_singular_values(matrices, husk_svd_factors(matrices, false)));
}

static bool check_svd(const HuskCall *call, const HuskArg *driver)
{
    return husk_require_matrices(call, 0) &&
           (driver->absent || husk_fail(HUSK_ERROR_RUNTIME, NULL,
                                        "%s: only CUDA has a choice of driver", call->op->name));
}

static HuskTensor *compose_svdvals(HuskCall *call)
{
    return check_svd(call, &call->args[0]) ? husk_svdvals(call->in[0]) : NULL;
}
HUSK_LINALG(svdvals, "Tensor A, *, str? driver=None");

/* Squares @vectors, which start at row @start of @factors. The columns that this adds are an
 * arbitrary choice, so they are constants. */
static HuskTensor *completed(HuskTensor *vectors, HuskTensor *factors, HuskSize start)
{
    if (!vectors || husk_size_eq(husk_rows(vectors), husk_columns(vectors)))
        return vectors;

    HuskSize size = husk_rows(vectors), rank = husk_columns(vectors);
    HuskTensor *rest = husk_size_eq(rank, 0)
                           ? husk_expand_like(husk_eye(size, size, vectors->dtype),
                                              husk_narrow(factors, -2, start, size))
                           : husk_slice(husk_narrow(factors, -2, start, size), -1, rank, size, 1);
    return husk_cat(HUSK_TENSORS(vectors, rest), -1);
}

static HuskTensor *compose_svd(HuskCall *call)
{
    HuskTensor *a = call->in[0];
    bool full = call->args[0].flag;

    if (!check_svd(call, &call->args[1]))
        return NULL;

    HuskTensor *factors = husk_svd_factors(a, full);
    Svd svd = svd_from(a, factors);
    if (full) {
        svd.u = completed(svd.u, factors, 1);
        svd.v = completed(svd.v, factors, husk_size_add(husk_rows(a), 1));
    }
    svd.s = as_vector(svd.s);
    return husk_return_many(call, HUSK_TENSORS(svd.u, svd.s, husk_transposed(svd.v)));
}
HUSK_LINALG_MANY(svd, "Tensor A, bool full_matrices=True, *, str? driver=None", "(U, S, Vh)");

/* ---- QR ----
 * Only Q is a primitive, and it depends only on the first columns of a wide matrix. */

static bool qr_basis_shape(const HuskCall *call, HuskShape *shape)
{
    const HuskTensor *a = call->in[0];

    return husk_require_matrices(call, 0) &&
           husk_shape_matrices(call, husk_rows(a),
                               call->args[0].flag ? husk_rows(a) : husk_shorter_side(a), shape);
}

/* The transpose of R's leading square; its other triangle is rounding noise that nothing reads. */
static HuskTensor *leading_triangle(const HuskCall *call)
{
    HuskTensor *a = call->in[0];

    if (husk_size_lt(husk_shorter_side(a), husk_columns(call->out))) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                         "linalg.qr: the complete Q of the tall %s is not unique, so it has no "
                         "derivative. Use mode='reduced'",
                         husk_show(a).text);
    }
    return husk_matmul(husk_transposed(husk_first_columns(a, husk_shorter_side(a))), call->out);
}

/* With B = dA R^-1 and C = Q^T B:  dQ = B + Q (L - L^T - C), where L is C below its diagonal. */
static HuskTensor *qr_basis_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *q = call->out;
    HuskTensor *rt = leading_triangle(call);
    HuskTensor *bt = husk_substitute(
        rt, husk_transposed(husk_first_columns(seed, husk_shorter_side(seed))), false, false);
    HuskTensor *c = husk_transposed(husk_matmul(bt, q));
    HuskTensor *below = husk_lower_triangle(c, -1);
    HuskTensor *inside = husk_matmul(q, husk_sub(husk_sub(below, husk_transposed(below)), c));

    return husk_add(inside, husk_transposed(bt));
}

static HuskTensor *qr_basis_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *q = call->out;
    HuskTensor *r = husk_transposed(leading_triangle(call));
    HuskTensor *along = husk_matmul(husk_transposed(q), seed);
    HuskTensor *below = husk_lower_triangle(husk_sub(along, husk_transposed(along)), -1);
    HuskTensor *of_b = husk_add(seed, husk_matmul(q, husk_sub(below, along)));
    HuskTensor *gradient = husk_transposed(husk_substitute(r, husk_transposed(of_b), true, false));

    if (husk_size_eq(husk_columns(call->in[0]), husk_columns(q)))
        return gradient;
    return husk_slice_scatter(husk_zeros_shaped(call->in[0]), gradient, -1, 0, husk_columns(q), 1);
}

const HuskOp husk_op_qr_basis = {
    HUSK_ROUTINE(qr_basis, "Tensor A, bool complete", qr_basis_shape),
    .batch = husk_batch_stacks,
    .vjp = qr_basis_vjp,
    .jvp = qr_basis_jvp,
    .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT},
};

static HuskTensor *compose_qr(HuskCall *call)
{
    const char *mode = call->args[0].text;
    bool complete = strcmp(mode, "complete") == 0, only_r = strcmp(mode, "r") == 0;

    if (!complete && !only_r && strcmp(mode, "reduced") != 0) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                         "linalg.qr: mode must be 'reduced', 'complete' or 'r', not '%s'", mode);
    }

    HuskTensor *q = husk_require_matrices(call, 0) ? husk_qr_basis(call->in[0], complete) : NULL;
    HuskTensor *r = husk_upper_triangle(husk_matmul(husk_transposed(q), call->in[0]), 0);
    if (only_r)
        q = husk_zeros(HUSK_INTS(0), call->in[0]->dtype);
    return husk_return_many(call, HUSK_TENSORS(q, r));
}
HUSK_LINALG_MANY(qr, "Tensor A, str mode='reduced'", "(Q, R)");
