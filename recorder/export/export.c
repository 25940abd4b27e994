#include "recorder/export/export.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "recorder/export/job.h"
#include "recorder/export/report.h"
#include "recorder/read/save.h"
#include "recorder/read/text.h"

static const struct {
    const char *name;
    const char *suffix;
    bool (*write)(HuskExportJob *job, const char *draft, GError **error);
} formats[] = {
    [HUSK_EXPORT_REPORT] = {"report", ".md", husk_export_report},
    [HUSK_EXPORT_TRACE] = {"trace", ".husk", husk_export_subset},
    [HUSK_EXPORT_PERFETTO] = {"perfetto", ".json", husk_export_perfetto},
    [HUSK_EXPORT_NPZ] = {"npz", ".npz", husk_export_npz},
    [HUSK_EXPORT_REPRO] = {"repro", ".py", husk_export_repro},
};

const char *husk_export_format_name(HuskExportFormat format)
{
    return formats[format].name;
}

const char *husk_export_format_suffix(HuskExportFormat format)
{
    return formats[format].suffix;
}

bool husk_export_format_from_name(const char *name, HuskExportFormat *format)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_equal(formats[i].name, name)) {
            *format = (HuskExportFormat)i;
            return true;
        }
    }
    return false;
}

static bool write_draft(const char *draft, const void *data, GError **error)
{
    HuskExportJob *job = (HuskExportJob *)data;
    GStatBuf status;

    if (!formats[job->options.format].write(job, draft, error) || !husk_job_advance(job, 1, error))
        return false;
    if (g_stat(draft, &status) != 0)
        return husk_save_failed(job->output, errno, error);
    job->summary.size = status.st_size;
    return true;
}

static void remove_companion(const HuskExportJob *job)
{
    g_autofree char *companion = g_strconcat(job->output, HUSK_COMPANION_SUFFIX, NULL);

    if (job->summary.has_companion)
        g_unlink(companion);
}

static bool check_output(const char *trace_path, const char *output, GError **error)
{
    g_autofree char *log = g_strconcat(output, "-wal", NULL);

    if (husk_save_would_replace(output, trace_path))
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                    "cannot write %s: it is the trace being exported", output);
    else if (g_file_test(log, G_FILE_TEST_EXISTS)) /* SQLite would replay it into the new file */
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_BUSY,
                    "cannot write %s: %s belongs to a recording that is running or was cut short",
                    output, log);
    else
        return true;
    return false;
}

bool husk_export(const char *trace_path, const HuskExportOptions *options, const char *output,
                 const HuskExportMonitor *monitor, HuskExportSummary *summary, GError **error)
{
    g_autoptr(HuskExportJob) job = husk_job_new(trace_path, options, monitor, error);

    if (!job || !check_output(trace_path, output, error))
        return false;
    job->output = output;
    if (!husk_save(output, write_draft, job, error)) {
        remove_companion(job);
        return false;
    }
    if (summary)
        *summary = job->summary;
    return true;
}

bool husk_export_preview(const char *trace_path, const HuskExportOptions *options,
                         const HuskExportMonitor *monitor, HuskExportSummary *summary,
                         GError **error)
{
    g_autoptr(HuskExportJob) job = husk_job_new(trace_path, options, monitor, error);
    g_autofree char *draft = NULL;
    int descriptor = job ? g_file_open_tmp(".husk-XXXXXX", &draft, error) : -1;

    if (descriptor < 0)
        return false;
    close(descriptor);
    job->output = draft;

    bool written = write_draft(draft, job, error);
    g_unlink(draft);
    remove_companion(job);
    *summary = job->summary;
    return written;
}

char *husk_export_report_text(const char *trace_path, const HuskExportOptions *options,
                              const HuskExportMonitor *monitor, GError **error)
{
    g_autoptr(HuskExportJob) job = husk_job_new(trace_path, options, monitor, error);

    return job ? husk_report_compose(job, error) : NULL;
}

static void append_count(GString *out, int64_t count, const char *noun)
{
    g_string_append(out, out->len ? ", " : "");
    if (count == 0) {
        g_string_append_printf(out, "no %ss", noun);
        return;
    }

    gsize start = out->len;
    g_string_append_printf(out, "%" G_GINT64_FORMAT, count);
    for (gsize end = out->len; end > start + 3; end -= 3)
        g_string_insert_c(out, (gssize)end - 3, ',');
    g_string_append_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

char *husk_export_summary_describe(const HuskExportSummary *summary)
{
    GString *out = g_string_new(NULL);
    g_autofree char *size = husk_format_size(summary->size);

    if (summary->events)
        append_count(out, summary->events, "event");
    if (summary->tensors)
        append_count(out, summary->tensors, "tensor");
    append_count(out, summary->values, "value");
    append_count(out, summary->sources, "source file");
    g_string_append_printf(out, "; %s", size);
    return g_string_free(out, FALSE);
}
