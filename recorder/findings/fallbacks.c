/* Notes on the ops that vmap ran one lane at a time. */
#include "recorder/findings/finders.h"
#include "recorder/read/search.h"

void husk_find_fallbacks(HuskTrace *trace, HuskFindings *findings)
{
    g_autoptr(GArray) fallbacks = husk_search_fallbacks(trace);
    HuskEvent dispatch, first;

    for (guint i = 0; i < fallbacks->len; i++) {
        const HuskOccurrences *each = &g_array_index(fallbacks, HuskOccurrences, i);

        /* The loop refuses views and out= before it has run a lane. */
        if (!husk_event_get(trace, each->first, &dispatch) ||
            (husk_event_next(trace, dispatch.id, HUSK_FORWARDS, 0, &first) &&
             first.kind == HUSK_EVENT_ERROR))
            continue;

        HuskFinding *note = husk_finding_new(
            HUSK_FINDING_SLOW_FALLBACK, "%s has no batching rule, so it ran once for each lane",
            dispatch.name);
        note->count = each->count;
        husk_finding_mark(note, trace, (HuskMark){HUSK_MARK_CAUSE, .event = dispatch.id},
                          "vmap %d loops here", dispatch.level);
        husk_findings_add(findings->notes, trace, note);
    }
}
