/* Every op, with its parsed signature. */
#pragma once

#include <husk/ops.h>

#include "engine/core/op.h"

#define HUSK_OP(id, parameters, inputs, args) extern const HuskOp husk_op_##id;
#include <husk/op-list.h>
#undef HUSK_OP

#define HUSK_OP(id, parameters, inputs, args) \
    extern const HuskOp husk_op_##id;         \
    HuskTensor *husk_##id parameters;
#define HUSK_SCRIPT_OP(id) extern const HuskOp husk_op_##id;
#include "engine/ops/private-list.h"
#undef HUSK_OP
#undef HUSK_SCRIPT_OP

typedef struct {
    const HuskOp *op;
    HuskSignature signature;
} HuskEntry;

/* Calls @op, for a caller that has no C function for it. */
HuskTensor *husk_call(const HuskOp *op, HuskTensors inputs, const HuskArg *args);

/* Returns the number of entries. */
int husk_op_table(const HuskEntry **entries);
