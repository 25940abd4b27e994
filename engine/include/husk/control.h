/*
 * Control flow that depends on tensors, and works under every transform and in a captured graph.
 *
 * The functions given here may close over any tensor. They must not write to a tensor from outside,
 * nor return an alias of one, nor two aliases of each other. They are called only until the op
 * returns, at times on tensors that have a shape and no values.
 */
#pragma once

#include <husk/transforms.h>

/**
 * Sets @outputs to what @if_true or @if_false gives for @operands, as the one element of @predicate
 * says. Under vmap each lane takes its own branch. The two must give tensors of the same dtypes and
 * ranks; where lanes differ, or in a graph, of the same shapes.
 */
HUSK_API bool husk_cond(HuskTensor *predicate, const HuskFunction *if_true,
                        const HuskFunction *if_false, HuskTensors operands, HuskTensors *outputs);

/**
 * Replaces @carried by what @body gives for them, as long as @test gives a true 0-d bool tensor.
 * Under vmap each lane stops by itself.
 */
HUSK_API bool husk_while_loop(const HuskFunction *test, const HuskFunction *body,
                              HuskTensors carried, HuskTensors *outputs);

/** Calls @body on each row of @mapped, and stacks what it gives. */
HUSK_API bool husk_map(const HuskFunction *body, HuskTensors mapped, HuskTensors *outputs);

/* A zeroed struct, or NULL, gives the defaults. */
typedef struct {
    bool reverse;   /* from the last row to the first; results stay in the rows' order */
    int64_t length; /* the number of steps, where no tensor is mapped */
} HuskScanOptions;

/**
 * Calls @body on @carried followed by each row of @mapped. It gives the next carried tensors, and
 * then any others. Sets @outputs to the last carried ones, followed by the others, stacked.
 */
HUSK_API bool husk_scan(const HuskFunction *body, HuskTensors carried, HuskTensors mapped,
                        const HuskScanOptions *options, HuskTensors *outputs);
