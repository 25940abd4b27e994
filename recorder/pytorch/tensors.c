/*
 * The rows of PyTorch's tensors.
 *
 * Nothing may be attached to a tensor, and even a weak reference would keep a wrapper's inside
 * alive. So a tensor is known by its address together with what it looks like. The tables have a
 * fixed size; what falls out of them only gets a new row when it is next seen.
 */
#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

#include "recorder/pytorch/watch.h"

enum {
    SET_BITS = 14,
    WAYS = 4,
    SMALL_STORAGE = 64 << 10,  /* is compared at each use: batch norm writes unannounced */
    SHARED_STORAGE = 16 << 20, /* likewise, if NumPy can write to it */
    LARGE_PART = 16,           /* a larger one is, for a use that reads one in this many bytes */
};

/* The head of an entry. The one that was used longest ago makes way. */
typedef struct {
    uint64_t key;
    int64_t used; /* on the clock */
} Slot;

typedef struct {
    Slot slot;
    HuskStorageMemo memo;
    const char *dtype;
    size_t n_bytes;
    int64_t n_changes;
    HuskId last_write;
    uint64_t hash;
    int64_t hashed_at; /* 0 if it has not been since the last write */
} Storage;

typedef struct {
    Slot slot;
    uint64_t looks;   /* what does not change when it is written */
    int64_t contents; /* the storage's n_changes, or the inner tensor's id */
    HuskId id, made_by, owner;
    const char *wrapper;
    int level;
    uint32_t version;
    bool has_tangent;
} Known;

struct HuskTensorMemory {
    Storage storages[WAYS << SET_BITS];
    Known by_address[WAYS << SET_BITS];
    Known by_looks[WAYS << SET_BITS]; /* for the copies that autograd makes of what it has saved */
};

HuskTensorMemory *husk_tensor_memory_new(void)
{
    return calloc(1, sizeof(HuskTensorMemory));
}

/* The entry for @key, which is zeroed if it is new. */
static void *entry_for(void *table, size_t entry_bytes, uint64_t key)
{
    char *set =
        (char *)table + (XXH3_64bits(&key, sizeof key) >> (64 - SET_BITS)) * WAYS * entry_bytes;
    Slot *oldest = (Slot *)set;

    for (size_t way = 0; way < WAYS; way++) {
        Slot *slot = (Slot *)(set + way * entry_bytes);

        if (slot->key == key)
            return slot;
        oldest = slot->used < oldest->used ? slot : oldest;
    }
    memset(oldest, 0, entry_bytes);
    oldest->key = key;
    return oldest;
}

#define ENTRY(table, key) entry_for(table, sizeof *(table), key)

/* ---- Storages ---- */

static void count_change(Storage *storage, HuskId writer)
{
    storage->n_changes++;
    storage->memo.written = true;
    storage->last_write = writer;
}

static bool is_worth_comparing(const HuskSeenRing *ring)
{
    size_t read = ring->item_bytes;

    for (int i = 0; i < ring->ndim; i++)
        read *= (size_t)ring->sizes[i];
    return ring->n_bytes <= SMALL_STORAGE ||
           (ring->is_shared &&
            (ring->n_bytes <= SHARED_STORAGE || read >= ring->n_bytes / LARGE_PART));
}

static Storage *look_at_storage(HuskWatch *watch, const HuskSeenRing *ring, bool compares)
{
    Storage *storage = ENTRY(watch->tensors->storages, ring->storage);

    /* One that has fallen out of the table must not pass for unchanged. */
    if (!storage->slot.used)
        storage->n_changes = watch->clock << 1;
    else if (storage->n_bytes != ring->n_bytes)
        count_change(storage, 0);
    storage->slot.used = watch->clock;
    storage->n_bytes = ring->n_bytes;
    if (ring->bytes && storage->hashed_at < watch->call_began + !storage->hashed_at &&
        (compares || !storage->hashed_at) && is_worth_comparing(ring)) {
        uint64_t hash = XXH3_64bits(ring->bytes, ring->n_bytes);

        if (storage->hashed_at && hash != storage->hash)
            count_change(storage, 0);
        storage->hash = hash;
        storage->hashed_at = watch->clock;
    }
    return storage;
}

