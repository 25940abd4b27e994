#include "recorder/read/opening.h"

/* How far into the first nest to look for a deeper level. */
#define EVENTS_SEARCHED 20000

HuskId husk_opening_failing_op(HuskTrace *trace, HuskId error)
{
    HuskEvent event;

    if (husk_event_get(trace, error, &event) && event.kind == HUSK_EVENT_ERROR &&
        husk_event_get(trace, event.parent, &event) && event.kind != HUSK_EVENT_TRANSFORM)
        return event.id;
    return error;
}

static HuskId stored_event(HuskTrace *trace)
{
    const char *stored = husk_trace_meta(trace, "cursor");
    HuskEvent event;

    return stored && husk_event_get(trace, g_ascii_strtoll(stored, NULL, 10), &event) ? event.id
                                                                                      : 0;
}

/* The indices, a JSON array, go to the vmap levels that are live at the stored event, outermost
 * first. */
static void choose_stored_lanes(HuskCursor *cursor, HuskId event)
{
    const char *stored = husk_trace_meta(cursor->trace, "lanes");
    g_auto(GStrv) indices =
        g_strsplit(stored && *stored == '[' ? stored + 1 : "", ",", HUSK_TRACE_MAX_LEVELS);
    g_autoptr(GArray) path = husk_event_path(cursor->trace, event);
    char **index = indices;

    for (guint i = 0; i < path->len && *index; i++) {
        const HuskEvent *outer = &g_array_index(path, HuskEvent, i);

        if (outer->kind == HUSK_EVENT_TRANSFORM && g_strcmp0(outer->transform, "vmap") == 0) {
            int64_t lane = g_ascii_strtoll(*index++, NULL, 10);

            cursor->lanes.index[outer->level] = MAX(lane, 0);
        }
    }
}

static HuskId first_deepest_op(HuskTrace *trace)
{
    HuskEvent nest, event, parent;
    HuskId best = 0;
    int deepest = 0;
    int max_level = husk_trace_max_level(trace);

    if (max_level == 0 || !husk_event_next(trace, 0, HUSK_FORWARDS, 1, &nest))
        return 0;

    HuskId end = nest.id + MIN(nest.last - nest.id, EVENTS_SEARCHED);

    for (HuskId after = nest.id;
         deepest < max_level && husk_event_next(trace, after, HUSK_FORWARDS, 0, &event) &&
         event.id <= end;
         after = event.kind == HUSK_EVENT_TRANSFORM ? event.id : event.last) {
        if (event.kind == HUSK_EVENT_CALL && !husk_event_is_internal(&event) &&
            husk_event_get(trace, event.parent, &parent) && parent.level > deepest) {
            deepest = parent.level;
            best = event.id;
        }
    }
    return best;
}

void husk_opening_place(HuskCursor *cursor)
{
    HuskId error = husk_event_fatal_error(cursor->trace);
    HuskId stored = stored_event(cursor->trace);
    HuskId event = error    ? husk_opening_failing_op(cursor->trace, error)
                   : stored ? stored
                            : first_deepest_op(cursor->trace);

    if (event)
        cursor->event = event;
    choose_stored_lanes(cursor, stored ? stored : cursor->event);
}
