#include "recorder/export/markdown.h"

/* These keep a report within what an issue tracker takes. */
#define MAX_CELL_LENGTH 400
#define MAX_TEXT_LINES 60

#define MAX_COLUMNS 8
#define COLUMN_GAP 2

HuskBlock *husk_block_new(const HuskScrubber *scrubber)
{
    HuskBlock *block = g_new(HuskBlock, 1);

    *block = (HuskBlock){scrubber, g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    return block;
}

void husk_block_free(HuskBlock *block)
{
    g_ptr_array_unref(block->rows);
    g_free(block);
}

static char *prepare_cell(const HuskBlock *block, const char *text)
{
    g_autofree char *scrubbed = husk_scrub(block->scrubber, text);
    char *cell = husk_printable(scrubbed);

    if (g_utf8_strlen(cell, -1) > MAX_CELL_LENGTH)
        g_strlcpy(g_utf8_offset_to_pointer(cell, MAX_CELL_LENGTH - 3), "...", sizeof "...");
    return cell;
}

void husk_block_add(HuskBlock *block, const char *const *cells)
{
    char **row = g_new0(char *, MAX_COLUMNS + 1);

    for (int i = 0; i < MAX_COLUMNS && cells[i]; i++)
        row[i] = prepare_cell(block, cells[i]);
    g_ptr_array_add(block->rows, row);
}

void husk_block_add_text(HuskBlock *block, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    guint count = g_strv_length(lines);

    for (guint i = 0; i < count; i++) {
        if (count > MAX_TEXT_LINES && i == MAX_TEXT_LINES / 2) {
            g_autofree char *gap = g_strdup_printf("[%u more lines]", count - MAX_TEXT_LINES);

            husk_block_row(block, gap);
            i += count - MAX_TEXT_LINES;
        }
        husk_block_row(block, lines[i]);
    }
}

/* A row's last cell may be as wide as it likes. */
static char *line_up(const HuskBlock *block)
{
    GString *text = g_string_new(NULL);
    glong widths[MAX_COLUMNS] = {0};

    for (guint r = 0; r < block->rows->len; r++) {
        char **row = block->rows->pdata[r];

        for (int i = 0; row[i + 1]; i++)
            widths[i] = MAX(widths[i], g_utf8_strlen(row[i], -1));
    }
    for (guint r = 0; r < block->rows->len; r++) {
        char **row = block->rows->pdata[r];

        for (int i = 0; row[i]; i++) {
            glong padding = widths[i] ? widths[i] - g_utf8_strlen(row[i], -1) + COLUMN_GAP : 0;

            g_string_append_printf(text, "%s%*s", row[i], (int)MAX(padding, 0), "");
        }
        while (text->len > 0 && text->str[text->len - 1] == ' ')
            g_string_truncate(text, text->len - 1);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

void husk_markdown_block(GString *out, const HuskBlock *block, const char *language)
{
    if (block->rows->len == 0)
        return;

    g_autofree char *text = line_up(block);
    g_autoptr(GString) fence = g_string_new("```");

    while (strstr(text, fence->str))
        g_string_append_c(fence, '`');
    g_string_append_printf(out, "%s%s\n%s%s\n\n", fence->str, language, text, fence->str);
}

void husk_markdown_section(GString *out, const char *heading, const HuskBlock *block)
{
    if (block->rows->len > 0)
        g_string_append_printf(out, "### %s\n\n", heading);
    husk_markdown_block(out, block, "text");
}
