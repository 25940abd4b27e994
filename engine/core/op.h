/* The record of an op, and one call of it. */
#pragma once

#include "engine/core/signature.h"
#include "engine/core/tensor.h"

typedef struct HuskOp HuskOp;

typedef struct {
    const HuskOp *op;
    const HuskSignature *signature;
    HuskTensor *const *in; /* the tensor and number arguments, with a list spread out in place */
    int n_in;
    const HuskArg *args;  /* the others, in the signature's order */
    HuskTensor *out;      /* for kernels and derivative rules */
    const char *in_place; /* the name of the form that writes the result to input 0, or NULL */
    HuskTensors results;  /* of an op that returns several tensors; @out is the first */
} HuskCall;

/* A call as one vmap level hands it to a batching rule. */
typedef struct {
    const HuskCall *call;   /* as the code in each lane sees it */
    const HuskShape *shape; /* of its result, likewise */
    HuskSize size;
    HuskTensor **in; /* unwrapped; the rule may replace them */
    int *dims;       /* the batch axis of each, or -1 */
    int out_dim;     /* the batch axis of the rule's result; starts as 0 */
} HuskBatch;

/* Where a view's elements are. It starts with the strides and offset of the base. */
typedef struct {
    HuskInts sizes;
    HuskSize strides[HUSK_MAX_DIMS];
    HuskSize offset;
} HuskLayout;

/* Pulls the gradient @seed of the output back to input @arg, or pushes that input's tangent @seed
 * to the output. The caller undoes or applies broadcasting and casts. */
typedef HuskTensor *(*HuskChainRule)(const HuskCall *call, HuskTensor *seed, int arg);

/* The values that a vjp rule reads. Of the others it may use only shape and dtype. */
#define HUSK_SAVE_OUT 1U
#define HUSK_SAVE(arg) (2U << (arg))
#define HUSK_SAVE_BOTH (HUSK_SAVE(0) | HUSK_SAVE(1))
enum {
    HUSK_SAVING_INPUTS = 3
};

/* Where scripts find an op. It is also a method if its first parameter is called self. */
typedef enum {
    HUSK_IN_TORCH,
    HUSK_IN_TORCH_AND_FUNCTIONAL,
    HUSK_IN_FUNCTIONAL, /* torch.nn.functional alone */
    HUSK_IN_LINALG,
    HUSK_AS_METHOD,
    HUSK_HIDDEN,
} HuskHome;

struct HuskOp {
    const char *name; /* ops that share one are overloads, tried in the order of the list */
    const char *signature;
    HuskHome home;

    /* A composite has only this: it is written in other ops. */
    HuskTensor *(*compose)(HuskCall *call);

    /* A primitive has a shape rule, which also checks the arguments. */
    bool (*shape)(const HuskCall *call, HuskShape *shape);

    /* It then makes a view, or fills in call->out. With both, it copies when @view says no. */
    bool (*view)(const HuskCall *call, HuskLayout *layout);
    bool (*kernel)(const HuskCall *call);

    /* For a view of part of a tensor: @base, with @part in place of what the view shows. Without
     * this, a view's vjp must be its inverse. */
    HuskTensor *(*put_back)(const HuskCall *call, HuskTensor *base, HuskTensor *part);
    const void *loops; /* what a kernel that a family shares needs to know about this op */

    HuskTensor *(*batch)(HuskBatch *batch);
    bool random;
    bool keeps_layout; /* the result has the strides of input 0, if that is dense */

    /* Without these the result is a constant. A linear op is its own jvp. */
    HuskChainRule vjp;
    HuskChainRule jvp;
    /* In place of @jvp, where the tangents must meet before the op is done.
     * NULL stands for zero. */
    HuskTensor *(*joint_jvp)(const HuskCall *call, HuskTensor *const *tangents);
    bool linear;
    bool indexed;                       /* input 1 says where; the op is linear in the others */
    unsigned saves[HUSK_SAVING_INPUTS]; /* for the gradient of each input */
};

static inline HuskTensors husk_inputs(const HuskCall *call)
{
    return (HuskTensors){call->in, call->n_in};
}

static inline const char *husk_call_name(const HuskCall *call)
{
    return call->in_place ? call->in_place : call->op->name;
}

/* For messages: the op that the user called, of which @call may be only a step. */
static inline const char *husk_asked_name(const HuskCall *call)
{
    return husk_thread.asked ? husk_thread.asked : husk_call_name(call);
}
