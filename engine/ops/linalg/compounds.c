/* Products that are written in matmul and arithmetic. */
#include "engine/ops/linalg/matrices.h"

/* ---- beta * self + alpha * product ---- */

static HuskTensor *scaled(HuskTensor *tensor, HuskTensor *factor)
{
    return husk_number_value(factor) == 1 ? tensor : husk_mul(tensor, factor);
}

static HuskTensor *add_product(const HuskCall *call, HuskTensor *product)
{
    HuskTensor *self = call->in[0], *beta = call->in[3], *alpha = call->in[4];
    HuskSizes sizes;

    if (!product)
        return NULL;
    husk_sizes_set(&sizes, husk_sizes_of(self));
    if (!husk_broadcast(&sizes, husk_sizes_of(product)) ||
        !husk_sizes_eq(husk_ints(&sizes), husk_sizes_of(product))) {
        return husk_fail_shape("%s: %s does not broadcast to the product, which is %s",
                               call->op->name, husk_show(self).text, husk_show(product).text);
    }
    if (!husk_is_float(product->dtype)) {
        beta = husk_integer((int64_t)husk_number_value(beta));
        alpha = husk_integer((int64_t)husk_number_value(alpha));
        if (husk_thread.failed)
            return NULL;
    }
    product = scaled(product, alpha);

    /* Not even a NaN in self shows then, but self stays on the tape. */
    if (husk_number_value(beta) == 0)
        return husk_where(husk_boolean(true), product, self);
    return husk_add(product, scaled(self, beta));
}

static HuskTensor *sum_of_products(HuskTensor *left, HuskTensor *right)
{
    return husk_to(husk_sum(husk_bmm(left, right), HUSK_INTS(0), false), left->dtype);
}

#define ADD_PRODUCT(op, factors, multiply, promotes)                  \
    static HuskTensor *compose_##op(HuskCall *call)                   \
    {                                                                 \
        if (!(promotes) && !husk_require_one_dtype(call))             \
            return NULL;                                              \
        return add_product(call, multiply(call->in[1], call->in[2])); \
    }                                                                 \
    HUSK_COMPOSITE(op, op, "Tensor self, " factors ", *, Scalar beta=1, Scalar alpha=1")

ADD_PRODUCT(addmm, "Tensor mat1, Tensor mat2", husk_mm, false);
ADD_PRODUCT(addmv, "Tensor mat, Tensor vec", husk_mv, false);
ADD_PRODUCT(baddbmm, "Tensor batch1, Tensor batch2", husk_bmm, false);
ADD_PRODUCT(addbmm, "Tensor batch1, Tensor batch2", sum_of_products, false);
ADD_PRODUCT(addr, "Tensor vec1, Tensor vec2", husk_outer, true);

/* ---- Vectors ---- */

static HuskTensor *compose_vdot(HuskCall *call)
{
    return husk_dot(call->in[0], call->in[1]);
}
HUSK_COMPOSITE(vdot, vdot, "Tensor self, Tensor other");

static HuskTensor *compose_vecdot(HuskCall *call)
{
    if (!husk_require_float(call, 0) || !husk_require_one_dtype(call))
        return NULL;
    return husk_sum(husk_mul(call->in[0], call->in[1]), HUSK_INTS(call->args[0].integer), false);
}
HUSK_LINALG(vecdot, "Tensor x, Tensor y, *, int dim=-1");

/* Component @i of the cross product. */
static HuskTensor *cross_component(HuskTensor *const a[3], HuskTensor *const b[3], int i)
{
    HuskTensor *forward = husk_mul(a[(i + 1) % 3], b[(i + 2) % 3]);

    return husk_sub(forward, husk_mul(a[(i + 2) % 3], b[(i + 1) % 3]));
}

static HuskTensor *cross_along(const HuskCall *call, int64_t dim)
{
    HuskTensor *left = call->in[0], *right = call->in[1];
    HuskTensor *a[3], *b[3], *components[3];

    if (!husk_require_one_dtype(call))
        return NULL;
    if (left->ndim != right->ndim || !husk_size_eq(husk_size_at(left, dim), 3) ||
        !husk_size_eq(husk_size_at(right, dim), 3)) {
        return husk_fail_shape("%s needs tensors of one rank with size 3 along dimension %" PRId64
                               ", not %s and %s",
                               call->op->name, dim, husk_show(left).text, husk_show(right).text);
    }
    for (int i = 0; i < 3; i++) {
        a[i] = husk_select(left, dim, i);
        b[i] = husk_select(right, dim, i);
    }
    for (int i = 0; i < 3; i++)
        components[i] = cross_component(a, b, i);
    return husk_stack((HuskTensors){components, 3}, dim);
}

static HuskTensor *compose_cross(HuskCall *call)
{
    int64_t dim = 0;

    if (!call->args[0].absent)
        return cross_along(call, call->args[0].integer);
    while (dim + 1 < call->in[0]->ndim && !husk_size_eq(call->in[0]->sizes[dim], 3))
        dim++;
    return cross_along(call, dim);
}
HUSK_COMPOSITE(cross, cross, "Tensor self, Tensor other, Dim? dim=None");
HUSK_LINALG(cross, "Tensor input, Tensor other, *, Dim dim=-1");

