#include "engine/kernels/vector-math.h"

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
