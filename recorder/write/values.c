#include "recorder/write/values.h"

#include "recorder/write/statistics.h"

/* A value of this many bytes costs about as much as the rows that describe it, so it is kept
 * whatever the budget. */
#define SMALL_VALUE 64

/* Past the budget, this many values with a NaN are still kept, and as many with an infinity.
 * They are counted apart, or the -inf of attention masks would use up the room for the first NaN.
 */
#define SPARED_VALUES 8

/* Returns why @size bytes cannot be kept, or NULL. */
static const char *reason_to_drop(const HuskValueStore *store, int64_t size)
{
    if (store->keep != HUSK_KEEP_ALL)
        return "stats";
    return size > store->budget_left && size > SMALL_VALUE ? "budget" : NULL;
}

static bool spare(HuskValueStore *store, const HuskValueStatistics *statistics)
{
    int *spared = statistics->nans ? &store->spared_with_nan : &store->spared_with_inf;

    if ((!statistics->nans && !statistics->infs) || *spared == SPARED_VALUES)
        return false;
    ++*spared;
    return true;
}

static bool covers_storage(const HuskWriteTensor *tensor, const HuskWriteMemory *memory)
{
    int64_t count = 1;
    int64_t reach = 1;

    for (int axis = 0; axis < tensor->ndim; axis++) {
        count *= tensor->shape[axis];
        reach += (tensor->shape[axis] - 1) * memory->strides[axis];
    }
    return memory->offset == 0 && count == memory->length && reach == memory->length;
}

static HuskValueStatistics measure_storage(const HuskElementType *type,
                                           const HuskWriteMemory *memory)
{
    return husk_measure_elements(type, memory->bytes, 1, &memory->length, &(int64_t){1});
}

static HuskValueStatistics measure_view(const HuskElementType *type, const HuskWriteTensor *tensor,
                                        const HuskWriteMemory *memory)
{
    return husk_measure_elements(type, (const char *)memory->bytes + memory->offset * type->size,
                                 tensor->ndim, tensor->shape, memory->strides);
}

static HuskId add_row(HuskBatch *batch, HuskId id, HuskStorageMemo *memo,
                      const HuskValueStatistics *statistics, const char *absent, HuskCell bytes)
{
    HUSK_BATCH_ADD(batch, HUSK_TABLE_VALUE, husk_cell_integer(id),
                   husk_cell_nonzero(memo->first_value), husk_cell_nonzero(memo->generation),
                   statistics->min, statistics->max, husk_cell_integer(statistics->nans),
                   husk_cell_integer(statistics->infs), husk_batch_text(batch, absent), bytes);
    if (!memo->first_value)
        memo->first_value = id;
    return id;
}

/* Each part is measured as it is copied, while it is in the cache. */
static HuskValueStatistics add_parts(HuskQueue *queue, HuskId value, const HuskElementType *type,
                                     const HuskWriteMemory *memory)
{
    int64_t per_part = HUSK_TRACE_PART_BYTES / (int64_t)type->size;
    HuskValueStatistics statistics = {HUSK_NULL_CELL, HUSK_NULL_CELL, 0, 0};
    HuskBatch *batch;

    for (int64_t first = 0; first < memory->length && (batch = husk_queue_make_room(queue));
         first += per_part) {
        int64_t count = memory->length - first < per_part ? memory->length - first : per_part;
        const char *part = (const char *)memory->bytes + first * (int64_t)type->size;

        HUSK_BATCH_ADD(batch, HUSK_TABLE_VALUE_PART, husk_cell_integer(value),
                       husk_cell_integer(first / per_part),
                       husk_batch_blob(batch, part, (size_t)count * type->size));
        husk_merge_statistics(&statistics,
                              husk_measure_elements(type, part, 1, &count, &(int64_t){1}));
    }
    return statistics;
}

static HuskId keep_storage(HuskValueStore *store, HuskQueue *queue, const HuskElementType *type,
                           const HuskWriteMemory *memory)
{
    int64_t size = memory->length * (int64_t)type->size;
    bool is_in_parts = size > HUSK_TRACE_PART_BYTES;
    HuskId id = ++store->last_id;
    HuskValueStatistics statistics =
        is_in_parts ? add_parts(queue, id, type, memory) : measure_storage(type, memory);
    HuskCell bytes = is_in_parts ? husk_cell_integer(size)
                                 : husk_batch_blob(queue->filling, memory->bytes, size);

    if (size <= store->budget_left) {
        store->budget_left -= size;
        store->bytes_charged += size;
    }
    memory->memo->value = add_row(queue->filling, id, memory->memo, &statistics, NULL, bytes);
    memory->memo->bytes_kept = true;
    return id;
}

void husk_values_refund(HuskValueStore *store, int64_t bytes)
{
    store->budget_left += bytes;
    store->spared_with_nan = store->spared_with_inf = 0;
}

HuskId husk_values_store(HuskValueStore *store, HuskQueue *queue, const HuskWriteTensor *tensor,
                         const HuskWriteMemory *memory)
{
    HuskStorageMemo *memo = memory->memo;

    if (store->keep == HUSK_KEEP_NONE || !memory->bytes)
        return 0;
    if (memo->written)
        *memo = (HuskStorageMemo){.first_value = memo->first_value,
                                  .generation = memo->generation + (memo->first_value != 0)};
    if (memo->bytes_kept)
        return memo->value;

    const HuskElementType *type = husk_element_type_find(tensor->dtype);
    if (!type)
        return 0;
    const char *absent = reason_to_drop(store, memory->length * (int64_t)type->size);
    if (!absent)
        return keep_storage(store, queue, type, memory);

    bool whole = covers_storage(tensor, memory);
    if (whole && memo->value)
        return memo->value;

    HuskValueStatistics statistics =
        whole ? measure_storage(type, memory) : measure_view(type, tensor, memory);
    if (strcmp(absent, "budget") == 0 && spare(store, &statistics))
        return keep_storage(store, queue, type, memory);

    HuskId id =
        add_row(queue->filling, ++store->last_id, memo, &statistics, absent, HUSK_NULL_CELL);
    if (whole)
        memo->value = id;
    return id;
}
