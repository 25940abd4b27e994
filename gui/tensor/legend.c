#include "gui/tensor/legend.h"

#include "gui/widgets/draw.h"
#include "gui/widgets/number.h"
#include "gui/widgets/palette.h"

#include <math.h>

#define BAR_HEIGHT 6
#define TEXT_HEIGHT 15
#define SWATCH 9

struct _HuskLegend {
    GtkWidget parent_instance;

    const HuskSlice *slice;
};

G_DEFINE_FINAL_TYPE(HuskLegend, husk_legend, GTK_TYPE_WIDGET)

void husk_legend_show(HuskLegend *self, const HuskSlice *slice)
{
    self->slice = slice;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void draw_histogram(GtkSnapshot *snapshot, const HuskSlice *slice, HuskBox box)
{
    double pitch = box.width / HUSK_HISTOGRAM_BINS;
    int64_t fullest = 1;
    HuskColormap colors;

    husk_colormap_init(&colors, slice->scale, husk_palette_is_dark());
    for (int bin = 0; bin < HUSK_HISTOGRAM_BINS; bin++)
        fullest = MAX(fullest, slice->histogram[bin]);
    for (int bin = 0; bin < HUSK_HISTOGRAM_BINS; bin++) {
        double left = box.x + round(bin * pitch);
        double width = box.x + round((bin + 1) * pitch) - left;
        double base = box.height - BAR_HEIGHT - 1;
        double height = ceil(base * (double)slice->histogram[bin] / (double)fullest);

        husk_draw_box(snapshot, (HuskBox){left, base - height, width - 1, height}, 0,
                      husk_color_fade(husk_palette_text(), 0.3));
        husk_draw_box(snapshot, (HuskBox){left, base + 1, width, BAR_HEIGHT}, 0,
                      colors.steps[bin * (HUSK_COLORMAP_STEPS - 1) / (HUSK_HISTOGRAM_BINS - 1)]);
    }
}

static void draw_ends(GtkSnapshot *snapshot, PangoLayout *layout, const HuskSlice *slice,
                      HuskBox box)
{
    uint32_t color = husk_color_fade(husk_palette_text(), 0.66);
    g_autofree char *clipped =
        g_strdup_printf("• %s clipped", husk_number_count(slice->clipped).text);

    pango_layout_set_text(layout, husk_number_fit(slice->scale.low, 6).text, -1);
    husk_draw_layout(snapshot, layout, box, 0, color);
    pango_layout_set_text(layout, husk_number_fit(slice->scale.high, 6).text, -1);
    husk_draw_layout(snapshot, layout, box, 1, color);
    pango_layout_set_text(layout, slice->clipped ? clipped : slice->scale.diverging ? "0" : "", -1);
    husk_draw_layout(snapshot, layout, box, 0.5, color);
}

/* Draws against the right edge, and returns the width taken. */
static double draw_counts(GtkSnapshot *snapshot, PangoLayout *layout,
                          const HuskStatistics *statistics, double right)
{
    const struct {
        const char *name;
        int64_t count;
        uint32_t color;
    } kinds[] = {
        {"NaN", statistics->nans, HUSK_COLOR_NAN},
        {"+∞", statistics->positive_infs, HUSK_COLOR_PLUS_INF},
        {"−∞", statistics->negative_infs, HUSK_COLOR_MINUS_INF},
    };
    int64_t most = MAX(kinds[0].count, MAX(kinds[1].count, kinds[2].count));
    double width = SWATCH + 38 + husk_draw_measure(layout, husk_number_count(most).text);

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        uint32_t ink = husk_color_fade(husk_palette_text(), kinds[i].count ? 1 : 0.5);
        HuskBox line = {right - width + SWATCH + 5, (double)i * TEXT_HEIGHT, width - SWATCH - 5,
                        TEXT_HEIGHT};

        husk_draw_box(snapshot, (HuskBox){right - width, line.y + 3, SWATCH, SWATCH}, 2,
                      husk_color_fade(kinds[i].color, kinds[i].count ? 1 : 0.45));
        pango_layout_set_text(layout, kinds[i].name, -1);
        husk_draw_layout(snapshot, layout, line, 0, ink);
        pango_layout_set_text(layout, husk_number_count(kinds[i].count).text, -1);
        husk_draw_layout(snapshot, layout, line, 1, ink);
    }
    return width + 24;
}

static void husk_legend_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    const HuskSlice *slice = HUSK_LEGEND(widget)->slice;
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(widget, 0.78, PANGO_WEIGHT_NORMAL);
    double width = gtk_widget_get_width(widget);
    double height = gtk_widget_get_height(widget) - TEXT_HEIGHT;

    if (!slice)
        return;
    if (husk_element_type_is_inexact(slice->grid.type))
        width -= draw_counts(snapshot, layout, &slice->statistics, width);
    draw_histogram(snapshot, slice, (HuskBox){0, 0, width, height});
    draw_ends(snapshot, layout, slice, (HuskBox){0, height + 1, width, TEXT_HEIGHT});
}

static void husk_legend_class_init(HuskLegendClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = husk_legend_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void husk_legend_init(HuskLegend *self)
{
}
