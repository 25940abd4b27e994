/* Puts one call of a transform together from its levels, and finds the tensors that it returned. */
#include "recorder/export/repro/read.h"

/* A tensor on its way from a vmap's output to the user's code. */
typedef struct {
    HuskId tensor;
    guint root; /* which output of the vmap */
    bool is_final;
    bool is_consumed;
} Piece;

void husk_nest_reader_clear(HuskNestReader *reader)
{
    g_clear_pointer(&reader->pieces, g_array_unref);
    g_clear_pointer(&reader->leaving, g_array_unref);
    g_clear_pointer(&reader->wholes, g_hash_table_unref);
}

bool husk_nest_continues(HuskScript *script, const HuskEvent *event)
{
    HuskTransformDetails details;

    return event->kind == HUSK_EVENT_TRANSFORM && g_strcmp0(event->transform, "vmap") == 0 &&
           husk_event_transform(script->trace, event->id, &details) &&
           (details.first_lane > 0 || g_str_equal(event->name, "jacrev"));
}

static void prepare(HuskNestReader *reader)
{
    if (reader->wholes)
        return;
    reader->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    reader->leaving = g_array_new(FALSE, FALSE, sizeof(HuskLeaving));
    reader->wholes = g_hash_table_new(NULL, NULL);
}

static void add_roots(HuskScript *script, HuskNestReader *reader, const HuskEvent *event)
{
    g_autoptr(GArray) outputs = husk_read_operands(script, event->id, HUSK_ROLE_OUT);
    bool is_first = reader->pieces->len == 0;

    for (guint i = 0; is_first && i < outputs->len; i++)
        g_array_append_val(reader->pieces, ((Piece){g_array_index(outputs, HuskId, i), .root = i}));
}

static bool holds_a_mark(const HuskScript *script, const HuskEvent *event)
{
    for (guint i = 0; i < script->marked->len; i++) {
        if (husk_event_contains(event, g_array_index(script->marked, HuskId, i)))
            return true;
    }
    return false;
}

/* jacfwd runs its function in a jvp inside a vmap. */
static HuskEvent level_of_function(HuskScript *script, HuskApi api, const HuskEvent *first)
{
    if (api != HUSK_API_JACFWD && api != HUSK_API_HESSIAN)
        return *first;
    HUSK_EACH_CHILD (script->trace, first, child) {
        if (child.kind == HUSK_EVENT_TRANSFORM)
            return child;
    }
    return *first;
}

void husk_nest_read_level(HuskScript *script, HuskNestReader *reader, HuskScriptFunction *home,
                          const HuskEvent *event)
{
    HuskApi api = husk_api_from_name(event->name);

    prepare(reader);
    if (reader->statement && reader->statement->nest->api == api &&
        husk_nest_continues(script, event)) {
        reader->statement->last = event->last;
        add_roots(script, reader, event);
        if (api == HUSK_API_VMAP && holds_a_mark(script, event))
            husk_read_level(script, reader, event);
        return;
    }
    husk_nest_finish(script, reader);
    reader->statement = husk_script_statement(script, home, event);
    husk_script_nest(reader->statement, api);
    if (api == HUSK_API_UNKNOWN)
        reader->statement->problem = husk_script_text(
            script, "%s at %s cannot be written", event->name, husk_script_place(script, event));
    if (api != HUSK_API_JACREV)
        add_roots(script, reader, event);

    HuskEvent level = level_of_function(script, api, event);
    husk_read_level(script, reader, &level);
}

static Piece *piece_for(HuskNestReader *reader, HuskId tensor)
{
    for (guint i = reader->pieces->len; i-- > 0;) {
        Piece *piece = &g_array_index(reader->pieces, Piece, i);

        if (piece->tensor == tensor)
            return piece->is_final ? NULL : piece;
    }
    return NULL;
}

