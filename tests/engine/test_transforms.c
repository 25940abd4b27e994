#include <math.h>
#include <pthread.h>

#include "tests/engine/fixture.h"

TestSuite(transforms, .fini = expect_nothing_left);

static HuskTensor *x_sin_x(HuskTensor *x)
{
    return husk_mul(x, husk_sin(x));
}

static HuskTensor *slope_of_x_sin_x(HuskTensor *x)
{
    return husk_grad(x_sin_x, x);
}

Test(transforms, grad_follows_the_product_rule)
{
    HUSK_SCOPE(scope);

    expect_tensor(slope_of_x_sin_x(husk_scalar(0.5)), husk_scalar(sin(0.5) + 0.5 * cos(0.5)));
}

Test(transforms, vmap_of_grad_gives_a_slope_for_each_lane)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_vmap(slope_of_x_sin_x, VECTOR(0, 2)), VECTOR(0, sin(2) + 2 * cos(2)));
}

/* (x0 x1, x1 x1, x0) */
static HuskTensor *products(HuskTensor *x)
{
    HuskTensor *first = husk_slice(x, 0, 0, 1, 1);

    return husk_cat(HUSK_TENSORS(husk_mul(x, husk_select(x, 0, 1)), first), 0);
}

Test(transforms, both_modes_give_the_jacobian)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_jacrev(products, VECTOR(2, 3)), MATRIX(3, 3, 2, 0, 6, 1, 0));
    expect_tensor(husk_jacfwd(products, VECTOR(2, 3)), MATRIX(3, 3, 2, 0, 6, 1, 0));
    expect_tensor(husk_jvp(products, VECTOR(2, 3), VECTOR(1, 10)), VECTOR(23, 60, 1));
}

static HuskTensor *sum_of_products(HuskTensor *x)
{
    return total(products(x));
}

Test(transforms, hessian_gives_the_second_derivatives)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_hessian(sum_of_products, VECTOR(2, 3)), MATRIX(2, 0, 1, 1, 2));
}

static HuskTensor *outer_x;

static HuskTensor *plus_outer_x(HuskTensor *y)
{
    return husk_add(outer_x, y);
}

static HuskTensor *x_times_inner_slope(HuskTensor *x)
{
    outer_x = x;
    return husk_mul(x, husk_jvp(plus_outer_x, husk_scalar(1), husk_scalar(1)));
}

/* d/dx [x * d/dy (x + y)] is 1. Confusing the two perturbations gives 2. */
Test(transforms, nested_levels_keep_their_perturbations_apart)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_jvp(x_times_inner_slope, husk_scalar(1), husk_scalar(1)), husk_scalar(1));
    expect_tensor(husk_grad(x_times_inner_slope, husk_scalar(1)), husk_scalar(1));
}

static int levels_to_go;

static HuskTensor *nest(HuskTensor *x)
{
    if (levels_to_go-- == 0)
        return husk_sin(x);
    return husk_squeeze(husk_vmap(nest, husk_unsqueeze(x, 0)), HUSK_INTS(0));
}

Test(transforms, nest_up_to_the_limit_and_no_further)
{
    HUSK_SCOPE(scope);

    levels_to_go = HUSK_MAX_LEVELS;
    expect_tensor(nest(husk_scalar(1)), husk_scalar(sin(1)));
    levels_to_go = HUSK_MAX_LEVELS + 1;
    cr_expect_null(nest(husk_scalar(1)));
    expect_error(HUSK_ERROR_RUNTIME, "at most 64");
}

enum {
    LONG_TAPE = 300000
};

static HuskTensor *add_to_itself_often(HuskTensor *x)
{
    HuskTensor *sum = x;

    for (int i = 0; i < LONG_TAPE; i++)
        sum = husk_add(sum, x);
    return sum;
}

Test(transforms, a_long_tape_is_walked_and_freed_without_recursion)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_grad(add_to_itself_often, husk_scalar(1)), husk_scalar(LONG_TAPE + 1));
}

