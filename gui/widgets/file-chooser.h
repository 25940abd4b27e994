/* Asks for a file, then activates an action of a widget with the file's URI. */
#pragma once

#include <gtk/gtk.h>

void husk_choose_trace_to_open(GtkWidget *widget, const char *action);

/* Suggests the trace's name without its suffix, followed by @ending. */
void husk_choose_file_to_save(GtkWidget *widget, const char *action, const char *trace_path,
                              const char *ending);

/* Returns the path that the parameter of such an action names, or NULL if it is not local. */
char *husk_chosen_path(GVariant *uri);
