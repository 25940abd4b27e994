/* Indexing by tensors, as in x[rows, :, mask].
 * The indexed axes merge into one, which is gathered. */
#include "engine/core/inspect.h"
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"
#include "engine/transforms/capture.h"
#include "engine/wrappers/fake.h"

/* How many there are becomes a symbol. */
static HuskTensor *open_positions(const HuskCall *call, HuskTensor *fake)
{
    HuskSize count =
        husk_data_symbol(husk_shape_env_for(fake), HUSK_INT64, (HuskRange){0, INT64_MAX});
    HuskTensor *positions =
        husk_tensor_make_fake(husk_tensor_without_data(HUSK_INT64, HUSK_INTS(count, fake->ndim)));

    if (positions)
        husk_capture_counting(&(HuskCall){call->op, call->signature, &fake, .n_in = 1}, positions);
    return husk_lift_fresh(positions);
}

/* The shape of the result depends on values, so those are read here and no level is asked. */
static HuskTensor *compose_nonzero(HuskCall *call)
{
    HuskTensor *fake = husk_open_to_reading(call->in[0]);

    if (fake)
        return open_positions(call, fake);
    if (husk_fake_mode_of(call->in[0]) && !husk_is_faking()) {
        husk_error_format_as(
            "DynamicOutputShapeException", HUSK_DATA_DEPENDENT, call->in[0],
            "the shape of nonzero, or of indexing by a mask, depends on the values "
            "of %s, which is fake and has none. Give its mode a shape_env",
            husk_show(call->in[0]).text);
        return NULL;
    }

    HuskTensor *plain = husk_snapshot_of(call->in[0], "nonzero, or indexing by a mask,");
    bool *is_set = plain ? HUSK_SCRATCH(bool, husk_numel(plain)) : NULL;
    HuskSize count = 0;

    if (!is_set)
        return NULL;
    husk_copy_out(plain, HUSK_BOOL, is_set);
    for (HuskSize i = 0; i < husk_numel(plain); i++)
        count += is_set[i];

    HuskTensor *positions = husk_tensor_empty(HUSK_INT64, HUSK_INTS(count, plain->ndim));
    int64_t *row = positions ? husk_data(positions) : NULL;

    for (HuskSize i = 0; row && i < husk_numel(plain); i++) {
        if (!is_set[i])
            continue;
        for (HuskSize dim = plain->ndim - 1, rest = i; dim >= 0; rest /= plain->sizes[dim--])
            row[dim] = rest % plain->sizes[dim];
        row += plain->ndim;
    }
    if (positions)
        husk_capture_fixing_shape(&(HuskCall){call->op, call->signature, &plain, .n_in = 1},
                                  positions);
    return husk_lift_fresh(positions);
}
HUSK_COMPOSITE(nonzero, nonzero, "Tensor self");

static HuskTensor *compose_argwhere(HuskCall *call)
{
    return husk_nonzero(call->in[0]);
}
HUSK_COMPOSITE(argwhere, argwhere, "Tensor self");

static HuskTensor *compose_where_true(HuskCall *call)
{
    HuskTensor *mask = call->in[0]->ndim ? call->in[0] : husk_unsqueeze(call->in[0], 0);
    HuskTensor *positions = husk_nonzero(mask);
    HuskTensor *columns[HUSK_MAX_DIMS];

    for (int dim = 0; positions && dim < mask->ndim; dim++)
        columns[dim] = husk_select(positions, 1, dim);
    return positions ? husk_return_many(call, (HuskTensors){columns, mask->ndim}) : NULL;
}
HUSK_COMPOSITE_MANY(where_true, where, "Tensor condition", "Tensor[]");

