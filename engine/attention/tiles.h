/*
 * The arithmetic of attention on one tile, for one dtype and one kind of processor.
 *
 * A tile has a row for each key and a column for each query of a strip. A query's maximum and sum
 * are then taken down a column, with no shuffle, and keys and values are read where they lie.
 */
#pragma once

#include "engine/attention/evaluator.h"
#include "engine/core/memory.h"
#include "engine/kernels/pointwise.h"

enum {
    HUSK_TILE_KEYS = 128,
    HUSK_TILE_CELLS = HUSK_TILE_KEYS * HUSK_STRIP_QUERIES,
};

typedef struct {
    char *data;
    int64_t row, column; /* strides, in elements */
} HuskMatrix;

/* @result = @left * @right. The rows of @result and @right are contiguous. */
typedef struct {
    HuskMatrix result, left, right;
    int64_t rows, depth;
    int64_t columns; /* a multiple of HuskTiles.panel */
    bool adds;
} HuskProduct;

/* The rows of a strip's statistics. */
enum {
    HUSK_PEAKS,
    HUSK_TOTALS,
    HUSK_LSES, /* in the backward pass, their gradients */
    HUSK_N_STATISTICS
};

typedef struct {
    int64_t panel;
    void (*multiply)(const HuskProduct *product);
    void (*copy)(HuskMatrix to, HuskMatrix from, int64_t rows, int64_t columns, double factor);

    /* Sets @cells to @from where they are @visible, and else to @filler. */
    void (*hide)(void *cells, const void *from, const bool *visible, int count, double filler);

    /* The online softmax. @mixed has @width rows, of the weighted values so far. The second turns
     * @scores into weights, and brings @mixed to their scale. */
    void (*begin)(void *statistics);
    void (*absorb)(void *statistics, void *scores, int n_keys, void *mixed, int64_t width);
    void (*finish)(void *statistics, void *mixed, int64_t width, int n_queries);

    /* Its derivative. The second sets @weights from @scores, and turns @slopes from the gradients
     * of the weights into those of the scores. */
    void (*prepare)(void *statistics, const void *outputs, const void *seeds, int64_t width);
    void (*weigh)(const void *statistics, const void *scores, int n_keys, void *weights,
                  void *slopes);

    /* Faster than the engine's own loops. The last two may differ from those in the last places. */
    HuskLoop from_integers;   /* int64 */
    HuskLoop divide_by_first; /* element of the divisor */
    HuskLoop tanh;            /* may be NULL */
} HuskTiles;

/* The fastest for @dtype that this processor can run. */
const HuskTiles *husk_tiles_for(HuskDType dtype);

static inline HuskMatrix husk_transposed(HuskMatrix matrix)
{
    return (HuskMatrix){matrix.data, matrix.column, matrix.row};
}

/* Rows that have an element for each query of a strip. */
static inline HuskMatrix husk_strip_matrix(void *data)
{
    return (HuskMatrix){data, HUSK_STRIP_QUERIES, 1};
}
