#include "engine/ops/batching.h"

#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"

HuskTensor *husk_place_batch(HuskTensor *tensor, int from, int to, HuskSize size)
{
    HuskSizes sizes;

    if (!tensor || from == to)
        return tensor;
    if (from >= 0)
        return husk_movedim(tensor, HUSK_INTS(from), HUSK_INTS(to));
    husk_sizes_set(&sizes, (HuskInts){tensor->sizes, to});
    husk_sizes_push(&sizes, size);
    husk_sizes_extend(&sizes, tensor->sizes + to, tensor->ndim - to);
    return husk_expand(to ? husk_unsqueeze(tensor, to) : tensor, husk_ints(&sizes));
}

HuskTensor *husk_batch_front(const HuskBatch *batch, int i)
{
    return husk_place_batch(batch->in[i], batch->dims[i], 0, batch->size);
}

HuskTensor *husk_batch_aligned(const HuskBatch *batch, int i, int ndim)
{
    const HuskTensor *lane = batch->call->in[i];
    HuskSizes sizes;

    if (batch->dims[i] < 0)
        return batch->in[i];
    if (lane->ndim == ndim)
        return husk_batch_front(batch, i);
    husk_sizes_set(&sizes, HUSK_INTS(batch->size));
    for (int missing = ndim - lane->ndim; missing > 0; missing--)
        husk_sizes_push(&sizes, 1);
    husk_sizes_extend(&sizes, lane->sizes, lane->ndim);
    return husk_view(husk_batch_front(batch, i), husk_ints(&sizes));
}

static void result_sizes(const HuskBatch *batch, HuskSizes *sizes)
{
    husk_sizes_set(sizes, HUSK_INTS(batch->size));
    husk_sizes_extend(sizes, batch->shape->sizes.items, batch->shape->sizes.count);
}

HuskTensor *husk_batch_reshape(const HuskBatch *batch, HuskTensor *tensor)
{
    HuskSizes sizes;

    result_sizes(batch, &sizes);
    return husk_reshape_if_needed(tensor, husk_ints(&sizes));
}

HuskTensor *husk_batch_unary(HuskBatch *batch)
{
    batch->out_dim = batch->dims[0];
    return husk_descend_with(batch->call, batch->in);
}

/* A 0-d operand counts for less in promotion, and a batch of them is no longer 0-d. */
static void keep_promotion(HuskBatch *batch)
{
    const HuskCall *call = batch->call;
    const HuskLoops *loops = call->op->loops;
    bool gains_an_axis = false;

    for (int i = 0; i < call->n_in; i++)
        gains_an_axis |= call->in[i]->ndim == 0 && batch->dims[i] >= 0;
    if (!gains_an_axis)
        return;

    HuskDType dtype = husk_operand_dtype(call, call->in);
    if (husk_operand_dtype(call, batch->in) == dtype)
        return;
    for (int i = call->in_place ? 1 : loops->n_conditions; i < call->n_in; i++) {
        if (!batch->in[i]->is_number)
            batch->in[i] = husk_to(batch->in[i], dtype);
    }
}

HuskTensor *husk_batch_pointwise(HuskBatch *batch)
{
    for (int i = 0; i < batch->call->n_in; i++)
        batch->in[i] = husk_batch_aligned(batch, i, batch->shape->sizes.count);
    if (husk_thread.failed)
        return NULL;
    keep_promotion(batch);
    return husk_descend_with(batch->call, batch->in);
}

HuskTensor *husk_batch_scalar_or_pointwise(HuskBatch *batch)
{
    for (int i = 1; i < batch->call->n_in; i++) {
        if (!batch->in[i]->is_number)
            return husk_batch_pointwise(batch);
    }
    return husk_batch_unary(batch);
}

static HuskInts shift_dims(HuskInts dims)
{
    int64_t *shifted = HUSK_SCRATCH(int64_t, dims.count);

    for (int i = 0; shifted && i < dims.count; i++)
        shifted[i] = dims.items[i] + 1;
    return (HuskInts){shifted, dims.count};
}

HuskTensor *husk_batch_along(HuskBatch *batch)
{
    static const int64_t only_axis = 1;
    HuskCall call = *batch->call;
    HuskArg args[HUSK_MAX_PARAMETERS];
    bool needs_axis = false; /* a 0-d lane acts as one of size 1 */

    for (int i = 0; i < call.signature->count; i++) {
        const HuskParameter *parameter = &call.signature->parameters[i];

        if (husk_is_input(parameter))
            continue;

        HuskArg *arg = &args[parameter->index];
        *arg = call.args[parameter->index];
        if (parameter->type == HUSK_TYPE_DIM || parameter->type == HUSK_TYPE_DIMS)
            needs_axis = call.in[0]->ndim == 0;
        if (parameter->type == HUSK_TYPE_DIM || parameter->type == HUSK_TYPE_NEW_DIM)
            arg->integer++;
        if (parameter->type == HUSK_TYPE_DIMS)
            arg->ints = needs_axis ? (HuskInts){&only_axis, 1} : shift_dims(arg->ints);
    }
    for (int i = 0; i < call.n_in; i++) {
        if (call.in[i]->is_number)
            continue;
        batch->in[i] = husk_batch_front(batch, i);
        if (call.in[i]->ndim == 0 && needs_axis)
            batch->in[i] = husk_unsqueeze(batch->in[i], 1);
    }
    call.args = args;
    return husk_batch_reshape(batch, husk_descend_with(&call, batch->in));
}

HuskTensor *husk_batch_resized(HuskBatch *batch)
{
    HuskCall call = *batch->call;
    HuskArg args[HUSK_MAX_PARAMETERS];
    HuskSizes sizes;

    result_sizes(batch, &sizes);
    for (int i = 0; i < call.signature->count; i++) {
        const HuskParameter *parameter = &call.signature->parameters[i];

        if (parameter->type == HUSK_TYPE_INTS)
            args[parameter->index] = (HuskArg){.ints = husk_ints(&sizes)};
        else if (!husk_is_input(parameter))
            args[parameter->index] = call.args[parameter->index];
    }
    if (call.n_in > 0)
        batch->in[0] = husk_batch_front(batch, 0);
    call.args = args;
    return husk_descend_with(&call, batch->in);
}
