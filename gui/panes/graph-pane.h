/* The graph that runs or is captured at the cursor, as code whose lines lead to their events. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_GRAPH_PANE (husk_graph_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskGraphPane, husk_graph_pane, HUSK, GRAPH_PANE, HuskPane)
