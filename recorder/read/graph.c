#include "recorder/read/graph.h"

#include "recorder/read/scan.h"
#include "recorder/read/text.h"

/* How far into an op to look for the line that it added. */
#define EVENTS_SEARCHED 256

HuskGraphsHeld husk_trace_graphs(HuskTrace *trace)
{
    const char *sql = "SELECT 1 + max(kind = 'captured') FROM graph";

    return (HuskGraphsHeld)husk_rows_single(husk_rows_start(trace, sql, NULL, 0));
}

static char *printable_column(const HuskRows *rows, int column)
{
    g_autofree char *text = husk_rows_dup_string(rows, column);

    return husk_printable(text ? text : "?");
}

HuskListing *husk_listing_read(HuskTrace *trace, HuskId id)
{
    g_auto(HuskRows) rows = husk_rows(trace, "SELECT kind, name, code FROM graph WHERE id = ?", id);

    if (!husk_rows_next(&rows))
        return NULL;

    g_autofree char *code = husk_rows_dup_string(&rows, 2);
    HuskListing *graph = g_new(HuskListing, 1);

    *graph = (HuskListing){printable_column(&rows, 0), printable_column(&rows, 1),
                           g_strsplit(code ? g_strchomp(code) : "", "\n", -1), 0};
    for (; graph->lines[graph->n_lines]; graph->n_lines++) {
        g_autofree char *raw = graph->lines[graph->n_lines];

        graph->lines[graph->n_lines] = husk_printable(raw);
    }
    return graph;
}

void husk_listing_free(HuskListing *graph)
{
    g_free(graph->kind);
    g_free(graph->name);
    g_strfreev(graph->lines);
    g_free(graph);
}

/* In a capture it is the dispatch at the bottom of an op that adds the line. */
static int64_t first_line_inside(HuskTrace *trace, const HuskEvent *outer)
{
    HuskEvent event = *outer;

    for (int i = 0; i < EVENTS_SEARCHED && !event.graph_line; i++) {
        HuskId after = event.graph ? event.last : event.id;

        if (!husk_event_next(trace, after, HUSK_FORWARDS, 0, &event) || event.id > outer->last)
            return 0;
    }
    return event.graph_line;
}

HuskGraphPlace husk_graph_place(HuskTrace *trace, HuskId id)
{
    g_autoptr(GArray) path = husk_event_path(trace, id);
    HuskGraphPlace place = {.line = 0};
    const HuskEvent *event = NULL;

    for (guint i = 0; i < path->len; i++) {
        event = &g_array_index(path, HuskEvent, i);
        if (event->graph)
            place = (HuskGraphPlace){*event, 0};
        else if (!place.line)
            place.line = event->graph_line;
    }
    if (event && place.scope.id && !place.line)
        place.line = event->graph ? 1 : first_line_inside(trace, event);
    return place;
}

HuskId husk_graph_event_at(HuskTrace *trace, const HuskEvent *scope, int64_t line)
{
    g_auto(HuskRows) rows =
        husk_rows(trace,
                  "SELECT id FROM event WHERE id > ? AND id <= ? AND partner <= ?"
                  " AND op IN (SELECT id FROM op WHERE kind IN ('call', 'dispatch'))"
                  " ORDER BY partner DESC, id",
                  scope->id, scope->last, line);

    /* The events of subgraphs have lines too. */
    while (husk_rows_next(&rows)) {
        HuskId id = husk_rows_integer(&rows, 0);

        if (husk_graph_place(trace, id).scope.id == scope->id)
            return id;
    }
    return scope->id;
}
