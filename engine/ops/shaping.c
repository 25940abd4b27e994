/* Composites that rearrange or repeat a tensor. */
#include "engine/ops/family.h"

static HuskTensor *compose_movedim(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskInts from = call->args[0].ints;
    HuskInts to = call->args[1].ints;
    uint64_t moved = husk_dim_mask(from);
    uint64_t taken = husk_dim_mask(to);
    int64_t order[HUSK_MAX_DIMS];

    if (from.count != to.count) {
        return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                         "movedim: source and destination differ in length");
    }
    for (int i = 0; i < from.count; i++)
        order[to.items[i]] = from.items[i];
    for (int place = 0, dim = 0; place < self->ndim; place++) {
        if (husk_has_dim(taken, place))
            continue;
        while (husk_has_dim(moved, dim))
            dim++;
        order[place] = dim++;
    }
    return husk_permute(self, (HuskInts){order, self->ndim});
}
HUSK_COMPOSITE(movedim, movedim, "Tensor self, Dim[] source, Dim[] destination");

static HuskTensor *compose_t(HuskCall *call)
{
    return husk_require_ndim(call, 0, 0, 2) ? husk_transpose(call->in[0], 0, -1) : NULL;
}
HUSK_COMPOSITE(t, t, "Tensor self");

/* Unlike in a reduction, an empty list names no dimension. */
static HuskTensor *compose_squeeze_listed(HuskCall *call)
{
    HuskInts dims = call->args[0].ints;

    return dims.count ? husk_squeeze(call->in[0], dims) : husk_alias(call->in[0]);
}
HUSK_COMPOSITE(squeeze_listed, squeeze, "Tensor self, Dim[] dim");

/* Replaces the axes of input 0 from @first to @last by @middle. */
static HuskTensor *reshape_axes(const HuskCall *call, int first, int last, HuskInts middle)
{
    HuskTensor *self = call->in[0];
    HuskSizes sizes;

    if (middle.count > HUSK_MAX_DIMS)
        return husk_reshape(self, middle);
    husk_sizes_set(&sizes, (HuskInts){self->sizes, first});
    husk_sizes_extend(&sizes, middle.items, middle.count);
    husk_sizes_extend(&sizes, self->sizes + last + 1, self->ndim - last - 1);
    return husk_reshape(self, husk_ints(&sizes));
}

static HuskTensor *compose_flatten(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    int first = (int)call->args[0].integer;
    int last = (int)call->args[1].integer;

    if (first > last)
        return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS, "flatten: start_dim is after end_dim");
    if (self->ndim == 0)
        return husk_reshape(self, HUSK_INTS(1));
    if (first == last)
        return self;
    return reshape_axes(call, first, last,
                        HUSK_INTS(husk_size_product(self->sizes + first, last - first + 1)));
}
HUSK_COMPOSITE(flatten, flatten, "Tensor self, Dim start_dim=0, Dim end_dim=-1");

static HuskTensor *compose_unflatten(HuskCall *call)
{
    int dim = (int)call->args[0].integer;
    HuskInts given = call->args[1].ints;
    int64_t *sizes = HUSK_SCRATCH(int64_t, given.count);
    HuskSize known = 1;
    int open = -1;

    if (!sizes || !husk_require_ndim(call, 0, 1, HUSK_MAX_DIMS))
        return NULL;
    for (int i = 0; i < given.count; i++) {
        sizes[i] = given.items[i];
        if (sizes[i] == -1 && open < 0)
            open = i;
        else
            known = husk_size_mul(known, sizes[i]);
    }

    /* Settled here, since a reshape of the whole could not tell it if another axis were empty. */
    if (open >= 0 && (known == 1 || husk_size_is_several(known)))
        sizes[open] = husk_size_div(call->in[0]->sizes[dim], known);
    if (given.count == 0 ||
        !husk_size_eq(husk_size_product(sizes, given.count), call->in[0]->sizes[dim])) {
        return husk_fail_shape("unflatten: the sizes %s do not make up dimension %d of %s",
                               husk_show_ints(given).text, dim, husk_show(call->in[0]).text);
    }
    return reshape_axes(call, dim, dim, (HuskInts){sizes, given.count});
}
HUSK_COMPOSITE(unflatten, unflatten, "Tensor self, Dim dim, int[] sizes");

