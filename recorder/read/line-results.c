#include "recorder/read/line-results.h"

#include "recorder/read/provenance.h"
#include "recorder/read/scan.h"

#define EVENTS_SEARCHED 4096

static HuskLineResult *find_line(const GArray *results, int line)
{
    for (guint i = 0; i < results->len; i++) {
        if (g_array_index(results, HuskLineResult, i).line == line)
            return &g_array_index(results, HuskLineResult, i);
    }
    return NULL;
}

static int compare_lines(const void *a, const void *b)
{
    return ((const HuskLineResult *)a)->line - ((const HuskLineResult *)b)->line;
}

static HuskId result_of(HuskTrace *trace, const HuskEvent *event, HuskId cursor)
{
    if (event->kind == HUSK_EVENT_TRANSFORM)
        return event->last <= cursor ? husk_provenance_returned(trace, event) : 0;
    if (husk_event_is_internal(event))
        return husk_provenance_returned(trace, event);
    return husk_event_is_users_call(trace, event)
               ? husk_event_operand(trace, event->id, HUSK_ROLE_OUT, 0)
               : 0;
}

static const char *name_of_written(HuskTrace *trace, const HuskLineResult *result)
{
    g_autofree char *name = husk_provenance_name_at(
        trace, husk_provenance_previous(trace, result->tensor), result->event);

    return name ? g_string_chunk_insert_const(trace->strings, name) : NULL;
}

GArray *husk_line_results(HuskTrace *trace, HuskId source, HuskId cursor)
{
    GArray *results = g_array_new(FALSE, FALSE, sizeof(HuskLineResult));
    g_auto(HuskRows) scan = husk_scan_calls_backwards(
        trace, (HuskIdRange){MAX(cursor, 0) - EVENTS_SEARCHED + 1, cursor});
    HuskEvent event;

    /* Going backwards, the first call met on a line is the one that gave the line its result,
     * unless a transform on that line was running it. */
    while (husk_scan_next(&scan, &event)) {
        if (!event.frame || event.frame->source != source)
            continue;

        HuskLineResult *later = find_line(results, event.frame->line);
        if (later && !husk_event_contains(&event, later->event))
            continue;

        HuskLineResult result = {event.frame->line, event.id, result_of(trace, &event, cursor),
                                 husk_provenance_target(trace, &event)};
        bool has_returned = event.kind == HUSK_EVENT_TRANSFORM && event.last <= cursor;

        if (later && (result.tensor || has_returned))
            *later = result;
        else if (!later && (result.tensor || event.kind == HUSK_EVENT_TRANSFORM))
            g_array_append_val(results, result);
    }

    /* A transform with no result to show has kept its arguments from standing in for one. */
    for (guint i = results->len; i-- > 0;) {
        HuskLineResult *result = &g_array_index(results, HuskLineResult, i);

        if (!result->tensor)
            g_array_remove_index(results, i);
        else if (!result->name)
            result->name = name_of_written(trace, result);
    }
    g_array_sort(results, compare_lines);
    return results;
}
