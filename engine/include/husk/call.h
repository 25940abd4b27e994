/* Every op that scripts have, by ATen's name: "conv2d", "linalg_solve", "clamp_". */
#pragma once

#include <husk/types.h>

typedef struct {
    enum {
        HUSK_VALUE_DEFAULT,
        HUSK_VALUE_NONE,
        HUSK_VALUE_TENSOR,
        HUSK_VALUE_TENSORS,
        HUSK_VALUE_INT,
        HUSK_VALUE_INTS,
        HUSK_VALUE_REAL,
        HUSK_VALUE_BOOL,
        HUSK_VALUE_DTYPE,
        HUSK_VALUE_TEXT,
    } kind;
    union {
        HuskTensor *tensor;
        HuskTensors tensors;
        int64_t integer;
        HuskInts ints;
        double real;
        bool flag;
        HuskDType dtype;
        const char *text;
    } as;
} HuskValue;

/* clang-format off */
#define HUSK_ARG_DEFAULT {HUSK_VALUE_DEFAULT, {0}}
#define HUSK_ARG_NONE {HUSK_VALUE_NONE, {0}}
#define HUSK_ARG_TENSOR(value) {HUSK_VALUE_TENSOR, {.tensor = (value)}}
#define HUSK_ARG_TENSORS(...) {HUSK_VALUE_TENSORS, {.tensors = HUSK_TENSORS(__VA_ARGS__)}}
#define HUSK_ARG_INT(value) {HUSK_VALUE_INT, {.integer = (value)}}
#define HUSK_ARG_INTS(...) {HUSK_VALUE_INTS, {.ints = HUSK_INTS(__VA_ARGS__)}}
#define HUSK_ARG_REAL(value) {HUSK_VALUE_REAL, {.real = (value)}}
#define HUSK_ARG_BOOL(value) {HUSK_VALUE_BOOL, {.flag = (value)}}
#define HUSK_ARG_DTYPE(value) {HUSK_VALUE_DTYPE, {.dtype = (value)}}
#define HUSK_ARG_TEXT(value) {HUSK_VALUE_TEXT, {.text = (value)}}
/* clang-format on */

typedef struct {
    const HuskValue *items;
    int count;
} HuskValueList;

#define HUSK_ARGS(...) HUSK_LIST_(HuskValueList, HuskValue, __VA_ARGS__)

/**
 * Calls the first op called @name that takes @arguments, which are in the order of its signature,
 * keyword-only ones too. Those left out at the end get their defaults.
 *
 * Returns: its first result. @results, unless it is NULL, is set to all of them.
 */
HUSK_API HuskTensor *husk_call_named(const char *name, HuskValueList arguments,
                                     HuskTensors *results);
