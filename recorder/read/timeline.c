#include "recorder/read/timeline.h"

#include "recorder/read/scan.h"

/* How many events one summary reads, shared among its buckets. */
#define EVENT_BUDGET 16384
#define MIN_EVENTS_PER_BUCKET 8

const HuskTimelineCell *husk_timeline_cell(const HuskTimeline *timeline, int track, int bucket)
{
    return &timeline->cells[(ptrdiff_t)bucket * timeline->n_tracks + track];
}

/* Notes the levels that are live at @event. @live holds those found before, by level, and saves
 * the climb as far as they still apply. */
static void find_live_levels(HuskTrace *trace, HuskEvent event, HuskEvent *live)
{
    HuskId id = event.id;

    for (int i = 0; i < HUSK_MAX_PATH_LENGTH && husk_event_climb(trace, &event); i++) {
        if (event.kind != HUSK_EVENT_TRANSFORM || !event.level)
            continue;
        if (live[event.level].id == event.id && husk_event_contains(&event, id))
            return;
        live[event.level] = event;
    }
}

static void summarise_bucket(HuskTrace *trace, HuskTimeline *timeline, HuskIdRange range,
                             HuskTimelineCell *cells, HuskEvent *live)
{
    int budget = MAX(EVENT_BUDGET / timeline->n_buckets, MIN_EVENTS_PER_BUCKET);
    g_auto(HuskRows) scan = husk_scan_start(trace, range.first - 1, HUSK_FORWARDS, 0);
    HuskEvent event;
    int seen = 0;

    for (; husk_scan_next(&scan, &event) && event.id <= range.last; seen++) {
        if (seen == 0) {
            find_live_levels(trace, event, live);
            for (int level = 1; level < timeline->n_tracks; level++) {
                if (husk_event_contains(&live[level], event.id))
                    cells[level].transform = live[level].transform;
            }
        }
        if (seen == budget) {
            HuskId end = MIN(range.last, husk_database_thread_end(trace, event.id));
            double scale = (double)(end - range.first + 1) / (double)(event.id - range.first);

            for (int track = 0; track < timeline->n_tracks; track++)
                cells[track].count = (int64_t)((double)cells[track].count * scale);
            timeline->sampled = true;
            return;
        }
        if (event.level >= timeline->n_tracks || (!event.level && event.kind != HUSK_EVENT_KERNEL))
            continue;
        cells[event.level].count++;
        if (event.kind == HUSK_EVENT_TRANSFORM)
            cells[event.level].transform = event.transform;
    }
}

HuskTimeline *husk_timeline_summarise(HuskTrace *trace, HuskIdRange range, int n_buckets)
{
    HuskTimeline *timeline = g_new0(HuskTimeline, 1);
    g_autofree HuskEvent *live = g_new0(HuskEvent, HUSK_TRACE_MAX_LEVELS + 1);
    int64_t length = MAX(range.last - range.first + 1, 1);

    n_buckets = (int)CLAMP(n_buckets, 1, length);
    timeline->range = range;
    timeline->n_buckets = n_buckets;
    timeline->n_tracks = husk_trace_max_level(trace) + 1;
    timeline->cells = g_new0(HuskTimelineCell, (gsize)n_buckets * timeline->n_tracks);

    HuskIdRange bucket = {.last = range.first - 1};
    for (int i = 1; i <= n_buckets; i++) {
        bucket.first = bucket.last + 1;
        bucket.last = range.first - 1 + length / n_buckets * i + length % n_buckets * i / n_buckets;
        summarise_bucket(trace, timeline, bucket,
                         &timeline->cells[(ptrdiff_t)(i - 1) * timeline->n_tracks], live);
    }
    return timeline;
}

void husk_timeline_free(HuskTimeline *timeline)
{
    if (!timeline)
        return;
    g_free(timeline->cells);
    g_free(timeline);
}

GArray *husk_timeline_events(HuskTrace *trace, HuskIdRange range, guint limit)
{
    g_auto(HuskRows) scan = husk_scan_start(trace, range.first - 1, HUSK_FORWARDS, 0);
    HuskEvent event;

    if (!husk_scan_next(&scan, &event) || event.id > range.last)
        return g_array_new(FALSE, FALSE, sizeof(HuskEvent));

    g_autoptr(GArray) events = husk_event_path(trace, event.id);
    while (events->len <= limit && husk_scan_next(&scan, &event) && event.id <= range.last)
        g_array_append_val(events, event);
    return events->len <= limit ? g_steal_pointer(&events) : NULL;
}
