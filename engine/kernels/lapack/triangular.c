/* What comes of triangular factors: solutions, inverses, determinants and Cholesky's factor. */
#include "engine/kernels/lapack/matrix.h"

static void substitute(HuskMatrix triangle, enum CBLAS_UPLO half, enum CBLAS_DIAG diagonal,
                       HuskMatrix sides)
{
    cblas_dtrsm(CblasColMajor, CblasLeft, half, CblasNoTrans, diagonal, sides.rows, sides.columns,
                1, triangle.at, triangle.rows, sides.at, sides.rows);
}

static void copy_over(HuskMatrix target, HuskMatrix source)
{
    memcpy(target.at, source.at, husk_matrix_count(source) * sizeof(double));
}

static bool run_substitute(const HuskMatrixJob *job)
{
    copy_over(job->out, job->b);
    substitute(job->a, job->call->args[0].flag ? CblasUpper : CblasLower,
               job->call->args[1].flag ? CblasUnit : CblasNonUnit, job->out);
    return true;
}
const HuskRoutine husk_routine_substitute = {.run = run_substitute};

/* ---- LU ---- */

typedef struct {
    HuskMatrix both; /* L below the diagonal, U from there up */
    int *swaps;      /* the row, counted from 1, that each changed places with */
    int zero_pivot;  /* counted from 1; 0 if there is none */
} Lu;

/* Overwrites @matrix. */
static bool factor(HuskMatrix matrix, Lu *lu)
{
    *lu = (Lu){.both = matrix, .swaps = HUSK_SCRATCH(int, matrix.rows)};
    if (husk_thread.failed)
        return false;
    dgetrf_(&matrix.rows, &matrix.rows, matrix.at, &matrix.rows, lu->swaps, &lu->zero_pivot);
    return true;
}

/* dgetrs would do, but OpenBLAS wakes its threads for that however small the matrix is. */
static void solve_in_place(const Lu *lu, HuskMatrix sides)
{
    for (int column = 0; column < sides.columns; column++) {
        for (int row = 0; row < sides.rows; row++) {
            double moved = AT(sides, row, column);

            AT(sides, row, column) = AT(sides, lu->swaps[row] - 1, column);
            AT(sides, lu->swaps[row] - 1, column) = moved;
        }
    }
    substitute(lu->both, CblasLower, CblasUnit, sides);
    substitute(lu->both, CblasUpper, CblasNonUnit, sides);
}

static bool solve_out(const HuskMatrixJob *job, const char *who, const char *way_out)
{
    Lu lu;

    if (!factor(job->a, &lu))
        return false;
    if (lu.zero_pivot && job->call->args[0].flag) {
        return husk_matrix_refuse(job, who,
                                  "is singular: pivot %d of %d is zero. Add a small multiple of "
                                  "the identity, or use %s",
                                  lu.zero_pivot, job->a.rows, way_out);
    }
    solve_in_place(&lu, job->out);
    return true;
}

static void put_identity(HuskMatrix zeros)
{
    for (int i = 0; i < zeros.rows; i++)
        AT(zeros, i, i) = 1;
}

static bool run_solve(const HuskMatrixJob *job)
{
    copy_over(job->out, job->b);
    return solve_out(job, "linalg.solve", "linalg.lstsq");
}
const HuskRoutine husk_routine_solve = {.run = run_solve};

static bool run_inverse(const HuskMatrixJob *job)
{
    put_identity(job->out);
    return solve_out(job, "linalg.inv", "linalg.pinv");
}
const HuskRoutine husk_routine_inverse = {.run = run_inverse};

/* ---- Determinants ---- */

/* Pivot @i, negated if it took a swap of rows. */
static double signed_pivot(const Lu *lu, int i)
{
    return lu->swaps[i] == i + 1 ? AT(lu->both, i, i) : -AT(lu->both, i, i);
}

static double det_of(const Lu *lu)
{
    double product = 1;

    for (int i = 0; i < lu->both.rows; i++)
        product *= signed_pivot(lu, i);
    return product;
}

static double det_sign_of(const Lu *lu)
{
    int sign = 1;

    for (int i = 0; i < lu->both.rows; i++)
        sign *= (signed_pivot(lu, i) > 0) - (signed_pivot(lu, i) < 0);
    return sign;
}

static double log_abs_det_of(const Lu *lu)
{
    double total = 0;

    for (int i = 0; i < lu->both.rows; i++)
        total += log(fabs(AT(lu->both, i, i)));
    return total;
}

static double lu_info_of(const Lu *lu)
{
    return lu->zero_pivot;
}

#define FROM_LU(name, if_empty)                      \
    static bool run_##name(const HuskMatrixJob *job) \
    {                                                \
        Lu lu;                                       \
                                                     \
        if (!factor(job->a, &lu))                    \
            return false;                            \
        *job->out.at = name##_of(&lu);               \
        return true;                                 \
    }                                                \
    const HuskRoutine husk_routine_##name = {        \
        .run = run_##name, .gives_number = true, .of_empty = if_empty}

