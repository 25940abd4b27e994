#include "engine/attention/sweep.h"

#include <string.h>

#include "engine/core/scope.h"
#include "engine/kernels/parallel.h"

enum {
    QUERIES = HUSK_STRIP_QUERIES,
    PRODUCTS_PER_SUM = 8, /* that a kernel does in the time of one addition from memory */
};

extern const HuskTiles husk_tiles_portable_32, husk_tiles_portable_64, husk_tiles_avx2_32,
    husk_tiles_avx2_64, husk_tiles_avx512_32, husk_tiles_avx512_64;

const HuskTiles *husk_tiles_for(HuskDType dtype)
{
    bool is_single = dtype == HUSK_FLOAT32;

#if defined(__x86_64__)
    if (husk_isa() >= HUSK_ISA_AVX512)
        return is_single ? &husk_tiles_avx512_32 : &husk_tiles_avx512_64;
    if (husk_isa() >= HUSK_ISA_AVX2)
        return is_single ? &husk_tiles_avx2_32 : &husk_tiles_avx2_64;
#endif
    return is_single ? &husk_tiles_portable_32 : &husk_tiles_portable_64;
}

HuskProblem husk_problem(const HuskAttention *attention, HuskTensors inputs)
{
    const HuskTensor *query = inputs.items[HUSK_QUERY];
    const HuskSize *sizes = query->sizes + attention->n_lane_axes;
    const HuskSize *value = inputs.items[HUSK_VALUE]->sizes + attention->n_lane_axes;

    return (HuskProblem){
        .attention = attention,
        .in = inputs.items,
        .tiles = husk_tiles_for(query->dtype),
        .item = (int64_t)husk_dtype_size(query->dtype),
        .n_lanes = husk_size_product(query->sizes, attention->n_lane_axes),
        .n_batches = sizes[0],
        .n_heads = sizes[1],
        .group = sizes[1] && value[1] ? sizes[1] / value[1] : 1,
        .n_queries = sizes[2],
        .n_keys = value[2],
        .width = sizes[3],
        .value_width = value[3],
        .n_strips = husk_count_parts(sizes[2], QUERIES),
    };
}

int husk_workers_for_problem(const HuskProblem *problem, int64_t count)
{
    HuskSize factors[] = {problem->n_lanes, problem->n_batches,
                          problem->n_heads, problem->n_strips * QUERIES / PRODUCTS_PER_SUM,
                          problem->n_keys,  problem->width + problem->value_width};

    return husk_workers_for(count, husk_size_product(factors, 6) / husk_size_max(count, 1));
}

HuskTable husk_lane_of(const HuskTensor *tensor, int n_lane_axes, int64_t lane)
{
    const HuskSize *strides = husk_strides(tensor);
    int64_t offset = 0;

    for (int axis = n_lane_axes - 1; axis >= 0; lane /= tensor->sizes[axis--])
        offset += lane % tensor->sizes[axis] * strides[axis];
    return (HuskTable){(char *)husk_data(tensor) + offset * (int64_t)husk_dtype_size(tensor->dtype),
                       tensor->dtype, tensor->ndim - n_lane_axes, tensor->sizes + n_lane_axes,
                       strides + n_lane_axes};
}

/* ---- Setting up ---- */

static char *line_aligned(int64_t bytes)
{
    char *buffer = husk_scratch((size_t)bytes + HUSK_LINE);

    return buffer ? husk_line_after(buffer) : NULL;
}

char *husk_strip_buffer(const HuskProblem *problem, int64_t rows)
{
    return line_aligned(husk_size_mul(rows, QUERIES * problem->item));
}

HuskSweep *husk_sweeps_new(const HuskProblem *problem, const HuskProgram *score_mod, int count)
{
    const HuskProgram *mask_mod = problem->attention->mask_mod;
    HuskSweep *sweeps = HUSK_SCRATCH(HuskSweep, count);

    for (int i = 0; sweeps && i < count; i++) {
        HuskSweep *sweep = &sweeps[i];

        *sweep = (HuskSweep){.problem = problem};
        sweep->score_mod = score_mod ? husk_evaluator_new_for_runs(score_mod) : NULL;
        sweep->mask_mod = mask_mod ? husk_evaluator_new_for_runs(mask_mod) : NULL;
        sweep->tables = HUSK_SCRATCH(HuskTable, husk_attention_arity(problem->attention));
        sweep->queries = husk_strip_buffer(problem, problem->width);
        sweep->scores = husk_strip_buffer(problem, HUSK_TILE_KEYS);
        sweep->flags = (bool *)line_aligned(HUSK_TILE_CELLS);
    }
    if (!husk_thread.failed)
        return sweeps;
    husk_sweeps_free(sweeps, count);
    return NULL;
}

