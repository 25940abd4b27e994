#include "gui/window.h"

#include "gui/analysis.h"
#include "gui/application.h"
#include "gui/commands.h"
#include "gui/diff/diff-window.h"
#include "gui/export-dialog.h"
#include "gui/welcome.h"
#include "gui/widgets/file-chooser.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/number.h"
#include "gui/workspace.h"

/* A recording touches its file many times; the window follows at this pace. */
#define RELOAD_DELAY_MS 400

struct _HuskWindow {
    AdwApplicationWindow parent_instance;

    HuskSession *session;
    AdwToastOverlay *toasts;
    AdwWindowTitle *title;
    GtkWidget *step_buttons;
    GtkMenuButton *filter_button;
    GMenu *recent_menu;
    GMenu *level_menu;
    GtkStack *pages;
    GtkWidget *failure;
    GtkWidget *workspace;

    GFile *file; /* also if it did not open, for it may yet be recorded */
    GFileMonitor *monitor;
    guint reload_timer;
    AdwToast *toast;
};

G_DEFINE_FINAL_TYPE(HuskWindow, husk_window, ADW_TYPE_APPLICATION_WINDOW)

HuskSession *husk_window_session(HuskWindow *self)
{
    return self->session;
}

static void forget_toast(HuskWindow *self)
{
    g_clear_object(&self->toast);
}

/* A notice takes over the toast on show, where a new one would queue. Adding it again restarts its
 * timer. */
static void on_notice(HuskWindow *self, const char *text)
{
    g_autofree char *printable = husk_printable(text);
    g_autofree char *markup = g_markup_escape_text(printable, -1);

    if (self->toast) {
        adw_toast_set_title(self->toast, markup);
    } else {
        self->toast = adw_toast_new(markup);
        adw_toast_set_timeout(self->toast, 3);
        g_signal_connect_object(self->toast, "dismissed", G_CALLBACK(forget_toast), self,
                                G_CONNECT_SWAPPED);
    }
    adw_toast_overlay_add_toast(self->toasts, g_object_ref(self->toast));
}

static const char *failure_title(const GError *error)
{
    switch (error->domain == HUSK_TRACE_ERROR ? error->code : -1) {
    case HUSK_TRACE_ERROR_MISSING:
        return "No Such File";
    case HUSK_TRACE_ERROR_NOT_A_TRACE:
        return "Not a Trace";
    case HUSK_TRACE_ERROR_DAMAGED:
        return "Damaged Trace";
    case HUSK_TRACE_ERROR_NEWER_FORMAT:
        return "This Trace Needs a Newer Husk";
    default:
        return "Cannot Open the Trace";
    }
}

static void set_title(HuskWindow *self, GFile *file)
{
    g_autofree char *path = g_file_get_parse_name(file);
    g_autofree char *basename = g_path_get_basename(path);
    g_autofree char *name = husk_printable(basename);
    g_autofree char *title = g_strconcat(name, " – Husk", NULL);

    gtk_window_set_title(GTK_WINDOW(self), title);
    adw_window_title_set_title(self->title, name);
}

/* "vmap(grad(loss)) · 140 events" */
static char *summarise(HuskTrace *trace)
{
    g_autoptr(GArray) threads = husk_trace_threads(trace);
    g_autoptr(HuskText) text = husk_text_new();
    int64_t count = 0;
    HuskEvent first;

    for (guint i = 0; i < threads->len; i++) {
        const HuskIdRange *range = &g_array_index(threads, HuskIdRange, i);

        count += range->last - range->first + 1;
    }
    if (husk_trace_max_level(trace) == 0) {
        husk_text_plain(text, "No transforms · ");
    } else if (husk_event_next(trace, 0, HUSK_FORWARDS, 1, &first) &&
               first.kind == HUSK_EVENT_TRANSFORM) {
        husk_describe_event(text, trace, &first, HUSK_DESCRIBE_NAME);
        husk_text_plain(text, " · ");
    }
    husk_text_plain(text, "%s event%s", husk_number_count(count).text, count == 1 ? "" : "s");
    if (threads->len > 1)
        husk_text_plain(text, " · %u threads", threads->len);
    return husk_text_to_plain(text);
}

static bool has_trace(HuskWindow *self)
{
    return husk_session_state(self->session)->trace != NULL;
}

