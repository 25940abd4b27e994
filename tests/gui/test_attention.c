#include "gui/attention/attention-pane.h"
#include "gui/heatmap/heatmap.h"
#include "gui/panes/stack-pane.h"
#include "gui/tensor/tensor-pane.h"
#include "tests/gui/driver.h"
#include "tests/support/attention-sample.h"

ScenarioSuite(attention);

static GtkWidget *open_sample(HuskKeep keep, const char *sql)
{
    sample_attention(driver_path(), keep);
    scratch_sql(driver_path(), sql);
    cr_assert(driver_open(SAMPLE_CALL));
    return driver_find(HUSK_TYPE_ATTENTION_PANE);
}

static void pick(GtkWidget *pane, int query, int key)
{
    husk_heatmap_pick(HUSK_HEATMAP(look_find(pane, HUSK_TYPE_HEATMAP)), query, key);
    driver_settle();
}

static void expect_probability(GtkWidget *pane, SampleCell cell)
{
    g_autofree char *expected =
        g_strdup_printf("batch %d, head %d, query %d, key %d: probability %.4g", cell.batch,
                        cell.head, cell.query, cell.key, sample_probability(cell));

    expect_text(pane, expected);
}

Scenario(attention, the_pane_is_there_only_in_a_fused_call)
{
    GtkWidget *pane = open_sample(HUSK_KEEP_ALL, "");
    GtkWidget *tensor = driver_find(HUSK_TYPE_TENSOR_PANE);

    expect_text(pane, "recomputed");
    expect_text(driver_find(HUSK_TYPE_STACK_PANE), "flex_attention  fused");
    driver_press("alt+6 F11");
    cr_expect(gtk_widget_get_mapped(tensor) && !gtk_widget_get_mapped(pane));
    driver_press("alt+9");
    cr_expect(gtk_widget_get_mapped(pane));

    driver_press("shift+F11");
    expect_cursor(SAMPLE_OTHER_CALL);
    cr_expect(gtk_widget_get_mapped(tensor) && !look_find_text(driver_window(), "Attention"));
    driver_press("F10");
    cr_expect(gtk_widget_get_mapped(pane));
    driver_press("F10 F11");
    cr_expect(!gtk_widget_get_mapped(pane));
    expect_text(driver_find(HUSK_TYPE_STACK_PANE), "In decomposed: a <b>jvp");
}

Scenario(attention, a_picked_cell_shows_each_step_and_its_line)
{
    GtkWidget *pane = open_sample(HUSK_KEEP_ALL, "");

    pick(pane, 20, 18);
    driver_press("alt+9 Left");
    expect_probability(pane, (SampleCell){.query = 20, .key = 17});
    expect_text(pane, "line 2 |   %5 = table0[head] | 0.5 |   %6 = sub(key, query) | -3");
    expect_text(pane, "%11 = mul(%9, 0.5)");
    expect_text(pane, "mask_mod | True: visible");

    driver_click(look_find_text(pane, "%6 = sub"), 0.5, 0.5);
    cr_expect_eq(driver_state()->line, 2);
    expect_cursor(SAMPLE_CALL);

    pick(pane, 20, 21);
    expect_text(pane, "False: hidden");
    pick(pane, 0, 17);
    expect_text(pane, "not asked in a full block");
    pick(pane, 24, 8);
    expect_text(pane, "the block is skipped");
}

Scenario(attention, the_selectors_choose_the_head_and_the_sessions_lane)
{
    GtkWidget *pane = open_sample(HUSK_KEEP_ALL, "");
    g_autoptr(GPtrArray) strips = look_find_all(pane, g_type_from_name("HuskIndexStrip"));

    pick(pane, 20, 19);
    driver_press("alt+9 bracketright");
    cr_expect_eq(driver_state()->cursor->lanes.index[1], SAMPLE_FIRST_LANE + 1);
    expect_probability(pane, (SampleCell){1, 0, 0, 20, 19});

    cr_assert_eq(strips->len, 3);
    driver_click(strips->pdata[2], 0.02, 0.4);
    driver_press("bracketright");
    expect_probability(pane, (SampleCell){1, 0, 1, 20, 19});
}

Scenario(attention, each_map_is_drawn_in_both_styles)
{
    GtkWidget *pane = open_sample(HUSK_KEEP_ALL, "");
    GtkWidget *heatmap = look_find(pane, HUSK_TYPE_HEATMAP);
    HuskColormap light, dark;

    husk_colormap_init(&light, husk_scale_for_integers(0, 2), false);
    husk_colormap_init(&dark, husk_scale_for_integers(0, 2), true);
    driver_press("alt+9 m");
    expect_text(pane, "2 is all visible. | recorded | Every cell");

    int in_full_blocks = look_count_pixels(heatmap, husk_colormap_color(&light, 2));
    cr_expect(in_full_blocks > 0);
    driver_act(pane, "app.style::dark");
    cr_expect_eq(look_count_pixels(heatmap, husk_colormap_color(&dark, 2)), in_full_blocks);

    driver_click(look_find_text(pane, "Mask"), 0.5, 0.5);
    expect_text(pane, "1 where the query sees the key. | recomputed");
    cr_expect(look_count_pixels(heatmap, husk_colormap_color(&dark, 2)) > in_full_blocks);
}

/* Every key repeats the first, and lies in the first column of blocks. */
Scenario(attention, a_long_head_is_sampled_until_it_is_zoomed_into)
{
    GtkWidget *pane = open_sample(
        HUSK_KEEP_ALL, "UPDATE attention SET key_block = 1000000;"
                       "UPDATE layout SET shape = '[2,2,2,1000000,3]', strides = '[0,0,0,0,1]'"
                       " WHERE shape = '[2,2,2,45,3]'");

    expect_text(pane, "A sample: 1 key in 1,955.");
    pick(pane, 30, 765432);
    for (int i = 0; i < 12; i++)
        gtk_widget_activate_action(pane, "attention.zoom-in", NULL);
    driver_settle();
    cr_expect(!look_find_text(pane, "A sample"));
    expect_text(pane, "sub(key, query) | 765402");
}

Scenario(attention, missing_values_and_damage_are_explained)
{
    GtkWidget *pane = open_sample(HUSK_KEEP_STATS, "");

    expect_text(pane, "only statistics were recorded");
    expect_text(pane, "sub(key, query)");

    open_sample(HUSK_KEEP_ALL, "UPDATE program_step SET operands = '[4]' WHERE kind = 'load'");
    pick(pane, 9, 4);
    expect_text(pane, "failures of score_mod: index 4 is out of range");
    expect_text(pane, "key 4: probability nan");

    open_sample(HUSK_KEEP_ALL, "UPDATE program_step SET name = '<b>' WHERE name = 'sub'");
    expect_text(pane, "applies '<b>', which is no pointwise op");
}
