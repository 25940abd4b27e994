#include "engine/python/native/places.h"

#include <search.h>

/* Of a deeper stack, the innermost frames are kept. */
enum {
    MAX_FRAMES = 1000
};

/* Finding a line takes microseconds, so each answer is kept for good, and with it its code. */
typedef struct {
    struct {
        HuskPlace *caller;
        PyObject *code;
        long instruction;
    } key;
    HuskPlace *answer;
    HuskPlace place;
} Known;

static PyObject *describer;
static PyObject *module_code, *module_namer;
static void *known_tree;
static _Thread_local HuskPyEdge *innermost_edge;

static struct {
    PyObject *f_back, *f_lasti;
} names;

static int compare_keys(const void *a, const void *b)
{
    return memcmp(&((const Known *)a)->key, &((const Known *)b)->key, sizeof((Known *)0)->key);
}

static int raise_late(void *exception)
{
    husk_py_set_exception(exception);
    return -1;
}

void husk_py_forgive_hook(void)
{
    HUSK_PY_OWNED *exception = husk_py_take_exception();

    if (!exception)
        return;

    HUSK_PY_OWNED *module = PyImport_ImportModule("husk._interruptions");
    HUSK_PY_OWNED *verdict =
        module ? PyObject_CallMethod(module, "is_interruption", "(O)", exception) : NULL;
    PyErr_Clear();
    if (verdict == Py_True && Py_AddPendingCall(raise_late, exception) == 0)
        Py_INCREF(exception);
}

static Known *learn(const Known *wanted)
{
    Known *known = malloc(sizeof *known);
    HuskPlace *place = known ? &known->place : NULL;
    PyObject *fields =
        PyObject_CallFunction(describer, "Ol", wanted->key.code, wanted->key.instruction);

    if (known && fields) {
        *known = *wanted;
        place->caller = known->key.caller;
        place->module = place->caller ? place->caller->module : NULL;
        known->answer = fields == Py_None ? place->caller : place;
        if ((fields == Py_None ||
             PyArg_ParseTuple(fields, "yzszi", &place->file, &place->text, &place->function,
                              &place->target, &place->line)) &&
            tsearch(known, &known_tree, compare_keys)) {
            Py_INCREF(known->key.code);
            return known; /* it keeps @fields, which its strings point into */
        }
    }

    husk_py_forgive_hook();
    Py_XDECREF(fields);
    free(known);
    return NULL;
}

HuskPlace *husk_py_place(HuskPlace *caller, PyObject *code, long instruction)
{
    if (!describer)
        return NULL;

    Known wanted = {.key = {caller, code, instruction}};
    Known **found = tfind(&wanted, &known_tree, compare_keys);
    Known *known = found ? *found : learn(&wanted);

    return known ? known->answer : caller;
}

HuskPlace *husk_py_place_of_position(PyObject *position, HuskPlace *caller)
{
    PyObject *code;
    long instruction;
    HuskPlace *place = position != Py_None && PyArg_ParseTuple(position, "Ol", &code, &instruction)
                           ? husk_py_place(caller, code, instruction)
                           : NULL;

    PyErr_Clear();
    return place == caller ? NULL : place;
}

/* @place, as it is while the module @name runs there. */
static HuskPlace *place_in_module(HuskPlace *place, PyObject *name)
{
    HUSK_PY_OWNED *interned = Py_NewRef(name);

    PyUnicode_InternInPlace(&interned);

    Known wanted = {.key = {place, interned, 0}, .place = *place};
    Known **found = tfind(&wanted, &known_tree, compare_keys);
    if (found)
        return (*found)->answer;

    Known *known = malloc(sizeof *known);
    wanted.place.notes = NULL;
    wanted.place.module = PyUnicode_AsUTF8AndSize(interned, NULL);
    PyErr_Clear();
    if (known)
        *known = wanted;
    if (!known || !tsearch(known, &known_tree, compare_keys)) {
        free(known);
        return place;
    }
    Py_INCREF(interned);
    known->answer = &known->place;
    return known->answer;
}

