#include "recorder/cli/command.h"

bool husk_misuse(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, format, arguments));
    va_end(arguments);
    return false;
}

bool husk_parse_number(const char *text, const char *what, int64_t min, int64_t max,
                       int64_t *number, GError **error)
{
    if (g_ascii_string_to_signed(text, 10, min, max, number, NULL))
        return true;

    g_autofree char *range =
        max == G_MAXINT64
            ? g_strdup_printf("of at least %" G_GINT64_FORMAT, min)
            : g_strdup_printf("from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min, max);
    return husk_misuse(error, "%s must be a whole number %s, not '%s'", what, range, text);
}

bool husk_parse_tensor(const char *text, HuskId *tensor, GError **error)
{
    return husk_parse_number(text + (*text == '#'), "a tensor's id", 1, G_MAXINT64, tensor, error);
}

bool husk_parse_level(HuskTrace *trace, const char *text, int *level, GError **error)
{
    int deepest = husk_trace_max_level(trace);
    int64_t number = 0;

    if (deepest == 0)
        return husk_misuse(error, "there is no level '%s': no transform ran in this trace", text);
    if (!husk_parse_number(text, "in this trace, a level", 1, deepest, &number, error))
        return false;
    *level = (int)number;
    return true;
}

bool husk_parse_keep(const char *text, HuskKeep *keep, GError **error)
{
    if (!text || husk_keep_from_name(text, keep))
        return true;
    return husk_misuse(error, "--values must be all, stats or none, not '%s'", text);
}
