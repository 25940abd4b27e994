/* The extension module _husk. _husk.pyi lists what it offers. */
#include "engine/python/native/places.h"
#include "engine/python/native/streams.h"

#include "engine/core/inspect.h"
#include "engine/kernels/walk.h"
#include "engine/ops/table.h"

HuskPyHooks husk_py_hooks;

static PyObject *set_types(PyObject *module, PyObject *args)
{
    if (!PyArg_ParseTuple(args, "OO", &husk_py_hooks.dtypes, &husk_py_hooks.size))
        return NULL;
    Py_INCREF(args);
    Py_RETURN_NONE;
}

static PyObject *set_describer(PyObject *module, PyObject *describe)
{
    husk_py_hooks.describe = Py_NewRef(describe);
    Py_RETURN_NONE;
}

/* Converters for PyArg_ParseTuple. */
static int parse_tensor(PyObject *object, void *tensor)
{
    *(HuskTensor **)tensor = husk_py_tensor(object);
    return husk_py_tensor(object) || PyErr_Format(PyExc_TypeError, "%R is not a tensor", object);
}

static int parse_dtype(PyObject *object, void *dtype)
{
    return husk_py_dtype(object, dtype) ||
           PyErr_Format(PyExc_TypeError, "%R is not a dtype", object);
}

static PyObject *from_bytes(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskDType stored, wanted;
    PyObject *shape;
    HuskInts sizes;
    const char *bytes;
    Py_ssize_t length;

    if (!PyArg_ParseTuple(args, "y#O&OO&", &bytes, &length, parse_dtype, &stored, &shape,
                          parse_dtype, &wanted) ||
        !husk_py_integers(shape, &sizes) || !husk_sizes_check(sizes))
        return husk_py_raise();
    if (length != husk_size_product(sizes.items, sizes.count) * (int64_t)husk_dtype_size(stored))
        return PyErr_Format(PyExc_ValueError, "%zd bytes do not fill the shape %R", length, shape);

    HuskTensor *given = husk_tensor_new(stored, sizes, bytes);
    HuskTensor *tensor = stored == wanted ? given : husk_tensor_empty(wanted, sizes);

    if (given && tensor && tensor != given)
        husk_copy_into(tensor, given);
    return husk_py_from_tensor(husk_lift_fresh(tensor));
}

static PyObject *to_bytes(PyObject *module, PyObject *args)
{
    HuskTensor *tensor;
    const HuskTensor *plain;
    const char *who;
    PyObject *bytes;

    if (!PyArg_ParseTuple(args, "O&z", parse_tensor, &tensor, &who))
        return NULL;
    plain = who ? husk_values_of(tensor, who) : husk_innermost(tensor);
    if (!plain)
        return husk_py_raise();
    bytes = PyByteArray_FromStringAndSize(NULL, husk_numel(plain) *
                                                    (Py_ssize_t)husk_dtype_size(plain->dtype));
    if (bytes)
        husk_copy_out(plain, plain->dtype, PyByteArray_AsString(bytes));
    return bytes;
}

static PyObject *debug_unwrap(PyObject *module, PyObject *args)
{
    HuskTensor *tensor;
    int recurse;

    if (!PyArg_ParseTuple(args, "O&p", parse_tensor, &tensor, &recurse))
        return NULL;
    return husk_py_from_tensor(husk_debug_unwrap(tensor, recurse));
}

static PyObject *has_tangent(PyObject *module, PyObject *object)
{
    HuskTensor *tensor;

    if (!parse_tensor(object, &tensor))
        return NULL;
    return PyBool_FromLong(tensor->level == husk_thread.top && tensor->tangent);
}

static PyObject *dump(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *tensor = NULL;
    const char *text;

    if (!PyArg_ParseTuple(args, "|O&", parse_tensor, &tensor))
        return NULL;
    text = tensor ? husk_dump_tensor(tensor) : husk_dump_stack();
    return text ? PyUnicode_FromString(text) : husk_py_raise();
}

static PyObject *current_level(PyObject *module, PyObject *unused)
{
    return PyLong_FromLong(husk_current_level());
}

static PyObject *is_grad_enabled(PyObject *module, PyObject *unused)
{
    return PyBool_FromLong(!husk_thread.no_grad);
}

static PyObject *set_grad_enabled(PyObject *module, PyObject *enabled)
{
    return PyBool_FromLong(husk_set_grad_enabled(enabled == Py_True));
}

static PyObject *get_default_dtype(PyObject *module, PyObject *unused)
{
    return PySequence_GetItem(husk_py_hooks.dtypes, husk_default_dtype());
}

static PyObject *set_default_dtype(PyObject *module, PyObject *object)
{
    HuskDType dtype;

    if (!husk_py_dtype(object, &dtype) || !husk_is_float(dtype))
        return PyErr_Format(PyExc_TypeError, "the default dtype must be floating-point");
    husk_set_default_dtype(dtype);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"set_types", set_types, METH_VARARGS, NULL},
    {"set_describer", set_describer, METH_O, NULL},
    {"from_bytes", from_bytes, METH_VARARGS, NULL},
    {"to_bytes", to_bytes, METH_VARARGS, NULL},
    {"debug_unwrap", debug_unwrap, METH_VARARGS, NULL},
    {"has_tangent", has_tangent, METH_O, NULL},
    {"dump", dump, METH_VARARGS, NULL},
    {"current_level", current_level, METH_NOARGS, NULL},
    {"is_grad_enabled", is_grad_enabled, METH_NOARGS, NULL},
    {"set_grad_enabled", set_grad_enabled, METH_O, NULL},
    {"get_default_dtype", get_default_dtype, METH_NOARGS, NULL},
    {"set_default_dtype", set_default_dtype, METH_O, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__husk(void);

PyMODINIT_FUNC PyInit__husk(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_husk", .m_size = -1,
                                     .m_methods = functions};
    HUSK_PY_OWNED *module = PyModule_Create(&definition);
    HUSK_PY_OWNED *unmapped = PyLong_FromLongLong(HUSK_UNMAPPED);
    bool ready = module && husk_py_places_init() && husk_py_add_tensor_type(module) &&
                 husk_py_add_operators(module) &&
                 PyModule_AddFunctions(module, husk_py_recording_functions) == 0 &&
                 PyModule_AddFunctions(module, husk_py_stream_functions) == 0 &&
                 PyModule_AddFunctions(module, husk_py_transform_functions) == 0 &&
                 PyModule_AddObjectRef(module, "UNMAPPED", unmapped) == 0 &&
                 PyModule_AddIntConstant(module, "MAX_DIMS", HUSK_MAX_DIMS) == 0 &&
                 PyModule_AddStringConstant(module, "VERSION", HUSK_VERSION) == 0;

    return ready ? Py_NewRef(module) : NULL;
}
