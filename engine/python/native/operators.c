/* Each op as a Python callable, made from its record. */
#include "engine/python/native/binding.h"
#include "engine/python/native/streams.h"

#include "engine/core/dispatch.h"

enum {
    MAX_OVERLOADS = 6
};

/* These live as long as the module does. */
typedef struct {
    PyObject_HEAD const char *name;
    int n_overloads;
    HuskPyOverload overloads[MAX_OVERLOADS];
} Operator;

static PyObject *method_class; /* types.MethodType */
static PyTypeObject *function_type;
static PyTypeObject *method_type;

static PyObject *run(const HuskPyOverload *overload, HuskCall *call)
{
    HuskTensor *out = husk_dispatch(call);

    if (!out || !call->signature->returns_many)
        return husk_py_from_tensor(out);

    HUSK_PY_OWNED *results = husk_py_from_tensors(call->results);
    if (results && overload->result_class)
        return PyObject_CallObject(overload->result_class, results);
    return Py_XNewRef(results);
}

static PyObject *call_operator(PyObject *self, PyObject *args, PyObject *keywords)
{
    const Operator *op = (Operator *)self;
    HUSK_SCOPE(scope);
    HUSK_PY_STREAM_SCOPE;
    HuskPyBinding binding;

    for (int i = 0; i < op->n_overloads; i++) {
        if (husk_py_bind(&op->overloads[i], args, keywords, &binding))
            return run(&op->overloads[i], &binding.call);
        if (husk_thread.failed || PyErr_Occurred())
            return husk_py_raise();
    }
    return husk_py_call_front("torch._keywords", "call", "(OOO)", self, args,
                              keywords ? keywords : Py_None);
}

static PyObject *bind_method(PyObject *self, PyObject *instance, PyObject *owner)
{
    if (!instance || instance == Py_None)
        return Py_NewRef(self);
    return PyObject_CallFunctionObjArgs(method_class, self, instance, NULL);
}

static PyObject *get_name(PyObject *self, void *closure)
{
    return PyUnicode_FromString(((Operator *)self)->name);
}

static PyObject *get_signatures(PyObject *self, void *closure)
{
    const Operator *op = (Operator *)self;
    HUSK_PY_OWNED *list = PyList_New(0);

    for (int i = 0; list && i < op->n_overloads; i++) {
        if (!husk_py_append(list, PyUnicode_FromString(op->overloads[i].entry->op->signature)))
            return NULL;
    }
    return Py_XNewRef(list);
}

static PyObject *represent(PyObject *self)
{
    return PyUnicode_FromFormat("<op %s>", ((Operator *)self)->name);
}

static PyTypeObject *new_type(const char *name, bool binds)
{
    static PyGetSetDef attributes[] = {
        {"__name__", get_name, NULL, NULL, NULL},
        {"signatures", get_signatures, NULL, NULL, NULL},
        {0},
    };
    PyType_Slot slots[] = {
        {Py_tp_call, call_operator},
        {Py_tp_repr, represent},
        {Py_tp_getset, attributes},
        {binds ? Py_tp_descr_get : 0, bind_method},
        {0},
    };
    PyType_Spec spec = {
        .name = name,
        .basicsize = sizeof(Operator),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE |
                 (binds ? Py_TPFLAGS_METHOD_DESCRIPTOR : 0),
        .slots = slots,
    };

    return (PyTypeObject *)PyType_FromSpec(&spec);
}

static PyObject *default_of(const HuskParameter *parameter)
{
    const char *text = parameter->default_text;

    if (strcmp(text, "None") == 0)
        return Py_NewRef(Py_None);
    switch (parameter->type) {
    case HUSK_TYPE_BOOL:
        return PyBool_FromLong(strcmp(text, "True") == 0);
    case HUSK_TYPE_TEXT:
        return PyUnicode_FromString(text);
    case HUSK_TYPE_FLOAT:
        return PyFloat_FromDouble(PyOS_string_to_double(text, NULL, NULL));
    default:
        if (strpbrk(text, ".e"))
            return PyFloat_FromDouble(PyOS_string_to_double(text, NULL, NULL));
        return PyLong_FromString(text, NULL, 10);
    }
}

