#pragma once

#include "engine/python/native/native.h"

#include "engine/higher_order/control.h"

/* A capsule with which Python can run @node, an attention in a graph, on other tensors. */
PyObject *husk_py_from_attention_node(const HuskControl *node);
