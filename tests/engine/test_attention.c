#include <math.h>
#include <stdlib.h>

#include "engine/kernels/parallel.h"
#include "engine/kernels/pointwise.h"
#include "tests/engine/fixture.h"

TestSuite(attention, .fini = expect_nothing_left);

#define FUNCTION(function, closure) (&(HuskFunction){function, closure, #function, NULL})

enum {
    N_TRIALS = 36,
    N_OFFSETS = 5,
};

typedef struct {
    int64_t batches, heads, key_heads, queries, keys, width, value_width, window;
} Sizes;

typedef struct {
    Sizes sizes;
    HuskBlockMask mask;
    HuskTensor *table; /* [head, offset] */
    HuskTensor *output_seed, *lse_seed;
} Trial;

/* 2 tanh(score / 2) + table[head, |query - key| mod N_OFFSETS] */
static bool capped_with_bias(HuskTensors in, HuskReturn *result, void *table)
{
    HuskTensor *distance = husk_abs(husk_sub(in.items[3], in.items[4]));
    HuskTensor *offset = husk_remainder(distance, husk_integer(N_OFFSETS));
    HuskTensor *bias = husk_index_select(husk_index_select(table, 0, in.items[2]), 1, offset);
    HuskTensor *capped = husk_mul(husk_tanh(husk_div(in.items[0], husk_number(2))), husk_number(2));

    result->outputs =
        husk_tensors_copy(HUSK_TENSORS(husk_add(capped, husk_reshape(bias, HUSK_NO_INTS))));
    return !husk_error_pending();
}

static bool is_near(HuskTensors in, HuskReturn *result, void *window)
{
    HuskTensor *distance = husk_abs(husk_sub(in.items[2], in.items[3]));
    HuskTensor *reach = husk_add(in.items[0], husk_integer(*(const int64_t *)window));

    result->outputs = husk_tensors_copy(HUSK_TENSORS(husk_lt(distance, reach)));
    return !husk_error_pending();
}

static bool attend(HuskTensors in, HuskReturn *result, void *context)
{
    const Trial *trial = context;
    HuskAttentionOptions options = {FUNCTION(capped_with_bias, in.items[3]), &trial->mask,
                                    &(double){0.3}, true};
    HuskAttentionResult attended;

    husk_flex_attention(in.items[0], in.items[1], in.items[2], &options, &attended);
    result->outputs = husk_tensors_copy(HUSK_TENSORS(attended.output, attended.lse));
    return !husk_error_pending();
}

/* ---- The same by loops ---- */

typedef struct {
    const double *q, *k, *v, *table, *seed;
    double *out, *dq, *dk, *dv, *dtable;
} Row;

