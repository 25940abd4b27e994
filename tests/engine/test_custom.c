#include <math.h>

#include "tests/engine/fixture.h"

TestSuite(custom, .fini = expect_nothing_left);

/* exp, with rules that are wrong by a factor, so that a test can tell which of them ran. */
enum {
    BACKWARD_FACTOR = 2,
    JVP_FACTOR = 3
};

static bool forward(HuskTensors inputs, HuskReturn *result, void *data)
{
    result->outputs = husk_tensors_copy(HUSK_TENSORS(husk_exp(inputs.items[0])));
    return !husk_error_pending();
}

static bool setup(HuskContext *context, HuskTensors inputs, HuskTensors outputs, void *data)
{
    return husk_save_for_backward(context, outputs) && husk_save_for_forward(context, outputs);
}

static bool scale(HuskContext *context, HuskTensors seeds, int factor, HuskTensor **results)
{
    results[0] = husk_mul(husk_mul(seeds.items[0], husk_saved_tensors(context).items[0]),
                          husk_integer(factor));
    return results[0] != NULL;
}

static bool backward(HuskContext *context, HuskTensors seeds, HuskTensor **gradients)
{
    return scale(context, seeds, BACKWARD_FACTOR, gradients);
}

static bool jvp(HuskContext *context, HuskTensors tangents, HuskTensor **pushed)
{
    return scale(context, tangents, JVP_FACTOR, pushed);
}

static const HuskCustom generated = {"Exp",    forward, setup,
                                     backward, jvp,     .generate_vmap_rule = true};
static const HuskCustom *chosen = &generated;

static HuskTensor *custom_exp(HuskTensor *x)
{
    HuskTensors outputs;

    return husk_custom_apply(chosen, NULL, HUSK_TENSORS(x), &outputs) ? outputs.items[0] : NULL;
}

static HuskTensor *slope(HuskTensor *x)
{
    return husk_grad(custom_exp, x);
}

static HuskTensor *sum_over_lanes(HuskTensor *x)
{
    return total(husk_vmap(custom_exp, x));
}

Test(custom, each_transform_uses_its_own_rule_at_every_order)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_vmap(slope, VECTOR(0, 1)), VECTOR(2, 2 * M_E));
    expect_tensor(husk_grad(slope, husk_scalar(1)), husk_scalar(2 * 2 * M_E));
    expect_tensor(husk_grad(sum_over_lanes, VECTOR(0, 1)), VECTOR(2, 2 * M_E));
    expect_tensor(husk_hessian(sum_over_lanes, VECTOR(0, 1)), MATRIX(2, 2 * 3, 0, 0, 2 * 3 * M_E));
    expect_tensor(husk_functionalize(slope, husk_scalar(0)), husk_scalar(2));
}

static bool batch(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result, void *data)
{
    cr_expect_eq(info->batch_size, 2);
    result->outputs = husk_tensors_copy(HUSK_TENSORS(custom_exp(inputs.items[0])));
    result->out_dims = info->in_dims;
    return !husk_error_pending();
}

Test(custom, a_vmap_rule_of_its_own_sees_the_whole_batch)
{
    HUSK_SCOPE(scope);

    chosen = &(HuskCustom){"Exp", forward, setup, backward, .vmap = batch};
    expect_tensor(husk_grad(sum_over_lanes, VECTOR(0, 1)), VECTOR(2, 2 * M_E));
}

Test(custom, a_missing_rule_is_named)
{
    HUSK_SCOPE(scope);

    chosen = &(HuskCustom){"Exp", .forward = forward};
    slope(husk_scalar(1));
    expect_error(HUSK_ERROR_NOT_IMPLEMENTED, "Exp has no backward rule");
    sum_over_lanes(VECTOR(0, 1));
    expect_error(HUSK_ERROR_RUNTIME, "needs either a vmap rule or generate_vmap_rule");
}

static void differentiate_twice(void)
{
    HuskTensor *x = husk_set_requires_grad(VECTOR(0, 1), true);

    husk_backward(HUSK_TENSORS(total(husk_hessian(sum_over_lanes, x))), (HuskTensors){0}, NULL);
}

Test(custom, reports_each_allocation_that_fails)
{
    fail_each_allocation_of(differentiate_twice);
}
