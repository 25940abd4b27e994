/* Turns the dimensions that callers give, which may be negative, into the ones that rules see. */
#pragma once

#include "engine/core/op.h"

/* Makes @dim an index below @ndim, or raises in the name of @who. A 0-d tensor accepts 0 and -1. */
bool husk_wrap_dim(int64_t *dim, int ndim, const char *who);

/* Copies the arguments of @call to @args, with each dimension wrapped. */
bool husk_normalise_dims(const HuskCall *call, HuskArg *args);
