#include "gui/heatmap/grid.h"

#include <glib.h>
#include <math.h>

#define SHORTEST_WRAPPED_ROW 8
#define WIDTH_OVER_HEIGHT 1.5

static int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* Rows are a power of two long, so that an index is easily worked out from the rulers. */
static void wrap_vector(HuskGrid *grid)
{
    HuskGridAxis vector = grid->axes[0];
    int64_t width = SHORTEST_WRAPPED_ROW;

    while (width * width < vector.size)
        width *= 2;
    width = MIN(width, vector.size);

    grid->tile_rows = (HuskGridAxis){divide_up(vector.size, width), vector.stride * width};
    grid->tile_columns = (HuskGridAxis){width, vector.stride};
    grid->rows = grid->tile_rows.size;
    grid->columns = width;
    grid->ragged_row = vector.size / width;
    grid->ragged_column = vector.size % width;
}

static int64_t choose_tiles_across(const HuskGrid *grid, int64_t n_tiles)
{
    if (grid->n_tiled > 1)
        return grid->axes[grid->n_tiled - 1].size;
    if (grid->tile_rank == 1)
        return 1;
    if (grid->tile_rank == 0 && n_tiles <= SHORTEST_WRAPPED_ROW)
        return n_tiles;

    double tallness = (double)grid->tile_rows.size / (double)grid->tile_columns.size;
    int64_t across = llround(sqrt((double)n_tiles * tallness * WIDTH_OVER_HEIGHT));

    return CLAMP(across, 1, n_tiles);
}

void husk_grid_arrange(HuskGrid *grid)
{
    const HuskGridAxis single = {1, 0};
    const HuskGridAxis *tile = grid->axes + grid->n_tiled;
    int64_t n_tiles = 1;

    grid->tiles_across = 1;
    if (grid->n_tiled == 0 && grid->tile_rank == 1) {
        wrap_vector(grid);
        return;
    }

    for (int i = 0; i < grid->n_tiled; i++)
        n_tiles *= grid->axes[i].size;
    grid->tile_rows = grid->tile_rank == 2 ? tile[0] : single;
    grid->tile_columns = grid->tile_rank > 0 ? tile[grid->tile_rank - 1] : single;
    grid->tiles_across = choose_tiles_across(grid, n_tiles);
    grid->rows = divide_up(n_tiles, grid->tiles_across) * grid->tile_rows.size;
    grid->columns = grid->tiles_across * grid->tile_columns.size;
    grid->ragged_row = n_tiles / grid->tiles_across * grid->tile_rows.size;
    grid->ragged_column = n_tiles % grid->tiles_across * grid->tile_columns.size;
}

bool husk_grid_has(const HuskGrid *grid, int64_t row, int64_t column)
{
    return row >= 0 && row < grid->rows && column >= 0 && column < grid->columns &&
           (row < grid->ragged_row || column < grid->ragged_column);
}

void husk_grid_index(const HuskGrid *grid, int64_t row, int64_t column, int64_t *index)
{
    int64_t tile =
        row / grid->tile_rows.size * grid->tiles_across + column / grid->tile_columns.size;
    int64_t *within = index + grid->n_tiled;

    for (int i = grid->n_tiled - 1; i >= 0; i--) {
        index[i] = tile % grid->axes[i].size;
        tile /= grid->axes[i].size;
    }

    row %= grid->tile_rows.size;
    column %= grid->tile_columns.size;
    if (grid->tile_rank == 1) {
        within[0] = row * grid->tile_columns.size + column;
    } else if (grid->tile_rank == 2) {
        within[0] = row;
        within[1] = column;
    }
}

void husk_grid_cell(const HuskGrid *grid, const int64_t *index, int64_t *row, int64_t *column)
{
    const int64_t *within = index + grid->n_tiled;
    int64_t tile = 0;

    for (int i = 0; i < grid->n_tiled; i++)
        tile = tile * grid->axes[i].size + index[i];
    *row = tile / grid->tiles_across * grid->tile_rows.size;
    *column = tile % grid->tiles_across * grid->tile_columns.size;
    if (grid->tile_rank == 1) {
        *row += within[0] / grid->tile_columns.size;
        *column += within[0] % grid->tile_columns.size;
    } else if (grid->tile_rank == 2) {
        *row += within[0];
        *column += within[1];
    }
}

int64_t husk_grid_element(const HuskGrid *grid, int64_t row, int64_t column)
{
    int64_t index[HUSK_TRACE_MAX_DIMS];
    int64_t element = grid->offset;

    husk_grid_index(grid, row, column, index);
    for (int i = 0; i < grid->n_tiled + grid->tile_rank; i++)
        element += index[i] * grid->axes[i].stride; // NOLINT(clang-analyzer-core.Undefined*)
    return element;
}

/* Panning reads millions of cells a frame, so the commonest type is read without a call each. */
static void read_run(const HuskGrid *grid, int64_t first, int64_t count, double *values)
{
    int64_t stride = grid->tile_columns.stride;

    if (grid->type->category == HUSK_ELEMENT_FLOAT && grid->type->size == sizeof(float)) {
        for (int64_t i = 0; i < count; i++)
            values[i] = ((const float *)grid->bytes)[first + i * stride];
    } else {
        for (int64_t i = 0; i < count; i++)
            values[i] = grid->type->real(grid->bytes, first + i * stride);
    }
}

void husk_grid_read(const HuskGrid *grid, int64_t row, int64_t column, int64_t count,
                    double *values)
{
    int64_t end = column + count;
    int64_t present = row < grid->ragged_row ? end : MIN(end, grid->ragged_column);
    int64_t width = grid->tile_columns.size;

    while (column < present) {
        int64_t run_end = MIN(present, (column / width + 1) * width);
        int64_t element = husk_grid_element(grid, row, column);

        read_run(grid, element, run_end - column, values);
        values += run_end - column;
        column = run_end;
    }
    for (; column < end; column++)
        *values++ = 0;
}
