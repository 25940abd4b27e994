#include "gui/panes/source-view.h"

#include "gui/widgets/draw.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/palette.h"
#include "recorder/read/line-results.h"

#include <math.h>

#define LEFT_MARGIN 16
#define RESULT_GAP 20
/* Results start at multiples of this, so that those of neighbouring lines tend to align. */
#define RESULT_TAB 48
#define RESULT_HEIGHT 17
#define WRAP_INDENT 80

/* What a line last computed. */
typedef struct {
    int line;
    PangoLayout *layout;
} Result;

struct _HuskSourceView {
    GtkSourceView parent_instance;

    HuskSession *session;
    HuskId source; /* 0 while nothing is shown */
    int line;
    GArray *path;    /* of HuskEvent: what encloses the cursor, short of an op's way down */
    GArray *results; /* of Result */

    GtkTextTag *gap; /* under a line that has no space left for its result */
    int gaps_width;  /* of the view, when the gaps were opened */
    guint resize_idle;
};

G_DEFINE_FINAL_TYPE(HuskSourceView, husk_source_view, GTK_SOURCE_TYPE_VIEW)

static void apply_scheme(GtkSourceBuffer *buffer)
{
    gtk_source_buffer_set_style_scheme(buffer,
                                       gtk_source_style_scheme_manager_get_scheme(
                                           gtk_source_style_scheme_manager_get_default(),
                                           husk_palette_is_dark() ? "Adwaita-dark" : "Adwaita"));
}

void husk_source_buffer_follow_style(GtkSourceBuffer *buffer)
{
    apply_scheme(buffer);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(apply_scheme), buffer, G_CONNECT_SWAPPED);
}

static GtkTextBuffer *buffer_of(HuskSourceView *self)
{
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(self));
}

/* Gives the visible width of @line. Returns false if it is out of view. */
static bool locate(HuskSourceView *self, int line, HuskBox *box)
{
    GtkTextView *view = GTK_TEXT_VIEW(self);
    GdkRectangle visible;
    GtkTextIter iter;
    int y, height;

    if (line < 1 || !gtk_text_buffer_get_iter_at_line(buffer_of(self), &iter, line - 1))
        return false;
    gtk_text_view_get_line_yrange(view, &iter, &y, &height);
    gtk_text_view_get_visible_rect(view, &visible);
    *box = (HuskBox){visible.x, y, visible.width, height};
    return y + height >= visible.y && y <= visible.y + visible.height;
}

static void draw_highlights(HuskSourceView *self, GtkSnapshot *snapshot)
{
    const GArray *breakpoints = husk_session_state(self->session)->cursor->stops.breakpoints;
    int last_line = 0;
    int stacked = 0; /* how many levels this line has opened already */
    HuskBox box;

    for (guint i = 0; i < self->path->len; i++) {
        const HuskEvent *event = &g_array_index(self->path, HuskEvent, i);
        uint32_t color = husk_palette_level(event->level);

        if (event->kind != HUSK_EVENT_TRANSFORM || !event->frame ||
            event->frame->source != self->source || !locate(self, event->frame->line, &box))
            continue;
        stacked = event->frame->line == last_line ? stacked + 1 : 0;
        last_line = event->frame->line;
        if (stacked == 0 && last_line != self->line)
            husk_draw_box(snapshot, box, 0, husk_color_fade(color, 0.12));
        husk_draw_box(snapshot, (HuskBox){4 * (stacked % 3), box.y, 3, box.height}, 0, color);
    }
    if (locate(self, self->line, &box))
        husk_draw_box(snapshot, box, 0, husk_color_fade(husk_palette_cursor(), 0.18));

    for (guint i = 0; i < breakpoints->len; i++) {
        const HuskBreakpoint *breakpoint = &g_array_index(breakpoints, HuskBreakpoint, i);

        if (breakpoint->source == self->source && locate(self, breakpoint->line, &box))
            husk_draw_box(snapshot, (HuskBox){3, box.y + 5, 10, 10}, 5, husk_palette_error());
    }
}

