#include "gui/events/event-pane.h"
#include "gui/panes/find-bar.h"
#include "gui/panes/mark-pane.h"
#include "tests/gui/driver.h"

ScenarioSuite(stepping);

static guint count_rows(void)
{
    GtkWidget *list = look_find(driver_find(HUSK_TYPE_EVENT_PANE), GTK_TYPE_LIST_VIEW);

    return g_list_model_get_n_items(G_LIST_MODEL(gtk_list_view_get_model(GTK_LIST_VIEW(list))));
}

Scenario(stepping, keys_step_both_ways)
{
    static const struct {
        const char *key;
        HuskId lands_on;
    } steps[] = {
        {"F10", AT_LOG},
        {"F11", AT_LOG + 1},
        {"F11", AT_LOG + 2},
        {"ctrl+F11", AT_LOG + 1},
        {"ctrl+shift+F11", AT_LOG},
        {"F7", AT_SUM},
        {"ctrl+F7", AT_LOG},
        {"ctrl+F10", AT_MUL},
        {"shift+F11", AT_SCALING},
        {"F5", AT_LOG_BACKWARD + 1},
        {"F5 F5", AT_END},
        {"F11", AT_END},
        {"ctrl+F5 ctrl+F5 ctrl+F5", AT_VMAP_1},
    };

    driver_open_per_sample(0);
    expect_cursor(AT_MUL);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        driver_press(steps[i].key);
        expect_cursor(steps[i].lands_on);
    }
}

Scenario(stepping, a_key_held_down_at_the_end_keeps_one_notice_up)
{
    driver_open_per_sample(AT_END);
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", TRUE, NULL);
    for (int i = 0; i < 8; i++)
        driver_act(driver_window(), "win.step-into");

    g_autofree char *text = look_read(driver_window());
    const char *notice = strstr(text, "no such stop");

    cr_assert(notice);
    cr_expect(!strstr(notice + 1, "no such stop"), "%s", text);
}

Scenario(stepping, every_event_can_be_shown)
{
    driver_open_per_sample(AT_VMAP_1);
    for (HuskId id = AT_VMAP_1 + 1; id <= AT_END; id++) {
        gtk_widget_activate_action(driver_window(), "win.step-into", NULL);
        gtk_test_widget_wait_for_draw(driver_window());
        expect_cursor(id);
    }
}

Scenario(stepping, an_op_folds_again_once_it_is_left)
{
    driver_open_per_sample(AT_LOG);

    guint folded = count_rows();

    driver_act(driver_window(), "win.step-into");
    cr_expect(count_rows() == folded + 1);
    driver_act(driver_window(), "win.step-out");
    expect_cursor(AT_SUM);
    cr_expect(count_rows() == folded);
}

Scenario(stepping, arrow_keys_carry_on_from_a_step)
{
    driver_open_per_sample(0);
    driver_press("F10 Down");
    expect_cursor(AT_SUM);
    driver_press("Up Right Right");
    expect_cursor(AT_LOG + 1);
    driver_press("Left Left Left");
    expect_cursor(AT_VMAP_3);
}

Scenario(stepping, runs_to_each_kind_of_breakpoint)
{
    driver_open_per_sample(AT_LOG);
    driver_press("F9 ctrl+F5");
    expect_cursor(AT_VMAP_1);
    driver_press("F5");
    expect_cursor(AT_LOG);

    driver_press("F9 alt+2");
    driver_enter("sum");
    expect_text(driver_find(HUSK_TYPE_MARK_PANE), "op sum");
    driver_press("F5");
    expect_cursor(AT_SUM);

    driver_act(driver_find(HUSK_TYPE_MARK_PANE), "marks.unbreak(uint32 0)");
    driver_press("ctrl+F9 ctrl+F5");
    expect_text(driver_find(HUSK_TYPE_MARK_PANE), "level 3");
    expect_cursor(AT_LOG + 1);
}

