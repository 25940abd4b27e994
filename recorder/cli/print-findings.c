#include "recorder/cli/print-findings.h"

#include "recorder/cli/terminal.h"
#include "recorder/findings/diagnostic.h"

HuskFindings *husk_find_with_progress(HuskTrace *trace, GError **error)
{
    husk_trace_set_progress(trace, husk_show_progress, NULL);

    HuskFindings *findings = husk_findings_find(trace, error);
    husk_hide_progress();
    return findings;
}

static void print_diagnostics(HuskTrace *trace, GPtrArray *list, const char *heading,
                              bool *is_first)
{
    for (guint i = 0; i < list->len; i++) {
        g_autoptr(GPtrArray) lines = husk_diagnostic_lines(trace, list->pdata[i], heading, true);

        if (!*is_first)
            husk_print_plain("%s", "");
        *is_first = false;
        for (guint j = 0; j < lines->len; j++)
            husk_print(lines->pdata[j]);
    }
}

void husk_print_findings(HuskTrace *trace, const HuskFindings *findings)
{
    bool is_first = findings->found->len > 0;

    if (findings->found->len == 0)
        husk_print_plain("No findings.");
    print_diagnostics(trace, findings->found, NULL, &is_first);
    print_diagnostics(trace, findings->notes, "note", &is_first);
    for (guint i = 0; i < findings->gaps->len; i++) {
        if (i == 0)
            husk_print_plain("%s", "");
        husk_print_plain("%s", (const char *)findings->gaps->pdata[i]);
    }
}

void husk_print_finding_briefly(HuskTrace *trace, const HuskFinding *finding)
{
    g_autoptr(HuskText) line = husk_text_new();

    husk_describe_finding(line, trace, finding);
    husk_text_dim(line, " [%s]", husk_finding_kind_name(finding->kind));
    husk_print(line);
}
