/* Streams of random numbers. For a given seed they are those of PyTorch on a CPU. */
#pragma once

#include "engine/core/tensor.h"

enum {
    HUSK_TWISTER_WORDS = 624
};

typedef struct {
    bool seeded;
    uint64_t seed;
    uint32_t words[HUSK_TWISTER_WORDS];
    int next;
    bool has_spare_normal;
    double spare_normal;
} HuskGenerator;

/* Makes this thread seed, save and draw from @stream; NULL stands for the process's own. Returns
 * the earlier choice. */
HuskGenerator *husk_generator_use(HuskGenerator *stream);

HuskGenerator husk_generator_save(void);
void husk_generator_restore(const HuskGenerator *saved);

/* Each fills a contiguous plain tensor. */
void husk_fill_uniform(HuskTensor *out);
void husk_fill_normal(HuskTensor *out);
void husk_fill_integers(HuskTensor *out, int64_t low, int64_t high);

/* Draws one at a time, as PyTorch does for a tensor that is small or not contiguous. */
void husk_fill_normal_singly(HuskTensor *out);

/* Every row along the last axis of the int64 @out gets a permutation of its own. */
void husk_fill_permutations(HuskTensor *out);
