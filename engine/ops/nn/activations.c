/* Activation functions. A branch that is not taken must stay finite, or its slope would be NaN. */
#include <string.h>

#include "engine/kernels/vector-math.h"
#include "engine/ops/nn/formulas.h"

#define SELU_ALPHA 1.6732632423543772
#define SELU_SCALE 1.0507009873554805
#define SOFTPLUS_THRESHOLD 20

/* The function compose_@op, for floating-point inputs, and its record. */
#define ACTIVATION(op, parameters, formula)                \
    static HuskTensor *compose_##op(HuskCall *call)        \
    {                                                      \
        HuskTensor *x = call->in[0];                       \
                                                           \
        return husk_require_real(call) ? (formula) : NULL; \
    }                                                      \
    HUSK_FUNCTIONAL(op, parameters)

#define REAL(i) (call->args[i].real)

/* ---- Piecewise linear ---- */

static HuskTensor *leaky(HuskTensor *x, HuskTensor *slope)
{
    HuskTensor *below = husk_mul(x, slope);

    return husk_where(husk_gt(x, husk_integer(0)), x, below);
}
ACTIVATION(leaky_relu, "Tensor self, float negative_slope=0.01", leaky(x, husk_number(REAL(0))));

static HuskTensor *compose_prelu(HuskCall *call)
{
    HuskTensor *x = call->in[0];
    HuskTensor *slopes = call->in[1];
    bool shared = husk_size_eq(husk_numel(slopes), 1) && slopes->ndim <= 1;
    HuskInts sizes = HUSK_INTS(x->ndim > 1 ? x->sizes[1] : 1);

    if (!husk_require_real(call) ||
        !husk_require_parameter(call, 1, "weight", shared ? husk_sizes_of(slopes) : sizes))
        return NULL;
    return leaky(x, shared ? husk_reshape_if_needed(slopes, HUSK_NO_INTS)
                           : husk_along_channels(slopes, x->ndim));
}
HUSK_FUNCTIONAL(prelu, "Tensor self, Tensor weight");

/* @number in the dtype of @x, which an integer tensor keeps. */
static HuskTensor *number_for(const HuskTensor *x, double number)
{
    return husk_is_float(x->dtype) ? husk_number(number)
                                   : husk_integer((int64_t)fmax(fmin(number, 0x1p62), -0x1p62));
}

static HuskTensor *bounded(HuskTensor *x, double low, double high)
{
    return husk_clamp_max(husk_clamp_min(x, number_for(x, low)), number_for(x, high));
}

static HuskTensor *compose_hardtanh(HuskCall *call)
{
    if (REAL(0) > REAL(1)) {
        return husk_fail(HUSK_ERROR_VALUE, NULL, "hardtanh: min_val %g is above max_val %g",
                         REAL(0), REAL(1));
    }
    return bounded(call->in[0], REAL(0), REAL(1));
}
HUSK_FUNCTIONAL(hardtanh, "Tensor self, float min_val=-1.0, float max_val=1.0");

static HuskTensor *compose_relu6(HuskCall *call)
{
    return bounded(call->in[0], 0, 6);
}
HUSK_FUNCTIONAL(relu6, "Tensor self");

static HuskTensor *compose_threshold(HuskCall *call)
{
    HuskTensor *x = call->in[0];

    return husk_where(husk_le(x, number_for(x, REAL(0))), number_for(x, REAL(1)), x);
}
HUSK_FUNCTIONAL(threshold, "Tensor self, float threshold, float value");

static HuskTensor *ramp(HuskTensor *x)
{
    return husk_over(husk_clip(husk_plus(x, 3), 0, 6), 6);
}
ACTIVATION(hardsigmoid, "Tensor self", ramp(x));
ACTIVATION(hardswish, "Tensor self", husk_mul(x, ramp(x)));

static HuskTensor *outside(HuskTensor *x, double radius, HuskTensor *values)
{
    return husk_where(husk_le(husk_abs(x), husk_number(radius)), husk_integer(0), values);
}
ACTIVATION(hardshrink, "Tensor self, float lambd=0.5", outside(x, REAL(0), x));

static HuskTensor *shrink(HuskTensor *x, double radius)
{
    if (!(radius >= 0))
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "softshrink: lambd %g is negative", radius);
    return outside(x, radius, husk_sub(x, husk_clip(x, -radius, radius)));
}
ACTIVATION(softshrink, "Tensor self, float lambd=0.5", shrink(x, REAL(0)));

/* ---- Exponential ---- */

static HuskTensor *exponential_unit(HuskTensor *x, double alpha, double width)
{
    HuskTensor *positive = husk_gt(x, husk_integer(0));
    HuskTensor *decay = husk_expm1(husk_over(husk_where(positive, husk_integer(0), x), width));

    return width == 0 ? husk_fail(HUSK_ERROR_RUNTIME, NULL, "celu: alpha must not be 0")
                      : husk_where(positive, x, husk_times(decay, alpha));
}
ACTIVATION(elu, "Tensor self, float alpha=1.0", exponential_unit(x, REAL(0), 1));
ACTIVATION(celu, "Tensor self, float alpha=1.0", exponential_unit(x, REAL(0), REAL(0)));
ACTIVATION(selu, "Tensor self", husk_times(exponential_unit(x, SELU_ALPHA, 1), SELU_SCALE));

