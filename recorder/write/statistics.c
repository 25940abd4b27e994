#include "recorder/write/statistics.h"

#include <math.h>

/* Integers have bounds of their own, because a double cannot hold every int64. */
typedef struct {
    const HuskElementType *type;
    double min_real, max_real;
    int64_t min_integer, max_integer;
    uint64_t min_unsigned, max_unsigned;
    int64_t nans, infs;
} Tally;

typedef void Scan(Tally *tally, const void *first, int64_t count, int64_t stride);

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Shorter runs do not repay the set-up of a vector loop. */
#define VECTOR_MINIMUM 32

#define BYTE_PATTERNS 256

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

/* The code that picks a clone runs before ThreadSanitizer is ready. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

#define PRAGMA(text) _Pragma(#text)
#define VECTOR_LOOP \
    PRAGMA(omp simd simdlen(16) reduction(min : min) reduction(max : max) reduction(+ : poison))

/* The vector loop assumes that all is finite, and `poison` turns NaN if that was wrong. */
#define REAL_SCAN(name, Type)                                                             \
    WIDE static void name(Tally *tally, const void *first, int64_t count, int64_t stride) \
    {                                                                                     \
        const Type *x = first;                                                            \
        if (stride == 1 && count >= VECTOR_MINIMUM) {                                     \
            Type min = x[0];                                                              \
            Type max = x[0];                                                              \
            Type poison = 0;                                                              \
            VECTOR_LOOP                                                                   \
            for (int64_t i = 0; i < count; i++) {                                         \
                Type element = x[i];                                                      \
                min = LESSER(min, element);                                               \
                max = GREATER(max, element);                                              \
                poison += element * 0;                                                    \
            }                                                                             \
            if (poison == 0) {                                                            \
                tally_real(tally, min);                                                   \
                tally_real(tally, max);                                                   \
                return;                                                                   \
            }                                                                             \
        }                                                                                 \
        Tally local = *tally;                                                             \
        for (int64_t i = 0; i < count; i++)                                               \
            tally_real(&local, x[i * stride]);                                            \
        *tally = local;                                                                   \
    }

#define INTEGER_SCAN(name, Type, bounds)                                             \
    static void name(Tally *tally, const void *first, int64_t count, int64_t stride) \
    {                                                                                \
        const Type *x = first;                                                       \
        Type min = x[0];                                                             \
        Type max = x[0];                                                             \
        for (int64_t i = 0; i < count; i++) {                                        \
            min = LESSER(min, x[i * stride]);                                        \
            max = GREATER(max, x[i * stride]);                                       \
        }                                                                            \
        tally->min_##bounds = LESSER(tally->min_##bounds, min);                      \
        tally->max_##bounds = GREATER(tally->max_##bounds, max);                     \
    }

REAL_SCAN(scan_float32, float)
REAL_SCAN(scan_float64, double)
INTEGER_SCAN(scan_int8, int8_t, integer)
INTEGER_SCAN(scan_int16, int16_t, integer)
INTEGER_SCAN(scan_int32, int32_t, integer)
INTEGER_SCAN(scan_int64, int64_t, integer)
INTEGER_SCAN(scan_uint8, uint8_t, unsigned)
INTEGER_SCAN(scan_uint16, uint16_t, unsigned)
INTEGER_SCAN(scan_uint32, uint32_t, unsigned)
INTEGER_SCAN(scan_uint64, uint64_t, unsigned)

static void scan_decoding(Tally *tally, const void *first, int64_t count, int64_t stride)
{
    Tally local = *tally;

    for (int64_t i = 0; i < count; i++)
        tally_real(&local, local.type->real(first, i * stride));
    *tally = local;
}

/* Turns the bits of a 16-bit float into an integer that sorts as it does, and back. */
static inline int16_t flip_negative(int16_t bits)
{
    return (int16_t)(bits < 0 ? bits ^ INT16_MAX : bits);
}

/* Infinities and NaNs sort beyond every number, so all is finite if the two ends are. */
static void scan_float16(Tally *tally, const void *first, int64_t count, int64_t stride)
{
    const int16_t *x = first;
    int16_t min = INT16_MAX;
    int16_t max = INT16_MIN;

    for (int64_t i = 0; i < count; i++) {
        int16_t rank = flip_negative(x[i * stride]);

        min = (int16_t)LESSER(min, rank);
        max = (int16_t)GREATER(max, rank);
    }

    int16_t ends[] = {flip_negative(min), flip_negative(max)};
    if (isfinite(tally->type->real(ends, 0)) && isfinite(tally->type->real(ends, 1)))
        scan_decoding(tally, ends, 2, 1);
    else
        scan_decoding(tally, first, count, stride);
}

