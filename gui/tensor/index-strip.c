#include "gui/tensor/index-strip.h"

#include "gui/widgets/draw.h"
#include "gui/widgets/palette.h"

#include <math.h>

#define WIDEST_CELL 96
#define MARK_HEIGHT 3

struct _HuskIndexStrip {
    GtkWidget parent_instance;

    HuskSelection indices;
};

G_DEFINE_FINAL_TYPE(HuskIndexStrip, husk_index_strip, GTK_TYPE_WIDGET)

static guint picked_signal;

static double pitch(HuskIndexStrip *self)
{
    return fmin(gtk_widget_get_width(GTK_WIDGET(self)) / (double)self->indices.size, WIDEST_CELL);
}

static void draw_cells(HuskIndexStrip *self, GtkSnapshot *snapshot, double height)
{
    const HuskSelection *indices = &self->indices;
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(GTK_WIDGET(self), 0.82, PANGO_WEIGHT_BOLD);
    uint32_t color = husk_palette_level(indices->level);
    double gap = pitch(self) > 16 ? 3 : 1;

    for (int64_t i = 0; i < indices->size; i++) {
        double left = round((double)i * pitch(self));
        HuskBox cell = {left, 0, round((double)(i + 1) * pitch(self)) - left - gap, height};
        bool chosen = indices->first + i == indices->chosen && !indices->tiled;
        char text[24];

        husk_draw_box(snapshot, (HuskBox){cell.x, 0, cell.width, height - MARK_HEIGHT - 1}, 5,
                      chosen           ? color
                      : indices->tiled ? husk_color_fade(color, 0.25)
                                       : husk_color_fade(husk_palette_text(), 0.08));
        if (indices->non_finite && indices->non_finite[i])
            husk_draw_box(snapshot,
                          (HuskBox){cell.x, height - MARK_HEIGHT, cell.width, MARK_HEIGHT}, 2,
                          husk_palette_non_finite());

        g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, indices->first + i);
        cell.height -= MARK_HEIGHT + 1;
        if (husk_draw_measure(layout, text) <= cell.width)
            husk_draw_layout(snapshot, layout, cell, 0.5,
                             chosen ? husk_palette_background() : husk_palette_text());
    }
}

static void draw_density(HuskIndexStrip *self, GtkSnapshot *snapshot, int width, double height)
{
    const HuskSelection *indices = &self->indices;
    double marker = ((double)(indices->chosen - indices->first) + 0.5) * pitch(self);

    husk_draw_box(snapshot, (HuskBox){0, 3, width, height - 6}, 3,
                  husk_color_fade(husk_palette_text(), 0.08));
    for (int x = 0; indices->non_finite && x < width; x += 2) {
        int64_t first = indices->size * x / width;
        int64_t end = CLAMP(indices->size * (x + 2) / width, first + 1, indices->size);
        int64_t count = 0;

        for (int64_t i = first; i < end; i++)
            count += indices->non_finite[i] != 0;
        if (count > 0)
            husk_draw_box(snapshot, (HuskBox){x, 3, 2, height - 6}, 0,
                          husk_color_fade(husk_palette_non_finite(),
                                          0.6 + 0.4 * (double)count / (double)(end - first)));
    }
    if (!indices->tiled)
        husk_draw_outline(snapshot, (HuskBox){round(marker) - 4, 0, 8, height}, 3, 2,
                          husk_palette_level(indices->level));
}

static void husk_index_strip_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HuskIndexStrip *self = HUSK_INDEX_STRIP(widget);

    if (self->indices.size > HUSK_INDEX_STRIP_MAX_CELLS)
        draw_density(self, snapshot, gtk_widget_get_width(widget), gtk_widget_get_height(widget));
    else
        draw_cells(self, snapshot, gtk_widget_get_height(widget));
}

static void pick(HuskIndexStrip *self, int64_t position)
{
    if (self->indices.size > 0)
        g_signal_emit(self, picked_signal, 0,
                      self->indices.first + CLAMP(position, 0, self->indices.size - 1));
}

static void on_drag(HuskIndexStrip *self, double unused_x, double unused_y, GtkGesture *drag)
{
    double x, y;

    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (self->indices.size > 0 && gtk_gesture_get_point(drag, NULL, &x, &y))
        pick(self, (int64_t)(x / pitch(self)));
}

static gboolean on_arrow(GtkWidget *widget, GVariant *step, gpointer unused)
{
    HuskIndexStrip *self = HUSK_INDEX_STRIP(widget);

    pick(self, self->indices.chosen - self->indices.first + g_variant_get_int32(step));
    return TRUE;
}

void husk_index_strip_show(HuskIndexStrip *self, const HuskSelection *indices)
{
    self->indices = *indices;
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_VALUE_MIN,
                                   (double)indices->first, GTK_ACCESSIBLE_PROPERTY_VALUE_MAX,
                                   (double)(indices->first + indices->size - 1),
                                   GTK_ACCESSIBLE_PROPERTY_VALUE_NOW, (double)indices->chosen, -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void husk_index_strip_class_init(HuskIndexStripClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    widget_class->snapshot = husk_index_strip_snapshot;
    gtk_widget_class_set_css_name(widget_class, "indexstrip");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_SLIDER);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Left, 0, on_arrow, "i", -1);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Right, 0, on_arrow, "i", 1);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Home, 0, on_arrow, "i", G_MININT32);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_End, 0, on_arrow, "i", G_MAXINT32);

    picked_signal = g_signal_new("picked", HUSK_TYPE_INDEX_STRIP, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_INT64);
}

static void husk_index_strip_init(HuskIndexStrip *self)
{
    GtkGesture *drag = gtk_gesture_drag_new();

    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
    gtk_widget_set_focusable(GTK_WIDGET(self), TRUE);
}
