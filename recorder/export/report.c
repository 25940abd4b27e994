#include "recorder/export/report.h"

#include <errno.h>
#include <stdio.h>

#include "recorder/findings/stops.h"
#include "recorder/read/describe.h"
#include "recorder/read/save.h"
#include "recorder/read/scan.h"
#include "recorder/read/stack.h"

#define MAX_OPERANDS 8
#define MAX_FRAMES 12
#define LAST_OPS 15
#define LINES_AROUND 5

typedef struct {
    HuskExportJob *job;
    HuskTrace *trace;
    GString *out;
    HuskEvent focus;
    HuskEvent op; /* the focus, or what failed if that is an error */
    HuskLanes lanes;
} Report;

static char *describe(const Report *report, const HuskEvent *event)
{
    g_autoptr(HuskText) text = husk_text_new();

    husk_describe_event(text, report->trace, event, HUSK_DESCRIBE_OP | HUSK_DESCRIBE_BATCHES);
    return husk_text_to_plain(text);
}

static char *place_of(const HuskFrame *frame)
{
    return frame ? g_strdup_printf("%s:%d", frame->file, frame->line) : g_strdup("");
}

static void add_fact(const Report *report, HuskBlock *block, const char *label, const char *key)
{
    const char *value = husk_trace_meta(report->trace, key);

    if (value && !g_str_equal(value, "[]"))
        husk_block_row(block, label, value);
}

