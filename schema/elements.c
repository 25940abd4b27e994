#include "schema/elements.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define ELEMENT_READER(name, Stored, Result)                                            \
    static Result name(const void *bytes, int64_t index)                                \
    {                                                                                   \
        Stored element;                                                                 \
        memcpy(&element, (const char *)bytes + index * sizeof element, sizeof element); \
        return (Result)element;                                                         \
    }

#define INTEGER_READERS(dtype)                      \
    ELEMENT_READER(dtype##_real, dtype##_t, double) \
    ELEMENT_READER(dtype##_integer, dtype##_t, int64_t)

INTEGER_READERS(int8)
INTEGER_READERS(int16)
INTEGER_READERS(int32)
INTEGER_READERS(int64)
INTEGER_READERS(uint8)
INTEGER_READERS(uint16)
INTEGER_READERS(uint32)
INTEGER_READERS(uint64)
ELEMENT_READER(float32_real, float, double)
ELEMENT_READER(float64_real, double, double)

/* ---- Floats that C has no type for ---- */

typedef struct {
    int exponent_bits;
    int mantissa_bits;
    int bias;
    enum {
        IEEE, /* the largest exponent is for infinities and NaNs */
        FN,   /* no infinities; all ones after the sign is NaN */
        FNUZ, /* no infinities; what would be -0 is NaN */
    } specials;
} FloatFormat;

static inline double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power;

    memcpy(&power, &bits, sizeof power);
    return power;
}

static inline double decode(int bits, FloatFormat format)
{
    int sign_bit = 1 << (format.exponent_bits + format.mantissa_bits);
    int hidden_bit = 1 << format.mantissa_bits;
    int unsigned_bits = bits & (sign_bit - 1);
    int exponent = unsigned_bits >> format.mantissa_bits;
    int mantissa = bits & (hidden_bit - 1);
    double sign = 1 - 2 * (bits >= sign_bit);

    if (format.specials == IEEE && unsigned_bits >= sign_bit - hidden_bit)
        return mantissa ? NAN : sign * INFINITY;
    if ((format.specials == FN && unsigned_bits == sign_bit - 1) ||
        (format.specials == FNUZ && bits == sign_bit))
        return NAN;

    /* A subnormal has no hidden bit, and the exponent of the least normal number. */
    return sign * (exponent ? hidden_bit + mantissa : mantissa) *
           power_of_two((exponent ? exponent : 1) - format.bias - format.mantissa_bits);
}

#define FLOAT_READER(dtype, storage, ...)                                                \
    static double dtype##_real(const void *bytes, int64_t index)                         \
    {                                                                                    \
        return decode((int)storage##_integer(bytes, index), (FloatFormat){__VA_ARGS__}); \
    }

FLOAT_READER(float16, uint16, 5, 10, 15, IEEE)
FLOAT_READER(bfloat16, uint16, 8, 7, 127, IEEE)
FLOAT_READER(float8_e4m3fn, uint8, 4, 3, 7, FN)
FLOAT_READER(float8_e4m3fnuz, uint8, 4, 3, 8, FNUZ)
FLOAT_READER(float8_e5m2, uint8, 5, 2, 15, IEEE)
FLOAT_READER(float8_e5m2fnuz, uint8, 5, 2, 16, FNUZ)

/* All exponent: it has no sign, no zero and no infinity. */
static double float8_e8m0fnu_real(const void *bytes, int64_t index)
{
    int exponent = (int)uint8_integer(bytes, index);

    return exponent == UINT8_MAX ? NAN : power_of_two(exponent - INT8_MAX);
}

/* ---- Complex numbers ---- */

static inline double magnitude(double real, double imaginary)
{
    double square = real * real + imaginary * imaginary;

    /* hypot() is slow, and needed only where the square leaves the range of a double. */
    if (isnormal(square) || isnan(square))
        return sqrt(square);
    return isinf(real) || isinf(imaginary) ? INFINITY : fmin(hypot(real, imaginary), DBL_MAX);
}

#define COMPLEX_READERS(dtype, part)                                                 \
    static double dtype##_first(const void *bytes, int64_t index)                    \
    {                                                                                \
        return part##_real(bytes, 2 * index);                                        \
    }                                                                                \
    static double dtype##_second(const void *bytes, int64_t index)                   \
    {                                                                                \
        return part##_real(bytes, 2 * index + 1);                                    \
    }                                                                                \
    static double dtype##_magnitude(const void *bytes, int64_t index)                \
    {                                                                                \
        return magnitude(dtype##_first(bytes, index), dtype##_second(bytes, index)); \
    }

COMPLEX_READERS(bcomplex32, bfloat16)
COMPLEX_READERS(complex32, float16)
COMPLEX_READERS(complex64, float32)
COMPLEX_READERS(complex128, float64)

/* ---- The types ---- */

#define SIGNED(dtype) HUSK_ELEMENT_INTEGER, .real = dtype##_real, .integer = dtype##_integer
#define UNSIGNED(dtype) HUSK_ELEMENT_UNSIGNED, .real = dtype##_real, .integer = dtype##_integer
#define FLOAT(dtype) HUSK_ELEMENT_FLOAT, .real = dtype##_real
#define COMPLEX(dtype) \
    HUSK_ELEMENT_COMPLEX, .real = dtype##_magnitude, .parts = {dtype##_first, dtype##_second}

/* The commonest come first, because the writer looks up each tensor's. */
static const HuskElementType element_types[] = {
    {"float32", "f32", "<f4", 4, FLOAT(float32)},
    {"float64", "f64", "<f8", 8, FLOAT(float64)},
    {"int64", "i64", "<i8", 8, SIGNED(int64)},
    {"int32", "i32", "<i4", 4, SIGNED(int32)},
    {"bool", "bool", "|b1", 1, HUSK_ELEMENT_BOOL, .real = uint8_real, .integer = uint8_integer},
    {"bfloat16", "bf16", NULL, 2, FLOAT(bfloat16)},
    {"float16", "f16", "<f2", 2, FLOAT(float16)},
    {"bcomplex32", "bc32", NULL, 4, COMPLEX(bcomplex32)},
    {"complex32", "c32", NULL, 4, COMPLEX(complex32)},
    {"complex64", "c64", "<c8", 8, COMPLEX(complex64)},
    {"complex128", "c128", "<c16", 16, COMPLEX(complex128)},
    {"int8", "i8", "|i1", 1, SIGNED(int8)},
    {"int16", "i16", "<i2", 2, SIGNED(int16)},
    {"uint8", "u8", "|u1", 1, UNSIGNED(uint8)},
    {"uint16", "u16", "<u2", 2, UNSIGNED(uint16)},
    {"uint32", "u32", "<u4", 4, UNSIGNED(uint32)},
    {"uint64", "u64", "<u8", 8, UNSIGNED(uint64)},
    {"float8_e4m3fn", "f8e4m3fn", NULL, 1, FLOAT(float8_e4m3fn)},
    {"float8_e4m3fnuz", "f8e4m3fnuz", NULL, 1, FLOAT(float8_e4m3fnuz)},
    {"float8_e5m2", "f8e5m2", NULL, 1, FLOAT(float8_e5m2)},
    {"float8_e5m2fnuz", "f8e5m2fnuz", NULL, 1, FLOAT(float8_e5m2fnuz)},
    {"float8_e8m0fnu", "f8e8m0fnu", NULL, 1, FLOAT(float8_e8m0fnu)},
};

const HuskElementType *husk_element_type_find(const char *name)
{
    for (size_t i = 0; i < sizeof element_types / sizeof element_types[0]; i++) {
        if (strcmp(element_types[i].name, name) == 0)
            return &element_types[i];
    }
    return NULL;
}

bool husk_element_type_is_inexact(const HuskElementType *type)
{
    return type->category == HUSK_ELEMENT_FLOAT || type->category == HUSK_ELEMENT_COMPLEX;
}
