/* matmul chooses among several loops by size and strides, and each must give the same sums. */
#include <math.h>

#include "engine/kernels/pointwise.h"
#include "tests/engine/fixture.h"

TestSuite(products, .fini = expect_nothing_left);

static int64_t draw_below(int64_t end)
{
    return (int64_t)husk_tensor_item(husk_randint(0, end, HUSK_NO_INTS, HUSK_INT64));
}

static int64_t draw_size(void)
{
    static const int64_t sizes[] = {1, 1, 2, 2, 3, 3, 4, 5, 8, 9, 17, 40, 70};

    return sizes[draw_below(sizeof sizes / sizeof *sizes)];
}

/* Small integers, whose products are exact in every dtype, in one of four layouts. */
static HuskTensor *draw_stack(int64_t rows, int64_t columns, HuskDType dtype)
{
    int64_t outer = 1 + draw_below(2), inner = 1 + 2 * draw_below(2), layout = draw_below(4);
    HuskInts shape = layout == 0   ? HUSK_INTS(outer, inner, columns, rows)
                     : layout == 1 ? HUSK_INTS(outer, inner, rows, 2 * columns)
                                   : HUSK_INTS(outer, inner, rows, columns + layout - 2);
    HuskTensor *stack = husk_to(husk_randint(-4, 5, shape, HUSK_INT64), dtype);

    if (layout == 0)
        return husk_transpose(stack, -1, -2);
    return husk_slice(stack, -1, layout == 3, INT64_MAX, layout == 1 ? 2 : 1);
}

Test(products, equal_the_sums_that_define_them_for_any_sizes_and_strides)
{
    husk_manual_seed(3);
    for (int trial = 0; trial < 600; trial++) {
        HUSK_SCOPE(scope);
        HuskDType dtype = HUSK_INT32 + trial % 4;
        int64_t rows = draw_size();
        int64_t depth = trial % 5 ? draw_size() : rows;
        int64_t columns = trial % 5 ? draw_size() : rows;
        HuskTensor *a = draw_stack(rows, depth, dtype);
        HuskTensor *b = draw_stack(depth, columns, dtype);
        HuskTensor *tall = husk_unsqueeze(a, -1);
        HuskTensor *sums = husk_sum(husk_mul(tall, husk_unsqueeze(b, -3)), HUSK_INTS(-2), false);

        husk_limit_isa(trial % 3 == 0 ? HUSK_ISA_PORTABLE : HUSK_ISA_AVX512);
        cr_assert(are_close(husk_matmul(a, b), sums, 0), "trial %d", trial);
    }
}

Test(products, keep_a_nan_that_meets_a_zero)
{
    for (int64_t size = 1; size <= 256; size *= 4) {
        HUSK_SCOPE(scope);
        HuskTensor *nans = husk_full(HUSK_INTS(size, size), husk_number(NAN), HUSK_FLOAT32);
        HuskTensor *zeros = husk_zeros(HUSK_INTS(size), HUSK_FLOAT32);
        HuskTensor *column = husk_matmul(nans, zeros);
        HuskTensor *both = husk_cat(HUSK_TENSORS(column, husk_matmul(zeros, nans)), 0);

        cr_expect_eq(husk_tensor_item(husk_all(husk_isnan(both), HUSK_NO_INTS, false)), 1);
    }
}

/* Checked through A (B v) = (A B) v, whose left side is too little work to be shared. */
Test(products, are_whole_when_threads_share_them)
{
    static const int64_t sizes[][3] = {{601, 200, 150}, {150, 200, 601}, {2001, 3, 1001}};

    husk_manual_seed(4);
    for (int trial = 0; trial < 12; trial++) {
        HUSK_SCOPE(scope);
        const int64_t *size = sizes[trial % 3];
        HuskTensor *a = draw_stack(size[0], size[1], HUSK_FLOAT64);
        HuskTensor *b = draw_stack(size[1], size[2], HUSK_FLOAT64);
        HuskTensor *v = draw_stack(size[2], 1, HUSK_FLOAT64);

        if (trial > 2) {
            a = husk_select(husk_select(a, 0, 0), 0, 0);
            b = husk_select(husk_select(b, 0, 0), 0, 0);
        }

        HuskTensor *expected = husk_matmul(a, husk_matmul(b, v));
        cr_assert(are_close(husk_matmul(husk_matmul(a, b), v), expected, 0), "trial %d", trial);
    }
}
