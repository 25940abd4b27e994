/* Symbolic sizes where code wants plain integers. */
#pragma once

#include "engine/core/op.h"

/* The integers, other than dimensions, that @call has for @parameter. */
HuskInts husk_integers_of(const HuskCall *call, const HuskParameter *parameter);

typedef HuskSize (*HuskSizeMap)(HuskSize size, const void *context);

/* What @change makes of each of @sizes, and of each such integer among the arguments of @call. The
 * results are in the innermost scope. */
HuskInts husk_map_sizes(HuskInts sizes, HuskSizeMap change, const void *context);
const HuskArg *husk_map_integers(const HuskCall *call, HuskSizeMap change, const void *context);

/* Replaces, under guards, each symbolic argument that the op of @call cannot keep by its value. On
 * tensors with values it can keep none. */
bool husk_settle_arguments(HuskCall *call);

/* @tensor, reshaped to what its sizes are now, under guards. */
HuskTensor *husk_with_fixed_sizes(HuskTensor *tensor);

/* Whether any size of any ring of @tensors is symbolic. */
bool husk_have_symbolic_sizes(HuskTensors tensors);

/* What a size or stride is in the example, with no guard: only for a choice between layouts or
 * algorithms that are all right. A size that depends on data counts as a few. */
HuskSize husk_example_of(HuskSize size);

/* The same for a list, in the innermost scope. */
HuskInts husk_examples_of(HuskInts sizes);
