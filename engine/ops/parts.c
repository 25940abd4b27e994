/* Views of part of a tensor, and the ops that put such a part back. Each is the other's vjp. */
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"

/* An op that replaces a part has, as its `loops`, the op that views it. They share arguments. */
static HuskCall viewing(const HuskCall *call, HuskTensor *const *base)
{
    return (HuskCall){.op = call->op->loops, .in = base, .n_in = 1, .args = call->args};
}

static bool replace_shape(const HuskCall *call, HuskShape *shape)
{
    HuskCall view = viewing(call, call->in);

    if (!view.op->shape(&view, shape))
        return false;
    if (!husk_sizes_eq(husk_ints(&shape->sizes), husk_sizes_of(call->in[1]))) {
        return husk_fail_shape("%s: src is %s, but the part it replaces has the shape %s",
                               call->op->name, husk_show(call->in[1]).text,
                               husk_show_ints(husk_ints(&shape->sizes)).text);
    }
    return husk_shape_same(call, shape);
}

static bool replace_kernel(const HuskCall *call)
{
    HuskCall view = viewing(call, &call->out);
    HuskShape shape;
    HuskTensor *part = view.op->shape(&view, &shape) ? husk_make_view(&view, &shape) : NULL;

    if (!part)
        return false;
    husk_copy_into(call->out, call->in[0]);
    husk_copy_into(part, call->in[1]);
    return true;
}

static HuskTensor *replace_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    if (arg == 1)
        return husk_call(call->op->loops, HUSK_TENSORS(seed), call->args);
    return husk_call(call->op, HUSK_TENSORS(seed, husk_zeros_shaped(call->in[1])), call->args);
}

static HuskTensor *put_part_back(const HuskCall *call, HuskTensor *base, HuskTensor *part)
{
    return husk_call(call->op->loops, HUSK_TENSORS(base, part), call->args);
}

static HuskTensor *part_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return put_part_back(call, husk_zeros_shaped(call->in[0]), seed);
}

#define PART(op, parameters, op_home)                                     \
    const HuskOp husk_op_##op = {                                         \
        HUSK_NAMED(op, "Tensor self, " parameters),                       \
        .home = op_home,                                                  \
        .shape = op##_shape,                                              \
        .view = op##_view,                                                \
        .put_back = put_part_back,                                        \
        .loops = &husk_op_##op##_scatter,                                 \
        .batch = husk_batch_along,                                        \
        .vjp = part_vjp,                                                  \
        .linear = true,                                                   \
    };                                                                    \
    const HuskOp husk_op_##op##_scatter = {                               \
        HUSK_NAMED(op##_scatter, "Tensor self, Tensor src, " parameters), \
        .shape = replace_shape,                                           \
        .kernel = replace_kernel,                                         \
        .loops = &husk_op_##op,                                           \
        .batch = husk_batch_along,                                        \
        .vjp = replace_vjp,                                               \
        .linear = true,                                                   \
    }

/* ---- slice ---- */

/* As in Python: a negative bound counts from the end, and any bound is clipped. */
static HuskSize slice_bound(const HuskCall *call, int arg, HuskSize fallback)
{
    HuskSize size = call->in[0]->sizes[call->args[0].integer];
    HuskSize bound = call->args[arg].absent ? fallback : call->args[arg].integer;

    return husk_size_min(husk_size_max(husk_size_wrap(bound, size), 0), size);
}

static bool slice_shape(const HuskCall *call, HuskShape *shape)
{
    HuskSize step = husk_size_fix(call->args[3].integer);

    if (!husk_require_axis(call))
        return false;
    if (step <= 0)
        return husk_fail(HUSK_ERROR_VALUE, HUSK_BAD_INDEX, "slice: the step must be positive");

    HuskSize start = slice_bound(call, 1, 0);
    HuskSize span = husk_size_max(husk_size_sub(slice_bound(call, 2, INT64_MAX), start), 0);
    husk_shape_same(call, shape);
    shape->sizes.items[call->args[0].integer] =
        span == 0 ? 0 : husk_size_add(husk_size_div(husk_size_sub(span, 1), step), 1);
    return true;
}

static bool slice_view(const HuskCall *call, HuskLayout *layout)
{
    int64_t dim = call->args[0].integer;

    if (layout->sizes.items[dim] != 0)
        husk_move_along(layout, layout->strides[dim], slice_bound(call, 1, 0));
    if (husk_size_is_several(layout->sizes.items[dim]))
        layout->strides[dim] = husk_size_mul(layout->strides[dim], call->args[3].integer);
    return true;
}

PART(slice, "Dim dim=0, int? start=None, int? end=None, int step=1", HUSK_HIDDEN);

/* ---- select ---- */

static bool select_shape(const HuskCall *call, HuskShape *shape)
{
    HuskTensor *self = call->in[0];
    int64_t dim = call->args[0].integer;
    int64_t index = call->args[1].integer;

    if (!husk_require_axis(call))
        return false;

    HuskSize position = husk_size_wrap(index, self->sizes[dim]);
    if (!husk_size_fits(0, position) ||
        !husk_size_fits(husk_size_add(position, 1), self->sizes[dim])) {
        return husk_fail_on(self, HUSK_ERROR_INDEX, HUSK_BAD_INDEX,
                            "index %" PRId64 " is out of range for dimension %" PRId64 " of %s",
                            index, dim, husk_show(self).text);
    }
    husk_shape_without(call, HUSK_INTS(dim), false, shape);
    return true;
}

