#include "recorder/read/step.h"

#include "recorder/read/scan.h"

typedef struct {
    HuskTrace *trace;
    const HuskStops *stops;
    const char *text; /* of a find */
    HuskId finding;   /* of a run: it need look no further */
} Search;

typedef bool (*Predicate)(const Search *search, const HuskEvent *event);

static HuskId next_stop(const Search *search, HuskId id, HuskDirection direction)
{
    HuskEvent stop;

    return husk_event_next(search->trace, id, direction, search->stops->level, &stop) ? stop.id : 0;
}

static HuskId next_match(const Search *search, HuskId id, HuskDirection direction,
                         Predicate matches)
{
    g_auto(HuskRows) scan = husk_scan_start(search->trace, id, direction, search->stops->level);
    HuskEvent event;

    while (husk_scan_next(&scan, &event)) {
        if (matches(search, &event))
            return event.id;
    }
    return 0;
}

/* Moves @event to the nearest stop around it. */
static bool climb_to_stop(const Search *search, HuskEvent *event)
{
    while (husk_event_climb(search->trace, event)) {
        if (!search->stops->level || event->level == search->stops->level)
            return true;
    }
    return false;
}

/* ---- Through the tree ---- */

static HuskId step_back_over(const Search *search, const HuskEvent *from)
{
    HuskEvent event;

    if (!husk_event_next(search->trace, from->id, HUSK_BACKWARDS, search->stops->level, &event))
        return 0;

    /* That is the parent, or the last descendant of the sibling before. */
    HuskId target = event.id;
    while (!husk_event_contains(&event, from->id)) {
        target = event.id;
        if (!climb_to_stop(search, &event))
            break;
    }
    return target;
}

static HuskId step_out(const Search *search, HuskEvent event, HuskDirection direction)
{
    HuskId from = event.id;

    if (!climb_to_stop(search, &event))
        return 0;
    return direction == HUSK_FORWARDS ? next_stop(search, MAX(event.last, from), direction)
                                      : event.id;
}

/* ---- By source line ---- */

/* A generated vmap rule runs a custom function's methods under a vmap that nobody wrote. */
static bool is_generated_rule(HuskTrace *trace, const HuskEvent *transform)
{
    HuskEvent parent = *transform;

    return husk_event_climb(trace, &parent) && parent.frame == transform->frame &&
           parent.kind != HUSK_EVENT_TRANSFORM && parent.kind != HUSK_EVENT_CALL;
}

/* Whether @event stands for something that its line does, rather than for a detail of that. */
static bool is_statement(const Search *search, const HuskEvent *event)
{
    if (!event->frame)
        return false;
    if (event->kind == HUSK_EVENT_TRANSFORM)
        return !is_generated_rule(search->trace, event);
    if (event->kind == HUSK_EVENT_BACKWARD)
        return true;
    if (event->kind == HUSK_EVENT_SCOPE)
        return !search->stops->level;
    return search->stops->level ? event->kind == HUSK_EVENT_DISPATCH
                                : husk_event_is_users_call(search->trace, event);
}

static bool starts_line(const Search *search, const HuskEvent *event)
{
    HuskEvent before;

    if (!is_statement(search, event))
        return false;
    if (!husk_event_get(search->trace, next_match(search, event->id, HUSK_BACKWARDS, is_statement),
                        &before))
        return true;

    const HuskFrame *here = event->frame;
    const HuskFrame *there = before.frame;
    if (event->kind == HUSK_EVENT_SCOPE || here->source != there->source ||
        here->line != there->line || here->caller != there->caller ||
        (event->kind == HUSK_EVENT_BACKWARD) != (before.kind == HUSK_EVENT_BACKWARD))
        return true;

    /* An assignment ends its line, so the same line again is the next turn of a loop. The backward
     * pass meets the assignment first. */
    if (event->kind == HUSK_EVENT_BACKWARD)
        return here->target && event->partner != before.partner;
    return there->target && before.kind == HUSK_EVENT_CALL &&
           !husk_event_contains(&before, event->id);
}

/* ---- To a breakpoint or a name ---- */

/* An op keeps its name at each level on its way down, but counts only once. */
static bool repeats_parent(const Search *search, const HuskEvent *event)
{
    HuskEvent parent = *event;

    return husk_event_is_op(event) && event->kind != HUSK_EVENT_CALL &&
           climb_to_stop(search, &parent) && husk_event_is_op(&parent) &&
           g_str_equal(parent.name, event->name);
}

static bool hits(const Search *search, const HuskEvent *event, const HuskBreakpoint *breakpoint)
{
    if (event->traced)
        return false;
    switch (breakpoint->kind) {
    case HUSK_BREAK_AT_LINE:
        return event->frame && event->frame->source == breakpoint->source &&
               event->frame->line == breakpoint->line && starts_line(search, event);
    case HUSK_BREAK_AT_OP:
        return g_str_equal(event->name, breakpoint->name) && !repeats_parent(search, event);
    case HUSK_BREAK_AT_LEVEL:
        return event->level == breakpoint->level &&
               (event->kind == HUSK_EVENT_TRANSFORM || event->kind == HUSK_EVENT_DISPATCH);
    }
    return false;
}

