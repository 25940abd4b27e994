/*
 * The ops. Each line of op-list.h declares one function, `HuskTensor *husk_NAME(...)`, which does
 * what torch.NAME does and works under every transform.
 *
 * Dimensions may be negative. Where PyTorch takes a Python number, pass husk_number().
 */
#pragma once

#include <husk/types.h>

/* The usual parameter lists. */
#define HUSK_UNARY(name) HUSK_OP(name, (HuskTensor * self), IN(self), NO_ARGS)
#define HUSK_BINARY(name) \
    HUSK_OP(name, (HuskTensor * self, HuskTensor * other), IN(self, other), NO_ARGS)
#define HUSK_ALONG(name) HUSK_OP(name, (HuskTensor * self, int64_t dim), IN(self), ARGS(INT(dim)))
#define HUSK_WITH_INTS(name) \
    HUSK_OP(name, (HuskTensor * self, HuskInts ints), IN(self), ARGS(INTS(ints)))
#define HUSK_REDUCTION(name)                                                  \
    HUSK_OP(name, (HuskTensor * self, HuskInts dims, bool keepdim), IN(self), \
            ARGS(INTS(dims), FLAG(keepdim)))
#define HUSK_FACTORY(name) \
    HUSK_OP(name, (HuskInts shape, HuskDType dtype), NO_INPUTS, ARGS(INTS(shape), DTYPE(dtype)))

#define HUSK_OP(name, parameters, inputs, args) HUSK_API HuskTensor *husk_##name parameters;
#include <husk/op-list.h>
#undef HUSK_OP

/** These write to @self, and return it. call.h reaches every other op that does. */
HUSK_API HuskTensor *husk_copy_(HuskTensor *self, HuskTensor *other);
HUSK_API HuskTensor *husk_fill_(HuskTensor *self, HuskTensor *other);
HUSK_API HuskTensor *husk_add_(HuskTensor *self, HuskTensor *other);
HUSK_API HuskTensor *husk_sub_(HuskTensor *self, HuskTensor *other);
HUSK_API HuskTensor *husk_mul_(HuskTensor *self, HuskTensor *other);
HUSK_API HuskTensor *husk_div_(HuskTensor *self, HuskTensor *other);
