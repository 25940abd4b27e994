/*
 * The transforms, on flat lists of tensors. The Python half deals with pytrees, through a `Call`
 * object whose methods run the function and take its result apart.
 */
#include "engine/python/native/places.h"

#define PULLBACK "husk.pullback"

typedef struct {
    PyObject *call;
    HuskOrigin origin;
} Invocation;

static const char *scratch_copy(const char *text)
{
    char *copy = text ? husk_scratch(strlen(text) + 1) : NULL;

    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* From a list of (path, name). */
static const HuskLabel *labels_of(PyObject *list)
{
    Py_ssize_t count = PyList_Size(list);
    HuskLabel *labels = count >= 0 ? HUSK_SCRATCH(HuskLabel, count) : NULL;

    for (Py_ssize_t i = 0; labels && i < count; i++) {
        HuskLabel given;

        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "sz", &given.path, &given.name))
            return NULL;
        labels[i] = (HuskLabel){scratch_copy(given.path), scratch_copy(given.name)};
    }
    return labels;
}

static PyObject *run_function(Invocation *invocation, HuskTensors inputs)
{
    HUSK_PY_OWNED *arguments = husk_py_from_tensors(inputs);
    PyObject *output;
    HuskPlace *returned_at;
    HuskPyEdge edge;

    if (!arguments || !husk_observed())
        return arguments ? PyObject_CallMethod(invocation->call, "run", "(O)", arguments) : NULL;
    husk_py_edge_enter(&edge, NULL);
    output = PyObject_CallMethod(invocation->call, "run", "(O)", arguments);
    returned_at = husk_py_edge_leave(&edge);
    if (output && !returned_at) {
        HUSK_PY_OWNED *code = PyObject_CallMethod(invocation->call, "code", NULL);

        PyErr_Clear();
        if (code && code != Py_None)
            returned_at = husk_py_place(edge.place, code, HUSK_PY_ONLY_RETURN);
        if (returned_at == edge.place)
            returned_at = NULL;
    }
    invocation->origin.returned_at = output ? returned_at : NULL;
    return output;
}

static bool take_apart(Invocation *invocation, PyObject *output, HuskReturn *result)
{
    HUSK_PY_OWNED *parts = PyObject_CallMethod(invocation->call, "split", "(O)", output);
    PyObject *outputs, *aux, *dims;
    HuskInts out_dims;

    if (!parts || !PyArg_ParseTuple(parts, "OOO", &outputs, &aux, &dims) ||
        !husk_py_tensors(outputs, &result->outputs) || !husk_py_tensors(aux, &result->aux) ||
        !husk_py_integers(dims, &out_dims))
        return false;
    result->out_dims = out_dims.count ? out_dims.items : NULL;
    if (!husk_observed())
        return true;

    HUSK_PY_OWNED *labels = PyObject_CallMethod(invocation->call, "output_labels", NULL);
    invocation->origin.outputs = labels ? labels_of(labels) : NULL;
    return invocation->origin.outputs != NULL;
}

static bool body(HuskTensors inputs, HuskReturn *result, void *context)
{
    Invocation *invocation = context;
    HUSK_PY_OWNED *output = run_function(invocation, inputs);

    invocation->origin.outputs = NULL;
    return (output && take_apart(invocation, output, result)) || husk_py_carry_exception();
}

static bool describe(Invocation *invocation, HuskFunction *function)
{
    HUSK_PY_OWNED *fields = PyObject_CallMethod(invocation->call, "describe", NULL);
    PyObject *code, *labels;
    const char *name, *options;
    long instruction;

    if (!fields ||
        !PyArg_ParseTuple(fields, "ss(Ol)O", &name, &options, &code, &instruction, &labels))
        return false;
    function->name = scratch_copy(name);
    invocation->origin.options = scratch_copy(options);
    invocation->origin.built_at = husk_py_place(NULL, code, instruction);
    invocation->origin.inputs = labels_of(labels);
    return invocation->origin.inputs != NULL;
}

static void free_pullback(PyObject *capsule)
{
    husk_pullback_free(PyCapsule_GetPointer(capsule, PULLBACK));
}

