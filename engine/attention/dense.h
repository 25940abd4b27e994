/* Attention in ordinary ops, with the whole matrix of scores in memory. Every transform applies. */
#pragma once

#include "engine/attention/mods.h"

/* Runs @body in a scope that tells a trace that the fused kernel is not used, and the @reason. */
bool husk_decompose(const char *reason, const HuskFunction *body, HuskTensors inputs,
                    HuskTensors *outputs);

/* The outputs of the op for @inputs, of which it reads four, without lane axes. @mods are the
 * score_mod and the mask_mod. */
HuskTensors husk_attend_densely(const HuskAttention *attention, const HuskMod mods[2],
                                HuskTensors inputs);

/* Bodies whose context is a HuskAttention, and that compute what its kernels do. */
bool husk_dense_forward(HuskTensors inputs, HuskReturn *result, void *attention);
bool husk_dense_backward(HuskTensors inputs, HuskReturn *result, void *attention);

/* The gradients of the @inputs of @f that are not @constant. A seed may be NULL. */
bool husk_pull_through(const HuskFunction *f, HuskTensors inputs, const bool *constant,
                       HuskTensors seeds, HuskTensors *gradients);

/* The number of the block that each of @length positions is in. */
HuskTensor *husk_block_numbers(HuskSize length, HuskSize block);

/* @blocks without the batches and heads beyond @sizes, which starts with the counts of those. */
HuskTensor *husk_blocks_in_use(HuskTensor *blocks, const HuskSize *sizes);