/* Which elements some index tensors pick. */
typedef struct {
    HuskSizes dims; /* the indexed axes */
    HuskTensor
        *rows; /* positions in those axes merged, in the shape that the indices broadcast to */
    int place; /* where that shape goes in the result */
    HuskSizes placed;   /* the indexed axes, once they are side by side there */
    HuskTensor *lined;  /* the tensor, with them so */
    HuskTensor *merged; /* and with them merged */
    HuskSizes result;
} Picked;

static void pick_on_axis(Picked *picked, const HuskTensor *self, int dim, HuskTensor *index)
{
    HuskSize size = self->sizes[dim];
    HuskTensor *checked = husk_check_index(
        husk_to(index, HUSK_INT64), husk_integer(husk_size_sub(0, size)), husk_integer(size));
    HuskSizes sizes;

    if (!checked)
        return;
    husk_sizes_push(&picked->dims, dim);
    if (!picked->rows) {
        picked->rows = checked;
        return;
    }
    husk_sizes_set(&sizes, husk_sizes_of(picked->rows));
    if (!husk_broadcast(&sizes, husk_sizes_of(index))) {
        husk_error_format(HUSK_ERROR_INDEX, HUSK_SHAPE_MISMATCH, index,
                          "indices of the shapes %s and %s do not broadcast",
                          husk_show_ints(husk_sizes_of(picked->rows)).text,
                          husk_show_ints(husk_sizes_of(index)).text);
    }
    picked->rows = husk_add(husk_mul(picked->rows, husk_integer(size)), checked);
}

static bool require_mask_fits(const HuskTensor *self, int dim, HuskTensor *mask)
{
    return (mask->ndim > 0 &&
            husk_sizes_eq(husk_sizes_of(mask), (HuskInts){self->sizes + dim, mask->ndim})) ||
           husk_fail_on(mask, HUSK_ERROR_INDEX, HUSK_SHAPE_MISMATCH,
                        "the mask %s does not match %s from dimension %d on", husk_show(mask).text,
                        husk_show(self).text, dim);
}

static void pick_by_mask(Picked *picked, HuskTensor *self, int dim, HuskTensor *mask)
{
    HuskTensor *positions = require_mask_fits(self, dim, mask) ? husk_nonzero(mask) : NULL;

    for (int i = 0; positions && i < mask->ndim; i++)
        pick_on_axis(picked, self, dim + i, husk_select(positions, 1, i));
}

static bool pick_all(Picked *picked, HuskTensor *self, HuskTensors indices)
{
    int dim = 0;

    for (int i = 0; i < indices.count && !husk_thread.failed; i++) {
        HuskTensor *index = indices.items[i];
        bool is_mask = !husk_is_none(index) && index->dtype == HUSK_BOOL;
        int n_axes = is_mask ? index->ndim : 1;

        if (dim + n_axes > self->ndim) {
            return husk_fail_on(self, HUSK_ERROR_INDEX, HUSK_BAD_INDEX, "too many indices for %s",
                                husk_show(self).text);
        }
        if (husk_is_float(index->dtype)) {
            return husk_fail_on(index, HUSK_ERROR_INDEX, HUSK_DTYPE_MISMATCH,
                                "an index must hold integers or bools, not %s",
                                husk_show(index).text);
        }
        if (is_mask)
            pick_by_mask(picked, self, dim, index);
        else if (!husk_is_none(index))
            pick_on_axis(picked, self, dim, index);
        dim += n_axes;
    }
    if (!picked->rows)
        return husk_fail(HUSK_ERROR_INDEX, HUSK_BAD_INDEX, "no index tensor was given");
    return !husk_thread.failed;
}

