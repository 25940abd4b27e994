/*
 * Expressions over sizes, and over numbers that were read from tensors without values.
 *
 * A HuskSize that is a handle names one. Equal expressions are one entry of a table that the whole
 * process shares and that never shrinks, so a handle needs no owner. An entry's operands are older
 * than it is.
 */
#pragma once

#include "engine/core/size.h"

typedef struct HuskShapeEnv HuskShapeEnv;

/* The least and the most that an integer can be. The ends of int64_t stand for no bound. */
typedef struct {
    int64_t least, most;
} HuskRange;

#define HUSK_ANY_INTEGER ((HuskRange){INT64_MIN, INT64_MAX})

/* A number that is known. A bool is the integer 0 or 1. */
typedef struct {
    HuskDType dtype; /* bool, int64 or float64 */
    union {
        int64_t integer;
        double real;
    };
} HuskKnown;

typedef struct {
    HuskOperation operation;
    HuskSize operands[2]; /* the second is 0 where there is only one */
    bool is_opaque;       /* a sum or product too long to be simplified further */

    /* Its value in the example that is being traced. What depends on data has only the dtype. */
    bool has_hint;
    HuskKnown hint;

    HuskRange range;      /* guards and checks narrow it */
    HuskShapeEnv *env;    /* of its youngest symbol; NULL if it has none */
    HuskSize data_symbol; /* one of its symbols that depends on data, or 0 */

    /* Of a symbol. */
    int ordinal;
    bool is_replaced;
    HuskSize replacement;    /* what a guard has found it equal to */
    struct HuskPlace *place; /* where it was read from a tensor */
} HuskExpression;

HuskExpression *husk_expression(HuskSize handle);

/* The handles below are 0 after a failure. */

/* @symbol gives the hint, the range, the environment and the place. */
HuskSize husk_symbol_new(const HuskExpression *symbol);

HuskSize husk_real_constant(double value);

/* @operation of @a and @b, as it is written. husk_symbolic() simplifies it first. */
HuskSize husk_expression_new(HuskOperation operation, HuskSize a, HuskSize b, bool is_opaque);

static inline bool husk_is_unary(HuskOperation operation)
{
    return operation >= HUSK_TO_REAL;
}

static inline bool husk_is_relation(HuskOperation operation)
{
    return operation >= HUSK_EQ && operation <= HUSK_LE;
}

/* These take a constant too. */
HuskDType husk_dtype_of_size(HuskSize size);
bool husk_hint_of(HuskSize size, HuskKnown *hint);

/* ---- Ragged sizes, which stand for all the lengths of a jagged tensor and have no entry ---- */

#define HUSK_RAGGED_BIT UINT32_C(0x80000000)

static inline HuskSize husk_handle_from(uint32_t index)
{
    return (HuskSize)(HUSK_HANDLE_TAG | (uint64_t)index << 16);
}

static inline uint32_t husk_handle_index(HuskSize handle)
{
    return (uint32_t)((uint64_t)handle >> 16);
}

static inline bool husk_is_ragged(HuskSize size)
{
    return husk_is_symbolic(size) && (husk_handle_index(size) & HUSK_RAGGED_BIT);
}

/* ---- evaluate.c ---- */

HuskDType husk_result_dtype(HuskOperation operation, HuskDType a, HuskDType b);

/* Computes as Python does. Returns NULL, or else why there is no result. */
const char *husk_evaluate(HuskOperation operation, HuskKnown a, HuskKnown b, HuskKnown *result);

/* ---- range.c ---- */

HuskRange husk_range_of_operation(HuskOperation operation, HuskRange a, HuskRange b);

/* With @is_usual, each size of an input is taken to be 2 or more. */
HuskRange husk_range_of(HuskSize size, bool is_usual);

/* ---- simplify.c ---- */

/* Writes @a - @b as *@sign * (*@variable - *@bound), with no constant term in the variable. */
void husk_isolate(HuskSize a, HuskSize b, HuskSize *variable, int64_t *bound, int *sign);

/* @size with each symbol that has a replacement replaced, as far as it is a polynomial in them. */
HuskSize husk_simplified(HuskSize size);

/* The condition that holds where @condition does not. */
HuskSize husk_negation(HuskSize condition);

/* ---- spell.c ---- */

/* Writes "2*s0 + 1", or a constant's digits. What does not fit in @bytes becomes "...". */
HUSK_API void husk_spell_size(HuskSize size, char *text, size_t bytes);

/* An operation's name in a graph, and what goes before, between and after its operands. */
typedef struct {
    const char *name, *before, *between, *after;
    int binding; /* higher binds more tightly; 0 for a call */
} HuskNotation;

const HuskNotation *husk_notation(HuskOperation operation);
