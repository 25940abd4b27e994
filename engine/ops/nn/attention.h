/* The inputs and the arguments of scaled_dot_product_attention, by position. */
#pragma once

enum {
    QUERY,
    KEY,
    VALUE,
    MASK
};

enum {
    DROPOUT,
    CAUSAL,
    SCALE,
    GROUPED
};
