/* Random draws from the usual distributions. Each reshapes those of rand, randn or randint, and so
 * has their behaviour under vmap. */
#include <float.h>
#include <math.h>

#include "engine/kernels/walk.h"
#include "engine/ops/family.h"
#include "engine/symbolic/arguments.h"

typedef HuskTensor *(*Draw)(HuskInts sizes, HuskDType dtype);

/* The axes of a tensor from the slowest in memory to the fastest, and their sizes. */
typedef struct {
    HuskSizes axes;
    HuskSizes sizes;
} MemoryOrder;

static void find_memory_order(MemoryOrder *order, const HuskTensor *tensor)
{
    int64_t *axes = order->axes.items;
    HuskSize strides[HUSK_MAX_DIMS];
    bool in_order = husk_looks_contiguous(tensor);

    husk_lane_strides(tensor, strides);
    for (int dim = 0; dim < tensor->ndim; dim++)
        in_order |= husk_size_eq(strides[dim], 0);
    for (int dim = 0; dim < tensor->ndim; dim++) {
        int place = dim;

        for (; !in_order && place > 0 &&
               husk_example_of(strides[axes[place - 1]]) < husk_example_of(strides[dim]);
             place--)
            axes[place] = axes[place - 1];
        axes[place] = dim;
    }
    order->axes.count = tensor->ndim;
    order->sizes.count = 0;
    for (int i = 0; i < tensor->ndim; i++)
        husk_sizes_push(&order->sizes, tensor->sizes[axes[i]]);
}

static HuskTensor *in_axis_order(HuskTensor *drawn, const MemoryOrder *order)
{
    int64_t places[HUSK_MAX_DIMS];
    bool moves = false;

    for (int i = 0; i < order->axes.count; i++) {
        places[order->axes.items[i]] = i;
        moves |= order->axes.items[i] != i;
    }
    return moves ? husk_permute(drawn, (HuskInts){places, order->axes.count}) : drawn;
}

/* PyTorch fills a tensor as it lies in memory, so a transposed one gets its numbers transposed. */
static HuskTensor *draw_like(Draw draw, const HuskTensor *like, HuskDType dtype)
{
    MemoryOrder order;

    find_memory_order(&order, like);
    return in_axis_order(draw(husk_ints(&order.sizes), dtype), &order);
}

static HuskTensor *integers_like(const HuskTensor *like, int64_t low, int64_t high, HuskDType dtype)
{
    MemoryOrder order;

    find_memory_order(&order, like);
    return in_axis_order(husk_randint(low, high, husk_ints(&order.sizes), dtype), &order);
}

static HuskTensor *normals_like(const HuskTensor *like, HuskDType dtype)
{
    return draw_like(husk_looks_contiguous(like) ? husk_randn : husk_randn_singly, like, dtype);
}

static HuskTensor *stretched(HuskTensor *draws, double scale, double offset)
{
    if (scale != 1)
        draws = husk_mul(draws, husk_number(scale));
    return offset == 0 ? draws : husk_add(draws, husk_number(offset));
}

static bool require(const HuskCall *call, bool holds, const char *rule, double value)
{
    return holds ||
           husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s: %s, not %g", call->op->name, rule, value);
}

static bool require_reals(const HuskCall *call)
{
    return husk_is_float(call->in[0]->dtype) ||
           husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH, "%s cannot draw %s",
                     call->op->name, husk_dtype_name(call->in[0]->dtype));
}

#define DTYPE "*, dtype? dtype=None"

/* For a draw that scripts know only in place. */
#define FILLING(id, op, parameters) \
    HUSK_COMPOSITE(id, op, "Tensor self, " parameters, .home = HUSK_HIDDEN, .random = true)

/* ---- Uniform ---- */

static HuskTensor *compose_rand_like(HuskCall *call)
{
    return draw_like(husk_rand, call->in[0], husk_dtype_or(call, 0, call->in[0]->dtype));
}
HUSK_COMPOSITE(rand_like, rand_like, "Tensor input, " DTYPE, .random = true);

static HuskTensor *compose_uniform(HuskCall *call)
{
    double from = call->args[0].real;
    double span = call->args[1].real - from;

    if (!require_reals(call) ||
        !require(call, span >= 0 && isfinite(span), "to - from must be finite and 0 or more", span))
        return NULL;
    return stretched(draw_like(husk_rand, call->in[0], call->in[0]->dtype), span, from);
}
FILLING(uniform, uniform, "float from=0, float to=1");

