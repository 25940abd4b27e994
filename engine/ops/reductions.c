/* Ops that fold axes away. */
#include "engine/kernels/lines.h"
#include "engine/kernels/reduce.h"
#include "engine/ops/family.h"

#define PARAMETERS "Tensor self, Dim[]? dim=None, bool keepdim=False"

#define REDUCTION(op, shape_rule)                                                  \
    HUSK_NAMED(op, PARAMETERS), .shape = shape_rule, .kernel = husk_kernel_reduce, \
                                .loops = &husk_reducer_##op, .batch = husk_batch_along

#define LINE_REDUCTION(op, shape_rule)                                            \
    HUSK_NAMED(op, PARAMETERS), .shape = shape_rule, .kernel = husk_kernel_lines, \
                                .loops = &husk_line_##op, .batch = husk_batch_along

static HuskInts dims_of(const HuskCall *call)
{
    return call->args[0].ints;
}

/* Makes a tensor of the result's shape broadcast against the input. */
static HuskTensor *spread(const HuskCall *call, HuskTensor *reduced)
{
    return husk_restore_dims(reduced, call->in[0], dims_of(call));
}

static HuskTensor *sum_alike(const HuskCall *call, HuskTensor *tensor)
{
    return husk_sum(tensor, dims_of(call), call->args[1].flag);
}

static bool reduced_shape(const HuskCall *call, HuskShape *shape)
{
    husk_shape_without(call, dims_of(call), call->args[1].flag, shape);
    return true;
}

static bool total_shape(const HuskCall *call, HuskShape *shape)
{
    reduced_shape(call, shape);
    if (!husk_is_float(shape->dtype))
        shape->dtype = HUSK_INT64;
    return true;
}

static bool float_shape(const HuskCall *call, HuskShape *shape)
{
    return husk_require_float(call, 0) && reduced_shape(call, shape);
}

static bool truth_shape(const HuskCall *call, HuskShape *shape)
{
    reduced_shape(call, shape);
    shape->dtype = HUSK_BOOL;
    return true;
}

static bool extreme_shape(const HuskCall *call, HuskShape *shape)
{
    HuskTensor *self = call->in[0];

    if (husk_size_eq(husk_count_along(self, dims_of(call)), 0)) {
        bool of_all = dims_of(call).count == self->ndim && call->op->vjp;

        return husk_fail_on(self, of_all ? HUSK_ERROR_RUNTIME : HUSK_ERROR_INDEX,
                            HUSK_SHAPE_MISMATCH, "%s: %s has no elements along %s", call->op->name,
                            husk_show(self).text, husk_show_ints(dims_of(call)).text);
    }
    return reduced_shape(call, shape);
}

static bool position_shape(const HuskCall *call, HuskShape *shape)
{
    if (!extreme_shape(call, shape))
        return false;
    shape->dtype = HUSK_INT64;
    return true;
}

static HuskTensor *sum_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_expand_like(spread(call, seed), call->in[0]);
}

const HuskOp husk_op_sum = {REDUCTION(sum, total_shape), .vjp = sum_vjp, .linear = true};

static HuskTensor *mean_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskSize count = husk_count_along(call->in[0], dims_of(call));

    return sum_vjp(call, husk_div(seed, husk_integer(count)), arg);
}

const HuskOp husk_op_mean = {REDUCTION(mean, float_shape), .vjp = mean_vjp, .linear = true};

