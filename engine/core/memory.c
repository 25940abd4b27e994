/*
 * Freed blocks are kept per thread for reuse. A tape frees thousands of small blocks at once, which
 * overflows malloc's own cache; and malloc returns large blocks to the system, so that each new
 * result would be paid for again in page faults.
 */
#include "engine/core/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "engine/core/error.h"

enum {
    GRAIN = 64,
    SMALL_CLASSES = 32,
    LARGE_SLOTS = 128,
    LARGE_BYTES = 64 << 10,
    HUGE_PAGE = 2 << 20,
};

/* A sanitizer must see every block die. */
#if defined(__SANITIZE_ADDRESS__)
static const size_t small_allowance = 0;
static const size_t large_allowance = 0;
#else
static const size_t small_allowance = (size_t)8 << 20;
static const size_t large_allowance = (size_t)256 << 20;
#endif

typedef struct Spare {
    struct Spare *next;
    size_t bytes;
} Spare;

static _Thread_local struct {
    Spare *small[SMALL_CLASSES + 1];
    size_t small_bytes;
    Spare *large; /* newest first */
    long live;
    long until_failure;
} cache __attribute__((tls_model("initial-exec")));

static size_t class_of(size_t bytes)
{
    return bytes / GRAIN + 1;
}

static void *take_small(size_t class)
{
    Spare *spare = cache.small[class];

    if (!spare)
        return malloc(class * GRAIN);
    cache.small[class] = spare->next;
    __builtin_prefetch(spare->next, 1);
    cache.small_bytes -= class * GRAIN;
    return spare;
}

/* A huge page costs one fault where small ones cost 512. The advice may go unheeded. */
static void *take_huge(size_t bytes)
{
    void *block;

    if (posix_memalign(&block, HUGE_PAGE, bytes) != 0)
        return NULL;
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

static void *take_large(size_t bytes)
{
    for (Spare **link = &cache.large; bytes >= LARGE_BYTES && *link; link = &(*link)->next) {
        Spare *spare = *link;

        if (spare->bytes == bytes) {
            *link = spare->next;
            return spare;
        }
    }
    return bytes < HUGE_PAGE ? malloc(bytes) : take_huge(bytes);
}

static void free_list(Spare **list)
{
    while (*list) {
        Spare *spare = *list;

        *list = spare->next;
        free(spare);
    }
}

static void keep_large(Spare *block, size_t bytes)
{
    Spare **link = &cache.large;
    size_t total = 0;

    *block = (Spare){cache.large, bytes};
    cache.large = block;
    for (int kept = 0; *link && kept < LARGE_SLOTS; kept++, link = &(*link)->next) {
        total += (*link)->bytes;
        if (total > large_allowance)
            break;
    }
    free_list(link);
}

void *husk_alloc(size_t bytes)
{
    size_t class = class_of(bytes);
    void *block = NULL;

    if (!cache.until_failure || --cache.until_failure)
        block = class <= SMALL_CLASSES ? take_small(class) : take_large(bytes);
    if (!block)
        return husk_fail(HUSK_ERROR_MEMORY, NULL, "cannot allocate %zu bytes", bytes);
    cache.live++;
    return block;
}

void husk_free(void *block, size_t bytes)
{
    size_t class = class_of(bytes);
    Spare *spare = block;

    if (!block)
        return;
    cache.live--;
    if (class <= SMALL_CLASSES && cache.small_bytes < small_allowance) {
        spare->next = cache.small[class];
        cache.small[class] = spare;
        cache.small_bytes += class * GRAIN;
    } else if (bytes >= LARGE_BYTES) {
        keep_large(spare, bytes);
    } else {
        free(block);
    }
}

void husk_memory_trim(void)
{
    for (size_t class = 0; class <= SMALL_CLASSES; class ++)
        free_list(&cache.small[class]);
    cache.small_bytes = 0;
    free_list(&cache.large);
}

long husk_live_blocks(void)
{
    return cache.live;
}

long husk_fail_allocation(long count)
{
    long remaining = cache.until_failure;

    cache.until_failure = count;
    return remaining;
}
