#include "engine/attention/dense.h"

#include <math.h>

#include "engine/core/enclosure.h"
#include "engine/higher_order/control.h"
#include "engine/higher_order/custom.h"
#include "engine/ops/nn/formulas.h"

bool husk_decompose(const char *reason, const HuskFunction *body, HuskTensors inputs,
                    HuskTensors *outputs)
{
    HUSK_KEEP_POSTURE;
    char facts[2 * sizeof(HuskObstacle)];
    HuskEvent scope = {.step = HUSK_STEP_SCOPE,
                       .name = "decomposed",
                       .action = husk_is_faking() ? HUSK_SCOPE_TRACED : HUSK_SCOPE_RAN,
                       .inputs = inputs,
                       .facts = facts};
    HuskReturn returned = {0};

    if (husk_thread.failed)
        return false;
    snprintf(facts, sizeof facts, "{\"reason\":\"%s\"}", reason);
    husk_observe_begin(&scope);
    husk_builtin_rule();
    body->body(inputs, &returned, body->context);
    *outputs = husk_thread.failed ? (HuskTensors){0} : returned.outputs;
    husk_observe_end(&scope, *outputs);
    return !husk_thread.failed;
}

/* ---- The formula ---- */

HuskTensor *husk_block_numbers(HuskSize length, HuskSize block)
{
    return husk_floor_divide(husk_count_to(length), husk_integer(block));
}

HuskTensor *husk_blocks_in_use(HuskTensor *blocks, const HuskSize *sizes)
{
    for (int dim = 0; dim < 2 && blocks; dim++) {
        if (blocks->sizes[dim] != 1 && husk_size_lt(sizes[dim], blocks->sizes[dim]))
            blocks = husk_narrow(blocks, dim, 0, sizes[dim]);
    }
    return blocks;
}

/* @shared, with each of its heads repeated for those of @query that share it. */
static HuskTensor *for_each_head(HuskTensor *shared, const HuskTensor *query)
{
    HuskSize heads = query->sizes[1];

    if (husk_size_eq(shared->sizes[1], heads))
        return shared;
    return husk_index_select(
        shared, 1,
        husk_block_numbers(heads, husk_size_max(husk_size_div(heads, shared->sizes[1]), 1)));
}

/* A partial block counts one, as does a true mask_mod, and a full block two. */
static HuskTensor *visible_cells(const HuskAttention *attention, const HuskMod *mask_mod,
                                 HuskTensor *blocks, HuskInts sizes)
{
    HuskSize block[] = {attention->query_block, attention->key_block};

    blocks = husk_blocks_in_use(blocks, sizes.items);
    for (int i = 0; i < 2 && blocks; i++) {
        if (!husk_size_eq(blocks->sizes[2 + i], 1))
            blocks =
                husk_index_select(blocks, 2 + i, husk_block_numbers(sizes.items[2 + i], block[i]));
    }
    if (!husk_mod_is_given(mask_mod))
        return husk_gt(blocks, husk_integer(HUSK_BLOCK_EMPTY));
    return husk_ge(husk_add(blocks, husk_mod_apply(mask_mod, NULL, sizes)),
                   husk_integer(HUSK_BLOCK_FULL));
}

static HuskTensor *final_scores(const HuskAttention *attention, const HuskMod mods[2],
                                HuskTensor *const *in)
{
    HuskTensor *query = husk_times(in[HUSK_QUERY], attention->scale);
    HuskTensor *keys = husk_transpose(for_each_head(in[HUSK_KEY], in[HUSK_QUERY]), -1, -2);
    HuskTensor *scores = husk_matmul(query, keys);

    if (!scores)
        return NULL;

    HuskInts sizes = husk_sizes_of(scores);
    HuskTensor *visible = visible_cells(attention, &mods[1], in[HUSK_BLOCKS], sizes);
    if (husk_mod_is_given(&mods[0])) {
        /* Where it is masked, score_mod may have no finite derivative. */
        scores = husk_where(visible, scores, husk_detach(scores));
        scores = husk_to(husk_mod_apply(&mods[0], scores, sizes), in[HUSK_QUERY]->dtype);
    }
    return husk_where(visible, scores, husk_number(-INFINITY));
}

