#include "gui/timeline/timeline.h"

#include "gui/timeline/chart.h"
#include "gui/timeline/overlay.h"
#include "gui/widgets/markup.h"
#include "recorder/read/provenance.h"

#include <math.h>

#define LABELS_WIDTH 108
#define BOTTOM_MARGIN 5
#define TRACK_HEIGHT 20
#define TRACKS_HEIGHT 120 /* many tracks share this much */
#define THINNEST_TRACK 4
#define FEWEST_EVENTS 24
#define ZOOM_STEP 1.5

struct _HuskTimelinePane {
    HuskPane parent_instance;

    HuskIdRange thread; /* of the cursor */
    HuskIdRange range;  /* on show */
    int n_levels;
    double pointer_x;

    HuskChart *chart;
    GskRenderNode *picture; /* of everything that stays as the cursor moves; NULL if out of date */
    GArray *partners;       /* of HuskEvent, with only its numbers to be read; may be NULL */
    HuskWorker chart_reader, partner_finder;
};

G_DEFINE_FINAL_TYPE(HuskTimelinePane, husk_timeline_pane, HUSK_TYPE_PANE)

static double track_height(HuskTimelinePane *self)
{
    return CLAMP(TRACKS_HEIGHT / (self->n_levels + 1), THINNEST_TRACK, TRACK_HEIGHT);
}

static HuskChartFrame frame_of(HuskTimelinePane *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    double width = MAX(gtk_widget_get_width(widget) - LABELS_WIDTH - HUSK_CHART_RIGHT_MARGIN, 1);

    return (HuskChartFrame){{LABELS_WIDTH, 0, width, gtk_widget_get_height(widget)},
                            self->range,
                            self->n_levels,
                            track_height(self)};
}

static int64_t length_of(HuskIdRange range)
{
    return range.last - range.first + 1;
}

