#include "tests/gui/driver.h"

#include "gui/application.h"
#include "gui/screenshot.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

/* GLib makes its table of quarks as it loads, and drops it on purpose once GTK has filled it. A
 * suppression could name only g_malloc(), so what libraries allocate while loading is excused. */
static void (*before_libraries)(void)
    __attribute__((section(".preinit_array"), used)) = __lsan_disable;

__attribute__((constructor)) static void after_libraries(void)
{
    __lsan_enable();
}

/* GTK allocates so often that long stacks and a large quarantine cost more than the tests do. */
const char *__asan_default_options(void)
{
    return "malloc_context_size=4:quarantine_size_mb=32:print_suppressions=0";
}
#endif

static HuskApplication *application;
static GtkWidget *window;
static DriverScenario *scenarios;

static void xdotool(const char *format, ...) G_GNUC_PRINTF(1, 2);

static void xdotool(const char *format, ...)
{
    va_list arguments;
    int status = -1;

    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *command = g_strconcat("xdotool ", words, NULL);
    g_auto(GStrv) argv = NULL;

    /* With these flags GLib spawns without a fork, which is slow under the sanitizers. */
    cr_assert(g_shell_parse_argv(command, NULL, &argv, NULL) &&
                  g_spawn_sync(NULL, argv, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                               NULL, NULL, &status, NULL) &&
                  status == 0,
              "%s", command);
    driver_settle();
}

static void open_window(void)
{
    g_action_group_change_action_state(G_ACTION_GROUP(application), "style",
                                       g_variant_new_string("system"));
    husk_screenshot_prepare();
    window = GTK_WIDGET(husk_window_new(GTK_APPLICATION(application)));
    gtk_window_present(GTK_WINDOW(window));
    while (!gtk_window_is_active(GTK_WINDOW(window)))
        g_main_context_iteration(NULL, TRUE);
}

static void close_window(void)
{
    g_object_add_weak_pointer(G_OBJECT(window), (gpointer *)&window);
    gtk_window_destroy(GTK_WINDOW(window));
    husk_workers_hurry();
    while (!husk_workers_are_idle() || g_main_context_pending(NULL))
        g_main_context_iteration(NULL, TRUE);
    if (window)
        g_error("the window outlived its closing");
    scratch_remove();
}

void driver_add(DriverScenario *scenario)
{
    scenario->next = scenarios;
    scenarios = scenario;
}

void driver_play(const char *suite)
{
    const char *only = g_getenv("SCENARIO");

    g_setenv("GTK_A11Y", "test", TRUE);
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    application = husk_application_new();
    cr_assert(g_application_register(G_APPLICATION(application), NULL, NULL));
    for (const DriverScenario *scenario = scenarios; scenario; scenario = scenario->next) {
        if (!g_str_equal(scenario->suite, suite) || (only && !g_str_equal(scenario->name, only)))
            continue;
        g_printerr("%s: %s\n", suite, scenario->name);
        open_window();
        scenario->play();
        close_window();
    }
    g_object_unref(application);
}

GtkWidget *driver_window(void)
{
    return window;
}

HuskState *driver_state(void)
{
    return husk_session_state(husk_window_session(HUSK_WINDOW(window)));
}

GtkWidget *driver_find(GType type)
{
    return look_find(window, type);
}

GtkWidget *driver_dialog(void)
{
    GListModel *windows = gtk_window_get_toplevels();

    for (guint i = 0; i < g_list_model_get_n_items(windows); i++) {
        g_autoptr(GtkWidget) other = g_list_model_get_item(windows, i);

        if (other != window && gtk_widget_get_visible(other))
            return other;
    }
    return NULL;
}

void driver_set_in_dialog(const char *id, const char *property, int value)
{
    GtkWidget *dialog = driver_dialog();

    g_object_set(gtk_widget_get_template_child(dialog, G_OBJECT_TYPE(dialog), id), property, value,
                 NULL);
    driver_settle();
}

const char *driver_path(void)
{
    return scratch_path("café <b> run.husk");
}

bool driver_open(HuskId event)
{
    g_autoptr(GFile) file = g_file_new_for_path(driver_path());
    bool opened = husk_window_open(HUSK_WINDOW(window), file, event, NULL);

    driver_settle();
    return opened;
}

void driver_open_per_sample(HuskId event)
{
    sample_per_sample(driver_path(), HUSK_KEEP_ALL);
    cr_assert(driver_open(event));
}

void driver_settle(void)
{
    gdk_display_sync(gdk_display_get_default());
    husk_screenshot_settle(GTK_WINDOW(window));
}

void driver_act(GtkWidget *widget, const char *detailed_action)
{
    g_autoptr(GVariant) target = NULL;
    g_autofree char *name = NULL;

    cr_assert(g_action_parse_detailed_name(detailed_action, &name, &target, NULL));
    cr_assert(gtk_widget_activate_action_variant(widget, name, target), "no action %s", name);
    driver_settle();
}

void driver_choose_file(GtkWidget *widget, const char *action, const char *path)
{
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);

    cr_assert(gtk_widget_activate_action(widget, action, "s", uri), "no action %s", action);
    driver_settle();
}

void driver_press(const char *keys)
{
    g_auto(GStrv) each = g_strsplit(keys, " ", -1);

    for (char **key = each; *key; key++)
        xdotool("key --delay 0 %s", *key);
}

void driver_enter(const char *text)
{
    g_autofree char *quoted = g_shell_quote(text);

    xdotool("type --delay 1 %s", quoted);
    driver_press("Return");
}

/* With no window manager, the window is at the screen's corner. */
void driver_click(GtkWidget *widget, double x, double y)
{
    graphene_rect_t bounds;
    double left, top;

    cr_assert(widget && gtk_widget_compute_bounds(widget, window, &bounds));
    gtk_native_get_surface_transform(GTK_NATIVE(window), &left, &top);
    xdotool("mousemove %.0f %.0f click 1", left + bounds.origin.x + x * bounds.size.width,
            top + bounds.origin.y + y * bounds.size.height);
}

void driver_wait_for_text(const char *text)
{
    while (!look_find_text(window, text))
        driver_settle();
}
