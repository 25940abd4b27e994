/* Errors that no op raised. The trace has their kind, and an outline of the call that failed. */
#include "recorder/export/repro/read.h"

/* ---- Outlines ---- */

static bool fits(HuskScript *script, const HuskScriptValue *value, JsonObject *outline)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, value->tensor, NULL);
    JsonArray *shape = husk_json_array(outline, "shape");
    bool is_alike = onion &&
                    g_strcmp0(onion->rings->dtype, husk_json_text(outline, "dtype")) == 0 &&
                    (guint)onion->rings->ndim == json_array_get_length(shape);

    for (int i = 0; is_alike && i < onion->rings->ndim; i++)
        is_alike = onion->rings->axes[i].size ==
                   husk_json_integer(json_array_get_element(shape, (guint)i), -1);
    return is_alike;
}

static const char *outlined_tensor(HuskScript *script, HuskStatement *statement,
                                   JsonObject *outline, GQueue *tensors)
{
    const char *dtype = husk_json_text(outline, "dtype");
    const char *shape = husk_python_literal(script, husk_json_member(outline, "shape"));

    for (GList *link = tensors ? tensors->head : NULL; link; link = link->next) {
        HuskScriptValue *value = link->data;

        if (fits(script, value, outline)) {
            g_queue_delete_link(tensors, link);
            return husk_statement_take(script, statement, value);
        }
    }
    if (!dtype || g_str_equal(dtype, "float32"))
        return husk_script_text(script, "torch.ones(%s)", shape);
    return husk_script_text(script, "torch.ones(%s, dtype=%s)", shape,
                            husk_python_dtype(script, dtype));
}

static const char *outlined_items(HuskScript *script, HuskStatement *statement, JsonArray *items,
                                  JsonArray *keys, GQueue *tensors)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; items && i < json_array_get_length(items); i++) {
        g_string_append(text, i ? ", " : "");
        if (keys && i < json_array_get_length(keys))
            g_string_append_printf(
                text, "%s: ", husk_python_literal(script, json_array_get_element(keys, i)));
        g_string_append(
            text, husk_read_outline(script, statement, json_array_get_element(items, i), tensors));
    }
    return husk_script_text(script, "%s", text->str);
}

static const char *outlined_definition(HuskScript *script, HuskStatement *statement,
                                       JsonObject *outline)
{
    const char *file = husk_json_text(outline, "file");

    return husk_read_borrow(script, statement,
                            (HuskScriptBorrowing){
                                file ? husk_source_find(script->trace, file) : 0,
                                husk_json_integer(husk_json_member(outline, "line"), 1),
                                husk_json_text(outline, "function"),
                            });
}

/* husk_json_parse() has bounded the depth of this. */
const char *husk_read_outline(HuskScript *script, HuskStatement *statement, JsonNode *outline,
                              GQueue *tensors)
{
    if (!outline || !JSON_NODE_HOLDS_OBJECT(outline))
        return husk_python_literal(script, outline);

    JsonObject *object = json_node_get_object(outline);
    JsonArray *items;
    if (husk_json_array(object, "shape"))
        return outlined_tensor(script, statement, object, tensors);
    if (husk_json_text(object, "function"))
        return outlined_definition(script, statement, object);
    if ((items = husk_json_array(object, "tuple")))
        return husk_script_text(script, "(%s%s)",
                                outlined_items(script, statement, items, NULL, tensors),
                                json_array_get_length(items) == 1 ? "," : "");
    if ((items = husk_json_array(object, "list")))
        return husk_script_text(script, "[%s]",
                                outlined_items(script, statement, items, NULL, tensors));
    if ((items = husk_json_array(object, "values")))
        return husk_script_text(
            script, "{%s}",
            outlined_items(script, statement, items, husk_json_array(object, "keys"), tensors));

    const char *type = husk_json_text(object, "other");
    statement->problem =
        husk_script_text(script, "the call at %s was given a %s, which the trace does not hold",
                         husk_script_place(script, &statement->event), type ? type : "value");
    return "None";
}

/* ---- A call that was refused before its function ran ---- */

static const char *outlined_options(HuskScript *script, HuskStatement *statement)
{
    JsonObject *options = husk_json_object(script->refusal, "options");
    g_autoptr(GList) names = options ? json_object_get_members(options) : NULL;
    const char *text = "";

    for (const GList *name = names; name; name = name->next) {
        if (husk_python_is_identifier(name->data))
            text = husk_script_text(
                script, "%s, %s=%s", text, (const char *)name->data,
                husk_read_outline(script, statement, husk_json_member(options, name->data), NULL));
    }
    return text;
}

