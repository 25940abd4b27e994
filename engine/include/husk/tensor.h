/*
 * A tensor is a strided view of a storage, or a wrapper that a transform has put around another
 * tensor. Shapes and values here are those that the calling code sees: a vmap's batch axis is
 * hidden. debug.h looks behind the wrappers.
 */
#pragma once

#include <husk/types.h>

/** Returns: a tensor holding a copy of @elements, which are in row-major order. */
HUSK_API HuskTensor *husk_tensor_new(HuskDType dtype, HuskInts shape, const void *elements);

/**
 * Returns: a tensor over the caller's @elements, with @strides that count elements and are not
 * negative. @release is called with @owner once nothing uses them, also on failure.
 */
HUSK_API HuskTensor *husk_tensor_borrow(HuskDType dtype, HuskInts shape, const int64_t *strides,
                                        void *elements, void (*release)(void *owner), void *owner);

/** Returns: a 0-d float64 tensor. */
HUSK_API HuskTensor *husk_scalar(double value);

/**
 * Returns: an operand that acts as a Python number does: it takes the dtype of the tensor it meets,
 * and has no derivative.
 */
HUSK_API HuskTensor *husk_number(double value);
HUSK_API HuskTensor *husk_integer(int64_t value);

/** Keeps @tensor alive past its scope, until husk_tensor_unref(). Both accept NULL. */
HUSK_API HuskTensor *husk_tensor_ref(HuskTensor *tensor);
HUSK_API void husk_tensor_unref(HuskTensor *tensor);

/** These two need a tensor that is not NULL. The shape is valid as long as the tensor is. */
HUSK_API HuskDType husk_tensor_dtype(const HuskTensor *tensor);
HUSK_API HuskInts husk_tensor_shape(const HuskTensor *tensor);

/**
 * Copies the elements of @tensor into @elements, in row-major order and converted to @dtype.
 *
 * Returns: false under a vmap that batches @tensor, where every lane has its own values.
 */
HUSK_API bool husk_tensor_read(HuskTensor *tensor, HuskDType dtype, void *elements);

/** Returns: the only element of @tensor. NaN, with an error pending, if it has no single value. */
HUSK_API double husk_tensor_item(HuskTensor *tensor);
