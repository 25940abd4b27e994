/* The extension _husk_pytorch: what the Python hooks call. A tensor is the address of its impl. */
#include "engine/python/native/places.h"

#include <dlfcn.h>

#include "recorder/pytorch/watches.h"

#define WATCH "husk.watch"

extern const char husk_observer_source[], husk_observer_header[];

static struct {
    PyObject *machinery; /* a tuple of the starts of file names */
    PyObject *bindings;  /* likewise, of ops that are written in Python */
    PyObject *explain;   /* (op's name, its first input) -> a label, or whether it is implicit */
} hooks;

/* ---- Where Python stands ---- */

static bool runs_file(PyObject *frame, PyObject *starts)
{
    HUSK_PY_OWNED *code = frame ? (PyObject *)PyFrame_GetCode((PyFrameObject *)frame) : NULL;
    HUSK_PY_OWNED *file = code ? PyObject_GetAttrString(code, "co_filename") : NULL;

    for (Py_ssize_t i = 0; file && i < PyTuple_Size(starts); i++) {
        if (PyUnicode_Tailmatch(file, PyTuple_GetItem(starts, i), 0, PY_SSIZE_T_MAX, -1) > 0)
            return true;
    }
    return false;
}

static bool is_in_machinery(PyObject *frame)
{
    if (!runs_file(frame, hooks.bindings))
        return runs_file(frame, hooks.machinery);

    HUSK_PY_OWNED *caller = PyObject_GetAttrString(frame, "f_back");
    return caller && caller != Py_None && is_in_machinery(caller);
}

static void ask_hooks(const HuskSeenOp *op, HuskWhere *where)
{
    static _Thread_local char label[512];
    HuskSeenValues inputs = husk_torch->inputs(op);
    HUSK_PY_OWNED *answer =
        PyObject_CallFunction(hooks.explain, "sK", op->name,
                              (unsigned long long)(inputs.count ? inputs.items->tensor : 0));
    const char *text =
        answer && PyUnicode_Check(answer) ? PyUnicode_AsUTF8AndSize(answer, NULL) : NULL;

    where->is_implicit = answer == Py_True;
    if (text && strlen(text) < sizeof label)
        where->label = memcpy(label, text, strlen(text) + 1);
}

static void locate(const HuskSeenOp *op, HuskWhere *where)
{
    if (!PyGILState_GetThisThreadState())
        return;

    PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred()) {
        where->place = husk_py_here();
        where->is_internal = is_in_machinery((PyObject *)PyEval_GetFrame());
        if (op->role == HUSK_ROLE_REGION || !strcmp(op->name, "_make_dual"))
            ask_hooks(op, where);
        husk_py_forgive_hook();
    }
    PyGILState_Release(state);
}

/* ---- Arguments ---- */

typedef struct {
    HuskSeenValue *items;
    int count;
} Tensors;

static void free_tensors(Tensors *tensors)
{
    free(tensors->items);
}

#define TENSORS __attribute__((cleanup(free_tensors))) Tensors

static HuskSeenValues values_of(Tensors tensors)
{
    return (HuskSeenValues){tensors.items, tensors.count};
}

static int parse_tensor(PyObject *address, void *tensor)
{
    *(HuskImpl *)tensor = PyLong_AsVoidPtr(address);
    return !PyErr_Occurred();
}

static int parse_tensors(PyObject *list, void *address)
{
    Tensors *tensors = address;
    Py_ssize_t count = PyList_Size(list);

    tensors->items = count >= 0 ? calloc((size_t)count + 1, sizeof *tensors->items) : NULL;
    if (count >= 0 && !tensors->items)
        PyErr_NoMemory();
    for (; tensors->items && tensors->count < count; tensors->count++) {
        tensors->items[tensors->count].is_operand = true;
        parse_tensor(PyList_GetItem(list, tensors->count), &tensors->items[tensors->count].tensor);
    }
    return !PyErr_Occurred();
}

