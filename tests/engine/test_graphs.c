#include <stdlib.h>

#include "tests/engine/fixture.h"

TestSuite(graphs, .fini = expect_nothing_left);

enum {
    LONG_CHAIN = 100000
};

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

/* (x + (1, 2)) * scale, by a write to a tensor that the function makes. */
static bool shift_and_scale(HuskTensors inputs, HuskReturn *result, void *scale)
{
    return give(result, husk_mul(husk_add_(VECTOR(1, 2), inputs.items[0]), scale));
}

static HuskGraph *capture_with(HuskTensor *scale, bool shapes_only)
{
    return husk_capture(&(HuskFunction){shift_and_scale, scale, "affine", NULL},
                        HUSK_TENSORS(VECTOR(7, 7)),
                        &(HuskCaptureOptions){.shapes_only = shapes_only});
}

Test(graphs, share_what_they_close_over_and_make_their_own_tensors_anew)
{
    for (int shapes_only = 0; shapes_only < 2; shapes_only++) {
        HUSK_SCOPE(scope);
        HuskTensor *scale = husk_scalar(2);
        HuskGraph *graph = capture_with(scale, shapes_only);

        expect_tensor(run(graph, VECTOR(0, 1)), VECTOR(2, 6));
        husk_add_(scale, husk_number(1));
        expect_tensor(run(graph, VECTOR(0, 1)), VECTOR(3, 9));
        husk_graph_free(graph);
    }
}

Test(graphs, can_be_transformed_and_captured_again)
{
    HUSK_SCOPE(scope);
    HuskGraph *first = capture_with(husk_scalar(2), false);
    HuskFunction function = husk_graph_function(first);
    HuskGraph *second = husk_capture(&function, HUSK_TENSORS(VECTOR(0, 0)), NULL);
    HuskResult result;

    function = husk_graph_function(second);
    cr_assert(husk_jacrev_with(&function, HUSK_TENSORS(VECTOR(5, 6)), NULL, &result));
    expect_tensor(result.derivatives.items[0], MATRIX(2, 2, 0, 0, 2));
    husk_graph_free(first);
    husk_graph_free(second);
}

Test(graphs, print_as_python)
{
    HUSK_SCOPE(scope);
    HuskGraph *graph = capture_with(husk_scalar(2), false);
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);

    cr_assert(husk_graph_print(graph, stream, &(HuskPrintOptions){.strides = true}));
    cr_assert(fclose(stream) == 0);
    cr_expect_str_eq(text,
                     "class affine(torch.nn.Module):\n"
                     "    def forward(self, arg_1: \"f64[2][1]\"):\n"
                     "        _tensor_constant0: \"f64[2][1]\" = self._tensor_constant0\n"
                     "        lift_fresh_copy: \"f64[2][1]\" = "
                     "torch.ops.aten.lift_fresh_copy(_tensor_constant0)\n"
                     "        add_: \"f64[2][1]\" = torch.ops.aten.add_(lift_fresh_copy, arg_1)\n"
                     "        _tensor_constant1: \"f64[][]\" = self._tensor_constant1\n"
                     "        mul: \"f64[2][1]\" = torch.ops.aten.mul(add_, _tensor_constant1)\n"
                     "        return (mul,)\n");
    free(text);
    husk_graph_free(graph);
}

static bool branch_on_value(HuskTensors inputs, HuskReturn *result, void *unused)
{
    HuskTensor *x = inputs.items[0];

    return give(result, husk_tensor_item(total(x)) > 0 ? x : husk_neg(x));
}

Test(graphs, refuse_what_they_cannot_hold)
{
    HUSK_SCOPE(scope);
    HuskGraph *graph = capture_with(husk_scalar(2), false);
    HuskTensors outputs;

    cr_expect_null(
        husk_capture(&(HuskFunction){.body = branch_on_value}, HUSK_TENSORS(VECTOR(1)), NULL));
    expect_error(HUSK_ERROR_RUNTIME, "will be others when the captured graph runs");
    husk_graph_run(graph, (HuskTensors){0}, &outputs);
    expect_error(HUSK_ERROR_TYPE, "takes 1 tensors, not 0");
    husk_graph_free(graph);
}

static bool count_up(HuskTensors inputs, HuskReturn *result, void *unused)
{
    HuskTensor *x = inputs.items[0];

    for (int i = 0; i < LONG_CHAIN; i++)
        x = husk_add(x, husk_number(1));
    return give(result, x);
}

Test(graphs, a_long_one_needs_no_deep_stack)
{
    HUSK_SCOPE(scope);
    HuskGraph *graph =
        husk_capture(&(HuskFunction){.body = count_up}, HUSK_TENSORS(VECTOR(0)), NULL);

    expect_tensor(run(graph, VECTOR(5)), VECTOR(5 + LONG_CHAIN));
    husk_graph_free(graph);
}

static void capture_and_run(void)
{
    HuskGraph *graph = capture_with(husk_scalar(2), false);

    run(graph, VECTOR(0, 1));
    husk_graph_free(graph);
}

Test(graphs, report_each_allocation_that_fails)
{
    fail_each_allocation_of(capture_and_run);
}
