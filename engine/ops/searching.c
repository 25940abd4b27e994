/* Looking values up among others, and counting them. */
#include <math.h>
#include <string.h>

#include "engine/core/inspect.h"
#include "engine/kernels/search.h"
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"
#include "engine/symbolic/guards.h"

static HuskTensor *flat(HuskTensor *tensor)
{
    return husk_flatten(tensor, 0, -1);
}

/* ---- In a sorted sequence ---- */

static bool search_shape(const HuskCall *call, HuskShape *shape)
{
    const HuskTensor *sorted = call->in[0];
    const HuskTensor *values = call->in[1];

    if (!husk_require_ndim(call, 0, 1, HUSK_MAX_DIMS))
        return false;
    if (!husk_sizes_eq((HuskInts){sorted->sizes, sorted->ndim - 1},
                       (HuskInts){values->sizes, values->ndim - 1})) {
        return husk_fail_shape("searchsorted: the sequence %s must be a vector, or differ from the "
                               "values %s in its last dimension alone",
                               husk_show(sorted).text, husk_show(values).text);
    }
    shape->dtype = HUSK_INT64;
    husk_sizes_set(&shape->sizes, husk_sizes_of(values));
    return true;
}

/* Both inputs have one dtype. */
const HuskOp husk_op_search_rows = {
    HUSK_NAMED(searchsorted, "Tensor sorted_sequence, Tensor values, bool right"),
    .home = HUSK_HIDDEN,
    .shape = search_shape,
    .kernel = husk_kernel_search,
    .batch = husk_batch_along,
};

static HuskTensor *search(HuskTensor *sorted, HuskTensor *values, bool right, bool out_int32)
{
    if (!sorted || !values)
        return NULL;

    HuskDType dtype = husk_promote(HUSK_TENSORS(sorted, values));
    HuskTensor *rows = husk_to(values, dtype);

    if (sorted->ndim == 1)
        rows = flat(rows);

    HuskTensor *places = husk_search_rows(husk_to(sorted, dtype), rows, right);
    return husk_to(husk_reshape_if_needed(places, husk_sizes_of(values)),
                   out_int32 ? HUSK_INT32 : HUSK_INT64);
}

static HuskTensor *compose_searchsorted(HuskCall *call)
{
    HuskTensor *sorted = call->in[0];
    HuskTensor *sorter = call->in[2];
    const HuskArg *side = &call->args[2];
    bool right = call->args[1].flag;

    if (!side->absent && strcmp(side->text, "right") == 0)
        right = true;
    else if (!side->absent && (right || strcmp(side->text, "left") != 0))
        return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                         "searchsorted: side must be 'left' or 'right', and agree with right");
    if (!husk_is_none(sorter) && !husk_sizes_eq(husk_sizes_of(sorter), husk_sizes_of(sorted))) {
        return husk_fail_shape("searchsorted: the sorter %s must have the shape of the sequence %s",
                               husk_show(sorter).text, husk_show(sorted).text);
    }
    if (!husk_is_none(sorter))
        sorted = husk_gather(sorted, -1, sorter);
    return search(sorted, call->in[1], right, call->args[0].flag);
}
HUSK_COMPOSITE(searchsorted, searchsorted,
               "Tensor sorted_sequence, Operand input, *, bool out_int32=False, bool right=False, "
               "str? side=None, Tensor? sorter=None");

static HuskTensor *compose_bucketize(HuskCall *call)
{
    if (!husk_require_ndim(call, 1, 1, 1))
        return NULL;
    return search(call->in[1], call->in[0], call->args[1].flag, call->args[0].flag);
}
HUSK_COMPOSITE(bucketize, bucketize,
               "Operand input, Tensor boundaries, *, bool out_int32=False, bool right=False");

