/* Convolution as matrix products with the image's patches, a cacheful of them at a time. */
#include "engine/kernels/convolution.h"

#include <cblas.h>
#include <string.h>

#include "engine/core/error.h"
#include "engine/core/scope.h"
#include "engine/kernels/parallel.h"
#include "engine/kernels/walk.h"
#include "engine/kernels/wide.h"

enum {
    PATCH_ELEMENTS = 1 << 16,
    MULTIPLIES_PER_COST = 16,
};

typedef struct {
    int64_t size, taps, positions, stride, padding, dilation;
} Axis;

/* The counts are those of one group. A line is a run of positions along the last axis. */
typedef struct {
    HuskRole computed;
    HuskDType dtype;
    const HuskTensor *tensors[HUSK_N_ROLES]; /* contiguous */
    HuskInts stack;
    Axis z, y, x;
    int64_t samples, groups, channels, filters;
    int64_t patch_size, lines_at_once;
    char *patches; /* for each worker */
} Plan;

/* The positions, from @first to before @end, at which a tap falls inside the image. */
typedef struct {
    int64_t first, end;
    int64_t origin; /* where it falls at position 0 */
} Reach;

static Reach reach_of(const Axis *axis, int64_t tap)
{
    int64_t origin = tap * axis->dilation - axis->padding;
    int64_t first = origin < 0 ? (-origin - 1) / axis->stride + 1 : 0;
    int64_t end = origin < axis->size ? (axis->size - origin - 1) / axis->stride + 1 : 0;

    return (Reach){first, husk_size_min(end, axis->positions), origin};
}

/* The elements that one tap pairs up in each channel, for some lines. The patches have a row for
 * each channel and tap, and a column for each position. */
typedef struct {
    int64_t pixel, copy; /* where the first are, in the image and in the patches */
    int64_t n_lines, length;
    int64_t copies_per_channel;
} Strip;

/* Where the lines adjoin in the image as they do in the patches, they move as one run; the copies
 * in the gaps between them are then padding, and must be zero. */
#define STRIP_LOOP(name, T, cutting, statement)                                                 \
    HUSK_WIDE static void name(const Plan *plan, void *image, void *patches, Strip strip)       \
    {                                                                                           \
        const int64_t width = plan->x.positions, step = plan->x.stride;                         \
        const bool adjoin = step == 1 && plan->y.stride * plan->x.size == width;                \
        const int64_t run = adjoin ? (strip.n_lines - 1) * width + strip.length : strip.length; \
                                                                                                \
        for (int64_t channel = 0; channel < plan->channels; channel++) {                        \
            T *pixels = (T *)image + channel * count_pixels(plan) + strip.pixel;                \
            T *copies = (T *)patches + channel * strip.copies_per_channel + strip.copy;         \
                                                                                                \
            if (adjoin && !(cutting))                                                           \
                CLEAR_GAPS                                                                      \
            for (int64_t line = 0; line < (adjoin ? 1 : strip.n_lines); line++) {               \
                T *restrict pixel = pixels + line * plan->y.stride * plan->x.size;              \
                T *restrict copy = copies + line * width;                                       \
                                                                                                \
                /* The first loop is there to be vectorised. */                                 \
                for (int64_t i = 0, j = 0; step == 1 && i < run; i++, j++)                      \
                    statement;                                                                  \
                for (int64_t i = 0, j = 0; step != 1 && i < run; i++, j += step)                \
                    statement;                                                                  \
            }                                                                                   \
            if (adjoin && (cutting))                                                            \
                CLEAR_GAPS                                                                      \
        }                                                                                       \
    }

#define CLEAR_GAPS                                         \
    for (int64_t gap = strip.length; gap < width; gap++) { \
        for (int64_t i = gap; i < run; i += width)         \
            copies[i] = 0;                                 \
    }

static int64_t count_pixels(const Plan *plan)
{
    return plan->z.size * plan->y.size * plan->x.size;
}

STRIP_LOOP(cut_float32, float, true, copy[i] = pixel[j])
STRIP_LOOP(cut_float64, double, true, copy[i] = pixel[j])
STRIP_LOOP(add_back_float32, float, false, pixel[j] += copy[i])
STRIP_LOOP(add_back_float64, double, false, pixel[j] += copy[i])

typedef void (*StripLoop)(const Plan *plan, void *image, void *patches, Strip strip);