static HuskTensor *compose_randint_like(HuskCall *call)
{
    return integers_like(call->in[0], call->args[0].integer, call->args[1].integer,
                         husk_dtype_or(call, 2, call->in[0]->dtype));
}
HUSK_COMPOSITE(randint_like, randint_like, "Tensor input, int low, int high, " DTYPE,
               .random = true);

static HuskTensor *compose_randint_like_below(HuskCall *call)
{
    return integers_like(call->in[0], 0, call->args[0].integer,
                         husk_dtype_or(call, 1, call->in[0]->dtype));
}
HUSK_COMPOSITE(randint_like_below, randint_like, "Tensor input, int high, " DTYPE, .random = true);

/* From @low to the largest integer that the dtype holds without a gap. */
static HuskTensor *any_integers(HuskTensor *like, int64_t low)
{
    static const int64_t largest[HUSK_N_DTYPES] = {
        1, INT32_MAX, INT64_MAX, INT64_C(1) << FLT_MANT_DIG, INT64_C(1) << DBL_MANT_DIG};

    if (like->dtype == HUSK_INT32 || (like->dtype == HUSK_INT64 && low < 0)) {
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, NULL, "random: give an upper bound for %s",
                         husk_show(like).text);
    }
    if (like->dtype != HUSK_INT64)
        return integers_like(like, low, largest[like->dtype] + 1, like->dtype);

    /* Drawn one lower, since the bound itself is no int64. */
    return husk_add(integers_like(like, low - 1, INT64_MAX, HUSK_INT64), husk_integer(1));
}

static HuskTensor *compose_random(HuskCall *call)
{
    HuskTensor *self = call->in[0];

    if (call->args[1].absent)
        return any_integers(self, call->args[0].integer);
    return integers_like(self, call->args[0].integer, call->args[1].integer, self->dtype);
}
FILLING(random, random, "int from, int? to");

static HuskTensor *compose_random_below(HuskCall *call)
{
    return husk_call(&husk_op_random, husk_inputs(call),
                     (HuskArg[]){{.integer = 0}, call->args[0]});
}
FILLING(random_below, random, "int? to=None");

/* ---- Normal ---- */

static HuskTensor *compose_randn_like(HuskCall *call)
{
    return normals_like(call->in[0], husk_dtype_or(call, 0, call->in[0]->dtype));
}
HUSK_COMPOSITE(randn_like, randn_like, "Tensor input, " DTYPE, .random = true);

static bool require_spread(const HuskCall *call, double std)
{
    return require(call, std >= 0, "std must be 0 or more", std);
}

static HuskTensor *compose_normal_like(HuskCall *call)
{
    if (!require_reals(call) || !require_spread(call, call->args[1].real))
        return NULL;
    return stretched(normals_like(call->in[0], call->in[0]->dtype), call->args[1].real,
                     call->args[0].real);
}
FILLING(normal_like, normal, "float mean=0, float std=1");

static HuskTensor *compose_normal_sized(HuskCall *call)
{
    if (!require_spread(call, call->args[1].real))
        return NULL;
    return stretched(husk_randn(call->args[2].ints, husk_dtype_or(call, 3, husk_default_dtype())),
                     call->args[1].real, call->args[0].real);
}
HUSK_COMPOSITE(normal_sized, normal, "float mean, float std, int[] size, " DTYPE, .random = true);

static bool check_range_kernel(const HuskCall *call)
{
    double lowest = husk_number_value(call->in[1]);
    double highest = husk_number_value(call->in[2]);
    HuskWalk walk;

    husk_walk_start(&walk, call->in[0], husk_sizes_of(call->in[0]), NULL);
    for (int64_t left = husk_numel(call->out); left > 0; left -= HUSK_BLOCK) {
        HuskBlock block;
        int64_t count = husk_block_length(left);
        const double *values = husk_walk_read(&walk, HUSK_FLOAT64, &block, count);

        for (int64_t i = 0; i < count; i++) {
            if (!(values[i] >= lowest && values[i] <= highest)) {
                return husk_fail_on(call->in[0], HUSK_ERROR_RUNTIME, NULL,
                                    "%s must be from %g to %g, not %g", call->args[0].text, lowest,
                                    highest, values[i]);
            }
        }
    }
    husk_copy_into(call->out, call->in[0]);
    return true;
}

/* Refuses values out of range, which are @what. Its result is a constant, as a draw is. */
const HuskOp husk_op_check_range = {
    HUSK_NAMED(check_range, "Operand values, Scalar lowest, Scalar highest, str what"),
    .home = HUSK_HIDDEN,
    .shape = husk_shape_same,
    .kernel = check_range_kernel,
    .batch = husk_batch_unary,
};

