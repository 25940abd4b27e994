#include "gui/export-dialog.h"

#include "gui/application.h"
#include "gui/widgets/file-chooser.h"
#include "gui/widgets/markup.h"
#include "recorder/export/export.h"

#define PROGRESS_STEPS 1000
#define PROGRESS_INTERVAL_MS 100

enum {
    SCOPE_ALL,
    SCOPE_CURSOR,
    SCOPE_RANGE
};

/* The rows of the lists of formats and of values are in the order of their enums. */
struct _HuskExportDialog {
    AdwWindow parent_instance;

    GtkWidget *copy;
    GtkWidget *options;
    AdwComboRow *format;
    AdwComboRow *scope;
    GtkWidget *range;
    GtkSpinButton *first;
    GtkSpinButton *last;
    AdwComboRow *values;
    GtkSwitch *source;
    GtkWidget *source_row;
    GtkSwitch *one_lane;
    GtkWidget *lane_row;
    GtkLabel *summary;
    GtkProgressBar *progress;
    GtkWidget *report_scroller;
    GtkTextView *report;

    HuskSession *session; /* NULL until the rows are filled in */
    HuskWorker worker;
    int *done; /* shared with the job: how many of PROGRESS_STEPS */
    guint progress_timer;
};

G_DEFINE_FINAL_TYPE(HuskExportDialog, husk_export_dialog, ADW_TYPE_WINDOW)

static const char *const purposes[] = {
    [HUSK_EXPORT_REPORT] = "Markdown about the current event, to paste into an issue",
    [HUSK_EXPORT_TRACE] = "A smaller trace that opens at the current event and lanes",
    [HUSK_EXPORT_PERFETTO] = "Chrome trace JSON, for Perfetto",
    [HUSK_EXPORT_NPZ] = "The tensors, as an .npz file",
    [HUSK_EXPORT_REPRO] = "A script that shows the first finding on stock PyTorch",
};

typedef struct {
    HuskExportOptions options;
    char *output; /* NULL for a preview */
    int *done;
    HuskExportSummary summary;
    char *report;
} Export;

/* The other formats always have the current lanes. */
static bool may_have_all_lanes(HuskExportFormat format)
{
    return format == HUSK_EXPORT_NPZ || format == HUSK_EXPORT_REPRO;
}

static guint chosen_scope(HuskExportDialog *self)
{
    return adw_combo_row_get_selected(self->format) == HUSK_EXPORT_REPRO
               ? SCOPE_ALL
               : adw_combo_row_get_selected(self->scope);
}

static HuskExportOptions chosen_options(HuskExportDialog *self)
{
    const HuskEvent *event = &husk_session_state(self->session)->event;
    guint scope = chosen_scope(self);
    HuskExportFormat format = adw_combo_row_get_selected(self->format);
    HuskExportOptions options = {
        .format = format,
        .values =
            format == HUSK_EXPORT_NPZ ? HUSK_KEEP_ALL : adw_combo_row_get_selected(self->values),
        .no_source = !gtk_switch_get_active(self->source),
    };

    if (scope == SCOPE_CURSOR) {
        options.first = event->id;
        options.last = event->last;
    } else if (scope == SCOPE_RANGE) {
        options.first = (HuskId)gtk_spin_button_get_value(self->first);
        options.last = (HuskId)gtk_spin_button_get_value(self->last);
    }
    if (scope == SCOPE_ALL || (event->id >= options.first && event->id <= options.last)) {
        options.cursor = event->id;
        if (!may_have_all_lanes(format) || gtk_switch_get_active(self->one_lane))
            options.n_lanes = husk_session_live_lanes(self->session, options.lanes);
    }
    return options;
}

static void note_progress(double fraction, gpointer done)
{
    g_atomic_int_set((int *)done, (int)(fraction * PROGRESS_STEPS));
}

