/* The observer that turns the engine's events into the writer's rows. */
#pragma once

#include "engine/core/level.h"
#include "recorder/bridge/bridge.h"
#include "recorder/write/writer.h"

struct HuskRecording {
    HuskObserver observer;
    HuskWriter *writer;
    bool out_of_memory;

    struct {
        HuskId event;
        bool is_last_event;
        const char *cause;
        char *class_name;
        char *message;
    } error; /* the latest */
};

/* The id that something of the engine's has in this trace; 0 until it has one. */
typedef struct {
    HuskNote note;
    HuskId id;
} HuskIdNote;

/* Each returns the id of its row, having written the row if this is the first time. */
HuskId husk_record_place(HuskRecording *recording, HuskPlace *place);
HuskId husk_record_tensor(HuskRecording *recording, HuskTensor *tensor, HuskId made_by);

/* The arguments of @call that are no tensors. */
HuskId husk_record_arguments(HuskRecording *recording, const HuskCall *call);

/* Never NULL: without memory it gives a blank, and the recording fails when it stops. */
HuskId *husk_record_id(HuskRecording *recording, HuskNote **notes);
