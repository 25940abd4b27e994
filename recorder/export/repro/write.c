/* Writes the statements that the slice has kept. */
#include "recorder/export/repro/write.h"

enum {
    MAX_INLINED_LENGTH = 64
};

void husk_page_line(HuskPage *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(page->out, "%*s%s\n", 4 * page->indent, "", line);
    if (*line != '#')
        g_string_append_printf(page->code, "%s\n", line);
}

void husk_page_gap(HuskPage *page)
{
    const char *ending = page->indent ? "\n\n" : "\n\n\n";

    while (page->out->len && !g_str_has_suffix(page->out->str, ending) &&
           !g_str_has_suffix(page->out->str, "):\n"))
        g_string_append_c(page->out, '\n');
    page->quoted = NULL;
}

static void quote_source(HuskPage *page, const HuskStatement *statement)
{
    HuskScript *script = page->script;
    const HuskFrame *frame = statement->event.frame, *last = page->quoted;

    if (frame && !(last && last->source == frame->source && last->line == frame->line)) {
        const char *line = script->job->options.no_source
                               ? NULL
                               : husk_source_line(script->trace, frame->source, frame->line);

        husk_page_line(page, "# at %s:%d%s%s",
                       husk_python_comment(script, husk_frame_basename(frame)), frame->line,
                       line ? ": " : "", line ? husk_python_comment(script, line) : "");
        if (line)
            g_hash_table_add(page->quoted_files, (void *)frame->source);
        page->quoted = frame;
    }
    if (statement->remark)
        husk_page_line(page, "# The cause: %s.", husk_python_comment(script, statement->remark));
}

/* ---- Holes ---- */

static void append_value(HuskPage *page, GString *out, HuskScriptValue *value, const char *after)
{
    bool stands_alone =
        (!out->len || strchr("([=", out->str[out->len - 1]) || g_str_has_suffix(out->str, ", ")) &&
        (!*after || strchr(",)]", *after));

    g_string_append_printf(out, value->is_compound && !stands_alone ? "(%s)" : "%s",
                           husk_name_value(page, value));
}

/* @statement is NULL for what a function returns. */
static const char *fill_holes(HuskPage *page, const char *code, const GPtrArray *values,
                              const HuskStatement *statement)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (const char *c = code; *c; c++) {
        bool is_hole = strchr("$@", *c) && g_ascii_isdigit(c[1]);
        char *end = NULL;
        guint64 index = is_hole ? g_ascii_strtoull(c + 1, &end, 10) : 0;

        if (is_hole && *c == '$' && index < values->len) {
            append_value(page, out, values->pdata[index], end + 1);
        } else if (is_hole && statement && index < statement->functions->len) {
            g_string_append(out, ((HuskScriptFunction *)statement->functions->pdata[index])->name);
        } else if (*c == '#' && statement) {
            g_autoptr(HuskValues) elements =
                husk_data_read(page->script, statement->literal, NULL, NULL);

            g_string_append(out, husk_data_expression(page, elements, -1));
        } else if (!is_hole) {
            g_string_append_c(out, *c);
        }
        c = is_hole ? end : c;
    }
    return husk_script_text(page->script, "%s", out->str);
}

/* "a, (b, _)", or NULL if no result is used. */
static const char *targets_of(HuskPage *page, const HuskStatement *statement)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *pattern = statement->pattern;
    bool is_used = false;
    guint next = 0;

    for (const char *c = pattern; *c; c++) {
        HuskScriptValue *result =
            *c == '_' && next < statement->results->len ? statement->results->pdata[next++] : NULL;
        bool is_named = result && (result->uses || result->wish);

        if (is_named)
            g_string_append(out, husk_name_value(page, result));
        else if (c == pattern ? *c != '(' : c[1] != '\0')
            g_string_append_c(out, *c);
        is_used |= is_named;
    }
    return is_used ? husk_script_text(page->script, "%s", out->str) : NULL;
}

/* ---- Statements and functions ---- */