void husk_watch_write(HuskTrack *track, HuskImpl tensor, HuskId event)
{
    HuskSeenRing ring;

    for (husk_torch->look(tensor, &ring); ring.inner;)
        husk_torch->look(ring.inner, &ring);
    if (ring.storage) {
        Storage *storage = look_at_storage(track->watch, &ring, false);

        count_change(storage, event);
        storage->hashed_at = 0;
    }
}

/* ---- Rows ---- */

static HuskId write_plain(HuskWatch *watch, const HuskSeenRing *ring, Storage *storage,
                          const HuskWriteTensor *row)
{
    HuskStorageMemo unshared = {0};
    HuskWriteMemory memory = {
        .device = ring->device,
        .strides = ring->strides,
        .offset = ring->offset,
        .length = ring->bytes ? (int64_t)(ring->n_bytes / ring->item_bytes) : 0,
        .bytes = ring->bytes,
        .memo = storage ? &storage->memo : &unshared,
    };

    /* The statistics of a value are those of one dtype. */
    if (storage && storage->dtype != ring->dtype) {
        storage->memo.written = true;
        storage->dtype = ring->dtype;
    }
    return husk_writer_plain(watch->writer, row, &memory);
}

static void claim(const HuskTrack *track, const HuskSeenRing *ring, Known *now)
{
    const HuskSpan *owner = husk_owner_of(track, ring->kind, ring->level);

    now->owner = owner ? owner->id : 0;
    now->level = ring->level;
    if (ring->kind == HUSK_RING_TRACKED)
        now->wrapper = owner ? husk_level_name(owner->level.kind) : "grad";
    else
        now->wrapper = ring->kind == HUSK_RING_BATCHED ? "batched" : "functional";
}

static uint64_t looks_of(const HuskSeenRing *ring, HuskImpl tensor, uint64_t inner_looks)
{
    bool is_anonymous = ring->kind == HUSK_RING_PLAIN && !ring->storage;
    uint64_t facts[] = {
        ring->kind,
        (uint64_t)ring->batch_dim,
        ring->kind == HUSK_RING_BATCHED ? (uint64_t)ring->level : 0,
        (uintptr_t)ring->dtype,
        (uint64_t)ring->offset,
        is_anonymous    ? (uintptr_t)tensor
        : ring->storage ? ring->storage
                        : inner_looks,
        XXH3_64bits(ring->sizes, (size_t)ring->ndim * sizeof *ring->sizes),
        ring->strides ? XXH3_64bits(ring->strides, (size_t)ring->ndim * sizeof *ring->strides) : 0,
    };

    return XXH3_64bits(facts, sizeof facts);
}

typedef struct {
    HuskTrack *track;
    const HuskSpan *maker;
    bool compares;
} Lookup;

/* A tracking wrapper tells whether its level lives, so it is never taken for an earlier one's. */
static bool can_be(const HuskWatch *watch, const Known *known, const Known *now,
                   const HuskSeenRing *ring)
{
    return known->id && known->looks == now->looks &&
           husk_writer_has_tensor(watch->writer, known->id) &&
           (ring->kind != HUSK_RING_TRACKED || !ring->level || known->owner == now->owner);
}

static Known identify(const Lookup *lookup, HuskImpl tensor);

/* A jvp wrapper's tangent is recorded one level down. */
static void link_tangent(const Lookup *lookup, const HuskSeenRing *ring, HuskId id)
{
    HuskImpl tangent = ring->tangent;
    HuskSeenRing outer;

    husk_torch->look(tangent, &outer);
    if (ring->inner && outer.kind == ring->kind && outer.level == ring->level)
        tangent = outer.inner;
    husk_writer_link(lookup->track->watch->writer, id, "tangent",
                     identify(&(Lookup){lookup->track, NULL, false}, tangent).id);
}

