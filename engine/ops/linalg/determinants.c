/* Determinants.
 * The first two derivatives of det are kernels that a singular matrix cannot upset. */
#include <math.h>

#include "engine/ops/linalg/matrices.h"

static HuskTensor *det_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_overlap(husk_cofactors(call->in[0]), seed);
}

static HuskTensor *det_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *cofactors = husk_cofactors(call->in[0]);

    return husk_mul(cofactors, husk_per_matrix(seed));
}

const HuskOp husk_op_det = {
    HUSK_NAMED(det, "Tensor self"),
    .shape = husk_shape_number_each,
    .kernel = husk_kernel_lapack,
    .loops = &husk_routine_det,
    .batch = husk_batch_stacks,
    .vjp = det_vjp,
    .jvp = det_jvp,
    .saves = {HUSK_SAVE(0)},
};

/* A Hessian is symmetric, so one formula serves both directions. */
static HuskTensor *cofactors_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_cofactors_slope(call->in[0], seed);
}

const HuskOp husk_op_cofactors = {HUSK_ROUTINE(cofactors, "Tensor A", husk_shape_square),
                                  .batch = husk_batch_stacks, HUSK_CHAIN(cofactors_chain),
                                  .saves = {HUSK_SAVE(0)}};

static HuskTensor *traces(HuskTensor *matrices)
{
    return husk_per_matrix(husk_sum(husk_diagonal(matrices, 0, -2, -1), HUSK_INTS(-1), false));
}

/* With P = A^-1 E and Q = A^-1 F, the third derivative of det along E and F is the transpose of
 * det(A) ((tr P tr Q - tr PQ) I - P tr Q - Q tr P + PQ + QP) A^-1. */
static HuskTensor *third_derivative(HuskTensor *a, HuskTensor *e, HuskTensor *f)
{
    HuskTensor *inverse = husk_inverse(a, true);
    HuskTensor *p = husk_matmul(inverse, e);
    HuskTensor *q = husk_matmul(inverse, f);
    HuskTensor *pq = husk_matmul(p, q);
    HuskTensor *trace_p = traces(p);
    HuskTensor *trace_q = traces(q);
    HuskTensor *both_traces = husk_mul(trace_p, trace_q);
    HuskTensor *scale = husk_sub(both_traces, traces(pq));
    HuskTensor *total = husk_add(pq, husk_matmul(q, p));

    total = husk_sub(total, husk_mul(p, trace_q));
    total = husk_sub(total, husk_mul(q, trace_p));
    total = husk_matmul(total, inverse);
    total = husk_transposed(husk_add(total, husk_mul(scale, inverse)));
    return husk_mul(total, husk_per_matrix(husk_det(a)));
}

static HuskTensor *cofactors_slope_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return arg == 1 ? husk_cofactors_slope(call->in[0], seed)
                    : third_derivative(call->in[0], call->in[1], seed);
}

const HuskOp husk_op_cofactors_slope = {
    HUSK_ROUTINE(cofactors_slope, "Tensor A, Tensor step", husk_shape_square),
    .batch = husk_batch_stacks, HUSK_CHAIN(cofactors_slope_chain),
    .saves = {HUSK_SAVE_BOTH, HUSK_SAVE(0)}};

static HuskTensor *compose_det(HuskCall *call)
{
    return husk_require_square(call, 0) ? husk_det(call->in[0]) : NULL;
}
HUSK_LINALG(det, "Tensor A");

/* ---- Logarithms ---- */

static HuskTensor *log_abs_det_slopes(const HuskCall *call)
{
    return husk_transposed(husk_inverse(call->in[0], true));
}

static HuskTensor *log_abs_det_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return husk_overlap(log_abs_det_slopes(call), seed);
}

static HuskTensor *log_abs_det_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *slopes = log_abs_det_slopes(call);

    return husk_mul(slopes, husk_per_matrix(seed));
}

const HuskOp husk_op_log_abs_det = {
    HUSK_ROUTINE(log_abs_det, "Tensor A", husk_shape_number_each),
    .batch = husk_batch_stacks,
    .vjp = log_abs_det_vjp,
    .jvp = log_abs_det_jvp,
    .saves = {HUSK_SAVE(0)},
};

const HuskOp husk_op_det_sign = {HUSK_ROUTINE(det_sign, "Tensor A", husk_shape_number_each),
                                 .batch = husk_batch_stacks};

static HuskTensor *compose_slogdet(HuskCall *call)
{
    HuskTensor *sign = husk_require_square(call, 0) ? husk_det_sign(call->in[0]) : NULL;

    return husk_return_many(call, HUSK_TENSORS(sign, husk_log_abs_det(call->in[0])));
}
HUSK_LINALG_MANY(slogdet, "Tensor A", "(sign, logabsdet)");
HUSK_COMPOSITE_MANY(slogdet, slogdet, "Tensor self", "(sign, logabsdet)");

static HuskTensor *compose_logdet(HuskCall *call)
{
    HuskTensor *sign = husk_require_square(call, 0) ? husk_det_sign(call->in[0]) : NULL;
    HuskTensor *negative = husk_lt(sign, husk_integer(0));

    return husk_masked_fill(husk_log_abs_det(call->in[0]), negative, husk_number(NAN));
}
HUSK_COMPOSITE(logdet, logdet, "Tensor self");
