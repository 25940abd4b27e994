/* Calls that take functions. Branches and loops are written from their ops; a custom function and a
 * score_mod have to come from the source. */
#include "recorder/export/repro/read.h"
#include "recorder/read/scan.h"

const char *husk_read_borrow(HuskScript *script, HuskStatement *statement,
                             HuskScriptBorrowing wanted)
{
    if (!wanted.name || !husk_python_is_identifier(wanted.name)) {
        statement->problem = husk_script_text(
            script, "the call at %s takes %s, which cannot be copied from the source",
            husk_script_place(script, &statement->event), wanted.name ? wanted.name : "a function");
        return "None";
    }
    wanted.name = husk_script_text(script, "%s", wanted.name);
    g_ptr_array_add(statement->borrowed, g_memdup2(&wanted, sizeof wanted));
    return wanted.name;
}

static const char *take_input(HuskScript *script, HuskStatement *statement, int position)
{
    HuskId tensor = husk_event_operand(script->trace, statement->event.id, HUSK_ROLE_IN, position);

    return husk_statement_take(script, statement, husk_read_value(script, tensor));
}

/* The first scope called @name that belongs to @call, rather than to an op in another scope. */
static bool find_scope(HuskTrace *trace, const HuskEvent *call, const char *name, HuskEvent *scope)
{
    HuskId after = call->id;

    while (husk_event_next(trace, after, HUSK_FORWARDS, 0, scope) && scope->id <= call->last) {
        bool is_scope = scope->kind == HUSK_EVENT_SCOPE && !g_str_equal(scope->name, "decomposed");

        if (is_scope && g_str_equal(scope->name, name))
            return true;
        after = is_scope ? MAX(scope->id, scope->last) : scope->id;
    }
    return false;
}

/* The outermost frame of the user's code that ran in @inside and was called for @call. */
static const HuskFrame *frame_within(HuskTrace *trace, const HuskEvent *inside,
                                     const HuskEvent *call)
{
    HuskEvent event = *inside;

    do {
        const HuskFrame *frame = event.frame, *caller;

        if (!frame || !call->frame || g_str_equal(frame->function, call->frame->function))
            continue;
        while ((caller = husk_frame_get(trace, frame->caller)) &&
               !g_str_equal(caller->function, call->frame->function))
            frame = caller;
        return frame;
    } while (husk_event_next(trace, event.id, HUSK_FORWARDS, 0, &event) &&
             event.id <= inside->last);
    return NULL;
}

/* ---- Custom functions ---- */

static void read_custom(HuskScript *script, HuskStatement *statement)
{
    const HuskEvent *call = &statement->event;
    g_autoptr(GArray) inputs = husk_read_operands(script, call->id, HUSK_ROLE_IN);
    g_autoptr(JsonObject) arguments = husk_json_of_event(script->trace, call);
    JsonArray *given = husk_json_array(arguments, "given");
    const HuskFrame *frame = frame_within(script->trace, call, call);
    g_autoptr(GString) holes = g_string_new(NULL);
    g_auto(GQueue) tensors = G_QUEUE_INIT;
    HuskErrorDetails error;

    if (!frame && husk_event_contains(call, script->error) &&
        husk_event_error(script->trace, script->error, &error))
        frame = error.origin;
    frame = frame ? frame : call->frame;
    for (guint i = 0; i < inputs->len; i++) {
        if (g_array_index(inputs, HuskId, i))
            g_queue_push_tail(&tensors, husk_read_value(script, g_array_index(inputs, HuskId, i)));
    }
    for (guint i = 0; given ? i < json_array_get_length(given) : tensors.length > 0; i++)
        g_string_append_printf(
            holes, "%s%s", i ? ", " : "",
            given ? husk_read_outline(script, statement, json_array_get_element(given, i), &tensors)
                  : husk_statement_take(script, statement, g_queue_pop_head(&tensors)));

    HuskScriptBorrowing class = {frame ? frame->source : 0, frame ? frame->line : 0, call->name};
    statement->code = husk_script_text(script, "%s.apply(%s)",
                                       husk_read_borrow(script, statement, class), holes->str);
    husk_read_results(script, statement);
}

/* ---- Attention ---- */

/* NULL if the call has no such function of the user's. */
static const char *borrow_mod(HuskScript *script, HuskStatement *statement, const char *role)
{
    HuskEvent scope;
    const HuskFrame *frame = find_scope(script->trace, &statement->event, role, &scope)
                                 ? frame_within(script->trace, &scope, &statement->event)
                                 : NULL;

    if (!frame)
        return NULL;
    return husk_read_borrow(script, statement,
                            (HuskScriptBorrowing){frame->source, frame->line, frame->function});
}

