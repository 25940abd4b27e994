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

/* Each fills in the name and the origin: of a transformed function, and of a branch or loop body.
 */
bool husk_py_describe(HuskPyInvocation *invocation, HuskFunction *function);
bool husk_py_describe_body(HuskPyInvocation *invocation, HuskFunction *function);
