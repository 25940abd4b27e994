/* Reference counts are atomic, so that threads may share what they only read. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_int HuskRefs;

static inline void husk_refs_add(HuskRefs *refs)
{
    atomic_fetch_add_explicit(refs, 1, memory_order_relaxed);
}

/* Returns whether that was the last reference. A sole owner races with nobody. */
static inline bool husk_refs_drop(HuskRefs *refs)
{
    return atomic_load_explicit(refs, memory_order_acquire) == 1 ||
           atomic_fetch_sub_explicit(refs, 1, memory_order_acq_rel) == 1;
}
