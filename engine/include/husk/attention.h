/*
 * Attention whose scores pass through a function of the caller's, as PyTorch's flex_attention.
 *
 * A score_mod is given five 0-d tensors: a score, and its batch, head, query and key. It gives one,
 * the score to use. A mask_mod is given the last four, and gives a 0-d bool: whether the query may
 * see the key. Both may close over any tensor, and may write to none from outside. They are called
 * on tensors that have no values, and only until the op returns.
 */
#pragma once

#include <husk/transforms.h>

/* What HuskBlockMask.blocks says of a block of queries and keys. */
typedef enum {
    HUSK_BLOCK_EMPTY,   /* it is skipped */
    HUSK_BLOCK_PARTIAL, /* mask_mod decides for each pair */
    HUSK_BLOCK_FULL,    /* mask_mod is not asked */
} HuskBlockState;

typedef struct {
    const HuskFunction *mask_mod; /* NULL lets every pair of a partial block through */
    HuskTensor *blocks;           /* int32 [batch or 1, head or 1, query block, key block] */
    int64_t query_block;          /* how many queries and keys a block has */
    int64_t key_block;
} HuskBlockMask;

/**
 * Sets the blocks of @mask from its other fields, for @sizes: the batches, heads, queries and keys.
 * A block that reaches past the last query or key is never full.
 */
HUSK_API bool husk_create_block_mask(HuskBlockMask *mask, HuskInts sizes);

/* A zeroed struct, or NULL, gives plain attention. */
typedef struct {
    const HuskFunction *score_mod;
    const HuskBlockMask *block_mask;
    const double *scale; /* NULL for one over the root of the query's width */
    bool enable_gqa;     /* several heads of the query may share one of the key and value */
} HuskAttentionOptions;

typedef struct {
    HuskTensor *output;     /* zero for a query that sees no key */
    HuskTensor *lse;        /* the log-sum-exp of each query's scores */
    HuskTensor *max_scores; /* has no derivative */
} HuskAttentionResult;

/**
 * Attends from @query [B, H, L, E] to @key [B or 1, G, S, E] and @value [B or 1, G, S, V]. The
 * results are in the innermost scope.
 */
HUSK_API bool husk_flex_attention(HuskTensor *query, HuskTensor *key, HuskTensor *value,
                                  const HuskAttentionOptions *options, HuskAttentionResult *result);
