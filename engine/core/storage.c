#include "engine/core/storage.h"

#include "engine/core/memory.h"

HuskStorage *husk_storage_new(size_t bytes)
{
    HuskStorage *storage = husk_alloc(sizeof *storage + bytes);

    if (storage)
        *storage = (HuskStorage){.refs = 1, .bytes = bytes};
    return storage;
}

HuskStorage *husk_storage_ref(HuskStorage *storage)
{
    if (storage)
        husk_refs_add(&storage->refs);
    return storage;
}

void husk_storage_unref(HuskStorage *storage)
{
    if (!storage || !husk_refs_drop(&storage->refs))
        return;
    husk_notes_free(storage->notes);
    husk_free(storage, sizeof *storage + storage->bytes);
}
