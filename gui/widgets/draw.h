/* Shorthands for widgets that draw themselves. Colours are 0xAARRGGBB. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double x, y, width, height;
} HuskBox;

void husk_draw_box(GtkSnapshot *snapshot, HuskBox box, double radius, uint32_t color);

/* The line lies inside @box. */
void husk_draw_outline(GtkSnapshot *snapshot, HuskBox box, double radius, double thickness,
                       uint32_t color);

/* Blends from @left to @right. */
void husk_draw_gradient(GtkSnapshot *snapshot, HuskBox box, uint32_t left, uint32_t right);

/* Undo with gtk_snapshot_pop(). */
void husk_draw_push_clip(GtkSnapshot *snapshot, HuskBox box);

/* Sets the text of @layout, and returns its width. */
int husk_draw_measure(PangoLayout *layout, const char *text);

/* Draws @layout centred in the height of @box. @xalign is 0 for its left and 1 for its right. */
void husk_draw_layout(GtkSnapshot *snapshot, PangoLayout *layout, HuskBox box, double xalign,
                      uint32_t color);

/* A layout in the font of @widget times @scale, with digits of equal width. */
PangoLayout *husk_draw_new_layout(GtkWidget *widget, double scale, PangoWeight weight);

/* The smallest of 1, 2, 5, 10, 20, ... that is at least @least. */
int64_t husk_draw_tick_step(double least);
