/* The rows of `tensor`, `layout`, `link` and `more_saved`. */
#include "recorder/write/internal.h"
#include "recorder/write/json.h"

/* One of @wrapper and @memory is empty. */
static HuskId intern_layout(HuskWriter *writer, HuskBatch *batch, const HuskWriteTensor *tensor,
                            const char *shape, const HuskWriteWrapper *wrapper,
                            const HuskWriteMemory *memory)
{
    HuskInterner *layouts = &writer->layouts;
    bool strided = !wrapper->kind && (memory->strides || tensor->ndim == 0);
    HuskId id;

    HUSK_KEY_INTEGERS(layouts, wrapper->level, wrapper->batch_dim, tensor->ndim, strided);
    husk_key_integers(layouts, tensor->shape, tensor->ndim);
    if (strided)
        husk_key_integers(layouts, memory->strides, tensor->ndim);
    husk_key_text(layouts, tensor->dtype);
    if (shape)
        husk_key_text(layouts, shape);
    husk_key_text(layouts, wrapper->kind);
    husk_key_text(layouts, memory->device);

    if (husk_intern(layouts, batch, &id))
        HUSK_BATCH_ADD(batch, HUSK_TABLE_LAYOUT, husk_cell_integer(id),
                       husk_batch_text(batch, wrapper->kind), husk_cell_nonzero(wrapper->level),
                       husk_cell_integer_if(wrapper->batch_dim >= 0, wrapper->batch_dim),
                       husk_batch_text(batch, tensor->dtype),
                       shape ? husk_batch_text(batch, shape)
                             : husk_json_integers(batch, tensor->shape, tensor->ndim),
                       strided ? husk_json_integers(batch, memory->strides, tensor->ndim)
                               : HUSK_NULL_CELL,
                       husk_batch_text(batch, memory->device));
    return id;
}

static HuskId store_value(HuskWriter *writer, const HuskWriteTensor *tensor,
                          const HuskWriteMemory *memory)
{
    HuskStorageMemo *memo = memory->bytes ? memory->memo : NULL;

    if (!memo)
        return 0;
    /* A value is discarded with the last tensor that refers to it. */
    memo->written |= memo->value && memo->tensor < writer->window.oldest_row;

    HuskId value = husk_values_store(&writer->values, &writer->queue, tensor, memory);
    if (value == memo->value)
        memo->tensor = writer->last_tensor + 1;
    if (writer->window.size)
        husk_window_note_tensor(&writer->window, writer->last_tensor + 1, tensor, memory);
    return value;
}

HuskId husk_writer_spelled(HuskWriter *writer, const HuskWriteTensor *tensor, const char *shape,
                           const HuskWriteWrapper *wrapper, const HuskWriteMemory *memory)
{
    static const HuskWriteWrapper no_wrapper = {.batch_dim = -1};
    static const HuskWriteMemory no_memory = {0};

    wrapper = wrapper ? wrapper : &no_wrapper;
    memory = memory ? memory : &no_memory;
    if (!husk_queue_enter(&writer->queue))
        return 0;

    HuskId value = store_value(writer, tensor, memory);
    HuskBatch *batch = writer->queue.filling;
    HuskId id = ++writer->last_tensor;
    HuskId layout = intern_layout(writer, batch, tensor, shape, wrapper, memory);

    HUSK_BATCH_ADD(batch, HUSK_TABLE_TENSOR, husk_cell_integer(id), husk_cell_integer(layout),
                   husk_cell_nonzero(wrapper->inner), husk_cell_nonzero(wrapper->owner),
                   husk_cell_nonzero(value), husk_cell_nonzero(memory->offset),
                   husk_cell_nonzero(tensor->made_by));
    return husk_queue_leave(&writer->queue, id);
}

HuskId husk_writer_plain(HuskWriter *writer, const HuskWriteTensor *tensor,
                         const HuskWriteMemory *memory)
{
    return husk_writer_spelled(writer, tensor, NULL, NULL, memory);
}

HuskId husk_writer_wrapper(HuskWriter *writer, const HuskWriteTensor *tensor,
                           const HuskWriteWrapper *wrapper)
{
    return husk_writer_spelled(writer, tensor, NULL, wrapper, NULL);
}

void husk_writer_link(HuskWriter *writer, HuskId tensor, const char *kind, HuskId other)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;
    HUSK_BATCH_ADD(batch, HUSK_TABLE_LINK, husk_cell_integer(tensor), husk_batch_text(batch, kind),
                   husk_cell_integer(other));
    husk_queue_leave(&writer->queue, 0);
}

void husk_writer_saved(HuskWriter *writer, HuskId event, int position, HuskId tensor)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;
    HUSK_BATCH_ADD(batch, HUSK_TABLE_MORE_SAVED, husk_cell_integer(event),
                   husk_cell_integer(position), husk_cell_integer(tensor));
    husk_queue_leave(&writer->queue, 0);
}