static void work(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Export *export = data;
    const HuskExportOptions *options = &export->options;
    HuskExportMonitor monitor = {note_progress, export->done, cancellable};
    const char *path = husk_trace_path(trace);

    if (export->output)
        husk_export(path, options, export->output, &monitor, &export->summary, error);
    else if (husk_export_preview(path, options, &monitor, &export->summary, error) &&
             options->format == HUSK_EXPORT_REPORT)
        export->report = husk_export_report_text(path, options, &monitor, error);
}

static void stop(HuskExportDialog *self)
{
    husk_worker_cancel(&self->worker);
    g_clear_handle_id(&self->progress_timer, g_source_remove);
    g_clear_pointer(&self->done, g_atomic_rc_box_release);
}

static void finish(void *owner, void *data, const GError *error)
{
    HuskExportDialog *self = owner;
    const Export *export = data;
    g_autofree char *contents = husk_export_summary_describe(&export->summary);

    stop(self);
    if (export->output && !error) {
        husk_session_notify(self->session, "Saved %s%s", export->output,
                            export->summary.has_companion ? ", with its data beside it" : "");
        gtk_window_destroy(GTK_WINDOW(self));
        return;
    }
    husk_label_printf(self->summary, "%s", error ? error->message : contents);
    husk_widget_set_class(self->summary, "error", error != NULL);
    gtk_widget_hide(GTK_WIDGET(self->progress));
    gtk_widget_set_sensitive(self->options, TRUE);
    gtk_widget_action_set_enabled(owner, "export.save", !error || export->output);
    if (export->report) {
        gtk_text_buffer_set_text(gtk_text_view_get_buffer(self->report), export->report, -1);
        gtk_widget_action_set_enabled(owner, "export.copy", TRUE);
    }
}

static void free_export(void *data)
{
    Export *export = data;

    g_atomic_rc_box_release(export->done);
    g_free(export->output);
    g_free(export->report);
    g_free(export);
}

static gboolean show_progress(gpointer data)
{
    HuskExportDialog *self = data;

    gtk_progress_bar_set_fraction(self->progress,
                                  g_atomic_int_get(self->done) / (double)PROGRESS_STEPS);
    gtk_widget_show(GTK_WIDGET(self->progress));
    return G_SOURCE_CONTINUE;
}

static void start(HuskExportDialog *self, const char *output)
{
    static const HuskJobType type = {work, finish, free_export, .patience_ms = 0};
    Export *export = g_new0(Export, 1);

    stop(self);
    self->done = g_atomic_rc_box_new0(int);
    self->progress_timer = g_timeout_add(PROGRESS_INTERVAL_MS, show_progress, self);
    export->options = chosen_options(self);
    export->output = g_strdup(output);
    export->done = g_atomic_rc_box_acquire(self->done);

    husk_label_printf(self->summary, output ? "Saving…" : "Measuring…");
    husk_widget_set_class(self->summary, "error", false);
    gtk_widget_set_sensitive(self->options, !output);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "export.save", !output);
    husk_worker_start(&self->worker, husk_session_state(self->session)->pool, &type, self, export);
}

static void preview(HuskExportDialog *self)
{
    if (!self->session)
        return;

    guint format = adw_combo_row_get_selected(self->format);

    adw_action_row_set_subtitle(ADW_ACTION_ROW(self->format), purposes[format]);
    gtk_widget_set_visible(GTK_WIDGET(self->scope), format != HUSK_EXPORT_REPRO);
    gtk_widget_set_visible(self->range, chosen_scope(self) == SCOPE_RANGE);
    gtk_widget_set_visible(GTK_WIDGET(self->values), format != HUSK_EXPORT_NPZ);
    gtk_widget_set_visible(self->source_row, format != HUSK_EXPORT_NPZ);
    gtk_widget_set_visible(self->lane_row, may_have_all_lanes(format));
    gtk_widget_set_visible(self->report_scroller, format == HUSK_EXPORT_REPORT);
    gtk_widget_set_visible(self->copy, format == HUSK_EXPORT_REPORT);
    gtk_text_buffer_set_text(gtk_text_view_get_buffer(self->report), "", -1);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "export.copy", FALSE);
    start(self, NULL);
}

