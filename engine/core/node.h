/*
 * One step of a tape. Each grad level has a tape, and so has plain autograd, whose level is NULL.
 *
 * A node owns no tensor of its own level, only what lies inside them. A write can therefore never
 * make a tensor own itself through its node.
 */
#pragma once

#include <husk/autograd.h>

#include "engine/core/level.h"

typedef enum {
    HUSK_NODE_LEAF,
    HUSK_NODE_OP,
    HUSK_NODE_PUT_BACK, /* a base after a write to its view; the call is the view's */
    HUSK_NODE_CUSTOM,
    HUSK_NODE_OUTPUT, /* one result of the custom function that is its source */
} HuskNodeKind;

typedef struct HuskHookLink {
    struct HuskHookLink *next;
    HuskHook hook;
} HuskHookLink;

struct HuskNode {
    HuskRefs refs;
    HuskNodeKind kind;
    size_t bytes;
    int64_t sequence; /* higher than those of its sources */

    /* Inputs that the rule does not read are replaced by tensors without data. */
    HuskCall call;
    const char *asked;  /* the op that the user called, of which this may be a step */
    HuskNode **sources; /* what made each input; NULL where no gradient is needed */
    unsigned saves;
    uint32_t versions[1 + HUSK_SAVING_INPUTS]; /* by the bits of @saves */
    bool released;                             /* a backward pass has freed what it saved */

    struct HuskCustomStep *custom;
    int output;

    HuskTensor *owner; /* whose `grad` receives what arrives here; not owned */
    HuskHookLink *hooks;
    HuskNode *next_dying;
    HuskPlace *place;
    HuskNote *notes;
};

/* Each returns a reference for the caller. This one has no inputs yet. */
HuskNode *husk_node_new(HuskNodeKind kind, int n_inputs, size_t extra_bytes);

/* Keeps what the vjp of @call will read of its inputs. Call it before the op runs. */
HuskNode *husk_node_for_call(HuskNodeKind kind, HuskLevel *level, const HuskCall *call);

/* @result is one level down. */
void husk_node_save_result(HuskNode *node, HuskTensor *result);

/* Sets input @i to one without data that is shaped like @input and has its source. */
void husk_node_link(HuskNode *node, int i, HuskTensor *input, const HuskLevel *level);

/* Frees what @node has saved. */
void husk_node_release(HuskNode *node);

HuskNode *husk_node_ref(HuskNode *node);
void husk_node_unref(HuskNode *node);

/* Makes @node, which may be NULL, the maker of @tensor. Takes over the caller's reference. */
void husk_node_set(HuskTensor *tensor, HuskNode *node);

/* The node that made @tensor on the tape of @level, if any. */
static inline HuskNode *husk_node_at(const HuskTensor *tensor, const HuskLevel *level)
{
    return tensor->level == level ? tensor->node : NULL;
}

/* What the backward pass of @call will read, as HUSK_SAVE bits. */
unsigned husk_node_saves(const HuskLevel *level, const HuskCall *call);

/* What a node of @level keeps of @tensor, and the way back, which gives it @source. */
HuskTensor *husk_strip(HuskTensor *tensor, const HuskLevel *level);
HuskTensor *husk_dress(HuskTensor *stripped, HuskLevel *level, HuskNode *source);
