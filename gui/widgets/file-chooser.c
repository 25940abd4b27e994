#include "gui/widgets/file-chooser.h"

#define CHOOSER_KEY "husk-file-chooser"
#define ACTION_KEY "husk-action"

static void on_response(GtkFileChooser *chooser, int response, GtkWidget *widget)
{
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(chooser) : NULL;
    g_autofree char *uri = file ? g_file_get_uri(file) : NULL;

    if (uri)
        gtk_widget_activate_action(widget, g_object_get_data(G_OBJECT(chooser), ACTION_KEY), "s",
                                   uri);
    g_object_set_data(G_OBJECT(widget), CHOOSER_KEY, NULL);
}

/* @widget owns the result until it is answered. */
static GtkFileChooser *new_chooser(GtkWidget *widget, const char *title, GtkFileChooserAction mode,
                                   const char *action)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        title, GTK_WINDOW(gtk_widget_get_root(widget)), mode, NULL, NULL);

    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
    g_object_set_data_full(G_OBJECT(chooser), ACTION_KEY, g_strdup(action), g_free);
    g_object_set_data_full(G_OBJECT(widget), CHOOSER_KEY, chooser, g_object_unref);
    g_signal_connect_object(chooser, "response", G_CALLBACK(on_response), widget, 0);
    return GTK_FILE_CHOOSER(chooser);
}

static void add_filter(GtkFileChooser *chooser, const char *name, const char *pattern)
{
    g_autoptr(GtkFileFilter) filter = gtk_file_filter_new();

    gtk_file_filter_set_name(filter, name);
    gtk_file_filter_add_pattern(filter, pattern);
    gtk_file_chooser_add_filter(chooser, filter);
}

void husk_choose_trace_to_open(GtkWidget *widget, const char *action)
{
    GtkFileChooser *chooser =
        new_chooser(widget, "Open a Trace", GTK_FILE_CHOOSER_ACTION_OPEN, action);

    add_filter(chooser, "Traces", "*.husk");
    add_filter(chooser, "All Files", "*");
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

void husk_choose_file_to_save(GtkWidget *widget, const char *action, const char *trace_path,
                              const char *ending)
{
    GtkFileChooser *chooser = new_chooser(widget, "Save As", GTK_FILE_CHOOSER_ACTION_SAVE, action);
    g_autoptr(GFile) trace = g_file_new_for_path(trace_path);
    g_autoptr(GFile) folder = g_file_get_parent(trace);
    g_autofree char *stem = g_filename_display_basename(trace_path);

    if (g_str_has_suffix(stem, ".husk"))
        *strrchr(stem, '.') = '\0';

    g_autofree char *name = g_strdelimit(g_strconcat(stem, ending, NULL), "/", '_');

    gtk_file_chooser_set_current_folder(chooser, folder, NULL);
    gtk_file_chooser_set_current_name(chooser, name);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

char *husk_chosen_path(GVariant *uri)
{
    g_autoptr(GFile) file = g_file_new_for_uri(g_variant_get_string(uri, NULL));

    return g_file_get_path(file);
}
