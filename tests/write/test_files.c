#include <glib/gstdio.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/write/fixture.h"

TestSuite(files, .fini = scratch_remove, .timeout = 60);

static void expect_refusal(const char *path, const char *cause)
{
    HuskWriterError error = {0};

    cr_assert_null(husk_writer_open(path, HUSK_KEEP_ALL, 0, &error));
    cr_expect(strstr(error.text, path) && strstr(error.text, cause), "%s", error.text);
}

/* Writes past @size fail, as on a full disk. */
static void limit_file_size(rlim_t size)
{
    struct rlimit limit;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(size, limit.rlim_max);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

Test(files, a_finished_trace_is_one_plain_marked_file)
{
    record_one_call("sin");

    expect_rows("PRAGMA journal_mode; PRAGMA user_version; PRAGMA integrity_check",
                "delete; 1; ok");
    expect_rows("SELECT printf('%x', application_id) FROM pragma_application_id", "4875736b");
    cr_expect_str_eq(inspect_folder(scratch_path(".")), "run.husk");
}

Test(files, an_earlier_trace_is_replaced_and_keeps_its_mode)
{
    GStatBuf status;

    record_one_call("old");
    g_chmod(TRACE, 0600);
    record_one_call("new");

    expect_rows("SELECT name FROM events", "new");
    cr_assert_eq(g_stat(TRACE, &status), 0);
    cr_expect_eq(status.st_mode & ACCESSPERMS, 0600);
}

Test(files, an_empty_file_is_taken)
{
    g_file_set_contents(TRACE, "", 0, NULL);
    record_one_call("sin");

    expect_rows("SELECT name FROM events", "sin");
}

Test(files, a_link_stays_and_its_target_is_written)
{
    cr_assert_eq(symlink("real.husk", TRACE), 0);
    record_one_call("sin");

    cr_expect(g_file_test(TRACE, G_FILE_TEST_IS_SYMLINK));
    cr_expect_str_eq(inspect_sql(scratch_path("real.husk"), "SELECT name FROM events"), "sin");
}

Test(files, what_is_no_trace_is_left_alone)
{
    const char *script = scratch_path("train.py");
    const char *database = scratch_path("notes.db");

    g_file_set_contents(script, "import torch\n", -1, NULL);
    scratch_sql(database, "CREATE TABLE notes AS SELECT 'mine'");
    expect_refusal(script, "not a husk trace");
    expect_refusal(database, "not a husk trace");

    cr_expect_str_eq(inspect_text(script), "import torch\n");
    cr_expect_str_eq(inspect_sql(database, "SELECT * FROM notes"), "mine");
}

Test(files, a_place_that_cannot_hold_a_trace_is_named)
{
    g_mkdir(scratch_path("folder"), 0700);
    mkfifo(scratch_path("pipe"), 0600);

    expect_refusal(scratch_path("folder"), "it is a folder");
    expect_refusal(scratch_path("pipe"), "not a regular file");
    expect_refusal(scratch_path("missing/run.husk"), "folder does not exist");
    cr_expect_str_eq(inspect_folder(scratch_path(".")), "folder pipe");
}

Test(files, a_trace_being_recorded_is_refused)
{
    start_default();
    expect_refusal(TRACE, "another recording");
    begin_call("sin");
    finish();

    expect_rows("SELECT name FROM events", "sin");
}

Test(files, a_recording_that_cannot_start_leaves_all_as_it_was)
{
    record_one_call("old");
    limit_file_size(100000);
    expect_refusal(TRACE, "cannot record");
    expect_refusal(scratch_path("new.husk"), "cannot record");
    limit_file_size(RLIM_INFINITY);

    expect_rows("SELECT name FROM events", "old");
    cr_expect_str_eq(inspect_folder(scratch_path(".")), "run.husk");
}

Test(files, a_full_disk_stops_the_recording_and_keeps_what_was_written)
{
    HuskWriterError error = {0};

    start_default();
    begin_call("first");
    wait_for_events(1);
    limit_file_size(2000000);
    while (begin_call("more"))
        end_call();
    cr_expect_not(husk_writer_close(writer, &error));
    limit_file_size(RLIM_INFINITY);

    cr_expect(strstr(error.text, TRACE), "%s", error.text);
    expect_rows("PRAGMA integrity_check; SELECT name FROM events WHERE id = 1;"
                "SELECT value FROM info WHERE key = 'state'",
                "ok; first; recording");
}

Test(files, a_reader_does_not_keep_the_trace_from_being_finished)
{
    sqlite3 *reader = NULL;

    start_default();
    begin_call("first");
    wait_for_events(1);
    sqlite3_open_v2(TRACE, &reader, SQLITE_OPEN_READONLY, NULL);
    cr_assert_eq(sqlite3_exec(reader, "BEGIN; SELECT * FROM event", NULL, NULL, NULL), SQLITE_OK);
    begin_call("second");
    finish();
    sqlite3_close(reader);

    cr_expect_str_eq(inspect_folder(scratch_path(".")), "run.husk");
    expect_rows("PRAGMA journal_mode; SELECT name FROM events", "delete; first; second");
}

Test(files, a_change_of_folder_does_not_move_the_trace)
{
    HuskWriterError error = {0};

    cr_assert_eq(g_chdir(scratch_path(".")), 0);
    writer = husk_writer_open("file:a b?.husk", HUSK_KEEP_ALL, 0, &error);
    cr_assert_not_null(writer, "%s", error.text);
    cr_assert_eq(g_chdir("/"), 0);
    finish();

    cr_expect_str_eq(inspect_folder(scratch_path(".")), "file:a b?.husk");
}
