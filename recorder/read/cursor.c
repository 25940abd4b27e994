#include "recorder/read/cursor.h"

HuskCursor *husk_cursor_new(HuskTrace *trace)
{
    HuskCursor *cursor = g_new0(HuskCursor, 1);
    HuskEvent first;

    cursor->trace = trace;
    cursor->event = husk_event_fatal_error(trace);
    if (!cursor->event && husk_event_next(trace, 0, HUSK_FORWARDS, 0, &first))
        cursor->event = first.id;
    husk_lanes_init(&cursor->lanes, 0);
    cursor->stops.breakpoints = g_array_new(FALSE, FALSE, sizeof(HuskBreakpoint));
    cursor->earlier = g_array_new(FALSE, FALSE, sizeof(HuskId));
    cursor->later = g_array_new(FALSE, FALSE, sizeof(HuskId));
    return cursor;
}

void husk_cursor_free(HuskCursor *cursor)
{
    if (!cursor)
        return;
    g_array_unref(cursor->stops.breakpoints);
    g_clear_pointer(&cursor->stops.findings, g_array_unref);
    g_array_unref(cursor->earlier);
    g_array_unref(cursor->later);
    g_free(cursor);
}

bool husk_cursor_step(HuskCursor *cursor, HuskStep step, HuskDirection direction)
{
    HuskId target = husk_step(cursor->trace, cursor->event, step, direction, &cursor->stops);

    if (step == HUSK_STEP_RUN)
        return husk_cursor_jump(cursor, target);
    if (target)
        cursor->event = target;
    return target != 0;
}

bool husk_cursor_jump(HuskCursor *cursor, HuskId event)
{
    HuskEvent target;

    if (event == cursor->event || !husk_event_get(cursor->trace, event, &target))
        return false;
    g_array_append_val(cursor->earlier, cursor->event);
    g_array_set_size(cursor->later, 0);
    cursor->event = event;
    return true;
}

bool husk_cursor_history(HuskCursor *cursor, HuskDirection direction)
{
    GArray *ahead = direction == HUSK_FORWARDS ? cursor->later : cursor->earlier;
    GArray *behind = direction == HUSK_FORWARDS ? cursor->earlier : cursor->later;

    if (ahead->len == 0)
        return false;
    g_array_append_val(behind, cursor->event);
    cursor->event = g_array_index(ahead, HuskId, ahead->len - 1);
    g_array_set_size(ahead, ahead->len - 1);
    return true;
}

/* The same op as @level sees it, if it has got that far; else what the level does next or last. */
static bool find_nearest_stop(const HuskCursor *cursor, int level, HuskEvent *stop)
{
    g_autoptr(GArray) path = husk_event_path(cursor->trace, cursor->event);

    for (guint i = path->len; i-- > 0;) {
        *stop = g_array_index(path, HuskEvent, i);
        if (stop->level == level && (stop->kind != HUSK_EVENT_TRANSFORM || i + 1 == path->len))
            return true;
    }
    return husk_trace_level_transforms(cursor->trace, level) &&
           (husk_event_next(cursor->trace, cursor->event, HUSK_FORWARDS, level, stop) ||
            husk_event_next(cursor->trace, cursor->event, HUSK_BACKWARDS, level, stop));
}

bool husk_cursor_filter(HuskCursor *cursor, int level)
{
    HuskEvent stop = {.id = cursor->event};

    if (level && !find_nearest_stop(cursor, level, &stop))
        return false;
    cursor->stops.level = level;
    cursor->event = stop.id;
    return true;
}

static bool same_breakpoint(const HuskBreakpoint *a, const HuskBreakpoint *b)
{
    return a->kind == b->kind && a->source == b->source && a->line == b->line &&
           a->level == b->level && g_str_equal(a->name, b->name);
}

bool husk_cursor_toggle_breakpoint(HuskCursor *cursor, const HuskBreakpoint *breakpoint)
{
    GArray *breakpoints = cursor->stops.breakpoints;

    for (guint i = 0; i < breakpoints->len; i++) {
        if (same_breakpoint(&g_array_index(breakpoints, HuskBreakpoint, i), breakpoint)) {
            g_array_remove_index(breakpoints, i);
            return false;
        }
    }
    g_array_append_vals(breakpoints, breakpoint, 1);
    return true;
}
