#include "gui/heatmap/heatmap.h"
#include "gui/tensor/index-strip.h"
#include "gui/tensor/tensor-pane.h"
#include "gui/widgets/palette.h"
#include "tests/gui/driver.h"

#include <math.h>

ScenarioSuite(tensor);

static GtkWidget *pane(void)
{
    return driver_find(HUSK_TYPE_TENSOR_PANE);
}

/* In the per-sample program, s[i, j, k] = xs[i, k] * ws[j, k]. */
Scenario(tensor, shows_the_wrappers_and_the_chosen_lane)
{
    driver_open_per_sample(AT_MUL);
    expect_text(pane(), "In x | In w | Out s");
    expect_text(pane(), "vmap 3 | Batched, axis 0 | f32[3] | grad 2 | Tracks gradients");
    expect_text(pane(), "Plain tensor, cpu, 96 bytes | f32[4, 2, 3]");
    expect_text(pane(), "min 1   max 9");

    driver_press("alt+6 bracketright bracketright Right");
    expect_text(pane(), "s[2, 0, 1] = 16.0");

    g_autoptr(GPtrArray) strips = look_find_all(pane(), HUSK_TYPE_INDEX_STRIP);

    driver_click(strips->pdata[1], 0.35, 0.4);
    expect_text(pane(), "s[2, 1, 1] = 40.0");
    driver_press("bracketleft");
    expect_text(pane(), "s[2, 0, 1] = 16.0");
}

Scenario(tensor, keeps_its_lanes_while_stepping)
{
    driver_open_per_sample(AT_MUL);
    driver_press("alt+6 bracketright Right Right");
    expect_text(pane(), "s[1, 0, 2] = -18.0");
    driver_press("F10");
    expect_text(pane(), "z[1, 0, 2] = nan");
    driver_press("F11 F11 F11 F11");
    expect_text(pane(), "z[1, 0, 2] = nan");
    expect_cursor(AT_LOG_KERNEL);
    driver_press("shift+F11");
    expect_text(pane(), "[1, 0] = nan");
    driver_press("bracketright");
    expect_text(pane(), "[2, 0] = ");
}

Scenario(tensor, marks_the_lanes_that_hold_nan_and_visits_each_element)
{
    GtkWidget *heatmap = driver_find(HUSK_TYPE_HEATMAP);

    driver_open_per_sample(AT_MUL);

    GtkWidget *strip = look_find(pane(), HUSK_TYPE_INDEX_STRIP);

    cr_expect(look_count_pixels(strip, husk_palette_non_finite()) == 0);
    driver_press("F10");
    cr_expect(look_count_pixels(strip, husk_palette_non_finite()) > 0);
    cr_expect(look_count_pixels(heatmap, HUSK_COLOR_NAN) == 0);

    driver_press("alt+6 n");
    expect_text(pane(), "z[1, 0, 2] = nan");
    cr_expect(look_count_pixels(heatmap, HUSK_COLOR_NAN) > 0);
    driver_press("n n");
    expect_text(pane(), "z[3, 0, 0] = -inf");
    cr_expect(look_count_pixels(heatmap, HUSK_COLOR_MINUS_INF) > 0);
    driver_press("n n");
    expect_text(pane(), "z[1, 0, 2] = nan");
}

Scenario(tensor, opens_on_the_first_element_that_is_not_finite)
{
    driver_open_per_sample(AT_LOG);
    expect_text(pane(), "z[1, 0, 2] = nan");
    driver_press("alt+6 bracketleft ctrl+r");
    expect_text(pane(), "z[0, 0, 2] = 2.19");
}

Scenario(tensor, peeling_and_tiling_bring_more_lanes_into_view)
{
    driver_open_per_sample(AT_MUL);
    expect_text(pane(), "finite 3 |");
    driver_press("alt+6 comma");
    expect_text(pane(), "finite 6 |");
    driver_click(look_find_text(pane(), "Plain tensor"), 0.5, 0.5);
    expect_text(pane(), "finite 24 |");
    driver_press("period period period a");
    expect_text(pane(), "finite 12 |");

    driver_press("a bracketright Right a");
    expect_text(pane(), "finite 12 | s[1, 0, 1] = 10.0");
}

