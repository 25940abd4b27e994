#include "engine/core/storage.h"

#include "engine/core/memory.h"
#include "engine/core/thread.h"

enum {
    ALIGNED_FROM = 1024,
};

/* Larger data starts on a cache line, so that no vector straddles two. */
HuskStorage *husk_storage_new(size_t bytes)
{
    bool aligns = bytes >= ALIGNED_FROM;
    size_t own_bytes = aligns ? bytes + HUSK_LINE : bytes;
    HuskStorage *storage = husk_alloc(sizeof *storage + own_bytes);

    if (!storage)
        return NULL;

    *storage = (HuskStorage){
        .refs = 1,
        .era = husk_thread.era,
        .bytes = bytes,
        .data = aligns ? husk_line_after(storage->own_data) : storage->own_data,
        .own_bytes = own_bytes,
    };
    return storage;
}

HuskStorage *husk_storage_borrow(void *data, size_t bytes, void (*release)(void *), void *owner)
{
    HuskStorage *storage = husk_alloc(sizeof *storage);

    if (!storage) {
        release(owner);
        return NULL;
    }
    *storage = (HuskStorage){.refs = 1,
                             .shared = true,
                             .era = husk_thread.era,
                             .bytes = bytes,
                             .data = data,
                             .release = release,
                             .owner = owner};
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
    if (storage->release)
        storage->release(storage->owner);
    husk_free(storage, sizeof *storage + storage->own_bytes);
}
