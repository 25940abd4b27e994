/* Systems of equations, inverses and Cholesky's factor. */
#include "engine/ops/linalg/matrices.h"

static bool system_shape(const HuskCall *call, HuskShape *shape)
{
    const HuskTensor *sides = call->in[1];

    return husk_require_square(call, 0) && husk_require_system(call, call->in[0], sides) &&
           husk_shape_matrices(call, husk_rows(sides), husk_columns(sides), shape);
}

/* Where only the right sides are batched, they become more columns, for one factorisation. */
static HuskTensor *system_batch(HuskBatch *batch)
{
    HuskSizes sizes = batch->shape->sizes;
    HuskSize columns = sizes.items[sizes.count - 1];

    if (batch->dims[0] >= 0)
        return husk_batch_stacks(batch);
    batch->in[1] = husk_flatten(
        husk_place_batch(batch->in[1], batch->dims[1], batch->call->in[1]->ndim - 1, batch->size),
        -2, -1);
    batch->out_dim = sizes.count - 1;
    sizes.items[batch->out_dim] = batch->size;
    husk_sizes_push(&sizes, columns);
    return husk_reshape(husk_descend_with(batch->call, batch->in), husk_ints(&sizes));
}

/* The gradient of A in A X = B, given that of B. */
static HuskTensor *matrix_gradient(const HuskCall *call, HuskTensor *of_sides)
{
    return husk_neg(husk_matmul(of_sides, husk_transposed(call->out)));
}

/* With A X = B:  A dX = dB - dA X. Either tangent may be NULL. */
static HuskTensor *solution_tangent(const HuskCall *call, HuskTensor *da, HuskTensor *db)
{
    if (da) {
        HuskTensor *drift = husk_matmul(da, call->out);

        db = db ? husk_sub(db, drift) : husk_neg(drift);
    }
    return husk_descend_with(call, (HuskTensor *[]){call->in[0], db});
}

#define SYSTEM_RULES(op)                                           \
    .batch = system_batch, .vjp = op##_vjp, .joint_jvp = op##_jvp, \
    .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT, HUSK_SAVE(0)}

static bool info_shape(const HuskCall *call, HuskShape *shape)
{
    bool valid = husk_shape_number_each(call, shape);

    shape->dtype = HUSK_INT32;
    return valid;
}

/* ---- General systems ---- */

static HuskTensor *solve_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *of_sides = husk_solve(husk_transposed(call->in[0]), seed, false);

    return arg == 1 ? of_sides : matrix_gradient(call, of_sides);
}

static HuskTensor *solve_jvp(const HuskCall *call, HuskTensor *const *tangents)
{
    return solution_tangent(call, tangents[0], tangents[1]);
}

const HuskOp husk_op_solve = {HUSK_ROUTINE(solve, "Tensor A, Tensor B, bool check", system_shape),
                              SYSTEM_RULES(solve)};

const HuskOp husk_op_lu_info = {HUSK_ROUTINE(lu_info, "Tensor A", info_shape),
                                .batch = husk_batch_stacks};

static HuskTensor *solve_either_side(const HuskCall *call, bool left, bool check)
{
    HuskTensor *a = call->in[0], *b = call->in[1];

    if (!husk_require_square(call, 0) || !husk_require_ndim(call, 1, 1, HUSK_MAX_DIMS))
        return NULL;

    bool vectors = husk_holds_vectors(a, b);
    if (vectors && !left)
        return husk_fail_shape("%s: with left=False, B must be a matrix", call->op->name);
    if (vectors)
        b = husk_unsqueeze(b, -1);
    if (!left) {
        a = husk_transposed(a);
        b = husk_transposed(b);
    }
    if (!husk_require_system(call, a, b))
        return NULL;

    HuskTensor *x = husk_solve(a, b, check);
    if (vectors)
        return husk_squeeze(x, HUSK_INTS(-1));
    return left ? x : husk_transposed(x);
}

static HuskTensor *compose_solve(HuskCall *call)
{
    return solve_either_side(call, call->args[0].flag, true);
}
HUSK_LINALG(solve, "Tensor A, Tensor B, *, bool left=True");

static HuskTensor *compose_solve_ex(HuskCall *call)
{
    HuskTensor *x = solve_either_side(call, call->args[0].flag, call->args[1].flag);

    return husk_return_many(call, HUSK_TENSORS(x, husk_lu_info(call->in[0])));
}
HUSK_LINALG_MANY(solve_ex, "Tensor A, Tensor B, *, bool left=True, bool check_errors=False",
                 "(result, info)");

static HuskTensor *inverse_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_neg(husk_matmul3(call->out, seed, call->out));
}

static HuskTensor *inverse_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *flipped = husk_transposed(call->out);

    return husk_neg(husk_matmul3(flipped, seed, flipped));
}

const HuskOp husk_op_inverse = {
    HUSK_ROUTINE(inverse, "Tensor A, bool check", husk_shape_square),
    .batch = husk_batch_stacks,
    .vjp = inverse_vjp,
    .jvp = inverse_jvp,
    .saves = {HUSK_SAVE_OUT},
};

static HuskTensor *compose_inv(HuskCall *call)
{
    return husk_require_square(call, 0) ? husk_inverse(call->in[0], true) : NULL;
}
HUSK_LINALG(inv, "Tensor A");

static HuskTensor *compose_inv_ex(HuskCall *call)
{
    HuskTensor *inverse =
        husk_require_square(call, 0) ? husk_inverse(call->in[0], call->args[0].flag) : NULL;

    return husk_return_many(call, HUSK_TENSORS(inverse, husk_lu_info(call->in[0])));
}
HUSK_LINALG_MANY(inv_ex, "Tensor A, *, bool check_errors=False", "(inverse, info)");

