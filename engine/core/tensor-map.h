/* A table from tensors to tensors, by identity. It keeps both alive, and starts as zero. */
#pragma once

#include <husk/types.h>

typedef struct {
    HuskTensor *key; /* NULL in a free slot */
    HuskTensor *value;
} HuskTensorPair;

typedef struct {
    HuskTensorPair *slots;
    int capacity;
    int count;
} HuskTensorMap;

/* NULL, with no error, if @key is not there. */
HuskTensor *husk_tensor_map_get(const HuskTensorMap *map, const HuskTensor *key);
bool husk_tensor_map_put(HuskTensorMap *map, HuskTensor *key, HuskTensor *value);
void husk_tensor_map_clear(HuskTensorMap *map);
