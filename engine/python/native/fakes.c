/* Fake modes, which Python holds as capsules. */
#include "engine/python/native/wrappers.h"

#include "engine/core/inspect.h"
#include "engine/wrappers/fake.h"

#define MODE "husk.fake_mode"

static void free_mode(PyObject *capsule)
{
    husk_fake_mode_free(PyCapsule_GetPointer(capsule, MODE));
}

static int parse_mode(PyObject *object, void *mode)
{
    *(HuskFakeMode **)mode = object == Py_None ? NULL : PyCapsule_GetPointer(object, MODE);
    return object == Py_None || *(HuskFakeMode **)mode;
}

/* (the capsule, the mode's address, whether it allows real inputs, its environment). Takes over the
 * reference to @mode. */
static PyObject *describe(HuskFakeMode *mode)
{
    if (!mode)
        return husk_py_raise();

    PyObject *capsule = PyCapsule_New(mode, MODE, free_mode);
    if (!capsule) {
        husk_fake_mode_free(mode);
        return NULL;
    }
    return Py_BuildValue("NNNN", capsule, PyLong_FromVoidPtr(mode),
                         PyBool_FromLong(mode->allows_real_inputs),
                         husk_py_from_shape_env(mode->env));
}

static PyObject *new_fake_mode(PyObject *module, PyObject *args)
{
    HuskShapeEnv *env;
    int allows_real_inputs;

    if (!PyArg_ParseTuple(args, "pO&", &allows_real_inputs, husk_py_parse_shape_env, &env))
        return NULL;
    return describe(husk_fake_mode_new(allows_real_inputs, env));
}

/* The address of a tensor's mode, or 0; with a second argument, a new hold on that mode. */
static PyObject *fake_mode_of(PyObject *module, PyObject *args)
{
    HuskTensor *tensor;
    HuskFakeMode *mode;
    int holds = false;

    if (!PyArg_ParseTuple(args, "O&|p", husk_py_parse_tensor, &tensor, &holds))
        return NULL;
    mode = husk_fake_mode_of(tensor);
    return mode && holds ? describe(husk_fake_mode_ref(mode)) : PyLong_FromVoidPtr(mode);
}

static PyObject *set_fake_mode(PyObject *module, PyObject *args)
{
    HuskFakeMode *mode;
    int everywhere = false;

    if (!PyArg_ParseTuple(args, "O&|p", parse_mode, &mode, &everywhere))
        return NULL;
    if (everywhere && mode)
        husk_fake_everything(husk_fake_mode_ref(mode));
    else
        husk_thread.fake_mode = mode;
    Py_RETURN_NONE;
}

static PyObject *fake_from(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskFakeMode *mode;
    HuskTensor *real;
    int is_symbolic;

    if (!PyArg_ParseTuple(args, "O&O&p", parse_mode, &mode, husk_py_parse_tensor, &real,
                          &is_symbolic))
        return NULL;
    return husk_py_from_tensor(husk_fake_from(mode, real, is_symbolic));
}

static PyObject *is_open_to_reading(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *tensor;
    bool is_open;

    if (!husk_py_parse_tensor(object, &tensor))
        return NULL;
    is_open = husk_open_to_reading(tensor) != NULL;
    return husk_thread.failed ? husk_py_raise() : PyBool_FromLong(is_open);
}

PyMethodDef husk_py_fake_functions[] = {
    {"new_fake_mode", new_fake_mode, METH_VARARGS, NULL},
    {"fake_mode_of", fake_mode_of, METH_VARARGS, NULL},
    {"set_fake_mode", set_fake_mode, METH_VARARGS, NULL},
    {"fake_from", fake_from, METH_VARARGS, NULL},
    {"is_open_to_reading", is_open_to_reading, METH_O, NULL},
    {0},
};
