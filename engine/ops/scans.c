/* Ops that run along one axis and keep it. */
#include <math.h>

#include "engine/kernels/lines.h"
#include "engine/ops/family.h"

#define ALONG(op, parameters, shape_rule)                                         \
    HUSK_NAMED(op, parameters), .shape = shape_rule, .kernel = husk_kernel_lines, \
                                .loops = &husk_line_##op, .batch = husk_batch_along

static int64_t dim_of(const HuskCall *call)
{
    return call->args[0].integer;
}

static HuskTensor *reversed(const HuskCall *call, HuskTensor *tensor)
{
    return husk_flip(tensor, HUSK_INTS(dim_of(call)));
}

static HuskTensor *line_sum(const HuskCall *call, HuskTensor *tensor)
{
    return husk_sum(tensor, HUSK_INTS(dim_of(call)), true);
}

static bool running_shape(const HuskCall *call, HuskShape *shape)
{
    husk_shape_same(call, shape);
    if (!husk_is_float(shape->dtype))
        shape->dtype = HUSK_INT64;
    return true;
}

static HuskTensor *cumsum_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return reversed(call, husk_cumsum(reversed(call, seed), dim_of(call)));
}

const HuskOp husk_op_cumsum = {ALONG(cumsum, "Tensor self, Dim dim", running_shape),
                               .vjp = cumsum_vjp, .linear = true};

/* Solves h[i] = gain[i] * h[i - 1] + input[i] in steps of doubling reach. It never divides, so
 * zeros need no care. */
static HuskTensor *recurrence(const HuskCall *call, HuskTensor *gain, HuskTensor *input)
{
    int64_t dim = dim_of(call);

    for (HuskSize reach = 1; husk_size_lt(reach, husk_size_at(call->in[0], dim)); reach *= 2) {
        input = husk_add(input, husk_mul(gain, husk_shift(input, dim, reach, 0)));
        gain = husk_mul(gain, husk_shift(gain, dim, reach, 0));
    }
    return input;
}

static HuskTensor *cumprod_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *gain = husk_shift(reversed(call, call->in[0]), dim_of(call), 1, 0);
    HuskTensor *total = reversed(call, recurrence(call, gain, reversed(call, seed)));

    return husk_mul(total, husk_shift(call->out, dim_of(call), 1, 1));
}

static HuskTensor *cumprod_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return recurrence(call, call->in[0], husk_mul(seed, husk_shift(call->out, dim_of(call), 1, 1)));
}

const HuskOp husk_op_cumprod = {
    ALONG(cumprod, "Tensor self, Dim dim", running_shape),
    .vjp = cumprod_vjp,
    .jvp = cumprod_jvp,
    .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT},
};

/* The share of each running total that the earlier elements have. */
static HuskTensor *carried_share(const HuskCall *call)
{
    return husk_exp(husk_sub(husk_shift(call->out, dim_of(call), 1, -INFINITY), call->out));
}

static HuskTensor *own_share(const HuskCall *call)
{
    return husk_exp(husk_sub(call->in[0], call->out));
}

static HuskTensor *logcumsumexp_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *gain = husk_shift(reversed(call, carried_share(call)), dim_of(call), 1, 0);
    HuskTensor *total = reversed(call, recurrence(call, gain, reversed(call, seed)));

    return husk_mul(total, own_share(call));
}

/* A line may start with masked elements, whose shares of nothing must not spoil the rest. */
static HuskTensor *logcumsumexp_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *masked = husk_isneginf(call->out);
    HuskTensor *gain = husk_masked_fill(carried_share(call), masked, husk_integer(0));
    HuskTensor *own = husk_masked_fill(own_share(call), masked, husk_integer(0));

    return recurrence(call, gain, husk_mul(seed, own));
}

const HuskOp husk_op_logcumsumexp = {
    ALONG(logcumsumexp, "Tensor self, Dim dim", husk_shape_same_float),
    .vjp = logcumsumexp_vjp,
    .jvp = logcumsumexp_jvp,
    .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT},
};

/* With y = softmax(x):  dx = y * (dy - sum(dy * y)). The Jacobian is symmetric. */
static HuskTensor *softmax_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *y = call->out;

    return husk_mul(y, husk_sub(seed, line_sum(call, husk_mul(seed, y))));
}

const HuskOp husk_op_softmax = {
    ALONG(softmax, "Tensor self, Dim dim", husk_shape_same_float),
    .home = HUSK_IN_TORCH_AND_FUNCTIONAL,
    HUSK_CHAIN(softmax_chain),
    .saves = {HUSK_SAVE_OUT},
};

