#include "recorder/export/repro/script.h"

static const char *const api_names[] = {
    "vmap", "functionalize", "grad", "grad_and_value", "jacrev", "jacfwd", "hessian", "vjp", "jvp",
};

const char *husk_api_name(HuskApi api)
{
    return api < HUSK_API_UNKNOWN ? api_names[api] : "a transform";
}

HuskApi husk_api_from_name(const char *name)
{
    HuskApi api = 0;

    while (api < HUSK_API_UNKNOWN && g_strcmp0(api_names[api], name) != 0)
        api++;
    return api;
}

static void free_value(void *data)
{
    HuskScriptValue *value = data;

    g_clear_pointer(&value->picks, g_array_unref);
    g_free(value);
}

static void free_function(void *data)
{
    HuskScriptFunction *function = data;

    g_ptr_array_unref(function->parameters);
    g_ptr_array_unref(function->statements);
    g_ptr_array_unref(function->returns);
    g_hash_table_unref(function->local_names);
    g_free(function);
}

static void free_statement(void *data)
{
    HuskStatement *statement = data;

    if (statement->nest) {
        g_array_unref(statement->nest->passages);
        g_array_unref(statement->nest->out_dims);
    }
    g_ptr_array_unref(statement->inputs);
    g_ptr_array_unref(statement->results);
    g_ptr_array_unref(statement->functions);
    g_ptr_array_unref(statement->borrowed);
    g_free(statement->nest);
    g_free(statement);
}

HuskScript *husk_script_new(HuskExportJob *job, const HuskFinding *finding)
{
    HuskScript *script = g_new(HuskScript, 1);

    *script = (HuskScript){
        .job = job,
        .trace = job->trace,
        .finding = finding,
        .is_from_pytorch = g_strcmp0(husk_trace_meta(job->trace, "recorder"), "pytorch") == 0,
        .marked = g_array_new(FALSE, FALSE, sizeof(HuskId)),
        .values = g_ptr_array_new_with_free_func(free_value),
        .statements = g_ptr_array_new_with_free_func(free_statement),
        .functions = g_ptr_array_new_with_free_func(free_function),
        .bound = g_hash_table_new(NULL, NULL),
        .texts = g_string_chunk_new(4096),
    };
    script->top = husk_script_function(script, NULL, NULL);
    return script;
}

void husk_script_free(HuskScript *script)
{
    g_clear_pointer(&script->refusal, json_object_unref);
    g_clear_error(&script->failure);
    g_array_unref(script->marked);
    g_ptr_array_unref(script->values);
    g_ptr_array_unref(script->statements);
    g_ptr_array_unref(script->functions);
    g_hash_table_unref(script->bound);
    g_string_chunk_free(script->texts);
    g_free(script);
}

const char *husk_script_text(HuskScript *script, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(script->texts, text);
}

HuskScriptValue *husk_script_value(HuskScript *script, HuskScriptFunction *home, HuskId tensor)
{
    HuskScriptValue *value = g_new(HuskScriptValue, 1);

    *value = (HuskScriptValue){.tensor = tensor, .home = home, .memory = value};
    g_ptr_array_add(script->values, value);
    return value;
}

HuskScriptFunction *husk_script_function(HuskScript *script, HuskStatement *owner, const char *wish)
{
    HuskScriptFunction *function = g_new(HuskScriptFunction, 1);

    *function = (HuskScriptFunction){
        .wish = wish,
        .parent = owner ? owner->home : NULL,
        .parameters = g_ptr_array_new(),
        .statements = g_ptr_array_new(),
        .returns = g_ptr_array_new(),
        .grad_enabled = !owner || owner->event.grad_enabled,
        .local_names = g_hash_table_new(g_str_hash, g_str_equal),
    };
    g_ptr_array_add(script->functions, function);
    if (owner)
        g_ptr_array_add(owner->functions, function);
    return function;
}

HuskStatement *husk_script_statement(HuskScript *script, HuskScriptFunction *home,
                                     const HuskEvent *event)
{
    HuskStatement *statement = g_new(HuskStatement, 1);

    *statement = (HuskStatement){
        .event = *event,
        .last = event->last,
        .home = home,
        .pattern = "",
        .inputs = g_ptr_array_new(),
        .results = g_ptr_array_new(),
        .functions = g_ptr_array_new(),
        .borrowed = g_ptr_array_new_with_free_func(g_free),
    };
    g_ptr_array_add(script->statements, statement);
    g_ptr_array_add(home->statements, statement);
    return statement;
}

HuskNest *husk_script_nest(HuskStatement *statement, HuskApi api)
{
    statement->nest = g_new(HuskNest, 1);
    *statement->nest = (HuskNest){
        .api = api,
        .passages = g_array_new(FALSE, FALSE, sizeof(HuskPassage)),
        .out_dims = g_array_new(FALSE, FALSE, sizeof(int)),
        .options = "",
    };
    return statement->nest;
}

void husk_script_fail(HuskScript *script, const char *problem)
{
    script->problem = script->problem ? script->problem : problem;
}

const char *husk_script_place(HuskScript *script, const HuskEvent *event)
{
    if (!event->frame)
        return husk_script_text(script, "event %" G_GINT64_FORMAT, event->id);
    return husk_script_text(script, "%s:%d", husk_frame_basename(event->frame), event->frame->line);
}

bool husk_statement_holds(const HuskStatement *statement, HuskId event)
{
    return event >= statement->event.id && event <= statement->last;
}

HuskStatement *husk_script_find(const HuskScript *script, HuskId event)
{
    for (guint i = script->statements->len; i-- > 0;) {
        if (husk_statement_holds(script->statements->pdata[i], event))
            return script->statements->pdata[i];
    }
    return NULL;
}

bool husk_statement_is_backward(const HuskStatement *statement)
{
    return g_str_equal(statement->event.name, "backward") ||
           g_str_equal(statement->event.name, "autograd.grad");
}

HuskScriptFunction *husk_statement_body(const HuskStatement *statement)
{
    return statement->functions->pdata[statement->functions->len - 1];
}

const char *husk_statement_take(HuskScript *script, HuskStatement *statement,
                                HuskScriptValue *value)
{
    g_ptr_array_add(statement->inputs, value);
    return husk_script_text(script, "$%u;", statement->inputs->len - 1);
}

bool husk_function_sees(const HuskScriptFunction *function, const HuskScriptValue *value)
{
    while (function && function != value->home)
        function = function->parent;
    return function != NULL;
}
