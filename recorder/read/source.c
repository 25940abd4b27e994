#include "recorder/read/source.h"

#include "recorder/read/database.h"
#include "recorder/read/patience.h"
#include "recorder/read/text.h"

/* Lines are searched with regular expressions, and laid out by the viewer. */
#define MAX_LINE_BYTES 2000
#define MAX_LINES 100000

typedef struct {
    const char *text;
    int n_lines;
    const char *lines[];
} Source;

const HuskFrame *husk_frame_get(HuskTrace *trace, HuskId id)
{
    if (id <= 0)
        return NULL;

    const HuskFrame *known = husk_cache_find(trace, HUSK_CACHE_FRAMES, id);
    if (known)
        return known;

    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT caller, source, ifnull(path, '?'), line,"
                                      " ifnull(function, '?'), target, module FROM frame"
                                      " LEFT JOIN source ON source.id = frame.source"
                                      " WHERE frame.id = ?",
                                      id);
    if (!husk_rows_next(&rows))
        return NULL;

    HuskId caller = husk_rows_integer(&rows, 0);
    int64_t line = husk_rows_integer(&rows, 3);
    HuskFrame frame = {
        .id = id,
        .caller = caller > 0 && caller < id ? caller : 0,
        .source = husk_rows_integer(&rows, 1),
        .file = husk_rows_string(&rows, 2),
        .line = (int)CLAMP(line, 0, G_MAXINT / 2),
        .function = husk_rows_string(&rows, 4),
        .target = husk_rows_string(&rows, 5),
        .module = husk_rows_string(&rows, 6),
    };
    return husk_cache_keep(trace, HUSK_CACHE_FRAMES, id, g_memdup2(&frame, sizeof frame));
}

const char *husk_frame_basename(const HuskFrame *frame)
{
    const char *slash = strrchr(frame->file, '/');

    return slash ? slash + 1 : frame->file;
}

GArray *husk_source_list(HuskTrace *trace)
{
    return husk_rows_ids(husk_rows_start(trace, "SELECT id FROM source ORDER BY id", NULL, 0));
}

const char *husk_source_path(HuskTrace *trace, HuskId source)
{
    g_auto(HuskRows) rows =
        husk_rows(trace, "SELECT ifnull(path, '?') FROM source WHERE id = ?", source);

    return husk_rows_next(&rows) ? husk_rows_string(&rows, 0) : "?";
}

HuskId husk_source_find(HuskTrace *trace, const char *name)
{
    return husk_rows_single(husk_rows_with_text(
        trace, "SELECT id FROM source WHERE path = ?1 OR substr(path, -length(?1) - 1) = '/' || ?1",
        name));
}

bool husk_source_line_ran(HuskTrace *trace, HuskId source, int line)
{
    return husk_rows_single(
        husk_rows(trace, "SELECT 1 FROM frame WHERE source = ? AND line = ?", source, line));
}

static const Source *get_source(HuskTrace *trace, HuskId id)
{
    Source *source = husk_cache_find(trace, HUSK_CACHE_SOURCES, id);

    if (source)
        return source;

    g_auto(HuskRows) rows = husk_rows(trace, "SELECT text FROM source WHERE id = ?", id);
    const char *text =
        husk_rows_next(&rows) ? husk_rows_passage(&rows, 0, HUSK_MAX_SOURCE_BYTES) : NULL;
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    for (const char *line = text; line && *line && lines->len < MAX_LINES;) {
        size_t length = strcspn(line, "\n");
        g_autofree char *start = husk_excerpt(line, length, MAX_LINE_BYTES);

        g_ptr_array_add(lines, g_string_chunk_insert(trace->strings, start));
        line += length + (line[length] == '\n');
    }

    source = g_malloc(sizeof *source + lines->len * sizeof source->lines[0]);
    source->text = text;
    source->n_lines = (int)lines->len;
    for (guint i = 0; i < lines->len; i++)
        source->lines[i] = lines->pdata[i];
    return husk_cache_keep(trace, HUSK_CACHE_SOURCES, id, source);
}

const char *husk_source_text(HuskTrace *trace, HuskId source)
{
    return get_source(trace, source)->text;
}

const char *husk_source_line(HuskTrace *trace, HuskId source, int line)
{
    const Source *file = get_source(trace, source);

    return line >= 1 && line <= file->n_lines && husk_patience_lasts(trace) ? file->lines[line - 1]
                                                                            : NULL;
}
