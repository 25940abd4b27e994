/* Vectors of the dtype that TILE_BITS names, as wide as the compiler's flags allow. */
#pragma once

#include <math.h>
#include <stdint.h>

#if TILE_BITS == 32
typedef float Real;
typedef uint32_t Bits;
#define MANTISSA 23
#define BIAS 127
#define NEGLIGIBLE (-80) /* its exp, times a value, is still no subnormal, which would be slow */
#define INTRINSIC(prefix, name) prefix##name##_ps
#else
typedef double Real;
typedef uint64_t Bits;
#define MANTISSA 52
#define BIAS 1023
#define NEGLIGIBLE (-700)
#define INTRINSIC(prefix, name) prefix##name##_pd
#endif

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define X86(name) INTRINSIC(_mm512_, name)
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define X86(name) INTRINSIC(_mm256_, name)
#else
#define VECTOR_BYTES 16
#endif

typedef Real Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(Real)), may_alias));
typedef Bits VectorBits __attribute__((vector_size(VECTOR_BYTES)));

enum {
    LANES = VECTOR_BYTES / sizeof(Real)
};

#define INLINE static inline __attribute__((always_inline))

/* The elements of @if_true where the comparison @condition holds. */
#define CHOOSE(condition, if_true, if_false)                      \
    ((Vector)(((VectorBits)(condition) & (VectorBits)(if_true)) | \
              (~(VectorBits)(condition) & (VectorBits)(if_false))))

INLINE Vector all(Real x)
{
    return x - (Vector){0};
}

/* These two give @b if either is NaN. */
#ifdef X86
#define larger(a, b) X86(max)(a, b)
#define smaller(a, b) X86(min)(a, b)
#else
INLINE Vector larger(Vector a, Vector b)
{
    return CHOOSE(a > b, a, b);
}

INLINE Vector smaller(Vector a, Vector b)
{
    return CHOOSE(a < b, a, b);
}
#endif

#define POLYNOMIAL(x, ...) \
    polynomial(x, (const Real[]){__VA_ARGS__}, sizeof((Real[]){__VA_ARGS__}) / sizeof(Real))

/* The @terms are those of x^0, x^1 and so on. */
INLINE Vector polynomial(Vector x, const Real *terms, int count)
{
    Vector sum = all(terms[count - 1]);

#pragma GCC unroll 16
    for (int i = count - 2; i >= 0; i--)
        sum = sum * x + terms[i];
    return sum;
}

/* 2^x within a half of zero: a minimax fit with a relative error of 9e-8, or the series of exp. */
INLINE Vector power_of_two(Vector x)
{
#if TILE_BITS == 32
    return POLYNOMIAL(x, 1, 0.693146978F, 0.240222421F, 0.0555073374F, 0.00967151279F,
                      0.00132647273F);
#else
    return POLYNOMIAL(x * M_LN2, 1, 1, 1 / 2., 1 / 6., 1 / 24., 1 / 120., 1 / 720., 1 / 5040.,
                      1 / 40320., 1 / 362880., 1 / 3628800., 1 / 39916800., 1 / 479001600.);
#endif
}

/* exp(x) for x <= 0, or NaN. */
INLINE Vector decay(Vector x)
{
    /* Adding this rounds to an integer, and leaves that as an exponent in the lowest bits. */
    const Real rounder = (Real)(3 * ((Bits)1 << (MANTISSA - 1)) + BIAS);
    Vector rounded = x * (Real)M_LOG2E + rounder;
    Vector fraction = x * (Real)M_LOG2E - (rounded - rounder);
    Vector whole = (Vector)((VectorBits)rounded << MANTISSA);

    return CHOOSE(x < NEGLIGIBLE, all(0), whole * power_of_two(fraction));
}

#if TILE_BITS == 32
INLINE Vector within(Vector x, Real bound)
{
    return larger(all(-bound), smaller(all(bound), x));
}

/* A minimax fit, with a relative error of 3e-7 once it is rounded. */
INLINE Vector hyperbolic_tangent(Vector unbounded)
{
    Vector x = within(unbounded, 9), y = x * x;
    Vector above = POLYNOMIAL(y, 1, 0.134283529F, 3.55208291e-3F, 2.1555272e-5F, 1.47113796e-8F);
    Vector below = POLYNOMIAL(y, 1, 0.467616806F, 0.0260911217F, 3.37866215e-4F, 8.32127042e-7F);

    return within(x * above / below, 1);
}
#endif
