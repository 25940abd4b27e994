#pragma once

#include <husk/types.h>

#define HUSK_N_DTYPES (HUSK_FLOAT64 + 1)

static inline bool husk_is_float(HuskDType dtype)
{
    return dtype >= HUSK_FLOAT32;
}

static inline size_t husk_dtype_size(HuskDType dtype)
{
    static const size_t sizes[HUSK_N_DTYPES] = {1, 4, 8, 4, 8};

    return sizes[dtype];
}

static inline const char *husk_dtype_name(HuskDType dtype)
{
    static const char *const names[HUSK_N_DTYPES] = {"bool", "int32", "int64", "float32",
                                                     "float64"};

    return names[dtype];
}

/* The dtype that floats get when nothing says otherwise. */
HuskDType husk_default_dtype(void);
void husk_set_default_dtype(HuskDType dtype);

/* The dtype in which @operands are combined. Numbers count least, then 0-d tensors: they decide
 * only if they are of a higher category (bool, integer, float) than the rest. */
HuskDType husk_promote(HuskTensors operands);
