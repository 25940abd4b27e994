/*
 * How the real window copes with a long trace: the one that `write-sample long` makes.
 *
 * The time of a step or a pan is what the main thread spends on the action and on the frames that
 * follow it, up to the display server's reply. Waiting for the next 60 Hz tick is left out.
 */
#include "gui/application.h"
#include "gui/heatmap/heatmap.h"
#include "gui/screenshot.h"
#include "gui/window.h"
#include "tests/gui/look.h"

#include <sys/resource.h>
#include <unistd.h>

#define REPEATS 100
#define FRAMES_PER_ROUND 2 /* the pace of a key held down */
#define STAT_START_TIME 19 /* of the fields after the command's name in /proc/self/stat */

static GtkWindow *window;

/* Wall time, and the thread's CPU time, which a busy machine disturbs less. */
static double wall_ms, cpu_ms;

static double read_ms(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void start_clocks(void)
{
    wall_ms -= read_ms(CLOCK_MONOTONIC);
    cpu_ms -= read_ms(CLOCK_THREAD_CPUTIME_ID);
}

static void stop_clocks(void)
{
    gdk_display_sync(gdk_display_get_default());
    wall_ms += read_ms(CLOCK_MONOTONIC);
    cpu_ms += read_ms(CLOCK_THREAD_CPUTIME_ID);
}

static double ms_since_exec(void)
{
    g_autofree char *stat = NULL;
    double now = read_ms(CLOCK_BOOTTIME);

    if (!g_file_get_contents("/proc/self/stat", &stat, NULL, NULL))
        g_error("cannot read /proc/self/stat");

    g_auto(GStrv) fields = g_strsplit(strrchr(stat, ')') + 2, " ", -1);
    double start = g_ascii_strtod(fields[STAT_START_TIME], NULL) / (double)sysconf(_SC_CLK_TCK);

    return now - start * 1e3;
}

static void report_memory(const char *what)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    g_print("%-38s %6.0f MB\n", what, (double)usage.ru_maxrss * 1024 / 1e6);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *what, void (*act)(const void *data, int round), const void *data)
{
    double wall[REPEATS], cpu[REPEATS];

    husk_screenshot_settle(window);
    for (int round = 0; round < REPEATS; round++) {
        wall_ms = cpu_ms = 0;
        start_clocks();
        act(data, round);
        stop_clocks();
        for (int frame = 0; frame < FRAMES_PER_ROUND; frame++)
            gtk_test_widget_wait_for_draw(GTK_WIDGET(window));
        wall[round] = wall_ms;
        cpu[round] = cpu_ms;
    }
    qsort(wall, REPEATS, sizeof *wall, compare);
    qsort(cpu, REPEATS, sizeof *cpu, compare);
    g_print("%-38s %6.1f ms median, %5.1f at the 95th percentile; CPU %5.1f and %5.1f\n", what,
            wall[REPEATS / 2], wall[REPEATS * 95 / 100], cpu[REPEATS / 2], cpu[REPEATS * 95 / 100]);
}

static void activate(const void *action, int round)
{
    gtk_widget_activate_action(GTK_WIDGET(window), action, NULL);
}

static void jump(const void *last_event, int round)
{
    husk_session_jump(husk_window_session(HUSK_WINDOW(window)),
                      *(const HuskId *)last_event / (REPEATS + 1) * (round * 37 % REPEATS + 1));
}

static void pan(const void *heatmap, int round)
{
    double by = round % 20 < 10 ? 7 : -7;

    husk_heatmap_pan((HuskHeatmap *)heatmap, by, by);
}

static void measure_steps(HuskSession *session)
{
    HuskEvent last;

    husk_event_next(husk_session_state(session)->trace, G_MAXINT64, HUSK_BACKWARDS, 0, &last);
    g_print("%-38s %6" G_GINT64_FORMAT "\n", "events", last.id);
    husk_session_jump(session, last.id / 4);
    measure("step into", activate, "win.step-into");
    measure("step into, backwards", activate, "win.step-into-back");
    husk_session_jump(session, last.id / 8 * 5);
    measure("step over", activate, "win.step-over");
    measure("next source line", activate, "win.step-line");
    measure("jump far", jump, &last.id);
    report_memory("peak memory");
}

static void measure_heatmap(HuskSession *session)
{
    GtkWidget *heatmap = look_find(GTK_WIDGET(window), HUSK_TYPE_HEATMAP);
    double start = read_ms(CLOCK_MONOTONIC);

    husk_session_jump(session, 1);
    husk_screenshot_settle(window);
    g_print("%-38s %6.0f ms\n", "4096x4096 tensor: first drawn after",
            read_ms(CLOCK_MONOTONIC) - start);
    g_print("%-38s %6d\n", "  pixels that show its one NaN",
            look_count_pixels(heatmap, HUSK_COLOR_NAN));
    husk_heatmap_zoom(HUSK_HEATMAP(heatmap), 3);
    measure("  pan, zoomed in 3 times", pan, heatmap);
    husk_heatmap_zoom(HUSK_HEATMAP(heatmap), 4);
    measure("  pan, zoomed in 12 times", pan, heatmap);
    husk_heatmap_zoom(HUSK_HEATMAP(heatmap), 40);
    measure("  pan, with a number in each cell", pan, heatmap);
    report_memory("  peak memory");
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        g_printerr("usage: %s TRACE\n", argv[0]);
        return 2;
    }

    g_autoptr(HuskApplication) application = husk_application_new();
    g_autoptr(GFile) file = g_file_new_for_path(argv[1]);
    g_autoptr(GError) error = NULL;

    g_application_register(G_APPLICATION(application), NULL, NULL);
    husk_screenshot_prepare();
    window = GTK_WINDOW(husk_window_new(GTK_APPLICATION(application)));
    if (!husk_window_open(HUSK_WINDOW(window), file, 0, &error)) {
        g_printerr("%s\n", error->message);
        return 2;
    }
    gtk_window_present(window);

    GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(window));

    g_signal_connect(clock, "before-paint", G_CALLBACK(start_clocks), NULL);
    g_signal_connect_after(clock, "after-paint", G_CALLBACK(stop_clocks), NULL);
    gtk_test_widget_wait_for_draw(GTK_WIDGET(window));
    g_print("%-38s %6.0f ms\n", "first frame", ms_since_exec());

    measure_steps(husk_window_session(HUSK_WINDOW(window)));
    measure_heatmap(husk_window_session(HUSK_WINDOW(window)));
    gtk_window_destroy(window);
    return 0;
}
