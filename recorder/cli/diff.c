/* husk diff: the first place where two runs part. */
#include "recorder/cli/command.h"
#include "recorder/cli/print-json.h"
#include "recorder/cli/terminal.h"
#include "recorder/diff/describe.h"

#include <math.h>

#define EXIT_DIFFERENT 1

static struct {
    gboolean json;
    char *rtol, *atol;
} given;

static bool parse_tolerance(const char *text, const char *option, double *number, GError **error)
{
    char *end = NULL;

    if (!text)
        return true;
    *number = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(*number) || *number < 0)
        return husk_misuse(error, "%s takes a number from 0 up, such as 1e-6, not '%s'", option,
                           text);
    return true;
}

static void add_count(JsonBuilder *json, const char *name, int64_t count)
{
    json_builder_add_int_value(json_builder_set_member_name(json, name), count);
}

static void add_event(JsonBuilder *json, HuskTrace *trace, HuskId id)
{
    HuskEvent event = husk_difference_op(trace, id);

    husk_json_add_place(json, event.frame);
    husk_json_add_text(json, "name", event.id ? event.name : NULL);
}

static void add_size(JsonBuilder *json, const HuskDistance *distance)
{
    if (distance->elements == 0) {
        husk_json_add_text(json, "size", NULL);
        return;
    }
    json_builder_begin_object(json_builder_set_member_name(json, "size"));
    add_count(json, "elements", distance->elements);
    add_count(json, "differing", distance->differing);
    if (isfinite(distance->largest))
        json_builder_add_double_value(json_builder_set_member_name(json, "largest"),
                                      distance->largest);
    else
        husk_json_add_text(json, "largest", "inf");
    json_builder_end_object(json);
}

static void add_difference(JsonBuilder *json, HuskTrace *const traces[2],
                           const HuskDifference *difference)
{
    g_autoptr(HuskText) text = husk_text_new();

    husk_describe_difference(text, traces, difference);

    g_autofree char *message = husk_text_to_plain(text);
    json_builder_begin_object(json_builder_set_member_name(json, "first"));
    add_event(json, traces[difference->culprit], difference->events[difference->culprit]);
    husk_json_add_lane(json, difference->lane);
    json_builder_begin_array(json_builder_set_member_name(json, "events"));
    for (int run = 0; run < 2; run++) {
        if (difference->events[run])
            json_builder_add_int_value(json, difference->events[run]);
        else
            json_builder_add_null_value(json);
    }
    json_builder_end_array(json);
    husk_json_add_text(json, "kind", husk_difference_kind_name(difference->kind));
    husk_json_add_text(json, "message", message);
    add_size(json, &difference->distance);
    json_builder_begin_array(json_builder_set_member_name(json, "runs"));
    for (int run = 0; run < 2; run++) {
        add_event(json_builder_begin_object(json), traces[run], difference->events[run]);
        husk_json_add_id(json, "tensor", difference->tensors[run]);
        json_builder_end_object(json);
    }
    json_builder_end_object(json_builder_end_array(json));
}

/* Scripts compare the whole of stdout with {"first": null}, so doubts go to stderr. */
static void print_json(HuskTrace *const traces[2], const HuskDiff *diff)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());
    int64_t doubtful = diff->counts.by_statistics + diff->counts.by_shape;

    if (diff->first)
        add_difference(json, traces, diff->first);
    else
        husk_json_add_text(json, "first", NULL);
    husk_print_json(json_builder_end_object(json));
    if (doubtful > 0)
        husk_print_aside("the elements of %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
                         " results could not be compared",
                         doubtful, diff->counts.agreeing);
}

static void print_side(HuskTrace *const traces[2], const HuskDifference *difference, int run)
{
    g_autoptr(HuskText) line = husk_text_new();
    HuskEvent event = husk_difference_op(traces[run], difference->events[run]);
    const HuskFrame *frame = event.frame;
    const char *source = frame ? husk_source_line(traces[run], frame->source, frame->line) : NULL;

    husk_text_add(line, HUSK_STYLE_NAME, 0, "  %c ", "AB"[run]);
    husk_text_dim(line, "--> ");
    if (frame)
        husk_text_plain(line, "%s:%d, in %s", husk_frame_basename(frame), frame->line,
                        frame->function);
    husk_describe_module(line, frame);
    husk_text_dim(line, "%s(%s", frame ? "  " : "", husk_trace_path(traces[run]));
    if (event.id)
        husk_text_dim(line, ", event %" G_GINT64_FORMAT, event.id);
    husk_text_dim(line, ")");
    husk_print(line);
    if (source) {
        husk_text_dim(line, "%5d | ", frame->line);
        husk_text_plain(line, "%s", source + strspn(source, " \t"));
        husk_print(line);
    }
    husk_text_dim(line, "      | ");
    husk_describe_difference_side(line, traces, difference, run);
    husk_print(line);
}

static void print_text(HuskTrace *const traces[2], const HuskDiff *diff)
{
    g_auto(GStrv) remarks = husk_diff_remarks(traces, diff);
    g_autoptr(HuskText) line = husk_text_new();

    if (diff->first) {
        husk_text_add(line, HUSK_STYLE_ALERT, 0, "first difference: ");
        husk_describe_difference(line, traces, diff->first);
        husk_print(line);
        print_side(traces, diff->first, 0);
        print_side(traces, diff->first, 1);
    } else {
        husk_print_plain("No difference.");
    }
    for (char **remark = remarks; *remark; remark++)
        husk_print_plain("%s%s", diff->first ? "      = " : "", *remark);
}

static int diff(char **operands, GError **error)
{
    HuskTolerance tolerance = HUSK_DEFAULT_TOLERANCE;

    if (!parse_tolerance(given.rtol, "--rtol", &tolerance.relative, error) ||
        !parse_tolerance(given.atol, "--atol", &tolerance.absolute, error))
        return HUSK_EXIT_TROUBLE;

    g_autoptr(HuskTrace) a = husk_trace_open(operands[0], error);
    g_autoptr(HuskTrace) b = a ? husk_trace_open(operands[1], error) : NULL;
    HuskTrace *const traces[] = {a, b};

    if (!b)
        return HUSK_EXIT_TROUBLE;
    husk_trace_set_progress(a, husk_show_progress, NULL);

    g_autoptr(HuskDiff) found = husk_diff_find(traces, tolerance, error);
    husk_hide_progress();
    if (!found)
        return HUSK_EXIT_TROUBLE;
    (given.json ? print_json : print_text)(traces, found);
    if (!husk_trace_check(a, error) || !husk_trace_check(b, error))
        return HUSK_EXIT_TROUBLE;
    return found->first ? EXIT_DIFFERENT : EXIT_SUCCESS;
}

static const GOptionEntry options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print one JSON object", NULL},
    {"rtol", 0, 0, G_OPTION_ARG_FILENAME, &given.rtol,
     "Relative tolerance; by default 1e-4 for float32 and 1e-7 for float64", "X"},
    {"atol", 0, 0, G_OPTION_ARG_FILENAME, &given.atol,
     "Absolute tolerance; by default 1e-5 for float32 and 1e-9 for float64", "X"},
    {0},
};

const HuskCommand husk_command_diff = {
    .name = "diff",
    .operands = "TRACE TRACE",
    .summary = "Find the first place where two runs part",
    .details = "The exit status is 0 if the runs agree, and 1 if they differ.",
    .options = options,
    .min_operands = 2,
    .max_operands = 2,
    .run = diff,
};
