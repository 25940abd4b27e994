/* Reading and writing at indices along one axis. */
#include "engine/ops/gathering.h"

#include "engine/kernels/gather.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"

static int64_t dim_of(const HuskCall *call)
{
    return call->args[0].integer;
}

static bool require_indices(const HuskCall *call, HuskTensor *index, HuskErrorKind kind)
{
    return index->dtype == HUSK_INT64 || index->dtype == HUSK_INT32 ||
           husk_fail_on(index, kind, HUSK_DTYPE_MISMATCH, "%s: indices must be integers, not %s",
                        call->op->name, husk_show(index).text);
}

/* Whether the index, input 1, stays inside input @i on every axis but @free_dim. */
static bool index_fits(const HuskCall *call, int i, int64_t free_dim)
{
    HuskTensor *index = call->in[1];
    const HuskTensor *other = call->in[i];
    bool fits = index->ndim == other->ndim || index->ndim + other->ndim == 1;

    for (int dim = 0; fits && dim < index->ndim; dim++)
        fits = dim == free_dim || husk_size_fits(index->sizes[dim], husk_size_at(other, dim));
    return fits || husk_fail_on(index, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                                "%s: the index %s must have as many dimensions as %s, and lie "
                                "within it",
                                call->op->name, husk_show(index).text, husk_show(other).text);
}

static bool gather_shape(const HuskCall *call, HuskShape *shape)
{
    shape->dtype = call->in[0]->dtype;
    husk_sizes_set(&shape->sizes, husk_sizes_of(call->in[1]));
    return require_indices(call, call->in[1], HUSK_ERROR_RUNTIME) &&
           index_fits(call, 0, dim_of(call));
}

/* A 0-d index or source beside a vector needs the axis that it acts as if it had. */
HuskTensor *husk_batch_indexed(HuskBatch *batch)
{
    for (int i = 1; batch->call->in[0]->ndim == 1 && i < batch->call->n_in; i++) {
        if (batch->call->in[i]->ndim == 0)
            batch->in[i] = husk_unsqueeze(batch->in[i], -1);
    }
    return husk_batch_along(batch);
}

static HuskTensor *gather_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_scatter_add(husk_zeros_shaped(call->in[0]), dim_of(call), call->in[1], seed);
}

const HuskOp husk_op_gather = {
    HUSK_NAMED(gather, "Tensor self, Dim dim, Tensor index"),
    .shape = gather_shape,
    .kernel = husk_kernel_gather,
    .batch = husk_batch_indexed,
    .vjp = gather_vjp,
    .linear = true,
    .indexed = true,
    .saves = {HUSK_SAVE(1)},
};

static HuskTensor *compose_gather_sparse(HuskCall *call)
{
    if (call->args[1].flag)
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, NULL, "gather: husk has no sparse gradients");
    return husk_gather(call->in[0], dim_of(call), call->in[1]);
}
HUSK_COMPOSITE(gather_sparse, gather, "Tensor self, Dim dim, Tensor index, *, bool sparse_grad");

bool husk_shape_scatter(const HuskCall *call, HuskShape *shape)
{
    if (call->in[0]->dtype != call->in[2]->dtype) {
        return husk_fail_dtype("%s: %s and its source %s differ in dtype", call->op->name,
                               husk_show(call->in[0]).text, husk_show(call->in[2]).text);
    }
    return require_indices(call, call->in[1], HUSK_ERROR_RUNTIME) &&
           index_fits(call, 0, dim_of(call)) && index_fits(call, 2, -1) &&
           husk_shape_same(call, shape);
}

static HuskTensor *scatter_add_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    if (arg == 0)
        return seed;
    if (!husk_size_eq(husk_numel(call->in[1]), husk_numel(call->in[2]))) {
        return husk_fail_shape("%s has a gradient only where src has the shape of index",
                               call->op->name);
    }
    return husk_reshape_if_needed(husk_gather(seed, dim_of(call), call->in[1]),
                                  husk_sizes_of(call->in[2]));
}

static HuskTensor *scatter_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    if (arg == 0)
        return husk_scatter(seed, dim_of(call), call->in[1], husk_zeros_shaped(call->in[2]));
    return scatter_add_vjp(call, seed, arg);
}

#define SCATTER(op)                                                       \
    const HuskOp husk_op_##op = {                                         \
        HUSK_NAMED(op, "Tensor self, Dim dim, Tensor index, Tensor src"), \
        .shape = husk_shape_scatter,                                      \
        .kernel = husk_kernel_##op,                                       \
        .batch = husk_batch_indexed,                                      \
        .vjp = op##_vjp,                                                  \
        .linear = true,                                                   \
        .indexed = true,                                                  \
        .saves = {HUSK_SAVE(1), 0, HUSK_SAVE(1)},                         \
    }

SCATTER(scatter);
SCATTER(scatter_add);

/* A 0-d tensor is a source like any other, and must not be read as a number. */
static HuskTensor *compose_scatter_value(HuskCall *call)
{
    HuskTensor *source = call->in[2];

    if (source->is_number)
        source = husk_full(husk_sizes_of(call->in[1]), source, call->in[0]->dtype);
    return husk_scatter(call->in[0], dim_of(call), call->in[1], source);
}
HUSK_COMPOSITE(scatter_value, scatter, "Tensor self, Dim dim, Tensor index, Operand value");

