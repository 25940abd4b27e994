/* The stepping commands, as actions of a window, and every key of the application. */
#pragma once

#include "gui/session.h"

#include <gtk/gtk.h>

void husk_commands_bind_keys(GtkApplication *application);

/* Adds the actions to @window, and enables each only while it can do something. */
void husk_commands_install(GActionMap *window, HuskSession *session);

void husk_commands_enable(GActionMap *window, const char *name, bool enabled);
