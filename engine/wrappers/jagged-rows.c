#include "engine/core/inspect.h"
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"
#include "engine/symbolic/guards.h"
#include "engine/transforms/capture.h"
#include "engine/wrappers/jagged.h"

static int packed_axis(const HuskTensor *jagged)
{
    return husk_jagged(jagged)->dim - 1;
}

/* What follows has the numbers of rows and of positions among its arguments. */
static HuskTensor *offsets_of(const HuskTensor *jagged)
{
    HuskTensor *offsets = husk_jagged_offsets(jagged);

    husk_capture_counts_on(offsets, "a jagged tensor's rows");
    husk_capture_counts_on(husk_jagged_values(jagged), "a jagged tensor's rows");
    return husk_to(offsets, HUSK_INT64);
}

static HuskSize count_positions(const HuskTensor *jagged)
{
    const HuskTensor *values = husk_jagged_values(jagged);

    return values ? values->sizes[packed_axis(jagged)] : 0;
}

HuskTensor *husk_jagged_lengths(const HuskTensor *jagged)
{
    HuskTensor *offsets = offsets_of(jagged);
    HuskTensor *ends = husk_slice(offsets, 0, 1, INT64_MAX, 1);

    return husk_sub(ends, husk_slice(offsets, 0, 0, -1, 1));
}

/* Without an op where the offsets are at hand. */
static const int64_t *known_offsets(const HuskTensor *jagged)
{
    HuskTensor *offsets = husk_jagged_offsets(jagged);
    int64_t *starts = offsets && !husk_is_meta(offsets) && husk_has_fixed_values(offsets)
                          ? HUSK_SCRATCH(int64_t, offsets->sizes[0])
                          : NULL;

    if (starts)
        husk_copy_out(husk_innermost(offsets), HUSK_INT64, starts);
    return starts;
}

static HuskSize read_size(HuskTensor *element)
{
    HuskTensor *number = husk_number_in(element, "a jagged tensor's offset");
    HuskSize size = number ? husk_size_of_number(number) : 0;

    return husk_size_fits(0, size) ? size : 0;
}

static HuskSize measure(const HuskTensor *jagged, bool longest)
{
    const int64_t *starts = known_offsets(jagged);
    HuskSize found = 0;

    if (!starts)
        return read_size(
            (longest ? husk_amax : husk_amin)(husk_jagged_lengths(jagged), HUSK_NO_INTS, false));
    for (HuskSize row = 0; row < jagged->sizes[0]; row++) {
        HuskSize length = starts[row + 1] - starts[row];

        found = row == 0 || (length > found) == longest ? length : found;
    }
    return found;
}

/* With values, a capture cannot read the offsets, and keeps the example's length. */
HuskSize husk_jagged_length(const HuskTensor *jagged, bool longest)
{
    HuskJaggedRows *rows = husk_jagged(jagged)->rows;
    HuskSize length = rows->lengths[longest];

    if (length == HUSK_NO_LENGTH || rows->is_stale)
        length = measure(jagged, longest);
    if (!husk_thread.failed && !husk_is_symbolic(length) && !husk_current_capture())
        rows->lengths[longest] = length;
    return length;
}

/* A length that the script gave, or that an example had, must not cut a row off. */
static HuskSize checked_longest(const HuskTensor *jagged)
{
    HuskSize longest = husk_jagged_length(jagged, true);

    husk_check_range(husk_jagged_lengths(jagged), husk_integer(0), husk_integer(longest),
                     "the length of a row of a jagged tensor with this max_seqlen");
    return longest;
}

HuskSize husk_jagged_room(const HuskTensor *jagged)
{
    const HuskJaggedRows *rows = husk_jagged(jagged)->rows;

    if (known_offsets(jagged))
        return measure(jagged, true);
    if (rows->lengths[1] != HUSK_NO_LENGTH && !rows->is_stale)
        return checked_longest(jagged);
    return husk_capture_env() ? measure(jagged, true) : count_positions(jagged);
}

HuskTensor *husk_jagged_row_numbers(const HuskTensor *jagged)
{
    HuskTensor *offsets = offsets_of(jagged);

    return husk_sub(husk_search_rows(offsets, husk_count_to(count_positions(jagged)), true),
                    husk_integer(1));
}

static HuskTensor *clamped(HuskTensor *index, HuskSize size)
{
    return husk_clamp_min(husk_clamp_max(index, husk_integer(husk_size_sub(size, 1))),
                          husk_integer(0));
}

HuskTensor *husk_jagged_places(const HuskTensor *jagged, HuskTensor *row_numbers)
{
    HuskTensor *offsets = offsets_of(jagged);
    HuskTensor *starts = husk_gather(offsets, 0, husk_clamp_min(row_numbers, husk_integer(0)));

    return husk_sub(husk_count_to(count_positions(jagged)), starts);
}

HuskTensor *husk_jagged_spread(const HuskTensor *jagged, HuskTensor *dense)
{
    return husk_index_select(dense, 0, clamped(husk_jagged_row_numbers(jagged), jagged->sizes[0]));
}

