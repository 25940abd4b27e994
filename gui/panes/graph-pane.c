#include "gui/panes/graph-pane.h"

#include "gui/application.h"
#include "gui/panes/source-view.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/palette.h"
#include "recorder/read/graph.h"

#define CURRENT_LINE "current"

struct _HuskGraphPane {
    HuskPane parent_instance;

    GtkLabel *subtitle;
    GtkStack *pages;
    GtkWidget *scroller;
    GtkTextView *view;
    GtkWidget *absent;

    HuskEvent scope; /* that the lines lead into. It stays when the cursor leaves it. */
};

G_DEFINE_FINAL_TYPE(HuskGraphPane, husk_graph_pane, HUSK_TYPE_PANE)

static GtkTextBuffer *buffer_of(HuskGraphPane *self)
{
    return gtk_text_view_get_buffer(self->view);
}

static void load(HuskGraphPane *self, HuskTrace *trace, HuskId graph)
{
    g_autoptr(HuskListing) listing = graph ? husk_listing_read(trace, graph) : NULL;
    g_autofree char *code = listing ? g_strjoinv("\n", listing->lines) : NULL;

    gtk_text_buffer_set_text(buffer_of(self), code ? code : "", -1);
    gtk_stack_set_visible_child(self->pages, listing ? self->scroller : self->absent);
    if (listing)
        husk_label_printf(self->subtitle, "%s, %s", listing->name, listing->kind);
    else
        gtk_label_set_text(self->subtitle, "");
}

static void highlight(HuskGraphPane *self, int64_t line)
{
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_source_buffer_remove_source_marks(GTK_SOURCE_BUFFER(buffer), &start, &end, CURRENT_LINE);
    if (line < 1 || line > gtk_text_buffer_get_line_count(buffer))
        return;
    gtk_text_buffer_get_iter_at_line(buffer, &start, (int)line - 1);
    gtk_source_buffer_create_source_mark(GTK_SOURCE_BUFFER(buffer), NULL, CURRENT_LINE, &start);
    gtk_text_buffer_place_cursor(buffer, &start);
    gtk_text_view_scroll_to_mark(self->view, gtk_text_buffer_get_insert(buffer), 0.25, FALSE, 0, 0);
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
        gtk_widget_set_visible(GTK_WIDGET(self),
                               state->trace && husk_trace_has_graphs(state->trace));
        self->scope = (HuskEvent){0};
        load(self, state->trace, 0);
    }
    if (changes & HUSK_CHANGED_STYLE)
        colour_highlight(self);
    if (!gtk_widget_get_visible(GTK_WIDGET(self)))
        return;

    HuskGraphPlace place = husk_graph_place(state->trace, state->event.id);

    if (place.scope.id && place.scope.graph != self->scope.graph)
        load(self, state->trace, place.scope.graph);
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
                                              gtk_text_iter_get_line(&iter) + 1));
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

static void husk_graph_pane_class_init(HuskGraphPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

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
}
