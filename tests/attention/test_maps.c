#include <criterion/criterion.h>
#include <math.h>

#include "recorder/attention/cell.h"
#include "recorder/attention/map.h"
#include "tests/support/attention-sample.h"
#include "tests/support/scratch.h"

TestSuite(maps, .fini = scratch_remove);

static double (*const expected[HUSK_N_MAPS])(SampleCell cell) = {
    sample_score, sample_modified, sample_visible, sample_probability, sample_block};

static const HuskSample all_queries = {0, 1, SAMPLE_QUERIES};
static const HuskSample all_keys = {0, 1, SAMPLE_KEYS};

static void write_edited(HuskKeep keep, const char *sql)
{
    sample_attention(scratch_path("run.husk"), keep);
    scratch_sql(scratch_path("run.husk"), sql);
}

static HuskHead *read_head(SampleCell at)
{
    g_autoptr(HuskTrace) trace = husk_trace_open(scratch_path("run.husk"), NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(HuskFusedCall) call = husk_fused_call_read(trace, SAMPLE_KERNEL, &error);
    HuskHead *head =
        call ? husk_head_read(trace, call, (int64_t[]){at.lane, at.batch, at.head}, &error) : NULL;

    cr_assert(head, "%s", error->message);
    return head;
}

static HuskMap *compute(const HuskHead *head, HuskMapKind kind, HuskSample queries, HuskSample keys)
{
    g_autoptr(GError) error = NULL;
    HuskMap *map = husk_map_compute(head, kind, queries, keys, NULL, &error);

    cr_assert(map, "%s", error->message);
    return map;
}

static bool is_close(double value, double truth)
{
    return fabs(value - truth) <= 2e-5 * fmax(fabs(truth), 1);
}

static void expect_map(SampleCell at, HuskMapKind kind, HuskSample queries, HuskSample keys)
{
    g_autoptr(HuskHead) head = read_head(at);
    g_autoptr(HuskMap) map = compute(head, kind, queries, keys);
    const double *cells = map->values->data;

    for (int64_t i = 0; i < queries.count * keys.count; i++) {
        at.query = (int)(queries.first + i / keys.count * queries.step);
        at.key = (int)(keys.first + i % keys.count * keys.step);
        if (!is_close(cells[i], expected[kind](at)))
            cr_assert_fail("map %d of head (%d, %d, %d) has %g at (%d, %d), not %g", kind, at.lane,
                           at.batch, at.head, cells[i], at.query, at.key, expected[kind](at));
    }
    cr_expect_eq(map->n_failed, 0);
}

Test(maps, agree_with_plain_loops_in_every_lane_batch_and_head)
{
    write_edited(HUSK_KEEP_ALL, "");
    for (int i = 0; i < SAMPLE_LANES * SAMPLE_BATCHES * SAMPLE_HEADS; i++) {
        SampleCell at = {i % SAMPLE_LANES, i / SAMPLE_LANES % SAMPLE_BATCHES,
                         i / SAMPLE_LANES / SAMPLE_BATCHES, 0, 0};

        for (HuskMapKind kind = 0; kind < HUSK_N_MAPS; kind++)
            expect_map(at, kind, all_queries, all_keys);
    }
}

Test(maps, a_window_and_a_sample_hold_the_same_cells_as_the_whole)
{
    write_edited(HUSK_KEEP_ALL, "");
    for (HuskMapKind kind = 0; kind < HUSK_N_MAPS; kind++) {
        expect_map((SampleCell){1, 1, .head = 2}, kind, (HuskSample){30, 1, 7},
                   (HuskSample){9, 1, 17});
        expect_map((SampleCell){1, 0, .head = 3}, kind, (HuskSample){3, 3, 12},
                   (HuskSample){0, 11, 5});
    }
}

Test(maps, a_long_range_is_sampled_at_an_odd_step)
{
    HuskSample whole = husk_sample_range(7, 519, 512);
    HuskSample sample = husk_sample_range(100, 16384, 512);

    cr_expect(whole.first == 7 && whole.step == 1 && whole.count == 512);
    cr_expect(sample.first == 99 && sample.step == 33 && sample.count == 494);
}

Test(maps, a_window_past_the_end_is_refused)
{
    write_edited(HUSK_KEEP_ALL, "");

    g_autoptr(HuskHead) head = read_head((SampleCell){0});
    g_autoptr(GError) error = NULL;
    cr_expect_null(
        husk_map_compute(head, HUSK_MAP_SCORES, (HuskSample){1, 4, 10}, all_keys, NULL, &error));
    cr_expect(g_error_matches(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE));
    cr_expect_null(husk_head_cell_compute(head, 0, SAMPLE_KEYS, NULL));
}

Test(maps, a_cell_has_the_value_of_each_step)
{
    SampleCell at = {1, 0, 3, 20, 17};
    write_edited(HUSK_KEEP_ALL, "");

    g_autoptr(HuskHead) head = read_head(at);
    g_autoptr(HuskHeadCell) cell = husk_head_cell_compute(head, at.query, at.key, NULL);
    const HuskStoredStep *steps = head->call->score_mod.program.steps;
    double score = sample_score(at);
    const double truths[] = {score, 0, 3, 20, 17, 3, -3, -3, -9, score - 9, 0.5, (score - 9) / 2};

    for (size_t i = 0; i < G_N_ELEMENTS(truths); i++)
        cr_expect(is_close(steps[i].type->real(&cell->score_mod.elements[i], 0), truths[i]),
                  "step %zu", i);
    for (HuskMapKind kind = 0; kind < HUSK_N_MAPS; kind++)
        cr_expect(is_close(cell->values[kind], expected[kind](at)), "map %d", kind);
    cr_expect(husk_element_type_find("bool")->integer(&cell->mask_mod.elements[5], 0));
}

Test(maps, a_bad_index_spoils_only_its_own_cells)
{
    write_edited(HUSK_KEEP_ALL,
                 "UPDATE program_step SET operands = '[4]' WHERE kind = 'load'"); /* slopes[k] */

    g_autoptr(HuskHead) head = read_head((SampleCell){0});
    g_autoptr(HuskMap) map = compute(head, HUSK_MAP_MODIFIED, all_queries, all_keys);
    g_autoptr(HuskHeadCell) cell = husk_head_cell_compute(head, 0, SAMPLE_HEADS, NULL);
    const double *cells = map->values->data;

    cr_expect_eq(map->n_failed, SAMPLE_QUERIES * (SAMPLE_KEYS - SAMPLE_HEADS));
    cr_expect(g_str_has_prefix(map->failure, "score_mod: "));
    cr_expect(is_close(cells[1], (sample_score((SampleCell){.key = 1}) + 0.25) / 2));
    cr_expect(isnan(cells[SAMPLE_HEADS]));
    cr_expect(cell->score_mod.failure && !cell->score_mod.elements);
}

Test(maps, say_why_when_the_values_were_not_recorded)
{
    write_edited(HUSK_KEEP_STATS, "");

    g_autoptr(HuskHead) head = read_head((SampleCell){0});
    for (HuskMapKind kind = 0; kind < HUSK_N_MAPS; kind++) {
        g_autoptr(GError) error = NULL;

        cr_assert_null(husk_map_compute(head, kind, all_queries, all_keys, NULL, &error));
        cr_expect(strstr(error->message, "record with --values all"), "%s", error->message);
    }
}

Test(maps, the_mask_needs_no_query)
{
    write_edited(HUSK_KEEP_ALL, "UPDATE value SET bytes = NULL, absent = 'budget' WHERE id = 1");

    g_autoptr(HuskHead) head = read_head((SampleCell){0});
    cr_expect(strstr(head->absent[HUSK_MAP_PROBABILITIES], "needs the query"));
    expect_map((SampleCell){0}, HUSK_MAP_MASK, all_queries, all_keys);
}

Test(maps, a_kernel_that_raised_lacks_only_its_probabilities)
{
    write_edited(HUSK_KEEP_ALL, "DELETE FROM more_operand WHERE role = 'out'");

    g_autoptr(HuskHead) head = read_head((SampleCell){0});
    cr_expect(strstr(head->absent[HUSK_MAP_PROBABILITIES], "the kernel's results"));
    expect_map((SampleCell){0}, HUSK_MAP_MODIFIED, all_queries, all_keys);
}
