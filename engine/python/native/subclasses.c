/*
 * A script's wrapper subclasses. The engine may hold such a tensor when no Python object stands for
 * it, so it keeps the class and the attributes, from which an object is made again.
 */
#include "engine/python/native/wrappers.h"

#include "engine/transforms/edge.h"
#include "engine/wrappers/jagged.h"

#define FRONT "torch._wrapper_subclass"

typedef struct {
    PyObject *class;
    PyObject *attributes;
    PyObject *recipe; /* what the last flattening gave beside the tensors; may be NULL */
} State;

static const HuskSubclassType python_type;

static State *state_of(const HuskTensor *tensor)
{
    return tensor->subclass && tensor->subclass->type == &python_type ? tensor->subclass->state
                                                                      : NULL;
}

/* The front keeps these classes. */
static PyTypeObject *class_from(const char *module, const char *name)
{
    HUSK_PY_OWNED *class = husk_py_from_front(module, name);

    return (PyTypeObject *)class;
}

PyTypeObject *husk_py_class_of(HuskTensor *plain, PyObject **attributes)
{
    static PyTypeObject *nested_class, *fake_class;
    const State *state = state_of(plain);

    *attributes = state ? state->attributes : NULL;
    if (state)
        return (PyTypeObject *)state->class;
    if (husk_jagged(plain) && !nested_class)
        nested_class = class_from("torch.nested._internal.nested_tensor", "NestedTensor");
    else if (!husk_jagged(plain) && !fake_class)
        fake_class = class_from("torch._subclasses.fake_tensor", "FakeTensor");
    return husk_jagged(plain) ? nested_class : fake_class;
}

int husk_py_visit_subclass(const HuskTensor *tensor, visitproc visit, void *arg)
{
    const State *state = tensor->refs == 1 ? state_of(tensor) : NULL;

    if (state && tensor->subclass->refs == 1)
        Py_VISIT(state->attributes);
    return 0;
}

static void release(void *context)
{
    State *state = context;
    PyGILState_STATE lock = PyGILState_Ensure();

    Py_XDECREF(state->class);
    Py_XDECREF(state->attributes);
    Py_XDECREF(state->recipe);
    PyMem_Free(state);
    PyGILState_Release(lock);
}

/* ---- Calling the script ---- */

/* Leaves the script's code, which has given @result, or else raised. */
static bool come_back(const HuskPosture *outside, const PyObject *result)
{
    if (!result)
        husk_py_carry_exception();
    return husk_leave_user_code(outside, result != NULL, "a subclass");
}

static HuskTensor *tensor_from(PyObject *result, const char *who)
{
    HuskTensor *tensor = husk_py_tensor(result);

    return tensor
               ? husk_scope_adopt(husk_tensor_ref(tensor))
               : husk_fail(HUSK_ERROR_TYPE, HUSK_BAD_OUTPUT, "%s must return a tensor here", who);
}

static PyObject *call_script(const HuskCall *call)
{
    HUSK_PY_OWNED *tuple = husk_py_from_tensors(husk_inputs(call));
    HUSK_PY_OWNED *inputs = tuple ? PySequence_List(tuple) : NULL;

    return inputs ? husk_py_call_front(FRONT, "dispatch", "N", husk_py_from_call(call, inputs))
                  : NULL;
}

static bool takes(const HuskCall *call)
{
    return !call->op->compose;
}

static HuskTensor *dispatch(HuskCall *call)
{
    HuskPosture outside = husk_enter_user_code();
    HUSK_PY_OWNED *result = call_script(call);

    if (!come_back(&outside, result))
        return NULL;
    return call->in_place ? call->in[0] : tensor_from(result, "__torch_dispatch__");
}

static HuskTensor *read_element(HuskTensor *tensor)
{
    HuskPosture outside = husk_enter_user_code();
    HUSK_PY_OWNED *result = husk_py_call_front(FRONT, "dispatch", "(s[N]{})", "_local_scalar_dense",
                                               husk_py_from_tensor(tensor));
    HuskTensor *number = come_back(&outside, result) ? husk_py_number(result) : NULL;

    return number ? number
                  : husk_fail(HUSK_ERROR_TYPE, HUSK_BAD_OUTPUT,
                              "__torch_dispatch__ must return a number for item()");
}

static bool take_parts(HuskTensor *tensor, PyObject *flattened)
{
    PyObject *names, *recipe;
    HuskTensors tensors;
    HuskPart *parts;

    if (!PyArg_ParseTuple(flattened, "O!O&O", &PyList_Type, &names, husk_py_parse_tensors, &tensors,
                          &recipe))
        return husk_py_carry_exception();
    parts = HUSK_SCRATCH(HuskPart, tensors.count);
    for (int i = 0; parts && i < tensors.count; i++) {
        const char *name = PyUnicode_AsUTF8AndSize(PyList_GetItem(names, i), NULL);

        if (!name)
            return husk_py_carry_exception();
        snprintf(parts[i].name, sizeof parts[i].name, "%s", name);
        parts[i].tensor = tensors.items[i];
    }

    HUSK_PY_OWNED *earlier = state_of(tensor)->recipe;
    state_of(tensor)->recipe = Py_NewRef(recipe);
    return parts && husk_subclass_set_parts(tensor->subclass, parts, tensors.count);
}

