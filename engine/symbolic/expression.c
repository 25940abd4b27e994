#include "engine/symbolic/expression.h"

#include <pthread.h>
#include <string.h>

#include "engine/core/error.h"
#include "engine/core/thread.h"
#include "engine/symbolic/guards.h"

enum {
    CHUNK_LENGTH = 1 << 12,
    MAX_CHUNKS = 1 << 14,
    FEWEST_SLOTS = 1 << 8,
};

/* Entries never move, so they are read without the lock. */
static struct {
    pthread_mutex_t lock;
    HuskExpression *chunks[MAX_CHUNKS];
    uint32_t count;
    uint32_t *slots; /* an entry's index plus one, by its hash */
    uint32_t n_slots;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static HuskExpression *entry_at(uint32_t index)
{
    return &table.chunks[index / CHUNK_LENGTH][index % CHUNK_LENGTH];
}

HuskExpression *husk_expression(HuskSize handle)
{
    /* Nothing is ever learnt about a ragged size, so what is written here does not last. */
    static _Thread_local HuskExpression ragged;

    if (!husk_is_ragged(handle))
        return entry_at(husk_handle_index(handle));
    ragged = (HuskExpression){HUSK_RAGGED, .hint.dtype = HUSK_INT64, .range = {2, INT64_MAX},
                              .data_symbol = handle,
                              .ordinal = (int)(husk_handle_index(handle) & ~HUSK_RAGGED_BIT)};
    return &ragged;
}

bool husk_any_symbolic(HuskSize a, HuskSize b)
{
    return husk_is_symbolic(a) || husk_is_symbolic(b);
}

static bool append(const HuskExpression *expression)
{
    uint32_t chunk = table.count / CHUNK_LENGTH;

    if (chunk < MAX_CHUNKS && !table.chunks[chunk])
        table.chunks[chunk] = malloc(CHUNK_LENGTH * sizeof *expression);
    if (chunk == MAX_CHUNKS || !table.chunks[chunk])
        return false;
    *entry_at(table.count++) = *expression;
    return true;
}

static bool are_equal(const HuskExpression *a, const HuskExpression *b)
{
    return a->operation == b->operation && a->is_opaque == b->is_opaque &&
           a->operands[0] == b->operands[0] && a->operands[1] == b->operands[1];
}

static uint32_t *slot_for(const HuskExpression *expression)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = ((uint64_t)expression->operands[0] + expression->operation) * odd;

    hash = (hash ^ hash >> 32 ^ (uint64_t)expression->operands[1]) * odd;
    for (uint32_t i = (uint32_t)(hash >> 32);; i++) {
        uint32_t *slot = &table.slots[i & (table.n_slots - 1)];

        if (!*slot || are_equal(entry_at(*slot - 1), expression))
            return slot;
    }
}

static bool make_room(void)
{
    uint32_t n_slots = table.n_slots ? 2 * table.n_slots : FEWEST_SLOTS;
    uint32_t *slots;

    if (2 * table.count < table.n_slots)
        return true;
    slots = calloc(n_slots, sizeof *slots);
    if (!slots)
        return false;
    free(table.slots);
    table.slots = slots;
    table.n_slots = n_slots;
    for (uint32_t i = 0; i < table.count; i++)
        *slot_for(entry_at(i)) = i + 1;
    return true;
}

static HuskSize intern(HuskExpression *expression)
{
    uint32_t *slot = NULL;
    uint32_t found;

    husk_begin_using_wrappers();
    pthread_mutex_lock(&table.lock);
    if (expression->operation == HUSK_SYMBOL)
        expression->operands[0] = table.count;
    if (make_room())
        slot = slot_for(expression);
    if (slot && !*slot && append(expression))
        *slot = table.count;
    found = slot ? *slot : 0;
    pthread_mutex_unlock(&table.lock);
    if (!found)
        husk_error_raise(HUSK_ERROR_MEMORY, "there is no memory for another symbolic expression");
    return found ? husk_handle_from(found - 1) : 0;
}

HuskSize husk_symbol_new(const HuskExpression *symbol)
{
    HuskExpression copy = *symbol;
    HuskSize handle;

    copy.operation = HUSK_SYMBOL;
    handle = intern(&copy);
    if (handle && !copy.has_hint)
        husk_expression(handle)->data_symbol = handle;
    return handle;
}

HuskSize husk_real_constant(double value)
{
    HuskExpression constant = {HUSK_REAL_CONSTANT, .has_hint = true,
                               .hint = {HUSK_FLOAT64, .real = value}, .range = HUSK_ANY_INTEGER};

    constant.operands[0] = constant.hint.integer;
    return intern(&constant);
}

HuskDType husk_dtype_of_size(HuskSize size)
{
    return husk_is_symbolic(size) ? husk_expression(size)->hint.dtype : HUSK_INT64;
}

bool husk_hint_of(HuskSize size, HuskKnown *hint)
{
    const HuskExpression *expression = husk_is_symbolic(size) ? husk_expression(size) : NULL;

    *hint = expression ? expression->hint : (HuskKnown){HUSK_INT64, .integer = size};
    return !expression || expression->has_hint;
}

static void inherit(HuskExpression *made, HuskSize operand)
{
    const HuskExpression *from = husk_is_symbolic(operand) ? husk_expression(operand) : NULL;

    if (from && from->env && (!made->env || made->env->serial < from->env->serial))
        made->env = from->env;
    if (from && from->data_symbol)
        made->data_symbol = from->data_symbol;
}

HuskSize husk_expression_new(HuskOperation operation, HuskSize a, HuskSize b, bool is_opaque)
{
    HuskExpression made = {operation, {a, b}, is_opaque, .range = HUSK_ANY_INTEGER};
    HuskKnown hints[2];
    const char *trouble = NULL;

    made.has_hint = husk_hint_of(a, &hints[0]);
    made.has_hint &= husk_hint_of(b, &hints[1]);
    if (made.has_hint)
        trouble = husk_evaluate(operation, hints[0], hints[1], &made.hint);
    if (trouble) {
        husk_error_raise(HUSK_ERROR_RUNTIME, trouble);
        return 0;
    }
    made.hint.dtype = husk_result_dtype(operation, hints[0].dtype, hints[1].dtype);
    if (made.hint.dtype == HUSK_BOOL)
        made.range = (HuskRange){0, 1};
    else if (hints[0].dtype != HUSK_FLOAT64 && made.hint.dtype == HUSK_INT64)
        made.range =
            husk_range_of_operation(operation, husk_range_of(a, false), husk_range_of(b, false));
    inherit(&made, a);
    inherit(&made, b);
    return intern(&made);
}
