/* What the ops that follow indices share. Their inputs are (self, index, src), and argument 0 is
 * the dimension. */
#pragma once

#include "engine/core/op.h"

bool husk_shape_scatter(const HuskCall *call, HuskShape *shape);
HuskTensor *husk_batch_indexed(HuskBatch *batch);

/* Turns a list of positions into an index for the whole slices that the source holds. */
HuskTensor *husk_source_index(const HuskCall *call);
