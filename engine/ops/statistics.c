/* Spread, norms and order statistics, all of them composites. */
#include <math.h>
#include <string.h>

#include "engine/ops/family.h"
#include "engine/symbolic/guards.h"

/* ---- Variance and covariance ---- */

#define SPREAD_PARAMETERS                                                       \
    "Tensor self, Dim[]? dim=None, bool unbiased=True, bool keepdim=False, *, " \
    "float? correction=None"

static HuskTensor *degrees_of_freedom(const HuskCall *call)
{
    double correction = call->args[3].absent ? call->args[1].flag : call->args[3].real;
    HuskTensor *count = husk_integer(husk_count_along(call->in[0], call->args[0].ints));

    count = husk_numbers_combine(HUSK_SUB, count, husk_number(correction));
    return husk_numbers_combine(HUSK_MAX, count, husk_number(0));
}

static HuskTensor *deviations(const HuskCall *call)
{
    if (!husk_require_float(call, 0))
        return NULL;
    return husk_sub(call->in[0], husk_mean(call->in[0], call->args[0].ints, true));
}

static HuskTensor *compose_var(HuskCall *call)
{
    HuskTensor *total =
        husk_sum(husk_square(deviations(call)), call->args[0].ints, call->args[2].flag);

    return husk_div(total, degrees_of_freedom(call));
}
HUSK_COMPOSITE(var, var, SPREAD_PARAMETERS);

/* Through the norm, whose slope at zero is zero where that of sqrt is infinite. */
static HuskTensor *compose_std(HuskCall *call)
{
    HuskTensor *length = husk_norm(deviations(call), call->args[0].ints, call->args[2].flag);

    return husk_div(length,
                    husk_numbers_combine(HUSK_POW, degrees_of_freedom(call), husk_number(0.5)));
}
HUSK_COMPOSITE(std, std, SPREAD_PARAMETERS);

static HuskTensor *with_mean(HuskCall *call, HuskTensor *spread)
{
    HuskTensor *mean = husk_mean(call->in[0], call->args[0].ints, call->args[2].flag);

    return husk_return_many(call, HUSK_TENSORS(spread, mean));
}

static HuskTensor *compose_var_mean(HuskCall *call)
{
    return with_mean(call, compose_var(call));
}
HUSK_COMPOSITE_MANY(var_mean, var_mean, SPREAD_PARAMETERS, "Tensor[]");

static HuskTensor *compose_std_mean(HuskCall *call)
{
    return with_mean(call, compose_std(call));
}
HUSK_COMPOSITE_MANY(std_mean, std_mean, SPREAD_PARAMETERS, "Tensor[]");

/* As in x.var(False). */
static HuskTensor *of_all(HuskCall *call, HuskTensor *(*compose)(HuskCall *call))
{
    HuskCall full = *call;
    HuskSizes dims = {0};
    HuskTensor *out;

    while (dims.count < call->in[0]->ndim)
        husk_sizes_push(&dims, dims.count);
    full.args =
        (HuskArg[]){{.ints = husk_ints(&dims)}, call->args[0], {.flag = false}, {.absent = true}};
    out = compose(&full);
    call->results = full.results;
    return out;
}

