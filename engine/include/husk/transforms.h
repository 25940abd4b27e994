/*
 * Function transforms, which nest in any order.
 *
 * Each comes in two forms. The short one takes a function of one tensor. The one ending in `_with`
 * takes a HuskFunction of any number of tensors, and every option.
 */
#pragma once

#include <husk/types.h>

typedef HuskTensor *(*HuskUnary)(HuskTensor *x);

/** Returns: @f applied to each slice of @x along axis 0, stacked along axis 0. */
HUSK_API HuskTensor *husk_vmap(HuskUnary f, HuskTensor *x);

/** Returns: the gradient at @x of @f, which must return a 0-d tensor. */
HUSK_API HuskTensor *husk_grad(HuskUnary f, HuskTensor *x);

/** Returns: the derivative of @f at @x in the direction @tangent. */
HUSK_API HuskTensor *husk_jvp(HuskUnary f, HuskTensor *x, HuskTensor *tangent);

/** Returns: the Jacobian of @f at @x, with the axes of the output and then those of @x. */
HUSK_API HuskTensor *husk_jacrev(HuskUnary f, HuskTensor *x);
HUSK_API HuskTensor *husk_jacfwd(HuskUnary f, HuskTensor *x);

/** Returns: the Jacobian of the Jacobian of @f at @x. */
HUSK_API HuskTensor *husk_hessian(HuskUnary f, HuskTensor *x);

/** Returns: @f(@x), computed with no write in place. What @f wrote to @x is then copied into it. */
HUSK_API HuskTensor *husk_functionalize(HuskUnary f, HuskTensor *x);

/* As an entry of in_dims or out_dims: this tensor has no batch axis. */
#define HUSK_UNMAPPED INT64_MIN

/* What a transformed function returns. Its lists must outlive it: see husk_tensors_copy(). */
typedef struct {
    HuskTensors outputs;
    HuskTensors aux;         /* passed out without being differentiated; vmap takes none */
    const int64_t *out_dims; /* for vmap, where each output's batch axis goes; NULL for 0 */
} HuskReturn;

typedef struct {
    /* Fills in @result, which starts zeroed. Returns false only with an error pending. */
    bool (*body)(HuskTensors inputs, HuskReturn *result, void *context);
    void *context;
    const char *name;          /* shown in traces; may be NULL */
    struct HuskOrigin *origin; /* for language fronts; leave it NULL */
} HuskFunction;

/** Returns: a copy of the list @tensors in the innermost scope; an empty list on failure. */
HUSK_API HuskTensors husk_tensors_copy(HuskTensors tensors);

/* What a transform gives back, all of it in the innermost scope. */
typedef struct {
    HuskTensors values; /* the function's outputs */
    HuskTensors derivatives;
    HuskTensors aux;
} HuskResult;

/* What a random op does under vmap. */
typedef enum {
    HUSK_RANDOMNESS_ERROR,
    HUSK_RANDOMNESS_SAME,
    HUSK_RANDOMNESS_DIFFERENT,
} HuskRandomness;

/* A zeroed struct, or NULL, gives the defaults. */
typedef struct {
    const int64_t *in_dims;    /* vmap: the batch axis of each input; NULL for 0 */
    const bool *constant;      /* derivatives: inputs to hold fixed; NULL for none */
    int64_t chunk_size;        /* vmap, jacrev: the most lanes to run at once; 0 for all */
    HuskRandomness randomness; /* vmap, jacfwd */
    bool remove_views;         /* functionalize: make every view a copy */
    bool linear; /* vjp: tape also under no_grad, and save copies that no write reaches */
} HuskOptions;

/** Maps @f over @inputs. Fills in @result's values. */
HUSK_API bool husk_vmap_with(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                             HuskResult *result);

/** Differentiates @f's one 0-d output. Each input that is not constant gets a derivative. */
HUSK_API bool husk_grad_with(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                             HuskResult *result);

/** Pushes @tangents, one for each input that is not constant, to a derivative for each output. */
HUSK_API bool husk_jvp_with(const HuskFunction *f, HuskTensors inputs, HuskTensors tangents,
                            const HuskOptions *options, HuskResult *result);

/**
 * The derivatives are the blocks of the Jacobian, output by output: with n inputs that are not
 * constant, output i by input j is at i * n + j. Fills in no values.
 */
HUSK_API bool husk_jacrev_with(const HuskFunction *f, HuskTensors inputs,
                               const HuskOptions *options, HuskResult *result);
HUSK_API bool husk_jacfwd_with(const HuskFunction *f, HuskTensors inputs,
                               const HuskOptions *options, HuskResult *result);

/** Fills in @result's values and aux. */
HUSK_API bool husk_functionalize_with(const HuskFunction *f, HuskTensors inputs,
                                      const HuskOptions *options, HuskResult *result);

/* The backward pass of one call of a function. It may be applied often, and under transforms. */
typedef struct HuskPullback HuskPullback;

/**
 * Runs @f and fills in @result's values and aux.
 *
 * Returns: the pullback, which the caller frees.
 */
HUSK_API HuskPullback *husk_vjp_with(const HuskFunction *f, HuskTensors inputs,
                                     const HuskOptions *options, HuskResult *result);

/** Pulls @cotangents, one for each output, back to each input that is not constant. */
HUSK_API bool husk_pullback_apply(HuskPullback *pullback, HuskTensors cotangents,
                                  HuskTensors *gradients);

/** The same, but it frees the tensors that were saved, so that a further pass may fail. */
HUSK_API bool husk_pullback_apply_last(HuskPullback *pullback, HuskTensors cotangents,
                                       HuskTensors *gradients);

HUSK_API void husk_pullback_free(HuskPullback *pullback);
