/* Jagged tensors: putting them together and taking them apart. */
#include "engine/python/native/wrappers.h"

#include "engine/attention/flex.h"
#include "engine/ops/table.h"
#include "engine/transforms/edge.h"
#include "engine/wrappers/jagged.h"

static int parse_jagged(PyObject *object, void *tensor)
{
    if (!husk_py_parse_tensor(object, tensor))
        return false;
    return husk_jagged(*(HuskTensor **)tensor) ||
           PyErr_Format(PyExc_TypeError, "expected a jagged tensor");
}

typedef struct {
    HuskTensor *(*make)(HuskTensors inputs, HuskInts numbers);
    HuskInts numbers;
} Step;

static bool take_step(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Step *step = context;

    return husk_return_one(result, step->make(inputs, step->numbers));
}

/* So that a trace shows one call. */
static PyObject *run_as(const char *name, Step step, HuskTensors inputs)
{
    HuskTensors outputs;

    husk_call_as_op(name, &(HuskFunction){.body = take_step, &step}, inputs, &outputs);
    return husk_py_from_tensor(outputs.count ? outputs.items[0] : NULL);
}

/* It holds an alias, so that marking it for a gradient does not mark the script's own values. */
static HuskTensor *assemble(HuskTensors inputs, HuskInts numbers)
{
    return husk_jagged_new(husk_alias(inputs.items[0]), inputs.items[1], (int)numbers.items[0],
                           numbers.items + 1);
}

static PyObject *jagged_from(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *values, *offsets;
    HuskInts numbers; /* the ragged dimension, the shortest length and the longest */

    if (!PyArg_ParseTuple(args, "O&O&O&", husk_py_parse_tensor, &values, husk_py_parse_tensor,
                          &offsets, husk_py_parse_integers, &numbers))
        return NULL;
    if (numbers.count != 3)
        return PyErr_Format(PyExc_TypeError, "expected a dimension and two lengths");
    return run_as("nested_tensor_from_jagged", (Step){assemble, numbers},
                  HUSK_TENSORS(values, offsets));
}

static HuskTensor *view_values(HuskTensors inputs, HuskInts unused)
{
    return husk_alias(husk_jagged_values(inputs.items[0]));
}

static PyObject *jagged_values(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *jagged;

    return parse_jagged(object, &jagged)
               ? run_as("values", (Step){.make = view_values}, HUSK_TENSORS(jagged))
               : NULL;
}

static HuskTensor *pad(HuskTensors inputs, HuskInts sizes)
{
    return husk_jagged_to_padded(inputs.items[0], inputs.items[1], sizes);
}

static PyObject *jagged_padded(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *jagged, *padding;
    PyObject *given;
    HuskInts sizes;

    if (!PyArg_ParseTuple(args, "O&OO&", parse_jagged, &jagged, &given, husk_py_parse_integers,
                          &sizes))
        return NULL;
    padding = husk_py_number(given);
    if (!padding)
        return PyErr_Format(PyExc_TypeError, "to_padded_tensor: the padding must be a number");
    return run_as("to_padded_tensor", (Step){pad, sizes}, HUSK_TENSORS(jagged, padding));
}

/* (its very values, its offsets, its ragged dimension, whether it knows its shortest and its
 * longest row) */
static PyObject *jagged_parts(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *jagged;

    if (!parse_jagged(object, &jagged))
        return NULL;

    const HuskSize *lengths = husk_jagged(jagged)->rows->lengths;
    return Py_BuildValue("NNi(NN)", husk_py_from_tensor(husk_jagged_values(jagged)),
                         husk_py_from_tensor(husk_jagged_offsets(jagged)), husk_jagged(jagged)->dim,
                         PyBool_FromLong(lengths[0] != HUSK_NO_LENGTH),
                         PyBool_FromLong(lengths[1] != HUSK_NO_LENGTH));
}

static PyObject *jagged_length(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *jagged;
    HuskSize length;
    int longest;

    if (!PyArg_ParseTuple(args, "O&p", parse_jagged, &jagged, &longest))
        return NULL;
    length = husk_jagged_length(jagged, longest);
    return husk_thread.failed ? husk_py_raise() : husk_py_from_size(length);
}

static PyObject *jagged_with(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *like, *values;

    if (!PyArg_ParseTuple(args, "O&O&", parse_jagged, &like, husk_py_parse_tensor, &values))
        return NULL;

    const HuskTensor *own = husk_jagged_values(like);
    if (own && !husk_sizes_eq(husk_sizes_of(own), husk_sizes_of(values)))
        return PyErr_Format(
            PyExc_NotImplementedError,
            "a Jacobian cannot be jagged. Differentiate the values() of the tensor");
    return husk_py_from_tensor(husk_jagged_with(like, values, husk_jagged(like)->dim));
}

static PyObject *share_ragged_size(PyObject *module, PyObject *args)
{
    HuskTensor *offsets, *copy;

    if (!PyArg_ParseTuple(args, "O&O&", husk_py_parse_tensor, &offsets, husk_py_parse_tensor,
                          &copy))
        return NULL;
    husk_share_ragged_size(offsets, copy);
    Py_RETURN_NONE;
}

PyMethodDef husk_py_jagged_functions[] = {
    {"jagged_from", jagged_from, METH_VARARGS, NULL},
    {"jagged_values", jagged_values, METH_O, NULL},
    {"jagged_padded", jagged_padded, METH_VARARGS, NULL},
    {"jagged_parts", jagged_parts, METH_O, NULL},
    {"jagged_length", jagged_length, METH_VARARGS, NULL},
    {"jagged_with", jagged_with, METH_VARARGS, NULL},
    {"share_ragged_size", share_ragged_size, METH_VARARGS, NULL},
    {0},
};
