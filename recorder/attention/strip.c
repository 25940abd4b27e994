#include "recorder/attention/strip.h"

#include <math.h>

typedef bool Wanted[HUSK_RUNNER_KEYS][HUSK_RUNNER_QUERIES];

#define FOR_EACH_CELL(place, key, query)            \
    for (int key = 0; key < (place)->n_keys; key++) \
        for (int query = 0; query < (place)->n_queries; query++)

static bool start_mod(HuskRunningMod *mod, const char *name, const HuskStoredProgram *program,
                      HuskValues *const *values, GError **error)
{
    HuskRunnerTable tables[HUSK_TRACE_MAX_TABLES];

    if (program->n_steps == 0)
        return true;
    for (int i = 0; i < program->n_tables; i++) {
        if (!values[i])
            return true;
        tables[i] = (HuskRunnerTable){values[i]->data, values[i]->type, values[i]->ndim,
                                      values[i]->shape, values[i]->strides};
    }
    mod->runner = husk_runner_new(program, tables);
    if (!mod->runner)
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_DAMAGED,
                    "the %s in this trace cannot be run: %s", name, husk_runner_failure());
    return mod->runner != NULL;
}

bool husk_strip_init(HuskStrip *strip, const HuskHead *head, GError **error)
{
    const HuskFusedCall *call = head->call;

    strip->head = head;
    strip->place.batch = head->index[call->n_lane_axes];
    strip->place.head = head->index[call->n_lane_axes + 1];
    if (head->query)
        strip->queries = g_new(double, head->query->shape[1] * HUSK_RUNNER_QUERIES);
    return start_mod(&strip->score_mod, "score_mod", &call->score_mod.program, head->score_tables,
                     error) &&
           start_mod(&strip->mask_mod, "mask_mod", &call->mask_mod.program, head->mask_tables,
                     error);
}

void husk_strip_clear(HuskStrip *strip)
{
    g_clear_pointer(&strip->score_mod.runner, husk_runner_free);
    g_clear_pointer(&strip->mask_mod.runner, husk_runner_free);
    g_free(strip->score_mod.failure);
    g_free(strip->mask_mod.failure);
    g_free(strip->queries);
}

static double element(const HuskValues *values, int64_t row, int64_t column)
{
    return values->type->real(values->data, row * values->strides[0] + column * values->strides[1]);
}

void husk_strip_set_queries(HuskStrip *strip, int64_t first, int64_t step, int count)
{
    const HuskValues *query = strip->head->query;

    strip->place.n_queries = count;
    for (int i = 0; i < HUSK_RUNNER_QUERIES; i++) {
        strip->place.queries[i] = first + step * MIN(i, count - 1);
        for (int64_t e = 0; query && e < query->shape[1]; e++)
            strip->queries[e * HUSK_RUNNER_QUERIES + i] =
                element(query, strip->place.queries[i], e);
    }
}

static void compute_scores(const HuskStrip *strip, HuskStripCells scores)
{
    const HuskHead *head = strip->head;
    bool is_single = head->call->type->size == sizeof(float);

    for (int key = 0; key < strip->place.n_keys; key++) {
        double sums[HUSK_RUNNER_QUERIES] = {0};

        for (int64_t e = 0; e < head->key->shape[1]; e++) {
            double factor = element(head->key, strip->place.keys[key], e);

            for (int query = 0; query < HUSK_RUNNER_QUERIES; query++)
                sums[query] += factor * strip->queries[e * HUSK_RUNNER_QUERIES + query];
        }
        for (int query = 0; query < HUSK_RUNNER_QUERIES; query++) {
            double score = sums[query] * head->call->scale;

            scores[key][query] = is_single ? (float)score : score;
        }
    }
}

static double run_alone(HuskRunningMod *mod, const HuskStripPlace *place, int key, int query,
                        double score)
{
    HuskStripPlace alone = *place;
    HuskStripCells scores, results;

    alone.n_queries = alone.n_keys = 1;
    alone.keys[0] = place->keys[key];
    for (int i = 0; i < HUSK_RUNNER_QUERIES; i++) {
        alone.queries[i] = place->queries[query];
        scores[0][i] = score;
    }
    if (husk_runner_run(mod->runner, &alone, scores, results))
        return results[0][0];
    if (mod->n_failed++ == 0)
        mod->failure = g_utf8_make_valid(husk_runner_failure(), -1);
    return NAN;
}