static void read_attention(HuskScript *script, HuskStatement *statement)
{
    g_autoptr(GString) code = g_string_new("flex_attention($0;, $1;, $2;");
    g_autoptr(GArray) outputs = husk_read_operands(script, statement->event.id, HUSK_ROLE_OUT);
    const char *score_mod = borrow_mod(script, statement, "score_mod");
    const char *mask_mod = borrow_mod(script, statement, "mask_mod");

    for (int i = 0; i < 3; i++)
        take_input(script, statement, i);

    const HuskScriptValue *query = statement->inputs->pdata[0], *key = statement->inputs->pdata[1];
    g_autoptr(HuskOnion) queries = husk_onion_read(script->trace, query->tensor, NULL);
    g_autoptr(HuskOnion) keys = husk_onion_read(script->trace, key->tensor, NULL);
    bool has_heads = queries && keys && queries->rings->ndim == 4 && keys->rings->ndim == 4;

    if (score_mod)
        g_string_append_printf(code, ", score_mod=%s", score_mod);
    if (mask_mod && has_heads) {
        const HuskAxis *axes = queries->rings->axes;

        g_string_append_printf(
            code,
            ", block_mask=create_block_mask(%s, %" G_GINT64_FORMAT ", %" G_GINT64_FORMAT
            ", %" G_GINT64_FORMAT ", %" G_GINT64_FORMAT ", device=\"cpu\")",
            mask_mod, axes[0].size, axes[1].size, axes[2].size, keys->rings->axes[2].size);
    }
    if (has_heads && queries->rings->axes[1].size != keys->rings->axes[1].size)
        g_string_append(code, ", enable_gqa=True");
    statement->code = husk_script_text(script, "%s)", code->str);
    if (outputs->len) {
        husk_read_result(script, statement, g_array_index(outputs, HuskId, 0));
        statement->pattern = "_";
    }
}

/* Only its failure is of interest, and that does not depend on the sizes, which are
 * not recorded. */
static void read_block_mask(HuskScript *script, HuskStatement *statement)
{
    const char *mask_mod = borrow_mod(script, statement, "mask_mod");

    statement->code = husk_script_text(script, "create_block_mask(%s, 1, 1, 8, 8, device=\"cpu\")",
                                       mask_mod ? mask_mod : "None");
    if (!mask_mod)
        statement->problem = "the trace does not show the mask_mod of create_block_mask";
}

/* ---- Control flow ---- */

/* The first @count of @operands become parameters, and the function closes over the others. */
static void read_scope(HuskScript *script, HuskStatement *statement, const HuskEvent *scope,
                       const GPtrArray *operands, guint count)
{
    g_autoptr(GArray) inputs = husk_read_operands(script, scope->id, HUSK_ROLE_IN);
    g_autoptr(GArray) outputs = husk_read_operands(script, scope->id, HUSK_ROLE_OUT);
    g_autoptr(GPtrArray) shadowed = g_ptr_array_new();
    g_autofree char *name = husk_event_argument(script->trace, scope, "function");
    const char *wish = husk_python_identifier(script, name ? name : scope->name);
    HuskScriptFunction *function = husk_script_function(script, statement, wish);

    if (husk_event_did(scope, "masked") && inputs->len)
        g_array_remove_index(inputs, 0);
    g_array_set_size(inputs, operands->len);
    for (guint i = 0; i < operands->len; i++) {
        HuskId tensor = g_array_index(inputs, HuskId, i);

        g_ptr_array_add(shadowed, g_hash_table_lookup(script->bound, (void *)tensor));
        if (i < count)
            husk_read_parameter(script, function, tensor, operands->pdata[i]);
        else if (tensor)
            g_hash_table_insert(script->bound, (void *)tensor, operands->pdata[i]);
    }
    husk_read_body(script, function, scope);
    for (guint i = 0; i < outputs->len; i++)
        g_ptr_array_add(function->returns,
                        husk_read_value(script, g_array_index(outputs, HuskId, i)));
    for (guint i = operands->len; i-- > 0;)
        g_hash_table_insert(script->bound, (void *)g_array_index(inputs, HuskId, i),
                            shadowed->pdata[i]);

    /* The engine stops at a write that PyTorch objects to only once the function has returned. */
    const GPtrArray *statements = function->statements;
    const HuskStatement *last = statements->len ? statements->pdata[statements->len - 1] : NULL;
    if (!function->returns->len && last && last->written) {
        g_ptr_array_add(function->returns, last->written);
        function->return_code = "$0;.clone()";
    }
    if (statements->len)
        function->grad_enabled = ((HuskStatement *)statements->pdata[0])->event.grad_enabled;
}

