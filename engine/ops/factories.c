/* Ops that make a tensor from nothing but its description. */
#include <math.h>

#include "engine/kernels/generator.h"
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"
#include "engine/symbolic/guards.h"

#define DTYPE "*, dtype? dtype=None"

static bool sized(HuskShape *shape, HuskInts sizes, HuskDType dtype)
{
    if (!husk_sizes_check(sizes))
        return false;
    shape->dtype = dtype;
    husk_sizes_set(&shape->sizes, sizes);
    return true;
}

/* The dtype is every factory's last argument. */
static HuskDType dtype_or(const HuskCall *call, HuskDType fallback)
{
    return husk_dtype_or(call, call->signature->n_args - 1, fallback);
}

/* ---- One value throughout ---- */

static const double zero = 0, one = 1;

/* The value is the op's own, or else its last input. */
static bool fill_kernel(const HuskCall *call)
{
    const double *own = call->op->loops;
    HuskTensor *value = own ? husk_number(*own) : call->in[call->n_in - 1];

    if (!value || !husk_require_numbers_fit(call, call->out->dtype))
        return false;
    husk_copy_into(call->out, value);
    return true;
}

static bool new_shape(const HuskCall *call, HuskShape *shape)
{
    HuskDType dtype = call->n_in ? husk_promote((HuskTensors){call->in, 1}) : husk_default_dtype();

    return sized(shape, call->args[0].ints, dtype_or(call, dtype));
}

static bool like_shape(const HuskCall *call, HuskShape *shape)
{
    return sized(shape, husk_sizes_of(call->in[0]), dtype_or(call, call->in[0]->dtype));
}

#define FILLED(op, parameters, value, shape_rule, batch_rule, ...)      \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, parameters ", " DTYPE), \
                                 .shape = shape_rule,                   \
                                 .kernel = fill_kernel,                 \
                                 .loops = value,                        \
                                 .batch = batch_rule,                   \
                                 .home = __VA_ARGS__}

/* NAME, NAME_like and new_NAME. The last two are batched if their model is. */
#define FILLED_FAMILY(op, more_parameters, value)                                          \
    FILLED(op, "int[] size" more_parameters, value, new_shape, NULL, HUSK_IN_TORCH);       \
    FILLED(op##_like, "Tensor input" more_parameters, value, like_shape, husk_batch_unary, \
           HUSK_IN_TORCH, .keeps_layout = true);                                           \
    FILLED(new_##op, "Tensor self, int[] size" more_parameters, value, new_shape,          \
           husk_batch_resized, HUSK_AS_METHOD)

FILLED_FAMILY(zeros, "", &zero);
FILLED_FAMILY(ones, "", &one);
FILLED_FAMILY(full, ", Scalar fill_value", NULL);

/* Stale memory would make a replay differ from run to run, and could leak into a trace. */
FILLED_FAMILY(empty, "", &zero);

static HuskTensor *compose_scalar_tensor(HuskCall *call)
{
    return husk_full(HUSK_NO_INTS, call->in[0], dtype_or(call, husk_default_dtype()));
}
HUSK_COMPOSITE(scalar_tensor, scalar_tensor, "Scalar s, " DTYPE);

static bool eye_shape(const HuskCall *call, HuskShape *shape)
{
    HuskSize rows = call->args[0].integer;
    HuskSize columns = call->args[1].absent ? rows : call->args[1].integer;

    return sized(shape, HUSK_INTS(rows, columns), dtype_or(call, husk_default_dtype()));
}

static bool eye_kernel(const HuskCall *call)
{
    const HuskTensor *out = call->out;
    HuskSize length = husk_size_min(out->sizes[0], out->sizes[1]);
    HuskTensor *diagonal =
        husk_tensor_view(out, HUSK_INTS(length), &(HuskSize){out->sizes[1] + 1}, 0);
    HuskTensor *on = husk_boolean(true);

    if (!diagonal || !on || !fill_kernel(call))
        return false;
    husk_copy_into(diagonal, on);
    return true;
}

const HuskOp husk_op_eye = {HUSK_NAMED(eye, "int n, int? m=None, " DTYPE), .shape = eye_shape,
                            .kernel = eye_kernel, .loops = &zero};

/* ---- Evenly spaced values ---- */

