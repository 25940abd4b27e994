/* What the files of the extension module _husk share. */
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <husk/husk.h>
#include <stdlib.h>
#include <string.h>

#include "engine/core/observer.h"
#include "engine/core/scope.h"

static inline void husk_py_release(PyObject **object)
{
    Py_XDECREF(*object);
}

/* Declares a reference that is released at the end of the block. */
#define HUSK_PY_OWNED __attribute__((cleanup(husk_py_release))) PyObject

/* Clears the exception that is set, and returns it with its traceback; NULL if there is none. */
static inline PyObject *husk_py_take_exception(void)
{
    HUSK_PY_OWNED *type;
    HUSK_PY_OWNED *traceback;
    PyObject *exception;

    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    return exception;
}

/* The reverse. It takes over @exception. */
static inline void husk_py_set_exception(PyObject *exception)
{
    PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(exception)), exception,
                  PyException_GetTraceback(exception));
}

/* Takes over @item, which may be NULL. */
static inline bool husk_py_append(PyObject *list, PyObject *item)
{
    HUSK_PY_OWNED *owned = item;

    return owned && PyList_Append(list, owned) == 0;
}

/* ---- module.c ---- */

/* What the Python half hands over when it is imported. */
typedef struct {
    PyObject *dtypes; /* a tuple, in the order of HuskDType */
    PyObject *size;   /* the class torch.Size */
} HuskPyHooks;

extern HuskPyHooks husk_py_hooks;

/* A new reference to @name in the front's module @module. */
PyObject *husk_py_from_front(const char *module, const char *name);

/* Calls that. @format is Py_BuildValue's, for a tuple. */
PyObject *husk_py_call_front(const char *module, const char *name, const char *format, ...);

/* ---- errors.c ---- */

/* Turns the engine's pending error into an exception, unless one is set already. Returns NULL. */
PyObject *husk_py_raise(void);

/* Makes @exception the engine's pending error, so that observers see it and the engine unwinds. */
void husk_py_fail_with(PyObject *exception);

/* For a callback: does that with the exception that is set, which husk_py_raise() will raise again.
 * Returns false. */
bool husk_py_carry_exception(void);

/* Shows one of the engine's warnings as Python's own. */
void husk_py_warn(const char *message);

/* ---- tensor-type.c ---- */

extern PyTypeObject *husk_py_tensor_type;

bool husk_py_add_tensor_type(PyObject *module);

/* The tensor behind @object, or NULL, with no exception, if it is something else. */
HuskTensor *husk_py_tensor(PyObject *object);

/* Each returns a new reference, or raises what made the engine fail. */
PyObject *husk_py_from_tensor(HuskTensor *tensor);
PyObject *husk_py_from_tensors(HuskTensors tensors); /* with None for NULL, and numbers */
PyObject *husk_py_from_ints(HuskInts ints);          /* a tuple */

/* ---- convert.c ---- */

/* Each returns false or NULL, with no exception, for an object of another type. */
HuskTensor *husk_py_number(PyObject *object);
HuskTensor *husk_py_operand(PyObject *object);
bool husk_py_integer(PyObject *object, int64_t *value);
bool husk_py_dtype(PyObject *object, HuskDType *dtype);

/* These three take a list or a tuple, and put their result in the innermost scope. */
bool husk_py_integers(PyObject *object, HuskInts *ints);
bool husk_py_tensors(PyObject *object, HuskTensors *tensors);
bool husk_py_operands(PyObject *object, HuskTensors *operands);

/* The only element of @tensor as a Python number, which @who wants. */
PyObject *husk_py_item(HuskTensor *tensor, const char *who);

/* Converters for PyArg_ParseTuple. The last takes None for NULL. */
int husk_py_parse_tensor(PyObject *object, void *tensor);
int husk_py_parse_dtype(PyObject *object, void *dtype);
int husk_py_parse_integers(PyObject *object, void *ints);
int husk_py_parse_tensors(PyObject *object, void *tensors);
int husk_py_parse_operands(PyObject *object, void *operands);
int husk_py_parse_optional_tensors(PyObject *object, void *tensors);

/* Drops a reference from a thread that may not hold the GIL. */
void husk_py_let_go(void *object);

/* ---- The rest ---- */

/* Visits the Python objects that only @tensor keeps alive, through its node. */
int husk_py_visit_node(const HuskTensor *tensor, visitproc visit, void *arg);
int husk_py_visit_context(const HuskContext *context, visitproc visit, void *arg);

bool husk_py_add_control(PyObject *module);
bool husk_py_add_operators(PyObject *module);
PyObject *husk_py_subscript(PyObject *self, PyObject *key);
int husk_py_assign(PyObject *self, PyObject *key, PyObject *object);

extern PyMethodDef husk_py_attention_functions[];
extern PyMethodDef husk_py_autograd_functions[];
extern PyMethodDef husk_py_custom_functions[];
extern PyMethodDef husk_py_check_functions[];
extern PyMethodDef husk_py_graph_functions[];
extern PyMethodDef husk_py_level_functions[];
extern PyMethodDef husk_py_memory_functions[];
extern PyMethodDef husk_py_recording_functions[];
extern PyMethodDef husk_py_transform_functions[];
