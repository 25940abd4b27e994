/* The window that compares two runs. */
#include "gui/diff/diff-window.h"
#include "gui/heatmap/heatmap.h"
#include "gui/screenshot.h"
#include "gui/tensor/selector.h"
#include "tests/gui/driver.h"

ScenarioSuite(diff);

/* Compares the per-sample program's trace with a copy that @sql has changed. */
static GtkWidget *compare_with_changed(const char *sql)
{
    const char *other = scratch_path("other.husk");

    driver_open_per_sample(0);
    sample_per_sample(other, HUSK_KEEP_ALL);
    scratch_sql(other, sql);
    driver_choose_file(driver_window(), "win.compare-uri", other);

    GtkWidget *window = driver_dialog();
    cr_assert(HUSK_IS_DIFF_WINDOW(window));
    husk_screenshot_settle(GTK_WINDOW(window));
    return window;
}

Scenario(diff, shows_both_runs_and_their_difference)
{
    /* In the copy, log gives back its input. */
    GtkWidget *window = compare_with_changed("UPDATE event SET out0 = in0 WHERE id = 16");
    g_autoptr(GPtrArray) heatmaps = look_find_all(window, HUSK_TYPE_HEATMAP);

    expect_text(window, "the values from log differ, in lane [0, 0]");
    expect_text(window, "z = torch.log(s)");
    cr_assert(heatmaps->len == 3);

    /* s is 1 * 1 there. */
    husk_heatmap_pick(heatmaps->pdata[0], 0, 0);
    g_signal_emit_by_name(heatmaps->pdata[0], "picked");
    expect_text(window, "A[0, 0, 0] = 0.0 |");
    expect_text(window, "B[0, 0, 0] = 1.0 |");
    expect_text(window, "(A − B)[0, 0, 0] = -1.0");

    husk_selector_step(HUSK_SELECTOR(look_find(window, HUSK_TYPE_SELECTOR)), 1);
    husk_screenshot_settle(GTK_WINDOW(window));
    expect_text(window, "B[1, 0, 0] = 4.0 |");

    g_object_ref(window);
    gtk_widget_activate_action(window, "diff.step", "i", 1);
    gtk_window_destroy(GTK_WINDOW(window));
    g_object_unref(window);
    driver_settle();

    GtkWidget *viewer = driver_dialog();
    cr_assert(HUSK_IS_WINDOW(viewer));
    cr_expect(husk_session_state(husk_window_session(HUSK_WINDOW(viewer)))->event.id == AT_LOG);
    gtk_window_destroy(GTK_WINDOW(viewer));
}

Scenario(diff, says_when_the_runs_agree)
{
    GtkWidget *window = compare_with_changed("UPDATE source SET path = 'renamed.py'");

    expect_text(window, "No Difference");
    gtk_window_destroy(GTK_WINDOW(window));
}

Scenario(diff, names_a_damaged_trace)
{
    GtkWidget *window = compare_with_changed("DELETE FROM tensor");

    expect_text(window, "other.husk is damaged");
    gtk_window_destroy(GTK_WINDOW(window));
}
