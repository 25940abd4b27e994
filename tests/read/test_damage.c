/* Traces that were damaged or edited by hand: the reader says so, or reads on, and stays
 * in bounds. */
#include "recorder/read/cursor.h"
#include "recorder/read/line-results.h"
#include "recorder/read/outline.h"
#include "recorder/read/patience.h"
#include "recorder/read/provenance.h"
#include "recorder/read/query.h"
#include "recorder/read/stack.h"
#include "recorder/read/statistics.h"
#include "recorder/read/timeline.h"
#include "tests/read/fixture.h"

#define RANDOM_TRACES 40
#define EDITS_PER_TRACE 12

TestSuite(damage, .fini = fixture_end);

static void expect_no_opening(const char *sql, const char *words)
{
    GError *error = NULL;

    sample_per_sample(fixture_path(), HUSK_KEEP_ALL);
    scratch_sql(fixture_path(), sql);
    cr_expect_null(husk_trace_open(fixture_path(), &error));
    expect_error(&error, HUSK_TRACE_ERROR_DAMAGED, words);
}

Test(damage, no_sql_from_the_file_stands_in_for_a_table)
{
    expect_no_opening("DROP TABLE link", "no such table");
    expect_no_opening("DROP TABLE meta; CREATE VIEW meta AS SELECT 1 AS key, 2 AS value", "meta");
    expect_no_opening("ALTER TABLE op ADD COLUMN more AS (name || kind)", "computed column");
}

Test(damage, the_views_in_the_file_are_not_used)
{
    fixture_open_edited("DROP VIEW events; CREATE VIEW events AS SELECT 999 AS id");

    g_autoptr(HuskQuery) query = husk_query_run(trace, "SELECT max(id) FROM events", 1, NULL);
    cr_expect_str_eq(husk_query_cell(query, 0, 0), "62");
    cr_expect_null(husk_query_run(trace, "SELECT id FROM main.events", 1, NULL));
}

