/* Moves elements between a strided tensor and contiguous memory, converting them on the way. Every
 * other loop in the kernels can then be a contiguous one over a single dtype. */
#pragma once

#include "engine/core/tensor.h"

/* Elements a block holds: small enough for several blocks to stay in the first-level cache. */
enum {
    HUSK_BLOCK = 512
};

typedef union {
    bool bools[HUSK_BLOCK];
    int32_t int32s[HUSK_BLOCK];
    int64_t int64s[HUSK_BLOCK];
    float float32s[HUSK_BLOCK];
    double float64s[HUSK_BLOCK];
} HuskBlock;

static inline int64_t husk_block_length(int64_t remaining)
{
    return remaining < HUSK_BLOCK ? remaining : HUSK_BLOCK;
}

/* A position in a plain tensor. Axes are listed innermost first, merged where they adjoin. */
typedef struct {
    char *data;
    HuskDType dtype;
    int ndim;
    struct {
        int64_t size, stride, index;
    } axes[HUSK_MAX_DIMS];
} HuskWalk;

/* The stride of @plain along axis @dim of the @ndim axes that it is broadcast to. */
int64_t husk_broadcast_stride(const HuskTensor *plain, int ndim, int dim);

/* Starts at the first element of @plain broadcast to @sizes. @order lists the axes from slowest to
 * fastest; NULL is row-major. */
void husk_walk_start(HuskWalk *walk, const HuskTensor *plain, HuskInts sizes, const int *order);

/* How many of @count elements are left in the current row. */
static inline int64_t husk_walk_run(const HuskWalk *walk, int64_t count)
{
    int64_t left = walk->axes[0].size - walk->axes[0].index;

    return left < count ? left : count;
}

/* These pass over @count elements. The first is quicker, and goes at most to the end of the row. */
void husk_walk_advance(HuskWalk *walk, int64_t count);
void husk_walk_skip(HuskWalk *walk, int64_t count);

/* Returns the next @count elements as @dtype: where they lie if they can, else in @buffer. */
const void *husk_walk_read(HuskWalk *walk, HuskDType dtype, void *buffer, int64_t count);

void husk_walk_write(HuskWalk *walk, HuskDType dtype, const void *elements, int64_t count);

/* Between two contiguous arrays. */
void husk_convert(void *to, HuskDType to_dtype, const void *from, HuskDType from_dtype,
                  int64_t count);

/* Copies all of @plain to @elements, in row-major order. */
void husk_copy_out(const HuskTensor *plain, HuskDType dtype, void *elements);

/* Copies @source, broadcast, over the elements of @target. */
void husk_copy_into(const HuskTensor *target, const HuskTensor *source);

/* @plain if it is contiguous, else a copy that is. NULL if memory ran out. */
const HuskTensor *husk_packed(const HuskTensor *plain);
