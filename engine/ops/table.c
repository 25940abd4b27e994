/* Expands the lists of ops into the table, and into a C function for each. */
#include "engine/ops/table.h"

#include <stdio.h>
#include <string.h>

#include "engine/core/dispatch.h"

#define HUSK_SCRIPT_OP(id) HUSK_OP(id, , , )

enum {
#define HUSK_OP(id, parameters, inputs, args) INDEX_##id,
#include "engine/ops/private-list.h"
#include <husk/op-list.h>
#undef HUSK_OP
    N_OPS
};

static const HuskOp *const ops[] = {
#define HUSK_OP(id, parameters, inputs, args) &husk_op_##id,
#include "engine/ops/private-list.h" // NOLINT(readability-duplicate-include)
#include <husk/op-list.h>            // NOLINT(readability-duplicate-include)
#undef HUSK_OP
};

static const char *const ids[] = {
#define HUSK_OP(id, parameters, inputs, args) #id,
#include "engine/ops/private-list.h" // NOLINT(readability-duplicate-include)
#include <husk/op-list.h>            // NOLINT(readability-duplicate-include)
#undef HUSK_OP
};

static HuskEntry table[N_OPS];

static bool is_shadowed(const HuskOp *op)
{
    for (int i = 0; op->home == HUSK_HIDDEN && i < N_OPS; i++) {
        if (ops[i] != op && strcmp(ops[i]->name, op->name) == 0)
            return true;
    }
    return false;
}

/* A test checks that every signature parses. */
__attribute__((constructor)) static void fill_table(void)
{
    for (int i = 0; i < N_OPS; i++) {
        table[i].op = ops[i];
        table[i].graph_name = is_shadowed(ops[i]) ? ids[i] : ops[i]->name;
        husk_signature_parse(ops[i]->signature, &table[i].signature);
        if (husk_has_in_place_form(&table[i]))
            snprintf(table[i].in_place, HUSK_NAME_BYTES, "%s_", ops[i]->name);
    }
}

bool husk_op_is_among(const HuskOp *op, const char *names)
{
    size_t length = strlen(op->name);

    for (const char *found = names; (found = strstr(found, op->name)); found++) {
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    }
    return false;
}

int husk_op_table(const HuskEntry **entries)
{
    *entries = table;
    return N_OPS;
}

static HuskTensor *call_op(int index, bool in_place, HuskTensors inputs, const HuskArg *args)
{
    return husk_dispatch(&(HuskCall){
        .op = table[index].op,
        .signature = &table[index].signature,
        .in = inputs.items,
        .n_in = inputs.count,
        .args = args,
        .in_place = in_place ? table[index].in_place : NULL,
    });
}

static int index_of(const HuskOp *op)
{
    int index = 0;

    while (ops[index] != op)
        index++;
    return index;
}

const HuskEntry *husk_entry_of(const HuskOp *op)
{
    return &table[index_of(op)];
}

HuskTensor *husk_call(const HuskOp *op, HuskTensors inputs, const HuskArg *args)
{
    return call_op(index_of(op), false, inputs, args);
}

HuskTensor *husk_call_in_place(const HuskOp *op, HuskTensors inputs, const HuskArg *args)
{
    return call_op(index_of(op), true, inputs, args);
}

#define IN_PLACE(id)                                                       \
    HuskTensor *husk_##id##_(HuskTensor *self, HuskTensor *other)          \
    {                                                                      \
        return call_op(INDEX_##id, true, HUSK_TENSORS(self, other), NULL); \
    }

IN_PLACE(copy)
IN_PLACE(fill)
IN_PLACE(add)
IN_PLACE(sub)
IN_PLACE(mul)
IN_PLACE(div)

/* The vocabulary of the lists' last two columns. */
#define IN(...) HUSK_TENSORS(__VA_ARGS__)
#define NO_INPUTS ((HuskTensors){0})
#define ARGS(...) ((const HuskArg[]){__VA_ARGS__})
#define NO_ARGS NULL
#define INT(value)       \
    {                    \
        .integer = value \
    }
#define INTS(value)   \
    {                 \
        .ints = value \
    }
#define REAL(value)   \
    {                 \
        .real = value \
    }
#define FLAG(value)   \
    {                 \
        .flag = value \
    }
#define DTYPE(value)   \
    {                  \
        .dtype = value \
    }
#define NONE           \
    {                  \
        .absent = true \
    }

#undef HUSK_SCRIPT_OP
#define HUSK_SCRIPT_OP(id)
#define HUSK_OP(id, parameters, inputs, args)            \
    HuskTensor *husk_##id parameters                     \
    {                                                    \
        return call_op(INDEX_##id, false, inputs, args); \
    }
#include "engine/ops/private-list.h" // NOLINT(readability-duplicate-include)
#include <husk/op-list.h>            // NOLINT(readability-duplicate-include)
