/* Reverse mode's backward pass, over the tape of a grad level or, for NULL, of plain autograd. */
#pragma once

#include "engine/core/node.h"

typedef struct {
    HuskLevel *level;
    HuskTensors outputs;
    HuskTensors seeds;
    HuskTensors inputs; /* with none, the pass goes to every leaf */
    bool accumulates;   /* into the `grad` of the tensors that it goes to */
    bool releases;      /* what the nodes have saved */
} HuskPass;

/* Sets @gradients, unless that is NULL, to what reached each input: NULL for nothing. */
bool husk_run_backward(const HuskPass *pass, HuskTensor **gradients);

/* Raises unless what @saver saved at @version can still be used. */
bool husk_check_saved(HuskTensor *saved, uint32_t version, const char *saver,
                      const HuskLevel *level);
