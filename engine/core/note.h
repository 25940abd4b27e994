/* What an observer remembers about a tensor, storage, level, tape node or place. It dies with its
 * subject. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

/* The head of an observer's own struct, which it allocates with malloc. */
typedef struct HuskNote {
    struct HuskNote *next;
    uint64_t observer; /* its serial number */
} HuskNote;

static inline void husk_notes_free(HuskNote *note)
{
    while (note) {
        HuskNote *next = note->next;

        free(note);
        note = next;
    }
}
