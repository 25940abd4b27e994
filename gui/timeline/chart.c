#include "gui/timeline/chart.h"

#include "gui/widgets/number.h"
#include "gui/widgets/palette.h"
#include "recorder/read/describe.h"

#include <math.h>

#define PIXELS_PER_BUCKET 3
#define TICK_SPACING 110
#define FLAG_GAP 3
#define FADE_WIDTH 90
#define SHORTEST_NAME 20

typedef struct {
    HuskId first, last;
    HuskEventKind kind;
    int level;
    bool non_finite;
    char name[32];
} Bar;

/* Only whether a cell's transform is set counts: the text belongs to another thread's trace. */
struct HuskChart {
    GArray *bars;          /* of Bar; or else */
    HuskTimeline *summary; /* this */
    HuskId cut_at;         /* where a recording that was cut short ends; or 0 */
    HuskId error;          /* that ended the program; or 0 */
};

/* The ops of the pass get the bars. */
static bool runs_backward_pass(const HuskEvent *call, const HuskEvent *next)
{
    static const char *const names[] = {"backward", "autograd.grad", "pullback", NULL};

    return next->parent == call->id && g_strv_contains(names, call->name);
}

/* The ops inside a branch or a loop say more than one bar for it all. */
static bool runs_scopes(const GArray *events, guint call)
{
    const HuskEvent *all = (const HuskEvent *)events->data;

    for (guint i = call + 1; i < events->len && all[i].id <= all[call].last; i++) {
        if (all[i].kind == HUSK_EVENT_SCOPE)
            return true;
    }
    return false;
}

static GArray *to_bars(HuskTrace *trace, const GArray *events)
{
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(Bar));
    HuskId op_end = 0;

    for (guint i = 0; i < events->len; i++) {
        const HuskEvent *event = &g_array_index(events, HuskEvent, i);
        Bar bar = {event->id, event->last, event->kind, event->level, .non_finite = false};

        if (event->kind == HUSK_EVENT_CALL) {
            g_autofree char *name = husk_printable(event->name);

            if (event->id <= op_end || runs_scopes(events, i) ||
                (i + 1 < events->len && runs_backward_pass(event, event + 1)))
                continue;
            op_end = event->last;
            g_utf8_strncpy(bar.name, name, (sizeof bar.name - 1) / (g_str_is_ascii(name) ? 1 : 4));
            bar.non_finite = husk_describe_non_finite(trace, event->id) != NULL;
        }
        g_array_append_val(bars, bar);
    }
    return bars;
}

HuskChart *husk_chart_read(HuskTrace *trace, HuskIdRange range, int width)
{
    HuskChart *chart = g_new0(HuskChart, 1);
    g_autoptr(GArray) events =
        range.last - range.first < width ? husk_timeline_events(trace, range, 2 * width) : NULL;
    HuskEvent last;

    if (events)
        chart->bars = to_bars(trace, events);
    else
        chart->summary = husk_timeline_summarise(trace, range, width / PIXELS_PER_BUCKET);
    if (!husk_trace_is_complete(trace) &&
        husk_event_next(trace, G_MAXINT64, HUSK_BACKWARDS, 0, &last))
        chart->cut_at = last.id;
    chart->error = husk_event_fatal_error(trace);
    return chart;
}

void husk_chart_free(HuskChart *chart)
{
    g_clear_pointer(&chart->bars, g_array_unref);
    husk_timeline_free(chart->summary);
    g_free(chart);
}

static double x_of(const HuskChartFrame *frame, HuskId event)
{
    double length = (double)(frame->range.last - frame->range.first + 1);
    double x = (double)(event - frame->range.first) / length * frame->plot.width;

    return round(frame->plot.x + fmax(-16, fmin(x, frame->plot.width + 16)));
}

double husk_chart_middle(const HuskChartFrame *frame, HuskId event)
{
    return round((x_of(frame, event) + x_of(frame, event + 1)) / 2);
}