static bool select_view(const HuskCall *call, HuskLayout *layout)
{
    int64_t dim = call->args[0].integer;
    int64_t index = call->args[1].integer;

    husk_move_along(layout, layout->strides[dim], husk_size_wrap(index, call->in[0]->sizes[dim]));
    for (int64_t i = dim; i < layout->sizes.count; i++)
        layout->strides[i] = layout->strides[i + 1];
    return true;
}

PART(select, "Dim dim, int index", HUSK_IN_TORCH);

/* ---- diagonal ---- */

static bool diagonal_shape(const HuskCall *call, HuskShape *shape)
{
    const HuskTensor *self = call->in[0];
    int64_t offset = call->args[0].integer;
    int64_t dim1 = call->args[1].integer;
    int64_t dim2 = call->args[2].integer;

    if (dim1 == dim2)
        return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS, "diagonal: dim1 and dim2 must differ");

    HuskSize rows = husk_size_add(self->sizes[dim1], husk_size_min(offset, 0));
    HuskSize columns = husk_size_sub(self->sizes[dim2], husk_size_max(offset, 0));
    husk_shape_without(call, HUSK_INTS(dim1, dim2), false, shape);
    husk_sizes_push(&shape->sizes, husk_size_max(husk_size_min(rows, columns), 0));
    return true;
}

static bool diagonal_view(const HuskCall *call, HuskLayout *layout)
{
    const HuskSize *strides = husk_strides(call->in[0]);
    int64_t offset = call->args[0].integer;
    int64_t dim1 = call->args[1].integer;
    int64_t dim2 = call->args[2].integer;
    int count = 0;

    for (int dim = 0; dim < call->in[0]->ndim; dim++) {
        if (dim != dim1 && dim != dim2)
            layout->strides[count++] = strides[dim];
    }
    layout->strides[count] = husk_size_add(strides[dim1], strides[dim2]);
    if (layout->sizes.items[count] != 0)
        husk_move_along(layout, strides[offset > 0 ? dim2 : dim1], offset > 0 ? offset : -offset);
    return true;
}

PART(diagonal, "int offset=0, Dim dim1=0, Dim dim2=1", HUSK_IN_TORCH);

/* ---- Composites ---- */

static HuskTensor *compose_narrow(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    int64_t dim = call->args[0].integer;
    HuskSize size = husk_size_at(self, dim);
    HuskSize start = husk_size_wrap(call->args[1].integer, size);
    HuskSize length = call->args[2].integer;
    bool starts_inside = husk_size_fits(0, start) && husk_size_fits(start, size);

    if (!starts_inside || !husk_size_fits(0, length) ||
        !husk_size_fits(husk_size_add(start, length), size)) {
        return husk_fail_on(
            self, starts_inside ? HUSK_ERROR_RUNTIME : HUSK_ERROR_INDEX, HUSK_BAD_INDEX,
            "narrow: dimension %" PRId64 " of %s has no %" PRId64 " elements from %" PRId64 " on",
            dim, husk_show(self).text, length, call->args[1].integer);
    }
    return husk_slice(self, dim, start, husk_size_add(start, length), 1);
}
HUSK_COMPOSITE(narrow, narrow, "Tensor self, Dim dim, int start, int length");

static HuskTensor *compose_diag_embed(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    int64_t offset = call->args[0].integer;
    HuskInts matrix_dims = HUSK_INTS(call->args[1].integer, call->args[2].integer);
    HuskSizes sizes;

    if (!husk_require_axis(call))
        return NULL;

    HuskSize side = husk_size_add(self->sizes[self->ndim - 1], offset < 0 ? -offset : offset);
    husk_sizes_set(&sizes, (HuskInts){self->sizes, self->ndim - 1});
    husk_sizes_extend(&sizes, (HuskSize[]){side, side}, 2);

    HuskTensor *zeros = husk_zeros(husk_ints(&sizes), self->dtype);
    return husk_movedim(husk_diagonal_scatter(zeros, self, offset, -2, -1), HUSK_INTS(-2, -1),
                        matrix_dims);
}
HUSK_COMPOSITE(diag_embed, diag_embed, "Tensor self, int offset=0, int dim1=-2, int dim2=-1");

static HuskTensor *compose_diag(HuskCall *call)
{
    int64_t offset = call->args[0].integer;

    if (!husk_require_ndim(call, 0, 1, 2))
        return NULL;
    if (call->in[0]->ndim == 1)
        return husk_diag_embed(call->in[0], offset, -2, -1);
    return husk_clone(husk_diagonal(call->in[0], offset, 0, 1));
}
HUSK_COMPOSITE(diag, diag, "Tensor self, int diagonal=0");

static HuskTensor *compose_trace(HuskCall *call)
{
    if (!husk_require_ndim(call, 0, 2, 2))
        return NULL;
    return husk_sum(husk_diagonal(call->in[0], 0, 0, 1), HUSK_NO_INTS, false);
}
HUSK_COMPOSITE(trace, trace, "Tensor self");
