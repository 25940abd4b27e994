#include "gui/search.h"

#include "recorder/read/opening.h"
#include "recorder/read/provenance.h"

#define MAX_CONSUMERS 100

typedef struct Search Search;

struct Search {
    void (*find)(HuskTrace *trace, Search *search);
    void (*act)(HuskSession *session, const Search *search);

    HuskId from; /* an event, or for consumers a tensor */
    HuskStep step;
    HuskDirection direction;
    HuskStops stops;
    char *text;

    HuskId found;
    GArray *all_found;
};

static void work(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Search *search = data;

    search->find(trace, search);
}

static void finish(void *session, void *data, const GError *error)
{
    const Search *search = data;

    husk_session_stop_search(session);
    if (error)
        husk_session_notify(session, "%s", error->message);
    else
        search->act(session, search);
}

static void free_search(void *data)
{
    Search *search = data;

    g_clear_pointer(&search->stops.breakpoints, g_array_unref);
    g_clear_pointer(&search->stops.findings, g_array_unref);
    g_clear_pointer(&search->all_found, g_array_unref);
    g_free(search->text);
    g_free(search);
}

static void start(HuskSession *session, const char *activity, Search search)
{
    static const HuskJobType type = {work, finish, free_search, .patience_ms = 150};
    const HuskStops *stops = &husk_session_state(session)->cursor->stops;

    search.stops.level = stops->level;
    search.stops.breakpoints = stops->breakpoints ? g_array_copy(stops->breakpoints) : NULL;
    search.stops.findings = stops->findings ? g_array_copy(stops->findings) : NULL;
    husk_session_search(session, activity, &type, g_memdup2(&search, sizeof search));
}

static HuskId cursor_of(HuskSession *session)
{
    return husk_session_state(session)->event.id;
}

static void find_step(HuskTrace *trace, Search *search)
{
    search->found = husk_step(trace, search->from, search->step, search->direction, &search->stops);
}

static void end_run(HuskSession *session, HuskId event)
{
    const HuskFindings *findings = husk_session_state(session)->findings;
    HuskTrace *trace = husk_session_state(session)->trace;
    guint index;

    /* The mark of an error leads to the op before it, from where a run would never get on. */
    if (husk_findings_at(findings, event, &index) && husk_opening_failing_op(trace, event) == event)
        husk_session_go_to_mark(session, findings->found->pdata[index],
                                husk_finding_stop(findings->found->pdata[index]));
    else
        husk_session_jump(session, event);
}

static void take_step(HuskSession *session, const Search *search)
{
    if (!search->found)
        husk_session_notify(session, "There is no such stop %s this one",
                            search->direction == HUSK_FORWARDS ? "after" : "before");
    else if (search->step == HUSK_STEP_RUN)
        end_run(session, search->found);
    else
        husk_session_move(session, search->found);
}

void husk_search_step(HuskSession *session, HuskStep step, HuskDirection direction)
{
    const HuskState *state = husk_session_state(session);
    Search search = {find_step, take_step, state->event.id, .step = step, .direction = direction};

    if (step == HUSK_STEP_RUN || step == HUSK_STEP_LINE || state->cursor->stops.level) {
        start(session, step == HUSK_STEP_RUN ? "Running" : "Stepping", search);
    } else { /* a lookup or two */
        find_step(state->trace, &search);
        take_step(session, &search);
    }
}

static void find_text(HuskTrace *trace, Search *search)
{
    search->found =
        husk_step_find(trace, search->from, search->text, search->direction, &search->stops);
}

static void go_to_match(HuskSession *session, const Search *search)
{
    if (search->found)
        husk_session_jump(session, search->found);
    else
        g_signal_emit_by_name(session, "not-found");
}

void husk_search_text(HuskSession *session, const char *text, HuskDirection direction)
{
    start(session, "Finding",
          (Search){find_text, go_to_match, cursor_of(session), .direction = direction,
                   .text = g_strdup(text)});
}

static void find_consumers(HuskTrace *trace, Search *search)
{
    search->all_found = husk_provenance_consumers(trace, search->from, MAX_CONSUMERS);
}

static void offer_consumers(HuskSession *session, const Search *search)
{
    if (search->all_found->len == 0)
        husk_session_notify(session, "No recorded op reads this tensor");
    else if (search->all_found->len < MAX_CONSUMERS)
        husk_session_offer(session, "Ops That Read This Tensor", search->all_found);
    else
        husk_session_offer(session, "The First Ops That Read This Tensor", search->all_found);
}

void husk_search_consumers(HuskSession *session)
{
    start(session, "Finding consumers",
          (Search){find_consumers, offer_consumers, .from = husk_session_state(session)->tensor});
}

static void find_partners(HuskTrace *trace, Search *search)
{
    search->all_found = husk_provenance_partners(trace, search->from);
}

static void offer_partners(HuskSession *session, const Search *search)
{
    if (search->all_found->len == 0)
        husk_session_notify(session, "No backward node ran for this event");
    else
        husk_session_offer(session, "Backward Nodes of This Op", search->all_found);
}

void husk_search_partners(HuskSession *session)
{
    start(session, "Finding the backward node",
          (Search){find_partners, offer_partners, .from = cursor_of(session)});
}
