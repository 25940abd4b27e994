#include "tests/export/fixture.h"
#include "tests/support/attention-sample.h"

TestSuite(trace, .fini = scratch_remove);

#define expect_rows(sql, rows) cr_expect_str_eq(inspect_sql(OUTPUT, sql), rows)

static void expect_as_in_original(const char *sql)
{
    const char *original = inspect_sql(TRACE, sql);

    cr_assert(*original && !g_str_has_prefix(original, "error"), "%s: %s", sql, original);
    expect_rows(sql, original);
}

static void expect_nothing_dangles(void)
{
    expect_rows(
        "SELECT 'event', id FROM event WHERE parent NOT IN (SELECT id FROM event)"
        "  OR last NOT IN (SELECT id FROM event) OR partner NOT IN (SELECT id FROM event)"
        "  OR op NOT IN (SELECT id FROM op) OR frame NOT IN (SELECT id FROM frames)"
        "  OR ifnull(arguments, 0) NOT IN (SELECT id FROM arguments UNION SELECT 0);"
        "SELECT 'operand', event FROM operands WHERE tensor NOT IN (SELECT id FROM tensors);"
        "SELECT 'tensor', id FROM tensor WHERE inner_id NOT IN (SELECT id FROM tensors)"
        "  OR owner NOT IN (SELECT id FROM event) OR made_by NOT IN (SELECT id FROM event)"
        "  OR ifnull(value, 0) NOT IN (SELECT id FROM value UNION SELECT 0);"
        "SELECT 'link', tensor FROM links WHERE other NOT IN (SELECT id FROM tensors);"
        "SELECT 'frame', id FROM frame WHERE caller NOT IN (SELECT id FROM frame)",
        "");
}

Test(trace, whole_it_differs_only_in_its_paths)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
    export_as(HUSK_EXPORT_TRACE);

    g_auto(GStrv) tables =
        g_strsplit("event op arguments frame more_operand tensor layout link level", " ", -1);
    for (char **table = tables; *table; table++) {
        g_autofree char *sql = g_strconcat("SELECT * FROM ", *table, NULL);

        expect_as_in_original(sql);
    }
    expect_as_in_original("SELECT id, min, max, nans, infs, absent, hex(bytes) FROM value");
    expect_as_in_original(
        "SELECT sql FROM sqlite_schema; PRAGMA application_id; PRAGMA user_version");
    expect_as_in_original("SELECT text FROM sources");
    expect_rows("SELECT file FROM sources; PRAGMA integrity_check", "train.py; ok");
}

Test(trace, a_range_keeps_the_levels_around_it)
{
    HuskExportOptions options = write_sample_and_choose_log(HUSK_EXPORT_TRACE);
    HuskExportSummary summary = export_with(&options);

    expect_rows("SELECT kind, name, level FROM events",
                "transform|vmap|1; transform|grad|2; transform|vmap|3; call|log|NULL;"
                " dispatch|log|3; dispatch|log|2; dispatch|log|1; kernel|log|NULL");
    expect_as_in_original("SELECT event, role, shape, hex(bytes) FROM operands"
                          " JOIN events ON events.id = event JOIN tensors ON tensors.id = tensor"
                          " JOIN tensor t ON t.id = tensors.id JOIN value ON value.id = t.value"
                          " WHERE name = 'log' AND kind = 'kernel'");
    cr_expect_eq(summary.events, 8);
    cr_expect_eq(summary.tensors, 8);
    cr_expect_eq(summary.values, 2);
    cr_expect_eq(summary.sources, 1);
}

Test(trace, no_range_leaves_a_dangling_id)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 24; round++) {
        if (round == 0)
            sample_per_sample(TRACE, HUSK_KEEP_ALL);
        if (round == 16)
            sample_tangents(TRACE);

        int count = (int)scratch_sql(TRACE, "SELECT count(*) FROM event");
        int first = g_rand_int_range(random, 1, count + 1);
        int last = g_rand_int_range(random, first, count + 1);

        cr_expect_geq(export_as(HUSK_EXPORT_TRACE, first, last).events, last - first + 1);
        expect_nothing_dangles();
    }
}

Test(trace, a_range_keeps_the_tangents_of_its_tensors)
{
    sample_tangents(TRACE);
    HuskId call = scratch_sql(TRACE, "SELECT min(id) FROM events WHERE name = 'sin'");
    export_as(HUSK_EXPORT_TRACE, call, call);

    expect_rows("SELECT kind FROM links", "tangent; tangent");
}

