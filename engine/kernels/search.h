#pragma once

#include "engine/core/op.h"

/* (sorted rows, rows of values): where each value belongs in its row. It goes after the elements
 * that equal it if argument 0 is set. */
bool husk_kernel_search(const HuskCall *call);