/* The rules of a reduction whose partial derivatives, shaped like its input, are op_slopes. */
#define BY_SLOPES(op)                                                            \
    static HuskTensor *op##_vjp(const HuskCall *call, HuskTensor *seed, int arg) \
    {                                                                            \
        HuskTensor *slopes = op##_slopes(call);                                  \
                                                                                 \
        return husk_mul(spread(call, seed), slopes);                             \
    }                                                                            \
    static HuskTensor *op##_jvp(const HuskCall *call, HuskTensor *seed, int arg) \
    {                                                                            \
        return sum_alike(call, husk_mul(seed, op##_slopes(call)));               \
    }
#define SLOPE_RULES(op) .vjp = op##_vjp, .jvp = op##_jvp, .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT}

/* For each element, the product of those before it on the last axis. */
static HuskTensor *product_before(HuskTensor *rows)
{
    return husk_shift(husk_cumprod(rows, -1), -1, 1, 1);
}

/* The product of all the others. Dividing the result by each element would fail at a zero. */
static HuskTensor *prod_slopes(const HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskInts dims = dims_of(call);
    HuskSizes last = {0};

    if (dims.count == 0)
        return husk_ones_like(self);
    for (int i = 0; i < dims.count; i++)
        husk_sizes_push(&last, i - dims.count);

    HuskTensor *moved = husk_movedim(self, dims, husk_ints(&last));
    HuskTensor *rows = husk_flatten(moved, -dims.count, -1);
    HuskTensor *before = product_before(rows);
    HuskTensor *after = husk_flip(product_before(husk_flip(rows, HUSK_INTS(-1))), HUSK_INTS(-1));

    if (!moved)
        return NULL;
    return husk_movedim(husk_reshape(husk_mul(before, after), husk_sizes_of(moved)),
                        husk_ints(&last), dims);
}
BY_SLOPES(prod)

const HuskOp husk_op_prod = {REDUCTION(prod, total_shape), SLOPE_RULES(prod)};

/* Elements that tie share the derivative. */
static HuskTensor *shared_among(const HuskCall *call, HuskTensor *winners)
{
    HuskTensor *wins = husk_to(winners, call->in[0]->dtype);

    return husk_div(wins, husk_sum(wins, dims_of(call), true));
}

static HuskTensor *extreme_slopes(const HuskCall *call)
{
    return shared_among(call, husk_eq(call->in[0], spread(call, call->out)));
}
BY_SLOPES(extreme)

const HuskOp husk_op_amax = {REDUCTION(amax, extreme_shape), SLOPE_RULES(extreme)};
const HuskOp husk_op_amin = {REDUCTION(amin, extreme_shape), SLOPE_RULES(extreme)};

/* Where the result is NaN, max and min pass the gradient to the NaNs; amax and amin spoil it. */
static HuskTensor *overall_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *slopes = shared_among(call, husk_ties(call->in[0], spread(call, call->out)));

    return husk_mul(spread(call, seed), slopes);
}

#define OVERALL(id, op)                                        \
    const HuskOp husk_op_##id = {HUSK_NAMED(op, PARAMETERS),   \
                                 .home = HUSK_HIDDEN,          \
                                 .shape = extreme_shape,       \
                                 .kernel = husk_kernel_reduce, \
                                 .loops = &husk_reducer_a##op, \
                                 .batch = husk_batch_along,    \
                                 .vjp = overall_vjp,           \
                                 .jvp = extreme_jvp,           \
                                 .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT}}

OVERALL(largest, max);
OVERALL(smallest, min);

static HuskTensor *compose_aminmax(HuskCall *call)
{
    HuskInts dims = call->args[0].absent ? HUSK_NO_INTS : HUSK_INTS(call->args[0].integer);
    HuskTensor *least = husk_amin(call->in[0], dims, call->args[1].flag);

    return husk_return_many(call,
                            HUSK_TENSORS(least, husk_amax(call->in[0], dims, call->args[1].flag)));
}
HUSK_COMPOSITE_MANY(aminmax, aminmax, "Tensor self, *, Dim? dim=None, bool keepdim=False",
                    "(min, max)");

static bool logsumexp_shape(const HuskCall *call, HuskShape *shape)
{
    reduced_shape(call, shape);
    if (!husk_is_float(shape->dtype))
        shape->dtype = husk_default_dtype();
    return true;
}

