#include "recorder/write/internal.h"
#include "recorder/write/statistics.h"

#include <stdlib.h>

enum {
    NAN_SLOTS = 1 << 16,
    EVENTS_PER_ROUND = 20000,
    BYTES_PER_ROUND = 4 << 20,
};

/* What had been written when a call ended. */
typedef struct {
    HuskId event, tensor;
    int64_t bytes;
} Call;

void husk_writer_keep_last(HuskWriter *writer, int64_t count)
{
    HuskBatch *batch = count > 0 ? husk_queue_enter(&writer->queue) : NULL;

    if (!batch)
        return;
    writer->window.nan_tensors = calloc(NAN_SLOTS, sizeof(HuskId));
    writer->window.size = writer->window.nan_tensors ? count : 0;
    batch->out_of_memory |= !writer->window.nan_tensors;
    husk_batch_meta(batch, "last", husk_cell_integer(count));
    husk_queue_leave(&writer->queue, 0);
}

bool husk_writer_has_tensor(const HuskWriter *writer, HuskId tensor)
{
    return tensor >= atomic_load_explicit(&writer->window.oldest_tensor, memory_order_relaxed);
}

/* ---- Discarding ---- */

static int64_t count_calls(const HuskWindow *window)
{
    return (int64_t)(window->calls.size / sizeof(Call));
}

static HuskId thread_of(HuskId event)
{
    return (event - 1) / HUSK_TRACE_IDS_PER_THREAD;
}

static void discard_calls(HuskWriter *writer, HuskBatch *batch, int64_t count)
{
    HuskWindow *window = &writer->window;
    Call *calls = (Call *)window->calls.data;

    for (int64_t i = 0; i < count; i++) {
        if (i == count - 1 || thread_of(calls[i].event) != thread_of(calls[i + 1].event))
            HUSK_BATCH_ADD(
                batch, HUSK_TABLE_OLD_EVENTS,
                husk_cell_integer(thread_of(calls[i].event) * HUSK_TRACE_IDS_PER_THREAD + 1),
                husk_cell_integer(calls[i].event));
    }
    window->oldest_row = window->oldest_tensor;
    window->oldest_tensor = calls[count - 1].tensor + 1;
    husk_values_refund(&writer->values, calls[count - 1].bytes - window->bytes_refunded);
    window->bytes_refunded = calls[count - 1].bytes;
    window->n_discarded += count;
    window->calls.size -= (size_t)count * sizeof *calls;
    memmove(calls, calls + count, window->calls.size);
    husk_batch_meta(batch, "discarded", husk_cell_integer(window->n_discarded));
}

static void discard_unused(HuskWriter *writer, HuskBatch *batch)
{
    HuskWindow *window = &writer->window;

    HUSK_BATCH_ADD(batch, HUSK_TABLE_OLD_ROWS, husk_cell_integer(window->oldest_row),
                   husk_cell_integer(window->last_stale_arguments));
    husk_intern_forget(&writer->layouts);
    husk_intern_forget(&writer->arguments);
    window->last_stale_arguments = writer->arguments.last_id;
    window->n_events = 0;
    window->bytes_at_round = writer->values.bytes_charged;
}

static bool is_round_due(const HuskWriter *writer)
{
    const HuskWindow *window = &writer->window;
    int64_t excess = count_calls(window) - window->size;

    return excess > 0 &&
           (window->verdict ||
            (excess > window->size / 4 &&
             (window->n_events >= EVENTS_PER_ROUND ||
              writer->values.bytes_charged - window->bytes_at_round >= BYTES_PER_ROUND)));
}

void husk_window_close(HuskWriter *writer, HuskBatch *batch)
{
    HuskWindow *window = &writer->window;

    if (batch && window->size && count_calls(window) > window->size)
        discard_calls(writer, batch, count_calls(window) - window->size);
    if (batch && window->n_discarded) {
        window->oldest_row = window->oldest_tensor;
        window->last_stale_arguments = writer->arguments.last_id;
        discard_unused(writer, batch);
    }
    husk_bytes_free(&window->calls);
    free(window->nan_tensors);
}

/* ---- Following the calls ---- */

static bool is_second_half(const HuskWriteEvent *event)
{
    return strcmp(event->name, "jacrev") == 0 && event->transform &&
           strcmp(event->transform, "vmap") == 0;
}

bool husk_window_begin(HuskWriter *writer, HuskWindowRoot *root, const HuskWriteEvent *event)
{
    HuskWindow *window = &writer->window;

    window->n_events++;
    root->has_raised |= event->kind == HUSK_EVENT_ERROR;
    if (event->kind != HUSK_EVENT_TRANSFORM)
        return true;
    if (root->n_open_transforms == 0) {
        if (window->verdict && !is_second_half(event)) {
            husk_queue_stop(&writer->queue);
            return false;
        }
        root->continues = !root->is_call && is_second_half(event);
        root->is_call = true;
        root->has_raised = false;
    }
    root->n_open_transforms++;
    return true;
}

void husk_window_end_transform(HuskWriter *writer, HuskWindowRoot *root, const HuskId *outputs,
                               int n_outputs)
{
    HuskWindow *window = &writer->window;

    if (--root->n_open_transforms > 0 || window->verdict)
        return;
    if (root->has_raised && n_outputs == 0)
        window->verdict = "error";
    for (int i = 0; i < n_outputs; i++) {
        if (outputs[i] && window->nan_tensors[outputs[i] % NAN_SLOTS] == outputs[i])
            window->verdict = "nan";
    }
}

void husk_window_end_root(HuskWriter *writer, HuskBatch *batch, HuskWindowRoot *root,
                          HuskId last_event)
{
    HuskWindow *window = &writer->window;
    Call call = {last_event, writer->last_tensor, writer->values.bytes_charged};
    Call *latest =
        count_calls(window) ? (Call *)window->calls.data + count_calls(window) - 1 : NULL;

    if (!root->is_call)
        return;
    if (root->continues && latest && thread_of(latest->event) == thread_of(last_event))
        *latest = call;
    else
        husk_bytes_append(&window->calls, &call, sizeof call);
    batch->out_of_memory |= window->calls.failed;
    *root = (HuskWindowRoot){0};

    if (window->verdict)
        husk_batch_meta(batch, "stopped", husk_batch_text(batch, window->verdict));
    if (is_round_due(writer)) {
        discard_calls(writer, batch, count_calls(window) - window->size);
        discard_unused(writer, batch);
    }
}

void husk_window_note_tensor(HuskWindow *window, HuskId id, const HuskWriteTensor *tensor,
                             const HuskWriteMemory *memory)
{
    const HuskElementType *type = memory->bytes ? husk_element_type_find(tensor->dtype) : NULL;
    const char *first = type ? (const char *)memory->bytes + memory->offset * type->size : NULL;

    if (type &&
        husk_measure_elements(type, first, tensor->ndim, tensor->shape, memory->strides).nans)
        window->nan_tensors[id % NAN_SLOTS] = id;
}
