/* One call of a custom function on its way down the stack. */
#pragma once

#include "engine/higher_order/context.h"

typedef struct {
    const HuskCustom *function;
    void *data;
    HuskTensors inputs;
} HuskCustomCall;

/* Hands @call to the top of the stack. The outputs are in the innermost scope. */
bool husk_custom_descend(const HuskCustomCall *call, HuskTensors *outputs);

/* Runs the user's forward as the stack stands. */
bool husk_custom_forward(const HuskCustomCall *call, HuskTensors *outputs);

/* The input of @call that @level wraps @inner as, or NULL. A returned input keeps its identity. */
HuskTensor *husk_input_around(const HuskCustomCall *call, const HuskLevel *level,
                              const HuskTensor *inner, int batch_dim);

/* What the vmap @level does with @call, which has an input that it batches. The stack is lowered.
 */
bool husk_custom_batch(HuskLevel *level, const HuskCustomCall *call, HuskTensors *outputs);
