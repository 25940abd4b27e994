#include "engine/kernels/matmul.h"

#include <cblas.h>
#include <string.h>

#include "engine/core/error.h"
#include "engine/kernels/parallel.h"
#include "engine/kernels/small-products.h"
#include "engine/kernels/walk.h"

/* The matrices of @tensor along the last axis of its stack. */
static HuskMatrices matrices_of(const HuskTensor *tensor, bool on_left)
{
    const HuskSize *sizes = tensor->sizes + tensor->ndim;
    const HuskSize *strides = husk_strides(tensor) + tensor->ndim;
    const char *data = husk_data(tensor);
    int64_t spacing = tensor->ndim > 2 && sizes[-3] > 1 ? strides[-3] : 0;

    if (tensor->ndim >= 2)
        return (HuskMatrices){data, sizes[-2], sizes[-1], strides[-2], strides[-1], spacing};
    if (on_left)
        return (HuskMatrices){data, 1, sizes[-1], 0, strides[-1], 0};
    return (HuskMatrices){data, sizes[-1], 1, strides[-1], 0, 0};
}

/* ---- BLAS ---- */

/* The leading dimension with which BLAS reads @matrix row by row; 0 if it cannot. */
static int64_t row_major_stride(HuskMatrices matrix)
{
    if (matrix.columns > 1 && matrix.column_stride != 1)
        return 0;
    if (matrix.rows == 1)
        return matrix.columns;
    return matrix.row_stride >= matrix.columns && matrix.row_stride <= INT32_MAX ? matrix.row_stride
                                                                                 : 0;
}

static HuskMatrices transposed(HuskMatrices m)
{
    return (HuskMatrices){m.data, m.columns, m.rows, m.column_stride, m.row_stride, m.spacing};
}

static const HuskTensor *contiguous_copy(const HuskTensor *tensor)
{
    HuskTensor *copy = husk_tensor_empty(tensor->dtype, husk_sizes_of(tensor));

    if (copy)
        husk_copy_into(copy, tensor);
    return copy;
}

static const HuskTensor *readable_by_blas(const HuskTensor *tensor, bool on_left)
{
    HuskMatrices matrix = matrices_of(tensor, on_left);

    return row_major_stride(matrix) || row_major_stride(transposed(matrix))
               ? tensor
               : contiguous_copy(tensor);
}

static enum CBLAS_TRANSPOSE order_of(HuskMatrices matrix)
{
    return row_major_stride(matrix) ? CblasNoTrans : CblasTrans;
}

static int leading_dimension(HuskMatrices matrix)
{
    return (int)row_major_stride(order_of(matrix) == CblasNoTrans ? matrix : transposed(matrix));
}

static void multiply_matrices(HuskDType dtype, void *out, int out_stride, HuskMatrices a,
                              HuskMatrices b)
{
    int m = (int)a.rows, n = (int)b.columns, k = (int)a.columns;
    int lda = leading_dimension(a), ldb = leading_dimension(b);

    if (dtype == HUSK_FLOAT32) {
        cblas_sgemm(CblasRowMajor, order_of(a), order_of(b), m, n, k, 1, (const float *)a.data, lda,
                    (const float *)b.data, ldb, 0, out, out_stride);
    } else {
        cblas_dgemm(CblasRowMajor, order_of(a), order_of(b), m, n, k, 1, (const double *)a.data,
                    lda, (const double *)b.data, ldb, 0, out, out_stride);
    }
}

/* Unlike gemm, gemv does not first copy the matrix that it reads only once. */
static void multiply_column(HuskDType dtype, void *out, HuskMatrices a, HuskMatrices column)
{
    HuskMatrices stored = order_of(a) == CblasNoTrans ? a : transposed(a);
    int m = (int)stored.rows, n = (int)stored.columns;
    int step = column.rows > 1 ? (int)column.row_stride : 1;

    /* It scales what is in @out, and a NaN there would survive. */
    memset(out, 0, (size_t)a.rows * husk_dtype_size(dtype));
    if (dtype == HUSK_FLOAT32) {
        cblas_sgemv(CblasRowMajor, order_of(a), m, n, 1, (const float *)a.data,
                    leading_dimension(a), (const float *)column.data, step, 1, out, 1);
    } else {
        cblas_dgemv(CblasRowMajor, order_of(a), m, n, 1, (const double *)a.data,
                    leading_dimension(a), (const double *)column.data, step, 1, out, 1);
    }
}

static void multiply_by_blas(HuskDType dtype, void *out, int64_t out_stride, HuskMatrices a,
                             HuskMatrices b)
{
    if (out_stride == 1)
        multiply_column(dtype, out, a, b);
    else if (a.rows == 1)
        multiply_column(dtype, out, transposed(b), transposed(a));
    else
        multiply_matrices(dtype, out, (int)out_stride, a, b);
}

/* ---- Stacks ---- */

typedef struct {
    const HuskTensor *left, *right, *out;
    HuskInts stack; /* of the result */
    HuskMatrices a, b;
    HuskProductLoop loop; /* NULL for BLAS */
    int n_bands;          /* that each product is cut into, for threads to share */
} Products;

