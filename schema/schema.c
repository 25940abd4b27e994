#include "schema/schema.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static const char *const kind_names[] = {
    [HUSK_EVENT_TRANSFORM] = "transform", [HUSK_EVENT_CALL] = "call",
    [HUSK_EVENT_DISPATCH] = "dispatch",   [HUSK_EVENT_KERNEL] = "kernel",
    [HUSK_EVENT_WRAP] = "wrap",           [HUSK_EVENT_UNWRAP] = "unwrap",
    [HUSK_EVENT_BACKWARD] = "backward",   [HUSK_EVENT_ERROR] = "error",
    [HUSK_EVENT_CHECK] = "check",         [HUSK_EVENT_SCOPE] = "scope",
    [HUSK_EVENT_OTHER] = "other",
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
