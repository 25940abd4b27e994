#include "engine/kernels/small-products.h"

#include "engine/kernels/pointwise.h"

enum {
    TILE_ROWS = 4,
    /* Multiplications in one product, up to which each loop beats BLAS. */
    FEW_FOR_SCALARS = 64,
    FEW_FOR_VECTORS = 2048,
};

typedef struct {
    int64_t lanes;
    HuskProductLoop scalars, dots, rows, outer;
} Loops;

// NOLINTBEGIN(readability-duplicate-include)
#define VECTOR_BYTES 16
#define TARGET

#define Number int32_t
#define NAMED(name) name##_int32
#include "engine/kernels/small-products-loops.h"

#define Number int64_t
#define NAMED(name) name##_int64
#include "engine/kernels/small-products-loops.h"

#define Number float
#define NAMED(name) name##_float32
#include "engine/kernels/small-products-loops.h"

#define Number double
#define NAMED(name) name##_float64
#include "engine/kernels/small-products-loops.h"

#undef VECTOR_BYTES
#undef TARGET
#define VECTOR_BYTES 32
#if defined(__x86_64__)
#define TARGET __attribute__((target("avx2")))
#else
#define TARGET
#endif

#define Number float
#define NAMED(name) name##_wide_float32
#include "engine/kernels/small-products-loops.h"

#define Number double
#define NAMED(name) name##_wide_float64
#include "engine/kernels/small-products-loops.h"
// NOLINTEND(readability-duplicate-include)

/* Wide vectors, if the processor has them and @length fills one. */
static const Loops *loops_for(HuskDType dtype, int64_t length)
{
    const Loops *wide = dtype == HUSK_FLOAT32 ? &loops_wide_float32 : &loops_wide_float64;

    if (!husk_is_float(dtype))
        return dtype == HUSK_INT32 ? &loops_int32 : &loops_int64;
    if (husk_isa() >= HUSK_ISA_AVX2 && length >= wide->lanes)
        return wide;
    return dtype == HUSK_FLOAT32 ? &loops_float32 : &loops_float64;
}

HuskProductLoop husk_small_product_loop(HuskDType dtype, const HuskMatrices *a,
                                        const HuskMatrices *b)
{
    const Loops *across = loops_for(dtype, b->columns);
    const Loops *along = loops_for(dtype, a->columns);
    int64_t work = husk_is_float(dtype) ? husk_size_mul(a->rows * b->columns, a->columns) : 0;
    bool has_rows = b->column_stride == 1 && b->columns >= across->lanes;
    bool has_dots = a->column_stride == 1 && b->row_stride == 1 && a->columns >= along->lanes;

    if (has_rows && a->columns == 1)
        return across->outer;
    if (work > FEW_FOR_VECTORS)
        return NULL;
    if (has_rows)
        return across->rows;
    if (has_dots && (work <= FEW_FOR_SCALARS || a->rows * b->columns <= a->columns))
        return along->dots;
    return work <= FEW_FOR_SCALARS ? across->scalars : NULL;
}
