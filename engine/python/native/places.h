/* Finds where the user's code is. Nothing here raises: a place that cannot be found is NULL. */
#pragma once

#include "engine/python/native/native.h"

/* As an instruction: the one at which the code returns, if it does so on only one line. */
enum {
    HUSK_PY_ONLY_RETURN = -2
};

bool husk_py_places_init(void);

/* Clears the exception that a hook may have raised. One from a signal's handler, as for Ctrl-C, is
 * raised again when Python next runs. */
void husk_py_forgive_hook(void);

/* @describe maps (code, instruction) to a place's fields, or to None for library code. */
void husk_py_set_describer(PyObject *describe);

/* For a recorder that sees no module being entered: a frame that runs @code is a module's call, and
 * @name maps (frame, whether it is the outermost) to the module's name or None. */
void husk_py_set_module_namer(PyObject *code, PyObject *name);

HuskPlace *husk_py_here(void);

/* The frame of @code at @instruction, called from @caller; @caller itself for library code. */
HuskPlace *husk_py_place(HuskPlace *caller, PyObject *code, long instruction);

/* The same from (code, instruction), but NULL for library code and for None. */
HuskPlace *husk_py_place_of_position(PyObject *position, HuskPlace *caller);

/* The innermost frame of the user's that an exception with @traceback came through. */
HuskPlace *husk_py_place_of_traceback(PyObject *traceback);

/* The Python frames outside a transformed function or a module stand still while it runs, so a walk
 * up the stack can stop at its edge. On the way it learns which frame is the function's. */
typedef struct HuskPyEdge {
    struct HuskPyEdge *outer;
    PyObject *frame; /* borrowed */
    HuskPlace *place;
    PyObject *function_frame;
    HuskPlace
        *inner_return; /* if the function is a transform or a module: where its own returned */
} HuskPyEdge;

/* @module, a str, names the module that runs inside; NULL for a transform. */
void husk_py_edge_enter(HuskPyEdge *edge, PyObject *module);

/* Returns where the function returned, or NULL if it ran no op to tell by. */
HuskPlace *husk_py_edge_leave(HuskPyEdge *edge);
