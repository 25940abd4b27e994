/* Sums, products, quotients and powers. */
#include "engine/kernels/pointwise.h"
#include "engine/ops/family.h"

#define OPERANDS "Operand self, Operand other"

static HuskTensor *neg_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_neg(seed);
}

HUSK_LOOPS_ON_NUMBERS(neg, -a, -a);

const HuskOp husk_op_neg = {
    HUSK_NAMED(neg, "Tensor self"),
    HUSK_POINTWISE(neg_loops, unary),
    HUSK_CHAIN(neg_chain),
};

static HuskTensor *abs_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_sign(call->in[0]));
}

HUSK_LOOPS_ON_NUMBERS(abs, a < 0 ? -a : a, fabs(a));

const HuskOp husk_op_abs = {
    HUSK_NAMED(abs, "Tensor self"),
    HUSK_POINTWISE(abs_loops, unary),
    HUSK_CHAIN(abs_chain),
    .saves = {HUSK_SAVE(0)},
};

HUSK_LOOPS_ON_ALL(add, a + b);

const HuskOp husk_op_add = {
    HUSK_NAMED(add, OPERANDS),
    HUSK_POINTWISE(add_loops, pointwise),
    HUSK_CHAIN(husk_pass_seed),
};

static bool subtraction_shape(const HuskCall *call, HuskShape *shape)
{
    if (call->in[0]->dtype == HUSK_BOOL || call->in[1]->dtype == HUSK_BOOL) {
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH,
                         "%s is not defined for bool. Invert a mask with ~, or convert it "
                         "with .float()",
                         call->op->name);
    }
    return husk_shape_pointwise(call, shape);
}

static HuskTensor *sub_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return arg == 0 ? seed : husk_neg(seed);
}

HUSK_LOOPS_ON_NUMBERS(sub, a - b, a - b);

const HuskOp husk_op_sub = {
    HUSK_NAMED(sub, OPERANDS), .shape = subtraction_shape,    .kernel = husk_kernel_pointwise,
    .loops = &sub_loops,       .batch = husk_batch_pointwise, HUSK_CHAIN(sub_chain),
};

static HuskTensor *rsub_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return sub_chain(call, seed, 1 - arg);
}

HUSK_LOOPS_ON_NUMBERS(rsub, b - a, b - a);

const HuskOp husk_op_rsub = {
    HUSK_NAMED(rsub, "Tensor self, Operand other"),
    .shape = subtraction_shape,
    .kernel = husk_kernel_pointwise,
    .loops = &rsub_loops,
    .batch = husk_batch_scalar_or_pointwise,
    HUSK_CHAIN(rsub_chain),
};

static HuskTensor *mul_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, call->in[1 - arg]);
}

HUSK_BOOL_LOOP(mul, (a && b))
HUSK_NUMBER_LOOPS(mul, (a * b))
static const HuskLoops mul_loops = {.of = {HUSK_OF_ALL(mul)}};

const HuskOp husk_op_mul = {
    HUSK_NAMED(mul, OPERANDS),
    HUSK_POINTWISE(mul_loops, pointwise),
    HUSK_CHAIN(mul_chain),
    .saves = {HUSK_SAVE(1), HUSK_SAVE(0)},
};

/* Dividing twice keeps the square of a large divisor from overflowing. */
static HuskTensor *div_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *divisor = call->in[1];

    if (arg == 0)
        return husk_div(seed, divisor);
    return husk_neg(husk_mul(seed, husk_div(husk_div(call->in[0], divisor), divisor)));
}

/* (da - db * a / b) / b. Dividing each term by a zero would make a NaN of an infinity. */
static HuskTensor *div_jvp(const HuskCall *call, HuskTensor *const *tangents)
{
    HuskTensor *change = tangents[0];

    if (tangents[1]) {
        HuskTensor *loss = husk_mul(tangents[1], call->out);

        change = change ? husk_sub(change, loss) : husk_neg(loss);
    }
    return husk_div(change, call->in[1]);
}

HUSK_LOOPS_ON_FLOATS(div, a / b);

const HuskOp husk_op_div = {
    HUSK_NAMED(div, OPERANDS), HUSK_POINTWISE(div_loops, pointwise),    .vjp = div_vjp,
    .joint_jvp = div_jvp,      .saves = {HUSK_SAVE(1), HUSK_SAVE_BOTH},
};

/* x^0 is flat even at x = 0, where the general formula gives NaN. */
static HuskTensor *pow_by_base(HuskTensor *base, HuskTensor *exponent, HuskTensor *seed)
{
    if (exponent->is_number) {
        double n = husk_number_value(exponent);

        if (n == 0)
            return husk_zeros_like(seed);
        return husk_mul(seed,
                        husk_mul(n == 2 ? base : husk_pow(base, husk_number(n - 1)), exponent));
    }

    HuskTensor *flat = husk_eq(exponent, husk_integer(0));
    HuskTensor *lower = husk_pow(base, husk_add(exponent, husk_integer(-1)));
    return husk_masked_fill(husk_mul(seed, husk_mul(exponent, lower)), flat, husk_integer(0));
}