static void redraw(HuskTimelinePane *self)
{
    g_clear_pointer(&self->picture, gsk_render_node_unref);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* ---- Reading ---- */

typedef struct {
    HuskIdRange range;
    int width;
    HuskChart *chart;
    GArray *partners;
} Job;

static void read_chart(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Job *job = data;

    job->chart = husk_chart_read(trace, job->range, job->width);
}

static void take_chart(void *owner, void *data, const GError *error)
{
    HuskTimelinePane *self = owner;

    g_clear_pointer(&self->chart, husk_chart_free);
    self->chart = g_steal_pointer(&((Job *)data)->chart);
    redraw(self);
}

static void find_partners(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Job *job = data;
    g_autoptr(GArray) ids = husk_provenance_partners(trace, job->range.first);
    HuskEvent event;

    job->partners = g_array_new(FALSE, FALSE, sizeof(HuskEvent));
    for (guint i = 0; i < ids->len; i++)
        if (husk_event_get(trace, g_array_index(ids, HuskId, i), &event))
            g_array_append_val(job->partners, event);
}

static void take_partners(void *owner, void *data, const GError *error)
{
    HUSK_TIMELINE_PANE(owner)->partners = g_steal_pointer(&((Job *)data)->partners);
    gtk_widget_queue_draw(owner);
}

static void free_job(void *data)
{
    Job *job = data;

    g_clear_pointer(&job->chart, husk_chart_free);
    g_clear_pointer(&job->partners, g_array_unref);
    g_free(job);
}

static void start(HuskTimelinePane *self, HuskWorker *worker, const HuskJobType *type, Job job)
{
    husk_worker_start(worker, husk_pane_state(self)->pool, type, self, g_memdup2(&job, sizeof job));
}

static void reread_chart(HuskTimelinePane *self)
{
    static const HuskJobType type = {read_chart, take_chart, free_job, .patience_ms = 0};

    redraw(self);
    if (husk_pane_state(self)->event.id && gtk_widget_get_width(GTK_WIDGET(self)) > 0)
        start(self, &self->chart_reader, &type,
              (Job){self->range, .width = (int)frame_of(self).plot.width});
}

/* ---- Moving ---- */

static void show_range(HuskTimelinePane *self, HuskId first, int64_t length)
{
    length = MIN(MAX(length, FEWEST_EVENTS), length_of(self->thread));
    first = CLAMP(first, self->thread.first, self->thread.last - length + 1);
    if (first != self->range.first || length != length_of(self->range)) {
        self->range = (HuskIdRange){first, first + length - 1};
        reread_chart(self);
    }
}

/* The event @anchor stays where it is. */
static void zoom_about(HuskTimelinePane *self, HuskId anchor, double factor)
{
    double before = (double)length_of(self->range);
    double after = CLAMP(factor > 1 ? floor(before / factor) : ceil(before / factor), FEWEST_EVENTS,
                         (double)length_of(self->thread));

    show_range(self, anchor - llround((double)(anchor - self->range.first) * after / before),
               llround(after));
}

static HuskId event_at(HuskTimelinePane *self, double x)
{
    HuskBox plot = frame_of(self).plot;
    double offset = CLAMP((x - plot.x) / plot.width, 0, 1) * (double)length_of(self->range);

    return MIN(self->range.first + (HuskId)offset, self->range.last);
}

/* The last stop up to @id, or else the first after it. */
static HuskId stop_near(HuskTimelinePane *self, HuskId id)
{
    const HuskState *state = husk_pane_state(self);
    int level = state->cursor->stops.level;
    HuskEvent event;

    return husk_event_next(state->trace, id + 1, HUSK_BACKWARDS, level, &event) ||
                   husk_event_next(state->trace, id, HUSK_FORWARDS, level, &event)
               ? event.id
               : state->event.id;
}

static void on_press(HuskTimelinePane *self, double x, double y)
{
    gtk_widget_grab_focus(GTK_WIDGET(self));
    husk_session_jump(husk_pane_session(self), stop_near(self, event_at(self, x)));
}

static void on_drag(HuskTimelinePane *self, double unused_x, double unused_y, GtkGesture *drag)
{
    double x, y;

    if (gtk_gesture_get_point(drag, NULL, &x, &y))
        husk_session_move(husk_pane_session(self), stop_near(self, event_at(self, x)));
}

static void on_motion(HuskTimelinePane *self, double x, double y)
{
    self->pointer_x = x;
}

static gboolean on_scroll(HuskTimelinePane *self, double right, double down,
                          GtkEventController *scroll)
{
    bool by_wheel = gtk_event_controller_scroll_get_unit(GTK_EVENT_CONTROLLER_SCROLL(scroll)) ==
                    GDK_SCROLL_UNIT_WHEEL;
    double notches = (right + down) / (by_wheel ? 1 : 40);
    int64_t length = length_of(self->range);

    if (gtk_event_controller_get_current_event_state(scroll) & GDK_CONTROL_MASK)
        zoom_about(self, event_at(self, self->pointer_x), pow(ZOOM_STEP, -notches));
    else
        show_range(self, self->range.first + llround(notches * (double)length / 10), length);
    return GDK_EVENT_STOP;
}

static gboolean on_zoom_key(GtkWidget *widget, GVariant *factor, gpointer unused)
{
    zoom_about(HUSK_TIMELINE_PANE(widget), husk_pane_state(widget)->event.id,
               g_variant_get_double(factor));
    return TRUE;
}

/* The parameter is the share of the range to move by. */
static gboolean on_seek_key(GtkWidget *widget, GVariant *share, gpointer unused)
{
    HuskTimelinePane *self = HUSK_TIMELINE_PANE(widget);
    double by = g_variant_get_double(share) * (double)length_of(self->range);
    HuskId id = husk_pane_state(self)->event.id + (HuskId)(by > 0 ? ceil(by) : floor(by));

    husk_session_move(husk_pane_session(self),
                      stop_near(self, CLAMP(id, self->thread.first, self->thread.last)));
    return TRUE;
}

static HuskIdRange thread_of_cursor(const HuskState *state)
{
    g_autoptr(GArray) threads = husk_trace_threads(state->trace);
    HuskIdRange thread = {state->event.id, state->event.id};

    for (guint i = 0;
         i < threads->len && g_array_index(threads, HuskIdRange, i).first <= state->event.id; i++)
        thread = g_array_index(threads, HuskIdRange, i);
    return thread;
}

static void follow_cursor(HuskTimelinePane *self, const HuskState *state)
{
    HuskId cursor = state->event.id;

    if (cursor < self->thread.first || cursor > self->thread.last) {
        self->range = self->thread = thread_of_cursor(state);
        reread_chart(self);
    } else if (cursor < self->range.first || cursor > self->range.last) {
        show_range(self, cursor - length_of(self->range) / 2, length_of(self->range));
    }
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_VALUE_MIN,
                                   (double)self->thread.first, GTK_ACCESSIBLE_PROPERTY_VALUE_MAX,
                                   (double)self->thread.last, GTK_ACCESSIBLE_PROPERTY_VALUE_NOW,
                                   (double)cursor, -1);
}

static void forget_trace(HuskTimelinePane *self)
{
    husk_worker_cancel(&self->chart_reader);
    g_clear_pointer(&self->chart, husk_chart_free);
    self->thread = self->range = (HuskIdRange){0};
}

/* A view of the whole thread grows with it, and one that was zoomed in stays. */
static void take_in_new_events(HuskTimelinePane *self, const HuskState *state)
{
    bool was_whole = length_of(self->range) == length_of(self->thread);

    self->thread = thread_of_cursor(state);
    if (was_whole || self->range.last < self->thread.first || self->range.first > self->thread.last)
        self->range = self->thread;

    /* Starting a slow reading afresh each time would never let one finish. */
    if (state->recording == HUSK_RECORDING_RUNNING && husk_worker_is_busy(&self->chart_reader))
        redraw(self);
    else
        reread_chart(self);
}

