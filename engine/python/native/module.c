/* The extension module _husk. _husk.pyi lists what it offers. */
#include "engine/python/native/places.h"
#include "engine/python/native/streams.h"
#include "engine/python/native/wrappers.h"

#include "engine/kernels/parallel.h"
#include "engine/ops/table.h"

HuskPyHooks husk_py_hooks;

PyObject *husk_py_from_front(const char *module, const char *name)
{
    HUSK_PY_OWNED *imported = PyImport_ImportModule(module);

    return imported ? PyObject_GetAttrString(imported, name) : NULL;
}

PyObject *husk_py_call_front(const char *module, const char *name, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    HUSK_PY_OWNED *args = Py_VaBuildValue(format, arguments);
    va_end(arguments);

    HUSK_PY_OWNED *function = args ? husk_py_from_front(module, name) : NULL;
    return function ? PyObject_CallObject(function, args) : NULL;
}

static PyObject *set_types(PyObject *module, PyObject *args)
{
    if (!PyArg_ParseTuple(args, "OO", &husk_py_hooks.dtypes, &husk_py_hooks.size))
        return NULL;
    Py_INCREF(args);
    Py_RETURN_NONE;
}

static PyObject *set_describer(PyObject *module, PyObject *describe)
{
    husk_py_set_describer(describe);
    husk_set_locator(husk_py_here);
    Py_RETURN_NONE;
}

static PyObject *is_grad_enabled(PyObject *module, PyObject *unused)
{
    return PyBool_FromLong(!husk_thread.no_grad);
}

static PyObject *set_grad_enabled(PyObject *module, PyObject *enabled)
{
    return PyBool_FromLong(husk_set_grad_enabled(enabled == Py_True));
}

static PyObject *set_on_meta(PyObject *module, PyObject *on_meta)
{
    bool earlier = husk_thread.on_meta;

    husk_thread.on_meta = on_meta == Py_True;
    return PyBool_FromLong(earlier);
}

static PyObject *get_num_threads(PyObject *module, PyObject *unused)
{
    return PyLong_FromLong(husk_thread_limit());
}

static PyObject *set_num_threads(PyObject *module, PyObject *args)
{
    int count;

    if (!PyArg_ParseTuple(args, "i", &count))
        return NULL;
    if (count < 1)
        return PyErr_Format(PyExc_RuntimeError, "set_num_threads needs a positive number");
    husk_set_thread_limit(count);
    Py_RETURN_NONE;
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
    {"is_grad_enabled", is_grad_enabled, METH_NOARGS, NULL},
    {"set_grad_enabled", set_grad_enabled, METH_O, NULL},
    {"set_on_meta", set_on_meta, METH_O, NULL},
    {"get_num_threads", get_num_threads, METH_NOARGS, NULL},
    {"set_num_threads", set_num_threads, METH_VARARGS, NULL},
    {"get_default_dtype", get_default_dtype, METH_NOARGS, NULL},
    {"set_default_dtype", set_default_dtype, METH_O, NULL},
    {0},
};

static bool add_functions(PyObject *module)
{
    PyMethodDef *const tables[] = {
        husk_py_attention_functions, husk_py_autograd_functions,  husk_py_check_functions,
        husk_py_custom_functions,    husk_py_fake_functions,      husk_py_graph_functions,
        husk_py_jagged_functions,    husk_py_level_functions,     husk_py_memory_functions,
        husk_py_recording_functions, husk_py_stream_functions,    husk_py_subclass_functions,
        husk_py_symbol_functions,    husk_py_transform_functions,
    };

    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            return false;
    }
    return true;
}

PyMODINIT_FUNC PyInit__husk(void);

PyMODINIT_FUNC PyInit__husk(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_husk", .m_size = -1,
                                     .m_methods = functions};
    HUSK_PY_OWNED *module = PyModule_Create(&definition);
    HUSK_PY_OWNED *unmapped = PyLong_FromLongLong(HUSK_UNMAPPED);
    bool ready = module && husk_py_places_init() && husk_py_add_tensor_type(module) &&
                 husk_py_add_operators(module) && husk_py_add_control(module) &&
                 add_functions(module) &&
                 PyModule_AddObjectRef(module, "UNMAPPED", unmapped) == 0 &&
                 PyModule_AddIntConstant(module, "MAX_DIMS", HUSK_MAX_DIMS) == 0 &&
                 PyModule_AddStringConstant(module, "VERSION", HUSK_VERSION) == 0;

    husk_set_warning_handler(husk_py_warn);
    return ready ? Py_NewRef(module) : NULL;
}
