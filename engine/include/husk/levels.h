/* Pushing levels and wrapping tensors by hand, to build transforms of one's own. */
#pragma once

#include <husk/transforms.h>

/** Each returns the number of the new level, or 0 on failure. */
HUSK_API int husk_push_vmap(int64_t batch_size, HuskRandomness randomness);
HUSK_API int husk_push_grad(void);
HUSK_API int husk_push_jvp(void);
HUSK_API int husk_push_functionalize(bool remove_views);

/**
 * Pops the top level, which must have been pushed by hand. It works while an error is pending.
 *
 * Returns: its number, or 0 on failure.
 */
HUSK_API int husk_pop_level(void);

/** Returns: @tensor in the wrapper of @level. Only a vmap reads @batch_dim. */
HUSK_API HuskTensor *husk_wrap(HuskTensor *tensor, int level, int64_t batch_dim);

/** Returns: @tensor without the wrapper of @level, if that is its outermost. */
HUSK_API HuskTensor *husk_unwrap(HuskTensor *tensor, int level);

/** Copies what has been written to the functional @wrapper into @original, which it wrapped. */
HUSK_API bool husk_propagate_writes(HuskTensor *original, HuskTensor *wrapper);

/** Lets husk_set_requires_grad() work inside transforms. Returns: the earlier setting. */
HUSK_API bool husk_allow_requires_grad(bool allowed);

/* What vmap does with an op that has no batching rule. */
typedef enum {
    HUSK_FALLBACK_WARN, /* runs it lane by lane, with a warning */
    HUSK_FALLBACK_QUIET,
    HUSK_FALLBACK_REFUSE,
} HuskFallback;

/** Sets that for the process. */
HUSK_API void husk_set_vmap_fallback(HuskFallback fallback);
