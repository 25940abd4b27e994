/* The Mersenne Twister MT19937 of Matsumoto and Nishimura, and the ways it is turned into draws. */
#include "engine/kernels/generator.h"

#include <husk/random.h>
#include <pthread.h>
#include <sys/random.h>
#include <tgmath.h>

#include "engine/core/observer.h"
#include "engine/kernels/walk.h"

enum {
    TWISTER_LAG = 397,
    NORMAL_BLOCK = 16
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static HuskGenerator process_stream;
static _Thread_local HuskGenerator *chosen_stream;

/* The stream in use, while the lock is held. */
static HuskGenerator *state;

HuskGenerator *husk_generator_use(HuskGenerator *stream)
{
    HuskGenerator *earlier = chosen_stream;

    chosen_stream = stream;
    return earlier;
}

static void seed_with(uint64_t seed)
{
    *state = (HuskGenerator){.seeded = true, .seed = seed, .next = HUSK_TWISTER_WORDS};
    state->words[0] = (uint32_t)seed;
    for (uint32_t i = 1; i < HUSK_TWISTER_WORDS; i++)
        state->words[i] = 1812433253U * (state->words[i - 1] ^ (state->words[i - 1] >> 30)) + i;
}

static void acquire(void)
{
    uint64_t seed = 0;

    pthread_mutex_lock(&lock);
    state = chosen_stream ? chosen_stream : &process_stream;
    if (!state->seeded)
        seed_with(getentropy(&seed, sizeof seed) == 0 ? seed : 0);
}

static void release(void)
{
    pthread_mutex_unlock(&lock);
}

void husk_manual_seed(uint64_t seed)
{
    acquire();
    seed_with(seed);
    release();
    if (husk_observed() && !chosen_stream)
        husk_observe_seed(seed);
}

uint64_t husk_initial_seed(void)
{
    return husk_generator_save().seed;
}

HuskGenerator husk_generator_save(void)
{
    HuskGenerator saved;

    acquire();
    saved = *state;
    release();
    return saved;
}

void husk_generator_restore(const HuskGenerator *saved)
{
    acquire();
    *state = *saved;
    release();
}

static void twist(void)
{
    uint32_t *words = state->words;

    for (int i = 0; i < HUSK_TWISTER_WORDS; i++) {
        uint32_t mixed =
            (words[i] & 0x80000000U) | (words[(i + 1) % HUSK_TWISTER_WORDS] & INT32_MAX);

        words[i] = words[(i + TWISTER_LAG) % HUSK_TWISTER_WORDS] ^ (mixed >> 1) ^
                   (mixed & 1 ? 0x9908B0DFU : 0);
    }
    state->next = 0;
}

static uint32_t next32(void)
{
    uint32_t word;

    if (state->next == HUSK_TWISTER_WORDS)
        twist();
    word = state->words[state->next++];
    word ^= word >> 11;
    word ^= (word << 7) & 0x9D2C5680U;
    word ^= (word << 15) & 0xEFC60000U;
    return word ^ (word >> 18);
}

static uint64_t next64(void)
{
    uint64_t high = next32();

    return high << 32 | next32();
}

static float uniform_float(void)
{
    return (float)(next32() & 0xFFFFFF) * 0x1p-24F;
}

static double uniform_double(void)
{
    return (double)(next64() & ((UINT64_C(1) << 53) - 1)) * 0x1p-53;
}

static void draw_uniform(const HuskTensor *out, int64_t first)
{
    float *floats = husk_data(out);
    double *doubles = husk_data(out);

    for (int64_t i = first, count = husk_numel(out); i < count; i++) {
        if (out->dtype == HUSK_FLOAT32)
            floats[i] = uniform_float();
        else
            doubles[i] = uniform_double();
    }
}

void husk_fill_uniform(HuskTensor *out)
{
    acquire();
    draw_uniform(out, 0);
    release();
}

/* Box and Muller's method gives two draws. The second waits for the next call. */
static double next_normal(void)
{
    state->has_spare_normal = !state->has_spare_normal;
    if (!state->has_spare_normal)
        return state->spare_normal;

    double angle = 2 * M_PI * uniform_double();
    double radius = sqrt(-2 * log1p(-uniform_double()));

    state->spare_normal = radius * sin(angle);
    return radius * cos(angle);
}

#define NORMALISE(T)                                                                        \
    for (T *pair = (T *)husk_data(out) + first, *end = pair + NORMAL_BLOCK / 2; pair < end; \
         pair++) {                                                                          \
        T radius = sqrt(-2 * log(1 - pair[0]));                                             \
        T angle = (T)(2 * M_PI) * pair[NORMAL_BLOCK / 2];                                   \
                                                                                            \
        pair[0] = radius * cos(angle);                                                      \
        pair[NORMAL_BLOCK / 2] = radius * sin(angle);                                       \
    }

/* Turns a block of uniform draws into normal ones, pairing its two halves. */
static void normalise_block(const HuskTensor *out, int64_t first)
{
    if (out->dtype == HUSK_FLOAT32) {
        NORMALISE(float)
    } else {
        NORMALISE(double)
    }
}

static void draw_normal_blocks(const HuskTensor *out)
{
    int64_t count = husk_numel(out);

    draw_uniform(out, 0);
    for (int64_t first = 0; first + NORMAL_BLOCK <= count; first += NORMAL_BLOCK)
        normalise_block(out, first);
    if (count % NORMAL_BLOCK) {
        draw_uniform(out, count - NORMAL_BLOCK);
        normalise_block(out, count - NORMAL_BLOCK);
    }
}

void husk_fill_normal_singly(HuskTensor *out)
{
    HuskWalk walk;

    husk_walk_start(&walk, out, husk_sizes_of(out), NULL);
    acquire();
    for (int64_t left = husk_numel(out); left > 0; left--)
        husk_walk_write(&walk, HUSK_FLOAT64, &(double){next_normal()}, 1);
    release();
}

void husk_fill_normal(HuskTensor *out)
{
    if (husk_numel(out) < NORMAL_BLOCK) {
        husk_fill_normal_singly(out);
        return;
    }
    acquire();
    draw_normal_blocks(out);
    release();
}

void husk_fill_integers(HuskTensor *out, int64_t low, int64_t high)
{
    uint64_t range = (uint64_t)high - (uint64_t)low;
    HuskWalk walk;

    husk_walk_start(&walk, out, husk_sizes_of(out), NULL);
    acquire();
    for (int64_t left = husk_numel(out); left > 0; left--) {
        uint64_t word = range >= UINT64_C(1) << 28 ? next64() : next32();

        husk_walk_write(&walk, HUSK_INT64, &(int64_t){(int64_t)(word % range + (uint64_t)low)}, 1);
    }
    release();
}

static void shuffle(int64_t *row, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        row[i] = i;
    for (int64_t i = 0; i + 1 < length; i++) {
        int64_t other = i + (int64_t)(next32() % (uint64_t)(length - i));
        int64_t held = row[i];

        row[i] = row[other];
        row[other] = held;
    }
}

void husk_fill_permutations(HuskTensor *out)
{
    int64_t length = out->sizes[out->ndim - 1];

    acquire();
    for (int64_t first = 0; first < husk_numel(out); first += length)
        shuffle((int64_t *)husk_data(out) + first, length);
    release();
}