Test(trace, without_bytes_a_view_gets_statistics_of_its_own)
{
    static const int64_t elements[] = {5, 6, 7, 800};
    HuskStorageMemo memo = {0};

    toy_start(TRACE, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    for (int64_t length = 4; length >= 2; length -= 2)
        husk_writer_plain(toy_writer(), &(HuskWriteTensor){"int64", 1, &length, 0},
                          &(HuskWriteMemory){"cpu", (int64_t[]){1}, 0, 4, elements, &memo});
    toy_finish();
    export_as(HUSK_EXPORT_TRACE, .values = HUSK_KEEP_STATS);

    expect_rows("SELECT min, max FROM tensors", "5|800; 5|6");
    expect_rows("SELECT absent, bytes FROM value", "export|NULL; export|NULL");
    expect_rows("SELECT value FROM info WHERE key = 'values'", "stats");
}

Test(trace, does_not_claim_values_that_were_never_recorded)
{
    sample_per_sample(TRACE, HUSK_KEEP_STATS);
    export_as(HUSK_EXPORT_TRACE);

    expect_rows("SELECT value FROM info WHERE key = 'values'; SELECT DISTINCT absent FROM value",
                "stats; stats");
}

Test(trace, a_large_value_arrives_whole)
{
    toy_start(TRACE, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_cos(toy_tensor(NULL, 700, 1000));
    toy_finish();
    export_as(HUSK_EXPORT_TRACE);

    g_autofree char *sql =
        g_strdup_printf("ATTACH '%s' AS original; SELECT sum(length(bytes)) FROM value_part"
                        " JOIN original.value_part USING (value, position, bytes) GROUP BY value",
                        TRACE);
    expect_rows(sql, "2800000; 2800000");
}

Test(trace, stores_the_view_to_open_in)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
    export_as(HUSK_EXPORT_TRACE, .cursor = 16, .lanes = {3, 1}, .n_lanes = 2);

    expect_rows("SELECT value FROM info WHERE key IN ('cursor', 'lanes') ORDER BY key",
                "16; [3,1]");
}

Test(trace, a_recording_in_progress_becomes_one_file_that_says_so)
{
    toy_start(TRACE, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_push_grad("f");
    while (!g_str_equal(inspect_sql(TRACE, "SELECT count(*) FROM event"), "1"))
        g_usleep(2000);
    export_as(HUSK_EXPORT_TRACE);
    toy_finish();

    expect_rows("SELECT name, last FROM events; SELECT value FROM info WHERE key = 'state';"
                "PRAGMA journal_mode",
                "grad|NULL; recording; delete");
}

Test(trace, takes_no_table_or_trigger_of_a_stranger)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
    scratch_sql(TRACE, "CREATE TABLE stowaway AS SELECT 'stowaway';"
                       "CREATE TRIGGER trap AFTER INSERT ON event BEGIN SELECT 'stowaway'; END");
    export_as(HUSK_EXPORT_TRACE);

    cr_expect_not(inspect_holds(OUTPUT, "stowaway", strlen("stowaway")));
}

Test(trace, a_fused_kernel_takes_its_programs_and_their_frames_along)
{
    sample_attention(TRACE, HUSK_KEEP_ALL);
    export_as(HUSK_EXPORT_TRACE, .first = SAMPLE_KERNEL, .last = SAMPLE_KERNEL, .no_source = true);
    expect_as_in_original("SELECT * FROM attentions WHERE event = 7; SELECT * FROM programs;"
                          "SELECT program, position, kind, name, dtype, operands, number, line"
                          " FROM program_steps");
    expect_rows("SELECT count(*) FROM attentions; SELECT * FROM sources", "1; attend.py|NULL");
    expect_nothing_dangles();

    export_as(HUSK_EXPORT_TRACE, .first = SAMPLE_OTHER_CALL, .last = SAMPLE_OTHER_CALL);
    expect_rows("SELECT event FROM attentions UNION SELECT id FROM programs"
                " UNION SELECT program FROM program_steps",
                "");
}

Test(trace, measures_views_of_every_dtype_and_keeps_what_has_only_metadata)
{
    sample_dtypes(TRACE, HUSK_KEEP_ALL);
    export_as(HUSK_EXPORT_TRACE, .values = HUSK_KEEP_STATS);

    cr_expect_str_eq(inspect_sql(OUTPUT, "SELECT min, max, nans FROM tensors WHERE id = 4"),
                     "5.0|10.0|0");
    cr_expect_str_eq(
        inspect_sql(OUTPUT, "SELECT min, max = 18446744073709551615.0 FROM tensors WHERE id = 9"),
        "1|1");
    cr_expect_str_eq(
        inspect_sql(OUTPUT, "SELECT shape, strides, device FROM tensors WHERE id = 13"),
        "[2,-1,8]|NULL|cpu (nested)");
}
