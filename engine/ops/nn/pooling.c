/* Pooling. A maximum is gathered from where it was found; an average is a convolution. */
#include "engine/kernels/pooling.h"
#include "engine/ops/nn/windows.h"

/* The sizes of @tensor, with @last in place of those of its last @count axes. */
static HuskInts ending_in(const HuskTensor *tensor, int count, HuskInts last, HuskSizes *sizes)
{
    husk_sizes_set(sizes, (HuskInts){tensor->sizes, tensor->ndim - count});
    husk_sizes_extend(sizes, last.items, last.count);
    return husk_ints(sizes);
}

static bool peak_positions_shape(const HuskCall *call, HuskShape *shape)
{
    HuskInts size = call->args[HUSK_POOL_SIZE].ints;

    shape->dtype = HUSK_INT64;
    ending_in(call->in[0], size.count, size, &shape->sizes);
    return call->in[0]->dtype != HUSK_BOOL ||
           husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH,
                     "max pooling is not defined for bool");
}

const HuskOp husk_op_peak_positions = {
    HUSK_NAMED(peak_positions,
               "Tensor input, int[] size, int[] taps, int[] stride, int[] padding, int[] dilation"),
    .home = HUSK_HIDDEN,
    .shape = peak_positions_shape,
    .kernel = husk_kernel_peak_positions,
    .batch = husk_batch_along,
};

/* Reads kernel_size, stride and padding, and lays the window, whose dilation is set, on input 0. */
static bool read_window(const HuskCall *call, HuskWindow *window, bool ceil_mode)
{
    int count = window->count;
    bool has_stride = !call->args[1].absent && call->args[1].ints.count > 0;

    if (!husk_require_ndim(call, 0, count + 1, count + 2) ||
        !husk_read_per_axis(call, 0, count, 1, window->taps) ||
        !husk_read_per_axis(call, has_stride, count, 1, window->stride) ||
        !husk_read_per_axis(call, 2, count, 0, window->padding))
        return false;
    for (int axis = 0; axis < count; axis++) {
        if (window->padding[axis] > window->taps[axis] / 2) {
            return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                             "%s: the padding %s is more than half of kernel_size, %s",
                             call->op->name, husk_show_ints(call->args[2].ints).text,
                             husk_show_ints(call->args[0].ints).text);
        }
    }
    return husk_slide_window(call, window, ceil_mode);
}

static bool read_output_size(const HuskCall *call, HuskWindow *window)
{
    int count = window->count;

    if (!husk_require_ndim(call, 0, count + 1, count + 2) ||
        !husk_read_per_axis(call, 0, count, 0, window->size))
        return false;
    return husk_size_lt(0, husk_size_product(husk_last_sizes(call->in[0], count).items, count)) ||
           husk_fail_shape("%s: %s has nothing to pool", call->op->name,
                           husk_show(call->in[0]).text);
}

/* ---- Maxima ---- */

static HuskTensor *pick_peaks(HuskCall *call, const HuskWindow *window, bool adaptive)
{
    HuskTensor *indices =
        husk_call(&husk_op_peak_positions, HUSK_TENSORS(call->in[0]),
                  (HuskArg[]){{.ints = HUSK_PER_AXIS(window, size)},
                              {.ints = adaptive ? HUSK_NO_INTS : HUSK_PER_AXIS(window, taps)},
                              {.ints = HUSK_PER_AXIS(window, stride)},
                              {.ints = HUSK_PER_AXIS(window, padding)},
                              {.ints = HUSK_PER_AXIS(window, dilation)}});
    HuskTensor *planes = husk_flatten(call->in[0], -window->count, -1);
    HuskTensor *values = husk_gather(planes, -1, husk_flatten(indices, -window->count, -1));

    values = values ? husk_reshape_if_needed(values, husk_sizes_of(indices)) : NULL;
    return call->signature->returns_many ? husk_return_many(call, HUSK_TENSORS(values, indices))
                                         : values;
}

static HuskTensor *max_pool(HuskCall *call, int count)
{
    HuskWindow window = {.count = count};

    if (!husk_read_per_axis(call, 3, count, 1, window.dilation) ||
        !read_window(call, &window, call->args[4].flag))
        return NULL;
    return pick_peaks(call, &window, false);
}

static HuskTensor *adaptive_max_pool(HuskCall *call, int count)
{
    HuskWindow window = {.count = count};

    return read_output_size(call, &window) ? pick_peaks(call, &window, true) : NULL;
}

/* ---- Averages ---- */

/* How many elements each window has, counting those in the padding if @with_padding. */
static HuskTensor *window_areas(const HuskTensor *input, const HuskWindow *window,
                                bool with_padding)
{
    HuskTensor *areas = NULL;

    for (int axis = 0; axis < window->count; axis++) {
        HuskSize margin = with_padding ? window->padding[axis] : 0;
        HuskSize limit = husk_size_add(husk_last_sizes(input, window->count).items[axis], margin);
        HuskTensor *starts = husk_count_to(window->size[axis]);

        starts = husk_sub(husk_mul(starts, husk_integer(window->stride[axis])),
                          husk_integer(window->padding[axis]));

        HuskTensor *ends = husk_add(starts, husk_integer(window->taps[axis]));
        ends = husk_clamp_max(ends, husk_integer(limit));

        HuskTensor *widths = husk_sub(ends, husk_clamp_min(starts, husk_integer(-margin)));
        areas = axis ? husk_mul(husk_unsqueeze(areas, -1), widths) : widths;
    }
    return areas;
}

