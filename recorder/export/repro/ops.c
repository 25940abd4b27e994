/* Turns one call of an op into a statement. */
#include "recorder/export/repro/read.h"
#include "recorder/export/repro/spellings.h"

typedef struct {
    HuskScript *script;
    HuskStatement *statement;
    const char *name;
    GArray *inputs;        /* of HuskId */
    JsonObject *arguments; /* those that are still to be written */
    GString *code;
} Op;

/* ---- Filling in a template ---- */

static const char *input_at(const Op *op, guint position)
{
    HuskId tensor = position < op->inputs->len ? g_array_index(op->inputs, HuskId, position) : 0;

    return tensor
               ? husk_statement_take(op->script, op->statement, husk_read_value(op->script, tensor))
               : NULL;
}

static const char *take_argument(const Op *op, const char *name)
{
    JsonNode *node = husk_json_member(op->arguments, name);
    JsonArray *items = husk_json_array(op->arguments, name);
    const char *text = husk_json_text(op->arguments, name), *code;

    if (!node)
        return NULL;
    if (items && json_array_get_length(items) == 1 && g_str_equal(name, "dim"))
        node = json_array_get_element(items, 0); /* many ops take only one */
    code = text && g_str_equal(name, "dtype") ? husk_python_dtype(op->script, text)
                                              : husk_python_literal(op->script, node);
    if (*code == '"' && husk_name_is_among(name, " self other exponent value fill_value alpha "))
        op->statement->problem = "an op on a complex Python number cannot be written";
    json_object_remove_member(op->arguments, name);
    return code;
}

static void append_item(const Op *op, const char *item)
{
    bool is_first =
        strchr("([", op->code->str[op->code->len - 1]) || g_str_has_suffix(op->code->str, ", ");

    g_string_append_printf(op->code, "%s%s", is_first ? "" : ", ", item);
}

static void append_inputs(const Op *op, guint first, guint end, const char *gap)
{
    for (guint i = first; i < end; i++) {
        const char *input = input_at(op, i);

        append_item(op, input ? input : gap);
    }
}

static void append_all_inputs(const Op *op)
{
    const char *first = input_at(op, 0);

    first = first ? first : take_argument(op, "self");
    if (first || op->inputs->len)
        append_item(op, first ? first : "None");
    append_inputs(op, 1, op->inputs->len, "None");
}

static void append_keywords(const Op *op)
{
    g_autoptr(GList) borrowed = json_object_get_members(op->arguments);

    for (const GList *link = borrowed; link; link = link->next) {
        const char *name = husk_script_text(op->script, "%s", (const char *)link->data);
        const char *value = take_argument(op, name);

        if (husk_python_is_identifier(name) && !husk_python_is_keyword(name))
            append_item(op, husk_script_text(op->script, "%s=%s", name, value));
        else
            append_item(op, husk_script_text(op->script, "**{%s: %s}",
                                             husk_python_string(op->script, name), value));
    }
}

static void append_choice(const Op *op, const char *choices, const char *after)
{
    g_auto(GStrv) each = g_strsplit(choices, "|", -1);
    const char *code = NULL;

    for (char **choice = each; *choice && !code; choice++) {
        code = **choice == '='             ? *choice + 1
               : g_ascii_isdigit(**choice) ? input_at(op, (guint)(**choice - '0'))
                                           : take_argument(op, *choice);
    }

    bool binds_wrongly = code && *code == '-' && g_str_has_prefix(after, " **");
    g_string_append_printf(op->code, binds_wrongly ? "(%s)" : "%s", code ? code : "None");
}

static void append_field(const Op *op, const char *field, const char *after)
{
    guint first = (guint)(*field - '0'), count = op->inputs->len;

    if (g_str_equal(field, "name"))
        g_string_append(op->code, op->name);
    else if (g_str_equal(field, "tail"))
        g_string_append(op->code, strchr(op->name, '_') + 1);
    else if (g_str_equal(field, "..."))
        append_all_inputs(op);
    else if (g_str_equal(field, "*"))
        append_keywords(op);
    else if (g_str_equal(field, "last"))
        g_string_append(op->code, count ? input_at(op, count - 1) : "None");
    else if (g_ascii_isdigit(*field) && field[1] && strchr("+-:", field[1]))
        append_inputs(op, first, field[1] == '-' && count ? count - 1 : count,
                      field[1] == ':' ? ":" : "None");
    else
        append_choice(op, field, after);
}

static const char *fill(const Op *op, const char *template)
{
    for (const char *c = template; *c; c++) {
        const char *end = *c == '{' ? strchr(c, '}') : NULL;
        g_autofree char *field = end ? g_strndup(c + 1, (gsize)(end - c - 1)) : NULL;

        if (field)
            append_field(op, field, end + 1);
        else
            g_string_append_c(op->code, *c);
        c = end ? end : c;
    }
    return husk_script_text(op->script, "%s", op->code->str);
}

