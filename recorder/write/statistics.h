#pragma once

#include "recorder/write/batch.h"

/* Of a set of elements. @min and @max cover the finite ones, and are NULL if there are none.
 * A complex number counts as its magnitude. */
typedef struct {
    HuskCell min;
    HuskCell max;
    int64_t nans;
    int64_t infs;
} HuskValueStatistics;

/* Of the strided array that starts at @first. Strides count elements. */
HuskValueStatistics husk_measure_elements(const HuskElementType *type, const void *first, int ndim,
                                          const int64_t *shape, const int64_t *strides);

/* Makes @all cover the elements of @more too. */
void husk_merge_statistics(HuskValueStatistics *all, HuskValueStatistics more);
