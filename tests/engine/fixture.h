/* What the engine's tests share. */
#pragma once

#include <criterion/criterion.h>
#include <husk/husk.h>

/* A float64 tensor with these elements. */
#define VECTOR(...)                                                                            \
    husk_tensor_new(HUSK_FLOAT64, HUSK_INTS(sizeof((double[]){__VA_ARGS__}) / sizeof(double)), \
                    (double[]){__VA_ARGS__})
#define MATRIX(rows, ...) husk_reshape(VECTOR(__VA_ARGS__), HUSK_INTS(rows, -1))

/* Make this the `.fini` of a suite. */
void expect_nothing_left(void);

/* The elements of @tensor, in the innermost scope. */
double *elements_of(HuskTensor *tensor);

/* Whether two tensors have one shape and the same elements, to within @tolerance. */
bool are_close(HuskTensor *found, HuskTensor *expected, double tolerance);

#define expect_tensor(found, expected) \
    cr_expect(are_close(found, expected, 1e-12), "%s is wrong. %s", #found, husk_error_message())

/* Takes the pending error, which must be of @kind and have @words in its message. */
void expect_error(HuskErrorKind kind, const char *words);

/* Runs @work with each of its allocations failing in turn, which it must report. */
void fail_each_allocation_of(void (*work)(void));

static inline HuskTensor *total(HuskTensor *x)
{
    return husk_sum(x, HUSK_NO_INTS, false);
}
