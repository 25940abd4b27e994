#include "engine/ops/linalg/matrices.h"

bool husk_require_matrices(const HuskCall *call, int i)
{
    return husk_require_ndim(call, i, 2, HUSK_MAX_DIMS) && husk_require_float(call, i);
}

bool husk_require_square(const HuskCall *call, int i)
{
    HuskTensor *tensor = call->in[i];

    if (!husk_require_matrices(call, i))
        return false;
    return husk_size_eq(husk_rows(tensor), husk_columns(tensor)) ||
           husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                        "%s needs square matrices, not %s", call->op->name, husk_show(tensor).text);
}

bool husk_require_one_dtype(const HuskCall *call)
{
    for (int i = 1; i < call->n_in; i++) {
        if (!call->in[i]->is_number && call->in[i]->dtype != call->in[0]->dtype) {
            return husk_fail_dtype("%s needs tensors of one dtype, not %s and %s. Convert one with "
                                   ".to()",
                                   call->op->name, husk_show(call->in[0]).text,
                                   husk_show(call->in[i]).text);
        }
    }
    return true;
}

bool husk_require_system(const HuskCall *call, const HuskTensor *a, const HuskTensor *b)
{
    HuskSizes stack;

    if (!a || !b || !husk_require_one_dtype(call))
        return false;
    husk_sizes_set(&stack, husk_stack_of(a));
    if (b->ndim >= 2 && husk_size_eq(husk_rows(a), husk_rows(b)) &&
        husk_broadcast(&stack, husk_stack_of(b)))
        return true;
    return husk_fail_shape("%s: %s and %s do not make a system of equations; each equation needs "
                           "a right side, and the stacks must broadcast",
                           call->op->name, husk_show(call->in[0]).text,
                           husk_show(call->in[1]).text);
}

bool husk_holds_vectors(const HuskTensor *a, const HuskTensor *b)
{
    return b->ndim == 1 || husk_sizes_eq(husk_sizes_of(b), (HuskInts){a->sizes, a->ndim - 1});
}

bool husk_shape_matrices(const HuskCall *call, HuskSize rows, HuskSize columns, HuskShape *shape)
{
    shape->dtype = call->in[0]->dtype;
    husk_sizes_set(&shape->sizes, husk_stack_of(call->in[0]));
    husk_broadcast(&shape->sizes, husk_stack_of(call->in[call->n_in - 1]));
    husk_sizes_push(&shape->sizes, rows);
    husk_sizes_push(&shape->sizes, columns);
    return true;
}

bool husk_shape_square(const HuskCall *call, HuskShape *shape)
{
    return husk_require_square(call, 0) &&
           husk_shape_matrices(call, husk_rows(call->in[0]), husk_rows(call->in[0]), shape);
}

bool husk_shape_number_each(const HuskCall *call, HuskShape *shape)
{
    shape->dtype = call->in[0]->dtype;
    husk_sizes_set(&shape->sizes, husk_stack_of(call->in[0]));
    return husk_require_square(call, 0);
}

HuskTensor *husk_batch_stacks(HuskBatch *batch)
{
    const HuskCall *call = batch->call;
    int ndim = (int)husk_size_max(call->in[0]->ndim, call->in[call->n_in - 1]->ndim);

    for (int i = 0; i < call->n_in; i++)
        batch->in[i] = husk_batch_aligned(batch, i, ndim);
    return husk_descend_with(call, batch->in);
}

HuskTensor *husk_transposed(HuskTensor *matrices)
{
    return husk_transpose(matrices, -1, -2);
}

HuskTensor *husk_lower_triangle(HuskTensor *matrices, int64_t diagonal)
{
    return husk_call(&husk_op_tril, HUSK_TENSORS(matrices), &(HuskArg){.integer = diagonal});
}

HuskTensor *husk_upper_triangle(HuskTensor *matrices, int64_t diagonal)
{
    return husk_call(&husk_op_triu, HUSK_TENSORS(matrices), &(HuskArg){.integer = diagonal});
}

HuskTensor *husk_first_columns(HuskTensor *matrices, HuskSize count)
{
    if (!matrices || husk_size_eq(husk_columns(matrices), count))
        return matrices;
    return husk_slice(matrices, -1, 0, count, 1);
}

HuskTensor *husk_per_matrix(HuskTensor *numbers)
{
    if (!numbers || numbers->ndim == 0)
        return numbers;
    return husk_unsqueeze(husk_unsqueeze(numbers, -1), -1);
}

HuskTensor *husk_overlap(HuskTensor *a, HuskTensor *b)
{
    return husk_sum(husk_mul(a, b), HUSK_INTS(-2, -1), false);
}

HuskTensor *husk_matmul3(HuskTensor *a, HuskTensor *b, HuskTensor *c)
{
    return husk_matmul(husk_matmul(a, b), c);
}
