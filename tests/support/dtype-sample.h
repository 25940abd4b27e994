/* Traces of tensors that husk's own engine cannot make, as a recording of PyTorch has them. */
#pragma once

#include "schema/schema.h"

/* In sample_dtypes(), each of these is both a tensor and the call that returns it. */
enum {
    SAMPLE_BFLOAT16 = 1, /* [[0.1, -2.5, 300], [-0.001, inf, nan]], rounded */
    SAMPLE_FLOAT16,      /* the same */
    SAMPLE_COMPLEX64,    /* [[3+4j, -5+12j, 0.1-1j], [-8-6j, 1+nanj, -inf+2j]] */
    SAMPLE_COLUMN,       /* a view of that tensor's first column */
    SAMPLE_COMPLEX32,    /* [0.1-2.5j, 300-0.001j], rounded */
    SAMPLE_COMPLEX128,   /* 0.1+0.2 - 1e300j, with no axes */
    SAMPLE_FLOAT8,       /* [1, -448, nan] in float8_e4m3fn */
    SAMPLE_INT8,         /* [-128, 127] */
    SAMPLE_UINT64,       /* [1, 2**64 - 1], a view of three elements */
    SAMPLE_QUANTISED,    /* qint8[2] */
    SAMPLE_CUDA,         /* f16[2, 3] on cuda:0 */
    SAMPLE_SPARSE,       /* f32[1000, 1000] */
    SAMPLE_NESTED,       /* f32[2, ?, 8] */
    SAMPLE_SYMBOLIC,     /* f32[?, 0], fake */
    SAMPLE_CONJUGATE,    /* c64[2] */
    SAMPLE_NEGATED,      /* c64[2] */
    SAMPLE_OPAQUE,       /* f32[2] */
    SAMPLE_FREED,        /* f32[2] */
    SAMPLE_META,         /* f32[2] */
    SAMPLE_RAGGED,       /* f32[?, ?] */
    SAMPLE_RAGGED_LANE,  /* f32[4], a batched wrapper of that */
    SAMPLE_UNSIZED_LANE, /* bf16[?], a batched wrapper of SAMPLE_BFLOAT16 */
};

void sample_dtypes(const char *path, HuskKeep keep);
