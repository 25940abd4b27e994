#include "recorder/cli/print-events.h"

#include <stdio.h>

#include "recorder/read/attention.h"
#include "recorder/read/scope.h"

#define MAX_SOURCE_CHARACTERS 120
#define MAX_OPS_NAMED 6

/* Such a call is internal too, which its place says already. */
static bool is_part_of_backward(HuskTrace *trace, const HuskEvent *event)
{
    HuskEvent parent;

    return husk_event_is_internal(event) && husk_event_get(trace, event->parent, &parent) &&
           parent.kind == HUSK_EVENT_BACKWARD;
}

/* In a recording that was cut short, nothing says whether the last error would have ended it. */
static bool was_survived(HuskTrace *trace, const HuskEvent *event)
{
    HuskErrorDetails details;

    return event->kind == HUSK_EVENT_ERROR && husk_trace_is_complete(trace) &&
           husk_event_error(trace, event->id, &details) && !details.fatal;
}

static void add_rewriting(HuskText *line, HuskTrace *trace, const HuskEvent *dispatch)
{
    g_autoptr(GArray) ops = husk_event_children(trace, dispatch, MAX_OPS_NAMED + 1);

    for (guint i = 0; i < ops->len; i++) {
        const HuskEvent *op = &g_array_index(ops, HuskEvent, i);

        if (op->kind != HUSK_EVENT_ERROR)
            husk_text_dim(line, "%s%s", i ? ", " : " as ", i < MAX_OPS_NAMED ? op->name : "...");
    }
}

static void add_reach(HuskText *line, HuskTrace *trace, const HuskEvent *scope)
{
    if (!husk_event_did(scope, "ran"))
        husk_text_plain(line, "  ");
    husk_describe_scope_reach(line, trace, scope);
}

static void add_verdict(HuskText *line, HuskTrace *trace, const HuskEvent *check)
{
    husk_text_plain(line, "  ");
    husk_describe_action(line, trace, check);
}

void husk_add_event(HuskText *line, HuskTrace *trace, const HuskEvent *event)
{
    guint before = line->spans->len;
    const char *non_finite = husk_describe_non_finite(trace, event->id);

    husk_describe_label(line, event);
    if (line->spans->len > before)
        husk_text_plain(line, "  ");
    if (was_survived(trace, event))
        husk_text_dim(line, "not fatal  ");
    husk_describe_event(line, trace, event, HUSK_DESCRIBE_ROW);
    if (event->kind == HUSK_EVENT_SCOPE)
        add_reach(line, trace, event);
    else if (event->kind == HUSK_EVENT_CHECK)
        add_verdict(line, trace, event);
    else if (event->action && !is_part_of_backward(trace, event))
        husk_text_dim(line, "  %s", event->action);
    husk_describe_attention_path(line, trace, event, "  ");
    if (husk_event_did(event, "rewritten"))
        add_rewriting(line, trace, event);
    if (event->partner)
        husk_text_dim(line, "  recorded by event %" G_GINT64_FORMAT, event->partner);
    if (non_finite)
        husk_text_add(line, HUSK_STYLE_ALERT, 0, "  %s", non_finite);
    if (event->open)
        husk_text_dim(line, "  unfinished");
}

static void add_code(HuskText *line, const char *code)
{
    g_autofree char *start =
        g_utf8_substring(code, 0, MIN(g_utf8_strlen(code, -1), MAX_SOURCE_CHARACTERS));

    husk_text_plain(line, "  %s%s", start, strlen(start) < strlen(code) ? "..." : "");
}

void husk_add_source(HuskText *line, HuskTrace *trace, const HuskFrame *frame)
{
    const char *code = husk_source_line(trace, frame->source, frame->line);

    husk_text_dim(line, "%s:%d", husk_frame_basename(frame), frame->line);
    if (code)
        add_code(line, code + strspn(code, " \t"));
    if (frame->module)
        husk_text_dim(line, "  # in %s", frame->module);
}

