/* Opening a trace, and its events and source. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "tests/read/fixture.h"

TestSuite(trace, .fini = fixture_end);

static void expect_refusal(const char *path, HuskTraceError code, const char *words)
{
    GError *error = NULL;

    cr_expect_null(husk_trace_open(path, &error));
    expect_error(&error, code, words);
}

Test(trace, names_why_a_file_is_no_trace)
{
    expect_refusal(scratch_path("absent.husk"), HUSK_TRACE_ERROR_MISSING, "No such file");
    expect_refusal(scratch_path(""), HUSK_TRACE_ERROR_UNREADABLE, "a folder");

    g_file_set_contents(scratch_path("empty"), "", 0, NULL);
    expect_refusal(scratch_path("empty"), HUSK_TRACE_ERROR_NOT_A_TRACE, "not a husk trace");
    g_file_set_contents(scratch_path("train.py"), sample_train_source, -1, NULL);
    expect_refusal(scratch_path("train.py"), HUSK_TRACE_ERROR_NOT_A_TRACE, "train.py is not");
    scratch_sql(scratch_path("other.db"), "CREATE TABLE event (id)");
    expect_refusal(scratch_path("other.db"), HUSK_TRACE_ERROR_NOT_A_TRACE, "not a husk trace");
}

Test(trace, names_both_formats_when_the_file_is_newer)
{
    sample_per_sample(fixture_path(), HUSK_KEEP_ALL);
    scratch_sql(fixture_path(), "PRAGMA user_version = 7");
    expect_refusal(fixture_path(), HUSK_TRACE_ERROR_NEWER_FORMAT, "format 7");
    expect_refusal(fixture_path(), HUSK_TRACE_ERROR_NEWER_FORMAT, "up to 1");
}

Test(trace, calls_a_truncated_file_damaged)
{
    sample_per_sample(fixture_path(), HUSK_KEEP_ALL);
    cr_assert_eq(truncate(fixture_path(), 70000), 0);
    expect_refusal(fixture_path(), HUSK_TRACE_ERROR_DAMAGED, "is damaged");
}

Test(trace, opens_a_name_that_means_something_in_a_uri)
{
    const char *path = scratch_path("café 100%?mode=rw#1.husk");

    sample_per_sample(path, HUSK_KEEP_ALL);
    trace = husk_trace_open(path, NULL);
    cr_assert_not_null(trace);
    cr_expect_str_eq(event_at(LOG).name, "log");
}

Test(trace, leaves_the_file_as_it_was)
{
    g_autofree char *before = NULL;
    g_autofree char *after = NULL;
    gsize size = 0;
    HuskTraceCounts counts;

    sample_per_sample(fixture_path(), HUSK_KEEP_ALL);
    cr_assert(g_file_get_contents(fixture_path(), &before, &size, NULL));
    fixture_open();
    husk_trace_count(trace, &counts);
    g_clear_pointer(&trace, husk_trace_free);
    cr_assert(g_file_get_contents(fixture_path(), &after, NULL, NULL));
    cr_expect_arr_eq(before, after, size);
}

Test(trace, counts_as_sql_does, .init = fixture_open_per_sample)
{
    HuskTraceCounts counts;

    husk_trace_count(trace, &counts);
    cr_expect_eq(counts.events, LAST_EVENT);
    cr_expect_eq(counts.by_kind[HUSK_EVENT_TRANSFORM], 3);
    cr_expect_eq(counts.by_kind[HUSK_EVENT_KERNEL],
                 scratch_sql(fixture_path(), "SELECT count(*) FROM events WHERE kind = 'kernel'"));
    cr_expect_eq(counts.tensors, scratch_sql(fixture_path(), "SELECT count(*) FROM tensors"));
    cr_expect_eq(husk_trace_max_level(trace), 3);
    cr_expect_str_eq(husk_trace_level_transforms(trace, 2), "grad");
    cr_expect_null(husk_trace_level_transforms(trace, 4));
    cr_expect(husk_trace_is_complete(trace));
}

Test(trace, reads_an_event_with_its_call_stack, .init = fixture_open_per_sample)
{
    HuskEvent event = event_at(LOG_AT_2);

    cr_expect_eq(event.kind, HUSK_EVENT_DISPATCH);
    cr_expect_eq(event.parent, LOG_AT_3);
    cr_expect_eq(event.last, LOG_KERNEL);
    cr_expect_eq(event.level, 2);
    cr_expect_str_eq(event.action, "recorded");
    cr_expect_str_eq(husk_frame_basename(event.frame), "train.py");
    cr_expect_str_eq(event.frame->function, "head");
    cr_expect_str_eq(husk_source_line(trace, event.frame->source, event.frame->line),
                     "    z = torch.log(s)");
    cr_expect_eq(husk_frame_get(trace, event.frame->caller)->line, 10);
    cr_expect_null(husk_source_line(trace, event.frame->source, 14));
}

Test(trace, finds_a_source_file_by_whole_components, .init = fixture_open_per_sample)
{
    HuskId source = event_at(LOG).frame->source;

    cr_expect_eq(husk_source_find(trace, "train.py"), source);
    cr_expect_eq(husk_source_find(trace, "work/train.py"), source);
    cr_expect_eq(husk_source_find(trace, "/home/ada/work/train.py"), source);
    cr_expect_eq(husk_source_find(trace, "rain.py"), 0);
}

Test(trace, says_which_events_there_are, .init = fixture_open_per_sample)
{
    GError *error = NULL;
    HuskEvent event;

    cr_expect_not(husk_event_require(trace, 63, &event, &error));
    expect_error(&error, HUSK_TRACE_ERROR_NOT_FOUND, "no event 63; its events are 1 to 62");
}

static bool note_id(const HuskEvent *event, int depth, void *ids)
{
    g_array_append_vals(ids, &event->id, 1);
    return true;
}

static const char *walk(HuskId first, HuskId last, int max_depth)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(HuskId));

    husk_event_walk(trace, (HuskIdRange){first, last}, max_depth, note_id, ids);
    return ids_as_text(ids);
}

Test(trace, walks_down_to_a_depth, .init = fixture_open_per_sample)
{
    cr_expect_str_eq(walk(1, LAST_EVENT, 1), "1");
    cr_expect_str_eq(walk(1, LAST_EVENT, 2), "1 2 3 62");
    cr_expect_str_eq(walk(INNER_VMAP, UNWRAP_OUT, 2), "5 6 7 16 21 26");
    cr_expect_str_eq(walk(LOG, LOG_KERNEL, 0), "16 17 18 19 20");
}

Test(trace, takes_an_open_event_to_the_end)
{
    sample_cut_short(fixture_path());
    fixture_open();

    cr_expect_not(husk_trace_is_complete(trace));
    cr_expect(event_at(GRAD).open);
    cr_expect_eq(event_at(GRAD).last, LOG_KERNEL);
    cr_expect_not(event_at(MUL).open);
}

Test(trace, reads_what_a_running_recording_has_committed)
{
    HuskEvent event;

    toy_start(fixture_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_push_vmap("f", 2);
    fixture_open();
    while (!husk_event_get(trace, 1, &event))
        g_usleep(5000);
    cr_expect(event.open);
    cr_expect_not(husk_trace_is_complete(trace));
    g_clear_pointer(&trace, husk_trace_free);
    toy_finish();
}

static void *run_an_op(void *unused)
{
    return toy_cos(toy_tensor(NULL, 2));
}

Test(trace, keeps_threads_apart)
{
    toy_start(fixture_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_sin(toy_tensor(NULL, 2));
    g_thread_join(g_thread_new("second", run_an_op, NULL));
    toy_sin(toy_tensor(NULL, 2));
    toy_finish();
    fixture_open();

    g_autoptr(GArray) threads = husk_trace_threads(trace);
    cr_assert_eq(threads->len, 2);
    cr_expect_eq(g_array_index(threads, HuskIdRange, 0).last, 4);
    cr_expect_eq(g_array_index(threads, HuskIdRange, 1).first, 10000000001);
    cr_expect_eq(g_array_index(threads, HuskIdRange, 1).last, 10000000002);
}

Test(trace, reads_the_error_that_ended_the_program)
{
    HuskErrorDetails details;

    sample_failure(fixture_path());
    fixture_open();

    HuskEvent error = event_at(husk_event_fatal_error(trace));
    cr_expect_str_eq(error.name, "RuntimeError");
    cr_expect_str_eq(event_at(error.parent).name, "add");
    cr_assert(husk_event_error(trace, error.id, &details));
    cr_expect_str_eq(details.message, "add: shapes [3] and [5] do not broadcast");
    cr_expect_not(husk_event_error(trace, error.parent, &details));
}