static void fit_levels(HuskTimelinePane *self, const HuskState *state)
{
    self->n_levels = state->trace ? husk_trace_max_level(state->trace) : 0;
    gtk_widget_set_visible(GTK_WIDGET(self), state->event.id != 0);
    gtk_widget_set_size_request(GTK_WIDGET(self), -1,
                                HUSK_CHART_RULER_HEIGHT + BOTTOM_MARGIN +
                                    (self->n_levels + 1) * (int)track_height(self));
}

static void husk_timeline_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    static const HuskJobType type = {find_partners, take_partners, free_job, .delay_ms = 120};
    HuskTimelinePane *self = HUSK_TIMELINE_PANE(pane);

    if (changes & HUSK_CHANGED_EXTENT)
        fit_levels(self, state);
    if (changes & HUSK_CHANGED_TRACE)
        forget_trace(self);
    else if ((changes & HUSK_CHANGED_EXTENT) && state->event.id)
        take_in_new_events(self, state);
    if (changes & HUSK_CHANGED_STYLE)
        redraw(self);
    if (changes & HUSK_CHANGED_CURSOR) {
        husk_worker_cancel(&self->partner_finder);
        g_clear_pointer(&self->partners, g_array_unref);
    }
    if ((changes & HUSK_CHANGED_CURSOR) && state->event.id) {
        follow_cursor(self, state);
        start(self, &self->partner_finder, &type, (Job){.range.first = state->event.id});
    }
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* ---- Drawing ---- */

static GskRenderNode *draw_picture(HuskTimelinePane *self, const HuskChartFrame *frame)
{
    GtkSnapshot *snapshot = gtk_snapshot_new();

    husk_chart_draw(self->chart, GTK_WIDGET(self), snapshot, frame);
    return gtk_snapshot_free_to_node(snapshot);
}

static void husk_timeline_pane_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HuskTimelinePane *self = HUSK_TIMELINE_PANE(widget);
    HuskChartFrame frame = frame_of(self);

    if (!self->picture)
        self->picture = draw_picture(self, &frame);
    if (self->picture)
        gtk_snapshot_append_node(snapshot, self->picture);
    husk_overlay_draw(widget, snapshot, &frame, husk_pane_state(self), self->partners);
}

static void husk_timeline_pane_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    reread_chart(HUSK_TIMELINE_PANE(widget));
}

static gboolean husk_timeline_pane_query_tooltip(GtkWidget *widget, int x, int y,
                                                 gboolean by_keyboard, GtkTooltip *tooltip)
{
    HuskTimelinePane *self = HUSK_TIMELINE_PANE(widget);

    if (by_keyboard || x < LABELS_WIDTH)
        return FALSE;

    GtkWidget *summary =
        husk_event_summary_new(husk_pane_state(self)->trace, stop_near(self, event_at(self, x)));

    gtk_tooltip_set_custom(tooltip, summary);
    return TRUE;
}

static void husk_timeline_pane_class_init(HuskTimelinePaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_timeline_pane_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_CURSOR | HUSK_CHANGED_STYLE |
                                        HUSK_CHANGED_MARKS | HUSK_CHANGED_EXTENT |
                                        HUSK_CHANGED_FINDINGS;
    widget_class->snapshot = husk_timeline_pane_snapshot;
    widget_class->size_allocate = husk_timeline_pane_size_allocate;
    widget_class->query_tooltip = husk_timeline_pane_query_tooltip;
    gtk_widget_class_set_css_name(widget_class, "timeline");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_SLIDER);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Left, 0, on_seek_key, "d", -0.01);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Right, 0, on_seek_key, "d", 0.01);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Home, 0, on_seek_key, "d", -1.0);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_End, 0, on_seek_key, "d", 1.0);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_plus, 0, on_zoom_key, "d", 2.0);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_equal, 0, on_zoom_key, "d", 2.0);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_minus, 0, on_zoom_key, "d", 0.5);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_0, 0, on_zoom_key, "d", DBL_EPSILON);
}

static void husk_timeline_pane_init(HuskTimelinePane *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    GtkGesture *drag = gtk_gesture_drag_new();
    GtkEventController *motion = gtk_event_controller_motion_new();
    GtkEventController *scroll =
        gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);

    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_press), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag), self);
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(scroll, "scroll", G_CALLBACK(on_scroll), self);
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(drag));
    gtk_widget_add_controller(widget, motion);
    gtk_widget_add_controller(widget, scroll);
    gtk_widget_set_layout_manager(widget, NULL);
    gtk_widget_set_focusable(widget, TRUE);
    gtk_widget_set_has_tooltip(widget, TRUE);
    gtk_widget_add_css_class(widget, "view");
}
