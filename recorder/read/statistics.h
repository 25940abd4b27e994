/* Summaries of a value. Each reads every element, so a viewer asks from a worker thread.
 * A complex number counts as its magnitude, which is finite only if both parts are. */
#pragma once

#include "recorder/read/values.h"

typedef struct {
    int64_t finite;
    int64_t nans;
    int64_t positive_infs;
    int64_t negative_infs;
    /* Over the finite elements; NaN if there are none. */
    double min;
    double max;
    double mean;
    double std; /* of the population, as NumPy's */
    double rms;
} HuskStatistics;

void husk_values_statistics(const HuskValues *values, HuskStatistics *statistics);

/* Counts the elements from @min to @max, both included, into @n_bins equal bins. */
void husk_values_histogram(const HuskValues *values, double min, double max, int64_t *bins,
                           int n_bins);

typedef enum {
    HUSK_HOLDS_NAN = 1 << 0,
    HUSK_HOLDS_INF = 1 << 1,
} HuskNonFinite;

/* Returns a HuskNonFinite mask for each index of @axis. On a batch axis these are the lanes that
 * went wrong. */
GByteArray *husk_values_non_finite(const HuskValues *values, int axis);

/* Fills in the @index of the first element of one of the @kinds. Returns false if there is none. */
bool husk_values_find(const HuskValues *values, HuskNonFinite kinds, int64_t *index);

/* What the tensor holds in any lane, as far as the trace shows. It reads elements only for a view
 * of part of a storage that holds some. */
HuskNonFinite husk_onion_non_finite(HuskTrace *trace, const HuskOnion *onion);