static GPtrArray *read_operands_from(HuskScript *script, const HuskEvent *call, guint first)
{
    g_autoptr(GArray) inputs = husk_read_operands(script, call->id, HUSK_ROLE_IN);
    GPtrArray *operands = g_ptr_array_new();

    for (guint i = first; i < inputs->len; i++)
        g_ptr_array_add(operands, husk_read_value(script, g_array_index(inputs, HuskId, i)));
    return operands;
}

static const char *take_tuple(HuskScript *script, HuskStatement *statement,
                              const GPtrArray *operands, guint count)
{
    g_autoptr(GPtrArray) holes = g_ptr_array_new();

    for (guint i = 0; i < count; i++)
        g_ptr_array_add(holes, (char *)husk_statement_take(script, statement, operands->pdata[i]));
    return husk_python_tuple(script, holes);
}

/* A branch that the trace does not show is replaced by the other, which is the one that matters. */
static bool read_cond(HuskScript *script, HuskStatement *statement)
{
    static const char *const branches[] = {"true_fn", "false_fn"};
    g_autoptr(GPtrArray) operands = read_operands_from(script, &statement->event, 1);
    bool has_tensor = husk_event_operand(script->trace, statement->event.id, HUSK_ROLE_IN, 0);
    HuskEvent scope;

    for (size_t i = 0; i < G_N_ELEMENTS(branches); i++) {
        if (find_scope(script->trace, &statement->event, branches[i], &scope))
            read_scope(script, statement, &scope, operands, operands->len);
    }

    const char *predicate = has_tensor ? take_input(script, statement, 0) : "True";
    statement->code = husk_script_text(script, "torch.cond(%s, @0;, @%d;, %s)", predicate,
                                       statement->functions->len > 1,
                                       take_tuple(script, statement, operands, operands->len));
    husk_read_results(script, statement);
    return statement->functions->len > 0;
}

/* Every iteration has the ops of the first. */
static bool read_while_loop(HuskScript *script, HuskStatement *statement)
{
    g_autoptr(GPtrArray) operands = read_operands_from(script, &statement->event, 0);
    HuskEvent test, body;

    if (!find_scope(script->trace, &statement->event, "cond_fn", &test) ||
        !find_scope(script->trace, &statement->event, "body_fn", &body))
        return false;

    /* PyTorch hands the functions what they close over, after the carried values. */
    g_autoptr(GArray) carried = husk_read_operands(script, body.id, HUSK_ROLE_OUT);
    guint count = script->is_from_pytorch ? MIN(carried->len, operands->len) : operands->len;
    read_scope(script, statement, &test, operands, count);
    read_scope(script, statement, &body, operands, count);
    if (husk_statement_body(statement)->returns->len == 1)
        husk_statement_body(statement)->return_code = "($0;,)";
    statement->code = husk_script_text(script, "torch.while_loop(@0;, @1;, %s)",
                                       take_tuple(script, statement, operands, count));
    husk_read_results(script, statement);
    if (statement->results->len == 1)
        statement->pattern = "(_,)";
    return true;
}

bool husk_read_higher_order(HuskScript *script, HuskStatement *statement)
{
    const HuskEvent *call = &statement->event;
    bool is_written = true;

    if (husk_event_did(call, "custom"))
        read_custom(script, statement);
    else if (g_str_equal(call->name, "flex_attention"))
        read_attention(script, statement);
    else if (g_str_equal(call->name, "create_block_mask"))
        read_block_mask(script, statement);
    else if (g_str_equal(call->name, "cond"))
        is_written = read_cond(script, statement);
    else if (g_str_equal(call->name, "while_loop"))
        is_written = read_while_loop(script, statement);
    else if (husk_name_is_among(call->name, " scan map associative_scan "))
        is_written = false;
    else
        return false;

    if (!is_written) {
        statement->code = "";
        statement->problem = husk_script_text(script, "the %s at %s cannot be written", call->name,
                                              husk_script_place(script, call));
        if (!statement->results->len)
            husk_read_results(script, statement);
    }
    return true;
}