void husk_print_rest_of_error(HuskTrace *trace, HuskId error, const HuskText *margin)
{
    HuskErrorDetails details;

    if (!husk_event_error(trace, error, &details) || !*details.message)
        return;

    g_auto(GStrv) lines = g_strsplit(details.message, "\n", -1);
    g_autoptr(HuskText) line = husk_text_new();
    for (char **rest = lines + 1; *rest; rest++) {
        husk_text_append(line, margin);
        husk_text_plain(line, "%s", *rest);
        husk_print(line);
    }
}

bool husk_level_keeps(int level, const HuskEvent *event)
{
    return !level || (event->kind == HUSK_EVENT_DISPATCH && event->level == level);
}

typedef struct {
    HuskTrace *trace;
    int level;
    int id_width;
    GArray *path;           /* of HuskEvent: the row being printed, after the rows around it */
    const HuskFrame *shown; /* the source line that was printed last */
    int64_t n_rows;
} Tree;

/* A transform draws a rail in its colour down its children. Any other event draws branches. */
static void start_row(const Tree *tree, HuskText *line, bool is_event)
{
    const HuskEvent *path = (const HuskEvent *)tree->path->data;
    guint row = tree->path->len - 1;

    if (is_event)
        husk_text_dim(line, "%*" G_GINT64_FORMAT "  ", tree->id_width, path[row].id);
    else
        husk_text_plain(line, "%*s  ", tree->id_width, "");

    for (guint i = 0; i < row; i++) {
        bool more_follow = path[i + 1].last < path[i].last;

        if (path[i].kind == HUSK_EVENT_TRANSFORM)
            husk_text_add(line, HUSK_STYLE_LEVEL, path[i].level, "│ ");
        else if (is_event && i + 1 == row)
            husk_text_dim(line, more_follow ? "├ " : "└ ");
        else
            husk_text_dim(line, more_follow ? "│ " : "  ");
    }
}

/* A transform's edges are on the line that called it, which has been shown above them. */
static bool needs_source(const Tree *tree, const HuskEvent *event)
{
    const HuskFrame *frame = event->frame;
    const HuskEvent *path = (const HuskEvent *)tree->path->data;
    bool is_edge = false;

    for (guint i = 1; i < tree->path->len; i++)
        is_edge |= g_str_equal(path[i].name, "wrap") || g_str_equal(path[i].name, "unwrap");
    return frame && !is_edge &&
           (!tree->shown || tree->shown->source != frame->source ||
            tree->shown->line != frame->line || g_strcmp0(tree->shown->module, frame->module) != 0);
}

static bool print_row(const HuskEvent *event, int depth, void *data)
{
    Tree *tree = data;

    if (!husk_level_keeps(tree->level, event))
        return true;
    g_array_set_size(tree->path, tree->level ? 0 : depth - 1);
    g_array_append_vals(tree->path, event, 1);

    g_autoptr(HuskText) line = husk_text_new();
    if (needs_source(tree, event)) {
        start_row(tree, line, false);
        husk_add_source(line, tree->trace, event->frame);
        husk_print(line);
        tree->shown = event->frame;
    }
    start_row(tree, line, true);
    husk_add_event(line, tree->trace, event);
    husk_print(line);
    if (event->kind == HUSK_EVENT_ERROR) {
        start_row(tree, line, false);
        husk_print_rest_of_error(tree->trace, event->id, line);
    }
    tree->n_rows++;
    return !ferror(stdout);
}

int64_t husk_print_tree(HuskTrace *trace, HuskIdRange range, int max_depth, int level)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(HuskEvent));
    Tree tree = {
        .trace = trace,
        .level = level,
        .id_width = snprintf(NULL, 0, "%" G_GINT64_FORMAT, range.last),
        .path = path,
    };

    husk_event_walk(trace, range, max_depth, print_row, &tree);
    return tree.n_rows;
}
