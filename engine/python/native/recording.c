/* Starting and stopping a recording, and telling it what only Python knows. */
#include "engine/python/native/places.h"

#include "recorder/bridge/bridge.h"

#define RECORDING "husk.recording"

static PyObject *start_recording(PyObject *module, PyObject *args)
{
    HuskRecording *recording;
    PyObject *facts, *key, *value;
    Py_ssize_t position = 0;
    const char *path;
    long long budget, last;
    int values;

    if (!PyArg_ParseTuple(args, "yiLLO!", &path, &values, &budget, &last, &PyDict_Type, &facts))
        return NULL;
    recording = husk_record_start(path, &(HuskRecordOptions){(HuskValues)values, budget, last});
    if (!recording)
        return husk_py_raise();
    while (PyDict_Next(facts, &position, &key, &value)) {
        if (PyBytes_Check(key) && PyBytes_Check(value))
            husk_record_fact(recording, PyBytes_AsString(key), PyBytes_AsString(value));
    }
    return PyCapsule_New(recording, RECORDING, NULL);
}

static PyObject *record_fatal(PyObject *module, PyObject *args)
{
    PyObject *capsule, *exception, *origin;
    HuskRecording *recording;
    const char *traceback, *refusal;

    if (!PyArg_ParseTuple(args, "OO!Oyz", &capsule, PyExc_BaseException, &exception, &origin,
                          &traceback, &refusal))
        return NULL;
    recording = PyCapsule_GetPointer(capsule, RECORDING);
    if (!recording)
        return NULL;
    if (refusal)
        husk_record_fact(recording, "refusal", refusal);
    husk_py_fail_with(exception);
    husk_error_take();
    husk_record_fatal(recording, traceback, husk_py_place_of_position(origin, NULL));
    Py_RETURN_NONE;
}

static PyObject *stop_recording(PyObject *module, PyObject *capsule)
{
    HuskRecording *recording = PyCapsule_GetPointer(capsule, RECORDING);

    if (!recording || PyCapsule_SetName(capsule, RECORDING ".stopped") < 0)
        return NULL;
    return husk_record_stop(recording) ? Py_NewRef(Py_None) : husk_py_raise();
}

static PyObject *is_recording(PyObject *module, PyObject *unused)
{
    return PyBool_FromLong(husk_observed());
}

static PyObject *annotate(PyObject *module, PyObject *args)
{
    const char *name, *facts;

    if (!PyArg_ParseTuple(args, "ss", &name, &facts))
        return NULL;
    husk_observe_facts(name, facts);
    Py_RETURN_NONE;
}

static PyObject *call_module(PyObject *module, PyObject *args)
{
    PyObject *name, *forward, *positional, *keywords, *result;
    HuskPyEdge edge;

    if (!PyArg_ParseTuple(args, "UOO!O!", &name, &forward, &PyTuple_Type, &positional, &PyDict_Type,
                          &keywords))
        return NULL;
    if (!husk_observed())
        return PyObject_Call(forward, positional, keywords);
    husk_py_edge_enter(&edge, name);
    result = PyObject_Call(forward, positional, keywords);
    husk_py_edge_leave(&edge);
    return result;
}

/* Raises a RuntimeError that a trace knows the kind of. */
static PyObject *refuse(PyObject *module, PyObject *args)
{
    static const char *const causes[] = {HUSK_MISSING_RULE, HUSK_STORAGE_ACCESS};
    const char *cause = NULL;
    const char *given, *message;
    HuskTensor *culprit = NULL;

    if (!PyArg_ParseTuple(args, "ss|O&", &given, &message, husk_py_parse_tensor, &culprit))
        return NULL;
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        cause = strcmp(given, causes[i]) == 0 ? causes[i] : cause;
    husk_error_format(HUSK_ERROR_RUNTIME, cause, culprit, "%s", message);
    return husk_py_raise();
}

PyMethodDef husk_py_recording_functions[] = {
    {"is_recording", is_recording, METH_NOARGS, NULL},
    {"annotate", annotate, METH_VARARGS, NULL},
    {"call_module", call_module, METH_VARARGS, NULL},
    {"refuse", refuse, METH_VARARGS, NULL},
    {"start_recording", start_recording, METH_VARARGS, NULL},
    {"record_fatal", record_fatal, METH_VARARGS, NULL},
    {"stop_recording", stop_recording, METH_O, NULL},
    {0},
};
