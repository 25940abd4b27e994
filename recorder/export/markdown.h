/* Markdown in which a trace's text stays text: it goes only into code blocks. */
#pragma once

#include "recorder/export/scrub.h"
#include "recorder/read/text.h"

/* The lines of one code block. */
typedef struct {
    const HuskScrubber *scrubber;
    GPtrArray *rows; /* of GStrv */
} HuskBlock;

HuskBlock *husk_block_new(const HuskScrubber *scrubber);
void husk_block_free(HuskBlock *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskBlock, husk_block_free)

/* Adds a line of cells, which line up with those of the other lines. Each is scrubbed, made
 * printable and cut to a readable length. */
#define husk_block_row(block, ...) husk_block_add(block, (const char *[]){__VA_ARGS__, NULL})
void husk_block_add(HuskBlock *block, const char *const *cells);

/* Adds the lines of @text. Of a very long text, it keeps the start and the end. */
void husk_block_add_text(HuskBlock *block, const char *text);

/* Appends a fenced block, and a blank line, unless @block is empty. */
void husk_markdown_block(GString *out, const HuskBlock *block, const char *language);

/* The same under a heading. */
void husk_markdown_section(GString *out, const char *heading, const HuskBlock *block);
