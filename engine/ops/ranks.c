/* The element of a given rank: medians and quantiles. All are composites on argsort. */
#include <math.h>
#include <string.h>

#include "engine/ops/family.h"

static bool require_elements(const HuskCall *call, int64_t dim)
{
    return !husk_size_eq(husk_size_at(call->in[0], dim), 0) ||
           husk_fail_on(call->in[0], HUSK_ERROR_INDEX, HUSK_SHAPE_MISMATCH,
                        "%s: %s has no elements along dimension %" PRId64, call->op->name,
                        husk_show(call->in[0]).text, dim);
}

static HuskTensor *count_nans(HuskTensor *self, int64_t dim)
{
    return husk_sum(husk_isnan(self), HUSK_INTS(dim), true);
}

/* Where the lower median of each line is.
 * Unless NaNs are skipped, the first of them stands for it. */
static HuskTensor *median_index(HuskTensor *self, int64_t dim, bool skip_nans)
{
    HuskSize length = husk_size_fix(husk_size_at(self, dim));
    HuskTensor *middle = husk_integer((length - 1) / 2);
    HuskTensor *nans = count_nans(self, dim);
    HuskTensor *numbers = husk_rsub(nans, husk_integer(length));
    HuskTensor *rank;

    if (skip_nans) {
        rank = husk_floor_divide(husk_sub(numbers, husk_integer(1)), husk_integer(2));
        rank = husk_where(husk_eq(numbers, husk_integer(0)), middle, rank);
    } else {
        rank = husk_where(husk_eq(nans, husk_integer(0)), middle, numbers);
    }
    return husk_gather(husk_argsort(self, dim, false), dim, rank);
}

static HuskTensor *return_picked(HuskCall *call, int64_t dim, HuskTensor *indices, bool keepdim)
{
    HuskTensor *values = husk_gather(call->in[0], dim, indices);

    if (!keepdim) {
        values = husk_squeeze(values, HUSK_INTS(dim));
        indices = husk_squeeze(indices, HUSK_INTS(dim));
    }
    return husk_return_many(call, HUSK_TENSORS(values, indices));
}

static HuskTensor *median_along(HuskCall *call, bool skip_nans)
{
    int64_t dim = call->args[0].integer;

    if (!require_elements(call, dim))
        return NULL;
    return return_picked(call, dim, median_index(call->in[0], dim, skip_nans), call->args[1].flag);
}

/* Taken as the largest of the elements that equal it, so that those share the derivative. */
static HuskTensor *median_of_all(HuskTensor *self, bool skip_nans)
{
    HuskTensor *line = husk_flatten(self, 0, -1);

    if (!line)
        return NULL;
    if (husk_size_eq(husk_numel(self), 0))
        return husk_to(husk_mean(husk_to(self, HUSK_FLOAT64), HUSK_NO_INTS, false), self->dtype);

    HuskTensor *median = husk_gather(line, 0, median_index(line, 0, skip_nans));
    if (!husk_is_float(self->dtype))
        return husk_select(median, 0, 0);

    HuskTensor *ties = husk_ties(line, median);
    return husk_largest(husk_where(ties, line, husk_number(-INFINITY)), HUSK_NO_INTS, false);
}

#define MEDIAN(op, skip_nans)                                                       \
    static HuskTensor *compose_##op(HuskCall *call)                                 \
    {                                                                               \
        return median_of_all(call->in[0], skip_nans);                               \
    }                                                                               \
    static HuskTensor *compose_##op##_along(HuskCall *call)                         \
    {                                                                               \
        return median_along(call, skip_nans);                                       \
    }                                                                               \
    HUSK_COMPOSITE(op, op, "Tensor self");                                          \
    HUSK_COMPOSITE_MANY(op##_along, op, "Tensor self, Dim dim, bool keepdim=False", \
                        "(values, indices)")

MEDIAN(median, false);
MEDIAN(nanmedian, true);

static HuskTensor *compose_kthvalue(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    int64_t k = call->args[0].integer;
    int64_t dim = call->args[1].integer;

    if (!require_elements(call, dim))
        return NULL;
    if (k < 1 || husk_size_lt(husk_size_at(self, dim), k)) {
        return husk_fail_shape("kthvalue: %s has no element number %" PRId64 " along dimension "
                               "%" PRId64 "; k counts from 1",
                               husk_show(self).text, k, dim);
    }

    HuskTensor *order = husk_argsort(self, dim, false);
    return return_picked(call, dim, self->ndim ? husk_narrow(order, dim, k - 1, 1) : order,
                         call->args[2].flag);
}
HUSK_COMPOSITE_MANY(kthvalue, kthvalue, "Tensor self, int k, Dim dim=-1, bool keepdim=False",
                    "(values, indices)");