/* ---- Recordings ---- */

static PyObject *load(PyObject *module, PyObject *args)
{
    PyObject *describe, *module_code, *name_module;
    const char *path;

    if (!PyArg_ParseTuple(args, "yOO!O!OOO", &path, &describe, &PyTuple_Type, &hooks.machinery,
                          &PyTuple_Type, &hooks.bindings, &hooks.explain, &module_code,
                          &name_module))
        return NULL;
    Py_INCREF(hooks.machinery);
    Py_INCREF(hooks.bindings);
    Py_INCREF(hooks.explain);
    husk_py_set_describer(describe);
    husk_py_set_module_namer(module_code, name_module);

    void *observer = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const HuskTorch *torch = observer ? dlsym(observer, "husk_torch") : NULL;
    if (!torch)
        return PyErr_Format(PyExc_OSError, "%s", dlerror());
    husk_watches_observe(torch);
    Py_RETURN_NONE;
}

static PyObject *start_recording(PyObject *module, PyObject *args)
{
    PyObject *facts, *key, *value;
    Py_ssize_t position = 0;
    HuskWriterError error;
    const char *path;
    long long budget, last;
    int keep;

    if (!PyArg_ParseTuple(args, "yiLLO!", &path, &keep, &budget, &last, &PyDict_Type, &facts))
        return NULL;

    HuskWriter *writer = husk_writer_open(path, (HuskKeep)keep, budget, &error);
    if (!writer)
        return PyErr_Format(PyExc_OSError, "%s", error.text);
    husk_writer_keep_last(writer, last);
    while (PyDict_Next(facts, &position, &key, &value)) {
        if (PyBytes_Check(key) && PyBytes_Check(value))
            husk_writer_meta(writer, PyBytes_AsString(key), PyBytes_AsString(value));
    }

    HuskWatch *watch = husk_watch_start(writer);
    return watch ? PyCapsule_New(watch, WATCH, NULL)
                 : PyErr_Format(PyExc_RuntimeError, "at most %d recordings can run at once",
                                HUSK_MAX_WATCHES);
}

static PyObject *stop_recording(PyObject *module, PyObject *capsule)
{
    HuskWatch *watch = PyCapsule_GetPointer(capsule, WATCH);
    HuskWriterError error;

    if (!watch || PyCapsule_SetName(capsule, WATCH ".stopped") < 0)
        return NULL;
    return husk_watch_stop(watch, &error) ? Py_NewRef(Py_None)
                                          : PyErr_Format(PyExc_OSError, "%s", error.text);
}

static PyObject *set_fact(PyObject *module, PyObject *args)
{
    const char *key, *value;

    if (!PyArg_ParseTuple(args, "ss", &key, &value))
        return NULL;
    HUSK_FOR_EACH_TRACK (track)
        husk_writer_meta(track->watch->writer, key, value);
    Py_RETURN_NONE;
}

static PyObject *is_watching(PyObject *module, PyObject *unused)
{
    return PyBool_FromLong(husk_is_watching());
}

static PyObject *mute(PyObject *module, PyObject *muted)
{
    husk_mute_thread(muted == Py_True);
    Py_RETURN_NONE;
}

/* ---- Events. None is made inside a kernel. ---- */

#define FOR_EACH_OPEN_TRACK(track) \
    HUSK_FOR_EACH_TRACK (track)    \
        if (husk_track_inside(track) != HUSK_INSIDE_KERNEL)

static PyObject *pushed(PyObject *module, PyObject *args)
{
    HuskWhere where = {.place = husk_py_here()};
    TENSORS inputs = {0};
    PyObject *built_at;
    HuskPush push;

    if (!PyArg_ParseTuple(args, "zzzlOO&", &push.api, &push.options, &push.function,
                          &push.first_lane, &built_at, parse_tensors, &inputs))
        return NULL;
    push.built_at = husk_py_place_of_position(built_at, NULL);
    push.inputs = values_of(inputs);
    FOR_EACH_OPEN_TRACK (track)
        husk_follow_levels(track, &where, &push);
    Py_RETURN_NONE;
}

