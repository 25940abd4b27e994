/*
 * Arguments to try each op with. Most ops need no entry: their samples follow from the signature.
 *
 * A sample is a word for each parameter, in order; the defaults stand in for those left out.
 *
 *   f[2,3]  float64, from 0.1 to 0.9      i5[2,3]  int64, below 5
 *   s[2,3]  float64, from -2 to 2         p[3]     int64, a permutation in each row
 *   g[2,3]  float64, from 1.1 to 3        b[2,3]   bool
 *   z[2,3]  as s, with some zeros         2, 0.5, [1,0], True, None, floor   as in Python
 *   d[3,3]  as s, with a heavy diagonal   y[3,3]   as s; the op, first of all, gets y y^T + I
 */
#pragma once

#include "engine/ops/table.h"

enum {
    MAX_SAMPLE_INPUTS = 8,
    MAX_SAMPLES = 12,
    SAMPLE_BYTES = 128
};

typedef struct {
    char text[SAMPLE_BYTES];
    bool may_be_refused; /* a guess at an edge: a 0-d, empty or broadcast tensor */
} Sample;

typedef struct {
    const HuskOp *op;
    const char *samples[MAX_SAMPLES];
} ListedSamples;

#define OP(id) &husk_op_##id

/* Each ends in a zeroed entry. */
extern const ListedSamples tensor_samples[], linalg_samples[], nn_samples[], writes_samples[];

/* Returns how many there are. */
int samples_of(const HuskEntry *entry, Sample samples[MAX_SAMPLES]);

/* A call whose memory is in the innermost scope. Its tensors are drawn anew each time. */
HuskCall sample_call(const HuskEntry *entry, const Sample *sample);

/* A float64 tensor like the word s. */
HuskTensor *sample_like(const HuskTensor *tensor);
