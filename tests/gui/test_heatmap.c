#include "gui/heatmap/raster.h"
#include "gui/widgets/number.h"

#include <criterion/criterion.h>
#include <math.h>

static HuskGrid grid_of(const double *values, int n_tiled, int tile_rank, const HuskGridAxis *axes)
{
    HuskGrid grid = {.bytes = values,
                     .type = husk_element_type_find("float64"),
                     .n_tiled = n_tiled,
                     .tile_rank = tile_rank};

    for (int i = 0; i < n_tiled + tile_rank; i++)
        grid.axes[i] = axes[i];
    husk_grid_arrange(&grid);
    return grid;
}

static uint32_t *paint(const HuskGrid *grid, HuskViewport viewport, HuskColormap *colors)
{
    g_autoptr(HuskRaster) raster = husk_raster_new(grid, NULL);
    uint32_t *pixels = g_new(uint32_t, (size_t)viewport.width * viewport.height);

    husk_colormap_init(colors, husk_scale_for_floats(-10, 10, 10), false);
    husk_raster_paint(raster, &viewport, colors, pixels);
    return pixels;
}

static int count_pixels(const uint32_t *pixels, HuskViewport viewport, uint32_t color)
{
    int count = 0;

    for (int i = 0; i < viewport.width * viewport.height; i++)
        count += pixels[i] == color;
    return count;
}

Test(grid, shows_every_element_exactly_once)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 300; round++) {
        int n_tiled = g_rand_int_range(random, 0, 4);
        int tile_rank = g_rand_int_range(random, 0, 3);
        HuskGridAxis axes[5];
        int64_t n_elements = 1;

        for (int i = n_tiled + tile_rank - 1; i >= 0; i--) {
            axes[i] = (HuskGridAxis){g_rand_int_range(random, 1, n_tiled > 1 ? 5 : 23), n_elements};
            n_elements *= axes[i].size;
        }

        HuskGrid grid = grid_of(NULL, n_tiled, tile_rank, axes);
        g_autofree int *seen = g_new0(int, n_elements);

        for (int64_t row = 0; row < grid.rows; row++)
            for (int64_t column = 0; column < grid.columns; column++)
                if (husk_grid_has(&grid, row, column))
                    seen[husk_grid_element(&grid, row, column)]++;
        for (int64_t i = 0; i < n_elements; i++)
            cr_assert(seen[i] == 1, "round %d, element %ld", round, i);
    }
}

Test(grid, finds_the_cell_of_an_index)
{
    HuskGrid tiled = grid_of(NULL, 2, 2, (HuskGridAxis[]){{2, 60}, {3, 20}, {4, 5}, {5, 1}});
    HuskGrid wrapped = grid_of(NULL, 0, 1, (HuskGridAxis[]){{20, 1}});
    int64_t row, column;

    husk_grid_cell(&tiled, (int64_t[]){1, 2, 3, 4}, &row, &column);
    cr_expect(row == 4 + 3 && column == 2 * 5 + 4);
    husk_grid_cell(&wrapped, (int64_t[]){19}, &row, &column);
    cr_expect(row == 2 && column == 3);
}

Test(grid, follows_strides)
{
    const double values[] = {1, 2, 3, 4, 5, 6};
    HuskGrid transposed = grid_of(values, 0, 2, (HuskGridAxis[]){{3, 1}, {2, 3}});
    double row[2];

    husk_grid_read(&transposed, 2, 0, 2, row);
    cr_expect(row[0] == 3 && row[1] == 6);
}

Test(raster, keeps_one_nan_visible_wherever_it_is_and_at_any_zoom)
{
    enum {
        ROWS = 701,
        COLUMNS = 1033
    };
    g_autofree double *values = g_new(double, (size_t)ROWS *COLUMNS);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    HuskGrid grid = grid_of(values, 0, 2, (HuskGridAxis[]){{ROWS, COLUMNS}, {COLUMNS, 1}});

    for (int i = 0; i < ROWS * COLUMNS; i++)
        values[i] = i % 3 ? 1e300 : INFINITY;
    for (int round = 0; round < 24; round++) {
        int at =
            round < 2 ? round * (ROWS * COLUMNS - 1) : g_rand_int_range(random, 0, ROWS * COLUMNS);
        double zoom = g_rand_double_range(random, 0.04, 0.6);
        HuskViewport viewport = {
            0, 0, zoom, zoom, (int)ceil(COLUMNS * zoom), (int)ceil(ROWS * zoom)};
        HuskColormap colors;

        values[at] = NAN;

        g_autofree uint32_t *pixels = paint(&grid, viewport, &colors);

        cr_assert(count_pixels(pixels, viewport, HUSK_COLOR_NAN) > 0, "at %d, zoom %g", at, zoom);
        values[at] = 1;
    }
}

Test(raster, shows_the_largest_magnitude_of_a_shared_pixel)
{
    const double values[] = {1, -7, 2, 3, 5, 0, -INFINITY, 9};
    HuskGrid grid = grid_of(values, 0, 2, (HuskGridAxis[]){{2, 4}, {4, 1}});
    HuskColormap colors;
    g_autofree uint32_t *pixels = paint(&grid, (HuskViewport){0, 0, 0.5, 0.5, 2, 1}, &colors);

    cr_expect(pixels[0] == husk_colormap_color(&colors, -7));
    cr_expect(pixels[1] == HUSK_COLOR_MINUS_INF);
}

Test(raster, enlarges_without_blending_and_leaves_missing_cells_clear)
{
    const double values[9] = {[3] = NAN};
    HuskGrid wrapped = grid_of(values, 0, 1, (HuskGridAxis[]){{9, 1}});
    HuskViewport viewport = {0, 0, 10, 10, 80, 20};
    HuskColormap colors;
    g_autofree uint32_t *pixels = paint(&wrapped, viewport, &colors);

    cr_expect(count_pixels(pixels, viewport, HUSK_COLOR_NAN) == 100);
    cr_expect(count_pixels(pixels, viewport, husk_colormap_color(&colors, 0)) == 800);
    cr_expect(count_pixels(pixels, viewport, 0) == 700);
}

Test(colormap, is_symmetric_and_clips_at_three_times_the_rms)
{
    HuskScale scale = husk_scale_for_floats(-1, 100, 2);

    cr_expect(scale.low == -6 && scale.high == 6);
    cr_expect(husk_scale_fraction(&scale, 0) == 0.5);
    cr_expect(husk_scale_clips(&scale, 6.5));
    cr_expect(!husk_scale_clips(&scale, -6));
    cr_expect(!husk_scale_clips(&scale, INFINITY));
}

Test(number, fits_the_room_it_is_given)
{
    cr_expect_str_eq(husk_number_fit(-1.0234, 5).text, "−1.02");
    cr_expect_str_eq(husk_number_fit(123.456, 5).text, "123");
    cr_expect_str_eq(husk_number_fit(3.2e-7, 5).text, "3e−7");
    cr_expect_str_eq(husk_number_fit(2.5e20, 7).text, "2.5e20");
    cr_expect_str_eq(husk_number_fit(0, 5).text, "0");
    cr_expect_str_eq(husk_number_fit(-INFINITY, 5).text, "−∞");
    cr_expect_str_eq(husk_number_count(1234567).text, "1,234,567");
}
