#include "recorder/read/event.h"

#include "recorder/read/scan.h"

#define SELECT_COLUMNS "SELECT id, parent, last, op, frame, arguments, partner"
#define SELECT_EVENT SELECT_COLUMNS " FROM event "
#define OF_LEVEL " AND op IN (SELECT id FROM op WHERE level = ?) "

/* Returns an event with just the fields that come from its row of `op`. */
static const HuskEvent *get_op(HuskTrace *trace, HuskId id)
{
    static const HuskEvent unknown = {.kind = HUSK_EVENT_OTHER, .kind_name = "?", .name = "?"};
    const HuskEvent *known = husk_cache_find(trace, HUSK_CACHE_OPS, id);

    if (known)
        return known;

    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT ifnull(kind, '?'), ifnull(name, '?'), level,"
                                      " transform, action, saved, grad_enabled, traced"
                                      " FROM op WHERE id = ?",
                                      id);
    if (!husk_rows_next(&rows)) {
        if (!trace->failure)
            husk_database_damaged(trace, &trace->failure, "an event's op is missing");
        return &unknown;
    }

    int64_t level = husk_rows_integer(&rows, 2);
    HuskEvent op = {
        .kind_name = husk_rows_string(&rows, 0),
        .name = husk_rows_string(&rows, 1),
        .level = (int)CLAMP(level, 0, HUSK_TRACE_MAX_LEVELS),
        .transform = husk_rows_string(&rows, 3),
        .action = husk_rows_string(&rows, 4),
        .saved = (uint32_t)husk_rows_integer(&rows, 5),
        .grad_enabled = husk_rows_integer(&rows, 6) != 0,
        .traced = husk_rows_integer(&rows, 7) != 0,
    };
    op.kind = husk_event_kind_from_name(op.kind_name);
    return husk_cache_keep(trace, HUSK_CACHE_OPS, id, g_memdup2(&op, sizeof op));
}

/* Parents only ever lead to smaller ids and `last` to larger ones, so no walk can go in circles. */
bool husk_scan_next(HuskRows *scan, HuskEvent *event)
{
    if (!husk_rows_next(scan))
        return false;

    HuskTrace *trace = scan->trace;
    HuskId id = husk_rows_integer(scan, 0);
    HuskId parent = husk_rows_integer(scan, 1);
    HuskId last = husk_rows_integer(scan, 2);
    HuskId partner = husk_rows_integer(scan, 6);

    if (id <= 0 || id > HUSK_MAX_EVENT_ID)
        return false;
    if (scan->direction && (scan->direction > 0 ? id <= scan->reached : id >= scan->reached)) {
        if (!trace->failure)
            husk_database_damaged(trace, &trace->failure, "its events are out of order");
        return false;
    }
    scan->reached = id;
    *event = *get_op(trace, husk_rows_integer(scan, 3));
    event->id = id;
    event->parent = parent > 0 && parent < id ? parent : 0;
    event->open = last == 0;
    event->last =
        event->open ? husk_database_thread_end(trace, id) : CLAMP(last, id, HUSK_MAX_EVENT_ID);
    event->frame = husk_frame_get(trace, husk_rows_integer(scan, 4));
    event->arguments = husk_rows_integer(scan, 5);
    event->partner = event->kind == HUSK_EVENT_BACKWARD ? partner : 0;
    event->graph = event->kind == HUSK_EVENT_SCOPE ? partner : 0;
    event->graph_line = husk_event_is_op(event) ? partner : 0;
    return true;
}

HuskRows husk_scan_level_backwards(HuskTrace *trace, const HuskEvent *transform)
{
    return husk_rows(
        trace,
        SELECT_EVENT
        "WHERE id > ?1 AND id <= ?2 AND op IN (SELECT id FROM op"
        " WHERE kind = 'dispatch' AND level = ?3"
        " OR kind IN ('wrap', 'unwrap')"
        " OR kind = 'transform' AND transform IN ('grad', 'jvp')"
        " OR kind = 'call' AND name IN ('functional_call', 'cond', 'while_loop', " HUSK_CONVERSIONS
        "))"
        " ORDER BY id DESC",
        transform->id, transform->last, transform->level);
}

static HuskRows select_from(HuskTrace *trace, HuskId id, HuskDirection direction, int level)
{
    if (direction == HUSK_FORWARDS)
        return level
                   ? husk_rows(trace, SELECT_EVENT "WHERE id > ?" OF_LEVEL "ORDER BY id", id, level)
                   : husk_rows(trace, SELECT_EVENT "WHERE id > ? ORDER BY id", id);
    return level ? husk_rows(trace, SELECT_EVENT "WHERE id < ?" OF_LEVEL "ORDER BY id DESC", id,
                             level)
                 : husk_rows(trace, SELECT_EVENT "WHERE id < ? ORDER BY id DESC", id);
}

