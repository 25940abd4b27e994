/* The norms of torch.linalg, and condition numbers. */
#include <math.h>
#include <string.h>

#include "engine/ops/linalg/matrices.h"

#define AFTER_DIM "bool keepdim=False, *, dtype? dtype=None"

/* Input 0 in the dtype of argument 3, which may only widen it. */
static HuskTensor *widened(const HuskCall *call)
{
    HuskTensor *x = call->in[0];
    HuskDType dtype = husk_dtype_or(call, 3, x->dtype);

    if (!husk_require_float(call, 0))
        return NULL;
    if (dtype < x->dtype) {
        return husk_fail_dtype("%s: dtype=%s would narrow %s", call->op->name,
                               husk_dtype_name(dtype), husk_show(x).text);
    }
    return dtype == x->dtype ? x : husk_to(x, dtype);
}

/* ---- Vectors ---- */

/* @base to the power @exponent, with a slope of zero at zero, where it may be infinite. */
static HuskTensor *power_flat_at_zero(HuskTensor *base, double exponent)
{
    HuskTensor *is_zero = husk_eq(base, husk_integer(0));
    HuskTensor *powers =
        husk_pow(husk_masked_fill(base, is_zero, husk_integer(1)), husk_number(exponent));

    return husk_masked_fill(powers, is_zero, husk_number(pow(0, exponent)));
}

static HuskTensor *vector_norm(HuskTensor *x, double p, HuskInts dims, bool keepdim)
{
    if (p == 2)
        return husk_norm(x, dims, keepdim);
    if (p == 0) {
        HuskTensor *counted = husk_ne(x, husk_integer(0));

        return husk_sum(husk_masked_fill(husk_sign(x), counted, husk_integer(1)), dims, keepdim);
    }
    if (p == 1)
        return husk_sum(husk_abs(x), dims, keepdim);
    if (isinf(p))
        return (p > 0 ? husk_amax : husk_amin)(husk_abs(x), dims, keepdim);
    return power_flat_at_zero(husk_sum(power_flat_at_zero(husk_abs(x), p), dims, keepdim), 1 / p);
}

static HuskTensor *vector_norm_of(const HuskCall *call, double p, HuskInts dims)
{
    HuskTensor *x = widened(call);

    if (x && (p < 0 || isinf(p)) && husk_size_eq(husk_count_along(x, dims), 0)) {
        return husk_fail_shape("%s: no elements have no norm of order %g, and this is %s",
                               call->op->name, p, husk_show(x).text);
    }
    return vector_norm(x, p, dims, call->args[2].flag);
}

static HuskTensor *compose_vector_norm(HuskCall *call)
{
    return vector_norm_of(call, call->args[0].real, call->args[1].ints);
}
HUSK_LINALG(vector_norm, "Tensor x, float ord=2, Dim[]? dim=None, " AFTER_DIM);

/* ---- Matrices ---- */

/* The Frobenius and nuclear norms, or a numbered one. */
typedef struct {
    const char *name;
    double p;
} Order;

/* Each order is given as text in one overload of an op and as a number in the other. */
static Order order_of(const HuskCall *call)
{
    if (call->signature->parameters[1].type == HUSK_TYPE_TEXT)
        return (Order){.name = call->args[0].text};
    return (Order){.p = call->args[0].absent ? 2 : call->args[0].real};
}

static bool check_order(Order order, const char *who)
{
    if (order.name ? strcmp(order.name, "fro") == 0 || strcmp(order.name, "nuc") == 0
                   : fabs(order.p) == 1 || fabs(order.p) == 2 || isinf(order.p))
        return true;
    return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                     "%s: the order of a matrix norm is 'fro', 'nuc', 1, 2, inf or the negative of "
                     "one of those numbers",
                     who);
}

/* The largest along the last axis for a positive @p, else the smallest. */
static HuskTensor *extreme(HuskTensor *magnitudes, double p)
{
    if (magnitudes && p > 0 && husk_size_eq(husk_columns(magnitudes), 0))
        return husk_sum(magnitudes, HUSK_INTS(-1), false);
    return (p > 0 ? husk_amax : husk_amin)(magnitudes, HUSK_INTS(-1), false);
}

