#include "gui/session.h"

#include "recorder/read/opening.h"

#define ALL_CHANGES ((HuskChanges)(2 * HUSK_CHANGED_PROGRESS - 1))
#define FOLLOW_INTERVAL_MS 500

struct _HuskSession {
    GObject parent_instance;

    HuskState state;
    /* The last whole recording, while a new one is growing that may not have reached the user's
     * place and marks yet. Dropped once the user changes those. */
    HuskState parked;
    bool reported_damage;
    HuskWorker searcher;

    guint follow_timer;
    GArray *threads; /* of HuskIdRange: how far a running recording had got at the last look */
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
    g_clear_pointer(&state->findings, husk_findings_free);
    g_clear_pointer(&state->no_findings, g_free);
}

/* A recording may have discarded the cursor's event. */
static bool read_cursor(HuskState *state)
{
    HuskId wanted = state->cursor->event;

    if (!husk_event_get(state->trace, wanted, &state->event) &&
        !(state->was_followed &&
          husk_event_next(state->trace, wanted, HUSK_FORWARDS, 0, &state->event)))
        return false;
    state->cursor->event = state->event.id;
    return true;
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
        if (!state->trace || !read_cursor(state))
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

static gboolean on_follow_timer(gpointer self)
{
    husk_session_catch_up(self);
    return G_SOURCE_CONTINUE;
}

static void follow_if_running(HuskSession *self)
{
    g_clear_handle_id(&self->follow_timer, g_source_remove);
    g_clear_pointer(&self->threads, g_array_unref);
    if (self->state.recording == HUSK_RECORDING_RUNNING) {
        self->threads = husk_trace_threads(self->state.trace);
        self->follow_timer = g_timeout_add(FOLLOW_INTERVAL_MS, on_follow_timer, self);
    }
}

/* Returns the old state, which the panes have let go of by then. */
static HuskState replace_state(HuskSession *self, HuskState state)
{
    HuskState old = self->state;

    self->state = state;
    self->reported_damage = false;
    follow_if_running(self);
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

    HuskRecordingState recording = husk_follow_state(trace);
    g_autoptr(HuskCursor) cursor = husk_cursor_new(trace);

    husk_opening_place(cursor);
    if (!cursor->event && !husk_trace_check(trace, error))
        return false;

    HuskState state = {
        .trace = g_steal_pointer(&trace),
        .pool = husk_pool_new(path),
        .cursor = g_steal_pointer(&cursor),
        .bookmarks = g_array_new(FALSE, FALSE, sizeof(HuskId)),
        .recording = recording,
        .was_followed = recording == HUSK_RECORDING_RUNNING,
    };

    bool is_reload = self->state.trace && g_str_equal(husk_trace_path(self->state.trace), path);

    if (is_reload)
        carry_over(self->parked.trace ? &self->parked : &self->state, &state);
    else
        state.lanes_unchosen = !husk_trace_meta(state.trace, "lanes");
    if (event)
        state.cursor->event = event;

    HuskState old = replace_state(self, state);

    if (!is_reload || recording == HUSK_RECORDING_COMPLETE) {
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

/* ---- Following a recording ---- */

/* The last event of the thread that @event is in, or 0. */
static HuskId end_of_thread(const GArray *threads, HuskId event)
{
    for (guint i = 0; i < threads->len; i++) {
        HuskIdRange range = g_array_index(threads, HuskIdRange, i);

        if (range.first / HUSK_TRACE_IDS_PER_THREAD == event / HUSK_TRACE_IDS_PER_THREAD)
            return range.last;
    }
    return 0;
}

/* Whether the recording has got to a place to open at: its first event, or the parked one. */
static bool has_reached_place(HuskSession *self, const GArray *threads)
{
    const HuskState *parked = &self->parked, *state = &self->state;

    if (!state->event.id)
        return threads->len > 0;
    return parked->trace && (state->recording != HUSK_RECORDING_RUNNING ||
                             (parked->cursor->event != state->cursor->event &&
                              is_same_event(parked, state, parked->cursor->event) &&
                              !husk_event_fatal_error(state->trace)));
}

/* A cursor at the end goes along with it. Returns whether there is anything new at the cursor. */
static bool carry_cursor(HuskSession *self, const GArray *threads)
{
    HuskState *state = &self->state;
    HuskId at = state->event.id, end = end_of_thread(threads, at);
    int level = state->cursor->stops.level;
    HuskEvent event;

    if (!at || self->parked.trace)
        return false;
    if (!state->search && end > at && at >= end_of_thread(self->threads, at) &&
        husk_event_next(state->trace, end + 1, HUSK_BACKWARDS, level, &event)) {
        state->cursor->event = event.id;
        return true;
    }
    if (!husk_event_get(state->trace, at, &event) || event.open != state->event.open)
        return true;
    state->event = event;
    return false;
}

void husk_session_catch_up(HuskSession *self)
{
    HuskState *state = &self->state;
    HuskChanges changes = HUSK_CHANGED_EXTENT;

    if (state->recording != HUSK_RECORDING_RUNNING)
        return;
    state->recording = husk_follow_state(state->trace);
    if (!husk_follow_refresh(state->trace) && state->recording == HUSK_RECORDING_RUNNING)
        return;

    g_autoptr(GArray) threads = husk_trace_threads(state->trace);
    g_autofree char *path = g_strdup(husk_trace_path(state->trace));

    if (has_reached_place(self, threads) && husk_session_open(self, path, 0, NULL))
        return;
    if (carry_cursor(self, threads))
        changes |= HUSK_CHANGED_CURSOR;
    g_array_unref(self->threads);
    self->threads = g_steal_pointer(&threads);
    if (state->recording != HUSK_RECORDING_RUNNING) {
        /* The old connections would keep the unfolded file on the disk. */
        husk_pool_unref(state->pool);
        state->pool = husk_pool_new(path);
        follow_if_running(self);
        changes |= HUSK_CHANGED_RECORDING;
    }
    husk_session_changed(self, changes);
}

/* ---- Moving ---- */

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

/* Also if the cursor is at its event already. */
static void go(HuskSession *self, const HuskGoal *goal)
{
    HuskState *state = &self->state;
    HuskEvent event;

    if (goal->event && !husk_event_get(state->trace, goal->event, &event)) {
        husk_session_notify(self, "That event is not in the trace");
        return;
    }
    for (int level = 1; level <= HUSK_TRACE_MAX_LEVELS; level++) {
        if (goal->lanes.index[level] >= 0)
            state->cursor->lanes.index[level] = goal->lanes.index[level];
    }
    husk_cursor_jump(state->cursor, goal->event);
    state->goal = goal;
    husk_session_changed(self, HUSK_CHANGED_CURSOR | HUSK_CHANGED_LANES);
    state->goal = NULL;
    if (goal->frame) {
        state->aside = goal->frame;
        state->aside_line = goal->line;
        husk_session_changed(self, HUSK_CHANGED_ASIDE);
    }
}

static void aim(HuskGoal *goal, HuskTrace *trace, const HuskOnion *onion, const HuskPlace *place)
{
    husk_place_choose_lanes(trace, onion, place, &goal->lanes);
    goal->tensor = onion->rings->tensor;
    for (goal->ndim = 0; goal->ndim < onion->rings->ndim; goal->ndim++)
        goal->index[goal->ndim] = place->at[onion->rings->axes[goal->ndim].physical];
}

void husk_session_go_to_place(HuskSession *self, HuskId event, const HuskPlace *place)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(self->state.trace, place->tensor, NULL);
    HuskGoal goal = {.event = event};

    husk_lanes_init(&goal.lanes, HUSK_ALL_LANES);
    if (onion)
        aim(&goal, self->state.trace, onion, place);
    go(self, &goal);
}

void husk_session_go_to_mark(HuskSession *self, const HuskFinding *finding, const HuskMark *mark)
{
    HuskState *state = &self->state;
    HuskGoal goal = {husk_opening_failing_op(state->trace, mark->event), mark->frame, mark->line,
                     .tensor = mark->tensor};
    g_autoptr(HuskOnion) result =
        husk_output_around(state->trace, mark->event, mark->element.tensor);
    guint index;

    husk_lanes_init(&goal.lanes, HUSK_ALL_LANES);
    husk_finding_choose_lanes(finding, state->trace, &goal.lanes);
    if (result) {
        HuskPlace place;
        HuskSpot spot;

        husk_spot_of(result, mark->element.index, &spot);
        husk_spot_to_core(result, &spot, place.at);
        aim(&goal, state->trace, result, &place);
    }
    go(self, &goal);
    if (g_ptr_array_find(state->findings->found, finding, &index) && index != state->finding) {
        state->finding = index;
        husk_session_changed(self, HUSK_CHANGED_PROGRESS);
    }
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
    g_clear_handle_id(&self->follow_timer, g_source_remove);
    g_clear_pointer(&self->threads, g_array_unref);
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
    g_signal_new("history", HUSK_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 1, G_TYPE_POINTER);
    choice_signal = g_signal_new("choice", HUSK_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_ARRAY);
}

static void husk_session_init(HuskSession *self)
{
}
