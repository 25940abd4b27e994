/* cond: one of two branches, or under vmap each for its own lanes. */
#include <husk/ops.h>

#include "engine/core/describe.h"
#include "engine/core/enclosure.h"
#include "engine/higher_order/body.h"
#include "engine/higher_order/lanes.h"
#include "engine/ops/fitting.h"
#include "engine/transforms/edge.h"

static bool have_same_shape(const HuskTensor *a, const HuskTensor *b)
{
    return husk_sizes_eq(husk_sizes_of(a), husk_sizes_of(b));
}

static bool check_alike(const HuskControl *control, const HuskTensors results[2], bool sizes_too)
{
    const HuskFunction *second = &control->bodies[1].function;

    if (!results[0].items || !results[1].items)
        return true;
    if (results[0].count != results[1].count) {
        return husk_refuse_result(second, HUSK_BRANCH_MISMATCH, NULL,
                                  "cond: true_fn returns %d tensors, but false_fn returns %d",
                                  results[0].count, results[1].count);
    }
    for (int i = 0; i < results[0].count; i++) {
        HuskTensor *a = results[0].items[i];
        HuskTensor *b = results[1].items[i];

        if (a->dtype != b->dtype || a->ndim != b->ndim || (sizes_too && !have_same_shape(a, b))) {
            return husk_refuse_result(second, HUSK_BRANCH_MISMATCH, b,
                                      "cond: result %d is %s from true_fn, but %s from false_fn. "
                                      "Give both the same dtype and shape",
                                      i, husk_show(a).text, husk_show(b).text);
        }
    }
    return true;
}

static bool check(const HuskControl *control, const HuskTensors results[2])
{
    return check_alike(control, results, true);
}

static HuskTensor *truth_of(HuskTensor *predicate)
{
    predicate = husk_reshape_if_needed(predicate, HUSK_NO_INTS);
    return predicate && predicate->dtype != HUSK_BOOL ? husk_ne(predicate, husk_integer(0))
                                                      : predicate;
}

/* @predicate holds for the lanes that take the branch. One that none takes is checked. */
static HuskTurn turn_for(HuskTensor *predicate)
{
    HuskShare share = husk_share_of(predicate);
    bool has_lanes = husk_numel(husk_innermost(predicate)) != 0;

    if (share == HUSK_UNKNOWN_LANES)
        return (HuskTurn){.traced = true};
    if (share == HUSK_NO_LANES && has_lanes)
        return (HuskTurn){.traced = true, .dispensable = true};
    return (HuskTurn){.mask = husk_differs_by_lane(predicate) ? predicate : NULL,
                      .has_idle_lanes = share == HUSK_SOME_LANES};
}

static bool plan_turns(HuskTensor *predicate, HuskTurn turns[2])
{
    HuskTensor *opposite = husk_differs_by_lane(predicate) ? husk_logical_not(predicate) : NULL;

    turns[0] = turn_for(predicate);
    if (opposite)
        turns[1] = turn_for(opposite);
    else if (!turns[0].traced)
        turns[1] = (HuskTurn){.traced = true, .dispensable = true};
    else
        turns[1] = (HuskTurn){.traced = !turns[0].dispensable};
    return !husk_thread.failed;
}

static bool run(const HuskControl *control, HuskTensors *outputs)
{
    HuskTensor *predicate = truth_of(control->inputs.items[0]);
    HuskTensors operands = husk_tensors_from(control->inputs, 1);
    HuskTensors results[2] = {0};
    HuskTurn turns[2];

    if (!predicate || !plan_turns(predicate, turns))
        return false;
    for (int i = 0; i < 2; i++) {
        if (!turns[i].dispensable || !husk_body_is_trusted(&control->bodies[i]))
            results[i] = husk_body_run(control, i, operands, &turns[i]);
    }
    if (husk_thread.failed || !check_alike(control, results, husk_differs_by_lane(predicate)))
        return false;

    int taken = turns[0].dispensable;
    HuskTensors others = results[turns[1].dispensable ? 0 : 1];

    /* The results are batched if the predicate is, even where all lanes agree. */
    if (husk_differs_by_lane(predicate))
        *outputs = husk_merge_lanes(predicate, results[taken], others);
    else
        *outputs = husk_tie_skipped(results[taken], &turns[!taken]);
    return !husk_thread.failed;
}

const HuskControlOp husk_control_cond = {
    .name = "cond",
    .graph_name = "cond",
    .n_bodies = 2,
    .roles = {"true_fn", "false_fn"},
    .subgraphs = {"true_graph", "false_graph"},
    .run = run,
    .check = check,
};

bool husk_cond(HuskTensor *predicate, const HuskFunction *if_true, const HuskFunction *if_false,
               HuskTensors operands, HuskTensors *outputs)
{
    HuskControl control = {
        .op = &husk_control_cond,
        .bodies = {{husk_function_from(if_true, NULL)}, {husk_function_from(if_false, NULL)}},
        .inputs = husk_tensors_join(HUSK_TENSORS(predicate), operands),
        .n_leading = 1};

    if (husk_tensor_check(predicate) && husk_numel(predicate) != 1) {
        husk_error_format(HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH, predicate,
                          "cond: the predicate must have one element, not be %s. Reduce it with "
                          ".any() or .all(), or choose each element with torch.where",
                          husk_show(predicate).text);
    }
    return husk_control_apply(&control, outputs);
}
