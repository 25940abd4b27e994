/* What the toy's tensors, ops and levels know of each other. */
#pragma once

#include "tests/support/toy.h"

typedef struct ToyCall ToyCall;

struct Toy {
    HuskId id;
    int ndim;
    int64_t shape[TOY_MAX_DIMS];

    /* Of a plain tensor. */
    int64_t strides[TOY_MAX_DIMS];
    float *data;
    int64_t length;
    HuskStorageMemo *memo;

    /* Of a wrapper. */
    Toy *inner;
    int level;
    int batch_dim;
    bool requires_grad;
    Toy *derivative; /* the tangent, or the gradient so far */
};

typedef struct {
    const char *name;
    const char *dims[2]; /* the names of its arguments that are axes */
    uint32_t saved;
    Toy *(*kernel)(const ToyCall *call);
    float (*element)(float a, float b); /* of a pointwise op */
    /* Carries @seed back to input @index. A pointwise op's serves forward mode too. */
    Toy *(*chain)(const ToyCall *call, Toy *seed, int index);
} ToyOp;

struct ToyCall {
    const ToyOp *op;
    Toy *in[2];
    int dims[2];
    double number; /* a factor or a size, if not 0 */
    Toy *out;
};

/* Zeroed memory that lives until toy_release(). */
void *toy_allocate(size_t size);

/* Writes the row of the plain tensor @x. Returns @x. */
Toy *toy_record_plain(Toy *x);

/* Sends @call down through the levels. */
Toy *toy_call(ToyCall call);
