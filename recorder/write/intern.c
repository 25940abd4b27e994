#include "recorder/write/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define REMEMBERED (HUSK_INTERN_SLOTS / 2)

static struct HuskInternSlot *find_slot(HuskInterner *interner, XXH128_hash_t hash)
{
    for (uint64_t probe = hash.low64;; probe++) {
        struct HuskInternSlot *slot = &interner->slots[probe % HUSK_INTERN_SLOTS];

        if (!slot->id || (slot->hash[0] == hash.low64 && slot->hash[1] == hash.high64))
            return slot;
    }
}

void husk_intern_forget(HuskInterner *interner)
{
    memset(interner->slots, 0, sizeof interner->slots);
}

bool husk_intern(HuskInterner *interner, HuskBatch *batch, HuskId *id)
{
    XXH128_hash_t hash = XXH3_128bits(interner->key.data, interner->key.size);
    struct HuskInternSlot *slot = find_slot(interner, hash);

    batch->out_of_memory |= interner->key.failed;
    interner->key.size = 0;
    if (slot->id) {
        *id = slot->id;
        return false;
    }

    *id = ++interner->last_id;
    *slot = (struct HuskInternSlot){{hash.low64, hash.high64}, *id};
    if (*id % REMEMBERED == 0)
        husk_intern_forget(interner);
    return true;
}
