/* From indices to vectors. */
#include "engine/core/inspect.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/nn/formulas.h"

static HuskTensor *weigh_gradient_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskTensor *weighted = husk_mul(seed, call->in[1]);

    return husk_where(husk_eq(call->in[1], husk_integer(0)), husk_integer(0), weighted);
}

HUSK_LOOPS_ON_FLOATS(weigh_gradient, a);

/* The identity, but for its gradient. An embedding's options leave its tangent alone. */
const HuskOp husk_op_weigh_gradient = {
    HUSK_NAMED(weigh_gradient, "Tensor input, Tensor weights"),
    .home = HUSK_HIDDEN,
    HUSK_POINTWISE(weigh_gradient_loops, pointwise),
    .vjp = weigh_gradient_vjp,
    .jvp = husk_pass_seed,
    .saves = {HUSK_SAVE(1)},
};

/* What the gradient at each of the indices @rows counts for. */
static HuskTensor *gradient_weights(const HuskCall *call, HuskTensor *rows)
{
    const HuskTensor *table = call->in[1];
    HuskSize n_rows = table->sizes[0];
    int64_t padding = call->args[0].absent ? n_rows : call->args[0].integer;
    HuskTensor *weights = husk_ne(rows, husk_integer(husk_size_wrap(padding, n_rows)));

    weights = husk_to(weights, table->dtype);
    if (call->args[1].flag) {
        HuskTensor *ones = husk_ones_like(weights);
        HuskTensor *uses =
            husk_scatter_add(husk_zeros(HUSK_INTS(n_rows), table->dtype), 0, rows, ones);

        weights = husk_div(weights, husk_gather(uses, 0, rows));
    }
    return husk_unsqueeze(weights, 1);
}

static HuskTensor *compose_embedding(HuskCall *call)
{
    HuskTensor *table = call->in[1];
    const HuskArg *padding = &call->args[0];
    HuskSizes sizes;

    if (!husk_require_ndim(call, 1, 2, 2))
        return NULL;
    if (call->in[0]->dtype != HUSK_INT64 && call->in[0]->dtype != HUSK_INT32) {
        return husk_fail_dtype("embedding: indices must be integers, not %s",
                               husk_show(call->in[0]).text);
    }

    HuskTensor *rows = husk_flatten(call->in[0], 0, -1);
    HuskTensor *vectors = husk_index_select(table, 0, rows);
    if (husk_is_float(table->dtype) && (!padding->absent || call->args[1].flag))
        vectors = husk_weigh_gradient(vectors, gradient_weights(call, rows));
    husk_sizes_set(&sizes, husk_sizes_of(call->in[0]));
    husk_sizes_push(&sizes, table->sizes[1]);
    return husk_reshape_if_needed(vectors, husk_ints(&sizes));
}
HUSK_FUNCTIONAL(embedding, "Tensor input, Tensor weight, int? padding_idx=None, "
                           "bool scale_grad_by_freq=False");

static HuskTensor *compose_one_hot(HuskCall *call)
{
    HuskTensor *labels = call->in[0];
    int64_t n_classes = call->args[0].integer;
    HuskSizes sizes;

    if (labels->dtype != HUSK_INT64)
        return husk_fail_dtype("one_hot: labels must be int64, not %s", husk_show(labels).text);
    if (n_classes == -1) {
        const HuskTensor *largest = husk_only_value_of(husk_amax(labels, HUSK_NO_INTS, false),
                                                       "one_hot without num_classes");

        if (!largest)
            return NULL;
        n_classes = husk_size_add(*(const int64_t *)husk_data(largest), 1);
    }
    husk_sizes_set(&sizes, husk_sizes_of(labels));
    husk_sizes_push(&sizes, n_classes);

    HuskTensor *index = husk_unsqueeze(labels, -1);
    HuskTensor *ones = husk_ones_like(index);
    return husk_scatter(husk_zeros(husk_ints(&sizes), HUSK_INT64), -1, index, ones);
}
HUSK_FUNCTIONAL(one_hot, "Tensor tensor, int num_classes=-1");