static PyObject *popping(PyObject *module, PyObject *args)
{
    TENSORS outputs = {0};
    PyObject *position;
    int returned;

    if (!PyArg_ParseTuple(args, "pOO&", &returned, &position, parse_tensors, &outputs))
        return NULL;

    HuskPlace *returned_at = husk_py_place_of_position(position, husk_py_here());
    FOR_EACH_OPEN_TRACK (track)
        husk_pop_top_level(track, returned, returned_at, values_of(outputs));
    Py_RETURN_NONE;
}

static PyObject *cross_edge(PyObject *module, PyObject *args)
{
    HuskWhere where = {.place = husk_py_here()};
    const char *name, *label;
    HuskImpl wrapper;

    if (!PyArg_ParseTuple(args, "sO&z", &name, parse_tensor, &wrapper, &label))
        return NULL;
    FOR_EACH_OPEN_TRACK (track) {
        husk_follow_levels(track, &where, NULL);
        husk_cross_edge(track, &where, husk_lasting_name(name), wrapper, label);
    }
    Py_RETURN_NONE;
}

static void open_span(HuskTrack *track, HuskSpan span, HuskSeenValues inputs, const char *arguments)
{
    span.event.name = husk_lasting_name(span.event.name);
    span.event.action = span.event.action ? husk_lasting_name(span.event.action) : NULL;
    span.event.arguments = husk_writer_arguments_json(track->watch->writer, arguments);
    if (span.event.kind == HUSK_EVENT_DISPATCH && husk_torch->modes().n_levels > 0)
        husk_dispatch_open(track, span, inputs, false);
    else if (span.event.kind == HUSK_EVENT_KERNEL)
        husk_kernel_open(track, span, inputs, HUSK_INSIDE_CODE);
    else
        husk_span_open(track, span, inputs);
}

static PyObject *begin(PyObject *module, PyObject *args)
{
    HuskWhere where = {.place = husk_py_here()};
    HuskSpan span = {.place = where.place};
    const char *kind, *arguments;
    TENSORS inputs = {0};
    int hides_ops = false;

    if (!PyArg_ParseTuple(args, "OsszzO&|p", &span.tag, &kind, &span.event.name, &span.event.action,
                          &arguments, parse_tensors, &inputs, &hides_ops))
        return NULL;
    span.event.kind = husk_event_kind_from_name(kind);
    span.inside = hides_ops ? HUSK_INSIDE_KERNEL : HUSK_INSIDE_CODE;
    FOR_EACH_OPEN_TRACK (track) {
        husk_follow_levels(track, &where, NULL);
        open_span(track, span, values_of(inputs), arguments);
    }
    Py_RETURN_NONE;
}

static PyObject *end(PyObject *module, PyObject *args)
{
    TENSORS outputs = {0};
    PyObject *tag;

    if (!PyArg_ParseTuple(args, "OO&", &tag, parse_tensors, &outputs))
        return NULL;
    HUSK_FOR_EACH_TRACK (track)
        husk_spans_end(track, tag, values_of(outputs));
    Py_RETURN_NONE;
}

static PyObject *note_check(PyObject *module, PyObject *args)
{
    HuskSpan span = {.tag = args, .event.kind = HUSK_EVENT_CHECK};
    TENSORS tensors = {0};
    const char *facts;
    PyObject *code;
    long instruction;

    if (!PyArg_ParseTuple(args, "sss(Ol)O&", &span.event.name, &span.event.action, &facts, &code,
                          &instruction, parse_tensors, &tensors))
        return NULL;
    span.place = husk_py_place(husk_py_here(), code, instruction);
    FOR_EACH_OPEN_TRACK (track) {
        open_span(track, span, values_of(tensors), facts);
        husk_spans_end(track, span.tag, (HuskSeenValues){0});
    }
    Py_RETURN_NONE;
}