/* Where matrix number @index of the result's stack, of shape @stack, finds its operand. */
static int64_t stack_offset(const HuskTensor *operand, HuskInts stack, int64_t index)
{
    int64_t offset = 0;

    for (int dim = stack.count - 1; operand->ndim > 2 && dim >= 0; dim--) {
        offset += index % stack.items[dim] * husk_broadcast_stride(operand, stack.count + 2, dim);
        index /= stack.items[dim];
    }
    return offset * (int64_t)husk_dtype_size(operand->dtype);
}

/* Sets the factors of product number @index, and returns where it goes. */
static char *locate(const Products *all, int64_t index, HuskMatrices *a, HuskMatrices *b)
{
    int64_t item = (int64_t)husk_dtype_size(all->out->dtype);

    *a = all->a;
    *b = all->b;
    a->data += stack_offset(all->left, all->stack, index);
    b->data += stack_offset(all->right, all->stack, index);
    return (char *)husk_data(all->out) + index * a->rows * b->columns * item;
}

static void loop_over_blas(HuskDType dtype, char *out, HuskMatrices a, HuskMatrices b,
                           int64_t count)
{
    int64_t item = (int64_t)husk_dtype_size(dtype);

    for (int64_t i = 0; i < count; i++) {
        multiply_by_blas(dtype, out + i * a.rows * b.columns * item, b.columns, a, b);
        a.data += a.spacing * item;
        b.data += b.spacing * item;
    }
}

static void multiply_whole(const void *context, int64_t first, int64_t end, int worker)
{
    const Products *all = context;
    int64_t line = all->stack.count ? all->stack.items[all->stack.count - 1] : 1;

    while (first < end) {
        int64_t count = husk_size_min(line - first % line, end - first);
        HuskMatrices a, b;
        char *out = locate(all, first, &a, &b);

        if (all->loop)
            all->loop(out, &a, &b, count);
        else
            loop_over_blas(all->out->dtype, out, a, b, count);
        first += count;
    }
}

/* Narrows @matrix to band @band of its rows, and returns the first of them. */
static int64_t keep_band(HuskMatrices *matrix, int64_t band, const Products *all)
{
    int64_t first = matrix->rows * band / all->n_bands;

    matrix->rows = matrix->rows * (band + 1) / all->n_bands - first;
    matrix->data += first * matrix->row_stride * (int64_t)husk_dtype_size(all->out->dtype);
    return first;
}

/* Bands cut the longer side of a product, so that each reads only the smaller factor whole. */
static void multiply_bands(const void *context, int64_t first, int64_t end, int worker)
{
    const Products *all = context;
    int64_t item = (int64_t)husk_dtype_size(all->out->dtype);

    for (int64_t i = first; i < end; i++) {
        HuskMatrices a, b;
        char *out = locate(all, i / all->n_bands, &a, &b);

        if (a.rows >= b.columns) {
            out += keep_band(&a, i % all->n_bands, all) * b.columns * item;
        } else {
            b = transposed(b);
            out += keep_band(&b, i % all->n_bands, all) * item;
            b = transposed(b);
        }
        multiply_by_blas(all->out->dtype, out, all->b.columns, a, b);
    }
}

static void multiply_all(Products *all)
{
    enum {
        MULTIPLIES_PER_COST = 64,
        ELEMENTS_PER_COST = 8,
    };
    int64_t rows = all->a.rows, depth = all->a.columns, columns = all->b.columns;
    int64_t count = husk_size_product(all->stack.items, all->stack.count);
    int64_t elements = rows * depth + depth * columns + rows * columns;
    int64_t cost =
        husk_size_mul(rows * columns, depth) / MULTIPLIES_PER_COST + elements / ELEMENTS_PER_COST;
    int64_t most_bands = all->loop ? 1 : husk_size_max(rows, columns);
    int workers = husk_workers_for(count * most_bands, cost / most_bands + 1);

    all->n_bands = (int)((workers + count - 1) / count);
    husk_parallel(workers, count * all->n_bands, all->n_bands > 1 ? multiply_bands : multiply_whole,
                  all);
}

bool husk_kernel_matmul(const HuskCall *call)
{
    const HuskTensor *left = call->in[0];
    const HuskTensor *right = call->in[1];
    HuskTensor *out = call->out;

    if (husk_numel(left) == 0 || husk_numel(right) == 0) {
        memset(husk_data(out), 0, out->storage->bytes);
        return true;
    }

    /* A stack times one matrix is one tall product. */
    bool tall = left->ndim > 2 && right->ndim <= 2;
    left = tall && !husk_is_contiguous(left) ? contiguous_copy(left) : readable_by_blas(left, true);
    right = readable_by_blas(right, false);
    if (!left || !right)
        return false;

    HuskInts stack = {out->sizes, tall ? 0 : out->ndim - (left->ndim > 1) - (right->ndim > 1)};
    HuskMatrices a = matrices_of(left, true);
    HuskMatrices b = matrices_of(right, false);

    if (tall)
        a = (HuskMatrices){a.data, husk_numel(left) / a.columns, a.columns, a.columns, 1, 0};
    if (a.rows > INT32_MAX || a.columns > INT32_MAX || b.columns > INT32_MAX)
        return husk_fail_shape("%s: a matrix has at most 2^31 - 1 rows or columns", call->op->name);

    multiply_all(
        &(Products){left, right, out, stack, a, b, husk_small_product_loop(out->dtype, &a, &b), 1});
    return true;
}
