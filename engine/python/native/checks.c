/* What `--check` needs: to run code that the program does not notice, and to note a verdict. */
#include "engine/python/native/places.h"

#include "engine/core/enclosure.h"

/* Calls a function unobserved, as if this thread were inside no transform, capture or op. */
static PyObject *aside(PyObject *module, PyObject *function)
{
    HUSK_KEEP_POSTURE;
    HUSK_KEEP_ENCLOSURE;
    HuskThread before = husk_thread;
    PyObject *result;

    husk_posture_restore(&(HuskPosture){0});
    husk_enclosure_resume(&(HuskEnclosure *){NULL});
    husk_thread.event = NULL;
    husk_thread.on_meta = false;
    husk_thread.unobserved = true;
    result = PyObject_CallNoArgs(function);
    husk_thread.event = before.event;
    husk_thread.on_meta = before.on_meta;
    husk_thread.unobserved = before.unobserved;
    return result;
}

static PyObject *note_check(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskOrigin origin = {0};
    HuskEvent event = {.step = HUSK_STEP_CHECK, .origin = &origin};
    PyObject *code;
    long instruction;

    if (!PyArg_ParseTuple(args, "sss(Ol)O&", &event.name, &event.action, &event.facts, &code,
                          &instruction, husk_py_parse_tensors, &event.inputs))
        return NULL;
    origin.defined_at = husk_py_place(husk_py_here(), code, instruction);
    husk_observe_begin(&event);
    husk_observe_end(&event, (HuskTensors){0});
    Py_RETURN_NONE;
}

PyMethodDef husk_py_check_functions[] = {
    {"aside", aside, METH_O, NULL},
    {"note_check", note_check, METH_VARARGS, NULL},
    {0},
};