/* Large integers lose their last digits as doubles, so those are subtracted first. */
static double span_of(const HuskCall *call)
{
    int64_t span;

    if (call->in[0]->dtype == HUSK_INT64 && call->in[1]->dtype == HUSK_INT64 &&
        !__builtin_sub_overflow(*(int64_t *)husk_data(call->in[1]),
                                *(int64_t *)husk_data(call->in[0]), &span))
        return (double)span;
    return husk_number_value(call->in[1]) - husk_number_value(call->in[0]);
}

static bool symbolic_arange_shape(const HuskCall *call, HuskShape *shape)
{
    HuskTensor *step = call->in[2];
    HuskTensor *span = husk_numbers_combine(HUSK_SUB, call->in[1], call->in[0]);
    HuskDType dtype = husk_promote(husk_inputs(call));
    HuskTensor *count;

    if (husk_is_float(dtype)) {
        count =
            husk_numbers_combine(HUSK_CEIL, husk_numbers_combine(HUSK_TRUE_DIV, span, step), NULL);
    } else {
        count = husk_numbers_combine(HUSK_SUB, husk_integer(0), span);
        count = husk_numbers_combine(HUSK_FLOOR_DIV, count, step);
        count = husk_numbers_combine(HUSK_SUB, husk_integer(0), count);
    }
    return count && sized(shape, HUSK_INTS(husk_size_of_number(count)),
                          dtype_or(call, dtype == HUSK_BOOL ? HUSK_INT64 : dtype));
}

static bool arange_shape(const HuskCall *call, HuskShape *shape)
{
    if (husk_is_fake(call->in[0]) || husk_is_fake(call->in[1]) || husk_is_fake(call->in[2]))
        return symbolic_arange_shape(call, shape);

    double span = span_of(call);
    double step = husk_number_value(call->in[2]);
    double count = ceil(span / step);
    HuskDType dtype = husk_promote(husk_inputs(call));

    if (!(span / step >= 0 && count < (double)INT64_MAX))
        return husk_fail_shape("arange: steps of %g do not cover a span of %g", step, span);
    return sized(shape, HUSK_INTS((HuskSize)count),
                 dtype_or(call, dtype == HUSK_BOOL ? HUSK_INT64 : dtype));
}

static bool arange_kernel(const HuskCall *call)
{
    bool real = husk_is_float(husk_promote(husk_inputs(call)));
    HuskDType wide = real ? HUSK_FLOAT64 : HUSK_INT64;
    union {
        double real;
        int64_t integer;
    } start, step, next;
    HuskWalk walk;

    husk_copy_out(call->in[0], wide, &start);
    husk_copy_out(call->in[2], wide, &step);
    husk_walk_start(&walk, call->out, husk_sizes_of(call->out), NULL);
    for (int64_t i = 0; i < call->out->sizes[0]; i++) {
        if (real)
            next.real = start.real + (double)i * step.real;
        else
            next.integer = start.integer + i * step.integer;
        husk_walk_write(&walk, wide, &next, 1);
    }
    return true;
}

const HuskOp husk_op_arange = {
    HUSK_NAMED(arange, "Scalar start, Scalar end, Scalar step=1, " DTYPE), .shape = arange_shape,
    .kernel = arange_kernel};

static HuskTensor *compose_arange_to(HuskCall *call)
{
    return husk_call(&husk_op_arange, HUSK_TENSORS(husk_integer(0), call->in[0], husk_integer(1)),
                     call->args);
}
HUSK_COMPOSITE(arange_to, arange, "Scalar end, " DTYPE);

static bool linspace_shape(const HuskCall *call, HuskShape *shape)
{
    return sized(shape, HUSK_INTS(call->args[2].integer), dtype_or(call, husk_default_dtype()));
}

/* Each half counts from its own end, so that both ends are exact. */
static bool linspace_kernel(const HuskCall *call)
{
    double start = call->args[0].real;
    double end = call->args[1].real;
    int64_t last = call->out->sizes[0] - 1;
    double step = last > 0 ? (end - start) / (double)last : 0;
    HuskWalk walk;

    husk_walk_start(&walk, call->out, husk_sizes_of(call->out), NULL);
    for (int64_t i = 0; i <= last; i++) {
        double next = 2 * i <= last ? start + step * (double)i : end - step * (double)(last - i);

        husk_walk_write(&walk, HUSK_FLOAT64, &next, 1);
    }
    return true;
}

