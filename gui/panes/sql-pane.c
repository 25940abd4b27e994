#include "gui/panes/sql-pane.h"

#include "gui/application.h"
#include "gui/panes/source-view.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/number.h"
#include "recorder/read/query.h"

#define MAX_ROWS 10000
#define MAX_COLUMNS 40

struct _HuskSqlPane {
    HuskPane parent_instance;

    GtkTextView *editor;
    GtkLabel *status;
    GtkSpinner *spinner;
    GtkButton *button;
    GtkScrolledWindow *results;

    HuskWorker worker;
    HuskQuery *query;
};

G_DEFINE_FINAL_TYPE(HuskSqlPane, husk_sql_pane, HUSK_TYPE_PANE)

typedef struct {
    char *sql;
    HuskQuery *query;
} Run;

static void set_status(HuskSqlPane *self, const char *text, bool failed)
{
    bool running = husk_worker_is_busy(&self->worker);

    husk_label_printf(self->status, "%s", text);
    husk_widget_set_class(self->status, "error", failed);
    husk_widget_set_class(self->status, "note", !failed);
    gtk_spinner_set_spinning(self->spinner, running);
    gtk_button_set_label(self->button, running ? "Stop" : "Run");
}

static void clear_results(HuskSqlPane *self)
{
    gtk_scrolled_window_set_child(self->results, NULL);
    g_clear_pointer(&self->query, husk_query_free);
}

static void on_setup_cell(GtkListItemFactory *factory, GtkListItem *item)
{
    gtk_list_item_set_child(item, g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize",
                                               PANGO_ELLIPSIZE_END, "max-width-chars", 40, NULL));
}

static void on_bind_cell(GtkListItemFactory *factory, GtkListItem *item, HuskSqlPane *self)
{
    guint column = GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(factory), "column"));
    const char *text = husk_query_cell(self->query, gtk_list_item_get_position(item), column);
    GtkWidget *label = gtk_list_item_get_child(item);

    husk_label_printf(GTK_LABEL(label), "%s", text ? text : "NULL");
    husk_widget_set_class(label, "dim-label", !text);
}

static void on_activate(HuskSqlPane *self, guint row)
{
    int column = self->query->event_column;
    const char *id = column < 0 ? NULL : husk_query_cell(self->query, row, column);

    if (id)
        husk_session_jump(husk_pane_session(self), g_ascii_strtoll(id, NULL, 10));
}

static void add_column(HuskSqlPane *self, GtkColumnView *table, guint index)
{
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    g_autoptr(GtkColumnViewColumn) column =
        gtk_column_view_column_new(self->query->columns[index], factory);

    g_object_set_data(G_OBJECT(factory), "column", GUINT_TO_POINTER(index));
    g_signal_connect(factory, "setup", G_CALLBACK(on_setup_cell), NULL);
    g_signal_connect(factory, "bind", G_CALLBACK(on_bind_cell), self);
    gtk_column_view_column_set_resizable(column, TRUE);
    gtk_column_view_column_set_expand(column, index + 1 == self->query->n_columns);
    gtk_column_view_append_column(table, column);
}

/* The model's items only count the rows; a cell reads the query by position. */
static GtkWidget *new_table(HuskSqlPane *self)
{
    GtkStringList *rows = gtk_string_list_new(NULL);

    for (guint i = 0; i < self->query->n_rows; i++)
        gtk_string_list_append(rows, "");

    GtkWidget *table =
        gtk_column_view_new(GTK_SELECTION_MODEL(gtk_single_selection_new(G_LIST_MODEL(rows))));

    for (guint i = 0; i < MIN(self->query->n_columns, MAX_COLUMNS); i++)
        add_column(self, GTK_COLUMN_VIEW(table), i);
    gtk_column_view_set_single_click_activate(GTK_COLUMN_VIEW(table),
                                              self->query->event_column >= 0);
    gtk_widget_add_css_class(table, "sql-results");
    husk_accessible_set_label(table, "Query results");
    g_signal_connect_swapped(table, "activate", G_CALLBACK(on_activate), self);
    return table;
}

