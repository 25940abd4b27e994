#include "recorder/export/repro/python.h"

#include "recorder/findings/origins.h"

enum {
    MAX_NAME_LENGTH = 40,
    MAX_COMMENT_LENGTH = 200,
    MAX_NESTING = 16,
};

bool husk_python_is_identifier(const char *text)
{
    return (g_ascii_isalpha(*text) || *text == '_') &&
           !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")];
}

bool husk_python_is_keyword(const char *name)
{
    return husk_name_is_among(
        name, " False None True and as assert async await break class continue def del elif else"
              " except finally for from global if import in is lambda nonlocal not or pass raise"
              " return try while with yield ");
}

bool husk_python_is_builtin(const char *name)
{
    return g_str_has_suffix(name, "Error") ||
           husk_name_is_among(name, " Ellipsis Exception abs all any bool callable classmethod"
                                    " complex dict divmod enumerate filter float getattr hasattr"
                                    " int isinstance iter len list map max min next object pow"
                                    " print property range reversed round set slice sorted"
                                    " staticmethod str sum super tuple type zip ");
}

const char *husk_python_identifier(HuskScript *script, const char *text)
{
    g_autoptr(GString) name = g_string_new(NULL);
    bool starts_word = false;

    for (const char *c = text; c && *c && name->len < MAX_NAME_LENGTH; c++) {
        bool is_kept = name->len ? g_ascii_isalnum(*c) : g_ascii_isalpha(*c);

        if (is_kept && starts_word && name->len)
            g_string_append_c(name, '_');
        if (is_kept)
            g_string_append_c(name, *c);
        starts_word = !is_kept;
    }
    return name->len ? husk_script_text(script, "%s", name->str) : NULL;
}

const char *husk_python_comment(HuskScript *script, const char *text)
{
    g_autofree char *scrubbed = husk_scrub(script->job->scrubber, text);
    g_autofree char *line = husk_printable(g_strstrip(scrubbed));
    glong length = g_utf8_strlen(line, -1);
    g_autofree char *start = g_utf8_substring(line, 0, MIN(length, MAX_COMMENT_LENGTH));

    return husk_script_text(script, "%s%s", start, length > MAX_COMMENT_LENGTH ? "..." : "");
}

const char *husk_python_string(HuskScript *script, const char *text)
{
    g_autofree char *scrubbed = husk_scrub(script->job->scrubber, text);
    g_autofree char *valid = g_utf8_make_valid(scrubbed, -1);
    g_autoptr(GString) literal = g_string_new(NULL);

    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        gunichar letter = g_utf8_get_char(c);

        if (g_ascii_isprint(*c) && !strchr("\"\\$@#", *c))
            g_string_append_c(literal, *c);
        else
            g_string_append_printf(literal, letter < 0x100 ? "\\x%02x" : "\\U%08x", letter);
    }
    return husk_script_text(script, "\"%s\"", literal->str);
}

const char *husk_python_dtype(HuskScript *script, const char *name)
{
    return husk_element_type_find(name) ? husk_script_text(script, "torch.%s", name)
                                        : husk_python_string(script, name);
}

const char *husk_python_tuple(HuskScript *script, const GPtrArray *items)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < items->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)items->pdata[i]);
    return husk_script_text(script, "(%s%s)", text->str, items->len == 1 ? "," : "");
}

const char *husk_python_one_or_tuple(HuskScript *script, const GPtrArray *items)
{
    return items->len == 1 ? items->pdata[0] : husk_python_tuple(script, items);
}

static const char *scalar_literal(HuskScript *script, JsonNode *node)
{
    GType type = json_node_get_value_type(node);
    char digits[HUSK_NUMBER_TEXT_SIZE];

    if (type == G_TYPE_BOOLEAN)
        return json_node_get_boolean(node) ? "True" : "False";
    if (type == G_TYPE_INT64)
        return husk_script_text(script, "%" G_GINT64_FORMAT, json_node_get_int(node));
    if (type == G_TYPE_DOUBLE) {
        double number = json_node_get_double(node);

        return husk_script_text(script, "%s",
                                husk_format_real(number, husk_exact_digits(number, false), digits));
    }

    const char *text = json_node_get_string(node);
    if (g_str_equal(text, "nan") || g_str_equal(text, "inf") || g_str_equal(text, "-inf"))
        return husk_script_text(script, "%s", text);
    return husk_python_string(script, text);
}

static const char *literal_at(HuskScript *script, JsonNode *node, int depth)
{
    if (node && JSON_NODE_HOLDS_VALUE(node))
        return scalar_literal(script, node);
    if (!node || !JSON_NODE_HOLDS_ARRAY(node) || depth > MAX_NESTING)
        return "None";

    JsonArray *array = json_node_get_array(node);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (guint i = 0; i < json_array_get_length(array); i++)
        g_ptr_array_add(items,
                        (char *)literal_at(script, json_array_get_element(array, i), depth + 1));
    return husk_python_tuple(script, items);
}

const char *husk_python_literal(HuskScript *script, JsonNode *node)
{
    return literal_at(script, node, 0);
}

/* The parser recurses, with no limit of its own. */
static bool is_shallow(const char *json)
{
    int depth = 0;
    bool in_string = false;

    for (const char *c = json; *c && depth <= 4 * MAX_NESTING; c++) {
        if (in_string && *c == '\\' && c[1])
            c++;
        else if (*c == '"')
            in_string = !in_string;
        else if (!in_string && strchr("'/", *c)) /* its own strings and comments */
            return false;
        else if (!in_string)
            depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
    }
    return depth == 0;
}

JsonObject *husk_json_parse(const char *json)
{
    g_autoptr(JsonNode) root = json && is_shallow(json) ? json_from_string(json, NULL) : NULL;

    return root && JSON_NODE_HOLDS_OBJECT(root) ? json_node_dup_object(root) : json_object_new();
}

JsonObject *husk_json_of_event(HuskTrace *trace, const HuskEvent *event)
{
    g_autofree char *json = husk_event_arguments_json(trace, event);

    return husk_json_parse(json);
}

JsonNode *husk_json_member(JsonObject *object, const char *name)
{
    return object ? json_object_get_member(object, name) : NULL;
}

const char *husk_json_text(JsonObject *object, const char *name)
{
    JsonNode *node = husk_json_member(object, name);

    return node && json_node_get_value_type(node) == G_TYPE_STRING ? json_node_get_string(node)
                                                                   : NULL;
}

JsonArray *husk_json_array(JsonObject *object, const char *name)
{
    JsonNode *node = husk_json_member(object, name);

    return node && JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
}

JsonObject *husk_json_object(JsonObject *object, const char *name)
{
    JsonNode *node = husk_json_member(object, name);

    return node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
}

int husk_json_integer(JsonNode *node, int fallback)
{
    bool is_integer = node && json_node_get_value_type(node) == G_TYPE_INT64;
    int64_t number = is_integer ? json_node_get_int(node) : fallback;

    return number > G_MININT && number < G_MAXINT ? (int)number : fallback;
}
