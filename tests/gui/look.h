/* Looking at widgets as a user does. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>
#include <stdint.h>

/* All widgets of @type at or under @root, and the first of them or NULL. */
GPtrArray *look_find_all(GtkWidget *root, GType type);
GtkWidget *look_find(GtkWidget *root, GType type);

/* The first label on screen at or under @root that has @text in it, or NULL. */
GtkWidget *look_find_text(GtkWidget *root, const char *text);

/* The text of all labels on screen at or under @root, joined by " | ". */
char *look_read(GtkWidget *root);

/* How many pixels of @widget have exactly @color, which is 0xAARRGGBB. */
int look_count_pixels(GtkWidget *widget, uint32_t color);
