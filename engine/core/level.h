/* One run of a transform: an entry of the interpreter stack. */
#pragma once

#include <husk/transforms.h>

#include "engine/core/observer.h"
#include "engine/core/op.h"

typedef struct {
    const char *name;
    HuskWrapper wrapper;

    /* Says in @event what @process is about to do. Called only for observers. */
    void (*plan)(const HuskLevel *level, const HuskCall *call, HuskEvent *event);

    /* Unwraps, sends ops down and wraps the result. The stack is lowered past @level meanwhile.
     * Whatever else it changes of the posture, it puts back itself. */
    HuskTensor *(*process)(HuskLevel *level, const HuskCall *call);
} HuskInterpreter;

/* Wrappers keep their level allocated after its pop. Its number is reused at once, so it is this
 * struct's address that tells whose a wrapper is. */
struct HuskLevel {
    HuskRefs refs;
    const HuskInterpreter *interpreter;
    int number;
    bool alive;
    HuskLevel *below; /* only while it is alive */
    HuskNote *notes;

    /* vmap */
    HuskSize batch_size;
    HuskSize first_lane;
    HuskRandomness randomness;

    /* grad and jvp */
    bool off_outside; /* this kind of derivative was switched off when the level was pushed */
    bool paused;      /* it wraps results, but computes no derivative */

    bool linear; /* as in HuskOptions */

    /* functionalize */
    bool removes_views;

    struct HuskRun *manual_run; /* if it was pushed by hand */
};

extern const HuskInterpreter husk_vmap_interpreter, husk_grad_interpreter, husk_jvp_interpreter,
    husk_functionalize_interpreter;

/* These lie below the levels, in this order. Their level is NULL. */
extern const HuskInterpreter husk_autograd_interpreter, husk_capture_interpreter,
    husk_subclass_interpreter, husk_fake_interpreter;

/* Returns the new top of the stack, with a reference for the caller. */
HuskLevel *husk_level_push(const HuskInterpreter *interpreter);

/* Pops the top of the stack, unless that is no longer @level. */
void husk_level_pop(HuskLevel *level);

HuskLevel *husk_level_ref(HuskLevel *level);
void husk_level_unref(HuskLevel *level);

/* @tensor as the levels below @level see it. */
static inline HuskTensor *husk_unwrap_at(HuskTensor *tensor, const HuskLevel *level)
{
    return level && tensor->level == level ? tensor->inner : tensor;
}

/* Whether any ring of @tensor is of @level. */
static inline bool husk_is_wrapped_by(const HuskTensor *tensor, const HuskLevel *level)
{
    while (tensor && tensor->level != level)
        tensor = tensor->inner;
    return tensor != NULL;
}

/* Whether any input of @call is wrapped by @level. */
static inline bool husk_level_owns_input(const HuskLevel *level, const HuskCall *call)
{
    for (int i = 0; i < call->n_in; i++) {
        if (call->in[i]->level == level)
            return true;
    }
    return false;
}

/* The inputs of @call as the levels below @level see them, in the innermost scope. */
HuskTensor **husk_unwrap_inputs(const HuskLevel *level, HuskTensors inputs);
