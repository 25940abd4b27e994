#include "gui/panes/source-pane.h"

#include "gui/application.h"
#include "gui/panes/source-view.h"
#include "gui/widgets/markup.h"

/* Of a deeper stack, the innermost frames are offered. */
#define MAX_FRAMES 32

struct _HuskSourcePane {
    HuskPane parent_instance;

    GtkLabel *file;
    GtkBox *frames;
    GtkStack *pages;
    GtkWidget *scroller;
    HuskSourceView *view;
    GtkWidget *absent;

    GPtrArray *buttons; /* innermost frame first */
};

G_DEFINE_FINAL_TYPE(HuskSourcePane, husk_source_pane, HUSK_TYPE_PANE)

static const HuskFrame *frame_at(const HuskState *state, guint depth)
{
    const HuskFrame *frame = state->event.frame;

    for (; frame && depth > 0; depth--)
        frame = husk_frame_get(state->trace, frame->caller);
    return frame;
}

static void show_absence(HuskSourcePane *self, const HuskFrame *frame)
{
    g_autofree char *place =
        frame ? g_strdup_printf("%s, line %d", husk_frame_basename(frame), frame->line) : NULL;

    if (frame)
        husk_status_page_set(self->absent, place, "The text of this file is not in the trace.");
    else
        husk_status_page_set(self->absent, "No Source", "No line of code was recorded here.");
}

static void show_frame(HuskSourcePane *self, const HuskFrame *frame)
{
    HuskState *state = husk_pane_state(self);
    bool has_text = frame && husk_source_text(state->trace, frame->source);

    for (guint i = 0; i < self->buttons->len; i++)
        husk_widget_set_class(self->buttons->pdata[i], "shown",
                              frame && frame_at(state, i) && frame->id == frame_at(state, i)->id);
    husk_label_printf(self->file, "%s", frame ? husk_frame_basename(frame) : "Source");
    if (!frame || frame->source != state->source)
        gtk_widget_set_tooltip_text(GTK_WIDGET(self->file), frame ? frame->file : NULL);
    if (has_text)
        husk_source_view_show(self->view, husk_pane_session(self), frame);
    else
        show_absence(self, frame);
    gtk_stack_set_visible_child(self->pages, has_text ? self->scroller : self->absent);
    state->source = frame ? frame->source : 0;
    state->line = frame ? frame->line : 0;
}

static void on_frame_chosen(GtkWidget *widget, const char *action, GVariant *depth)
{
    show_frame(HUSK_SOURCE_PANE(widget),
               frame_at(husk_pane_state(widget), g_variant_get_uint32(depth)));
}

static GtkLabel *frame_label(HuskSourcePane *self, guint depth)
{
    if (depth == self->buttons->len) {
        GtkWidget *button =
            g_object_new(GTK_TYPE_BUTTON, "child", gtk_label_new(""), "has-frame", FALSE, NULL);

        gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "u", depth);
        gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "source.frame");
        gtk_box_prepend(self->frames, button);
        g_ptr_array_add(self->buttons, button);
    }
    return GTK_LABEL(gtk_button_get_child(self->buttons->pdata[depth]));
}

static void list_frames(HuskSourcePane *self, const HuskState *state)
{
    const HuskFrame *frame = state->event.frame;
    guint depth = 0;

    for (; frame && depth < MAX_FRAMES; frame = husk_frame_get(state->trace, frame->caller))
        husk_label_printf(frame_label(self, depth++), "%s%s", frame->caller ? "›  " : "",
                          frame->function);
    husk_widgets_show_first(self->buttons, depth);
}

static gboolean scroll_to_end(gpointer adjustment)
{
    gtk_adjustment_set_value(adjustment, gtk_adjustment_get_upper(adjustment));
    return G_SOURCE_REMOVE;
}

/* When the frames do not all fit, the innermost stay in view. A viewport that is being laid out
 * would not move. */
static void on_frames_resized(GtkAdjustment *adjustment)
{
    g_idle_add_full(G_PRIORITY_DEFAULT, scroll_to_end, g_object_ref(adjustment), g_object_unref);
}

static void husk_source_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskSourcePane *self = HUSK_SOURCE_PANE(pane);

    if (changes & HUSK_CHANGED_STYLE)
        husk_source_view_forget(self->view);
    if (changes & (HUSK_CHANGED_CURSOR | HUSK_CHANGED_STYLE)) {
        list_frames(self, state);
        show_frame(self, state->event.frame);
    } else if (changes & HUSK_CHANGED_ASIDE) {
        HuskMark aside = {.frame = state->aside, .line = state->aside_line};

        show_frame(self, husk_mark_place(state->trace, &aside, &(HuskFrame){0}));
    }
    if (changes & HUSK_CHANGED_MARKS)
        gtk_widget_queue_draw(GTK_WIDGET(self->view));
}

static gboolean husk_source_pane_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(HUSK_SOURCE_PANE(widget)->view));
}

static void husk_source_pane_finalize(GObject *object)
{
    g_ptr_array_unref(HUSK_SOURCE_PANE(object)->buttons);
    G_OBJECT_CLASS(husk_source_pane_parent_class)->finalize(object);
}

static void husk_source_pane_class_init(HuskSourcePaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = husk_source_pane_finalize;
    HUSK_PANE_CLASS(class)->update = husk_source_pane_update;
    HUSK_PANE_CLASS(class)->interests =
        HUSK_CHANGED_CURSOR | HUSK_CHANGED_STYLE | HUSK_CHANGED_MARKS | HUSK_CHANGED_ASIDE;
    widget_class->grab_focus = husk_source_pane_grab_focus;
    gtk_widget_class_install_action(widget_class, "source.frame", "u", on_frame_chosen);
    g_type_ensure(HUSK_TYPE_SOURCE_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "source-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskSourcePane, file);
    gtk_widget_class_bind_template_child(widget_class, HuskSourcePane, frames);
    gtk_widget_class_bind_template_child(widget_class, HuskSourcePane, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskSourcePane, scroller);
    gtk_widget_class_bind_template_child(widget_class, HuskSourcePane, view);
    gtk_widget_class_bind_template_child(widget_class, HuskSourcePane, absent);
    gtk_widget_class_bind_template_callback(widget_class, on_frames_resized);
}

static void husk_source_pane_init(HuskSourcePane *self)
{
    self->buttons = g_ptr_array_new();
    gtk_widget_init_template(GTK_WIDGET(self));
}
