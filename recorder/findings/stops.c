#include "recorder/findings/stops.h"

const HuskMark *husk_finding_stop(const HuskFinding *finding)
{
    const HuskMark *stop = husk_finding_get_mark(finding, HUSK_MARK_CAUSE);

    for (guint i = 0; i < finding->marks->len && !stop->event; i++)
        stop = &g_array_index(finding->marks, HuskMark, i);
    return stop;
}

void husk_findings_set_stops(const HuskFindings *findings, HuskCursor *cursor)
{
    g_clear_pointer(&cursor->stops.findings, g_array_unref);
    cursor->stops.findings = g_array_new(false, false, sizeof(HuskId));
    for (guint i = 0; findings && i < findings->found->len; i++)
        g_array_append_val(cursor->stops.findings,
                           husk_finding_stop(findings->found->pdata[i])->event);
}

bool husk_findings_at(const HuskFindings *findings, HuskId event, guint *index)
{
    for (*index = 0; findings && *index < findings->found->len; ++*index) {
        if (husk_finding_stop(findings->found->pdata[*index])->event == event)
            return true;
    }
    return false;
}

/* A finding's lane leaves out the vmaps that a Jacobian or a batching rule opened. */
void husk_finding_choose_lanes(const HuskFinding *finding, HuskTrace *trace, HuskLanes *lanes)
{
    g_autoptr(GArray) path = husk_event_path(trace, husk_finding_stop(finding)->event);
    const HuskEvent *events = (const HuskEvent *)path->data;
    guint used = 0;

    for (guint i = 0; i < path->len && used < finding->lane->len; i++) {
        if (events[i].kind == HUSK_EVENT_TRANSFORM && g_str_equal(events[i].name, "vmap") &&
            (i == 0 || events[i - 1].kind != HUSK_EVENT_DISPATCH))
            lanes->index[events[i].level] = g_array_index(finding->lane, int64_t, used++);
    }
}
