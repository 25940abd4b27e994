#include <sqlite3.h>

#include "tests/export/fixture.h"

TestSuite(perfetto, .fini = scratch_remove);

/* Runs @sql on the trace, beside a table `slices` that SQLite parses from the export. */
static const char *query(const char *sql)
{
    char *script = sqlite3_mprintf(
        "CREATE TEMP TABLE slices AS SELECT value ->> 'name' AS name, value ->> 'cat' AS cat,"
        " value ->> 'ts' AS ts, value ->> 'dur' AS dur, value ->> 'tid' AS tid,"
        " value -> 'args' AS args FROM json_each(%Q, '$.traceEvents') WHERE value ->> 'ph' = 'X'; "
        "%s",
        inspect_text(OUTPUT), sql);
    const char *rows = inspect_sql(TRACE, script);

    sqlite3_free(script);
    return rows;
}

Test(perfetto, has_a_slice_per_event_that_spans_its_descendants)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
    export_as(HUSK_EXPORT_PERFETTO);

    cr_expect_str_eq(query("SELECT ts, ts + dur - 1, cat, args ->> 'line' FROM slices"),
                     inspect_sql(TRACE, "SELECT id, last, kind, line FROM events"));
}

Test(perfetto, a_range_lies_inside_its_levels)
{
    HuskExportOptions options = write_sample_and_choose_log(HUSK_EXPORT_PERFETTO);

    cr_expect_eq(export_with(&options).events, 8);
    cr_expect_str_eq(query("SELECT name FROM slices"),
                     "vmap 1: vmap(grad(loss)); grad 2: grad(loss); vmap 3: vmap(head); log;"
                     " vmap 3: log; grad 2: log; vmap 1: log; kernel: log");
    cr_expect_str_eq(query("SELECT count(DISTINCT ts + dur) FROM slices"), "1");
    cr_expect_str_eq(query("SELECT args ->> 'holds' FROM slices WHERE name = 'log'"), "NaN, Inf");
}

static void *record_odd_call(void *name)
{
    husk_writer_begin(toy_writer(), &(HuskWriteEvent){.kind = HUSK_EVENT_CALL, .name = name});
    return NULL;
}

Test(perfetto, keeps_threads_apart_and_any_name_as_text)
{
    toy_start(TRACE, HUSK_KEEP_ALL, 0);
    record_odd_call("a\"}\\é");
    g_thread_join(g_thread_new(NULL, record_odd_call, "b\n"));
    toy_finish();
    export_as(HUSK_EXPORT_PERFETTO);

    cr_expect_str_eq(query("SELECT tid, ts, name FROM slices"), "1|1|a\"}\\é; 2|1|b\\n");
}

Test(perfetto, names_other_dtypes_and_unknown_sizes)
{
    sample_dtypes(TRACE, HUSK_KEEP_ALL);
    export_as(HUSK_EXPORT_PERFETTO);
    expect_contains(inspect_text(OUTPUT), "bf16[2, 3]");
    expect_contains(inspect_text(OUTPUT), "f32[2, ?, 8]");
}
