/* Errors on their way between the engine and Python. */
#include "engine/python/native/places.h"

/* Borrowed from the front, which keeps it. */
static PyObject *linalg_error(void)
{
    HUSK_PY_OWNED *found = husk_py_from_front("torch.linalg", "LinAlgError");

    return found ? found : PyExc_RuntimeError;
}

static PyObject *exception_class(HuskErrorKind kind)
{
    switch (kind) {
    case HUSK_ERROR_VALUE:
        return PyExc_ValueError;
    case HUSK_ERROR_INDEX:
        return PyExc_IndexError;
    case HUSK_ERROR_TYPE:
        return PyExc_TypeError;
    case HUSK_ERROR_NOT_IMPLEMENTED:
        return PyExc_NotImplementedError;
    case HUSK_ERROR_MEMORY:
        return PyExc_MemoryError;
    case HUSK_ERROR_OS:
        return PyExc_OSError;
    case HUSK_ERROR_LINALG:
        return linalg_error();
    default:
        return PyExc_RuntimeError;
    }
}

/* Python must not hold an exception while the engine unwinds, since observers call it. */
static _Thread_local PyObject *carried;

PyObject *husk_py_raise(void)
{
    PyObject *exception = carried;
    HuskErrorKind kind = husk_error_take();

    if (exception) {
        carried = NULL;
        husk_py_set_exception(exception);
    }
    if (PyErr_Occurred())
        return NULL;

    const char *name = kind == HUSK_OK ? NULL : husk_error_class();
    HUSK_PY_OWNED *own =
        name ? husk_py_call_front("torch._exceptions", "named", "(s)", name) : NULL;
    PyErr_Format(own ? own : exception_class(kind), "%s", husk_error_message());
    return NULL;
}

/* The bytes of str(@object), or NULL if it has none. */
static PyObject *encoded(PyObject *object)
{
    HUSK_PY_OWNED *text = object ? PyObject_Str(object) : NULL;
    PyObject *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace") : NULL;

    PyErr_Clear();
    return bytes;
}

/* From what torch._mistakes.mistaken() has left on @exception. */
static void read_mistake(PyObject *exception, HuskError *error)
{
    static const char *const causes[] = {HUSK_BAD_DIMS, HUSK_BAD_OUTPUT, HUSK_MISSING_RULE};
    HUSK_PY_OWNED *mistake = PyObject_GetAttrString(exception, "_husk_mistake");
    PyObject *culprit;
    const char *cause;

    if (mistake && PyArg_ParseTuple(mistake, "sO", &cause, &culprit)) {
        for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
            error->cause = strcmp(cause, causes[i]) == 0 ? causes[i] : error->cause;
        husk_py_parse_tensor(culprit, &error->culprit);
    }
    PyErr_Clear();
}

void husk_py_fail_with(PyObject *exception)
{
    if (!husk_observed()) {
        husk_error_raise(HUSK_ERROR_RUNTIME, "the function raised an exception");
        return;
    }

    HUSK_PY_OWNED *name = PyType_GetName(Py_TYPE(exception));
    HUSK_PY_OWNED *class_name = encoded(name);
    HUSK_PY_OWNED *message = encoded(exception);
    HUSK_PY_OWNED *traceback = PyException_GetTraceback(exception);
    HuskError error = {
        .kind = HUSK_ERROR_RUNTIME,
        .class_name = class_name ? PyBytes_AsString(class_name) : NULL,
        .message = message ? PyBytes_AsString(message) : "",
        .place = husk_py_place_of_traceback(traceback),
        .passing = true,
    };

    read_mistake(exception, &error);
    husk_error_set(&error);
}

bool husk_py_carry_exception(void)
{
    HUSK_PY_OWNED *exception = husk_py_take_exception();

    if (!exception)
        return false;
    husk_py_fail_with(exception);
    if (!carried)
        carried = Py_NewRef(exception);
    return false;
}

void husk_py_warn(const char *message)
{
    if (PyErr_WarnEx(PyExc_UserWarning, message, 1) < 0)
        husk_py_carry_exception();
}
