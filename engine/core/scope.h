#pragma once

#include <husk/scope.h>

/* Hands the caller's reference to the innermost scope. Returns NULL, having released @tensor, if
 * memory ran out. */
HuskTensor *husk_scope_adopt(HuskTensor *tensor);

/* Memory that lasts until the innermost scope closes. */
void *husk_scratch(size_t bytes);

#define HUSK_SCRATCH(Item, count) ((Item *)husk_scratch(sizeof(Item) * (size_t)(count)))

/* husk_scope_keep() for a list, which is replaced by a copy in the enclosing scope. */
bool husk_scope_keep_all(HuskScope *scope, HuskTensors *tensors);
