/* One call of a custom function on its way down the stack. */
#pragma once

#include "engine/higher_order/context.h"

typedef struct {
    const HuskCustom *function;
    void *data;
    HuskTensors inputs;
    bool is_builtin;
    const struct HuskAttention *attention; /* for the event of its kernel; may be NULL */
    const char *arguments;                 /* a JSON object for its call event; may be NULL */
} HuskCustomCall;

/* Runs @call as one that was asked for. A trace gives it @action. */
bool husk_custom_start(const HuskCustomCall *call, const char *action, HuskTensors *outputs);

/* Hands @call to the top of the stack. The outputs are in the innermost scope. */
bool husk_custom_descend(const HuskCustomCall *call, HuskTensors *outputs);

/* Runs the user's forward as the stack stands. */
bool husk_custom_forward(const HuskCustomCall *call, HuskTensors *outputs);

/* The input of @call that @level wraps @inner as, or NULL. A returned input keeps its identity. */
HuskTensor *husk_input_around(const HuskCustomCall *call, const HuskLevel *level,
                              const HuskTensor *inner, int batch_dim);

/* What the vmap @level does with @call, of which it batches an input. The stack is lowered. */
bool husk_custom_batch(HuskLevel *level, const HuskCustomCall *call, HuskTensors *outputs);

/* ---- builtin.c: the engine's own custom functions ---- */

/* These write to nothing and return no tensor twice, so the levels take fewer precautions. The
 * second is for a vmap rule, and shows in a trace as no call of its own. */
bool husk_builtin_apply(const HuskCustom *function, void *data, HuskTensors inputs,
                        HuskTensors *outputs);
bool husk_builtin_descend(const HuskCustom *function, void *data, HuskTensors inputs,
                          HuskTensors *outputs);

/* Their callbacks start with one of these, since they are not the user's code. */
void husk_builtin_forward(void);
void husk_builtin_rule(void);

/* For a vmap rule: input @i with its batch axis at @place, repeated there if it had none. */
HuskTensor *husk_builtin_place(const HuskBatchInfo *info, HuskTensors inputs, int i, int place);
