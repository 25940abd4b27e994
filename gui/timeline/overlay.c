#include "gui/timeline/overlay.h"

#include "gui/widgets/number.h"
#include "gui/widgets/palette.h"

#include <math.h>

typedef struct {
    GtkWidget *widget;
    GtkSnapshot *snapshot;
    const HuskChartFrame *frame;
    const HuskState *state;
    GArray *flags; /* of HuskBox: the ruler's labels. One that would cover another is left out. */
} Painter;

/* A level's number is reused, so one that served several transforms is named as at the cursor. */
static const char *track_name(HuskTrace *trace, const GArray *path, int level)
{
    const char *all = husk_trace_level_transforms(trace, level);

    for (guint i = 0; i < path->len; i++) {
        const HuskEvent *event = &g_array_index(path, HuskEvent, i);

        if (event->level == level && event->transform)
            return event->transform;
    }
    return all && !strchr(all, ',') ? all : "level";
}

static void draw_labels(const Painter *painter)
{
    const HuskState *state = painter->state;
    const HuskChartFrame *frame = painter->frame;
    GtkSnapshot *snapshot = painter->snapshot;
    g_autoptr(GArray) path = husk_event_path(state->trace, state->event.id);
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(painter->widget, 0.8, PANGO_WEIGHT_BOLD);

    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
    pango_layout_set_width(layout, ((int)frame->plot.x - 16) * PANGO_SCALE);
    for (int level = 0; level <= frame->n_levels && frame->track_height > 10; level++) {
        g_autofree char *label =
            g_strdup_printf("%s %d", track_name(state->trace, path, level), level);
        HuskBox track = husk_chart_box(frame, level, 0, 0);

        pango_layout_set_text(layout, level ? label : "kernel", -1);
        husk_draw_layout(snapshot, layout, (HuskBox){12, track.y, 0, track.height}, 0,
                         husk_palette_level(level));
    }
}

static bool is_in_range(const HuskChartFrame *frame, HuskId event)
{
    return event >= frame->range.first && event <= frame->range.last;
}

/* A label in the ruler, centred over @event as far as the widget's edge allows. */
static HuskBox flag_box(const HuskChartFrame *frame, PangoLayout *layout, const char *text,
                        HuskId event)
{
    double width = husk_draw_measure(layout, text) + 12;
    double right = frame->plot.x + frame->plot.width + HUSK_CHART_RIGHT_MARGIN - 2;

    return (HuskBox){fmin(round(husk_chart_middle(frame, event) - width / 2), right - width), 2,
                     width, 16};
}

static void draw_partners(const Painter *painter, const GArray *partners)
{
    const HuskChartFrame *frame = painter->frame;
    GtkSnapshot *snapshot = painter->snapshot;
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(painter->widget, 0.76, PANGO_WEIGHT_BOLD);
    uint32_t color = husk_palette_cursor();

    for (guint i = 0; partners && i < partners->len; i++) {
        const HuskEvent *partner = &g_array_index(partners, HuskEvent, i);
        HuskId middle = partner->id + (partner->last - partner->id) / 2;
        HuskBox box = husk_chart_box(frame, partner->level, partner->id, partner->last);
        HuskBox flag = flag_box(
            frame, layout, partner->kind == HUSK_EVENT_BACKWARD ? "backward" : "forward", middle);

        if (!is_in_range(frame, middle))
            continue;
        husk_draw_outline(snapshot, (HuskBox){box.x - 2, box.y, box.width + 3, box.height}, 4, 2,
                          color);
        if (husk_chart_is_taken(painter->flags, flag))
            continue;
        husk_draw_outline(snapshot, flag, 5, 1, color);
        husk_draw_layout(snapshot, layout, flag, 0.5, color);
        g_array_append_val(painter->flags, flag);
    }
}

/* A line through the tracks at each finding's cause, and its kind in the ruler if there is room. */
static void draw_findings(const Painter *painter)
{
    const HuskState *state = painter->state;
    const HuskChartFrame *frame = painter->frame;
    GtkSnapshot *snapshot = painter->snapshot;
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(painter->widget, 0.76, PANGO_WEIGHT_BOLD);

    for (guint i = 0; state->findings && i < state->findings->found->len; i++) {
        const HuskFinding *finding = state->findings->found->pdata[i];
        HuskId event = husk_finding_stop(finding)->event;
        uint32_t color = finding->kind == HUSK_FINDING_NON_FINITE ? husk_palette_non_finite()
                                                                  : husk_palette_error();
        HuskBox flag = flag_box(frame, layout, husk_finding_kind_name(finding->kind), event);
        double x = husk_chart_middle(frame, event);

        if (!is_in_range(frame, event))
            continue;
        if (event != state->event.id)
            husk_draw_box(snapshot, (HuskBox){x - 1, 18, 2, frame->plot.height - 20}, 0, color);
        husk_draw_box(snapshot, (HuskBox){x - 4, frame->plot.height - 9, 8, 8}, 4, color);
        if (husk_chart_is_taken(painter->flags, flag))
            continue;
        husk_draw_box(snapshot, flag, 5, color);
        husk_draw_layout(snapshot, layout, flag, 0.5, husk_palette_background());
        g_array_append_val(painter->flags, flag);
    }
}

static void draw_cursor(const Painter *painter)
{
    const HuskState *state = painter->state;
    const HuskChartFrame *frame = painter->frame;
    GtkSnapshot *snapshot = painter->snapshot;
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(painter->widget, 0.78, PANGO_WEIGHT_BOLD);
    HuskBox flag =
        flag_box(frame, layout, husk_number_count(state->event.id).text, state->event.id);
    double x = husk_chart_middle(frame, state->event.id);

    for (guint i = 0; i < state->bookmarks->len; i++) {
        HuskId bookmark = g_array_index(state->bookmarks, HuskId, i);

        if (is_in_range(frame, bookmark))
            husk_draw_box(snapshot, (HuskBox){husk_chart_middle(frame, bookmark) - 3, 14, 6, 6}, 3,
                          husk_palette_cursor());
    }
    if (!is_in_range(frame, state->event.id))
        return;
    husk_draw_box(snapshot, (HuskBox){x - 1, 10, 2, frame->plot.height - 12}, 0,
                  husk_palette_cursor());
    husk_draw_box(snapshot, flag, 5, husk_palette_cursor());
    husk_draw_layout(snapshot, layout, flag, 0.5, husk_palette_background());
    g_array_append_val(painter->flags, flag);
}

void husk_overlay_draw(GtkWidget *widget, GtkSnapshot *snapshot, const HuskChartFrame *frame,
                       const HuskState *state, const GArray *partners)
{
    g_autoptr(GArray) flags = g_array_new(FALSE, FALSE, sizeof(HuskBox));
    Painter painter = {widget, snapshot, frame, state, flags};

    draw_labels(&painter);
    draw_cursor(&painter);
    draw_findings(&painter);
    draw_partners(&painter, partners);
    husk_chart_draw_numbers(widget, snapshot, frame, flags);
}
