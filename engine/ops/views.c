/* Ops that show the same elements in another arrangement, and copies. */
#include "engine/core/view.h"
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"

static HuskTensor *reshape_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_reshape(seed, husk_sizes_of(call->in[0]));
}

/* ---- Aliases and copies ---- */

static bool same_layout(const HuskCall *call, HuskLayout *layout)
{
    return true;
}

static HuskTensor *replace_all(const HuskCall *call, HuskTensor *base, HuskTensor *part)
{
    return part;
}

#define ALIAS(op)                                                                 \
    HUSK_NAMED(op, "Tensor self"), .shape = husk_shape_same, .view = same_layout, \
                                   .batch = husk_batch_unary

const HuskOp husk_op_alias = {ALIAS(alias), .home = HUSK_HIDDEN, HUSK_CHAIN(husk_pass_seed)};
const HuskOp husk_op_detach = {ALIAS(detach), .put_back = replace_all};

/* Shows the levels a tensor that was made from the program's own data. */
const HuskOp husk_op_lift_fresh = {ALIAS(lift_fresh), .home = HUSK_HIDDEN, .put_back = replace_all};

static bool copy_kernel(const HuskCall *call)
{
    husk_copy_out(call->in[0], call->out->dtype, husk_data(call->out));
    return true;
}

static bool clone_kernel(const HuskCall *call)
{
    husk_copy_into(call->out, call->in[0]);
    return true;
}

const HuskOp husk_op_clone = {
    HUSK_NAMED(clone, "Tensor self"), .shape = husk_shape_same,
    .kernel = clone_kernel,           .keeps_layout = true,
    .batch = husk_batch_unary,        HUSK_CHAIN(husk_pass_seed),
};

/* In a graph: a tensor from lift_fresh, made anew from the constant that holds its data. */
const HuskOp husk_op_lift_fresh_copy = {
    HUSK_NAMED(lift_fresh_copy, "Tensor self"),
    .home = HUSK_HIDDEN,
    .shape = husk_shape_same,
    .kernel = copy_kernel,
    .batch = husk_batch_unary,
    HUSK_CHAIN(husk_pass_seed),
};

/* Each lane is to be contiguous, wherever the batch axis was. */
const HuskOp husk_op_contiguous_copy = {
    HUSK_NAMED(clone, "Tensor self"), .home = HUSK_HIDDEN,
    .shape = husk_shape_same,         .kernel = copy_kernel,
    .batch = husk_batch_along,        HUSK_CHAIN(husk_pass_seed),
};

static HuskTensor *compose_contiguous(HuskCall *call)
{
    return husk_looks_contiguous(call->in[0]) ? call->in[0] : husk_contiguous_copy(call->in[0]);
}
HUSK_COMPOSITE(contiguous, contiguous, "Tensor self", .home = HUSK_AS_METHOD);

static bool to_copy_shape(const HuskCall *call, HuskShape *shape)
{
    husk_shape_same(call, shape);
    shape->dtype = call->args[0].dtype;
    return true;
}

const HuskOp husk_op_to_copy = {
    HUSK_NAMED(_to_copy, "Operand self, dtype dtype"),
    .home = HUSK_HIDDEN,
    .shape = to_copy_shape,
    .kernel = clone_kernel,
    .keeps_layout = true,
    .batch = husk_batch_unary,
    HUSK_CHAIN(husk_pass_seed),
};

static HuskTensor *compose_to(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskDType dtype = call->args[0].dtype;

    return self->dtype == dtype && !self->is_number ? self : husk_to_copy(self, dtype);
}
HUSK_COMPOSITE(to, to, "Tensor self, dtype dtype", .home = HUSK_AS_METHOD);

/* ---- view and reshape ---- */

static bool reshape_shape(const HuskCall *call, HuskShape *shape)
{
    HuskTensor *self = call->in[0];
    HuskInts wanted = call->args[0].ints;
    HuskSize known = 1;
    int unknown = -1;

    if (wanted.count > HUSK_MAX_DIMS)
        return husk_sizes_check(wanted);
    shape->dtype = self->dtype;
    husk_sizes_set(&shape->sizes, wanted);
    for (int i = 0; i < wanted.count; i++) {
        if (wanted.items[i] == -1 && unknown < 0)
            unknown = i;
        else if (!husk_size_fits(0, wanted.items[i]))
            return husk_sizes_check(wanted);
        else
            known = husk_size_mul(known, wanted.items[i]);
    }
    if (unknown >= 0 && !husk_size_eq(known, 0)) {
        shape->sizes.items[unknown] = husk_size_div(husk_numel(self), known);
        known = husk_size_mul(known, shape->sizes.items[unknown]);
        unknown = -1;
    }
    return (unknown < 0 && husk_size_eq(known, husk_numel(self))) ||
           husk_fail_on(self, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                        "%s: the shape %s does not fit the %" PRId64 " elements of %s",
                        call->op->name, husk_show_ints(wanted).text, husk_numel(self),
                        husk_show(self).text);
}

