#include "tests/fuzz/browse.h"

#include "recorder/attention/cell.h"
#include "recorder/attention/map.h"
#include "recorder/read/attention.h"
#include "recorder/read/describe.h"
#include "recorder/read/graph.h"
#include "recorder/read/history.h"
#include "recorder/read/opening.h"
#include "recorder/read/outline.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scope.h"
#include "recorder/read/statistics.h"
#include "recorder/read/timeline.h"

#define MOST_SHOWN 8

static void browse_values(const HuskValues *values)
{
    HuskStatistics statistics;
    int64_t bins[MOST_SHOWN];

    husk_values_statistics(values, &statistics);
    husk_values_histogram(values, statistics.min, statistics.max, bins, MOST_SHOWN);
    if (values->ndim > 0 && values->count > 0)
        g_byte_array_unref(husk_values_non_finite(values, 0));
}

static void browse_history(HuskTrace *trace, const HuskOnion *onion, const HuskLanes *lanes,
                           const HuskValues *values)
{
    int64_t index[HUSK_TRACE_MAX_DIMS];
    HuskPlace place;

    for (int axis = 0; axis < values->ndim; axis++)
        index[axis] = values->shape[axis] / 2;
    if (husk_place_pick(&place, trace, onion, 0, lanes, index, values->ndim, NULL))
        husk_history_free(husk_history_read(trace, &place, NULL));
}

static void browse_tensor(HuskCursor *cursor, HuskId tensor)
{
    HuskTrace *trace = cursor->trace;
    g_autoptr(HuskOnion) onion = husk_onion_read_at(trace, tensor, cursor->event, NULL);
    g_autoptr(HuskText) text = husk_text_new();
    HuskLanes lanes = cursor->lanes;

    if (!onion)
        return;

    g_autoptr(GArray) levels = husk_lane_levels(trace, onion);
    husk_lanes_clamp(&lanes, levels);
    for (int ring = 0; ring < onion->n_rings; ring++) {
        husk_describe_wrapper(text, trace, onion, ring);
        husk_provenance_gradient(trace, &onion->rings[ring]);
    }

    g_autoptr(HuskValues) values = husk_values_read(trace, onion, 0, &lanes, NULL);
    if (values) {
        browse_values(values);
        browse_history(trace, onion, &lanes, values);
    }
}

static void browse_attention(HuskTrace *trace, HuskId kernel)
{
    static const int64_t first[HUSK_TRACE_MAX_DIMS];
    g_autoptr(HuskFusedCall) call = husk_fused_call_read(trace, kernel, NULL);
    g_autoptr(HuskHead) head = call ? husk_head_read(trace, call, first, NULL) : NULL;

    if (!head)
        return;
    for (HuskMapKind kind = 0; kind < HUSK_N_MAPS; kind++) {
        g_autoptr(HuskMap) map =
            husk_map_compute(head, kind, husk_sample_range(0, call->n_queries, MOST_SHOWN),
                             husk_sample_range(0, call->n_keys, MOST_SHOWN), NULL, NULL);
        (void)map;
    }

    g_autoptr(HuskHeadCell) cell = husk_head_cell_compute(head, 0, call->n_keys - 1, NULL);
    (void)cell;
}

static void browse_cursor(HuskCursor *cursor)
{
    HuskTrace *trace = cursor->trace;
    g_autoptr(HuskOutline) outline = husk_outline_new(trace, 0, NULL, NULL);
    g_autoptr(GArray) operands = husk_event_operands(trace, cursor->event);
    g_autoptr(HuskText) text = husk_text_new();
    HuskGraphPlace place = husk_graph_place(trace, cursor->event);
    guint position = 0;

    husk_outline_reveal(outline, cursor->event, &position);
    husk_describe_idle_lane(text, trace, cursor->event, &cursor->lanes);
    if (place.scope.id)
        husk_graph_event_at(trace, &place.scope, place.line);
    for (guint i = 0; i < MIN(operands->len, MOST_SHOWN); i++)
        browse_tensor(cursor, g_array_index(operands, HuskOperand, i).tensor);
}

void browse(const char *path, int64_t event)
{
    g_autoptr(HuskTrace) trace = husk_trace_open(path, NULL);

    if (!trace)
        return;

    g_autoptr(HuskCursor) cursor = husk_cursor_new(trace);
    g_autoptr(GArray) threads = husk_trace_threads(trace);

    if (threads->len > 0)
        husk_timeline_free(
            husk_timeline_summarise(trace, g_array_index(threads, HuskIdRange, 0), MOST_SHOWN));
    husk_opening_place(cursor);
    browse_cursor(cursor);
    husk_cursor_jump(cursor, event);
    browse_cursor(cursor);
    browse_attention(trace, husk_attention_kernel(trace, event));
}