/* "grad(@0;)" for "grad(loss)", with a function `loss` that has no body. */
static const char *never_called(HuskScript *script, HuskStatement *statement)
{
    const char *described = husk_json_text(script->refusal, "function");
    g_auto(GStrv) words =
        g_strsplit(described ? described : "function", "(", HUSK_TRACE_MAX_LEVELS);
    guint n_words = g_strv_length(words);
    const char *code = "@0;";

    g_ptr_array_set_size(statement->functions, 0);
    husk_script_function(script, statement,
                         n_words ? husk_python_identifier(script, words[n_words - 1]) : NULL)
        ->is_stub = true;
    for (guint i = n_words; i-- > 1;) {
        if (husk_api_from_name(words[i - 1]) < HUSK_API_VJP)
            code = husk_script_text(script, "%s(%s)", words[i - 1], code);
    }
    return code;
}

void husk_read_refusal(HuskScript *script, HuskStatement *statement)
{
    const char *name = husk_json_text(script->refusal, "api");
    HuskApi api = husk_api_from_name(name);
    const char *options = outlined_options(script, statement);
    const char *arguments = outlined_items(
        script, statement, husk_json_array(script->refusal, "arguments"), NULL, NULL);
    HuskErrorDetails error = {0};

    statement->code = "";
    husk_event_error(script->trace, script->error, &error);
    if (api < HUSK_API_UNKNOWN) {
        const char *function = never_called(script, statement);

        statement->code =
            api < HUSK_API_VJP
                ? husk_script_text(script, "%s(%s%s)(%s)", name, function, options, arguments)
                : husk_script_text(script, "%s(%s, %s%s)", name, function, arguments, options);
    } else if (name && husk_name_is_among(name, " cond while_loop scan map ")) {
        statement->code = husk_script_text(
            script, "%s%s(%s%s)",
            strstr("cond while_loop", name) ? "torch." : "torch._higher_order_ops.", name,
            arguments, options);
    } else if (g_strcmp0(name, "pullback") == 0) {
        statement->code = husk_script_text(
            script, "%s(%s)", husk_statement_take(script, statement, husk_nest_pullback(script, 0)),
            arguments);
    } else if (g_strcmp0(name, "apply") == 0 && error.origin) {
        HuskScriptBorrowing class = {error.origin->source, error.origin->line,
                                     error.origin->function};

        statement->code = husk_script_text(script, "%s.apply(%s)",
                                           husk_read_borrow(script, statement, class), arguments);
    } else {
        statement->problem =
            husk_script_text(script, "the %s at %s was raised by Python code, not by an op",
                             statement->event.name, husk_script_place(script, &statement->event));
    }
}

/* ---- Errors about one of the function's values ---- */

/* Its results and parameters, the latest first. With @only_unused, none that an op has read. */
static void list_values(const HuskScriptFunction *function, bool only_unused, GQueue *values)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);

    for (guint i = function->statements->len; i-- > 0;) {
        const HuskStatement *statement = function->statements->pdata[i];

        for (guint k = statement->results->len; k-- > 0;) {
            if (!g_hash_table_contains(used, statement->results->pdata[k]))
                g_queue_push_tail(values, statement->results->pdata[k]);
        }
        for (guint k = 0; only_unused && k < statement->inputs->len; k++)
            g_hash_table_add(used, statement->inputs->pdata[k]);
    }
    for (guint i = 0; !only_unused && i < function->parameters->len; i++)
        g_queue_push_tail(values, function->parameters->pdata[i]);
}

static HuskScriptValue *latest_wrapper(HuskScript *script, const HuskScriptFunction *function)
{
    g_auto(GQueue) values = G_QUEUE_INIT;

    list_values(function, false, &values);
    for (const GList *link = values.head; link; link = link->next) {
        HuskScriptValue *value = link->data;
        g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, value->tensor, NULL);

        if (onion && onion->n_rings > 1)
            return value;
    }
    return NULL;
}

/* These are no ops, so only the line tells which of its kind was used. */
static const char *refused_method(HuskScript *script, const HuskEvent *error, HuskFindingKind kind)
{
    static const struct {
        HuskFindingKind kind;
        const char *written, *code;
    } methods[] = {
        {HUSK_FINDING_STORAGE_ACCESS, ".numpy(", "$0;.numpy()"},
        {HUSK_FINDING_STORAGE_ACCESS, ".tolist(", "$0;.tolist()"},
        {HUSK_FINDING_STORAGE_ACCESS, ".data_ptr(", "$0;.data_ptr()"},
        {HUSK_FINDING_STORAGE_ACCESS, "storage(", "$0;.untyped_storage()"},
        {HUSK_FINDING_STORAGE_ACCESS, ".data =", "$0;.data = $0;"},
        {HUSK_FINDING_STORAGE_ACCESS, "", "$0;.detach().numpy()"},
        {HUSK_FINDING_AUTOGRAD_INSIDE_TRANSFORM, "backward(", "$0;.backward()"},
        {HUSK_FINDING_AUTOGRAD_INSIDE_TRANSFORM, ".retain_grad(", "$0;.retain_grad()"},
        {HUSK_FINDING_AUTOGRAD_INSIDE_TRANSFORM, ".requires_grad =", "$0;.requires_grad = True"},
        {HUSK_FINDING_AUTOGRAD_INSIDE_TRANSFORM, "", "$0;.requires_grad_()"},
    };
    const HuskFrame *frame = error->frame;
    const char *line = frame ? husk_source_line(script->trace, frame->source, frame->line) : NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (methods[i].kind == kind && strstr(line ? line : "", methods[i].written))
            return methods[i].code;
    }
    return NULL;
}

