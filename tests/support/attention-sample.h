/*
 * A trace of one fused attention and its backward pass, under a vmap that began at lane 10:
 *
 *      1  def score_mod(score, b, h, q, k):
 *      2      bias = slopes[h] * (k - q)
 *      3      return (score + bias) * 0.5
 *      4  def mask_mod(b, h, q, k):
 *      5      return k < q
 *      6  out = flex_attention(query, key, value, score_mod, block_mask, scale=0.25)
 *
 * The query and the slopes are batched. Two heads of the query share each one of the key. The
 * blocks are what mask_mod calls for, except that (0, 2) is full and (3, 1) is empty.
 */
#pragma once

#include "schema/schema.h"

enum {
    SAMPLE_FIRST_LANE = 10,
    SAMPLE_LANES = 2,
    SAMPLE_BATCHES = 2,
    SAMPLE_HEADS = 4,
    SAMPLE_QUERIES = 37,
    SAMPLE_KEYS = 45,
    SAMPLE_BLOCK = 8,
};

/* Its events. */
enum {
    SAMPLE_VMAP = 1,
    SAMPLE_CALL,
    SAMPLE_SCORE_MOD,
    SAMPLE_IN_SCORE_MOD,
    SAMPLE_RECORDING,
    SAMPLE_BATCHING,
    SAMPLE_KERNEL,
    SAMPLE_OTHER_CALL,
    SAMPLE_BACKWARD,
    SAMPLE_BACKWARD_BATCHING,
    SAMPLE_BACKWARD_KERNEL,
    SAMPLE_DECOMPOSED_CALL, /* a second call, for the reason "a <b>jvp" */
    SAMPLE_DECOMPOSED,
};

void sample_attention(const char *path, HuskKeep keep);

/* What it stands for, by plain loops. The lane counts from 0. */
typedef struct {
    int lane, batch, head, query, key;
} SampleCell;

double sample_score(SampleCell cell);
double sample_modified(SampleCell cell);
double sample_visible(SampleCell cell);
double sample_probability(SampleCell cell);
double sample_block(SampleCell cell);
