/* Brings a tensor to a shape and dtype, running ops only if it is not there already. Each accepts
 * NULL after a failure. */
#pragma once

#include "engine/core/op.h"

HuskTensor *husk_reshape_if_needed(HuskTensor *tensor, HuskInts sizes);

/* Applies broadcasting and promotion to a tangent, or undoes them for a gradient. */
HuskTensor *husk_expand_like(HuskTensor *tensor, const HuskTensor *like);
HuskTensor *husk_reduce_like(HuskTensor *tensor, const HuskTensor *like);

/* @tensor without gaps, and with its axes in memory in the order that those of the plain @like
 * have. */
HuskTensor *husk_lay_out_like(HuskTensor *tensor, const HuskTensor *like);

/* Gives @reduced back the axes @dims of @like, with size 1. */
HuskTensor *husk_restore_dims(HuskTensor *reduced, const HuskTensor *like, HuskInts dims);

/* A tensor of zeros with the shape and dtype of @like, whose data is not needed. */
HuskTensor *husk_zeros_shaped(const HuskTensor *like);

/* The int64 tensor 0, 1, ... @end - 1. */
HuskTensor *husk_count_to(HuskSize end);
