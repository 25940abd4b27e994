#include "gui/tensor/reading.h"

#include <math.h>

/* These count elements in row-major order. */
typedef struct {
    int64_t seen, after;
    int64_t found; /* the first there is, until one beyond @after turns up; -1 for none */
} Scan;

static bool scan_run(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                     void *data)
{
    Scan *scan = data;

    for (int64_t i = 0; i < length && scan->found <= scan->after; i++, scan->seen++)
        if (!isfinite(values->type->real(values->data, offset + i * stride)) &&
            (scan->found < 0 || scan->seen > scan->after))
            scan->found = scan->seen;
    return scan->found <= scan->after;
}

/* Moves @index on to the next element that is not finite, starting over after the last. */
static void find_next(const HuskBatch *batch, int64_t *index)
{
    const HuskValues *values = batch->values;
    Scan scan = {.found = -1};

    for (int axis = 0; axis < values->ndim; axis++)
        scan.after = scan.after * values->shape[axis] + index[axis];
    husk_values_foreach(values, scan_run, &scan);
    for (int axis = values->ndim - 1; axis >= 0 && scan.found >= 0; axis--) {
        index[axis] = scan.found % values->shape[axis];
        scan.found /= values->shape[axis];
    }
}

/* The index that the goal fixes on @axis, or -1. Its own are those of the last axes. */
static int64_t fixed_by_goal(const HuskGoal *goal, const HuskValues *values, int axis)
{
    int own = axis - (values->ndim - goal->ndim), level = values->level[axis];
    int64_t index = own >= 0 ? goal->index[own] : -1;

    if (index < 0 && level && goal->lanes.index[level] >= 0)
        index = goal->lanes.index[level] - values->first_lane[axis];
    return index >= 0 && index < values->shape[axis] ? index : -1;
}

/* Returns false if the goal leaves axes open, and all is finite there. */
static bool find_goal(HuskReading *reading)
{
    const HuskValues *values = reading->batch->values;
    g_autoptr(HuskValues) open = husk_values_copy(values);
    int64_t found[HUSK_TRACE_MAX_DIMS] = {0};

    for (int axis = values->ndim - 1; axis >= 0; axis--) {
        reading->index[axis] = fixed_by_goal(&reading->goal, values, axis);
        if (reading->index[axis] >= 0) {
            g_autoptr(HuskValues) wider = open;

            open = husk_values_select(wider, axis, reading->index[axis]);
        }
    }
    if (open->ndim > 0 && !husk_values_find(open, HUSK_HOLDS_NAN | HUSK_HOLDS_INF, found))
        return false;
    for (int axis = 0, i = 0; axis < values->ndim; axis++)
        reading->index[axis] = reading->index[axis] >= 0 ? reading->index[axis] : found[i++];
    return true;
}

static void choose_hunted(HuskReading *reading, GCancellable *cancellable)
{
    g_autoptr(HuskSlice) slice = husk_slice_new(reading->batch, &reading->choice, cancellable);

    if (reading->hunt == HUSK_HUNT_FIRST)
        husk_values_find(reading->batch->values, HUSK_HOLDS_NAN | HUSK_HOLDS_INF, reading->index);
    else if (reading->hunt == HUSK_HUNT_NEXT)
        find_next(reading->batch, reading->index);
    for (guint i = 0; slice && i < slice->selections->len; i++) {
        const HuskSelection *selection = &g_array_index(slice->selections, HuskSelection, i);

        if (selection->axis >= 0)
            husk_choice_set(&reading->choice, selection,
                            selection->first + reading->index[selection->axis], selection->tiled);
    }
}

void husk_reading_run(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    HuskReading *reading = data;

    if (!reading->batch)
        reading->batch = husk_batch_read(trace, &reading->subject, error);
    if (!reading->batch || !reading->batch->values ||
        (reading->hunt == HUSK_HUNT_GOAL ? !find_goal(reading)
                                         : husk_batch_is_finite(reading->batch)))
        reading->hunt = HUSK_HUNT_NONE;
    if (reading->hunt)
        choose_hunted(reading, cancellable);
    if (reading->batch && reading->batch->values)
        reading->slice = husk_slice_new(reading->batch, &reading->choice, cancellable);
}

void husk_reading_free(void *data)
{
    HuskReading *reading = data;

    g_clear_pointer(&reading->slice, husk_slice_free);
    g_clear_pointer(&reading->batch, husk_batch_unref);
    g_free(reading);
}