/* ---- Choosing a template ---- */

static void drop_if(const Op *op, const char *name, const char *value)
{
    JsonNode *node = husk_json_member(op->arguments, name);

    if (node && g_str_equal(husk_python_literal(op->script, node), value))
        json_object_remove_member(op->arguments, name);
}

/* Some overloads of PyTorch's lack an argument that the engine always records. */
static void drop_defaults(const Op *op)
{
    drop_if(op, "keepdim", "False");
    drop_if(op, "accumulate", "False");
    drop_if(op, "unbiased", "True");
    if (!g_str_has_prefix(op->name, "celu") && !g_str_has_prefix(op->name, "elu"))
        drop_if(op, "alpha", "1");
}

/* The default dtype may have been another. */
static void keep_dtype(const Op *op, HuskId output)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(op->script->trace, output, NULL);

    if (!op->inputs->len && onion && g_str_equal(onion->rings->dtype, "float64"))
        json_object_set_string_member(op->arguments, "dtype", "float64");
}

/* "{0}[:, 1:3]", for a dimension near the front; else NULL. */
static const char *subscript(const Op *op)
{
    static const char *const leads[] = {"", ":, ", ":, :, ", ":, :, :, "};
    int dim = husk_json_integer(husk_json_member(op->arguments, "dim"), -1);

    if (dim < 0 || dim >= (int)G_N_ELEMENTS(leads))
        return NULL;
    if (g_str_equal(op->name, "select"))
        return husk_script_text(op->script, "{0}[%s{index}]", leads[dim]);
    drop_if(op, "start", "0");
    drop_if(op, "end", "9223372036854775807");
    drop_if(op, "step", "1");
    return husk_script_text(op->script, "{0}[%s{start|=}:{end|=}%s]", leads[dim],
                            husk_json_member(op->arguments, "step") ? ":{step}" : "");
}

static const char *choose_template(const Op *op)
{
    guint n_operands = json_object_get_size(op->arguments);
    const char *template = NULL;

    for (guint i = 0; i < op->inputs->len; i++)
        n_operands += g_array_index(op->inputs, HuskId, i) != 0;
    if (n_operands <= 2 && (template = husk_op_operator(op->name))) {
        op->statement->is_compound = true;
        return template;
    }
    if (husk_name_is_among(op->name, " select slice ") && (template = subscript(op)))
        return template;
    if (g_str_equal(op->name, "where") && n_operands == 1)
        return "torch.where({0})";
    if (!husk_python_is_identifier(op->name) && !g_str_equal(op->name, "autograd.grad"))
        return NULL;
    return husk_op_spelling(op->name, op->script->is_from_pytorch);
}

/* ---- Tensors that are given by their elements ---- */

static bool is_draw(const char *name)
{
    return g_str_has_prefix(name, "rand") ||
           husk_name_is_among(name, " bernoulli bernoulli_ cauchy_ exponential_ geometric_"
                                    " log_normal_ multinomial normal normal_ poisson uniform_ ");
}

static HuskStatement *statement_before(const HuskStatement *statement, guint steps)
{
    const GPtrArray *all = statement->home->statements;

    return steps < all->len ? all->pdata[all->len - 1 - steps] : NULL;
}

/* torch.tensor([x, y]) asks each tensor for its number, which is how it cuts their derivatives. */
static bool gather_items(HuskScript *script, HuskStatement *statement, const HuskRing *made)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    const HuskStatement *before;

    for (guint i = 1;
         (before = statement_before(statement, i)) && before->event.frame == statement->event.frame;
         i++) {
        if (g_str_equal(before->event.name, "item") && before->inputs->len)
            g_ptr_array_insert(items, 0, (void *)before);
        else if (!g_str_equal(before->event.name, "to"))
            break;
    }
    if (made->ndim != 1 || !items->len || made->axes->size != items->len)
        return false;

    g_autoptr(GString) holes = g_string_new(NULL);
    for (guint i = 0; i < items->len; i++) {
        HuskStatement *item = items->pdata[i];

        g_string_append_printf(holes, "%s%s", i ? ", " : "",
                               husk_statement_take(script, statement, item->inputs->pdata[0]));
        item->code = "";
        statement->event.id = MIN(statement->event.id, item->event.id);
    }
    statement->code = husk_script_text(script, "torch.tensor([%s], dtype=%s)", holes->str,
                                       husk_python_dtype(script, made->dtype));
    return true;
}

