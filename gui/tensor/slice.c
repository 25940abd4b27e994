#include "gui/tensor/slice.h"

void husk_choice_set(HuskChoice *choice, const HuskSelection *selection, int64_t index, bool tiled)
{
    if (selection->level) {
        choice->lanes.index[selection->level] = index;
        choice->tile_level[selection->level] = tiled;
    } else {
        choice->index[selection->number] = index;
        choice->tile_axis[selection->number] = tiled;
    }
}

static void add_selection(HuskSlice *slice, HuskSelection selection)
{
    const HuskBatch *batch = slice->batch;
    int axis = selection.axis;

    if (axis >= 0) {
        selection.first = selection.level ? batch->values->first_lane[axis] : 0;
        selection.chosen =
            CLAMP(selection.chosen, selection.first, selection.first + selection.size - 1);
        selection.non_finite = batch->non_finite[axis] ? batch->non_finite[axis]->data : NULL;
        slice->index[axis] = selection.tiled ? -1 : selection.chosen - selection.first;
    }
    g_array_append_val(slice->selections, selection);
}

static void select_indices(HuskSlice *slice, const HuskChoice *choice)
{
    const HuskBatch *batch = slice->batch;
    int number = 0;

    for (int axis = 0; axis < batch->values->ndim; axis++)
        slice->index[axis] = -1;
    for (guint i = 0; i < batch->levels->len; i++) {
        const HuskBatchLevel *level = &g_array_index(batch->levels, HuskBatchLevel, i);

        add_selection(slice, (HuskSelection){.level = level->level,
                                             .axis = level->axis,
                                             .size = level->size,
                                             .chosen = choice->lanes.index[level->level],
                                             .tiled = choice->tile_level[level->level],
                                             .remark = level->remark});
    }
    for (int axis = 0; axis < batch->values->ndim; axis++) {
        if (batch->roles[axis] == HUSK_AXIS_INDEXED)
            add_selection(slice, (HuskSelection){.number = number,
                                                 .axis = axis,
                                                 .size = batch->values->shape[axis],
                                                 .chosen = choice->index[number],
                                                 .tiled = choice->tile_axis[number]});
        number += batch->roles[axis] != HUSK_AXIS_LANE;
    }
}

static int add_grid_axes(HuskSlice *slice, int first, bool drawn)
{
    const HuskValues *values = slice->batch->values;
    int next = first;

    for (int axis = 0; axis < values->ndim; axis++) {
        if (slice->index[axis] < 0 && (slice->batch->roles[axis] == HUSK_AXIS_DRAWN) == drawn) {
            slice->grid_axes[next] = axis;
            slice->grid.axes[next++] = (HuskGridAxis){values->shape[axis], values->strides[axis]};
        }
    }
    return next - first;
}

static void lay_out(HuskSlice *slice)
{
    const HuskValues *values = slice->batch->values;
    HuskGrid *grid = &slice->grid;

    grid->bytes = values->data;
    grid->type = &slice->type;
    for (int axis = 0; axis < values->ndim; axis++)
        grid->offset += MAX(slice->index[axis], 0) * values->strides[axis];
    grid->n_tiled = add_grid_axes(slice, 0, false);
    grid->tile_rank = add_grid_axes(slice, grid->n_tiled, true);
    husk_grid_arrange(grid);
}

static HuskValues *narrow(const HuskSlice *slice, bool only_lanes)
{
    HuskValues *values = husk_values_copy(slice->batch->values);

    for (int axis = values->ndim - 1; axis >= 0; axis--) {
        if (slice->index[axis] >= 0 &&
            (!only_lanes || slice->batch->roles[axis] == HUSK_AXIS_LANE)) {
            g_autoptr(HuskValues) wider = values;

            values = husk_values_select(wider, axis, slice->index[axis]);
        }
    }
    return values;
}

