/* A trace that is still being written. */
#include "recorder/read/follow.h"
#include "recorder/read/outline.h"
#include "tests/read/fixture.h"

TestSuite(follow, .fini = fixture_end);

static void grow_to(HuskId last)
{
    HuskEvent event;

    sample_run_per_sample();
    while (!husk_event_get(trace, last, &event) || event_at(last - LAST_EVENT + 1).open)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    cr_expect(husk_follow_refresh(trace));
}

static void open_while_recording(void)
{
    toy_start(fixture_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_source("train.py", sample_train_source);
    fixture_open();
    grow_to(LAST_EVENT);
}

Test(follow, moves_to_the_file_that_the_writer_folds_and_no_further)
{
    open_while_recording();
    cr_expect(husk_follow_state(trace) == HUSK_RECORDING_RUNNING);
    toy_finish();
    cr_expect(husk_follow_state(trace) == HUSK_RECORDING_COMPLETE);
    cr_expect(husk_follow_is_current(trace));
    cr_expect_str_eq(event_at(LOG).name, "log");

    sample_failure(fixture_path());
    cr_expect(!husk_follow_is_current(trace));
}

Test(follow, tells_a_recording_that_was_cut_short_from_one_that_runs)
{
    sample_cut_short(fixture_path());
    fixture_open();
    cr_expect(husk_follow_state(trace) == HUSK_RECORDING_CUT_SHORT);
}

static void note_change(guint position, guint removed, guint added, void *log)
{
    g_string_append_printf(log, "%u-%u+%u ", position, removed, added);
}

/* The outer vmap has three children: a wrap, grad and an unwrap. */
Test(follow, an_outline_reports_only_the_rows_that_come_and_go)
{
    g_autoptr(GString) log = g_string_new(NULL);

    open_while_recording();

    g_autoptr(HuskOutline) outline = husk_outline_new(trace, 0, note_change, log);
    husk_outline_expand(outline, 0);
    grow_to(LAST_EVENT + LAST_EVENT);
    husk_outline_refresh(outline);
    scratch_sql(fixture_path(), "DELETE FROM event WHERE id <= 62");
    cr_expect(husk_follow_refresh(trace));
    husk_outline_refresh(outline);
    cr_expect_str_eq(log->str, "1-0+3 4-0+1 0-4+0 ");
    toy_finish();
}
