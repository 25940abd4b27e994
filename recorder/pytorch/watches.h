/* The recordings that are running, and the lock around them. */
#pragma once

#include "recorder/pytorch/watch.h"

/* Takes the GIL, if the thread has Python frames, and says where they stand for @op. */
typedef void (*HuskLocator)(const HuskSeenOp *op, HuskWhere *where);

bool husk_watches_init(HuskLocator locate);

void husk_watches_observe(const HuskTorch *torch);

/* Takes over @writer. Returns NULL, having closed it, if there are too many or memory ran out. */
HuskWatch *husk_watch_start(HuskWriter *writer);

/* Frees @watch. Returns false with the cause in @error if its trace is not whole. */
bool husk_watch_stop(HuskWatch *watch, HuskWriterError *error);

/* Whether some recording would take what this thread reports. */
bool husk_is_watching(void);

/* Mutes nest. */
void husk_mute_thread(bool muted);

/* For the loop below. */
HuskTrack *husk_first_track(void);
HuskTrack *husk_next_track(const HuskTrack *track);

/* Goes through this thread's track in each recording, under the lock. Must not be left early. */
#define HUSK_FOR_EACH_TRACK(track) \
    for (HuskTrack *track = husk_first_track(); track; track = husk_next_track(track))
