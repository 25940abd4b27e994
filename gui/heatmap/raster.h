/*
 * Turns the visible part of a grid into pixels, in time that depends on the pixels alone.
 *
 * Nothing is interpolated. Where cells share a pixel NaN wins, then an infinity, then the largest
 * magnitude, so one bad element stays visible at any zoom.
 */
#pragma once

#include "gui/heatmap/colormap.h"
#include "gui/heatmap/grid.h"

#include <gio/gio.h>

/* Neither side of a grid may be drawn with more cells to a pixel than fit it into this many. */
#define HUSK_RASTER_MIN_EXTENT 64

typedef struct HuskRaster HuskRaster;

typedef struct {
    double x, y; /* of the grid's corner, in pixels */
    double cell_width, cell_height;
    int width, height;
} HuskViewport;

/* Reads all of @grid once; its bytes must outlive the result. Returns NULL if cancelled. */
HuskRaster *husk_raster_new(const HuskGrid *grid, GCancellable *cancellable);
void husk_raster_free(HuskRaster *raster);

/* Fills @pixels, row by row. Those that show no cell become transparent. */
void husk_raster_paint(const HuskRaster *raster, const HuskViewport *viewport,
                       const HuskColormap *colors, uint32_t *pixels);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskRaster, husk_raster_free)
