/*
 * The heart of layer_norm: y = (x - mean(x)) * r, with r = rsqrt(variance(x) + eps), along one
 * axis. It is the gradient of a scalar, so its derivatives of every order are symmetric.
 */
#include "engine/kernels/lines.h"
#include "engine/ops/nn/formulas.h"

#define STANDARDIZING(op, inputs)                                                   \
    HUSK_NAMED(op, inputs ", Dim dim, float eps"),                                  \
        .home = HUSK_HIDDEN, .kernel = husk_kernel_lines, .loops = &husk_line_##op, \
        .batch = husk_batch_along

/* J v = r * (v - mean(v) - y * mean(y * v)) */
static HuskTensor *jacobian_times(const HuskCall *call, HuskTensor *v)
{
    return husk_standardize_backward(v, call->in[call->n_in - 1], call->args[0].integer,
                                     call->args[1].real);
}

static HuskTensor *line_mean(const HuskCall *call, HuskTensor *tensor)
{
    return husk_mean(tensor, HUSK_INTS(call->args[0].integer), true);
}

static HuskTensor *overlap(const HuskCall *call, HuskTensor *a, HuskTensor *b)
{
    return line_mean(call, husk_mul(a, b));
}

static HuskTensor *standardize_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return jacobian_times(call, seed);
}

const HuskOp husk_op_standardize = {
    STANDARDIZING(standardize, "Tensor self"),
    .shape = husk_shape_same_float,
    HUSK_CHAIN(standardize_chain),
    .saves = {HUSK_SAVE(0)},
};

/* Along t, J g changes by -r * (J g * mean(y * t) + J t * mean(y * g) + y * mean(g * J t)). */
static HuskTensor *standardize_backward_chain(const HuskCall *call, HuskTensor *t, int arg)
{
    HuskTensor *jt = jacobian_times(call, t);

    if (arg == 0)
        return jt;

    HuskTensor *g = call->in[0];
    HuskTensor *centred = husk_sub(call->in[1], line_mean(call, call->in[1]));
    HuskTensor *r = husk_rsqrt(husk_plus(overlap(call, centred, centred), call->args[1].real));
    HuskTensor *y = husk_mul(centred, r);
    HuskTensor *jg = jacobian_times(call, g);
    HuskTensor *sum = husk_mul(jg, overlap(call, y, t));

    sum = husk_add(sum, husk_mul(jt, overlap(call, y, g)));
    sum = husk_add(sum, husk_mul(y, overlap(call, g, jt)));
    return husk_mul(sum, husk_neg(r));
}

static bool backward_shape(const HuskCall *call, HuskShape *shape)
{
    if (!husk_sizes_eq(husk_sizes_of(call->in[0]), husk_sizes_of(call->in[1]))) {
        return husk_fail_shape("%s: %s and %s must have one shape", call->op->name,
                               husk_show(call->in[0]).text, husk_show(call->in[1]).text);
    }
    return husk_require_float(call, 1) && husk_shape_same_float(call, shape);
}

const HuskOp husk_op_standardize_backward = {
    STANDARDIZING(standardize_backward, "Tensor grad_output, Tensor self"),
    .shape = backward_shape,
    HUSK_CHAIN(standardize_backward_chain),
    .saves = {HUSK_SAVE(1), HUSK_SAVE_BOTH},
};
