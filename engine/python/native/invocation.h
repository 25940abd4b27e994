/*
 * A Python function as the engine calls it, on flat lists of tensors. The Python half deals with
 * pytrees, through an object whose methods run the function and take its result apart.
 */
#pragma once

#include "engine/python/native/places.h"

typedef struct {
    PyObject *call;
    HuskOrigin origin;
} HuskPyInvocation;

HuskFunction husk_py_function(HuskPyInvocation *invocation);

/* Fills in the name and the origin of a transformed function. */
bool husk_py_describe(HuskPyInvocation *invocation, HuskFunction *function);

/* The function of a higher-order op, and its converter for PyArg_ParseTuple. */
typedef struct {
    HuskPyInvocation invocation;
    HuskFunction function;
} HuskPyBody;

int husk_py_parse_body(PyObject *object, void *address);