void husk_sweeps_free(HuskSweep *sweeps, int count)
{
    for (int i = 0; sweeps && i < count; i++) {
        husk_evaluator_free(sweeps[i].score_mod);
        husk_evaluator_free(sweeps[i].mask_mod);
    }
}

/* ---- Heads and strips ---- */

/* One batch or head of @tensor serves all. */
static HuskMatrix matrix_of(const HuskSweep *sweep, const HuskTensor *tensor, int64_t head)
{
    HuskTable lane = husk_lane_of(tensor, sweep->problem->attention->n_lane_axes, sweep->lane);
    int64_t offset = (lane.sizes[0] == 1 ? 0 : sweep->batch * lane.strides[0]) +
                     (lane.sizes[1] == 1 ? 0 : head * lane.strides[1]);

    return (HuskMatrix){(char *)lane.data + offset * (int64_t)husk_dtype_size(lane.dtype),
                        lane.strides[2], lane.ndim > 3 ? lane.strides[3] : 0};
}

HuskMatrix husk_sweep_rows(const HuskSweep *sweep, const HuskTensor *tensor)
{
    return husk_rows_from(sweep->problem, matrix_of(sweep, tensor, sweep->head),
                          sweep->first_query);
}

void husk_sweep_read(const HuskSweep *sweep, char *buffer, const HuskTensor *tensor, int64_t width,
                     double factor)
{
    if (sweep->n_queries < QUERIES)
        memset(buffer, 0, (size_t)(width * QUERIES * sweep->problem->item));
    sweep->problem->tiles->copy(husk_transposed(husk_strip_matrix(buffer)),
                                husk_sweep_rows(sweep, tensor), sweep->n_queries, width, factor);
}

void husk_sweep_write(const HuskSweep *sweep, const HuskTensor *tensor, char *buffer, int64_t width,
                      double factor)
{
    sweep->problem->tiles->copy(husk_sweep_rows(sweep, tensor),
                                husk_transposed(husk_strip_matrix(buffer)), sweep->n_queries, width,
                                factor);
}

static void enter_head(HuskSweep *sweep)
{
    const HuskProblem *problem = sweep->problem;
    const HuskAttention *attention = problem->attention;

    sweep->key = matrix_of(sweep, problem->in[HUSK_KEY], sweep->head / problem->group);
    sweep->value = matrix_of(sweep, problem->in[HUSK_VALUE], sweep->head / problem->group);
    sweep->blocks = matrix_of(sweep, problem->in[HUSK_BLOCKS], sweep->head);
    for (int i = HUSK_TABLES; i < husk_attention_arity(attention); i++)
        sweep->tables[i - HUSK_TABLES] =
            husk_lane_of(problem->in[i], attention->n_lane_axes, sweep->lane);
    if (sweep->score_mod)
        husk_evaluate_head(sweep->score_mod, sweep->tables, sweep->batch, sweep->head);
    if (sweep->mask_mod)
        husk_evaluate_head(sweep->mask_mod, sweep->tables + husk_count_tables(attention->score_mod),
                           sweep->batch, sweep->head);
}

void husk_sweep_start(HuskSweep *sweep, int64_t head, int64_t strip)
{
    const HuskProblem *problem = sweep->problem;
    int64_t queries[QUERIES];

    sweep->head = head % problem->n_heads;
    sweep->batch = head / problem->n_heads % problem->n_batches;
    sweep->lane = head / problem->n_heads / problem->n_batches;
    enter_head(sweep);
    sweep->first_query = strip * QUERIES;
    sweep->n_queries = (int)husk_size_min(QUERIES, problem->n_queries - sweep->first_query);
    sweep->next_key = 0;
    husk_sweep_read(sweep, sweep->queries, problem->in[HUSK_QUERY], problem->width,
                    problem->attention->scale);
    husk_count_from(queries, QUERIES, sweep->first_query, problem->n_queries);
    if (sweep->score_mod)
        husk_evaluate_queries(sweep->score_mod, queries);
    if (sweep->mask_mod)
        husk_evaluate_queries(sweep->mask_mod, queries);
}

/* ---- Tiles ---- */

static HuskBlockState block_at(const HuskSweep *sweep, int64_t row, int64_t column)
{
    const int32_t *blocks = (const int32_t *)sweep->blocks.data;
    int32_t state = blocks[row * sweep->blocks.row + column * sweep->blocks.column];

    if (state <= HUSK_BLOCK_EMPTY)
        return HUSK_BLOCK_EMPTY;
    return state == HUSK_BLOCK_PARTIAL && sweep->mask_mod ? HUSK_BLOCK_PARTIAL : HUSK_BLOCK_FULL;
}

#define BIT(state) (1U << (state))

