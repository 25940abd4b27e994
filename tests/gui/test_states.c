#include "gui/panes/banner.h"
#include "gui/panes/source-pane.h"
#include "gui/tensor/tensor-pane.h"
#include "gui/welcome.h"
#include "tests/gui/driver.h"

ScenarioSuite(states);

Scenario(states, no_file_says_how_to_record_one)
{
    driver_press("F10 ctrl+e ctrl+f alt+6");
    expect_text(driver_window(), "husk record script.py");
    cr_expect(!driver_dialog());
}

Scenario(states, a_file_that_cannot_be_opened_is_named_with_the_reason)
{
    cr_expect(!driver_open(0));
    expect_text(driver_window(), "No Such File");

    sample_per_sample(driver_path(), HUSK_KEEP_ALL);
    scratch_sql(driver_path(), "PRAGMA user_version = 7");
    cr_expect(!driver_open(0));
    expect_text(driver_window(), "café <b> run.husk is in trace format 7");
    expect_text(driver_window(), "formats up to 1");

    scratch_sql(driver_path(), "PRAGMA user_version = 1; DROP TABLE event");
    cr_expect(!driver_open(0));
    expect_text(driver_window(), "Damaged Trace");

    g_file_set_contents(driver_path(), "import torch\n", -1, NULL);
    cr_expect(!driver_open(0));
    expect_text(driver_window(), "Not a Trace");
}

Scenario(states, a_wrong_file_does_not_close_the_open_trace)
{
    driver_open_per_sample(AT_LOG);
    g_file_set_contents(scratch_path("<notes>.txt"), "import torch\n", -1, NULL);
    driver_choose_file(driver_window(), "win.open-uri", scratch_path("<notes>.txt"));
    expect_text(driver_window(), "<notes>.txt is not a husk trace");
    expect_cursor(AT_LOG);
}

Scenario(states, an_exception_opens_on_the_failing_op)
{
    GtkWidget *banner = driver_find(HUSK_TYPE_BANNER);

    sample_failure(driver_path());
    driver_open(0);
    cr_expect_str_eq(driver_state()->event.name, "add");
    expect_text(banner, "shape-mismatch | broken.py:3");

    driver_press("ctrl+F10");
    driver_click(look_find_text(banner, "Go to Cause"), 0.5, 0.5);
    cr_expect_str_eq(driver_state()->event.name, "add");
}

Scenario(states, a_recording_cut_short_says_where_it_ends)
{
    sample_cut_short(driver_path());
    driver_open(0);
    expect_text(driver_find(HUSK_TYPE_BANNER), "It ends at event 20, log at train.py:6");
    driver_press("F5");
    expect_cursor(AT_LOG_KERNEL);
}

Scenario(states, no_ops_and_no_transforms_are_told_apart)
{
    toy_start(driver_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_finish();
    cr_assert(driver_open(0));
    driver_press("F10 F9 ctrl+g alt+6 alt+7");
    expect_text(driver_window(), "No Ops");

    toy_start(driver_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_sin(toy_tensor(NULL, 0, 3));
    toy_finish();
    driver_press("ctrl+r");
    expect_text(driver_window(), "No transforms · 2 events");
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "f32[0, 3] | No Elements");
}

Scenario(states, what_was_not_recorded_is_said_so)
{
    sample_per_sample(driver_path(), HUSK_KEEP_STATS);
    scratch_sql(driver_path(), "UPDATE source SET text = NULL");
    driver_open(AT_MUL);
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "--values all");
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "min −36, max 72");
    expect_text(driver_find(HUSK_TYPE_SOURCE_PANE), "train.py, line 5");
}

Scenario(states, a_wrapper_that_outlived_its_level_is_marked)
{
    toy_start(driver_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_push_vmap("leak", 2);

    HuskWriteInput leaked = {.tensor = toy_id(toy_wrap_batched("x", toy_tensor(NULL, 2, 3), 0))};

    husk_writer_end(toy_writer(), NULL, 0);

    HuskId call = husk_writer_begin(toy_writer(), &(HuskWriteEvent){.kind = HUSK_EVENT_CALL,
                                                                    .name = "sin",
                                                                    .inputs = &leaked,
                                                                    .n_inputs = 1});

    toy_finish();
    driver_open(call);
    expect_text(driver_find(HUSK_TYPE_TENSOR_PANE), "Batched, axis 0  escaped");
}

Scenario(states, recording_again_reloads_and_keeps_the_place)
{
    driver_open_per_sample(AT_LOG);
    driver_press("F9");
    sample_per_sample(driver_path(), HUSK_KEEP_STATS);
    driver_wait_for_text("Values Not in the Trace");
    expect_cursor(AT_LOG);
    cr_expect(driver_state()->cursor->stops.breakpoints->len == 1);

    sample_failure(driver_path());
    driver_wait_for_text("shape-mismatch");
    cr_expect_str_eq(driver_state()->event.name, "add");
}

Scenario(states, the_place_outlasts_a_recording_that_has_yet_to_reach_it)
{
    driver_open_per_sample(AT_LOG_BACKWARD);
    driver_act(driver_window(), "win.bookmark");
    toy_start(driver_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    driver_wait_for_text("Still recording");

    toy_source("/home/ada/work/train.py", sample_train_source);
    sample_run_per_sample();
    toy_finish();
    while (look_find_text(driver_window(), "Still recording"))
        driver_settle();
    expect_cursor(AT_LOG_BACKWARD);
    cr_expect(driver_state()->bookmarks->len == 1);
}

Scenario(states, a_dropped_file_opens_and_becomes_recent)
{
    g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(driver_window());
    g_autoptr(GMenu) recent = g_menu_new();
    g_auto(GValue) file = G_VALUE_INIT;
    gboolean accepted = FALSE;

    g_object_set(gtk_settings_get_default(), "gtk-recent-files-enabled", TRUE, NULL);
    sample_per_sample(driver_path(), HUSK_KEEP_ALL);
    g_value_take_object(g_value_init(&file, G_TYPE_FILE), g_file_new_for_path(driver_path()));
    for (guint i = 0; i < g_list_model_get_n_items(controllers); i++) {
        g_autoptr(GObject) controller = g_list_model_get_item(controllers, i);

        if (GTK_IS_DROP_TARGET(controller))
            g_signal_emit_by_name(controller, "drop", &file, 0.0, 0.0, &accepted);
    }
    expect_cursor(AT_MUL);
    husk_welcome_list_recent(recent);
    cr_expect(g_menu_model_get_n_items(G_MENU_MODEL(recent)) == 1);
}