void husk_nest_read_internal(HuskScript *script, HuskNestReader *reader, const HuskEvent *call)
{
    g_autoptr(GArray) outputs = husk_read_operands(script, call->id, HUSK_ROLE_OUT);
    HuskId input = husk_event_operand(script->trace, call->id, HUSK_ROLE_IN, 0);
    HuskApi api = reader->statement ? reader->statement->nest->api : HUSK_API_UNKNOWN;
    bool is_jacobian = api >= HUSK_API_JACREV && api <= HUSK_API_HESSIAN;

    prepare(reader);
    for (guint i = 0; i < outputs->len; i++)
        g_hash_table_insert(reader->wholes, (void *)g_array_index(outputs, HuskId, i),
                            (void *)input);
    if (api == HUSK_API_JACREV && g_str_equal(call->name, "pullback")) { /* a chunk of one row */
        reader->statement->last = call->last;
        add_roots(script, reader, call);
    }

    Piece *source = piece_for(reader, input);
    if (!source || !(is_jacobian || (api == HUSK_API_VMAP && g_str_equal(call->name, "cat"))))
        return;

    Piece piece = {.root = source->root,
                   .is_final = husk_name_is_among(call->name, " reshape view unflatten ")};
    source->is_consumed = true;
    reader->statement->last = call->last;
    for (guint i = 0; i < outputs->len; i++) {
        piece.tensor = g_array_index(outputs, HuskId, i);
        g_array_append_val(reader->pieces, piece);
    }
}

/* ---- Results ---- */

/* The @n-th tensor that the user's code got from output @root; 0 if the run ended before. */
static HuskId final_piece(const HuskNestReader *reader, guint root, guint n)
{
    for (guint i = 0; i < reader->pieces->len; i++) {
        const Piece *piece = &g_array_index(reader->pieces, Piece, i);

        if (piece->root == root && !piece->is_consumed && n-- == 0)
            return piece->tensor;
    }
    return 0;
}

/* Adds @count results, those that left in @role as far as the run got, and returns
 * their pattern. */
static const char *add_leaving(HuskScript *script, const HuskNestReader *reader,
                               HuskLeavingRole role, guint count, const char *hint)
{
    guint next = 0;

    for (guint i = 0; i < count; i++) {
        const HuskLeaving *found = NULL;

        while (!found && next < reader->leaving->len) {
            found = &g_array_index(reader->leaving, HuskLeaving, next++);
            found = found->role == role ? found : NULL;
        }

        HuskId tensor = !found ? 0 : g_str_equal(hint, "tangent") ? found->tangent : found->outside;
        husk_read_result(script, reader->statement, tensor)->hint = hint;
    }
    return husk_read_pattern(script, count, "_");
}

static guint count_variables(const HuskNest *nest)
{
    guint count = 0;

    for (guint i = 0; i < nest->passages->len; i++)
        count += g_array_index(nest->passages, HuskPassage, i).rank >= 0;
    return count;
}

/* "grad_weight" for the results, which go round the differentiated arguments. */
static void name_derivatives(HuskScript *script, HuskStatement *statement, const char *prefix)
{
    const GArray *passages = statement->nest->passages;
    guint count = count_variables(statement->nest);

    for (guint i = 0; i < passages->len; i++) {
        const HuskPassage *passage = &g_array_index(passages, HuskPassage, i);

        for (guint r = (guint)passage->rank; r < statement->results->len; r += count) {
            const char *of = passage->inner->wish;

            ((HuskScriptValue *)statement->results->pdata[r])->hint =
                of ? husk_script_text(script, "%s_%s", prefix, of) : prefix;
        }
    }
}

static const char *add_jacobians(HuskScript *script, const HuskNestReader *reader, guint n_outputs)
{
    HuskStatement *statement = reader->statement;
    guint n_variables = count_variables(statement->nest);
    bool is_reverse = statement->nest->api == HUSK_API_JACREV;

    for (guint out = 0; out < n_outputs; out++) {
        for (guint in = 0; in < n_variables; in++)
            husk_read_result(script, statement,
                             is_reverse ? final_piece(reader, in, out)
                                        : final_piece(reader, out, in));
    }
    name_derivatives(script, statement,
                     statement->nest->api == HUSK_API_HESSIAN ? "hessian" : "jacobian");
    return husk_read_pattern(script, n_outputs, husk_read_pattern(script, n_variables, "_"));
}