static HuskTensor *inspect_layers(HuskTensor *x)
{
    HuskTensor *batched = husk_debug_unwrap(x, false);

    cr_expect_eq(husk_tensor_wrapper(x), HUSK_TRACKED);
    cr_expect_eq(husk_tensor_level(x), 2);
    cr_expect_eq(husk_tensor_wrapper(batched), HUSK_BATCHED);
    cr_expect_eq(husk_tensor_batch_dim(batched), 0);
    cr_expect_eq(husk_debug_unwrap(x, true), outer_x);
    cr_expect_str_eq(husk_dump_tensor(x), "grad 2(vmap 1 at dim 0(f64[2, 3]))");
    cr_expect_str_eq(husk_dump_stack(), "vmap 1 of size 2, grad 2");
    return total(x);
}

static HuskTensor *grad_of_inspection(HuskTensor *x)
{
    return husk_grad(inspect_layers, x);
}

Test(transforms, wrappers_and_the_stack_can_be_inspected)
{
    HUSK_SCOPE(scope);

    outer_x = MATRIX(2, 1, 2, 3, 4, 5, 6);
    expect_tensor(husk_vmap(grad_of_inspection, outer_x), MATRIX(2, 1, 1, 1, 1, 1, 1));
}

static HuskTensor *escaped;

static HuskTensor *let_escape(HuskTensor *x)
{
    escaped = husk_tensor_ref(x);
    return total(x);
}

static HuskTensor *add_escaped(HuskTensor *x)
{
    return husk_add(x, escaped);
}

Test(transforms, a_dead_grad_wrapper_is_seen_through)
{
    HUSK_SCOPE(scope);

    husk_grad(let_escape, VECTOR(1, 2));
    cr_expect(husk_tensor_is_dead(escaped));
    expect_tensor(husk_neg(escaped), VECTOR(-1, -2));
    cr_expect_eq(husk_tensor_wrapper(husk_neg(escaped)), HUSK_PLAIN);
    husk_tensor_unref(escaped);
}

Test(transforms, a_tensor_that_escaped_a_vmap_is_refused_even_under_one_of_the_same_number)
{
    HUSK_SCOPE(scope);

    husk_vmap(let_escape, VECTOR(1, 2));
    cr_expect_null(husk_vmap(add_escaped, VECTOR(3, 4)));
    expect_error(HUSK_ERROR_RUNTIME, "vmap level 1, which has ended");
    husk_tensor_unref(escaped);
}

static HuskTensor *branch_on_value(HuskTensor *x)
{
    return husk_tensor_item(x) > 0 ? x : husk_neg(x);
}

Test(transforms, values_can_be_read_under_grad_but_not_under_vmap)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_grad(branch_on_value, husk_scalar(-2)), husk_scalar(-1));
    cr_expect_null(husk_vmap(branch_on_value, VECTOR(1, -1)));
    expect_error(HUSK_ERROR_RUNTIME, "each lane has its own");
}

static HuskTensor *mismatch(HuskTensor *x)
{
    return husk_add(x, VECTOR(1, 2));
}

Test(transforms, errors_speak_of_the_shapes_in_one_lane_and_the_first_sticks)
{
    HUSK_SCOPE(scope);

    cr_expect_null(husk_grad(husk_sin, husk_vmap(mismatch, MATRIX(2, 1, 2, 3, 4, 5, 6))));
    expect_error(HUSK_ERROR_RUNTIME, "[3] and [2]");
}

static void *differentiate_often(void *slope)
{
    for (int i = 0; i < 2000; i++) {
        HUSK_SCOPE(scope);

        *(double *)slope += husk_tensor_item(husk_grad(husk_square, outer_x));
    }
    return NULL;
}

Test(transforms, each_thread_has_a_stack_of_its_own)
{
    HUSK_SCOPE(scope);
    double slopes[2] = {0};
    pthread_t other;

    outer_x = husk_scalar(3);
    cr_assert_eq(pthread_create(&other, NULL, differentiate_often, &slopes[1]), 0);
    differentiate_often(&slopes[0]);
    pthread_join(other, NULL);
    cr_expect_eq(slopes[0], 2000 * 6);
    cr_expect_eq(slopes[1], 2000 * 6);
}
