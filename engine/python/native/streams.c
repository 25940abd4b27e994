/* The streams of random numbers behind torch.Generator. One is a capsule, or None for the
 * process's own. */
#include "engine/python/native/streams.h"

#include "engine/core/enclosure.h"
#include "engine/kernels/walk.h"

#define CAPSULE "_husk.stream"

/* A state is an int64 tensor: the twister's words, and then these. */
enum {
    NEXT = HUSK_TWISTER_WORDS,
    SEED,
    HAS_SPARE,
    SPARE,
    STATE_LENGTH,
};

static void free_stream(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *new_stream(PyObject *module, PyObject *unused)
{
    HuskGenerator *stream = PyMem_Calloc(1, sizeof *stream);
    PyObject *capsule = stream ? PyCapsule_New(stream, CAPSULE, free_stream) : PyErr_NoMemory();

    if (!capsule)
        PyMem_Free(stream);
    return capsule;
}

/* A converter for PyArg_ParseTuple, which makes the thread draw from the stream. */
static int use_stream(PyObject *object, void *unused)
{
    HuskGenerator *stream = object == Py_None ? NULL : PyCapsule_GetPointer(object, CAPSULE);

    husk_generator_use(stream);
    return stream || object == Py_None;
}

bool husk_py_use_generator(PyObject *generator)
{
    if (generator == Py_None)
        return true;

    HUSK_PY_OWNED *stream = PyObject_GetAttrString(generator, "_stream");
    if (stream && stream != Py_None && husk_current_capture()) {
        husk_error_raise(HUSK_ERROR_NOT_IMPLEMENTED,
                         "a captured graph cannot keep a generator. Draw "
                         "from it outside, and pass the numbers in");
        return true;
    }
    if (stream && use_stream(stream, NULL))
        return true;
    PyErr_Clear();
    return false;
}

static PyObject *manual_seed(PyObject *module, PyObject *args)
{
    HUSK_PY_STREAM_SCOPE;
    unsigned long long seed;

    if (!PyArg_ParseTuple(args, "O&K", use_stream, NULL, &seed))
        return NULL;
    husk_manual_seed(seed);
    Py_RETURN_NONE;
}

static PyObject *initial_seed(PyObject *module, PyObject *stream)
{
    HUSK_PY_STREAM_SCOPE;

    return use_stream(stream, NULL) ? PyLong_FromUnsignedLongLong(husk_initial_seed()) : NULL;
}

static PyObject *get_state(PyObject *module, PyObject *stream)
{
    HUSK_SCOPE(scope);
    HUSK_PY_STREAM_SCOPE;
    int64_t numbers[STATE_LENGTH];

    if (!use_stream(stream, NULL))
        return NULL;

    HuskGenerator state = husk_generator_save();
    for (int i = 0; i < HUSK_TWISTER_WORDS; i++)
        numbers[i] = state.words[i];
    numbers[NEXT] = state.next;
    numbers[SEED] = (int64_t)state.seed;
    numbers[HAS_SPARE] = state.has_spare_normal;
    memcpy(&numbers[SPARE], &state.spare_normal, sizeof *numbers);
    return husk_py_from_tensor(husk_tensor_new(HUSK_INT64, HUSK_INTS(STATE_LENGTH), numbers));
}

static PyObject *refuse_state(PyObject *kind)
{
    return PyErr_Format(kind, "the state of a generator must be a tensor from get_state() or "
                              "get_rng_state()");
}

static PyObject *set_state(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HUSK_PY_STREAM_SCOPE;
    HuskGenerator state = {.seeded = true};
    int64_t numbers[STATE_LENGTH];
    PyObject *object;

    if (!PyArg_ParseTuple(args, "O&O", use_stream, NULL, &object))
        return NULL;

    HuskTensor *tensor = husk_py_tensor(object);
    if (!tensor || tensor->dtype != HUSK_INT64)
        return refuse_state(PyExc_TypeError);
    if (husk_numel(tensor) != STATE_LENGTH)
        return refuse_state(PyExc_RuntimeError);
    if (!husk_tensor_read(tensor, HUSK_INT64, numbers))
        return husk_py_raise();
    if (numbers[NEXT] < 1 || numbers[NEXT] > HUSK_TWISTER_WORDS)
        return refuse_state(PyExc_RuntimeError);
    for (int i = 0; i < HUSK_TWISTER_WORDS; i++)
        state.words[i] = (uint32_t)numbers[i];
    state.next = (int)numbers[NEXT];
    state.seed = (uint64_t)numbers[SEED];
    state.has_spare_normal = numbers[HAS_SPARE] != 0;
    memcpy(&state.spare_normal, &numbers[SPARE], sizeof *numbers);
    husk_generator_restore(&state);
    Py_RETURN_NONE;
}

PyMethodDef husk_py_stream_functions[] = {
    {"new_stream", new_stream, METH_NOARGS, NULL},
    {"manual_seed", manual_seed, METH_VARARGS, NULL},
    {"initial_seed", initial_seed, METH_O, NULL},
    {"get_stream_state", get_state, METH_O, NULL},
    {"set_stream_state", set_state, METH_VARARGS, NULL},
    {0},
};
