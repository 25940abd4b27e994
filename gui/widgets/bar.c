#include "gui/widgets/bar.h"

#include "gui/application.h"
#include "gui/widgets/markup.h"

struct _HuskBar {
    AdwBin parent_instance;

    GtkWidget *box;
    GtkImage *icon;
    GtkLabel *title;
    GtkLabel *message;
    GtkProgressBar *progress;
    GtkButton *count_button;
    GtkWidget *details_button;
    GtkLabel *details;
    GtkButton *go_button;

    bool dismissed;
};

G_DEFINE_FINAL_TYPE(HuskBar, husk_bar, ADW_TYPE_BIN)

static void dismiss(HuskBar *self)
{
    self->dismissed = true;
    gtk_widget_hide(GTK_WIDGET(self));
}

static void set_button(GtkButton *button, const char *label)
{
    gtk_button_set_label(button, label ? label : "");
    gtk_widget_set_visible(GTK_WIDGET(button), label != NULL);
}

static void set_tone(HuskBar *self, HuskTone tone, const char *icon)
{
    const char *usual =
        tone == HUSK_TONE_ERROR ? "dialog-error-symbolic" : "dialog-warning-symbolic";

    gtk_image_set_from_icon_name(self->icon, icon ? icon : usual);
    husk_widget_set_class(self->box, "calm", tone == HUSK_TONE_CALM);
    husk_widget_set_class(self->box, "raised", tone == HUSK_TONE_ERROR);
    husk_widget_set_class(self->box, "spoiled", tone == HUSK_TONE_NON_FINITE);
}

void husk_bar_show(HuskBar *self, const HuskBarContent *content)
{
    self->dismissed &= content && g_str_equal(content->title, gtk_label_get_label(self->title));
    gtk_widget_set_visible(GTK_WIDGET(self), content && !self->dismissed);
    if (!content)
        return;

    g_autofree char *whole = husk_text_to_plain(content->message);

    set_tone(self, content->tone, content->icon);
    husk_label_printf(self->title, "%s", content->title);
    husk_label_set_styled(self->message, content->message);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->message), whole);
    gtk_progress_bar_set_fraction(self->progress, content->progress ? *content->progress : 0);
    gtk_widget_set_visible(GTK_WIDGET(self->progress), content->progress != NULL);
    gtk_label_set_text(self->details, content->details ? content->details : "");
    gtk_widget_set_visible(self->details_button, content->details != NULL);
    set_button(self->count_button, content->count);
    set_button(self->go_button, content->button);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(self->go_button), content->action);
}

static void husk_bar_class_init(HuskBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_ALERT);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "bar.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskBar, box);
    gtk_widget_class_bind_template_child(widget_class, HuskBar, icon);
    gtk_widget_class_bind_template_child(widget_class, HuskBar, title);
    gtk_widget_class_bind_template_child(widget_class, HuskBar, message);
    gtk_widget_class_bind_template_child(widget_class, HuskBar, progress);
    gtk_widget_class_bind_template_child(widget_class, HuskBar, count_button);
    gtk_widget_class_bind_template_child(widget_class, HuskBar, details_button);
    gtk_widget_class_bind_template_child(widget_class, HuskBar, details);
    gtk_widget_class_bind_template_child(widget_class, HuskBar, go_button);
    gtk_widget_class_bind_template_callback(widget_class, dismiss);
}

static void husk_bar_init(HuskBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
