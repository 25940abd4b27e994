#pragma once

/* Compiles a function twice, for the loader to choose from. Neither copy fuses a product with a
 * sum, so they give the same bits. The sanitizers gain nothing from a second copy. */
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
#define HUSK_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define HUSK_WIDE
#endif
