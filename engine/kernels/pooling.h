#pragma once

#include "engine/kernels/convolution.h"

/* The arguments of peak_positions: the size is the result's. Without taps, the windows share out
 * each axis evenly, as adaptive pooling's do. */
enum {
    HUSK_POOL_SIZE,
    HUSK_POOL_TAPS,
    HUSK_POOL_STRIDE,
    HUSK_POOL_PADDING,
    HUSK_POOL_DILATION,
};

/* Finds where in its plane each window has its first maximum, or its last NaN. */
bool husk_kernel_peak_positions(const HuskCall *call);
