/*
 * Graph capture: the interpreter between plain autograd and the kernel. It sees ops on plain
 * tensors, after every transform has done its work, and adds a node for each.
 */
#pragma once

#include "engine/core/enclosure.h"
#include "engine/core/level.h"
#include "engine/graph/graph.h"
#include "engine/symbolic/guards.h"

typedef struct HuskCapture HuskCapture;

typedef struct {
    const char *kind; /* of the graph */
    const char *name; /* of its scope in a trace */
    bool shapes_only;
    bool is_symbolic;

    /* Of a body. What it closes over becomes further inputs, and is left in the graph's constants.
     * @closed_over are the first of those, whether it uses them or not. */
    const char *role, *owner; /* as in HuskEnclosure */
    HuskTensors closed_over;

    /* Of a function of one cell of an attention: its nodes are primitives, but for indexing, and
     * what a body computes without its arguments is computed once, outside. */
    bool is_per_cell;
} HuskCaptureTask;

HuskGraph *husk_capture_as(const HuskCaptureTask *task, const HuskFunction *f, HuskTensors inputs);

/* Under a capture, runs @call, a composite or a write, by @run. If nothing differentiates or
 * transforms it, it becomes one node, since its steps may differ with the sizes, values and
 * transforms that the graph meets. */
HuskTensor *husk_capture_whole(HuskCall *call, HuskTensor *(*run)(HuskCall *call));

/* Each of the following is for the current capture, and adds nothing if there is none. */

/* Adds a node for @call, which has given @out without going through the interpreter.
 * The steps after it count on its shape. */
void husk_capture_fixing_shape(const HuskCall *call, HuskTensor *out);

/* The same for a call whose result has a new symbol as its first size. */
void husk_capture_counting(const HuskCall *call, HuskTensor *out);

/* Says that what @who does next counts on the shape of @tensor, unless sizes are symbolic. */
void husk_capture_counts_on(HuskTensor *tensor, const char *who);

/* Adds a node for @control, whose bodies are graphs and which has given @outputs. */
void husk_capture_control(const struct HuskControl *control, HuskTensors outputs);

/* Makes @alias the same value of the graph as @original. */
void husk_capture_alias(HuskTensor *alias, HuskTensor *original);

void husk_capture_custom_forward(void);

/* Whether the values of @tensor may be others when the graph runs. */
bool husk_capture_tracks(HuskTensor *tensor);

bool husk_capture_is_per_cell(void);

/* Where the symbols of the current capture belong; NULL if it can read no number from a tensor. */
HuskShapeEnv *husk_capture_env(void);

/* The symbol for the only element of @plain, which the graph reads when it runs. */
HuskSize husk_capture_value(HuskTensor *plain, HuskDType dtype);

/* Adds @guard to the graph of @capture. Returns whether it holds from then on: a check inside a
 * branch says nothing about what follows the branch. */
bool husk_capture_guard(HuskCapture *capture, HuskGuard guard);