/* Indexed axes that are apart go to the front. */
static bool pick(Picked *picked, HuskTensor *self, HuskTensors indices)
{
    *picked = (Picked){0};
    if (!pick_all(picked, self, indices))
        return false;

    int count = picked->dims.count;
    bool adjacent = picked->dims.items[count - 1] - picked->dims.items[0] == count - 1;

    picked->place = adjacent ? (int)picked->dims.items[0] : 0;
    for (int i = 0; i < count; i++)
        husk_sizes_push(&picked->placed, picked->place + i);
    picked->lined =
        adjacent ? self : husk_movedim(self, husk_ints(&picked->dims), husk_ints(&picked->placed));
    picked->merged = husk_flatten(picked->lined, picked->place, picked->place + count - 1);
    if (!picked->merged)
        return false;
    husk_sizes_set(&picked->result, (HuskInts){picked->merged->sizes, picked->place});
    husk_sizes_extend(&picked->result, picked->rows->sizes, picked->rows->ndim);
    husk_sizes_extend(&picked->result, picked->merged->sizes + picked->place + 1,
                      picked->merged->ndim - picked->place - 1);
    picked->rows = husk_reshape_if_needed(picked->rows, HUSK_INTS(husk_numel(picked->rows)));
    return picked->rows != NULL;
}

static HuskTensor *compose_index(HuskCall *call)
{
    Picked picked;

    if (!pick(&picked, call->in[0], (HuskTensors){call->in + 1, call->n_in - 1}))
        return NULL;
    return husk_reshape_if_needed(husk_index_select(picked.merged, picked.place, picked.rows),
                                  husk_ints(&picked.result));
}
HUSK_COMPOSITE(index, index, "Tensor self, Tensor[] indices", .home = HUSK_HIDDEN);

/* The mask among @indices, shaped to broadcast against @self, if it is the only index there. */
static HuskTensor *lone_mask(HuskTensor *self, HuskTensors indices)
{
    HuskTensor *mask = NULL;
    HuskSizes sizes;
    int dim = 0;

    for (int i = 0; i < indices.count; i++) {
        if (husk_is_none(indices.items[i]))
            continue;
        if (mask || indices.items[i]->dtype != HUSK_BOOL)
            return NULL;
        mask = indices.items[i];
        dim = i;
    }
    if (!mask || dim + mask->ndim > self->ndim || !require_mask_fits(self, dim, mask))
        return NULL;
    husk_sizes_set(&sizes, husk_sizes_of(mask));
    while (dim + sizes.count < self->ndim)
        husk_sizes_push(&sizes, 1);
    return husk_reshape_if_needed(mask, husk_ints(&sizes));
}

/* @values in the shape @sizes. As in an assignment, leading axes of size 1 may be dropped. */
static HuskTensor *fit_values(HuskTensor *values, HuskInts sizes)
{
    HuskInts own = husk_sizes_of(values);
    HuskSizes widened;

    while (own.count > sizes.count && husk_size_eq(own.items[0], 1))
        own = (HuskInts){own.items + 1, own.count - 1};
    husk_sizes_set(&widened, sizes);
    if (!husk_broadcast(&widened, own) || !husk_sizes_eq(husk_ints(&widened), sizes)) {
        return husk_fail_on(values, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "index_put: the values %s do not broadcast to the indexed shape %s",
                            husk_show(values).text, husk_show_ints(sizes).text);
    }
    values = husk_reshape_if_needed(values, own);
    return husk_sizes_eq(own, sizes) ? values : husk_expand(values, sizes);
}

static HuskTensor *put_picked(const Picked *picked, HuskTensor *values, bool accumulate)
{
    HuskSizes slices;
    HuskTensor *result;

    husk_sizes_set(&slices, husk_sizes_of(picked->merged));
    slices.items[picked->place] = husk_numel(picked->rows);
    values = fit_values(values, husk_ints(&picked->result));
    values = husk_reshape_if_needed(values, husk_ints(&slices));
    if (accumulate)
        result =
            husk_index_add(picked->merged, picked->place, picked->rows, values, husk_integer(1));
    else
        result = husk_index_copy(picked->merged, picked->place, picked->rows, values);
    result = husk_reshape_if_needed(result, husk_sizes_of(picked->lined));
    if (husk_sizes_eq(husk_ints(&picked->placed), husk_ints(&picked->dims)))
        return result;
    return husk_movedim(result, husk_ints(&picked->placed), husk_ints(&picked->dims));
}

