#include "recorder/findings/diagnostic.h"

#include "recorder/read/describe.h"

enum {
    GUTTER = 5,
    WIDTH = 100,
};

static HuskText *new_line(GPtrArray *lines)
{
    HuskText *line = husk_text_new();

    g_ptr_array_add(lines, line);
    return line;
}

static HuskText *new_margin_line(GPtrArray *lines, const char *sign)
{
    HuskText *line = new_line(lines);

    husk_text_dim(line, "%*s %s ", GUTTER, "", sign);
    return line;
}

/* "= help: ...", broken at spaces. */
static void add_paragraph(GPtrArray *lines, const char *lead, const char *paragraph)
{
    g_auto(GStrv) words = g_strsplit_set(paragraph, " \n", -1);
    HuskText *line = new_margin_line(lines, "=");
    glong start = GUTTER + 3 + (glong)strlen(lead), column = start;

    husk_text_add(line, HUSK_STYLE_NAME, 0, "%s", lead);
    for (char **word = words; *word; word++) {
        glong length = g_utf8_strlen(*word, -1);

        if (column > start && column + length > WIDTH) {
            line = new_line(lines);
            husk_text_plain(line, "%*s", (int)(column = start), "");
        }
        husk_text_plain(line, "%s ", *word);
        column += length + 1;
    }
}

/* "#7 is grad 2 f32[3] > vmap 1 f32[3] > value f32[v1:4, 3]" */
static void add_onion(GPtrArray *lines, HuskTrace *trace, const HuskMark *mark)
{
    g_autoptr(HuskOnion) onion = mark->tensor ? husk_onion_read(trace, mark->tensor, NULL) : NULL;
    HuskText *line = onion ? new_margin_line(lines, "|") : NULL;

    for (int i = 0; onion && i < onion->n_rings; i++) {
        if (i == 0)
            husk_text_dim(line, "  #%" G_GINT64_FORMAT " is ", mark->tensor);
        else
            husk_text_dim(line, " around ");
        if (onion->rings[i].wrapper) {
            husk_describe_ring_label(line, &onion->rings[i]);
            husk_text_plain(line, "%s ",
                            husk_ring_has_escaped(trace, &onion->rings[i], mark->event) ? " (ended)"
                                                                                        : "");
        } else {
            husk_text_plain(line, "plain ");
        }
        husk_describe_ring(line, &onion->rings[i]);
    }
}

static void add_location(GPtrArray *lines, const HuskFrame *frame, const HuskMark *mark)
{
    HuskText *line = new_line(lines);

    husk_text_dim(line, "%*s--> ", GUTTER - 1, "");
    if (frame)
        husk_text_plain(line, "%s:%d", husk_frame_basename(frame), frame->line);
    else
        husk_text_plain(line, "outside the program's own code");
    if (frame && frame->function && !g_str_equal(frame->function, "<module>"))
        husk_text_plain(line, ", in %s", frame->function);
    husk_describe_module(line, frame);
    if (mark->event)
        husk_text_dim(line, "  (event %" G_GINT64_FORMAT ")", mark->event);
}

static void add_mark(GPtrArray *lines, HuskTrace *trace, const HuskMark *mark,
                     const HuskFrame *frame, const HuskFrame *previous, bool quotes)
{
    const char *source =
        frame && quotes ? husk_source_line(trace, frame->source, frame->line) : NULL;
    HuskText *line;

    if (!frame || !previous || frame->source != previous->source || frame->line != previous->line) {
        add_location(lines, frame, mark);
        if (source) {
            line = new_line(lines);
            husk_text_dim(line, "%*d | ", GUTTER, frame->line);
            husk_text_plain(line, "%s", source + strspn(source, " \t"));
        }
    }
    line = new_margin_line(lines, "|");
    husk_text_add(line, mark->role == HUSK_MARK_CAUSE ? HUSK_STYLE_ALERT : HUSK_STYLE_NAME, 0,
                  "%c %s", mark->role == HUSK_MARK_CAUSE ? '^' : '-', mark->label);
    add_onion(lines, trace, mark);
}

GPtrArray *husk_diagnostic_lines(HuskTrace *trace, const HuskFinding *finding, const char *heading,
                                 bool quotes)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func((GDestroyNotify)husk_text_free);
    HuskText *line = new_line(lines);
    const HuskFrame *previous = NULL;
    HuskFrame places[2];

    if (heading)
        husk_text_add(line, HUSK_STYLE_NAME, 0, "%s: ", heading);
    husk_text_add(line, heading ? HUSK_STYLE_NAME : HUSK_STYLE_ALERT, 0, "%s",
                  husk_finding_kind_name(finding->kind));
    if (finding->lane->len) {
        husk_text_plain(line, " in lane ");
        husk_describe_finding_lane(line, finding);
    }
    husk_text_add(line, HUSK_STYLE_NAME, 0, ": %s", finding->message);
    if (finding->count > 1)
        husk_text_dim(line, " (%" G_GINT64_FORMAT " times)", finding->count);

    for (guint i = 0; i < finding->marks->len; i++) {
        const HuskMark *mark = &g_array_index(finding->marks, HuskMark, i);
        const HuskFrame *frame = husk_mark_place(trace, mark, &places[i % 2]);

        add_mark(lines, trace, mark, frame, previous, quotes);
        previous = frame;
    }
    for (guint i = 0; i < finding->details->len; i++)
        add_paragraph(lines, "", finding->details->pdata[i]);
    if (finding->advice)
        add_paragraph(lines, "help: ", finding->advice);
    return lines;
}
