/* The part of a batch that the chosen indices leave, ready to draw. It has no GTK in it. */
#pragma once

#include "gui/heatmap/content.h"
#include "gui/tensor/batch.h"
#include "recorder/read/text.h"

#define HUSK_HISTOGRAM_BINS 48

/* What the user chose. It outlasts any one tensor: an index past the end stands for the last. */
typedef struct {
    HuskLanes lanes;
    bool tile_level[HUSK_TRACE_MAX_LEVELS + 1];
    int64_t index[HUSK_TRACE_MAX_DIMS]; /* these two by the number of a tensor's own axis */
    bool tile_axis[HUSK_TRACE_MAX_DIMS];
    HuskPart part;
    bool scale_locked;
    HuskScale scale;
} HuskChoice;

/* One thing to choose on: a vmap level, or else an axis of the tensor's own. */
typedef struct {
    int level;
    int number;       /* of that own axis */
    const char *name; /* of that own axis; may be NULL */
    int axis;         /* of the batch's values; -1 if there is only the remark */
    int64_t first;    /* the number of the first index */
    int64_t size;
    int64_t chosen;
    bool one_at_a_time;       /* they cannot be tiled */
    bool tiled;               /* all indices are on show */
    const guint8 *non_finite; /* not 0 for each index that holds NaN or Inf; may be NULL */
    const char *remark;
} HuskSelection;

void husk_choice_set(HuskChoice *choice, const HuskSelection *selection, int64_t index, bool tiled);

typedef struct {
    HuskBatch *batch;
    GArray *selections;                 /* of HuskSelection */
    int64_t index[HUSK_TRACE_MAX_DIMS]; /* on each axis of the batch; -1 if it is on show whole */

    HuskElementType type; /* reads the chosen part; the grid and all that follows are of that */
    HuskGrid grid;
    int grid_axes[HUSK_TRACE_MAX_DIMS]; /* which axis of the batch each of the grid's is */
    HuskRaster *raster;
    HuskScale scale;
    HuskStatistics statistics;
    int64_t histogram[HUSK_HISTOGRAM_BINS]; /* over the scale */
    int64_t clipped;
} HuskSlice;

/* @batch must have values. Returns NULL if cancelled. */
HuskSlice *husk_slice_new(HuskBatch *batch, const HuskChoice *choice, GCancellable *cancellable);
void husk_slice_free(HuskSlice *slice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskSlice, husk_slice_free)

/* From a cell to its index on each axis of the batch, and back. */
void husk_slice_index(const HuskSlice *slice, int64_t row, int64_t column, int64_t *index);
void husk_slice_cell(const HuskSlice *slice, const int64_t *index, int64_t *row, int64_t *column);

/* Borrows from @slice. */
HuskHeatmapContent husk_slice_content(const HuskSlice *slice);

/* Appends "[5, 2, 7]", with lanes in their levels' colours; nothing if there is no axis. */
void husk_slice_describe_cell(HuskText *text, const HuskSlice *slice, int64_t row, int64_t column);

/* The tensor in the chosen lanes, with all of its own axes. */
HuskValues *husk_slice_lane_values(const HuskSlice *slice);
