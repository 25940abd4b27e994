#include "gui/diff/diff-window.h"

#include "gui/application.h"
#include "gui/diff/pictures.h"
#include "gui/diff/side.h"
#include "gui/widgets/markup.h"
#include "gui/window.h"

#define PROGRESS_INTERVAL_MS 100
#define PROGRESS_STEPS 1000

typedef struct {
    char *other_path;
    int progress; /* atomic; up to PROGRESS_STEPS */
    HuskDiffReport *report;
} Comparing;

struct _HuskDiffWindow {
    AdwApplicationWindow parent_instance;

    AdwWindowTitle *title;
    GtkStack *pages;
    GtkProgressBar *progress;
    GtkWidget *message;
    GtkBox *result;
    GtkLabel *headline;
    GtkLabel *remarks;
    GtkBox *sides;

    char *paths[2];
    HuskPool *pool;
    HuskWorker worker;
    Comparing *comparing; /* while the timer runs */
    guint timer;
    HuskDiffReport *report;
};

G_DEFINE_FINAL_TYPE(HuskDiffWindow, husk_diff_window, ADW_TYPE_APPLICATION_WINDOW)

static void note_progress(const char *task, double fraction, void *data)
{
    g_atomic_int_set(&((Comparing *)data)->progress, (int)(CLAMP(fraction, 0, 1) * PROGRESS_STEPS));
}

static gboolean show_progress(gpointer data)
{
    HuskDiffWindow *self = data;

    gtk_progress_bar_set_fraction(self->progress, g_atomic_int_get(&self->comparing->progress) /
                                                      (double)PROGRESS_STEPS);
    return G_SOURCE_CONTINUE;
}

static void compare(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Comparing *comparing = data;
    g_autoptr(HuskTrace) other = husk_trace_open(comparing->other_path, error);

    if (!other)
        return;
    husk_trace_set_cancellable(other, cancellable);
    husk_trace_set_progress(trace, note_progress, comparing);
    comparing->report =
        husk_diff_report_read((HuskTrace *[]){trace, other}, HUSK_DEFAULT_TOLERANCE, error);
    husk_trace_set_progress(trace, NULL, NULL);
}

static void show_message(HuskDiffWindow *self, const char *title, const char *description)
{
    husk_status_page_set(self->message, title, description);
    gtk_stack_set_visible_child(self->pages, self->message);
}

static void show_difference(HuskDiffWindow *self, const char *remarks)
{
    const HuskDiffReport *report = self->report;
    g_autoptr(HuskText) headline = husk_text_new();

    husk_text_plain(headline, "First difference: ");
    husk_text_append(headline, report->headline);
    husk_label_set_styled(self->headline, headline);
    husk_label_printf(self->remarks, "%s", remarks);
    for (int run = 0; run < 2; run++)
        gtk_box_append(self->sides, husk_diff_side_new(&report->sides[run], run, self->paths[run]));
    gtk_box_append(self->result, husk_diff_pictures_new(report, self->pool));
    gtk_stack_set_visible_child(self->pages, GTK_WIDGET(self->result));
}

static void finish_comparing(void *owner, void *data, const GError *error)
{
    HuskDiffWindow *self = owner;

    g_clear_handle_id(&self->timer, g_source_remove);
    if (error) {
        show_message(self, "Cannot Compare the Runs", error->message);
        return;
    }
    self->report = g_steal_pointer(&((Comparing *)data)->report);

    g_autofree char *remarks = g_strjoinv(" ", self->report->remarks);
    if (self->report->headline)
        show_difference(self, remarks);
    else
        show_message(self, "No Difference", remarks);
}

static void free_comparing(void *data)
{
    Comparing *comparing = data;

    husk_diff_report_free(comparing->report);
    g_free(comparing->other_path);
    g_free(comparing);
}

static void step_through(GtkWidget *widget, const char *action, GVariant *parameter)
{
    HuskDiffWindow *self = HUSK_DIFF_WINDOW(widget);
    int run = g_variant_get_int32(parameter) != 0;
    g_autoptr(GFile) file = g_file_new_for_path(self->paths[run]);
    HuskWindow *window = husk_window_new(gtk_window_get_application(GTK_WINDOW(self)));

    if (husk_window_open(window, file, self->report ? self->report->sides[run].event : 0, NULL) &&
        self->report) {
        HuskSession *session = husk_window_session(window);

        husk_session_state(session)->cursor->lanes = self->report->choice.lanes;
        husk_session_changed(session, HUSK_CHANGED_LANES);
    }
    gtk_window_present(GTK_WINDOW(window));
}

static void husk_diff_window_dispose(GObject *object)
{
    HuskDiffWindow *self = HUSK_DIFF_WINDOW(object);

    g_clear_handle_id(&self->timer, g_source_remove);
    husk_worker_cancel(&self->worker);
    gtk_widget_dispose_template(GTK_WIDGET(self), HUSK_TYPE_DIFF_WINDOW);
    G_OBJECT_CLASS(husk_diff_window_parent_class)->dispose(object);
}

static void husk_diff_window_finalize(GObject *object)
{
    HuskDiffWindow *self = HUSK_DIFF_WINDOW(object);

    husk_diff_report_free(self->report);
    husk_pool_unref(self->pool);
    g_free(self->paths[0]);
    g_free(self->paths[1]);
    G_OBJECT_CLASS(husk_diff_window_parent_class)->finalize(object);
}

static void husk_diff_window_class_init(HuskDiffWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = husk_diff_window_dispose;
    G_OBJECT_CLASS(class)->finalize = husk_diff_window_finalize;
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "diff-window.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskDiffWindow, title);
    gtk_widget_class_bind_template_child(widget_class, HuskDiffWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskDiffWindow, progress);
    gtk_widget_class_bind_template_child(widget_class, HuskDiffWindow, message);
    gtk_widget_class_bind_template_child(widget_class, HuskDiffWindow, result);
    gtk_widget_class_bind_template_child(widget_class, HuskDiffWindow, headline);
    gtk_widget_class_bind_template_child(widget_class, HuskDiffWindow, remarks);
    gtk_widget_class_bind_template_child(widget_class, HuskDiffWindow, sides);
    gtk_widget_class_install_action(widget_class, "diff.step", "i", step_through);
}

static void husk_diff_window_init(HuskDiffWindow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWindow *husk_diff_window_new(GtkApplication *application, const char *a, const char *b)
{
    static const HuskJobType type = {compare, finish_comparing, free_comparing, .patience_ms = 50};
    HuskDiffWindow *self = g_object_new(HUSK_TYPE_DIFF_WINDOW, "application", application, NULL);
    g_autofree char *first = g_filename_display_basename(a);
    g_autofree char *second = g_filename_display_basename(b);
    g_autofree char *both = g_strdup_printf("%s and %s", first, second);
    g_autofree char *title = husk_printable(both);

    gtk_window_set_title(GTK_WINDOW(self), title);
    adw_window_title_set_title(self->title, title);
    self->paths[0] = g_strdup(a);
    self->paths[1] = g_strdup(b);
    self->pool = husk_pool_new(a);
    self->comparing = g_new0(Comparing, 1);
    self->comparing->other_path = g_strdup(b);
    self->timer = g_timeout_add(PROGRESS_INTERVAL_MS, show_progress, self);
    husk_worker_start(&self->worker, self->pool, &type, self, self->comparing);
    return GTK_WINDOW(self);
}
