#pragma once

#include "recorder/write/intern.h"
#include "recorder/write/queue.h"
#include "recorder/write/values.h"
#include "recorder/write/window.h"

typedef struct HuskWriterThread HuskWriterThread;

/* The queue's lock guards all the rest. */
struct HuskWriter {
    HuskQueue queue;
    HuskValueStore values;
    HuskWindow window;
    HuskId last_tensor;
    HuskWriterThread *threads; /* the one that called last comes first */
    int64_t n_threads;
    HuskInterner sources, frames, ops, arguments, layouts, programs;
};

/* Gives the calling thread its number, if it has none. Returns NULL if memory ran out. */
HuskWriterThread *husk_writer_thread(HuskWriter *writer, HuskBatch *batch);

/* Ends every thread's open events. With a NULL @batch it only frees them. */
void husk_writer_end_threads(HuskWriter *writer, HuskBatch *batch);
