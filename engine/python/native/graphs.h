/* What graphs.c and graph-nodes.c share. */
#pragma once

#include "engine/python/native/native.h"

#include "engine/graph/graph.h"

PyObject *husk_py_from_graph(HuskGraph *graph);
int husk_py_parse_graph(PyObject *capsule, void *graph);

PyObject *husk_py_graph_parts(PyObject *module, PyObject *capsule);
PyObject *husk_py_graph_nodes(PyObject *module, PyObject *args);
