/* Attention, with the whole matrix of scores in memory. */
#include <math.h>

#include "engine/ops/nn/formulas.h"

enum {
    QUERY,
    KEY,
    VALUE,
    MASK
};
enum {
    DROPOUT,
    CAUSAL,
    SCALE,
    GROUPED
};

static HuskSize size_from_end(const HuskTensor *tensor, int back)
{
    return tensor->sizes[tensor->ndim - back];
}

static bool check_operands(const HuskCall *call)
{
    HuskTensor *const *in = call->in;
    HuskTensor *mask = in[MASK];

    if (call->args[CAUSAL].flag && !husk_is_none(mask))
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s takes attn_mask or is_causal, not both",
                         call->op->name);
    for (int i = QUERY; i <= VALUE; i++) {
        if (!husk_require_ndim(call, i, call->args[GROUPED].flag ? 3 : 2, HUSK_MAX_DIMS) ||
            !husk_require_float(call, i))
            return false;
    }
    if (in[KEY]->dtype != in[QUERY]->dtype || in[VALUE]->dtype != in[QUERY]->dtype ||
        !husk_size_eq(size_from_end(in[KEY], 1), size_from_end(in[QUERY], 1)) ||
        !husk_size_eq(size_from_end(in[KEY], 2), size_from_end(in[VALUE], 2))) {
        return husk_fail_shape("%s needs a query [..., L, E], a key [..., S, E] and a value "
                               "[..., S, V] of one dtype, not %s, %s and %s",
                               call->op->name, husk_show(in[QUERY]).text, husk_show(in[KEY]).text,
                               husk_show(in[VALUE]).text);
    }
    return husk_is_none(mask) || mask->dtype == HUSK_BOOL || mask->dtype == HUSK_FLOAT32 ||
           mask->dtype == in[QUERY]->dtype ||
           husk_fail_dtype("%s: attn_mask must be bool or have the query's dtype, not %s",
                           call->op->name, husk_show(mask).text);
}

/* Input @i with a head for each of the query's, if several of those share one. */
static HuskTensor *with_all_heads(const HuskCall *call, int i)
{
    HuskTensor *shared = call->in[i];
    HuskSizes sizes;

    if (!call->args[GROUPED].flag)
        return shared;

    HuskSize wanted = size_from_end(call->in[QUERY], 3);
    HuskSize heads = size_from_end(shared, 3);
    if (husk_size_eq(heads, wanted))
        return shared;
    if (husk_size_eq(heads, 0) || wanted % heads != 0) {
        return husk_fail_shape("%s: the heads of %s do not divide those of the query %s",
                               call->op->name, husk_show(shared).text,
                               husk_show(call->in[QUERY]).text);
    }
    husk_sizes_set(&sizes, (HuskInts){shared->sizes, shared->ndim - 2});
    husk_sizes_push(&sizes, husk_size_div(wanted, heads));
    husk_sizes_extend(&sizes, shared->sizes + shared->ndim - 2, 2);
    return husk_flatten(husk_expand(husk_unsqueeze(shared, -3), husk_ints(&sizes)), -4, -3);
}

/* What the masks add to the scores. */
static HuskTensor *bias_of(const HuskCall *call)
{
    HuskTensor *mask = call->in[MASK];
    HuskTensor *barred = husk_number(-INFINITY);
    HuskTensor *bias = mask;

    if (husk_is_none(mask) || mask->dtype == HUSK_BOOL) {
        bias = husk_zeros(HUSK_NO_INTS, call->in[QUERY]->dtype);
        bias = husk_is_none(mask) ? bias : husk_where(mask, bias, barred);
    }
    if (call->args[CAUSAL].flag) {
        HuskTensor *queries = husk_unsqueeze(husk_count_to(size_from_end(call->in[QUERY], 2)), 1);
        HuskTensor *keys = husk_count_to(size_from_end(call->in[KEY], 2));

        bias = husk_where(husk_le(keys, queries), bias, barred);
    }
    return bias;
}

static HuskTensor *attend(const HuskCall *call, HuskTensor *scores)
{
    HuskTensor *weights = husk_softmax(scores, -1);

    if (call->args[DROPOUT].real != 0)
        weights = husk_dropout(weights, call->args[DROPOUT].real, true);
    return husk_matmul(weights, with_all_heads(call, VALUE));
}

/* A query that may see no key gives zeros, where softmax would give NaN. */
static HuskTensor *attend_masked(const HuskCall *call, HuskTensor *scores)
{
    HuskTensor *zero = husk_integer(0);
    HuskTensor *bias = bias_of(call);
    HuskTensor *blind = husk_all(husk_isneginf(bias), HUSK_INTS(-1), true);
    HuskTensor *masked = husk_add(scores, husk_where(blind, zero, bias));

    if (masked && !husk_sizes_eq(husk_sizes_of(masked), husk_sizes_of(scores))) {
        return husk_fail_shape("%s: attn_mask %s does not broadcast to the scores, %s",
                               call->op->name, husk_show(call->in[MASK]).text,
                               husk_show(scores).text);
    }
    return husk_where(blind, zero, attend(call, masked));
}

/* Heads that were split off a wider axis can be merged again by a view, as in PyTorch. */
static HuskTensor *laid_out_like(HuskTensor *result, const HuskTensor *query)
{
    HuskSize strides[HUSK_MAX_DIMS];

    husk_lane_strides(query, strides);
    if (query->ndim != 4 || husk_size_eq(strides[1], 0) || !husk_size_lt(strides[1], strides[2]))
        return result;
    return husk_transpose(husk_contiguous(husk_transpose(result, -3, -2)), -3, -2);
}

static HuskTensor *compose_scaled_dot_product_attention(HuskCall *call)
{
    const HuskArg *scale = &call->args[SCALE];
    HuskTensor *query = call->in[QUERY];

    if (!check_operands(call))
        return NULL;
    query =
        husk_times(query, scale->absent ? 1 / sqrt((double)size_from_end(query, 1)) : scale->real);

    HuskTensor *scores = husk_matmul(query, husk_transpose(with_all_heads(call, KEY), -1, -2));
    if (!husk_is_none(call->in[MASK]))
        return laid_out_like(attend_masked(call, scores), call->in[QUERY]);
    if (call->args[CAUSAL].flag)
        scores = husk_add(scores, bias_of(call));
    return laid_out_like(attend(call, scores), call->in[QUERY]);
}
HUSK_FUNCTIONAL(scaled_dot_product_attention,
                "Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, "
                "float dropout_p=0.0, bool is_causal=False, *, float? scale=None, "
                "bool enable_gqa=False");