/* Deals the base out from its fastest axis on. A new axis must fit within a run of old ones that
 * adjoin in memory. */
static bool reshape_view(const HuskCall *call, HuskLayout *layout)
{
    const HuskTensor *base = call->in[0];
    bool empty = husk_numel(base) == 0;
    int from = base->ndim - 1;
    HuskSize stride = 1;
    HuskSize left = 1; /* elements in the current run that no new axis covers yet */

    /* Where all of it is one run, no symbolic size needs to be shown to divide another. */
    if (husk_uses_wrappers() && husk_is_contiguous(base) &&
        (husk_sizes_are_symbolic(layout->sizes) || husk_sizes_are_symbolic(husk_sizes_of(base))))
        from = -1;
    for (int to = layout->sizes.count - 1; to >= 0; to--) {
        HuskSize size = husk_size_or_one(layout->sizes.items[to]);

        for (; !empty && from >= 0 && !husk_size_eq(husk_size_mod(left, size), 0); from--) {
            if (base->sizes[from] == 1)
                continue;
            if (left == 1)
                stride = husk_strides(base)[from];
            else if (!husk_size_eq(husk_strides(base)[from], husk_size_mul(stride, left)))
                return false;
            left = husk_size_mul(left, base->sizes[from]);
        }
        layout->strides[to] = stride;
        stride = husk_size_mul(stride, size);
        left = husk_size_div(left, size);
    }
    return true;
}

const HuskOp husk_op_reshape = {
    HUSK_NAMED(reshape, "Tensor self, int[] shape"),
    .shape = reshape_shape,
    .view = reshape_view,
    .kernel = copy_kernel,
    .batch = husk_batch_resized,
    .vjp = reshape_vjp,
    .linear = true,
};

static bool view_or_refuse(const HuskCall *call, HuskLayout *layout)
{
    return reshape_view(call, layout) ||
           husk_fail_on(call->in[0], HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                        "view: the strides of %s allow no view of shape %s. Use reshape, which "
                        "copies when it must",
                        husk_show(call->in[0]).text, husk_show_ints(layout->sizes).text);
}

/* A tangent need not be laid out as its primal is. */
static HuskTensor *view_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_reshape(seed, husk_sizes_of(call->out));
}

const HuskOp husk_op_view = {
    HUSK_NAMED(view, "Tensor self, int[] size"),
    .home = HUSK_AS_METHOD,
    .shape = reshape_shape,
    .view = view_or_refuse,
    .batch = husk_batch_resized,
    .vjp = reshape_vjp,
    .jvp = view_jvp,
};

/* ---- Axes of size 1 ---- */

static bool squeeze_shape(const HuskCall *call, HuskShape *shape)
{
    HuskInts dims = call->args[0].ints;
    HuskSizes unit = {0};

    for (int i = 0; i < dims.count; i++) {
        if (husk_size_is(call->in[0]->sizes[dims.items[i]], 1))
            husk_sizes_push(&unit, dims.items[i]);
    }
    husk_shape_without(call, husk_ints(&unit), false, shape);
    return true;
}

static bool unsqueeze_shape(const HuskCall *call, HuskShape *shape)
{
    const HuskTensor *self = call->in[0];
    int dim = (int)call->args[0].integer;

    shape->dtype = self->dtype;
    husk_sizes_set(&shape->sizes, (HuskInts){self->sizes, dim});
    husk_sizes_push(&shape->sizes, 1);
    husk_sizes_extend(&shape->sizes, self->sizes + dim, self->ndim - dim);
    return true;
}

#define UNIT_AXES(op, parameters)                                                       \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, parameters), .shape = op##_shape,       \
                                 .view = reshape_view,       .batch = husk_batch_along, \
                                 .vjp = reshape_vjp,         .linear = true}

UNIT_AXES(squeeze, "Tensor self, Dim[]? dim=None");
UNIT_AXES(unsqueeze, "Tensor self, NewDim dim");

static bool expand_shape(const HuskCall *call, HuskShape *shape)
{
    HuskTensor *self = call->in[0];
    HuskInts wanted = call->args[0].ints;
    int n_new = wanted.count - self->ndim;
    bool fits = n_new >= 0;

    if (wanted.count > HUSK_MAX_DIMS)
        return husk_sizes_check(wanted);
    shape->dtype = self->dtype;
    husk_sizes_set(&shape->sizes, wanted);
    for (int dim = 0; fits && dim < self->ndim; dim++) {
        HuskSize *size = &shape->sizes.items[n_new + dim];

        if (*size == -1)
            *size = self->sizes[dim];
        fits = self->sizes[dim] == 1 || husk_size_eq(self->sizes[dim], *size) ||
               husk_size_eq(self->sizes[dim], 1);
    }
    if (!fits) {
        return husk_fail_on(self, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "expand: %s does not broadcast to %s", husk_show(self).text,
                            husk_show_ints(wanted).text);
    }
    return husk_sizes_check(husk_ints(&shape->sizes));
}

