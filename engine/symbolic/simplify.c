/*
 * Builds expressions in one form, so that equal sizes are equal handles.
 *
 * An integer is a polynomial in atoms: symbols, and whatever is no sum or product. One with more
 * than a few terms is left as it was written and counts as an atom. So each operation takes
 * constant time, and a long sum takes linear time.
 */
#include <stdlib.h>
#include <string.h>

#include "engine/core/error.h"
#include "engine/symbolic/expression.h"

enum {
    MAX_TERMS = 8,
    MAX_FACTORS = 8,
};

typedef struct {
    int64_t coefficient;
    int count;
    HuskSize factors[MAX_FACTORS]; /* ascending */
} Term;

typedef struct {
    int count;
    Term terms[MAX_TERMS]; /* in the order of compare(); none is zero */
    bool is_too_long;
} Polynomial;

/* Higher degrees go first, and so the constant last. */
static int compare(const Term *a, const Term *b)
{
    if (a->count != b->count)
        return b->count - a->count;
    for (int i = 0; i < a->count; i++) {
        if (a->factors[i] != b->factors[i])
            return a->factors[i] < b->factors[i] ? -1 : 1;
    }
    return 0;
}

static void add_term(Polynomial *sum, const Term *term)
{
    Term *place = sum->terms, *end = sum->terms + sum->count;

    while (place < end && compare(place, term) < 0)
        place++;
    if (place < end && compare(place, term) == 0) {
        sum->is_too_long |=
            __builtin_add_overflow(place->coefficient, term->coefficient, &place->coefficient);
        if (place->coefficient == 0) {
            memmove(place, place + 1, (size_t)(end - place - 1) * sizeof *place);
            sum->count--;
        }
    } else if (term->coefficient != 0 && sum->count == MAX_TERMS) {
        sum->is_too_long = true;
    } else if (term->coefficient != 0) {
        memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
        *place = *term;
        sum->count++;
    }
}

/* Adds @a times @b. */
static void add_product(Polynomial *sum, const Term *a, const Term *b)
{
    Term product = {.count = a->count + b->count};

    if (product.count > MAX_FACTORS ||
        __builtin_mul_overflow(a->coefficient, b->coefficient, &product.coefficient) ||
        product.coefficient == INT64_MIN) {
        sum->is_too_long = true;
        return;
    }
    for (int i = 0, j = 0; i + j < product.count;) {
        if (j == b->count || (i < a->count && a->factors[i] < b->factors[j]))
            product.factors[i + j] = a->factors[i], i++;
        else
            product.factors[i + j] = b->factors[j], j++;
    }
    add_term(sum, &product);
}

static HuskSize replaced(HuskSize size)
{
    while (husk_is_symbolic(size) && husk_expression(size)->is_replaced)
        size = husk_expression(size)->replacement;
    return size;
}

static void add_operation(Polynomial *sum, HuskOperation operation, const HuskSize *operands,
                          int64_t sign);

/* The depth is bounded, since whatever is not opaque was built from a short polynomial. */
static void add_size(Polynomial *sum, HuskSize size, int64_t sign)
{
    const HuskExpression *expression;

    size = replaced(size);
    expression = husk_is_symbolic(size) ? husk_expression(size) : NULL;
    if (!expression)
        add_product(sum, &(Term){.coefficient = size}, &(Term){.coefficient = sign});
    else if (expression->operation < HUSK_ADD || expression->operation > HUSK_MUL ||
             expression->is_opaque)
        add_term(sum, &(Term){sign, 1, {size}});
    else
        add_operation(sum, expression->operation, expression->operands, sign);
}

static void add_operation(Polynomial *sum, HuskOperation operation, const HuskSize *operands,
                          int64_t sign)
{
    if (operation != HUSK_MUL) {
        add_size(sum, operands[0], sign);
        add_size(sum, operands[1], operation == HUSK_SUB ? -sign : sign);
        return;
    }

    Polynomial a = {0}, b = {0};
    add_size(&a, operands[0], sign);
    add_size(&b, operands[1], 1);
    sum->is_too_long |= a.is_too_long || b.is_too_long;
    for (int i = 0; i < a.count * b.count; i++)
        add_product(sum, &a.terms[i / b.count], &b.terms[i % b.count]);
}

static HuskSize build_term(const Term *term, int64_t coefficient)
{
    bool starts_bare = coefficient == 1 && term->count > 0;
    HuskSize product = starts_bare ? term->factors[0] : coefficient;

    for (int i = starts_bare; i < term->count; i++)
        product = husk_expression_new(HUSK_MUL, product, term->factors[i], false);
    return product;
}

