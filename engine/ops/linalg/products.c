/* Matrix products. */
#include "engine/kernels/matmul.h"
#include "engine/ops/linalg/matrices.h"

static bool check_factors(const HuskCall *call)
{
    HuskTensor *left = call->in[0];
    HuskTensor *right = call->in[1];
    const char *name = call->op->name;

    if (!husk_require_ndim(call, 0, 1, HUSK_MAX_DIMS) ||
        !husk_require_ndim(call, 1, 1, HUSK_MAX_DIMS))
        return false;
    if (left->dtype != right->dtype || left->dtype == HUSK_BOOL) {
        return husk_fail_dtype("%s needs two tensors of one numeric dtype, not %s and %s", name,
                               husk_show(left).text, husk_show(right).text);
    }

    HuskSize columns = left->sizes[left->ndim - 1];
    HuskSize rows = right->sizes[husk_stack_of(right).count];
    return husk_size_eq(columns, rows) ||
           husk_fail_shape("%s: cannot multiply %s by %s, since the inner sizes %" PRId64
                           " and %" PRId64 " differ",
                           name, husk_show(left).text, husk_show(right).text, columns, rows);
}

static bool matmul_shape(const HuskCall *call, HuskShape *shape)
{
    const HuskTensor *left = call->in[0];
    const HuskTensor *right = call->in[1];

    if (!check_factors(call))
        return false;
    shape->dtype = left->dtype;
    husk_sizes_set(&shape->sizes, husk_stack_of(left));
    if (!husk_broadcast(&shape->sizes, husk_stack_of(right))) {
        return husk_fail_shape("%s: the stacks of %s and %s do not broadcast", call->op->name,
                               husk_show(left).text, husk_show(right).text);
    }
    if (left->ndim > 1)
        husk_sizes_push(&shape->sizes, left->sizes[left->ndim - 2]);
    if (right->ndim > 1)
        husk_sizes_push(&shape->sizes, right->sizes[right->ndim - 1]);
    return true;
}

/* Where only one factor is batched, the batch becomes more rows of one large product. */
static HuskTensor *matmul_batch(HuskBatch *batch)
{
    int left_ndim = batch->call->in[0]->ndim;
    int right_ndim = batch->call->in[1]->ndim;
    int ndim = (int)husk_size_max(husk_size_max(left_ndim, right_ndim), 2);
    HuskTensor *left;
    HuskTensor *right;

    if (batch->dims[1] < 0 && right_ndim <= 2)
        return husk_matmul(husk_batch_front(batch, 0), batch->in[1]);
    if (batch->dims[0] < 0 && left_ndim <= 2 && right_ndim == 1) {
        right = left_ndim == 2 ? husk_transposed(batch->in[0]) : batch->in[0];
        return husk_matmul(husk_batch_front(batch, 1), right);
    }
    left = husk_batch_aligned(batch, 0, ndim);
    right = husk_batch_aligned(batch, 1, ndim);
    if (right_ndim == 1 && batch->dims[1] >= 0)
        right = husk_transposed(right);
    return husk_batch_reshape(batch, husk_matmul(left, right));
}

static HuskTensor *as_rows(HuskTensor *stack)
{
    return husk_flatten(stack, 0, -2);
}

/* Per-sample gradients spend their time here, and matmul has a loop for just this. */
static HuskTensor *outer_products(HuskTensor *columns, HuskTensor *rows)
{
    columns = husk_unsqueeze(columns, -1);
    return husk_matmul(columns, husk_unsqueeze(rows, -2));
}

/* A subclass that knows only the ops of a linear layer expects `t`. */
static HuskTensor *turned(HuskTensor *factor)
{
    return factor && factor->ndim == 2 && husk_innermost(factor)->subclass
               ? husk_t(factor)
               : husk_transposed(factor);
}

static HuskTensor *left_gradient(HuskTensor *left, HuskTensor *right, HuskTensor *seed)
{
    if (right->ndim == 1)
        return left->ndim == 1 ? husk_mul(seed, right) : outer_products(seed, right);
    if (left->ndim == 1 && right->ndim > 2)
        seed = husk_unsqueeze(seed, -2);
    return husk_matmul(seed, turned(right));
}

