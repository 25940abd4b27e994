/* The window on a trace that is still being written. */
#include "gui/panes/banner.h"
#include "tests/gui/driver.h"

ScenarioSuite(following);

/* Runs the per-sample program once more, and waits until the window has taken that in. */
static void grow_to(const char *count)
{
    sample_run_per_sample();
    while (!look_find_text(driver_window(), count)) {
        husk_session_catch_up(husk_window_session(HUSK_WINDOW(driver_window())));
        driver_settle();
    }
}

static void open_while_recording(void)
{
    toy_start(driver_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_source("/home/ada/work/train.py", sample_train_source);
    cr_assert(driver_open(0));
    expect_text(driver_find(HUSK_TYPE_BANNER), "Still recording | No op has run yet");
    grow_to("62 events");
}

Scenario(following, the_cursor_stays_unless_it_is_at_the_end)
{
    GtkWidget *banner = driver_find(HUSK_TYPE_BANNER);

    open_while_recording();
    driver_act(driver_window(), "win.jump(int64 16)");
    grow_to("124 events");
    expect_cursor(AT_LOG);

    driver_act(banner, "banner.end");
    grow_to("186 events");
    expect_cursor(3 * AT_END);

    toy_finish();
    driver_wait_for_text("Recording complete");
    driver_wait_for_text("non-finite");
    cr_expect(driver_state()->cursor->earlier->len == 2, "it was opened afresh");
    cr_expect(husk_follow_is_current(driver_state()->trace));
}

Scenario(following, a_cursor_whose_event_is_discarded_goes_to_the_first_that_is_left)
{
    open_while_recording();
    grow_to("124 events");
    driver_act(driver_window(), "win.jump(int64 16)");
    scratch_sql(driver_path(), "DELETE FROM event WHERE id <= 62");
    driver_wait_for_text("62 events");
    expect_cursor(AT_END + 1);
    driver_press("alt+Left F11");
    expect_cursor(AT_END + 2);
    toy_finish();
}
