#include "engine/kernels/vector-math.h"

#include <float.h>

#include "engine/kernels/walk.h"

#if defined(__x86_64__)
#define TRY_AVX2(loop)                       \
    if (husk_isa() >= HUSK_ISA_AVX2) {       \
        husk_avx2_##loop(out, in[0], count); \
        return;                              \
    }
#else
#define TRY_AVX2(loop)
#endif

#define CHOOSING_LOOP(loop)                                           \
    static void loop(void *out, const void *const *in, int64_t count) \
    {                                                                 \
        TRY_AVX2(loop)                                                \
        portable_##loop(out, in, count);                              \
    }

#define DEFINE_LOOPS(name)                     \
    HUSK_FLOAT_LOOPS(portable_##name, name(a)) \
    CHOOSING_LOOP(name##_float32)              \
    CHOOSING_LOOP(name##_float64)              \
    const HuskLoops husk_loops_##name = {.of = {HUSK_OF_FLOATS(name)}, .gives = HUSK_GIVES_FLOAT};
HUSK_VECTOR_FUNCTIONS(DEFINE_LOOPS)

HUSK_FLOAT_LOOPS(negate, -a)
HUSK_FLOAT_LOOPS(invert, 1 / (1 + a))

#define SIGMOID_LOOP(dtype)                                                      \
    static void sigmoid_##dtype(void *out, const void *const *in, int64_t count) \
    {                                                                            \
        HuskBlock decay;                                                         \
                                                                                 \
        negate_##dtype(out, in, count);                                          \
        exp_##dtype(&decay, (const void *[]){out, out, out}, count);             \
        invert_##dtype(out, (const void *[]){&decay, &decay, &decay}, count);    \
    }
SIGMOID_LOOP(float32)
SIGMOID_LOOP(float64)

const HuskLoops husk_loops_sigmoid = {.of = {HUSK_OF_FLOATS(sigmoid)}, .gives = HUSK_GIVES_FLOAT};

HUSK_FLOAT_LOOPS(negate_size, -fabs(a))
HUSK_FLOAT_LOOPS(lower_ramp, (a > 0 ? 0 : a) - b)

/* min(x, 0) - log1p(exp(-|x|)), which overflows nowhere. */
#define LOGSIGMOID_LOOP(dtype)                                                      \
    static void logsigmoid_##dtype(void *out, const void *const *in, int64_t count) \
    {                                                                               \
        HuskBlock decay, gap;                                                       \
                                                                                    \
        negate_size_##dtype(out, in, count);                                        \
        exp_##dtype(&decay, (const void *[]){out, out, out}, count);                \
        log1p_##dtype(&gap, (const void *[]){&decay, &decay, &decay}, count);       \
        lower_ramp_##dtype(out, (const void *[]){in[0], &gap, &gap}, count);        \
    }
LOGSIGMOID_LOOP(float32)
LOGSIGMOID_LOOP(float64)

const HuskLoops husk_loops_logsigmoid = {.of = {HUSK_OF_FLOATS(logsigmoid)}};

/* ---- gelu: x times the normal distribution's cumulative probability ---- */

#define NORMAL_PEAK (M_2_SQRTPI * M_SQRT1_2 / 2)

/* exp(-x²/2), as 2^whole times a series in the rest. Unlike a call, this leaves one loop to be
 * vectorised. It gives 0 where that would be below the smallest normal float, and for NaN. */
static inline float bell(float x)
{
    float power = (float)(-M_LOG2E / 2) * x * x;
    bool is_normal = power > FLT_MIN_EXP;
    int32_t whole = (int32_t)((is_normal ? power : 0) - 0.5F);
    float r = (power - (float)whole) * (float)M_LN2;
    float square = r * r;
    float high = 1.0F / 24 + r * (1.0F / 120) + square * (1.0F / 720);
    float series = 1 + r + square * (0.5F + r * (1.0F / 6) + square * high);
    union {
        int32_t bits;
        float value;
    } scale = {(whole + FLT_MAX_EXP - 1) << (FLT_MANT_DIG - 1)};

    return is_normal ? series * scale.value : 0;
}

/* Formula 7.1.26 of Abramowitz and Stegun, which is within 1e-7. */
static inline float cumulative(float x)
{
    float t = 1 / (1 + (float)(0.3275911 * M_SQRT1_2) * fabsf(x));
    float series = 0.254829592F + t * (-0.284496736F +
                                       t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F)));
    float tail = 0.5F * t * series * bell(x);

    return 0.5F + copysignf(0.5F - tail, x);
}

HUSK_LOOP(gelu_float32, float, float, float, (a * cumulative(a)))
HUSK_LOOP(gelu_backward_float32, float, float, float,
          (a * (cumulative(b) + b * bell(b) * (float)NORMAL_PEAK)))
HUSK_LOOP(gelu_float64, double, double, double, a *erfc(-a *M_SQRT1_2) / 2)
HUSK_LOOP(gelu_backward_float64, double, double, double,
          a *(erfc(-b *M_SQRT1_2) / 2 + b * exp(-b * b / 2) * NORMAL_PEAK))

const HuskLoops husk_loops_gelu = {.of = {HUSK_OF_FLOATS(gelu)}};
const HuskLoops husk_loops_gelu_backward = {.of = {HUSK_OF_FLOATS(gelu_backward)}};
