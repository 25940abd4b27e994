/* Goes through the statements backwards, and keeps those that lead to the finding. */
#include "recorder/export/repro/python.h"

enum {
    MAX_KEPT = 5000
};

typedef struct {
    HuskScript *script;
    int64_t clock;   /* counts uses */
    int64_t effects; /* counts what an expression must not be moved across */
    int n_kept;
} Slicer;

static void slice_function(Slicer *slicer, HuskScriptFunction *function);

static void keep_running(HuskScriptFunction *function)
{
    for (; function; function = function->parent)
        function->is_needed = true;
}

static void use(Slicer *slicer, HuskScriptValue *value, const HuskScriptFunction *from,
                const HuskStatement *user)
{
    value->uses++;
    value->used_at = ++slicer->clock;
    value->user = user;
    value->effects_after = slicer->effects;
    value->memory->is_wanted = true;
    value->captures += value->home != from;
    if (!husk_function_sees(from, value)) {
        value->escapes = true;
        keep_running(value->home);
    }
    husk_script_fail(slicer->script, value->problem);
}

/* ---- Transforms ---- */

static bool leads_to_shown(const HuskScriptValue *value)
{
    const HuskStatement *maker = value->maker;

    return maker && (maker->is_shown || (maker->nest && husk_statement_body(maker)->is_needed));
}

/* A vmap returns only what is used, and at least one thing. */
static void drop_unused_results(HuskScript *script, HuskStatement *statement)
{
    GPtrArray *returns = husk_statement_body(statement)->returns;
    g_autoptr(GPtrArray) blanks = g_ptr_array_new();

    for (guint i = statement->results->len; i-- > 0;) {
        const HuskScriptValue *result = statement->results->pdata[i], *inside = returns->pdata[i];

        if (result->uses || leads_to_shown(inside) || returns->len == 1) {
            g_ptr_array_add(blanks, "_");
            continue;
        }
        g_ptr_array_remove_index(statement->results, i);
        g_ptr_array_remove_index(returns, i);
        g_array_remove_index(statement->nest->out_dims, i);
    }
    if (blanks->len)
        statement->pattern = husk_python_one_or_tuple(script, blanks);
}

/* A vmap needs one mapped argument for its size, and a derivative has all its variables. */
static void drop_unused_arguments(HuskNest *nest, int64_t since)
{
    guint n_mapped = 0;

    for (guint i = 0; i < nest->passages->len; i++)
        n_mapped += g_array_index(nest->passages, HuskPassage, i).dim != HUSK_NOT_MAPPED;
    for (guint i = nest->passages->len; i-- > 0;) {
        const HuskPassage *passage = &g_array_index(nest->passages, HuskPassage, i);
        bool is_mapped = passage->dim != HUSK_NOT_MAPPED;

        if (passage->inner->used_at > since || passage->inner->escapes || passage->rank >= 0 ||
            (is_mapped && n_mapped == 1))
            continue;
        n_mapped -= is_mapped;
        g_array_remove_index(nest->passages, i);
    }
}

static HuskStatement *only_statement(const HuskScriptFunction *function)
{
    HuskStatement *only = NULL;

    for (guint i = 0; i < function->statements->len; i++) {
        HuskStatement *statement = function->statements->pdata[i];

        if (statement->is_needed && only)
            return NULL;
        only = statement->is_needed ? statement : only;
    }
    return only;
}

static bool returns_results_of(const HuskStatement *outer, const HuskStatement *inner)
{
    const HuskScriptFunction *function = husk_statement_body(outer);
    const GArray *dims = outer->nest->out_dims;
    bool is_flat = !*inner->pattern || !strchr(inner->pattern + 1, '(');

    if (!function->returns->len)
        return !function->return_code;
    if (function->return_code || function->n_aux || function->returns->len != inner->results->len ||
        (!is_flat && outer->nest->api != HUSK_API_VMAP))
        return false;
    for (guint i = 0; i < inner->results->len; i++) {
        const HuskScriptValue *result = inner->results->pdata[i];

        if (function->returns->pdata[i] != result || result->escapes ||
            (!is_flat && i < dims->len &&
             g_array_index(dims, int, i) != g_array_index(dims, int, 0)))
            return false;
    }
    return true;
}

static const HuskPassage *passage_of(const HuskNest *nest, const HuskScriptValue *parameter)
{
    for (guint i = 0; i < nest->passages->len; i++) {
        const HuskPassage *passage = &g_array_index(nest->passages, HuskPassage, i);

        if (passage->inner == parameter && passage->inner != passage->outer)
            return passage;
    }
    return NULL;
}

