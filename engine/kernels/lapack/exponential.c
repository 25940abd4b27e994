/* The matrix exponential: Taylor's series of a small fraction of the matrix, squared repeatedly. */
#include "engine/kernels/lapack/matrix.h"

/* With a norm below 1, the first term left out is under 1 / 19!, or 1e-17. */
enum {
    DEGREE = 18
};

static double largest_column_sum(HuskMatrix matrix)
{
    double largest = 0;

    for (int column = 0; column < matrix.columns; column++)
        largest = fmax(largest, cblas_dasum(matrix.rows, &AT(matrix, 0, column), 1));
    return largest;
}

static bool run_matrix_exp(const HuskMatrixJob *job)
{
    HuskMatrix a = job->a;
    HuskMatrix sum = job->out;
    HuskMatrix product = husk_matrix_zeros(a.rows, a.rows);
    size_t count = husk_matrix_count(a);
    double norm = largest_column_sum(a);

    if (!product.at)
        return false;
    if (!husk_matrix_is_finite(a) || isinf(norm)) {
        husk_matrix_fill(sum, NAN);
        return true;
    }

    int halvings = norm < 1 ? 0 : ilogb(norm) + 1;
    for (size_t i = 0; i < count; i++)
        a.at[i] = ldexp(a.at[i], -halvings);

    /* Horner's scheme: sum = I + a sum / degree. */
    for (int degree = DEGREE + 1; degree > 0; degree--) {
        husk_matrix_multiply(product, a, CblasNoTrans, sum, CblasNoTrans);
        for (size_t i = 0; i < count; i++)
            sum.at[i] = product.at[i] / degree;
        for (int i = 0; i < a.rows; i++)
            AT(sum, i, i) += 1;
    }
    for (; halvings > 0; halvings--) {
        husk_matrix_multiply(product, sum, CblasNoTrans, sum, CblasNoTrans);
        memcpy(sum.at, product.at, count * sizeof(double));
    }
    return true;
}
const HuskRoutine husk_routine_matrix_exp = {.run = run_matrix_exp};