/* It starts with a positive term if it has one, to read as a person would write it. */
static HuskSize build(const Polynomial *sum)
{
    int first = 0;
    HuskSize size;

    if (sum->count == 0)
        return 0;
    while (first < sum->count && sum->terms[first].coefficient < 0)
        first++;
    first %= sum->count;
    size = build_term(&sum->terms[first], sum->terms[first].coefficient);
    for (int i = 0; i < sum->count; i++) {
        const Term *term = &sum->terms[i];

        if (i != first)
            size = husk_expression_new(term->coefficient < 0 ? HUSK_SUB : HUSK_ADD, size,
                                       build_term(term, llabs(term->coefficient)), false);
    }
    return size;
}

HuskSize husk_simplified(HuskSize size)
{
    Polynomial sum = {0};

    if (!husk_is_symbolic(size) || husk_dtype_of_size(size) != HUSK_INT64)
        return size;
    add_size(&sum, size, 1);
    return sum.is_too_long ? size : build(&sum);
}

static const HuskExpression *as_long_sum(HuskSize size)
{
    const HuskExpression *expression = husk_is_symbolic(size) ? husk_expression(size) : NULL;

    return expression && expression->is_opaque && expression->operation == HUSK_ADD ? expression
                                                                                    : NULL;
}

static HuskSize ring_operation(HuskOperation operation, HuskSize a, HuskSize b)
{
    const HuskExpression *long_sum = as_long_sum(a);
    Polynomial sum = {0};

    /* The length of a piece, from where it ends and where it starts. */
    if (long_sum && operation == HUSK_SUB && long_sum->operands[0] == b)
        return long_sum->operands[1];
    if (long_sum && operation == HUSK_ADD && b != 0)
        return husk_expression_new(operation, a, b, true);
    add_operation(&sum, operation, (HuskSize[]){a, b}, 1);
    return sum.is_too_long ? husk_expression_new(operation, a, b, true) : build(&sum);
}

static bool divide_term(const Term *term, const Term *divisor, Term *quotient)
{
    int matched = 0;

    *quotient = (Term){.coefficient = term->coefficient / divisor->coefficient};
    for (int i = 0; i < term->count; i++) {
        if (matched < divisor->count && term->factors[i] == divisor->factors[matched])
            matched++;
        else
            quotient->factors[quotient->count++] = term->factors[i];
    }
    return matched == divisor->count && term->coefficient % divisor->coefficient == 0;
}

/* Long division: moves whole multiples of @divisor from @rest to @quotient. */
static void divide(Polynomial *rest, const Polynomial *divisor, Polynomial *quotient)
{
    for (int i = 0, steps = 0; i < rest->count && steps < MAX_TERMS && !rest->is_too_long; i++) {
        Term times;

        if (!divide_term(&rest->terms[i], &divisor->terms[0], &times))
            continue;
        add_term(quotient, &times);
        times.coefficient = -times.coefficient;
        for (int j = 0; j < divisor->count; j++)
            add_product(rest, &times, &divisor->terms[j]);
        i = -1;
        steps++;
    }
}

static HuskSize division(HuskOperation operation, HuskSize a, HuskSize b)
{
    Polynomial rest = {0}, divisor = {0}, quotient = {0};
    HuskSize left, part;

    add_size(&rest, a, 1);
    add_size(&divisor, b, 1);
    if (divisor.count > 0)
        divide(&rest, &divisor, &quotient);

    /* Short of an exact quotient, only a constant divisor leaves something simpler. */
    if (divisor.count == 0 || rest.is_too_long || divisor.is_too_long || quotient.is_too_long ||
        (rest.count > 0 && husk_is_symbolic(b)))
        return husk_expression_new(operation, a, b, false);
    left = build(&rest);
    part = left == 0                ? 0
           : husk_is_symbolic(left) ? husk_expression_new(operation, left, b, false)
                                    : husk_symbolic(operation, left, b);
    return operation == HUSK_MOD ? part : ring_operation(HUSK_ADD, build(&quotient), part);
}

void husk_isolate(HuskSize a, HuskSize b, HuskSize *variable, int64_t *bound, int *sign)
{
    Polynomial sum = {0};

    *bound = 0;
    *sign = 1;
    add_operation(&sum, HUSK_SUB, (HuskSize[]){a, b}, 1);
    if (sum.is_too_long) {
        *variable = husk_expression_new(HUSK_SUB, a, b, true);
        return;
    }
    if (sum.count > 0 && sum.terms[0].count > 0 && sum.terms[0].coefficient < 0)
        *sign = -1;
    for (int i = 0; i < sum.count; i++)
        sum.terms[i].coefficient *= *sign;
    if (sum.count > 0 && sum.terms[sum.count - 1].count == 0)
        *bound = -sum.terms[--sum.count].coefficient;
    *variable = build(&sum);
}