static HuskTensor *log_softmax_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *total = line_sum(call, seed);

    return husk_sub(seed, husk_mul(husk_exp(call->out), total));
}

static HuskTensor *log_softmax_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_sub(seed, line_sum(call, husk_mul(husk_exp(call->out), seed)));
}

const HuskOp husk_op_log_softmax = {
    ALONG(log_softmax, "Tensor self, Dim dim", husk_shape_same_float),
    .home = HUSK_IN_TORCH_AND_FUNCTIONAL,
    .vjp = log_softmax_vjp,
    .jvp = log_softmax_jvp,
    .saves = {HUSK_SAVE_OUT},
};

#define IN_DTYPE(op, op_home)                                                                \
    static HuskTensor *compose_##op##_in_dtype(HuskCall *call)                               \
    {                                                                                        \
        HuskTensor *self = husk_to(call->in[0], husk_dtype_or(call, 1, call->in[0]->dtype)); \
        HuskTensor *result = husk_##op(self, dim_of(call));                                  \
                                                                                             \
        return call->args[1].absent ? result : husk_to(result, call->args[1].dtype);         \
    }                                                                                        \
    HUSK_COMPOSITE(op##_in_dtype, op, "Tensor self, Dim dim, dtype? dtype", .home = op_home)

IN_DTYPE(cumsum, HUSK_IN_TORCH);
IN_DTYPE(cumprod, HUSK_IN_TORCH);
IN_DTYPE(softmax, HUSK_IN_TORCH_AND_FUNCTIONAL);
IN_DTYPE(log_softmax, HUSK_IN_TORCH_AND_FUNCTIONAL);

static bool indices_shape(const HuskCall *call, HuskShape *shape)
{
    husk_shape_same(call, shape);
    shape->dtype = HUSK_INT64;
    return true;
}

const HuskOp husk_op_argsort = {ALONG(
    argsort, "Tensor self, Dim dim=-1, bool descending=False, bool? stable=None", indices_shape)};

#define RUNNING(op)                                                                \
    const HuskOp husk_op_##op = {ALONG(op, "Tensor self, Dim dim", indices_shape), \
                                 .home = HUSK_HIDDEN}

RUNNING(running_argmax);
RUNNING(running_argmin);

/* Moves the elements @count places along @dim, and fills the gap with @fill. */
static HuskTensor *compose_shift(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    int64_t dim = dim_of(call);
    HuskTensor *filled =
        husk_full(husk_sizes_of(self), husk_number(call->args[2].real), self->dtype);
    HuskSize kept = husk_size_sub(husk_size_at(self, dim), call->args[1].integer);

    if (!husk_size_lt(0, kept))
        return filled;
    return husk_slice_scatter(filled, husk_slice(self, dim, 0, kept, 1), dim, call->args[1].integer,
                              INT64_MAX, 1);
}
HUSK_COMPOSITE(shift, shift, "Tensor self, Dim dim, int count, float fill", .home = HUSK_HIDDEN);

/* Input 0 between inputs 1 and 2, as far as those are given. */
static HuskTensor *with_ends(const HuskCall *call, int64_t dim)
{
    HuskTensor *pieces[] = {call->in[1], call->in[0], call->in[2]};
    int first = husk_is_none(pieces[0]);
    int count = 3 - first - husk_is_none(pieces[2]);

    return count == 1 ? call->in[0] : husk_cat((HuskTensors){pieces + first, count}, dim);
}

static HuskTensor *compose_diff(HuskCall *call)
{
    int64_t order = call->args[0].integer;
    int64_t dim = call->args[1].integer;

    if (!husk_require_ndim(call, 0, 1, HUSK_MAX_DIMS))
        return NULL;
    if (order < 0)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "diff: n must be 0 or more");
    if (order == 0)
        return husk_clone(call->in[0]);

    HuskTensor *result = with_ends(call, dim);
    if (result && !husk_is_symbolic(result->sizes[dim]))
        order = husk_size_min(order, husk_size_or_one(result->sizes[dim]));
    for (; result && order > 0; order--) {
        HuskTensor *later = husk_slice(result, dim, 1, INT64_MAX, 1);
        HuskTensor *earlier = husk_slice(result, dim, 0, -1, 1);

        result = (result->dtype == HUSK_BOOL ? husk_logical_xor : husk_sub)(later, earlier);
    }
    return result;
}
HUSK_COMPOSITE(diff, diff,
               "Tensor self, int n=1, Dim dim=-1, Tensor? prepend=None, Tensor? append=None");
