/* Symbolic numbers, fake tensors and subclasses, as the rest of the extension meets them. */
#pragma once

#include "engine/python/native/native.h"

#include "engine/symbolic/guards.h"

/* ---- symbols.c ---- */

/* The number that a SymInt, a SymFloat or a SymBool is; NULL, with no exception, for all else. */
HuskTensor *husk_py_symbol(PyObject *object);

/* A Python number, or one of those three. */
PyObject *husk_py_from_number(HuskTensor *number);
PyObject *husk_py_from_size(HuskSize size);

PyObject *husk_py_from_shape_env(HuskShapeEnv *env);
int husk_py_parse_shape_env(PyObject *object, void *env); /* None is NULL */

/* ---- subclasses.c ---- */

/* The class of the object for @plain, which has a fake storage, and the attributes that it has if
 * it is of a script's subclass. Both are borrowed. */
PyTypeObject *husk_py_class_of(HuskTensor *plain, PyObject **attributes);

/* Visits the Python objects that only @tensor keeps alive, through its subclass. */
int husk_py_visit_subclass(const HuskTensor *tensor, visitproc visit, void *arg);

/* ---- graph-nodes.c ---- */

/* (the op's name, its arguments, its keywords). The list @inputs stands for the call's own. */
PyObject *husk_py_from_call(const HuskCall *call, PyObject *inputs);

extern PyMethodDef husk_py_fake_functions[];
extern PyMethodDef husk_py_jagged_functions[];
extern PyMethodDef husk_py_subclass_functions[];
extern PyMethodDef husk_py_symbol_functions[];
