#include "recorder/write/batch.h"

static HuskCell payload_since(HuskBatch *batch, size_t start, int type)
{
    size_t length = batch->payload.size - start;

    batch->size += length;
    batch->out_of_memory |= batch->payload.failed || length > INT32_MAX;
    return (HuskCell){.type = type, .length = length, .start = start};
}

HuskCell husk_batch_text(HuskBatch *batch, const char *text)
{
    size_t start = batch->payload.size;

    if (!text)
        return HUSK_NULL_CELL;
    husk_bytes_append_utf8(&batch->payload, text);
    return payload_since(batch, start, HUSK_CELL_TEXT);
}

HuskCell husk_batch_blob(HuskBatch *batch, const void *data, size_t size)
{
    size_t start = batch->payload.size;

    husk_bytes_append(&batch->payload, data, size);
    return payload_since(batch, start, HUSK_CELL_BLOB);
}

void husk_batch_clear(HuskBatch *batch)
{
    for (HuskTable table = 0; table < HUSK_N_TABLES; table++)
        batch->cells[table].size = 0;
    batch->payload.size = 0;
    batch->size = 0;
}

void husk_batch_free(HuskBatch *batch)
{
    for (HuskTable table = 0; table < HUSK_N_TABLES; table++)
        husk_bytes_free(&batch->cells[table]);
    husk_bytes_free(&batch->payload);
}