static void for_each_strip(const Plan *plan, StripLoop loop, void *image, void *patches,
                           int64_t line, int64_t n_lines)
{
    const Axis *z = &plan->z, *y = &plan->y, *x = &plan->x;
    int64_t taps = z->taps * y->taps * x->taps;

    for (int64_t tap = 0; tap < taps; tap++) {
        Reach deep = reach_of(z, tap / x->taps / y->taps);
        Reach down = reach_of(y, tap / x->taps % y->taps);
        Reach across = reach_of(x, tap % x->taps);

        for (int64_t slab = husk_size_max(deep.first, line / y->positions);
             slab < deep.end && slab * y->positions < line + n_lines; slab++) {
            int64_t start = line - slab * y->positions; /* as a row of this slab */
            int64_t top = husk_size_max(down.first, start);
            int64_t row =
                (deep.origin + slab * z->stride) * y->size + down.origin + top * y->stride;
            Strip strip = {
                .pixel = row * x->size + across.origin + across.first * x->stride,
                .copy = (tap * n_lines + top - start) * x->positions + across.first,
                .n_lines = husk_size_min(down.end, start + n_lines) - top,
                .length = across.end - across.first,
                .copies_per_channel = taps * n_lines * x->positions,
            };

            if (strip.n_lines > 0 && strip.length > 0)
                loop(plan, image, patches, strip);
        }
    }
}

typedef struct {
    void *data;
    int64_t row_stride;
    enum CBLAS_TRANSPOSE order;
} Factor;

static Factor transposed(Factor factor)
{
    return (Factor){factor.data, factor.row_stride, CblasTrans};
}

/* out[m, n] = a[m, k] b[k, n] + @kept * out */
static void multiply(HuskDType dtype, Factor out, Factor a, Factor b, int64_t m, int64_t n,
                     int64_t k, float kept)
{
    if (dtype == HUSK_FLOAT32) {
        cblas_sgemm(CblasRowMajor, a.order, b.order, (int)m, (int)n, (int)k, 1, a.data,
                    (int)a.row_stride, b.data, (int)b.row_stride, kept, out.data,
                    (int)out.row_stride);
    } else {
        cblas_dgemm(CblasRowMajor, a.order, b.order, (int)m, (int)n, (int)k, 1, a.data,
                    (int)a.row_stride, b.data, (int)b.row_stride, kept, out.data,
                    (int)out.row_stride);
    }
}

static int64_t count_lines(const Plan *plan)
{
    return plan->z.positions * plan->y.positions;
}

static size_t patch_bytes(const Plan *plan, int64_t n_lines)
{
    return (size_t)(plan->patch_size * n_lines * plan->x.positions) * husk_dtype_size(plan->dtype);
}

/* Where one group of one sample starts, in entry @index of the stack. */
static char *part_of(const Plan *plan, HuskRole role, int64_t index, int64_t sample, int64_t group)
{
    const HuskTensor *tensor = plan->tensors[role];
    int ndim = plan->tensors[plan->computed]->ndim;
    int64_t image = plan->channels * count_pixels(plan);
    int64_t response = plan->filters * count_lines(plan) * plan->x.positions;
    int64_t offset = role == HUSK_FILTERS ? group * plan->filters * plan->patch_size
                                          : (sample * plan->groups + group) *
                                                (role == HUSK_IMAGE ? image : response);

    for (int dim = plan->stack.count - 1; dim >= 0; dim--) {
        offset += index % plan->stack.items[dim] * husk_broadcast_stride(tensor, ndim, dim);
        index /= plan->stack.items[dim];
    }
    return (char *)husk_data(tensor) + (size_t)offset * husk_dtype_size(plan->dtype);
}

static void convolve_group(const Plan *plan, int64_t index, int64_t sample, int64_t group,
                           char *buffer)
{
    HuskDType dtype = plan->dtype;
    bool single = dtype == HUSK_FLOAT32;
    char *image = part_of(plan, HUSK_IMAGE, index, sample, group);
    char *responses = part_of(plan, HUSK_RESPONSE, index, sample, group);
    Factor filters = {part_of(plan, HUSK_FILTERS, index, 0, group), plan->patch_size, CblasNoTrans};

    for (int64_t line = 0; line < count_lines(plan); line += plan->lines_at_once) {
        int64_t n_lines = husk_size_min(plan->lines_at_once, count_lines(plan) - line);
        int64_t width = n_lines * plan->x.positions;
        Factor patches = {buffer, width, CblasNoTrans};
        Factor response = {responses + (size_t)(line * plan->x.positions) * husk_dtype_size(dtype),
                           count_lines(plan) * plan->x.positions, CblasNoTrans};

        if (plan->computed == HUSK_IMAGE) {
            multiply(dtype, patches, transposed(filters), response, plan->patch_size, width,
                     plan->filters, 0);
            for_each_strip(plan, single ? add_back_float32 : add_back_float64, image, buffer, line,
                           n_lines);
            continue;
        }
        memset(buffer, 0, patch_bytes(plan, n_lines));
        for_each_strip(plan, single ? cut_float32 : cut_float64, image, buffer, line, n_lines);
        if (plan->computed == HUSK_RESPONSE)
            multiply(dtype, response, filters, patches, plan->filters, width, plan->patch_size, 0);
        else
            multiply(dtype, filters, response, transposed(patches), plan->filters, plan->patch_size,
                     width, sample > 0 || line > 0);
    }
}

