/* The memory that views share. */
#pragma once

#include <husk/types.h>
#include <stdalign.h>

#include "engine/core/note.h"
#include "engine/core/refcount.h"

typedef struct {
    HuskRefs refs;
    uint32_t version;    /* counts the writes that autograd notices */
    uint32_t generation; /* counts them all */
    bool shared;         /* with code that writes to it unannounced, such as NumPy */
    bool read_only;
    bool for_a_view; /* a copy that a capture took where the code expects a view */
    bool fake;       /* it tells aliases apart, but holds no values */
    bool constant;   /* fake, but its one element is known */
    uint64_t era;    /* see enclosure.h */
    size_t bytes;
    char *data;
    HuskNote *notes;

    /* Of borrowed memory. A fake storage is owned by its mode, if it has one. */
    void (*release)(void *owner);
    void *owner;

    size_t own_bytes;
    alignas(16) char own_data[];
} HuskStorage;

/* The contents are undefined. */
HuskStorage *husk_storage_new(size_t bytes);

/* Shares @data, and calls @release on @owner when it is no longer needed, also on failure. */
HuskStorage *husk_storage_borrow(void *data, size_t bytes, void (*release)(void *), void *owner);

HuskStorage *husk_storage_ref(HuskStorage *storage);
void husk_storage_unref(HuskStorage *storage);
