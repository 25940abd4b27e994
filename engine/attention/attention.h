/* One call of the fused attention, on its way down the stack. */
#pragma once

#include <husk/attention.h>

#include "engine/attention/program.h"

/*
 * The inputs of the op. Each has `n_lane_axes` leading axes of the same sizes, one for each vmap
 * that has been folded in, outermost first. After those come:
 */
enum {
    HUSK_QUERY,  /* [B, H, L, E] */
    HUSK_KEY,    /* [B, G, S, E], where G divides H */
    HUSK_VALUE,  /* [B, G, S, V] */
    HUSK_BLOCKS, /* as in HuskBlockMask */
    HUSK_TABLES, /* the first of those of score_mod, which those of mask_mod follow */
};

/* Its outputs, with the lane axes too. All but the first are [B, H, L]. */
enum {
    HUSK_OUTPUT,
    HUSK_LSE,
    HUSK_PEAK,  /* the largest score */
    HUSK_TOTAL, /* the sum of exp(score - peak), which a large peak would drown in the lse */
    HUSK_N_ATTENTION_OUTPUTS
};

/* The backward op takes the same inputs, and then these. It gives the gradients of the query, the
 * key, the value and the tables that are wanted. */
enum {
    HUSK_SAVED_OUTPUT,
    HUSK_SAVED_PEAK,
    HUSK_SAVED_TOTAL,
    HUSK_OUTPUT_SEED,
    HUSK_LSE_SEED,
    HUSK_N_BACKWARD_EXTRAS
};

enum {
    HUSK_MAX_TABLES = 64
};

typedef struct HuskAttention {
    HuskProgram *score_mod; /* these two may be NULL */
    HuskProgram *mask_mod;
    double scale; /* of the products of queries and keys, before score_mod */
    int64_t query_block;
    int64_t key_block;
    int n_lane_axes;

    /* Of the backward op. */
    HuskProgram *joint;
    uint64_t wanted; /* a bit for each table of score_mod */
} HuskAttention;

static inline int husk_count_tables(const HuskProgram *program)
{
    return program ? program->n_tables : 0;
}

/* How many inputs the forward op has. */
static inline int husk_attention_arity(const HuskAttention *attention)
{
    return HUSK_TABLES + husk_count_tables(attention->score_mod) +
           husk_count_tables(attention->mask_mod);
}

/* Whether the backward op has a result for input @i of the forward op. */
static inline bool husk_gives_gradient(const HuskAttention *attention, int i)
{
    int table = i - HUSK_TABLES;

    return i <= HUSK_VALUE ||
           (table >= 0 && table < HUSK_MAX_TABLES && husk_has_dim(attention->wanted, table));
}

/* A copy that owns its programs. NULL if memory ran out. */
HuskAttention *husk_attention_copy(const HuskAttention *attention);
void husk_attention_free(HuskAttention *attention);
