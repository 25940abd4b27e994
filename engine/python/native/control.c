/* cond, while_loop, map and scan, on flat lists of tensors. */
#include "engine/python/native/invocation.h"

#include "engine/core/inspect.h"
#include "engine/higher_order/control.h"

static PyObject *cond(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors operands, outputs;
    HuskTensor *predicate;
    HuskPyBody if_true, if_false;

    if (!PyArg_ParseTuple(args, "O&O&O&O&", husk_py_parse_tensor, &predicate, husk_py_parse_body,
                          &if_true, husk_py_parse_body, &if_false, husk_py_parse_tensors,
                          &operands))
        return husk_py_raise();
    husk_cond(predicate, &if_true.function, &if_false.function, operands, &outputs);
    return husk_py_from_tensors(outputs);
}

static PyObject *while_loop(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors carried, outputs;
    HuskPyBody test, body;

    if (!PyArg_ParseTuple(args, "O&O&O&", husk_py_parse_body, &test, husk_py_parse_body, &body,
                          husk_py_parse_tensors, &carried))
        return husk_py_raise();
    husk_while_loop(&test.function, &body.function, carried, &outputs);
    return husk_py_from_tensors(outputs);
}

static PyObject *map(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors mapped, outputs;
    HuskPyBody body;

    if (!PyArg_ParseTuple(args, "O&O&", husk_py_parse_body, &body, husk_py_parse_tensors, &mapped))
        return husk_py_raise();
    husk_map(&body.function, mapped, &outputs);
    return husk_py_from_tensors(outputs);
}

static PyObject *scan(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors carried, mapped, outputs;
    long long length;
    int reverse;
    HuskPyBody body;

    if (!PyArg_ParseTuple(args, "O&O&O&Lp", husk_py_parse_body, &body, husk_py_parse_tensors,
                          &carried, husk_py_parse_tensors, &mapped, &length, &reverse))
        return husk_py_raise();
    husk_scan(&body.function, carried, mapped, &(HuskScanOptions){reverse, length}, &outputs);
    return husk_py_from_tensors(outputs);
}

static PyObject *has_fixed_values(PyObject *module, PyObject *object)
{
    HUSK_SCOPE(scope);
    HuskTensor *tensor;
    bool fixed;

    if (!husk_py_parse_tensor(object, &tensor))
        return NULL;
    fixed = husk_has_fixed_values(tensor);
    return husk_thread.failed ? husk_py_raise() : PyBool_FromLong(fixed);
}

static bool check_signals(void)
{
    return PyErr_CheckSignals() == 0 || husk_py_carry_exception();
}

bool husk_py_add_control(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"cond", cond, METH_VARARGS, NULL},
        {"while_loop", while_loop, METH_VARARGS, NULL},
        {"map", map, METH_VARARGS, NULL},
        {"scan", scan, METH_VARARGS, NULL},
        {"has_fixed_values", has_fixed_values, METH_O, NULL},
        {0},
    };

    husk_set_interrupt_check(check_signals);
    return PyModule_AddFunctions(module, functions) == 0;
}
