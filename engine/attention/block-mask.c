/* create_block_mask, which looks at every cell but keeps only a state for each block. */
#include <string.h>

#include "engine/attention/dense.h"
#include "engine/attention/flex.h"
#include "engine/attention/rules.h"
#include "engine/attention/sweep.h"
#include "engine/core/describe.h"
#include "engine/core/enclosure.h"
#include "engine/higher_order/custom.h"
#include "engine/kernels/parallel.h"
#include "engine/ops/table.h"
#include "engine/transforms/edge.h"

#define NAME "create_block_mask"

typedef struct {
    const HuskBlockMask *mask;
    const HuskSize *sizes; /* batches, heads, queries, keys */
    HuskMod mod;
    int n_lane_axes;
} Survey;

static HuskSize count_rows(const Survey *survey)
{
    return husk_count_parts(survey->sizes[2], survey->mask->query_block);
}

static HuskSize count_columns(const Survey *survey)
{
    return husk_count_parts(survey->sizes[3], survey->mask->key_block);
}

/* ---- The kernel ---- */

typedef struct {
    const Survey *survey;
    HuskTensors tables;
    int32_t *blocks;
    HuskEvaluator **evaluators; /* by worker */
} Job;

/* What the cells of a block have been seen to be. */
enum {
    SOME_VISIBLE = 1,
    SOME_HIDDEN = 2,
};

static void survey_strip(const Survey *survey, HuskEvaluator *evaluator, int32_t *seen)
{
    HuskSize n_keys = survey->sizes[3];

    for (int64_t first = 0; first < n_keys && !husk_thread.failed; first += HUSK_STRIP_KEYS) {
        int count = (int)husk_size_min(HUSK_STRIP_KEYS, n_keys - first);
        int64_t keys[HUSK_STRIP_KEYS];

        husk_count_from(keys, count, first, n_keys);

        const uint8_t *flags = husk_evaluate_keys(evaluator, keys, count, NULL);
        for (int key = 0; key < count; key++, flags += HUSK_STRIP_QUERIES) {
            uint8_t any = 0, all = 1;

            for (int query = 0; query < HUSK_STRIP_QUERIES; query++) {
                any |= flags[query];
                all &= flags[query];
            }
            seen[keys[key] / survey->mask->key_block] |=
                (any ? SOME_VISIBLE : 0) | (all ? 0 : SOME_HIDDEN);
        }
    }
}

static void survey_row(const Survey *survey, HuskEvaluator *evaluator, int64_t row, int32_t *blocks)
{
    const HuskBlockMask *mask = survey->mask;
    int64_t first = row * mask->query_block;
    int64_t end = first + husk_size_min(mask->query_block, survey->sizes[2] - first);
    int64_t n_whole = end - first < mask->query_block ? 0 : survey->sizes[3] / mask->key_block;

    memset(blocks, 0, (size_t)count_columns(survey) * sizeof *blocks);
    for (; first < end; first += HUSK_STRIP_QUERIES) {
        int64_t queries[HUSK_STRIP_QUERIES];

        husk_count_from(queries, HUSK_STRIP_QUERIES, first, end);
        husk_evaluate_queries(evaluator, queries);
        survey_strip(survey, evaluator, blocks);
    }
    for (int64_t column = 0; column < count_columns(survey); column++) {
        bool is_full = blocks[column] == SOME_VISIBLE && column < n_whole;

        blocks[column] = is_full                         ? HUSK_BLOCK_FULL
                         : blocks[column] & SOME_VISIBLE ? HUSK_BLOCK_PARTIAL
                                                         : HUSK_BLOCK_EMPTY;
    }
}

static void survey_rows(const void *context, int64_t first, int64_t end, int worker)
{
    const Job *job = context;
    const Survey *survey = job->survey;
    HuskSize n_batches = survey->sizes[0], n_heads = survey->sizes[1];
    HuskTable tables[HUSK_MAX_TABLES];

    for (int64_t row = first; row < end && !husk_thread.failed; row++) {
        int64_t head = row / count_rows(survey);

        for (int i = 0; i < job->tables.count; i++)
            tables[i] =
                husk_lane_of(job->tables.items[i], survey->n_lane_axes, head / n_heads / n_batches);
        husk_evaluate_head(job->evaluators[worker], tables, head / n_heads % n_batches,
                           head % n_heads);
        survey_row(survey, job->evaluators[worker], row % count_rows(survey),
                   job->blocks + row * count_columns(survey));
    }
}

