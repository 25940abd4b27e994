#include "gui/application.h"
#include "gui/diff/diff-window.h"
#include "gui/screenshot.h"
#include "gui/window.h"
#include "recorder/read/save.h"
#include "recorder/read/text.h"

#include <locale.h>

#define EXIT_MISUSE 2

typedef struct {
    char **traces;
    gint64 event;
    char *screenshot;
    char *other; /* the trace to compare with */
    int status;
} Launch;

static int complain(const char *message)
{
    g_auto(GStrv) lines = g_strsplit(message, "\n", 2);
    g_autofree char *printable = husk_printable(lines[0] ? lines[0] : "");

    g_printerr("husk view: %s\n", printable);
    return EXIT_MISUSE;
}

static bool parse(Launch *launch, int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autofree char *event = NULL;
    const GOptionEntry options[] = {
        {"event", 0, 0, G_OPTION_ARG_STRING, &event, "Open at this event", "ID"},
        {"diff", 0, 0, G_OPTION_ARG_FILENAME, &launch->other,
         "Open where this other run parts from it", "TRACE"},
        {"screenshot", 0, 0, G_OPTION_ARG_FILENAME, &launch->screenshot,
         "Save a picture of the window and exit", "FILE.png"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &launch->traces, NULL, "[TRACE]"},
        {0},
    };
    const char *misuse = NULL;

    g_option_context_set_summary(context, "Step through a trace in a window.");
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;

    if (launch->traces && g_strv_length(launch->traces) > 1)
        misuse = "a window shows one trace; give only one";
    else if (event && !launch->traces)
        misuse = "--event needs a trace";
    else if (event && !g_ascii_string_to_signed(event, 10, 1, G_MAXINT64, &launch->event, NULL))
        misuse = "--event takes an event's number, as `husk show` prints it";
    else if (launch->other && (!launch->traces || event))
        misuse = "--diff needs a trace to compare with, and takes no --event";
    else if (launch->traces && launch->screenshot &&
             (husk_save_would_replace(launch->screenshot, launch->traces[0]) ||
              (launch->other && husk_save_would_replace(launch->screenshot, launch->other))))
        misuse = "the screenshot would replace the trace; choose another file";
    if (misuse)
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, misuse);
    return !misuse;
}

static GtkWindow *open_comparison(GtkApplication *application, Launch *launch)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HuskTrace) a = husk_trace_open(launch->traces[0], &error);
    g_autoptr(HuskTrace) b = a ? husk_trace_open(launch->other, &error) : NULL;

    if (!b)
        launch->status = complain(error->message);
    return husk_diff_window_new(application, launch->traces[0], launch->other);
}

static void on_activate(GtkApplication *application, Launch *launch)
{
    GtkWindow *window = launch->other ? open_comparison(application, launch)
                                      : GTK_WINDOW(husk_window_new(application));
    g_autoptr(GError) error = NULL;

    if (launch->screenshot)
        husk_screenshot_prepare();
    if (launch->traces && !launch->other) {
        g_autoptr(GFile) file = g_file_new_for_path(launch->traces[0]);

        if (!husk_window_open(HUSK_WINDOW(window), file, launch->event, &error))
            launch->status = complain(error->message);
    }

    /* The window explains a bad file, which may have come from a file manager. */
    if (g_error_matches(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NOT_FOUND)) {
        gtk_window_destroy(window);
        return;
    }
    gtk_window_present(window);
    if (launch->screenshot) {
        g_clear_error(&error);
        if (!husk_screenshot_save(window, launch->screenshot, &error))
            launch->status = complain(error->message);
        gtk_window_destroy(window);
    }
}

static int run(Launch *launch)
{
    if (!gtk_init_check())
        return complain("there is no display to open a window on; `husk step` and `husk show` "
                        "work in a terminal");

    g_autoptr(HuskApplication) application = husk_application_new();

    g_signal_connect(application, "activate", G_CALLBACK(on_activate), launch);
    g_application_run(G_APPLICATION(application), 0, NULL);
    return launch->status;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Launch launch = {0};

    /* Numbers are shown as Python writes them, whatever the language. */
    setlocale(LC_ALL, "");
    setlocale(LC_NUMERIC, "C");
    gtk_disable_setlocale();

    int status = parse(&launch, argc, argv, &error) ? run(&launch) : complain(error->message);

    g_strfreev(launch.traces);
    g_free(launch.screenshot);
    g_free(launch.other);
    return status;
}