Test(damage, a_tensor_that_contradicts_itself_is_refused)
{
    static const char *const cases[][2] = {
        {"UPDATE tensor SET inner_id = id WHERE inner_id", "do not fit"},
        {"UPDATE layout SET batch_dim = 5 WHERE batch_dim = 0", "do not fit"},
        {"UPDATE layout SET shape = '[-3]'", "do not fit"},
        {"UPDATE layout SET shape = '[4294967296, 4294967296]'", "do not fit"},
        {"UPDATE layout SET strides = '[600, 3, 1]' WHERE strides = '[6,3,1]'", "past its bytes"},
        {"UPDATE tensor SET offset = -1", "past its bytes"},
        {"UPDATE tensor SET offset = 9223372036854775807", "past its bytes"},
        {"UPDATE value SET bytes = x'00'", "past its bytes"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;

        fixture_open_edited(cases[i][0]);
        g_autoptr(HuskOnion) onion = husk_onion_read(trace, output_of(LOG), &error);
        if (onion)
            cr_expect_null(husk_values_read(trace, onion, 0, NULL, &error));
        expect_error(&error, HUSK_TRACE_ERROR_DAMAGED, cases[i][1]);
    }
}

Test(damage, a_failure_is_remembered_until_it_is_checked)
{
    GError *error = NULL;

    fixture_open_edited("DELETE FROM op WHERE name = 'log'");
    cr_expect_eq(event_at(LOG).kind, HUSK_EVENT_OTHER);
    cr_expect_not(husk_trace_check(trace, &error));
    expect_error(&error, HUSK_TRACE_ERROR_DAMAGED, "op is missing");
    cr_expect(husk_trace_check(trace, NULL));
}

Test(damage, once_the_reader_gives_up_nothing_is_found)
{
    GError *error = NULL;

    fixture_open_edited("");
    cr_assert(husk_event_get(trace, LOG, &(HuskEvent){0}));
    husk_patience_ration(1);
    cr_expect_not(husk_event_get(trace, LOG, &(HuskEvent){0}));
    cr_expect_str_eq(husk_source_path(trace, 1), "?");
    cr_expect_not(husk_trace_check(trace, &error));
    expect_error(&error, HUSK_TRACE_ERROR_DAMAGED, "gave up");
}

Test(damage, long_text_is_cut_between_characters)
{
    fixture_open_edited("UPDATE op SET name = 'x' || replace(printf('%.9000c', '.'), '.', 'é')");

    const char *name = event_at(LOG).name;
    cr_expect_leq(strlen(name), 4096 + strlen("..."));
    cr_expect(g_str_has_suffix(name, "éé..."));
}

static void read_tensor(HuskId tensor, HuskId event)
{
    g_autoptr(HuskOnion) onion = husk_onion_read_at(trace, tensor, event, NULL);
    g_autoptr(HuskText) text = husk_text_new();

    g_free(husk_provenance_name(trace, tensor));
    husk_provenance_producer(trace, tensor);
    g_array_unref(husk_provenance_consumers(trace, tensor, 2));
    if (!onion)
        return;
    g_array_unref(husk_lane_levels(trace, onion));
    for (int ring = 0; ring < onion->n_rings; ring++) {
        g_autoptr(HuskValues) values = husk_values_read(trace, onion, ring, &(HuskLanes){0}, NULL);
        HuskStatistics statistics;

        husk_describe_wrapper(text, trace, onion, ring);
        husk_provenance_gradient(trace, &onion->rings[ring]);
        if (values)
            husk_values_statistics(values, &statistics);
    }
}

static bool read_event(const HuskEvent *event, int depth, void *outline)
{
    g_autoptr(HuskText) text = husk_text_new();
    guint position = 0;

    husk_describe_event(text, trace, event, HUSK_DESCRIBE_OP);
    husk_describe_action(text, trace, event);
    g_free(husk_event_json(trace, event->id));
    g_array_unref(husk_stack_at(trace, event->id));
    g_array_unref(husk_provenance_partners(trace, event->id));
    g_array_unref(husk_line_results(trace, 1, event->id));
    husk_outline_reveal(outline, event->id, &position);
    read_tensor(output_of(event->id), event->id);

    /* Whatever the rows say, a step never goes the wrong way, so no loop over steps is endless. */
    for (HuskStep step = HUSK_STEP_INTO; step <= HUSK_STEP_RUN; step++) {
        HuskId later = husk_step(trace, event->id, step, HUSK_FORWARDS, &(HuskStops){0});
        HuskId earlier = husk_step(trace, event->id, step, HUSK_BACKWARDS, &(HuskStops){0});

        if ((later && later <= event->id) || earlier >= event->id)
            cr_assert_fail("step %d from %d", step, (int)event->id);
    }
    return true;
}

static void append_random_edit(GString *sql, GRand *random)
{
    static const char *const columns[] = {
        "event SET parent",  "event SET last",      "event SET op",         "event SET frame",
        "event SET partner", "event SET in0",       "event SET out0",       "event SET arguments",
        "tensor SET layout", "tensor SET inner_id", "tensor SET owner",     "tensor SET value",
        "tensor SET offset", "tensor SET made_by",  "layout SET level",     "layout SET batch_dim",
        "layout SET shape",  "layout SET strides",  "layout SET dtype",     "layout SET wrapper",
        "op SET kind",       "op SET level",        "op SET name",          "op SET saved",
        "frame SET caller",  "frame SET line",      "frame SET source",     "value SET bytes",
        "value SET nans",    "arguments SET json",  "level SET batch_size", "level SET first_lane",
    };
    static const char *const cells[] = {
        "NULL",
        "0",
        "-1",
        "1",
        "3",
        "17",
        "64",
        "65",
        "rowid",
        "rowid + 1",
        "9223372036854775807",
        "-9223372036854775807",
        "1e300",
        "''",
        "'[]'",
        "'[0]'",
        "'[3,0,9]'",
        "'{'",
        "'float64'",
        "'transform'",
        "x'ff00'",
    };

    g_string_append_printf(sql, "UPDATE OR IGNORE %s = %s WHERE rowid %% 5 = %d;",
                           columns[g_rand_int_range(random, 0, G_N_ELEMENTS(columns))],
                           cells[g_rand_int_range(random, 0, G_N_ELEMENTS(cells))],
                           g_rand_int_range(random, 0, 5));
}

Test(damage, random_edits_leave_every_read_in_bounds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < RANDOM_TRACES; i++) {
        g_autoptr(GString) sql = g_string_new("BEGIN;");

        for (int j = 0; j < EDITS_PER_TRACE; j++)
            append_random_edit(sql, random);
        fixture_open_edited(g_string_append(sql, "COMMIT")->str);

        g_autoptr(HuskOutline) outline = husk_outline_new(trace, 0, NULL, NULL);
        g_array_unref(husk_trace_threads(trace));
        husk_timeline_free(husk_timeline_summarise(trace, (HuskIdRange){1, LAST_EVENT}, 8));
        husk_event_walk(trace, (HuskIdRange){1, LAST_EVENT}, 0, read_event, outline);
    }
}
