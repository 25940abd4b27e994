#include "gui/heatmap/heatmap.h"
#include "gui/tensor/tensor-pane.h"
#include "tests/gui/driver.h"
#include "tests/support/dtype-sample.h"

ScenarioSuite(dtypes);

static GtkWidget *open_at(HuskId event)
{
    sample_dtypes(driver_path(), HUSK_KEEP_ALL);
    cr_assert(driver_open(event));
    return driver_find(HUSK_TYPE_TENSOR_PANE);
}

Scenario(dtypes, draws_bfloat16)
{
    GtkWidget *pane = open_at(SAMPLE_BFLOAT16);
    g_autofree char *text = look_read(pane);

    expect_text(pane, "min −2.5000   max 300");
    cr_expect_null(strstr(text, "Imaginary"));
    cr_expect(look_count_pixels(driver_find(HUSK_TYPE_HEATMAP), HUSK_COLOR_PLUS_INF) > 0);
}

Scenario(dtypes, draws_the_chosen_part_of_complex_numbers)
{
    GtkWidget *pane = open_at(SAMPLE_COMPLEX64);
    GtkWidget *heatmap = driver_find(HUSK_TYPE_HEATMAP);

    expect_text(pane, "Magnitude | Real | Imaginary");
    expect_text(pane, "max 13");
    expect_text(pane, "[1, 1] = 1.0+nanj");
    cr_expect(look_count_pixels(heatmap, HUSK_COLOR_NAN) > 0);

    driver_press("alt+6 c");
    expect_text(pane, "min −8   max 3");
    expect_text(pane, "[1, 1] = 1.0+nanj");
    cr_expect(look_count_pixels(heatmap, HUSK_COLOR_NAN) == 0);
    cr_expect(look_count_pixels(heatmap, HUSK_COLOR_MINUS_INF) > 0);

    driver_act(heatmap, "values.part(uint32 2)");
    expect_text(pane, "min −6   max 12");
    driver_press("F10");
    expect_text(pane, "min −6   max 4");
    driver_press("c");
    expect_text(pane, "min 5   max 10");
}

Scenario(dtypes, says_why_a_tensor_has_no_values)
{
    GtkWidget *pane = open_at(SAMPLE_CUDA);

    expect_text(pane, "The tensor is on cuda:0");
    driver_press("F10 F10");
    expect_text(pane, "Plain tensor, cpu (nested) | f32[2, ?, 8]");
    expect_text(pane, "The tensor is nested");
}
