/*
 * A heatmap to zoom, pan and pick cells in, by pointer or keyboard.
 *
 * Signals:
 *   "picked": the user picked another cell
 *   "moved": other cells may be visible. It also comes during layout.
 */
#pragma once

#include "gui/heatmap/painter.h"

#define HUSK_TYPE_HEATMAP (husk_heatmap_get_type())
G_DECLARE_FINAL_TYPE(HuskHeatmap, husk_heatmap, HUSK, HEATMAP, GtkWidget)

/* Borrows what @content points to until the next call; NULL shows nothing. Zoom, pan and the
 * picked cell are kept if the grid is as large as the last. */
void husk_heatmap_show(HuskHeatmap *self, const HuskHeatmapContent *content);

void husk_heatmap_get_pick(HuskHeatmap *self, int64_t *row, int64_t *column);

/* Picks a cell and pans to it. Does nothing if there is no such cell. */
void husk_heatmap_pick(HuskHeatmap *self, int64_t row, int64_t column);

/* Zooms about the picked cell. A @factor of 0 fits the whole grid. */
void husk_heatmap_zoom(HuskHeatmap *self, double factor);

void husk_heatmap_pan(HuskHeatmap *self, double right, double down);

/* Adds "zoom-in", "zoom-out" and "zoom-fit" to @actions. */
void husk_heatmap_add_actions(HuskHeatmap *self, GActionMap *actions);

/* Of the last grid shown; all of it while nothing is. */
HuskCellRange husk_heatmap_get_visible_cells(HuskHeatmap *self);
