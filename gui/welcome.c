#include "gui/welcome.h"

#include "gui/application.h"
#include "gui/widgets/markup.h"

#define MAX_RECENT 6

struct _HuskWelcome {
    AdwBin parent_instance;

    GtkWidget *recent_group;
    GtkListBox *recent_list;
};

G_DEFINE_FINAL_TYPE(HuskWelcome, husk_welcome, ADW_TYPE_BIN)

void husk_welcome_remember(GFile *file)
{
    g_autofree char *uri = g_file_get_uri(file);
    GtkRecentData data = {
        .mime_type = HUSK_TRACE_MIME_TYPE,
        .app_name = "Husk",
        .app_exec = "husk-view %f",
    };

    gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
}

static int newest_first(gconstpointer a, gconstpointer b)
{
    return g_date_time_compare(gtk_recent_info_get_modified((GtkRecentInfo *)b),
                               gtk_recent_info_get_modified((GtkRecentInfo *)a));
}

/* Returns GFiles. */
static GPtrArray *recent_traces(void)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_object_unref);
    GList *items =
        g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()), newest_first);

    for (GList *item = items; item && files->len < MAX_RECENT; item = item->next)
        if (g_strcmp0(gtk_recent_info_get_mime_type(item->data), HUSK_TRACE_MIME_TYPE) == 0 &&
            gtk_recent_info_exists(item->data))
            g_ptr_array_add(files, g_file_new_for_uri(gtk_recent_info_get_uri(item->data)));
    g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
    return files;
}

void husk_welcome_list_recent(GMenu *menu)
{
    g_autoptr(GPtrArray) files = recent_traces();

    g_menu_remove_all(menu);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *uri = g_file_get_uri(files->pdata[i]);
        g_autofree char *name = g_filename_display_basename(g_file_peek_path(files->pdata[i]));
        g_autofree char *label = husk_menu_label(name);
        g_autoptr(GMenuItem) item = g_menu_item_new(label, NULL);

        g_menu_item_set_action_and_target(item, "win.open-uri", "s", uri);
        g_menu_append_item(menu, item);
    }
}

static GtkWidget *new_row(GFile *file)
{
    GtkWidget *row = adw_action_row_new();
    g_autofree char *uri = g_file_get_uri(file);
    g_autofree char *name = g_filename_display_basename(g_file_peek_path(file));
    g_autofree char *folder = g_path_get_dirname(g_file_peek_path(file));
    g_autofree char *folder_name = g_filename_display_name(folder);

    g_object_set(row, "use-markup", FALSE, "activatable", TRUE, "subtitle-lines", 1, NULL);
    g_object_set(row, "title", name, "subtitle", folder_name, NULL);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "s", uri);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.open-uri");
    return row;
}

static void husk_welcome_map(GtkWidget *widget)
{
    HuskWelcome *self = HUSK_WELCOME(widget);
    g_autoptr(GPtrArray) files = recent_traces();

    husk_list_box_clear(self->recent_list);
    for (guint i = 0; i < files->len; i++)
        gtk_list_box_append(self->recent_list, new_row(files->pdata[i]));
    gtk_widget_set_visible(self->recent_group, files->len > 0);

    GTK_WIDGET_CLASS(husk_welcome_parent_class)->map(widget);
}

static void husk_welcome_class_init(HuskWelcomeClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    widget_class->map = husk_welcome_map;
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "welcome.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskWelcome, recent_group);
    gtk_widget_class_bind_template_child(widget_class, HuskWelcome, recent_list);
}

static void husk_welcome_init(HuskWelcome *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
