/* What the timeline draws over its chart, and anew at each step: the tracks' names, the cursor,
 * bookmarks, findings and the ruler's numbers. */
#pragma once

#include "gui/session.h"
#include "gui/timeline/chart.h"

/* @partners holds the HuskEvents that are the cursor's backward nodes or its op; it may be NULL. */
void husk_overlay_draw(GtkWidget *widget, GtkSnapshot *snapshot, const HuskChartFrame *frame,
                       const HuskState *state, const GArray *partners);
