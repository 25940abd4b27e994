#include "engine/kernels/search.h"

#include "engine/core/scope.h"
#include "engine/kernels/walk.h"

/* Asked this way round, a NaN value goes last. */
#define SEARCH(name, T)                                                                    \
    static void name(int64_t *places, const void *row, int64_t length, const void *values, \
                     int64_t count, bool right)                                            \
    {                                                                                      \
        for (int64_t i = 0; i < count; i++) {                                              \
            T value = ((const T *)values)[i];                                              \
            int64_t low = 0;                                                               \
                                                                                           \
            for (int64_t high = length; low < high;) {                                     \
                int64_t middle = low + (high - low) / 2;                                   \
                T element = ((const T *)row)[middle];                                      \
                                                                                           \
                if (right ? element > value : element >= value)                            \
                    high = middle;                                                         \
                else                                                                       \
                    low = middle + 1;                                                      \
            }                                                                              \
            places[i] = low;                                                               \
        }                                                                                  \
    }

SEARCH(search_reals, double)
SEARCH(search_integers, int64_t)

bool husk_kernel_search(const HuskCall *call)
{
    const HuskTensor *sorted = call->in[0];
    const HuskTensor *values = call->in[1];
    bool real = husk_is_float(sorted->dtype);
    HuskDType wide = real ? HUSK_FLOAT64 : HUSK_INT64;
    int64_t length = sorted->sizes[sorted->ndim - 1];
    int64_t count = values->sizes[values->ndim - 1];
    double *buffer = HUSK_SCRATCH(double, length + count);
    int64_t *places = husk_data(call->out);
    HuskWalk rows;
    HuskWalk queries;

    if (!buffer)
        return false;
    husk_walk_start(&rows, sorted, husk_sizes_of(sorted), NULL);
    husk_walk_start(&queries, values, husk_sizes_of(values), NULL);
    for (int64_t done = 0; done < husk_numel(values); done += count) {
        const void *row = husk_walk_read(&rows, wide, buffer, length);
        const void *wanted = husk_walk_read(&queries, wide, buffer + length, count);

        (real ? search_reals : search_integers)(places + done, row, length, wanted, count,
                                                call->args[0].flag);
    }
    return true;
}
