/* The transforms, on flat lists of tensors. */
#include "engine/python/native/invocation.h"

#define PULLBACK "husk.pullback"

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
    HuskPyInvocation invocation = {0};
    HuskFunction function = husk_py_function(&invocation);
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
        !read_options(&options, modes) ||
        (husk_observed() && !husk_py_describe(&invocation, &function)))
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
