/* Ops that choose, element by element, among their operands. */
#include <float.h>

#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"

/* Selects, where a product with the mask would let a NaN of the other branch through. */
static HuskTensor *only_where(HuskTensor *mask, HuskTensor *seed)
{
    return husk_where(mask, seed, husk_integer(0));
}

static HuskTensor *except_where(HuskTensor *mask, HuskTensor *seed)
{
    return husk_where(mask, husk_integer(0), seed);
}

static HuskTensor *where_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return arg == 1 ? only_where(call->in[0], seed) : except_where(call->in[0], seed);
}

/* GCC vectorises a choice by a byte, but not by a bool. */
HUSK_BOOL_LOOP(where, a ? b : c)
HUSK_LOOP(where_int32, int32_t, uint8_t, int32_t, a ? b : c)
HUSK_LOOP(where_int64, int64_t, uint8_t, int64_t, a ? b : c)
HUSK_LOOP(where_float32, float, uint8_t, float, a ? b : c)
HUSK_LOOP(where_float64, double, uint8_t, double, a ? b : c)
static const HuskLoops where_loops = {
    .of = {HUSK_OF_ALL(where)}, .n_conditions = 1, .selects = true};

const HuskOp husk_op_where = {
    HUSK_NAMED(where, "Tensor condition, Operand input, Operand other"),
    HUSK_POINTWISE(where_loops, pointwise),
    HUSK_CHAIN(where_chain),
    .saves = {0, HUSK_SAVE(0), HUSK_SAVE(0)},
};

static HuskTensor *compose_masked_fill(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *value = call->in[2];

    if (!husk_require_ndim(call, 2, 0, 0))
        return NULL;
    if (husk_promote(HUSK_TENSORS(self, value)) != self->dtype)
        value = husk_to(value, self->dtype);
    return husk_where(call->in[1], value, self);
}
HUSK_COMPOSITE(masked_fill, masked_fill, "Tensor self, Tensor mask, Operand value");

/* Operands that tie share the derivative. */
static HuskTensor *share_of_winner(const HuskCall *call, HuskTensor *seed, HuskTensor *loses)
{
    HuskTensor *ties = husk_eq(call->in[0], call->in[1]);

    return except_where(loses, husk_where(ties, husk_mul(seed, husk_number(0.5)), seed));
}

typedef HuskTensor *(*Comparison)(HuskTensor *, HuskTensor *);

/* A number as the bound stops the derivative on the bound itself. */
static HuskTensor *choice_vjp(const HuskCall *call, HuskTensor *seed, int arg, Comparison beats)
{
    if (call->in[1]->is_number)
        return only_where(beats(call->in[0], call->in[1]), seed);
    return share_of_winner(call, seed, beats(call->in[1 - arg], call->in[arg]));
}

/* Beside a NaN both operands get the gradient, but only the second gives the tangent. */
static HuskTensor *choice_jvp(const HuskCall *call, HuskTensor *seed, int arg, Comparison beats)
{
    HuskTensor *share = choice_vjp(call, seed, arg, beats);

    return arg == 0 && !call->in[1]->is_number ? except_where(husk_isnan(call->out), share) : share;
}

#define CHOICE(op, parameters, rule, comparison, beats)                                        \
    static HuskTensor *op##_vjp(const HuskCall *call, HuskTensor *seed, int arg)               \
    {                                                                                          \
        return choice_vjp(call, seed, arg, beats);                                             \
    }                                                                                          \
    static HuskTensor *op##_jvp(const HuskCall *call, HuskTensor *seed, int arg)               \
    {                                                                                          \
        return choice_jvp(call, seed, arg, beats);                                             \
    }                                                                                          \
    HUSK_BOOL_LOOP(op, comparison ? a : b)                                                     \
    HUSK_INTEGER_LOOPS(op, comparison ? a : b)                                                 \
    HUSK_FLOAT_LOOPS(op, (comparison) || isnan(a) ? a : b)                                     \
    static const HuskLoops op##_loops = {.of = {HUSK_OF_ALL(op)}, .selects = true};            \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, parameters), HUSK_POINTWISE(op##_loops, rule), \
                                 .vjp = op##_vjp, .jvp = op##_jvp,                             \
                                 .saves = {HUSK_SAVE_BOTH, HUSK_SAVE_BOTH}}

CHOICE(maximum, "Tensor self, Tensor other", pointwise, a > b, husk_gt);
CHOICE(minimum, "Tensor self, Tensor other", pointwise, a < b, husk_lt);
CHOICE(clamp_min, "Tensor self, Operand min", scalar_or_pointwise, a > b, husk_gt);
CHOICE(clamp_max, "Tensor self, Operand max", scalar_or_pointwise, a < b, husk_lt);