static void fill_blocks(const Survey *survey, HuskTensors tables, const HuskTensor *blocks)
{
    int64_t n_rows = husk_size_product(blocks->sizes, blocks->ndim - 1);
    int n_workers =
        husk_workers_for(n_rows, husk_size_mul(survey->mask->query_block, survey->sizes[3]));
    Job job = {survey, tables, husk_data(blocks), HUSK_SCRATCH(HuskEvaluator *, n_workers)};

    for (int i = 0; job.evaluators && i < n_workers; i++)
        job.evaluators[i] = husk_evaluator_new(survey->mod.program);
    if (!husk_thread.failed)
        husk_parallel_raising(n_workers, n_rows, survey_rows, &job);
    for (int i = 0; job.evaluators && i < n_workers; i++)
        husk_evaluator_free(job.evaluators[i]);
}

static bool run_kernel(HuskTensors tables, HuskReturn *result, void *context)
{
    const Survey *survey = context;
    HuskSizes sizes = {0};

    if (survey->n_lane_axes)
        husk_sizes_extend(&sizes, tables.items[0]->sizes, survey->n_lane_axes);
    husk_sizes_extend(&sizes, survey->sizes, 2);
    husk_sizes_push(&sizes, count_rows(survey));
    husk_sizes_push(&sizes, count_columns(survey));

    HuskTensor *blocks = husk_kernel_result(tables, HUSK_INT32, husk_ints(&sizes));
    if (blocks && husk_has_values(blocks))
        fill_blocks(survey, tables, blocks);
    return husk_return_one(result, blocks);
}

static const HuskCustom op;

static bool fold(const HuskBatchInfo *info, HuskTensors tables, HuskReturn *result, void *survey)
{
    Survey folded = *(const Survey *)survey;

    folded.n_lane_axes++;
    return husk_builtin_descend(&op, &folded, husk_with_lane_axis(info, tables), &result->outputs);
}

static const HuskCustom op = {.name = NAME, .forward = run_kernel, .vmap = fold};

/* ---- The same in ordinary ops ---- */

static bool count_densely(HuskTensors none, HuskReturn *result, void *context)
{
    const Survey *survey = context;
    HuskSize block[] = {survey->mask->query_block, survey->mask->key_block};
    HuskSizes sizes = {0};

    husk_sizes_extend(&sizes, survey->sizes, 4);

    HuskTensor *counts = husk_to(husk_mod_apply(&survey->mod, NULL, husk_ints(&sizes)), HUSK_INT64);
    for (int dim = 2; dim < 4; dim++) {
        HuskTensor *numbers = husk_block_numbers(sizes.items[dim], block[dim - 2]);

        sizes.items[dim] = husk_count_parts(sizes.items[dim], block[dim - 2]);
        counts = husk_index_add(husk_zeros(husk_ints(&sizes), HUSK_INT64), dim, numbers, counts,
                                husk_integer(1));
    }

    HuskTensor *has_some = husk_to(husk_gt(counts, husk_integer(0)), HUSK_INT32);
    HuskTensor *has_all = husk_eq(counts, husk_integer(husk_size_mul(block[0], block[1])));
    return husk_return_one(result, husk_add(has_some, has_all));
}

/* ---- The call ---- */

static bool check_sizes(const HuskBlockMask *mask, HuskInts sizes)
{
    bool fits = mask->mask_mod && mask->query_block > 0 && mask->key_block > 0 && sizes.count == 4;

    return (fits ||
            husk_fail(HUSK_ERROR_VALUE, NULL,
                      NAME " needs a mask_mod, four sizes and blocks of a positive size")) &&
           husk_sizes_check(sizes);
}

/* A graph has no node for the kernel, so it must not hide a table that may change. */
static bool create(HuskTensors none, HuskReturn *result, void *context)
{
    Survey *survey = context;
    HuskObstacle obstacle = {""};

    if (!husk_mod_capture(&survey->mod, HUSK_FLOAT32, NAME, &obstacle))
        return false;
    if (husk_current_capture() && (survey->mod.tables.count > 0 || husk_is_faking()))
        obstacle = (HuskObstacle){"it is being captured"};
    if (obstacle.text[0])
        return husk_decompose(obstacle.text, &(HuskFunction){.body = count_densely, survey}, none,
                              &result->outputs);
    return husk_builtin_descend(&op, survey, survey->mod.tables, &result->outputs);
}

bool husk_create_block_mask(HuskBlockMask *mask, HuskInts sizes)
{
    Survey survey = {mask, sizes.items, {.function = mask->mask_mod, .is_mask = true}, 0};
    HuskTensors outputs;
    bool created =
        check_sizes(mask, sizes) &&
        husk_call_as_op(NAME, &(HuskFunction){.body = create, &survey}, (HuskTensors){0}, &outputs);

    husk_program_unref(survey.mod.program);
    mask->blocks = created ? outputs.items[0] : NULL;
    return created;
}