static const char *add_aux(HuskScript *script, const HuskNestReader *reader, guint n_outputs,
                           guint n_aux)
{
    if (reader->statement->nest->api != HUSK_API_JACFWD)
        return add_leaving(script, reader, HUSK_LEAVES_AS_AUX, n_aux, "aux");
    for (guint i = 0; i < n_aux; i++)
        husk_read_result(script, reader->statement, final_piece(reader, n_outputs + i, 0))->hint =
            "aux";
    return husk_read_pattern(script, n_aux, "_");
}

static const char *add_results(HuskScript *script, const HuskNestReader *reader)
{
    HuskStatement *statement = reader->statement;
    const HuskScriptFunction *function = husk_statement_body(statement);
    guint n_aux = function->n_aux, n_outputs = function->returns->len - n_aux;
    HuskApi api = statement->nest->api;
    const char *first, *second = NULL;

    if (api <= HUSK_API_FUNCTIONALIZE) {
        for (guint i = 0; i < n_outputs; i++)
            husk_read_result(script, statement, final_piece(reader, i, 0))->hint =
                ((HuskScriptValue *)function->returns->pdata[i])->hint;
        return husk_read_pattern(script, n_outputs, "_");
    }
    if (api <= HUSK_API_GRAD_AND_VALUE) {
        first = add_leaving(script, reader, HUSK_LEAVES_AS_GRADIENT,
                            count_variables(statement->nest), "grad");
        name_derivatives(script, statement, "grad");
    } else if (api <= HUSK_API_HESSIAN) {
        first = add_jacobians(script, reader, n_outputs);
    } else {
        first = add_leaving(script, reader, HUSK_LEAVES_AS_OUTPUT, n_outputs, "output");
    }

    if (api == HUSK_API_GRAD_AND_VALUE || api == HUSK_API_JVP)
        second = add_leaving(script, reader, HUSK_LEAVES_AS_OUTPUT, n_outputs,
                             api == HUSK_API_JVP ? "tangent" : "value");
    if (api == HUSK_API_VJP) {
        husk_read_result(script, statement, 0)->hint = "pullback";
        second = "_";
    }

    const char *aux = n_aux ? add_aux(script, reader, n_outputs, n_aux) : NULL;
    if (second && aux)
        return husk_script_text(script,
                                api == HUSK_API_GRAD_AND_VALUE ? "(%s, (%s, %s))" : "(%s, %s, %s)",
                                first, second, aux);
    return second || aux ? husk_script_text(script, "(%s, %s)", first, second ? second : aux)
                         : first;
}

void husk_nest_finish(HuskScript *script, HuskNestReader *reader)
{
    enum {
        MAX_BLOCKS = 10000
    };
    HuskStatement *statement = reader->statement;

    if (!statement)
        return;

    const HuskScriptFunction *function = husk_statement_body(statement);
    if ((guint64)function->returns->len * count_variables(statement->nest) > MAX_BLOCKS)
        statement->problem = "a transform has too many results";
    else if (function->returns->len && !function->return_code && !statement->code)
        statement->pattern = add_results(script, reader);
    g_array_set_size(reader->pieces, 0);
    reader->statement = NULL;
}

HuskScriptValue *husk_nest_pullback(HuskScript *script, HuskId event)
{

    for (guint i = script->statements->len; i-- > 0;) {
        const HuskStatement *vjp = script->statements->pdata[i];

        if (!vjp->nest || vjp->nest->api != HUSK_API_VJP || !vjp->results->len)
            continue;

        HuskScriptValue *pullback =
            vjp->results->pdata[vjp->results->len - 1 - husk_statement_body(vjp)->n_aux];
        if (!event || husk_statement_holds(vjp, event))
            return pullback;
    }

    HuskScriptValue *unknown = husk_script_value(script, script->top, 0);
    unknown->problem = "the trace does not show which vjp a pullback came from";
    return unknown;
}
