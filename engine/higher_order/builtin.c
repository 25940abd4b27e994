/* What the engine's own custom functions share. */
#include "engine/higher_order/custom.h"
#include "engine/ops/batching.h"

bool husk_builtin_apply(const HuskCustom *function, void *data, HuskTensors inputs,
                        HuskTensors *outputs)
{
    return husk_custom_start(&(HuskCustomCall){function, data, inputs, .is_builtin = true},
                             "internal", outputs);
}

bool husk_builtin_descend(const HuskCustom *function, void *data, HuskTensors inputs,
                          HuskTensors *outputs)
{
    HUSK_KEEP_POSTURE;

    husk_thread.asker = HUSK_ASKER_RULE;
    return husk_tensors_check(inputs) &&
           husk_custom_descend(&(HuskCustomCall){function, data, inputs, .is_builtin = true},
                               outputs);
}

void husk_builtin_forward(void)
{
    husk_thread.no_grad = husk_thread.no_forward = true;
}

void husk_builtin_rule(void)
{
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    husk_thread.user_event = NULL;
}

HuskTensor *husk_builtin_place(const HuskBatchInfo *info, HuskTensors inputs, int i, int place)
{
    int dim = info->in_dims[i] == HUSK_UNMAPPED ? -1 : (int)info->in_dims[i];

    return husk_place_batch(inputs.items[i], dim, place, info->batch_size);
}
