/* Looking behind the wrappers and at the interpreter stack. Tensors must not be NULL. */
#pragma once

#include <husk/types.h>

typedef enum {
    HUSK_PLAIN,
    HUSK_BATCHED,    /* by vmap */
    HUSK_TRACKED,    /* by grad or vjp */
    HUSK_DUAL,       /* by jvp */
    HUSK_FUNCTIONAL, /* by functionalize */
} HuskWrapper;

/** Returns: the kind of @tensor's outermost wrapper. */
HUSK_API HuskWrapper husk_tensor_wrapper(const HuskTensor *tensor);

/** Returns: the level that made the outermost wrapper, the outermost transform being 1; else 0. */
HUSK_API int husk_tensor_level(const HuskTensor *tensor);

/** Returns: which axis of the tensor inside a batched wrapper is the batch; else -1. */
HUSK_API int husk_tensor_batch_dim(const HuskTensor *tensor);

/**
 * Returns: whether the outermost wrapper has outlived its level. Ops refuse a dead batched
 * wrapper, and see through any other.
 */
HUSK_API bool husk_tensor_is_dead(const HuskTensor *tensor);

/**
 * Takes the outermost wrapper off @tensor, or all of them if @recurse. The result is for looking
 * at: the transforms do not follow what is computed from it.
 *
 * Returns: a tensor in the innermost scope; @tensor itself if it is plain or NULL.
 */
HUSK_API HuskTensor *husk_debug_unwrap(HuskTensor *tensor, bool recurse);

/** Returns: how many transforms are running on this thread. */
HUSK_API int husk_current_level(void);

/**
 * Returns: a line of text in the innermost scope, or NULL if memory ran out. For example
 * "grad 2(vmap 1 at dim 0(f32[4, 3]))" and "vmap 1 of size 4, grad 2".
 */
HUSK_API const char *husk_dump_tensor(const HuskTensor *tensor);
HUSK_API const char *husk_dump_stack(void);
