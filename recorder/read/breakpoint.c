#include "recorder/read/breakpoint.h"

#define REFUSE(error, ...) \
    (g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NOT_FOUND, __VA_ARGS__), false)

/* Returns 0 unless @text is a whole number above it. */
static int parse_positive(const char *text)
{
    gint64 number = 0;

    g_ascii_string_to_signed(text + strspn(text, " "), 10, 1, G_MAXINT, &number, NULL);
    return (int)number;
}

static bool parse_level(HuskBreakpoint *breakpoint, HuskTrace *trace, const char *number,
                        GError **error)
{
    *breakpoint = (HuskBreakpoint){HUSK_BREAK_AT_LEVEL, .level = parse_positive(number)};
    return husk_trace_level_transforms(trace, breakpoint->level) ||
           REFUSE(error, "the trace has no level '%s'", number);
}

static bool parse_line(HuskBreakpoint *breakpoint, HuskTrace *trace, const char *file,
                       const char *number, GError **error)
{
    *breakpoint = (HuskBreakpoint){HUSK_BREAK_AT_LINE, .source = husk_source_find(trace, file),
                                   .line = parse_positive(number)};
    if (!breakpoint->source)
        return REFUSE(error, "the trace has no source file '%s'", file);
    return husk_source_line_ran(trace, breakpoint->source, breakpoint->line) ||
           REFUSE(error, "no op ran on line '%s' of %s", number, file);
}

static bool parse_op(HuskBreakpoint *breakpoint, HuskTrace *trace, const char *name, GError **error)
{
    *breakpoint = (HuskBreakpoint){.kind = HUSK_BREAK_AT_OP};
    if (g_strlcpy(breakpoint->name, name, sizeof breakpoint->name) >= sizeof breakpoint->name)
        return REFUSE(error, "an op's name must be under %zu bytes", sizeof breakpoint->name);
    return husk_trace_has_op(trace, name) ||
           REFUSE(error, "the trace has no op '%s'; a breakpoint is an op, FILE:LINE or level N",
                  name);
}

bool husk_breakpoint_parse(HuskBreakpoint *breakpoint, HuskTrace *trace, const char *text,
                           GError **error)
{
    g_autofree char *words = g_strstrip(g_strdup(text));
    char *colon = strrchr(words, ':');

    if (colon) {
        *colon = '\0';
        return parse_line(breakpoint, trace, words, colon + 1, error);
    }
    if (g_str_has_prefix(words, "level "))
        return parse_level(breakpoint, trace, words + strlen("level "), error);
    return parse_op(breakpoint, trace,
                    g_str_has_prefix(words, "op ") ? words + strlen("op ") : words, error);
}

void husk_breakpoint_describe(HuskText *text, HuskTrace *trace, const HuskBreakpoint *breakpoint)
{
    if (breakpoint->kind == HUSK_BREAK_AT_OP) {
        husk_text_plain(text, "op %s", breakpoint->name);
    } else if (breakpoint->kind == HUSK_BREAK_AT_LEVEL) {
        husk_text_add(text, HUSK_STYLE_LEVEL, breakpoint->level, "level %d", breakpoint->level);
    } else {
        const char *path = husk_source_path(trace, breakpoint->source);
        g_autofree char *file = g_path_get_basename(path);

        husk_text_plain(text, "%s:%d", file, breakpoint->line);
    }
}