/* A function may be written for the cells that the mask shows, and index out of range in others.
 * That spoils a whole strip, whose @wanted cells are then run one by one. NULL wants them all. */
static void run_mod(HuskRunningMod *mod, const HuskStripPlace *place, Wanted wanted,
                    HuskStripCells scores, HuskStripCells results)
{
    if (husk_runner_run(mod->runner, place, scores, results))
        return;
    FOR_EACH_CELL (place, key, query) {
        if (!wanted || wanted[key][query])
            results[key][query] = run_alone(mod, place, key, query, scores[key][query]);
    }
}

static void compute_modified(HuskStrip *strip, Wanted wanted, HuskStripCells modified)
{
    HuskStripCells scores;

    compute_scores(strip, strip->score_mod.runner ? scores : modified);
    if (strip->score_mod.runner)
        run_mod(&strip->score_mod, &strip->place, wanted, scores, modified);
}

static bool compute_blocks(const HuskStrip *strip, HuskStripCells blocks, GError **error)
{
    const HuskFusedCall *call = strip->head->call;
    const HuskStripPlace *place = &strip->place;

    FOR_EACH_CELL (place, key, query) {
        double block = element(strip->head->blocks, place->queries[query] / call->query_block,
                               place->keys[key] / call->key_block);

        if (block < HUSK_EMPTY_BLOCK || block > HUSK_FULL_BLOCK) {
            g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_DAMAGED,
                        "the block mask in this trace holds %.0f, which is no kind of block",
                        block);
            return false;
        }
        blocks[key][query] = block;
    }
    return true;
}

static bool compute_mask(HuskStrip *strip, HuskStripCells mask, GError **error)
{
    HuskStripCells no_scores = {0};
    HuskStripCells verdicts = {0};
    Wanted asked = {0};
    bool any_asked = false;

    if (!compute_blocks(strip, mask, error))
        return false;
    FOR_EACH_CELL (&strip->place, key, query) {
        asked[key][query] = mask[key][query] == HUSK_PARTIAL_BLOCK && strip->mask_mod.runner;
        any_asked |= asked[key][query];
    }
    if (any_asked)
        run_mod(&strip->mask_mod, &strip->place, asked, no_scores, verdicts);
    FOR_EACH_CELL (&strip->place, key, query) {
        mask[key][query] =
            asked[key][query] ? verdicts[key][query] : mask[key][query] != HUSK_EMPTY_BLOCK;
    }
    return true;
}

/* The kernel rounded its products in its own way, so a score here may pass its peak by a little. */
static double probability(const HuskHead *head, int64_t query, double score)
{
    double excess = score - element(head->peak, query, 0);

    if (score == -INFINITY)
        return 0;
    return exp(excess > 0 ? 0 : excess) / element(head->total, query, 0);
}

static bool compute_probabilities(HuskStrip *strip, HuskStripCells cells, GError **error)
{
    HuskStripCells modified = {0};
    Wanted visible = {0};
    bool any_visible = false;

    if (!compute_mask(strip, cells, error))
        return false;
    FOR_EACH_CELL (&strip->place, key, query) {
        visible[key][query] = cells[key][query] == 1;
        any_visible |= visible[key][query];
    }
    if (any_visible)
        compute_modified(strip, visible, modified);
    FOR_EACH_CELL (&strip->place, key, query) {
        if (visible[key][query])
            cells[key][query] =
                probability(strip->head, strip->place.queries[query], modified[key][query]);
    }
    return true;
}

bool husk_strip_compute(HuskStrip *strip, HuskMapKind kind, HuskStripCells cells, GError **error)
{
    switch (kind) {
    case HUSK_MAP_SCORES:
        compute_scores(strip, cells);
        return true;
    case HUSK_MAP_MODIFIED:
        compute_modified(strip, NULL, cells);
        return true;
    case HUSK_MAP_MASK:
        return compute_mask(strip, cells, error);
    case HUSK_MAP_PROBABILITIES:
        return compute_probabilities(strip, cells, error);
    default:
        return compute_blocks(strip, cells, error);
    }
}
