/* husk show: the events as a tree, or as JSON. */
#include <stdio.h>

#include "recorder/cli/command.h"
#include "recorder/cli/print-events.h"
#include "recorder/cli/print-json.h"

static char *event_option;
static char *depth_option;
static char *level_option;
static gboolean json_option;

static const GOptionEntry options[] = {
    {"event", 0, 0, G_OPTION_ARG_FILENAME, &event_option, "Only this event and what is inside it",
     "ID"},
    {"depth", 0, 0, G_OPTION_ARG_FILENAME, &depth_option, "Only N rows deep; the outermost is 1",
     "N"},
    {"level", 0, 0, G_OPTION_ARG_FILENAME, &level_option, "Only the dispatches of level N", "N"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &json_option, "Print JSON instead of a tree", NULL},
    {0},
};

typedef struct {
    HuskTrace *trace;
    GArray *ranges; /* of HuskIdRange */
    int depth;
    int level;
    bool started;
} Selection;

static GArray *select_ranges(HuskTrace *trace, GError **error)
{
    HuskId id = 0;
    HuskEvent event;

    if (!event_option)
        return husk_trace_threads(trace);
    if (!husk_parse_number(event_option, "--event", 1, G_MAXINT64, &id, error) ||
        !husk_event_require(trace, id, &event, error))
        return NULL;

    HuskIdRange subtree = {event.id, event.last};
    return g_array_append_val(g_array_new(FALSE, FALSE, sizeof subtree), subtree);
}

static bool print_member(const HuskEvent *event, int depth, void *data)
{
    Selection *selection = data;
    g_autofree char *json = husk_level_keeps(selection->level, event)
                                ? husk_event_json(selection->trace, event->id)
                                : NULL;

    if (json) {
        puts(selection->started ? "," : "");
        husk_print_json_text(json);
        selection->started = true;
    }
    return !ferror(stdout);
}

static void print_json(Selection *selection)
{
    fputs("{\"events\":[", stdout);
    for (guint i = 0; i < selection->ranges->len; i++)
        husk_event_walk(selection->trace, g_array_index(selection->ranges, HuskIdRange, i),
                        selection->depth, print_member, selection);
    puts("\n]}");
}

static void print_trees(const Selection *selection)
{
    int64_t n_rows = 0;

    for (guint i = 0; i < selection->ranges->len; i++) {
        HuskIdRange range = g_array_index(selection->ranges, HuskIdRange, i);

        if (selection->ranges->len > 1)
            printf("%sThread %" G_GINT64_FORMAT "\n", i ? "\n" : "",
                   range.first / HUSK_TRACE_IDS_PER_THREAD);
        n_rows += husk_print_tree(selection->trace, range, selection->depth, selection->level);
    }
    if (selection->ranges->len == 0)
        husk_print_aside("the trace has no events: the program ran no op while it was recorded");
    else if (n_rows == 0 && selection->level)
        husk_print_aside("level %d handled no op in this part of the trace", selection->level);
}

static int show(char **operands, GError **error)
{
    g_autoptr(HuskTrace) trace = husk_trace_open(operands[0], error);
    Selection selection = {.trace = trace};
    int64_t depth = 0;

    if (!trace ||
        (depth_option &&
         !husk_parse_number(depth_option, "--depth", 1, G_MAXINT64, &depth, error)) ||
        (level_option && !husk_parse_level(trace, level_option, &selection.level, error)))
        return HUSK_EXIT_TROUBLE;

    g_autoptr(GArray) ranges = select_ranges(trace, error);
    if (!ranges)
        return HUSK_EXIT_TROUBLE;

    selection.ranges = ranges;
    selection.depth = (int)MIN(depth, G_MAXINT);
    if (json_option)
        print_json(&selection);
    else
        print_trees(&selection);
    if (husk_trace_is_sound(trace) && !husk_trace_is_complete(trace))
        husk_print_aside("this recording was cut short, or is still going on");
    return husk_trace_check(trace, error) ? EXIT_SUCCESS : HUSK_EXIT_TROUBLE;
}

const HuskCommand husk_command_show = {
    .name = "show",
    .operands = "TRACE",
    .summary = "Print the events as a tree: each op, and each level under it",
    .details = "A row starts with its event's id. #7 is a tensor's id, for `husk tensor`.\n"
               "f32[v1 | 3] is what the code sees as f32[3], while vmap 1 batches it.\n"
               "f32[v1:4, 3] is the same below that level: its batch is an axis, of size 4.\n",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = show,
};
