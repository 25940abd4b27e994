/* Views that step through one axis in several directions, and may show an element more
 * than once. */
#include "engine/core/view.h"
#include "engine/core/write.h"
#include "engine/ops/family.h"

/* The axis @dim gives way to axes of @sizes, which move along it by @steps from @start. */
typedef struct {
    int dim;
    HuskInts sizes, steps;
    HuskSize start;
} Windows;

static Windows windows_of(const HuskCall *call)
{
    return (Windows){(int)call->args[0].integer, call->args[1].ints, call->args[2].ints,
                     call->args[3].integer};
}

/* The last position that is shown, or -1 for none; INT64_MAX for windows that make no sense. */
static HuskSize last_position(Windows windows)
{
    HuskSize last = windows.start;

    if (windows.sizes.count != windows.steps.count || windows.start < 0)
        return INT64_MAX;
    for (int i = 0; i < windows.sizes.count; i++) {
        if (windows.steps.items[i] < 0)
            return INT64_MAX;
        last =
            husk_size_add(last, husk_size_mul(windows.sizes.items[i] - 1, windows.steps.items[i]));
    }
    return husk_size_product(windows.sizes.items, windows.sizes.count) ? last : -1;
}

static bool windows_shape(const HuskCall *call, HuskShape *shape)
{
    HuskTensor *self = call->in[0];
    Windows windows = windows_of(call);

    if (!husk_require_axis(call) || !husk_sizes_check(windows.sizes))
        return false;
    if (!husk_size_lt(last_position(windows), self->sizes[windows.dim])) {
        return husk_fail_on(self, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "%s: the sizes %s with the strides %s do not lie within %s",
                            husk_asked_name(call), husk_show_ints(windows.sizes).text,
                            husk_show_ints(windows.steps).text, husk_show(self).text);
    }
    shape->dtype = self->dtype;
    husk_sizes_set(&shape->sizes, (HuskInts){self->sizes, windows.dim});
    husk_sizes_extend(&shape->sizes, windows.sizes.items, windows.sizes.count);
    husk_sizes_extend(&shape->sizes, self->sizes + windows.dim + 1, self->ndim - windows.dim - 1);
    return true;
}

static bool windows_view(const HuskCall *call, HuskLayout *layout)
{
    const HuskSize *strides = husk_strides(call->in[0]);
    Windows windows = windows_of(call);
    int count = windows.dim;

    for (int i = 0; i < windows.steps.count; i++)
        layout->strides[count++] = husk_size_mul(windows.steps.items[i], strides[windows.dim]);
    for (int dim = windows.dim + 1; dim < call->in[0]->ndim; dim++)
        layout->strides[count++] = strides[dim];
    if (last_position(windows) >= 0)
        husk_move_along(layout, strides[windows.dim], windows.start);
    return true;
}

typedef HuskTensor *(*Scatter)(HuskTensor *, int64_t, HuskTensor *, HuskTensor *);

/* Sends each element of @part to the position in @base that the windows show there. */
static HuskTensor *send_home(const HuskCall *call, Scatter scatter, HuskTensor *base,
                             HuskTensor *part)
{
    Windows windows = windows_of(call);
    HuskSize count = husk_size_product(windows.sizes.items, windows.sizes.count);
    HuskTensor *positions = husk_count_to(call->in[0]->sizes[windows.dim]);
    HuskSizes column = {0};
    HuskSizes sizes;

    husk_sizes_set(&sizes, husk_sizes_of(call->in[0]));
    sizes.items[windows.dim] = count;
    for (int dim = 0; dim < sizes.count; dim++)
        husk_sizes_push(&column, dim == windows.dim ? count : 1);
    positions = husk_windows(positions, 0, windows.sizes, windows.steps, windows.start);
    positions = husk_expand(husk_reshape(positions, husk_ints(&column)), husk_ints(&sizes));
    return scatter(base, windows.dim, positions, husk_reshape(part, husk_ints(&sizes)));
}

