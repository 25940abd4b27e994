/* The process has one stream of random numbers. For a given seed it is PyTorch's on a CPU. */
#pragma once

#include <husk/types.h>

/** Starts the stream again from @seed. Until this is called, the seed comes from the system. */
HUSK_API void husk_manual_seed(uint64_t seed);

/** Returns: the seed that the stream started from. */
HUSK_API uint64_t husk_initial_seed(void);
