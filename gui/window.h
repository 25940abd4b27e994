/* The header bar, and under it a trace's workspace or the page that says why there is none. */
#pragma once

#include "gui/session.h"

#include <adwaita.h>

#define HUSK_TYPE_WINDOW (husk_window_get_type())
G_DECLARE_FINAL_TYPE(HuskWindow, husk_window, HUSK, WINDOW, AdwApplicationWindow)

HuskWindow *husk_window_new(GtkApplication *application);

/* Opens @file at @event, or at the most telling place if that is 0, and follows later recordings
 * to it. On failure the window shows the reason too. */
bool husk_window_open(HuskWindow *self, GFile *file, HuskId event, GError **error);

HuskSession *husk_window_session(HuskWindow *self);