/* Puts @result after its line's text if it fits there, else under it. Returns whether it fits. */
static bool place(HuskSourceView *self, const Result *result, HuskBox *pill)
{
    GdkRectangle visible, end;
    GtkTextIter iter;
    int width;

    gtk_text_buffer_get_iter_at_line_offset(buffer_of(self), &iter, result->line - 1, G_MAXINT);
    gtk_text_view_get_iter_location(GTK_TEXT_VIEW(self), &iter, &end);
    gtk_text_view_get_visible_rect(GTK_TEXT_VIEW(self), &visible);
    pango_layout_get_pixel_size(result->layout, &width, NULL);

    double tabbed = ceil((double)(end.x + RESULT_GAP) / RESULT_TAB) * RESULT_TAB;
    double flush_right = fmax(visible.x + visible.width - width - 16, LEFT_MARGIN);
    bool fits = flush_right >= end.x + 6;
    int y = fits ? end.y + (end.height - RESULT_HEIGHT) / 2 : end.y + end.height + 1;

    *pill = (HuskBox){fmin(tabbed, flush_right), y, width + 10, RESULT_HEIGHT};
    return fits;
}

/* A gap stays until the width changes, so that the text holds still while stepping to and fro. */
static void open_gaps(HuskSourceView *self)
{
    GtkTextIter start, end;
    HuskBox pill;

    for (guint i = 0; self->gaps_width > 0 && i < self->results->len; i++) {
        const Result *result = &g_array_index(self->results, Result, i);

        /* GTK 4.8 lets a tag that covers a line's end leak into the next lines. */
        gtk_text_buffer_get_iter_at_line(buffer_of(self), &start, result->line - 1);
        gtk_text_buffer_get_iter_at_line_offset(buffer_of(self), &end, result->line - 1, 1);
        if (!gtk_text_iter_has_tag(&start, self->gap) && !place(self, result, &pill))
            gtk_text_buffer_apply_tag(buffer_of(self), self->gap, &start, &end);
    }
}

static void scroll_to_cursor(HuskSourceView *self)
{
    gtk_text_view_scroll_to_mark(GTK_TEXT_VIEW(self), gtk_text_buffer_get_insert(buffer_of(self)),
                                 0.25, FALSE, 0, 0);
}

static void on_resized(gpointer data)
{
    HuskSourceView *self = data;
    GtkTextIter start, end;

    self->resize_idle = 0;
    self->gaps_width = gtk_widget_get_width(data);
    gtk_text_buffer_get_bounds(buffer_of(self), &start, &end);
    gtk_text_buffer_remove_tag(buffer_of(self), self->gap, &start, &end);
    open_gaps(self);
    scroll_to_cursor(self);
}

static void draw_results(HuskSourceView *self, GtkSnapshot *snapshot)
{
    HuskBox line, pill;

    for (guint i = 0; i < self->results->len; i++) {
        const Result *result = &g_array_index(self->results, Result, i);

        if (!locate(self, result->line, &line))
            continue;
        place(self, result, &pill);
        husk_draw_box(snapshot, pill, 4, husk_color_fade(husk_palette_text(), 0.07));
        husk_draw_layout(snapshot, result->layout, pill, 0.5,
                         husk_color_fade(husk_palette_text(), 0.75));
    }

    /* The text cannot be laid out afresh while it is being drawn. */
    if (self->gaps_width != gtk_widget_get_width(GTK_WIDGET(self)) && !self->resize_idle)
        self->resize_idle = g_idle_add_once(on_resized, self);
}

static void husk_source_view_snapshot_layer(GtkTextView *view, GtkTextViewLayer layer,
                                            GtkSnapshot *snapshot)
{
    HuskSourceView *self = HUSK_SOURCE_VIEW(view);

    GTK_TEXT_VIEW_CLASS(husk_source_view_parent_class)->snapshot_layer(view, layer, snapshot);
    if (self->source && layer == GTK_TEXT_VIEW_LAYER_BELOW_TEXT)
        draw_highlights(self, snapshot);
    else if (self->source)
        draw_results(self, snapshot);
}

/* Wrapped text may be measured again as it is drawn. If the scrollbar heard of that, GTK 4.8 would
 * find it out of date in the middle of the frame, and warn; it catches up at the next move. */
