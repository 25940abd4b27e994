/* Kernels that follow a tensor of indices along one dimension.
 * An index out of range is an error. */
#pragma once

#include "engine/core/op.h"

/* (self, index), with the dimension in argument 0. */
bool husk_kernel_gather(const HuskCall *call);

/* (self, index, src), likewise. */
bool husk_kernel_scatter(const HuskCall *call);
bool husk_kernel_scatter_add(const HuskCall *call);
bool husk_kernel_scatter_amax(const HuskCall *call);
bool husk_kernel_scatter_amin(const HuskCall *call);
