/* A job that reads a tensor, finds the element to pick and cuts its slice. */
#pragma once

#include "gui/session.h"
#include "gui/tensor/slice.h"

/* Which element that is not finite to go to. */
typedef enum {
    HUSK_HUNT_NONE,
    HUSK_HUNT_FIRST,
    HUSK_HUNT_NEXT,
    HUSK_HUNT_GOAL, /* the first among those that a goal leaves open; else the goal's own element */
} HuskHunt;

typedef struct {
    HuskSubject subject;
    HuskChoice choice;
    HuskBatch *batch; /* read only if it is missing */
    HuskHunt hunt;
    HuskGoal goal;
    int64_t index[HUSK_TRACE_MAX_DIMS]; /* of the element to pick */
    HuskSlice *slice;
} HuskReading;

/* For a HuskJobType. If there is nothing to hunt, the work leaves HUSK_HUNT_NONE. */
void husk_reading_run(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error);
void husk_reading_free(void *data);
