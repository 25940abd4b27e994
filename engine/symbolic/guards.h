/*
 * Deciding what a symbolic condition says, and remembering that it was decided so.
 *
 * A condition on sizes is decided by the example that is being traced, and becomes a guard. One on
 * data has no example: it is refused, unless the code says that it must hold, which makes it a
 * check. A graph tests both when it runs.
 */
#pragma once

#include "engine/core/tensor.h"
#include "engine/symbolic/expression.h"

typedef struct {
    HuskSize condition;
    struct HuskPlace *place;
} HuskGuard;

/* The symbols of one capture or one fake mode. Like expressions, it is never freed. */
struct HuskShapeEnv {
    uint64_t serial;
    int n_sizes, n_read;
    struct HuskCapture *capture; /* while that lasts */
    HuskGuard *guards;
    int n_guards, capacity;
    HuskShapeEnv *older;
};

HuskShapeEnv *husk_shape_env_new(void);

/* A symbol for a size that is @example now. */
HuskSize husk_size_symbol(HuskShapeEnv *env, HuskSize example);

/* A symbol for a number of @dtype that is read from a tensor without values. */
HuskSize husk_data_symbol(HuskShapeEnv *env, HuskDType dtype, HuskRange range);

/* Whether @condition holds. Raises if that depends on data. */
bool husk_guard(HuskSize condition);

/* The same, but a condition on data is taken to hold, and checked when the graph runs. */
bool husk_expect(HuskSize condition);

/* The value of @size, which may be of any dtype, under a guard. Raises if it depends on data. */
HuskKnown husk_specialize(HuskSize size);

/* Tells observers of a guard that has been made, or that a graph has tested. */
void husk_observe_guard(HuskSize condition, const char *outcome);

/* ---- number.c: numbers whose value is an expression ---- */

/* The expression that @tensor stands for; 0 if it is no such number. */
static inline HuskSize husk_number_symbol(const HuskTensor *tensor)
{
    const HuskStorage *storage = tensor->is_number ? tensor->storage : NULL;

    return storage && storage->fake ? ((const HuskSize *)storage->data)[1] : 0;
}

/* A number of @dtype for @size, which may be a constant. */
HuskTensor *husk_number_of_size(HuskSize size, HuskDType dtype);
HuskTensor *husk_known_number(HuskKnown known);

/* The reverse. A real constant gets a handle too. */
HuskSize husk_size_of_number(const HuskTensor *number);

/* @operation of two numbers, either of which may be symbolic. A unary one ignores @b. */
HuskTensor *husk_numbers_combine(HuskOperation operation, HuskTensor *a, HuskTensor *b);