static HuskTensor *logsigmoid_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_sigmoid(husk_neg(call->in[0])));
}

static bool logsigmoid_shape(const HuskCall *call, HuskShape *shape)
{
    return husk_require_real(call) && husk_shape_same(call, shape);
}

const HuskOp husk_op_logsigmoid = {
    HUSK_NAMED(logsigmoid, "Tensor self"),
    .home = HUSK_IN_FUNCTIONAL,
    .shape = logsigmoid_shape,
    .kernel = husk_kernel_pointwise,
    .loops = &husk_loops_logsigmoid,
    .batch = husk_batch_unary,
    HUSK_CHAIN(logsigmoid_chain),
    .saves = {HUSK_SAVE(0)},
};

static HuskTensor *soft_ramp(HuskTensor *x, double beta, double threshold)
{
    HuskTensor *scaled = husk_times(x, beta);
    HuskTensor *curve = husk_over(husk_logsigmoid(husk_neg(scaled)), -beta);

    return husk_where(husk_gt(scaled, husk_number(threshold)), x, curve);
}
ACTIVATION(softplus, "Tensor self, float beta=1.0, float threshold=20.0",
           soft_ramp(x, REAL(0), REAL(1)));
ACTIVATION(mish, "Tensor self", husk_mul(x, husk_tanh(soft_ramp(x, 1, SOFTPLUS_THRESHOLD))));
ACTIVATION(silu, "Tensor self", husk_mul(x, husk_sigmoid(x)));

static HuskTensor *exact_gelu_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_gelu_backward(seed, call->in[0]);
}

const HuskOp husk_op_exact_gelu = {
    HUSK_NAMED(exact_gelu, "Tensor self"),
    .home = HUSK_HIDDEN,
    HUSK_POINTWISE(husk_loops_gelu, unary),
    HUSK_CHAIN(exact_gelu_chain),
    .saves = {HUSK_SAVE(0)},
};

/* The second derivative of gelu is (2 - x²) times the normal density. */
static HuskTensor *gelu_backward_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    if (arg == 0)
        return husk_gelu_backward(seed, call->in[1]);

    HuskTensor *square = husk_mul(call->in[1], call->in[1]);
    HuskTensor *density = husk_over(husk_exp(husk_times(square, -0.5)), sqrt(2 * M_PI));
    HuskTensor *curvature = husk_mul(husk_rsub(square, husk_number(2)), density);

    return husk_mul(seed, husk_mul(call->in[0], curvature));
}

const HuskOp husk_op_gelu_backward = {
    HUSK_NAMED(gelu_backward, "Tensor grad_output, Tensor self"),
    .home = HUSK_HIDDEN,
    HUSK_POINTWISE(husk_loops_gelu_backward, pointwise),
    HUSK_CHAIN(gelu_backward_chain),
    .saves = {HUSK_SAVE(1), HUSK_SAVE_BOTH},
};

static HuskTensor *gaussian_unit(HuskTensor *x, const char *approximate)
{
    if (strcmp(approximate, "none") == 0)
        return husk_exact_gelu(x);
    if (strcmp(approximate, "tanh") != 0)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                         "gelu: approximate is 'none' or 'tanh', not '%s'", approximate);

    HuskTensor *cubic = husk_mul(x, husk_plus(husk_times(husk_mul(x, x), 0.044715), 1));
    HuskTensor *odd = husk_tanh(husk_times(cubic, M_2_SQRTPI * M_SQRT1_2));

    return husk_mul(x, husk_times(husk_plus(odd, 1), 0.5));
}
ACTIVATION(gelu, "Tensor self, str approximate='none'", gaussian_unit(x, call->args[0].text));

/* ---- Others ---- */

static HuskTensor *compose_softsign(HuskCall *call)
{
    return husk_div(call->in[0], husk_plus(husk_abs(call->in[0]), 1));
}
HUSK_FUNCTIONAL(softsign, "Tensor self");

static HuskTensor *compose_tanhshrink(HuskCall *call)
{
    return husk_sub(call->in[0], husk_tanh(call->in[0]));
}
HUSK_FUNCTIONAL(tanhshrink, "Tensor self");

static HuskTensor *gated(HuskTensor *x, int64_t dim)
{
    HuskSize half = husk_size_div(husk_size_at(x, dim), 2);
    HuskTensor *gate;

    if (!husk_size_eq(husk_size_mul(half, 2), husk_size_at(x, dim))) {
        return husk_fail_shape("glu: dimension %" PRId64 " of %s cannot be halved", dim,
                               husk_show(x).text);
    }
    gate = husk_sigmoid(husk_narrow(x, dim, half, half));
    return husk_mul(husk_narrow(x, dim, 0, half), gate);
}
ACTIVATION(glu, "Tensor self, Dim dim=-1", gated(x, call->args[0].integer));
