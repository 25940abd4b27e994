/* What a heatmap shows. It has no GTK in it. */
#pragma once

#include "gui/heatmap/raster.h"

/* The known cells of a matrix too large to have whole. Each stands for those up to the next. */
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
