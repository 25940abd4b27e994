/* husk info: what was recorded, and how it ended. */

#include "recorder/cli/command.h"
#include "recorder/cli/print-events.h"

#define HEADING_WIDTH 10

static void start_line(HuskText *line, const char *heading)
{
    husk_text_dim(line, "%-*s", HEADING_WIDTH, heading);
}

static void add_count(HuskText *line, int64_t count, const char *one, const char *many)
{
    husk_text_plain(line, "%" G_GINT64_FORMAT " %s", count, count == 1 ? one : many);
}

static void add_fact(HuskText *line, HuskTrace *trace, const char *before, const char *key)
{
    const char *value = husk_trace_meta(trace, key);

    if (value)
        husk_text_plain(line, "%s%s", before, value);
}

static void print_file(HuskText *line, HuskTrace *trace)
{
    g_autofree char *size = husk_format_size(husk_trace_size(trace));

    start_line(line, "Trace");
    husk_text_plain(line, "%s, %s, ", husk_trace_path(trace), size);
    if (husk_trace_is_complete(trace))
        husk_text_plain(line, "complete");
    else
        husk_text_add(line, HUSK_STYLE_ALERT, 0, "cut short, or still being recorded");
    husk_print(line);
}

static void print_run(HuskText *line, HuskTrace *trace)
{
    if (husk_trace_meta(trace, "program")) {
        start_line(line, "Program");
        add_fact(line, trace, "", "program");
        if (g_strcmp0(husk_trace_meta(trace, "arguments"), "[]") != 0)
            add_fact(line, trace, ", with arguments ", "arguments");
        husk_print(line);
    }
    start_line(line, "Recorded");
    add_fact(line, trace, "by husk ", "husk");
    add_fact(line, trace, " at ", "started");
    add_fact(line, trace, ", Python ", "python");
    add_fact(line, trace, ", PyTorch ", "pytorch");
    add_fact(line, trace, ", seed ", "seed");
    husk_print(line);
}

static void print_window(HuskText *line, HuskTrace *trace)
{
    const char *verdict = husk_trace_meta(trace, "stopped");

    if (!husk_trace_meta(trace, "last"))
        return;
    start_line(line, "Kept");
    add_fact(line, trace, "at most the last ", "last");
    husk_text_plain(line, " outermost calls");
    if (verdict)
        husk_text_add(line, HUSK_STYLE_ALERT, 0, ", up to the first that %s",
                      g_str_equal(verdict, "nan") ? "returned a NaN" : "raised");
    add_fact(line, trace, "; discarded: ", "discarded");
    husk_print(line);
}

static void print_sources(HuskText *line, HuskTrace *trace)
{
    g_autoptr(GArray) sources = husk_source_list(trace);

    for (guint i = 0; i < sources->len; i++) {
        HuskId source = g_array_index(sources, HuskId, i);

        start_line(line, i ? "" : "Source");
        husk_text_plain(line, "%s", husk_source_path(trace, source));
        if (!husk_source_text(trace, source))
            husk_text_dim(line, " (without its text)");
        husk_print(line);
    }
}

static void print_levels(HuskText *line, HuskTrace *trace)
{
    const char *heading = "Levels";

    for (int level = 1, deepest = husk_trace_max_level(trace); level <= deepest; level++) {
        const char *transforms = husk_trace_level_transforms(trace, level);

        if (!transforms)
            continue;
        start_line(line, heading);
        husk_text_add(line, HUSK_STYLE_LEVEL, level, "%d: %s", level, transforms);
        husk_print(line);
        heading = "";
    }
    if (*heading) {
        start_line(line, heading);
        husk_text_plain(line, "none: no transform ran");
        husk_print(line);
    }
}

static void print_events(HuskText *line, HuskTrace *trace, const HuskTraceCounts *counts)
{
    g_autoptr(GArray) threads = husk_trace_threads(trace);
    const char *joint = " (";

    start_line(line, "Events");
    husk_text_plain(line, "%" G_GINT64_FORMAT, counts->events);
    if (threads->len > 1)
        husk_text_plain(line, " on %u threads", threads->len);
    for (HuskEventKind kind = 0; kind <= HUSK_EVENT_OTHER; kind++) {
        if (counts->by_kind[kind] == 0)
            continue;
        husk_text_plain(line, "%s%s %" G_GINT64_FORMAT, joint, husk_event_kind_name(kind),
                        counts->by_kind[kind]);
        joint = ", ";
    }
    husk_text_plain(line, "%s", counts->events ? ")" : "");
    husk_print(line);
}

static void print_data(HuskText *line, HuskTrace *trace, const HuskTraceCounts *counts)
{
    g_autofree char *size = husk_format_size(counts->value_bytes);
    int64_t dropped = counts->values - counts->values_kept;

    start_line(line, "Tensors");
    husk_text_plain(line, "%" G_GINT64_FORMAT ", counting each wrapper", counts->tensors);
    husk_print(line);

    start_line(line, "Values");
    if (counts->values == 0)
        husk_text_plain(line, "none");
    if (counts->values_kept > 0)
        husk_text_plain(line, "%" G_GINT64_FORMAT " kept whole (%s)%s", counts->values_kept, size,
                        dropped ? ", " : "");
    if (dropped > 0)
        husk_text_plain(line, "%" G_GINT64_FORMAT " as statistics only", dropped);
    if (counts->values_not_finite > 0) {
        husk_text_plain(line, "; ");
        add_count(line, counts->values_not_finite, "holds ", "hold ");
        husk_text_add(line, HUSK_STYLE_ALERT, 0, "NaN or Inf");
    }
    husk_print(line);
}

static void print_error(HuskText *line, HuskTrace *trace)
{
    HuskEvent error;

    if (!husk_event_get(trace, husk_event_fatal_error(trace), &error))
        return;
    start_line(line, "Ended in");
    husk_describe_event(line, trace, &error, HUSK_DESCRIBE_NAME | HUSK_DESCRIBE_INPUTS);
    husk_print(line);

    start_line(line, "");
    husk_print_rest_of_error(trace, error.id, line);
    husk_text_plain(line, "event %" G_GINT64_FORMAT "%s", error.id, error.frame ? ", " : "");
    if (error.frame)
        husk_add_source(line, trace, error.frame);
    husk_print(line);
}

static int info(char **operands, GError **error)
{
    g_autoptr(HuskTrace) trace = husk_trace_open(operands[0], error);
    g_autoptr(HuskText) line = husk_text_new();
    HuskTraceCounts counts;

    if (!trace)
        return HUSK_EXIT_TROUBLE;
    husk_trace_count(trace, &counts);
    if (!husk_trace_check(trace, error))
        return HUSK_EXIT_TROUBLE;

    print_file(line, trace);
    print_run(line, trace);
    print_window(line, trace);
    print_sources(line, trace);
    print_levels(line, trace);
    print_events(line, trace, &counts);
    print_data(line, trace, &counts);
    print_error(line, trace);
    return husk_trace_check(trace, error) ? EXIT_SUCCESS : HUSK_EXIT_TROUBLE;
}

const HuskCommand husk_command_info = {
    .name = "info",
    .operands = "TRACE",
    .summary = "Say what a trace holds and how the program ended",
    .min_operands = 1,
    .max_operands = 1,
    .run = info,
};
