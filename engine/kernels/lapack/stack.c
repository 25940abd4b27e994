/* Runs a routine on each matrix of a stack. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/core/error.h"
#include "engine/kernels/lapack/matrix.h"
#include "engine/kernels/walk.h"

HuskMatrix husk_matrix_zeros(int rows, int columns)
{
    HuskMatrix matrix = {NULL, rows, columns};

    matrix.at = HUSK_SCRATCH(double, husk_matrix_count(matrix));
    if (matrix.at)
        husk_matrix_fill(matrix, 0);
    return matrix;
}

HuskMatrix husk_matrix_copy(HuskMatrix matrix)
{
    double *copy = HUSK_SCRATCH(double, husk_matrix_count(matrix));

    if (copy)
        memcpy(copy, matrix.at, husk_matrix_count(matrix) * sizeof(double));
    return (HuskMatrix){copy, matrix.rows, matrix.columns};
}

void husk_matrix_fill(HuskMatrix matrix, double value)
{
    for (size_t i = 0; i < husk_matrix_count(matrix); i++)
        matrix.at[i] = value;
}

bool husk_matrix_is_finite(HuskMatrix matrix)
{
    for (size_t i = 0; i < husk_matrix_count(matrix); i++) {
        if (!isfinite(matrix.at[i]))
            return false;
    }
    return true;
}

void husk_matrix_multiply(HuskMatrix out, HuskMatrix left, enum CBLAS_TRANSPOSE left_order,
                          HuskMatrix right, enum CBLAS_TRANSPOSE right_order)
{
    cblas_dgemm(CblasColMajor, left_order, right_order, out.rows, out.columns,
                left_order == CblasNoTrans ? left.columns : left.rows, 1, left.at, left.rows,
                right.at, right.rows, 0, out.at, out.rows);
}

bool husk_matrix_refuse(const HuskMatrixJob *job, const char *who, const char *complaint, ...)
{
    char which[80] = "the matrix";
    char text[256];
    va_list values;

    if (job->count > 1) {
        snprintf(which, sizeof which, "matrix %" PRId64 " of the %" PRId64 " in the batch",
                 job->index, job->count);
    }
    va_start(values, complaint);
    vsnprintf(text, sizeof text, complaint, values);
    va_end(values);
    return husk_fail_on(job->call->in[0], HUSK_ERROR_LINALG, NULL, "%s: %s %s", who, which, text);
}

/* Starts @walk down the columns of each matrix of @tensor, broadcast to @stack. Returns room for
 * one of them. */
static HuskMatrix start_walk(HuskWalk *walk, const HuskTensor *tensor, HuskInts stack)
{
    const HuskSize *last_two = tensor->sizes + tensor->ndim - 2;
    int order[HUSK_MAX_DIMS + 2];
    HuskSizes sizes;

    husk_sizes_set(&sizes, stack);
    husk_sizes_extend(&sizes, last_two, 2);
    for (int dim = 0; dim < stack.count; dim++)
        order[dim] = dim;
    order[stack.count] = stack.count + 1;
    order[stack.count + 1] = stack.count;
    husk_walk_start(walk, tensor, husk_ints(&sizes), order);
    return husk_matrix_zeros((int)last_two[0], (int)last_two[1]);
}

static void read_next(HuskWalk *walk, HuskMatrix matrix)
{
    size_t count = husk_matrix_count(matrix);
    const void *elements = husk_walk_read(walk, HUSK_FLOAT64, matrix.at, (int64_t)count);

    if (elements != matrix.at)
        memcpy(matrix.at, elements, count * sizeof(double));
}

static bool run_one(const HuskRoutine *routine, const HuskMatrixJob *job, HuskWalk inputs[2])
{
    HUSK_SCOPE(scope);

    husk_matrix_fill(job->out, 0);
    if (husk_matrix_count(job->a) == 0) {
        for (int i = 0; i < job->out.rows && i < job->out.columns; i++)
            AT(job->out, i, i) = routine->of_empty;
        return true;
    }
    read_next(&inputs[0], job->a);
    if (job->b.at)
        read_next(&inputs[1], job->b);
    return routine->run(job);
}

static bool fits_lapack(const HuskTensor *tensor)
{
    return tensor->sizes[tensor->ndim - 2] < INT32_MAX / 4 &&
           tensor->sizes[tensor->ndim - 1] < INT32_MAX / 4;
}

bool husk_kernel_lapack(const HuskCall *call)
{
    const HuskRoutine *routine = call->op->loops;
    const HuskTensor *out = call->out;
    HuskInts stack = {out->sizes, out->ndim - (routine->gives_number ? 0 : 2)};
    HuskMatrixJob job = {.call = call, .count = husk_size_product(stack.items, stack.count)};
    HuskWalk inputs[2], output;

    if (husk_numel(out) == 0)
        return true;
    if (!fits_lapack(call->in[0]) || !fits_lapack(call->in[call->n_in - 1]))
        return husk_fail_shape("%s: LAPACK cannot take a matrix so large", call->op->name);
    job.a = start_walk(&inputs[0], call->in[0], stack);
    if (call->n_in > 1)
        job.b = start_walk(&inputs[1], call->in[1], stack);
    if (routine->gives_number) {
        husk_walk_start(&output, out, stack, NULL);
        job.out = husk_matrix_zeros(1, 1);
    } else {
        job.out = start_walk(&output, out, stack);
    }
    for (; !husk_thread.failed && job.index < job.count; job.index++) {
        if (run_one(routine, &job, inputs))
            husk_walk_write(&output, HUSK_FLOAT64, job.out.at, (int64_t)husk_matrix_count(job.out));
    }
    return !husk_thread.failed;
}