static HuskTensor *compose_index_put(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *values = call->in[1];
    HuskTensors indices = {call->in + 2, call->n_in - 2};
    bool accumulate = call->args[0].flag;
    HuskTensor *mask = husk_numel(values) == 1 ? lone_mask(self, indices) : NULL;
    Picked picked;

    /* One value goes through a mask unread, so the mask may differ between lanes. */
    if (mask) {
        values = husk_reshape_if_needed(husk_to(values, self->dtype), HUSK_NO_INTS);
        return husk_where(mask, accumulate ? husk_add(self, values) : values, self);
    }
    if (!values->is_number && values->dtype != self->dtype) {
        return husk_fail_dtype("index_put: %s and its values %s differ in dtype. Convert them with "
                               ".to()",
                               husk_show(self).text, husk_show(values).text);
    }
    values = husk_to(values, self->dtype);
    return values && pick(&picked, self, indices) ? put_picked(&picked, values, accumulate) : NULL;
}
HUSK_COMPOSITE(index_put, index_put,
               "Tensor self, Tensor values, Tensor[] indices, bool accumulate");

static HuskTensor *compose_masked_select(HuskCall *call)
{
    HuskSizes sizes;

    if (call->in[1]->dtype != HUSK_BOOL)
        return husk_fail_dtype("masked_select: the mask must be bool");
    if (!husk_broadcast_all(&sizes, husk_inputs(call), call->op->name))
        return NULL;

    HuskTensor *values = husk_flatten(husk_expand(call->in[0], husk_ints(&sizes)), 0, -1);
    HuskTensor *mask = husk_flatten(husk_expand(call->in[1], husk_ints(&sizes)), 0, -1);
    return husk_call(&husk_op_index, HUSK_TENSORS(values, mask), NULL);
}
HUSK_COMPOSITE(masked_select, masked_select, "Tensor self, Tensor mask");

/* Each place counts the set ones before it, so the mask is not read and may differ by lane. */
static HuskTensor *compose_masked_scatter(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *source = call->in[2];
    HuskSizes sizes;

    if (call->in[1]->dtype != HUSK_BOOL || source->dtype != self->dtype) {
        return husk_fail_dtype(
            "masked_scatter: the mask %s must be bool, and the source %s have the dtype of %s",
            husk_show(call->in[1]).text, husk_show(source).text, husk_show(self).text);
    }
    if (!husk_broadcast_all(&sizes, (HuskTensors){call->in, 2}, call->op->name))
        return NULL;

    HuskTensor *mask = husk_flatten(husk_expand(call->in[1], husk_ints(&sizes)), 0, -1);
    HuskTensor *counts =
        husk_check_range(husk_cumsum(mask, 0), husk_integer(0), husk_integer(husk_numel(source)),
                         "masked_scatter: the number of elements taken from the source");
    HuskTensor *filler = husk_zeros(HUSK_INTS(1), source->dtype);
    HuskTensor *values = husk_cat(HUSK_TENSORS(filler, husk_flatten(source, 0, -1)), 0);

    return husk_where(call->in[1], husk_reshape(husk_gather(values, 0, counts), husk_ints(&sizes)),
                      self);
}
HUSK_COMPOSITE(masked_scatter, masked_scatter, "Tensor self, Tensor mask, Tensor source");

static HuskTensor *compose_take(HuskCall *call)
{
    if (call->in[1]->dtype != HUSK_INT64)
        return husk_fail_dtype("take: the index must be int64, not %s",
                               husk_show(call->in[1]).text);

    HuskTensor *flat = husk_flatten(call->in[0], 0, -1);
    return husk_call(&husk_op_index, HUSK_TENSORS(flat, call->in[1]), NULL);
}
HUSK_COMPOSITE(take, take, "Tensor self, Tensor index");