static char *describe_result(const HuskQuery *query)
{
    GString *text = g_string_new(query->truncated ? "The first " : "");

    g_string_append_printf(text, "%s row%s.", husk_number_count(query->n_rows).text,
                           query->n_rows == 1 ? "" : "s");
    if (query->n_columns > MAX_COLUMNS)
        g_string_append_printf(text, " Only %d columns are shown.", MAX_COLUMNS);
    if (query->n_rows > 0 && query->event_column >= 0)
        g_string_append(text, " Choose one to go to its event.");
    return g_string_free(text, FALSE);
}

static void work(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Run *run = data;

    run->query = husk_query_run(trace, run->sql, MAX_ROWS, error);
}

static void finish(void *owner, void *data, const GError *error)
{
    HuskSqlPane *self = owner;
    Run *run = data;

    clear_results(self);
    if (error) {
        set_status(self, error->message, true);
        return;
    }

    g_autofree char *status = describe_result(run->query);

    self->query = g_steal_pointer(&run->query);
    gtk_scrolled_window_set_child(self->results, new_table(self));
    set_status(self, status, false);
}

static void free_run(void *data)
{
    Run *run = data;

    g_clear_pointer(&run->query, husk_query_free);
    g_free(run->sql);
    g_free(run);
}

static void run_or_stop(GtkWidget *widget, const char *action, GVariant *parameter)
{
    static const HuskJobType type = {work, finish, free_run, .patience_ms = 50};
    HuskSqlPane *self = HUSK_SQL_PANE(widget);

    if (husk_worker_is_busy(&self->worker)) {
        husk_worker_cancel(&self->worker);
        set_status(self, "Stopped.", false);
        return;
    }

    Run *run = g_new0(Run, 1);

    g_object_get(gtk_text_view_get_buffer(self->editor), "text", &run->sql, NULL);
    husk_worker_start(&self->worker, husk_pane_state(self)->pool, &type, self, run);
    if (husk_worker_is_busy(&self->worker))
        set_status(self, "Running…", false);
}

static void husk_sql_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskSqlPane *self = HUSK_SQL_PANE(pane);

    husk_worker_cancel(&self->worker);
    clear_results(self);
    set_status(self, "Read-only. Ctrl+Enter runs the query.", false);
}

static gboolean husk_sql_pane_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(HUSK_SQL_PANE(widget)->editor));
}

static void husk_sql_pane_class_init(HuskSqlPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    HUSK_PANE_CLASS(class)->update = husk_sql_pane_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_TRACE;
    widget_class->grab_focus = husk_sql_pane_grab_focus;
    gtk_widget_class_install_action(widget_class, "sql.run", NULL, run_or_stop);
    g_type_ensure(GTK_SOURCE_TYPE_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "sql-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskSqlPane, editor);
    gtk_widget_class_bind_template_child(widget_class, HuskSqlPane, status);
    gtk_widget_class_bind_template_child(widget_class, HuskSqlPane, spinner);
    gtk_widget_class_bind_template_child(widget_class, HuskSqlPane, button);
    gtk_widget_class_bind_template_child(widget_class, HuskSqlPane, results);
}

static void husk_sql_pane_init(HuskSqlPane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));

    GtkSourceBuffer *buffer = GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(self->editor));
    GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default();

    gtk_source_buffer_set_language(buffer,
                                   gtk_source_language_manager_get_language(languages, "sql"));
    husk_source_buffer_follow_style(buffer);
    gtk_text_buffer_set_text(GTK_TEXT_BUFFER(buffer),
                             "-- Also: tensors, operands,\n"
                             "-- unwraps, transforms, errors\n"
                             "SELECT id, name, function, line\n"
                             "FROM events\n"
                             "WHERE kind = 'call'",
                             -1);
}