/* Whether each parameter of @outer does nothing but become one argument of @inner. */
static bool hands_on_arguments(const HuskNest *outer, const HuskNest *inner)
{
    g_autoptr(GHashTable) handed = g_hash_table_new(NULL, NULL);
    guint n_parameters = 0;

    for (guint i = 0; i < inner->passages->len; i++) {
        const HuskPassage *passage = &g_array_index(inner->passages, HuskPassage, i);
        const HuskScriptValue *value = passage->outer;

        if (!passage_of(outer, value)
                ? outer->api >= HUSK_API_VJP
                : !g_hash_table_add(handed, (void *)value) || value->escapes ||
                      (value->captures && !passage->is_handed_through))
            return false;
    }
    for (guint i = 0; i < outer->passages->len; i++) {
        const HuskPassage *passage = &g_array_index(outer->passages, HuskPassage, i);

        n_parameters += passage->inner != passage->outer;
    }
    return g_hash_table_size(handed) == n_parameters;
}

/* Makes a function that only calls a transform into `vmap(grad(f))`. */
static void compose(HuskStatement *statement)
{
    HuskScriptFunction *function = husk_statement_body(statement);
    HuskStatement *inner = only_statement(function);
    HuskNest *nest = statement->nest;

    if (!inner || inner->code || inner->nest->api >= HUSK_API_VJP ||
        (inner->is_shown && nest->api != HUSK_API_VMAP) ||
        inner->event.grad_enabled != function->grad_enabled ||
        !returns_results_of(statement, inner) || !hands_on_arguments(nest, inner->nest))
        return;

    GArray *passages = g_array_new(FALSE, FALSE, sizeof(HuskPassage));
    for (guint i = 0; i < inner->nest->passages->len; i++) {
        const HuskPassage *below = &g_array_index(inner->nest->passages, HuskPassage, i);
        const HuskPassage *own = passage_of(nest, below->outer);
        HuskPassage passage =
            own ? *own
                : (HuskPassage){below->outer, below->outer, NULL, HUSK_NOT_MAPPED, .rank = -1};

        /* It is now an argument of this statement, and no longer a use inside its function. */
        below->outer->captures -= !own;
        below->outer->uses -= !own;
        passage.is_handed_through = below->is_handed_through && !own;
        g_array_append_val(passages, passage);
    }
    g_array_unref(nest->passages);
    nest->passages = passages;
    nest->inner = inner;
    if (nest->api == HUSK_API_VMAP && function->returns->len)
        statement->pattern = inner->pattern;
    for (guint i = 0; inner->is_shown && !statement->is_shown && i < statement->results->len; i++)
        ((HuskScriptValue *)statement->results->pdata[i])->uses++;
    statement->is_shown |= inner->is_shown;
}

static void slice_nest(Slicer *slicer, HuskStatement *statement)
{
    HuskNest *nest = statement->nest;
    int64_t since = slicer->clock;

    if (nest->api <= HUSK_API_FUNCTIONALIZE)
        drop_unused_results(slicer->script, statement);
    slice_function(slicer, husk_statement_body(statement));
    drop_unused_arguments(nest, since);
    compose(statement);
    slicer->effects++;
    for (guint i = 0; i < nest->passages->len; i++) {
        const HuskPassage *passage = &g_array_index(nest->passages, HuskPassage, i);

        use(slicer, passage->outer, statement->home, statement);
        if (passage->tangent)
            use(slicer, passage->tangent, statement->home, statement);
    }
}

/* ---- Statements ---- */

/* Looks no deeper than functions nest, which reading has bounded. */
static bool writes_what_is_wanted(const HuskStatement *statement)
{
    for (guint f = 0; f < statement->functions->len; f++) {
        const HuskScriptFunction *function = statement->functions->pdata[f];

        for (guint i = 0; i < function->statements->len; i++) {
            if (writes_what_is_wanted(function->statements->pdata[i]))
                return true;
        }
    }
    return statement->written && statement->written->memory->is_wanted;
}

static bool is_needed(const HuskStatement *statement)
{
    for (guint i = 0; i < statement->results->len; i++) {
        if (((HuskScriptValue *)statement->results->pdata[i])->uses)
            return true;
    }
    for (guint i = 0; i < statement->functions->len; i++) {
        if (((HuskScriptFunction *)statement->functions->pdata[i])->is_needed)
            return true;
    }
    return statement->is_needed || writes_what_is_wanted(statement);
}

static void find_names(HuskScript *script, const HuskStatement *statement)
{
    for (guint i = 0; i < statement->results->len; i++) {
        HuskScriptValue *result = statement->results->pdata[i];
        g_autofree char *name = result->tensor && statement->results->len == 1
                                    ? husk_job_tensor_name(script->job, result->tensor)
                                    : NULL;

        result->wish = husk_python_identifier(script, name);
    }
}

