/* Each thread's tree of events, and the rows that hang on an event. */
#include "recorder/write/internal.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Columns of `event` that are known only when it ends, and the operands that its row holds. */
enum {
    COLUMN_LAST = 2,
    COLUMN_OP = 3,
    COLUMN_OUT0 = 9,
    INLINE_INPUTS = 2,
    INLINE_OUTPUTS = 1,
};

typedef struct {
    HuskId id;
    int64_t handovers; /* the queue's count when the row was added */
    size_t first_cell;
    bool is_transform;
} OpenEvent;

struct HuskWriterThread {
    pthread_t handle; /* the system hands these out again; serials are never reused */
    uint64_t serial;
    HuskId last_event;
    HuskBytes open; /* a stack of OpenEvent */
    HuskWindowRoot root;
    HuskWriterThread *next;
};

static OpenEvent *innermost(const HuskWriterThread *thread)
{
    return thread->open.size ? (OpenEvent *)(thread->open.data + thread->open.size) - 1 : NULL;
}

static bool is_buffered(const HuskWriter *writer, const HuskBatch *batch, const OpenEvent *event)
{
    return event->handovers == writer->queue.handovers && !batch->out_of_memory;
}

static void end_innermost(HuskWriter *writer, HuskBatch *batch, HuskWriterThread *thread,
                          HuskId out0)
{
    const OpenEvent *event = innermost(thread);

    if (is_buffered(writer, batch, event)) {
        HuskCell *row = husk_batch_cells(batch, HUSK_TABLE_EVENT) + event->first_cell;

        row[COLUMN_LAST] = husk_cell_integer(thread->last_event);
        row[COLUMN_OUT0] = husk_cell_nonzero(out0);
    } else {
        HUSK_BATCH_ADD(batch, HUSK_TABLE_EVENT_END, husk_cell_integer(event->id),
                       husk_cell_integer(thread->last_event), husk_cell_nonzero(out0));
    }
    thread->open.size -= sizeof *event;
    if (writer->window.size && !thread->open.size)
        husk_window_end_root(writer, batch, &thread->root, thread->last_event);
}

static void end_all(HuskWriter *writer, HuskBatch *batch, HuskWriterThread *thread)
{
    while (batch && thread->open.size)
        end_innermost(writer, batch, thread, 0);
}

/* ---- Threads ---- */

static uint64_t own_serial(void)
{
    static atomic_uint_fast64_t last_serial;
    static _Thread_local uint64_t serial;

    if (!serial)
        serial = ++last_serial;
    return serial;
}

/* Takes the record with the calling thread's handle out of the list, or makes one. */
static HuskWriterThread *take_record(HuskWriter *writer)
{
    for (HuskWriterThread **link = &writer->threads; *link; link = &(*link)->next) {
        HuskWriterThread *thread = *link;

        if (pthread_equal(thread->handle, pthread_self())) {
            *link = thread->next;
            return thread;
        }
    }
    return calloc(1, sizeof(HuskWriterThread));
}

HuskWriterThread *husk_writer_thread(HuskWriter *writer, HuskBatch *batch)
{
    uint64_t serial = own_serial();

    if (writer->threads && writer->threads->serial == serial)
        return writer->threads;

    HuskWriterThread *thread = take_record(writer);
    if (!thread) {
        batch->out_of_memory = true;
        return NULL;
    }
    /* A record left by a thread that has exited is reused, so short-lived threads add no memory. */
    if (thread->serial != serial) {
        end_all(writer, batch, thread);
        thread->handle = pthread_self();
        thread->serial = serial;
        thread->last_event = writer->n_threads++ * HUSK_TRACE_IDS_PER_THREAD;
    }
    thread->next = writer->threads;
    writer->threads = thread;
    return thread;
}

void husk_writer_end_threads(HuskWriter *writer, HuskBatch *batch)
{
    while (writer->threads) {
        HuskWriterThread *thread = writer->threads;

        writer->threads = thread->next;
        end_all(writer, batch, thread);
        husk_bytes_free(&thread->open);
        free(thread);
    }
}

/* ---- Events ---- */

static HuskWriteInput input_at(const HuskWriteEvent *event, int position)
{
    return position < event->n_inputs ? event->inputs[position] : (HuskWriteInput){0};
}

static HuskId intern_op(HuskWriter *writer, HuskBatch *batch, const HuskWriteEvent *event)
{
    int peeled = input_at(event, 0).peeled | input_at(event, 1).peeled << 1;
    HuskId id;

    HUSK_KEY_INTEGERS(&writer->ops, event->kind, event->level, peeled, event->saved,
                      event->grad_enabled, event->traced);
    husk_key_text(&writer->ops, event->name);
    husk_key_text(&writer->ops, event->transform);
    husk_key_text(&writer->ops, event->action);
    if (husk_intern(&writer->ops, batch, &id))
        HUSK_BATCH_ADD(batch, HUSK_TABLE_OP, husk_cell_integer(id),
                       husk_batch_text(batch, husk_event_kind_name(event->kind)),
                       husk_batch_text(batch, event->name), husk_cell_nonzero(event->level),
                       husk_batch_text(batch, event->transform),
                       husk_batch_text(batch, event->action), husk_cell_integer(peeled),
                       husk_cell_integer(event->saved), husk_cell_integer(event->grad_enabled),
                       husk_cell_integer(event->traced));
    return id;
}

static void add_operand(HuskBatch *batch, HuskId event, const char *role, int position,
                        HuskId tensor)
{
    if (tensor)
        HUSK_BATCH_ADD(batch, HUSK_TABLE_MORE_OPERAND, husk_cell_integer(event),
                       husk_batch_text(batch, role), husk_cell_integer(position),
                       husk_cell_integer(tensor));
}