/* 0^x is flat for x >= 0. */
static HuskTensor *pow_by_exponent(const HuskCall *call, HuskTensor *seed)
{
    HuskTensor *base = call->in[0];

    if (base->is_number && husk_number_value(base) != 0)
        return husk_mul(seed, husk_mul(call->out, husk_number(log(husk_number_value(base)))));

    HuskTensor *at_zero = husk_eq(base, husk_integer(0));
    HuskTensor *flat = husk_logical_and(at_zero, husk_ge(call->in[1], husk_integer(0)));
    HuskTensor *slope = husk_mul(call->out, husk_log(husk_to(base, call->out->dtype)));
    return husk_mul(seed, husk_masked_fill(slope, flat, husk_integer(0)));
}

static HuskTensor *pow_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return arg == 0 ? pow_by_base(call->in[0], call->in[1], seed) : pow_by_exponent(call, seed);
}

static bool pow_shape(const HuskCall *call, HuskShape *shape)
{
    if (!husk_shape_pointwise(call, shape))
        return false;
    if (!husk_is_float(shape->dtype) && call->in[1]->is_number &&
        husk_number_value(call->in[1]) < 0)
        return husk_fail_dtype("pow: an integer tensor has no negative powers. Use .float() first");
    return true;
}

static int64_t integer_power(int64_t base, int64_t exponent)
{
    int64_t power = 1;

    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    for (; exponent != 0; exponent /= 2, base *= base) {
        if (exponent % 2)
            power *= base;
    }
    return power;
}

/* Roots differ from pow() at minus infinity. */
#define REAL_POWER(a, b) \
    (b == 2 ? a * a : b == 3 ? a * a * a : b == 0.5 ? sqrt(a) : b == -0.5 ? 1 / sqrt(a) : pow(a, b))

HUSK_LOOPS_ON_NUMBERS(pow, integer_power(a, b), REAL_POWER(a, b));

const HuskOp husk_op_pow = {
    HUSK_NAMED(pow, "Operand self, Operand exponent"),
    .shape = pow_shape,
    .kernel = husk_kernel_pointwise,
    .loops = &pow_loops,
    .batch = husk_batch_scalar_or_pointwise,
    HUSK_CHAIN(pow_chain),
    .saves = {HUSK_SAVE_BOTH, HUSK_SAVE_BOTH | HUSK_SAVE_OUT},
};

static HuskTensor *radius_squared(const HuskCall *call)
{
    HuskTensor *y_squared = husk_mul(call->in[0], call->in[0]);

    return husk_add(y_squared, husk_mul(call->in[1], call->in[1]));
}

/* For atan2(y, x): x dy, or -y dx. */
static HuskTensor *sweep(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, arg == 0 ? call->in[1] : husk_neg(call->in[0]));
}

static HuskTensor *atan2_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *divisor = radius_squared(call);

    return husk_div(sweep(call, seed, arg), divisor);
}

/* At the origin the gradient is zero, while the tangent is NaN. */
static HuskTensor *atan2_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *divisor = radius_squared(call);
    HuskTensor *at_origin = husk_eq(divisor, husk_integer(0));
    HuskTensor *scale = husk_masked_fill(husk_reciprocal(divisor), at_origin, husk_integer(0));

    return husk_mul(sweep(call, seed, arg), scale);
}

HUSK_LOOPS_ON_FLOATS(atan2, atan2(a, b));

const HuskOp husk_op_atan2 = {
    HUSK_NAMED(atan2, "Tensor self, Tensor other"),
    HUSK_POINTWISE(atan2_loops, pointwise),
    .vjp = atan2_vjp,
    .jvp = atan2_jvp,
    .saves = {HUSK_SAVE_BOTH, HUSK_SAVE_BOTH},
};

static HuskTensor *hypot_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_div(call->in[arg], call->out));
}

HUSK_FLOAT_LOOPS(hypot, hypot(a, b))
static const HuskLoops hypot_loops = {.of = {HUSK_OF_FLOATS(hypot)}};

const HuskOp husk_op_hypot = {
    HUSK_NAMED(hypot, "Tensor self, Tensor other"),
    HUSK_POINTWISE(hypot_loops, pointwise),
    HUSK_CHAIN(hypot_chain),
    .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT, HUSK_SAVE(1) | HUSK_SAVE_OUT},
};

static HuskTensor *logaddexp_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_mul(seed, husk_sigmoid(husk_sub(call->in[arg], call->in[1 - arg])));
}

HUSK_FLOAT_LOOPS(logaddexp, isinf(a) && a == b ? a : fmax(a, b) + log1p(exp(-fabs(a - b))))
static const HuskLoops logaddexp_loops = {.of = {HUSK_OF_FLOATS(logaddexp)}};

const HuskOp husk_op_logaddexp = {
    HUSK_NAMED(logaddexp, "Tensor self, Tensor other"),
    HUSK_POINTWISE(logaddexp_loops, pointwise),
    HUSK_CHAIN(logaddexp_chain),
    .saves = {HUSK_SAVE_BOTH, HUSK_SAVE_BOTH},
};

