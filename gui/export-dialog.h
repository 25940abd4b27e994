/* Chooses what to export, and shows its contents and size before anything is written. */
#pragma once

#include "gui/session.h"

#include <adwaita.h>

#define HUSK_TYPE_EXPORT_DIALOG (husk_export_dialog_get_type())
G_DECLARE_FINAL_TYPE(HuskExportDialog, husk_export_dialog, HUSK, EXPORT_DIALOG, AdwWindow)

GtkWindow *husk_export_dialog_new(GtkWindow *parent, HuskSession *session);
