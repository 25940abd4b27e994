#include "gui/panes/mark-pane.h"

#include "gui/application.h"
#include "gui/widgets/markup.h"
#include "recorder/read/breakpoint.h"

struct _HuskMarkPane {
    HuskPane parent_instance;

    GtkListBox *breakpoints;
    GtkListBox *bookmarks;
    GtkWidget *entry;
};

G_DEFINE_FINAL_TYPE(HuskMarkPane, husk_mark_pane, HUSK_TYPE_PANE)

static void on_add(HuskMarkPane *self)
{
    HuskSession *session = husk_pane_session(self);
    g_autoptr(GError) error = NULL;
    HuskBreakpoint breakpoint;

    if (!husk_breakpoint_parse(&breakpoint, husk_pane_state(self)->trace,
                               gtk_editable_get_text(GTK_EDITABLE(self->entry)), &error)) {
        husk_session_notify(session, "%s", error->message);
        return;
    }
    if (!husk_session_toggle_breakpoint(session, &breakpoint))
        husk_session_toggle_breakpoint(session, &breakpoint);
    gtk_editable_set_text(GTK_EDITABLE(self->entry), "");
}

static void remove_breakpoint(GtkWidget *self, const char *action, GVariant *index)
{
    const GArray *breakpoints = husk_pane_state(self)->cursor->stops.breakpoints;
    HuskBreakpoint breakpoint =
        g_array_index(breakpoints, HuskBreakpoint, g_variant_get_uint32(index));

    husk_session_toggle_breakpoint(husk_pane_session(self), &breakpoint);
}

static void remove_bookmark(GtkWidget *self, const char *action, GVariant *index)
{
    const GArray *bookmarks = husk_pane_state(self)->bookmarks;

    husk_session_toggle_bookmark(husk_pane_session(self),
                                 g_array_index(bookmarks, HuskId, g_variant_get_uint32(index)));
}

static GtkWidget *with_remove_button(GtkWidget *label, const char *action, guint index)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    GtkWidget *button = gtk_button_new_from_icon_name("window-close-symbolic");

    gtk_button_set_has_frame(GTK_BUTTON(button), FALSE);
    gtk_widget_set_tooltip_text(button, "Remove");
    husk_accessible_set_label(button, "Remove");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "u", index);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), action);
    gtk_widget_set_margin_start(box, 12);
    gtk_box_append(GTK_BOX(box), label);
    gtk_box_append(GTK_BOX(box), button);
    return box;
}

static void list_breakpoints(HuskMarkPane *self, const HuskState *state)
{
    const GArray *breakpoints = state->cursor->stops.breakpoints;

    for (guint i = 0; i < breakpoints->len; i++) {
        g_autoptr(HuskText) text = husk_text_new();

        husk_breakpoint_describe(text, state->trace,
                                 &g_array_index(breakpoints, HuskBreakpoint, i));
        gtk_list_box_append(
            self->breakpoints,
            g_object_new(GTK_TYPE_LIST_BOX_ROW, "activatable", FALSE, "focusable", FALSE, "child",
                         with_remove_button(husk_label_new_styled(text), "marks.unbreak", i),
                         NULL));
    }
}

static void list_bookmarks(HuskMarkPane *self, const HuskState *state)
{
    for (guint i = 0; i < state->bookmarks->len; i++) {
        HuskId id = g_array_index(state->bookmarks, HuskId, i);
        GtkWidget *summary = husk_event_summary_new(state->trace, id);

        gtk_list_box_append(
            self->bookmarks,
            husk_event_link_new(with_remove_button(summary, "marks.unmark", i), id));
    }
}

static void husk_mark_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskMarkPane *self = HUSK_MARK_PANE(pane);

    husk_list_box_clear(self->breakpoints);
    husk_list_box_clear(self->bookmarks);
    if (state->trace) {
        list_breakpoints(self, state);
        list_bookmarks(self, state);
    }
}

static gboolean husk_mark_pane_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(HUSK_MARK_PANE(widget)->entry);
}

static void husk_mark_pane_class_init(HuskMarkPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_mark_pane_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_MARKS | HUSK_CHANGED_STYLE;
    widget_class->grab_focus = husk_mark_pane_grab_focus;
    gtk_widget_class_install_action(widget_class, "marks.unbreak", "u", remove_breakpoint);
    gtk_widget_class_install_action(widget_class, "marks.unmark", "u", remove_bookmark);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "mark-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskMarkPane, breakpoints);
    gtk_widget_class_bind_template_child(widget_class, HuskMarkPane, bookmarks);
    gtk_widget_class_bind_template_child(widget_class, HuskMarkPane, entry);
    gtk_widget_class_bind_template_callback(widget_class, on_add);
}

static void husk_mark_pane_init(HuskMarkPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