/* Two spare rows take what lies outside all the others. */
HuskTensor *husk_jagged_row_sums(const HuskTensor *jagged)
{
    int axis = packed_axis(jagged);
    HuskTensor *values = husk_jagged_values(jagged);
    HuskTensor *rows = husk_add(husk_jagged_row_numbers(jagged), husk_integer(1));
    HuskSizes sizes;

    if (!rows)
        return NULL;
    values = husk_is_float(values->dtype) ? values : husk_to(values, HUSK_INT64);
    if (!values)
        return NULL;
    husk_sizes_set(&sizes, husk_sizes_of(values));
    sizes.items[axis] = husk_size_add(jagged->sizes[0], 2);

    HuskTensor *zeros = husk_zeros(husk_ints(&sizes), values->dtype);
    HuskTensor *sums = husk_index_add(zeros, axis, rows, values, husk_integer(1));
    sums = husk_narrow(sums, axis, 1, jagged->sizes[0]);
    return husk_contiguous_copy(axis ? husk_movedim(sums, HUSK_INTS(axis), HUSK_INTS(0)) : sums);
}

/* The padding is one more packed position, which every cell past a row's end picks. */
HuskTensor *husk_jagged_pad(const HuskTensor *jagged, HuskTensor *padding, HuskSize length)
{
    int axis = packed_axis(jagged);
    HuskTensor *values = husk_jagged_values(jagged);
    HuskTensor *offsets = husk_unsqueeze(offsets_of(jagged), 1);
    HuskTensor *starts = husk_slice(offsets, 0, 0, -1, 1);
    HuskTensor *cells = husk_add(starts, husk_count_to(length));
    HuskTensor *inside = husk_lt(cells, husk_slice(offsets, 0, 1, INT64_MAX, 1));
    HuskSizes sizes;

    if (!inside)
        return NULL;
    cells = husk_flatten(husk_where(inside, cells, husk_integer(count_positions(jagged))), 0, 1);
    husk_sizes_set(&sizes, husk_sizes_of(values));
    sizes.items[axis] = 1;
    values =
        husk_cat(HUSK_TENSORS(values, husk_full(husk_ints(&sizes), padding, values->dtype)), axis);
    values =
        husk_call(&husk_op_unflatten, HUSK_TENSORS(husk_index_select(values, axis, cells)),
                  (HuskArg[]){{.integer = axis}, {.ints = HUSK_INTS(jagged->sizes[0], length)}});
    return axis ? husk_movedim(values, HUSK_INTS(axis), HUSK_INTS(0)) : values;
}

HuskTensor *husk_jagged_unpad(const HuskTensor *like, HuskTensor *dense, int dim)
{
    HuskSize length = dense ? dense->sizes[dim] : 0;
    HuskTensor *rows = husk_jagged_row_numbers(like);
    HuskTensor *places = clamped(husk_jagged_places(like, rows), length);
    HuskTensor *cells =
        husk_add(husk_mul(clamped(rows, like->sizes[0]), husk_integer(length)), places);

    dense = husk_flatten(husk_movedim(dense, HUSK_INTS(0), HUSK_INTS(dim - 1)), dim - 1, dim);
    return husk_jagged_with(like, husk_index_select(dense, dim - 1, cells), dim);
}

/* As in PyTorch, a tensor that does not know its longest row makes room for all its positions. */
HuskTensor *husk_jagged_to_padded(const HuskTensor *jagged, HuskTensor *padding, HuskInts sizes)
{
    int dim = husk_jagged(jagged)->dim;

    for (int i = 0; i < sizes.count; i++) {
        if (sizes.count != jagged->ndim ||
            (i != dim && !husk_size_eq(sizes.items[i], jagged->sizes[i])))
            return husk_fail_shape("to_padded_tensor: output_size %s differs from %s in more than "
                                   "the ragged dimension",
                                   husk_show_ints(sizes).text, husk_show(jagged).text);
    }
    if (sizes.count > 0)
        return husk_jagged_pad(jagged, padding, sizes.items[dim]);
    return husk_jagged_pad(jagged, padding,
                           husk_jagged(jagged)->rows->lengths[1] == HUSK_NO_LENGTH
                               ? count_positions(jagged)
                               : checked_longest(jagged));
}

HuskTensor *husk_jagged_values_between(const HuskTensor *jagged, HuskSize first, HuskSize end)
{
    HuskTensor *offsets = husk_jagged_offsets(jagged);
    HuskSize bounds[2] = {first, end};

    for (int i = 0; offsets && i < 2; i++) {
        const HuskTensor *plain = husk_innermost(offsets);

        if (husk_is_meta(offsets) || !husk_has_fixed_values(offsets) ||
            husk_is_symbolic(bounds[i])) {
            bounds[i] = read_size(husk_select(offsets, 0, bounds[i]));
        } else if (plain->dtype == HUSK_INT64) {
            bounds[i] = ((const int64_t *)husk_data(plain))[bounds[i] * husk_strides(plain)[0]];
        } else {
            bounds[i] = ((const int32_t *)husk_data(plain))[bounds[i] * husk_strides(plain)[0]];
        }
    }
    return husk_narrow(husk_jagged_values(jagged), packed_axis(jagged), bounds[0],
                       husk_size_sub(bounds[1], bounds[0]));
}