static bool expand_view(const HuskCall *call, HuskLayout *layout)
{
    for (int dim = 0; dim < layout->sizes.count; dim++)
        layout->strides[dim] = husk_broadcast_stride(call->in[0], layout->sizes.count, dim);
    return true;
}

static HuskTensor *expand_batch(HuskBatch *batch)
{
    batch->in[0] = husk_batch_aligned(batch, 0, batch->shape->sizes.count);
    batch->dims[0] = 0;
    return husk_batch_resized(batch);
}

static HuskTensor *expand_put_back(const HuskCall *call, HuskTensor *base, HuskTensor *part)
{
    if (base && part && husk_size_same(husk_numel(base), husk_numel(part)))
        return husk_reshape(part, husk_sizes_of(base));
    return husk_put_back_change(call, base, part);
}

const HuskOp husk_op_expand = {
    HUSK_NAMED(expand, "Tensor self, int[] size"),
    .home = HUSK_AS_METHOD,
    .shape = expand_shape,
    .view = expand_view,
    .put_back = expand_put_back,
    .batch = expand_batch,
    HUSK_CHAIN(husk_pass_seed),
};

/* ---- The order of axes ---- */

static bool permute_shape(const HuskCall *call, HuskShape *shape)
{
    HuskTensor *self = call->in[0];
    HuskInts dims = call->args[0].ints;

    if (dims.count != self->ndim) {
        return husk_fail_on(self, HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                            "permute: %s does not name every dimension of %s",
                            husk_show_ints(dims).text, husk_show(self).text);
    }
    husk_shape_same(call, shape);
    for (int i = 0; i < dims.count; i++)
        shape->sizes.items[i] = self->sizes[dims.items[i]];
    return true;
}

static bool permute_view(const HuskCall *call, HuskLayout *layout)
{
    for (int i = 0; i < layout->sizes.count; i++)
        layout->strides[i] = husk_strides(call->in[0])[call->args[0].ints.items[i]];
    return true;
}

static HuskTensor *permute_batch(HuskBatch *batch)
{
    HuskInts dims = batch->call->args[0].ints;
    HuskSizes order;

    husk_sizes_set(&order, HUSK_INTS(batch->dims[0]));
    for (int i = 0; i < dims.count; i++)
        husk_sizes_push(&order, dims.items[i] + (dims.items[i] >= batch->dims[0]));
    return husk_permute(batch->in[0], husk_ints(&order));
}

static HuskTensor *permute_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskInts dims = call->args[0].ints;
    int64_t inverse[HUSK_MAX_DIMS];

    for (int i = 0; i < dims.count; i++)
        inverse[dims.items[i]] = i;
    return husk_permute(seed, (HuskInts){inverse, dims.count});
}

const HuskOp husk_op_permute = {
    HUSK_NAMED(permute, "Tensor self, Dim[] dims"),
    .shape = permute_shape,
    .view = permute_view,
    .batch = permute_batch,
    .vjp = permute_vjp,
    .linear = true,
};

static void swap_axes(const HuskCall *call, HuskSize *items)
{
    HuskSize first;

    if (call->in[0]->ndim == 0)
        return;
    first = items[call->args[0].integer];
    items[call->args[0].integer] = items[call->args[1].integer];
    items[call->args[1].integer] = first;
}

static bool transpose_shape(const HuskCall *call, HuskShape *shape)
{
    husk_shape_same(call, shape);
    swap_axes(call, shape->sizes.items);
    return true;
}

static bool transpose_view(const HuskCall *call, HuskLayout *layout)
{
    swap_axes(call, layout->strides);
    return true;
}

/* The rule of an op that is its own transpose. */
static HuskTensor *same_op_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_call(call->op, HUSK_TENSORS(seed), call->args);
}

const HuskOp husk_op_transpose = {
    HUSK_NAMED(transpose, "Tensor self, Dim dim0, Dim dim1"),
    .shape = transpose_shape,
    .view = transpose_view,
    .batch = husk_batch_along,
    .vjp = same_op_vjp,
    .linear = true,
};

/* Strides are never negative, but for this one view that is copied at once. */
static bool flip_kernel(const HuskCall *call)
{
    const HuskTensor *self = call->in[0];
    HuskInts dims = call->args[0].ints;
    HuskTensor *backwards =
        husk_tensor_view(self, husk_sizes_of(self), husk_strides(self), self->offset);

    if (!backwards || husk_numel(self) == 0)
        return backwards != NULL;
    for (int i = 0; i < dims.count; i++) {
        HuskSize *stride = &backwards->sizes[self->ndim + dims.items[i]];

        backwards->offset += (self->sizes[dims.items[i]] - 1) * *stride;
        *stride = -*stride;
    }
    husk_copy_into(call->out, backwards);
    return true;
}

const HuskOp husk_op_flip = {
    HUSK_NAMED(flip, "Tensor self, Dim[] dims"),
    .shape = husk_shape_same,
    .kernel = flip_kernel,
    .batch = husk_batch_along,
    .vjp = same_op_vjp,
    .linear = true,
};