/* A value with no name that is used once, later in its line, needs no variable. */
static bool can_be_inlined(const Slicer *slicer, const HuskStatement *statement)
{
    const HuskScriptValue *result =
        g_str_equal(statement->pattern, "_") ? statement->results->pdata[0] : NULL;

    if (!result || result->wish || result->uses != 1 || result->captures || statement->is_shown ||
        (result->user && result->user->is_shown) || statement->functions->len ||
        result->effects_after != slicer->effects)
        return false;
    if (!result->user)
        return statement->event.grad_enabled == statement->home->grad_enabled;

    const HuskEvent *event = &statement->event, *user = &result->user->event;
    return event->frame && user->frame && event->frame->line == user->frame->line &&
           event->frame->source == user->frame->source &&
           event->grad_enabled == user->grad_enabled && result->user->code;
}

static void keep(Slicer *slicer, HuskStatement *statement)
{
    statement->is_needed = true;
    husk_script_fail(slicer->script, statement->problem);
    if (++slicer->n_kept > MAX_KEPT)
        husk_script_fail(slicer->script, "more than 5,000 ops lead to it");
    for (guint i = 0; statement->is_shown && i < statement->results->len; i++)
        use(slicer, statement->results->pdata[i], statement->home, statement);
    find_names(slicer->script, statement);
    statement->is_inlined = can_be_inlined(slicer, statement);
    if (!statement->code) {
        slice_nest(slicer, statement);
        return;
    }
    for (guint i = 0; i < statement->functions->len; i++)
        slice_function(slicer, statement->functions->pdata[i]);
    slicer->effects += statement->written || statement->functions->len ||
                       statement->event.grad_enabled != statement->home->grad_enabled;
    for (guint i = 0; i < statement->inputs->len; i++)
        use(slicer, statement->inputs->pdata[i], statement->home, statement);
}

static void slice_function(Slicer *slicer, HuskScriptFunction *function)
{
    for (guint i = 0; i < function->returns->len; i++)
        use(slicer, function->returns->pdata[i], function, NULL);
    for (guint i = function->statements->len; i-- > 0 && !slicer->script->problem;) {
        if (is_needed(function->statements->pdata[i]))
            keep(slicer, function->statements->pdata[i]);
    }
}

/* ---- Where it starts ---- */

static void add_remark(HuskScript *script, const HuskMark *mark)
{
    HuskEvent event;
    bool is_backward = husk_event_get(script->trace, mark->event, &event) &&
                       event.kind == HUSK_EVENT_BACKWARD && event.partner;
    HuskStatement *statement = husk_script_find(script, is_backward ? event.partner : mark->event);

    if (statement && mark->role == HUSK_MARK_CAUSE && statement->event.frame &&
        statement->event.frame->id == mark->frame)
        statement->remark = mark->label;
}

static HuskStatement *outermost_around(const HuskScript *script, HuskId event)
{
    for (guint i = 0; i < script->top->statements->len; i++) {
        if (husk_statement_holds(script->top->statements->pdata[i], event))
            return script->top->statements->pdata[i];
    }
    return NULL;
}

static HuskStatement *find_goal(HuskScript *script)
{
    const HuskFinding *finding = script->finding;
    HuskId cause = husk_finding_get_mark(finding, HUSK_MARK_CAUSE)->event;
    HuskId symptom = husk_finding_get_mark(finding, HUSK_MARK_SYMPTOM)->event;

    if (script->error)
        return husk_script_find(script, script->error);
    if (finding->kind == HUSK_FINDING_ZERO_GRADIENT)
        return husk_script_find(script, symptom);
    for (guint i = 0; script->uses_autograd && i < script->marked->len; i++) {
        HuskStatement *pass = outermost_around(script, g_array_index(script->marked, HuskId, i));

        if (pass && husk_statement_is_backward(pass))
            return pass;
    }

    /* Outside any transform, a NaN shows where it is made. */
    HuskStatement *maker = outermost_around(script, cause);
    if (script->verdict ||
        (finding->kind == HUSK_FINDING_NON_FINITE && maker && !maker->nest && maker->results->len))
        return maker;
    return outermost_around(script, symptom);
}

void husk_script_slice(HuskScript *script)
{
    Slicer slicer = {.script = script};

    script->goal = find_goal(script);
    if (!script->goal) {
        husk_script_fail(script, "it lies in a captured graph, or in no op of the program's own");
        return;
    }
    script->goal->is_shown = !script->error;
    for (guint i = 0; i < script->marked->len; i++) {
        HuskStatement *statement =
            husk_script_find(script, g_array_index(script->marked, HuskId, i));

        if (statement && statement->event.id <= script->goal->last) {
            statement->is_needed = true;
            keep_running(statement->home);
        }
    }
    for (guint i = 0; i < script->finding->marks->len; i++)
        add_remark(script, &g_array_index(script->finding->marks, HuskMark, i));
    slice_function(&slicer, script->top);
}
