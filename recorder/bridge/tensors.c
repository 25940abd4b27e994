/* The rows of tensors. An id stands for a tensor at one moment, so a write leads to new ones. */
#include <xxhash.h>

#include "recorder/bridge/recording.h"

typedef struct {
    HuskNote note;
    HuskStorageMemo memo;
    uint32_t generation; /* the engine's, as last seen */
    int64_t n_changes;
    HuskId last_write;

    /* Of shared memory, which changes unannounced. It is hashed once for each call. */
    uint64_t hash;
    int64_t hashed_at;
} StorageNote;

typedef struct {
    HuskNote note;
    HuskId id;
    HuskId made_by;
    int64_t
        contents; /* what @id was given for: the storage's n_changes, or the inner tensor's id */
    HuskId tangent;
} TensorNote;

static bool has_changed_unannounced(HuskRecording *recording, const HuskStorage *storage,
                                    StorageNote *note)
{
    uint64_t earlier = note->hash;
    bool was_hashed = note->hashed_at > 0;

    if (!storage->shared || note->hashed_at > recording->n_calls)
        return false;
    note->hash = XXH3_64bits(storage->data, storage->bytes);
    note->hashed_at = recording->n_calls + 1;
    return !was_hashed || note->hash != earlier;
}

static StorageNote *look_at_storage(HuskRecording *recording, HuskStorage *storage)
{
    StorageNote *note = storage ? husk_record_note(recording, &storage->notes, sizeof *note) : NULL;

    if (!note)
        return NULL;

    bool announced = note->generation != storage->generation;
    if (announced)
        note->hashed_at = 0;
    if (has_changed_unannounced(recording, storage, note) || announced) {
        note->generation = storage->generation;
        note->memo.written = true;
        note->n_changes++;
        note->last_write = 0;
    }
    return note;
}

void husk_record_write(HuskRecording *recording, HuskTensor *target, HuskId event)
{
    StorageNote *note = look_at_storage(recording, target->storage);

    if (note)
        note->last_write = event;
}

static HuskId write_plain(HuskRecording *recording, const HuskTensor *plain, StorageNote *note,
                          const HuskWriteTensor *row)
{
    HuskWriteMemory memory = {
        .device = "meta", .strides = husk_strides(plain), .offset = plain->offset};

    if (note && plain->storage->fake) {
        memory.device = "fake";
    } else if (note) {
        memory.device = "cpu";
        memory.length = (int64_t)(plain->storage->bytes / husk_dtype_size(plain->dtype));
        memory.bytes = plain->storage->data;
        memory.memo = &note->memo;
    }
    return husk_writer_plain(recording->writer, row, &memory);
}

static HuskId write_wrapper(HuskRecording *recording, const HuskTensor *wrapper, HuskId inner,
                            const HuskWriteTensor *row)
{
    HuskLevel *level = wrapper->level;
    HuskWriteWrapper ring = {
        .kind = wrapper->wrapper == HUSK_BATCHED      ? "batched"
                : wrapper->wrapper == HUSK_FUNCTIONAL ? "functional"
                                                      : level->interpreter->name,
        .level = level->number,
        .batch_dim = wrapper->batch_dim,
        .inner = inner,
        .owner = husk_record_recall(recording, &level->notes),
    };

    return husk_writer_wrapper(recording->writer, row, &ring);
}

static TensorNote *look_at_tensor(HuskRecording *recording, HuskTensor *tensor, HuskId made_by)
{
    HuskTensor *known_as = !tensor->inner && tensor->twin ? tensor->twin : tensor;
    TensorNote *note = husk_record_note(recording, &known_as->notes, sizeof *note);
    StorageNote *storage = look_at_storage(recording, tensor->storage);
    TensorNote *inner = tensor->inner ? look_at_tensor(recording, tensor->inner, made_by) : NULL;
    int64_t contents = inner ? inner->id : storage ? storage->n_changes : 0;

    if (note && !husk_writer_has_tensor(recording->writer, note->id))
        note->id = 0;
    if (!note || (note->id && note->contents == contents))
        return note;
    if (note->id && !made_by)
        made_by = inner ? inner->made_by : storage ? storage->last_write : 0;

    HuskWriteTensor row = {husk_dtype_name(tensor->dtype), tensor->ndim, tensor->sizes, made_by};
    HuskId id = inner ? write_wrapper(recording, tensor, inner->id, &row)
                      : write_plain(recording, tensor, storage, &row);

    if (note->id)
        husk_writer_link(recording->writer, id, "previous", note->id);
    *note = (TensorNote){note->note, id, made_by, contents, 0};
    return note;
}

HuskId husk_record_tensor(HuskRecording *recording, HuskTensor *tensor, HuskId made_by)
{
    TensorNote *note =
        tensor && !tensor->is_number ? look_at_tensor(recording, tensor, made_by) : NULL;

    if (!note)
        return 0;
    if (tensor->tangent && !note->tangent) {
        const TensorNote *tangent = look_at_tensor(recording, tensor->tangent, 0);

        note->tangent = tangent ? tangent->id : 0;
        husk_writer_link(recording->writer, note->id, "tangent", note->tangent);
    }
    return note->id;
}