static PyObject *link_gradient(PyObject *module, PyObject *args)
{
    HuskImpl input, gradient;

    if (!PyArg_ParseTuple(args, "O&O&", parse_tensor, &input, parse_tensor, &gradient))
        return NULL;
    FOR_EACH_OPEN_TRACK (track) {
        HuskId id = husk_watch_viewed(track, input);

        husk_writer_link(track->watch->writer, id, "gradient", husk_watch_viewed(track, gradient));
    }
    Py_RETURN_NONE;
}

static PyObject *has_unexplained_failure(PyObject *module, PyObject *unused)
{
    bool has_one = false;

    if (husk_is_watching()) {
        HUSK_FOR_EACH_TRACK (track)
            has_one |= track->is_unexplained;
    }
    return PyBool_FromLong(has_one);
}

static int parse_optional_bytes(PyObject *bytes, void *text)
{
    *(const char **)text = bytes == Py_None ? NULL : PyBytes_AsString(bytes);
    return !PyErr_Occurred();
}

static PyObject *report(PyObject *module, PyObject *args)
{
    HuskException exception = {0};
    PyObject *origin, *traceback, *ended;
    TENSORS culprits = {0};
    int is_repeat;

    if (!PyArg_ParseTuple(args, "syzOO&OO&Op", &exception.class_name, &exception.row.message,
                          &exception.row.cause, &origin, parse_optional_bytes,
                          &exception.row.traceback, &traceback, parse_tensors, &culprits, &ended,
                          &is_repeat))
        return NULL;

    void *ended_watch = PyCapsule_IsValid(ended, WATCH) ? PyCapsule_GetPointer(ended, WATCH) : NULL;
    exception.place = husk_py_place_of_traceback(traceback);
    exception.origin = husk_py_place_of_position(origin, NULL);
    exception.culprits = values_of(culprits);
    exception.is_repeat = is_repeat;
    FOR_EACH_OPEN_TRACK (track) {
        exception.row.fatal = track->watch == ended_watch;
        husk_watch_exception(track, &exception);
    }
    Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit__husk_pytorch(void);

PyMODINIT_FUNC PyInit__husk_pytorch(void)
{
    static PyMethodDef functions[] = {
        {"load", load, METH_VARARGS, NULL},
        {"start_recording", start_recording, METH_VARARGS, NULL},
        {"stop_recording", stop_recording, METH_O, NULL},
        {"set_fact", set_fact, METH_VARARGS, NULL},
        {"is_watching", is_watching, METH_NOARGS, NULL},
        {"mute", mute, METH_O, NULL},
        {"pushed", pushed, METH_VARARGS, NULL},
        {"popping", popping, METH_VARARGS, NULL},
        {"cross_edge", cross_edge, METH_VARARGS, NULL},
        {"begin", begin, METH_VARARGS, NULL},
        {"end", end, METH_VARARGS, NULL},
        {"note_check", note_check, METH_VARARGS, NULL},
        {"link_gradient", link_gradient, METH_VARARGS, NULL},
        {"has_unexplained_failure", has_unexplained_failure, METH_NOARGS, NULL},
        {"report", report, METH_VARARGS, NULL},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_husk_pytorch", .m_size = -1,
                                     .m_methods = functions};
    HUSK_PY_OWNED *module = PyModule_Create(&definition);
    bool ready = module && husk_py_places_init() &&
                 (husk_watches_init(locate) || PyErr_NoMemory()) &&
                 PyModule_AddStringConstant(module, "VERSION", HUSK_VERSION) == 0 &&
                 PyModule_AddStringConstant(module, "OBSERVER", husk_observer_source) == 0 &&
                 PyModule_AddStringConstant(module, "OBSERVED", husk_observer_header) == 0;

    return ready ? Py_NewRef(module) : NULL;
}