HuskTensors husk_attend_densely(const HuskAttention *attention, const HuskMod mods[2],
                                HuskTensors inputs)
{
    HuskTensor *const *in = inputs.items;
    HuskTensor *scores = final_scores(attention, mods, in);

    if (!scores)
        return (HuskTensors){0};

    /* Of no scores at all, only the log-sum-exp is defined. */
    HuskTensor *peak = (husk_size_eq(scores->sizes[3], 0) ? husk_logsumexp : husk_amax)(
        husk_detach(scores), HUSK_INTS(-1), true);
    HuskTensor *is_blind = husk_isneginf(peak);
    HuskTensor *powers = husk_exp(husk_sub(scores, husk_where(is_blind, husk_integer(0), peak)));
    HuskTensor *total = husk_sum(powers, HUSK_INTS(-1), true);
    HuskTensor *divisor = husk_where(is_blind, husk_integer(1), total);
    HuskTensor *weights = husk_div(powers, divisor);
    HuskTensor *outputs[HUSK_N_ATTENTION_OUTPUTS] = {
        [HUSK_OUTPUT] = husk_matmul(weights, for_each_head(in[HUSK_VALUE], in[HUSK_QUERY])),
        [HUSK_PEAK] = peak,
        [HUSK_TOTAL] = total,
    };

    outputs[HUSK_LSE] = husk_add(peak, husk_log(divisor));
    for (int i = HUSK_LSE; i < HUSK_N_ATTENTION_OUTPUTS; i++)
        outputs[i] = husk_squeeze(outputs[i], HUSK_INTS(-1));
    return husk_tensors_copy((HuskTensors){outputs, HUSK_N_ATTENTION_OUTPUTS});
}

/* ---- The twins of the kernels ---- */

bool husk_dense_forward(HuskTensors inputs, HuskReturn *result, void *context)
{
    HuskAttention attention = *(const HuskAttention *)context;
    int n_first = husk_count_tables(attention.score_mod);
    HuskMod mods[] = {
        {NULL, false, attention.score_mod, husk_tensors_part(inputs, HUSK_TABLES, n_first)},
        {NULL, true, attention.mask_mod, husk_tensors_from(inputs, HUSK_TABLES + n_first)},
    };
    HuskResult mapped;

    husk_builtin_rule();
    if (attention.n_lane_axes-- == 0) {
        result->outputs = husk_attend_densely(context, mods, inputs);
    } else if (husk_vmap_with(&(HuskFunction){husk_dense_forward, &attention, "attention", NULL},
                              inputs, NULL, &mapped)) {
        result->outputs = mapped.values;
    }
    return !husk_thread.failed;
}

typedef struct {
    const HuskFunction *f;
    HuskTensors seeds;
} Seeded;

static HuskTensors where_seeded(HuskTensors tensors, HuskTensors seeds)
{
    HuskTensor **chosen = HUSK_SCRATCH(HuskTensor *, seeds.count);
    int count = 0;

    for (int i = 0; chosen && i < seeds.count; i++) {
        if (seeds.items[i])
            chosen[count++] = tensors.items[i];
    }
    return (HuskTensors){chosen, count};
}

static bool call_seeded(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Seeded *seeded = context;

    if (seeded->f->body(inputs, result, seeded->f->context))
        result->outputs = where_seeded(result->outputs, seeded->seeds);
    return !husk_thread.failed;
}

bool husk_pull_through(const HuskFunction *f, HuskTensors inputs, const bool *constant,
                       HuskTensors seeds, HuskTensors *gradients)
{
    HuskFunction seeded = {call_seeded, &(Seeded){f, seeds}, f->name, NULL};
    HuskResult forward;
    HuskPullback *pullback =
        husk_vjp_with(&seeded, inputs, &(HuskOptions){.constant = constant}, &forward);
    bool pulled = pullback && husk_pullback_apply(pullback, where_seeded(seeds, seeds), gradients);

    husk_pullback_free(pullback);
    return pulled;
}

/* The saved output and statistics only spare the kernel work. Here they are computed again. */
bool husk_dense_backward(HuskTensors inputs, HuskReturn *result, void *context)
{
    const HuskAttention *attention = context;
    int arity = husk_attention_arity(attention);
    HuskTensor *const *extras = inputs.items + arity;
    bool *constant = HUSK_SCRATCH(bool, arity);

    husk_builtin_rule();
    for (int i = 0; constant && i < arity; i++)
        constant[i] = !husk_gives_gradient(attention, i);
    return constant &&
           husk_pull_through(&(HuskFunction){husk_dense_forward, context, "attention", NULL},
                             husk_tensors_part(inputs, 0, arity), constant,
                             HUSK_TENSORS(extras[HUSK_OUTPUT_SEED], extras[HUSK_LSE_SEED]),
                             &result->outputs);
}
