/* The operations on numbers that are known. Hints and runs of a graph both come from here. */
#include <math.h>

#include "engine/symbolic/expression.h"

#define TOO_LARGE "an integer computed from sizes does not fit in 64 bits"
#define BY_ZERO "a number computed from sizes is divided by zero"

HuskDType husk_result_dtype(HuskOperation operation, HuskDType a, HuskDType b)
{
    if (husk_is_relation(operation) || operation == HUSK_AND || operation == HUSK_OR)
        return HUSK_BOOL;
    if (operation > HUSK_TO_REAL)
        return HUSK_INT64;
    if (operation == HUSK_TO_REAL || operation == HUSK_TRUE_DIV || operation == HUSK_POW)
        return HUSK_FLOAT64;
    return a == HUSK_FLOAT64 || b == HUSK_FLOAT64 ? HUSK_FLOAT64 : HUSK_INT64;
}

static const char *on_integers(HuskOperation operation, int64_t a, int64_t b, int64_t *result)
{
    switch (operation) {
    case HUSK_ADD:
        return __builtin_add_overflow(a, b, result) ? TOO_LARGE : NULL;
    case HUSK_SUB:
        return __builtin_sub_overflow(a, b, result) ? TOO_LARGE : NULL;
    case HUSK_MUL:
        return __builtin_mul_overflow(a, b, result) ? TOO_LARGE : NULL;
    case HUSK_FLOOR_DIV:
    case HUSK_MOD:
        if (b == 0 || (b == -1 && a == INT64_MIN))
            return b ? TOO_LARGE : BY_ZERO;
        *result = a / b - (a % b != 0 && (a < 0) != (b < 0));
        *result = operation == HUSK_MOD ? a - *result * b : *result;
        return NULL;
    case HUSK_MIN:
    case HUSK_MAX:
        *result = (a < b) == (operation == HUSK_MIN) ? a : b;
        return NULL;
    case HUSK_EQ:
    case HUSK_NE:
        *result = (a == b) == (operation == HUSK_EQ);
        return NULL;
    case HUSK_LT:
    case HUSK_LE:
        *result = a < b || (a == b && operation == HUSK_LE);
        return NULL;
    case HUSK_AND:
    case HUSK_OR:
        *result = operation == HUSK_AND ? a && b : a || b;
        return NULL;
    default:
        *result = a; /* an integer rounds to itself */
        return NULL;
    }
}

static double on_reals(HuskOperation operation, double a, double b)
{
    switch (operation) {
    case HUSK_ADD:
        return a + b;
    case HUSK_SUB:
        return a - b;
    case HUSK_MUL:
        return a * b;
    case HUSK_TRUE_DIV:
        return a / b;
    case HUSK_FLOOR_DIV:
        return round((a - on_reals(HUSK_MOD, a, b)) / b);
    case HUSK_MOD:
        a = fmod(a, b);
        return a != 0 && (a < 0) != (b < 0) ? a + b : a;
    case HUSK_POW:
        return pow(a, b);
    case HUSK_MIN:
        return b < a ? b : a;
    case HUSK_MAX:
        return b > a ? b : a;
    case HUSK_EQ:
        return a == b;
    case HUSK_NE:
        return a != b;
    case HUSK_LT:
        return a < b;
    case HUSK_LE:
        return a <= b;
    case HUSK_FLOOR:
        return floor(a);
    case HUSK_CEIL:
        return ceil(a);
    case HUSK_TRUNC:
        return trunc(a);
    case HUSK_ROUND:
        return nearbyint(a);
    default:
        return a;
    }
}

static double as_real(HuskKnown known)
{
    return known.dtype == HUSK_FLOAT64 ? known.real : (double)known.integer;
}

const char *husk_evaluate(HuskOperation operation, HuskKnown a, HuskKnown b, HuskKnown *result)
{
    bool divides =
        operation == HUSK_TRUE_DIV || operation == HUSK_FLOOR_DIV || operation == HUSK_MOD;
    double real;

    *result = (HuskKnown){.dtype = husk_result_dtype(operation, a.dtype, b.dtype)};
    if (a.dtype != HUSK_FLOAT64 && b.dtype != HUSK_FLOAT64 && result->dtype != HUSK_FLOAT64)
        return on_integers(operation, a.integer, b.integer, &result->integer);
    if (divides && as_real(b) == 0)
        return BY_ZERO;
    real = on_reals(operation, as_real(a), as_real(b));
    if (result->dtype == HUSK_FLOAT64)
        result->real = real;
    else if (fabs(real) < 0x1p63)
        result->integer = (int64_t)real;
    else
        return TOO_LARGE;
    return NULL;
}
