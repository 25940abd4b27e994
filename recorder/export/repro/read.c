/* Reads the user's calls, from the first event that the finding marks to the last. */
#include "recorder/export/repro/read.h"
#include "recorder/read/scan.h"

enum {
    MAX_STATEMENTS = 200000,
    MAX_DEPTH = 80, /* Python takes 100 levels of indentation */
    CALLS_BETWEEN_ADVANCES = 1024,
};

/* ---- Where to read ---- */

static bool is_autograd_pass(const HuskEvent *event)
{
    return event->kind == HUSK_EVENT_CALL &&
           husk_name_is_among(event->name, " backward autograd.grad ");
}

/* What happens in a backward node is shown by its forward op. */
static void mark(HuskScript *script, HuskId id)
{
    g_autoptr(GArray) path = husk_event_path(script->trace, id);

    for (guint i = 0; i < path->len; i++) {
        const HuskEvent *event = &g_array_index(path, HuskEvent, i);

        script->uses_autograd |= i == 0 && is_autograd_pass(event);
        if (event->kind == HUSK_EVENT_BACKWARD && event->partner)
            g_array_append_val(script->marked, event->partner);
        if (event->id != id)
            continue;
        g_array_append_val(script->marked, id);
        if (event->kind == HUSK_EVENT_ERROR)
            script->error = id;
        if (event->kind == HUSK_EVENT_CHECK)
            script->verdict = id;
    }
}

/* A pullback that failed, or made a NaN, needs its vjp however long ago that ran. */
static void mark_forward_of(HuskScript *script, const HuskEvent *root)
{
    if (root->kind != HUSK_EVENT_CALL || !g_str_equal(root->name, "pullback"))
        return;
    HUSK_EACH_CHILD (script->trace, root, child) {
        if (child.kind == HUSK_EVENT_BACKWARD && child.partner) {
            g_array_append_val(script->marked, child.partner);
            return;
        }
    }
}

/* A second derivative is checked in a later pass, outside the node of the call that it is about. */
static void mark_checked_call(HuskScript *script)
{
    g_auto(HuskRows) calls =
        husk_scan_calls_backwards(script->trace, (HuskIdRange){1, script->verdict});
    HuskEvent verdict, call;

    if (husk_finding_get_mark(script->finding, HUSK_MARK_SYMPTOM)->event != script->verdict ||
        !husk_event_get(script->trace, script->verdict, &verdict))
        return;
    while (husk_scan_next(&calls, &call)) {
        if (husk_event_did(&call, "custom") && g_str_equal(call.name, verdict.name)) {
            g_array_append_val(script->marked, call.id);
            return;
        }
    }
}

static bool root_of(HuskTrace *trace, HuskId id, HuskEvent *root)
{
    g_autoptr(GArray) path = husk_event_path(trace, id);

    if (path->len)
        *root = g_array_index(path, HuskEvent, 0);
    return path->len > 0;
}

/* Such as the line that allocated a module's weight. */
static bool only_made_data(const HuskMark *mark, const HuskEvent *root)
{
    return mark->role == HUSK_MARK_CONTEXT && root->kind == HUSK_EVENT_CALL &&
           !is_autograd_pass(root) && !husk_event_did(root, "custom") &&
           !g_str_equal(root->name, "pullback");
}

static bool starts_too_late(HuskScript *script, const HuskEvent *root, const HuskEvent *before)
{
    bool awaits_vjp = g_strcmp0(husk_json_text(script->refusal, "api"), "pullback") == 0 &&
                      !g_str_equal(root->name, "vjp");

    return husk_event_is_internal(root) || husk_event_is_internal(before) ||
           husk_nest_continues(script, root) || awaits_vjp ||
           (script->uses_autograd && !is_autograd_pass(before));
}

static HuskIdRange choose_window(HuskScript *script)
{
    HuskIdRange window = {G_MAXINT64, 0};
    HuskEvent root, before;

    for (guint i = 0; i < script->finding->marks->len; i++) {
        const HuskMark *each = &g_array_index(script->finding->marks, HuskMark, i);

        if (!root_of(script->trace, each->event, &root) || only_made_data(each, &root))
            continue;
        mark(script, each->event);
        mark_forward_of(script, &root);
    }
    if (script->verdict)
        mark_checked_call(script);
    for (guint i = 0; i < script->marked->len; i++) {
        window.first = MIN(window.first, g_array_index(script->marked, HuskId, i));
        window.last = MAX(window.last, g_array_index(script->marked, HuskId, i));
    }
    if (script->error)
        script->refusal = husk_json_parse(husk_trace_meta(script->trace, "refusal"));
    if (!root_of(script->trace, window.first, &root))
        return (HuskIdRange){0};
    for (int step = 0; step < MAX_STATEMENTS / 2; step++) {
        before = root;
        if (!husk_event_previous_sibling(script->trace, &before) ||
            !starts_too_late(script, &root, &before))
            break;
        root = before;
    }
    return (HuskIdRange){root.id, window.last};
}

