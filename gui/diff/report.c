#include "gui/diff/report.h"

#include "recorder/diff/describe.h"

#include <math.h>

static void read_side(HuskDiffSide *side, HuskTrace *const traces[2],
                      const HuskDifference *difference, int run)
{
    const HuskFrame *frame = husk_difference_op(traces[run], difference->events[run]).frame;

    side->event = difference->events[run];
    side->op = husk_text_new();
    husk_describe_difference_side(side->op, traces, difference, run);
    side->place = frame ? g_strdup_printf("%s:%d, in %s", husk_frame_basename(frame), frame->line,
                                          frame->function)
                        : g_strdup("outside the program's own code");
    for (int i = 0; frame && i < HUSK_EXCERPT_LINES; i++) {
        int number = frame->line + i - HUSK_EXCERPT_LINES / 2;
        const char *line = husk_source_line(traces[run], frame->source, number);

        side->excerpt[i] = line ? g_strdup_printf("%4d  %s", number, line) : NULL;
    }
}

static HuskBatch *batch_of(const HuskValues *values)
{
    HuskBatch *batch = values && values->count > 0 ? husk_batch_of_matrix(values) : NULL;

    for (int axis = 0; batch && axis < values->ndim; axis++) {
        HuskBatchLevel level = {values->level[axis], values->shape[axis], axis, NULL};

        if (batch->roles[axis] == HUSK_AXIS_LANE)
            g_array_append_val(batch->levels, level);
    }
    return batch;
}

static HuskValues *read_alone(HuskTrace *trace, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);

    return onion ? husk_values_read(trace, onion, 0, NULL, NULL) : NULL;
}

static void read_batches(HuskDiffReport *report, HuskTrace *const traces[2],
                         const HuskDifference *difference)
{
    HuskValues *values[HUSK_N_PICTURES] = {0};

    if (husk_difference_read(traces, difference, values)) {
        values[2] = husk_values_subtract(values[0], values[1]);
    } else {
        for (int run = 0; run < 2; run++)
            values[run] = read_alone(traces[run], difference->tensors[run]);
    }
    for (int i = 0; i < HUSK_N_PICTURES; i++) {
        report->batches[i] = batch_of(values[i]);
        husk_values_free(values[i]);
    }
}

/* A and B share their colours.
 * The difference is never clipped, since its extremes are the point. */
static void choose_scales(HuskDiffReport *report)
{
    HuskScale *scales = report->scales;

    for (int i = 0; i < HUSK_N_PICTURES; i++) {
        if (report->batches[i])
            scales[i] = report->batches[i]->scales[HUSK_PART_MAGNITUDE];
    }
    if (report->batches[0] && report->batches[1] && scales[0].diverging == scales[1].diverging) {
        scales[0].low = scales[1].low = MIN(scales[0].low, scales[1].low);
        scales[0].high = scales[1].high = MAX(scales[0].high, scales[1].high);
    }
    if (report->batches[2]) {
        const HuskStatistics *statistics = &report->batches[2]->statistics;
        double extreme = MAX(fabs(statistics->min), fabs(statistics->max));

        if (extreme > 0)
            scales[2] = (HuskScale){true, -extreme, extreme};
    }
}

/* Where a lane holds a single number, all lanes are on show. */
static void choose_indices(HuskDiffReport *report, const HuskBatch *batch)
{
    const HuskValues *values = batch->values;
    int number = 0;

    for (int axis = 0; axis < values->ndim; axis++) {
        int level = values->level[axis];

        if (batch->roles[axis] == HUSK_AXIS_LANE) {
            report->choice.lanes.index[level] = values->first_lane[axis] + report->index[axis];
            report->choice.tile_level[level] = (guint)values->ndim == batch->levels->len;
        } else {
            report->choice.index[number++] = report->index[axis];
        }
    }
}

HuskDiffReport *husk_diff_report_read(HuskTrace *const traces[2], HuskTolerance tolerance,
                                      GError **error)
{
    g_autoptr(HuskDiff) diff = husk_diff_find(traces, tolerance, error);

    if (!diff)
        return NULL;

    HuskDiffReport *report = g_new0(HuskDiffReport, 1);
    report->remarks = husk_diff_remarks(traces, diff);
    if (!diff->first)
        return report;
    report->headline = husk_text_new();
    husk_describe_difference(report->headline, traces, diff->first);
    for (int run = 0; run < 2; run++)
        read_side(&report->sides[run], traces, diff->first, run);
    read_batches(report, traces, diff->first);
    choose_scales(report);
    memcpy(report->index, diff->first->distance.index, sizeof report->index);
    if (report->batches[0])
        choose_indices(report, report->batches[0]);
    return report;
}

void husk_diff_report_free(HuskDiffReport *report)
{
    if (!report)
        return;
    for (HuskDiffSide *side = report->sides; side < report->sides + 2; side++) {
        g_free(side->place);
        g_clear_pointer(&side->op, husk_text_free);
        for (int i = 0; i < HUSK_EXCERPT_LINES; i++)
            g_free(side->excerpt[i]);
    }
    for (int i = 0; i < HUSK_N_PICTURES; i++)
        g_clear_pointer(&report->batches[i], husk_batch_unref);
    g_clear_pointer(&report->headline, husk_text_free);
    g_strfreev(report->remarks);
    g_free(report);
}
