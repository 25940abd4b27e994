/* Python objects as the engine's arguments, and back. */
#include "engine/core/inspect.h"
#include "engine/python/native/wrappers.h"
#include "engine/symbolic/guards.h"

PyObject *husk_py_item(HuskTensor *tensor, const char *who)
{
    HUSK_SCOPE(scope);

    return husk_py_from_number(husk_number_in(tensor, who));
}

/* NumPy's scalars are no subclasses of int or float, but for float64. Its arrays have a length. */
static HuskTensor *foreign_number(PyObject *object)
{
    HuskTensor *symbol = husk_py_symbol(object);

    if (symbol)
        return symbol;
    if (PySequence_Check(object) || !PyNumber_Check(object) || PyComplex_Check(object))
        return NULL;

    HUSK_PY_OWNED *number = PyIndex_Check(object) ? PyNumber_Index(object) : PyNumber_Float(object);
    return number ? husk_py_number(number) : NULL;
}

HuskTensor *husk_py_number(PyObject *object)
{
    if (PyFloat_Check(object))
        return husk_number(PyFloat_AsDouble(object));
    if (PyBool_Check(object))
        return husk_boolean(object == Py_True);
    if (PyLong_Check(object)) {
        long long value = PyLong_AsLongLong(object);

        return value == -1 && PyErr_Occurred() ? NULL : husk_integer(value);
    }
    return husk_py_tensor(object) ? NULL : foreign_number(object);
}

HuskTensor *husk_py_operand(PyObject *object)
{
    HuskTensor *tensor = husk_py_tensor(object);

    return tensor ? tensor : husk_py_number(object);
}

bool husk_py_integer(PyObject *object, int64_t *value)
{
    HuskTensor *tensor = husk_py_tensor(object);
    bool is_integer = tensor ? tensor->ndim == 0 && !husk_is_float(tensor->dtype)
                             : PyIndex_Check(object) && !PySequence_Check(object);

    if (!is_integer || PyBool_Check(object))
        return false;
    if (!PyLong_Check(object)) {
        const HuskTensor *number = tensor ? husk_number_in(tensor, "item") : husk_py_symbol(object);

        *value = number ? husk_size_of_number(number) : 0;
        if (number || tensor)
            return number != NULL;
    }
    *value = PyLong_AsLongLong(object);
    return *value != -1 || !PyErr_Occurred();
}

bool husk_py_dtype(PyObject *object, HuskDType *dtype)
{
    const PyTypeObject *builtins[HUSK_N_DTYPES] = {
        [HUSK_BOOL] = &PyBool_Type, [HUSK_INT64] = &PyLong_Type, [HUSK_FLOAT64] = &PyFloat_Type};

    for (*dtype = 0; *dtype < HUSK_N_DTYPES; (*dtype)++) {
        if (object == PyTuple_GetItem(husk_py_hooks.dtypes, *dtype) ||
            object == (PyObject *)builtins[*dtype])
            return true;
    }
    return false;
}

/* A tuple, so that nothing changes the items while they are read. */
static PyObject *items_of(PyObject *object)
{
    return PyTuple_Check(object) || PyList_Check(object) ? PySequence_Tuple(object) : NULL;
}

bool husk_py_integers(PyObject *object, HuskInts *ints)
{
    HUSK_PY_OWNED *items = items_of(object);
    int count = items ? (int)PyTuple_Size(items) : 0;
    int64_t *values = items ? HUSK_SCRATCH(int64_t, count) : NULL;

    for (int i = 0; values && i < count; i++) {
        if (!husk_py_integer(PyTuple_GetItem(items, i), &values[i]))
            return false;
    }
    *ints = (HuskInts){values, count};
    return values != NULL;
}

typedef enum {
    NO_OTHERS,
    NONE_TOO,
    NUMBERS_TOO,
} Others;

static bool tensors_of(PyObject *object, HuskTensors *tensors, Others others)
{
    HUSK_PY_OWNED *items = items_of(object);
    int count = items ? (int)PyTuple_Size(items) : 0;
    HuskTensor **values = items ? HUSK_SCRATCH(HuskTensor *, count) : NULL;

    for (int i = 0; values && i < count; i++) {
        PyObject *item = PyTuple_GetItem(items, i);

        values[i] = husk_scope_adopt(husk_tensor_ref(husk_py_tensor(item)));
        if (!values[i] && others == NUMBERS_TOO)
            values[i] = husk_py_number(item);
        if (!values[i] && !(others == NONE_TOO && item == Py_None))
            return false;
    }
    *tensors = (HuskTensors){values, count};
    return values != NULL;
}

bool husk_py_tensors(PyObject *object, HuskTensors *tensors)
{
    return tensors_of(object, tensors, NO_OTHERS);
}

bool husk_py_operands(PyObject *object, HuskTensors *operands)
{
    return tensors_of(object, operands, NUMBERS_TOO);
}

static int refuse_as(PyObject *object, const char *wanted)
{
    if (husk_thread.failed || PyErr_Occurred())
        husk_py_raise();
    else
        PyErr_Format(PyExc_TypeError, "expected %s, not %R", wanted, object);
    return false;
}

int husk_py_parse_tensor(PyObject *object, void *tensor)
{
    *(HuskTensor **)tensor = husk_py_tensor(object);
    return husk_py_tensor(object) || refuse_as(object, "a tensor");
}

int husk_py_parse_dtype(PyObject *object, void *dtype)
{
    return husk_py_dtype(object, dtype) || refuse_as(object, "a dtype");
}

int husk_py_parse_integers(PyObject *object, void *ints)
{
    return husk_py_integers(object, ints) || refuse_as(object, "integers");
}

int husk_py_parse_tensors(PyObject *object, void *tensors)
{
    return husk_py_tensors(object, tensors) || refuse_as(object, "tensors");
}

int husk_py_parse_operands(PyObject *object, void *operands)
{
    return husk_py_operands(object, operands) || refuse_as(object, "tensors or numbers");
}

int husk_py_parse_optional_tensors(PyObject *object, void *tensors)
{
    return tensors_of(object, tensors, NONE_TOO) || refuse_as(object, "tensors or None");
}

void husk_py_let_go(void *object)
{
    PyGILState_STATE state = PyGILState_Ensure();

    Py_DECREF((PyObject *)object);
    PyGILState_Release(state);
}
