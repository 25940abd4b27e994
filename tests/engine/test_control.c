#include <math.h>

#include "tests/engine/fixture.h"

TestSuite(control, .fini = expect_nothing_left);

enum {
    LONG_LOOP = 100000
};

#define FUNCTION(function, closure) (&(HuskFunction){function, closure, #function, NULL})

static bool give(HuskReturn *result, HuskTensors outputs)
{
    result->outputs = husk_tensors_copy(outputs);
    return !husk_error_pending();
}

static HuskTensor *first_of(bool succeeded, const HuskTensors *outputs)
{
    return succeeded ? outputs->items[0] : NULL;
}

/* ---- cond ---- */

static bool root_of_closure(HuskTensors none, HuskReturn *result, void *x)
{
    return give(result, HUSK_TENSORS(husk_sqrt(x)));
}

static bool square_of_closure(HuskTensors none, HuskReturn *result, void *x)
{
    return give(result, HUSK_TENSORS(husk_square(x)));
}

static HuskTensor *guarded_root(HuskTensor *x)
{
    HuskTensors outputs;

    return first_of(husk_cond(husk_gt(x, husk_number(0)), FUNCTION(root_of_closure, x),
                              FUNCTION(square_of_closure, x), (HuskTensors){0}, &outputs),
                    &outputs);
}

static HuskTensor *total_of_roots(HuskTensor *x)
{
    return total(husk_vmap(guarded_root, x));
}

static HuskTensor *slopes_of_roots(HuskTensor *x)
{
    return husk_grad(total_of_roots, x);
}

Test(control, a_lane_gets_no_nan_from_the_branch_that_it_did_not_take)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_vmap(guarded_root, VECTOR(4, -3)), VECTOR(2, 9));
    expect_tensor(slopes_of_roots(VECTOR(4, -3)), VECTOR(0.25, -6));
    expect_tensor(husk_hessian(total_of_roots, VECTOR(4, -3)), MATRIX(2, -1.0 / 32, 0, 0, 2));
    expect_tensor(husk_jacrev(slopes_of_roots, VECTOR(4, -3)), MATRIX(2, -1.0 / 32, 0, 0, 2));
}

static bool write_to_operand(HuskTensors inputs, HuskReturn *result, void *unused)
{
    return give(result, HUSK_TENSORS(husk_neg(husk_add_(inputs.items[0], husk_number(1)))));
}

static bool return_operand(HuskTensors inputs, HuskReturn *result, void *unused)
{
    return give(result, inputs);
}

static bool sum_operand(HuskTensors inputs, HuskReturn *result, void *unused)
{
    return give(result, HUSK_TENSORS(total(inputs.items[0])));
}

Test(control, the_untaken_branch_is_checked_too)
{
    HUSK_SCOPE(scope);
    HuskTensor *x = VECTOR(1, 2);
    HuskTensor *yes = husk_scalar(1);
    const HuskFunction *square = FUNCTION(square_of_closure, x);
    HuskTensors outputs;

    husk_cond(yes, square, FUNCTION(write_to_operand, NULL), HUSK_TENSORS(x), &outputs);
    expect_error(HUSK_ERROR_RUNTIME, "comes from outside false_fn of cond");
    expect_tensor(x, VECTOR(1, 2));
    husk_cond(yes, square, FUNCTION(return_operand, NULL), HUSK_TENSORS(x), &outputs);
    expect_error(HUSK_ERROR_RUNTIME, "Return a clone()");
    husk_cond(yes, square, FUNCTION(sum_operand, NULL), HUSK_TENSORS(x), &outputs);
    expect_error(HUSK_ERROR_RUNTIME, "f64[2] from true_fn, but f64[] from false_fn");
    husk_cond(x, square, square, HUSK_TENSORS(x), &outputs);
    expect_error(HUSK_ERROR_RUNTIME, "must have one element");
    husk_cond(yes, square, NULL, HUSK_TENSORS(x), &outputs);
    expect_error(HUSK_ERROR_VALUE, "the function is NULL");
}

/* ---- Loops ---- */

static bool is_above_one(HuskTensors inputs, HuskReturn *result, void *unused)
{
    return give(result, HUSK_TENSORS(husk_gt(inputs.items[0], husk_number(1))));
}

static bool halve(HuskTensors inputs, HuskReturn *result, void *unused)
{
    return give(result, HUSK_TENSORS(husk_mul(inputs.items[0], husk_number(0.5))));
}

