/* Copying a call's arguments, for what outlives the call. */
#pragma once

#include "engine/core/op.h"

size_t husk_args_bytes(const HuskCall *call);

/* Returns the copy, which it has put in the husk_args_bytes() at @memory. */
const HuskArg *husk_args_copy(const HuskCall *call, void *memory);
