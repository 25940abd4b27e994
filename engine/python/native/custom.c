/*
 * autograd.Function. An `Invocation` object stands for one call and a `ctx` for one context; both
 * speak in flat lists of tensors, and keep the other arguments to themselves.
 */
#include "engine/python/native/wrappers.h"

#include "engine/higher_order/custom.h"

#define DESCRIPTION "husk.custom"

typedef struct {
    HuskCustom function;
    const char *arguments;
    char name[]; /* and after it the arguments */
} Description;

static PyObject *call_method(PyObject *object, const char *method, HuskTensors first,
                             HuskTensors second)
{
    HUSK_PY_OWNED *a = husk_py_from_tensors(first);
    HUSK_PY_OWNED *b = a ? husk_py_from_tensors(second) : NULL;

    return b ? PyObject_CallMethod(object, method, "OO", a, b) : NULL;
}

static bool forward(HuskTensors inputs, HuskReturn *result, void *invocation)
{
    HUSK_PY_OWNED *given = husk_py_from_tensors(inputs);
    HUSK_PY_OWNED *outputs =
        given ? PyObject_CallMethod(invocation, "forward", "(O)", given) : NULL;

    return (outputs && husk_py_parse_tensors(outputs, &result->outputs)) ||
           husk_py_carry_exception();
}

static PyObject *needs_of(const HuskContext *context)
{
    PyObject *needs = PyBytes_FromStringAndSize(NULL, context->n_inputs);

    for (int i = 0; needs && i < context->n_inputs; i++)
        PyBytes_AsString(needs)[i] = (char)husk_needs_input_grad(context, i);
    return needs;
}

static bool setup(HuskContext *context, HuskTensors inputs, HuskTensors outputs, void *invocation)
{
    HUSK_PY_OWNED *ctx = PyObject_CallMethod(invocation, "new_context", "(N)", needs_of(context));
    HUSK_PY_OWNED *findings = NULL;
    HuskTensors for_backward, for_forward;
    HuskInts dirty, constant;
    int materializes;

    if (ctx) {
        husk_context_set_state(context, Py_NewRef(ctx), husk_py_let_go);
        findings = call_method(ctx, "_set_up", inputs, outputs);
    }
    if (!findings || !PyArg_ParseTuple(findings, "O&O&O&O&p", husk_py_parse_tensors, &for_backward,
                                       husk_py_parse_tensors, &for_forward, husk_py_parse_integers,
                                       &dirty, husk_py_parse_integers, &constant, &materializes))
        return husk_py_carry_exception();
    husk_set_materialize_grads(context, materializes);
    for (int i = 0; i < dirty.count; i++)
        husk_mark_dirty(context, (int)dirty.items[i]);
    for (int i = 0; i < constant.count; i++)
        husk_mark_non_differentiable(context, (int)constant.items[i]);
    return husk_save_for_backward(context, for_backward) &&
           husk_save_for_forward(context, for_forward);
}

static bool run_rule(HuskContext *context, const char *method, HuskTensors given,
                     HuskTensor **results, int count)
{
    HUSK_PY_OWNED *returned =
        call_method(husk_context_state(context), method, husk_saved_tensors(context), given);
    HuskTensors found;

    if (!returned || !husk_py_parse_optional_tensors(returned, &found))
        return husk_py_carry_exception();
    for (int i = 0; i < count && i < found.count; i++)
        results[i] = found.items[i];
    return true;
}

static bool backward(HuskContext *context, HuskTensors seeds, HuskTensor **gradients)
{
    return run_rule(context, "_backward", seeds, gradients, context->n_inputs);
}

static bool jvp(HuskContext *context, HuskTensors tangents, HuskTensor **pushed)
{
    return run_rule(context, "_jvp", tangents, pushed, context->n_outputs);
}

static bool vmap(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result,
                 void *invocation)
{
    HUSK_PY_OWNED *given = husk_py_from_tensors(inputs);
    HUSK_PY_OWNED *in_dims =
        given ? husk_py_from_ints((HuskInts){info->in_dims, inputs.count}) : NULL;
    HUSK_PY_OWNED *returned = in_dims ? PyObject_CallMethod(invocation, "vmap", "NiOO",
                                                            husk_py_from_size(info->batch_size),
                                                            (int)info->randomness, in_dims, given)
                                      : NULL;
    HuskInts out_dims;

    if (!returned || !PyArg_ParseTuple(returned, "O&O&", husk_py_parse_tensors, &result->outputs,
                                       husk_py_parse_integers, &out_dims))
        return husk_py_carry_exception();
    result->out_dims = out_dims.items;
    return true;
}

int husk_py_visit_context(const HuskContext *context, visitproc visit, void *arg)
{
    if (context->release == husk_py_let_go)
        Py_VISIT((PyObject *)context->state);
    return 0;
}

static void free_description(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, DESCRIPTION));
}

/* Each ctx keeps the description, so that it lasts as long as the graph does. */
static PyObject *describe_custom(PyObject *module, PyObject *args)
{
    int has_backward, has_jvp, has_vmap, generates;
    Description *description;
    const char *name, *arguments;
    PyObject *capsule;

    if (!PyArg_ParseTuple(args, "sspppp", &name, &arguments, &has_backward, &has_jvp, &has_vmap,
                          &generates))
        return NULL;
    description = PyMem_Malloc(sizeof *description + strlen(name) + strlen(arguments) + 2);
    if (!description)
        return PyErr_NoMemory();
    description->function = (HuskCustom){
        .name = memcpy(description->name, name, strlen(name) + 1),
        .forward = forward,
        .setup = setup,
        .backward = has_backward ? backward : NULL,
        .jvp = has_jvp ? jvp : NULL,
        .vmap = has_vmap ? vmap : NULL,
        .generate_vmap_rule = generates,
    };
    description->arguments =
        *arguments ? memcpy(description->name + strlen(name) + 1, arguments, strlen(arguments) + 1)
                   : NULL;
    capsule = PyCapsule_New(description, DESCRIPTION, free_description);
    if (!capsule)
        PyMem_Free(description);
    return capsule;
}

static PyObject *apply_custom(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    PyObject *capsule, *invocation;
    const Description *description;
    HuskTensors inputs, outputs;

    if (!PyArg_ParseTuple(args, "OOO&", &capsule, &invocation, husk_py_parse_tensors, &inputs))
        return NULL;
    description = PyCapsule_GetPointer(capsule, DESCRIPTION);
    if (!description)
        return NULL;
    husk_custom_start(&(HuskCustomCall){&description->function, invocation, inputs,
                                        .arguments = description->arguments},
                      "custom", &outputs);
    return husk_py_from_tensors(outputs);
}

PyMethodDef husk_py_custom_functions[] = {
    {"describe_custom", describe_custom, METH_VARARGS, NULL},
    {"apply_custom", apply_custom, METH_VARARGS, NULL},
    {0},
};
