/* flex_attention as it is asked for: its checks, and the choice between kernel and formula. */
#include "engine/attention/flex.h"

#include <inttypes.h>
#include <math.h>

#include "engine/attention/dense.h"
#include "engine/attention/rules.h"
#include "engine/attention/sweep.h"
#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/view.h"
#include "engine/ops/table.h"
#include "engine/symbolic/arguments.h"
#include "engine/wrappers/fake.h"
#include "engine/wrappers/subclass.h"

#define NAME "flex_attention"

HuskBlockMask husk_single_block(const HuskFunction *mask_mod)
{
    HuskTensor *block =
        husk_tensor_new(HUSK_INT32, HUSK_INTS(1, 1, 1, 1),
                        &(int32_t){mask_mod ? HUSK_BLOCK_PARTIAL : HUSK_BLOCK_FULL});

    return (HuskBlockMask){mask_mod, block, INT32_MAX, INT32_MAX};
}

typedef struct {
    HuskAttention attention;
    HuskMod mods[2];
} Plan;

static bool run_formula(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Plan *plan = context;

    result->outputs = husk_attend_densely(&plan->attention, plan->mods, inputs);
    return !husk_thread.failed;
}

HuskTensors husk_attend(const char *owner, HuskTensor *query, HuskTensor *key, HuskTensor *value,
                        const HuskAttentionOptions *options)
{
    HuskBlockMask mask = options->block_mask ? *options->block_mask : husk_single_block(NULL);
    HuskTensors inputs = HUSK_TENSORS(query, key, value, mask.blocks);
    Plan plan = {{.query_block = mask.query_block, .key_block = mask.key_block},
                 {{.function = options->score_mod}, {.function = mask.mask_mod, .is_mask = true}}};
    HuskObstacle obstacle = {""};
    HuskTensors outputs = {0};

    if (!husk_tensors_check(inputs))
        return outputs;
    plan.attention.scale = options->scale ? *options->scale : 1 / sqrt((double)query->sizes[3]);
    if (husk_first_subclass(inputs))
        obstacle = (HuskObstacle){"a subclass"};
    for (int i = 0; i < 2 && !obstacle.text[0]; i++)
        husk_mod_capture(&plan.mods[i], query->dtype, owner, &obstacle);
    plan.attention.score_mod = plan.mods[0].program;
    plan.attention.mask_mod = plan.mods[1].program;
    if (obstacle.text[0]) {
        husk_decompose(obstacle.text, &(HuskFunction){.body = run_formula, &plan}, inputs,
                       &outputs);
    } else if (!husk_thread.failed) {
        HuskTensors tables = husk_tensors_join(plan.mods[0].tables, plan.mods[1].tables);

        husk_attention_descend(&plan.attention, husk_tensors_join(inputs, tables), &outputs);
    }
    husk_program_unref(plan.mods[0].program);
    husk_program_unref(plan.mods[1].program);
    return husk_thread.failed ? (HuskTensors){0} : outputs;
}

HuskTensor *husk_laid_out_like(HuskTensor *output, const HuskTensor *query)
{
    HuskSize strides[HUSK_MAX_DIMS];
    int64_t order[] = {0, 1, 2, 3}, places[] = {0, 1, 2, 3};
    bool moves = false;

    if (!output || query->ndim != 4 || output->ndim != 4)
        return output;
    husk_lane_strides(query, strides);
    for (int axis = 0; axis < 3; axis++) {
        if (husk_size_eq(strides[axis], 0))
            return output;
        for (int later = axis + 1; later < 3; later++) {
            bool swaps = husk_example_of(strides[axis]) < husk_example_of(strides[later]);

            places[axis] += swaps;
            places[later] -= swaps;
            moves |= swaps && husk_size_is_several(output->sizes[axis]) &&
                     husk_size_is_several(output->sizes[later]);
        }
        order[places[axis]] = axis;
    }
    if (!moves)
        return output;
    return husk_permute(husk_contiguous(husk_permute(output, (HuskInts){order, 4})),
                        (HuskInts){places, 4});
}

/* ---- Checks ---- */

static bool refuse_operands(HuskErrorKind kind, const char *cause, HuskTensor *const *in,
                            const char *need)
{
    return husk_fail(kind, cause, NAME ": %s, but the query is %s, the key %s and the value %s",
                     need, husk_show(in[HUSK_QUERY]).text, husk_show(in[HUSK_KEY]).text,
                     husk_show(in[HUSK_VALUE]).text);
}

static const char *unmet_need(HuskTensor *const *in, const HuskAttentionOptions *options)
{
    const HuskSize *q = in[HUSK_QUERY]->sizes, *k = in[HUSK_KEY]->sizes;

    if (!husk_size_eq(q[3], k[3]))
        return "a query and a key must be equally wide";
    if (!husk_sizes_eq((HuskInts){k, 3}, (HuskInts){in[HUSK_VALUE]->sizes, 3}))
        return "each key needs one value";
    if (!options->enable_gqa && !husk_size_eq(q[1], k[1]))
        return "without enable_gqa=True all need as many heads";
    if ((k[1] ? q[1] % k[1] : q[1]) != 0)
        return "the heads of the key must divide those of the query";
    if (!husk_size_eq(q[0], k[0]) && !husk_size_eq(k[0], 1))
        return "the key needs one batch, or as many as the query";
    return NULL;
}