/* A NaN is among no values, and would mislead the search if it stayed in the sequence. */
static HuskTensor *compose_isin(HuskCall *call)
{
    HuskDType dtype = husk_promote(husk_inputs(call));
    HuskTensor *elements = husk_to(call->in[0], dtype);
    HuskTensor *pool = flat(husk_to(call->in[1], dtype));

    if (!pool || !elements)
        return NULL;

    HuskSize count = husk_size_fix(pool->sizes[0]);
    HuskTensor *found;

    if (husk_size_eq(count, 0)) {
        found = husk_zeros(husk_sizes_of(elements), HUSK_BOOL);
    } else {
        HuskTensor *sorted = husk_gather(pool, 0, husk_argsort(pool, 0, false));
        HuskTensor *is_nan = husk_isnan(sorted);
        HuskTensor *keys =
            husk_is_float(dtype) ? husk_masked_fill(sorted, is_nan, husk_number(INFINITY)) : sorted;
        HuskTensor *places =
            husk_clamp_max(search(keys, elements, false, false), husk_integer(count - 1));

        found = husk_eq(husk_call(&husk_op_take, HUSK_TENSORS(sorted, places), NULL), elements);
    }
    return call->args[1].flag ? husk_logical_not(found) : found;
}
HUSK_COMPOSITE(isin, isin,
               "Operand elements, Operand test_elements, *, bool assume_unique=False, "
               "bool invert=False");

/* ---- Results whose shape depends on values ---- */

/* The order that sorts the rows of a matrix as words are sorted. */
static HuskTensor *order_of_rows(HuskTensor *rows)
{
    HuskTensor *order = husk_count_to(rows->sizes[0]);

    for (HuskSize column = rows->sizes[1] - 1; order && column >= 0; column--) {
        HuskTensor *keys = husk_gather(husk_select(rows, 1, column), 0, order);

        order = husk_gather(order, 0, husk_argsort(keys, 0, false));
    }
    return order;
}

/* Whether each row of a matrix differs from the one before. The first does. */
static HuskTensor *starts_of_runs(HuskTensor *rows)
{
    HuskTensor *later = husk_slice(rows, 0, 1, INT64_MAX, 1);
    HuskTensor *changes = husk_ne(later, husk_slice(rows, 0, 0, -1, 1));
    HuskTensor *first =
        rows ? husk_ones(HUSK_INTS(husk_size_min(rows->sizes[0], 1)), HUSK_BOOL) : NULL;

    return husk_cat(HUSK_TENSORS(first, husk_any(changes, HUSK_INTS(1), false)), 0);
}

/* Returns the distinct slices, which of them each slice of the input is, and their counts. */
static HuskTensor *compose_unique(HuskCall *call)
{
    bool whole = call->args[1].absent;
    int64_t dim = whole ? 0 : call->args[1].integer;
    HuskTensor *self = whole ? flat(call->in[0]) : call->in[0];

    if (!self || (!whole && !husk_require_axis(call)) || !husk_values_of(self, call->op->name))
        return NULL;

    HuskSize count = self->sizes[dim];
    HuskTensor *rows =
        husk_flatten(husk_unsqueeze(husk_movedim(self, HUSK_INTS(dim), HUSK_INTS(0)), -1), 1, -1);
    HuskTensor *order = call->args[0].flag || !rows ? husk_count_to(count) : order_of_rows(rows);
    HuskTensor *starts = starts_of_runs(husk_index_select(rows, 0, order));
    HuskTensor *firsts = husk_gather(order, 0, flat(husk_nonzero(starts)));
    HuskTensor *groups = husk_sub(husk_cumsum(starts, 0), husk_integer(1));
    HuskTensor *inverse = husk_scatter(groups, 0, order, groups);
    HuskTensor *zeros = husk_zeros_like(firsts);
    HuskTensor *counts = husk_scatter_add(zeros, 0, groups, husk_ones_like(groups));

    if (whole)
        inverse = husk_reshape_if_needed(inverse, husk_sizes_of(call->in[0]));
    return husk_return_many(call,
                            HUSK_TENSORS(husk_index_select(self, dim, firsts), inverse, counts));
}
HUSK_COMPOSITE_MANY(unique, unique, "Tensor input, bool consecutive, Dim? dim", "Tensor[]");