/* A file that does not open leaves the last trace in place, with its marks. */
static bool load(HuskWindow *self, GFile *file, HuskId event, GError **error)
{
    const char *path = g_file_peek_path(file);
    g_autoptr(GError) failure = NULL;

    if (path && husk_session_open(self->session, path, event, &failure)) {
        set_title(self, file);
        gtk_stack_set_visible_child(self->pages, self->workspace);
        return true;
    }
    if (!path)
        g_set_error_literal(&failure, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                            "a trace must be a local file; copy it to this computer first");
    if (has_trace(self)) {
        husk_session_notify(self->session, "%s", failure->message);
    } else {
        set_title(self, file);
        husk_status_page_set(self->failure, failure_title(failure), failure->message);
        gtk_stack_set_visible_child(self->pages, self->failure);
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static void on_reload_timer(gpointer data)
{
    HuskWindow *self = data;

    self->reload_timer = 0;
    husk_session_catch_up(self->session);
    if (has_trace(self) && husk_follow_is_current(husk_session_state(self->session)->trace))
        return;
    if (g_file_query_exists(self->file, NULL) && load(self, self->file, 0, NULL))
        on_notice(self, "Reloaded: the trace was recorded again");
}

static void on_file_changed(HuskWindow *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
    bool has_new_bytes =
        event == G_FILE_MONITOR_EVENT_CHANGED || event == G_FILE_MONITOR_EVENT_CREATED;

    if (has_new_bytes && !self->reload_timer)
        self->reload_timer = g_timeout_add_once(RELOAD_DELAY_MS, on_reload_timer, self);
}

static void forget_file(HuskWindow *self)
{
    if (self->monitor)
        g_file_monitor_cancel(self->monitor);
    g_clear_object(&self->monitor);
    g_clear_object(&self->file);
    g_clear_handle_id(&self->reload_timer, g_source_remove);
}

static void watch(HuskWindow *self, GFile *file)
{
    forget_file(self);
    self->file = g_object_ref(file);
    self->monitor = g_file_monitor_file(file, G_FILE_MONITOR_NONE, NULL, NULL);
    if (self->monitor)
        g_signal_connect_swapped(self->monitor, "changed", G_CALLBACK(on_file_changed), self);
    husk_commands_enable(G_ACTION_MAP(self), "reload", true);
}

bool husk_window_open(HuskWindow *self, GFile *file, HuskId event, GError **error)
{
    bool opened = load(self, file, event, error);

    if (opened || !has_trace(self))
        watch(self, file);
    if (!opened)
        return false;

    husk_welcome_remember(file);
    husk_welcome_list_recent(self->recent_menu);
    gtk_widget_activate_action(GTK_WIDGET(self), "win.focus", "s", "events");
    return true;
}

static gboolean on_drop(HuskWindow *self, const GValue *value)
{
    husk_window_open(self, g_value_get_object(value), 0, NULL);
    return TRUE;
}

static void choose_trace(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    husk_choose_trace_to_open(self, "win.open-uri");
}

static void open_uri(GSimpleAction *action, GVariant *uri, gpointer self)
{
    g_autoptr(GFile) file = g_file_new_for_uri(g_variant_get_string(uri, NULL));

    husk_window_open(self, file, 0, NULL);
}

static void choose_other_trace(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    husk_choose_trace_to_open(self, "win.compare-uri");
}

static void compare_with_uri(GSimpleAction *action, GVariant *uri, gpointer self)
{
    HuskTrace *trace = husk_session_state(husk_window_session(self))->trace;
    g_autofree char *other = husk_chosen_path(uri);

    if (trace && other)
        gtk_window_present(
            husk_diff_window_new(gtk_window_get_application(self), husk_trace_path(trace), other));
    else
        on_notice(self, "Choose a local file");
}

static void reload(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    load(self, HUSK_WINDOW(self)->file, 0, NULL);
}

static void show_export(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    gtk_window_present(husk_export_dialog_new(self, husk_window_session(self)));
}

static void choose_level(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    gtk_menu_button_popup(HUSK_WINDOW(self)->filter_button);
}

static char *level_label(HuskTrace *trace, int level)
{
    const char *transforms = level ? husk_trace_level_transforms(trace, level) : NULL;

    if (!transforms)
        return g_strdup("All Levels");
    return strchr(transforms, ',') ? g_strdup_printf("Level %d: %s", level, transforms)
                                   : g_strdup_printf("%s %d", transforms, level);
}

static void list_levels(HuskWindow *self, HuskTrace *trace)
{
    g_menu_remove_all(self->level_menu);
    for (int level = 0; level <= husk_trace_max_level(trace); level++) {
        g_autofree char *label = level_label(trace, level);
        g_autofree char *action = g_strdup_printf("win.filter(%d)", level);

        if (level == 0 || husk_trace_level_transforms(trace, level))
            g_menu_append(self->level_menu, label, action);
    }
}

static void on_changed(HuskWindow *self, HuskChanges changes)
{
    const HuskState *state = husk_session_state(self->session);

    if (changes & HUSK_CHANGED_TRACE) {
        gtk_widget_set_visible(self->step_buttons, state->trace != NULL);
        husk_commands_enable(G_ACTION_MAP(self), "compare", state->trace != NULL);
        husk_commands_enable(G_ACTION_MAP(self), "export", state->trace != NULL);
        husk_commands_enable(G_ACTION_MAP(self), "choose-level", state->trace != NULL);
    }
    if ((changes & HUSK_CHANGED_EXTENT) && state->trace) {
        g_autofree char *summary = summarise(state->trace);
        GtkWidget *menu = GTK_WIDGET(gtk_menu_button_get_popover(self->filter_button));

        adw_window_title_set_subtitle(self->title, summary);
        if ((changes & HUSK_CHANGED_TRACE) || !gtk_widget_get_visible(menu))
            list_levels(self, state->trace);
    }
    if ((changes & HUSK_CHANGED_FILTER) && state->trace) {
        g_autofree char *label = level_label(state->trace, state->cursor->stops.level);

        gtk_menu_button_set_label(self->filter_button, label);
    }
}

static void on_style_changed(HuskSession *session)
{
    husk_session_changed(session, HUSK_CHANGED_STYLE);
}

/* Closing the session has every pane cancel its jobs and let go of the trace. */
static void husk_window_dispose(GObject *object)
{
    HuskWindow *self = HUSK_WINDOW(object);

    forget_file(self);
    forget_toast(self);
    if (self->session)
        husk_session_close(self->session);
    gtk_widget_dispose_template(GTK_WIDGET(self), HUSK_TYPE_WINDOW);
    G_OBJECT_CLASS(husk_window_parent_class)->dispose(object);
}

static void husk_window_class_init(HuskWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = husk_window_dispose;
    g_type_ensure(HUSK_TYPE_SESSION);
    g_type_ensure(HUSK_TYPE_WELCOME);
    g_type_ensure(HUSK_TYPE_WORKSPACE);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "window.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, session);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, toasts);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, title);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, step_buttons);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, filter_button);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, recent_menu);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, level_menu);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, failure);
    gtk_widget_class_bind_template_child(widget_class, HuskWindow, workspace);
}

static void husk_window_init(HuskWindow *self)
{
    static const GActionEntry actions[] = {
        {.name = "open", .activate = choose_trace},
        {.name = "open-uri", .activate = open_uri, .parameter_type = "s"},
        {.name = "compare", .activate = choose_other_trace},
        {.name = "compare-uri", .activate = compare_with_uri, .parameter_type = "s"},
        {.name = "reload", .activate = reload},
        {.name = "export", .activate = show_export},
        {.name = "choose-level", .activate = choose_level},
    };
    GtkDropTarget *drop = gtk_drop_target_new(G_TYPE_FILE, GDK_ACTION_COPY);

    gtk_widget_init_template(GTK_WIDGET(self));
    g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
    husk_commands_install(G_ACTION_MAP(self), self->session);
    husk_analysis_install(G_ACTION_MAP(self), self->session);
    husk_commands_enable(G_ACTION_MAP(self), "reload", false);
    husk_workspace_add_actions(HUSK_WORKSPACE(self->workspace), G_ACTION_MAP(self));
    husk_welcome_list_recent(self->recent_menu);

    g_signal_connect_swapped(drop, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drop));
    g_signal_connect_object(self->session, "changed", G_CALLBACK(on_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(self->session, "notice", G_CALLBACK(on_notice), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(on_style_changed), self->session, G_CONNECT_SWAPPED);
    husk_session_close(self->session);
}

HuskWindow *husk_window_new(GtkApplication *application)
{
    return g_object_new(HUSK_TYPE_WINDOW, "application", application, NULL);
}
