/*
 * A strided tensor laid out as rows and columns of cells.
 *
 * A matrix is one tile; a vector wraps to several rows; further axes repeat the tile. The grid
 * borrows the bytes.
 */
#pragma once

#include "schema/schema.h"

typedef struct {
    int64_t size;
    int64_t stride; /* in elements */
} HuskGridAxis;

typedef struct {
    const void *bytes;
    const HuskElementType *type;
    int64_t offset;
    HuskGridAxis axes[HUSK_TRACE_MAX_DIMS]; /* the tiled axes, then those of one tile */
    int n_tiled;
    int tile_rank; /* 0, 1 or 2 */

    /* Set by husk_grid_arrange(). */
    HuskGridAxis tile_rows, tile_columns;
    int64_t tiles_across;
    int64_t rows, columns;
    int64_t ragged_row, ragged_column; /* no cell lies at or beyond both of these */
} HuskGrid;

/* Lays out a grid whose axes are filled in. No axis may be empty. */
void husk_grid_arrange(HuskGrid *grid);

bool husk_grid_has(const HuskGrid *grid, int64_t row, int64_t column);

/* Fills @index with a cell's index along each of the grid's axes. */
void husk_grid_index(const HuskGrid *grid, int64_t row, int64_t column, int64_t *index);

/* The reverse: the cell that has @index. */
void husk_grid_cell(const HuskGrid *grid, const int64_t *index, int64_t *row, int64_t *column);

/* The position of a cell's element in the bytes. */
int64_t husk_grid_element(const HuskGrid *grid, int64_t row, int64_t column);

/* Reads @count cells of @row, starting at @column. A missing cell reads as 0. */
void husk_grid_read(const HuskGrid *grid, int64_t row, int64_t column, int64_t count,
                    double *values);