FROM_LU(det, 1);
FROM_LU(det_sign, 1);
FROM_LU(log_abs_det, 0);
FROM_LU(lu_info, 0);

/* ---- Cofactors ----
 * The cofactors of U S Vt are those of the diagonal S, with U and Vt around them and a sign. That
 * takes no division, so it holds for a singular matrix too. */

static double product_without(const HuskSvd *svd, int i, int j)
{
    double product = 1;

    for (int k = 0; k < svd->u.rows; k++)
        product *= k == i || k == j ? 1 : svd->values[k];
    return product;
}

/* Sets @out to det(U) det(Vt) U @middle Vt, and uses up @svd. */
static bool rotate_back(const HuskSvd *svd, HuskMatrix middle, HuskMatrix out)
{
    HuskMatrix half = husk_matrix_zeros(out.rows, out.rows);
    Lu left, right;

    if (husk_thread.failed)
        return false;
    husk_matrix_multiply(half, svd->u, CblasNoTrans, middle, CblasNoTrans);
    husk_matrix_multiply(out, half, CblasNoTrans, svd->vt, CblasNoTrans);
    if (!factor(svd->u, &left) || !factor(svd->vt, &right))
        return false;

    double sign = det_sign_of(&left) * det_sign_of(&right);
    for (size_t i = 0; i < husk_matrix_count(out); i++)
        out.at[i] *= sign;
    return true;
}

static bool cofactors_by_svd(const HuskMatrixJob *job)
{
    HuskMatrix middle = husk_matrix_zeros(job->a.rows, job->a.rows);
    HuskSvd svd;

    if (!husk_matrix_svd(job, false, "linalg.det", &svd))
        return false;
    for (int i = 0; i < middle.rows; i++)
        AT(middle, i, i) = product_without(&svd, i, i);
    return rotate_back(&svd, middle, job->out);
}

static bool run_cofactors(const HuskMatrixJob *job)
{
    HuskMatrix inverse = husk_matrix_zeros(job->a.rows, job->a.rows);
    Lu lu;

    if (!factor(husk_matrix_copy(job->a), &lu))
        return false;

    double det = det_of(&lu);
    if (!isnormal(det) && husk_matrix_is_finite(job->a))
        return cofactors_by_svd(job);
    put_identity(inverse);
    solve_in_place(&lu, inverse);
    for (int i = 0; i < inverse.rows; i++) {
        for (int j = 0; j < inverse.rows; j++)
            AT(job->out, i, j) = det * AT(inverse, j, i);
    }
    return true;
}
const HuskRoutine husk_routine_cofactors = {.run = run_cofactors};

static bool run_cofactors_slope(const HuskMatrixJob *job)
{
    HuskMatrix middle = husk_matrix_zeros(job->a.rows, job->a.rows);
    HuskMatrix step = job->b;
    HuskSvd svd;

    if (!husk_matrix_is_finite(job->a)) {
        husk_matrix_fill(job->out, NAN);
        return !husk_thread.failed;
    }
    if (!husk_matrix_svd(job, false, "linalg.det", &svd))
        return false;
    husk_matrix_multiply(job->out, svd.u, CblasTrans, step, CblasNoTrans);
    husk_matrix_multiply(step, job->out, CblasNoTrans, svd.vt, CblasTrans);
    for (int i = 0; i < middle.rows; i++) {
        for (int j = 0; j < middle.rows; j++) {
            if (i == j)
                continue;

            double others = product_without(&svd, i, j);
            AT(middle, i, i) += others * AT(step, j, j);
            AT(middle, i, j) = -others * AT(step, j, i);
        }
    }
    return rotate_back(&svd, middle, job->out);
}
const HuskRoutine husk_routine_cofactors_slope = {.run = run_cofactors_slope};

/* ---- Cholesky ---- */

/* Returns the order of the first leading minor that is not positive, or 0. */
static int factor_definite(HuskMatrix matrix)
{
    int info;

    dpotrf_("L", &matrix.rows, matrix.at, &matrix.rows, &info, 1);

    /* OpenBLAS lets a NaN through. */
    for (int i = 0; i < (info ? info : matrix.rows); i++) {
        if (isnan(AT(matrix, i, i)))
            return i + 1;
    }
    return info;
}

static bool run_cholesky(const HuskMatrixJob *job)
{
    int order = factor_definite(job->a);

    if (order && job->call->args[0].flag) {
        return husk_matrix_refuse(job, "linalg.cholesky",
                                  "is not positive-definite: its leading %d by %d block is the "
                                  "first that is not. Add a small multiple of the identity",
                                  order, order);
    }
    for (int column = 0; column < job->a.rows; column++) {
        for (int row = column; row < job->a.rows; row++)
            AT(job->out, row, column) = AT(job->a, row, column);
    }
    return true;
}
const HuskRoutine husk_routine_cholesky = {.run = run_cholesky};

static bool run_cholesky_info(const HuskMatrixJob *job)
{
    *job->out.at = factor_definite(job->a);
    return true;
}
const HuskRoutine husk_routine_cholesky_info = {.run = run_cholesky_info, .gives_number = true};