HuskRows husk_scan_start(HuskTrace *trace, HuskId id, HuskDirection direction, int level)
{
    HuskRows scan = select_from(trace, id, direction, level);

    /* SQLite returns the rows of a damaged page as they lie. */
    scan.direction = direction;
    scan.reached = id;
    return scan;
}

HuskRows husk_scan_calls_backwards(HuskTrace *trace, HuskIdRange range)
{
    return husk_rows(trace,
                     SELECT_EVENT "WHERE id BETWEEN ? AND ? AND op IN"
                                  " (SELECT id FROM op WHERE kind IN ('call', 'transform'))"
                                  " ORDER BY id DESC",
                     range.first, range.last);
}

HuskRows husk_scan_landmarks(HuskTrace *trace, HuskIdRange range, bool all_nodes)
{
    return husk_rows(trace,
                     SELECT_COLUMNS
                     ", in0, out0, EXISTS (SELECT 1 FROM more_operand WHERE event = event.id)"
                     " FROM event WHERE id BETWEEN ? AND ? AND op IN (SELECT id FROM op"
                     " WHERE kind NOT IN ('dispatch', 'kernel', 'wrap')"
                     " AND action IS NOT 'internal' AND (? OR kind != 'backward'"
                     " OR name IN (SELECT name FROM op WHERE action = 'custom'))) ORDER BY id",
                     range.first, range.last, all_nodes);
}

HuskFirstOperands husk_scan_first_operands(const HuskRows *scan)
{
    return (HuskFirstOperands){husk_rows_integer(scan, 7), husk_rows_integer(scan, 8),
                               husk_rows_integer(scan, 9) != 0};
}

bool husk_event_get(HuskTrace *trace, HuskId id, HuskEvent *event)
{
    if (id <= 0)
        return false;

    const HuskEvent *recent = husk_recent_find(trace, HUSK_RECENT_EVENTS, id);
    if (recent) {
        *event = *recent;
        return true;
    }

    g_auto(HuskRows) rows = husk_rows(trace, SELECT_EVENT "WHERE id = ?", id);
    if (!husk_scan_next(&rows, event))
        return false;
    if (!event->open && !trace->failure)
        husk_recent_keep(trace, HUSK_RECENT_EVENTS, id, g_memdup2(event, sizeof *event), g_free);
    return true;
}

bool husk_event_next(HuskTrace *trace, HuskId id, HuskDirection direction, int level,
                     HuskEvent *event)
{
    g_auto(HuskRows) scan = husk_scan_start(trace, id, direction, level);

    return husk_scan_next(&scan, event);
}

bool husk_event_require(HuskTrace *trace, HuskId id, HuskEvent *event, GError **error)
{
    if (husk_event_get(trace, id, event))
        return true;

    g_autoptr(GArray) threads = husk_trace_threads(trace);
    if (!husk_trace_check(trace, error))
        return false;

    g_autoptr(GString) ids = g_string_new(threads->len ? "its events are " : "it has no events");
    for (guint i = 0; i < threads->len; i++) {
        HuskIdRange range = g_array_index(threads, HuskIdRange, i);
        g_string_append_printf(ids, "%s%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, i ? ", " : "",
                               range.first, range.last);
    }
    g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NOT_FOUND,
                "%s has no event %" G_GINT64_FORMAT "; %s", trace->path, id, ids->str);
    return false;
}

bool husk_event_climb(HuskTrace *trace, HuskEvent *event)
{
    return husk_event_get(trace, event->parent, event);
}

GArray *husk_event_path(HuskTrace *trace, HuskId id)
{
    GArray *path = g_array_new(FALSE, FALSE, sizeof(HuskEvent));
    HuskEvent event;

    for (; path->len < HUSK_MAX_PATH_LENGTH && husk_event_get(trace, id, &event); id = event.parent)
        g_array_prepend_val(path, event);
    return path;
}

GArray *husk_event_children(HuskTrace *trace, const HuskEvent *parent, guint limit)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(HuskEvent));
    HuskEvent child;

    for (HuskId after = parent->id; after < parent->last && children->len < limit;
         after = child.last) {
        if (!husk_event_next(trace, after, HUSK_FORWARDS, 0, &child) || child.id > parent->last)
            break;
        g_array_append_val(children, child);
    }
    return children;
}