static bool check_operands(HuskTensor *const *in, const HuskAttentionOptions *options)
{
    for (int i = HUSK_QUERY; i <= HUSK_VALUE; i++) {
        if (!husk_is_float(in[i]->dtype))
            return refuse_operands(HUSK_ERROR_RUNTIME, HUSK_DTYPE_MISMATCH, in,
                                   "all must be floating-point");
        if (in[i]->ndim != 4)
            return refuse_operands(in[i]->ndim < 2 ? HUSK_ERROR_VALUE : HUSK_ERROR_NOT_IMPLEMENTED,
                                   HUSK_SHAPE_MISMATCH, in,
                                   "each must be [batch, head, position, feature]");
    }

    const char *need = unmet_need(in, options);
    return !need || refuse_operands(HUSK_ERROR_VALUE, HUSK_SHAPE_MISMATCH, in, need);
}

static bool check_mask(const HuskBlockMask *mask, const HuskTensor *query, const HuskTensor *key)
{
    HuskTensor *blocks = mask->blocks;

    if (!blocks || blocks->dtype != HUSK_INT32 || blocks->ndim != 4 || mask->query_block < 1 ||
        mask->key_block < 1) {
        return husk_fail(HUSK_ERROR_VALUE, NULL,
                         NAME ": a block mask needs 4-d int32 blocks of a positive size");
    }

    HuskSize needed[] = {query->sizes[0], query->sizes[1],
                         husk_count_parts(query->sizes[2], mask->query_block),
                         husk_count_parts(key->sizes[2], mask->key_block)};
    for (int i = 0; i < 4; i++) {
        HuskSize size = blocks->sizes[i];

        if (i < 2 ? size != 1 && husk_size_lt(size, needed[i]) : !husk_size_eq(size, needed[i])) {
            return husk_fail_on(blocks, HUSK_ERROR_VALUE, HUSK_SHAPE_MISMATCH,
                                NAME ": the block mask has %s batches, heads and blocks, but these "
                                     "operands have %s. Create it for them",
                                husk_show_ints(husk_sizes_of(blocks)).text,
                                husk_show_ints((HuskInts){needed, 4}).text);
        }
    }
    return true;
}

/* ---- The call ---- */

bool husk_call_as_op(const char *name, const HuskFunction *body, HuskTensors inputs,
                     HuskTensors *outputs)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_POSTURE;
    HUSK_KEEP_FAKE_MODE;
    HuskEvent event = {.step = HUSK_STEP_CALL, .name = name, .inputs = inputs};
    HuskReturn returned = {0};

    *outputs = returned.outputs;
    if (!husk_receive_all(&event.inputs, name))
        return false;
    for (int i = 0; i < inputs.count; i++)
        husk_refresh(event.inputs.items[i]);
    husk_fake_follow(event.inputs);
    husk_observe_begin(&event);
    husk_thread.asker = HUSK_ASKER_RULE;
    husk_thread.asked = name;
    body->body(event.inputs, &returned, body->context);
    husk_observe_end(&event, husk_thread.failed ? (HuskTensors){0} : returned.outputs);
    if (!husk_thread.failed && husk_scope_keep_all(scope, &returned.outputs))
        *outputs = returned.outputs;
    return !husk_thread.failed;
}

/* A key or value with the dtype and the batches of @query. */
static HuskTensor *fitted(HuskTensor *shared, const HuskTensor *query)
{
    shared = husk_to(shared, query->dtype);
    return !shared || husk_size_eq(shared->sizes[0], query->sizes[0])
               ? shared
               : husk_expand(shared, HUSK_INTS(query->sizes[0], -1, -1, -1));
}

static bool check_and_attend(HuskTensors inputs, HuskReturn *result, void *context)
{
    HuskAttentionOptions options = *(const HuskAttentionOptions *)context;
    HuskTensor *in[HUSK_VALUE + 1];
    HuskBlockMask mask;

    /* The blocks and the programs are made for one size. */
    for (int i = HUSK_QUERY; i <= HUSK_VALUE; i++) {
        if (!husk_check_can_cross(inputs.items[i], NAME))
            return false;
        in[i] = husk_with_fixed_sizes(inputs.items[i]);
    }
    if (husk_thread.failed || !check_operands(in, &options))
        return false;
    if (options.block_mask) {
        mask = *options.block_mask;
        if (!check_mask(&mask, in[HUSK_QUERY], in[HUSK_KEY]))
            return false;
        mask.blocks = husk_blocks_in_use(mask.blocks, in[HUSK_QUERY]->sizes);
        options.block_mask = &mask;
    }

    HuskTensor *key = fitted(in[HUSK_KEY], in[HUSK_QUERY]);
    HuskTensor *value = fitted(in[HUSK_VALUE], in[HUSK_QUERY]);
    HuskTensor *const *out = husk_attend(NAME, in[HUSK_QUERY], key, value, &options).items;
    if (!out)
        return false;
    result->outputs = husk_tensors_copy(HUSK_TENSORS(
        husk_laid_out_like(out[HUSK_OUTPUT], in[HUSK_QUERY]), out[HUSK_LSE], out[HUSK_PEAK]));
    return !husk_thread.failed;
}

bool husk_flex_attention(HuskTensor *query, HuskTensor *key, HuskTensor *value,
                         const HuskAttentionOptions *options, HuskAttentionResult *result)
{
    HuskAttentionOptions chosen = options ? *options : (HuskAttentionOptions){0};
    HuskTensors outputs;

    *result = (HuskAttentionResult){0};
    husk_call_as_op(NAME, &(HuskFunction){.body = check_and_attend, &chosen},
                    HUSK_TENSORS(query, key, value), &outputs);
    if (outputs.count == 0)
        return false;
    *result = (HuskAttentionResult){outputs.items[HUSK_OUTPUT], outputs.items[HUSK_LSE],
                                    outputs.items[HUSK_PEAK]};
    return true;
}
