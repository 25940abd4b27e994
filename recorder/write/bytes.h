/* A growable run of bytes.
 * Once memory runs out it stays failed, so callers check only at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} HuskBytes;

bool husk_bytes_reserve(HuskBytes *bytes, size_t extra);
void husk_bytes_free(HuskBytes *bytes);

/* Returns the @count new bytes at the end, or NULL. */
static inline void *husk_bytes_extend(HuskBytes *bytes, size_t count)
{
    if (count >= bytes->capacity - bytes->size && !husk_bytes_reserve(bytes, count))
        return NULL;
    bytes->size += count;
    return bytes->data + bytes->size - count;
}

static inline void husk_bytes_append(HuskBytes *bytes, const void *data, size_t count)
{
    void *end = husk_bytes_extend(bytes, count);

    if (end && count)
        memcpy(end, data, count);
}

/* Appends @text without its terminator, with U+FFFD for each byte that is not valid UTF-8. */
void husk_bytes_append_utf8(HuskBytes *bytes, const char *text);
