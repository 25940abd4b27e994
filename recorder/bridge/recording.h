/* The observer that turns the engine's events into the writer's rows. */
#pragma once

#include "engine/core/level.h"
#include "recorder/bridge/bridge.h"
#include "recorder/write/writer.h"

struct HuskRecording {
    HuskObserver observer;
    HuskWriter *writer;
    bool out_of_memory;
    int64_t n_calls;
    HuskId last_graph;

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

/* Each returns the id of its row, having written the row if this is the first time. A tensor
 * gets a new row after each write. */
HuskId husk_record_place(HuskRecording *recording, HuskPlace *place);
HuskId husk_record_tensor(HuskRecording *recording, HuskTensor *tensor, HuskId made_by);

/* Writes the graph's row only if it is finished. Otherwise the second function does, later. */
HuskId husk_record_graph(HuskRecording *recording, struct HuskGraph *graph);
void husk_record_graph_code(HuskRecording *recording, struct HuskGraph *graph);

/* Writes @sizes as a list whose symbolic ones are spelled out, each between two @quotes. */
void husk_record_spell(HuskInts sizes, const char *quotes, char *text, size_t bytes);

/* The arguments of @call that are no tensors. */
HuskId husk_record_arguments(HuskRecording *recording, const HuskCall *call);

/* What the fused kernel @event was asked for, beyond its operands. */
void husk_record_attention(HuskRecording *recording, HuskId event,
                           const struct HuskAttention *attention);

/* Notes that @event has written to the memory of the plain tensor @target. */
void husk_record_write(HuskRecording *recording, HuskTensor *target, HuskId event);

/* This recording's note among @notes. Without memory it is NULL, and the recording fails. */
void *husk_record_note(HuskRecording *recording, HuskNote **notes, size_t bytes);

/* The id in such a note, which is set once. */
HuskId husk_record_recall(HuskRecording *recording, HuskNote **notes);
void husk_record_remember(HuskRecording *recording, HuskNote **notes, HuskId id);
