/* Symbolic sizes, fake tensors and jagged tensors. */
#include "engine/wrappers/fake.h"
#include "engine/wrappers/jagged.h"
#include "tests/engine/fixture.h"

TestSuite(wrappers, .fini = expect_nothing_left);

enum {
    LONG_SUM = 100000,
    TOO_LARGE = 1000000,
    SPELLING_BYTES = 80
};

static const HuskCaptureOptions symbolic = {.symbolic = true};
static const HuskSize no_lengths[2] = {HUSK_NO_LENGTH, HUSK_NO_LENGTH};

static const char *spelled(HuskSize size)
{
    static char text[SPELLING_BYTES];

    husk_spell_size(size, text, sizeof text);
    return text;
}

static bool give(HuskReturn *result, HuskTensor *output)
{
    result->outputs = husk_tensors_copy(HUSK_TENSORS(output));
    return !husk_error_pending();
}

static HuskTensor *run(HuskGraph *graph, HuskTensor *x)
{
    HuskTensors outputs;

    return husk_graph_run(graph, HUSK_TENSORS(x), &outputs) ? outputs.items[0] : NULL;
}

Test(wrappers, equal_polynomials_are_one_size_and_need_no_guard)
{
    HuskShapeEnv *env = husk_shape_env_new();
    HuskSize a = husk_size_symbol(env, 6), b = husk_size_symbol(env, 4);
    HuskSize product = husk_size_mul(husk_size_add(a, b), husk_size_sub(a, b));

    cr_expect(husk_size_same(product, husk_size_sub(husk_size_mul(a, a), husk_size_mul(b, b))));
    cr_expect(husk_size_eq(husk_size_div(husk_size_mul(a, b), b), a));
    cr_expect_eq(husk_size_sub(husk_size_add(a, 3), a), 3);
    cr_expect_eq(env->n_guards, 0);
}

Test(wrappers, a_guard_is_made_once_and_answers_what_follows_from_it)
{
    HuskShapeEnv *env = husk_shape_env_new();
    HuskSize a = husk_size_symbol(env, 6);

    cr_expect(husk_size_lt(4, a));
    cr_expect(husk_size_lt(3, a));
    cr_expect_not(husk_size_lt(a, 5));
    cr_assert_eq(env->n_guards, 1);
    cr_expect_str_eq(spelled(env->guards[0].condition), "s0 > 4");
}

Test(wrappers, data_decides_nothing_until_it_is_checked)
{
    HUSK_SCOPE(scope);
    HuskSize read = husk_data_symbol(husk_shape_env_new(), HUSK_INT64, HUSK_ANY_INTEGER);

    husk_size_lt(0, read);
    expect_error(HUSK_ERROR_RUNTIME, "depends on data");
    cr_expect(husk_expect(husk_symbolic(HUSK_LT, 2, read)));
    cr_expect(husk_size_lt(0, read));
}

Test(wrappers, a_long_sum_is_built_and_spelled_without_recursion, .timeout = 60)
{
    HuskShapeEnv *env = husk_shape_env_new();
    HuskSize sum = 0;
    HuskKnown hint;

    for (int i = 0; i < LONG_SUM; i++)
        sum = husk_size_add(sum, husk_size_symbol(env, 3));
    cr_assert(husk_hint_of(sum, &hint));
    cr_expect_eq(hint.integer, 3 * LONG_SUM);
    cr_expect(strstr(spelled(sum), "..."));
}

static bool sum_pairs(HuskTensors inputs, HuskReturn *result, void *context)
{
    return give(result,
                husk_sum(husk_view(inputs.items[0], HUSK_INTS(-1, 2)), HUSK_INTS(1), false));
}

static HuskGraph *capture_pairs(void)
{
    return husk_capture(&(HuskFunction){sum_pairs, NULL, "pairs", NULL},
                        HUSK_TENSORS(VECTOR(0, 0, 0, 0)), &symbolic);
}

Test(wrappers, a_symbolic_graph_takes_the_sizes_that_pass_its_guards)
{
    HUSK_SCOPE(scope);
    HuskGraph *graph = capture_pairs();

    expect_tensor(run(graph, VECTOR(1, 2, 3, 4, 5, 6)), VECTOR(3, 7, 11));
    cr_expect_null(run(graph, VECTOR(1, 2, 3, 4, 5)));
    expect_error(HUSK_ERROR_RUNTIME, "guard");
    husk_graph_free(graph);
}

Test(wrappers, a_real_tensor_has_one_fake_of_any_size_in_a_mode)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_FAKE_MODE;
    HuskFakeMode *mode = husk_fake_mode_new(false, NULL);
    HuskTensor *real = husk_expand(VECTOR(1), HUSK_INTS(TOO_LARGE, TOO_LARGE));
    HuskTensor *fake = husk_fake_from(mode, real, false);

    cr_expect_eq(husk_fake_from(mode, real, false), fake);
    husk_thread.fake_mode = mode;
    cr_expect_eq(husk_numel(husk_matmul(fake, fake)), (int64_t)TOO_LARGE * TOO_LARGE);
    cr_expect_null(husk_add(fake, real));
    expect_error(HUSK_ERROR_RUNTIME, "fake");
    husk_fake_mode_free(mode);
}

/* Rows of two, no and three elements. */
static HuskTensor *rows_of(HuskTensor *values)
{
    return husk_jagged_new(
        values, husk_tensor_new(HUSK_INT64, HUSK_INTS(4), (int64_t[]){0, 2, 2, 5}), 1, no_lengths);
}

static bool squared_row_sums(HuskTensors inputs, HuskReturn *result, void *context)
{
    HuskTensor *sums = husk_sum(rows_of(inputs.items[0]), HUSK_INTS(1), false);

    return give(result, total(husk_mul(sums, sums)));
}

static HuskTensor *gradient_of_rows(void)
{
    HuskResult result;

    return husk_jacrev_with(&(HuskFunction){squared_row_sums, NULL, NULL, NULL},
                            HUSK_TENSORS(VECTOR(1, 2, 3, 4, 5)), NULL, &result)
               ? result.derivatives.items[0]
               : NULL;
}

Test(wrappers, jagged_rows_are_padded_summed_and_differentiated_at_their_own_lengths)
{
    HUSK_SCOPE(scope);
    HuskTensor *rows = rows_of(VECTOR(1, 2, 3, 4, 5));

    expect_tensor(husk_jagged_to_padded(husk_neg(rows), husk_number(9), HUSK_INTS(3, 3)),
                  MATRIX(3, -1, -2, 9, 9, 9, 9, -3, -4, -5));
    expect_tensor(husk_sum(rows, HUSK_INTS(1), false), VECTOR(3, 0, 12));
    expect_tensor(gradient_of_rows(), VECTOR(6, 6, 24, 24, 24));
    cr_expect_null(husk_add(rows, rows_of(VECTOR(1, 2, 3, 4, 5))));
    expect_error(HUSK_ERROR_RUNTIME, "ragged sizes");
}

static void use_wrappers(void)
{
    HuskGraph *graph = capture_pairs();

    if (graph)
        run(graph, VECTOR(1, 2, 3, 4, 5, 6));
    husk_graph_free(graph);
    gradient_of_rows();
}

Test(wrappers, report_each_allocation_that_fails)
{
    fail_each_allocation_of(use_wrappers);
}
