#include "recorder/cli/terminal.h"

#include <stdio.h>
#include <unistd.h>

static bool wants_colour(void)
{
    static int wanted = -1;

    if (wanted < 0) {
        const char *refusal = g_getenv("NO_COLOR");

        wanted = isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
                 g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    }
    return wanted;
}

/* The parameters of the escape sequence for @span, or NULL. */
static const char *rendition(const HuskSpan *span)
{
    /* The viewer's teal, amber and violet, from the terminal's own palette. */
    static const char *const levels[] = {"35", "36", "33"};
    static const char *const axes[] = {"1;35", "1;36", "1;33"};

    switch (span->style) {
    case HUSK_STYLE_PLAIN:
        return NULL;
    case HUSK_STYLE_NAME:
        return "1";
    case HUSK_STYLE_DIM:
        return "2";
    case HUSK_STYLE_LEVEL:
        return levels[span->level % G_N_ELEMENTS(levels)];
    case HUSK_STYLE_BATCH_AXIS:
        return axes[span->level % G_N_ELEMENTS(axes)];
    case HUSK_STYLE_ALERT:
        return "1;31";
    }
    return NULL;
}

void husk_print(HuskText *line)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (guint i = 0; i < line->spans->len; i++) {
        const HuskSpan *span = &g_array_index(line->spans, HuskSpan, i);
        const char *style = wants_colour() ? rendition(span) : NULL;

        if (style)
            g_string_append_printf(out, "\033[%sm", style);
        husk_span_append_plain(span, out);
        if (style)
            g_string_append(out, "\033[0m");
    }
    puts(g_strchomp(out->str));
    g_array_set_size(line->spans, 0);
}

static char *printable_vprintf(const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);

    return husk_printable(raw);
}

void husk_print_plain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = printable_vprintf(format, arguments);
    va_end(arguments);
    puts(line);
}

void husk_print_aside(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = printable_vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "husk: %s\n", message);
}

int husk_width(const HuskText *line)
{
    g_autofree char *plain = husk_text_to_plain(line);

    return (int)g_utf8_strlen(plain, -1);
}

void husk_pad(HuskText *line, int width)
{
    husk_text_plain(line, "%*s", MAX(width - husk_width(line), 0), "");
}

static bool shows_progress;

void husk_show_progress(const char *task, double fraction, void *unused)
{
    static gint64 due;
    gint64 now = g_get_monotonic_time();

    if (!due)
        due = now + G_TIME_SPAN_SECOND / 2;
    if (now < due || !isatty(STDERR_FILENO))
        return;
    due = now + G_TIME_SPAN_SECOND / 10;
    shows_progress = true;
    fprintf(stderr, "\r%s: %.0f%%\033[K", task, 100 * fraction);
}

void husk_hide_progress(void)
{
    if (shows_progress)
        fputs("\r\033[K", stderr);
    shows_progress = false;
}