bool husk_event_contains(const HuskEvent *event, HuskId id)
{
    return id >= event->id && id <= event->last;
}

bool husk_event_did(const HuskEvent *event, const char *action)
{
    return g_strcmp0(event->action, action) == 0;
}

bool husk_event_is_internal(const HuskEvent *event)
{
    return husk_event_did(event, "internal");
}

bool husk_event_is_op(const HuskEvent *event)
{
    return event->kind == HUSK_EVENT_CALL || event->kind == HUSK_EVENT_DISPATCH ||
           event->kind == HUSK_EVENT_KERNEL;
}

bool husk_event_is_batching(const HuskEvent *event)
{
    return event->kind == HUSK_EVENT_DISPATCH && husk_event_did(event, "batched");
}

/* A built-in node's calls carry the line of the forward op.
 * A custom backward has lines of its own. */
bool husk_event_is_users_call(HuskTrace *trace, const HuskEvent *event)
{
    HuskEvent parent = *event;

    if (event->kind != HUSK_EVENT_CALL || husk_event_is_internal(event))
        return false;
    if (!husk_event_climb(trace, &parent))
        return true;
    return parent.kind == HUSK_EVENT_BACKWARD ? parent.frame != event->frame
                                              : parent.kind != HUSK_EVENT_UNWRAP;
}

bool husk_event_climb_to_call(HuskTrace *trace, HuskEvent *event)
{
    HuskEvent outer = *event;

    while (outer.kind != HUSK_EVENT_CALL) {
        if (!husk_event_is_op(&outer) || !husk_event_climb(trace, &outer))
            return false;
    }
    *event = outer;
    return true;
}

bool husk_event_is_custom(HuskTrace *trace, const HuskEvent *event)
{
    HuskEvent call = *event;

    return husk_event_climb_to_call(trace, &call) && husk_event_did(&call, "custom") &&
           g_str_equal(call.name, event->name);
}

bool husk_event_previous_sibling(HuskTrace *trace, HuskEvent *event)
{
    HuskEvent before;

    if (!husk_event_get(trace, event->id - 1, &before))
        return false;
    while (before.parent > event->parent) {
        if (!husk_event_climb(trace, &before))
            return false;
    }
    if (before.id == event->parent)
        return false;
    *event = before;
    return true;
}

void husk_event_walk(HuskTrace *trace, HuskIdRange range, int max_depth, HuskEventVisitor visit,
                     void *data)
{
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(HuskId)); /* of what is open */
    g_auto(HuskRows) scan = husk_scan_start(trace, MAX(range.first, 1) - 1, HUSK_FORWARDS, 0);
    HuskEvent event;

    while (husk_scan_next(&scan, &event) && event.id <= range.last) {
        while (ends->len > 0 && g_array_index(ends, HuskId, ends->len - 1) < event.id)
            g_array_set_size(ends, ends->len - 1);

        int depth = (int)ends->len + 1;
        if (!visit(&event, depth, data))
            return;
        if (event.last == event.id)
            continue;
        if (depth == max_depth || depth == HUSK_MAX_PATH_LENGTH) {
            husk_rows_end(&scan);
            scan = husk_scan_start(trace, event.last, HUSK_FORWARDS, 0);
        } else {
            g_array_append_val(ends, event.last);
        }
    }
}

static void count_events(HuskTrace *trace, HuskTraceCounts *counts)
{
    /* GROUP BY would sort every event. */
    g_auto(HuskRows) rows = husk_rows_start(trace, "SELECT op FROM event", NULL, 0);

    while (husk_rows_next(&rows)) {
        counts->by_kind[get_op(trace, husk_rows_integer(&rows, 0))->kind]++;
        counts->events++;
    }
}

void husk_trace_count(HuskTrace *trace, HuskTraceCounts *counts)
{
    /* count(*) could not be stopped on pages that lead to each other many times over. */
    *counts = (HuskTraceCounts){
        .tensors =
            husk_rows_single(husk_rows_start(trace, "SELECT count(id) FROM tensor", NULL, 0)),
    };
    count_events(trace, counts);

    g_auto(HuskRows) rows =
        husk_rows_start(trace,
                        "SELECT count(*), count(length(bytes)),"
                        " total(" HUSK_VALUE_LENGTH "), sum(nans OR infs) FROM value",
                        NULL, 0);
    if (husk_rows_next(&rows)) {
        counts->values = husk_rows_integer(&rows, 0);
        counts->values_kept = husk_rows_integer(&rows, 1);
        counts->value_bytes = husk_rows_integer(&rows, 2);
        counts->values_not_finite = husk_rows_integer(&rows, 3);
    }
}
