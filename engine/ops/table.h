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
    const char *graph_name; /* its name or, if it is hidden behind another op of that, its id */
    char in_place[HUSK_NAME_BYTES]; /* the name of its in-place form; empty if it has none */
} HuskEntry;

/* Calls @op, for a caller that has no C function for it. */
HuskTensor *husk_call(const HuskOp *op, HuskTensors inputs, const HuskArg *args);

/* The same in place, for an op that has that form. */
HuskTensor *husk_call_in_place(const HuskOp *op, HuskTensors inputs, const HuskArg *args);

const HuskEntry *husk_entry_of(const HuskOp *op);

/* Whether the name of @op is in @names, which has a space before and after each. */
bool husk_op_is_among(const HuskOp *op, const char *names);

/* Whether PyTorch has NAME_ for @entry. */
bool husk_has_in_place_form(const HuskEntry *entry);

/* Returns the number of entries. */
int husk_op_table(const HuskEntry **entries);
