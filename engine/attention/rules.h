/* The fused attention and its backward pass as ops that descend the stack. */
#pragma once

#include <husk/custom.h>

#include "engine/attention/attention.h"
#include "engine/higher_order/control.h"

/* As nodes of a graph. */
extern const HuskControlOp husk_control_attention, husk_control_attention_backward;

/* Hands the forward op to the top of the stack. The outputs are in the innermost scope. */
bool husk_attention_descend(const HuskAttention *attention, HuskTensors inputs,
                            HuskTensors *outputs);

/* For a vmap rule: @inputs, each with the batch axis first. */
HuskTensors husk_with_lane_axis(const HuskBatchInfo *info, HuskTensors inputs);

/* ---- run.c ---- */

/* Runs the kernel of @op on plain tensors, and tells the capture if there is one. */
bool husk_attention_run(const HuskControlOp *op, const HuskAttention *attention, HuskTensors inputs,
                        HuskTensors *outputs);

/* A result of a kernel that reads @inputs: without values if any of them has none. */
HuskTensor *husk_kernel_result(HuskTensors inputs, HuskDType dtype, HuskInts sizes);

static inline bool husk_has_values(HuskTensor *plain)
{
    return !husk_is_meta(plain) && !husk_is_fake(plain);
}