#define OF_ALL(op, results)                                  \
    static HuskTensor *compose_##op##_of_all(HuskCall *call) \
    {                                                        \
        return of_all(call, compose_##op);                   \
    }                                                        \
    HUSK_COMPOSITE_MANY(op##_of_all, op, "Tensor self, bool unbiased", results)

OF_ALL(var, "Tensor");
OF_ALL(std, "Tensor");
OF_ALL(var_mean, "Tensor[]");
OF_ALL(std_mean, "Tensor[]");

/* The variables are the rows of input 0, and their observations its columns. */
static HuskTensor *covariance(const HuskCall *call, double correction, HuskTensor *frequencies,
                              HuskTensor *reliabilities)
{
    HuskTensor *self = call->in[0];
    HuskDType dtype = husk_is_float(self->dtype) ? self->dtype : husk_default_dtype();

    if (!husk_require_ndim(call, 0, 0, 2))
        return NULL;

    HuskSize count = husk_size_fix(husk_size_at(self, self->ndim - 1));
    HuskTensor *rows = husk_reshape_if_needed(
        husk_to(self, dtype), HUSK_INTS(self->ndim == 2 ? self->sizes[0] : 1, count));
    HuskTensor *weights = husk_ones(HUSK_INTS(count), dtype);
    HuskTensor *given[] = {frequencies, reliabilities};

    for (int i = 0; i < 2; i++) {
        if (husk_is_none(given[i]))
            continue;
        if (!husk_sizes_eq(husk_sizes_of(given[i]), HUSK_INTS(count)) ||
            husk_is_float(given[i]->dtype) != i)
            return husk_fail_shape(
                "cov: for each observation, fweights needs an integer and aweights a float");
        if (husk_check_range(given[i], husk_integer(0), husk_number(INFINITY), "cov: a weight"))
            weights = husk_mul(weights, husk_to(given[i], dtype));
    }

    HuskTensor *total = husk_sum(weights, HUSK_NO_INTS, false);
    HuskTensor *means = husk_div(husk_sum(husk_mul(rows, weights), HUSK_INTS(1), true), total);
    HuskTensor *centred = husk_sub(rows, means);
    HuskTensor *lost = husk_number(correction);

    if (!husk_is_none(reliabilities))
        lost = husk_mul(husk_div(husk_dot(weights, husk_to(reliabilities, dtype)), total), lost);

    HuskTensor *freedom = husk_clamp_min(husk_sub(total, lost), husk_integer(0));
    HuskTensor *weighted = husk_transpose(husk_mul(centred, weights), 0, 1);
    return husk_div(husk_mm(centred, weighted), freedom);
}

static HuskTensor *compose_cov(HuskCall *call)
{
    return husk_squeeze(covariance(call, (double)call->args[0].integer, call->in[1], call->in[2]),
                        HUSK_NO_INTS);
}
HUSK_COMPOSITE(cov, cov,
               "Tensor self, *, int correction=1, Tensor? fweights=None, Tensor? aweights=None");

static HuskTensor *compose_corrcoef(HuskCall *call)
{
    HuskTensor *matrix = covariance(call, 1, husk_none(), husk_none());
    HuskTensor *spreads = husk_sqrt(husk_diagonal(matrix, 0, 0, 1));
    HuskTensor *ratios = husk_div(husk_div(matrix, husk_unsqueeze(spreads, 1)), spreads);

    return husk_squeeze(husk_clamp_max(husk_clamp_min(ratios, husk_integer(-1)), husk_integer(1)),
                        HUSK_NO_INTS);
}
HUSK_COMPOSITE(corrcoef, corrcoef, "Tensor self");

/* ---- Norms, which are those of torch.linalg under older conventions ---- */

#define AFTER_ORDER "Dim[]? dim=None, bool keepdim=False"

static HuskTensor *vector_norm(const HuskCall *call, double p, HuskArg dtype)
{
    return husk_call(&husk_op_linalg_vector_norm, husk_inputs(call),
                     (HuskArg[]){{.real = p}, call->args[1], call->args[2], dtype});
}

static double order_of(const HuskCall *call)
{
    return call->args[0].absent ? 2 : call->args[0].real;
}

static HuskTensor *compose_p_norm(HuskCall *call)
{
    return vector_norm(call, order_of(call), (HuskArg){.absent = true});
}
HUSK_COMPOSITE(p_norm, norm, "Tensor self, float? p=2, " AFTER_ORDER);

static HuskTensor *compose_p_norm_in_dtype(HuskCall *call)
{
    return vector_norm(call, order_of(call), call->args[3]);
}
HUSK_COMPOSITE(p_norm_in_dtype, norm, "Tensor self, float? p=2, " AFTER_ORDER ", *, dtype? dtype");

static HuskTensor *compose_named_norm(HuskCall *call)
{
    if (strcmp(call->args[0].text, "fro") == 0)
        return vector_norm(call, 2, call->args[3]);
    return husk_call(&husk_op_linalg_named_norm, husk_inputs(call), call->args);
}
HUSK_COMPOSITE(named_norm, norm, "Tensor self, str p, " AFTER_ORDER ", *, dtype? dtype=None");

/* ---- Extremes and ranks ---- */

/* Returns the elements at @indices along the dimension in argument 0, and the indices. */
static HuskTensor *values_and_indices(HuskCall *call, HuskTensor *indices, bool keepdim)
{
    int64_t dim = call->args[0].integer;
    HuskTensor *values = husk_gather(call->in[0], dim, indices);

    if (!keepdim) {
        values = husk_squeeze(values, HUSK_INTS(dim));
        indices = husk_squeeze(indices, HUSK_INTS(dim));
    }
    return husk_return_many(call, HUSK_TENSORS(values, indices));
}

#define EXTREME(op, of_all, of_two)                                                               \
    static HuskTensor *compose_##op(HuskCall *call)                                               \
    {                                                                                             \
        return of_all(call->in[0], HUSK_NO_INTS, false);                                          \
    }                                                                                             \
    static HuskTensor *compose_##op##_of_two(HuskCall *call)                                      \
    {                                                                                             \
        return of_two(call->in[0], call->in[1]);                                                  \
    }                                                                                             \
    static HuskTensor *compose_##op##_along(HuskCall *call)                                       \
    {                                                                                             \
        HuskTensor *indices = husk_arg##op(call->in[0], HUSK_INTS(call->args[0].integer), true);  \
                                                                                                  \
        return values_and_indices(call, indices, call->args[1].flag);                             \
    }                                                                                             \
    static HuskTensor *compose_cum##op(HuskCall *call)                                            \
    {                                                                                             \
        return values_and_indices(call, husk_running_arg##op(call->in[0], call->args[0].integer), \
                                  true);                                                          \
    }                                                                                             \
    HUSK_COMPOSITE_MANY(cum##op, cum##op, "Tensor self, Dim dim", "(values, indices)");           \
    HUSK_COMPOSITE(op, op, "Tensor self");                                                        \
    HUSK_COMPOSITE(op##_of_two, op, "Tensor self, Tensor other");                                 \
    HUSK_COMPOSITE_MANY(op##_along, op, "Tensor self, Dim dim, bool keepdim=False",               \
                        "(values, indices)")

EXTREME(max, husk_largest, husk_maximum);
EXTREME(min, husk_smallest, husk_minimum);

/* The sort is always stable. */
static HuskTensor *compose_sort(HuskCall *call)
{
    return values_and_indices(
        call, husk_argsort(call->in[0], call->args[0].integer, call->args[1].flag), true);
}
HUSK_COMPOSITE_MANY(sort, sort, "Tensor self, Dim dim=-1, bool descending=False, bool? stable=None",
                    "(values, indices)");

static HuskTensor *compose_msort(HuskCall *call)
{
    return husk_gather(call->in[0], 0, husk_argsort(call->in[0], 0, false));
}
HUSK_COMPOSITE(msort, msort, "Tensor self");

static HuskTensor *compose_topk(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    int64_t k = call->args[0].integer;
    int64_t dim = call->args[1].integer;
    HuskTensor *indices;

    if (!husk_size_fits(0, k) || !husk_size_fits(k, husk_size_at(self, dim))) {
        return husk_fail_shape("topk: %s has no %" PRId64 " elements along dimension %" PRId64,
                               husk_show(self).text, k, dim);
    }
    indices = husk_argsort(self, dim, call->args[2].flag);
    if (self->ndim > 0)
        indices = husk_slice(indices, dim, 0, k, 1);
    return husk_return_many(call, HUSK_TENSORS(husk_gather(self, dim, indices), indices));
}
HUSK_COMPOSITE_MANY(topk, topk,
                    "Tensor self, int k, Dim dim=-1, bool largest=True, bool sorted=True",
                    "(values, indices)");