HuskBox husk_chart_box(const HuskChartFrame *frame, int level, HuskId first, HuskId last)
{
    int track = level ? level - 1 : frame->n_levels;
    double left = x_of(frame, first);

    return (HuskBox){left, frame->plot.y + HUSK_CHART_RULER_HEIGHT + track * frame->track_height,
                     fmax(x_of(frame, last + 1) - left, 1), frame->track_height - 2};
}

static HuskBox with_height(HuskBox box, double height)
{
    return (HuskBox){box.x, box.y + round((box.height - height) / 2), box.width, height};
}

static int64_t tick_step(const HuskChartFrame *frame)
{
    return husk_draw_tick_step((double)(frame->range.last - frame->range.first + 1) * TICK_SPACING /
                               frame->plot.width);
}

static HuskId first_tick(const HuskChartFrame *frame)
{
    int64_t step = tick_step(frame);

    return (frame->range.first + step - 1) / step * step;
}

static void draw_ticks(GtkSnapshot *snapshot, const HuskChartFrame *frame)
{
    for (HuskId id = first_tick(frame); id <= frame->range.last; id += tick_step(frame)) {
        HuskBox tick = {husk_chart_middle(frame, id), HUSK_CHART_RULER_HEIGHT - 2, 1,
                        frame->plot.height};

        husk_draw_box(snapshot, tick, 0, husk_color_fade(husk_palette_text(), 0.08));
    }
}

bool husk_chart_is_taken(const GArray *flags, HuskBox box)
{
    for (guint i = 0; i < flags->len; i++) {
        HuskBox flag = g_array_index(flags, HuskBox, i);

        if (box.x < flag.x + flag.width + FLAG_GAP && flag.x < box.x + box.width + FLAG_GAP)
            return true;
    }
    return false;
}

void husk_chart_draw_numbers(GtkWidget *widget, GtkSnapshot *snapshot, const HuskChartFrame *frame,
                             const GArray *flags)
{
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(widget, 0.76, PANGO_WEIGHT_NORMAL);

    for (HuskId id = first_tick(frame); id <= frame->range.last; id += tick_step(frame)) {
        double width = husk_draw_measure(layout, husk_number_count(id).text);
        HuskBox box = {husk_chart_middle(frame, id) - width / 2, 1, width,
                       HUSK_CHART_RULER_HEIGHT - 2};

        if (box.x >= frame->plot.x && box.x + width <= frame->plot.x + frame->plot.width &&
            !husk_chart_is_taken(flags, box))
            husk_draw_layout(snapshot, layout, box, 0.5,
                             husk_color_fade(husk_palette_text(), 0.55));
    }
}

static void draw_op(GtkSnapshot *snapshot, PangoLayout *layout, const Bar *bar, HuskBox box,
                    const HuskChartFrame *frame)
{
    double text_x = fmax(box.x, frame->plot.x) + 3;
    double room = box.x + box.width - text_x - 1;

    box.width = fmax(box.width - 1, 1);
    husk_draw_box(snapshot, box, box.width > 8 ? 3 : 0, husk_color_fade(husk_palette_text(), 0.12));
    if (bar->non_finite)
        husk_draw_box(snapshot, (HuskBox){box.x, box.y + box.height - 2, box.width, 2}, 0,
                      husk_palette_non_finite());
    if (room < SHORTEST_NAME || box.height <= 11)
        return;
    pango_layout_set_width(layout, (int)room * PANGO_SCALE);
    pango_layout_set_text(layout, bar->name, -1);
    husk_draw_layout(snapshot, layout, (HuskBox){text_x, box.y - 1, 0, box.height}, 0,
                     husk_color_fade(husk_palette_text(), 0.8));
}

