/*
 * The size of one axis.
 *
 * It is a plain integer, so that shapes cost nothing to pass and to compare. Some values below
 * -2^62, which can be no real size, offset or index, are handles to symbolic expressions. Rules
 * therefore compute and decide through the functions here, where a handle becomes an expression or
 * a guard; kernels only ever see real sizes.
 */
#pragma once

#include <husk/types.h>

typedef int64_t HuskSize;

/* Fixed bits lie on both sides of a handle's index, so careless arithmetic gives no handle. */
#define HUSK_HANDLE_TAG UINT64_C(0xA5C3000000008000)
#define HUSK_HANDLE_MASK UINT64_C(0xFFFF00000000FFFF)

static inline bool husk_is_symbolic(HuskSize size)
{
    return size < 0 && ((uint64_t)size & HUSK_HANDLE_MASK) == HUSK_HANDLE_TAG;
}

/* The order matters: neighbours are handled together. */
typedef enum {
    HUSK_SYMBOL,
    HUSK_RAGGED,
    HUSK_REAL_CONSTANT,
    HUSK_ADD,
    HUSK_SUB,
    HUSK_MUL,
    HUSK_FLOOR_DIV,
    HUSK_MOD,
    HUSK_MIN,
    HUSK_MAX,
    HUSK_TRUE_DIV,
    HUSK_POW,
    HUSK_EQ,
    HUSK_NE,
    HUSK_LT,
    HUSK_LE,
    HUSK_AND,
    HUSK_OR,
    HUSK_TO_REAL,
    HUSK_FLOOR,
    HUSK_CEIL,
    HUSK_TRUNC,
    HUSK_ROUND,
    HUSK_N_OPERATIONS
} HuskOperation;

/* How a relation between symbolic sizes is answered. The functions below explain each. */
typedef enum {
    HUSK_ASKING_STRICTLY,
    HUSK_ASKING_TO_CHECK,
    HUSK_ASKING_IF_EQUAL,
    HUSK_ASKING_IF_SURE,
} HuskAsking;

/* These are in engine/symbolic. The recording library meets them through the inline functions. */
#define HUSK_RARELY HUSK_API __attribute__((cold))
HUSK_RARELY bool husk_any_symbolic(HuskSize a, HuskSize b) __attribute__((const));
HUSK_RARELY HuskSize husk_symbolic(HuskOperation operation, HuskSize a, HuskSize b);
HUSK_RARELY HuskSize husk_symbolic_extreme(HuskOperation operation, HuskSize a, HuskSize b);
HUSK_RARELY HuskSize husk_symbolic_fix(HuskSize size);
HUSK_RARELY HuskSize husk_symbolic_wrap(HuskSize index, HuskSize size);
HUSK_RARELY bool husk_symbolic_holds(HuskOperation relation, HuskSize a, HuskSize b,
                                     HuskAsking asking);
HUSK_RARELY bool husk_symbolic_lists_eq(HuskInts a, HuskInts b);

static inline bool husk_either_symbolic(HuskSize a, HuskSize b)
{
    return (a | b) < 0 && husk_any_symbolic(a, b);
}

/*
 * For code whose other path is an error, or is right for equal sizes too. Yes is guarded, and no is
 * not, so a graph also runs where sizes happen to be equal. A size that depends on data is taken to
 * be neither 0 nor 1, and is checked to be equal to any other.
 */
static inline bool husk_size_eq(HuskSize a, HuskSize b)
{
    return a == b ||
           (husk_either_symbolic(a, b) && husk_symbolic_holds(HUSK_EQ, a, b, HUSK_ASKING_IF_EQUAL));
}

/* These two guard either answer, and raise if it depends on data. */
static inline bool husk_size_is(HuskSize a, HuskSize b)
{
    return a == b ||
           (husk_either_symbolic(a, b) && husk_symbolic_holds(HUSK_EQ, a, b, HUSK_ASKING_STRICTLY));
}

