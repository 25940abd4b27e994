/* The outline, the timeline and a user's own SQL. */
#include "recorder/read/outline.h"
#include "recorder/read/query.h"
#include "recorder/read/timeline.h"
#include "tests/read/fixture.h"

TestSuite(outline, .fini = fixture_end);
TestSuite(timeline, .fini = fixture_end);
TestSuite(query, .init = fixture_open_per_sample, .fini = fixture_end);

static const char *rows_of(const HuskOutline *outline)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(HuskId));

    for (guint i = 0; i < husk_outline_n_rows(outline); i++)
        g_array_append_vals(ids, &husk_outline_row(outline, i)->event, 1);
    return ids_as_text(ids);
}

static void count_rows(guint position, guint removed, guint added, void *count)
{
    *(guint *)count += added - removed;
}

Test(outline, expands_only_what_hides_an_event, .init = fixture_open_per_sample)
{
    guint count = 1;
    guint position = 0;
    g_autoptr(HuskOutline) outline = husk_outline_new(trace, 0, count_rows, &count);

    cr_expect_str_eq(rows_of(outline), "1");
    cr_expect_not(husk_outline_find(outline, LOG, &position));
    cr_assert(husk_outline_reveal(outline, LOG, &position));
    cr_expect_str_eq(rows_of(outline), "1 2 3 4 5 6 7 16 21 26 27 31 35 40 45 50 56 61 62");
    cr_expect_eq(position, 7);
    cr_expect_eq(husk_outline_row(outline, position)->depth, 3);

    husk_outline_collapse(outline, 2);
    cr_expect_str_eq(rows_of(outline), "1 2 3 62");
    cr_expect_eq(count, 4);
}

Test(outline, keeps_one_level, .init = fixture_open_per_sample)
{
    g_autoptr(HuskOutline) outline = husk_outline_new(trace, 3, NULL, NULL);
    guint position = 0;

    cr_assert(husk_outline_reveal(outline, LOG_AT_3, &position));
    cr_expect_str_eq(rows_of(outline), "5 6 8 17 22 26");
    cr_expect_not(husk_outline_row(outline, position)->expandable);
    cr_expect_not(husk_outline_reveal(outline, LOG_AT_2, &position));
}

Test(outline, folds_a_long_list_into_groups_and_loses_nothing)
{
    sample_long_run(fixture_path(), 30000, 2);
    fixture_open();

    g_autoptr(HuskOutline) outline = husk_outline_new(trace, 0, NULL, NULL);
    int64_t n_events = 0;
    int64_t n_groups = 0;

    for (guint i = 0; i < husk_outline_n_rows(outline); i++) {
        HuskOutlineRow row = *husk_outline_row(outline, i);

        n_groups += row.is_group;
        if (!row.is_group && row.event != ++n_events)
            cr_assert_fail("row %u is event %d", i, (int)row.event);
        husk_outline_expand(outline, i);
    }
    cr_expect_gt(n_groups, 0);
    cr_expect_eq(n_events, scratch_sql(fixture_path(), "SELECT count(*) FROM events"));
}

Test(timeline, counts_each_level_exactly_in_a_short_range, .init = fixture_open_per_sample)
{
    g_autoptr(HuskTimeline) timeline = husk_timeline_summarise(trace, (HuskIdRange){1, 62}, 2);

    cr_assert(timeline->n_tracks == 4 && !timeline->sampled);
    cr_expect_eq(husk_timeline_cell(timeline, 0, 0)->count, 6);
    cr_expect_eq(husk_timeline_cell(timeline, 3, 0)->count, 6);
    cr_expect_str_eq(husk_timeline_cell(timeline, 3, 0)->transform, "vmap");
    cr_expect_null(husk_timeline_cell(timeline, 3, 1)->transform);
    cr_expect_str_eq(husk_timeline_cell(timeline, 2, 1)->transform, "grad");
}

Test(timeline, estimates_a_long_range)
{
    sample_long_run(fixture_path(), 40000, 2);
    fixture_open();

    g_autoptr(HuskTimeline) timeline = husk_timeline_summarise(trace, (HuskIdRange){1, 20000}, 1);
    int64_t kernels = scratch_sql(
        fixture_path(), "SELECT count(*) FROM events WHERE kind = 'kernel' AND id <= 20000");

    cr_expect(timeline->sampled);
    cr_expect_float_eq(husk_timeline_cell(timeline, 0, 0)->count, kernels, kernels / 100.0);
}

Test(timeline, lists_the_events_that_overlap_a_narrow_range, .init = fixture_open_per_sample)
{
    g_autoptr(GArray) events = husk_timeline_events(trace, (HuskIdRange){LOG, LOG_AT_3}, 5);

    cr_assert_eq(events->len, 5);
    cr_expect_eq(g_array_index(events, HuskEvent, 2).id, INNER_VMAP);
    cr_expect_null(husk_timeline_events(trace, (HuskIdRange){LOG, LOG_AT_2}, 5));
}

Test(query, returns_rows_up_to_a_limit_and_knows_event_ids)
{
    g_autoptr(HuskQuery) query = husk_query_run(
        trace, "SELECT level, id FROM events WHERE name = 'log' ORDER BY id;", 2, NULL);

    cr_assert_not_null(query);
    cr_expect(query->n_rows == 2 && query->truncated);
    cr_expect_eq(query->event_column, 1);
    cr_expect_null(husk_query_cell(query, 0, 0));
    cr_expect_str_eq(husk_query_cell(query, 1, 1), "17");
}

Test(query, only_reads)
{
    g_autofree char *copy = g_strdup_printf("VACUUM INTO '%s'", scratch_path("copy"));
    const char *const refusals[][2] = {
        {"DELETE FROM event", "read-only"},
        {"DROP VIEW events", "read-only"},
        {"PRAGMA cell_size_check = OFF", "read-only"},
        {"ATTACH ':memory:' AS m", "read-only"},
        {copy, "read-only"},
        {"SELECT 1; SELECT 2", "one statement"},
        {"SELECT nothing_here FROM events", "no such column"},
        {" ", "empty"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        GError *error = NULL;

        cr_expect_null(husk_query_run(trace, refusals[i][0], 1, &error));
        expect_error(&error, HUSK_TRACE_ERROR_QUERY, refusals[i][1]);
    }
    cr_expect_not(g_file_test(scratch_path("copy"), G_FILE_TEST_EXISTS));
}

Test(query, an_endless_one_can_be_cancelled)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GError) error = NULL;

    husk_trace_set_cancellable(trace, cancellable);
    g_cancellable_cancel(cancellable);
    cr_expect_null(husk_query_run(
        trace,
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n", 1,
        &error));
    cr_expect(g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED));
}
