/* The kernel that reductions share. It accumulates in float64 or int64. */
#pragma once

#include "engine/core/op.h"

typedef struct HuskReducer HuskReducer;

extern const HuskReducer husk_reducer_sum, husk_reducer_mean, husk_reducer_prod;
extern const HuskReducer husk_reducer_amax, husk_reducer_amin, husk_reducer_all, husk_reducer_any;

/* Reduces input 0 over the dimensions in argument 0, with the op's reducer. */
bool husk_kernel_reduce(const HuskCall *call);

/* Sets @order to the axes of a tensor, with those in @mask last. Returns how many are not. */
int husk_order_with_last(int ndim, uint64_t mask, int *order);

double husk_sum_of(const double *elements, int64_t count);
