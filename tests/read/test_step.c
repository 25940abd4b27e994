/* Steps, breakpoints, find and the history. */
#include "recorder/read/cursor.h"
#include "tests/read/fixture.h"

static HuskCursor *cursor;

static void start_cursor(void)
{
    husk_cursor_free(cursor);
    cursor = husk_cursor_new(trace);
}

static void start(void)
{
    fixture_open_per_sample();
    start_cursor();
}

static void end(void)
{
    g_clear_pointer(&cursor, husk_cursor_free);
    fixture_end();
}

TestSuite(step, .init = start, .fini = end);

static HuskId land(HuskId from, HuskStep step, HuskDirection direction)
{
    return husk_step(trace, from, step, direction, &cursor->stops);
}

/* Every stop that repeating one step comes to. */
static const char *repeat(HuskId from, HuskStep step, HuskDirection direction)
{
    GArray *stops = g_array_new(FALSE, FALSE, sizeof(HuskId));

    while ((from = land(from, step, direction)))
        g_array_append_val(stops, from);
    return ids_as_text(stops);
}

Test(step, a_run_stops_at_findings_between_breakpoints)
{
    cursor->stops.findings = g_array_new(FALSE, FALSE, sizeof(HuskId));
    g_array_append_vals(cursor->stops.findings, (HuskId[]){HALVE, MUL}, 2);
    cr_expect_str_eq(repeat(1, HUSK_STEP_RUN, HUSK_FORWARDS), "7 27 62");
    husk_cursor_toggle_breakpoint(cursor, &(HuskBreakpoint){HUSK_BREAK_AT_OP, .name = "log"});
    cr_expect_str_eq(repeat(HALVE + 1, HUSK_STEP_RUN, HUSK_BACKWARDS), "27 16 7 1");
}

static const char *find_all(HuskId from, const char *text, HuskDirection direction)
{
    GArray *stops = g_array_new(FALSE, FALSE, sizeof(HuskId));

    while ((from = husk_step_find(trace, from, text, direction, &cursor->stops)))
        g_array_append_val(stops, from);
    return ids_as_text(stops);
}

static bool toggle(const char *place)
{
    HuskBreakpoint breakpoint;

    cr_assert(husk_breakpoint_parse(&breakpoint, trace, place, NULL));
    return husk_cursor_toggle_breakpoint(cursor, &breakpoint);
}

Test(step, into_and_back_return_to_the_same_stop_under_any_filter)
{
    for (int level = 0; level <= 3; level++) {
        g_autofree char *count =
            g_strdup_printf("SELECT count(*) FROM events WHERE %d IN (0, level)", level);
        int64_t n_stops = 1;

        cursor->event = OUTER_VMAP;
        cr_assert(husk_cursor_filter(cursor, level));
        for (HuskId here = cursor->event, next; (next = land(here, HUSK_STEP_INTO, HUSK_FORWARDS));
             here = next, n_stops++)
            cr_expect_eq(land(next, HUSK_STEP_INTO, HUSK_BACKWARDS), here);
        cr_expect_eq(n_stops, scratch_sql(fixture_path(), count));
    }
}

Test(step, over_lands_on_the_nearest_event_that_is_no_deeper)
{
    int depth[LAST_EVENT + 1] = {0};

    for (HuskId id = 1; id <= LAST_EVENT; id++)
        depth[id] = depth[event_at(id).parent] + 1;
    for (HuskId id = 1; id <= LAST_EVENT; id++) {
        for (HuskDirection direction = HUSK_BACKWARDS; direction <= HUSK_FORWARDS; direction += 2) {
            HuskId wanted = id + direction;

            while (wanted <= LAST_EVENT && depth[wanted] > depth[id])
                wanted += direction;
            cr_expect_eq(land(id, HUSK_STEP_OVER, direction), wanted <= LAST_EVENT ? wanted : 0,
                         "from %d", (int)id);
        }
    }
}

Test(step, out_leaves_the_parent_at_either_end)
{
    cr_expect_str_eq(repeat(LOG_KERNEL, HUSK_STEP_OUT, HUSK_BACKWARDS), "19 18 17 16 5 3 1");
    cr_expect_str_eq(repeat(LOG_KERNEL, HUSK_STEP_OUT, HUSK_FORWARDS), "21 27 62");
}

