/* The most float32 operations that one core does in a second: products and sums in registers. */
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));

enum {
    N_CHAINS = 12, /* enough that none waits for its last result */
    N_STEPS = 2000000,
    N_ROUNDS = 20,
};

static volatile float factor = 0.5F;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double measure(void)
{
    Vector chains[N_CHAINS], term = (Vector){0} + factor;
    double start = now();
    float sum = 0;

    for (int i = 0; i < N_CHAINS; i++)
        chains[i] = term + (float)i;
    for (int step = 0; step < N_STEPS; step++) {
        for (int i = 0; i < N_CHAINS; i++)
            chains[i] = chains[i] * term + term;
    }
    for (int i = 0; i < N_CHAINS; i++)
        sum += chains[i][0];
    factor = sum / (2 * N_CHAINS);
    return 2.0 * N_STEPS * N_CHAINS * VECTOR_BYTES / sizeof(float) / (now() - start) / 1e9;
}

int main(void)
{
    double best = 0;

    for (int round = 0; round < N_ROUNDS; round++) {
        double rate = measure();

        best = rate > best ? rate : best;
    }
    printf("gflops %.1f\n", best);
    return 0;
}
