/* What the files of the capture interpreter share. */
#pragma once

#include "engine/transforms/capture.h"

/*
 * With values, the function runs on the caller's own tensors, so that autograd knows them. On
 * shapes alone the stack is set aside, and each tensor from outside is replaced by a fake one.
 */
struct HuskCapture {
    HuskEnclosure enclosure;
    HuskGraph *graph;
    bool is_per_cell;
    bool is_entering; /* guards wait, since the inputs that they read have no nodes yet */
    bool is_symbolic; /* it, or the capture around it */

    HuskShapeEnv *env;     /* NULL with values, and in a body */
    HuskGraphList sources; /* where each symbol for a size comes from, by its ordinal */
    HuskTensorMap owners;  /* the subclass that each part lies in */
};

/* The node whose value @tensor is; NULL if the capture has not met it. */
HuskGraphNode *husk_capture_known_node(const HuskCapture *capture, const HuskTensor *tensor);

/* The same, but a tensor that is new gets its node now. */
HuskGraphNode *husk_capture_node_of(HuskCapture *capture, HuskTensor *tensor);

/* Makes @tensor the value of @node, and returns that. Either may be NULL after a failure. */
HuskGraphNode *husk_capture_identify(HuskCapture *capture, HuskTensor *tensor, HuskGraphNode *node);

/* ---- capture-calls.c ---- */

/* Appends a node for @call, which has given @out. Its operands are still to be set. */
HuskGraphNode *husk_capture_add_call(HuskGraph *graph, const HuskCall *call, const HuskTensor *out);

/* ---- capture-scalars.c ---- */

/* The node that computes @symbol, having added those that are missing. */
HuskGraphNode *husk_capture_scalar(HuskCapture *capture, HuskSize symbol);

/* The same for each of @sizes that is symbolic, and for each such argument of @call. */
bool husk_capture_sizes(HuskCapture *capture, HuskInts sizes);
bool husk_capture_arguments(HuskCapture *capture, const HuskCall *call);

/* Adds a node of @kind that takes @symbol from @source. */
HuskGraphNode *husk_capture_read(HuskCapture *capture, HuskGraphNodeKind kind,
                                 HuskGraphNode *source, int dim, HuskSize symbol);

/* A layout like that of @like, with symbols that the graph will read from the result. */
HuskTensor *husk_capture_symbolic_layout(HuskCapture *capture, const HuskTensor *like);

/* Has the graph read the symbols of @layout, which came from the last function, from @tensor. */
void husk_capture_move_sources(HuskCapture *capture, const HuskTensor *layout, HuskTensor *tensor);

HuskTensor *husk_capture_number_input(HuskCapture *capture, HuskTensor *example, const char *name);

/* Adds the guards that have waited. Guards the sizes of 0 and 1, which stay plain since so much
 * depends on them. */
void husk_capture_guard_inputs(HuskCapture *capture);

void husk_capture_forget_sources(HuskCapture *capture);

/* ---- capture-subclasses.c ---- */

/* The fake tensor that the function gets for @like. For a subclass it is one around fakes. */
HuskTensor *husk_capture_stand_in(HuskCapture *capture, HuskTensor *like, bool is_symbolic);

/* Notes that the parts of @tensor can be taken from @node, should the function use them. */
bool husk_capture_own_parts(HuskCapture *capture, HuskTensor *tensor, HuskGraphNode *node);

/* The nodes for such a part, and for a subclass that the function has put together. */
HuskGraphNode *husk_capture_part(HuskCapture *capture, HuskTensor *part);
HuskGraphNode *husk_capture_subclass(HuskCapture *capture, HuskTensor *tensor);

/* Has the graph refuse an input for @node that is built otherwise than @example. */
bool husk_capture_expect_like(HuskCapture *capture, HuskGraphNode *node, HuskTensor *example);