/* ---- Quantiles ---- */

static HuskTensor *at_rank(HuskTensor *sorted, HuskTensor *ranks)
{
    return husk_gather(sorted, -1, husk_to(ranks, HUSK_INT64));
}

static HuskTensor *interpolate(const HuskCall *call, HuskTensor *sorted, HuskTensor *ranks)
{
    const char *method = call->args[2].text;

    if (strcmp(method, "lower") == 0)
        return at_rank(sorted, ranks);
    if (strcmp(method, "higher") == 0)
        return at_rank(sorted, husk_ceil(ranks));
    if (strcmp(method, "nearest") == 0)
        return at_rank(sorted, husk_round(ranks));
    if (strcmp(method, "linear") != 0 && strcmp(method, "midpoint") != 0) {
        return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                         "%s: interpolation must be 'linear', 'lower', 'higher', 'midpoint' or "
                         "'nearest', not '%s'",
                         call->op->name, method);
    }

    HuskTensor *weight = method[0] == 'm' ? husk_number(0.5) : husk_sub(ranks, husk_floor(ranks));
    HuskTensor *below = at_rank(sorted, ranks);
    return husk_call(&husk_op_lerp, HUSK_TENSORS(below, at_rank(sorted, husk_ceil(ranks)), weight),
                     NULL);
}

/* The fractional rank of each of @fractions in each row. NaNs sort last. */
static HuskTensor *quantile_ranks(HuskTensor *rows, HuskTensor *fractions, bool skip_nans)
{
    HuskTensor *nans = count_nans(rows, -1);
    HuskTensor *last = husk_integer(husk_size_sub(rows->sizes[rows->ndim - 1], 1));

    if (skip_nans)
        return husk_mul(fractions, husk_clamp_min(husk_rsub(nans, last), husk_integer(0)));

    HuskTensor *has_nan = husk_gt(nans, husk_integer(0));
    return husk_where(has_nan, last, husk_mul(fractions, last));
}

static HuskTensor *quantile(const HuskCall *call, bool skip_nans)
{
    HuskTensor *self = call->in[0];
    HuskTensor *q = call->in[1];
    bool whole = call->args[0].absent || self->ndim == 0;
    HuskInts dims = whole ? HUSK_NO_INTS : HUSK_INTS(call->args[0].integer);
    HuskSizes sizes;

    if (!husk_require_float(call, 0) || !husk_require_ndim(call, 1, 0, 1))
        return NULL;
    if (husk_size_eq(husk_numel(self), 0))
        return husk_fail_shape("%s: %s is empty", call->op->name, husk_show(self).text);
    husk_sizes_set(&sizes, husk_sizes_of(q));
    for (int dim = 0; dim < self->ndim; dim++) {
        if (!whole && dim != dims.items[0])
            husk_sizes_push(&sizes, self->sizes[dim]);
        else if (call->args[1].flag)
            husk_sizes_push(&sizes, 1);
    }

    HuskTensor *rows = whole ? husk_flatten(self, 0, -1) : husk_movedim(self, dims, HUSK_INTS(-1));
    HuskTensor *sorted = husk_gather(rows, -1, husk_argsort(rows, -1, false));
    HuskTensor *fractions = husk_flatten(husk_to(q, self->dtype), 0, -1);

    if (!husk_check_range(fractions, husk_integer(0), husk_integer(1), "quantile: q"))
        return NULL;

    HuskTensor *values = interpolate(call, sorted, quantile_ranks(sorted, fractions, skip_nans));
    return husk_reshape(husk_movedim(values, HUSK_INTS(-1), HUSK_INTS(0)), husk_ints(&sizes));
}

#define QUANTILE(op, skip_nans)                                                     \
    static HuskTensor *compose_##op(HuskCall *call)                                 \
    {                                                                               \
        return quantile(call, skip_nans);                                           \
    }                                                                               \
    HUSK_COMPOSITE(op, op,                                                          \
                   "Tensor self, Operand q, Dim? dim=None, bool keepdim=False, *, " \
                   "str interpolation='linear'")

QUANTILE(quantile, false);
QUANTILE(nanquantile, true);
