/* The user's call stack at the cursor, and the code of one of its frames. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_SOURCE_PANE (husk_source_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskSourcePane, husk_source_pane, HUSK, SOURCE_PANE, HuskPane)
