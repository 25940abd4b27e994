/* Plain autograd and dual tensors. */
#include "engine/python/native/native.h"

#include "engine/higher_order/context.h"
#include "engine/transforms/autograd.h"

static PyObject *none_unless_failed(void)
{
    return husk_thread.failed ? husk_py_raise() : Py_NewRef(Py_None);
}

static PyObject *set_requires_grad(PyObject *module, PyObject *args)
{
    HuskTensor *tensor;
    int required;

    if (!PyArg_ParseTuple(args, "O&p", husk_py_parse_tensor, &tensor, &required))
        return NULL;
    return husk_py_from_tensor(husk_set_requires_grad(tensor, required));
}

static PyObject *allow_requires_grad(PyObject *module, PyObject *allowed)
{
    return PyBool_FromLong(husk_allow_requires_grad(allowed == Py_True));
}

static PyObject *retain_grad(PyObject *module, PyObject *tensor)
{
    husk_retain_grad(husk_py_tensor(tensor));
    return none_unless_failed();
}

static PyObject *get_grad(PyObject *module, PyObject *tensor)
{
    HuskTensor *grad = husk_tensor_grad(husk_py_tensor(tensor));

    return grad ? husk_py_from_tensor(grad) : Py_NewRef(Py_None);
}

static PyObject *set_grad(PyObject *module, PyObject *args)
{
    HuskTensor *tensor, *grad = NULL;
    PyObject *object;

    if (!PyArg_ParseTuple(args, "O&O", husk_py_parse_tensor, &tensor, &object) ||
        (object != Py_None && !husk_py_parse_tensor(object, &grad)))
        return NULL;
    husk_tensor_set_grad(tensor, grad);
    return none_unless_failed();
}

/* Returns (name, whether it is a custom function's) for the node that made a tensor, or None. */
static PyObject *maker(PyObject *module, PyObject *object)
{
    HuskTensor *tensor;
    const HuskNode *node = husk_py_parse_tensor(object, &tensor) ? husk_visible_node(tensor) : NULL;

    if (!node || node->kind == HUSK_NODE_LEAF)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    if (node->kind == HUSK_NODE_OUTPUT)
        return Py_BuildValue("sO", husk_custom_step_name(node->sources[0]->custom), Py_True);
    return Py_BuildValue("sO", node->kind == HUSK_NODE_OP ? node->asked : "put_back", Py_False);
}

static PyObject *backward(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors outputs, inputs, seeds, gradients;
    int retain_graph, create_graph, allow_unused, accumulates;

    if (!PyArg_ParseTuple(args, "O&O&O&pppp", husk_py_parse_tensors, &outputs,
                          husk_py_parse_tensors, &inputs, husk_py_parse_optional_tensors, &seeds,
                          &retain_graph, &create_graph, &allow_unused, &accumulates))
        return NULL;

    HuskBackwardOptions options = {seeds, retain_graph, create_graph, allow_unused};
    if (accumulates) {
        husk_backward(outputs, inputs, &options);
        return none_unless_failed();
    }
    husk_autograd_grad(outputs, inputs, &options, &gradients);
    return husk_py_from_tensors(gradients);
}

static HuskTensor *call_hook(HuskTensor *gradient, void *hook)
{
    HUSK_PY_OWNED *given = husk_py_from_tensor(gradient);
    HUSK_PY_OWNED *result = given ? PyObject_CallFunctionObjArgs(hook, given, NULL) : NULL;

    if (result && (result == Py_None || husk_py_parse_tensor(result, &gradient)))
        return husk_scope_adopt(husk_tensor_ref(gradient));
    husk_py_carry_exception();
    return NULL;
}

static PyObject *add_hook(PyObject *module, PyObject *args)
{
    HuskTensor *tensor;
    PyObject *hook;

    if (!PyArg_ParseTuple(args, "O&O", husk_py_parse_tensor, &tensor, &hook))
        return NULL;
    husk_register_hook(tensor, (HuskHook){call_hook, husk_py_let_go, Py_NewRef(hook)});
    return none_unless_failed();
}

int husk_py_visit_node(const HuskTensor *tensor, visitproc visit, void *arg)
{
    const HuskNode *node = tensor->refs == 1 ? tensor->node : NULL;

    for (; node && node->refs == 1;
         node = node->call.n_in == 1 && node->kind == HUSK_NODE_OUTPUT ? node->sources[0] : NULL) {
        for (const HuskHookLink *link = node->hooks; link; link = link->next) {
            if (link->hook.call == call_hook)
                Py_VISIT((PyObject *)link->hook.context);
        }
        if (node->custom)
            return husk_py_visit_context(husk_custom_step_context(node->custom), visit, arg);
    }
    return 0;
}

static PyObject *enter_dual_level(PyObject *module, PyObject *unused)
{
    husk_dual_level_enter();
    return none_unless_failed();
}

static PyObject *exit_dual_level(PyObject *module, PyObject *unused)
{
    husk_dual_level_exit();
    Py_RETURN_NONE;
}

static PyObject *make_dual(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensor *primal, *tangent;

    if (!PyArg_ParseTuple(args, "O&O&", husk_py_parse_tensor, &primal, husk_py_parse_tensor,
                          &tangent))
        return NULL;
    return husk_py_from_tensor(husk_make_dual(primal, tangent));
}

static PyObject *unpack_dual(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *dual, *parts[2];

    if (!husk_py_parse_tensor(object, &dual))
        return NULL;
    parts[0] = husk_unpack_dual(dual, &parts[1]);
    return husk_py_from_tensors((HuskTensors){parts, 2});
}

/* For printing, which must run no op. */
static PyObject *tangent_of(PyObject *module, PyObject *object)
{
    HuskTensor *dual;

    if (!husk_py_parse_tensor(object, &dual))
        return NULL;
    return dual->tangent ? husk_py_from_tensor(dual->tangent) : Py_NewRef(Py_None);
}

static PyObject *set_forward_grad_enabled(PyObject *module, PyObject *enabled)
{
    return PyBool_FromLong(husk_set_forward_grad_enabled(enabled == Py_True));
}

PyMethodDef husk_py_autograd_functions[] = {
    {"set_requires_grad", set_requires_grad, METH_VARARGS, NULL},
    {"allow_requires_grad", allow_requires_grad, METH_O, NULL},
    {"retain_grad", retain_grad, METH_O, NULL},
    {"get_grad", get_grad, METH_O, NULL},
    {"set_grad", set_grad, METH_VARARGS, NULL},
    {"maker", maker, METH_O, NULL},
    {"backward", backward, METH_VARARGS, NULL},
    {"add_hook", add_hook, METH_VARARGS, NULL},
    {"enter_dual_level", enter_dual_level, METH_NOARGS, NULL},
    {"exit_dual_level", exit_dual_level, METH_NOARGS, NULL},
    {"make_dual", make_dual, METH_VARARGS, NULL},
    {"unpack_dual", unpack_dual, METH_O, NULL},
    {"tangent_of", tangent_of, METH_O, NULL},
    {"set_forward_grad_enabled", set_forward_grad_enabled, METH_O, NULL},
    {0},
};
