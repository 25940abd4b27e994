/* husk why: what went wrong, and where it began. */
#include "recorder/cli/command.h"
#include "recorder/cli/print-findings.h"
#include "recorder/cli/print-json.h"
#include "recorder/cli/terminal.h"

static struct {
    gboolean json;
    gboolean brief;
    gboolean after_record;
} given;

static void add_findings(JsonBuilder *json, HuskTrace *trace, const char *name, GPtrArray *list)
{
    json_builder_begin_array(json_builder_set_member_name(json, name));
    for (guint i = 0; i < list->len; i++) {
        const HuskFinding *finding = list->pdata[i];
        const HuskMark *cause = husk_finding_get_mark(finding, HUSK_MARK_CAUSE);

        json_builder_begin_object(json);
        husk_json_add_text(json, "kind", husk_finding_kind_name(finding->kind));
        husk_json_add_place(json, husk_mark_place(trace, cause, &(HuskFrame){0}));
        husk_json_add_id(json, "event", cause->event);
        husk_json_add_lane(json, finding->lane);
        husk_json_add_text(json, "message", finding->message);
        husk_json_add_text(json, "advice", finding->advice);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void print_json(HuskTrace *trace, const HuskFindings *findings)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());

    add_findings(json, trace, "findings", findings->found);
    add_findings(json, trace, "notes", findings->notes);
    json_builder_begin_array(json_builder_set_member_name(json, "gaps"));
    for (guint i = 0; i < findings->gaps->len; i++)
        json_builder_add_string_value(json, findings->gaps->pdata[i]);
    json_builder_end_array(json);
    husk_print_json(json_builder_end_object(json));
}

static void print_briefly(HuskTrace *trace, const HuskFindings *findings)
{
    for (guint i = 0; i < findings->found->len; i++)
        husk_print_finding_briefly(trace, findings->found->pdata[i]);
}

/* The last words of `husk record`. */
static void print_first_aside(HuskTrace *trace, const HuskFindings *findings)
{
    g_autoptr(HuskText) line = husk_text_new();
    const char *verdict = husk_trace_meta(trace, "stopped");

    if (verdict)
        husk_print_aside("the recording stopped at the first call that %s",
                         g_str_equal(verdict, "nan") ? "returned a NaN" : "raised");
    if (findings->found->len == 0)
        return;
    husk_describe_finding(line, trace, findings->found->pdata[0]);

    g_autofree char *finding = husk_text_to_plain(line);
    husk_print_aside("%s (`husk why %s` explains)", finding, husk_trace_path(trace));
}

static int why(char **operands, GError **error)
{
    g_autoptr(HuskTrace) trace = husk_trace_open(operands[0], error);

    if (!trace)
        return HUSK_EXIT_TROUBLE;

    g_autoptr(HuskFindings) findings = husk_find_with_progress(trace, error);
    if (!findings)
        return HUSK_EXIT_TROUBLE;
    if (given.after_record)
        print_first_aside(trace, findings);
    else if (given.json)
        print_json(trace, findings);
    else if (given.brief)
        print_briefly(trace, findings);
    else
        husk_print_findings(trace, findings);
    return husk_trace_check(trace, error) ? EXIT_SUCCESS : HUSK_EXIT_TROUBLE;
}

static const GOptionEntry options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print one JSON object", NULL},
    {"brief", 0, 0, G_OPTION_ARG_NONE, &given.brief, "Print one line for each finding", NULL},
    {"after-record", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &given.after_record, NULL, NULL},
    {0},
};

const HuskCommand husk_command_why = {
    .name = "why",
    .operands = "TRACE",
    .summary = "Name the cause, the line and the lane of what went wrong",
    .details = "The exit status is 0 whatever it finds.",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = why,
};