static void add_unwrap(HuskBatch *batch, HuskId event, HuskId outer)
{
    if (event && outer)
        HUSK_BATCH_ADD(batch, HUSK_TABLE_MORE_UNWRAP, husk_cell_integer(event),
                       husk_cell_integer(outer));
}

static HuskId begin(HuskWriter *writer, HuskBatch *batch, HuskWriterThread *thread,
                    const HuskWriteEvent *event)
{
    if (writer->window.size && !husk_window_begin(writer, &thread->root, event))
        return 0;

    HuskId parent = thread->open.size ? innermost(thread)->id : 0;
    HuskId op = intern_op(writer, batch, event);
    OpenEvent opened = {
        .id = ++thread->last_event,
        .handovers = writer->queue.handovers,
        .first_cell = husk_batch_count_cells(batch, HUSK_TABLE_EVENT),
        .is_transform = event->kind == HUSK_EVENT_TRANSFORM,
    };

    husk_bytes_append(&thread->open, &opened, sizeof opened);
    batch->out_of_memory |= thread->open.failed;
    HUSK_BATCH_ADD(batch, HUSK_TABLE_EVENT, husk_cell_integer(opened.id), husk_cell_nonzero(parent),
                   HUSK_NULL_CELL, husk_cell_integer(op), husk_cell_nonzero(event->frame),
                   husk_cell_nonzero(event->arguments), husk_cell_nonzero(event->partner),
                   husk_cell_nonzero(input_at(event, 0).tensor),
                   husk_cell_nonzero(input_at(event, 1).tensor), HUSK_NULL_CELL);

    for (int position = INLINE_INPUTS; position < event->n_inputs; position++) {
        add_operand(batch, opened.id, "in", position, event->inputs[position].tensor);
        if (event->inputs[position].peeled)
            add_unwrap(batch, opened.id, event->inputs[position].tensor);
    }
    return opened.id;
}

HuskId husk_writer_begin(HuskWriter *writer, const HuskWriteEvent *event)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return 0;

    HuskWriterThread *thread = husk_writer_thread(writer, batch);
    return husk_queue_leave(&writer->queue, thread ? begin(writer, batch, thread, event) : 0);
}

void husk_writer_end(HuskWriter *writer, const HuskId *outputs, int n_outputs)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;

    HuskWriterThread *thread = husk_writer_thread(writer, batch);
    if (thread && thread->open.size) {
        for (int position = INLINE_OUTPUTS; position < n_outputs; position++)
            add_operand(batch, innermost(thread)->id, "out", position, outputs[position]);
        if (writer->window.size && innermost(thread)->is_transform)
            husk_window_end_transform(writer, &thread->root, outputs, n_outputs);
        end_innermost(writer, batch, thread, n_outputs ? outputs[0] : 0);
    }
    husk_queue_leave(&writer->queue, 0);
}

void husk_writer_restate(HuskWriter *writer, HuskId id, const HuskWriteEvent *event)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;

    HuskWriterThread *thread = husk_writer_thread(writer, batch);
    const OpenEvent *open = thread ? innermost(thread) : NULL;
    HuskCell op = husk_cell_integer(intern_op(writer, batch, event));

    if (open && open->id == id && is_buffered(writer, batch, open))
        husk_batch_cells(batch, HUSK_TABLE_EVENT)[open->first_cell + COLUMN_OP] = op;
    else
        HUSK_BATCH_ADD(batch, HUSK_TABLE_EVENT_OP, husk_cell_integer(id), op);
    husk_queue_leave(&writer->queue, 0);
}

void husk_writer_unwrap(HuskWriter *writer, HuskId event, HuskId outer)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;
    add_unwrap(batch, event, outer);
    husk_queue_leave(&writer->queue, 0);
}

void husk_writer_level(HuskWriter *writer, HuskId event, const HuskWriteLevel *level)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);
    bool is_vmap = level->batch_size >= 0;

    if (!batch)
        return;

    HuskWriterThread *thread = husk_writer_thread(writer, batch);
    if (thread && thread->open.size == sizeof(OpenEvent))
        thread->root.continues |= is_vmap && level->first_lane > 0;
    HUSK_BATCH_ADD(batch, HUSK_TABLE_LEVEL, husk_cell_integer(event),
                   husk_batch_text(batch, level->function),
                   husk_cell_integer_if(is_vmap, level->batch_size),
                   husk_cell_integer_if(is_vmap, level->first_lane),
                   husk_cell_nonzero(level->built_at), husk_cell_nonzero(level->returned_at));
    husk_queue_leave(&writer->queue, 0);
}

void husk_writer_graph(HuskWriter *writer, HuskId id, const HuskWriteGraph *graph)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;
    HUSK_BATCH_ADD(batch, HUSK_TABLE_GRAPH, husk_cell_integer(id),
                   husk_batch_text(batch, graph->kind), husk_batch_text(batch, graph->name),
                   husk_batch_text(batch, graph->code));
    husk_queue_leave(&writer->queue, 0);
}

void husk_writer_error(HuskWriter *writer, HuskId event, const HuskWriteError *error)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;
    HUSK_BATCH_ADD(batch, HUSK_TABLE_ERROR, husk_cell_integer(event),
                   husk_batch_text(batch, error->cause), husk_batch_text(batch, error->message),
                   husk_batch_text(batch, error->traceback), husk_cell_integer(error->fatal),
                   husk_cell_nonzero(error->origin));
    husk_queue_leave(&writer->queue, 0);
}
