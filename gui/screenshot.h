#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

/* Turns off what would make two pictures differ, or leave a mark on the desktop. */
void husk_screenshot_prepare(void);

/* Runs the main loop until no job is left and @window has been drawn with their results. */
void husk_screenshot_settle(GtkWindow *window);

/* What @widget shows now; NULL if it has not been drawn yet. */
GdkTexture *husk_screenshot_render(GtkWidget *widget);

/* Settles @window and writes it to @path as a PNG file, whole or not at all. */
bool husk_screenshot_save(GtkWindow *window, const char *path, GError **error);