static HuskTensor *window_sums(HuskTensor *input, const HuskWindow *window)
{
    int count = window->count;
    HuskSizes planes = {2, {husk_size_product(input->sizes, input->ndim - count), 1}};
    HuskSizes filter = {2, {1, 1}};
    HuskSizes sizes;

    husk_sizes_extend(&planes, husk_last_sizes(input, count).items, count);
    husk_sizes_extend(&filter, window->taps, count);

    HuskTensor *ones = husk_ones(husk_ints(&filter), input->dtype);
    HuskTensor *image = husk_reshape(input, husk_ints(&planes));
    return husk_reshape(husk_convolve(HUSK_RESPONSE, image, ones, window, 1),
                        ending_in(input, count, HUSK_PER_AXIS(window, size), &sizes));
}

static HuskTensor *avg_pool(HuskCall *call, int count)
{
    HuskWindow window = {.count = count, .dilation = {1, 1, 1}};
    bool ceil_mode = call->args[3].flag;
    bool with_padding = call->args[4].flag;
    const HuskArg *divisor = &call->args[5];

    if (!husk_require_real(call) || !read_window(call, &window, ceil_mode))
        return NULL;
    if (!divisor->absent && divisor->integer == 0)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s: divisor_override is 0", call->op->name);

    HuskTensor *sums = window_sums(call->in[0], &window);
    if (!divisor->absent)
        return husk_div(sums, husk_integer(divisor->integer));
    if (with_padding && !ceil_mode)
        return husk_div(sums, husk_integer(husk_size_product(window.taps, count)));
    return husk_div(sums, window_areas(call->in[0], &window, with_padding));
}

/* The means of @parts windows that cover axis @dim, and overlap if they must. */
static HuskTensor *average_parts(HuskTensor *x, int dim, HuskSize parts)
{
    HuskSize size = x->sizes[dim];
    HuskSize widest = husk_size_add(husk_size_div(size, husk_size_max(parts, 1)), 2);
    HuskTensor *count = husk_integer(husk_size_max(parts, 1));
    HuskSizes sizes;

    if (husk_size_eq(parts, 1))
        return husk_mean(x, HUSK_INTS(dim), true);

    /* Where each window starts, as a fraction over @parts. */
    HuskTensor *edges = husk_mul(husk_unsqueeze(husk_count_to(parts), 1), husk_integer(size));
    HuskTensor *first = husk_floor_divide(edges, count);
    HuskTensor *last =
        husk_floor_divide(husk_add(edges, husk_integer(husk_size_sub(size, 1))), count);
    HuskTensor *taps = husk_add(first, husk_count_to(widest));
    HuskTensor *inside = husk_le(taps, last);
    HuskTensor *index = husk_flatten(husk_minimum(taps, last), 0, 1);
    HuskTensor *lines = husk_transpose(x, dim, -1);
    HuskTensor *windows = husk_index_select(lines, -1, index);

    if (!windows)
        return NULL;
    windows = husk_reshape(windows, ending_in(lines, 1, HUSK_INTS(parts, widest), &sizes));
    windows = husk_sum(husk_where(inside, windows, husk_integer(0)), HUSK_INTS(-1), false);
    return husk_transpose(husk_div(windows, husk_sum(inside, HUSK_INTS(-1), false)), dim, -1);
}

static HuskTensor *adaptive_avg_pool(HuskCall *call, int count)
{
    HuskWindow window = {.count = count};
    HuskTensor *x = call->in[0];

    if (!husk_require_real(call) || !read_output_size(call, &window))
        return NULL;
    for (int axis = 0; x && axis < count; axis++)
        x = average_parts(x, x->ndim - count + axis, window.size[axis]);
    return husk_contiguous(x);
}

/* ---- For each number of axes ---- */

#define SLIDING "Tensor input, int[] kernel_size, int[]? stride=None, int[] padding=0, "
#define ADAPTING "Tensor input, int[] output_size"

#define POOL(op, function, n, parameters, results)  \
    static HuskTensor *compose_##op(HuskCall *call) \
    {                                               \
        return function(call, n);                   \
    }                                               \
    HUSK_COMPOSITE_MANY(op, op, parameters, results, .home = HUSK_IN_FUNCTIONAL)

#define MAX_POOL(function, n, parameters)                    \
    POOL(function##n##d, function, n, parameters, "Tensor"); \
    POOL(function##n##d_with_indices, function, n, parameters, "Tensor[]")

#define POOLS(n)                                                                                  \
    MAX_POOL(max_pool, n, SLIDING "int[] dilation=1, bool ceil_mode=False");                      \
    MAX_POOL(adaptive_max_pool, n, ADAPTING);                                                     \
    POOL(avg_pool##n##d, avg_pool, n,                                                             \
         SLIDING "bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None", \
         "Tensor");                                                                               \
    POOL(adaptive_avg_pool##n##d, adaptive_avg_pool, n, ADAPTING, "Tensor")

POOLS(1);
POOLS(2);
POOLS(3);
