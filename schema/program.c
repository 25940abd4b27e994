#include "schema/program.h"

#include <string.h>

static const char *const kind_names[] = {
    [HUSK_STORED_ARGUMENT] = "argument", [HUSK_STORED_NUMBER] = "number",
    [HUSK_STORED_LOAD] = "load",         [HUSK_STORED_CAST] = "cast",
    [HUSK_STORED_DETACH] = "detach",     [HUSK_STORED_APPLY] = "apply",
    [HUSK_STORED_OTHER] = "other",
};

const char *husk_stored_kind_name(HuskStoredKind kind)
{
    return kind_names[kind];
}

HuskStoredKind husk_stored_kind_from_name(const char *name)
{
    HuskStoredKind kind = 0;

    while (kind < HUSK_STORED_OTHER && strcmp(kind_names[kind], name) != 0)
        kind++;
    return kind;
}

const char *husk_stored_argument_name(int position)
{
    static const char *const names[HUSK_TRACE_PROGRAM_ARGUMENTS] = {"score", "batch", "head",
                                                                    "query", "key"};

    return names[position];
}

const HuskElementType *husk_stored_type_find(const char *name)
{
    static const char *const names[] = {"float32", "float64", "int64", "int32", "bool"};

    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strcmp(names[i], name) == 0)
            return husk_element_type_find(name);
    }
    return NULL;
}
