/* Joining tensors along an axis, and splitting them. */
#include "engine/core/view.h"
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"

static bool agree_except(const HuskTensor *a, const HuskTensor *b, int64_t free_dim)
{
    for (int dim = 0; a->ndim == b->ndim && dim < a->ndim; dim++) {
        if (dim != free_dim && !husk_size_eq(a->sizes[dim], b->sizes[dim]))
            return false;
    }
    return a->ndim == b->ndim;
}

static bool require_agreement(const HuskCall *call, int64_t free_dim)
{
    for (int i = 1; i < call->n_in; i++) {
        if (!agree_except(call->in[0], call->in[i], free_dim)) {
            return husk_fail_on(call->in[i], HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                                "%s: tensor %d is %s, which does not fit the first, %s",
                                call->op->name, i, husk_show(call->in[i]).text,
                                husk_show(call->in[0]).text);
        }
    }
    return true;
}

static bool cat_shape(const HuskCall *call, HuskShape *shape)
{
    int64_t dim = call->args[0].integer;

    if (!husk_require_ndim(call, 0, 1, HUSK_MAX_DIMS) || !require_agreement(call, dim))
        return false;
    husk_shape_same(call, shape);
    shape->dtype = husk_promote(husk_inputs(call));
    for (int i = 1; i < call->n_in; i++)
        shape->sizes.items[dim] = husk_size_add(shape->sizes.items[dim], call->in[i]->sizes[dim]);
    return true;
}

static bool cat_kernel(const HuskCall *call)
{
    const HuskSize *strides = husk_strides(call->out);
    int64_t dim = call->args[0].integer;
    HuskSize offset = 0;

    for (int i = 0; i < call->n_in && husk_numel(call->out) > 0; i++) {
        HuskTensor *place =
            husk_tensor_view(call->out, husk_sizes_of(call->in[i]), strides, offset);

        if (!place)
            return false;
        husk_copy_into(place, call->in[i]);
        offset += place->sizes[dim] * strides[dim];
    }
    return true;
}

static HuskTensor *cat_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    int64_t dim = call->args[0].integer;
    HuskSize start = 0;

    for (int i = 0; i < arg; i++)
        start = husk_size_add(start, call->in[i]->sizes[dim]);
    return husk_slice(seed, dim, start, husk_size_add(start, call->in[arg]->sizes[dim]), 1);
}

const HuskOp husk_op_cat = {
    HUSK_NAMED(cat, "Tensor[] tensors, Dim dim=0"),
    .home = HUSK_HIDDEN,
    .shape = cat_shape,
    .kernel = cat_kernel,
    .batch = husk_batch_along,
    .vjp = cat_vjp,
    .linear = true,
};

/* Scripts start a result as torch.tensor([]), which fits any shape. */
static HuskTensor *compose_cat_any(HuskCall *call)
{
    HuskTensor **kept = HUSK_SCRATCH(HuskTensor *, call->n_in);
    HuskDType dtype = husk_promote(husk_inputs(call));
    int count = 0;

    for (int i = 0; kept && i < call->n_in; i++) {
        bool is_placeholder = call->in[i]->ndim == 1 && call->in[i]->sizes[0] == 0;

        if (!is_placeholder || (count == 0 && i == call->n_in - 1))
            kept[count++] = husk_to(call->in[i], dtype);
    }
    return husk_cat((HuskTensors){kept, count}, call->args[0].integer);
}
HUSK_COMPOSITE(cat_any, cat, "Tensor[] tensors, int dim=0");

static HuskTensor *compose_stack(HuskCall *call)
{
    HuskTensor **slabs = HUSK_SCRATCH(HuskTensor *, call->n_in);
    int64_t dim = call->args[0].integer;

    if (!slabs || !require_agreement(call, -1))
        return NULL;
    for (int i = 0; i < call->n_in; i++)
        slabs[i] = husk_unsqueeze(call->in[i], dim);
    return husk_cat((HuskTensors){slabs, call->n_in}, dim);
}
HUSK_COMPOSITE(stack, stack, "Tensor[] tensors, NewDim dim=0");

