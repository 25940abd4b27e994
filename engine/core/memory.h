/* The engine's allocator. Failure raises an error; nothing here aborts. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    HUSK_LINE = 64 /* bytes of cache */
};

static inline size_t husk_in_lines(size_t bytes)
{
    return (bytes + HUSK_LINE - 1) / HUSK_LINE * HUSK_LINE;
}

static inline char *husk_line_after(void *address)
{
    return (char *)address + -(uintptr_t)address % HUSK_LINE;
}

void *husk_alloc(size_t bytes);

/* @bytes is what was asked of husk_alloc(). */
void husk_free(void *block, size_t bytes);

/* Gives back the blocks that this thread has kept for reuse. */
void husk_memory_trim(void);

/* For tests: how many blocks this thread has allocated and not freed. */
long husk_live_blocks(void);

/* For tests: makes this thread's allocation number @count from now fail; 0 makes none fail.
 * Returns how many allocations were still to go before the failure that was planned. */
long husk_fail_allocation(long count);
