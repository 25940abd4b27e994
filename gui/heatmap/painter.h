/* Draws a grid: its colours, numbers, rulers, tile frames and the picked cell. */
#pragma once

#include "gui/heatmap/raster.h"
#include "gui/widgets/draw.h"

/* A cell this high has a glyph if it is not finite; if also this wide, it has its number. */
#define HUSK_HEATMAP_TEXT_HEIGHT 14
#define HUSK_HEATMAP_NUMBER_WIDTH 36

typedef struct {
    const HuskGrid *grid;
    const HuskRaster *raster;
    HuskScale scale;
    int first_tiled_level, last_tiled_level; /* the vmap levels whose colours frame the tiles */
} HuskHeatmapContent;

typedef struct {
    HuskBox frame; /* what is visible of the grid, in whole pixels; the rulers lie outside it */
    double x, y;   /* of the grid's corner */
    double cell_width, cell_height;
    int64_t picked_row, picked_column;
} HuskHeatmapView;

void husk_heatmap_paint(GtkWidget *widget, GtkSnapshot *snapshot, const HuskHeatmapContent *content,
                        const HuskHeatmapView *view);
