/* Spread, norms and order statistics, all of them composites. */
#include <math.h>
#include <string.h>

#include "engine/ops/family.h"

/* ---- Variance ---- */

#define SPREAD_PARAMETERS                                                       \
    "Tensor self, Dim[]? dim=None, bool unbiased=True, bool keepdim=False, *, " \
    "float? correction=None"

static double degrees_of_freedom(const HuskCall *call)
{
    double correction = call->args[3].absent ? call->args[1].flag : call->args[3].real;

    return fmax((double)husk_count_along(call->in[0], call->args[0].ints) - correction, 0);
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

    return husk_div(total, husk_number(degrees_of_freedom(call)));
}
HUSK_COMPOSITE(var, var, SPREAD_PARAMETERS);

/* Through the norm, whose slope at zero is zero where that of sqrt is infinite. */
static HuskTensor *compose_std(HuskCall *call)
{
    HuskTensor *length = husk_norm(deviations(call), call->args[0].ints, call->args[2].flag);

    return husk_div(length, husk_number(sqrt(degrees_of_freedom(call))));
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

/* ---- Norms ---- */

static HuskTensor *p_norm(const HuskCall *call, double p, HuskInts dims, bool keepdim)
{
    HuskTensor *self = call->in[0];

    if (!husk_require_float(call, 0))
        return NULL;
    if (p == 2)
        return husk_norm(self, dims, keepdim);
    if (p == 0)
        return husk_sum(husk_abs(husk_sign(self)), dims, keepdim);
    if (p == 1)
        return husk_sum(husk_abs(self), dims, keepdim);
    if (isinf(p))
        return (p > 0 ? husk_amax : husk_amin)(husk_abs(self), dims, keepdim);

    /* Zeros are kept away from both powers, whose slopes there may be infinite. */
    HuskTensor *is_zero = husk_eq(self, husk_integer(0));
    HuskTensor *powers =
        husk_pow(husk_masked_fill(husk_abs(self), is_zero, husk_integer(1)), husk_number(p));
    HuskTensor *total =
        husk_sum(husk_masked_fill(powers, is_zero, husk_number(pow(0, p))), dims, keepdim);
    return husk_pow(total, husk_number(1 / p));
}

static HuskTensor *compose_p_norm(HuskCall *call)
{
    return p_norm(call, call->args[0].absent ? 2 : call->args[0].real, call->args[1].ints,
                  call->args[2].flag);
}
HUSK_COMPOSITE(p_norm, norm, "Tensor self, float? p=2, Dim[]? dim=None, bool keepdim=False");

static HuskTensor *compose_named_norm(HuskCall *call)
{
    if (strcmp(call->args[0].text, "fro") != 0) {
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, NULL, "norm: husk has no norm called '%s'",
                         call->args[0].text);
    }
    return p_norm(call, 2, call->args[1].ints, call->args[2].flag);
}
HUSK_COMPOSITE(named_norm, norm, "Tensor self, str p, Dim[]? dim=None, bool keepdim=False");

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

    if (k < 0 || k > husk_size_at(self, dim)) {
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
