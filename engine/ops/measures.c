/* Composites that measure: distances, areas, and totals that skip NaN. */
#include <string.h>

#include "engine/ops/family.h"

/* ---- Distances ---- */

enum {
    FEW_POINTS = 25
};

static HuskTensor *norm_along(HuskTensor *tensor, double p, HuskInts dims, bool keepdim)
{
    const HuskArg args[] = {{.real = p}, {.ints = dims}, {.flag = keepdim}, {.absent = true}};

    return husk_call(&husk_op_linalg_vector_norm, HUSK_TENSORS(tensor), args);
}

static HuskTensor *compose_dist(HuskCall *call)
{
    return norm_along(husk_sub(call->in[0], call->in[1]), call->args[0].real, HUSK_NO_INTS, false);
}
HUSK_COMPOSITE(dist, dist, "Tensor self, Tensor other, float p=2");

/* Through |a|^2 + |b|^2 - 2 a.b, which needs less time and memory but blurs small distances. */
static HuskTensor *distances_by_product(HuskTensor *a, HuskTensor *b)
{
    HuskTensor *columns = husk_transpose(b, -2, -1);
    HuskTensor *a_squares = husk_sum(husk_square(a), HUSK_INTS(-1), true);
    HuskTensor *both = husk_add(a_squares, husk_sum(husk_square(columns), HUSK_INTS(-2), true));
    HuskTensor *squares = husk_sub(both, husk_mul(husk_matmul(a, columns), husk_integer(2)));

    return husk_sqrt(husk_clamp_min(squares, husk_integer(0)));
}

/* Sets whether the compute_mode of @call asks for a matrix product. */
static bool choose_product(const HuskCall *call, bool *wanted)
{
    const HuskArg *mode = &call->args[1];

    *wanted = false;
    if (mode->absent || strcmp(mode->text, "use_mm_for_euclid_dist_if_necessary") == 0) {
        for (int i = 0; i < 2; i++)
            *wanted |= husk_size_lt(FEW_POINTS, call->in[i]->sizes[call->in[i]->ndim - 2]);
    } else if (strcmp(mode->text, "use_mm_for_euclid_dist") == 0) {
        *wanted = true;
    } else if (strcmp(mode->text, "donot_use_mm_for_euclid_dist") != 0) {
        return husk_fail(HUSK_ERROR_VALUE, NULL, "cdist: no compute_mode is called '%s'",
                         mode->text);
    }
    return true;
}

static HuskTensor *compose_cdist(HuskCall *call)
{
    HuskTensor *a = call->in[0];
    HuskTensor *b = call->in[1];
    bool by_product;

    for (int i = 0; i < 2; i++) {
        if (!husk_require_ndim(call, i, 2, HUSK_MAX_DIMS) || !husk_require_float(call, i))
            return NULL;
    }
    if (!husk_size_eq(a->sizes[a->ndim - 1], b->sizes[b->ndim - 1]) || a->dtype != b->dtype) {
        return husk_fail_shape("cdist: the points of %s and %s must agree in length and dtype",
                               husk_show(a).text, husk_show(b).text);
    }
    if (!(call->args[0].real >= 0))
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "cdist: p must be 0 or more");
    if (!choose_product(call, &by_product))
        return NULL;
    if (by_product && call->args[0].real == 2)
        return distances_by_product(a, b);
    a = husk_unsqueeze(a, -2);
    return norm_along(husk_sub(a, husk_unsqueeze(b, -3)), call->args[0].real, HUSK_INTS(-1), false);
}
HUSK_COMPOSITE(cdist, cdist, "Tensor x1, Tensor x2, float p=2, str? compute_mode=None");

/* ---- The trapezoid rule ---- */

static HuskTensor *earlier(HuskTensor *tensor, int64_t dim)
{
    return husk_slice(tensor, dim, 0, -1, 1);
}

static HuskTensor *later(HuskTensor *tensor, int64_t dim)
{
    return husk_slice(tensor, dim, 1, INT64_MAX, 1);
}

/* The steps between the points in input 1, shaped to meet input 0. @dim counts from the end. */
static HuskTensor *steps_between(const HuskCall *call, int64_t dim)
{
    const HuskTensor *y = call->in[0];
    HuskTensor *x = call->in[1];

    if (x->ndim > y->ndim ||
        (x->ndim == 1 && !husk_size_eq(x->sizes[0], y->sizes[y->ndim + dim]))) {
        return husk_fail_shape("%s: the points %s do not match the values %s", call->op->name,
                               husk_show(x).text, husk_show(y).text);
    }
    for (int64_t added = x->ndim == 1 ? -dim - 1 : 0; added > 0; added--)
        x = husk_unsqueeze(x, -1);
    while (x && x->ndim < y->ndim)
        x = husk_unsqueeze(x, 0);

    HuskTensor *ends = later(x, dim);
    return husk_sub(ends, earlier(x, dim));
}

/* The area of each trapezoid. Sets @dim to their axis, counted from the end. */
static HuskTensor *areas(const HuskCall *call, int64_t *dim)
{
    HuskTensor *y = call->in[0];
    bool has_points = !husk_is_none(call->in[1]);
    bool has_step = !husk_is_none(call->in[2]);

    *dim = call->args[0].integer - y->ndim;
    if (has_points && has_step)
        return husk_fail(HUSK_ERROR_TYPE, NULL, "%s takes x or dx, but not both", call->op->name);
    if (y->dtype == HUSK_BOOL)
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH,
                         "%s is not defined for bool", call->op->name);
    if (!husk_require_axis(call))
        return NULL;

    HuskTensor *lefts = earlier(y, *dim);
    HuskTensor *heights = husk_div(husk_add(lefts, later(y, *dim)), husk_integer(2));

    if (has_points)
        return husk_mul(heights, steps_between(call, *dim));
    return has_step ? husk_mul(heights, call->in[2]) : heights;
}

#define TRAPEZOIDS "Tensor y, Tensor? x=None, *, Scalar? dx=None, Dim dim=-1"

static HuskTensor *compose_trapezoid(HuskCall *call)
{
    int64_t dim;
    HuskTensor *each = areas(call, &dim);

    return husk_sum(each, HUSK_INTS(dim), false);
}
HUSK_COMPOSITE(trapezoid, trapezoid, TRAPEZOIDS);

static HuskTensor *compose_cumulative_trapezoid(HuskCall *call)
{
    int64_t dim;
    HuskTensor *each = areas(call, &dim);

    return husk_cumsum(each, dim);
}
HUSK_COMPOSITE(cumulative_trapezoid, cumulative_trapezoid, TRAPEZOIDS);

/* ---- Skipping NaN ---- */

#define SKIPPING "Tensor self, Dim[]? dim=None, bool keepdim=False, *, dtype? dtype=None"

static HuskTensor *compose_nansum(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *numbers = husk_masked_fill(self, husk_isnan(self), husk_boolean(false));

    return husk_call(&husk_op_sum_in_dtype, HUSK_TENSORS(numbers), call->args);
}
HUSK_COMPOSITE(nansum, nansum, SKIPPING);

static HuskTensor *compose_nanmean(HuskCall *call)
{
    HuskTensor *self = call->in[0];

    if (!husk_require_float(call, 0))
        return NULL;

    HuskTensor *count = husk_sum(husk_eq(self, self), call->args[0].ints, call->args[1].flag);
    return husk_div(compose_nansum(call), count);
}
HUSK_COMPOSITE(nanmean, nanmean, SKIPPING);