static void summarise(HuskSlice *slice)
{
    const HuskValues *whole = slice->batch->values;
    g_autoptr(HuskValues) values = narrow(slice, false);

    values->type = &slice->type;
    if (values->count == whole->count && slice->type.real == whole->type->real)
        slice->statistics = slice->batch->statistics;
    else
        husk_values_statistics(values, &slice->statistics);
    husk_values_histogram(values, slice->scale.low, slice->scale.high, slice->histogram,
                          HUSK_HISTOGRAM_BINS);
    slice->clipped = slice->statistics.finite;
    for (int bin = 0; bin < HUSK_HISTOGRAM_BINS; bin++)
        slice->clipped -= slice->histogram[bin];
}

HuskSlice *husk_slice_new(HuskBatch *batch, const HuskChoice *choice, GCancellable *cancellable)
{
    g_autoptr(HuskSlice) slice = g_new0(HuskSlice, 1);

    slice->batch = husk_batch_ref(batch);
    slice->selections = g_array_new(FALSE, FALSE, sizeof(HuskSelection));
    slice->scale = choice->scale_locked ? choice->scale : batch->scales[choice->part];
    slice->type = husk_part_type(batch->values->type, choice->part);
    select_indices(slice, choice);
    lay_out(slice);
    slice->raster = husk_raster_new(&slice->grid, cancellable);
    if (!slice->raster)
        return NULL;
    summarise(slice);
    return g_steal_pointer(&slice);
}

void husk_slice_free(HuskSlice *slice)
{
    g_clear_pointer(&slice->raster, husk_raster_free);
    g_array_unref(slice->selections);
    husk_batch_unref(slice->batch);
    g_free(slice);
}

void husk_slice_index(const HuskSlice *slice, int64_t row, int64_t column, int64_t *index)
{
    int64_t in_grid[HUSK_TRACE_MAX_DIMS] = {0};

    memcpy(index, slice->index, sizeof slice->index);
    husk_grid_index(&slice->grid, row, column, in_grid);
    for (int i = 0; i < slice->grid.n_tiled + slice->grid.tile_rank; i++)
        index[slice->grid_axes[i]] = in_grid[i];
}

void husk_slice_cell(const HuskSlice *slice, const int64_t *index, int64_t *row, int64_t *column)
{
    int64_t in_grid[HUSK_TRACE_MAX_DIMS] = {0};

    for (int i = 0; i < slice->grid.n_tiled + slice->grid.tile_rank; i++)
        in_grid[i] = index[slice->grid_axes[i]];
    husk_grid_cell(&slice->grid, in_grid, row, column);
}

HuskHeatmapContent husk_slice_content(const HuskSlice *slice)
{
    const int *levels = slice->batch->values->level;
    HuskHeatmapContent content = {
        .grid = &slice->grid, .raster = slice->raster, .scale = slice->scale};

    if (slice->grid.n_tiled > 0) {
        content.first_tiled_level = levels[slice->grid_axes[0]];
        content.last_tiled_level = levels[slice->grid_axes[slice->grid.n_tiled - 1]];
    }
    return content;
}

void husk_slice_describe_cell(HuskText *text, const HuskSlice *slice, int64_t row, int64_t column)
{
    const HuskValues *values = slice->batch->values;
    int64_t index[HUSK_TRACE_MAX_DIMS];

    husk_slice_index(slice, row, column, index);
    for (int axis = 0; axis < values->ndim; axis++) {
        int level = values->level[axis];

        husk_text_plain(text, "%s", axis == 0 ? "[" : ", ");
        husk_text_add(text, level ? HUSK_STYLE_BATCH_AXIS : HUSK_STYLE_PLAIN, level,
                      "%" G_GINT64_FORMAT, index[axis] + values->first_lane[axis]);
    }
    if (values->ndim > 0)
        husk_text_plain(text, "]");
}

HuskValues *husk_slice_lane_values(const HuskSlice *slice)
{
    return narrow(slice, true);
}
