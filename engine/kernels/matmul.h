#pragma once

#include "engine/core/op.h"

/* The product of inputs 0 and 1 as matmul defines it: vectors are promoted, stacks broadcast. */
bool husk_kernel_matmul(const HuskCall *call);