/* ---- Triangular systems ---- */

/* The part of @matrices that @call reads of its first input. */
static HuskTensor *part_read(const HuskCall *call, HuskTensor *matrices)
{
    int skipped = call->args[1].flag;

    return call->args[0].flag ? husk_upper_triangle(matrices, skipped)
                              : husk_lower_triangle(matrices, -skipped);
}

static HuskTensor *substitute_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *of_sides = husk_substitute(husk_transposed(call->in[0]), seed, !call->args[0].flag,
                                           call->args[1].flag);

    return arg == 1 ? of_sides : part_read(call, matrix_gradient(call, of_sides));
}

static HuskTensor *substitute_jvp(const HuskCall *call, HuskTensor *const *tangents)
{
    return solution_tangent(call, tangents[0] ? part_read(call, tangents[0]) : NULL, tangents[1]);
}

const HuskOp husk_op_substitute = {
    HUSK_ROUTINE(substitute, "Tensor A, Tensor B, bool upper, bool unitriangular", system_shape),
    SYSTEM_RULES(substitute)};

static HuskTensor *compose_solve_triangular(HuskCall *call)
{
    bool upper = call->args[0].flag, left = call->args[1].flag;
    HuskTensor *a = call->in[0], *b = call->in[1];

    if (!husk_require_square(call, 0) || !husk_require_matrices(call, 1))
        return NULL;
    if (!left) {
        a = husk_transposed(a);
        b = husk_transposed(b);
    }
    if (!husk_require_system(call, a, b))
        return NULL;

    HuskTensor *x = husk_substitute(a, b, upper == left, call->args[2].flag);
    return left ? x : husk_transposed(x);
}
HUSK_LINALG(solve_triangular,
            "Tensor A, Tensor B, *, bool upper, bool left=True, bool unitriangular=False");

/* ---- Cholesky ----
 * The kernel reads the lower triangle; as in PyTorch, the rules take the input to be symmetric. */

/* The lower triangle, with half the diagonal. */
static HuskTensor *lower_half(HuskTensor *matrices)
{
    HuskTensor *with_diagonal = husk_lower_triangle(matrices, 0);

    return husk_mul(husk_add(with_diagonal, husk_lower_triangle(matrices, -1)), husk_number(0.5));
}

/* T^-1 @middle T^-T, for the triangle T. */
static HuskTensor *divide_both_sides(HuskTensor *triangle, bool upper, HuskTensor *middle)
{
    HuskTensor *half = husk_substitute(triangle, middle, upper, false);

    return husk_transposed(husk_substitute(triangle, husk_transposed(half), upper, false));
}

static HuskTensor *cholesky_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_matmul(call->out, lower_half(divide_both_sides(call->out, false, seed)));
}

static HuskTensor *cholesky_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *upper = husk_transposed(call->out);
    HuskTensor *half = lower_half(husk_matmul(upper, seed));
    HuskTensor *symmetric = husk_mul(husk_add(half, husk_transposed(half)), husk_number(0.5));

    return divide_both_sides(upper, true, symmetric);
}

const HuskOp husk_op_cholesky = {
    HUSK_ROUTINE(cholesky, "Tensor A, bool check", husk_shape_square),
    .batch = husk_batch_stacks,
    .vjp = cholesky_vjp,
    .jvp = cholesky_jvp,
    .saves = {HUSK_SAVE_OUT},
};

const HuskOp husk_op_cholesky_info = {HUSK_ROUTINE(cholesky_info, "Tensor A", info_shape),
                                      .batch = husk_batch_stacks};

/* Turns the triangle that argument 0 of @call asks for into the lower one, or back. */
static HuskTensor *flip_if_upper(const HuskCall *call, HuskTensor *matrices)
{
    return call->args[0].flag ? husk_transposed(matrices) : matrices;
}

static HuskTensor *compose_cholesky(HuskCall *call)
{
    if (!husk_require_square(call, 0))
        return NULL;
    return flip_if_upper(call, husk_cholesky(flip_if_upper(call, call->in[0]), true));
}
HUSK_LINALG(cholesky, "Tensor A, *, bool upper=False");

static HuskTensor *compose_cholesky_ex(HuskCall *call)
{
    HuskTensor *a = husk_require_square(call, 0) ? flip_if_upper(call, call->in[0]) : NULL;
    HuskTensor *factor = flip_if_upper(call, husk_cholesky(a, call->args[1].flag));

    return husk_return_many(call, HUSK_TENSORS(factor, husk_cholesky_info(a)));
}
HUSK_LINALG_MANY(cholesky_ex, "Tensor A, *, bool upper=False, bool check_errors=False",
                 "(L, info)");

static HuskTensor *solve_factored(const HuskCall *call, HuskTensor *factor, HuskTensor *sides)
{
    HuskTensor *lower = flip_if_upper(call, factor);
    HuskTensor *half = husk_substitute(lower, sides, false, false);

    return husk_substitute(husk_transposed(lower), half, true, false);
}

static HuskTensor *compose_cholesky_solve(HuskCall *call)
{
    if (!husk_require_square(call, 1) || !husk_require_system(call, call->in[1], call->in[0]))
        return NULL;
    return solve_factored(call, call->in[1], call->in[0]);
}
HUSK_COMPOSITE(cholesky_solve, cholesky_solve, "Tensor self, Tensor input2, bool upper=False");

static HuskTensor *compose_cholesky_inverse(HuskCall *call)
{
    HuskTensor *factor = call->in[0];

    if (!husk_require_square(call, 0))
        return NULL;
    return solve_factored(call, factor,
                          husk_eye(husk_rows(factor), husk_rows(factor), factor->dtype));
}
HUSK_COMPOSITE(cholesky_inverse, cholesky_inverse, "Tensor self, bool upper=False");
