/* An element's history as text, for `husk tensor` and `husk step`. */
#pragma once

#include "recorder/cli/print-tensor.h"

/* @indices is "I,J": one for each axis of the value that @view shows. */
bool husk_print_history(HuskTrace *trace, const HuskTensorView *view, const char *indices,
                        GError **error);
