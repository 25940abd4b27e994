#include "gui/tensor/tensor-pane.h"
#include "tests/gui/driver.h"
#include "tests/support/inspect.h"

ScenarioSuite(export_dialog);

Scenario(export_dialog, saves_the_report_that_it_shows)
{
    g_autofree char *shown = NULL;

    sample_failure(driver_path());
    driver_open(0);
    driver_press("ctrl+e");
    cr_assert(driver_dialog());
    expect_text(driver_dialog(), "1 source file");
    g_object_get(
        gtk_text_view_get_buffer(GTK_TEXT_VIEW(look_find(driver_dialog(), GTK_TYPE_TEXT_VIEW))),
        "text", &shown, NULL);
    cr_expect(strstr(shown, "RuntimeError"));

    driver_choose_file(driver_dialog(), "export.save-to", scratch_path("report.md"));
    cr_expect(!driver_dialog());
    cr_expect_str_eq(inspect_text(scratch_path("report.md")), shown);
}

Scenario(export_dialog, a_trace_opens_at_the_same_event_and_lane)
{
    const char *output = scratch_path("small.husk");

    driver_open_per_sample(AT_LOG);
    driver_act(driver_find(HUSK_TYPE_TENSOR_PANE), "values.next-index");
    driver_act(driver_window(), "win.export");
    driver_set_in_dialog("format", "selected", 1);
    driver_set_in_dialog("source", "active", FALSE);
    expect_text(driver_dialog(), "62 events");
    driver_choose_file(driver_dialog(), "export.save-to", output);
    cr_expect(!inspect_holds(output, "torch.log", strlen("torch.log")));

    driver_choose_file(driver_window(), "win.open-uri", output);
    expect_text(driver_window(), "small.husk");
    expect_cursor(AT_LOG);
    cr_expect(driver_state()->cursor->lanes.index[1] == 2);
}

Scenario(export_dialog, a_failure_is_shown_and_the_dialog_stays)
{
    driver_open_per_sample(AT_LOG);
    driver_act(driver_window(), "win.export");
    driver_choose_file(driver_dialog(), "export.save-to", scratch_path("no folder/report.md"));
    cr_assert(driver_dialog());
    expect_text(driver_dialog(), "No such file or directory");
}
