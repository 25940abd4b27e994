/* The cursor's thread by event number, with a track per level, to seek and zoom in. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_TIMELINE_PANE (husk_timeline_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskTimelinePane, husk_timeline_pane, HUSK, TIMELINE_PANE, HuskPane)
