#include "recorder/diff/lines.h"

struct HuskLines {
    HuskTrace *traces[2];
    bool by_number;
    GHashTable *by_text;
    GHashTable *by_frame; /* by address, which no two traces share */
};

/* Returns @text without its spaces and its comment. */
static char *essence_of(const char *text)
{
    GString *essence = g_string_new(NULL);
    char quote = 0;

    for (; *text && (quote || *text != '#'); text++) {
        if (*text == quote)
            quote = 0;
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        if (!g_ascii_isspace(*text))
            g_string_append_c(essence, *text);
    }
    return g_string_free(essence, FALSE);
}

/* Takes @key. */
static HuskLine *intern(HuskLines *lines, char *key)
{
    HuskLine *line = g_hash_table_lookup(lines->by_text, key);

    if (line) {
        g_free(key);
        return line;
    }
    line = g_new0(HuskLine, 1);
    g_hash_table_insert(lines->by_text, key, line);
    return line;
}

/* Returns whether the run has any text. */
static bool read_sources(HuskLines *lines, int run)
{
    g_autoptr(GArray) sources = husk_source_list(lines->traces[run]);
    bool has_text = false;

    for (guint i = 0; i < sources->len; i++) {
        HuskId source = g_array_index(sources, HuskId, i);
        const char *text;

        for (int number = 1; (text = husk_source_line(lines->traces[run], source, number));
             number++) {
            intern(lines, essence_of(text))->in_source[run] = true;
            has_text = true;
        }
    }
    return has_text;
}

HuskLines *husk_lines_new(HuskTrace *const traces[2])
{
    HuskLines *lines = g_new(HuskLines, 1);

    *lines = (HuskLines){
        .traces = {traces[0], traces[1]},
        .by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .by_frame = g_hash_table_new(NULL, NULL),
    };
    lines->by_number = !read_sources(lines, 0) || !read_sources(lines, 1);
    return lines;
}

void husk_lines_free(HuskLines *lines)
{
    g_hash_table_unref(lines->by_frame);
    g_hash_table_unref(lines->by_text);
    g_free(lines);
}

bool husk_lines_are_numbers(const HuskLines *lines)
{
    return lines->by_number;
}

const HuskLine *husk_lines_get(HuskLines *lines, int run, const HuskFrame *frame)
{
    HuskLine *line = g_hash_table_lookup(lines->by_frame, frame);

    if (line)
        return line;

    const char *text = frame && !lines->by_number
                           ? husk_source_line(lines->traces[run], frame->source, frame->line)
                           : NULL;
    if (text) {
        line = intern(lines, essence_of(text));
    } else {
        line = intern(lines, g_strdup_printf("# %d", frame ? frame->line : 0));
        *line = (HuskLine){{true, true}};
    }
    g_hash_table_insert(lines->by_frame, (void *)frame, line);
    return line;
}

bool husk_line_is_edited(const HuskLine *line)
{
    return !line->in_source[0] || !line->in_source[1];
}
