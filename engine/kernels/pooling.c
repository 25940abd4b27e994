#include "engine/kernels/pooling.h"

#include <inttypes.h>
#include <math.h>

#include "engine/core/error.h"
#include "engine/core/scope.h"
#include "engine/kernels/parallel.h"
#include "engine/kernels/walk.h"

typedef struct {
    int64_t first, last;
} Window;

typedef struct {
    int64_t size, positions, step;
    int64_t taps; /* of the widest window */
    Window *windows;
} Axis;

typedef struct {
    const HuskTensor *in; /* contiguous */
    int64_t *peaks;
    Axis z, y, x;
} Search;

/* Moves each of @peaks to its rival, if that is higher. */
typedef void (*Contest)(int64_t *peaks, const int64_t *rivals, const void *plane, int64_t count);

#define CONTEST(T, is_nan)                                                                    \
    static void contest_##T(int64_t *restrict peaks, const int64_t *restrict rivals,          \
                            const void *plane, int64_t count)                                 \
    {                                                                                         \
        for (int64_t i = 0; i < count; i++) {                                                 \
            int64_t peak = peaks[i], place = rivals[i];                                       \
            T rival = ((const T *)plane)[place];                                              \
                                                                                              \
            /* Written so as to need no branch, which would be mispredicted half the time. */ \
            peak ^= (peak ^ place) & -(int64_t)(rival > ((const T *)plane)[peak]);            \
            peaks[i] = __builtin_expect(is_nan, 0) ? place : peak;                            \
        }                                                                                     \
    }

CONTEST(int32_t, false)
CONTEST(int64_t, false)
CONTEST(float, isnan(rival))
CONTEST(double, isnan(rival))

static const Contest contests[HUSK_N_DTYPES] = {
    [HUSK_INT32] = contest_int32_t,
    [HUSK_INT64] = contest_int64_t,
    [HUSK_FLOAT32] = contest_float,
    [HUSK_FLOAT64] = contest_double,
};

/* A narrow window repeats its last element, which changes nothing. */
static int64_t element_of(const Axis *axis, int64_t position, int64_t tap)
{
    Window window = axis->windows[position];

    return husk_size_min(window.first + tap * axis->step, window.last);
}

static void locate_tap(const Search *search, int64_t tap, int64_t first, int64_t count,
                       int64_t *offsets)
{
    const Axis *z = &search->z, *y = &search->y, *x = &search->x;
    int64_t deep = tap / x->taps / y->taps, down = tap / x->taps % y->taps, across = tap % x->taps;
    int64_t line = first / x->positions, column = first % x->positions;

    for (int64_t i = 0; i < count; line++, column = 0) {
        int64_t row = element_of(z, line / y->positions, deep) * y->size +
                      element_of(y, line % y->positions, down);

        for (; i < count && column < x->positions; column++)
            offsets[i++] = row * x->size + element_of(x, column, across);
    }
}

static int64_t count_positions(const Search *search)
{
    return search->z.positions * search->y.positions * search->x.positions;
}

static int64_t count_taps(const Search *search)
{
    return search->z.taps * search->y.taps * search->x.taps;
}

/* A tap's offsets are the same in every plane, so the planes are the inner loop. */
static void search_planes(const void *context, int64_t first, int64_t end, int worker)
{
    const Search *search = context;
    int64_t positions = count_positions(search);
    size_t plane_bytes = (size_t)(search->z.size * search->y.size * search->x.size) *
                         husk_dtype_size(search->in->dtype);
    const char *planes = husk_data(search->in);
    int64_t offsets[HUSK_BLOCK];

    for (int64_t done = 0; done < positions; done += HUSK_BLOCK) {
        int64_t count = husk_block_length(positions - done);

        for (int64_t tap = 0; tap < count_taps(search); tap++) {
            locate_tap(search, tap, done, count, offsets);
            for (int64_t plane = first; plane < end; plane++) {
                int64_t *peaks = search->peaks + plane * positions + done;

                for (int64_t i = 0; tap == 0 && i < count; i++)
                    peaks[i] = offsets[i];
                if (tap > 0)
                    contests[search->in->dtype](peaks, offsets,
                                                planes + (size_t)plane * plane_bytes, count);
            }
        }
    }
}

static Window window_of(const Axis *axis, const HuskArg *args, int i, int64_t position)
{
    if (args[HUSK_POOL_TAPS].ints.count == 0) {
        return (Window){position * axis->size / axis->positions,
                        ((position + 1) * axis->size - 1) / axis->positions};
    }

    int64_t first =
        position * args[HUSK_POOL_STRIDE].ints.items[i] - args[HUSK_POOL_PADDING].ints.items[i];
    int64_t last = husk_size_min(first + (args[HUSK_POOL_TAPS].ints.items[i] - 1) * axis->step,
                                 axis->size - 1);

    if (first < 0)
        first += ((-first - 1) / axis->step + 1) * axis->step;
    return (Window){first, last < first ? -1 : last - (last - first) % axis->step};
}

/* Counts back from the last axis. One that the tensor lacks has a single window. */
static bool lay_windows(Axis *axis, const HuskCall *call, int back)
{
    static Window only;
    const HuskArg *args = call->args;
    int i = args[HUSK_POOL_SIZE].ints.count - back;

    *axis = (Axis){1, 1, 1, 1, &only};
    if (i < 0)
        return true;
    axis->size = call->in[0]->sizes[call->in[0]->ndim - back];
    axis->positions = args[HUSK_POOL_SIZE].ints.items[i];
    if (args[HUSK_POOL_TAPS].ints.count)
        axis->step = args[HUSK_POOL_DILATION].ints.items[i];
    axis->windows = HUSK_SCRATCH(Window, axis->positions);
    for (int64_t position = 0; axis->windows && position < axis->positions; position++) {
        Window window = axis->windows[position] = window_of(axis, args, i, position);

        if (window.last < 0) {
            return husk_fail_shape("max pooling: window %" PRId64 " holds nothing but padding",
                                   position);
        }
        axis->taps = husk_size_max(axis->taps, (window.last - window.first) / axis->step + 1);
    }
    return axis->windows != NULL;
}

bool husk_kernel_peak_positions(const HuskCall *call)
{
    Search search = {.in = husk_packed(call->in[0]), .peaks = husk_data(call->out)};

    if (!search.in || husk_numel(call->out) == 0)
        return search.in != NULL;
    if (!lay_windows(&search.z, call, 3) || !lay_windows(&search.y, call, 2) ||
        !lay_windows(&search.x, call, 1))
        return false;

    int64_t n_planes = husk_numel(call->out) / count_positions(&search);
    int64_t cost = husk_size_mul(count_positions(&search), count_taps(&search));

    husk_parallel(husk_workers_for(n_planes, cost), n_planes, search_planes, &search);
    return true;
}
