#include "recorder/write/statistics.h"

#include <math.h>

/* Integers have bounds of their own, because a double cannot hold every int64. */
typedef struct {
    double min_real, max_real;
    int64_t min_integer, max_integer;
    int64_t nans, infs;
} Tally;

typedef void Scan(Tally *tally, const void *first, int64_t count, int64_t stride);

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Shorter runs do not repay the set-up of a vector loop. */
#define VECTOR_MINIMUM 32

static inline void tally_real(Tally *tally, double x)
{
    if (isfinite(x)) {
        tally->min_real = LESSER(x, tally->min_real);
        tally->max_real = GREATER(x, tally->max_real);
    } else if (isnan(x)) {
        tally->nans++;
    } else {
        tally->infs++;
    }
}

#define PRAGMA(text) _Pragma(#text)
#define VECTOR_LOOP \
    PRAGMA(omp simd simdlen(16) reduction(min : min) reduction(max : max) reduction(+ : poison))

/* The vector loop assumes that all is finite, and `poison` turns NaN if that was wrong. */
#define REAL_SCAN(name, Type)                                                        \
    static void name(Tally *tally, const void *first, int64_t count, int64_t stride) \
    {                                                                                \
        const Type *x = first;                                                       \
        if (stride == 1 && count >= VECTOR_MINIMUM) {                                \
            Type min = x[0];                                                         \
            Type max = x[0];                                                         \
            Type poison = 0;                                                         \
            VECTOR_LOOP                                                              \
            for (int64_t i = 0; i < count; i++) {                                    \
                Type element = x[i];                                                 \
                min = LESSER(min, element);                                          \
                max = GREATER(max, element);                                         \
                poison += element * 0;                                               \
            }                                                                        \
            if (poison == 0) {                                                       \
                tally_real(tally, min);                                              \
                tally_real(tally, max);                                              \
                return;                                                              \
            }                                                                        \
        }                                                                            \
        Tally local = *tally;                                                        \
        for (int64_t i = 0; i < count; i++)                                          \
            tally_real(&local, x[i * stride]);                                       \
        *tally = local;                                                              \
    }

#define INTEGER_SCAN(name, Type)                                                     \
    static void name(Tally *tally, const void *first, int64_t count, int64_t stride) \
    {                                                                                \
        const Type *x = first;                                                       \
        Type min = x[0];                                                             \
        Type max = x[0];                                                             \
        for (int64_t i = 0; i < count; i++) {                                        \
            min = LESSER(min, x[i * stride]);                                        \
            max = GREATER(max, x[i * stride]);                                       \
        }                                                                            \
        tally->min_integer = LESSER(tally->min_integer, min);                        \
        tally->max_integer = GREATER(tally->max_integer, max);                       \
    }

REAL_SCAN(scan_float32, float)
REAL_SCAN(scan_float64, double)
INTEGER_SCAN(scan_bool, uint8_t)
INTEGER_SCAN(scan_int32, int32_t)
INTEGER_SCAN(scan_int64, int64_t)

static Scan *scan_for(const HuskElementType *type)
{
    if (type->category == HUSK_ELEMENT_FLOAT)
        return type->size == sizeof(float) ? scan_float32 : scan_float64;
    if (type->category == HUSK_ELEMENT_INTEGER)
        return type->size == sizeof(int32_t) ? scan_int32 : scan_int64;
    return scan_bool;
}

/* Calls the scan on every run along the last axis. No axis is empty. */
static void scan_axes(Tally *tally, const HuskElementType *type, const char *first, int ndim,
                      const int64_t *shape, const int64_t *strides)
{
    if (ndim == 0) {
        scan_for(type)(tally, first, 1, 1);
    } else if (strides[0] == 0) {
        /* A broadcast axis repeats the same elements, so read them once. */
        Tally before = *tally;

        scan_axes(tally, type, first, ndim - 1, shape + 1, strides + 1);
        tally->nans += (tally->nans - before.nans) * (shape[0] - 1);
        tally->infs += (tally->infs - before.infs) * (shape[0] - 1);
    } else if (ndim == 1) {
        scan_for(type)(tally, first, shape[0], strides[0]);
    } else {
        for (int64_t i = 0; i < shape[0]; i++)
            scan_axes(tally, type, first + i * strides[0] * (int64_t)type->size, ndim - 1,
                      shape + 1, strides + 1);
    }
}

HuskValueStatistics husk_measure_elements(const HuskElementType *type, const void *first, int ndim,
                                          const int64_t *shape, const int64_t *strides)
{
    Tally tally = {INFINITY, -INFINITY, INT64_MAX, INT64_MIN, 0, 0};
    HuskValueStatistics statistics = {HUSK_NULL_CELL, HUSK_NULL_CELL, 0, 0};

    for (int axis = 0; axis < ndim; axis++) {
        if (shape[axis] == 0)
            return statistics;
    }
    scan_axes(&tally, type, first, ndim, shape, strides);

    if (type->category != HUSK_ELEMENT_FLOAT) {
        statistics.min = husk_cell_integer(tally.min_integer);
        statistics.max = husk_cell_integer(tally.max_integer);
    } else if (tally.min_real <= tally.max_real) {
        statistics.min = husk_cell_real(tally.min_real);
        statistics.max = husk_cell_real(tally.max_real);
    }
    statistics.nans = tally.nans;
    statistics.infs = tally.infs;
    return statistics;
}
