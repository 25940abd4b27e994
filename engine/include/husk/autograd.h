/*
 * Plain autograd: gradients of tensors that are marked as needing them, with no transform. It lies
 * below the transforms, so it also differentiates through them.
 */
#pragma once

#include <husk/types.h>

/**
 * Switches recording for backward on or off on this thread, as torch.set_grad_enabled does.
 *
 * Returns: the earlier setting.
 */
HUSK_API bool husk_set_grad_enabled(bool enabled);

/** Marks the leaf @tensor, or takes the mark off. Returns: @tensor. Fails inside a transform. */
HUSK_API HuskTensor *husk_set_requires_grad(HuskTensor *tensor, bool required);
HUSK_API bool husk_requires_grad(HuskTensor *tensor);

/** Makes backward passes add up a gradient in @tensor although it is no leaf. */
HUSK_API bool husk_retain_grad(HuskTensor *tensor);

/** Returns: what husk_backward() has added up in @tensor, or NULL, with no error, for nothing. */
HUSK_API HuskTensor *husk_tensor_grad(const HuskTensor *tensor);

/** Replaces that by @grad, which may be NULL. */
HUSK_API bool husk_tensor_set_grad(HuskTensor *tensor, HuskTensor *grad);

/* A zeroed struct, or NULL, gives the defaults. */
typedef struct {
    HuskTensors seeds; /* the gradient of each output. A missing or NULL one is 1. */
    bool retain_graph; /* keep the saved tensors for another pass */
    bool create_graph; /* make the gradients differentiable */
    bool allow_unused; /* give NULL for an input that the outputs do not depend on */
} HuskBackwardOptions;

/** Adds the gradient of @outputs to each of @inputs or, if there are none, to every leaf. */
HUSK_API bool husk_backward(HuskTensors outputs, HuskTensors inputs,
                            const HuskBackwardOptions *options);

/** Sets @gradients to those of @outputs by @inputs, and adds up nothing. */
HUSK_API bool husk_autograd_grad(HuskTensors outputs, HuskTensors inputs,
                                 const HuskBackwardOptions *options, HuskTensors *gradients);

typedef struct {
    /* Returns the gradient that goes on, which may be @gradient; NULL only with an error. */
    HuskTensor *(*call)(HuskTensor *gradient, void *context);
    void (*release)(void *context); /* may be NULL */
    void *context;
} HuskHook;

/**
 * Calls @hook on each gradient that reaches @tensor. Releases it on failure too.
 *
 * Returns: false if @tensor needs no gradient.
 */
HUSK_API bool husk_register_hook(HuskTensor *tensor, HuskHook hook);

/* ---- Forward mode, as in torch.autograd.forward_ad ---- */

/** Tensors carry tangents between these two calls, which do not nest. */
HUSK_API bool husk_dual_level_enter(void);
HUSK_API void husk_dual_level_exit(void);

/** Returns: an alias of @primal that carries @tangent. */
HUSK_API HuskTensor *husk_make_dual(HuskTensor *primal, HuskTensor *tangent);

/** Returns: an alias of @dual with no tangent. Sets @tangent to the one it had, or to NULL. */
HUSK_API HuskTensor *husk_unpack_dual(HuskTensor *dual, HuskTensor **tangent);

/** Switches the pushing of tangents on or off, under jvp too. Returns: the earlier setting. */
HUSK_API bool husk_set_forward_grad_enabled(bool enabled);
