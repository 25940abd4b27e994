/* Starting and stopping a recording from Python. */
#include "engine/python/native/native.h"

#include "recorder/bridge/bridge.h"

#define RECORDING "husk.recording"

static PyObject *start_recording(PyObject *module, PyObject *args)
{
    HuskRecording *recording;
    PyObject *facts, *key, *value;
    Py_ssize_t position = 0;
    const char *path;
    long long budget;
    int values;

    if (!PyArg_ParseTuple(args, "yiLO!", &path, &values, &budget, &PyDict_Type, &facts))
        return NULL;
    recording = husk_record_start(path, &(HuskRecordOptions){(HuskValues)values, budget});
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
    PyObject *capsule, *exception;
    HuskRecording *recording;
    const char *traceback;

    if (!PyArg_ParseTuple(args, "OO!y", &capsule, PyExc_BaseException, &exception, &traceback))
        return NULL;
    recording = PyCapsule_GetPointer(capsule, RECORDING);
    if (!recording)
        return NULL;
    husk_py_fail_with(exception);
    husk_error_take();
    husk_record_fatal(recording, traceback);
    Py_RETURN_NONE;
}

static PyObject *stop_recording(PyObject *module, PyObject *capsule)
{
    HuskRecording *recording = PyCapsule_GetPointer(capsule, RECORDING);

    if (!recording || PyCapsule_SetName(capsule, RECORDING ".stopped") < 0)
        return NULL;
    return husk_record_stop(recording) ? Py_NewRef(Py_None) : husk_py_raise();
}

PyMethodDef husk_py_recording_functions[] = {
    {"start_recording", start_recording, METH_VARARGS, NULL},
    {"record_fatal", record_fatal, METH_VARARGS, NULL},
    {"stop_recording", stop_recording, METH_O, NULL},
    {0},
};
