/* The special functions of statistics and signal processing. */
#include "engine/kernels/special.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"

#define SPECIAL(op, expression, saved)                                                             \
    HUSK_LOOPS_ON_FLOATS(op, expression);                                                          \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, "Tensor self"), HUSK_POINTWISE(op##_loops, unary), \
                                 HUSK_CHAIN(op##_chain), .saves = {saved}}

/* ---- The gamma function's family ---- */

static HuskTensor *lgamma_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_digamma(call->in[0]));
}

/* Plain lgamma writes to a global variable. */
SPECIAL(lgamma, lgamma_r(a, &(int){0}), HUSK_SAVE(0));

static HuskTensor *digamma_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_polygamma(call->in[0], husk_integer(1)));
}
SPECIAL(digamma, husk_polygamma_at(0, a), HUSK_SAVE(0));

static HuskTensor *polygamma_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *next = husk_integer((int64_t)husk_number_value(call->in[1]) + 1);

    return husk_mul(seed, husk_polygamma(call->in[0], next));
}

/* The factorial of a higher order is no finite number. */
static bool polygamma_shape(const HuskCall *call, HuskShape *shape)
{
    double order = husk_number_value(call->in[1]);

    if (call->in[1]->dtype != HUSK_INT64 || order < 0 || order > 170)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "polygamma: n must be an integer from 0 to 170");
    return husk_shape_pointwise(call, shape);
}

HUSK_LOOPS_ON_FLOATS(polygamma, husk_polygamma_at(b, a));

const HuskOp husk_op_polygamma = {
    HUSK_NAMED(polygamma, "Tensor self, Scalar n"),
    .home = HUSK_AS_METHOD,
    .shape = polygamma_shape,
    .kernel = husk_kernel_pointwise,
    .loops = &polygamma_loops,
    .batch = husk_batch_unary,
    HUSK_CHAIN(polygamma_chain),
    .saves = {HUSK_SAVE_BOTH},
};

static HuskTensor *compose_polygamma_of(HuskCall *call)
{
    return husk_polygamma(call->in[0], husk_integer(call->args[0].integer));
}
HUSK_COMPOSITE(polygamma_of, polygamma, "int n, Tensor input");

/* ---- Inverses of distribution functions ---- */

static HuskTensor *erfinv_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *growth = husk_exp(husk_square(husk_erfinv(call->in[0])));

    return husk_mul(seed, husk_div(growth, husk_number(M_2_SQRTPI)));
}
SPECIAL(erfinv, husk_erfinv_at(a), HUSK_SAVE(0));

static HuskTensor *logit_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *spread = husk_mul(call->in[0], husk_rsub(call->in[0], husk_integer(1)));
    HuskTensor *outside = husk_lt(spread, husk_integer(0));

    return husk_masked_fill(husk_div(seed, spread), outside, husk_number(NAN));
}
SPECIAL(logit, log(a / (1 - a)), HUSK_SAVE(0));

/* Unlike clamp, this lets the derivative through on the bounds themselves. */
static HuskTensor *compose_logit_clamped(HuskCall *call)
{
    HuskTensor *self = call->in[0];

    if (call->args[0].absent || call->args[0].real < 0)
        return husk_logit(self);

    HuskTensor *low = husk_number(call->args[0].real);
    HuskTensor *high = husk_number(1 - call->args[0].real);
    HuskTensor *capped = husk_where(husk_gt(self, high), high, self);
    return husk_logit(husk_where(husk_lt(self, low), low, capped));
}
HUSK_COMPOSITE(logit_clamped, logit, "Tensor self, float? eps");

/* ---- Functions with a gap that is filled in ---- */

static HuskTensor *sinc_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *x = call->in[0];
    HuskTensor *at_peak = husk_eq(x, husk_integer(0));
    HuskTensor *value = husk_sinc(x);
    HuskTensor *rise = husk_sub(husk_cos(husk_mul(x, husk_number(M_PI))), value);

    return husk_masked_fill(husk_mul(seed, husk_div(rise, x)), at_peak, husk_integer(0));
}
SPECIAL(sinc, a == 0 ? 1 : sin(M_PI * a) / (M_PI * a), HUSK_SAVE(0));

/* Ops on a number alone would round it to the default dtype. */
static HuskTensor *as_tensor(const HuskCall *call, int i, HuskDType dtype)
{
    return call->in[i]->is_number ? husk_to(call->in[i], dtype) : call->in[i];
}

static HuskTensor *xlogy_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    if (arg == 1)
        return husk_div(husk_mul(seed, call->in[0]), call->in[1]);

    HuskTensor *y = as_tensor(call, 1, seed->dtype);
    HuskTensor *vanishes = husk_eq(call->in[0], husk_integer(0));
    HuskTensor *flat = husk_logical_and(vanishes, husk_le(y, husk_integer(0)));
    return husk_masked_fill(husk_xlogy(seed, y), flat, husk_integer(0));
}

HUSK_LOOPS_ON_FLOATS(xlogy, a == 0 && !isnan(b) ? 0 : a * log(b));

const HuskOp husk_op_xlogy = {
    HUSK_NAMED(xlogy, "Operand self, Operand other"),
    HUSK_POINTWISE(xlogy_loops, pointwise),
    HUSK_CHAIN(xlogy_chain),
    .saves = {HUSK_SAVE_BOTH, HUSK_SAVE_BOTH},
};
