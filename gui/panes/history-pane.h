/* Where the picked element came from, step by step. It is hidden until the user asks. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_HISTORY_PANE (husk_history_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskHistoryPane, husk_history_pane, HUSK, HISTORY_PANE, HuskPane)

/* Reads the history of @pick off the main thread, and shows it. */
void husk_history_pane_open(HuskHistoryPane *self, const HuskPick *pick);
