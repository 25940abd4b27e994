#include "tests/engine/fixture.h"

TestSuite(writes, .fini = expect_nothing_left);

/* (x0, x1 * x0), read through a view that was taken before the write. */
static HuskTensor *scale_second(HuskTensor *x)
{
    HuskTensor *copy = husk_clone(x);
    HuskTensor *early = husk_view(copy, HUSK_INTS(1, 2));
    HuskTensor *factor = husk_select(x, 0, 0);

    husk_mul_(husk_slice(copy, 0, 1, 2, 1), factor);
    return husk_select(early, 0, 0);
}

static HuskTensor *functional_scale_second(HuskTensor *x)
{
    return husk_functionalize(scale_second, x);
}

static HuskTensor *jacobian(HuskTensor *x)
{
    return husk_jacrev(scale_second, x);
}

Test(writes, reach_other_views_and_their_derivatives)
{
    HUSK_SCOPE(scope);
    const HuskUnary forms[] = {scale_second, functional_scale_second};

    for (int i = 0; i < 2; i++) {
        expect_tensor(husk_vmap(forms[i], MATRIX(2, 2, 3, 4, 5)), MATRIX(2, 2, 6, 4, 20));
        expect_tensor(husk_jacrev(forms[i], VECTOR(2, 3)), MATRIX(2, 1, 0, 3, 2));
        expect_tensor(husk_jacfwd(forms[i], VECTOR(2, 3)), MATRIX(2, 1, 0, 3, 2));
    }
    expect_tensor(husk_functionalize(jacobian, VECTOR(2, 3)), MATRIX(2, 1, 0, 3, 2));
}

static void write_under_every_transform(void)
{
    husk_functionalize(jacobian, VECTOR(2, 3));
    husk_hessian(functional_scale_second, VECTOR(2, 3));
}

Test(writes, report_each_allocation_that_fails)
{
    fail_each_allocation_of(write_under_every_transform);
}

static HuskTensor *write_one_copy(HuskTensor *x)
{
    HuskTensor *copies = husk_expand(husk_clone(x), HUSK_INTS(2, 1));

    husk_mul_(husk_select(copies, 0, 1), husk_number(3));
    return total(copies);
}

Test(writes, through_one_copy_of_an_expanded_element_change_the_others)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_grad(write_one_copy, VECTOR(1)), VECTOR(6));
    expect_tensor(husk_jvp(write_one_copy, VECTOR(1), VECTOR(1)), husk_scalar(6));
    expect_tensor(husk_functionalize(write_one_copy, VECTOR(1)), husk_scalar(6));
}

static HuskTensor *outside;

static HuskTensor *double_input(HuskTensor *x)
{
    husk_mul_(x, husk_number(2));
    expect_tensor(outside, VECTOR(1, 2));
    return x;
}

Test(writes, to_an_input_of_functionalize_arrive_at_the_end)
{
    HUSK_SCOPE(scope);

    outside = VECTOR(1, 2);
    husk_functionalize(double_input, outside);
    expect_tensor(outside, VECTOR(2, 4));
}

static HuskTensor *add_to_outside(HuskTensor *x)
{
    return total(husk_add_(outside, x));
}

static HuskTensor *spoil_saved(HuskTensor *x)
{
    return total(husk_add_(husk_exp(x), husk_number(1)));
}

Test(writes, that_a_transform_cannot_follow_are_refused_and_change_nothing)
{
    HUSK_SCOPE(scope);

    outside = VECTOR(1, 2);
    husk_vmap(add_to_outside, VECTOR(3, 4));
    expect_error(HUSK_ERROR_RUNTIME, "add_ writes vmap 1 at dim 0(f64[2]), which vmap level 1");
    husk_grad(add_to_outside, VECTOR(3, 4));
    expect_error(HUSK_ERROR_RUNTIME,
                 "add_ writes to f64[2], which comes from outside grad level 1");
    expect_tensor(outside, VECTOR(1, 2));
    husk_grad(spoil_saved, VECTOR(3, 4));
    expect_error(HUSK_ERROR_RUNTIME, "exp in grad level 1 needs the tensor f64[2], which has been");
}

enum {
    LONG_CHAIN = 100000
};

static HuskTensor *write_down_a_long_chain(HuskTensor *x)
{
    HuskTensor *base = husk_clone(x);
    HuskTensor *view = base;

    for (int i = 0; i < LONG_CHAIN; i++)
        view = husk_view(view, HUSK_INTS(1));
    husk_mul_(view, husk_number(2));
    return total(husk_add(base, view));
}

Test(writes, follow_a_long_chain_of_views_without_recursion)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_grad(write_down_a_long_chain, VECTOR(1)), VECTOR(4));
}

static void count_release(void *count)
{
    ++*(int *)count;
}

Test(writes, reach_borrowed_memory_which_is_released_once)
{
    double elements[] = {1, 2, 3};
    int releases = 0;
    HuskScope scope = husk_scope_open();

    husk_fill_(husk_tensor_borrow(HUSK_FLOAT64, HUSK_INTS(2), (int64_t[]){2}, elements,
                                  count_release, &releases),
               husk_number(7));
    husk_scope_close(&scope);
    cr_expect_arr_eq(elements, ((double[]){7, 2, 7}), sizeof elements);
    cr_expect_eq(releases, 1);
}

Test(writes, and_all_other_ops_can_be_called_by_name)
{
    HUSK_SCOPE(scope);
    HuskTensor *x = VECTOR(3, -1, 2);
    HuskTensors results;

    husk_call_named("clamp_", HUSK_ARGS(HUSK_ARG_TENSOR(x), HUSK_ARG_DEFAULT, HUSK_ARG_REAL(2.5)),
                    NULL);
    husk_call_named("topk", HUSK_ARGS(HUSK_ARG_TENSOR(x), HUSK_ARG_INT(2)), &results);
    cr_assert_eq(results.count, 2, "%s", husk_error_message());
    expect_tensor(results.items[0], VECTOR(2.5, 2));
    expect_tensor(results.items[1], VECTOR(0, 2));
    expect_tensor(
        husk_call_named("linalg_det", HUSK_ARGS(HUSK_ARG_TENSOR(MATRIX(2, 1, 2, 3, 4))), NULL),
        husk_scalar(-2));
    expect_tensor(husk_call_named("cat", HUSK_ARGS(HUSK_ARG_TENSORS(x, VECTOR(7))), NULL),
                  VECTOR(2.5, -1, 2, 7));
    expect_tensor(
        husk_call_named("ones", HUSK_ARGS(HUSK_ARG_INTS(2), HUSK_ARG_DTYPE(HUSK_FLOAT64)), NULL),
        VECTOR(1, 1));
    husk_call_named("topk", HUSK_ARGS(HUSK_ARG_TENSOR(x), HUSK_ARG_TEXT("two")), NULL);
    expect_error(HUSK_ERROR_TYPE, "do not fit topk(Tensor self, int k");
    husk_call_named("fft", HUSK_ARGS(HUSK_ARG_TENSOR(x)), NULL);
    expect_error(HUSK_ERROR_VALUE, "no op called 'fft'");
    husk_full(HUSK_INTS(2), x, HUSK_FLOAT64);
    expect_error(HUSK_ERROR_TYPE, "must be a number");
}
