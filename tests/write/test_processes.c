/* Threads, forks and sudden ends. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/write/fixture.h"

TestSuite(processes, .fini = scratch_remove, .timeout = 60);

static void *record_pairs(void *name)
{
    for (int i = 0; i < 5000; i++) {
        begin_call(name);
        begin_call(name);
        end_call();
        end_call();
    }
    return NULL;
}

static void *leave_one_open(void *name)
{
    begin_call(name);
    return NULL;
}

static int wait_for(pid_t child)
{
    int status = 0;

    cr_assert_eq(waitpid(child, &status, 0), child);
    return status;
}

Test(processes, each_thread_has_a_tree_of_its_own)
{
    start_default();
    GThread *first = g_thread_new(NULL, record_pairs, "first");
    GThread *second = g_thread_new(NULL, record_pairs, "second");
    record_pairs("main");
    g_thread_join(first);
    g_thread_join(second);
    finish();

    expect_rows("SELECT count(DISTINCT name), min(id), max(id), sum(parent = id - 1 AND last = id),"
                " sum(parent IS NULL AND last = id + 1) FROM events GROUP BY thread",
                "1|1|10000|5000|5000; 1|10000000001|10000010000|5000|5000;"
                " 1|20000000001|20000010000|5000|5000");
    expect_rows("SELECT name FROM events WHERE id = 1", "main");
}

Test(processes, a_new_thread_does_not_continue_one_that_has_exited)
{
    start_default();
    g_thread_join(g_thread_new(NULL, leave_one_open, "first"));
    g_thread_join(g_thread_new(NULL, leave_one_open, "second"));
    finish();

    expect_rows("SELECT thread, name, parent, last = id FROM events",
                "1|first|NULL|1; 2|second|NULL|1");
}

Test(processes, a_forked_child_leaves_the_trace_to_its_parent)
{
    HuskWriterError error;

    start_default();
    begin_call("parent");

    pid_t child = fork();
    if (child == 0) {
        bool ignored = begin_call("child") == 0 && husk_writer_close(writer, &error);
        bool refused = !husk_writer_open(TRACE, HUSK_KEEP_ALL, 0, &error);

        _exit(ignored && refused ? 0 : 1);
    }
    cr_expect_eq(wait_for(child), 0);
    begin_call("later");
    finish();

    expect_rows("SELECT name FROM events; PRAGMA integrity_check", "parent; later; ok");
}

Test(processes, a_child_that_outlives_the_recording_does_not_block_the_next)
{
    int started[2];
    char byte = 0;

    cr_assert_eq(pipe(started), 0);
    start_default();

    pid_t child = fork();
    if (child == 0) {
        if (write(started[1], &byte, 1) == 1)
            pause();
        _exit(1);
    }
    cr_assert_eq(read(started[0], &byte, 1), 1);
    finish();
    record_one_call("next");
    kill(child, SIGKILL);
    wait_for(child);

    expect_rows("SELECT name FROM events", "next");
}

static void record_until_killed(void)
{
    const char *path = TRACE;
    int started[2];
    char byte = 0;

    cr_assert_eq(pipe(started), 0);
    pid_t child = fork();
    if (child == 0) {
        writer = husk_writer_open(path, HUSK_KEEP_ALL, 0, &(HuskWriterError){0});
        begin_call("vmap");
        begin_call("done");
        end_call();
        begin_call("stuck");
        if (write(started[1], &byte, 1) == 1)
            pause();
        _exit(1);
    }
    cr_assert_eq(read(started[0], &byte, 1), 1);
    wait_for_events(3);
    kill(child, SIGKILL);
    wait_for(child);
}

Test(processes, a_killed_program_leaves_a_trace_up_to_the_op_it_was_in)
{
    record_until_killed();

    expect_rows("SELECT name, last FROM events", "vmap|NULL; done|2; stuck|NULL");
    expect_rows("SELECT value FROM info WHERE key = 'state'", "recording");
}

Test(processes, the_log_of_a_killed_run_stays_out_of_the_next)
{
    record_until_killed();
    record_one_call("next");

    expect_rows("SELECT name FROM events; PRAGMA integrity_check", "next; ok");
    cr_expect_str_eq(inspect_folder(scratch_path(".")), "run.husk");
}
