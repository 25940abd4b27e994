/* Step functions, and division that rounds. */
#include <string.h>

#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"

/* Zero, yet not absent: a NaN slope further along still shows, as it does in PyTorch. */
static HuskTensor *flat_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_zeros_like(seed);
}

#define STEP_FUNCTION(op, on_integers, on_floats)                                                  \
    HUSK_LOOPS_ON_NUMBERS(op, on_integers, on_floats);                                             \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, "Tensor self"), HUSK_POINTWISE(op##_loops, unary), \
                                 HUSK_CHAIN(flat_chain)}

STEP_FUNCTION(ceil, a, ceil(a));
STEP_FUNCTION(floor, a, floor(a));
STEP_FUNCTION(round, a, nearbyint(a));
STEP_FUNCTION(trunc, a, trunc(a));

HUSK_BOOL_LOOP(sign, a)
HUSK_NUMBER_LOOPS(sign, (a > 0) - (a < 0))
static const HuskLoops sign_loops = {.of = {HUSK_OF_ALL(sign)}};

const HuskOp husk_op_sign = {HUSK_NAMED(sign, "Tensor self"), HUSK_POINTWISE(sign_loops, unary),
                             HUSK_CHAIN(flat_chain)};

static HuskTensor *compose_round_decimals(HuskCall *call)
{
    HuskTensor *scale = husk_number(pow(10.0, (double)call->args[0].integer));

    if (!husk_require_float(call, 0))
        return NULL;
    return husk_div(husk_round(husk_mul(call->in[0], scale)), scale);
}
HUSK_COMPOSITE(round_decimals, round, "Tensor self, *, int decimals");

static HuskTensor *compose_frac(HuskCall *call)
{
    if (!husk_is_float(call->in[0]->dtype))
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH, "frac needs floats");
    return husk_sub(call->in[0], husk_trunc(call->in[0]));
}
HUSK_COMPOSITE(frac, frac, "Tensor self");

/* The one quotient that overflows would trap, as would a divisor of zero. */
static int64_t integer_quotient(int64_t a, int64_t b)
{
    if (b == 0) {
        husk_error_raise(HUSK_ERROR_RUNTIME, "an integer tensor was divided by zero");
        return 0;
    }
    return b == -1 ? -a : a / b;
}

static int64_t integer_floor_quotient(int64_t a, int64_t b)
{
    int64_t quotient = integer_quotient(a, b);

    return quotient - (quotient * b != a && (a < 0) != (b < 0));
}

static double real_remainder(double a, double b)
{
    double left = fmod(a, b);

    return left != 0 && (left < 0) != (b < 0) ? left + b : left;
}

/* Through the remainder, so that the two agree where a / b rounds up to a whole number. */
static double real_floor_quotient(double a, double b)
{
    return b == 0 ? a / b : nearbyint((a - fmod(a, b)) / b) - (fmod(a, b) * copysign(1, b) < 0);
}

#define DIVISION(op, on_integers, on_floats, ...)                               \
    HUSK_LOOPS_ON_NUMBERS(op, on_integers, on_floats);                          \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, "Operand self, Operand other"), \
                                 HUSK_POINTWISE(op##_loops, pointwise), __VA_ARGS__}

DIVISION(floor_divide, integer_floor_quotient(a, b), real_floor_quotient(a, b),
         HUSK_CHAIN(flat_chain));
DIVISION(trunc_divide, integer_quotient(a, b), trunc(a / b), HUSK_CHAIN(flat_chain),
         .home = HUSK_HIDDEN);

static HuskTensor *remainder_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return arg == 0 ? seed : husk_neg(husk_mul(seed, husk_floor_divide(call->in[0], call->in[1])));
}
DIVISION(remainder, a - integer_floor_quotient(a, b) * b, real_remainder(a, b),
         HUSK_CHAIN(remainder_chain), .saves = {0, HUSK_SAVE_BOTH});

static HuskTensor *fmod_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return arg == 0 ? seed : husk_neg(husk_mul(seed, husk_trunc_divide(call->in[0], call->in[1])));
}
DIVISION(fmod, a - integer_quotient(a, b) * b, fmod(a, b), HUSK_CHAIN(fmod_chain),
         .saves = {0, HUSK_SAVE_BOTH});

static HuskTensor *compose_div_rounding(HuskCall *call)
{
    const HuskArg *mode = &call->args[0];

    if (mode->absent)
        return husk_div(call->in[0], call->in[1]);
    if (strcmp(mode->text, "floor") == 0)
        return husk_floor_divide(call->in[0], call->in[1]);
    if (strcmp(mode->text, "trunc") == 0)
        return husk_trunc_divide(call->in[0], call->in[1]);
    return husk_fail(HUSK_ERROR_RUNTIME, NULL,
                     "div: rounding_mode must be None, 'trunc' or 'floor', not '%s'", mode->text);
}
HUSK_COMPOSITE(div_rounding, div, "Operand self, Operand other, *, str? rounding_mode");