static HuskTensor *matrix_norm(HuskTensor *matrices, Order order)
{
    if (order.name && strcmp(order.name, "fro") == 0)
        return husk_norm(matrices, HUSK_INTS(-2, -1), false);
    if (order.name)
        return husk_sum(husk_svdvals(matrices), HUSK_INTS(-1), false);
    if (fabs(order.p) == 2)
        return extreme(husk_svdvals(matrices), order.p);
    return extreme(husk_sum(husk_abs(matrices), HUSK_INTS(isinf(order.p) ? -1 : -2), false),
                   order.p);
}

/* @dims is normalised. */
static HuskTensor *matrix_norm_of(const HuskCall *call, HuskInts dims)
{
    HuskTensor *x = widened(call);
    HuskShape shape;

    if (!x || !check_order(order_of(call), call->op->name))
        return NULL;
    if (dims.count != 2) {
        return husk_fail(HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                         "%s: a matrix norm is over two dimensions of %s, not %d. Name them with "
                         "dim=",
                         call->op->name, husk_show(x).text, dims.count);
    }
    if (dims.items[0] != x->ndim - 2 || dims.items[1] != x->ndim - 1)
        x = husk_movedim(x, dims, HUSK_INTS(-2, -1));
    husk_shape_without(call, dims, call->args[2].flag, &shape);
    return husk_reshape_if_needed(matrix_norm(x, order_of(call)), husk_ints(&shape.sizes));
}

static HuskTensor *compose_matrix_norm(HuskCall *call)
{
    int ndim = call->in[0]->ndim;
    HuskInts given = call->args[1].absent ? HUSK_INTS(-2, -1) : call->args[1].ints;
    int64_t dims[2] = {0};

    if (!husk_require_matrices(call, 0))
        return NULL;
    for (int i = 0; i < given.count && i < 2; i++) {
        dims[i] = given.items[i];
        if (!husk_wrap_dim(&dims[i], ndim, call->op->name))
            return NULL;
    }
    return matrix_norm_of(
        call, (HuskInts){dims, given.count == 2 && dims[0] == dims[1] ? 1 : given.count});
}

/* The record of the overload that takes a norm's name. */
#define BY_NAME(op, parameters)                                                    \
    const HuskOp husk_op_linalg_named_##op = {HUSK_NAMED(linalg_##op, parameters), \
                                              .home = HUSK_IN_LINALG, .compose = compose_##op}

HUSK_LINALG(matrix_norm, "Tensor A, float ord, int[]? dim=None, " AFTER_DIM);
BY_NAME(matrix_norm, "Tensor A, str ord='fro', int[]? dim=None, " AFTER_DIM);

static HuskTensor *compose_norm(HuskCall *call)
{
    HuskInts dims = call->args[1].ints;
    Order order = order_of(call);

    if (!order.name && (call->args[0].absent || dims.count == 1))
        return vector_norm_of(call, order.p, dims);
    return matrix_norm_of(call, dims);
}
HUSK_LINALG(norm, "Tensor input, float? ord=None, Dim[]? dim=None, " AFTER_DIM);
BY_NAME(norm, "Tensor input, str ord, Dim[]? dim=None, " AFTER_DIM);

static HuskTensor *compose_cond(HuskCall *call)
{
    HuskTensor *a = call->in[0];
    Order order = order_of(call);

    if (!husk_require_matrices(call, 0) || !check_order(order, call->op->name))
        return NULL;
    if (husk_size_eq(husk_shorter_side(a), 0))
        return husk_sum(a, HUSK_INTS(-2, -1), false);
    if (fabs(order.p) == 2) {
        HuskTensor *values = husk_svdvals(a);
        HuskTensor *first = husk_select(values, -1, 0);
        HuskTensor *last = husk_select(values, -1, -1);

        return order.p > 0 ? husk_div(first, last) : husk_div(last, first);
    }
    if (!husk_require_square(call, 0))
        return NULL;

    HuskTensor *size = matrix_norm(a, order);
    HuskTensor *ratio = husk_mul(size, matrix_norm(husk_inverse(a, false), order));
    return husk_masked_fill(ratio, husk_isnan(ratio), husk_number(INFINITY));
}
HUSK_LINALG(cond, "Tensor A, float? p=None");
BY_NAME(cond, "Tensor A, str p");
