/* The only file that is compiled for AVX2. */
#include <immintrin.h>
#include <sleef.h>
#include <string.h>

#include "engine/kernels/vector-math.h"

/* The tail goes through the same code, so an element's result never depends on its position. */
#define LOOP(name, Element, Vector, function)                          \
    void name(Element *out, const Element *in, int64_t count)          \
    {                                                                  \
        size_t bytes = (size_t)count * sizeof(Element);                \
        size_t done = 0;                                               \
        Vector vector = {0};                                           \
                                                                       \
        for (; done + sizeof vector <= bytes; done += sizeof vector) { \
            memcpy(&vector, (const char *)in + done, sizeof vector);   \
            vector = function(vector);                                 \
            memcpy((char *)out + done, &vector, sizeof vector);        \
        }                                                              \
        if (done < bytes) {                                            \
            Vector tail = {0};                                         \
                                                                       \
            memcpy(&tail, (const char *)in + done, bytes - done);      \
            tail = function(tail);                                     \
            memcpy((char *)out + done, &tail, bytes - done);           \
        }                                                              \
    }

#define DEFINE_LOOPS(name)                                                    \
    LOOP(husk_avx2_##name##_float32, float, __m256, Sleef_##name##f8_u10avx2) \
    LOOP(husk_avx2_##name##_float64, double, __m256d, Sleef_##name##d4_u10avx2)
HUSK_VECTOR_FUNCTIONS(DEFINE_LOOPS)