static void add_run(const Report *report)
{
    const HuskExportJob *job = report->job;
    g_autoptr(HuskBlock) block = husk_block_new(job->scrubber);
    g_autofree char *range = g_strdup_printf("%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                                             job->range.first, job->range.last);

    add_fact(report, block, "program", "program");
    add_fact(report, block, "arguments", "arguments");
    add_fact(report, block, "seed", "seed");
    add_fact(report, block, "recorder", "recorder");
    add_fact(report, block, "husk", "husk");
    add_fact(report, block, "Python", "python");
    add_fact(report, block, "PyTorch", "pytorch");
    if (job->is_partial)
        husk_block_row(block, "events", range);
    husk_markdown_section(report->out, "Run and versions", block);
}

static void add_error(const Report *report)
{
    const HuskExportJob *job = report->job;
    g_autoptr(HuskBlock) block = husk_block_new(job->scrubber);
    HuskEvent event = report->focus;
    HuskErrorDetails error;

    if (event.kind != HUSK_EVENT_ERROR)
        husk_event_get(report->trace, husk_event_fatal_error(report->trace), &event);
    if (!husk_job_covers(job, event.id) || !husk_event_error(report->trace, event.id, &error)) {
        if (!husk_trace_is_complete(report->trace))
            g_string_append(report->out, "The recording was cut short, or is still running.\n\n");
        else if (!husk_event_fatal_error(report->trace))
            g_string_append(report->out, "No error ended the program.\n\n");
        return;
    }

    g_autofree char *message =
        g_strconcat(event.name, *error.message ? ": " : "", error.message, NULL);
    husk_block_add_text(block, message);
    husk_markdown_section(report->out, error.fatal ? "Error" : "Error, caught by the program",
                          block);

    /* A traceback quotes the source. */
    if (error.traceback && !job->options.no_source) {
        g_autoptr(HuskBlock) traceback = husk_block_new(job->scrubber);

        husk_block_add_text(traceback, error.traceback);
        g_string_append(report->out, "<details><summary>Traceback</summary>\n\n");
        husk_markdown_block(report->out, traceback, "pytb");
        g_string_append(report->out, "</details>\n\n");
    }
}

static void add_place(const Report *report)
{
    g_autoptr(HuskBlock) block = husk_block_new(report->job->scrubber);
    g_autofree char *op = describe(report, &report->op);
    g_autofree char *event = g_strdup_printf("event %" G_GINT64_FORMAT, report->op.id);
    const HuskFrame *frame = report->focus.frame;

    husk_block_row(block, event, op);
    if (frame && frame->module)
        husk_block_row(block, "in module", frame->module);
    for (int depth = 0; frame && depth < MAX_FRAMES; depth++) {
        g_autofree char *place = place_of(frame);
        g_autofree char *line = g_strdup_printf("%s in %s", place, frame->function);

        husk_block_row(block, depth ? "called from" : "at", line);
        frame = husk_frame_get(report->trace, frame->caller);
    }
    husk_markdown_section(report->out, "Where", block);
}

static void add_source(const Report *report)
{
    const HuskFrame *frame = report->focus.frame;
    g_autoptr(HuskBlock) block = husk_block_new(report->job->scrubber);

    if (!frame || report->job->options.no_source)
        return;
    for (int line = frame->line - LINES_AROUND; line <= frame->line + LINES_AROUND; line++) {
        const char *text = husk_source_line(report->trace, frame->source, line);
        g_autofree char *margin = g_strdup_printf("%c %4d", line == frame->line ? '>' : ' ', line);

        if (text)
            husk_block_row(block, margin, text);
    }
    report->job->summary.sources = block->rows->len > 0;
    husk_markdown_section(report->out, "Source", block);
}

static void add_stack_row(const Report *report, HuskBlock *block, const HuskStackRow *row)
{
    g_autoptr(HuskText) text = husk_text_new();
    g_autoptr(HuskText) actor = husk_text_new();

    husk_describe_label(actor, row->transform.id ? &row->transform : &row->op);

    g_autofree char *label = husk_text_to_plain(actor);
    if (row->transform.id) {
        g_autofree char *place = place_of(row->transform.frame);

        husk_describe_event(text, report->trace, &row->transform,
                            HUSK_DESCRIBE_NAME | HUSK_DESCRIBE_INPUTS);
        husk_text_plain(text, "  %s", place);
        g_autofree char *opened = husk_text_to_plain(text);
        husk_block_row(block, label, opened);
    }
    if (!row->op.id)
        return;

    g_autofree char *received = describe(report, &row->op);
    husk_block_row(block, row->transform.id ? "" : label, received);

    /* What a kernel did is told by its values. */
    if (row->op.kind != HUSK_EVENT_KERNEL || report->job->options.values != HUSK_KEEP_NONE) {
        g_autoptr(HuskText) action = husk_text_new();

        husk_describe_action(action, report->trace, &row->op);
        husk_stack_describe_sent(action, row);
        g_autofree char *did = husk_text_to_plain(action);
        husk_block_row(block, "", did);
    }
}

static void add_stack(const Report *report)
{
    g_autoptr(HuskBlock) block = husk_block_new(report->job->scrubber);
    g_autoptr(GArray) stack = husk_stack_at(report->trace, report->op.id);

    for (guint i = 0; i < stack->len; i++)
        add_stack_row(report, block, &g_array_index(stack, HuskStackRow, i));
    if (stack->len == 0)
        husk_block_row(block, "No transform is active.");
    husk_markdown_section(report->out, "Interpreter stack, innermost first", block);
}

static void add_operands(const Report *report)
{
    const HuskExportOptions *options = &report->job->options;
    g_autoptr(HuskBlock) block = husk_block_new(report->job->scrubber);
    g_autoptr(GArray) operands = husk_event_operands(report->trace, report->op.id);
    g_autoptr(GString) heading = g_string_new("Operands, outermost wrapper first");

    for (guint i = 0; i < MIN(operands->len, MAX_OPERANDS); i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);
        g_autofree char *title = g_strdup_printf(
            "%s %d", operand->role == HUSK_ROLE_IN ? "input" : "output", operand->position);

        husk_report_tensor(report->job, block, title,
                           husk_onion_outermost(report->trace, operand->tensor, report->op.id),
                           report->op.id, &report->lanes);
    }
    if (operands->len > MAX_OPERANDS) {
        g_autofree char *rest = g_strdup_printf("[%u more]", operands->len - MAX_OPERANDS);

        husk_block_row(block, rest);
    }
    for (int i = 0; i < options->n_lanes; i++) {
        g_string_append(heading, i ? ", " : "; data of lane ");
        if (options->lanes[i] == HUSK_ALL_LANES)
            g_string_append(heading, "all");
        else
            g_string_append_printf(heading, "%" G_GINT64_FORMAT, options->lanes[i]);
    }
    husk_markdown_section(report->out, heading->str, block);
}