static bool flatten(HuskTensor *tensor)
{
    HUSK_SCOPE(scope);
    HuskPosture outside = husk_enter_user_code();
    HUSK_PY_OWNED *flattened =
        husk_py_call_front(FRONT, "flatten", "(N)", husk_py_from_tensor(tensor));

    return come_back(&outside, flattened) && take_parts(tensor, flattened);
}

static HuskTensor *rebuild(const HuskSubclass *like, const HuskTensor *layout, HuskTensors parts,
                           bool same_values)
{
    const State *state = like->state;
    HuskPosture outside = husk_enter_user_code();
    HUSK_PY_OWNED *result =
        husk_py_call_front(FRONT, "rebuild", "(OONNNO)", state->class, state->recipe,
                           husk_py_from_tensors(parts), husk_py_from_ints(husk_sizes_of(layout)),
                           husk_py_from_ints((HuskInts){husk_strides(layout), layout->ndim}),
                           PyTuple_GetItem(husk_py_hooks.dtypes, layout->dtype));
    HuskTensor *rebuilt =
        come_back(&outside, result) ? tensor_from(result, "__tensor_unflatten__") : NULL;

    return !rebuilt || rebuilt->subclass
               ? rebuilt
               : husk_fail_on(rebuilt, HUSK_ERROR_TYPE, HUSK_BAD_OUTPUT,
                              "__tensor_unflatten__ of %s must return a wrapper subclass",
                              like->name);
}

static bool are_alike(const HuskSubclass *a, const HuskSubclass *b)
{
    const State *first = a->state, *second = b->state;
    HUSK_PY_OWNED *same =
        husk_py_call_front(FRONT, "are_alike", "(OO)", first->recipe, second->recipe);

    return same ? same == Py_True && first->class == second->class : husk_py_carry_exception();
}

static const HuskSubclassType python_type = {
    .wrapper = "subclass",
    .takes = takes,
    .dispatch = dispatch,
    .read = read_element,
    .flatten = flatten,
    .rebuild = rebuild,
    .are_alike = are_alike,
    .release = release,
};

/* ---- What the script calls ---- */

static HuskTensor *layout_from(HuskDType dtype, HuskInts sizes, PyObject *given, HuskSize offset)
{
    HuskInts strides;

    if (given == Py_None) {
        HuskTensor *layout = husk_tensor_without_data(dtype, sizes);

        if (layout)
            layout->offset = offset;
        return layout;
    }
    if (!husk_py_integers(given, &strides) || strides.count != sizes.count)
        return husk_fail_shape("_make_wrapper_subclass needs one stride for each size");
    return husk_tensor_laid_out(dtype, sizes, strides.items, offset);
}

static PyObject *make_wrapper(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    PyTypeObject *class;
    HuskInts sizes, offset;
    PyObject *strides;
    HuskDType dtype;

    if (!PyArg_ParseTuple(args, "O!O&OO&O&", &PyType_Type, &class, husk_py_parse_integers, &sizes,
                          &strides, husk_py_parse_integers, &offset, husk_py_parse_dtype, &dtype))
        return NULL;
    if (!PyType_IsSubtype(class, husk_py_tensor_type) || offset.count != 1)
        return PyErr_Format(PyExc_TypeError, "%R is no subclass of Tensor", class);

    HUSK_PY_OWNED *name = PyType_GetName(class);
    HUSK_PY_OWNED *attributes = name ? PyDict_New() : NULL;
    const char *text = attributes ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    State *state = text ? PyMem_Malloc(sizeof *state) : NULL;

    if (!state)
        return text ? PyErr_NoMemory() : NULL;
    *state = (State){Py_NewRef((PyObject *)class), Py_NewRef(attributes), NULL};
    return husk_py_from_tensor(husk_subclass_new(
        layout_from(dtype, sizes, strides, offset.items[0]), &python_type, text, state));
}

/* Whether a tensor, as it is and not inside a wrapper, is of a wrapper subclass. */
static PyObject *is_wrapper(PyObject *module, PyObject *object)
{
    const HuskTensor *tensor = husk_py_tensor(object);

    return PyBool_FromLong(tensor && tensor->subclass);
}

PyMethodDef husk_py_subclass_functions[] = {
    {"make_wrapper", make_wrapper, METH_VARARGS, NULL},
    {"is_wrapper", is_wrapper, METH_O, NULL},
    {0},
};
