/* The memory that views share. */
#pragma once

#include <husk/types.h>
#include <stdalign.h>

#include "engine/core/note.h"
#include "engine/core/refcount.h"

typedef struct {
    HuskRefs refs;
    uint32_t version; /* counts writes in place */
    size_t bytes;
    HuskNote *notes;
    alignas(16) char data[];
} HuskStorage;

/* The contents are undefined. */
HuskStorage *husk_storage_new(size_t bytes);
HuskStorage *husk_storage_ref(HuskStorage *storage);
void husk_storage_unref(HuskStorage *storage);
