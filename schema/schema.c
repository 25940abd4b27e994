#include "schema/schema.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static const char *const kind_names[] = {
    [HUSK_EVENT_TRANSFORM] = "transform", [HUSK_EVENT_CALL] = "call",
    [HUSK_EVENT_DISPATCH] = "dispatch",   [HUSK_EVENT_KERNEL] = "kernel",
    [HUSK_EVENT_WRAP] = "wrap",           [HUSK_EVENT_UNWRAP] = "unwrap",
    [HUSK_EVENT_BACKWARD] = "backward",   [HUSK_EVENT_ERROR] = "error",
    [HUSK_EVENT_SCOPE] = "scope",         [HUSK_EVENT_OTHER] = "other",
};

static const char *const keep_names[] = {
    [HUSK_KEEP_ALL] = "all",
    [HUSK_KEEP_STATS] = "stats",
    [HUSK_KEEP_NONE] = "none",
};

const char *husk_event_kind_name(HuskEventKind kind)
{
    return kind_names[kind];
}

HuskEventKind husk_event_kind_from_name(const char *name)
{
    HuskEventKind kind = 0;

    while (kind < HUSK_EVENT_OTHER && strcmp(kind_names[kind], name) != 0)
        kind++;
    return kind;
}

const char *husk_keep_name(HuskKeep keep)
{
    return keep_names[keep];
}

bool husk_keep_from_name(const char *name, HuskKeep *keep)
{
    for (size_t i = 0; i < COUNT(keep_names); i++) {
        if (strcmp(keep_names[i], name) == 0) {
            *keep = (HuskKeep)i;
            return true;
        }
    }
    return false;
}

#define ELEMENT_READER(name, Stored, Result)                                            \
    static Result name(const void *bytes, int64_t index)                                \
    {                                                                                   \
        Stored element;                                                                 \
        memcpy(&element, (const char *)bytes + index * sizeof element, sizeof element); \
        return (Result)element;                                                         \
    }

ELEMENT_READER(bool_real, uint8_t, double)
ELEMENT_READER(bool_integer, uint8_t, int64_t)
ELEMENT_READER(int32_real, int32_t, double)
ELEMENT_READER(int32_integer, int32_t, int64_t)
ELEMENT_READER(int64_real, int64_t, double)
ELEMENT_READER(int64_integer, int64_t, int64_t)
ELEMENT_READER(float32_real, float, double)
ELEMENT_READER(float64_real, double, double)

static const HuskElementType element_types[] = {
    {"float32", "f32", "<f4", 4, HUSK_ELEMENT_FLOAT, float32_real, NULL},
    {"float64", "f64", "<f8", 8, HUSK_ELEMENT_FLOAT, float64_real, NULL},
    {"int64", "i64", "<i8", 8, HUSK_ELEMENT_INTEGER, int64_real, int64_integer},
    {"int32", "i32", "<i4", 4, HUSK_ELEMENT_INTEGER, int32_real, int32_integer},
    {"bool", "bool", "|b1", 1, HUSK_ELEMENT_BOOL, bool_real, bool_integer},
};

const HuskElementType *husk_element_type_find(const char *name)
{
    for (size_t i = 0; i < COUNT(element_types); i++) {
        if (strcmp(element_types[i].name, name) == 0)
            return &element_types[i];
    }
    return NULL;
}