Scenario(stepping, jumps_enter_the_history)
{
    driver_open_per_sample(AT_LOG);
    driver_press("ctrl+j");
    expect_cursor(AT_LOG_BACKWARD);
    driver_press("ctrl+j");
    expect_cursor(AT_LOG + 2);
    driver_press("alt+Left alt+Left");
    expect_cursor(AT_LOG);
    driver_press("alt+Right");
    expect_cursor(AT_LOG_BACKWARD);
}

Scenario(stepping, follows_a_tensor_to_its_producer_and_consumers)
{
    driver_open_per_sample(AT_LOG);
    driver_press("alt+6 o F12");
    expect_cursor(AT_MUL);

    /* Both log and the div of its backward node read s. */
    driver_press("o o shift+F12");
    expect_text(driver_window(), "Ops That Read This Tensor | 16  log  train.py:6");
    driver_press("Down Return");
    cr_expect_str_eq(driver_state()->event.name, "div");
    cr_expect(!look_find_text(driver_window(), "Ops That Read"));
}

Scenario(stepping, the_level_filter_keeps_one_levels_stops)
{
    driver_open_per_sample(AT_LOG + 2);
    driver_act(driver_window(), "win.filter(2)");
    for (int i = 0; i < 3; i++) {
        HuskId before = driver_state()->event.id;

        driver_act(driver_window(), "win.step-into");
        cr_expect(driver_state()->event.id > before && driver_state()->event.level == 2);
    }
    cr_expect(!look_find_text(driver_window(), "All Levels"));

    driver_act(driver_window(), "win.jump(int64 20)");
    expect_cursor(AT_LOG_KERNEL);
    expect_text(driver_window(), "All Levels");
}

Scenario(stepping, finds_by_name_and_keeps_the_query_when_nothing_matches)
{
    driver_open_per_sample(AT_VMAP_1);
    driver_press("ctrl+f");
    driver_enter("LOG");
    expect_cursor(AT_LOG);
    driver_press("Escape F3");
    expect_cursor(AT_LOG_BACKWARD);
    driver_press("F3");
    expect_text(driver_find(HUSK_TYPE_FIND_BAR), "No match after this event");
    driver_press("shift+F3");
    expect_cursor(AT_LOG);
}

Scenario(stepping, goes_to_an_event_or_a_bookmark)
{
    driver_open_per_sample(AT_LOG);
    driver_press("ctrl+b ctrl+g");
    driver_enter("999");
    expect_text(driver_window(), "no event 999");
    driver_press("ctrl+a");
    driver_enter("27");
    expect_cursor(AT_SCALING);
    driver_press("shift+F2");
    expect_cursor(AT_LOG);
}

/* Where the selected row is in the list's height: 0 at the top, 1 at the bottom. */
static double place_of_selection(void)
{
    GtkWidget *list = look_find(driver_find(HUSK_TYPE_EVENT_PANE), GTK_TYPE_LIST_VIEW);
    graphene_rect_t bounds;

    for (GtkWidget *row = gtk_widget_get_first_child(list); row;
         row = gtk_widget_get_next_sibling(row))
        if ((gtk_widget_get_state_flags(row) & GTK_STATE_FLAG_SELECTED) &&
            gtk_widget_compute_bounds(row, list, &bounds))
            return bounds.origin.y / (double)gtk_widget_get_height(list);
    return -1;
}

Scenario(stepping, a_far_event_comes_to_the_middle_of_the_list)
{
    sample_long_run(driver_path(), 40000, 8);
    driver_open(15000);
    cr_expect_float_eq(place_of_selection(), 0.5, 0.1);

    driver_act(driver_window(), "win.focus::sql");
    driver_act(driver_window(), "win.jump(int64 5000)");
    driver_press("alt+1");
    cr_expect_float_eq(place_of_selection(), 0.5, 0.1);
    driver_press("Down");
    cr_expect(driver_state()->event.id > 5000 && driver_state()->event.id < 5100);
}

Scenario(stepping, reaches_any_event_of_a_long_trace_through_groups)
{
    sample_long_run(driver_path(), 100000, 8);
    driver_open(0);
    driver_press("alt+7 End");
    cr_expect(driver_state()->event.id >= 100000);
    cr_expect(count_rows() < 3000, "%u rows", count_rows());
    driver_press("Home");
    expect_cursor(1);
}
