/* Chrome's trace JSON. A trace has no clock, so each event takes one microsecond of its own. */
#include <errno.h>
#include <stdio.h>

#include "recorder/export/job.h"
#include "recorder/read/describe.h"
#include "recorder/read/save.h"

typedef struct {
    FILE *file;
    GString *pending;
    int64_t thread; /* of the last event */
} Output;

/* Appends `"key":"text"`. What is printable needs only its quotes and backslashes escaped. */
static void append_member(HuskExportJob *job, GString *out, const char *key, const char *text)
{
    g_autofree char *scrubbed = husk_scrub(job->scrubber, text);
    g_autofree char *printable = husk_printable(scrubbed);

    g_string_append_printf(out, ",\"%s\":\"", key);
    for (const char *c = printable; *c; c++) {
        if (*c == '"' || *c == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c);
    }
    g_string_append_c(out, '"');
}

static void append_text(HuskExportJob *job, GString *out, const char *key, const HuskText *text)
{
    g_autofree char *plain = husk_text_to_plain(text);

    if (*plain)
        append_member(job, out, key, plain);
}

static void append_name(HuskExportJob *job, GString *out, const HuskEvent *event)
{
    g_autoptr(HuskText) name = husk_text_new();

    husk_describe_label(name, event);
    if (name->spans->len > 0)
        husk_text_plain(name, ": ");
    husk_describe_event(name, job->trace, event, HUSK_DESCRIBE_NAME);
    append_text(job, out, "name", name);
}

static void append_arguments(HuskExportJob *job, GString *out, const HuskEvent *event)
{
    g_autoptr(HuskText) op = husk_text_new();
    const char *non_finite = job->options.values == HUSK_KEEP_NONE
                                 ? NULL
                                 : husk_describe_non_finite(job->trace, event->id);

    g_string_append_printf(out, ",\"args\":{\"event\":%" G_GINT64_FORMAT, event->id);
    husk_describe_event(op, job->trace, event, HUSK_DESCRIBE_OP);
    append_text(job, out, "op", op);
    if (event->level)
        g_string_append_printf(out, ",\"level\":%d", event->level);
    if (event->action)
        append_member(job, out, "action", event->action);
    if (event->partner)
        g_string_append_printf(out, ",\"forward\":%" G_GINT64_FORMAT, event->partner);
    if (non_finite)
        append_member(job, out, "holds", non_finite);
    if (event->frame) {
        append_member(job, out, "file", event->frame->file);
        g_string_append_printf(out, ",\"line\":%d", event->frame->line);
        if (event->frame->module)
            append_member(job, out, "module", event->frame->module);
    }
    g_string_append_c(out, '}');
}

static bool flush(HuskExportJob *job, Output *output, GError **error)
{
    bool written = fputs(output->pending->str, output->file) >= 0;

    g_string_truncate(output->pending, 0);
    return written || husk_save_failed(job->output, errno, error);
}

/* Threads count from 1 here, because viewers take 0 for the system's idle thread. */
static bool write_event(HuskExportJob *job, const HuskEvent *event, void *data, GError **error)
{
    Output *output = data;
    GString *out = output->pending;
    int64_t thread = event->id / HUSK_TRACE_IDS_PER_THREAD + 1;

    if (thread != output->thread)
        g_string_append_printf(out,
                               ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%" G_GINT64_FORMAT
                               ",\"name\":\"thread_name\","
                               "\"args\":{\"name\":\"thread %" G_GINT64_FORMAT "\"}}",
                               thread, thread - 1);
    output->thread = thread;

    g_string_append_printf(out,
                           ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%" G_GINT64_FORMAT
                           ",\"ts\":%" G_GINT64_FORMAT ",\"dur\":%" G_GINT64_FORMAT,
                           thread, event->id % HUSK_TRACE_IDS_PER_THREAD,
                           MIN(event->last, job->range.last) - event->id + 1);
    append_member(job, out, "cat", event->kind_name);
    append_name(job, out, event);
    append_arguments(job, out, event);
    g_string_append_c(out, '}');
    job->summary.events++;
    return flush(job, output, error);
}

static bool write_all(HuskExportJob *job, Output *output, GError **error)
{
    const char *program = husk_trace_meta(job->trace, "program");
    g_autoptr(GArray) path = husk_event_path(job->trace, job->range.first);

    g_string_append(output->pending, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"tid\":1,"
                                     "\"name\":\"process_name\",\"args\":{\"recorder\":\"husk\"");
    append_member(job, output->pending, "name", program ? program : "husk");
    g_string_append(output->pending, "}}");
    for (guint i = 0; i + 1 < path->len; i++) {
        if (!write_event(job, &g_array_index(path, HuskEvent, i), output, error))
            return false;
    }
    if (!husk_job_walk(job, write_event, output, error))
        return false;
    g_string_append(output->pending, "\n]}\n");
    return flush(job, output, error);
}

bool husk_export_perfetto(HuskExportJob *job, const char *draft, GError **error)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    Output output = {.file = fopen(draft, "we"), .pending = pending};

    if (!output.file)
        return husk_save_failed(job->output, errno, error);

    bool written = write_all(job, &output, error);
    if (fclose(output.file) != 0 && written)
        return husk_save_failed(job->output, errno, error);
    return written;
}
