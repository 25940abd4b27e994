#include "engine/python/native/invocation.h"

#include "engine/core/enclosure.h"
#include "engine/higher_order/body.h"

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

static PyObject *run_function(HuskPyInvocation *invocation, HuskTensors inputs)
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

static bool take_apart(HuskPyInvocation *invocation, PyObject *output, HuskReturn *result)
{
    HUSK_PY_OWNED *parts = PyObject_CallMethod(invocation->call, "split", "(O)", output);
    PyObject *outputs, *aux, *dims;
    HuskInts out_dims;

    if (parts && PyUnicode_Check(parts)) {
        HuskFunction function = husk_py_function(invocation);
        const char *complaint = PyUnicode_AsUTF8AndSize(parts, NULL);

        return complaint &&
               husk_refuse_result(&function, HUSK_BRANCH_MISMATCH, NULL, "%s", complaint);
    }
    if (!parts || !PyArg_ParseTuple(parts, "OOO", &outputs, &aux, &dims) ||
        !husk_py_operands(outputs, &result->outputs) || !husk_py_tensors(aux, &result->aux) ||
        !husk_py_integers(dims, &out_dims))
        return false;
    result->out_dims = out_dims.count ? out_dims.items : NULL;
    if (!husk_observed())
        return true;

    HUSK_PY_OWNED *labels = PyObject_CallMethod(invocation->call, "output_labels", NULL);
    invocation->origin.outputs = labels ? labels_of(labels) : NULL;
    return invocation->origin.outputs != NULL;
}

/* The engine drops a check that turns out to need values, and the exception goes with it. */
static bool drop_exception(void)
{
    HuskEnclosure *enclosure = husk_thread.enclosure;

    if (!enclosure || !enclosure->dispensable || !enclosure->wanted_values)
        return false;
    enclosure->wanted_values = !PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_Exception);
    if (enclosure->wanted_values) {
        PyErr_Clear();
        husk_error_take();
    }
    return enclosure->wanted_values;
}

static bool body(HuskTensors inputs, HuskReturn *result, void *context)
{
    HuskPyInvocation *invocation = context;
    HUSK_PY_OWNED *output = run_function(invocation, inputs);

    invocation->origin.outputs = NULL;
    return (output && take_apart(invocation, output, result)) || drop_exception() ||
           husk_py_carry_exception();
}

HuskFunction husk_py_function(HuskPyInvocation *invocation)
{
    return (HuskFunction){.body = body, .context = invocation, .origin = &invocation->origin};
}

bool husk_py_describe(HuskPyInvocation *invocation, HuskFunction *function)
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

static bool describe_body(HuskPyInvocation *invocation, HuskFunction *function)
{
    HUSK_PY_OWNED *fields = PyObject_CallMethod(invocation->call, "describe", NULL);
    HuskPlace *caller = husk_observed() ? husk_py_here() : NULL;
    PyObject *code;
    const char *name;

    if (!fields || !PyArg_ParseTuple(fields, "sO", &name, &code))
        return false;
    function->name = scratch_copy(name);
    if (code != Py_None) {
        HuskPlace *returned_at = husk_py_place(caller, code, HUSK_PY_ONLY_RETURN);

        invocation->origin.defined_at = husk_py_place(caller, code, 0);
        invocation->origin.returned_at = returned_at == caller ? NULL : returned_at;
    }
    return !husk_thread.failed;
}

int husk_py_parse_body(PyObject *object, void *address)
{
    HuskPyBody *body = address;

    body->invocation = (HuskPyInvocation){.call = object};
    body->function = husk_py_function(&body->invocation);
    return describe_body(&body->invocation, &body->function);
}