static bool require_some_float(const HuskCall *call, HuskTensors operands, HuskErrorKind kind)
{
    return husk_is_float(husk_promote(operands)) ||
           husk_fail(kind, HUSK_DTYPE_MISMATCH,
                     "%s is not defined for integers. Use .float() first", call->op->name);
}

static HuskTensor *compose_logaddexp2(HuskCall *call)
{
    if (!require_some_float(call, husk_inputs(call), HUSK_ERROR_NOT_IMPLEMENTED))
        return NULL;

    HuskTensor *ln2 = husk_number(M_LN2);
    HuskTensor *first = husk_mul(call->in[0], ln2);

    return husk_div(husk_logaddexp(first, husk_mul(call->in[1], ln2)), ln2);
}
HUSK_COMPOSITE(logaddexp2, logaddexp2, "Tensor self, Tensor other");

static HuskTensor *copysign_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    if (arg == 1)
        return husk_zeros_like(seed);

    HuskTensor *at_zero = husk_eq(call->in[0], husk_integer(0));
    HuskTensor *ratio = husk_div(call->out, call->in[0]);
    return husk_mul(seed, husk_masked_fill(ratio, at_zero, husk_integer(0)));
}

HUSK_LOOPS_ON_FLOATS(copysign, copysign(a, b));

const HuskOp husk_op_copysign = {
    HUSK_NAMED(copysign, "Tensor self, Operand other"),
    HUSK_POINTWISE(copysign_loops, scalar_or_pointwise),
    HUSK_CHAIN(copysign_chain),
    .saves = {HUSK_SAVE(0) | HUSK_SAVE_OUT},
};

static HuskTensor *compose_float_power(HuskCall *call)
{
    HuskTensor *base = call->in[0]->is_number ? call->in[0] : husk_to(call->in[0], HUSK_FLOAT64);

    return husk_pow(base,
                    call->in[1]->is_number ? call->in[1] : husk_to(call->in[1], HUSK_FLOAT64));
}
HUSK_COMPOSITE(float_power, float_power, "Operand self, Operand exponent");

/* Operand @i times alpha. A product of two numbers stays a number, and so keeps its precision. */
static HuskTensor *scaled(const HuskCall *call, int i)
{
    HuskTensor *operand = call->in[i];
    HuskTensor *alpha = call->in[2];
    double product;

    if (husk_is_float(alpha->dtype) && !husk_is_float(husk_promote((HuskTensors){call->in, 2})))
        return husk_fail_dtype("%s: with integer tensors, alpha must be an integer",
                               call->op->name);
    if (!operand->is_number)
        return husk_mul(operand, alpha);
    product = husk_number_value(operand) * husk_number_value(alpha);
    return husk_is_float(operand->dtype) || husk_is_float(alpha->dtype)
               ? husk_number(product)
               : husk_integer((int64_t)product);
}

static HuskTensor *compose_add_scaled(HuskCall *call)
{
    return husk_add(call->in[0], scaled(call, 1));
}
HUSK_COMPOSITE(add_scaled, add, OPERANDS ", *, Scalar alpha");

static HuskTensor *compose_sub_scaled(HuskCall *call)
{
    return husk_sub(call->in[0], scaled(call, 1));
}
HUSK_COMPOSITE(sub_scaled, sub, OPERANDS ", *, Scalar alpha");

static HuskTensor *compose_rsub_scaled(HuskCall *call)
{
    return husk_rsub(scaled(call, 0), call->in[1]);
}
HUSK_COMPOSITE(rsub_scaled, rsub, "Tensor self, Operand other, *, Scalar alpha");

static HuskTensor *compose_addcmul(HuskCall *call)
{
    return husk_add(call->in[0], husk_mul(husk_mul(call->in[1], call->in[3]), call->in[2]));
}
HUSK_COMPOSITE(addcmul, addcmul, "Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1");

static HuskTensor *compose_addcdiv(HuskCall *call)
{
    if (!require_some_float(call, (HuskTensors){call->in + 1, 2}, HUSK_ERROR_RUNTIME))
        return NULL;
    return husk_add(call->in[0], husk_div(husk_mul(call->in[1], call->in[3]), call->in[2]));
}
HUSK_COMPOSITE(addcdiv, addcdiv, "Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1");

static HuskTensor *compose_lerp(HuskCall *call)
{
    if (!require_some_float(call, (HuskTensors){call->in, 2}, HUSK_ERROR_NOT_IMPLEMENTED))
        return NULL;
    return husk_add(call->in[0], husk_mul(husk_sub(call->in[1], call->in[0]), call->in[2]));
}
HUSK_COMPOSITE(lerp, lerp, "Tensor self, Tensor end, Operand weight");

static HuskTensor *compose_positive(HuskCall *call)
{
    return call->in[0];
}
HUSK_COMPOSITE(positive, positive, "Tensor self");

/* There are no complex numbers, but scripts that allow for them call these. */
const HuskOp husk_op_conj = {HUSK_NAMED(conj, "Tensor self"), .compose = compose_positive};
const HuskOp husk_op_real = {HUSK_NAMED(real, "Tensor input"), .compose = compose_positive};
