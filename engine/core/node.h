/* One step of a tape: a call that is kept so that its vjp rule can run later. */
#pragma once

#include "engine/core/level.h"

struct HuskNode {
    HuskRefs refs;
    size_t bytes;
    int64_t sequence; /* later steps have higher numbers */

    /* Its op is NULL for an input of the tape. Tensors that the rule does not read are replaced by
     * ones without data. */
    HuskCall call;
    HuskNode **sources; /* what made each input; NULL where no gradient is needed */

    HuskTensor *gradient; /* what has reached it during the running backward pass */
    HuskNode *next_dying;
    HuskPlace *place;
    HuskNote *notes;
};

/* Each returns a reference for the caller. @call->out is the result one level down. */
HuskNode *husk_node_new_input(HuskLevel *level);
HuskNode *husk_node_new(HuskLevel *level, const HuskCall *call);

HuskNode *husk_node_ref(HuskNode *node);
void husk_node_unref(HuskNode *node);

/* The node that made @tensor on the tape of @level, if any. */
static inline HuskNode *husk_node_at(const HuskTensor *tensor, const HuskLevel *level)
{
    return tensor->level == level ? tensor->node : NULL;
}

/* What the backward pass of @call will read, as HUSK_SAVE bits. */
unsigned husk_node_saves(const HuskLevel *level, const HuskCall *call);
