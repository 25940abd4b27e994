#include "gui/panes/find-bar.h"

#include "gui/application.h"
#include "gui/search.h"
#include "gui/widgets/markup.h"

struct _HuskFindBar {
    HuskPane parent_instance;

    GtkSearchBar *bar;
    GtkEditable *entry;
    GtkLabel *status;

    HuskDirection direction; /* of the last search */
};

G_DEFINE_FINAL_TYPE(HuskFindBar, husk_find_bar, HUSK_TYPE_PANE)

static void clear_status(HuskFindBar *self)
{
    husk_label_printf(self->status, "%s", "");
    gtk_widget_remove_css_class(GTK_WIDGET(self->entry), "error");
}

static void on_not_found(HuskFindBar *self)
{
    husk_label_printf(self->status, "No match %s this event",
                      self->direction == HUSK_FORWARDS ? "after" : "before");
    gtk_widget_add_css_class(GTK_WIDGET(self->entry), "error");
    gtk_search_bar_set_search_mode(self->bar, TRUE);
}

void husk_find_bar_open(HuskFindBar *self)
{
    gtk_search_bar_set_search_mode(self->bar, TRUE);
    gtk_widget_grab_focus(GTK_WIDGET(self->entry));
    gtk_editable_select_region(self->entry, 0, -1);
}

void husk_find_bar_find(HuskFindBar *self, HuskDirection direction)
{
    g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(self->entry)));

    self->direction = direction;
    if (*text)
        husk_search_text(husk_pane_session(self), text, direction);
    else
        husk_find_bar_open(self);
}

static void on_next(HuskFindBar *self)
{
    husk_find_bar_find(self, HUSK_FORWARDS);
}

/* The text stays, so that F3 goes on finding it. */
static void on_close(HuskFindBar *self)
{
    gtk_search_bar_set_search_mode(self->bar, FALSE);
    gtk_widget_activate_action(GTK_WIDGET(self), "win.focus", "s", "events");
}

static void on_session(HuskFindBar *self)
{
    if (husk_pane_session(self))
        g_signal_connect_object(husk_pane_session(self), "not-found", G_CALLBACK(on_not_found),
                                self, G_CONNECT_SWAPPED);
}

static void husk_find_bar_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    clear_status(HUSK_FIND_BAR(pane));
}

static void husk_find_bar_class_init(HuskFindBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_find_bar_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_CURSOR;
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "find-bar.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskFindBar, bar);
    gtk_widget_class_bind_template_child(widget_class, HuskFindBar, entry);
    gtk_widget_class_bind_template_child(widget_class, HuskFindBar, status);
    gtk_widget_class_bind_template_callback(widget_class, clear_status);
    gtk_widget_class_bind_template_callback(widget_class, on_next);
    gtk_widget_class_bind_template_callback(widget_class, on_close);
}

static void husk_find_bar_init(HuskFindBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    g_signal_connect(self, "notify::session", G_CALLBACK(on_session), NULL);
}
