#include "engine/kernels/walk.h"

#include <string.h>

#include "engine/kernels/wide.h"

typedef void (*Convert)(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                        int64_t count);

/* The first two cases are there to be vectorised. */
#define CONVERT(To, From)                                                                 \
    HUSK_WIDE static void To##_from_##From(void *to, int64_t to_stride, const void *from, \
                                           int64_t from_stride, int64_t count)            \
    {                                                                                     \
        To *restrict target = to;                                                         \
        const From *restrict source = from;                                               \
                                                                                          \
        if (to_stride == 1 && from_stride == 1) {                                         \
            for (int64_t i = 0; i < count; i++)                                           \
                target[i] = (To)source[i];                                                \
        } else if (to_stride == 1 && from_stride == 0) {                                  \
            for (int64_t i = 0; i < count; i++)                                           \
                target[i] = (To)source[0];                                                \
        } else {                                                                          \
            for (int64_t i = 0; i < count; i++)                                           \
                target[i * to_stride] = (To)source[i * from_stride];                      \
        }                                                                                 \
    }

#define CONVERT_TO(To)                              \
    CONVERT(To, _Bool)                              \
    CONVERT(To, int32_t)                            \
    CONVERT(To, int64_t)                            \
    CONVERT(To, float)                              \
    CONVERT(To, double)                             \
    static const Convert to_##To[HUSK_N_DTYPES] = { \
        To##_from__Bool, To##_from_int32_t, To##_from_int64_t, To##_from_float, To##_from_double}

CONVERT_TO(_Bool);
CONVERT_TO(int32_t);
CONVERT_TO(int64_t);
CONVERT_TO(float);
CONVERT_TO(double);

static const Convert *const convert[HUSK_N_DTYPES] = {to__Bool, to_int32_t, to_int64_t, to_float,
                                                      to_double};

void husk_convert(void *to, HuskDType to_dtype, const void *from, HuskDType from_dtype,
                  int64_t count)
{
    convert[to_dtype][from_dtype](to, 1, from, 1, count);
}

int64_t husk_broadcast_stride(const HuskTensor *plain, int ndim, int dim)
{
    int own = dim - (ndim - plain->ndim);

    return own < 0 || plain->sizes[own] == 1 ? 0 : husk_strides(plain)[own];
}

void husk_walk_start(HuskWalk *walk, const HuskTensor *plain, HuskInts sizes, const int *order)
{
    int last = 0;

    walk->data = husk_data(plain);
    walk->dtype = plain->dtype;
    walk->axes[0].size = walk->axes[0].stride = 1;
    walk->axes[0].index = 0;
    for (int i = sizes.count - 1; i >= 0; i--) {
        int dim = order ? order[i] : i;
        int64_t stride = husk_broadcast_stride(plain, sizes.count, dim);

        if (sizes.items[dim] == 1)
            continue;
        if (walk->axes[last].size == 1) {
            walk->axes[last].stride = stride;
        } else if (stride != walk->axes[last].stride * walk->axes[last].size) {
            last++;
            walk->axes[last].size = 1;
            walk->axes[last].stride = stride;
            walk->axes[last].index = 0;
        }
        walk->axes[last].size *= sizes.items[dim];
    }
    walk->ndim = last + 1;
}

void husk_walk_skip(HuskWalk *walk, int64_t count)
{
    for (int i = 0; count > 0 && i < walk->ndim; i++) {
        int64_t index = walk->axes[i].index + count;

        count = index / walk->axes[i].size;
        index %= walk->axes[i].size;
        walk->data += (index - walk->axes[i].index) * walk->axes[i].stride *
                      (int64_t)husk_dtype_size(walk->dtype);
        walk->axes[i].index = index;
    }
}

void husk_walk_advance(HuskWalk *walk, int64_t count)
{
    int64_t step = 0;

    for (int i = 0; i < walk->ndim; i++, count = 1) {
        walk->axes[i].index += count;
        step += count * walk->axes[i].stride;
        if (walk->axes[i].index < walk->axes[i].size)
            break;
        walk->axes[i].index = 0;
        step -= walk->axes[i].size * walk->axes[i].stride;
    }
    walk->data += step * (int64_t)husk_dtype_size(walk->dtype);
}

const void *husk_walk_read(HuskWalk *walk, HuskDType dtype, void *buffer, int64_t count)
{
    const char *start = walk->data;
    char *target = buffer;

    if (count > 0 && dtype == walk->dtype && walk->axes[0].stride == 1 &&
        husk_walk_run(walk, count) == count) {
        husk_walk_advance(walk, count);
        return start;
    }
    while (count > 0) {
        int64_t run = husk_walk_run(walk, count);

        convert[dtype][walk->dtype](target, 1, walk->data, walk->axes[0].stride, run);
        husk_walk_advance(walk, run);
        target += (size_t)run * husk_dtype_size(dtype);
        count -= run;
    }
    return buffer;
}

void husk_walk_write(HuskWalk *walk, HuskDType dtype, const void *elements, int64_t count)
{
    const char *source = elements;

    while (count > 0) {
        int64_t run = husk_walk_run(walk, count);

        convert[walk->dtype][dtype](walk->data, walk->axes[0].stride, source, 1, run);
        husk_walk_advance(walk, run);
        source += (size_t)run * husk_dtype_size(dtype);
        count -= run;
    }
}

static void read_all(const HuskTensor *plain, HuskInts sizes, HuskDType dtype, void *elements)
{
    int64_t count = husk_size_product(sizes.items, sizes.count);
    const void *read;
    HuskWalk walk;

    husk_walk_start(&walk, plain, sizes, NULL);
    read = husk_walk_read(&walk, dtype, elements, count);
    if (read != elements)
        memcpy(elements, read, (size_t)count * husk_dtype_size(dtype));
}

void husk_copy_out(const HuskTensor *plain, HuskDType dtype, void *elements)
{
    read_all(plain, husk_sizes_of(plain), dtype, elements);
}

void husk_copy_into(const HuskTensor *target, const HuskTensor *source)
{
    HuskInts sizes = husk_sizes_of(target);
    HuskWalk to;
    HuskWalk from;
    HuskBlock block;

    if (husk_is_contiguous(target)) {
        read_all(source, sizes, target->dtype, husk_data(target));
        return;
    }
    husk_walk_start(&to, target, sizes, NULL);
    husk_walk_start(&from, source, sizes, NULL);
    for (int64_t left = husk_numel(target); left > 0; left -= HUSK_BLOCK) {
        int64_t count = husk_block_length(left);

        husk_walk_write(&to, source->dtype, husk_walk_read(&from, source->dtype, &block, count),
                        count);
    }
}

const HuskTensor *husk_packed(const HuskTensor *plain)
{
    HuskTensor *copy;

    if (husk_is_contiguous(plain))
        return plain;
    copy = husk_tensor_empty(plain->dtype, husk_sizes_of(plain));
    if (copy)
        husk_copy_into(copy, plain);
    return copy;
}