/* Returns the relation's truth if the ranges settle it, or else -1. */
static int settle(HuskOperation relation, HuskSize a, HuskSize b)
{
    HuskSize variable;
    int64_t bound;
    int sign;

    husk_isolate(a, b, &variable, &bound, &sign);

    HuskRange gap = husk_range_of_operation(HUSK_SUB, husk_range_of(variable, false),
                                            (HuskRange){bound, bound});
    gap = husk_range_of_operation(HUSK_MUL, gap, (HuskRange){sign, sign});
    if (relation == HUSK_LT || relation == HUSK_LE) {
        int64_t most = relation == HUSK_LT ? -1 : 0;

        return gap.most <= most ? 1 : gap.least > most ? 0 : -1;
    }
    if (gap.least > 0 || gap.most < 0)
        return relation == HUSK_NE;
    return gap.least == gap.most ? relation == HUSK_EQ : -1;
}

static HuskSize relation_of(HuskOperation relation, HuskSize a, HuskSize b)
{
    bool is_equality = relation == HUSK_EQ || relation == HUSK_NE;
    int truth;

    /* A ragged size equals only itself. */
    if (is_equality && (husk_is_ragged(a) || husk_is_ragged(b)))
        return (a == b) == (relation == HUSK_EQ);
    truth = settle(relation, a, b);
    if (truth >= 0)
        return truth;
    if (is_equality && (!husk_is_symbolic(a) || (husk_is_symbolic(b) && b < a)))
        return husk_expression_new(relation, b, a, false);
    return husk_expression_new(relation, a, b, false);
}

HuskSize husk_negation(HuskSize condition)
{
    if (!husk_is_symbolic(condition))
        return !condition;

    const HuskExpression *expression = husk_expression(condition);
    HuskSize a = expression->operands[0], b = expression->operands[1];
    HuskOperation operation = expression->operation;

    if (operation == HUSK_EQ || operation == HUSK_NE)
        return husk_symbolic(operation == HUSK_EQ ? HUSK_NE : HUSK_EQ, a, b);

    /* A NaN is neither below nor above. */
    if (husk_is_relation(operation) && husk_dtype_of_size(a) != HUSK_FLOAT64 &&
        husk_dtype_of_size(b) != HUSK_FLOAT64)
        return husk_symbolic(operation == HUSK_LT ? HUSK_LE : HUSK_LT, b, a);
    return husk_symbolic(HUSK_EQ, condition, 0);
}

static HuskSize on_integers(HuskOperation operation, HuskSize a, HuskSize b)
{
    bool is_and = operation == HUSK_AND;

    if (operation <= HUSK_MUL)
        return ring_operation(operation, a, b);
    if (operation <= HUSK_MOD)
        return division(operation, a, b);
    if (operation <= HUSK_MAX && settle(HUSK_LE, a, b) == 1)
        return operation == HUSK_MIN ? a : b;
    if (operation <= HUSK_MAX && settle(HUSK_LE, b, a) == 1)
        return operation == HUSK_MIN ? b : a;
    if (husk_is_relation(operation))
        return relation_of(operation, a, b);
    if ((is_and || operation == HUSK_OR) && !(husk_is_symbolic(a) && husk_is_symbolic(b))) {
        bool constant = husk_is_symbolic(a) ? b : a;

        return constant != is_and ? constant : husk_is_symbolic(a) ? a : b;
    }
    return operation > HUSK_TO_REAL ? a : husk_expression_new(operation, a, b, false);
}

HuskSize husk_symbolic(HuskOperation operation, HuskSize a, HuskSize b)
{
    HuskKnown known;
    HuskSize result;

    if (!husk_any_symbolic(a, b) && husk_result_dtype(operation, 0, 0) != HUSK_FLOAT64) {
        const char *trouble = husk_evaluate(operation, (HuskKnown){HUSK_INT64, {a}},
                                            (HuskKnown){HUSK_INT64, {b}}, &known);

        if (trouble)
            husk_error_raise(HUSK_ERROR_RUNTIME, trouble);
        return known.integer;
    }
    if (husk_dtype_of_size(a) == HUSK_FLOAT64 || husk_dtype_of_size(b) == HUSK_FLOAT64)
        result = husk_expression_new(operation, a, b, false);
    else
        result = on_integers(operation, a, b);
    if (husk_dtype_of_size(result) != HUSK_BOOL)
        return result;

    /* A guard may have settled this very condition. */
    HuskRange range = husk_expression(result)->range;
    return range.least == range.most ? range.least : result;
}
