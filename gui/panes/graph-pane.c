#include "gui/panes/graph-pane.h"

#include "gui/application.h"
#include "gui/panes/source-view.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/palette.h"
#include "recorder/read/graph.h"

#define CURRENT_LINE "current"
#define OPS_PREFIX "torch.ops."
/* A text view takes seconds to measure a longer text, and cannot scroll until it has. */
#define PAGE_LINES 400

struct _HuskGraphPane {
    HuskPane parent_instance;

    GtkLabel *subtitle;
    GtkStack *pages;
    GtkWidget *scroller;
    GtkTextView *view;
    GtkWidget *absent;

    HuskGraphsHeld held;
    HuskEvent scope; /* that the lines lead into. It stays when the cursor leaves it. */
    HuskListing *listing;
    int skipped; /* the lines above the page on show */
    guint reveal_idle;
};

G_DEFINE_FINAL_TYPE(HuskGraphPane, husk_graph_pane, HUSK_TYPE_PANE)

static GtkTextBuffer *buffer_of(HuskGraphPane *self)
{
    return gtk_text_view_get_buffer(self->view);
}

/* The pane is narrow, so this leaves out what every line would repeat. */
static char *shortened_code(const HuskListing *listing, int first, int end)
{
    GString *code = g_string_new(NULL);

    for (int i = first; i < end; i++)
        g_string_append_printf(code, "%s%s", i > first ? "\n" : "", listing->lines[i]);
    g_string_replace(code, OPS_PREFIX, "", 0);
    return g_string_free(code, FALSE);
}

static void show_page_around(HuskGraphPane *self, int64_t line)
{
    const HuskListing *listing = self->listing;
    int first = (int)CLAMP(line - PAGE_LINES / 2, 0, MAX(listing->n_lines - PAGE_LINES, 0));
    int end = MIN(first + PAGE_LINES, listing->n_lines);
    g_autofree char *code = shortened_code(listing, first, end);

    self->skipped = first;
    gtk_text_buffer_set_text(buffer_of(self), code, -1);
    gtk_source_view_set_show_line_numbers(GTK_SOURCE_VIEW(self->view), first == 0);
    if (listing->n_lines > PAGE_LINES)
        husk_label_printf(self->subtitle, "%s, %s; lines %d to %d of %d", listing->name,
                          listing->kind, first + 1, end, listing->n_lines);
    else
        husk_label_printf(self->subtitle, "%s, %s", listing->name, listing->kind);
}

static void load(HuskGraphPane *self, HuskTrace *trace, HuskId graph, int64_t line)
{
    g_clear_pointer(&self->listing, husk_listing_free);
    self->listing = graph ? husk_listing_read(trace, graph) : NULL;
    gtk_stack_set_visible_child(self->pages, self->listing ? self->scroller : self->absent);
    if (self->listing)
        show_page_around(self, line);
    else
        gtk_label_set_text(self->subtitle, "");
}

static gboolean reveal_cursor(gpointer data)
{
    HuskGraphPane *self = data;
    GtkTextIter iter;
    int y, height;

    self->reveal_idle = 0;
    gtk_text_buffer_get_iter_at_mark(buffer_of(self), &iter,
                                     gtk_text_buffer_get_insert(buffer_of(self)));
    gtk_text_view_get_line_yrange(self->view, &iter, &y, &height);
    gtk_adjustment_clamp_page(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view)),
                              y - height, y + 3 * height);
    return G_SOURCE_REMOVE;
}

/* Also whenever the text's height changes. GTK measures a text bit by bit, and its own
 * scrolling to a mark stops where the line was at first. */
static void reveal_soon(HuskGraphPane *self)
{
    if (!self->reveal_idle)
        self->reveal_idle = g_idle_add_full(G_PRIORITY_DEFAULT, reveal_cursor, self, NULL);
}

static void highlight(HuskGraphPane *self, int64_t line)
{
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_source_buffer_remove_source_marks(GTK_SOURCE_BUFFER(buffer), &start, &end, CURRENT_LINE);
    if (!self->listing || line < 1 || line > self->listing->n_lines)
        return;
    if (line <= self->skipped || line > self->skipped + PAGE_LINES)
        show_page_around(self, line);
    gtk_text_buffer_get_iter_at_line(buffer, &start, (int)line - 1 - self->skipped);
    gtk_source_buffer_create_source_mark(GTK_SOURCE_BUFFER(buffer), NULL, CURRENT_LINE, &start);
    gtk_text_buffer_place_cursor(buffer, &start);
    reveal_soon(self);
}

