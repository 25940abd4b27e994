/* Looking at wrappers and levels, and making them by hand. */
#include "engine/python/native/native.h"

#include "engine/core/level.h"

static PyObject *debug_unwrap(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *tensor;
    int recurse;

    if (!PyArg_ParseTuple(args, "O&p", husk_py_parse_tensor, &tensor, &recurse))
        return NULL;
    return husk_py_from_tensor(husk_debug_unwrap(tensor, recurse));
}

static PyObject *dump(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *tensor = NULL;
    const char *text;

    if (!PyArg_ParseTuple(args, "|O&", husk_py_parse_tensor, &tensor))
        return NULL;
    text = tensor ? husk_dump_tensor(tensor) : husk_dump_stack();
    return text ? PyUnicode_FromString(text) : husk_py_raise();
}

static PyObject *current_level(PyObject *module, PyObject *unused)
{
    return PyLong_FromLong(husk_current_level());
}

/* The name of each level's transform, outermost first. */
static PyObject *stack(PyObject *module, PyObject *unused)
{
    HUSK_PY_OWNED *names = PyList_New(0);

    for (const HuskLevel *level = husk_thread.top; names && level; level = level->below) {
        HUSK_PY_OWNED *name = PyUnicode_FromString(level->interpreter->name);

        if (!name || PyList_Insert(names, 0, name) < 0)
            return NULL;
    }
    return Py_XNewRef(names);
}

static PyObject *number_unless_failed(int number)
{
    return number ? PyLong_FromLong(number) : husk_py_raise();
}

static PyObject *push_level(PyObject *module, PyObject *args)
{
    const char *kind;
    long long size = 0;
    int option = 0;

    if (!PyArg_ParseTuple(args, "s|iL", &kind, &option, &size))
        return NULL;
    if (strcmp(kind, "vmap") == 0)
        return number_unless_failed(husk_push_vmap(size, (HuskRandomness)option));
    if (strcmp(kind, "functionalize") == 0)
        return number_unless_failed(husk_push_functionalize(option));
    return number_unless_failed(strcmp(kind, "grad") == 0 ? husk_push_grad() : husk_push_jvp());
}

static PyObject *pop_level(PyObject *module, PyObject *unused)
{
    return number_unless_failed(husk_pop_level());
}

static PyObject *wrap(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *tensor;
    long long batch_dim = 0;
    int level;

    if (!PyArg_ParseTuple(args, "O&i|L", husk_py_parse_tensor, &tensor, &level, &batch_dim))
        return NULL;
    return husk_py_from_tensor(husk_wrap(tensor, level, batch_dim));
}

static PyObject *unwrap(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *tensor;
    int level;

    if (!PyArg_ParseTuple(args, "O&i", husk_py_parse_tensor, &tensor, &level))
        return NULL;
    return husk_py_from_tensor(husk_unwrap(tensor, level));
}

static PyObject *propagate_writes(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *original, *wrapper;

    if (!PyArg_ParseTuple(args, "O&O&", husk_py_parse_tensor, &original, husk_py_parse_tensor,
                          &wrapper))
        return NULL;
    return husk_propagate_writes(original, wrapper) ? Py_NewRef(Py_None) : husk_py_raise();
}

/* Calls a function with the levels from @number up taken off the stack. */
static PyObject *below_level(PyObject *module, PyObject *args)
{
    HUSK_KEEP_POSTURE;
    PyObject *function;
    int number;

    if (!PyArg_ParseTuple(args, "iO", &number, &function))
        return NULL;
    while (husk_thread.top && husk_thread.top->number >= number)
        husk_thread.top = husk_thread.top->below;
    return PyObject_CallNoArgs(function);
}

static PyObject *set_vmap_fallback(PyObject *module, PyObject *args)
{
    int enabled, warns;

    if (!PyArg_ParseTuple(args, "pp", &enabled, &warns))
        return NULL;
    husk_set_vmap_fallback(!enabled ? HUSK_FALLBACK_REFUSE
                           : warns  ? HUSK_FALLBACK_WARN
                                    : HUSK_FALLBACK_QUIET);
    Py_RETURN_NONE;
}

PyMethodDef husk_py_level_functions[] = {
    {"debug_unwrap", debug_unwrap, METH_VARARGS, NULL},
    {"dump", dump, METH_VARARGS, NULL},
    {"current_level", current_level, METH_NOARGS, NULL},
    {"stack", stack, METH_NOARGS, NULL},
    {"push_level", push_level, METH_VARARGS, NULL},
    {"pop_level", pop_level, METH_NOARGS, NULL},
    {"wrap", wrap, METH_VARARGS, NULL},
    {"unwrap", unwrap, METH_VARARGS, NULL},
    {"propagate_writes", propagate_writes, METH_VARARGS, NULL},
    {"below_level", below_level, METH_VARARGS, NULL},
    {"set_vmap_fallback", set_vmap_fallback, METH_VARARGS, NULL},
    {0},
};
