/* Tensors' memory, copied to and from Python or shared with it. */
#include "engine/python/native/wrappers.h"

#include "engine/core/enclosure.h"
#include "engine/core/inspect.h"
#include "engine/core/view.h"
#include "engine/kernels/walk.h"
#include "engine/ops/table.h"
#include "engine/transforms/autograd.h"

/* Shows the levels a tensor that no op made. */
static HuskTensor *fresh(HuskTensor *tensor)
{
    if (tensor && husk_thread.on_meta)
        tensor = husk_tensor_without_data(tensor->dtype, husk_sizes_of(tensor));
    return husk_lift_fresh(tensor);
}

static PyObject *from_bytes(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskDType stored, wanted;
    PyObject *shape;
    HuskInts sizes;
    const char *bytes;
    Py_ssize_t length;

    if (!PyArg_ParseTuple(args, "y#O&OO&", &bytes, &length, husk_py_parse_dtype, &stored, &shape,
                          husk_py_parse_dtype, &wanted) ||
        !husk_py_integers(shape, &sizes) || !husk_sizes_check(sizes))
        return husk_py_raise();
    if (length != husk_size_product(sizes.items, sizes.count) * (int64_t)husk_dtype_size(stored))
        return PyErr_Format(PyExc_ValueError, "%zd bytes do not fill the shape %R", length, shape);

    HuskTensor *given = husk_tensor_new(stored, sizes, bytes);
    HuskTensor *tensor = stored == wanted ? given : husk_tensor_empty(wanted, sizes);

    if (given && tensor && tensor != given)
        husk_copy_into(tensor, given);
    return husk_py_from_tensor(fresh(tensor));
}

static PyObject *to_bytes(PyObject *module, PyObject *args)
{
    HuskTensor *tensor;
    const HuskTensor *plain;
    const char *who;
    PyObject *bytes;

    if (!PyArg_ParseTuple(args, "O&z", husk_py_parse_tensor, &tensor, &who))
        return NULL;
    plain = who || husk_is_meta(tensor) || husk_is_fake(tensor)
                ? husk_snapshot_of(tensor, who ? who : "print")
                : husk_innermost(tensor);
    if (!plain)
        return husk_py_raise();
    bytes = PyByteArray_FromStringAndSize(NULL, husk_numel(plain) *
                                                    (Py_ssize_t)husk_dtype_size(plain->dtype));
    if (bytes)
        husk_copy_out(plain, plain->dtype, PyByteArray_AsString(bytes));
    return bytes;
}

/* Tells observers that the program gets to see a tensor's values, in a way that runs no op. */
static PyObject *note_reading(PyObject *module, PyObject *args)
{
    HuskTensor *tensor;
    int prints;

    if (!PyArg_ParseTuple(args, "O&p", husk_py_parse_tensor, &tensor, &prints))
        return NULL;
    if (husk_observed()) {
        HuskEvent event = {
            .step = HUSK_STEP_CALL, .name = prints ? "print" : "numpy", .inputs = {&tensor, 1}};

        husk_observe_begin(&event);
        husk_observe_end(&event, (HuskTensors){0});
    }
    Py_RETURN_NONE;
}

/* The caller has taken the layout from @owner, an array that keeps the memory alive. */
static PyObject *borrow(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskInts sizes, strides;
    PyObject *owner, *address;
    HuskTensor *tensor;
    HuskDType dtype;
    int read_only;

    if (!PyArg_ParseTuple(args, "OOO&O&O&p", &owner, &address, husk_py_parse_dtype, &dtype,
                          husk_py_parse_integers, &sizes, husk_py_parse_integers, &strides,
                          &read_only))
        return NULL;
    tensor = husk_tensor_borrow(dtype, sizes, strides.items, PyLong_AsVoidPtr(address),
                                husk_py_let_go, Py_NewRef(owner));
    if (tensor)
        tensor->storage->read_only = read_only;
    return husk_py_from_tensor(husk_lift_fresh(tensor));
}

/* Returns the address of a plain tensor, and whether it is read-only. */
static PyObject *address(PyObject *module, PyObject *args)
{
    HuskTensor *tensor;
    int shares;

    if (!PyArg_ParseTuple(args, "O&p", husk_py_parse_tensor, &tensor, &shares))
        return NULL;
    if (!tensor->storage)
        return Py_BuildValue("iO", 0, Py_True);
    if (tensor->storage->fake) {
        husk_refuse_fake(tensor, shares ? "numpy()" : "data_ptr()");
        return husk_py_raise();
    }
    tensor->storage->shared |= shares;
    return Py_BuildValue("NN", PyLong_FromVoidPtr(husk_data(tensor)),
                         PyBool_FromLong(tensor->storage->read_only));
}

/* As `tensor.data`. */
static PyObject *unversioned_alias(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *alias = husk_detach(husk_py_tensor(object));

    if (alias)
        husk_innermost(alias)->unversioned = true;
    return husk_py_from_tensor(alias);
}

static PyObject *move_autograd(PyObject *module, PyObject *args)
{
    HuskTensor *from, *to;

    if (!PyArg_ParseTuple(args, "O&O&", husk_py_parse_tensor, &from, husk_py_parse_tensor, &to))
        return NULL;
    to->unversioned = from->unversioned;
    return husk_move_autograd(from, to) ? Py_NewRef(Py_None) : husk_py_raise();
}

static PyObject *describe_memory(PyObject *module, PyObject *object)
{
    HuskTensor *tensor;

    if (!husk_py_parse_tensor(object, &tensor))
        return NULL;
    return Py_BuildValue(
        "NINN", husk_py_from_size(husk_lane_offset(tensor)), husk_version(tensor),
        PyBool_FromLong(husk_is_meta(tensor)),
        PyBool_FromLong(husk_is_fake(tensor) && !husk_innermost(tensor)->subclass));
}

/* What a chain of views starts from, or None for a tensor that is no view. */
static PyObject *view_base(PyObject *module, PyObject *object)
{
    HuskTensor *tensor;

    if (!husk_py_parse_tensor(object, &tensor))
        return NULL;
    if (!tensor->view)
        Py_RETURN_NONE;
    while (tensor->view)
        tensor = tensor->view->parent;
    return husk_py_from_tensor(tensor);
}

PyMethodDef husk_py_memory_functions[] = {
    {"from_bytes", from_bytes, METH_VARARGS, NULL},
    {"to_bytes", to_bytes, METH_VARARGS, NULL},
    {"note_reading", note_reading, METH_VARARGS, NULL},
    {"borrow", borrow, METH_VARARGS, NULL},
    {"address", address, METH_VARARGS, NULL},
    {"unversioned_alias", unversioned_alias, METH_O, NULL},
    {"move_autograd", move_autograd, METH_VARARGS, NULL},
    {"describe_memory", describe_memory, METH_O, NULL},
    {"view_base", view_base, METH_O, NULL},
    {0},
};
