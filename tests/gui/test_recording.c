/* The window on what the real engine records. The example's path is in the variable EXAMPLE. */
#include "gui/tensor/tensor-pane.h"
#include "tests/gui/driver.h"
#include "tests/support/command.h"

TestSuite(recording, .init = driver_start, .fini = driver_stop);

static void record_example(const char *values)
{
    CommandResult result =
        run_husk("record", "--values", values, "-o", driver_path(), g_getenv("EXAMPLE"));

    cr_assert(result.status == 0, "%s", result.err);
}

/* The example puts its last centre, of 12, on point 7 of cloud 4. */
Test(recording, the_gradient_leads_to_the_lane_that_went_wrong)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_TENSOR_PANE);

    record_example("all");
    driver_open(0);
    driver_press("ctrl+f");
    driver_enter("squares");
    driver_press("alt+6 d n");
    expect_text(pane, "squares.grad[4, 7, 11] = inf");

    driver_press("d shift+F11");
    expect_text(pane, "In table");

    record_example("stats");
    driver_wait_for_text("Values Not in the Trace");
    expect_text(pane, "In table");
}

Test(recording, no_event_moves_the_panes)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_TENSOR_PANE);

    record_example("all");
    driver_open(1);
    driver_act(pane, "tensor.derivative(2)");

    int width = gtk_widget_get_width(pane);
    int64_t n_events = scratch_sql(driver_path(), "SELECT count(*) FROM event");

    for (HuskId id = 2; id <= n_events; id++) {
        gtk_widget_activate_action(driver_window(), "win.step-into", NULL);
        gtk_test_widget_wait_for_draw(driver_window());
        expect_cursor(id);
        cr_assert(gtk_widget_get_width(pane) == width, "at event %ld", id);
    }
}