static HuskTensor *logsumexp_slopes(const HuskCall *call)
{
    return husk_exp(husk_sub(call->in[0], spread(call, call->out)));
}
BY_SLOPES(logsumexp)

const HuskOp husk_op_logsumexp = {LINE_REDUCTION(logsumexp, logsumexp_shape),
                                  SLOPE_RULES(logsumexp)};

/* At the tip of the cone the slope is taken as zero. */
static HuskTensor *norm_slopes(const HuskCall *call)
{
    HuskTensor *length = spread(call, call->out);
    HuskTensor *at_tip = husk_eq(length, husk_integer(0));

    return husk_masked_fill(husk_div(call->in[0], length), at_tip, husk_integer(0));
}
BY_SLOPES(norm)

const HuskOp husk_op_norm = {LINE_REDUCTION(norm, float_shape), .home = HUSK_HIDDEN,
                             SLOPE_RULES(norm)};

const HuskOp husk_op_all = {REDUCTION(all, truth_shape)};
const HuskOp husk_op_any = {REDUCTION(any, truth_shape)};
const HuskOp husk_op_argmax = {LINE_REDUCTION(argmax, position_shape)};
const HuskOp husk_op_argmin = {LINE_REDUCTION(argmin, position_shape)};

/* For these two alone, an empty list of dimensions means none of them. */
#define OVER_LISTED(op)                                                   \
    static HuskTensor *compose_##op##_listed(HuskCall *call)              \
    {                                                                     \
        if (dims_of(call).count == 0)                                     \
            return husk_ne(call->in[0], husk_boolean(false));             \
        return husk_##op(call->in[0], dims_of(call), call->args[1].flag); \
    }                                                                     \
    HUSK_COMPOSITE(op##_listed, op, "Tensor self, Dim[] dim, bool keepdim=False")

OVER_LISTED(all);
OVER_LISTED(any);

#define IN_DTYPE(op)                                                                         \
    static HuskTensor *compose_##op##_in_dtype(HuskCall *call)                               \
    {                                                                                        \
        HuskTensor *self = husk_to(call->in[0], husk_dtype_or(call, 2, call->in[0]->dtype)); \
        HuskTensor *result = husk_##op(self, dims_of(call), call->args[1].flag);             \
                                                                                             \
        return call->args[2].absent ? result : husk_to(result, call->args[2].dtype);         \
    }                                                                                        \
    HUSK_COMPOSITE(op##_in_dtype, op, PARAMETERS ", *, dtype? dtype")

IN_DTYPE(sum);
IN_DTYPE(mean);
IN_DTYPE(prod);

static HuskTensor *compose_sum_to_size(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskInts target = call->args[0].ints;
    int n_leading = self->ndim - target.count;
    HuskSizes dims = {0};
    bool keepdim = false;

    for (int dim = 0; n_leading >= 0 && dim < self->ndim; dim++) {
        if (dim >= n_leading && husk_size_eq(target.items[dim - n_leading], self->sizes[dim]))
            continue;
        if (dim >= n_leading && !husk_size_eq(target.items[dim - n_leading], 1))
            n_leading = -1;
        husk_sizes_push(&dims, dim);
        keepdim |= dim >= n_leading;
    }
    if (n_leading < 0) {
        return husk_fail_shape("sum_to_size: %s does not broadcast to %s",
                               husk_show_ints(target).text, husk_show(self).text);
    }
    if (dims.count == 0)
        return self;
    return husk_reshape_if_needed(husk_sum(self, husk_ints(&dims), keepdim), target);
}
HUSK_COMPOSITE(sum_to_size, sum_to_size, "Tensor self, int[] size", .home = HUSK_AS_METHOD);

static HuskTensor *compose_count_nonzero(HuskCall *call)
{
    return husk_sum(husk_ne(call->in[0], husk_boolean(false)), dims_of(call), false);
}
HUSK_COMPOSITE(count_nonzero, count_nonzero, "Tensor self, Dim[]? dim=None");