Test(step, line_stops_once_on_each_line_forwards_and_in_the_backward_pass)
{
    cr_expect_str_eq(repeat(1, HUSK_STEP_LINE, HUSK_FORWARDS), "5 7 16 21 27 35 45 50 56");
    cr_expect_str_eq(repeat(LAST_EVENT, HUSK_STEP_LINE, HUSK_BACKWARDS),
                     "56 50 45 35 27 21 16 7 5 1");
    cr_expect_eq(land(LOG_AT_1, HUSK_STEP_LINE, HUSK_FORWARDS), SUM);
}

Test(step, line_stops_at_each_turn_of_a_loop_of_one_line)
{
    toy_start(scratch_path("loop.husk"), HUSK_KEEP_NONE, 0);
    toy_source("loop.py", NULL);
    toy_line("<module>", 9, NULL);
    toy_push_grad("f");
    Toy *x = toy_wrap_tracked("x", toy_tensor_of(0, NULL, NULL));
    for (int turn = 0; turn < 3; turn++) {
        toy_line("f", 2, NULL);
        x = toy_scale(x, 2);
        toy_line("f", 2, "x");
        x = toy_scale(x, 3);
    }
    toy_pop(x);
    toy_finish();
    husk_trace_free(trace);
    trace = husk_trace_open(scratch_path("loop.husk"), NULL);

    /* An op is three events here, and a backward node four. */
    cr_expect_str_eq(repeat(1, HUSK_STEP_LINE, HUSK_FORWARDS), "3 9 15 21 29 37");
}

Test(step, run_goes_to_either_end_without_breakpoints)
{
    cr_expect_str_eq(repeat(LOG, HUSK_STEP_RUN, HUSK_FORWARDS), "62");
    cr_expect_str_eq(repeat(LOG, HUSK_STEP_RUN, HUSK_BACKWARDS), "1");
}

Test(step, run_stops_at_a_line_and_at_its_backward_node)
{
    cr_expect(toggle("train.py:6"));
    cr_expect_str_eq(repeat(1, HUSK_STEP_RUN, HUSK_FORWARDS), "16 50 62");
    cr_expect_str_eq(repeat(LAST_EVENT, HUSK_STEP_RUN, HUSK_BACKWARDS), "50 16 1");
    cr_expect_not(toggle(" work/train.py:6 "));
    cr_expect_str_eq(repeat(1, HUSK_STEP_RUN, HUSK_FORWARDS), "62");
}

Test(step, run_stops_once_at_an_op_on_its_way_down)
{
    toggle("sum");
    cr_expect_str_eq(repeat(1, HUSK_STEP_RUN, HUSK_FORWARDS), "21 31 35 45 62");
}

Test(step, run_stops_where_a_level_opens_and_at_its_dispatches)
{
    toggle("level 3");
    cr_expect_str_eq(repeat(1, HUSK_STEP_RUN, HUSK_FORWARDS), "5 8 17 22 62");
}

Test(step, run_stops_at_an_error_that_was_caught)
{
    toy_start(scratch_path("caught.husk"), HUSK_KEEP_NONE, 0);
    toy_sin(toy_tensor(NULL, 2));
    HuskId caught =
        husk_writer_begin(toy_writer(), &(HuskWriteEvent){HUSK_EVENT_ERROR, .name = "ValueError"});
    husk_writer_error(toy_writer(), caught, &(HuskWriteError){.message = "no"});
    husk_writer_end(toy_writer(), NULL, 0);
    toy_cos(toy_tensor(NULL, 2));
    toy_finish();
    husk_trace_free(trace);
    trace = husk_trace_open(scratch_path("caught.husk"), NULL);

    cr_expect_str_eq(repeat(1, HUSK_STEP_RUN, HUSK_FORWARDS), "3 5");
    toggle("cos");
    cr_expect_str_eq(repeat(5, HUSK_STEP_RUN, HUSK_BACKWARDS), "4 3 1");
}

