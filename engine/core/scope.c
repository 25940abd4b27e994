#include "engine/core/scope.h"

#include <husk/transforms.h>
#include <pthread.h>
#include <stdlib.h>

#include "engine/core/error.h"
#include "engine/core/memory.h"
#include "engine/core/tensor.h"
#include "engine/core/thread.h"

_Thread_local HuskThread husk_thread;

/* A reference to a tensor, or a block of scratch memory. */
typedef struct HuskOwned {
    void *item;
    size_t scratch_bytes;
} HuskOwned;

static pthread_key_t exit_hook;

static void release(HuskOwned owned)
{
    if (owned.scratch_bytes)
        husk_free(owned.item, owned.scratch_bytes);
    else
        husk_tensor_unref(owned.item);
}

static inline void release_down_to(size_t start)
{
    while (husk_thread.n_owned > start)
        release(husk_thread.owned[--husk_thread.n_owned]);
}

static void release_thread(void *unused)
{
    release_down_to(0);
    free(husk_thread.owned);
    husk_thread = (HuskThread){0};
    husk_memory_trim();
}

static void create_exit_hook(void)
{
    pthread_key_create(&exit_hook, release_thread);
}

static bool grow(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t capacity = husk_thread.capacity ? 2 * husk_thread.capacity : 256;
    HuskOwned *owned = realloc(husk_thread.owned, capacity * sizeof *owned);

    if (!owned)
        return husk_fail(HUSK_ERROR_MEMORY, NULL, "cannot grow a scope to %zu tensors", capacity);
    husk_thread.owned = owned;
    husk_thread.capacity = capacity;
    pthread_once(&once, create_exit_hook);
    pthread_setspecific(exit_hook, owned);
    return true;
}

static inline void *own(HuskOwned owned)
{
    if (!owned.item)
        return NULL;
    if (husk_thread.n_owned == husk_thread.capacity && !grow()) {
        release(owned);
        return NULL;
    }
    husk_thread.owned[husk_thread.n_owned++] = owned;
    return owned.item;
}

HuskTensor *husk_scope_adopt(HuskTensor *tensor)
{
    return own((HuskOwned){tensor, 0});
}

void *husk_scratch(size_t bytes)
{
    size_t at_least_one = bytes ? bytes : 1;

    return own((HuskOwned){husk_alloc(at_least_one), at_least_one});
}

HuskScope husk_scope_open(void)
{
    return (HuskScope){husk_thread.n_owned, true};
}

void husk_scope_close(HuskScope *scope)
{
    if (scope->open)
        release_down_to(scope->start);
    scope->open = false;
}

/* These two are out of line, so that husk_scope_keep() need save no registers. */
__attribute__((noinline)) static HuskTensor *keep_newest(size_t start)
{
    HuskOwned newest = husk_thread.owned[--husk_thread.n_owned];

    release_down_to(start);
    husk_thread.owned[husk_thread.n_owned++] = newest;
    return newest.item;
}

__attribute__((noinline)) static HuskTensor *keep_any(HuskScope *scope, HuskTensor *tensor)
{
    husk_tensor_ref(tensor);
    husk_scope_close(scope);
    return husk_scope_adopt(tensor);
}

HuskTensor *husk_scope_keep(HuskScope *scope, HuskTensor *tensor)
{
    size_t count = husk_thread.n_owned;

    /* A result is usually the newest tensor, and then the scope's own reference can move out. */
    if (count > scope->start && husk_thread.owned[count - 1].item == tensor && scope->open) {
        scope->open = false;
        return count - scope->start == 1 ? tensor : keep_newest(scope->start);
    }
    return keep_any(scope, tensor);
}

bool husk_scope_keep_all(HuskScope *scope, HuskTensors *tensors)
{
    size_t bytes = ((size_t)tensors->count + 1) * sizeof(HuskTensor *);
    HuskTensor **kept = husk_alloc(bytes);

    if (!kept)
        return false;
    for (int i = 0; i < tensors->count; i++)
        kept[i] = husk_tensor_ref(tensors->items[i]);
    husk_scope_close(scope);
    for (int i = 0; i < tensors->count; i++)
        husk_scope_adopt(kept[i]);
    tensors->items = own((HuskOwned){kept, bytes});
    return !husk_thread.failed;
}

HuskTensors husk_tensors_copy(HuskTensors tensors)
{
    HuskTensor **copy = HUSK_SCRATCH(HuskTensor *, tensors.count);

    if (!copy)
        return (HuskTensors){0};
    for (int i = 0; i < tensors.count; i++)
        copy[i] = tensors.items[i];
    return (HuskTensors){copy, tensors.count};
}