static void draw_bar(GtkSnapshot *snapshot, PangoLayout *layout, const Bar *bar,
                     const HuskChartFrame *frame)
{
    HuskBox box = husk_chart_box(frame, bar->level, bar->first, bar->last);
    uint32_t color = husk_palette_level(bar->level);

    if (bar->kind == HUSK_EVENT_CALL) {
        draw_op(snapshot, layout, bar, husk_chart_box(frame, 0, bar->first, bar->last), frame);
    } else if (bar->level == 0 || bar->level > frame->n_levels) {
        return;
    } else if (bar->kind == HUSK_EVENT_TRANSFORM) {
        husk_draw_box(snapshot, box, 4, husk_color_fade(color, 0.16));
    } else if (bar->kind == HUSK_EVENT_BACKWARD) {
        box.width = fmax(box.width - 1, 1);
        husk_draw_outline(snapshot, with_height(box, fmin(box.height, 8)), 2, 1,
                          husk_color_fade(color, 0.7));
    } else if (bar->kind == HUSK_EVENT_DISPATCH) {
        husk_draw_box(snapshot, with_height(box, fmin(box.height, 6)), box.width > 8 ? 3 : 0,
                      husk_color_fade(color, 0.7));
    }
}

static HuskBox bucket_box(const HuskChartFrame *frame, const HuskTimeline *summary, int track,
                          int first, int end)
{
    double size = (double)(summary->range.last - summary->range.first + 1) / summary->n_buckets;

    return husk_chart_box(frame, track, summary->range.first + llround(first * size),
                          summary->range.first + llround(end * size) - 1);
}

static void draw_counts(GtkSnapshot *snapshot, const HuskTimeline *summary, int track,
                        const HuskChartFrame *frame)
{
    uint32_t color = husk_palette_level(track);
    int64_t most = 1;
    int live_from = 0;

    for (int i = 0; i <= summary->n_buckets; i++) {
        const HuskTimelineCell *cell =
            i < summary->n_buckets ? husk_timeline_cell(summary, track, i) : NULL;

        if (cell)
            most = MAX(most, cell->count);
        if (cell && cell->transform)
            continue;
        if (live_from < i)
            husk_draw_box(snapshot, bucket_box(frame, summary, track, live_from, i), 0,
                          husk_color_fade(color, 0.16));
        live_from = i + 1;
    }
    for (int i = 0; i < summary->n_buckets; i++) {
        HuskBox box = bucket_box(frame, summary, track, i, i + 1);
        double share = (double)husk_timeline_cell(summary, track, i)->count / (double)most;
        double height = ceil(share * (box.height - 2));

        if (height > 0)
            husk_draw_box(snapshot,
                          (HuskBox){box.x, box.y + box.height - height, box.width, height}, 0,
                          husk_color_fade(color, 0.45));
    }
}

static void draw_ending(GtkSnapshot *snapshot, const HuskChart *chart, const HuskChartFrame *frame)
{
    double top = HUSK_CHART_RULER_HEIGHT;
    double height = frame->plot.height - top;

    if (chart->cut_at == frame->range.last)
        husk_draw_gradient(
            snapshot,
            (HuskBox){frame->plot.x + frame->plot.width - FADE_WIDTH, top, FADE_WIDTH, height},
            husk_color_fade(husk_palette_background(), 0), husk_palette_background());
    if (chart->error >= frame->range.first && chart->error <= frame->range.last) {
        HuskBox box = husk_chart_box(frame, 0, chart->error, chart->error);

        husk_draw_box(snapshot, (HuskBox){box.x + box.width / 2 - 3, top, 3, height - 6}, 1,
                      husk_palette_error());
    }
}

void husk_chart_draw(const HuskChart *chart, GtkWidget *widget, GtkSnapshot *snapshot,
                     const HuskChartFrame *frame)
{
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(widget, 0.76, PANGO_WEIGHT_NORMAL);

    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    husk_draw_push_clip(snapshot, frame->plot);
    draw_ticks(snapshot, frame);
    if (chart) {
        for (guint i = 0; chart->bars && i < chart->bars->len; i++)
            draw_bar(snapshot, layout, &g_array_index(chart->bars, Bar, i), frame);
        for (int track = 0; chart->summary && track < chart->summary->n_tracks; track++)
            draw_counts(snapshot, chart->summary, track, frame);
        draw_ending(snapshot, chart, frame);
    }
    gtk_snapshot_pop(snapshot);
}
