/* What one level remembers of one call of a custom function. */
#pragma once

#include <husk/custom.h>

#include "engine/core/node.h"

/* A list that owns its tensors. */
typedef struct {
    HuskTensor **items;
    int count;
} HuskOwnedTensors;

static inline HuskTensors husk_tensors_held(const HuskOwnedTensors *list)
{
    return (HuskTensors){list->items, list->count};
}

/* Replaces what @list holds. */
bool husk_tensors_hold(HuskOwnedTensors *list, HuskTensors tensors);
void husk_tensors_let_go(HuskOwnedTensors *list);

typedef struct {
    HuskTensor *shape; /* without data */
    bool needs_grad;   /* of an input */
    bool dirty;        /* these two of an output */
    bool constant;
} HuskSlot;

struct HuskContext {
    const HuskCustom *function;
    int n_inputs;
    int n_outputs;
    bool materializes;
    HuskOwnedTensors for_backward; /* only until the call has been put on the tape */
    HuskOwnedTensors for_forward;
    HuskTensors saved; /* while backward or jvp runs */
    void *state;
    void (*release)(void *state);
    HuskSlot slots[]; /* the inputs, then the outputs */
};

static inline HuskSlot *husk_output_slot(HuskContext *context, int output)
{
    return &context->slots[context->n_inputs + output];
}

HuskContext *husk_context_new(const HuskCustom *function, HuskTensors inputs, HuskTensors outputs);
void husk_context_free(HuskContext *context);

/* Lets go of the tensors that `setup` saved. */
void husk_context_forget_tensors(HuskContext *context);

/* Each runs the user's rule with @saved, and checks what that gives. NULL stands for zero. */
bool husk_context_setup(HuskContext *context, HuskTensors inputs, HuskTensors outputs, void *data);
bool husk_context_backward(HuskContext *context, HuskTensors saved, HuskTensors seeds,
                           HuskTensor **gradients);
bool husk_context_jvp(HuskContext *context, HuskTensors saved, HuskTensors tangents,
                      HuskTensor **pushed);

/* ---- step.c: a context on a tape ---- */

typedef struct HuskCustomStep HuskCustomStep;

/* Puts the call on the tape of @level, and gives @outputs their nodes. Takes over @context. */
void husk_custom_step_record(HuskLevel *level, HuskContext *context, HuskTensors inputs,
                             HuskTensors outputs);
void husk_custom_step_free(HuskCustomStep *step);

bool husk_custom_step_backward(HuskNode *node, HuskLevel *level, HuskTensors seeds,
                               HuskTensor **gradients);

/* Frees the saved tensors, and returns whether there were any. */
bool husk_custom_step_release(HuskCustomStep *step);

const char *husk_custom_step_name(const HuskCustomStep *step);
int husk_custom_step_n_outputs(const HuskCustomStep *step);
HuskContext *husk_custom_step_context(const HuskCustomStep *step);
