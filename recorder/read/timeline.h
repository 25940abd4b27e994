/* What each level was doing over a range of events, at a cost that does not grow with the range. */
#pragma once

#include "recorder/read/event.h"

/* One track over one stretch of ids. */
typedef struct {
    const char *transform; /* of the level, if it was live here; else NULL */
    int64_t count;         /* of its events that start here */
} HuskTimelineCell;

typedef struct {
    HuskIdRange range;
    int n_buckets;
    int n_tracks; /* track 0 is the kernels, track n is level n */
    bool sampled; /* the counts are estimates, from the first events of each bucket */
    HuskTimelineCell *cells;
} HuskTimeline;

/* Divides @range evenly into @n_buckets, or into one per id if that is fewer. */
HuskTimeline *husk_timeline_summarise(HuskTrace *trace, HuskIdRange range, int n_buckets);

void husk_timeline_free(HuskTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskTimeline, husk_timeline_free)

const HuskTimelineCell *husk_timeline_cell(const HuskTimeline *timeline, int track, int bucket);

/* For a range narrow enough to draw event by event: returns those that overlap it, in order, as an
 * array of HuskEvent. NULL if there are more than @limit. */
GArray *husk_timeline_events(HuskTrace *trace, HuskIdRange range, guint limit);
