/* Loops for the functions that dominate real programs: SLEEF where there is AVX2, else libm. */
#pragma once

#include "engine/kernels/pointwise.h"

#define HUSK_VECTOR_FUNCTIONS(X) X(cos) X(erf) X(exp) X(expm1) X(log) X(log1p) X(sin) X(tanh)

#define HUSK_DECLARE_VECTOR_FUNCTION(name)                                       \
    extern const HuskLoops husk_loops_##name;                                    \
    void husk_avx2_##name##_float32(float *out, const float *in, int64_t count); \
    void husk_avx2_##name##_float64(double *out, const double *in, int64_t count);
HUSK_VECTOR_FUNCTIONS(HUSK_DECLARE_VECTOR_FUNCTION)

extern const HuskLoops husk_loops_sigmoid, husk_loops_logsigmoid, husk_loops_gelu,
    husk_loops_gelu_backward;
