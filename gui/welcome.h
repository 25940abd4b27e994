/* The page of a window without a trace: Open, the recent traces and how to record one. */
#pragma once

#include <adwaita.h>

#define HUSK_TRACE_MIME_TYPE "application/x-husk-trace"

#define HUSK_TYPE_WELCOME (husk_welcome_get_type())
G_DECLARE_FINAL_TYPE(HuskWelcome, husk_welcome, HUSK, WELCOME, AdwBin)

/* Adds @file to the desktop's recent files. */
void husk_welcome_remember(GFile *file);

/* Fills @menu with an item for each recent trace. */
void husk_welcome_list_recent(GMenu *menu);