/* Gives @now a row. @earlier is the same tensor before a write, or NULL. */
static void add_row(HuskWatch *watch, const HuskSeenRing *ring, Storage *storage, Known *now,
                    const Known *earlier)
{
    HuskWriteTensor row = {ring->dtype, ring->ndim, ring->sizes, now->made_by};

    if (earlier && ring->inner) {
        now->wrapper = earlier->wrapper;
        now->level = earlier->level;
        now->owner = earlier->owner;
    }
    now->id =
        ring->inner
            ? husk_writer_wrapper(watch->writer, &row,
                                  &(HuskWriteWrapper){now->wrapper, now->level, ring->batch_dim,
                                                      now->contents, now->owner})
            : write_plain(watch, ring, storage, &row);
    if (earlier)
        husk_writer_link(watch->writer, now->id, "previous", earlier->id);
}

/* Fills in @now, from @known if that is still true. */
static void settle(const Lookup *lookup, const HuskSeenRing *ring, Storage *storage,
                   const Known *known, Known *now)
{
    HuskWatch *watch = lookup->track->watch;
    const HuskSpan *maker = lookup->maker;

    /* A result that its maker has not met yet is new, whatever lived at its address. */
    bool is_same = can_be(watch, known, now, ring) && (!maker || known->slot.used >= maker->began);
    if (is_same && storage && known->contents == now->contents && known->version != ring->version) {
        count_change(storage, 0);
        now->contents = storage->n_changes;
    }
    if (is_same && known->contents == now->contents) {
        *now = *known;
        return;
    }

    Known *alike = ENTRY(watch->tensors->by_looks, now->looks + (uint64_t)now->contents);
    Slot slot = {alike->slot.key, watch->clock};
    bool is_copy = can_be(watch, alike, now, ring);
    if (is_copy && !maker && !is_same) {
        *now = *alike;
    } else {
        now->made_by = maker ? maker->id : is_same || storage ? now->made_by : 0;
        add_row(watch, ring, storage, now, is_same ? known : NULL);
    }
    if (!is_copy)
        *alike = *now;
    alike->slot = slot;
}

static Known identify(const Lookup *lookup, HuskImpl tensor)
{
    HuskWatch *watch = lookup->track->watch;
    Storage *storage = NULL;
    Known now = {0}, inner = {0};
    HuskSeenRing ring;

    husk_torch->look(tensor, &ring);
    if (ring.inner) {
        bool wraps_only = lookup->maker && lookup->maker->event.kind == HUSK_EVENT_WRAP;

        inner = identify(wraps_only ? &(Lookup){lookup->track, NULL, false} : lookup, ring.inner);
        claim(lookup->track, &ring, &now);
    } else if (ring.storage) {
        storage = look_at_storage(
            watch, &ring, lookup->compares || (!lookup->maker && ring.n_bytes <= SMALL_STORAGE));
    }
    now.looks = looks_of(&ring, tensor, inner.looks);
    now.contents = storage ? storage->n_changes : inner.id;
    now.made_by = storage ? storage->last_write : inner.made_by;

    Known *known = ENTRY(watch->tensors->by_address, (uintptr_t)tensor);
    settle(lookup, &ring, storage, known, &now);

    bool has_new_tangent = ring.tangent && !now.has_tangent;
    now.slot = (Slot){(uintptr_t)tensor, watch->clock};
    now.version = ring.version;
    now.has_tangent |= has_new_tangent;
    *known = now;
    if (has_new_tangent)
        link_tangent(lookup, &ring, now.id);
    return now;
}

HuskId husk_watch_tensor(HuskTrack *track, HuskImpl tensor, const HuskSpan *maker)
{
    return identify(&(Lookup){track, maker, !maker}, tensor).id;
}

HuskId husk_watch_viewed(HuskTrack *track, HuskImpl tensor)
{
    return identify(&(Lookup){track, NULL, false}, tensor).id;
}