static void colour_highlight(HuskGraphPane *self)
{
    g_autoptr(GtkSourceMarkAttributes) attributes = gtk_source_mark_attributes_new();
    GdkRGBA color = husk_color_to_rgba(husk_color_fade(husk_palette_cursor(), 0.18));

    gtk_source_mark_attributes_set_background(attributes, &color);
    gtk_source_view_set_mark_attributes(GTK_SOURCE_VIEW(self->view), CURRENT_LINE, attributes, 0);
}

static void husk_graph_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskGraphPane *self = HUSK_GRAPH_PANE(pane);

    if (changes & HUSK_CHANGED_TRACE) {
        self->held = state->trace ? husk_trace_graphs(state->trace) : HUSK_NO_GRAPHS;
        self->scope = (HuskEvent){0};
        load(self, state->trace, 0, 0);
    }
    if (changes & HUSK_CHANGED_STYLE)
        colour_highlight(self);

    HuskGraphPlace place = {0};

    if (self->held != HUSK_NO_GRAPHS)
        place = husk_graph_place(state->trace, state->event.id);
    gtk_widget_set_visible(GTK_WIDGET(self), self->held == HUSK_OWN_GRAPHS || place.scope.id);
    if (place.scope.id && place.scope.graph != self->scope.graph)
        load(self, state->trace, place.scope.graph, place.line);
    if (place.scope.id)
        self->scope = place.scope;
    highlight(self, place.line);
}

static void go_to_line(GtkWidget *widget, const char *action, GVariant *parameter)
{
    HuskGraphPane *self = HUSK_GRAPH_PANE(widget);
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextIter iter;

    gtk_text_buffer_get_iter_at_mark(buffer, &iter, gtk_text_buffer_get_insert(buffer));
    if (self->scope.id && !gtk_text_buffer_get_has_selection(buffer))
        husk_session_jump(husk_pane_session(self),
                          husk_graph_event_at(husk_pane_state(self)->trace, &self->scope,
                                              self->skipped + gtk_text_iter_get_line(&iter) + 1));
}

/* The view's own gestures claim each click, and would cancel another. */
static gboolean on_event(HuskGraphPane *self, GdkEvent *event)
{
    bool is_click = gdk_event_get_event_type(event) == GDK_BUTTON_RELEASE &&
                    gdk_button_event_get_button(event) == GDK_BUTTON_PRIMARY;
    bool is_return = gdk_event_get_event_type(event) == GDK_KEY_PRESS &&
                     gdk_key_event_get_keyval(event) == GDK_KEY_Return;

    if (is_click || is_return)
        gtk_widget_activate_action(GTK_WIDGET(self), "graph.go-to-line", NULL);
    return is_return;
}

static gboolean husk_graph_pane_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(HUSK_GRAPH_PANE(widget)->view));
}

static void husk_graph_pane_dispose(GObject *object)
{
    G_OBJECT_CLASS(husk_graph_pane_parent_class)->dispose(object);
    g_clear_handle_id(&HUSK_GRAPH_PANE(object)->reveal_idle, g_source_remove);
    g_clear_pointer(&HUSK_GRAPH_PANE(object)->listing, husk_listing_free);
}

static void husk_graph_pane_class_init(HuskGraphPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = husk_graph_pane_dispose;
    HUSK_PANE_CLASS(class)->update = husk_graph_pane_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_CURSOR | HUSK_CHANGED_STYLE;
    widget_class->grab_focus = husk_graph_pane_grab_focus;
    gtk_widget_class_install_action(widget_class, "graph.go-to-line", NULL, go_to_line);
    g_type_ensure(GTK_SOURCE_TYPE_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "graph-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskGraphPane, subtitle);
    gtk_widget_class_bind_template_child(widget_class, HuskGraphPane, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskGraphPane, scroller);
    gtk_widget_class_bind_template_child(widget_class, HuskGraphPane, view);
    gtk_widget_class_bind_template_child(widget_class, HuskGraphPane, absent);
    gtk_widget_class_bind_template_callback(widget_class, on_event);
}

static void husk_graph_pane_init(HuskGraphPane *self)
{
    GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default();

    gtk_widget_init_template(GTK_WIDGET(self));
    g_object_set(buffer_of(self), "enable-undo", FALSE, "highlight-matching-brackets", FALSE,
                 "language", gtk_source_language_manager_get_language(languages, "python3"), NULL);
    husk_source_buffer_follow_style(GTK_SOURCE_BUFFER(buffer_of(self)));
    g_signal_connect_object(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view)), "changed",
                            G_CALLBACK(reveal_soon), self, G_CONNECT_SWAPPED);
}