static inline bool husk_size_lt(HuskSize a, HuskSize b)
{
    return husk_either_symbolic(a, b) ? husk_symbolic_holds(HUSK_LT, a, b, HUSK_ASKING_STRICTLY)
                                      : a < b;
}

/* @a <= @b, where anything else is an error. If it depends on data, a graph checks it. */
static inline bool husk_size_fits(HuskSize a, HuskSize b)
{
    return husk_either_symbolic(a, b) ? husk_symbolic_holds(HUSK_LE, a, b, HUSK_ASKING_TO_CHECK)
                                      : a <= b;
}

/* For a shortcut: whether they are equal whatever the symbols are. It makes no guard. */
static inline bool husk_size_same(HuskSize a, HuskSize b)
{
    return a == b ||
           (husk_either_symbolic(a, b) && husk_symbolic_holds(HUSK_EQ, a, b, HUSK_ASKING_IF_SURE));
}

/* Whether an axis has a stride that matters. A symbolic one is taken to. */
static inline bool husk_size_is_several(HuskSize size)
{
    return size > 1 || husk_is_symbolic(size);
}

/* What an axis multiplies the strides before it by. */
static inline HuskSize husk_size_or_one(HuskSize size)
{
    return size == 0 ? 1 : size;
}

/* @size as a plain integer, for a loop or a formula. A symbolic one is guarded to stay so. */
static inline HuskSize husk_size_fix(HuskSize size)
{
    return husk_is_symbolic(size) ? husk_symbolic_fix(size) : size;
}

static inline HuskSize husk_size_min(HuskSize a, HuskSize b)
{
    return husk_either_symbolic(a, b) ? husk_symbolic_extreme(HUSK_MIN, a, b) : a < b ? a : b;
}

static inline HuskSize husk_size_max(HuskSize a, HuskSize b)
{
    return husk_either_symbolic(a, b) ? husk_symbolic_extreme(HUSK_MAX, a, b) : a < b ? b : a;
}

/* Sums and products saturate, so that an absurd shape fails when it is allocated. */
static inline HuskSize husk_size_add(HuskSize a, HuskSize b)
{
    HuskSize sum;

    if (husk_either_symbolic(a, b))
        return husk_symbolic(HUSK_ADD, a, b);
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline HuskSize husk_size_sub(HuskSize a, HuskSize b)
{
    return husk_either_symbolic(a, b) ? husk_symbolic(HUSK_SUB, a, b)
                                      : (HuskSize)((uint64_t)a - (uint64_t)b);
}

static inline HuskSize husk_size_mul(HuskSize a, HuskSize b)
{
    HuskSize product;

    if (husk_either_symbolic(a, b))
        return husk_symbolic(HUSK_MUL, a, b);
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* These two are for sizes that are not negative. */
static inline HuskSize husk_size_div(HuskSize a, HuskSize b)
{
    return husk_either_symbolic(a, b) ? husk_symbolic(HUSK_FLOOR_DIV, a, b) : a / b;
}

static inline HuskSize husk_size_mod(HuskSize a, HuskSize b)
{
    return husk_either_symbolic(a, b) ? husk_symbolic(HUSK_MOD, a, b) : a % b;
}

/* @index as a position on an axis of @size. A negative one counts from the end. */
static inline HuskSize husk_size_wrap(HuskSize index, HuskSize size)
{
    if (husk_is_symbolic(index))
        return husk_symbolic_wrap(index, size);
    return index < 0 ? husk_size_add(index, size) : index;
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
        if (a.items[i] != b.items[i])
            return husk_either_symbolic(a.items[i], b.items[i]) && husk_symbolic_lists_eq(a, b);
    }
    return true;
}

static inline bool husk_sizes_same(HuskInts a, HuskInts b)
{
    for (int i = 0; i < a.count && a.count == b.count; i++) {
        if (!husk_size_same(a.items[i], b.items[i]))
            return false;
    }
    return a.count == b.count;
}

static inline bool husk_sizes_are_symbolic(HuskInts sizes)
{
    for (int i = 0; i < sizes.count; i++) {
        if (husk_is_symbolic(sizes.items[i]))
            return true;
    }
    return false;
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
