#include "recorder/write/bytes.h"

#include <stdlib.h>

bool husk_bytes_reserve(HuskBytes *bytes, size_t extra)
{
    size_t capacity = 2 * bytes->capacity + extra + 256;
    char *data = realloc(bytes->data, capacity);

    if (!data) {
        bytes->failed = true;
        return false;
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void husk_bytes_free(HuskBytes *bytes)
{
    free(bytes->data);
    *bytes = (HuskBytes){0};
}

/* Returns 0 at the terminator and at what is no character: overlong, a surrogate or too large. */
static size_t character_length(const unsigned char *text)
{
    static const unsigned smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

    if (text[0] < 0x80)
        return text[0] != 0;
    if (text[0] < 0xC0 || text[0] > 0xF4)
        return 0;

    size_t length = 2 + (text[0] >= 0xE0) + (text[0] >= 0xF0);
    unsigned code = text[0] & (0x7FU >> length);

    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

void husk_bytes_append_utf8(HuskBytes *bytes, const char *text)
{
    for (;;) {
        size_t valid = 0;
        size_t length;

        while ((length = character_length((const unsigned char *)text + valid)))
            valid += length;
        husk_bytes_append(bytes, text, valid);
        if (!text[valid])
            return;
        husk_bytes_append(bytes, "\xEF\xBF\xBD", 3);
        text += valid + 1;
    }
}