const HuskOp husk_op_linspace = {HUSK_NAMED(linspace, "float start, float end, int steps, " DTYPE),
                                 .shape = linspace_shape, .kernel = linspace_kernel};

static HuskTensor *compose_logspace(HuskCall *call)
{
    const HuskArg *args = call->args;
    HuskTensor *exponents =
        husk_linspace(args[0].real, args[1].real, args[2].integer, HUSK_FLOAT64);

    return husk_to(husk_pow(husk_number(args[3].real), exponents),
                   dtype_or(call, husk_default_dtype()));
}
HUSK_COMPOSITE(logspace, logspace, "float start, float end, int steps, float base=10, " DTYPE);

/* ---- Random values ---- */

static bool real_draws_shape(const HuskCall *call, HuskShape *shape)
{
    if (!new_shape(call, shape))
        return false;
    return husk_is_float(shape->dtype) ||
           husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_DTYPE_MISMATCH, "%s cannot draw %s",
                     call->op->name, husk_dtype_name(shape->dtype));
}

static bool rand_kernel(const HuskCall *call)
{
    husk_fill_uniform(call->out);
    return true;
}

static bool randn_kernel(const HuskCall *call)
{
    husk_fill_normal(call->out);
    return true;
}

static bool randn_singly_kernel(const HuskCall *call)
{
    husk_fill_normal_singly(call->out);
    return true;
}

#define REAL_DRAWS(id, op, op_home)                                    \
    const HuskOp husk_op_##id = {HUSK_NAMED(op, "int[] size, " DTYPE), \
                                 .home = op_home,                      \
                                 .shape = real_draws_shape,            \
                                 .kernel = id##_kernel,                \
                                 .batch = husk_batch_resized,          \
                                 .random = true}

REAL_DRAWS(rand, rand, HUSK_IN_TORCH);
REAL_DRAWS(randn, randn, HUSK_IN_TORCH);
REAL_DRAWS(randn_singly, randn, HUSK_HIDDEN);

static bool randint_shape(const HuskCall *call, HuskShape *shape)
{
    int64_t low = call->args[0].integer;
    int64_t high = call->args[1].integer;
    HuskDType dtype = dtype_or(call, HUSK_INT64);

    if (!husk_size_fits(husk_size_add(low, 1), high) || low == INT64_MAX)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "randint: low must be less than high");
    if ((dtype == HUSK_BOOL && !(husk_size_fits(0, low) && husk_size_fits(high, 2))) ||
        (dtype == HUSK_INT32 &&
         !(husk_size_fits(INT32_MIN, low) && husk_size_fits(high, INT32_MAX + INT64_C(1))))) {
        return husk_fail_dtype("randint: %s cannot hold the integers from %" PRId64 " to %" PRId64,
                               husk_dtype_name(dtype), low, husk_size_sub(high, 1));
    }
    return sized(shape, call->args[2].ints, dtype);
}

static bool randint_kernel(const HuskCall *call)
{
    husk_fill_integers(call->out, call->args[0].integer, call->args[1].integer);
    return true;
}

const HuskOp husk_op_randint = {
    HUSK_NAMED(randint, "int low, int high, int[] size, " DTYPE),
    .shape = randint_shape,
    .kernel = randint_kernel,
    .batch = husk_batch_resized,
    .random = true,
};

static HuskTensor *compose_randint_below(HuskCall *call)
{
    return husk_randint(0, call->args[0].integer, call->args[1].ints, dtype_or(call, HUSK_INT64));
}
HUSK_COMPOSITE(randint_below, randint, "int high, int[] size, " DTYPE, .random = true);

static bool permutations_shape(const HuskCall *call, HuskShape *shape)
{
    return sized(shape, call->args[0].ints, HUSK_INT64);
}

static bool permutations_kernel(const HuskCall *call)
{
    husk_fill_permutations(call->out);
    return true;
}

/* Takes a whole shape, so that vmap can add rows. */
const HuskOp husk_op_permutations = {
    HUSK_NAMED(randperm, "int[] size"), .home = HUSK_HIDDEN,         .shape = permutations_shape,
    .kernel = permutations_kernel,      .batch = husk_batch_resized, .random = true,
};

static HuskTensor *compose_randperm(HuskCall *call)
{
    return husk_to(husk_permutations(HUSK_INTS(call->args[0].integer)), dtype_or(call, HUSK_INT64));
}
HUSK_COMPOSITE(randperm, randperm, "int n, " DTYPE, .random = true);