/* The outline has no ids, so its tensors are told by their shapes. */
static void read_refused_result(HuskScript *script, HuskScriptFunction *function,
                                const HuskEvent *error, HuskScriptValue *culprit)
{
    HuskStatement holder = {.event = *error, .inputs = function->returns};
    g_autoptr(GPtrArray) borrowed = g_ptr_array_new_with_free_func(g_free);
    JsonObject *options = husk_json_object(script->refusal, "options");
    g_auto(GQueue) values = G_QUEUE_INIT;

    holder.borrowed = borrowed;
    list_values(function, false, &values);
    if (culprit)
        g_queue_push_head(&values, culprit);
    function->return_code =
        husk_read_outline(script, &holder, husk_json_member(script->refusal, "result"), &values);
    if (culprit && husk_json_member(options, "has_aux") && *function->return_code == '$')
        function->return_code = "($0;, $0;)"; /* the pair had been taken apart */
    husk_script_fail(script, borrowed->len ? "the function returned a function" : holder.problem);
}

/* The engine names only the result that it refused, which then stands for the others too. */
static void return_culprit(HuskScript *script, HuskScriptFunction *function,
                           HuskScriptValue *culprit)
{
    JsonObject *options = husk_json_object(script->refusal, "options");
    JsonArray *dims = husk_json_array(husk_json_object(options, "out_dims"), "tuple");
    guint count = dims ? json_array_get_length(dims) : husk_json_member(options, "has_aux") ? 2 : 1;

    g_ptr_array_add(function->returns, culprit);
    function->return_code = husk_read_pattern(script, count, "$0;");
}

/* A branch whose results were refused has no outputs. They are what it computed and left unused. */
static void read_branch_result(HuskScriptFunction *function, HuskScriptValue *culprit)
{
    g_auto(GQueue) values = G_QUEUE_INIT;

    list_values(function, true, &values);
    for (const GList *link = values.tail; link; link = link->prev)
        g_ptr_array_add(function->returns, link->data);
    if (culprit && !g_queue_find(&values, culprit))
        g_ptr_array_add(function->returns, culprit);
}

void husk_read_error(HuskScript *script, HuskScriptFunction *function, const HuskEvent *error)
{
    HuskId blamed = husk_event_operand(script->trace, error->id, HUSK_ROLE_IN, 0);
    HuskScriptValue *culprit = blamed ? husk_read_value(script, blamed) : NULL;
    HuskFindingKind kind = script->finding->kind;
    const char *method = refused_method(script, error, kind);
    const char *api = husk_json_text(script->refusal, "api");
    HuskEvent parent = {.name = ""};

    husk_event_get(script->trace, error->parent, &parent);

    bool is_by_parent = parent.kind == HUSK_EVENT_TRANSFORM && g_strcmp0(api, parent.name) == 0 &&
                        parent.frame == error->frame;
    JsonNode *result = husk_json_member(script->refusal, "result");

    /* PyTorch's grad has None for its result until the function has run. */
    if (is_by_parent && result &&
        !(JSON_NODE_HOLDS_NULL(result) && kind == HUSK_FINDING_BAD_DIMS)) {
        read_refused_result(script, function, error, culprit);
    } else if (is_by_parent && culprit &&
               (kind == HUSK_FINDING_BAD_OUTPUT || function->statements->len)) {
        return_culprit(script, function, culprit);
    } else if (parent.kind == HUSK_EVENT_SCOPE && kind >= HUSK_FINDING_BRANCH_MUTATION &&
               kind <= HUSK_FINDING_BRANCH_MISMATCH) {
        read_branch_result(function, culprit);
    } else if (method && (culprit = culprit ? culprit : latest_wrapper(script, function))) {
        HuskStatement *statement = husk_script_statement(script, function, error);

        husk_statement_take(script, statement, culprit);
        statement->code = method;
    } else if (!is_by_parent) {
        husk_read_refusal(script, husk_script_statement(script, function, error));
    }
}