static double dot(const double *a, const double *b, int64_t count)
{
    double sum = 0;

    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_scaled(double *sum, double factor, const double *terms, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        sum[i] += factor * terms[i];
}

static void loop_over_keys(const Sizes *n, Row row, int64_t batch, int64_t query, double lse_seed)
{
    double *caps = calloc((size_t)n->keys, sizeof *caps), *p = calloc((size_t)n->keys, sizeof *p);
    double total = 0;

    for (int64_t j = 0; j < n->keys; j++) {
        caps[j] = tanh(0.3 * dot(row.q, row.k + j * n->width, n->width) / 2);
        if (labs(query - j) < n->window + batch)
            total += p[j] = exp(2 * caps[j] + row.table[labs(query - j) % N_OFFSETS]);
    }
    for (int64_t j = 0; total > 0 && j < n->keys; j++)
        add_scaled(row.out, p[j] /= total, row.v + j * n->value_width, n->value_width);
    for (int64_t j = 0; j < n->keys; j++) {
        double slope = p[j] * (dot(row.seed, row.v + j * n->value_width, n->value_width) -
                               dot(row.seed, row.out, n->value_width) + lse_seed);
        double by_product = slope * (1 - caps[j] * caps[j]) * 0.3;

        row.dtable[labs(query - j) % N_OFFSETS] += slope;
        add_scaled(row.dq, by_product, row.k + j * n->width, n->width);
        add_scaled(row.dk + j * n->width, by_product, row.q, n->width);
        add_scaled(row.dv + j * n->value_width, p[j], row.seed, n->value_width);
    }
    free(caps);
    free(p);
}

/* @expected are the output and then the four gradients, all zero at first. */
static void loop_over_queries(const Trial *trial, HuskTensor *const *in, HuskTensor **expected)
{
    const Sizes *n = &trial->sizes;
    const double *q = elements_of(in[0]), *k = elements_of(in[1]), *v = elements_of(in[2]);
    const double *table = elements_of(in[3]), *seed = elements_of(trial->output_seed);
    const double *lse_seed = elements_of(trial->lse_seed);

    for (int64_t i = 0; i < n->batches * n->heads * n->queries; i++) {
        int64_t head = i / n->queries;
        int64_t key = head / (n->heads / n->key_heads) * n->keys;
        int64_t at[] = {i * n->value_width, i * n->width, key * n->width, key * n->value_width,
                        head % n->heads * N_OFFSETS};
        double *sums[5];

        for (int j = 0; j < 5; j++)
            sums[j] = (double *)husk_data(expected[j]) + at[j];
        loop_over_keys(n,
                       (Row){q + at[1], k + at[2], v + at[3], table + at[4], seed + at[0], sums[0],
                             sums[1], sums[2], sums[3], sums[4]},
                       head / n->heads, i % n->queries, lse_seed[i]);
    }
}

/* ---- Trials ---- */

static int64_t between(int64_t least, int64_t most)
{
    return (int64_t)husk_tensor_item(husk_randint(least, most + 1, HUSK_NO_INTS, HUSK_INT64));
}

/* Fills in @trial and @in, and gives the output and then the four gradients. */
static void run_trial(Trial *trial, HuskDType dtype, HuskTensor **in, HuskTensor **found)
{
    const Sizes *n = &trial->sizes;
    HuskTensors gradients;
    HuskResult result;

    in[0] = husk_randn(HUSK_INTS(n->batches, n->heads, n->width, n->queries), dtype);
    in[0] = husk_transpose(in[0], 2, 3);
    in[1] = husk_randn(HUSK_INTS(n->batches, n->key_heads, n->keys, n->width), dtype);
    in[2] = husk_randn(HUSK_INTS(n->batches, n->key_heads, n->keys, n->value_width), dtype);
    in[3] = husk_randn(HUSK_INTS(n->heads, N_OFFSETS), dtype);
    trial->output_seed =
        husk_randn(HUSK_INTS(n->batches, n->heads, n->queries, n->value_width), dtype);
    trial->lse_seed = husk_randn(HUSK_INTS(n->batches, n->heads, n->queries), dtype);
    trial->mask.mask_mod = FUNCTION(is_near, &trial->sizes.window);
    husk_create_block_mask(&trial->mask, HUSK_INTS(n->batches, 1, n->queries, n->keys));

    HuskPullback *pullback =
        husk_vjp_with(FUNCTION(attend, trial), (HuskTensors){in, 4}, NULL, &result);
    if (pullback && husk_pullback_apply(pullback, HUSK_TENSORS(trial->output_seed, trial->lse_seed),
                                        &gradients)) {
        for (int i = 0; i < 5; i++)
            found[i] = i == 0 ? result.values.items[0] : gradients.items[i - 1];
    }
    husk_pullback_free(pullback);
}

static void check_trial(int number)
{
    HUSK_SCOPE(scope);
    HuskDType dtype = number % 2 ? HUSK_FLOAT32 : HUSK_FLOAT64;
    Trial trial = {.sizes = {.batches = between(1, 2), .key_heads = between(1, 2)}};
    Sizes *n = &trial.sizes;
    HuskTensor *in[4], *found[5] = {0}, *expected[5];
    int64_t *drawn[] = {&n->heads, &n->queries,     &n->keys,   &trial.mask.query_block,
                        &n->width, &n->value_width, &n->window, &trial.mask.key_block};
    const int64_t most[] = {2, 150, 300, 70, 40, 40, 200, 140};

    for (int i = 0; i < 8; i++)
        *drawn[i] = between(1, most[i]);
    n->heads *= n->key_heads;
    husk_limit_isa(number % 3);
    husk_set_thread_limit(number % 5 + 1);
    run_trial(&trial, dtype, in, found);
    cr_assert_not_null(found[0], "%s", husk_error_message());
    for (int i = 0; i < 5; i++)
        expected[i] = husk_zeros(husk_sizes_of(found[i]), HUSK_FLOAT64);
    loop_over_queries(&trial, in, expected);
    for (int i = 0; i < 5; i++) {
        cr_expect(are_close(husk_to(found[i], HUSK_FLOAT64), expected[i],
                            dtype == HUSK_FLOAT32 ? 1e-4 : 1e-11),
                  "result %d of trial %d is wrong", i, number);
    }
}

Test(attention, agrees_with_loops_on_every_processor_and_any_number_of_threads)
{
    husk_manual_seed(0);
    for (int number = 0; number < N_TRIALS; number++)
        check_trial(number);
}

static void run_small_trial(void)
{
    HUSK_SCOPE(scope);
    Trial trial = {{1, 2, 1, 3, 4, 2, 2, 2}, {.query_block = 2, .key_block = 2}, NULL, NULL, NULL};
    HuskTensor *in[4], *found[5];

    run_trial(&trial, HUSK_FLOAT64, in, found);
}

Test(attention, reports_each_allocation_that_fails)
{
    fail_each_allocation_of(run_small_trial);
}

Test(attention, raises_a_bad_index_that_another_thread_has_met)
{
    HUSK_SCOPE(scope);
    HuskTensor *x = husk_ones(HUSK_INTS(1, 4, 256, 16), HUSK_FLOAT32);
    HuskTensor *too_short = husk_ones(HUSK_INTS(3, N_OFFSETS), HUSK_FLOAT32);
    HuskAttentionOptions options = {.score_mod = FUNCTION(capped_with_bias, too_short)};
    HuskAttentionResult result;

    husk_set_thread_limit(4);
    cr_expect_not(husk_flex_attention(x, x, x, &options, &result));
    expect_error(HUSK_ERROR_INDEX, "index 3 is out of range for a dimension of size 3");
}

Test(attention, lets_the_blocks_overrule_the_mask_mod)
{
    HUSK_SCOPE(scope);
    int32_t states[] = {HUSK_BLOCK_EMPTY, HUSK_BLOCK_PARTIAL, HUSK_BLOCK_FULL};
    HuskBlockMask mask = {FUNCTION(is_near, &(int64_t){3}),
                          husk_tensor_new(HUSK_INT32, HUSK_INTS(1, 1, 1, 3), states), 1, 2};
    HuskTensor *keys = husk_zeros(HUSK_INTS(1, 1, 6, 1), HUSK_FLOAT64);
    HuskTensor *values = husk_reshape(VECTOR(1, 2, 3, 4, 30, 300), HUSK_INTS(1, 1, 6, 1));
    HuskAttentionResult result;

    husk_flex_attention(husk_narrow(keys, 2, 0, 1), keys, values,
                        &(HuskAttentionOptions){.block_mask = &mask}, &result);
    expect_tensor(husk_flatten(result.output, 0, -1), VECTOR(111));
    expect_tensor(husk_flatten(result.lse, 0, -1), VECTOR(log(3)));
    expect_tensor(husk_flatten(result.max_scores, 0, -1), VECTOR(0));
}