static void write_statement(HuskPage *page, HuskStatement *statement)
{
    for (guint i = 0; statement->code && i < statement->functions->len; i++) {
        HuskScriptFunction *function = statement->functions->pdata[i];

        husk_write_function(page, function, function->parameters);
    }

    const char *code = statement->code
                           ? fill_holes(page, statement->code, statement->inputs, statement)
                           : husk_write_nest(page, statement);
    quote_source(page, statement);
    page->script->job->summary.events++;
    if (statement->is_inlined && strlen(code) <= MAX_INLINED_LENGTH) {
        HuskScriptValue *result = statement->results->pdata[0];

        result->name = code;
        result->is_compound = statement->is_compound;
        return;
    }

    const char *targets = targets_of(page, statement);
    if (!targets && statement->functions->len && statement->home->parent &&
        !statement->home->returns->len && !statement->home->return_code &&
        husk_statement_holds(statement, page->script->error))
        code = husk_script_text(page->script, "return %s", code); /* PyTorch may let it pass */
    if (statement->is_random)
        husk_page_line(page, "# These random numbers are not the recorded ones.");
    husk_page_line(page, "%s%s%s", targets ? targets : "", targets ? " = " : "", code);
    if (statement->is_shown)
        husk_write_shown(page, statement);
}

void husk_write_statements(HuskPage *page, HuskScriptFunction *function)
{
    int indent = page->indent;

    for (guint i = 0; i < function->statements->len && !page->script->problem; i++) {
        HuskStatement *statement = function->statements->pdata[i];
        bool is_in_other_mode = statement->event.grad_enabled != function->grad_enabled &&
                                statement->event.kind != HUSK_EVENT_ERROR;

        if (!statement->is_needed || (statement->code && !*statement->code))
            continue;
        if (is_in_other_mode && page->indent == indent)
            husk_page_line(page, "with torch.%s_grad():", function->grad_enabled ? "no" : "enable");
        page->indent = indent + is_in_other_mode;
        write_statement(page, statement);
    }
    page->indent = indent;
}

static const char *group_of(HuskPage *page, guint first, guint end)
{
    g_autoptr(GPtrArray) holes = g_ptr_array_new();

    for (guint i = first; i < end; i++)
        g_ptr_array_add(holes, (char *)husk_script_text(page->script, "$%u;", i));
    return husk_python_one_or_tuple(page->script, holes);
}

static void write_return(HuskPage *page, const HuskScriptFunction *function)
{
    guint count = function->returns->len, n_outputs = count - function->n_aux;
    const char *code = function->return_code;

    if (!code && function->n_aux)
        code = husk_script_text(page->script, "%s, %s", group_of(page, 0, n_outputs),
                                group_of(page, n_outputs, count));
    else if (!code && count)
        code = group_of(page, 0, count);
    if (code)
        husk_page_line(page, "return %s", fill_holes(page, code, function->returns, NULL));
}

static void declare_escaping(HuskPage *page, const HuskScriptFunction *function)
{
    for (guint i = 0; i < page->script->values->len; i++) {
        const HuskScriptValue *value = page->script->values->pdata[i];

        if (value->escapes && value->home == function)
            husk_page_line(page, "global %s", value->name);
    }
}

void husk_write_function(HuskPage *page, HuskScriptFunction *function, const GPtrArray *parameters)
{
    g_autoptr(GString) signature = g_string_new(function->is_stub ? "*args" : "");
    g_autoptr(GPtrArray) stores = g_ptr_array_new();

    for (guint i = 0; i < parameters->len; i++) {
        HuskScriptValue *parameter = parameters->pdata[i];
        const char *name = husk_name_value(page, parameter);

        if (parameter->escapes && parameter->home == function) { /* Python cannot make it global */
            const char *given = husk_name_fresh(page, function, name);

            g_ptr_array_add(stores, (char *)husk_script_text(page->script, "%s = %s", name, given));
            name = given;
        }
        g_string_append_printf(signature, "%s%s", i ? ", " : "", name);
    }
    husk_page_gap(page);
    husk_page_line(page, "def %s(%s):", function->name, signature->str);
    page->indent++;

    gsize start = page->code->len;
    declare_escaping(page, function);
    for (guint i = 0; i < stores->len; i++)
        husk_page_line(page, "%s", (const char *)stores->pdata[i]);
    husk_write_statements(page, function);
    write_return(page, function);
    if (page->code->len == start)
        husk_page_line(page, "pass  # the error comes before this is called");
    page->indent--;
    husk_page_gap(page);
}
