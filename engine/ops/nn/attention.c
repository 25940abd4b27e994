/* scaled_dot_product_attention. It is flex_attention, with its masks as a mask_mod or score_mod. */
#include <math.h>

#include "engine/attention/dense.h"
#include "engine/attention/flex.h"
#include "engine/attention/sweep.h"
#include "engine/higher_order/custom.h"
#include "engine/ops/nn/attention.h"
#include "engine/ops/nn/formulas.h"
#include "engine/symbolic/arguments.h"
#include "engine/symbolic/guards.h"
#include "engine/transforms/edge.h"
#include "engine/wrappers/subclass.h"

static HuskSize size_from_end(const HuskTensor *tensor, int back)
{
    return back <= tensor->ndim ? tensor->sizes[tensor->ndim - back] : 1;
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

/* ---- Bringing the operands to four dimensions ---- */

/* Sets @sizes to those of the scores. */
static bool shape_scores(const HuskCall *call, HuskSizes *sizes)
{
    HuskTensor *const *in = call->in;
    HuskSizes with_mask;

    husk_sizes_set(sizes, (HuskInts){in[QUERY]->sizes, in[QUERY]->ndim - 2});
    for (int i = KEY; i <= VALUE; i++) {
        HuskSize wanted = size_from_end(in[QUERY], 3), heads = size_from_end(in[i], 3);
        HuskSizes leading;

        husk_sizes_set(&leading, (HuskInts){in[i]->sizes, in[i]->ndim - 2});
        if (call->args[GROUPED].flag && !husk_size_eq(heads, 0) &&
            husk_size_eq(husk_size_mod(wanted, heads), 0))
            leading.items[leading.count - 1] = wanted;
        if (!husk_broadcast(sizes, husk_ints(&leading))) {
            return husk_fail_shape("%s: the batches and heads of %s do not fit those of the query "
                                   "%s, with enable_gqa=%s",
                                   call->op->name, husk_show(in[i]).text, husk_show(in[QUERY]).text,
                                   call->args[GROUPED].flag ? "True" : "False");
        }
    }
    husk_sizes_push(sizes, size_from_end(in[QUERY], 2));
    husk_sizes_push(sizes, size_from_end(in[KEY], 2));
    with_mask = *sizes;
    return (husk_broadcast(&with_mask, husk_sizes_of(in[MASK])) &&
            husk_sizes_eq(husk_ints(&with_mask), husk_ints(sizes))) ||
           husk_fail_shape("%s: attn_mask %s does not broadcast to the scores, %s", call->op->name,
                           husk_show(in[MASK]).text, husk_show_ints(husk_ints(sizes)).text);
}

/* @tensor with @heads heads, and with the @batches merged into one axis. */
static HuskTensor *in_four_dims(HuskTensor *tensor, HuskInts batches, HuskSize heads)
{
    HuskSize own = size_from_end(tensor, 3);
    HuskSize last[] = {heads, size_from_end(tensor, 2), size_from_end(tensor, 1)};
    HuskSizes sizes;

    husk_sizes_set(&sizes, batches);
    husk_sizes_extend(&sizes, last, 3);
    if (husk_size_is_several(own) && !husk_size_eq(own, heads) && husk_size_lt(own, heads))
        tensor =
            husk_index_select(tensor, -3, husk_block_numbers(heads, husk_size_div(heads, own)));
    if (tensor && !husk_size_same(husk_numel(tensor), husk_size_product(sizes.items, sizes.count)))
        tensor = husk_expand(tensor, husk_ints(&sizes));
    return husk_reshape_if_needed(tensor, HUSK_INTS(husk_size_product(batches.items, batches.count),
                                                    heads, last[1], last[2]));
}

/* Sets @in to the operands as flex_attention takes them. A mask keeps its axes of size one. */
static bool arrange(const HuskCall *call, HuskInts scores, HuskTensor **in)
{
    HuskInts batches = {scores.items, scores.count > 3 ? scores.count - 3 : 0};
    HuskSize heads = scores.count > 2 ? scores.items[scores.count - 3] : 1;
    HuskSize shared = size_from_end(call->in[KEY], 3);
    HuskTensor *mask = in[MASK] = call->in[MASK];

    if (!husk_size_eq(shared, size_from_end(call->in[VALUE], 3)))
        shared = heads;
    for (int i = QUERY; i <= VALUE; i++)
        in[i] = in_four_dims(call->in[i], batches, i == QUERY ? heads : shared);
    if (!husk_is_none(mask)) {
        bool is_shared = mask->ndim <= 3 || husk_size_product(mask->sizes, mask->ndim - 3) == 1;

        in[MASK] = in_four_dims(mask, is_shared ? HUSK_NO_INTS : batches, size_from_end(mask, 3));
    }
    return !husk_thread.failed;
}

/* ---- Masks ---- */

static HuskTensor *element_of(HuskTensor *mask, HuskTensor *const *indices)
{
    HuskTensor *in[] = {mask, NULL, NULL, NULL, NULL};

    husk_builtin_rule();
    for (int dim = 0; dim < 4; dim++)
        in[1 + dim] = husk_size_eq(mask->sizes[dim], 1) ? husk_none() : indices[dim];
    if (husk_numel(mask) != 1)
        mask = husk_call(&husk_op_index, (HuskTensors){in, 5}, NULL);
    return husk_reshape_if_needed(mask, HUSK_NO_INTS);
}

static bool read_mask(HuskTensors indices, HuskReturn *result, void *mask)
{
    return husk_return_one(result, element_of(mask, indices.items));
}

static bool add_mask(HuskTensors arguments, HuskReturn *result, void *mask)
{
    return husk_return_one(result,
                           husk_add(arguments.items[0], element_of(mask, arguments.items + 1)));
}

static bool is_causal(HuskTensors indices, HuskReturn *result, void *unused)
{
    husk_builtin_rule();
    return husk_return_one(result, husk_le(indices.items[3], indices.items[2]));
}

static HuskBlockMask causal_mask(HuskSize n_queries, HuskSize n_keys)
{
    static const HuskFunction causal = {is_causal, NULL, "is_causal", NULL};
    HuskSize rows = husk_count_parts(n_queries, HUSK_TILE_KEYS);
    HuskSize columns = husk_count_parts(n_keys, HUSK_TILE_KEYS);
    HuskTensor *blocks = husk_tensor_empty(HUSK_INT32, HUSK_INTS(1, 1, rows, columns));
    int32_t *state = blocks ? husk_data(blocks) : NULL;

    for (HuskSize row = 0; state && row < rows; row++) {
        for (HuskSize column = 0; column < columns; column++)
            *state++ = HUSK_BLOCK_PARTIAL + (column < row) - (column > row);
    }
    return (HuskBlockMask){&causal, blocks, HUSK_TILE_KEYS, HUSK_TILE_KEYS};
}

/* ---- Attending ---- */

static double scale_of(const HuskCall *call)
{
    const HuskArg *scale = &call->args[SCALE];

    return scale->absent ? 1 / sqrt((double)size_from_end(call->in[QUERY], 1)) : scale->real;
}

static HuskTensor *attend_fused(const HuskCall *call, HuskTensor *const *in)
{
    bool adds = !husk_is_none(in[MASK]) && in[MASK]->dtype != HUSK_BOOL;
    HuskFunction mod = {adds ? add_mask : read_mask, in[MASK], "attn_mask", NULL};
    HuskBlockMask mask = call->args[CAUSAL].flag
                             ? causal_mask(in[QUERY]->sizes[2], in[KEY]->sizes[2])
                             : husk_single_block(adds || husk_is_none(in[MASK]) ? NULL : &mod);
    HuskAttentionOptions options = {adds ? &mod : NULL, &mask, &(double){scale_of(call)}, true};
    HuskTensors outputs = husk_attend(call->op->name, in[QUERY], in[KEY], in[VALUE], &options);

    return outputs.count ? outputs.items[HUSK_OUTPUT] : NULL;
}

static HuskTensor *scaled(const HuskCall *call, HuskTensor *query)
{
    HuskSize width = size_from_end(query, 1);

    if (!call->args[SCALE].absent || !husk_is_symbolic(width))
        return husk_times(query, scale_of(call));
    return husk_mul(query, husk_numbers_combine(HUSK_POW, husk_integer(width), husk_number(-0.5)));
}

/* Why the fused kernel cannot serve, or NULL. A seeded dropout draws for all weights in their
 * order, so they must all be there. The kernel's blocks and programs are made for one size. */
static const char *obstacle_of(const HuskCall *call)
{
    if (call->args[DROPOUT].real != 0)
        return "dropout";
    if (husk_have_symbolic_sizes(husk_inputs(call)))
        return "symbolic sizes";
    return husk_first_subclass(husk_inputs(call)) ? "a subclass" : NULL;
}

static bool attend_by_formula(HuskTensors inputs, HuskReturn *result, void *context)
{
    const HuskCall *call = context;
    HuskTensor *const *in = inputs.items;
    HuskInts batches = {in[QUERY]->sizes, 1};
    HuskTensor *mask = in[MASK];
    HuskTensor *key = in_four_dims(in[KEY], batches, in[QUERY]->sizes[1]);
    HuskTensor *query = scaled(call, in[QUERY]);
    HuskTensor *scores = husk_matmul(query, husk_transpose(key, -1, -2));

    if (call->args[CAUSAL].flag) {
        HuskTensor *queries = husk_unsqueeze(husk_count_to(in[QUERY]->sizes[2]), 1);

        mask = husk_le(husk_count_to(in[KEY]->sizes[2]), queries);
    }
    if (mask && !husk_is_none(mask))
        scores = mask->dtype == HUSK_BOOL ? husk_where(mask, scores, husk_number(-INFINITY))
                                          : husk_add(scores, mask);

    HuskTensor *is_blind = husk_all(husk_isneginf(scores), HUSK_INTS(-1), true);
    HuskTensor *weights = husk_softmax(husk_where(is_blind, husk_integer(0), scores), -1);

    weights = husk_where(is_blind, husk_integer(0), weights);
    weights = husk_dropout(weights, call->args[DROPOUT].real, true);
    return husk_return_one(
        result, husk_matmul(weights, in_four_dims(in[VALUE], batches, in[QUERY]->sizes[1])));
}

/* PyTorch leaves its fused kernel for a query whose features lie apart, and gives a
 * plain layout. */
static HuskTensor *laid_out(HuskTensor *output, const HuskTensor *query)
{
    HuskSize strides[HUSK_MAX_DIMS];

    husk_lane_strides(query, strides);
    return husk_size_eq(strides[query->ndim - 1], 1) ? husk_laid_out_like(output, query) : output;
}

static HuskTensor *compose_scaled_dot_product_attention(HuskCall *call)
{
    HuskTensor *in[MASK + 1], *output = NULL;
    HuskTensors outputs;
    HuskSizes sizes;

    if (!check_operands(call) || !shape_scores(call, &sizes) ||
        !arrange(call, husk_ints(&sizes), in))
        return NULL;
    if (!obstacle_of(call))
        output = attend_fused(call, in);
    else if (husk_decompose(obstacle_of(call), &(HuskFunction){.body = attend_by_formula, call},
                            (HuskTensors){in, MASK + 1}, &outputs))
        output = outputs.items[0];
    sizes.items[sizes.count - 1] = size_from_end(call->in[VALUE], 1);
    return laid_out(husk_reshape_if_needed(output, husk_ints(&sizes)), call->in[QUERY]);
}
HUSK_FUNCTIONAL(scaled_dot_product_attention,
                "Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, "
                "float dropout_p=0.0, bool is_causal=False, *, float? scale=None, "
                "bool enable_gqa=False");
