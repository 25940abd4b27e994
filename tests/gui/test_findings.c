/* Findings and element histories. */
#include "gui/panes/banner.h"
#include "gui/panes/finding-pane.h"
#include "gui/panes/history-pane.h"
#include "gui/tensor/tensor-pane.h"
#include "tests/gui/driver.h"

ScenarioSuite(findings);

/* In lane 3 the first x is 0, so the backward pass of log divides by 0 there. */
Scenario(findings, the_banner_leads_to_the_cause_in_its_lane)
{
    GtkWidget *banner = driver_find(HUSK_TYPE_BANNER);

    driver_open_per_sample(AT_MUL);
    expect_text(banner, "non-finite | train.py:6, lane [3,");
    driver_click(look_find_text(banner, "Go to Cause"), 0.5, 0.5);
    cr_expect_str_eq(driver_state()->event.name, "div");
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "0] = inf");
    cr_expect(driver_state()->cursor->lanes.index[1] == 3);
}

Scenario(findings, each_mark_is_a_row_that_moves_the_cursor_and_text_stays_text)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_FINDING_PANE);

    sample_per_sample(driver_path(), HUSK_KEEP_ALL);
    scratch_sql(driver_path(), "UPDATE source SET text = replace(text, 'g = ', '<b>&g = ')");
    driver_open(AT_MUL);
    driver_press("alt+0");
    driver_click(look_find_text(pane, "<b>&g = "), 0.5, 0.5);
    expect_cursor(AT_END);
}

Scenario(findings, a_trace_without_values_says_what_it_cannot_tell)
{
    sample_per_sample(driver_path(), HUSK_KEEP_NONE);
    driver_open(0);
    driver_press("alt+0");
    expect_text(driver_find(HUSK_TYPE_FINDING_PANE), "No findings | The trace keeps no values");
}

/* s = xs[1, 2] * ws[0, 2] = -6 * 3 */
Scenario(findings, a_history_moves_the_cursor_and_can_take_the_other_operand)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_HISTORY_PANE);

    driver_open_per_sample(AT_LOG);
    driver_press("alt+6 h");
    expect_text(pane, "log(-18.0)");
    driver_click(look_find_text(pane, "mul(-6.0, 3.0)"), 0.2, 0.5);
    expect_cursor(AT_MUL);
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "2] = -18.0");

    driver_act(pane, "history.follow((uint32 1, 0))");
    expect_text(pane, "wrap x");
    driver_act(pane, "history.follow((uint32 1, 1))");
    expect_text(pane, "wrap ws");
    driver_press("alt+5 Escape");
    cr_expect(!gtk_widget_get_visible(pane));
}

Scenario(findings, a_search_can_be_stopped_and_started_again)
{
    GtkWidget *pane = driver_find(HUSK_TYPE_FINDING_PANE);

    driver_open_per_sample(AT_MUL);
    gtk_widget_activate_action(driver_window(), "win.analyse", NULL);
    driver_act(driver_window(), "win.stop-analysis");
    driver_press("alt+0");
    expect_text(pane, "The search was stopped");
    driver_click(look_find_text(pane, "Search Again"), 0.5, 0.5);
    expect_text(pane, "non-finite");
}