static HuskTensor *windows_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return send_home(call, husk_scatter_add, husk_zeros_shaped(call->in[0]), seed);
}

static HuskTensor *windows_put_back(const HuskCall *call, HuskTensor *base, HuskTensor *part)
{
    Windows windows = windows_of(call);

    if (husk_may_overlap(windows.sizes, windows.steps.items))
        return husk_put_back_change(call, base, part);
    return send_home(call, husk_scatter, base, part);
}

const HuskOp husk_op_windows = {
    HUSK_NAMED(as_strided, "Tensor self, Dim dim, int[] size, int[] stride, int offset"),
    .home = HUSK_HIDDEN,
    .shape = windows_shape,
    .view = windows_view,
    .put_back = windows_put_back,
    .batch = husk_batch_along,
    .vjp = windows_vjp,
    .linear = true,
};

static HuskTensor *compose_unfold(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    int64_t dim = call->args[0].integer;
    HuskSize size = call->args[1].integer;
    HuskSize step = call->args[2].integer;

    if (size < 0 || size > husk_size_fix(husk_size_at(self, dim)) || step <= 0) {
        return husk_fail_shape("unfold: %s has no windows of %" PRId64 " in steps of %" PRId64,
                               husk_show(self).text, size, step);
    }
    if (self->ndim == 0)
        return husk_slice(husk_unsqueeze(self, 0), 0, 0, size, 1);

    HuskSize count = (husk_size_fix(self->sizes[dim]) - size) / step + 1;
    HuskTensor *windows = husk_windows(self, dim, HUSK_INTS(count, size), HUSK_INTS(step, 1), 0);
    return dim == self->ndim - 1 ? windows
                                 : husk_movedim(windows, HUSK_INTS(dim + 1), HUSK_INTS(-1));
}
HUSK_COMPOSITE(unfold, unfold, "Tensor self, Dim dimension, int size, int step",
               .home = HUSK_AS_METHOD);

/* The elements of the dense @tensor, in the order of memory. */
static HuskTensor *as_in_memory(HuskTensor *tensor)
{
    HuskSize strides[HUSK_MAX_DIMS];
    int64_t order[HUSK_MAX_DIMS];

    husk_lane_strides(tensor, strides);
    for (int dim = 0; dim < tensor->ndim; dim++) {
        int at = dim;

        for (; at > 0 && husk_size_lt(strides[order[at - 1]], strides[dim]); at--)
            order[at] = order[at - 1];
        order[at] = dim;
    }
    if (!husk_looks_contiguous(tensor))
        tensor = husk_permute(tensor, (HuskInts){order, tensor->ndim});
    return tensor && tensor->ndim != 1 ? husk_view(tensor, HUSK_INTS(husk_numel(tensor))) : tensor;
}

/* The arguments speak of memory, but a view must be made of ops to have derivatives and to batch.
 * So it is taken from the nearest of the input's bases that holds all of that memory. */
static HuskTensor *compose_as_strided(HuskCall *call)
{
    HuskTensor *base = call->in[0];
    HuskSize offset =
        call->args[2].absent ? husk_size_fix(husk_lane_offset(base)) : call->args[2].integer;
    Windows windows = {0, call->args[0].ints, call->args[1].ints, 0};

    for (; base; base = base->view ? base->view->parent : NULL) {
        windows.start = offset - husk_size_fix(husk_lane_offset(base));
        if (husk_is_dense(base) && last_position(windows) < husk_size_fix(husk_numel(base)))
            return husk_windows(as_in_memory(base), 0, windows.sizes, windows.steps, windows.start);
    }
    return husk_fail_on(
        call->in[0], HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
        "as_strided: the sizes %s with the strides %s reach outside the memory that "
        "%s may use. Use it on a contiguous() tensor",
        husk_show_ints(windows.sizes).text, husk_show_ints(windows.steps).text,
        husk_show_wrapped(call->in[0]).text);
}
HUSK_COMPOSITE(as_strided, as_strided,
               "Tensor self, int[] size, int[] stride, int? storage_offset=None");
