/* `husk export`. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "recorder/cli/command.h"
#include "recorder/export/export.h"
#include "recorder/read/text.h"

static struct {
    char *format;
    char *output;
    char *events;
    char *lane;
    char *values;
    gboolean no_source;
} given;

static bool parse_format(HuskExportFormat *format, GError **error)
{
    if (!given.format)
        return husk_misuse(error, "--format is needed: report, trace, repro, perfetto or npz");
    return husk_export_format_from_name(given.format, format) ||
           husk_misuse(error, "--format must be report, trace, repro, perfetto or npz, not '%s'",
                       given.format);
}

static bool parse_events(HuskExportOptions *options, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(given.events, "-", -1);

    if (options->format == HUSK_EXPORT_REPRO)
        return husk_misuse(error, "--events does not apply to repro, which chooses its own");
    if (g_strv_length(ends) != 2)
        return husk_misuse(error, "--events must be two ids, as in 120-180, not '%s'",
                           given.events);
    return husk_parse_number(ends[0], "the first event", 1, G_MAXINT64, &options->first, error) &&
           husk_parse_number(ends[1], "the last event", options->first, G_MAXINT64, &options->last,
                             error);
}

static bool parse_lane(HuskExportOptions *options, GError **error)
{
    g_auto(GStrv) indices = g_strsplit(given.lane, ",", -1);

    if (options->format == HUSK_EXPORT_PERFETTO)
        return husk_misuse(error, "--lane does not apply to perfetto, which holds no values");
    if (!indices[0] || g_strv_length(indices) > HUSK_TRACE_MAX_LEVELS)
        return husk_misuse(error, "--lane takes 1 to %d indices, as in 2,0", HUSK_TRACE_MAX_LEVELS);
    for (char **index = indices; *index; index++) {
        if (!husk_parse_number(g_strstrip(*index), "an index of --lane", 0, G_MAXINT64,
                               &options->lanes[options->n_lanes++], error))
            return false;
    }
    return true;
}

static bool parse_options(HuskExportOptions *options, GError **error)
{
    options->no_source = given.no_source;
    return parse_format(&options->format, error) &&
           ((given.output && *given.output) ||
            husk_misuse(error, "-o is needed, with the file to write")) &&
           (!given.events || parse_events(options, error)) &&
           (!given.lane || parse_lane(options, error)) &&
           husk_parse_keep(given.values, &options->values, error);
}

/* ---- Following an export ---- */

static volatile sig_atomic_t ending_signal;

static void note_signal(int number)
{
    ending_signal = number;
}

typedef struct {
    GCancellable *cancellable;
    gint64 quiet_until; /* a quick export shows no progress */
    int percent_shown;
} Progress;

static void follow(double fraction, gpointer data)
{
    Progress *progress = data;
    int percent = (int)(100 * fraction);

    if (ending_signal)
        g_cancellable_cancel(progress->cancellable);
    if (percent != progress->percent_shown && g_get_monotonic_time() > progress->quiet_until) {
        fprintf(stderr, "\rhusk: exporting, %d%%", percent);
        progress->percent_shown = percent;
    }
}

/* A signal cancels the export, which then removes its draft, and only after that ends husk. */
static bool export_to_file(const char *trace, const HuskExportOptions *options, const char *output,
                           HuskExportSummary *summary, GError **error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    Progress progress = {
        .cancellable = cancellable,
        .quiet_until = isatty(STDERR_FILENO) ? g_get_monotonic_time() + G_USEC_PER_SEC : G_MAXINT64,
        .percent_shown = -1,
    };

    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (signal(signals[i], note_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    }

    bool exported =
        husk_export(trace, options, output, &(HuskExportMonitor){follow, &progress, cancellable},
                    summary, error);
    if (progress.percent_shown >= 0)
        fputs("\r\033[K", stderr);
    if (ending_signal) {
        signal(ending_signal, SIG_DFL);
        raise(ending_signal);
    }
    return exported;
}

static int print_report(const char *trace, const HuskExportOptions *options, GError **error)
{
    if (options->format != HUSK_EXPORT_REPORT) {
        husk_misuse(error, "only a report can be printed; give -o the name of a file");
        return HUSK_EXIT_TROUBLE;
    }

    g_autofree char *report = husk_export_report_text(trace, options, NULL, error);
    if (!report)
        return HUSK_EXIT_TROUBLE;
    fputs(report, stdout);
    return EXIT_SUCCESS;
}

static void report_absent(const HuskExportSummary *summary)
{
    g_autofree char *why = husk_printable(summary->why_absent);

    fprintf(stderr,
            "husk: left out %" G_GINT64_FORMAT " without elements, starting at #%" G_GINT64_FORMAT
            ": %s\n",
            summary->tensors - summary->values, summary->first_absent, why);
}

static int run(char **operands, GError **error)
{
    HuskExportOptions options = {0};
    HuskExportSummary summary;

    if (!parse_options(&options, error))
        return HUSK_EXIT_TROUBLE;
    if (g_str_equal(given.output, "-"))
        return print_report(operands[0], &options, error);
    if (!export_to_file(operands[0], &options, given.output, &summary, error))
        return HUSK_EXIT_TROUBLE;

    g_autofree char *name = husk_printable(given.output);
    g_autofree char *contents = husk_export_summary_describe(&summary);
    fprintf(stderr, "husk: wrote %s: %s\n", name, contents);
    if (summary.has_companion)
        fprintf(stderr, "husk: its data is in %s" HUSK_COMPANION_SUFFIX "\n", name);
    if (summary.first_absent)
        report_absent(&summary);
    return EXIT_SUCCESS;
}

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &given.format, "What to write; see below", "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output, "The file to write; - prints a report",
     "FILE"},
    {"events", 0, 0, G_OPTION_ARG_FILENAME, &given.events, "Only these events", "A-B"},
    {"lane", 0, 0, G_OPTION_ARG_FILENAME, &given.lane,
     "An index per vmap level: the lane to give, or for a trace to open in", "I,J"},
    {"values", 0, 0, G_OPTION_ARG_FILENAME, &given.values,
     "What to keep of each tensor's data (default: all)", "all|stats|none"},
    {"no-source", 0, 0, G_OPTION_ARG_NONE, &given.no_source, "Leave out the source text", NULL},
    {0},
};

const HuskCommand husk_command_export = {
    .name = "export",
    .operands = "TRACE --format FORMAT -o FILE",
    .summary = "Write a bug report, a smaller trace, a script, a timeline or the tensors",
    .details =
        "Formats:\n"
        "  report    Markdown with the findings and their first cause, to paste into an issue\n"
        "  trace     a smaller trace\n"
        "  repro     a script that shows the first finding on stock PyTorch\n"
        "  perfetto  Chrome trace JSON\n"
        "  npz       the tensors, for NumPy\n\n"
        "No export holds an absolute path.",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
