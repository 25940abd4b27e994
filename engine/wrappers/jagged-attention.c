/*
 * Attention on jagged tensors is one fused call on the packed values. A query sees the keys of its
 * own row, and blocks in which no row meets itself are skipped, so nothing is padded.
 */
#include <math.h>

#include "engine/attention/flex.h"
#include "engine/attention/sweep.h"
#include "engine/higher_order/custom.h"
#include "engine/ops/family.h"
#include "engine/ops/nn/attention.h"
#include "engine/symbolic/arguments.h"
#include "engine/transforms/edge.h"
#include "engine/wrappers/jagged.h"

/* For each packed query and key: its row, and if the attention is causal, its place in that. */
typedef struct {
    HuskTensor *rows[2];
    HuskTensor *places[2];
} Packing;

static HuskTensor *look_up(HuskTensor *table, HuskTensor *index)
{
    return husk_call(&husk_op_index, HUSK_TENSORS(table, index), NULL);
}

static HuskTensor *is_visible(const Packing *packing, HuskTensor *query, HuskTensor *key)
{
    HuskTensor *row = look_up(packing->rows[QUERY], query);
    HuskTensor *visible = husk_eq(row, look_up(packing->rows[KEY], key));

    if (!packing->places[QUERY])
        return visible;

    HuskTensor *place = look_up(packing->places[QUERY], query);
    return husk_logical_and(visible, husk_ge(place, look_up(packing->places[KEY], key)));
}

static bool same_row(HuskTensors indices, HuskReturn *result, void *packing)
{
    husk_builtin_rule();
    return husk_return_one(result, is_visible(packing, indices.items[2], indices.items[3]));
}

/* Sets @ends to the rows of the first and of the last position in each block. */
static void rows_of_blocks(HuskTensor *rows, HuskTensor *ends[2])
{
    HuskTensor *firsts = husk_arange(husk_integer(0), husk_integer(rows->sizes[0]),
                                     husk_integer(HUSK_TILE_KEYS), HUSK_INT64);
    HuskTensor *lasts = husk_clamp_max(husk_add(firsts, husk_integer(HUSK_TILE_KEYS - 1)),
                                       husk_integer(rows->sizes[0] - 1));

    ends[0] = husk_gather(rows, 0, firsts);
    ends[1] = husk_gather(rows, 0, lasts);
}

static HuskTensor *blocks_of(const Packing *packing)
{
    HuskTensor *queries[2], *keys[2];

    rows_of_blocks(packing->rows[QUERY], queries);
    rows_of_blocks(packing->rows[KEY], keys);

    HuskTensor *not_later = husk_le(husk_unsqueeze(queries[0], 1), keys[1]);
    HuskTensor *meet = husk_logical_and(not_later, husk_ge(husk_unsqueeze(queries[1], 1), keys[0]));
    return husk_unsqueeze(husk_unsqueeze(husk_to(meet, HUSK_INT32), 0), 0);
}

static HuskTensor *attend_fused(const HuskCall *call, HuskTensor *const *in, Packing *packing)
{
    HuskFunction mask_mod = {same_row, packing, "same_row", NULL};
    HuskBlockMask mask = {&mask_mod, blocks_of(packing), HUSK_TILE_KEYS, HUSK_TILE_KEYS};
    const HuskArg *scale = &call->args[SCALE];
    HuskAttentionOptions options = {NULL, &mask, scale->absent ? NULL : &scale->real, true};
    HuskTensors outputs = husk_attend(call->op->name, in[QUERY], in[KEY], in[VALUE], &options);

    return outputs.count ? husk_laid_out_like(outputs.items[HUSK_OUTPUT], in[QUERY]) : NULL;
}

/* The dense op takes its formula for the same reasons that keep the kernel from serving here. */
static HuskTensor *attend_masked(const HuskCall *call, HuskTensor **in, const Packing *packing)
{
    HuskTensor *queries = husk_unsqueeze(husk_count_to(in[QUERY]->sizes[2]), 1);

    in[MASK] = is_visible(packing, queries, husk_count_to(in[KEY]->sizes[2]));
    return husk_call(
        call->op, (HuskTensors){in, MASK + 1},
        (HuskArg[]){call->args[DROPOUT], {.flag = false}, call->args[SCALE], call->args[GROUPED]});
}

static bool check_operands(const HuskCall *call)
{
    HuskTensor *const *in = call->in;
    int ndim = in[QUERY]->ndim;

    for (int i = QUERY; i <= VALUE; i++) {
        if (!husk_jagged(in[i]) || in[i]->ndim != ndim || ndim < 3 || ndim > 4 ||
            husk_jagged(in[i])->dim != ndim - 2 || !husk_is_none(in[MASK])) {
            return husk_fail_on(in[i], HUSK_ERROR_VALUE, HUSK_SHAPE_MISMATCH,
                                "%s on jagged tensors needs a query, a key and a value that are "
                                "all [batch, head, ragged, feature], and no attn_mask; one is %s",
                                call->op->name, husk_show(in[i]).text);
        }
        if (!husk_require_float(call, i))
            return false;
    }

    HuskSize heads = ndim == 4 ? in[QUERY]->sizes[1] : 1,
             shared = ndim == 4 ? in[KEY]->sizes[1] : 1;
    if (in[KEY]->dtype != in[QUERY]->dtype || in[VALUE]->dtype != in[QUERY]->dtype ||
        !husk_size_eq(in[KEY]->sizes[0], in[QUERY]->sizes[0]) ||
        !husk_size_eq(in[KEY]->sizes[ndim - 1], in[QUERY]->sizes[ndim - 1]) ||
        !husk_sizes_eq((HuskInts){in[KEY]->sizes, ndim - 2},
                       (HuskInts){in[VALUE]->sizes, ndim - 2}) ||
        !(husk_size_eq(heads, shared) || shared == 1 ||
          (call->args[GROUPED].flag && shared && husk_size_eq(husk_size_mod(heads, shared), 0)))) {
        return husk_fail_shape("%s: the query %s, the key %s and the value %s do not fit together",
                               call->op->name, husk_show(in[QUERY]).text, husk_show(in[KEY]).text,
                               husk_show(in[VALUE]).text);
    }
    return husk_jagged_check_same_rows(in[KEY], in[VALUE], call->op->name);
}

HuskTensor *husk_jagged_attend(const HuskCall *call)
{
    HuskTensor *query = call->in[QUERY];
    HuskTensor *in[MASK + 1] = {0}, *output;
    Packing packing = {0};

    if (!check_operands(call))
        return NULL;
    for (int i = QUERY; i <= VALUE; i++) {
        for (in[i] = husk_jagged_values(call->in[i]); in[i] && in[i]->ndim < 4;)
            in[i] = husk_unsqueeze(in[i], 0);
    }
    for (int i = QUERY; i <= KEY; i++) {
        packing.rows[i] = husk_jagged_row_numbers(call->in[i]);
        if (call->args[CAUSAL].flag)
            packing.places[i] = husk_jagged_places(call->in[i], packing.rows[i]);
    }
    if (!in[QUERY] || !in[KEY] || husk_thread.failed)
        return NULL;
    output = call->args[DROPOUT].real != 0 || husk_have_symbolic_sizes((HuskTensors){in, MASK})
                 ? attend_masked(call, in, &packing)
                 : attend_fused(call, in, &packing);
    output = husk_squeeze(output, query->ndim == 4 ? HUSK_INTS(0) : HUSK_INTS(0, 1));
    return husk_jagged_with(query, output, query->ndim - 2);
}