/* A long run repeats its few patterns, so each is counted and then decoded once. */
static void scan_float8(Tally *tally, const void *first, int64_t count, int64_t stride)
{
    if (count < BYTE_PATTERNS) {
        scan_decoding(tally, first, count, stride);
        return;
    }

    const uint8_t *x = first;
    int64_t seen[BYTE_PATTERNS] = {0};

    for (int64_t i = 0; i < count; i++)
        seen[x[i * stride]]++;
    for (int bits = 0; bits < BYTE_PATTERNS; bits++) {
        double number = tally->type->real(&(uint8_t){bits}, 0);

        if (isnan(number))
            tally->nans += seen[bits];
        else if (isinf(number))
            tally->infs += seen[bits];
        else if (seen[bits])
            tally_real(tally, number);
    }
}

static Scan *scan_for(const HuskElementType *type)
{
    static Scan *const by_size[][sizeof(int64_t) + 1] = {
        [HUSK_ELEMENT_BOOL] = {[1] = scan_uint8},
        [HUSK_ELEMENT_INTEGER] =
            {[1] = scan_int8, [2] = scan_int16, [4] = scan_int32, [8] = scan_int64},
        [HUSK_ELEMENT_UNSIGNED] =
            {[1] = scan_uint8, [2] = scan_uint16, [4] = scan_uint32, [8] = scan_uint64},
        [HUSK_ELEMENT_FLOAT] =
            {[1] = scan_float8, [2] = scan_float16, [4] = scan_float32, [8] = scan_float64},
    };

    return type->category == HUSK_ELEMENT_COMPLEX ? scan_decoding
                                                  : by_size[type->category][type->size];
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

/* SQLite's integers are signed, so the largest become reals. */
static HuskCell unsigned_cell(uint64_t number)
{
    return number <= INT64_MAX ? husk_cell_integer((int64_t)number)
                               : husk_cell_real((double)number);
}

HuskValueStatistics husk_measure_elements(const HuskElementType *type, const void *first, int ndim,
                                          const int64_t *shape, const int64_t *strides)
{
    Tally tally = {type, INFINITY, -INFINITY, INT64_MAX, INT64_MIN, UINT64_MAX, 0, 0, 0};
    HuskValueStatistics statistics = {HUSK_NULL_CELL, HUSK_NULL_CELL, 0, 0};

    for (int axis = 0; axis < ndim; axis++) {
        if (shape[axis] == 0)
            return statistics;
    }
    scan_axes(&tally, type, first, ndim, shape, strides);

    if (type->category == HUSK_ELEMENT_INTEGER) {
        statistics.min = husk_cell_integer(tally.min_integer);
        statistics.max = husk_cell_integer(tally.max_integer);
    } else if (!husk_element_type_is_inexact(type)) {
        statistics.min = unsigned_cell(tally.min_unsigned);
        statistics.max = unsigned_cell(tally.max_unsigned);
    } else if (tally.min_real <= tally.max_real) {
        statistics.min = husk_cell_real(tally.min_real);
        statistics.max = husk_cell_real(tally.max_real);
    }
    statistics.nans = tally.nans;
    statistics.infs = tally.infs;
    return statistics;
}

/* Bounds of one dtype differ in type only where a uint64 has become a real, which is the larger. */
static bool is_below(HuskCell a, HuskCell b)
{
    if (a.type != b.type)
        return a.type == HUSK_CELL_INTEGER;
    return a.type == HUSK_CELL_INTEGER ? a.integer < b.integer : a.real < b.real;
}

void husk_merge_statistics(HuskValueStatistics *all, HuskValueStatistics more)
{
    bool is_first = all->min.type == HUSK_CELL_NULL;

    if (more.min.type != HUSK_CELL_NULL) {
        all->min = is_first || is_below(more.min, all->min) ? more.min : all->min;
        all->max = is_first || is_below(all->max, more.max) ? more.max : all->max;
    }
    all->nans += more.nans;
    all->infs += more.infs;
}