Scenario(tensor, says_when_a_level_does_not_batch_it)
{
    driver_open_per_sample(AT_MUL);
    driver_click(look_find_text(pane(), "In w"), 0.5, 0.5);
    expect_text(pane(), "vmap 1 | size 4 | same for every index");
    expect_text(pane(), "w[0, 0] = 1.0");
}

/* The loss is half the sum of log(s), so its gradient is 0.5 / s. */
Scenario(tensor, shows_the_gradient_that_reached_it)
{
    driver_open_per_sample(AT_MUL);
    driver_press("alt+6 d Right");
    expect_text(pane(), "Gradient of s");
    expect_text(pane(), "s.grad[0, 0, 1] = 0.125");
    driver_press("d");
    expect_text(pane(), "s[0, 0, 1] = 4.0");
}

Scenario(tensor, shows_the_tangent_under_jvp)
{
    g_autofree char *expected =
        g_strdup_printf("y.tangent[0, 1] = %.5f", trunc(2 * cos(3) * 1e5) / 1e5);

    sample_tangents(driver_path());
    driver_open(0);
    driver_click(look_find_text(pane(), "Tangent"), 0.5, 0.5);
    driver_press("alt+6 Right");
    expect_text(pane(), expected);
}

Scenario(tensor, gives_each_leading_axis_a_selector)
{
    toy_start(driver_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_scale(toy_tensor(NULL, 40, 2, 3), 1);
    toy_finish();
    driver_open(0);
    expect_text(pane(), "axis 0 | size 40");
    gtk_spin_button_set_value(GTK_SPIN_BUTTON(look_find(pane(), GTK_TYPE_SPIN_BUTTON)), 39);
    driver_press("alt+6 Down");
    expect_text(pane(), "tensor[39, 1, 0] = 238.0");
}

Scenario(tensor, a_locked_scale_outlasts_a_step)
{
    driver_open_per_sample(AT_LOG);

    GtkWidget *heatmap = driver_find(HUSK_TYPE_HEATMAP);
    HuskColormap colors;

    /* The logarithms are below 5, and s has a 9 in this lane. */
    husk_colormap_init(&colors, husk_scale_for_floats(-1, 1, 1), false);
    driver_press("alt+6 l ctrl+F10");
    cr_expect(look_count_pixels(heatmap, colors.above) > 0);
    driver_press("l");
    cr_expect(look_count_pixels(heatmap, colors.above) == 0);
}

Scenario(tensor, one_nan_in_a_million_is_in_plain_sight)
{
    sample_long_run(driver_path(), 100, 1024);
    driver_open(1);

    GtkWidget *heatmap = driver_find(HUSK_TYPE_HEATMAP);

    cr_expect(look_count_pixels(heatmap, HUSK_COLOR_NAN) > 20);
    driver_press("alt+6 n plus plus plus plus plus plus plus");
    expect_text(pane(), "[341, 512] = nan");
    cr_expect(look_count_pixels(heatmap, HUSK_COLOR_NAN) > 30 * 30);
}

Scenario(tensor, saves_the_chosen_lane_and_spares_the_trace)
{
    const float lane[] = {4, 10, -18};
    g_autofree char *bytes = NULL;
    gsize size;

    driver_open_per_sample(AT_MUL);
    driver_act(pane(), "values.next-index");
    driver_choose_file(pane(), "values.save-to", scratch_path("s.npy"));
    cr_assert(g_file_get_contents(scratch_path("s.npy"), &bytes, &size, NULL));
    cr_expect(strstr(bytes + 10, "'shape': (3,)"));
    cr_expect_arr_eq(bytes + size - sizeof lane, lane, sizeof lane);

    driver_choose_file(pane(), "values.save-to", driver_path());
    cr_expect(scratch_sql(driver_path(), "SELECT count(*) FROM event") == AT_END);
}