Test(step, refuses_a_breakpoint_that_could_never_hit)
{
    static const char *const refusals[][2] = {
        {"train.py:8", "no op ran on line '8'"},
        {"train.py:x", "no op ran on line 'x'"},
        {"test.py:6", "no source file 'test.py'"},
        {"level 4", "no level '4'"},
        {"tanh", "no op 'tanh'"},
        {"", "no op ''"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        HuskBreakpoint breakpoint;
        GError *error = NULL;

        cr_expect_not(husk_breakpoint_parse(&breakpoint, trace, refusals[i][0], &error));
        expect_error(&error, HUSK_TRACE_ERROR_NOT_FOUND, refusals[i][1]);
    }
}

Test(step, a_filter_shows_the_program_as_one_level_sees_it)
{
    cursor->event = LOG_KERNEL;
    cr_assert(husk_cursor_filter(cursor, 3));
    cr_expect_eq(cursor->event, LOG_AT_3);
    cr_expect_str_eq(repeat(INNER_VMAP, HUSK_STEP_INTO, HUSK_FORWARDS), "6 8 17 22 26");
    cr_expect_str_eq(repeat(INNER_VMAP, HUSK_STEP_LINE, HUSK_FORWARDS), "8 17 22");
    cr_expect_str_eq(repeat(UNWRAP_OUT, HUSK_STEP_OVER, HUSK_BACKWARDS), "22 17 8 6 5");
    cr_expect_str_eq(repeat(LOG_AT_3, HUSK_STEP_OUT, HUSK_BACKWARDS), "5");

    cr_expect_not(husk_cursor_filter(cursor, 4));
    cr_expect_eq(cursor->stops.level, 3);
}

Test(step, finds_ops_variables_and_places)
{
    cr_expect_str_eq(find_all(1, "LOG", HUSK_FORWARDS), "16 50");
    cr_expect_str_eq(find_all(LAST_EVENT, "log", HUSK_BACKWARDS), "50 16");
    cr_expect_str_eq(find_all(1, "z", HUSK_FORWARDS), "16");
    cr_expect_str_eq(find_all(1, "ws", HUSK_FORWARDS), "4");
    cr_expect_str_eq(find_all(1, "train.py:11", HUSK_FORWARDS), "27 35");
    cr_expect_str_eq(find_all(1, "other.py:11", HUSK_FORWARDS), "");
    cr_expect_str_eq(find_all(1, "%", HUSK_FORWARDS), "");
}

Test(step, jumps_enter_the_history_and_steps_do_not)
{
    cr_assert(husk_cursor_jump(cursor, LOG));
    cr_assert(husk_cursor_step(cursor, HUSK_STEP_OVER, HUSK_FORWARDS));
    cr_assert(husk_cursor_jump(cursor, TOTAL));
    cr_expect_not(husk_cursor_jump(cursor, 999));

    cr_assert(husk_cursor_history(cursor, HUSK_BACKWARDS));
    cr_expect_eq(cursor->event, SUM);
    cr_assert(husk_cursor_history(cursor, HUSK_BACKWARDS));
    cr_expect_eq(cursor->event, OUTER_VMAP);
    cr_expect_not(husk_cursor_history(cursor, HUSK_BACKWARDS));

    cr_assert(husk_cursor_history(cursor, HUSK_FORWARDS));
    cr_expect_eq(cursor->event, SUM);
    cr_assert(husk_cursor_jump(cursor, MUL));
    cr_expect_not(husk_cursor_history(cursor, HUSK_FORWARDS));
}

Test(step, keeps_the_chosen_lanes)
{
    cursor->lanes.index[1] = 3;
    cr_assert(husk_cursor_step(cursor, HUSK_STEP_RUN, HUSK_FORWARDS));
    cr_assert(husk_cursor_filter(cursor, 2));
    cr_expect_eq(cursor->lanes.index[1], 3);
}

Test(step, crosses_gaps_in_the_ids)
{
    fixture_open_edited("DELETE FROM event WHERE id BETWEEN 16 AND 20");
    cr_expect_eq(land(MUL, HUSK_STEP_OVER, HUSK_FORWARDS), SUM);
    cr_expect_eq(land(SUM, HUSK_STEP_OVER, HUSK_BACKWARDS), MUL);
    cr_expect_eq(land(SUM, HUSK_STEP_INTO, HUSK_BACKWARDS), LOG - 1);
}

Test(step, a_cancelled_run_goes_nowhere)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GError) error = NULL;

    g_clear_pointer(&trace, husk_trace_free);
    sample_long_run(fixture_path(), 20000, 2);
    fixture_open();
    start_cursor();
    toggle("cos");
    husk_trace_set_cancellable(trace, cancellable);
    g_cancellable_cancel(cancellable);

    cr_expect_not(husk_cursor_step(cursor, HUSK_STEP_RUN, HUSK_FORWARDS));
    cr_expect_not(husk_trace_check(trace, &error));
    cr_expect(g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED));

    husk_trace_set_cancellable(trace, NULL);
    cr_assert(husk_cursor_step(cursor, HUSK_STEP_RUN, HUSK_FORWARDS));
    cr_expect_str_eq(event_at(cursor->event).name, "cos");
}