/* A bit for each state that some block under the tile has. */
static unsigned states_under(const HuskSweep *sweep)
{
    const HuskAttention *attention = sweep->problem->attention;
    int64_t last_row = (sweep->first_query + sweep->n_queries - 1) / attention->query_block;
    int64_t last_column = (sweep->first_key + sweep->n_keys - 1) / attention->key_block;
    unsigned states = 0;

    for (int64_t row = sweep->first_query / attention->query_block; row <= last_row; row++) {
        for (int64_t column = sweep->first_key / attention->key_block; column <= last_column;
             column++)
            states |= BIT(block_at(sweep, row, column));
    }
    return states;
}

static const void *evaluate(const HuskSweep *sweep, HuskEvaluator *evaluator, int row, int n_keys,
                            const void *scores)
{
    int64_t keys[HUSK_STRIP_KEYS];

    husk_count_from(keys, HUSK_STRIP_KEYS, sweep->first_key + row, INT64_MAX);
    return husk_evaluate_keys(evaluator, keys, n_keys, scores);
}

const void *husk_sweep_modify(HuskSweep *sweep, int row, int n_keys)
{
    const char *scores = husk_strip_row(sweep->problem, sweep->scores, row);

    return sweep->score_mod ? evaluate(sweep, sweep->score_mod, row, n_keys, scores) : scores;
}

static void ask_mask_mod(HuskSweep *sweep)
{
    for (int row = 0; row < sweep->n_keys; row += HUSK_STRIP_KEYS) {
        int n_keys = (int)husk_size_min(HUSK_STRIP_KEYS, sweep->n_keys - row);

        memcpy(sweep->flags + (ptrdiff_t)row * QUERIES,
               evaluate(sweep, sweep->mask_mod, row, n_keys, NULL), (size_t)n_keys * QUERIES);
    }
}

/* For a tile that lies on blocks of several states. */
static void overrule_mask_mod(HuskSweep *sweep)
{
    const HuskAttention *attention = sweep->problem->attention;
    int64_t rows[QUERIES];

    for (int query = 0; query < sweep->n_queries; query++)
        rows[query] = (sweep->first_query + query) / attention->query_block;
    for (int64_t key = 0; key < sweep->n_keys; key++) {
        int64_t column = (sweep->first_key + key) / attention->key_block;

        for (int query = 0; query < sweep->n_queries; query++) {
            HuskBlockState state = block_at(sweep, rows[query], column);

            if (state != HUSK_BLOCK_PARTIAL)
                sweep->flags[key * QUERIES + query] = state == HUSK_BLOCK_FULL;
        }
    }
}

static bool is_hidden(const bool *row)
{
    static const bool none[QUERIES];

    return memcmp(row, none, sizeof none) == 0;
}

/* Sets `visible`, and narrows the tile to the keys from the first visible one to the last. */
static void find_visible(HuskSweep *sweep, unsigned states)
{
    sweep->visible = sweep->flags;
    if (states & BIT(HUSK_BLOCK_PARTIAL))
        ask_mask_mod(sweep);
    else
        memset(sweep->flags, true, (size_t)sweep->n_keys * QUERIES);
    if (states & (states - 1))
        overrule_mask_mod(sweep);
    for (int64_t key = 0; sweep->n_queries < QUERIES && key < sweep->n_keys; key++)
        memset(sweep->flags + key * QUERIES + sweep->n_queries, false, QUERIES - sweep->n_queries);
    for (; sweep->n_keys > 0 && is_hidden(sweep->visible); sweep->visible += QUERIES) {
        sweep->first_key++;
        sweep->n_keys--;
    }
    while (sweep->n_keys > 0 && is_hidden(sweep->visible + (sweep->n_keys - 1L) * QUERIES))
        sweep->n_keys--;
}

static bool find_tile(HuskSweep *sweep)
{
    while (sweep->next_key < sweep->problem->n_keys && !husk_thread.failed) {
        sweep->first_key = sweep->next_key;
        sweep->next_key = husk_size_min(sweep->first_key + HUSK_TILE_KEYS, sweep->problem->n_keys);
        sweep->n_keys = (int)(sweep->next_key - sweep->first_key);
        sweep->visible = NULL;

        unsigned states = states_under(sweep);
        if (states == BIT(HUSK_BLOCK_EMPTY))
            continue;
        if (states != BIT(HUSK_BLOCK_FULL) || sweep->n_queries < QUERIES)
            find_visible(sweep, states);
        if (sweep->n_keys > 0)
            return true;
    }
    return false;
}

bool husk_sweep_next(HuskSweep *sweep)
{
    const HuskProblem *problem = sweep->problem;

    if (!find_tile(sweep))
        return false;
    problem->tiles->multiply(&(HuskProduct){
        .result = husk_strip_matrix(sweep->scores),
        .left = husk_rows_from(problem, sweep->key, sweep->first_key),
        .right = husk_strip_matrix(sweep->queries),
        .rows = sweep->n_keys,
        .depth = problem->width,
        .columns = QUERIES,
    });
    return true;
}