static void save_to(GtkWidget *widget, const char *action, GVariant *uri)
{
    HuskExportDialog *self = HUSK_EXPORT_DIALOG(widget);
    g_autofree char *path = husk_chosen_path(uri);

    if (path)
        start(self, path);
    else
        husk_label_printf(self->summary, "Choose a local file");
}

static void save(GtkWidget *widget, const char *action, GVariant *parameter)
{
    HuskExportDialog *self = HUSK_EXPORT_DIALOG(widget);
    HuskExportFormat format = adw_combo_row_get_selected(self->format);
    g_autofree char *ending = g_strconcat(format == HUSK_EXPORT_TRACE ? "-export" : "",
                                          husk_export_format_suffix(format), NULL);

    husk_choose_file_to_save(widget, "export.save-to",
                             husk_trace_path(husk_session_state(self->session)->trace), ending);
}

static void copy(GtkWidget *widget, const char *action, GVariant *parameter)
{
    HuskExportDialog *self = HUSK_EXPORT_DIALOG(widget);
    g_autofree char *report = NULL;

    g_object_get(gtk_text_view_get_buffer(self->report), "text", &report, NULL);
    gdk_clipboard_set_text(gtk_widget_get_clipboard(widget), report);
    husk_session_notify(self->session, "Copied the report");
    gtk_window_destroy(GTK_WINDOW(self));
}

/* What the dialog showed was about the last recording. */
static void on_session_changed(GtkWindow *self, HuskChanges changes)
{
    if (changes & HUSK_CHANGED_TRACE)
        gtk_window_destroy(self);
}

static void husk_export_dialog_dispose(GObject *object)
{
    stop(HUSK_EXPORT_DIALOG(object));
    HUSK_EXPORT_DIALOG(object)->session = NULL;
    G_OBJECT_CLASS(husk_export_dialog_parent_class)->dispose(object);
}

static void husk_export_dialog_class_init(HuskExportDialogClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = husk_export_dialog_dispose;
    gtk_widget_class_install_action(widget_class, "export.save", NULL, save);
    gtk_widget_class_install_action(widget_class, "export.save-to", "s", save_to);
    gtk_widget_class_install_action(widget_class, "export.copy", NULL, copy);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "export-dialog.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, copy);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, options);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, format);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, scope);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, range);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, first);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, last);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, values);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, source);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, source_row);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, one_lane);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, lane_row);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, summary);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, progress);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, report_scroller);
    gtk_widget_class_bind_template_child(widget_class, HuskExportDialog, report);
    gtk_widget_class_bind_template_callback(widget_class, preview);
}

static void husk_export_dialog_init(HuskExportDialog *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWindow *husk_export_dialog_new(GtkWindow *parent, HuskSession *session)
{
    HuskExportDialog *self = g_object_new(HUSK_TYPE_EXPORT_DIALOG, "transient-for", parent, NULL);
    const HuskState *state = husk_session_state(session);
    HuskEvent first, last;

    if (husk_event_next(state->trace, 0, HUSK_FORWARDS, 0, &first) &&
        husk_event_next(state->trace, G_MAXINT64, HUSK_BACKWARDS, 0, &last)) {
        gtk_spin_button_set_range(self->first, (double)first.id, (double)last.id);
        gtk_spin_button_set_range(self->last, (double)first.id, (double)last.id);
        gtk_spin_button_set_value(self->last, (double)state->event.last);
    }
    self->session = session;
    g_signal_connect_object(session, "changed", G_CALLBACK(on_session_changed), self,
                            G_CONNECT_SWAPPED);
    preview(self);
    return GTK_WINDOW(self);
}
