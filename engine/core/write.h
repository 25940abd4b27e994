/* Ops in their in-place form, where no level is concerned. */
#pragma once

#include "engine/core/op.h"

/* Runs @call, whose arguments are normalised, from the top of the stack. Returns input 0. */
HuskTensor *husk_write(HuskCall *call);

/* The same below all levels, on plain tensors. */
HuskTensor *husk_write_memory(const HuskCall *call);

/* Tells autograd and observers that the memory of @plain has changed. */
void husk_count_write(const HuskTensor *plain);

/* Whether the elements fill a stretch of memory, in any order of the axes. */
bool husk_is_dense(const HuskTensor *tensor);

/* False only if no two elements of a tensor so laid out are one in memory. */
bool husk_may_overlap(HuskInts sizes, const HuskSize *strides);