static bool stops_a_run(const Search *search, const HuskEvent *event)
{
    const GArray *breakpoints = search->stops->breakpoints;

    for (guint i = 0; breakpoints && i < breakpoints->len; i++) {
        if (hits(search, event, &g_array_index(breakpoints, HuskBreakpoint, i)))
            return true;
    }
    return event->kind == HUSK_EVENT_ERROR || event->id == search->finding;
}

/* Without breakpoints only errors stop a run, and they have a table of their own. */
static HuskId next_error(HuskTrace *trace, HuskId id, HuskDirection direction)
{
    if (direction == HUSK_FORWARDS)
        return husk_rows_single(
            husk_rows(trace, "SELECT min(event) FROM error WHERE event > ?", id));
    return husk_rows_single(husk_rows(trace, "SELECT max(event) FROM error WHERE event < ?", id));
}

/* Either may be 0 for none. */
static HuskId nearer(HuskId a, HuskId b, HuskDirection direction)
{
    return !a || (b && (direction == HUSK_FORWARDS ? b < a : b > a)) ? b : a;
}

/* The level filter does not hide a finding. */
static HuskId next_finding(const Search *search, HuskId from, HuskDirection direction)
{
    const GArray *findings = search->stops->findings;
    HuskId next = 0;

    for (guint i = 0; findings && i < findings->len; i++) {
        HuskId id = g_array_index(findings, HuskId, i);

        if (direction == HUSK_FORWARDS ? id > from : id < from)
            next = nearer(next, id, direction);
    }
    return next;
}

static HuskId run(const Search *search, HuskId from, HuskDirection direction)
{
    const HuskStops *stops = search->stops;
    HuskId hit = next_finding(search, from, direction);

    if (stops->breakpoints && stops->breakpoints->len > 0) {
        Search bounded = *search;

        bounded.finding = hit;
        hit = nearer(hit, next_match(&bounded, from, direction, stops_a_run), direction);
    } else if (!stops->level) {
        hit = nearer(hit, next_error(search->trace, from, direction), direction);
    }
    if (hit || search->trace->failure)
        return hit;

    HuskId end = next_stop(search, direction == HUSK_FORWARDS ? G_MAXINT64 : 0, -direction);
    return (direction == HUSK_FORWARDS ? end > from : end < from) ? end : 0;
}

HuskId husk_step(HuskTrace *trace, HuskId from, HuskStep step, HuskDirection direction,
                 const HuskStops *stops)
{
    Search search = {.trace = trace, .stops = stops};
    HuskEvent event;

    if (!husk_event_get(trace, from, &event))
        return 0;
    switch (step) {
    case HUSK_STEP_INTO:
        return next_stop(&search, from, direction);
    case HUSK_STEP_OVER:
        return direction == HUSK_FORWARDS ? next_stop(&search, event.last, direction)
                                          : step_back_over(&search, &event);
    case HUSK_STEP_OUT:
        return step_out(&search, event, direction);
    case HUSK_STEP_LINE:
        return next_match(&search, from, direction, starts_line);
    case HUSK_STEP_RUN:
        return run(&search, from, direction);
    }
    return 0;
}

static bool is_at_place(const Search *search, const HuskEvent *event)
{
    const char *colon = strrchr(search->text, ':');
    const char *file = event->frame ? husk_frame_basename(event->frame) : NULL;
    size_t length = colon ? colon - search->text : 0;

    return colon && file && g_ascii_strtoll(colon + 1, NULL, 10) == event->frame->line &&
           (length == 0 ||
            (g_ascii_strncasecmp(file, search->text, length) == 0 && !file[length])) &&
           starts_line(search, event);
}

static bool has_variable(const Search *search, const HuskEvent *event)
{
    if (event->kind == HUSK_EVENT_WRAP) {
        g_autofree char *name = husk_event_argument(search->trace, event, "name");
        return name && strcasestr(name, search->text);
    }
    return event->kind != HUSK_EVENT_BACKWARD && event->frame && event->frame->target &&
           strcasestr(event->frame->target, search->text) && is_statement(search, event);
}

static bool is_in_module(const Search *search, const HuskEvent *event)
{
    return event->frame && event->frame->module && strcasestr(event->frame->module, search->text) &&
           is_statement(search, event);
}

static bool is_found(const Search *search, const HuskEvent *event)
{
    return (strcasestr(event->name, search->text) && !repeats_parent(search, event)) ||
           has_variable(search, event) || is_in_module(search, event) || is_at_place(search, event);
}

HuskId husk_step_find(HuskTrace *trace, HuskId from, const char *text, HuskDirection direction,
                      const HuskStops *stops)
{
    Search search = {.trace = trace, .stops = stops, .text = text};

    return *text ? next_match(&search, from, direction, is_found) : 0;
}
