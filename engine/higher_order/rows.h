/*
 * Taking a tensor apart into its rows, and stacking rows.
 *
 * Each is the other's derivative, and one node of a tape. With a node for each row, each row's
 * gradient would be as large as the whole, and a loop's backward pass would take quadratic time.
 */
#pragma once

#include <husk/types.h>

/* In the innermost scope; an empty list on failure. */
HuskTensors husk_unstack_rows(HuskTensor *whole);

HuskTensor *husk_stack_rows(HuskTensors rows);
