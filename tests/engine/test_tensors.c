#include <math.h>

#include "engine/core/tensor.h"
#include "tests/engine/fixture.h"

TestSuite(tensors, .fini = expect_nothing_left);

Test(tensors, broadcast_along_missing_and_unit_axes)
{
    HUSK_SCOPE(scope);

    expect_tensor(husk_add(MATRIX(2, 10, 20), VECTOR(1, 2, 3)), MATRIX(2, 11, 12, 13, 21, 22, 23));
}

Test(tensors, promote_by_category_before_width)
{
    HUSK_SCOPE(scope);
    HuskTensor *small_integers = husk_ones(HUSK_INTS(2), HUSK_INT32);
    HuskTensor *singles = husk_ones(HUSK_INTS(2), HUSK_FLOAT32);

    cr_expect_eq(husk_add(small_integers, husk_integer(1))->dtype, HUSK_INT32);
    cr_expect_eq(husk_add(small_integers, husk_number(1))->dtype, HUSK_FLOAT32);
    cr_expect_eq(husk_add(small_integers, husk_scalar(1))->dtype, HUSK_FLOAT64);
    cr_expect_eq(husk_add(singles, husk_scalar(1))->dtype, HUSK_FLOAT32);
    cr_expect_eq(husk_add(singles, VECTOR(1, 2))->dtype, HUSK_FLOAT64);
}

Test(tensors, views_share_their_storage)
{
    HUSK_SCOPE(scope);
    HuskTensor *matrix = MATRIX(2, 1, 2, 3, 4, 5, 6);
    HuskTensor *view = husk_slice(husk_transpose(matrix, 0, 1), 0, 0, 3, 2);

    expect_tensor(view, MATRIX(2, 1, 4, 3, 6));
    cr_expect_eq(view->storage, matrix->storage);
    cr_expect_neq(husk_reshape(view, HUSK_INTS(4))->storage, matrix->storage);
    cr_expect_null(husk_view(view, HUSK_INTS(4)));
    expect_error(HUSK_ERROR_RUNTIME, "Use reshape");
}

Test(tensors, matrix_products_read_any_layout)
{
    HUSK_SCOPE(scope);
    HuskTensor *matrix = MATRIX(2, 1, 2, 3, 4, 5, 6);
    HuskTensor *corners = husk_slice(matrix, 1, 0, 3, 2);

    expect_tensor(husk_matmul(matrix, husk_transpose(matrix, 0, 1)), MATRIX(2, 14, 32, 32, 77));
    expect_tensor(husk_matmul(corners, corners), MATRIX(2, 13, 21, 28, 48));
    expect_tensor(husk_matmul(husk_expand(VECTOR(1, 2), HUSK_INTS(2, 2)), corners),
                  MATRIX(2, 9, 15, 9, 15));
}

Test(tensors, kernels_carry_on_from_block_to_block)
{
    HUSK_SCOPE(scope);
    enum {
        ROWS = 37,
        COLUMNS = 41
    };
    HuskTensor *grid = husk_rand(HUSK_INTS(ROWS, COLUMNS), HUSK_FLOAT64);
    HuskTensor *waves = husk_mul(husk_sin(husk_transpose(grid, 0, 1)), husk_select(grid, 1, 0));
    const double *values = elements_of(grid);
    double sums[COLUMNS] = {0};

    for (int i = 0; i < ROWS * COLUMNS; i++)
        sums[i % COLUMNS] += sin(values[i]) * values[i - i % COLUMNS];
    expect_tensor(husk_sum(waves, HUSK_INTS(1), false),
                  husk_tensor_new(HUSK_FLOAT64, HUSK_INTS(COLUMNS), sums));
}

Test(tensors, a_kept_result_outlives_its_scope)
{
    HUSK_SCOPE(outer);
    HuskScope inner = husk_scope_open();
    HuskTensor *kept = husk_scope_keep(&inner, husk_neg(husk_abs(VECTOR(-1, 2))));

    expect_tensor(kept, VECTOR(-1, -2));
}

Test(tensors, shapes_past_the_limits_are_refused)
{
    HUSK_SCOPE(scope);
    int64_t sizes[HUSK_MAX_DIMS + 1] = {0};

    cr_expect_null(husk_zeros((HuskInts){sizes, HUSK_MAX_DIMS + 1}, HUSK_BOOL));
    expect_error(HUSK_ERROR_RUNTIME, "at most 64 dimensions");
    cr_expect_null(husk_zeros(HUSK_INTS(INT64_MAX, 3), HUSK_BOOL));
    expect_error(HUSK_ERROR_RUNTIME, "too many elements");
    cr_expect_null(husk_sin(NULL));
    expect_error(HUSK_ERROR_VALUE, "NULL");
}

/* The numbers are those of torch.manual_seed(0); torch.rand(2, dtype=torch.float64). */
Test(tensors, seeded_draws_are_those_of_pytorch)
{
    HUSK_SCOPE(scope);

    husk_manual_seed(0);
    expect_tensor(husk_rand(HUSK_INTS(2), HUSK_FLOAT64),
                  VECTOR(0.9700530018065531, 0.707819864399788));
}