static PyObject *give_result(const HuskResult *result, HuskPullback *pullback)
{
    if (husk_thread.failed || PyErr_Occurred())
        return husk_py_raise();

    HUSK_PY_OWNED *capsule =
        pullback ? PyCapsule_New(pullback, PULLBACK, free_pullback) : Py_NewRef(Py_None);
    HUSK_PY_OWNED *values = capsule ? husk_py_from_tensors(result->values) : NULL;
    HUSK_PY_OWNED *derivatives = values ? husk_py_from_tensors(result->derivatives) : NULL;
    HUSK_PY_OWNED *aux = derivatives ? husk_py_from_tensors(result->aux) : NULL;

    if (!capsule)
        husk_pullback_free(pullback);
    return aux ? PyTuple_Pack(4, values, derivatives, aux, capsule) : NULL;
}

/* @modes has an entry per input: its in_dim under vmap, else whether it is constant. */
static bool read_options(HuskOptions *options, PyObject *modes)
{
    HuskInts ints;
    bool *constant = husk_py_integers(modes, &ints) ? HUSK_SCRATCH(bool, ints.count) : NULL;

    if (!constant)
        return false;
    for (int i = 0; i < ints.count; i++)
        constant[i] = ints.items[i] != 0;
    options->in_dims = ints.items;
    options->constant = constant;
    return true;
}

static HuskPullback *apply(const char *kind, const HuskFunction *f, HuskTensors inputs,
                           HuskTensors tangents, const HuskOptions *options, HuskResult *result)
{
    if (strcmp(kind, "vmap") == 0)
        husk_vmap_with(f, inputs, options, result);
    else if (strcmp(kind, "grad") == 0)
        husk_grad_with(f, inputs, options, result);
    else if (strcmp(kind, "jvp") == 0)
        husk_jvp_with(f, inputs, tangents, options, result);
    else if (strcmp(kind, "jacrev") == 0)
        husk_jacrev_with(f, inputs, options, result);
    else if (strcmp(kind, "jacfwd") == 0)
        husk_jacfwd_with(f, inputs, options, result);
    else if (strcmp(kind, "functionalize") == 0)
        husk_functionalize_with(f, inputs, options, result);
    else
        return husk_vjp_with(f, inputs, options, result);
    return NULL;
}

static PyObject *transform(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    Invocation invocation = {0};
    HuskFunction function = {.body = body, .context = &invocation, .origin = &invocation.origin};
    PyObject *input_list, *tangent_list, *modes;
    HuskTensors inputs, tangents;
    HuskOptions options = {0};
    HuskResult result = {0};
    const char *kind;
    long long chunk_size;
    int randomness, flag;

    if (!PyArg_ParseTuple(args, "ssOOOOLip", &kind, &invocation.origin.api, &invocation.call,
                          &input_list, &modes, &tangent_list, &chunk_size, &randomness, &flag) ||
        !husk_py_tensors(input_list, &inputs) || !husk_py_tensors(tangent_list, &tangents) ||
        !read_options(&options, modes) || (husk_observed() && !describe(&invocation, &function)))
        return husk_py_raise();
    options.remove_views = options.linear = flag; /* each transform reads at most one */
    options.chunk_size = chunk_size;
    options.randomness = (HuskRandomness)randomness;

    HuskPullback *pullback = apply(kind, &function, inputs, tangents, &options, &result);
    return give_result(&result, pullback);
}

static PyObject *pull_back(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    PyObject *capsule, *list;
    HuskTensors cotangents, gradients;
    HuskPullback *pullback;
    int retains;

    if (!PyArg_ParseTuple(args, "OOp", &capsule, &list, &retains) ||
        !husk_py_tensors(list, &cotangents))
        return husk_py_raise();
    pullback = PyCapsule_GetPointer(capsule, PULLBACK);
    if (!pullback)
        return NULL;
    (retains ? husk_pullback_apply : husk_pullback_apply_last)(pullback, cotangents, &gradients);
    return husk_py_from_tensors(gradients);
}

PyMethodDef husk_py_transform_functions[] = {
    {"transform", transform, METH_VARARGS, NULL},
    {"pull_back", pull_back, METH_VARARGS, NULL},
    {0},
};
