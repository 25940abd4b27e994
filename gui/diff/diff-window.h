/* Two runs side by side, at the first place where they part. */
#pragma once

#include <adwaita.h>

#define HUSK_TYPE_DIFF_WINDOW (husk_diff_window_get_type())
G_DECLARE_FINAL_TYPE(HuskDiffWindow, husk_diff_window, HUSK, DIFF_WINDOW, AdwApplicationWindow)

/* Starts to compare the traces at @a and @b. The window says so if either cannot be read. */
GtkWindow *husk_diff_window_new(GtkApplication *application, const char *a, const char *b);
