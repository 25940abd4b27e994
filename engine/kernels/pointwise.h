/* The kernel that pointwise ops share, and macros that write its loops from one expression. */
#pragma once

#include <tgmath.h>

#include "engine/core/op.h"
#include "engine/kernels/wide.h"

enum {
    HUSK_MAX_OPERANDS = 3
};

typedef void (*HuskLoop)(void *out, const void *const *in, int64_t count);

typedef struct {
    HuskLoop of[HUSK_N_DTYPES]; /* by the dtype of the operands; NULL if the op refuses it */
    enum {
        HUSK_GIVES_SAME,
        HUSK_GIVES_FLOAT, /* integers are converted first */
        HUSK_GIVES_BOOL,
    } gives;
    int n_conditions; /* leading inputs that are read as bool and take no part in promotion */
    bool selects;     /* a number may become an element as it is, so it must fit the dtype */
    bool raises;      /* a float loop may raise an error, so it must run on the caller's thread */
} HuskLoops;

/* The dtype in which the loops of @call work, if its inputs were @in. */
HuskDType husk_operand_dtype(const HuskCall *call, HuskTensor *const *in);

bool husk_kernel_pointwise(const HuskCall *call);

/* Gives the result the strides that the kernel would, for when that does not run. */
void husk_lay_out_pointwise(const HuskCall *call);

typedef enum {
    HUSK_ISA_PORTABLE,
    HUSK_ISA_AVX2,
    HUSK_ISA_AVX512,
} HuskIsa;

/* The widest instructions that the processor has, and that a test has not ruled out. */
HuskIsa husk_isa(void);
void husk_limit_isa(HuskIsa widest);

/* In @expression the operands are a, b and c. */
#define HUSK_LOOP(name, Out, First, Rest, expression)                           \
    HUSK_WIDE static void name(void *out, const void *const *in, int64_t count) \
    {                                                                           \
        Out *restrict result = out;                                             \
        const First *restrict as = in[0];                                       \
        const Rest *restrict bs = in[1];                                        \
        const Rest *restrict cs = in[2];                                        \
                                                                                \
        for (int64_t i = 0; i < count; i++) {                                   \
            __attribute__((unused)) const First a = as[i];                      \
            __attribute__((unused)) const Rest b = bs[i], c = cs[i];            \
                                                                                \
            result[i] = (Out)(expression);                                      \
        }                                                                       \
    }

#define HUSK_BOOL_LOOP(op, expression) HUSK_LOOP(op##_bool, bool, bool, bool, expression)
#define HUSK_INTEGER_LOOPS(op, expression)                       \
    HUSK_LOOP(op##_int32, int32_t, int32_t, int32_t, expression) \
    HUSK_LOOP(op##_int64, int64_t, int64_t, int64_t, expression)
#define HUSK_FLOAT_LOOPS(op, expression)                     \
    HUSK_LOOP(op##_float32, float, float, float, expression) \
    HUSK_LOOP(op##_float64, double, double, double, expression)
#define HUSK_NUMBER_LOOPS(op, expression) \
    HUSK_INTEGER_LOOPS(op, expression)    \
    HUSK_FLOAT_LOOPS(op, expression)

/* Initialisers for HuskLoops.of. */
#define HUSK_OF_INTEGERS(op) [HUSK_INT32] = op##_int32, [HUSK_INT64] = op##_int64
#define HUSK_OF_FLOATS(op) [HUSK_FLOAT32] = op##_float32, [HUSK_FLOAT64] = op##_float64
#define HUSK_OF_NUMBERS(op) HUSK_OF_INTEGERS(op), HUSK_OF_FLOATS(op)
#define HUSK_OF_ALL(op) [HUSK_BOOL] = op##_bool, HUSK_OF_NUMBERS(op)

/* Each of these defines op_loops whole. */
#define HUSK_LOOPS_ON_ALL(op, expression) \
    HUSK_BOOL_LOOP(op, expression)        \
    HUSK_NUMBER_LOOPS(op, expression)     \
    static const HuskLoops op##_loops = {.of = {HUSK_OF_ALL(op)}}

#define HUSK_LOOPS_ON_NUMBERS(op, on_integers, on_floats) \
    HUSK_INTEGER_LOOPS(op, on_integers)                   \
    HUSK_FLOAT_LOOPS(op, on_floats)                       \
    static const HuskLoops op##_loops = {.of = {HUSK_OF_NUMBERS(op)}}

#define HUSK_LOOPS_ON_FLOATS(op, expression) \
    HUSK_FLOAT_LOOPS(op, expression)         \
    static const HuskLoops op##_loops = {.of = {HUSK_OF_FLOATS(op)}, .gives = HUSK_GIVES_FLOAT}

#define HUSK_LOOPS_TESTING(op, on_integers, on_floats)         \
    HUSK_BOOL_LOOP(op, on_integers)                            \
    HUSK_LOOP(op##_int32, bool, int32_t, int32_t, on_integers) \
    HUSK_LOOP(op##_int64, bool, int64_t, int64_t, on_integers) \
    HUSK_LOOP(op##_float32, bool, float, float, on_floats)     \
    HUSK_LOOP(op##_float64, bool, double, double, on_floats)   \
    static const HuskLoops op##_loops = {.of = {HUSK_OF_ALL(op)}, .gives = HUSK_GIVES_BOOL}