static HuskTensor *within(HuskTensor *values, double lowest, double highest, const char *what)
{
    return husk_check_range(values, husk_number(lowest), husk_number(highest), what);
}

static HuskTensor *compose_normal(HuskCall *call)
{
    HuskTensor *mean = call->in[0];
    HuskTensor *std = call->in[1];
    HuskDType dtype = (mean->is_number ? std : mean)->dtype;
    HuskSizes sizes;

    if (mean->is_number && std->is_number)
        return husk_fail(HUSK_ERROR_TYPE, NULL, "normal: with two numbers, give a size as well");
    if (!husk_broadcast_all(&sizes, husk_inputs(call), call->op->name))
        return NULL;
    std = within(std, 0, INFINITY, "normal: std");
    mean = mean->is_number ? mean : husk_detach(mean);
    return husk_to(husk_add(husk_mul(husk_randn(husk_ints(&sizes), dtype), std), mean), dtype);
}
HUSK_COMPOSITE(normal, normal, "Operand mean, Operand std=1", .random = true);

/* ---- Others ---- */

static HuskTensor *compose_exponential(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    double rate = call->args[0].real;

    if (!husk_require_float(call, 0) || !require(call, rate > 0, "lambd must be positive", rate))
        return NULL;

    HuskTensor *logs = husk_log1p(husk_neg(draw_like(husk_rand, self, HUSK_FLOAT64)));
    return husk_to(stretched(logs, -1 / rate, 0), self->dtype);
}
FILLING(exponential, exponential, "float lambd=1");

static HuskTensor *compose_bernoulli(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *p = call->in[1];
    HuskDType precision = p->is_number ? HUSK_FLOAT64 : p->dtype;

    p = within(p, 0, 1, "bernoulli: a probability");
    if (p && p->ndim > 0)
        p = husk_expand(p, husk_sizes_of(self));
    return husk_to(husk_lt(draw_like(husk_rand, self, precision), p), self->dtype);
}
FILLING(bernoulli, bernoulli, "Operand p=0.5");

/* Without @p the input holds the probabilities. The draws are in row-major order. */
static HuskTensor *compose_bernoulli_of(HuskCall *call)
{
    HuskTensor *input = husk_contiguous(call->in[0]);

    return husk_bernoulli(input, husk_is_none(call->in[1]) ? input : call->in[1]);
}
HUSK_COMPOSITE(bernoulli_of, bernoulli, "Tensor input, Scalar? p=None", .random = true);

/* Each draw looks a uniform one up among the running totals. */
static HuskTensor *choose_with_replacement(HuskTensor *weights, HuskTensor *total, HuskSize count)
{
    HuskTensor *bounds = husk_to(husk_div(husk_cumsum(weights, -1), total), HUSK_FLOAT64);
    HuskSizes sizes;

    if (!bounds)
        return NULL;
    husk_sizes_set(&sizes, husk_sizes_of(bounds));
    sizes.items[sizes.count - 1] = count;

    HuskTensor *places =
        husk_search_rows(bounds, husk_rand(husk_ints(&sizes), HUSK_FLOAT64), false);
    return husk_clamp_max(places, husk_integer(husk_size_sub(bounds->sizes[bounds->ndim - 1], 1)));
}

/* Without replacement it is a race: each category waits an exponential time, at its own rate. */
static HuskTensor *compose_multinomial(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskSize count = call->args[0].integer;
    bool replacement = call->args[1].flag;

    if (!husk_require_ndim(call, 0, 1, 2) || !husk_require_float(call, 0))
        return NULL;
    if (count < 1 || (!replacement && husk_size_lt(self->sizes[self->ndim - 1], count))) {
        return husk_fail_shape("multinomial: %" PRId64 " samples cannot be drawn from %s%s", count,
                               husk_show(self).text, replacement ? "" : " without replacement");
    }

    HuskTensor *weights = within(self, 0, DBL_MAX, "multinomial: a weight");
    HuskTensor *total = within(husk_sum(weights, HUSK_INTS(-1), true), DBL_TRUE_MIN, INFINITY,
                               "multinomial: the sum of the weights");

    if (replacement && count > 1)
        return choose_with_replacement(weights, total, count);

    HuskTensor *speeds = husk_div(weights, husk_exponential(self, 1));
    if (count == 1)
        return husk_argmax(speeds, HUSK_INTS(-1), true);
    return husk_contiguous(husk_narrow(husk_argsort(speeds, -1, true), -1, 0, count));
}
HUSK_COMPOSITE(multinomial, multinomial, "Tensor self, int num_samples, bool replacement=False",
               .random = true);
