/* Draws a grid: its colours, numbers, rulers, tile frames and the picked cell. */
#pragma once

#include "gui/heatmap/content.h"
#include "gui/widgets/draw.h"

/* A cell this high has a glyph if it is not finite; if also this wide, it has its number. */
#define HUSK_HEATMAP_TEXT_HEIGHT 14
#define HUSK_HEATMAP_NUMBER_WIDTH 36

typedef struct {
    HuskBox frame; /* what is visible of the grid, in whole pixels; the rulers lie outside it */
    double x, y;   /* of the grid's corner */
    double cell_width, cell_height;
    int64_t picked_row, picked_column;
} HuskHeatmapView;

typedef struct {
    int64_t first_row, end_row, first_column, end_column;
} HuskCellRange;

HuskCellRange husk_heatmap_cells_in_view(const HuskGrid *grid, const HuskHeatmapView *view);

/* Returns false if there is no such cell, or it is not known. */
bool husk_heatmap_value(const HuskHeatmapContent *content, int64_t row, int64_t column,
                        double *value);

void husk_heatmap_paint(GtkWidget *widget, GtkSnapshot *snapshot, const HuskHeatmapContent *content,
                        const HuskHeatmapView *view);