static void husk_source_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    GtkScrolledWindow *scroller = GTK_SCROLLED_WINDOW(gtk_widget_get_parent(widget));
    GtkAdjustment *position = gtk_scrolled_window_get_vadjustment(scroller);
    GtkWidget *range = gtk_widget_get_first_child(gtk_scrolled_window_get_vscrollbar(scroller));

    g_signal_handlers_block_matched(position, G_SIGNAL_MATCH_DATA, 0, 0, NULL, NULL, range);
    GTK_WIDGET_CLASS(husk_source_view_parent_class)->snapshot(widget, snapshot);
    g_signal_handlers_unblock_matched(position, G_SIGNAL_MATCH_DATA, 0, 0, NULL, NULL, range);
}

static void load(HuskSourceView *self, HuskTrace *trace, const HuskFrame *frame)
{
    GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default();
    const char *language = g_str_has_suffix(frame->file, ".c") ? "c" : "python3";
    g_autoptr(GString) text = g_string_new(NULL);
    const char *line;

    for (int number = 1; (line = husk_source_line(trace, frame->source, number)); number++) {
        g_autofree char *printable = husk_printable(line);

        g_string_append_printf(text, "%s%s", number > 1 ? "\n" : "", printable);
    }
    gtk_source_buffer_set_language(GTK_SOURCE_BUFFER(buffer_of(self)),
                                   gtk_source_language_manager_get_language(languages, language));
    gtk_text_buffer_set_text(buffer_of(self), text->str, (int)text->len);
    self->source = frame->source;
}

static void describe_result(HuskText *text, HuskTrace *trace, const HuskLineResult *result)
{
    const char *non_finite = husk_describe_non_finite(trace, result->event);

    if (result->name)
        husk_text_plain(text, "%s: ", result->name);
    husk_describe_operand(text, trace, result->tensor, result->event);
    if (non_finite)
        husk_text_add(text, HUSK_STYLE_ALERT, 0, " %s", non_finite);
}

static void read_results(HuskSourceView *self, const HuskState *state)
{
    g_autoptr(GArray) found = husk_line_results(state->trace, self->source, state->event.id);

    g_array_set_size(self->results, 0);
    for (guint i = 0; i < found->len; i++) {
        const HuskLineResult *line = &g_array_index(found, HuskLineResult, i);
        g_autoptr(HuskText) text = husk_text_new();
        Result result = {line->line, gtk_widget_create_pango_layout(GTK_WIDGET(self), NULL)};

        describe_result(text, state->trace, line);
        husk_layout_set_styled(result.layout, text, 0.88);
        g_array_append_val(self->results, result);
    }
}

static GArray *path_to_op(const HuskState *state)
{
    GArray *path = husk_event_path(state->trace, state->event.id);

    for (guint i = 0; i + 1 < path->len; i++) {
        HuskEventKind next = g_array_index(path, HuskEvent, i + 1).kind;

        if (next != HUSK_EVENT_DISPATCH && next != HUSK_EVENT_KERNEL)
            continue;
        if (state->event.frame == g_array_index(path, HuskEvent, i).frame)
            g_array_set_size(path, i + 1);
    }
    return path;
}

static HuskId last_of(const GArray *path)
{
    return path && path->len > 0 ? g_array_index(path, HuskEvent, path->len - 1).id : 0;
}

void husk_source_view_forget(HuskSourceView *self)
{
    g_clear_pointer(&self->path, g_array_unref);
    g_array_set_size(self->results, 0);
    self->source = 0;
}