/* ---- Matrices ---- */

static HuskSize size_from_end(const HuskTensor *tensor, int back)
{
    return back <= tensor->ndim ? tensor->sizes[tensor->ndim - back] : 1;
}

static HuskTensor *compose_kron(HuskCall *call)
{
    HuskTensor *left = call->in[0], *right = call->in[1];
    HuskSizes blocks = {0}, within = {0}, sizes = {0};

    for (int back = (int)husk_size_max(left->ndim, right->ndim); back > 0; back--) {
        HuskSize outer = size_from_end(left, back), inner = size_from_end(right, back);

        husk_sizes_extend(&blocks, (HuskSize[]){outer, 1}, 2);
        husk_sizes_extend(&within, (HuskSize[]){1, inner}, 2);
        husk_sizes_push(&sizes, husk_size_mul(outer, inner));
    }
    left = husk_reshape(left, husk_ints(&blocks));
    right = husk_reshape(right, husk_ints(&within));
    return husk_reshape(husk_mul(left, right), husk_ints(&sizes));
}
HUSK_COMPOSITE(kron, kron, "Tensor self, Tensor other");

/* The multiplications in a @ b, where a vector on either side has no outer size. */
static HuskSize product_cost(const HuskTensor *a, const HuskTensor *b)
{
    return husk_size_mul(husk_numel(a), b->ndim == 2 ? husk_columns(b) : 1);
}

/* Multiplies the cheapest neighbours first. */
static HuskTensor *compose_multi_dot(HuskCall *call)
{
    HuskTensor **chain = HUSK_SCRATCH(HuskTensor *, call->n_in);

    if (call->n_in < 2)
        return husk_fail_shape("%s needs at least two tensors", call->op->name);
    for (int i = 0; i < call->n_in; i++) {
        if (!chain || !husk_require_ndim(call, i, i == 0 || i == call->n_in - 1 ? 1 : 2, 2))
            return NULL;
        chain[i] = call->in[i];
    }
    for (int count = call->n_in; count > 1 && !husk_thread.failed; count--) {
        int best = 0;

        for (int i = 1; i + 1 < count; i++) {
            if (husk_size_lt(product_cost(chain[i], chain[i + 1]),
                             product_cost(chain[best], chain[best + 1])))
                best = i;
        }
        chain[best] = husk_matmul(chain[best], chain[best + 1]);
        for (int i = best + 1; i + 1 < count; i++)
            chain[i] = chain[i + 1];
    }
    return husk_thread.failed ? NULL : chain[0];
}
HUSK_LINALG(multi_dot, "Tensor[] tensors");

static HuskTensor *compose_matrix_power(HuskCall *call)
{
    HuskTensor *base = call->in[0];
    int64_t n = call->args[0].integer;
    HuskTensor *result = NULL;

    if (!husk_require_ndim(call, 0, 2, HUSK_MAX_DIMS))
        return NULL;
    if (!husk_size_eq(husk_rows(base), husk_columns(base))) {
        return husk_fail_shape("%s needs square matrices, not %s", call->op->name,
                               husk_show(base).text);
    }
    if (n == 0) {
        HuskTensor *diagonal = husk_eye(husk_rows(base), husk_rows(base), base->dtype);

        return husk_where(husk_boolean(true), diagonal, base);
    }
    if (n == 1)
        return husk_clone(base);
    if (n < 0)
        base = husk_inverse(base, true);
    for (; n != 0 && !husk_thread.failed; n /= 2) {
        if (n % 2 != 0)
            result = result ? husk_matmul(result, base) : base;
        if (n / 2 != 0)
            base = husk_matmul(base, base);
    }
    return result;
}
HUSK_LINALG(matrix_power, "Tensor A, int n");

/* ---- The exponential ---- */

/* The exponential of [[A, E], [0, A]] has the slope of exp(A) along E in its upper right block. */
static HuskTensor *exp_slope(HuskTensor *a, HuskTensor *step)
{
    HuskTensor *top = husk_cat(HUSK_TENSORS(a, step), -1);
    HuskTensor *bottom = husk_cat(HUSK_TENSORS(husk_zeros_shaped(step), a), -1);
    HuskTensor *blocks = husk_matrix_exp(husk_cat(HUSK_TENSORS(top, bottom), -2));
    HuskSize n = husk_rows(step);

    return husk_narrow(husk_narrow(blocks, -2, 0, n), -1, n, n);
}

static HuskTensor *matrix_exp_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return exp_slope(call->in[0], seed);
}

static HuskTensor *matrix_exp_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return exp_slope(husk_transposed(call->in[0]), seed);
}

const HuskOp husk_op_matrix_exp = {
    HUSK_NAMED(matrix_exp, "Tensor self"),
    .shape = husk_shape_square,
    .kernel = husk_kernel_lapack,
    .loops = &husk_routine_matrix_exp,
    .batch = husk_batch_stacks,
    .vjp = matrix_exp_vjp,
    .jvp = matrix_exp_jvp,
    .saves = {HUSK_SAVE(0)},
};
