#include "engine/symbolic/guards.h"

#include <stdio.h>

#include "engine/core/describe.h"
#include "engine/core/observer.h"
#include "engine/transforms/capture.h"

HuskShapeEnv *husk_shape_env_new(void)
{
    static _Atomic(HuskShapeEnv *) youngest;
    static atomic_uint_least64_t last_serial;
    HuskShapeEnv *env = calloc(1, sizeof *env);

    if (!env)
        return husk_fail(HUSK_ERROR_MEMORY, NULL, "there is no memory for symbolic sizes");
    env->serial = ++last_serial;
    env->older = atomic_exchange(&youngest, env);
    return env;
}

HuskSize husk_size_symbol(HuskShapeEnv *env, HuskSize example)
{
    HuskKnown hint;

    /* A capture inside another cannot have an example of a size that depends on data. */
    if (!husk_hint_of(example, &hint))
        return example;
    return husk_symbol_new(&(HuskExpression){.has_hint = true,
                                             .hint = hint,
                                             .range = {0, INT64_MAX},
                                             .env = env,
                                             .ordinal = env->n_sizes++});
}

HuskSize husk_data_symbol(HuskShapeEnv *env, HuskDType dtype, HuskRange range)
{
    return husk_symbol_new(
        &(HuskExpression){.hint.dtype = dtype,
                          .range = dtype == HUSK_BOOL ? (HuskRange){0, 1} : range,
                          .env = env,
                          .ordinal = env->n_read++,
                          .place = husk_place_here()});
}

/* ---- What a decided condition teaches ---- */

/* The younger of two symbols gives way, and one that depends on data gives way to a size. */
static void unify(HuskSize a, HuskSize b)
{
    HuskExpression *sides[2] = {husk_is_symbolic(a) ? husk_expression(a) : NULL,
                                husk_is_symbolic(b) ? husk_expression(b) : NULL};

    for (int i = 0; i < 2; i++) {
        if (sides[i] && (sides[i]->operation != HUSK_SYMBOL || sides[i]->is_replaced ||
                         sides[i]->hint.dtype != HUSK_INT64))
            return;
    }

    int yielding = !sides[0]                                  ? 1
                   : !sides[1]                                ? 0
                   : sides[0]->has_hint != sides[1]->has_hint ? sides[0]->has_hint
                                                              : b > a;
    HuskExpression *gone = sides[yielding], *kept = sides[!yielding];
    if (!gone || (kept && kept->env != gone->env))
        return;
    if (kept)
        kept->range = (HuskRange){husk_size_max(kept->range.least, gone->range.least),
                                  husk_size_min(kept->range.most, gone->range.most)};
    gone->is_replaced = true;
    gone->replacement = yielding ? a : b;
}

static void narrow(HuskOperation relation, HuskSize a, HuskSize b)
{
    HuskSize variable;
    int64_t bound;
    int sign;

    husk_isolate(a, b, &variable, &bound, &sign);
    if (!husk_is_symbolic(variable))
        return;

    HuskRange *range = &husk_expression(variable)->range;
    if (relation == HUSK_NE) {
        range->least += range->least == bound;
        range->most -= range->most == bound;
        return;
    }
    if (relation == HUSK_EQ || sign > 0)
        range->most = husk_size_min(range->most, bound - (relation == HUSK_LT));
    if (relation == HUSK_EQ || sign < 0)
        range->least = husk_size_max(range->least, bound + (relation == HUSK_LT));
    if (relation == HUSK_EQ)
        unify(husk_simplified(a), husk_simplified(b));
}

static void learn_one(HuskSize condition)
{
    HuskSize opposite = husk_negation(condition);
    HuskExpression *expression = husk_expression(condition);
    HuskSize a = expression->operands[0], b = expression->operands[1];

    if (husk_is_symbolic(opposite))
        husk_expression(opposite)->range = (HuskRange){0, 0};
    expression->range = (HuskRange){1, 1};
    if (husk_is_relation(expression->operation) && husk_dtype_of_size(a) != HUSK_FLOAT64 &&
        husk_dtype_of_size(b) != HUSK_FLOAT64)
        narrow(expression->operation, a, b);
}

/* `a & b & c` leans to the left. */
static void learn(HuskSize condition)
{
    for (;; condition = husk_expression(condition)->operands[0]) {
        learn_one(condition);
        if (husk_expression(condition)->operation != HUSK_AND)
            return;
        learn_one(husk_expression(condition)->operands[1]);
    }
}

void husk_observe_guard(HuskSize condition, const char *outcome)
{
    char facts[2 * sizeof(HuskWords)];

    if (!husk_observed())
        return;
    snprintf(facts, sizeof facts, "{\"condition\":\"%s\",\"outcome\":\"%s\"}",
             husk_show_size(condition).text, outcome);
    husk_observe_facts("guard", facts);
}

static void remember(HuskShapeEnv *env, HuskGuard guard)
{
    if (env->n_guards == env->capacity) {
        int capacity = 2 * env->capacity + 4;
        HuskGuard *guards = realloc(env->guards, (size_t)capacity * sizeof *guards);

        if (!guards) {
            husk_error_raise(HUSK_ERROR_MEMORY, "there is no memory for another guard");
            return;
        }
        env->guards = guards;
        env->capacity = capacity;
    }
    env->guards[env->n_guards++] = guard;
}

static void assume(HuskSize condition)
{
    HuskShapeEnv *env = husk_is_symbolic(condition) ? husk_expression(condition)->env : NULL;
    HuskGuard guard = {condition, env ? husk_place_here() : NULL};

    if (!env || husk_thread.failed)
        return;
    remember(env, guard);
    husk_observe_guard(condition, "assumed");
    if (!env->capture || husk_capture_guard(env->capture, guard))
        learn(condition);
}

