/* Capturing, running and printing graphs, which Python holds as capsules. */
#include "engine/python/native/graphs.h"

#include "engine/python/native/invocation.h"
#include "engine/python/native/wrappers.h"
#include "engine/wrappers/subclass.h"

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
    int shapes_only, symbolic;

    if (!PyArg_ParseTuple(args, "OO&pp", &invocation.call, husk_py_parse_operands, &inputs,
                          &shapes_only, &symbolic) ||
        !husk_py_describe(&invocation, &function))
        return husk_py_raise();
    graph = husk_capture(&function, inputs, &(HuskCaptureOptions){shapes_only, symbolic});

    PyObject *capsule = graph ? husk_py_from_graph(graph) : husk_py_raise();
    husk_graph_free(graph);
    return capsule;
}

static PyObject *run_graph(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors inputs, constants, outputs;
    HuskGraph *graph;

    if (!PyArg_ParseTuple(args, "O&O&O&", husk_py_parse_graph, &graph, husk_py_parse_operands,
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

static PyObject *graph_env(PyObject *module, PyObject *capsule)
{
    HuskGraph *graph;

    return husk_py_parse_graph(capsule, &graph) ? husk_py_from_shape_env(graph->env) : NULL;
}

/* What the node at an index, which puts a subclass together, does with the given parts. */
static PyObject *run_subclass_node(PyObject *module, PyObject *args)
{
    HUSK_SCOPE(scope);
    HuskTensors parts;
    HuskGraph *graph;
    int index;

    if (!PyArg_ParseTuple(args, "O&iO&", husk_py_parse_graph, &graph, &index, husk_py_parse_tensors,
                          &parts))
        return NULL;

    const HuskGraphNode *node =
        index >= 0 && index < graph->nodes.count ? husk_graph_node(&graph->nodes, index) : NULL;
    if (!node || node->kind != HUSK_GRAPH_SUBCLASS || parts.count != node->n_operands)
        return PyErr_Format(PyExc_TypeError, "these are not the parts that the node takes");
    return husk_py_from_tensor(
        node->example->type->rebuild(node->example, node->layout, parts, false));
}

PyMethodDef husk_py_graph_functions[] = {
    {"graph_env", graph_env, METH_O, NULL},
    {"run_subclass_node", run_subclass_node, METH_VARARGS, NULL},
    {"capture", capture, METH_VARARGS, NULL},
    {"run_graph", run_graph, METH_VARARGS, NULL},
    {"graph_code", graph_code, METH_VARARGS, NULL},
    {"graph_parts", husk_py_graph_parts, METH_O, NULL},
    {"graph_nodes", husk_py_graph_nodes, METH_VARARGS, NULL},
    {0},
};
