/* Real functions of one tensor. */
#include "engine/kernels/vector-math.h"
#include "engine/ops/family.h"

/* The record of an op with the loops @op_loops and the rule op_chain, which reads @saved. */
#define FUNCTION_WITH(op, op_loops, saved)                                                       \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, "Tensor self"), HUSK_POINTWISE(op_loops, unary), \
                                 HUSK_CHAIN(op##_chain), .saves = {saved}}
#define VECTOR_FUNCTION(op, saved) FUNCTION_WITH(op, husk_loops_##op, saved)
#define FUNCTION(op, expression, saved)   \
    HUSK_LOOPS_ON_FLOATS(op, expression); \
    FUNCTION_WITH(op, op##_loops, saved)

#define SELF HUSK_SAVE(0)
#define OUT HUSK_SAVE_OUT

static HuskTensor *plus(HuskTensor *x, double number)
{
    return husk_add(x, husk_number(number));
}

static HuskTensor *times(HuskTensor *x, double number)
{
    return husk_mul(x, husk_number(number));
}

static HuskTensor *one_minus(HuskTensor *x)
{
    return husk_rsub(x, husk_number(1));
}

static HuskTensor *squared(HuskTensor *x)
{
    return husk_mul(x, x);
}

/* ---- Powers and logarithms ---- */

static HuskTensor *sqrt_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_div(seed, times(call->out, 2));
}
FUNCTION(sqrt, sqrt(a), OUT);

static HuskTensor *rsqrt_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, times(husk_pow(call->out, husk_integer(3)), -0.5));
}
FUNCTION(rsqrt, 1 / sqrt(a), OUT);

static HuskTensor *reciprocal_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_neg(husk_mul(seed, squared(call->out)));
}
FUNCTION(reciprocal, 1 / a, OUT);

static HuskTensor *exp_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, call->out);
}
VECTOR_FUNCTION(exp, OUT);

static HuskTensor *exp2_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return times(husk_mul(seed, call->out), M_LN2);
}
FUNCTION(exp2, exp2(a), OUT);

static HuskTensor *expm1_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, plus(call->out, 1));
}
VECTOR_FUNCTION(expm1, OUT);

static HuskTensor *log_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_div(seed, call->in[0]);
}
VECTOR_FUNCTION(log, SELF);

static HuskTensor *log2_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_div(seed, times(call->in[0], M_LN2));
}
FUNCTION(log2, log2(a), SELF);

static HuskTensor *log10_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_div(seed, times(call->in[0], M_LN10));
}
FUNCTION(log10, log10(a), SELF);

static HuskTensor *log1p_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_div(seed, plus(call->in[0], 1));
}
VECTOR_FUNCTION(log1p, SELF);

/* ---- Circular functions ---- */

static HuskTensor *sin_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_cos(call->in[0]));
}
VECTOR_FUNCTION(sin, SELF);

static HuskTensor *cos_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_neg(husk_sin(call->in[0])));
}
VECTOR_FUNCTION(cos, SELF);

static HuskTensor *tan_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, plus(squared(call->out), 1));
}
FUNCTION(tan, tan(a), OUT);

static HuskTensor *asin_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_rsqrt(one_minus(squared(call->in[0]))));
}
FUNCTION(asin, asin(a), SELF);

static HuskTensor *acos_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_neg(asin_chain(call, seed, arg));
}
FUNCTION(acos, acos(a), SELF);

static HuskTensor *atan_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_div(seed, plus(squared(call->in[0]), 1));
}
FUNCTION(atan, atan(a), SELF);

/* ---- Hyperbolic functions ---- */

static HuskTensor *sinh_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_cosh(call->in[0]));
}
FUNCTION(sinh, sinh(a), SELF);

static HuskTensor *cosh_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_sinh(call->in[0]));
}
FUNCTION(cosh, cosh(a), SELF);

static HuskTensor *tanh_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_tanh_backward(seed, call->out);
}
VECTOR_FUNCTION(tanh, OUT);

static HuskTensor *asinh_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_rsqrt(plus(squared(call->in[0]), 1)));
}
FUNCTION(asinh, asinh(a), SELF);

static HuskTensor *acosh_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_rsqrt(plus(squared(call->in[0]), -1)));
}
FUNCTION(acosh, acosh(a), SELF);

static HuskTensor *atanh_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_div(seed, one_minus(squared(call->in[0])));
}
FUNCTION(atanh, atanh(a), SELF);

static HuskTensor *sigmoid_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_sigmoid_backward(seed, call->out);
}
VECTOR_FUNCTION(sigmoid, OUT);

/* ---- The chain rules of tanh and sigmoid, as one op each: networks are full of them ---- */

#define FUSED_CHAIN(op, expression)                                                          \
    HUSK_LOOPS_ON_FLOATS(op, expression);                                                    \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, "Tensor grad_output, Tensor output"),        \
                                 .home = HUSK_HIDDEN, HUSK_POINTWISE(op##_loops, pointwise), \
                                 HUSK_CHAIN(op##_chain), .saves = {HUSK_SAVE(1), HUSK_SAVE_BOTH}}

static HuskTensor *tanh_backward_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    if (arg == 0)
        return husk_tanh_backward(seed, call->in[1]);
    return husk_mul(seed, husk_mul(times(call->in[1], -2), call->in[0]));
}
FUSED_CHAIN(tanh_backward, (1 - b * b) * a);

static HuskTensor *sigmoid_backward_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    if (arg == 0)
        return husk_sigmoid_backward(seed, call->in[1]);
    return husk_mul(seed, husk_mul(one_minus(times(call->in[1], 2)), call->in[0]));
}
FUSED_CHAIN(sigmoid_backward, (1 - b) * a * b);

/* ---- The error function ---- */

static HuskTensor *erf_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, times(husk_exp(husk_neg(squared(call->in[0]))), M_2_SQRTPI));
}
VECTOR_FUNCTION(erf, SELF);

static HuskTensor *erfc_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_neg(erf_chain(call, seed, arg));
}
FUNCTION(erfc, erfc(a), SELF);

/* ---- Composites ---- */

static HuskTensor *compose_square(HuskCall *call)
{
    return husk_pow(call->in[0], husk_integer(2));
}
HUSK_COMPOSITE(square, square, "Tensor self");

static HuskTensor *compose_deg2rad(HuskCall *call)
{
    return times(call->in[0], M_PI / 180);
}
HUSK_COMPOSITE(deg2rad, deg2rad, "Tensor self");

static HuskTensor *compose_rad2deg(HuskCall *call)
{
    return times(call->in[0], 180 / M_PI);
}
HUSK_COMPOSITE(rad2deg, rad2deg, "Tensor self");
