#pragma once

#include "engine/python/native/native.h"

#include "engine/kernels/generator.h"

static inline void husk_py_put_back_stream(HuskGenerator **earlier)
{
    husk_generator_use(*earlier);
}

/* The thread draws from the process's stream, or from one that it goes on to choose, until the end
 * of the block. */
#define HUSK_PY_STREAM_SCOPE                                                                  \
    __attribute__((cleanup(husk_py_put_back_stream), unused)) HuskGenerator *earlier_stream = \
        husk_generator_use(NULL)

/* Chooses the stream of a torch.Generator; None chooses nothing. Returns false, with no exception,
 * for another object. */
bool husk_py_use_generator(PyObject *generator);

extern PyMethodDef husk_py_stream_functions[];
