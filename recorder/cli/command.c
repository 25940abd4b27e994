#include "recorder/cli/command.h"

bool husk_parse_number(const char *text, const char *what, int64_t min, int64_t max,
                       int64_t *number, GError **error)
{
    if (g_ascii_string_to_signed(text, 10, min, max, number, NULL))
        return true;

    g_autofree char *range =
        max == G_MAXINT64
            ? g_strdup_printf("of at least %" G_GINT64_FORMAT, min)
            : g_strdup_printf("from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min, max);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s must be a whole number %s, not '%s'", what, range, text);
    return false;
}

bool husk_parse_keep(const char *text, HuskKeep *keep, GError **error)
{
    if (!text || husk_keep_from_name(text, keep))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--values must be all, stats or none, not '%s'", text);
    return false;
}