/* All samples add to the same filters, so one item has them all. */
static int64_t samples_per_item(const Plan *plan)
{
    return plan->computed == HUSK_FILTERS ? plan->samples : 1;
}

static void convolve_items(const void *context, int64_t first, int64_t end, int worker)
{
    const Plan *plan = context;
    char *buffer = plan->patches + (size_t)worker * patch_bytes(plan, plan->lines_at_once);

    for (int64_t i = first * samples_per_item(plan); i < end * samples_per_item(plan); i++) {
        convolve_group(plan, i / plan->samples / plan->groups, i % plan->samples,
                       i / plan->samples % plan->groups, buffer);
    }
}

/* Counts back from the last axis. One that the tensors lack has a single position. */
static Axis axis_of(const Plan *plan, const HuskArg *args, int back)
{
    int i = args[HUSK_CONV_SIZE].ints.count - back;
    int64_t sizes[HUSK_N_ROLES];

    if (i < 0)
        return (Axis){1, 1, 1, 1, 0, 1};
    for (int role = 0; role < HUSK_N_ROLES; role++)
        sizes[role] = plan->tensors[role]->sizes[plan->tensors[role]->ndim - back];
    return (Axis){sizes[HUSK_IMAGE],
                  sizes[HUSK_FILTERS],
                  sizes[HUSK_RESPONSE],
                  args[HUSK_CONV_STRIDE].ints.items[i],
                  args[HUSK_CONV_PADDING].ints.items[i],
                  args[HUSK_CONV_DILATION].ints.items[i]};
}

static void measure(Plan *plan, const HuskCall *call)
{
    int own = call->args[HUSK_CONV_SIZE].ints.count + 2;
    const HuskTensor *image = plan->tensors[HUSK_IMAGE];
    const HuskTensor *filters = plan->tensors[HUSK_FILTERS];

    plan->stack = (HuskInts){call->out->sizes, call->out->ndim - own};
    plan->z = axis_of(plan, call->args, 3);
    plan->y = axis_of(plan, call->args, 2);
    plan->x = axis_of(plan, call->args, 1);
    plan->samples = image->sizes[image->ndim - own];
    plan->groups = call->args[HUSK_CONV_GROUPS].integer;
    plan->filters = filters->sizes[filters->ndim - own] / plan->groups;
    plan->channels = filters->sizes[filters->ndim - own + 1];
    plan->patch_size = plan->channels * plan->z.taps * plan->y.taps * plan->x.taps;
    plan->lines_at_once = husk_size_min(
        husk_size_max(PATCH_ELEMENTS / plan->patch_size / plan->x.positions, 1), count_lines(plan));
}

bool husk_kernel_convolution(const HuskCall *call)
{
    Plan plan = {.computed = husk_computed_role(call), .dtype = call->out->dtype};
    bool trivial = !husk_numel(call->in[0]) || !husk_numel(call->in[1]) || !husk_numel(call->out);

    if (trivial || plan.computed == HUSK_IMAGE)
        memset(husk_data(call->out), 0, call->out->storage->bytes);
    if (trivial)
        return true;
    plan.tensors[plan.computed] = call->out;
    for (int i = 0; i < 2; i++)
        plan.tensors[husk_input_role(call, i)] = husk_packed(call->in[i]);
    if (husk_thread.failed)
        return false;
    measure(&plan, call);

    int64_t positions = count_lines(&plan) * plan.x.positions;
    if (positions > INT32_MAX || plan.patch_size > INT32_MAX || plan.filters > INT32_MAX)
        return husk_fail_shape("%s: a plane or a filter has over 2^31 - 1 elements",
                               call->op->name);

    int64_t n_items = husk_size_product(plan.stack.items, plan.stack.count) * plan.groups *
                      plan.samples / samples_per_item(&plan);
    int n_workers = husk_workers_for(
        n_items, husk_size_mul(positions * plan.patch_size,
                               samples_per_item(&plan) * (1 + plan.filters / MULTIPLIES_PER_COST)));

    plan.patches = husk_scratch((size_t)n_workers * patch_bytes(&plan, plan.lines_at_once));
    if (plan.patches)
        husk_parallel(n_workers, n_items, convolve_items, &plan);
    return plan.patches != NULL;
}
