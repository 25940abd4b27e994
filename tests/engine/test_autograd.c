#include <math.h>

#include "tests/engine/fixture.h"

TestSuite(autograd, .fini = expect_nothing_left);

#define EVERY_LEAF ((HuskTensors){0})

static HuskTensor *leaf(HuskTensor *tensor)
{
    return husk_set_requires_grad(tensor, true);
}

static HuskTensor *cube(HuskTensor *x)
{
    return husk_pow(x, husk_integer(3));
}

Test(autograd, adds_up_gradients_and_then_frees_the_graph)
{
    HUSK_SCOPE(scope);
    HuskTensor *w = leaf(VECTOR(1, 2));
    HuskTensors loss = HUSK_TENSORS(total(husk_vmap(cube, w)));

    husk_backward(loss, EVERY_LEAF, &(HuskBackwardOptions){.retain_graph = true});
    husk_backward(loss, EVERY_LEAF, NULL);
    expect_tensor(husk_tensor_grad(w), VECTOR(6, 24));
    husk_backward(loss, EVERY_LEAF, NULL);
    expect_error(HUSK_ERROR_RUNTIME, "retain_graph");
}

static HuskTensor *slope(HuskTensor *y, HuskTensor *x)
{
    HuskBackwardOptions options = {.retain_graph = true, .create_graph = true};
    HuskTensors gradients;

    return husk_autograd_grad(HUSK_TENSORS(y), HUSK_TENSORS(x), &options, &gradients)
               ? gradients.items[0]
               : NULL;
}

Test(autograd, differentiates_its_own_gradients)
{
    HUSK_SCOPE(scope);
    HuskTensor *x = leaf(husk_scalar(0.5));

    expect_tensor(slope(slope(husk_exp(husk_mul(x, x)), x), x), husk_scalar(3 * exp(0.25)));
    cr_expect_null(husk_tensor_grad(x));
}

Test(autograd, leaks_nothing_when_a_tensor_is_written_with_what_was_computed_from_it)
{
    HUSK_SCOPE(scope);
    HuskTensor *y = husk_clone(leaf(VECTOR(1, 2)));

    cr_expect_eq(husk_add_(y, husk_sin(y)), y);
}

static HuskTensor *negate(HuskTensor *gradient, void *calls)
{
    ++*(int *)calls;
    return husk_neg(gradient);
}

Test(autograd, calls_a_hook_once_with_the_whole_gradient)
{
    HUSK_SCOPE(scope);
    HuskTensor *x = leaf(husk_scalar(3));
    HuskTensor *y = husk_clone(x);
    int calls = 0;

    husk_register_hook(y, (HuskHook){negate, NULL, &calls});
    expect_tensor(slope(husk_mul(y, y), x), husk_scalar(-6));
    cr_expect_eq(calls, 1);
}

/* The tangent of the gradient of exp(x * x), at 0.5. */
static HuskTensor *forward_over_reverse(void)
{
    HuskTensor *x = leaf(husk_scalar(0.5));
    HuskTensor *tangent;

    husk_dual_level_enter();
    x = husk_make_dual(x, husk_scalar(1));
    husk_unpack_dual(slope(husk_exp(husk_mul(x, x)), x), &tangent);
    husk_dual_level_exit();
    return tangent;
}

Test(autograd, carries_tangents_through_the_backward_pass)
{
    HUSK_SCOPE(scope);

    expect_tensor(forward_over_reverse(), husk_scalar(3 * exp(0.25)));
}

static HuskTensor *per_sample_by_hand(HuskTensor *batch)
{
    int lanes = husk_push_vmap(2, HUSK_RANDOMNESS_ERROR);
    int tape = husk_push_grad();
    bool allowed = husk_allow_requires_grad(true);
    HuskTensor *x = leaf(husk_wrap(husk_wrap(batch, lanes, 0), tape, 0));
    HuskTensor *slopes = husk_unwrap(husk_unwrap(slope(cube(x), x), tape), lanes);

    husk_allow_requires_grad(allowed);
    while (husk_current_level() > 0)
        husk_pop_level();
    return slopes;
}

Test(autograd, builds_vmap_of_grad_from_levels_pushed_by_hand)
{
    HUSK_SCOPE(scope);

    expect_tensor(per_sample_by_hand(VECTOR(1, 2)), VECTOR(3, 12));
    cr_expect_eq(husk_pop_level(), 0);
    expect_error(HUSK_ERROR_RUNTIME, "pushed by hand");
}

static HuskTensor *forget_to_pop(HuskTensor *x)
{
    husk_push_jvp();
    return husk_neg(x);
}

Test(autograd, a_level_left_pushed_ends_with_the_function)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_vmap(forget_to_pop, VECTOR(1, 2)), VECTOR(-1, -2));
}

static void use_autograd(void)
{
    HuskTensor *w = leaf(VECTOR(1, 2));
    HuskTensor *buffer = husk_zeros(HUSK_INTS(2, 2), HUSK_FLOAT64);

    husk_copy_(husk_select(buffer, 0, 1), w);
    husk_backward(HUSK_TENSORS(total(cube(buffer))), EVERY_LEAF, NULL);
    forward_over_reverse();
    per_sample_by_hand(VECTOR(1, 2));
}

Test(autograd, reports_each_allocation_that_fails)
{
    fail_each_allocation_of(use_autograd);
}