/* ---- Reading ---- */

static void read_pullback(HuskScript *script, HuskStatement *statement)
{
    g_autoptr(GArray) seeds = husk_read_operands(script, statement->event.id, HUSK_ROLE_IN);
    g_autoptr(GPtrArray) holes = g_ptr_array_new();
    HuskId forward = 0;

    HUSK_EACH_CHILD (script->trace, &statement->event, child) {
        if ((forward = child.partner))
            break;
    }

    const char *callee =
        husk_statement_take(script, statement, husk_nest_pullback(script, forward));
    for (guint i = 0; i < seeds->len; i++) {
        HuskScriptValue *seed = husk_read_value(script, g_array_index(seeds, HuskId, i));

        g_ptr_array_add(holes, (char *)husk_statement_take(script, statement, seed));
    }
    statement->code =
        husk_script_text(script, "%s(%s)", callee, husk_python_one_or_tuple(script, holes));
    husk_read_results(script, statement);
    if (statement->results->len == 1)
        statement->pattern = "(_,)";
}

static void read_call(HuskScript *script, HuskScriptFunction *function, const HuskEvent *call)
{
    HuskStatement *statement = husk_script_statement(script, function, call);

    if (g_str_equal(call->name, "pullback"))
        read_pullback(script, statement);
    else if (!husk_read_higher_order(script, statement))
        husk_read_op(script, statement);
}

/* The engine hands a branch a copy of each operand, in which the idle lanes are harmless. */
static void read_stand_in(HuskScript *script, const HuskEvent *call)
{
    HuskId original = husk_event_operand(script->trace, call->id, HUSK_ROLE_IN, 0);
    HuskId copy = husk_event_operand(script->trace, call->id, HUSK_ROLE_OUT, 0);

    if (copy)
        g_hash_table_insert(script->bound, (void *)copy, husk_read_value(script, original));
}

static void read_event(HuskScript *script, HuskScriptFunction *function, HuskNestReader *nests,
                       const HuskEvent *event)
{
    script->reached = event->id;
    if (script->statements->len > MAX_STATEMENTS)
        husk_script_fail(script, "more than 200,000 ops lie between its cause and its symptom");
    if (!script->failure && script->statements->len % CALLS_BETWEEN_ADVANCES == 0 &&
        !husk_job_advance(script->job, script->job->fraction, &script->failure))
        husk_script_fail(script, "reading was stopped");

    if (event->kind == HUSK_EVENT_TRANSFORM) {
        husk_nest_read_level(script, nests, function, event);
    } else if (husk_event_is_internal(event) && g_str_equal(event->name, "fill_idle_lanes")) {
        read_stand_in(script, event);
    } else if (husk_event_is_internal(event)) {
        husk_nest_read_internal(script, nests, event);
    } else {
        husk_nest_finish(script, nests);
        if (event->kind == HUSK_EVENT_CALL)
            read_call(script, function, event);
        else if (event->kind == HUSK_EVENT_SCOPE && husk_event_did(event, "ran"))
            husk_read_body(script, function, event); /* a graph, which runs as its ops do */
        else if (event->id == script->error)
            husk_read_error(script, function, event);
    }
}

void husk_read_body(HuskScript *script, HuskScriptFunction *function, const HuskEvent *parent)
{
    g_auto(HuskNestReader) nests = {0};

    if (++script->depth > MAX_DEPTH)
        husk_script_fail(script, "its functions nest too deeply");
    HUSK_EACH_CHILD (script->trace, parent, child) {
        if (script->problem)
            break;
        read_event(script, function, &nests, &child);
    }
    husk_nest_finish(script, &nests);
    script->depth--;
}

void husk_script_read(HuskScript *script)
{
    HuskIdRange window = choose_window(script);
    g_auto(HuskNestReader) nests = {0};

    if (!window.first) {
        husk_script_fail(script, "it does not lie at any op");
        return;
    }

    HuskEvent rest = {.id = window.first - 1, .last = G_MAXINT64 - 1};
    HUSK_EACH_CHILD (script->trace, &rest, root) {
        if (script->problem || (root.id > window.last && !husk_event_is_internal(&root) &&
                                !husk_nest_continues(script, &root)))
            break;
        read_event(script, script->top, &nests, &root);
    }
    husk_nest_finish(script, &nests);
}