/* Returns what led up to the focus, oldest first, as an array of HuskEvent. */
static GArray *find_last_ops(const Report *report)
{
    GArray *ops = g_array_new(FALSE, FALSE, sizeof(HuskEvent));
    g_auto(HuskRows) scan = husk_scan_start(report->trace, report->focus.id + 1, HUSK_BACKWARDS, 0);
    HuskEvent event;

    while (ops->len < LAST_OPS && husk_scan_next(&scan, &event) &&
           husk_job_covers(report->job, event.id)) {
        if (event.kind == HUSK_EVENT_TRANSFORM || event.kind == HUSK_EVENT_BACKWARD ||
            husk_event_is_users_call(report->trace, &event))
            g_array_prepend_val(ops, event);
    }
    return ops;
}

static void add_last_ops(const Report *report)
{
    g_autoptr(HuskBlock) block = husk_block_new(report->job->scrubber);
    g_autoptr(GArray) ops = find_last_ops(report);

    for (guint i = 0; i < ops->len; i++) {
        const HuskEvent *event = &g_array_index(ops, HuskEvent, i);
        const char *non_finite = report->job->options.values == HUSK_KEEP_NONE
                                     ? NULL
                                     : husk_describe_non_finite(report->trace, event->id);
        g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, event->id);
        g_autofree char *place = place_of(event->frame);
        g_autofree char *op = describe(report, event);
        g_autofree char *marked = g_strjoin("  holds ", op, non_finite, NULL);

        husk_block_row(block, id, place, marked);
    }
    report->job->summary.events = MAX(ops->len, 1);
    husk_markdown_section(report->out, "Last ops", block);
}

static HuskEvent what_failed(HuskTrace *trace, const HuskEvent *error)
{
    HuskEvent parent = *error;

    return husk_event_climb(trace, &parent) && parent.kind != HUSK_EVENT_TRANSFORM ? parent
                                                                                   : *error;
}

/* Where the user chose nothing and nothing was raised, a finding says more than the last op. */
static HuskId choose_focus(HuskExportJob *job, const HuskFindings *findings)
{
    bool is_open = !job->options.cursor && !job->options.last && !job->is_partial &&
                   !husk_event_fatal_error(job->trace) && findings->found->len > 0;
    HuskId cause = is_open ? husk_finding_stop(findings->found->pdata[0])->event : 0;

    return cause ? cause : husk_job_focus(job);
}

char *husk_report_compose(HuskExportJob *job, GError **error)
{
    g_autoptr(GString) out = g_string_new("## husk report\n\n");
    Report report = {.job = job, .trace = job->trace, .out = out};
    g_autoptr(HuskFindings) findings = husk_report_find(job, error);

    if (!findings)
        return NULL;

    bool has_events = husk_event_get(job->trace, choose_focus(job, findings), &report.focus);
    if (!husk_job_lanes_at(job, report.focus.id, &report.lanes, error))
        return NULL;
    report.op = report.focus.kind == HUSK_EVENT_ERROR ? what_failed(job->trace, &report.focus)
                                                      : report.focus;
    husk_report_findings(job, findings, out);
    add_error(&report);
    if (has_events) {
        add_place(&report);
        add_source(&report);
        add_stack(&report);
        add_operands(&report);
        add_last_ops(&report);
    } else {
        g_string_append(out, "No ops were recorded.\n\n");
    }
    add_run(&report);
    g_string_append(
        out, "`f32[v2 | 3]` is an `f32[3]` that vmap level 2 batches. Below that level it is "
             "`f32[v2:8, 3]`, with a batch axis of size 8.\n");

    if (!husk_trace_check(job->trace, error))
        return NULL;
    return g_string_free(g_steal_pointer(&out), FALSE);
}

bool husk_export_report(HuskExportJob *job, const char *draft, GError **error)
{
    g_autofree char *text = husk_report_compose(job, error);

    if (!text)
        return false;

    FILE *file = fopen(draft, "we");
    if (!file)
        return husk_save_failed(job->output, errno, error);

    bool written = fputs(text, file) >= 0;
    return (fclose(file) == 0 && written) || husk_save_failed(job->output, errno, error);
}
