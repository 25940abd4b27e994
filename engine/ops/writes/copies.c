/* Ops that keep only the shape and dtype of their input. They are mostly used in place. */
#include "engine/kernels/walk.h"
#include "engine/ops/family.h"

static bool copy_shape(const HuskCall *call, HuskShape *shape)
{
    husk_shape_same(call, shape);
    return (husk_broadcast(&shape->sizes, husk_sizes_of(call->in[1])) &&
            husk_sizes_eq(husk_ints(&shape->sizes), husk_sizes_of(call->in[0]))) ||
           husk_fail_on(call->in[1], HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                        "%s: the source %s does not broadcast to the target %s",
                        husk_asked_name(call), husk_show(call->in[1]).text,
                        husk_show(call->in[0]).text);
}

static bool fill_shape(const HuskCall *call, HuskShape *shape)
{
    return husk_require_ndim(call, 1, 0, 0) && husk_require_numbers_fit(call, call->in[0]->dtype) &&
           husk_shape_same(call, shape);
}

static bool copy_kernel(const HuskCall *call)
{
    HuskTensor *source = call->n_in > 1 ? call->in[1] : husk_boolean(false);

    if (source)
        husk_copy_into(call->out, source);
    return source != NULL;
}

/* A batch of values is no longer 0-d, so a fill becomes a copy. */
static HuskTensor *copy_batch(HuskBatch *batch)
{
    if (batch->call->n_in == 1 || batch->call->in[1]->is_number)
        return husk_batch_unary(batch);

    HuskTensor *target = husk_batch_front(batch, 0);
    HuskTensor *source = husk_batch_aligned(batch, 1, batch->shape->sizes.count);
    return (batch->call->in_place ? husk_copy_ : husk_copy)(target, source);
}

static HuskTensor *copy_chain(const HuskCall *call, HuskTensor *seed, int arg)
{
    return arg == 0 ? husk_zeros_like(seed) : seed;
}

#define COPY(op, parameters, shape_rule, op_home)                                   \
    const HuskOp husk_op_##op = {HUSK_NAMED(op, parameters), .home = op_home,       \
                                 .shape = shape_rule,        .kernel = copy_kernel, \
                                 .batch = copy_batch,        HUSK_CHAIN(copy_chain)}

COPY(copy, "Tensor self, Operand src", copy_shape, HUSK_HIDDEN);
COPY(fill, "Tensor self, Operand value", fill_shape, HUSK_IN_TORCH);
COPY(zero, "Tensor self", husk_shape_same, HUSK_HIDDEN);