/* Takes over @instruction, which may be NULL. */
static HuskPlace *place_in_frame(HuskPlace *caller, PyObject *frame, PyObject *instruction)
{
    HUSK_PY_OWNED *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame);
    long offset = instruction ? PyLong_AsLong(instruction) : -1;

    Py_XDECREF(instruction);
    PyErr_Clear();
    if (code == module_code && caller) {
        HUSK_PY_OWNED *name = PyObject_CallFunctionObjArgs(
            module_namer, frame, caller->module ? Py_False : Py_True, NULL);

        husk_py_forgive_hook();
        return name && name != Py_None ? place_in_module(caller, name) : caller;
    }
    return husk_py_place(caller, code, offset);
}

static HuskPlace *place_of_frame(PyObject *frame, int depth)
{
    HuskPyEdge *edge = innermost_edge;

    if (!frame || frame == Py_None || depth == MAX_FRAMES)
        return NULL;
    if (edge && frame == edge->frame)
        return edge->place;

    HUSK_PY_OWNED *back = PyObject_GetAttr(frame, names.f_back);
    HuskPlace *caller = place_of_frame(back, depth + 1);
    HuskPlace *place = place_in_frame(caller, frame, PyObject_GetAttr(frame, names.f_lasti));

    if (edge && caller == edge->place && place != caller && frame != edge->function_frame) {
        PyObject *earlier = edge->function_frame;

        edge->function_frame = Py_NewRef(frame);
        Py_XDECREF(earlier);
    }
    return place;
}

HuskPlace *husk_py_here(void)
{
    /* No Python may be called while an exception is set. */
    return PyErr_Occurred() ? NULL : place_of_frame((PyObject *)PyEval_GetFrame(), 0);
}

void husk_py_set_describer(PyObject *describe)
{
    describer = Py_NewRef(describe);
}

void husk_py_set_module_namer(PyObject *code, PyObject *name)
{
    module_code = Py_NewRef(code);
    module_namer = Py_NewRef(name);
}

bool husk_py_places_init(void)
{
    names.f_back = PyUnicode_InternFromString("f_back");
    names.f_lasti = PyUnicode_InternFromString("f_lasti");
    return names.f_back && names.f_lasti;
}

HuskPlace *husk_py_place_of_traceback(PyObject *traceback)
{
    HUSK_PY_OWNED *entry = Py_XNewRef(traceback);
    HuskPlace *place = NULL;

    for (int depth = 0; entry && entry != Py_None; depth++) {
        HUSK_PY_OWNED *frame = PyObject_GetAttrString(entry, "tb_frame");
        HUSK_PY_OWNED *done = entry;

        if (frame && depth == 0) {
            HUSK_PY_OWNED *back = PyObject_GetAttr(frame, names.f_back);

            place = place_of_frame(back, 0);
        }
        if (frame)
            place = place_in_frame((depth + 1) % MAX_FRAMES ? place : NULL, frame,
                                   PyObject_GetAttrString(done, "tb_lasti"));
        entry = PyObject_GetAttrString(done, "tb_next");
    }
    PyErr_Clear();
    return place;
}

void husk_py_edge_enter(HuskPyEdge *edge, PyObject *module)
{
    PyObject *frame = (PyObject *)PyEval_GetFrame();

    *edge =
        (HuskPyEdge){.outer = innermost_edge, .frame = frame, .place = place_of_frame(frame, 0)};
    if (module && edge->place)
        edge->place = place_in_module(edge->place, module);
    innermost_edge = edge;
}

HuskPlace *husk_py_edge_leave(HuskPyEdge *edge)
{
    HUSK_PY_OWNED *frame = edge->function_frame;
    HuskPlace *returned_at = edge->inner_return;

    innermost_edge = edge->outer;
    if (frame && !PyErr_Occurred())
        returned_at = place_in_frame(edge->place, frame, PyObject_GetAttr(frame, names.f_lasti));
    if (edge->outer)
        edge->outer->inner_return = returned_at;
    return returned_at;
}
