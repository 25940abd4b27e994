/* Draws a grid: its colours, numbers, rulers, tile frames and the picked cell. */
#pragma once

#include "gui/heatmap/raster.h"
#include "gui/widgets/draw.h"

/* A cell this high has a glyph if it is not finite; if also this wide, it has its number. */
#define HUSK_HEATMAP_TEXT_HEIGHT 14
#define HUSK_HEATMAP_NUMBER_WIDTH 36

/* The cells that are known of a matrix too large to have whole. Each stands for those up to the
 * next. */
typedef struct {
    const HuskGrid *grid;
    int64_t first_row, first_column;
    int64_t row_step, column_step;
} HuskHeatmapPatch;

typedef struct {
    const HuskGrid *grid;              /* needs no bytes if there is a patch */
    HuskHeatmapPatch patch;            /* its grid is NULL if there is none */
    const HuskRaster *raster;          /* of the patch, or else of the grid */
    int64_t block_rows, block_columns; /* if not 0, blocks of this size are ruled off */
    HuskScale scale;
    int first_tiled_level, last_tiled_level; /* the vmap levels whose colours frame the tiles */
} HuskHeatmapContent;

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
