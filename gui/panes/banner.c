#include "gui/panes/banner.h"

#include "gui/application.h"
#include "gui/widgets/markup.h"
#include "recorder/read/opening.h"

struct _HuskBanner {
    HuskPane parent_instance;

    GtkWidget *box;
    GtkImage *icon;
    GtkLabel *title;
    GtkLabel *message;
    GtkWidget *details_button;
    GtkLabel *details;
    GtkButton *go_button;
};

G_DEFINE_FINAL_TYPE(HuskBanner, husk_banner, HUSK_TYPE_PANE)

static void set_goal(HuskBanner *self, const char *label, HuskId event)
{
    gtk_button_set_label(self->go_button, label);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(self->go_button), "x", event);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(self->go_button), "win.jump");
    gtk_widget_set_visible(GTK_WIDGET(self->go_button), event != 0);
}

static void show_exception(HuskBanner *self, HuskTrace *trace, const HuskEvent *event,
                           const HuskErrorDetails *error)
{
    g_autoptr(HuskText) text = husk_text_new();
    HuskId failing = husk_opening_failing_op(trace, event->id);

    if (event->frame)
        husk_text_dim(text, "%s:%d   ", husk_frame_basename(event->frame), event->frame->line);
    husk_describe_event(text, trace, event, HUSK_DESCRIBE_INPUTS);
    husk_label_printf(self->title, "%s", event->name);
    husk_label_set_styled(self->message, text);
    gtk_label_set_text(self->details, error->traceback ? error->traceback : error->message);
    set_goal(self, failing == event->id ? "Go to Error" : "Go to Failing Op", failing);
}

static void show_cut(HuskBanner *self, HuskTrace *trace)
{
    g_autoptr(HuskText) text = husk_text_new();
    HuskEvent last;

    if (husk_event_next(trace, G_MAXINT64, HUSK_BACKWARDS, 0, &last)) {
        husk_text_plain(text, "It ends at event %" G_GINT64_FORMAT ", ", last.id);
        husk_describe_event(text, trace, &last, HUSK_DESCRIBE_NAME);
        if (last.frame)
            husk_text_plain(text, " at %s:%d", husk_frame_basename(last.frame), last.frame->line);
    } else {
        husk_text_plain(text, "It ends before the first event");
        last.id = 0;
    }
    husk_text_plain(text, ". The program was killed, or is still running.");
    gtk_label_set_text(self->title, "Recording cut short");
    husk_label_set_styled(self->message, text);
    set_goal(self, "Go to End", last.id);
}

static void husk_banner_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskBanner *self = HUSK_BANNER(pane);
    HuskTrace *trace = state->trace;
    HuskErrorDetails error;
    HuskEvent event;
    bool raised = trace && husk_event_get(trace, husk_event_fatal_error(trace), &event) &&
                  husk_event_error(trace, event.id, &error);
    bool cut = trace && !husk_trace_is_complete(trace);

    if (raised)
        show_exception(self, trace, &event, &error);
    else if (cut)
        show_cut(self, trace);
    gtk_image_set_from_icon_name(self->icon,
                                 raised ? "dialog-error-symbolic" : "dialog-warning-symbolic");
    husk_widget_set_class(self->box, "raised", raised);
    gtk_widget_set_visible(self->details_button, raised);
    gtk_widget_set_visible(GTK_WIDGET(self), raised || cut);
}

static void husk_banner_class_init(HuskBannerClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_banner_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_TRACE;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_ALERT);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "banner.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskBanner, box);
    gtk_widget_class_bind_template_child(widget_class, HuskBanner, icon);
    gtk_widget_class_bind_template_child(widget_class, HuskBanner, title);
    gtk_widget_class_bind_template_child(widget_class, HuskBanner, message);
    gtk_widget_class_bind_template_child(widget_class, HuskBanner, details_button);
    gtk_widget_class_bind_template_child(widget_class, HuskBanner, details);
    gtk_widget_class_bind_template_child(widget_class, HuskBanner, go_button);
    gtk_widget_class_bind_template_callback(widget_class, gtk_widget_hide);
}

static void husk_banner_init(HuskBanner *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
