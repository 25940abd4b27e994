/* The types that the other headers share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HUSK_API __attribute__((visibility("default")))

#define HUSK_MAX_DIMS 64
#define HUSK_MAX_LEVELS 64

typedef struct HuskTensor HuskTensor;

/* In order of promotion. */
typedef enum {
    HUSK_BOOL,
    HUSK_INT32,
    HUSK_INT64,
    HUSK_FLOAT32,
    HUSK_FLOAT64,
} HuskDType;

/* A borrowed list of sizes or dimensions. */
typedef struct {
    const int64_t *items;
    int count;
} HuskInts;

/* A borrowed list of tensors. */
typedef struct {
    HuskTensor *const *items;
    int count;
} HuskTensors;

#define HUSK_LIST_(List, Item, ...) \
    ((List){(Item[]){__VA_ARGS__}, (int)(sizeof((Item[]){__VA_ARGS__}) / sizeof(Item))})

/* Literal lists, valid until the end of the enclosing block: HUSK_INTS(2, 3). */
#define HUSK_INTS(...) HUSK_LIST_(HuskInts, int64_t, __VA_ARGS__)
#define HUSK_TENSORS(...) HUSK_LIST_(HuskTensors, HuskTensor *, __VA_ARGS__)

/* The shape of a 0-d tensor; as the dimensions of a reduction, all of them. */
#define HUSK_NO_INTS ((HuskInts){NULL, 0})