static bool describe_overload(HuskPyOverload *overload, const HuskEntry *entry)
{
    const HuskSignature *signature = &entry->signature;

    overload->entry = entry;
    for (int i = 0; i < signature->count; i++) {
        if (signature->parameters[i].default_text[0])
            overload->defaults[i] = default_of(&signature->parameters[i]);
    }
    if (signature->returns[0] == '(' && !PyErr_Occurred()) {
        overload->result_class = husk_py_call_front("torch.return_types", "declare", "(ss)",
                                                    entry->op->name, signature->returns);
    }
    return !PyErr_Occurred();
}

static bool add_overload(PyObject *namespace, PyTypeObject *type, const HuskEntry *entry,
                         const char *name)
{
    bool in_place = name == entry->in_place;
    Operator *op = (Operator *)PyDict_GetItemString(namespace, name);

    if (!op) {
        HUSK_PY_OWNED *created = PyType_GenericAlloc(type, 0);

        if (!created || PyDict_SetItemString(namespace, name, created) < 0)
            return false;
        op = (Operator *)created;
        op->name = name;
    }
    if (op->n_overloads == MAX_OVERLOADS)
        return PyErr_Format(PyExc_SystemError, "%s has too many overloads", name);
    op->overloads[op->n_overloads].in_place = in_place;
    return describe_overload(&op->overloads[op->n_overloads++], entry);
}

static bool lives_in(const HuskEntry *entry, const char *home)
{
    HuskHome own = entry->op->home;

    if (strcmp(home, "Tensor") == 0)
        return own != HUSK_HIDDEN && strcmp(entry->signature.parameters[0].name, "self") == 0;
    if (strcmp(home, "aten") == 0)
        return true;
    if (strcmp(home, "torch") == 0)
        return own == HUSK_IN_TORCH || own == HUSK_IN_TORCH_AND_FUNCTIONAL;
    if (strcmp(home, "functional") == 0)
        return own == HUSK_IN_FUNCTIONAL || own == HUSK_IN_TORCH_AND_FUNCTIONAL;
    return own == HUSK_IN_LINALG && strcmp(home, "linalg") == 0;
}

/* Even a hidden op's in-place form is a method. */
static bool writes_in(const HuskEntry *entry, const char *home)
{
    bool is_method = strcmp(home, "Tensor") == 0 && entry->op->home != HUSK_IN_FUNCTIONAL;

    return entry->in_place[0] && (is_method || lives_in(entry, home));
}

static PyObject *operators(PyObject *module, PyObject *argument)
{
    const char *home = PyUnicode_AsUTF8AndSize(argument, NULL);
    HUSK_PY_OWNED *namespace = home ? PyDict_New() : NULL;
    const HuskEntry *entries;

    for (int i = 0, count = husk_op_table(&entries); namespace && i < count; i++) {
        PyTypeObject *type = strcmp(home, "Tensor") == 0 ? method_type : function_type;
        const HuskEntry *entry = &entries[i];

        if (lives_in(entry, home) && !add_overload(namespace, type, entry, entry->graph_name))
            return NULL;
        if (writes_in(entry, home) && !add_overload(namespace, type, entry, entry->in_place))
            return NULL;
    }
    return Py_XNewRef(namespace);
}

bool husk_py_add_operators(PyObject *module)
{
    static PyMethodDef functions[] = {{"operators", operators, METH_O, NULL}, {0}};
    HUSK_PY_OWNED *types = PyImport_ImportModule("types");

    method_class = types ? PyObject_GetAttrString(types, "MethodType") : NULL;
    function_type = method_class ? new_type("_husk.Function", false) : NULL;
    method_type = function_type ? new_type("_husk.Method", true) : NULL;
    return method_type && PyModule_AddFunctions(module, functions) == 0;
}
