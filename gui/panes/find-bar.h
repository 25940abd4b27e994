/* Finds ops and variables by name. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_FIND_BAR (husk_find_bar_get_type())
G_DECLARE_FINAL_TYPE(HuskFindBar, husk_find_bar, HUSK, FIND_BAR, HuskPane)

void husk_find_bar_open(HuskFindBar *self);

/* Goes to the next match, or opens the bar if there is nothing to look for yet. */
void husk_find_bar_find(HuskFindBar *self, HuskDirection direction);
