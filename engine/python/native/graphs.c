/* Capturing, running and printing graphs, which Python holds as capsules. */
#include "engine/python/native/graphs.h"

#include "engine/python/native/invocation.h"

#define GRAPH "husk.graph"

static void free_graph(PyObject *capsule)
{
    husk_graph_free(PyCapsule_GetPointer(capsule, GRAPH));
}

PyObject *husk_py_from_graph(HuskGraph *graph)
{
    PyObject *capsule = PyCapsule_New(graph, GRAPH, free_graph);

    if (capsule)
        husk_graph_ref(graph);
    return capsule;
}

int husk_py_parse_graph(PyObject *capsule, void *graph)
{
    *(HuskGraph **)graph = PyCapsule_GetPointer(capsule, GRAPH);
    return *(HuskGraph **)graph != NULL;
}

static PyObject *capture(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskPyInvocation invocation = {.origin.api = "make_fx"};
    HuskFunction function = husk_py_function(&invocation);
    HuskTensors inputs;
    HuskGraph *graph;
    int shapes_only;

    if (!PyArg_ParseTuple(args, "OO&p", &invocation.call, husk_py_parse_tensors, &inputs,
                          &shapes_only) ||
        !husk_py_describe(&invocation, &function))
        return husk_py_raise();
    graph = husk_capture(&function, inputs, &(HuskCaptureOptions){shapes_only});

    PyObject *capsule = graph ? husk_py_from_graph(graph) : husk_py_raise();
    husk_graph_free(graph);
    return capsule;
}

static PyObject *run_graph(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors inputs, constants, outputs;
    HuskGraph *graph;

    if (!PyArg_ParseTuple(args, "O&O&O&", husk_py_parse_graph, &graph, husk_py_parse_tensors,
                          &inputs, husk_py_parse_tensors, &constants))
        return NULL;
    husk_graph_run_with(graph, inputs, constants, &outputs);
    return husk_py_from_tensors(outputs);
}

static PyObject *graph_code(PyObject *module, PyObject *args)
{
    int is_readable, strides, devices, indent;
    HuskGraph *graph;
    PyObject *code;
    char *text;

    if (!PyArg_ParseTuple(args, "O&pppi", husk_py_parse_graph, &graph, &is_readable, &strides,
                          &devices, &indent))
        return NULL;
    text = husk_graph_code(
        graph, &(HuskListingStyle){{strides, devices}, is_readable, is_readable, indent});
    code = text ? PyUnicode_DecodeFSDefault(text) : PyErr_NoMemory();
    free(text);
    return code;
}

PyMethodDef husk_py_graph_functions[] = {
    {"capture", capture, METH_VARARGS, NULL},
    {"run_graph", run_graph, METH_VARARGS, NULL},
    {"graph_code", graph_code, METH_VARARGS, NULL},
    {"graph_parts", husk_py_graph_parts, METH_O, NULL},
    {"graph_nodes", husk_py_graph_nodes, METH_VARARGS, NULL},
    {0},
};