/* Reads the counts in input @i, and sets their sum and the largest. */
static bool read_counts(const HuskCall *call, int i, HuskSize *total, HuskSize *largest)
{
    const HuskTensor *plain = husk_values_of(call->in[i], call->op->name);
    int64_t *counts = plain ? HUSK_SCRATCH(int64_t, husk_numel(plain)) : NULL;

    if (!counts)
        return false;
    if (plain->dtype != HUSK_INT64 && plain->dtype != HUSK_INT32) {
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH,
                         "%s needs integers, not %s", call->op->name, husk_show(plain).text);
    }
    husk_copy_out(plain, HUSK_INT64, counts);
    *total = 0;
    *largest = -1;
    for (HuskSize k = 0; k < husk_numel(plain); k++) {
        if (counts[k] < 0) {
            return husk_fail_on(call->in[i], HUSK_ERROR_RUNTIME, NULL,
                                "%s needs integers that are 0 or more, not %" PRId64,
                                call->op->name, counts[k]);
        }
        *total = husk_size_add(*total, counts[k]);
        *largest = husk_size_max(*largest, counts[k]);
    }
    return true;
}

static HuskTensor *compose_bincount(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *weights = call->in[1];
    HuskSize total;
    HuskSize largest;

    if (!husk_require_ndim(call, 0, 1, 1) || !read_counts(call, 0, &total, &largest))
        return NULL;
    if (call->args[0].integer < 0)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "bincount: minlength must be 0 or more");
    if (husk_is_none(weights))
        weights = husk_ones(husk_sizes_of(self), HUSK_INT64);
    else if (!husk_sizes_eq(husk_sizes_of(weights), husk_sizes_of(self)))
        return husk_fail_shape("bincount: the weights %s must have the shape of %s",
                               husk_show(weights).text, husk_show(self).text);
    else if (!husk_is_float(weights->dtype))
        weights = husk_to(weights, HUSK_FLOAT64);

    HuskSize bins = husk_size_max(husk_size_add(largest, 1), call->args[0].integer);
    return weights ? husk_scatter_add(husk_zeros(HUSK_INTS(bins), weights->dtype), 0, self, weights)
                   : NULL;
}
HUSK_COMPOSITE(bincount, bincount, "Tensor self, Tensor? weights=None, int minlength=0");

/* For counts without values. Their sum is what the script expects, or else a new symbol. */
static HuskTensor *open_repeats(HuskTensor *repeats, HuskSize length, const HuskArg *expected)
{
    HuskTensor *each = husk_expand(repeats, HUSK_INTS(length));
    HuskTensor *sum = husk_sum(each, HUSK_NO_INTS, false);
    HuskTensor *total = expected->absent ? husk_number_in(sum, "repeat_interleave")
                                         : husk_integer(expected->integer);

    if (!total || !husk_size_fits(0, husk_size_of_number(total)))
        return NULL;
    if (!expected->absent)
        husk_check_range(sum, total, total, "the sum of the repeats");
    each = husk_check_range(each, husk_integer(0), total, "a repeat");
    return husk_search_rows(husk_cumsum(each, 0), husk_count_to(husk_size_of_number(total)), true);
}

