#include "engine/kernels/gather.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "engine/core/error.h"
#include "engine/kernels/walk.h"

/* Gives, for each element of an index tensor in turn, the offset that it picks in another. */
typedef struct {
    const HuskCall *call;
    const HuskTensor *index;
    const HuskTensor *table;
    int dim;
    HuskWalk indices;
    int64_t position[HUSK_MAX_DIMS];
    int64_t offset; /* of that position, but for the indexed axis */
} Picker;

static void start_picking(Picker *picker, const HuskCall *call, const HuskTensor *table)
{
    picker->call = call;
    picker->index = call->in[1];
    picker->table = table;
    picker->dim = (int)call->args[0].integer;
    picker->offset = 0;
    memset(picker->position, 0, sizeof picker->position);
    husk_walk_start(&picker->indices, picker->index, husk_sizes_of(picker->index), NULL);
}

static int64_t stride_along(const Picker *picker, int dim)
{
    return dim == picker->dim ? 0 : husk_broadcast_stride(picker->table, picker->index->ndim, dim);
}

/* Goes at most to the end of the last axis. */
static void advance(Picker *picker, int64_t count)
{
    for (int dim = picker->index->ndim - 1; dim >= 0; dim--, count = 1) {
        int64_t stride = stride_along(picker, dim);

        picker->offset += count * stride;
        picker->position[dim] += count;
        if (picker->position[dim] < picker->index->sizes[dim])
            return;
        picker->offset -= stride * picker->position[dim];
        picker->position[dim] = 0;
    }
}

static bool pick(Picker *picker, int64_t *offsets, int64_t count)
{
    const int64_t *indices = husk_walk_read(&picker->indices, HUSK_INT64, offsets, count);
    int64_t size = husk_size_at(picker->table, picker->dim);
    int64_t stride = picker->table->ndim ? husk_strides(picker->table)[picker->dim] : 0;
    int last = picker->index->ndim - 1;

    for (int64_t i = 0, run = 1; i < count; advance(picker, run)) {
        int64_t offset = picker->offset;
        int64_t step = last < 0 ? 0 : stride_along(picker, last);

        if (last >= 0)
            run = husk_size_min(picker->index->sizes[last] - picker->position[last], count - i);
        for (int64_t end = i + run; i < end; i++, offset += step) {
            if (indices[i] < 0 || indices[i] >= size) {
                return husk_fail_on(picker->call->in[1], HUSK_ERROR_RUNTIME, HUSK_BAD_INDEX,
                                    "%s: index %" PRId64 " is out of range for a dimension of size "
                                    "%" PRId64,
                                    picker->call->op->name, indices[i], size);
            }
            offsets[i] = offset + indices[i] * stride;
        }
    }
    return true;
}

#define FOR_DTYPE(dtype, BODY) \
    switch (dtype) {           \
    case HUSK_BOOL:            \
        BODY(bool);            \
        break;                 \
    case HUSK_INT32:           \
        BODY(int32_t);         \
        break;                 \
    case HUSK_INT64:           \
        BODY(int64_t);         \
        break;                 \
    case HUSK_FLOAT32:         \
        BODY(float);           \
        break;                 \
    case HUSK_FLOAT64:         \
        BODY(double);          \
        break;                 \
    }

bool husk_kernel_gather(const HuskCall *call)
{
    const void *table = husk_data(call->in[0]);
    void *out = husk_data(call->out);
    int64_t total = husk_numel(call->out);
    int64_t offsets[HUSK_BLOCK];
    Picker picker;

    start_picking(&picker, call, call->in[0]);
    for (int64_t done = 0; done < total; done += HUSK_BLOCK) {
        int64_t count = husk_block_length(total - done);

        if (!pick(&picker, offsets, count))
            return false;
#define GATHER(T)                       \
    for (int64_t i = 0; i < count; i++) \
    ((T *)out)[done + i] = ((const T *)table)[offsets[i]]
        FOR_DTYPE(call->out->dtype, GATHER)
    }
    return true;
}

typedef enum {
    REPLACE,
    ADD,
    KEEP_LARGER,
    KEEP_SMALLER,
} Merge;

/* A NaN wins. */
#define SCATTER(T)                                                           \
    for (int64_t i = 0; i < count; i++) {                                    \
        T *target = (T *)out + offsets[i];                                   \
        T value = ((const T *)in)[i];                                        \
                                                                             \
        if (merge == ADD)                                                    \
            *target = (T)(*target + value);                                  \
        else if (merge == REPLACE || isnan((double)value) ||                 \
                 (merge == KEEP_LARGER ? value > *target : value < *target)) \
            *target = value;                                                 \
    }

static bool scatter(const HuskCall *call, Merge merge)
{
    HuskDType dtype = call->out->dtype;
    void *out = husk_data(call->out);
    int64_t offsets[HUSK_BLOCK];
    HuskBlock block;
    HuskWalk sources;
    Picker picker;

    husk_copy_into(call->out, call->in[0]);
    start_picking(&picker, call, call->out);

    /* A larger src is cut down to the index's shape by walking only that far. */
    husk_walk_start(&sources, call->in[2], husk_sizes_of(call->in[1]), NULL);
    for (int64_t left = husk_numel(call->in[1]); left > 0; left -= HUSK_BLOCK) {
        int64_t count = husk_block_length(left);
        const void *in = husk_walk_read(&sources, dtype, &block, count);

        if (!pick(&picker, offsets, count))
            return false;
        FOR_DTYPE(dtype, SCATTER)
    }
    return true;
}

bool husk_kernel_scatter(const HuskCall *call)
{
    return scatter(call, REPLACE);
}

bool husk_kernel_scatter_add(const HuskCall *call)
{
    return scatter(call, ADD);
}

bool husk_kernel_scatter_amax(const HuskCall *call)
{
    return scatter(call, KEEP_LARGER);
}

bool husk_kernel_scatter_amin(const HuskCall *call)
{
    return scatter(call, KEEP_SMALLER);
}
