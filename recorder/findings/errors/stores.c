/* Storing a tensor runs no op, so only the source text shows where it happened. */
#include "recorder/findings/errors/failure.h"

enum {
    MAX_FUNCTION_LINES = 200
};

static size_t indent_of(const char *line)
{
    return strspn(line, " \t");
}

/* Searches from @first to the end of the block whose lines are indented by at least @indent. */
static int store_of(HuskTrace *trace, HuskId source, int first, size_t indent, const char *variable)
{
    g_autofree char *name = g_regex_escape_string(variable, -1);
    g_autofree char *pattern = g_strdup_printf("^\\s*[\\w.]+(\\.\\w+|\\[.*\\])\\s*\\+?=(?!=).*\\b%"
                                               "s\\b|\\.(append|add|setdefault)\\(.*\\b%s\\b",
                                               name, name);
    const char *line;

    for (int number = first;
         number < first + MAX_FUNCTION_LINES && (line = husk_source_line(trace, source, number));
         number++) {
        if (line[indent_of(line)] &&
            (indent_of(line) < indent || g_str_has_prefix(line + indent_of(line), "def ")))
            break;
        if (g_regex_match_simple(pattern, line, 0, 0))
            return number;
    }
    return 0;
}

static char *first_group(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return regex && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* A module's result reaches a forward hook as its last parameter. */
static int store_in_hook(HuskTrace *trace, HuskId source)
{
    const char *text = husk_source_text(trace, source), *line;

    if (!text || !strstr(text, "register_forward_hook"))
        return 0;
    for (int number = 1; (line = husk_source_line(trace, source, number)); number++) {
        g_autofree char *output =
            first_group("(?:def \\w+\\((?:self,)?|lambda)\\s*\\w+,\\s*\\w+,\\s*(\\w+)\\)?:", line);
        int store = output ? store_of(trace, source, number + !!strstr(line, "def "),
                                      strstr(line, "def ") ? indent_of(line) + 1 : 0, output)
                           : 0;

        if (store && !strstr(line, "def forward"))
            return store;
    }
    return 0;
}

int husk_find_store(HuskTrace *trace, const HuskFrame *maker)
{
    int store = 0;

    if (maker && maker->target)
        store = store_of(trace, maker->source, maker->line + 1, 1, maker->target);
    return store || !maker || !maker->module ? store : store_in_hook(trace, maker->source);
}
