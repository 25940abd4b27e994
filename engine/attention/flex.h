/* What flex_attention, create_block_mask and scaled_dot_product_attention share. */
#pragma once

#include <husk/attention.h>

#include "engine/core/observer.h"

/* husk_flex_attention() as a step of @owner, on operands that have been checked and have as many
 * batches each. Returns the outputs of the op, in the innermost scope. */
HuskTensors husk_attend(const char *owner, HuskTensor *query, HuskTensor *key, HuskTensor *value,
                        const HuskAttentionOptions *options);

/* One block for all cells, which leaves them to @mask_mod. That may be NULL. */
HuskBlockMask husk_single_block(const HuskFunction *mask_mod);

/* @output with its batches, heads and positions in the memory order of @query's, as in PyTorch, so
 * that heads which were split off a wider axis can be merged again by a view. */
HuskTensor *husk_laid_out_like(HuskTensor *output, const HuskTensor *query);

/* Runs @body on @inputs as a call named @name that the user's code asked for. */
bool husk_call_as_op(const char *name, const HuskFunction *body, HuskTensors inputs,
                     HuskTensors *outputs);