static void read_literal(HuskScript *script, HuskStatement *statement, HuskId made)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(script->trace, made, NULL);

    if (!onion || !gather_items(script, statement, onion->rings)) {
        statement->code = "#";
        statement->literal = made;
    }
    g_hash_table_remove(script->bound, (void *)made);
    husk_read_result(script, statement, made);
    statement->pattern = "_";
}

/* In PyTorch, torch.tensor() ends with a detach_, and only that has seen the elements. */
static bool ends_literal(HuskScript *script, HuskStatement *statement, HuskId made)
{
    HuskStatement *literal = statement_before(statement, 1);

    if (!g_str_equal(statement->event.name, "detach_") || !literal || !literal->results->len ||
        !g_str_equal(literal->event.name, "lift_fresh"))
        return false;

    HuskScriptValue *value = literal->results->pdata[0];
    literal->literal = literal->literal ? made : 0;
    literal->last = statement->last;
    value->tensor = made;
    if (!husk_read_is_preamble(script, literal))
        g_hash_table_insert(script->bound, (void *)made, value);
    statement->code = "";
    statement->last = 0;
    return true;
}

/* ---- The statement ---- */

static bool shares_memory(HuskScript *script, HuskId a, HuskId b)
{
    HuskId memory = husk_memory_identity(script->trace, a);

    return memory && memory == husk_memory_identity(script->trace, b);
}

static void read_effects(HuskScript *script, HuskStatement *statement, HuskId target, HuskId made)
{
    const HuskEvent *call = &statement->event;

    /* autograd.grad's inputs are not recorded, so it becomes a backward() and its results data. */
    if (husk_statement_is_backward(statement))
        return;
    if (target && husk_call_writes(call)) {
        if (husk_read_is_preamble(script, statement) ||
            (!made && !husk_event_contains(call, script->error)))
            return;
        statement->written = husk_read_value(script, target);
        statement->written->memory->is_written = true;
        if (made)
            g_hash_table_insert(script->bound, (void *)made, statement->written);
        return;
    }
    husk_read_results(script, statement);
    for (guint i = 0; target && i < statement->results->len; i++) {
        HuskScriptValue *result = statement->results->pdata[i];

        if (shares_memory(script, result->tensor, target))
            result->memory = husk_read_value(script, target)->memory;
    }
    if (statement->results->len == 1 &&
        husk_name_is_among(call->name, " unbind split split_with_sizes chunk tensor_split "))
        statement->pattern = "(_,)";
}

/* A module's parameters are no variables, and so have no names in the trace. */
static void name_weights(const HuskStatement *statement)
{
    const char *name = statement->event.name;

    if (!g_str_equal(name, "linear") && !g_str_has_prefix(name, "conv"))
        return;
    for (guint i = 1; i < statement->inputs->len; i++)
        ((HuskScriptValue *)statement->inputs->pdata[i])->hint = i == 1 ? "weight" : "bias";
}

void husk_read_op(HuskScript *script, HuskStatement *statement)
{
    const HuskEvent *call = &statement->event;
    g_autoptr(GArray) inputs = husk_read_operands(script, call->id, HUSK_ROLE_IN);
    g_autoptr(JsonObject) arguments = husk_json_of_event(script->trace, call);
    g_autoptr(GString) code = g_string_new(NULL);
    Op op = {script, statement, call->name, inputs, arguments, code};
    HuskId first = inputs->len ? g_array_index(inputs, HuskId, 0) : 0;
    HuskId made = husk_event_operand(script->trace, call->id, HUSK_ROLE_OUT, 0);

    /* A draw that all lanes share is replaced by the numbers that it gave. */
    bool is_known_draw = made && is_draw(call->name) && !husk_read_is_batched(script, made);
    if (husk_name_is_among(call->name, " functional_call manual_seed ")) {
        statement->code = "";
    } else if (is_known_draw && husk_call_writes(call)) {
        statement->code = fill(&op, "{0}.copy_(#)");
        statement->literal = made;
        read_effects(script, statement, first, made);
    } else if (is_known_draw ||
               (made && husk_name_is_among(call->name, " lift_fresh from_numpy "))) {
        read_literal(script, statement, made);
    } else if (!made || !ends_literal(script, statement, made)) {
        drop_defaults(&op);
        keep_dtype(&op, made);

        const char *template = choose_template(&op);
        statement->code = template ? fill(&op, template) : "";
        statement->is_random = made && (is_draw(call->name) || strstr(call->name, "dropout"));
        if (!template)
            statement->problem = husk_script_text(script, "PyTorch has no op %s, which ran at %s",
                                                  call->name, husk_script_place(script, call));
        read_effects(script, statement, first, made);
        name_weights(statement);
    }
}
