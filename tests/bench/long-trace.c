/* Times the reader and `husk show` on a trace of ten million events, with the file in the cache. */
#include <stdio.h>

#include "recorder/read/cursor.h"
#include "recorder/read/describe.h"
#include "recorder/read/provenance.h"
#include "recorder/read/stack.h"
#include "tests/support/command.h"
#include "tests/support/samples.h"
#include "tests/support/scratch.h"

#define N_EVENTS 10000000
#define LARGE_SIDE 4096
#define N_STEPS 2000
#define N_JUMPS 20
#define N_COMMANDS 20

typedef struct {
    HuskTrace *trace;
    HuskId from;
    HuskStep step;
    HuskDirection direction;
    HuskStops stops;
} Trial;

typedef void (*Action)(const Trial *trial);

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Runs @act @count times, each from a random event in @range. */
static void measure(const char *name, Action act, Trial trial, HuskIdRange range, int count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree double *times = g_new(double, count);

    for (int i = 0; i < count; i++) {
        trial.from = g_rand_int_range(random, (gint32)range.first, (gint32)range.last + 1);
        trial.direction = i % 2 ? HUSK_BACKWARDS : HUSK_FORWARDS;

        gint64 start = g_get_monotonic_time();
        act(&trial);
        times[i] = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND;
    }
    qsort(times, count, sizeof *times, compare_times);
    printf("%-36s %6d %10.2f %10.2f\n", name, count, times[count / 2], times[count - 1]);
    fflush(stdout);
}

static void open_trace(const Trial *trial)
{
    g_autoptr(HuskTrace) trace = husk_trace_reopen(trial->trace, NULL);

    husk_cursor_free(husk_cursor_new(trace));
}

/* A step, and then what a person sees of it: the stack where it lands, in words. */
static void step(const Trial *trial)
{
    HuskId to = husk_step(trial->trace, trial->from, trial->step, trial->direction, &trial->stops);
    g_autoptr(GArray) rows = husk_stack_at(trial->trace, to);
    g_autoptr(HuskText) text = husk_text_new();

    for (guint i = 0; i < rows->len; i++) {
        const HuskEvent *op = &g_array_index(rows, HuskStackRow, i).op;

        if (op->id) {
            husk_describe_event(text, trial->trace, op, HUSK_DESCRIBE_OP);
            husk_describe_action(text, trial->trace, op);
        }
    }
}

static HuskId first_input(const Trial *trial)
{
    return husk_event_operand(trial->trace, trial->from, HUSK_ROLE_IN, 0);
}

static void find_producer(const Trial *trial)
{
    husk_provenance_producer(trial->trace, first_input(trial));
}

static void find_consumers(const Trial *trial)
{
    g_array_unref(husk_provenance_consumers(trial->trace, first_input(trial), G_MAXUINT));
}

static void find_partners(const Trial *trial)
{
    g_array_unref(husk_provenance_partners(trial->trace, trial->from));
}

static void find_nothing(const Trial *trial)
{
    husk_step_find(trial->trace, trial->from, "softmax", HUSK_FORWARDS, &trial->stops);
}

static void show_event(const Trial *trial)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, trial->from);
    CommandResult result = run_husk("show", husk_trace_path(trial->trace), "--event", id);

    if (result.status != 0)
        g_error("%s", result.err);
}

static void measure_steps(HuskTrace *trace, HuskIdRange all)
{
    static const char *const names[] = {"into", "over", "out", "source line",
                                        "run, no breakpoints"};

    for (HuskStep kind = HUSK_STEP_INTO; kind <= HUSK_STEP_RUN; kind++)
        measure(names[kind], step, (Trial){trace, .step = kind}, all, N_STEPS);
    measure("into, level 2 only", step, (Trial){trace, .stops.level = 2}, all, N_STEPS);
    measure("producer", find_producer, (Trial){.trace = trace}, all, N_STEPS);
}

/* These read until they find something, so they are timed where that is far away. */
static void measure_searches(HuskTrace *trace, HuskIdRange all)
{
    HuskIdRange start = {1, 1};
    g_autoptr(GArray) breakpoints = g_array_new(FALSE, FALSE, sizeof(HuskBreakpoint));
    HuskBreakpoint at_the_end = {HUSK_BREAK_AT_OP, .name = "cos"};

    g_array_append_val(breakpoints, at_the_end);
    measure("forward <-> backward", find_partners, (Trial){.trace = trace}, all, N_JUMPS);
    measure("into, level 3 only (half has none)", step, (Trial){trace, .stops.level = 3}, all,
            N_JUMPS);
    measure("run to a far breakpoint", step,
            (Trial){trace, .step = HUSK_STEP_RUN, .stops.breakpoints = breakpoints}, start, 1);
    measure("consumers, whole trace", find_consumers, (Trial){.trace = trace}, start, 1);
    measure("find, whole trace", find_nothing, (Trial){.trace = trace}, start, 1);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (argc < 2 || argc > 3) {
        fputs("Usage: bench-long-trace HUSK [TRACE]\n"
              "TRACE is from `write-sample long`. Without it, 800 MB go to a temporary folder.\n",
              stderr);
        return 2;
    }
    g_setenv("HUSK", argv[1], TRUE);
    atexit(scratch_remove);

    const char *path = argc == 3 ? argv[2] : scratch_path("long.husk");
    if (argc == 2)
        sample_long_run(path, N_EVENTS, LARGE_SIDE);

    g_autoptr(HuskTrace) trace = husk_trace_open(path, &error);
    HuskEvent last;
    if (!trace || !husk_event_next(trace, G_MAXINT32, HUSK_BACKWARDS, 0, &last)) {
        fprintf(stderr, "%s\n", error ? error->message : "the trace has no events");
        return 2;
    }

    HuskIdRange all = {1, last.id};
    printf("A trace of %" G_GINT64_FORMAT " events\n%-36s %6s %10s %10s\n", last.id, "", "runs",
           "median ms", "worst ms");
    measure("open", open_trace, (Trial){.trace = trace}, all, N_JUMPS);
    measure_steps(trace, all);
    measure("husk show --event, whole process", show_event, (Trial){.trace = trace}, all,
            N_COMMANDS);
    measure_searches(trace, all);
    return 0;
}
