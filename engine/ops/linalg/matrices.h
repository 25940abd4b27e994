/* What the ops on stacks of matrices share.
 * Those that give a tensor accept NULL after a failure. */
#pragma once

#include "engine/kernels/lapack/lapack.h"
#include "engine/ops/family.h"

/* A composite that scripts find in torch.linalg, without the prefix that traces show. */
#define HUSK_LINALG(op, parameters)                                          \
    const HuskOp husk_op_linalg_##op = {HUSK_NAMED(linalg_##op, parameters), \
                                        .home = HUSK_IN_LINALG, .compose = compose_##op}

#define HUSK_LINALG_MANY(op, parameters, results)                                    \
    const HuskOp husk_op_linalg_##op = {.name = "linalg_" #op,                       \
                                        .signature = "(" parameters ") -> " results, \
                                        .home = HUSK_IN_LINALG,                      \
                                        .compose = compose_##op}

/* The start of the record of a primitive that runs a routine on each matrix. */
#define HUSK_ROUTINE(op, parameters, shape_rule)                            \
    HUSK_NAMED(op, parameters), .home = HUSK_HIDDEN, .shape = (shape_rule), \
                                .kernel = husk_kernel_lapack, .loops = &husk_routine_##op

static inline HuskInts husk_stack_of(const HuskTensor *tensor)
{
    return (HuskInts){tensor->sizes, tensor->ndim > 2 ? tensor->ndim - 2 : 0};
}

static inline HuskSize husk_rows(const HuskTensor *matrices)
{
    return husk_size_fix(matrices->sizes[matrices->ndim - 2]);
}

static inline HuskSize husk_columns(const HuskTensor *matrices)
{
    return husk_size_fix(matrices->sizes[matrices->ndim - 1]);
}

static inline HuskSize husk_shorter_side(const HuskTensor *matrices)
{
    return husk_size_min(husk_rows(matrices), husk_columns(matrices));
}

/* These raise unless input @i is a floating-point matrix, or a stack of them. */
bool husk_require_matrices(const HuskCall *call, int i);
bool husk_require_square(const HuskCall *call, int i);

/* Raises unless all the inputs that are tensors have one dtype. */
bool husk_require_one_dtype(const HuskCall *call);

/* Raises unless the stacks of @a and @b broadcast, and they have as many rows and one dtype. */
bool husk_require_system(const HuskCall *call, const HuskTensor *a, const HuskTensor *b);

/* Whether the right side @b of a system is a vector for each matrix of @a. */
bool husk_holds_vectors(const HuskTensor *a, const HuskTensor *b);

/* Shape rules: a matrix for each in the stack; and, of square ones, the same or a number. */
bool husk_shape_matrices(const HuskCall *call, HuskSize rows, HuskSize columns, HuskShape *shape);
bool husk_shape_square(const HuskCall *call, HuskShape *shape);
bool husk_shape_number_each(const HuskCall *call, HuskShape *shape);

/* For an op that broadcasts the stacks of its inputs. */
HuskTensor *husk_batch_stacks(HuskBatch *batch);

HuskTensor *husk_transposed(HuskTensor *matrices);
HuskTensor *husk_lower_triangle(HuskTensor *matrices, int64_t diagonal);
HuskTensor *husk_upper_triangle(HuskTensor *matrices, int64_t diagonal);
HuskTensor *husk_first_columns(HuskTensor *matrices, HuskSize count);

/* @numbers, one for each matrix of a stack, with two more axes so that they scale the matrices. */
HuskTensor *husk_per_matrix(HuskTensor *numbers);

/* The sum of @a * @b over each matrix. */
HuskTensor *husk_overlap(HuskTensor *a, HuskTensor *b);

/* @a @ @b @ @c */
HuskTensor *husk_matmul3(HuskTensor *a, HuskTensor *b, HuskTensor *c);

/* The singular values of each matrix, largest first. */
HuskTensor *husk_svdvals(HuskTensor *matrices);

/* The kernel of the ops that take one factor out of a decomposition. Their values come from their
 * second input and their derivatives are with respect to the first. */
bool husk_kernel_factor(const HuskCall *call);