/* 0, 1, ... @length - 1, each as often as the last input says. */
static HuskTensor *repeated_positions(const HuskCall *call, HuskSize length,
                                      const HuskArg *expected)
{
    int last = call->n_in - 1;
    HuskTensor *repeats = call->in[last];
    HuskSize total;
    HuskSize largest;

    if (!husk_require_ndim(call, last, 0, 1))
        return NULL;
    if (repeats->dtype == HUSK_INT64 && husk_is_fake(husk_innermost(repeats)) &&
        (!expected->absent || husk_open_to_reading(repeats)))
        return open_repeats(repeats, length, expected);
    if (!read_counts(call, last, &total, &largest))
        return NULL;
    if (husk_size_eq(husk_numel(repeats), 1))
        total = husk_size_mul(total, length);
    else if (!husk_size_eq(husk_numel(repeats), length))
        return husk_fail_shape("repeat_interleave: the repeats %s do not fit %" PRId64 " elements",
                               husk_show(repeats).text, length);
    if (!expected->absent && !husk_size_eq(expected->integer, total))
        return husk_fail_shape("repeat_interleave: output_size must be %" PRId64, total);

    HuskTensor *ends = husk_cumsum(husk_expand(repeats, HUSK_INTS(length)), 0);
    return husk_search_rows(ends, husk_count_to(total), true);
}

static HuskTensor *compose_repeat_each(HuskCall *call)
{
    bool whole = call->args[0].absent || call->in[0]->ndim == 0;
    HuskTensor *self = whole ? flat(call->in[0]) : call->in[0];
    int64_t dim = whole ? 0 : call->args[0].integer;

    if (!self)
        return NULL;
    return husk_index_select(self, dim, repeated_positions(call, self->sizes[dim], &call->args[1]));
}
HUSK_COMPOSITE(repeat_each, repeat_interleave,
               "Tensor self, Tensor repeats, Dim? dim=None, *, int? output_size=None");

static HuskTensor *compose_repeat_positions(HuskCall *call)
{
    return husk_to(repeated_positions(call, husk_numel(call->in[0]), &call->args[0]),
                   call->in[0]->dtype);
}
HUSK_COMPOSITE(repeat_positions, repeat_interleave, "Tensor repeats, *, int? output_size=None");

/* ---- In bins ---- */

static bool histc_shape(const HuskCall *call, HuskShape *shape)
{
    double least = call->args[1].real;
    double most = call->args[2].real;

    if (call->args[0].integer <= 0 || !isfinite(least) || !isfinite(most) || least > most)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                         "histc needs bins, and a finite range to divide");
    shape->dtype = call->in[0]->dtype;
    husk_sizes_set(&shape->sizes, HUSK_INTS(call->args[0].integer));
    return husk_require_float(call, 0);
}

static bool histc_kernel(const HuskCall *call)
{
    int64_t count = husk_numel(call->in[0]);
    int64_t bins = call->args[0].integer;
    double least = call->args[1].real;
    double most = call->args[2].real;
    bool follows_data = least == most;
    double *values = HUSK_SCRATCH(double, count);
    HuskTensor *totals = values ? husk_tensor_empty(HUSK_INT64, HUSK_INTS(bins)) : NULL;

    if (!totals)
        return false;
    husk_copy_out(call->in[0], HUSK_FLOAT64, values);
    for (int64_t i = 0; follows_data && i < count; i++) {
        if (!isfinite(values[i]))
            return husk_fail(HUSK_ERROR_RUNTIME, NULL, "histc: the values have no finite range");
        least = i ? fmin(least, values[i]) : values[i];
        most = i ? fmax(most, values[i]) : values[i];
    }

    double margin = least == most ? 1 : 0;
    int64_t *total = memset(husk_data(totals), 0, totals->storage->bytes);
    for (int64_t i = 0; i < count; i++) {
        double place = (values[i] - least + margin) / (most - least + 2 * margin);

        if (place >= 0 && place <= 1)
            total[husk_size_min((int64_t)(place * (double)bins), bins - 1)]++;
    }
    husk_copy_into(call->out, totals);
    return true;
}

/* As in PyTorch it has no batching rule, so vmap runs it lane by lane. */
const HuskOp husk_op_histc = {
    HUSK_NAMED(histc, "Tensor self, int bins=100, float min=0, float max=0"), .shape = histc_shape,
    .kernel = histc_kernel};
