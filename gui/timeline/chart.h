/* What the timeline draws for one range of events: each event if they are few, else counts. */
#pragma once

#include "gui/widgets/draw.h"
#include "recorder/read/timeline.h"

#define HUSK_CHART_RULER_HEIGHT 20
#define HUSK_CHART_RIGHT_MARGIN 12

typedef struct HuskChart HuskChart;

/* Reads what @width pixels can show of @range. Any thread may call this. */
HuskChart *husk_chart_read(HuskTrace *trace, HuskIdRange range, int width);
void husk_chart_free(HuskChart *chart);

/* Where things go. Event n covers the stretch from n to n + 1. */
typedef struct {
    HuskBox plot; /* the ruler and the tracks, without their labels */
    HuskIdRange range;
    int n_levels;
    double track_height;
} HuskChartFrame;

double husk_chart_middle(const HuskChartFrame *frame, HuskId event);

/* The stretch of the events @first to @last in the track of @level, or with 0 of the kernels. It is
 * at least a pixel wide, and cut off a little outside the plot. */
HuskBox husk_chart_box(const HuskChartFrame *frame, int level, HuskId first, HuskId last);

/* @chart may be of another range than @frame, or NULL, while the right one is being read. */
void husk_chart_draw(const HuskChart *chart, GtkWidget *widget, GtkSnapshot *snapshot,
                     const HuskChartFrame *frame);

/* Whether @box would crowd one of @flags, the HuskBoxes of what is in the ruler already. */
bool husk_chart_is_taken(const GArray *flags, HuskBox box);

/* Draws the ruler's numbers where @flags leave room. */
void husk_chart_draw_numbers(GtkWidget *widget, GtkSnapshot *snapshot, const HuskChartFrame *frame,
                             const GArray *flags);
