#include "gui/panes/pane.h"

typedef struct {
    HuskSession *session;
} HuskPanePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(HuskPane, husk_pane, GTK_TYPE_WIDGET)

enum {
    PROP_SESSION = 1
};

HuskSession *husk_pane_session(gpointer pane)
{
    const HuskPanePrivate *private = husk_pane_get_instance_private(pane);

    return private->session;
}

HuskState *husk_pane_state(gpointer pane)
{
    return husk_session_state(husk_pane_session(pane));
}

void husk_pane_turn_to(gpointer pane, GtkStack *pages, gpointer page, GtkSpinner *spinner)
{
    bool had_focus = gtk_widget_get_focus_child(GTK_WIDGET(pages)) != NULL;

    if (page == gtk_stack_get_visible_child(pages))
        return;
    gtk_spinner_set_spinning(spinner, page == spinner);
    gtk_stack_set_visible_child(pages, page);
    if (had_focus)
        gtk_widget_grab_focus(pane);
}

static void on_changed(HuskSession *session, HuskChanges changes, HuskPane *self)
{
    const HuskPaneClass *class = HUSK_PANE_GET_CLASS(self);

    if (changes & class->interests)
        class->update(self, husk_session_state(session), changes);
}

static void husk_pane_set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    HuskPanePrivate *private = husk_pane_get_instance_private(HUSK_PANE(object));

    if (g_set_object(&private->session, g_value_get_object(value)))
        g_signal_connect_object(private->session, "changed", G_CALLBACK(on_changed), object, 0);
}

static void husk_pane_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    g_value_set_object(value, husk_pane_session(object));
}

static void husk_pane_dispose(GObject *object)
{
    GtkWidget *child;

    while ((child = gtk_widget_get_first_child(GTK_WIDGET(object))))
        gtk_widget_unparent(child);
    G_OBJECT_CLASS(husk_pane_parent_class)->dispose(object);
}

static void husk_pane_finalize(GObject *object)
{
    HuskPanePrivate *private = husk_pane_get_instance_private(HUSK_PANE(object));

    g_clear_object(&private->session);
    G_OBJECT_CLASS(husk_pane_parent_class)->finalize(object);
}

static void husk_pane_class_init(HuskPaneClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);

    object_class->set_property = husk_pane_set_property;
    object_class->get_property = husk_pane_get_property;
    object_class->dispose = husk_pane_dispose;
    object_class->finalize = husk_pane_finalize;
    g_object_class_install_property(
        object_class, PROP_SESSION,
        g_param_spec_object("session", NULL, NULL, HUSK_TYPE_SESSION,
                            G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
    gtk_widget_class_set_layout_manager_type(GTK_WIDGET_CLASS(class), GTK_TYPE_BOX_LAYOUT);
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void husk_pane_init(HuskPane *self)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(gtk_widget_get_layout_manager(GTK_WIDGET(self))),
                                   GTK_ORIENTATION_VERTICAL);
}
