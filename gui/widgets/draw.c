#include "gui/widgets/draw.h"

#include "gui/widgets/palette.h"

#include <math.h>

static GskRoundedRect to_rounded(HuskBox box, double radius)
{
    graphene_rect_t bounds =
        GRAPHENE_RECT_INIT((float)box.x, (float)box.y, (float)box.width, (float)box.height);
    GskRoundedRect rounded;

    gsk_rounded_rect_init_from_rect(&rounded, &bounds,
                                    (float)fmin(radius, fmin(box.width, box.height) / 2));
    return rounded;
}

void husk_draw_box(GtkSnapshot *snapshot, HuskBox box, double radius, uint32_t color)
{
    GskRoundedRect rounded = to_rounded(box, radius);
    GdkRGBA rgba = husk_color_to_rgba(color);

    if (radius > 0)
        gtk_snapshot_push_rounded_clip(snapshot, &rounded);
    gtk_snapshot_append_color(snapshot, &rgba, &rounded.bounds);
    if (radius > 0)
        gtk_snapshot_pop(snapshot);
}

void husk_draw_outline(GtkSnapshot *snapshot, HuskBox box, double radius, double thickness,
                       uint32_t color)
{
    GskRoundedRect rounded = to_rounded(box, radius);
    GdkRGBA rgba = husk_color_to_rgba(color);
    float width = (float)thickness;

    gtk_snapshot_append_border(snapshot, &rounded, (float[]){width, width, width, width},
                               (GdkRGBA[]){rgba, rgba, rgba, rgba});
}

void husk_draw_gradient(GtkSnapshot *snapshot, HuskBox box, uint32_t left, uint32_t right)
{
    graphene_rect_t bounds = to_rounded(box, 0).bounds;
    GskColorStop stops[] = {{0, husk_color_to_rgba(left)}, {1, husk_color_to_rgba(right)}};
    graphene_point_t end;

    graphene_rect_get_top_right(&bounds, &end);
    gtk_snapshot_append_linear_gradient(snapshot, &bounds, &bounds.origin, &end, stops, 2);
}

void husk_draw_push_clip(GtkSnapshot *snapshot, HuskBox box)
{
    graphene_rect_t bounds = to_rounded(box, 0).bounds;

    gtk_snapshot_push_clip(snapshot, &bounds);
}

int husk_draw_measure(PangoLayout *layout, const char *text)
{
    int width;

    pango_layout_set_text(layout, text, -1);
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

void husk_draw_layout(GtkSnapshot *snapshot, PangoLayout *layout, HuskBox box, double xalign,
                      uint32_t color)
{
    GdkRGBA rgba = husk_color_to_rgba(color);
    int width, height;

    pango_layout_get_pixel_size(layout, &width, &height);
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot,
                           &GRAPHENE_POINT_INIT((float)round(box.x + (box.width - width) * xalign),
                                                (float)round(box.y + (box.height - height) / 2)));
    gtk_snapshot_append_layout(snapshot, layout, &rgba);
    gtk_snapshot_restore(snapshot);
}

PangoLayout *husk_draw_new_layout(GtkWidget *widget, double scale, PangoWeight weight)
{
    PangoLayout *layout = gtk_widget_create_pango_layout(widget, NULL);
    PangoAttrList *attributes = pango_attr_list_new();

    pango_attr_list_insert(attributes, pango_attr_scale_new(scale));
    pango_attr_list_insert(attributes, pango_attr_weight_new(weight));
    pango_attr_list_insert(attributes, pango_attr_font_features_new("tnum"));
    pango_layout_set_attributes(layout, attributes);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_attr_list_unref(attributes);
    return layout;
}

int64_t husk_draw_tick_step(double least)
{
    int64_t decade = 1;

    while ((double)decade * 5 < least && decade < INT64_MAX / 100)
        decade *= 10;
    return decade * ((double)decade >= least ? 1 : (double)decade * 2 >= least ? 2 : 5);
}
