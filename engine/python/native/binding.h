/* Matches the arguments of a Python call to an op's signature. */
#pragma once

#include "engine/ops/table.h"
#include "engine/python/native/native.h"

typedef struct {
    const HuskEntry *entry;
    bool in_place;
    PyObject *defaults[HUSK_MAX_PARAMETERS]; /* NULL where an argument must be given */
    PyObject *result_class;                  /* of a named tuple; else NULL */
} HuskPyOverload;

typedef struct {
    HuskCall call;
    HuskTensor *in[HUSK_MAX_PARAMETERS];
    HuskArg args[HUSK_MAX_PARAMETERS];
} HuskPyBinding;

/* Returns false if the arguments do not fit, with an error only if one came up on the way. Lists
 * and numbers go in the innermost scope. The caller needs a HUSK_PY_STREAM_SCOPE. */
bool husk_py_bind(const HuskPyOverload *overload, PyObject *args, PyObject *keywords,
                  HuskPyBinding *binding);