static HuskTensor *compose_ravel(HuskCall *call)
{
    return husk_reshape(husk_contiguous(call->in[0]), HUSK_INTS(husk_numel(call->in[0])));
}
HUSK_COMPOSITE(ravel, ravel, "Tensor self");

/* A vector becomes a row, and a third axis goes last. */
static HuskTensor *at_least(HuskTensor *tensor, int ndim)
{
    while (tensor && tensor->ndim < ndim)
        tensor = husk_unsqueeze(tensor, tensor->ndim == 2 ? 2 : 0);
    return tensor;
}

static HuskTensor **each_at_least(const HuskCall *call, int ndim)
{
    HuskTensor **results = HUSK_SCRATCH(HuskTensor *, call->n_in);

    for (int i = 0; results && i < call->n_in; i++)
        results[i] = at_least(call->in[i], ndim);
    return results;
}

#define AT_LEAST(op, ndim)                                                                  \
    static HuskTensor *compose_##op(HuskCall *call)                                         \
    {                                                                                       \
        return at_least(call->in[0], ndim);                                                 \
    }                                                                                       \
    static HuskTensor *compose_##op##_each(HuskCall *call)                                  \
    {                                                                                       \
        HuskTensor **results = each_at_least(call, ndim);                                   \
                                                                                            \
        return results ? husk_return_many(call, (HuskTensors){results, call->n_in}) : NULL; \
    }                                                                                       \
    HUSK_COMPOSITE(op, op, "Tensor input");                                                 \
    HUSK_COMPOSITE_MANY(op##_each, op, "Tensor[] tensors", "Tensor[]")

AT_LEAST(atleast_1d, 1);
AT_LEAST(atleast_2d, 2);
AT_LEAST(atleast_3d, 3);

static HuskTensor *compose_dstack(HuskCall *call)
{
    HuskTensor **slabs = each_at_least(call, 3);

    return slabs ? husk_cat((HuskTensors){slabs, call->n_in}, 2) : NULL;
}
HUSK_COMPOSITE(dstack, dstack, "Tensor[] tensors");

#define FLIP(op, dim)                                             \
    static HuskTensor *compose_##op(HuskCall *call)               \
    {                                                             \
        return husk_require_ndim(call, 0, dim + 1, HUSK_MAX_DIMS) \
                   ? husk_flip(call->in[0], HUSK_INTS(dim))       \
                   : NULL;                                        \
    }                                                             \
    HUSK_COMPOSITE(op, op, "Tensor self")

FLIP(flipud, 0);
FLIP(fliplr, 1);

static HuskTensor *compose_rot90(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskInts plane = call->args[1].absent ? HUSK_INTS(0, 1) : call->args[1].ints;
    int64_t turns = call->args[0].integer & 3;

    if (!husk_require_ndim(call, 0, 2, HUSK_MAX_DIMS))
        return NULL;
    if (plane.count != 2 || (plane.items[0] - plane.items[1]) % self->ndim == 0)
        return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS, "rot90 needs two different dimensions");
    if (turns % 2 == 0)
        return turns ? husk_flip(self, plane) : husk_clone(self);
    return husk_transpose(husk_flip(self, HUSK_INTS(plane.items[turns == 1])), plane.items[0],
                          plane.items[1]);
}
HUSK_COMPOSITE(rot90, rot90, "Tensor self, int k=1, int[]? dims=None");

