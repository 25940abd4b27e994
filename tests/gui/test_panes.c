#include "gui/panes/source-pane.h"
#include "gui/panes/source-view.h"
#include "gui/panes/sql-pane.h"
#include "gui/panes/stack-pane.h"
#include "gui/timeline/timeline.h"
#include "gui/widgets/palette.h"
#include "tests/gui/driver.h"

ScenarioSuite(panes);

Scenario(panes, the_stack_shows_an_op_at_each_level)
{
    driver_open_per_sample(AT_LOG + 1);

    GtkWidget *stack = driver_find(HUSK_TYPE_STACK_PANE);
    GtkWidget *reached =
        gtk_widget_get_ancestor(look_find_text(stack, "vmap 3"), GTK_TYPE_LIST_BOX_ROW);
    GtkWidget *ahead =
        gtk_widget_get_ancestor(look_find_text(stack, "kernel"), GTK_TYPE_LIST_BOX_ROW);

    expect_text(stack, "vmap 3 | line 10 | log(f32[3]) → f32[3] | Batching rule");
    expect_text(stack, "grad 2 | line 13 | log(f32[2, 3]) → f32[2, 3] | Records");
    expect_text(stack, "kernel | log(f32[4, 2, 3])");
    cr_expect(!gtk_widget_has_css_class(reached, "not-reached"));
    cr_expect(gtk_widget_has_css_class(ahead, "not-reached"));

    driver_click(ahead, 0.5, 0.5);
    expect_cursor(AT_LOG_KERNEL);
    driver_act(driver_window(), "win.jump(int64 7)");
    expect_text(stack, "sends down expand, mul");
}

Scenario(panes, the_source_shows_each_frame_and_takes_breakpoints)
{
    driver_open_per_sample(AT_LOG);

    GtkWidget *source = driver_find(HUSK_TYPE_SOURCE_PANE);
    GtkWidget *view = driver_find(HUSK_TYPE_SOURCE_VIEW);
    const GArray *breakpoints = driver_state()->cursor->stops.breakpoints;

    expect_text(source, "train.py | <module> | ›  loss | ›  head");
    cr_expect(driver_state()->line == 6);
    driver_click(look_find_text(source, "loss"), 0.5, 0.5);
    cr_expect(driver_state()->line == 10);

    cr_expect(look_count_pixels(view, husk_palette_error()) == 0);
    driver_click(view, 0.03, 0.04);
    cr_assert(breakpoints->len == 1);
    cr_expect(g_array_index(breakpoints, HuskBreakpoint, 0).line == 1);
    cr_expect(look_count_pixels(view, husk_palette_error()) > 0);
}

Scenario(panes, the_timeline_seeks_by_pointer_and_by_key)
{
    driver_open_per_sample(0);

    GtkWidget *timeline = driver_find(HUSK_TYPE_TIMELINE_PANE);

    cr_expect(look_count_pixels(timeline, husk_palette_non_finite()) > 0);
    driver_click(timeline, 0.99, 0.5);
    expect_cursor(AT_END);
    driver_press("Left");
    expect_cursor(AT_END - 1);
    driver_press("plus plus Home");
    cr_expect(driver_state()->event.id > AT_VMAP_1, "zoomed in, Home goes back one screen");
    driver_press("0 Home");
    expect_cursor(AT_VMAP_1);
}

static void run_query(const char *sql)
{
    GtkWidget *editor = look_find(driver_find(HUSK_TYPE_SQL_PANE), GTK_TYPE_TEXT_VIEW);

    gtk_text_buffer_set_text(gtk_text_view_get_buffer(GTK_TEXT_VIEW(editor)), sql, -1);
    driver_press("alt+3 ctrl+Return");
}

Scenario(panes, a_row_of_a_query_leads_to_its_event)
{
    GtkWidget *sql = driver_find(HUSK_TYPE_SQL_PANE);

    driver_open_per_sample(0);
    run_query("SELECT id, '<i>' || name FROM events WHERE kind = 'kernel' AND name = 'log'");
    expect_text(sql, "1 row.");
    driver_click(look_find_text(sql, "<i>log"), 0.5, 0.5);
    expect_cursor(AT_LOG_KERNEL);

    run_query("SELECT nothing_here FROM events");
    expect_text(sql, "no such column: nothing_here");
    run_query("DELETE FROM event");
    cr_expect(scratch_sql(driver_path(), "SELECT count(*) FROM event") == AT_END);
}

Scenario(panes, an_endless_query_can_be_stopped)
{
    GtkWidget *sql = driver_find(HUSK_TYPE_SQL_PANE);
    GtkWidget *editor = look_find(sql, GTK_TYPE_TEXT_VIEW);

    driver_open_per_sample(0);
    driver_act(driver_window(), "win.focus::sql");
    gtk_text_buffer_set_text(gtk_text_view_get_buffer(GTK_TEXT_VIEW(editor)),
                             "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
                             " SELECT count(*) FROM n",
                             -1);
    gtk_widget_activate_action(sql, "sql.run", NULL);
    expect_text(sql, "Running… | Stop");
    driver_act(sql, "sql.run");
    expect_text(sql, "Stopped. | Run");

    run_query("SELECT count(*) FROM events");
    expect_text(sql, "| 62 |");
}

Scenario(panes, the_dark_style_recolours_what_is_drawn)
{
    driver_open_per_sample(AT_LOG);

    uint32_t light = husk_palette_level(1);

    cr_expect(look_count_pixels(driver_window(), light) > 0);
    driver_act(driver_window(), "app.style::dark");
    cr_expect(look_count_pixels(driver_window(), light) == 0);
    cr_expect(look_count_pixels(driver_window(), husk_palette_level(1)) > 0);
}

Scenario(panes, every_icon_button_has_a_tooltip_and_a_label_for_screen_readers)
{
    driver_open_per_sample(AT_LOG);

    g_autoptr(GPtrArray) buttons = look_find_all(driver_window(), GTK_TYPE_BUTTON);
    int checked = 0;

    for (guint i = 0; i < buttons->len; i++) {
        GtkWidget *button = buttons->pdata[i];

        if (!gtk_actionable_get_action_name(GTK_ACTIONABLE(button)) ||
            !gtk_button_get_icon_name(GTK_BUTTON(button)) ||
            gtk_widget_get_ancestor(button, ADW_TYPE_SPLIT_BUTTON))
            continue;
        cr_expect(gtk_widget_get_has_tooltip(button), "%s",
                  gtk_button_get_icon_name(GTK_BUTTON(button)));
        cr_expect(gtk_test_accessible_has_property(GTK_ACCESSIBLE(button),
                                                   GTK_ACCESSIBLE_PROPERTY_LABEL));
        checked++;
    }
    cr_expect(checked >= 10);
}

Scenario(panes, the_list_of_keys_opens)
{
    driver_open_per_sample(0);
    driver_press("ctrl+question");
    cr_assert(GTK_IS_SHORTCUTS_WINDOW(driver_dialog()));
    expect_text(driver_dialog(), "Step into");
}

Scenario(panes, the_window_fits_a_small_screen)
{
    int width, height;

    sample_failure(driver_path());
    driver_open(0);
    gtk_widget_measure(driver_window(), GTK_ORIENTATION_HORIZONTAL, -1, &width, NULL, NULL, NULL);
    gtk_widget_measure(driver_window(), GTK_ORIENTATION_VERTICAL, 1100, &height, NULL, NULL, NULL);
    cr_expect(width <= 1100 && height <= 700, "it needs %dx%d", width, height);
}