void husk_source_view_show(HuskSourceView *self, HuskSession *session, const HuskFrame *frame)
{
    const HuskState *state = husk_session_state(session);
    g_autoptr(GArray) last_path = self->path;
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextIter iter;

    self->session = session;
    self->path = path_to_op(state);

    /* Nothing here changes while an op goes down through the levels. */
    if (frame->source != self->source || last_of(self->path) != last_of(last_path)) {
        if (frame->source != self->source)
            load(self, state->trace, frame);
        read_results(self, state);
        open_gaps(self);
    } else if (frame->line == self->line && frame->line == state->line) {
        return;
    }

    self->line = frame->line;
    gtk_text_buffer_get_iter_at_line(buffer, &iter, MAX(frame->line - 1, 0));
    gtk_text_buffer_place_cursor(buffer, &iter);
    scroll_to_cursor(self);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* F9 acts on the line of the text cursor, which each step puts on the current line. */
static void on_cursor_moved(HuskSourceView *self)
{
    GtkTextIter iter;

    gtk_text_buffer_get_iter_at_mark(buffer_of(self), &iter,
                                     gtk_text_buffer_get_insert(buffer_of(self)));
    if (self->source)
        husk_session_state(self->session)->line = gtk_text_iter_get_line(&iter) + 1;
}

static void on_gutter_pressed(HuskSourceView *self, int n_presses, double x, double y)
{
    HuskBreakpoint breakpoint = {HUSK_BREAK_AT_LINE, .source = self->source};
    GtkTextIter iter;
    int buffer_y;

    gtk_text_view_window_to_buffer_coords(GTK_TEXT_VIEW(self), GTK_TEXT_WINDOW_LEFT, 0, (int)y,
                                          NULL, &buffer_y);
    gtk_text_view_get_line_at_y(GTK_TEXT_VIEW(self), &iter, buffer_y, NULL);
    breakpoint.line = gtk_text_iter_get_line(&iter) + 1;
    if (self->source)
        husk_session_toggle_breakpoint(self->session, &breakpoint);
}

static void husk_source_view_constructed(GObject *object)
{
    HuskSourceView *self = HUSK_SOURCE_VIEW(object);
    GtkGesture *click = gtk_gesture_click_new();

    G_OBJECT_CLASS(husk_source_view_parent_class)->constructed(object);
    g_object_set(self, "editable", FALSE, "monospace", TRUE, "show-line-numbers", TRUE,
                 "accepts-tab", FALSE, "left-margin", LEFT_MARGIN, "top-margin", 6, "bottom-margin",
                 6, "pixels-above-lines", 2, "pixels-below-lines", 2, "wrap-mode",
                 GTK_WRAP_WORD_CHAR, "indent", -WRAP_INDENT, "right-margin", 6, NULL);
    self->gap = gtk_text_buffer_create_tag(buffer_of(self), NULL, "pixels-below-lines",
                                           RESULT_HEIGHT + 3, NULL);
    g_object_set(buffer_of(self), "enable-undo", FALSE, "highlight-matching-brackets", FALSE, NULL);
    husk_source_buffer_follow_style(GTK_SOURCE_BUFFER(buffer_of(self)));
    g_signal_connect_object(buffer_of(self), "notify::cursor-position", G_CALLBACK(on_cursor_moved),
                            self, G_CONNECT_SWAPPED);

    g_signal_connect_swapped(click, "pressed", G_CALLBACK(on_gutter_pressed), self);
    gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(click), GTK_PHASE_CAPTURE);
    gtk_widget_add_controller(
        GTK_WIDGET(gtk_source_view_get_gutter(GTK_SOURCE_VIEW(self), GTK_TEXT_WINDOW_LEFT)),
        GTK_EVENT_CONTROLLER(click));
}

static void husk_source_view_dispose(GObject *object)
{
    HuskSourceView *self = HUSK_SOURCE_VIEW(object);

    g_clear_handle_id(&self->resize_idle, g_source_remove);
    g_clear_pointer(&self->results, g_array_unref);
    G_OBJECT_CLASS(husk_source_view_parent_class)->dispose(object);
}

static void husk_source_view_class_init(HuskSourceViewClass *class)
{
    G_OBJECT_CLASS(class)->constructed = husk_source_view_constructed;
    G_OBJECT_CLASS(class)->dispose = husk_source_view_dispose;
    GTK_WIDGET_CLASS(class)->snapshot = husk_source_view_snapshot;
    GTK_TEXT_VIEW_CLASS(class)->snapshot_layer = husk_source_view_snapshot_layer;
}

static void clear_result(void *result)
{
    g_object_unref(((Result *)result)->layout);
}

static void husk_source_view_init(HuskSourceView *self)
{
    self->results = g_array_new(FALSE, FALSE, sizeof(Result));
    g_array_set_clear_func(self->results, clear_result);
}
