/*
 * Gives rows that repeat one id. It remembers a row by a 128-bit hash of its key, in a table of
 * fixed size that starts afresh when it fills: a forgotten row is merely stored again.
 */
#pragma once

#include "recorder/write/batch.h"

#define HUSK_INTERN_SLOTS (1 << 15)

typedef struct {
    HuskBytes key;
    HuskId last_id;
    struct HuskInternSlot {
        uint64_t hash[2];
        HuskId id;
    } slots[HUSK_INTERN_SLOTS];
} HuskInterner;

/* These build up the key that the next husk_intern() looks up. */
static inline void husk_key_integers(HuskInterner *interner, const int64_t *integers, int count)
{
    husk_bytes_append(&interner->key, integers, count * sizeof *integers);
}

#define HUSK_KEY_INTEGERS(interner, ...)                                  \
    do {                                                                  \
        const int64_t parts[] = {__VA_ARGS__};                            \
        husk_key_integers(interner, parts, sizeof parts / sizeof *parts); \
    } while (0)

static inline void husk_key_text(HuskInterner *interner, const char *text)
{
    if (text)
        husk_bytes_append(&interner->key, text, strlen(text) + 1);
    else
        husk_bytes_append(&interner->key, "\xFF", 2);
}

void husk_intern_forget(HuskInterner *interner);

/* Sets @id to the key's. Returns true if that is new, and the caller must add its row to @batch. */
bool husk_intern(HuskInterner *interner, HuskBatch *batch, HuskId *id);
