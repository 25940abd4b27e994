/* What the file of every op family needs. */
#pragma once

#include <inttypes.h>

#include "engine/core/describe.h"
#include "engine/core/dims.h"
#include "engine/core/dispatch.h"
#include "engine/core/error.h"
#include "engine/core/scope.h"
#include "engine/ops/batching.h"
#include "engine/ops/fitting.h"
#include "engine/ops/shapes.h"
#include "engine/ops/table.h"

/* The start of an op's record. */
#define HUSK_NAMED(op, parameters) .name = #op, .signature = "(" parameters ") -> Tensor"

/* The whole record of a composite, which the function compose_@id computes. */
#define HUSK_COMPOSITE(id, op, parameters, ...) \
    const HuskOp husk_op_##id = {HUSK_NAMED(op, parameters), .compose = compose_##id, __VA_ARGS__}

/* The same for one that returns several tensors. */
#define HUSK_COMPOSITE_MANY(id, op, parameters, results, ...)                 \
    const HuskOp husk_op_##id = {.name = #op,                                 \
                                 .signature = "(" parameters ") -> " results, \
                                 .compose = compose_##id,                     \
                                 __VA_ARGS__}

/* The middle of a pointwise op's record. */
#define HUSK_POINTWISE(op_loops, rule)                                                  \
    .shape = husk_shape_pointwise, .kernel = husk_kernel_pointwise, .loops = &op_loops, \
    .batch = husk_batch_##rule

/* A diagonal Jacobian is its own transpose, so one formula serves both directions. */
#define HUSK_CHAIN(rule) .vjp = rule, .jvp = rule

/* The chain rule of an op whose slope is one. */
static inline HuskTensor *husk_pass_seed(const HuskCall *call, HuskTensor *seed, int arg)
{
    return seed;
}

static inline bool husk_is_none(const HuskTensor *tensor)
{
    return tensor == husk_none();
}
