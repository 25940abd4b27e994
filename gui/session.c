#include "gui/session.h"

#include "recorder/read/opening.h"

#define ALL_CHANGES ((HuskChanges)(2 * HUSK_CHANGED_SEARCH - 1))

struct _HuskSession {
    GObject parent_instance;

    HuskState state;
    /* The last whole recording, while a new one is growing that may not have reached the user's
     * place and marks yet. Dropped once the user changes those. */
    HuskState parked;
    bool reported_damage;
    HuskWorker searcher;
};

G_DEFINE_FINAL_TYPE(HuskSession, husk_session, G_TYPE_OBJECT)

static guint changed_signal, notice_signal, choice_signal;

HuskState *husk_session_state(HuskSession *self)
{
    return &self->state;
}

void husk_session_notify(HuskSession *self, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *valid = g_utf8_make_valid(text, -1);

    g_signal_emit(self, notice_signal, 0, valid);
}

static void clear_state(HuskState *state)
{
    g_clear_pointer(&state->cursor, husk_cursor_free);
    g_clear_pointer(&state->pool, husk_pool_unref);
    g_clear_pointer(&state->trace, husk_trace_free);
    g_clear_pointer(&state->bookmarks, g_array_unref);
}

void husk_session_changed(HuskSession *self, HuskChanges changes)
{
    HuskState *state = &self->state;
    g_autoptr(GError) error = NULL;

    if (!(changes & HUSK_CHANGED_TRACE) && (changes & (HUSK_CHANGED_CURSOR | HUSK_CHANGED_MARKS)))
        clear_state(&self->parked);
    if (changes & HUSK_CHANGED_CURSOR) {
        husk_worker_cancel(&self->searcher);
        if (g_steal_pointer(&state->search))
            changes |= HUSK_CHANGED_SEARCH;
        if (!state->trace || !husk_event_get(state->trace, state->cursor->event, &state->event))
            state->event = (HuskEvent){0};

        /* A jump or the history may lead out of the filtered level. */
        if (state->trace && state->cursor->stops.level &&
            state->cursor->stops.level != state->event.level) {
            husk_cursor_filter(state->cursor, 0);
            changes |= HUSK_CHANGED_FILTER;
        }
    }
    if (!state->trace) {
        g_signal_emit(self, changed_signal, 0, changes);
        return;
    }

    husk_trace_begin_reads(state->trace);
    g_signal_emit(self, changed_signal, 0, changes);
    husk_trace_end_reads(state->trace);
    if (!husk_trace_check(state->trace, &error) && !self->reported_damage) {
        self->reported_damage = true;
        husk_session_notify(self, "%s", error->message);
    }
}

/* Returns the old state, which the panes have let go of by then. */
static HuskState replace_state(HuskSession *self, HuskState state)
{
    HuskState old = self->state;

    self->state = state;
    self->reported_damage = false;
    husk_session_changed(self, ALL_CHANGES);
    return old;
}

static bool is_same_event(const HuskState *old, const HuskState *new, HuskId id)
{
    HuskEvent before, after;

    return husk_event_get(old->trace, id, &before) && husk_event_get(new->trace, id, &after) &&
           before.kind == after.kind && g_str_equal(before.name, after.name);
}

static void carry_over(const HuskState *old, HuskState *new)
{
    const GArray *breakpoints = old->cursor->stops.breakpoints;

    new->cursor->lanes = old->cursor->lanes;
    if (!husk_event_fatal_error(new->trace) && is_same_event(old, new, old->cursor->event)) {
        new->cursor->event = old->cursor->event;
        husk_cursor_filter(new->cursor, old->cursor->stops.level);
    }
    for (guint i = 0; i < old->bookmarks->len; i++)
        if (is_same_event(old, new, g_array_index(old->bookmarks, HuskId, i)))
            g_array_append_val(new->bookmarks, g_array_index(old->bookmarks, HuskId, i));
    for (guint i = 0; breakpoints && i < breakpoints->len; i++) {
        HuskBreakpoint breakpoint = g_array_index(breakpoints, HuskBreakpoint, i);

        if (breakpoint.kind == HUSK_BREAK_AT_LINE)
            breakpoint.source =
                husk_source_find(new->trace, husk_source_path(old->trace, breakpoint.source));
        if (breakpoint.kind != HUSK_BREAK_AT_LINE || breakpoint.source)
            husk_cursor_toggle_breakpoint(new->cursor, &breakpoint);
    }
}

