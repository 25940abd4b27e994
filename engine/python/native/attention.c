/* flex_attention and create_block_mask. The Python half keeps the BlockMask. */
#include "engine/python/native/attention.h"

#include "engine/attention/rules.h"
#include "engine/python/native/invocation.h"

#define ATTENTION "husk.attention"

static const HuskFunction *given(const HuskPyBody *body)
{
    return body->function.body ? &body->function : NULL;
}

static int parse_optional_body(PyObject *object, void *body)
{
    *(HuskPyBody *)body = (HuskPyBody){0};
    return object == Py_None || husk_py_parse_body(object, body);
}

static PyObject *create_block_mask(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskPyBody mask_mod;
    HuskBlockMask mask = {.mask_mod = &mask_mod.function};
    HuskInts sizes;

    if (!PyArg_ParseTuple(args, "O&O&(ll)", husk_py_parse_body, &mask_mod, husk_py_parse_integers,
                          &sizes, &mask.query_block, &mask.key_block))
        return husk_py_raise();
    husk_create_block_mask(&mask, sizes);
    return husk_py_from_tensor(mask.blocks);
}

static PyObject *flex_attention(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *query, *key, *value;
    HuskPyBody score_mod, mask_mod;
    HuskBlockMask mask = {0};
    PyObject *parts, *scale;
    int enable_gqa;

    if (!PyArg_ParseTuple(args, "O&O&O&O&OOp", husk_py_parse_tensor, &query, husk_py_parse_tensor,
                          &key, husk_py_parse_tensor, &value, parse_optional_body, &score_mod,
                          &parts, &scale, &enable_gqa) ||
        (parts != Py_None &&
         !PyArg_ParseTuple(parts, "O&O&(ll)", parse_optional_body, &mask_mod, husk_py_parse_tensor,
                           &mask.blocks, &mask.query_block, &mask.key_block)))
        return husk_py_raise();

    double factor = scale == Py_None ? 0 : PyFloat_AsDouble(scale);
    HuskAttentionOptions options = {given(&score_mod), mask.blocks ? &mask : NULL,
                                    scale == Py_None ? NULL : &factor, enable_gqa};
    HuskAttentionResult result;

    if (PyErr_Occurred())
        return NULL;
    mask.mask_mod = mask.blocks ? given(&mask_mod) : NULL;
    husk_flex_attention(query, key, value, &options, &result);
    return husk_py_from_tensors(HUSK_TENSORS(result.output, result.lse, result.max_scores));
}

/* ---- The nodes of a graph ---- */

static void free_node(PyObject *capsule)
{
    husk_control_free(PyCapsule_GetPointer(capsule, ATTENTION));
}

PyObject *husk_py_from_attention_node(const HuskControl *node)
{
    HuskControl *copy = husk_control_copy(node);
    PyObject *capsule = copy ? PyCapsule_New(copy, ATTENTION, free_node) : husk_py_raise();

    if (!capsule)
        husk_control_free(copy);
    return capsule;
}

static PyObject *run_attention_node(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors inputs, outputs;
    PyObject *capsule;

    if (!PyArg_ParseTuple(args, "OO&", &capsule, husk_py_parse_tensors, &inputs))
        return husk_py_raise();

    const HuskControl *captured = PyCapsule_GetPointer(capsule, ATTENTION);
    if (!captured)
        return NULL;
    if (inputs.count != captured->inputs.count)
        return PyErr_Format(PyExc_TypeError, "this %s takes %d tensors, not %d", captured->op->name,
                            captured->inputs.count, inputs.count);

    HuskControl node = *captured;
    node.inputs = inputs;
    husk_control_apply(&node, &outputs);
    return husk_py_from_tensors(outputs);
}

PyMethodDef husk_py_attention_functions[] = {
    {"create_block_mask", create_block_mask, METH_VARARGS, NULL},
    {"flex_attention", flex_attention, METH_VARARGS, NULL},
    {"run_attention_node", run_attention_node, METH_VARARGS, NULL},
    {0},
};
