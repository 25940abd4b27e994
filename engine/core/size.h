/*
 * The size of one axis.
 *
 * It is a plain integer, so that shapes cost nothing to pass and to compare. Values below -2^62 can
 * be no real size, offset or index, and are reserved as handles to symbolic expressions. Shape
 * rules therefore compute and decide through the functions here, which is where a handle will
 * become an expression or a guard; kernels only ever see real sizes.
 */
#pragma once

#include <husk/types.h>

typedef int64_t HuskSize;

static inline bool husk_size_eq(HuskSize a, HuskSize b)
{
    return a == b;
}

static inline bool husk_size_lt(HuskSize a, HuskSize b)
{
    return a < b;
}

static inline HuskSize husk_size_min(HuskSize a, HuskSize b)
{
    return husk_size_lt(a, b) ? a : b;
}

static inline HuskSize husk_size_max(HuskSize a, HuskSize b)
{
    return husk_size_lt(a, b) ? b : a;
}

/* Sums and products saturate, so that an absurd shape fails when it is allocated. */
static inline HuskSize husk_size_add(HuskSize a, HuskSize b)
{
    HuskSize sum;

    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline HuskSize husk_size_mul(HuskSize a, HuskSize b)
{
    HuskSize product;

    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline HuskSize husk_size_div(HuskSize a, HuskSize b)
{
    return a / b;
}

static inline HuskSize husk_size_product(const HuskSize *sizes, int count)
{
    HuskSize product = 1;

    for (int i = 0; i < count; i++)
        product = husk_size_mul(product, sizes[i]);
    return product;
}

static inline bool husk_sizes_eq(HuskInts a, HuskInts b)
{
    if (a.count != b.count)
        return false;
    for (int i = 0; i < a.count; i++) {
        if (!husk_size_eq(a.items[i], b.items[i]))
            return false;
    }
    return true;
}

/* A list of sizes being put together. There is room to exceed the limit on dimensions, which is
 * checked once, when a tensor is made. */
typedef struct {
    int count;
    HuskSize items[3 * HUSK_MAX_DIMS];
} HuskSizes;

static inline void husk_sizes_push(HuskSizes *sizes, HuskSize size)
{
    sizes->items[sizes->count++] = size;
}

static inline void husk_sizes_extend(HuskSizes *sizes, const HuskSize *more, int count)
{
    for (int i = 0; i < count; i++)
        husk_sizes_push(sizes, more[i]);
}

static inline void husk_sizes_set(HuskSizes *sizes, HuskInts from)
{
    sizes->count = 0;
    husk_sizes_extend(sizes, from.items, from.count);
}

static inline HuskInts husk_ints(const HuskSizes *sizes)
{
    return (HuskInts){sizes->items, sizes->count};
}

/* One bit for each of the normalised dimensions @dims. */
static inline uint64_t husk_dim_mask(HuskInts dims)
{
    uint64_t mask = 0;

    for (int i = 0; i < dims.count; i++)
        mask |= UINT64_C(1) << dims.items[i];
    return mask;
}

static inline bool husk_has_dim(uint64_t mask, int64_t dim)
{
    return (mask >> dim) & 1;
}