static int64_t checked(int64_t index, int64_t lowest, int64_t size)
{
    if (index < lowest || index >= size) {
        husk_error_format(HUSK_ERROR_INDEX, HUSK_BAD_INDEX, NULL,
                          "index %" PRId64 " is out of range for a dimension of size %" PRId64,
                          index, size);
    }
    return index < 0 ? index + size : index;
}

HUSK_INTEGER_LOOPS(check_index, checked(a, b, c))
static const HuskLoops check_index_loops = {.of = {HUSK_OF_INTEGERS(check_index)}};

/* Refuses indices out of range, and makes negative ones count from the end. */
const HuskOp husk_op_check_index = {
    HUSK_NAMED(check_index, "Tensor index, Scalar lowest, Scalar size"),
    .home = HUSK_HIDDEN,
    HUSK_POINTWISE(check_index_loops, scalar_or_pointwise),
};

/* Turns the list of positions in input 1 into an index for whole slices of input 0. */
static HuskTensor *slice_index(const HuskCall *call, bool may_be_negative)
{
    const HuskTensor *self = call->in[0];
    HuskTensor *index = call->in[1];
    int64_t dim = dim_of(call);
    HuskSize size = husk_size_at(self, dim);
    HuskSizes column = {0};
    HuskSizes sizes;

    if (!require_indices(call, index, HUSK_ERROR_RUNTIME) || !husk_require_ndim(call, 1, 0, 1))
        return NULL;
    husk_sizes_set(&sizes, husk_sizes_of(self));
    sizes.items[dim] = husk_numel(index);
    for (int i = 0; i < self->ndim; i++)
        husk_sizes_push(&column, i == dim ? husk_numel(index) : 1);
    index = husk_check_index(index, husk_integer(may_be_negative ? husk_size_sub(0, size) : 0),
                             husk_integer(size));
    return husk_expand(husk_reshape_if_needed(index, husk_ints(&column)), husk_ints(&sizes));
}

static HuskTensor *compose_index_select(HuskCall *call)
{
    return husk_gather(call->in[0], dim_of(call), slice_index(call, false));
}
HUSK_COMPOSITE(index_select, index_select, "Tensor self, Dim dim, Tensor index");

static bool fits_slices(const HuskTensor *source, const HuskTensor *index)
{
    if (source->ndim + index->ndim == 1)
        return husk_size_eq(husk_numel(source), husk_numel(index));
    return husk_sizes_eq(husk_sizes_of(source), husk_sizes_of(index));
}

HuskTensor *husk_source_index(const HuskCall *call)
{
    HuskTensor *index = slice_index(call, false);

    if (index && !fits_slices(call->in[2], index)) {
        return husk_fail_shape("%s: the source %s does not have the shape of the slices, %s",
                               call->op->name, husk_show(call->in[2]).text,
                               husk_show_ints(husk_sizes_of(index)).text);
    }
    return index;
}

static HuskTensor *compose_index_add(HuskCall *call)
{
    HuskTensor *index = husk_source_index(call);
    HuskTensor *alpha = call->in[3];
    HuskTensor *source = husk_number_value(alpha) == 1 ? call->in[2] : husk_mul(call->in[2], alpha);

    return husk_scatter_add(call->in[0], dim_of(call), index, source);
}
HUSK_COMPOSITE(index_add, index_add,
               "Tensor self, Dim dim, Tensor index, Tensor source, *, Scalar alpha=1");

static HuskTensor *compose_index_copy(HuskCall *call)
{
    return husk_scatter(call->in[0], dim_of(call), husk_source_index(call), call->in[2]);
}
HUSK_COMPOSITE(index_copy, index_copy, "Tensor self, Dim dim, Tensor index, Tensor source");

/* Through a mask, so that a position given twice counts once in the gradient of @value. */
static HuskTensor *compose_index_fill(HuskCall *call)
{
    HuskTensor *index = slice_index(call, true);
    HuskTensor *nowhere = husk_zeros(husk_sizes_of(call->in[0]), HUSK_BOOL);
    HuskTensor *mask = husk_scatter_value(nowhere, dim_of(call), index, husk_boolean(true));

    return husk_masked_fill(call->in[0], mask, call->in[2]);
}
HUSK_COMPOSITE(index_fill, index_fill, "Tensor self, Dim dim, Tensor index, Operand value");

static HuskTensor *compose_take_along_dim(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *index = call->in[1];
    int64_t dim = dim_of(call);
    HuskSizes self_sizes;
    HuskSizes index_sizes;

    if (call->args[0].absent) {
        self = husk_flatten(self, 0, -1);
        return husk_gather(self, 0, husk_flatten(index, 0, -1));
    }
    if (!husk_require_ndim(call, 0, 1, HUSK_MAX_DIMS) ||
        !husk_require_ndim(call, 1, self->ndim, self->ndim))
        return NULL;
    husk_sizes_set(&self_sizes, husk_sizes_of(self));
    husk_sizes_set(&index_sizes, husk_sizes_of(index));
    for (int i = 0; i < self->ndim; i++) {
        if (i != dim && husk_size_eq(self->sizes[i], 1))
            self_sizes.items[i] = index->sizes[i];
        else if (i != dim)
            index_sizes.items[i] = self->sizes[i];
    }
    index = husk_check_index(index, husk_integer(husk_size_sub(0, self->sizes[dim])),
                             husk_integer(self->sizes[dim]));
    self = husk_expand(self, husk_ints(&self_sizes));
    return husk_gather(self, dim, husk_expand(index, husk_ints(&index_sizes)));
}
HUSK_COMPOSITE(take_along_dim, take_along_dim, "Tensor self, Tensor indices, Dim? dim=None");