static HuskTensor *halved_to_one(HuskTensor *x)
{
    HuskTensors outputs;

    return first_of(husk_while_loop(FUNCTION(is_above_one, NULL), FUNCTION(halve, NULL),
                                    HUSK_TENSORS(x), &outputs),
                    &outputs);
}

static HuskTensor *slope_of_halving(HuskTensor *x)
{
    return husk_grad(halved_to_one, x);
}

Test(control, each_lane_of_a_while_loop_stops_by_itself)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_vmap(halved_to_one, VECTOR(0.5, 3, 7)), VECTOR(0.5, 0.75, 0.875));
    expect_tensor(husk_vmap(slope_of_halving, VECTOR(0.5, 3, 7)), VECTOR(1, 0.25, 0.125));
}

static bool multiply_up(HuskTensors inputs, HuskReturn *result, void *unused)
{
    HuskTensor *product = husk_mul(inputs.items[0], inputs.items[1]);

    return give(result, HUSK_TENSORS(product, husk_clone(product)));
}

static HuskTensor *products_from_the_end(HuskTensor *x)
{
    HuskTensors outputs;
    bool scanned = husk_scan(FUNCTION(multiply_up, NULL), HUSK_TENSORS(husk_scalar(1)),
                             HUSK_TENSORS(x), &(HuskScanOptions){.reverse = true}, &outputs);

    return scanned ? outputs.items[1] : NULL;
}

static HuskTensor *halves(HuskTensor *x)
{
    HuskTensors outputs;

    return first_of(husk_map(FUNCTION(halve, NULL), HUSK_TENSORS(x), &outputs), &outputs);
}

Test(control, scan_and_map_have_both_derivatives)
{
    HUSK_SCOPE(scope);
    HuskTensor *x = VECTOR(2, 3, 5);
    HuskTensor *jacobian = MATRIX(3, 15, 10, 6, 0, 5, 3, 0, 0, 1);

    expect_tensor(products_from_the_end(x), VECTOR(30, 15, 5));
    expect_tensor(husk_jacrev(products_from_the_end, x), jacobian);
    expect_tensor(husk_jacfwd(products_from_the_end, x), jacobian);
    expect_tensor(husk_jvp(halves, x, x), VECTOR(1, 1.5, 2.5));
}

static HuskTensor *total_of_products(HuskTensor *x)
{
    return total(products_from_the_end(x));
}

/* Element i is a factor of the first i + 1 products. */
Test(control, a_long_scan_needs_no_deep_stack)
{
    HUSK_SCOPE(scope);
    HuskTensor *ones = husk_ones(HUSK_INTS(LONG_LOOP), HUSK_FLOAT64);

    expect_tensor(husk_grad(total_of_products, ones), husk_cumsum(ones, 0));
}

/* ---- In a graph ---- */

static HuskTensor *all_four(HuskTensor *x)
{
    HuskTensor *roots = husk_vmap(guarded_root, halves(x));

    return halved_to_one(guarded_root(total_of_products(roots)));
}

static bool gradient_of_all_four(HuskTensors inputs, HuskReturn *result, void *unused)
{
    return give(result, HUSK_TENSORS(husk_grad(all_four, inputs.items[0])));
}

static HuskTensor *captured_gradient(HuskTensor *example, HuskTensor *x)
{
    HuskGraph *graph =
        husk_capture(FUNCTION(gradient_of_all_four, NULL), HUSK_TENSORS(example), NULL);
    HuskTensors outputs;
    bool ran = husk_graph_run(graph, HUSK_TENSORS(x), &outputs);

    husk_graph_free(graph);
    return first_of(ran, &outputs);
}

/* At (8, -6) the roots are 2 and 9, their products add up to 27, and its root is halved 3 times. */
Test(control, a_graph_leaves_branches_and_trip_counts_open)
{
    HUSK_SCOPE(scope);
    double outer = 0.125 / (2 * sqrt(27));

    expect_tensor(captured_gradient(VECTOR(-0.1, 0.1), VECTOR(8, -6)),
                  VECTOR(outer * 9 * 0.25 * 0.5, outer * 3 * -6 * 0.5));
}

static void differentiate_all_four(void)
{
    husk_grad(all_four, VECTOR(8, -6));
}

static void capture_all_four(void)
{
    captured_gradient(VECTOR(-0.1, 0.1), VECTOR(1, -1));
}

Test(control, reports_each_allocation_that_fails)
{
    fail_each_allocation_of(differentiate_all_four);
    fail_each_allocation_of(capture_all_four);
}