bool husk_session_open(HuskSession *self, const char *path, HuskId event, GError **error)
{
    g_autoptr(HuskTrace) trace = husk_trace_open(path, error);
    HuskEvent wanted;

    if (!trace || (event && !husk_event_require(trace, event, &wanted, error)))
        return false;

    g_autoptr(HuskCursor) cursor = husk_cursor_new(trace);

    husk_opening_place(cursor);
    if (!cursor->event && !husk_trace_check(trace, error))
        return false;

    HuskState state = {
        .trace = g_steal_pointer(&trace),
        .pool = husk_pool_new(path),
        .cursor = g_steal_pointer(&cursor),
        .bookmarks = g_array_new(FALSE, FALSE, sizeof(HuskId)),
    };

    bool is_reload = self->state.trace && g_str_equal(husk_trace_path(self->state.trace), path);

    if (is_reload)
        carry_over(self->parked.trace ? &self->parked : &self->state, &state);
    else
        state.lanes_unchosen = !husk_trace_meta(state.trace, "lanes");
    if (event)
        state.cursor->event = event;

    HuskState old = replace_state(self, state);

    if (!is_reload || husk_trace_is_complete(state.trace)) {
        clear_state(&self->parked);
    } else if (!self->parked.trace && husk_trace_is_complete(old.trace)) {
        self->parked = old;
        return true;
    }
    clear_state(&old);
    return true;
}

void husk_session_close(HuskSession *self)
{
    HuskState old = replace_state(self, (HuskState){0});

    clear_state(&old);
    clear_state(&self->parked);
}

void husk_session_jump(HuskSession *self, HuskId event)
{
    if (husk_cursor_jump(self->state.cursor, event))
        husk_session_changed(self, HUSK_CHANGED_CURSOR);
}

void husk_session_move(HuskSession *self, HuskId event)
{
    if (event == self->state.cursor->event)
        return;
    self->state.cursor->event = event;
    husk_session_changed(self, HUSK_CHANGED_CURSOR);
}

int husk_session_live_lanes(HuskSession *self, int64_t lanes[HUSK_TRACE_MAX_LEVELS])
{
    g_autoptr(GArray) levels = husk_lane_levels_at(self->state.trace, self->state.event.id);
    HuskLanes chosen = self->state.cursor->lanes;

    husk_lanes_clamp(&chosen, levels);
    for (guint i = 0; i < levels->len; i++)
        lanes[i] = chosen.index[g_array_index(levels, HuskLaneLevel, i).level];
    return (int)levels->len;
}

void husk_session_stop_search(HuskSession *self)
{
    husk_worker_cancel(&self->searcher);
    if (g_steal_pointer(&self->state.search))
        husk_session_changed(self, HUSK_CHANGED_SEARCH);
}

void husk_session_search(HuskSession *self, const char *activity, const HuskJobType *type,
                         void *data)
{
    husk_worker_start(&self->searcher, self->state.pool, type, self, data);
    if (husk_worker_is_busy(&self->searcher)) {
        self->state.search = activity;
        husk_session_changed(self, HUSK_CHANGED_SEARCH);
    }
}

void husk_session_offer(HuskSession *self, const char *title, GArray *events)
{
    if (events->len == 1)
        husk_session_jump(self, g_array_index(events, HuskId, 0));
    else
        g_signal_emit(self, choice_signal, 0, title, events);
}

void husk_session_toggle_bookmark(HuskSession *self, HuskId event)
{
    GArray *bookmarks = self->state.bookmarks;
    guint at = 0;

    while (at < bookmarks->len && g_array_index(bookmarks, HuskId, at) < event)
        at++;
    if (at < bookmarks->len && g_array_index(bookmarks, HuskId, at) == event)
        g_array_remove_index(bookmarks, at);
    else
        g_array_insert_val(bookmarks, at, event);
    husk_session_changed(self, HUSK_CHANGED_MARKS);
}

bool husk_session_toggle_breakpoint(HuskSession *self, const HuskBreakpoint *breakpoint)
{
    bool set = husk_cursor_toggle_breakpoint(self->state.cursor, breakpoint);

    husk_session_changed(self, HUSK_CHANGED_MARKS);
    return set;
}

static void husk_session_finalize(GObject *object)
{
    HuskSession *self = HUSK_SESSION(object);

    husk_worker_cancel(&self->searcher);
    clear_state(&self->state);
    clear_state(&self->parked);
    G_OBJECT_CLASS(husk_session_parent_class)->finalize(object);
}

static void husk_session_class_init(HuskSessionClass *class)
{
    G_OBJECT_CLASS(class)->finalize = husk_session_finalize;
    changed_signal = g_signal_new("changed", HUSK_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
    notice_signal = g_signal_new("notice", HUSK_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
    g_signal_new("not-found", HUSK_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
    choice_signal = g_signal_new("choice", HUSK_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_ARRAY);
}

static void husk_session_init(HuskSession *self)
{
}
