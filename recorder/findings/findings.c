#include "recorder/findings/finders.h"

static bool is_same_line(const HuskFrame *a, const HuskFrame *b)
{
    return a && b ? a->source == b->source && a->line == b->line : a == b;
}

static const HuskFrame *cause_of(HuskTrace *trace, const HuskFinding *finding, HuskFrame *place)
{
    return husk_mark_place(trace, husk_finding_get_mark(finding, HUSK_MARK_CAUSE), place);
}

void husk_findings_add(GPtrArray *list, HuskTrace *trace, HuskFinding *finding)
{
    for (guint i = 0; finding && i < list->len; i++) {
        HuskFinding *earlier = list->pdata[i];

        if (earlier->kind == finding->kind &&
            is_same_line(cause_of(trace, earlier, &(HuskFrame){0}),
                         cause_of(trace, finding, &(HuskFrame){0}))) {
            earlier->count += finding->count;
            g_clear_pointer(&finding, husk_finding_free);
        }
    }
    if (finding)
        g_ptr_array_add(list, finding);
}

void husk_findings_add_gap(HuskFindings *findings, const char *sentence)
{
    if (!g_ptr_array_find_with_equal_func(findings->gaps, sentence, g_str_equal, NULL))
        g_ptr_array_add(findings->gaps, g_strdup(sentence));
}

static void add_gaps_of_recording(HuskTrace *trace, HuskFindings *findings)
{
    if (!husk_trace_is_complete(trace))
        husk_findings_add_gap(findings, "The recording was cut short, or is still going on.");
    if (husk_trace_meta(trace, "discarded"))
        husk_findings_add_gap(findings,
                              "Earlier calls were discarded, and a cause may lie in them. "
                              "A larger --last keeps more.");
}

HuskFindings *husk_findings_find(HuskTrace *trace, GError **error)
{
    g_autoptr(HuskFindings) findings = g_new(HuskFindings, 1);

    *findings = (HuskFindings){
        .found = g_ptr_array_new_with_free_func((GDestroyNotify)husk_finding_free),
        .notes = g_ptr_array_new_with_free_func((GDestroyNotify)husk_finding_free),
        .gaps = g_ptr_array_new_with_free_func(g_free),
    };
    husk_trace_begin_reads(trace);
    husk_find_errors(trace, findings);
    husk_find_branch_writes(trace, findings);
    husk_find_wrong_rules(trace, findings);
    husk_find_non_finite(trace, findings);
    husk_find_zero_gradients(trace, findings);
    husk_find_fallbacks(trace, findings);
    add_gaps_of_recording(trace, findings);
    husk_trace_end_reads(trace);
    return husk_trace_check(trace, error) ? g_steal_pointer(&findings) : NULL;
}

void husk_findings_free(HuskFindings *findings)
{
    if (!findings)
        return;
    g_ptr_array_unref(findings->found);
    g_ptr_array_unref(findings->notes);
    g_ptr_array_unref(findings->gaps);
    g_free(findings);
}
