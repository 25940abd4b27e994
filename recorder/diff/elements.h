/* Comparing two tensors element by element. It needs no trace, so any thread may use it. */
#pragma once

#include "recorder/read/values.h"

/* Floats agree within @absolute + @relative * m, where m is the largest of their two magnitudes and
 * the lower quartile of the first tensor's. NaN stands for the dtype's default. */
typedef struct {
    double relative;
    double absolute;
} HuskTolerance;

#define HUSK_DEFAULT_TOLERANCE ((HuskTolerance){__builtin_nan(""), __builtin_nan("")})

/* Fills in the defaults. Integers and booleans get none at all. */
HuskTolerance husk_tolerance_for(HuskTolerance given, const HuskElementType *type);

/* NaN agrees with NaN, and an infinity with itself. */
bool husk_numbers_agree(double a, double b, double floor, HuskTolerance tolerance);

/**
 * Changes two views so that they have one shape: a batch axis that only one has is repeated in the
 * other. With @by_lane, batch axes are cut to the lanes that both have, and otherwise their sizes
 * must be equal. An axis is cut to its level's index in @only, which may be NULL.
 *
 * Returns: false if their shapes cannot be reconciled.
 */
bool husk_values_line_up(HuskValues *a, HuskValues *b, bool by_lane, const HuskLanes *only);

/* The next two take views that are lined up. */
bool husk_values_agree(const HuskValues *a, const HuskValues *b, HuskTolerance tolerance);

typedef struct {
    int64_t elements, differing;
    int64_t lanes, lanes_differing;
    double largest; /* of |a - b| where they differ; infinite if one side is not finite */
    int64_t index[HUSK_TRACE_MAX_DIMS]; /* of the worst element in the first lane that differs */
    int64_t offsets[2];                 /* of that element, in each view */
} HuskDistance;

void husk_values_measure(const HuskValues *a, const HuskValues *b, HuskTolerance tolerance,
                         HuskDistance *distance);

/* a - b in float64, with 0 where both are NaN or the same infinity. Of complex numbers it is the
 * magnitude of that. NULL if there is no memory for it. */
HuskValues *husk_values_subtract(const HuskValues *a, const HuskValues *b);