#define SHAPED_AS(op)                                              \
    static HuskTensor *compose_##op##_as(HuskCall *call)           \
    {                                                              \
        return husk_##op(call->in[0], husk_sizes_of(call->in[1])); \
    }                                                              \
    HUSK_COMPOSITE(op##_as, op##_as, "Tensor self, Tensor other", .home = HUSK_AS_METHOD)

SHAPED_AS(expand);
SHAPED_AS(reshape);
SHAPED_AS(view);

static HuskTensor *compose_broadcast_to(HuskCall *call)
{
    return husk_expand(call->in[0], call->args[0].ints);
}
HUSK_COMPOSITE(broadcast_to, broadcast_to, "Tensor self, int[] size");

static HuskTensor *compose_broadcast_tensors(HuskCall *call)
{
    HuskTensor **results = HUSK_SCRATCH(HuskTensor *, call->n_in);
    HuskSizes sizes;

    if (!results || !husk_broadcast_all(&sizes, husk_inputs(call), call->op->name))
        return NULL;
    for (int i = 0; i < call->n_in; i++)
        results[i] = husk_expand(call->in[i], husk_ints(&sizes));
    return husk_return_many(call, (HuskTensors){results, call->n_in});
}
HUSK_COMPOSITE_MANY(broadcast_tensors, broadcast_tensors, "Tensor[] tensors", "Tensor[]");

/* Makes axis @dim @count times as long, by repeating each element or else the whole of it. */
static HuskTensor *repeat_axis(HuskTensor *tensor, int dim, HuskSize count, bool each_element)
{
    HuskTensor *widened = husk_unsqueeze(tensor, dim + each_element);
    HuskSizes sizes;

    if (!widened)
        return NULL;
    if (!husk_size_fits(0, count))
        return husk_fail_shape("a tensor cannot be repeated %" PRId64 " times", count);
    husk_sizes_set(&sizes, husk_sizes_of(widened));
    sizes.items[dim + each_element] = count;
    return husk_flatten(husk_expand(widened, husk_ints(&sizes)), dim, dim + 1);
}

static HuskTensor *compose_tile(HuskCall *call)
{
    HuskTensor *result = call->in[0];
    HuskInts counts = call->args[0].ints;

    while (result && result->ndim < counts.count)
        result = husk_unsqueeze(result, 0);
    for (int i = 0; result && i < counts.count; i++) {
        if (counts.items[i] != 1)
            result = repeat_axis(result, result->ndim - counts.count + i, counts.items[i], false);
    }
    return husk_contiguous_copy(result);
}
HUSK_COMPOSITE(tile, tile, "Tensor self, int[] dims");

static HuskTensor *compose_repeat(HuskCall *call)
{
    return husk_require_ndim(call, 0, 0, call->args[0].ints.count) ? compose_tile(call) : NULL;
}
HUSK_COMPOSITE(repeat, repeat, "Tensor self, int[] repeats", .home = HUSK_AS_METHOD);

static HuskTensor *compose_repeat_interleave(HuskCall *call)
{
    bool flat = call->args[1].absent || call->in[0]->ndim == 0;
    HuskTensor *self = flat ? compose_ravel(call) : call->in[0];
    int dim = flat ? 0 : (int)call->args[1].integer;
    HuskTensor *result = repeat_axis(self, dim, call->args[0].integer, true);

    if (result && !call->args[2].absent && !husk_size_eq(call->args[2].integer, result->sizes[dim]))
        return husk_fail_shape("repeat_interleave: output_size must be %" PRId64,
                               result->sizes[dim]);
    return husk_contiguous_copy(result);
}
HUSK_COMPOSITE(repeat_interleave, repeat_interleave,
               "Tensor self, int repeats, Dim? dim=None, *, int? output_size=None");

static HuskTensor *roll_axis(HuskTensor *tensor, int64_t shift, int64_t dim)
{
    if (!tensor || !husk_wrap_dim(&dim, tensor->ndim, "roll"))
        return NULL;

    HuskSize size = husk_size_or_one(husk_size_at(tensor, dim));
    HuskSize cut = husk_size_mod(husk_size_sub(size, husk_size_mod(shift, size)), size);
    HuskTensor *tail = husk_slice(tensor, dim, cut, INT64_MAX, 1);

    return husk_cat(HUSK_TENSORS(tail, husk_slice(tensor, dim, 0, cut, 1)), dim);
}

static HuskTensor *compose_roll(HuskCall *call)
{
    HuskTensor *result = call->in[0];
    HuskInts shifts = call->args[0].ints;
    HuskInts dims = call->args[1].absent ? HUSK_NO_INTS : call->args[1].ints;

    if (dims.count == 0 && shifts.count == 1)
        return husk_reshape(roll_axis(compose_ravel(call), shifts.items[0], 0),
                            husk_sizes_of(result));
    if (dims.count != shifts.count || dims.count == 0)
        return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS, "roll: each shift needs a dimension");
    for (int i = 0; i < dims.count; i++)
        result = roll_axis(result, shifts.items[i], dims.items[i]);
    return result;
}
HUSK_COMPOSITE(roll, roll, "Tensor self, int[] shifts, int[]? dims=None");
