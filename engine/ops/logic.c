/* Comparisons, tests and bitwise ops. None has a derivative. */
#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"

#define RECORD(op, parameters, rule) \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, parameters), HUSK_POINTWISE(op##_loops, rule)}

#define RELATION(op, expression)                    \
    HUSK_LOOPS_TESTING(op, expression, expression); \
    RECORD(op, "Tensor self, Operand other", scalar_or_pointwise)

RELATION(eq, a == b);
RELATION(ne, a != b);
RELATION(lt, a < b);
RELATION(le, a <= b);
RELATION(gt, a > b);
RELATION(ge, a >= b);
RELATION(logical_and, a != 0 && b != 0);
RELATION(logical_or, a != 0 || b != 0);
RELATION(logical_xor, (a != 0) != (b != 0));

#define TEST(op, on_integers, on_floats)            \
    HUSK_LOOPS_TESTING(op, on_integers, on_floats); \
    RECORD(op, "Tensor self", unary)

TEST(logical_not, a == 0, a == 0);
TEST(isfinite, true, isfinite(a) != 0);
TEST(isinf, false, isinf(a) != 0);
TEST(isnan, false, isnan(a) != 0);
TEST(isneginf, false, a == -INFINITY);
TEST(isposinf, false, a == INFINITY);
TEST(signbit, signbit((double)a) != 0, signbit(a) != 0);

#define BITWISE(op, on_bools, on_integers, parameters, rule)                                     \
    HUSK_BOOL_LOOP(op, on_bools)                                                                 \
    HUSK_INTEGER_LOOPS(op, on_integers)                                                          \
    static const HuskLoops op##_loops = {.of = {[HUSK_BOOL] = op##_bool, HUSK_OF_INTEGERS(op)}}; \
    RECORD(op, parameters, rule)

BITWISE(bitwise_and, (a && b), (a & b), "Operand self, Operand other", pointwise);
BITWISE(bitwise_or, a || b, a | b, "Operand self, Operand other", pointwise);
BITWISE(bitwise_xor, a != b, a ^ b, "Operand self, Operand other", pointwise);
BITWISE(bitwise_not, !a, ~a, "Tensor self", unary);

/* A shift by a negative count, or by the whole width, moves every bit out. */
#define SHIFT(op, expression, beyond)                                                 \
    HUSK_INTEGER_LOOPS(op, b < 0 || b >= 8 * (int)sizeof a ? (beyond) : (expression)) \
    static const HuskLoops op##_loops = {.of = {HUSK_OF_INTEGERS(op)}};               \
    RECORD(op, "Operand self, Operand other", pointwise)

SHIFT(bitwise_left_shift, (uint64_t)a << b, 0);
SHIFT(bitwise_right_shift, a >> b, -(a < 0));

/* Equality under which a NaN equals a NaN. */
HUSK_LOOPS_TESTING(ties, a == b, a == b || (isnan(a) && isnan(b)));

const HuskOp husk_op_ties = {HUSK_NAMED(ties, "Tensor self, Tensor other"), .home = HUSK_HIDDEN,
                             HUSK_POINTWISE(ties_loops, pointwise)};

static HuskTensor *compose_isclose(HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *other = call->in[1];

    if (self->dtype != other->dtype) {
        return husk_fail_dtype("isclose: %s and %s differ in dtype", husk_show(self).text,
                               husk_show(other).text);
    }
    if (self->dtype == HUSK_BOOL)
        return husk_eq(self, other);

    HuskTensor *relative = husk_mul(husk_abs(other), husk_number(call->args[0].real));
    HuskTensor *allowed = husk_add(relative, husk_number(call->args[1].real));
    HuskTensor *error = husk_abs(husk_sub(self, other));
    HuskTensor *within = husk_le(error, allowed);
    HuskTensor *near = husk_logical_and(within, husk_isfinite(error));
    HuskTensor *close = husk_logical_or(near, husk_eq(self, other));

    if (!call->args[2].flag)
        return close;

    HuskTensor *self_is_nan = husk_isnan(self);
    return husk_logical_or(close, husk_logical_and(self_is_nan, husk_isnan(other)));
}
HUSK_COMPOSITE(isclose, isclose,
               "Tensor self, Tensor other, float rtol=1e-5, float atol=1e-8, bool equal_nan=False");
