/* The batching rules that families of ops share, and what other rules are built from. */
#pragma once

#include "engine/core/op.h"

/* Moves the batch axis of @tensor from @from to @to. If @from is -1, it adds one of @size. */
HuskTensor *husk_place_batch(HuskTensor *tensor, int from, int to, HuskSize size);

/* Input @i with its batch axis first, repeated across the batch if it had none. */
HuskTensor *husk_batch_front(const HuskBatch *batch, int i);

/* Input @i ready to broadcast among @ndim axes per lane: with its batch axis first if it
 * has one. */
HuskTensor *husk_batch_aligned(const HuskBatch *batch, int i, int ndim);

/* @tensor with the shape that the rule's result should have when the batch axis is first. */
HuskTensor *husk_batch_reshape(const HuskBatch *batch, HuskTensor *tensor);

/* For an op on one tensor that treats all axes alike: the batch axis stays where it is. */
HuskTensor *husk_batch_unary(HuskBatch *batch);

/* For an op with HuskLoops: the batch axis moves to the front. */
HuskTensor *husk_batch_pointwise(HuskBatch *batch);

/* The first of those if every operand but the first is a number, else the second. */
HuskTensor *husk_batch_scalar_or_pointwise(HuskBatch *batch);

/* For an op whose arguments name the axes it works on: they shift past the batch axis. */
HuskTensor *husk_batch_along(HuskBatch *batch);

/* For an op whose one int[] argument is the shape of its result. */
HuskTensor *husk_batch_resized(HuskBatch *batch);
