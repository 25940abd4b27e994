/* Symbolic numbers. Python's objects for them hold only a handle. */
#include "engine/python/native/wrappers.h"

#include "engine/core/describe.h"
#include "engine/symbolic/guards.h"

#define ENV "husk.shape_env"

/* The base of SymInt, SymFloat and SymBool, once the front has defined them. */
static PyTypeObject *symbol_class;

HuskTensor *husk_py_symbol(PyObject *object)
{
    if (!symbol_class || !PyObject_TypeCheck(object, symbol_class))
        return NULL;

    HUSK_PY_OWNED *state = PyObject_GetAttrString(object, "_state");
    long long handle;
    int dtype;

    return state && PyArg_ParseTuple(state, "Li", &handle, &dtype)
               ? husk_number_of_size(handle, (HuskDType)dtype)
               : NULL;
}

static PyObject *from_handle(HuskSize handle, HuskDType dtype)
{
    if (!symbol_class)
        return husk_py_call_front("torch._symbolic", "wrap", "(Li)", (long long)handle, (int)dtype);
    return PyObject_CallMethod((PyObject *)symbol_class, "_wrap", "Li", (long long)handle,
                               (int)dtype);
}

PyObject *husk_py_from_size(HuskSize size)
{
    return husk_is_symbolic(size) ? from_handle(size, HUSK_INT64) : PyLong_FromLongLong(size);
}

PyObject *husk_py_from_number(HuskTensor *number)
{
    if (!number || husk_thread.failed)
        return husk_py_raise();
    if (number == husk_none())
        Py_RETURN_NONE;
    if (husk_number_symbol(number))
        return from_handle(husk_number_symbol(number), number->dtype);
    if (number->dtype == HUSK_FLOAT64)
        return PyFloat_FromDouble(husk_number_value(number));
    return number->dtype == HUSK_BOOL ? PyBool_FromLong(husk_size_of_number(number))
                                      : PyLong_FromLongLong(husk_size_of_number(number));
}

static int parse_number(PyObject *object, void *number)
{
    *(HuskTensor **)number = husk_py_number(object);
    if (!*(HuskTensor **)number && !PyErr_Occurred())
        PyErr_Format(PyExc_TypeError, "expected a number, not %R", object);
    return *(HuskTensor **)number != NULL;
}

static PyObject *set_symbol_class(PyObject *module, PyObject *base)
{
    symbol_class = (PyTypeObject *)Py_NewRef(base);
    Py_RETURN_NONE;
}

static PyObject *combine(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *a, *b = NULL;
    const char *name;

    if (!PyArg_ParseTuple(args, "sO&|O&", &name, parse_number, &a, parse_number, &b))
        return NULL;
    for (HuskOperation operation = HUSK_ADD; operation < HUSK_N_OPERATIONS; operation++) {
        if (strcmp(name, husk_notation(operation)->name) == 0)
            return husk_py_from_number(husk_numbers_combine(operation, a, b));
    }
    return PyErr_Format(PyExc_ValueError, "there is no operation %s", name);
}

static PyObject *negate(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *truth;

    if (!parse_number(object, &truth))
        return NULL;
    return husk_py_from_number(
        husk_number_of_size(husk_negation(husk_size_of_number(truth)), HUSK_BOOL));
}

static PyObject *guard(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *truth;
    int trusts;
    bool holds;

    if (!PyArg_ParseTuple(args, "O&p", parse_number, &truth, &trusts))
        return NULL;
    holds = (trusts ? husk_expect : husk_guard)(husk_size_of_number(truth));
    return husk_thread.failed ? husk_py_raise() : PyBool_FromLong(holds);
}

static PyObject *specialize(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *number;

    if (!parse_number(object, &number))
        return NULL;
    return husk_py_from_number(husk_known_number(husk_specialize(husk_size_of_number(number))));
}

/* (its text, its value in the example or None, whether it is a ragged size) */
static PyObject *describe_symbol(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *number;
    HuskKnown hint;

    if (!parse_number(object, &number))
        return NULL;

    HuskSize size = husk_simplified(husk_size_of_number(number));
    return Py_BuildValue("sNN", husk_show_size(size).text,
                         husk_hint_of(size, &hint) ? husk_py_from_number(husk_known_number(hint))
                                                   : Py_NewRef(Py_None),
                         PyBool_FromLong(husk_is_ragged(size)));
}

PyObject *husk_py_from_shape_env(HuskShapeEnv *env)
{
    return env ? PyCapsule_New(env, ENV, NULL) : Py_NewRef(Py_None);
}

int husk_py_parse_shape_env(PyObject *object, void *env)
{
    *(HuskShapeEnv **)env = object == Py_None ? NULL : PyCapsule_GetPointer(object, ENV);
    return object == Py_None || *(HuskShapeEnv **)env;
}

static PyObject *new_shape_env(PyObject *module, PyObject *unused)
{
    HuskShapeEnv *env = husk_shape_env_new();

    return env ? husk_py_from_shape_env(env) : husk_py_raise();
}

/* Each is (its text, its file, its line). */
static PyObject *guards_of(PyObject *module, PyObject *capsule)
{
    const HuskShapeEnv *env = PyCapsule_GetPointer(capsule, ENV);
    HUSK_PY_OWNED *list = env ? PyList_New(0) : NULL;

    for (int i = 0; list && i < env->n_guards; i++) {
        const HuskPlace *place = env->guards[i].place;
        PyObject *item = Py_BuildValue("sNi", husk_show_size(env->guards[i].condition).text,
                                       PyUnicode_DecodeFSDefault(place ? place->file : ""),
                                       place ? place->line : 0);

        if (!husk_py_append(list, item))
            return NULL;
    }
    return Py_XNewRef(list);
}

PyMethodDef husk_py_symbol_functions[] = {
    {"set_symbol_class", set_symbol_class, METH_O, NULL},
    {"combine", combine, METH_VARARGS, NULL},
    {"negate", negate, METH_O, NULL},
    {"guard", guard, METH_VARARGS, NULL},
    {"specialize", specialize, METH_O, NULL},
    {"describe_symbol", describe_symbol, METH_O, NULL},
    {"new_shape_env", new_shape_env, METH_NOARGS, NULL},
    {"guards_of", guards_of, METH_O, NULL},
    {0},
};