/* The first operand wins a tie, and a number wins against a NaN. */
#define CHOICE_OF_NUMBERS(op, holds_its_own)                                \
    static HuskTensor *compose_##op(HuskCall *call)                         \
    {                                                                       \
        HuskTensor *holds = holds_its_own(call->in[0], call->in[1]);        \
        HuskTensor *wins = husk_logical_or(holds, husk_isnan(call->in[1])); \
                                                                            \
        return husk_where(wins, call->in[0], call->in[1]);                  \
    }                                                                       \
    HUSK_COMPOSITE(op, op, "Tensor self, Tensor other")

CHOICE_OF_NUMBERS(fmax, husk_ge);
CHOICE_OF_NUMBERS(fmin, husk_le);

static HuskTensor *compose_heaviside(HuskCall *call)
{
    HuskTensor *self = call->in[0];

    if (self->dtype != call->in[1]->dtype) {
        return husk_fail_dtype("heaviside: %s and %s differ in dtype", husk_show(self).text,
                               husk_show(call->in[1]).text);
    }

    HuskTensor *step = husk_to(husk_gt(self, husk_integer(0)), self->dtype);
    return husk_where(husk_eq(self, husk_integer(0)), call->in[1], step);
}
HUSK_COMPOSITE(heaviside, heaviside, "Tensor self, Tensor values");

static HuskTensor *compose_clamp(HuskCall *call)
{
    HuskTensor *result = call->in[0];

    if (husk_is_none(call->in[1]) && husk_is_none(call->in[2]))
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "clamp needs min, max or both");
    if (!husk_is_none(call->in[1]))
        result = husk_clamp_min(result, call->in[1]);
    return husk_is_none(call->in[2]) ? result : husk_clamp_max(result, call->in[2]);
}
HUSK_COMPOSITE(clamp, clamp, "Tensor self, Operand? min=None, Operand? max=None");

static HuskTensor *relu_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return except_where(husk_le(call->out, husk_integer(0)), seed);
}

HUSK_LOOPS_ON_NUMBERS(relu, a < 0 ? 0 : a, a < 0 ? 0 : a);

const HuskOp husk_op_relu = {
    HUSK_NAMED(relu, "Tensor self"),   .home = HUSK_IN_TORCH_AND_FUNCTIONAL,
    HUSK_POINTWISE(relu_loops, unary), HUSK_CHAIN(relu_chain),
    .saves = {HUSK_SAVE_OUT},
};

static HuskTensor *replace(HuskTensor *self, HuskTensor *mask, const HuskArg *by, double fallback)
{
    return husk_masked_fill(self, mask, husk_number(by->absent ? fallback : by->real));
}

static HuskTensor *compose_nan_to_num(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    double largest = self->dtype == HUSK_FLOAT32 ? FLT_MAX : DBL_MAX;
    HuskTensor *result;

    if (!husk_is_float(self->dtype))
        return husk_clone(self);
    result = replace(self, husk_isnan(self), &call->args[0], 0);
    result = replace(result, husk_isposinf(self), &call->args[1], largest);
    return replace(result, husk_isneginf(self), &call->args[2], -largest);
}
HUSK_COMPOSITE(nan_to_num, nan_to_num,
               "Tensor self, float? nan=None, float? posinf=None, float? neginf=None");

/* Whether each element of a matrix is on or above diagonal number @diagonal. */
static HuskTensor *upper_mask(const HuskCall *call, int64_t diagonal)
{
    const HuskTensor *self = call->in[0];

    if (!husk_require_ndim(call, 0, 2, HUSK_MAX_DIMS))
        return NULL;

    HuskTensor *rows = husk_unsqueeze(husk_count_to(self->sizes[self->ndim - 2]), 1);
    HuskTensor *offsets = husk_sub(husk_count_to(self->sizes[self->ndim - 1]), rows);
    return husk_ge(offsets, husk_integer(diagonal));
}

static HuskTensor *compose_triu(HuskCall *call)
{
    return husk_where(upper_mask(call, call->args[0].integer), call->in[0], husk_boolean(false));
}
HUSK_COMPOSITE(triu, triu, "Tensor self, int diagonal=0");

static HuskTensor *compose_tril(HuskCall *call)
{
    return husk_where(upper_mask(call, husk_size_add(call->args[0].integer, 1)),
                      husk_boolean(false), call->in[0]);
}
HUSK_COMPOSITE(tril, tril, "Tensor self, int diagonal=0");
