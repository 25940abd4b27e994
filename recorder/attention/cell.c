#include "recorder/attention/cell.h"

#include <math.h>

#include "recorder/attention/strip.h"

static HuskStepValues run_steps(HuskRunner *runner, const HuskStoredProgram *program,
                                const HuskStripPlace *place, double score)
{
    HuskStripCells scores, results;

    if (!runner)
        return (HuskStepValues){0};
    for (int i = 0; i < HUSK_RUNNER_QUERIES; i++)
        scores[0][i] = score;
    if (!husk_runner_run(runner, place, scores, results))
        return (HuskStepValues){.failure = g_utf8_make_valid(husk_runner_failure(), -1)};

    uint64_t *elements = g_new0(uint64_t, program->n_steps);
    for (int i = 0; i < program->n_steps; i++)
        memcpy(&elements[i], husk_runner_element(runner, i), program->steps[i].type->size);
    return (HuskStepValues){.elements = elements};
}

HuskHeadCell *husk_head_cell_compute(const HuskHead *head, int64_t query, int64_t key,
                                     GError **error)
{
    const HuskFusedCall *call = head->call;
    g_autoptr(HuskHeadCell) cell = g_new0(HuskHeadCell, 1);
    g_auto(HuskStrip) strip = {.place = {.keys = {key}, .n_keys = 1}};

    if (query < 0 || query >= call->n_queries || key < 0 || key >= call->n_keys) {
        g_set_error_literal(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                            "this attention has no such query and key");
        return NULL;
    }
    if (!husk_strip_init(&strip, head, error))
        return NULL;
    husk_strip_set_queries(&strip, query, 1, 1);
    cell->query = query;
    cell->key = key;
    for (HuskMapKind kind = 0; kind < HUSK_N_MAPS; kind++) {
        HuskStripCells cells = {{NAN}};

        if (!head->absent[kind] && !husk_strip_compute(&strip, kind, cells, error))
            return NULL;
        cell->values[kind] = cells[0][0];
    }
    if (!head->absent[HUSK_MAP_MODIFIED])
        cell->score_mod = run_steps(strip.score_mod.runner, &call->score_mod.program, &strip.place,
                                    cell->values[HUSK_MAP_SCORES]);
    cell->mask_mod = run_steps(strip.mask_mod.runner, &call->mask_mod.program, &strip.place, 0);
    return g_steal_pointer(&cell);
}

void husk_head_cell_free(HuskHeadCell *cell)
{
    g_free(cell->score_mod.elements);
    g_free(cell->score_mod.failure);
    g_free(cell->mask_mod.elements);
    g_free(cell->mask_mod.failure);
    g_free(cell);
}
