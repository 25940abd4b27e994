/* The rows of tensors. An id stands for a tensor at one moment, so a write leads to new ones. */
#include <stdio.h>
#include <xxhash.h>

#include "engine/wrappers/subclass.h"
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
    bool is_being_written; /* a subclass may hold itself */
} TensorNote;

typedef struct {
    HuskWriteTensor tensor;
    const char *shape; /* as JSON, if any size is symbolic */
} Row;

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
                          const Row *row)
{
    HuskWriteMemory memory = {
        .device = "meta", .strides = husk_strides(plain), .offset = plain->offset};

    if (note && plain->storage->fake) {
        memory.device = plain->subclass ? "cpu (subclass)" : "fake";
        memory.offset = memory.offset < 0 ? 0 : memory.offset;
        if (husk_sizes_are_symbolic((HuskInts){memory.strides, plain->ndim}))
            memory.strides = NULL;
    } else if (note) {
        memory.device = "cpu";
        memory.length = (int64_t)(plain->storage->bytes / husk_dtype_size(plain->dtype));
        memory.bytes = plain->storage->data;
        memory.memo = &note->memo;
    }
    return husk_writer_spelled(recording->writer, &row->tensor, row->shape, NULL, &memory);
}

static HuskId write_wrapper(HuskRecording *recording, const HuskTensor *wrapper, HuskId inner,
                            const Row *row)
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

    return husk_writer_spelled(recording->writer, &row->tensor, row->shape, &ring, NULL);
}

static TensorNote *look_at_tensor(HuskRecording *recording, HuskTensor *tensor, HuskId made_by);

/* Returns a number that changes when any part does, or 0 if no part has a row. */
static int64_t look_at_parts(HuskRecording *recording, const HuskSubclass *subclass,
                             TensorNote *note, HuskId made_by)
{
    int64_t contents = 0;

    if (!note || note->is_being_written)
        return note ? note->contents : 0;
    note->is_being_written = true;
    for (int i = 0; i < subclass->n_parts; i++) {
        const TensorNote *part = look_at_tensor(recording, subclass->parts[i].tensor, made_by);

        contents += part ? part->id : 0;
    }
    note->is_being_written = false;
    return contents;
}

static HuskId id_of(HuskRecording *recording, HuskTensor *tensor)
{
    HuskTensor *known_as = !tensor->inner && tensor->twin ? tensor->twin : tensor;
    const TensorNote *note = husk_record_note(recording, &known_as->notes, sizeof *note);

    return note ? note->id : 0;
}

static HuskId write_subclass(HuskRecording *recording, const HuskSubclass *subclass, const Row *row)
{
    HuskWriteWrapper ring = {.kind = subclass->type->wrapper, .batch_dim = -1};
    HuskId id;

    for (int i = 0; i < subclass->n_parts && !ring.inner; i++)
        ring.inner = id_of(recording, subclass->parts[i].tensor);
    id = husk_writer_spelled(recording->writer, &row->tensor, row->shape, &ring, NULL);
    for (int i = 0; i < subclass->n_parts; i++) {
        HuskId part = id_of(recording, subclass->parts[i].tensor);
        char kind[sizeof "part ." + sizeof subclass->name + sizeof subclass->parts->name];

        snprintf(kind, sizeof kind, "part %s.%s", subclass->name, subclass->parts[i].name);
        if (part)
            husk_writer_link(recording->writer, id, kind, part);
    }
    return id;
}

static HuskId write_row(HuskRecording *recording, const HuskTensor *tensor, const Row *row,
                        HuskId inner, StorageNote *storage)
{
    if (tensor->inner)
        return write_wrapper(recording, tensor, inner, row);
    return inner ? write_subclass(recording, tensor->subclass, row)
                 : write_plain(recording, tensor, storage, row);
}

/* Out of line, so that the usual tensor needs no room for the text. */
__attribute__((noinline)) static HuskId write_symbolic(HuskRecording *recording,
                                                       const HuskTensor *tensor, Row row,
                                                       HuskId inner, StorageNote *storage)
{
    int64_t shape[HUSK_MAX_DIMS];
    char spelled[HUSK_MAX_DIMS * 100];

    for (int dim = 0; dim < tensor->ndim; dim++)
        shape[dim] = husk_is_symbolic(tensor->sizes[dim]) ? -1 : tensor->sizes[dim];
    husk_record_spell(husk_sizes_of(tensor), "\"", spelled, sizeof spelled);
    row.tensor.shape = shape;
    row.shape = spelled;
    return write_row(recording, tensor, &row, inner, storage);
}

static TensorNote *look_at_tensor(HuskRecording *recording, HuskTensor *tensor, HuskId made_by)
{
    HuskTensor *known_as = !tensor->inner && tensor->twin ? tensor->twin : tensor;
    TensorNote *note = husk_record_note(recording, &known_as->notes, sizeof *note);
    StorageNote *storage = look_at_storage(recording, tensor->storage);
    TensorNote *inner = tensor->inner ? look_at_tensor(recording, tensor->inner, made_by) : NULL;
    int64_t held = inner              ? inner->id
                   : tensor->subclass ? look_at_parts(recording, tensor->subclass, note, made_by)
                                      : 0;
    int64_t contents = held ? held : storage ? storage->n_changes : 0;

    if (note && !husk_writer_has_tensor(recording->writer, note->id))
        note->id = 0;
    if (!note || (note->id && note->contents == contents) || note->is_being_written)
        return note;
    if (note->id && !made_by)
        made_by = inner ? inner->made_by : storage ? storage->last_write : 0;

    Row row = {{husk_dtype_name(tensor->dtype), tensor->ndim, tensor->sizes, made_by}, NULL};
    HuskId id = husk_sizes_are_symbolic(husk_sizes_of(tensor))
                    ? write_symbolic(recording, tensor, row, held, storage)
                    : write_row(recording, tensor, &row, held, storage);

    if (note->id)
        husk_writer_link(recording->writer, id, "previous", note->id);
    *note = (TensorNote){note->note, id, made_by, contents, 0, false};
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
