/* Lists the breakpoints and bookmarks. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_MARK_PANE (husk_mark_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskMarkPane, husk_mark_pane, HUSK, MARK_PANE, HuskPane)
