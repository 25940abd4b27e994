#include "engine/higher_order/rows.h"

#include "engine/higher_order/custom.h"
#include "engine/ops/family.h"
#include "engine/transforms/edge.h"

static const HuskCustom unstacking, stacking;

static bool unstack_forward(HuskTensors inputs, HuskReturn *result, void *unused)
{
    HuskTensor *whole = inputs.items[0];
    HuskTensor **rows = HUSK_SCRATCH(HuskTensor *, whole->sizes[0]);

    husk_builtin_forward();
    for (HuskSize i = 0; i < whole->sizes[0] && !husk_thread.failed; i++)
        rows[i] = husk_select(whole, 0, i);
    result->outputs = (HuskTensors){rows, (int)whole->sizes[0]};
    return !husk_thread.failed;
}

static bool stack_forward(HuskTensors rows, HuskReturn *result, void *unused)
{
    husk_builtin_forward();
    return husk_return_one(result, husk_stack(rows, 0));
}

static bool stack_rule(HuskContext *context, HuskTensors rows, HuskTensor **whole)
{
    husk_builtin_rule();
    *whole = husk_stack_rows(rows);
    return *whole != NULL;
}

static bool unstack_rule(HuskContext *context, HuskTensors whole, HuskTensor **rows)
{
    husk_builtin_rule();

    HuskTensors parts = husk_unstack_rows(whole.items[0]);
    for (int i = 0; i < parts.count; i++)
        rows[i] = parts.items[i];
    return !husk_thread.failed;
}

static bool unstack_vmap(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result,
                         void *unused)
{
    husk_builtin_rule();
    return husk_builtin_descend(
        &unstacking, NULL, HUSK_TENSORS(husk_builtin_place(info, inputs, 0, 1)), &result->outputs);
}

static bool stack_vmap(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result,
                       void *unused)
{
    static const int64_t behind_rows = 1;
    HuskTensor **rows = HUSK_SCRATCH(HuskTensor *, inputs.count);

    husk_builtin_rule();
    for (int i = 0; rows && i < inputs.count; i++)
        rows[i] = husk_builtin_place(info, inputs, i, 0);
    result->out_dims = &behind_rows;
    return rows && husk_builtin_descend(&stacking, NULL, (HuskTensors){rows, inputs.count},
                                        &result->outputs);
}

static const HuskCustom unstacking = {
    .name = "unbind",
    .forward = unstack_forward,
    .backward = stack_rule,
    .jvp = unstack_rule,
    .vmap = unstack_vmap,
};

static const HuskCustom stacking = {
    .name = "stack",
    .forward = stack_forward,
    .backward = unstack_rule,
    .jvp = stack_rule,
    .vmap = stack_vmap,
};

HuskTensors husk_unstack_rows(HuskTensor *whole)
{
    HuskTensors rows;

    husk_builtin_apply(&unstacking, NULL, HUSK_TENSORS(whole), &rows);
    return rows;
}

HuskTensor *husk_stack_rows(HuskTensors rows)
{
    HuskTensors whole;

    return husk_builtin_apply(&stacking, NULL, rows, &whole) ? whole.items[0] : NULL;
}