/* ---- Deciding ---- */

static bool refuse_undecided(HuskSize size, const char *question)
{
    HuskSize symbol = husk_expression(size)->data_symbol;
    HuskPlace *read_at = husk_expression(symbol)->place;

    if (husk_is_ragged(symbol)) {
        return husk_fail(
            HUSK_ERROR_RUNTIME, HUSK_DATA_DEPENDENT,
            "%s %s is needed, but the ragged size %s stands for the lengths of all the "
            "rows of a jagged tensor. Use its offsets(), values() or unbind()",
            question, husk_show_size(size).text, husk_show_size(symbol).text);
    }
    for (HuskEnclosure *around = husk_thread.enclosure; around && around->fakes;
         around = around->outer)
        around->wanted_values = true;
    husk_error_format_as("GuardOnDataDependentSymNode", HUSK_DATA_DEPENDENT, NULL,
                         "%s %s is needed, but that depends on data, which a traced tensor does "
                         "not have. State what "
                         "you know with torch._check, or use torch.cond or torch.where%s%s",
                         question, husk_show_size(size).text,
                         husk_show_place("it", "is needed", husk_place_here()).text,
                         husk_show_place(husk_show_size(symbol).text, "was read", read_at).text);
    return false;
}

/* Simplifies @condition again, with all that has been learnt since it was made. */
static HuskSize afresh(HuskSize condition)
{
    if (!husk_is_symbolic(condition))
        return condition != 0;

    const HuskExpression *expression = husk_expression(condition);
    if (expression->hint.dtype != HUSK_BOOL)
        return husk_symbolic(HUSK_NE, condition, 0);
    if (expression->range.least == expression->range.most)
        return expression->range.least;
    if (expression->operation == HUSK_SYMBOL)
        return condition;
    return husk_symbolic(expression->operation, expression->operands[0], expression->operands[1]);
}

static bool decide(HuskSize condition, bool trusts)
{
    HuskKnown hint;

    condition = afresh(condition);
    if (!husk_is_symbolic(condition))
        return condition;
    if (!husk_hint_of(condition, &hint)) {
        if (!trusts || !husk_expression(condition)->env)
            return refuse_undecided(condition, "the truth of");
        hint.integer = true;
    }
    assume(hint.integer ? condition : husk_negation(condition));
    return hint.integer;
}

bool husk_guard(HuskSize condition)
{
    return decide(condition, false);
}

bool husk_expect(HuskSize condition)
{
    return decide(condition, true);
}

HuskKnown husk_specialize(HuskSize size)
{
    HuskKnown hint;
    HuskRange range;

    size = husk_simplified(size);
    range = husk_range_of(size, false);
    if (!husk_hint_of(size, &hint) && range.least == range.most)
        hint.integer = range.least;
    else if (!husk_hint_of(size, &hint))
        refuse_undecided(size, "the value of");
    else if (hint.dtype == HUSK_BOOL)
        husk_guard(size);
    else
        assume(
            husk_symbolic(HUSK_EQ, size,
                          hint.dtype == HUSK_INT64 ? hint.integer : husk_real_constant(hint.real)));
    return hint;
}

/* ---- The questions of size.h ---- */

HuskSize husk_symbolic_fix(HuskSize size)
{
    return husk_specialize(size).integer;
}

HuskSize husk_symbolic_wrap(HuskSize index, HuskSize size)
{
    HuskSize is_negative = husk_symbolic(HUSK_LT, index, 0);
    HuskKnown hint;

    if (husk_hint_of(is_negative, &hint))
        is_negative = husk_guard(is_negative);
    return husk_size_add(index, husk_size_mul(is_negative, size));
}

bool husk_symbolic_holds(HuskOperation relation, HuskSize a, HuskSize b, HuskAsking asking)
{
    HuskSize condition = husk_symbolic(relation, a, b);
    HuskKnown hint;

    if (!husk_is_symbolic(condition) || asking == HUSK_ASKING_IF_SURE)
        return condition == 1;
    if (asking == HUSK_ASKING_IF_EQUAL) {
        bool is_edge = a == 0 || a == 1 || b == 0 || b == 1;

        if (husk_hint_of(condition, &hint) ? !hint.integer : is_edge)
            return false;
    }
    return decide(condition, asking != HUSK_ASKING_STRICTLY);
}

/* "min(1, s0)" would follow most slices around, so what holds for all usual sizes is guarded. */
HuskSize husk_symbolic_extreme(HuskOperation operation, HuskSize a, HuskSize b)
{
    HuskRange gap;

    if (a == INT64_MAX || b == INT64_MAX)
        return (a == INT64_MAX) == (operation == HUSK_MAX) ? a : b;
    gap = husk_range_of(husk_symbolic(HUSK_SUB, a, b), true);
    if (gap.most <= 0 && husk_expect(husk_symbolic(HUSK_LE, a, b)))
        return operation == HUSK_MIN ? a : b;
    if (gap.least >= 0 && husk_expect(husk_symbolic(HUSK_LE, b, a)))
        return operation == HUSK_MIN ? b : a;
    return husk_symbolic(operation, a, b);
}

bool husk_symbolic_lists_eq(HuskInts a, HuskInts b)
{
    /* No guard is made unless the answer is yes. */
    for (int i = 0; i < a.count; i++) {
        HuskKnown hints[2];
        bool are_known = husk_hint_of(a.items[i], &hints[0]);

        are_known &= husk_hint_of(b.items[i], &hints[1]);
        if (are_known && hints[0].integer != hints[1].integer)
            return false;
    }
    for (int i = 0; i < a.count; i++) {
        if (!husk_size_eq(a.items[i], b.items[i]))
            return false;
    }
    return true;
}
