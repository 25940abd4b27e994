#include "recorder/read/text.h"

#include <float.h>
#include <math.h>

static void clear_span(void *span)
{
    g_free(((HuskSpan *)span)->text);
}

HuskText *husk_text_new(void)
{
    HuskText *text = g_new(HuskText, 1);

    text->spans = g_array_new(FALSE, FALSE, sizeof(HuskSpan));
    g_array_set_clear_func(text->spans, clear_span);
    return text;
}

void husk_text_free(HuskText *text)
{
    if (!text)
        return;
    g_array_unref(text->spans);
    g_free(text);
}

static bool is_printable_ascii(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

void husk_text_add(HuskText *text, HuskStyle style, int level, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *raw =
        strchr(format, '%') ? g_strdup_vprintf(format, arguments) : g_strdup(format);
    va_end(arguments);

    HuskSpan span = {style, level,
                     is_printable_ascii(raw) ? g_steal_pointer(&raw) : husk_printable(raw)};
    g_array_append_val(text->spans, span);
}

void husk_text_append(HuskText *text, const HuskText *more)
{
    for (guint i = 0; i < more->spans->len; i++) {
        HuskSpan span = g_array_index(more->spans, HuskSpan, i);

        span.text = g_strdup(span.text);
        g_array_append_val(text->spans, span);
    }
}

void husk_span_append_plain(const HuskSpan *span, GString *out)
{
    if (span->style == HUSK_STYLE_BATCH_AXIS)
        g_string_append_printf(out, "v%d:", span->level);
    g_string_append(out, span->text);
}

char *husk_text_to_plain(const HuskText *text)
{
    GString *plain = g_string_new(NULL);

    for (guint i = 0; i < text->spans->len; i++)
        husk_span_append_plain(&g_array_index(text->spans, HuskSpan, i), plain);
    return g_string_free(plain, FALSE);
}

/* The first reorder the text around them, so that a line would read as something else. The viewer
 * would end a line at the two separators. */
bool husk_needs_escape(gunichar c)
{
    return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) || c == 0x2028 ||
           c == 0x2029 || g_unichar_iscntrl(c);
}

char *husk_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);

    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        gunichar c = g_utf8_get_char(p);

        if (c == '\n')
            g_string_append(printable, "\\n");
        else if (c == '\t')
            g_string_append(printable, "    ");
        else if (g_unichar_iscntrl(c))
            g_string_append_printf(printable, "\\x%02x", c);
        else if (husk_needs_escape(c))
            g_string_append_printf(printable, "\\u%04x", c);
        else
            g_string_append_unichar(printable, c);
    }
    return g_string_free(printable, FALSE);
}

char *husk_excerpt(const char *text, size_t length, size_t max_bytes)
{
    if (length <= max_bytes)
        return g_utf8_make_valid(text, (gssize)length);

    const char *end = g_utf8_find_prev_char(text, text + max_bytes + 1);
    g_autofree char *start = g_utf8_make_valid(text, end ? end - text : 0);

    return g_strconcat(start, "...", NULL);
}

static void print_digits(double number, int digits, char text[HUSK_NUMBER_TEXT_SIZE])
{
    char format[16];

    g_snprintf(format, sizeof format, "%%.%dg", digits);
    g_ascii_formatd(text, HUSK_NUMBER_TEXT_SIZE, format, number);
}

const char *husk_format_real(double number, int digits, char text[HUSK_NUMBER_TEXT_SIZE])
{
    if (isnan(number)) {
        g_strlcpy(text, "nan", HUSK_NUMBER_TEXT_SIZE);
        return text;
    }

    /* %g turns to an exponent once the digits end before the point: 1e+02 for 100. */
    print_digits(number, CLAMP(digits, 1, DBL_DECIMAL_DIG), text);
    if (strstr(text, "e+") && fabs(number) < 1e6)
        g_ascii_formatd(text, HUSK_NUMBER_TEXT_SIZE, "%.0f", number);
    if (isfinite(number) && !strpbrk(text, ".e"))
        g_strlcat(text, ".0", HUSK_NUMBER_TEXT_SIZE);
    return text;
}

int husk_exact_digits(double number, bool is_single)
{
    for (int digits = 1; digits < DBL_DECIMAL_DIG; digits++) {
        char text[HUSK_NUMBER_TEXT_SIZE];

        print_digits(number, digits, text);
        double read_back = g_ascii_strtod(text, NULL);
        if (is_single ? (float)read_back == (float)number : read_back == number)
            return digits;
    }
    return DBL_DECIMAL_DIG;
}

char *husk_format_size(guint64 bytes)
{
    g_autofree char *formatted = g_format_size(bytes);
    GString *size = g_string_new(formatted);

    g_string_replace(size, "\u00a0", " ", 0);
    return g_string_free(size, FALSE);
}
