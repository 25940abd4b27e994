#include "engine/core/tensor-map.h"

#include <string.h>

#include "engine/core/memory.h"
#include "engine/core/tensor.h"

enum {
    FIRST_CAPACITY = 16
};

/* The slot that holds @key, or the free one where it would go. The capacity is a power of two. */
static HuskTensorPair *slot_of(const HuskTensorMap *map, const HuskTensor *key)
{
    size_t last = (size_t)map->capacity - 1;
    size_t at = ((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15)) >> 32 & last;

    while (map->slots[at].key && map->slots[at].key != key)
        at = (at + 1) & last;
    return &map->slots[at];
}

static bool grow(HuskTensorMap *map)
{
    HuskTensorMap larger = {NULL, map->capacity ? 2 * map->capacity : FIRST_CAPACITY, map->count};
    size_t bytes = (size_t)larger.capacity * sizeof *larger.slots;

    larger.slots = husk_alloc(bytes);
    if (!larger.slots)
        return false;
    memset(larger.slots, 0, bytes);
    for (int i = 0; i < map->capacity; i++) {
        if (map->slots[i].key)
            *slot_of(&larger, map->slots[i].key) = map->slots[i];
    }
    husk_free(map->slots, (size_t)map->capacity * sizeof *map->slots);
    *map = larger;
    return true;
}

HuskTensor *husk_tensor_map_get(const HuskTensorMap *map, const HuskTensor *key)
{
    return map->count ? slot_of(map, key)->value : NULL;
}

bool husk_tensor_map_put(HuskTensorMap *map, HuskTensor *key, HuskTensor *value)
{
    HuskTensorPair *slot;

    if (!key || !value || (2 * map->count >= map->capacity && !grow(map)))
        return false;
    slot = slot_of(map, key);
    map->count += !slot->key;
    husk_tensor_set(&slot->key, key);
    husk_tensor_set(&slot->value, value);
    return true;
}

void husk_tensor_map_clear(HuskTensorMap *map)
{
    for (int i = 0; i < map->capacity; i++) {
        husk_tensor_unref(map->slots[i].key);
        husk_tensor_unref(map->slots[i].value);
    }
    husk_free(map->slots, (size_t)map->capacity * sizeof *map->slots);
    *map = (HuskTensorMap){0};
}
