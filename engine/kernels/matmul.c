#include "engine/kernels/matmul.h"

#include <cblas.h>
#include <string.h>

#include "engine/core/error.h"
#include "engine/kernels/walk.h"

/* One matrix of a stack. Strides count elements. */
typedef struct {
    const char *data;
    int64_t rows, columns;
    int64_t row_stride, column_stride;
} Matrix;

static Matrix matrix_of(const HuskTensor *tensor, bool on_left)
{
    const HuskSize *sizes = tensor->sizes + tensor->ndim;
    const HuskSize *strides = husk_strides(tensor) + tensor->ndim;
    const char *data = husk_data(tensor);

    if (tensor->ndim >= 2)
        return (Matrix){data, sizes[-2], sizes[-1], strides[-2], strides[-1]};
    if (on_left)
        return (Matrix){data, 1, sizes[-1], 0, strides[-1]};
    return (Matrix){data, sizes[-1], 1, strides[-1], 0};
}

/* The leading dimension with which BLAS reads @matrix row by row; 0 if it cannot. */
static int64_t row_major_stride(Matrix matrix)
{
    if (matrix.columns > 1 && matrix.column_stride != 1)
        return 0;
    if (matrix.rows == 1)
        return matrix.columns;
    return matrix.row_stride >= matrix.columns && matrix.row_stride <= INT32_MAX ? matrix.row_stride
                                                                                 : 0;
}

static int64_t column_major_stride(Matrix matrix)
{
    return row_major_stride(
        (Matrix){NULL, matrix.columns, matrix.rows, matrix.column_stride, matrix.row_stride});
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
    Matrix matrix = matrix_of(tensor, on_left);

    return row_major_stride(matrix) || column_major_stride(matrix) ? tensor
                                                                   : contiguous_copy(tensor);
}

#define MULTIPLY_PLAINLY(T)                                                 \
    for (int64_t i = 0; i < a.rows; i++) {                                  \
        for (int64_t j = 0; j < b.columns; j++) {                           \
            const T *left = (const T *)a.data + i * a.row_stride;           \
            const T *right = (const T *)b.data + j * b.column_stride;       \
            T sum = 0;                                                      \
                                                                            \
            for (int64_t k = 0; k < a.columns; k++)                         \
                sum += left[k * a.column_stride] * right[k * b.row_stride]; \
            ((T *)out)[i * b.columns + j] = sum;                            \
        }                                                                   \
    }

static void multiply_floats(HuskDType dtype, void *out, Matrix a, Matrix b)
{
    int m = (int)a.rows, n = (int)b.columns, k = (int)a.columns;
    enum CBLAS_TRANSPOSE a_order = row_major_stride(a) ? CblasNoTrans : CblasTrans;
    enum CBLAS_TRANSPOSE b_order = row_major_stride(b) ? CblasNoTrans : CblasTrans;
    int lda = (int)(a_order == CblasNoTrans ? row_major_stride(a) : column_major_stride(a));
    int ldb = (int)(b_order == CblasNoTrans ? row_major_stride(b) : column_major_stride(b));

    if (dtype == HUSK_FLOAT32) {
        cblas_sgemm(CblasRowMajor, a_order, b_order, m, n, k, 1, (const float *)a.data, lda,
                    (const float *)b.data, ldb, 0, out, n);
    } else {
        cblas_dgemm(CblasRowMajor, a_order, b_order, m, n, k, 1, (const double *)a.data, lda,
                    (const double *)b.data, ldb, 0, out, n);
    }
}

static void multiply(HuskDType dtype, void *out, Matrix a, Matrix b)
{
    if (husk_is_float(dtype)) {
        multiply_floats(dtype, out, a, b);
    } else if (dtype == HUSK_INT32) {
        MULTIPLY_PLAINLY(int32_t)
    } else {
        MULTIPLY_PLAINLY(int64_t)
    }
}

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

    Matrix a = matrix_of(left, true);
    Matrix b = matrix_of(right, false);
    HuskInts stack = {out->sizes, tall ? 0 : out->ndim - (left->ndim > 1) - (right->ndim > 1)};

    if (tall)
        a = (Matrix){a.data, husk_numel(left) / a.columns, a.columns, a.columns, 1};
    if (a.rows > INT32_MAX || a.columns > INT32_MAX || b.columns > INT32_MAX)
        return husk_fail_shape("%s: a matrix has at most 2^31 - 1 rows or columns", call->op->name);

    size_t bytes_each = (size_t)(a.rows * b.columns) * husk_dtype_size(out->dtype);
    for (int64_t i = 0; i < husk_size_product(stack.items, stack.count); i++) {
        Matrix next_a = a;
        Matrix next_b = b;

        next_a.data += stack_offset(left, stack, i);
        next_b.data += stack_offset(right, stack, i);
        multiply(out->dtype, (char *)husk_data(out) + (size_t)i * bytes_each, next_a, next_b);
    }
    return true;
}
