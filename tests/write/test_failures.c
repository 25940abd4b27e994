/* Each of SQLite's system calls fails in turn, once or from then on. */
#include <errno.h>
#include <glib/gstdio.h>
#include <sqlite3.h>
#include <stdatomic.h>

#include "tests/write/fixture.h"

TestSuite(failures, .fini = scratch_remove, .timeout = 60);

static atomic_int calls_left;
static bool keeps_failing;
static sqlite3_syscall_ptr original;

/* None of the calls has more than four arguments, and each fails with -1. */
static long stand_in(long a, long b, long c, long d)
{
    int left = --calls_left;

    if (left > 0 || (left < 0 && !keeps_failing))
        return ((long (*)(long, long, long, long))original)(a, b, c, d);
    errno = ENOSPC;
    return -1;
}

static bool record_three_calls(HuskWriterError *error)
{
    static float elements[400000];
    int64_t length = G_N_ELEMENTS(elements);

    writer = husk_writer_open(TRACE, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET, error);
    for (int i = 0; writer && i < 3; i++) {
        HuskWriteMemory memory = {"cpu", &(int64_t){1}, 0, length, elements, &(HuskStorageMemo){0}};
        HuskId call = begin_call("zeros");
        HuskId tensor =
            i == 1 ? husk_writer_plain(writer, &(HuskWriteTensor){"float32", 1, &length, call},
                                       &memory)
                   : 0;

        husk_writer_end(writer, &tensor, 1);
    }
    return writer && husk_writer_close(writer, error);
}

/* Returns whether the failure was reached. */
static bool fail_at(const char *name, int number)
{
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    HuskWriterError error = {0};

    g_remove(TRACE);
    original = system->xGetSystemCall(system, name);
    cr_assert_not_null(original, "%s", name);
    calls_left = number;
    system->xSetSystemCall(system, name, (sqlite3_syscall_ptr)stand_in);
    bool is_whole = record_three_calls(&error);
    system->xSetSystemCall(system, name, original);

    if (is_whole)
        expect_rows("SELECT count(*) FROM events; SELECT count(*) FROM value_part;"
                    "SELECT value FROM info WHERE key = 'state'",
                    "3; 2; complete");
    else
        cr_expect(strstr(error.text, TRACE), "%s %d: %s", name, number, error.text);
    if (writer || g_file_test(TRACE, G_FILE_TEST_EXISTS))
        expect_rows("PRAGMA integrity_check; SELECT count(*) = ifnull(max(id), 0) FROM event",
                    "ok; 1");
    return calls_left <= 0;
}

Test(failures, are_reported_and_leave_a_sound_trace_or_none)
{
    static const char *const names[] = {"open",     "fstat",     "pread64",
                                        "pwrite64", "ftruncate", "unlink"};

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(names); i++) {
        int number = 1;

        keeps_failing = i % 2;
        while (fail_at(names[i / 2], number))
            number += 1 + number / 8;
        cr_expect_gt(number, 1, "SQLite never called %s", names[i / 2]);
    }
}
