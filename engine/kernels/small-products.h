/* Products of matrices so small or thin that BLAS would spend its time getting ready. */
#pragma once

#include <husk/types.h>

/* Evenly spaced matrices. Strides count elements. */
typedef struct {
    const char *data;
    int64_t rows, columns;
    int64_t row_stride, column_stride;
    int64_t spacing;
} HuskMatrices;

/* Writes @count products one after another, each row by row. */
typedef void (*HuskProductLoop)(void *out, const HuskMatrices *a, const HuskMatrices *b,
                                int64_t count);

/* The best loop for such factors, or NULL if BLAS is better. Integers always have one. */
HuskProductLoop husk_small_product_loop(HuskDType dtype, const HuskMatrices *a,
                                        const HuskMatrices *b);
