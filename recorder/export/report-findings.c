/* The findings that a report leads with. */
#include "recorder/export/report.h"
#include "recorder/findings/diagnostic.h"

#define MAX_FINDINGS 5
#define MAX_NOTES 5

static bool is_in_range(const HuskExportJob *job, const HuskFinding *finding)
{
    return !job->is_partial ||
           husk_job_covers(job, husk_finding_get_mark(finding, HUSK_MARK_CAUSE)->event) ||
           husk_job_covers(job, husk_finding_get_mark(finding, HUSK_MARK_SYMPTOM)->event);
}

static void add_text(HuskBlock *block, const HuskText *text)
{
    g_autofree char *plain = husk_text_to_plain(text);

    husk_block_row(block, plain);
}

static void add_in_full(HuskExportJob *job, HuskBlock *block, const HuskFinding *finding)
{
    g_autoptr(GPtrArray) lines =
        husk_diagnostic_lines(job->trace, finding, NULL, !job->options.no_source);

    if (block->rows->len > 0)
        husk_block_row(block, "");
    for (guint i = 0; i < lines->len; i++)
        add_text(block, lines->pdata[i]);
}

static void add_briefly(HuskExportJob *job, HuskBlock *block, const HuskFinding *finding)
{
    g_autoptr(HuskText) line = husk_text_new();

    husk_describe_finding(line, job->trace, finding);
    add_text(block, line);
}

static void add_list(HuskExportJob *job, GString *out, const char *heading, const GPtrArray *list,
                     guint limit, void (*add)(HuskExportJob *, HuskBlock *, const HuskFinding *))
{
    g_autoptr(HuskBlock) block = husk_block_new(job->scrubber);
    guint count = 0;

    for (guint i = 0; i < list->len; i++) {
        if (is_in_range(job, list->pdata[i]) && count++ < limit)
            add(job, block, list->pdata[i]);
    }
    if (count > limit) {
        g_autofree char *rest = g_strdup_printf("[%u more]", count - limit);

        husk_block_row(block, rest);
    }
    husk_markdown_section(out, heading, block);
}

HuskFindings *husk_report_find(HuskExportJob *job, GError **error)
{
    /* A finding quotes numbers, so the analysis sees no more of them than the report may show. */
    husk_trace_withhold(job->trace, job->options.values);

    HuskFindings *findings = husk_findings_find(job->trace, error);
    husk_trace_withhold(job->trace, HUSK_KEEP_ALL);
    return findings;
}

void husk_report_findings(HuskExportJob *job, const HuskFindings *findings, GString *out)
{
    g_autoptr(HuskBlock) gaps = husk_block_new(job->scrubber);

    add_list(job, out, "Findings", findings->found, MAX_FINDINGS, add_in_full);
    add_list(job, out, "Notes", findings->notes, MAX_NOTES, add_briefly);
    if (job->options.values == HUSK_KEEP_NONE)
        g_string_append(out,
                        "Values were left out, and with them the findings that need them.\n\n");
    for (guint i = 0; job->options.values != HUSK_KEEP_NONE && i < findings->gaps->len; i++)
        husk_block_row(gaps, findings->gaps->pdata[i]);
    husk_markdown_section(out, "What the findings cannot tell", gaps);
}