/* Joins along @dim, having added axes at @new_dim until each input has @least. */
static HuskTensor *join_widened(const HuskCall *call, int least, int64_t new_dim, int64_t dim)
{
    HuskTensor **pieces = HUSK_SCRATCH(HuskTensor *, call->n_in);

    for (int i = 0; pieces && i < call->n_in; i++) {
        pieces[i] = call->in[i];
        while (pieces[i] && pieces[i]->ndim < least)
            pieces[i] = husk_unsqueeze(pieces[i], new_dim);
    }
    return pieces ? husk_call(&husk_op_cat_any, (HuskTensors){pieces, call->n_in},
                              &(HuskArg){.integer = dim})
                  : NULL;
}

static HuskTensor *compose_hstack(HuskCall *call)
{
    return join_widened(call, 1, 0, call->n_in > 0 && call->in[0]->ndim > 1);
}
HUSK_COMPOSITE(hstack, hstack, "Tensor[] tensors");

static HuskTensor *compose_vstack(HuskCall *call)
{
    return join_widened(call, 2, 0, 0);
}
HUSK_COMPOSITE(vstack, vstack, "Tensor[] tensors");

static HuskTensor *compose_column_stack(HuskCall *call)
{
    return join_widened(call, 2, -1, 1);
}
HUSK_COMPOSITE(column_stack, column_stack, "Tensor[] tensors");

/* PyTorch's autograd refuses writes to the views that these ops return. */
static HuskTensor *return_siblings(HuskCall *call, HuskTensors views)
{
    for (int i = 0; views.items && i < views.count; i++) {
        for (HuskTensor *ring = views.items[i]; ring; ring = ring->inner) {
            if (ring->view && ring->view->origin == HUSK_VIEW_ORDINARY)
                ring->view->origin = HUSK_VIEW_ONE_OF_MANY;
        }
    }
    return husk_return_many(call, views);
}

static HuskTensor **new_pieces(const HuskCall *call, HuskSize count)
{
    if (!husk_require_ndim(call, 0, 1, HUSK_MAX_DIMS))
        return NULL;
    if (count > INT32_MAX)
        return husk_fail_shape("%s: that makes too many pieces", call->op->name);
    return HUSK_SCRATCH(HuskTensor *, count);
}

static HuskTensor *compose_unbind(HuskCall *call)
{
    int64_t dim = call->args[0].integer;
    HuskSize count = husk_size_fix(husk_size_at(call->in[0], dim));
    HuskTensor **pieces = husk_require_axis(call) ? new_pieces(call, count) : NULL;

    for (HuskSize i = 0; pieces && i < count; i++)
        pieces[i] = husk_select(call->in[0], dim, i);
    return pieces ? return_siblings(call, (HuskTensors){pieces, (int)count}) : NULL;
}
HUSK_COMPOSITE_MANY(unbind, unbind, "Tensor self, Dim dim=0", "Tensor[]");

static HuskSize count_parts(HuskSize size, HuskSize length)
{
    return husk_size_add(husk_size_div(husk_size_sub(size, 1), length), 1);
}

static HuskTensor *split_evenly(HuskCall *call, HuskSize length)
{
    int64_t dim = call->args[1].integer;
    HuskSize size = husk_size_at(call->in[0], dim);

    if (!husk_size_fits(size != 0, length))
        return husk_fail_shape("%s needs a positive number of elements or chunks", call->op->name);

    HuskSize count = length && size ? husk_size_fix(count_parts(size, length)) : 1;
    HuskTensor **pieces = new_pieces(call, count);

    for (HuskSize i = 0; pieces && i < count; i++) {
        HuskSize end = i + 1 < count ? husk_size_mul(i + 1, length) : size;

        pieces[i] = husk_slice(call->in[0], dim, husk_size_mul(i, length), end, 1);
    }
    return pieces ? return_siblings(call, (HuskTensors){pieces, (int)count}) : NULL;
}

