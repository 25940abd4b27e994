/* What is sure about an integer expression without knowing its symbols. */
#include "engine/symbolic/expression.h"

/* Beyond so many operations, an expression has the range that it was made with. */
enum {
    MOST_VISITS = 48
};

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t greater(int64_t a, int64_t b)
{
    return a < b ? b : a;
}

static bool is_endless(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t sum_of_bounds(int64_t a, int64_t b, int64_t endless)
{
    int64_t sum;

    return is_endless(a) || is_endless(b) || __builtin_add_overflow(a, b, &sum) ? endless : sum;
}

static int64_t product_of_bounds(int64_t a, int64_t b)
{
    int64_t product;

    if (a == 0 || b == 0)
        return 0;
    if (is_endless(a) || is_endless(b) || __builtin_mul_overflow(a, b, &product))
        return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return product;
}

static HuskRange product_of(HuskRange a, HuskRange b)
{
    int64_t corners[] = {product_of_bounds(a.least, b.least), product_of_bounds(a.least, b.most),
                         product_of_bounds(a.most, b.least), product_of_bounds(a.most, b.most)};

    return (HuskRange){lesser(lesser(corners[0], corners[1]), lesser(corners[2], corners[3])),
                       greater(greater(corners[0], corners[1]), greater(corners[2], corners[3]))};
}

static HuskRange sum_of(HuskRange a, HuskRange b)
{
    return (HuskRange){sum_of_bounds(a.least, b.least, INT64_MIN),
                       sum_of_bounds(a.most, b.most, INT64_MAX)};
}

HuskRange husk_range_of_operation(HuskOperation operation, HuskRange a, HuskRange b)
{
    switch (operation) {
    case HUSK_ADD:
        return sum_of(a, b);
    case HUSK_SUB:
        return sum_of(a, product_of(b, (HuskRange){-1, -1}));
    case HUSK_MUL:
        return product_of(a, b);
    case HUSK_FLOOR_DIV:
        if (a.least < 0 || b.least < 0)
            return HUSK_ANY_INTEGER;
        return (HuskRange){a.least / greater(b.most, 1),
                           is_endless(a.most) ? a.most : a.most / greater(b.least, 1)};
    case HUSK_MOD:
        return b.least < 0 ? HUSK_ANY_INTEGER
                           : (HuskRange){0, is_endless(b.most) ? b.most : greater(b.most - 1, 0)};
    case HUSK_MIN:
        return (HuskRange){lesser(a.least, b.least), lesser(a.most, b.most)};
    case HUSK_MAX:
        return (HuskRange){greater(a.least, b.least), greater(a.most, b.most)};
    default:
        return HUSK_ANY_INTEGER;
    }
}

static HuskRange narrowed(HuskSize size, bool is_usual, int *visits)
{
    if (!husk_is_symbolic(size))
        return (HuskRange){size, size};

    const HuskExpression *expression = husk_expression(size);
    HuskRange range = expression->range;

    if (expression->operation == HUSK_SYMBOL && is_usual && expression->has_hint)
        range.least = greater(range.least, lesser(expression->hint.integer, 2));
    if (expression->operation < HUSK_ADD || expression->operation > HUSK_MAX ||
        expression->hint.dtype != HUSK_INT64 || expression->is_opaque || ++*visits > MOST_VISITS)
        return range;

    HuskRange first = narrowed(expression->operands[0], is_usual, visits);
    HuskRange computed = husk_range_of_operation(
        expression->operation, first, narrowed(expression->operands[1], is_usual, visits));
    return (HuskRange){greater(range.least, computed.least), lesser(range.most, computed.most)};
}

HuskRange husk_range_of(HuskSize size, bool is_usual)
{
    int visits = 0;

    return narrowed(size, is_usual, &visits);
}