static HuskTensor *right_gradient(HuskTensor *left, HuskTensor *right, HuskTensor *seed)
{
    if (left->ndim == 1 && right->ndim == 1)
        return husk_mul(seed, left);
    if (left->ndim == 1)
        return outer_products(left, seed);
    if (right->ndim > 2)
        return husk_matmul(husk_transposed(left), seed);

    /* One product sums over the stack as well. */
    if (left->ndim > 2) {
        left = as_rows(left);
        seed = right->ndim == 1 ? husk_flatten(seed, 0, -1) : as_rows(seed);
    }
    return right->ndim == 1 ? husk_matmul(seed, left) : husk_matmul(turned(left), seed);
}

static HuskTensor *matmul_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return (arg == 0 ? left_gradient : right_gradient)(call->in[0], call->in[1], seed);
}

static HuskTensor *matmul_jvp(const HuskCall *call, HuskTensor *seed, int arg)
{
    return arg == 0 ? husk_matmul(seed, call->in[1]) : husk_matmul(call->in[0], seed);
}

#define PRODUCT(op, parameters)                \
    const HuskOp husk_op_##op = {              \
        HUSK_NAMED(op, parameters),            \
        .shape = op##_shape,                   \
        .kernel = husk_kernel_matmul,          \
        .batch = matmul_batch,                 \
        .vjp = matmul_vjp,                     \
        .jvp = matmul_jvp,                     \
        .saves = {HUSK_SAVE(1), HUSK_SAVE(0)}, \
    }

PRODUCT(matmul, "Tensor self, Tensor other");

/* matmul, for factors of exactly these ranks and with no broadcasting. */
#define STRICT_PRODUCT(op, parameters, left_ndim, right_ndim)      \
    static bool op##_shape(const HuskCall *call, HuskShape *shape) \
    {                                                              \
        return strict_shape(call, left_ndim, right_ndim, shape);   \
    }                                                              \
    PRODUCT(op, parameters)

static bool strict_shape(const HuskCall *call, int left_ndim, int right_ndim, HuskShape *shape)
{
    if (!husk_require_ndim(call, 0, left_ndim, left_ndim) ||
        !husk_require_ndim(call, 1, right_ndim, right_ndim))
        return false;
    if (!husk_sizes_eq(husk_stack_of(call->in[0]), husk_stack_of(call->in[1]))) {
        return husk_fail_shape("%s: %s and %s hold different numbers of matrices", call->op->name,
                               husk_show(call->in[0]).text, husk_show(call->in[1]).text);
    }
    return matmul_shape(call, shape);
}

STRICT_PRODUCT(dot, "Tensor self, Tensor tensor", 1, 1);
STRICT_PRODUCT(mv, "Tensor self, Tensor vec", 2, 1);
STRICT_PRODUCT(mm, "Tensor self, Tensor mat2", 2, 2);
STRICT_PRODUCT(bmm, "Tensor self, Tensor mat2", 3, 3);

static HuskTensor *compose_outer(HuskCall *call)
{
    if (!husk_require_ndim(call, 0, 1, 1) || !husk_require_ndim(call, 1, 1, 1))
        return NULL;
    return husk_mul(husk_unsqueeze(call->in[0], 1), call->in[1]);
}
HUSK_COMPOSITE(outer, outer, "Tensor self, Tensor vec2");

static HuskTensor *compose_linear(HuskCall *call)
{
    HuskTensor *product;

    if (!husk_require_ndim(call, 1, 1, 2))
        return NULL;
    product = husk_matmul(call->in[0], husk_transpose(call->in[1], 0, -1));
    return husk_is_none(call->in[2]) ? product : husk_add(product, call->in[2]);
}
HUSK_COMPOSITE(linear, linear, "Tensor input, Tensor weight, Tensor? bias=None",
               .home = HUSK_IN_FUNCTIONAL);