static HuskTensor *compose_split(HuskCall *call)
{
    return split_evenly(call, call->args[0].integer);
}
HUSK_COMPOSITE_MANY(split, split, "Tensor self, int split_size, Dim dim=0", "Tensor[]");

/* The first pieces are one longer than the rest, where the size does not divide. */
static HuskTensor *split_into(HuskCall *call, HuskSize count, int64_t dim)
{
    HuskSize size = husk_size_at(call->in[0], dim);

    if (count <= 0)
        return husk_fail_shape("%s needs a positive number of pieces", call->op->name);

    HuskTensor **pieces = new_pieces(call, count);
    for (HuskSize i = 0, start = 0; pieces && i < count; i++) {
        HuskSize end = husk_size_add(husk_size_mul(i + 1, husk_size_div(size, count)),
                                     husk_size_min(i + 1, husk_size_mod(size, count)));

        pieces[i] = husk_slice(call->in[0], dim, start, end, 1);
        start = end;
    }
    return pieces ? husk_return_many(call, (HuskTensors){pieces, (int)count}) : NULL;
}

static HuskTensor *split_at(HuskCall *call, HuskInts cuts, int64_t dim)
{
    HuskTensor **pieces = new_pieces(call, cuts.count + 1);

    for (int i = 0; pieces && i <= cuts.count; i++) {
        pieces[i] = husk_slice(call->in[0], dim, i ? cuts.items[i - 1] : 0,
                               i < cuts.count ? cuts.items[i] : INT64_MAX, 1);
    }
    return pieces ? husk_return_many(call, (HuskTensors){pieces, cuts.count + 1}) : NULL;
}

static HuskTensor *compose_tensor_split(HuskCall *call)
{
    return split_into(call, call->args[0].integer, call->args[1].integer);
}
HUSK_COMPOSITE_MANY(tensor_split, tensor_split, "Tensor self, int sections, Dim dim=0", "Tensor[]");

static HuskTensor *compose_tensor_split_at(HuskCall *call)
{
    return split_at(call, call->args[0].ints, call->args[1].integer);
}
HUSK_COMPOSITE_MANY(tensor_split_at, tensor_split, "Tensor self, int[] indices, Dim dim=0",
                    "Tensor[]");

static HuskTensor *compose_chunk(HuskCall *call)
{
    HuskSize size = husk_size_at(call->in[0], call->args[1].integer);
    HuskSize chunks = call->args[0].integer;

    if (husk_size_eq(size, 0))
        return compose_tensor_split(call);
    return split_evenly(call, chunks > 0 ? count_parts(size, chunks) : 0);
}
HUSK_COMPOSITE_MANY(chunk, chunk, "Tensor self, int chunks, Dim dim=0", "Tensor[]");

static HuskTensor *compose_split_sizes(HuskCall *call)
{
    HuskInts lengths = call->args[0].ints;
    int64_t dim = call->args[1].integer;
    HuskTensor **pieces = new_pieces(call, lengths.count);
    HuskSize start = 0;

    for (int i = 0; pieces && i < lengths.count && !husk_thread.failed; i++) {
        pieces[i] = husk_narrow(call->in[0], dim, start, lengths.items[i]);
        start = husk_size_add(start, lengths.items[i]);
    }
    if (husk_thread.failed || !husk_size_eq(start, call->in[0]->sizes[dim])) {
        return husk_fail_shape("split: %s does not add up to dimension %" PRId64 " of %s",
                               husk_show_ints(lengths).text, dim, husk_show(call->in[0]).text);
    }
    return return_siblings(call, (HuskTensors){pieces, lengths.count});
}
HUSK_COMPOSITE_MANY(split_sizes, split, "Tensor self, int[] split_size, Dim dim=0", "Tensor[]");

const HuskOp husk_op_split_with_sizes = {
    .name = "split_with_sizes",
    .signature = "(Tensor self, int[] split_sizes, Dim dim=0) -> Tensor[]",
    .compose = compose_split_sizes,
};
