/* The event tree. Its selected row is the cursor. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_EVENT_PANE (husk_event_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskEventPane, husk_event_pane, HUSK, EVENT_PANE, HuskPane)
