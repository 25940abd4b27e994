#include "gui/heatmap/raster.h"

#include <math.h>

/* A layer is stored once its blocks hold 2^4 cells. Smaller blocks are cheap to read afresh. */
#define FIRST_STORED_SHIFT 4
#define MAX_LAYERS 64

/* The grid in blocks of 2^row_shift by 2^column_shift cells, each reduced to one value. */
typedef struct {
    int row_shift, column_shift;
    int64_t rows, columns;
    /* One of these, but neither in the first layer, which is the grid itself. */
    double *doubles;
    uint16_t *halves; /* the upper halves of floats, which tell about as much as a colour can */
} Layer;

struct HuskRaster {
    HuskGrid grid;
    Layer layers[MAX_LAYERS];
    int n_layers;
};

typedef struct {
    int64_t first, end;
} Span;

static inline double winner(double held, double challenger)
{
    return isnan(challenger) || fabs(challenger) > fabs(held) ? challenger : held;
}

typedef union {
    float number;
    uint32_t bits;
} Single;

static uint16_t to_half(double value)
{
    return (uint16_t)((Single){.number = isnan(value) ? NAN : (float)value}.bits >> 16);
}

static double from_half(uint16_t half)
{
    return (Single){.bits = (uint32_t)half << 16}.number;
}

static const double *read_row(const HuskRaster *raster, const Layer *layer, int64_t row,
                              Span columns, double *scratch)
{
    int64_t start = row * layer->columns + columns.first;
    int64_t count = columns.end - columns.first;

    if (layer->doubles)
        return layer->doubles + start;
    if (!layer->halves)
        husk_grid_read(&raster->grid, row, columns.first, count, scratch);
    for (int64_t i = 0; layer->halves && i < count; i++)
        scratch[i] = from_half(layer->halves[start + i]);
    return scratch;
}

static void write_row(Layer *layer, int64_t row, const double *blocks)
{
    for (int64_t i = 0; i < layer->columns; i++) {
        if (layer->halves)
            layer->halves[row * layer->columns + i] = to_half(blocks[i]);
        else
            layer->doubles[row * layer->columns + i] = blocks[i];
    }
}

/* Reduces @rows of @layer to one value for each of @columns. */
static void reduce_rows(const HuskRaster *raster, const Layer *layer, Span rows, Span columns,
                        double *line, double *scratch)
{
    int64_t count = columns.end - columns.first;

    memset(line, 0, (size_t)count * sizeof *line);
    for (int64_t row = rows.first; row < rows.end; row++) {
        const double *values = read_row(raster, layer, row, columns, scratch);

        for (int64_t i = 0; i < count; i++)
            line[i] = winner(line[i], values[i]);
    }
}

static bool fill_layer(const HuskRaster *raster, Layer *layer, const Layer *finer,
                       GCancellable *cancellable)
{
    int row_shift = layer->row_shift - finer->row_shift;
    int column_shift = layer->column_shift - finer->column_shift;
    g_autofree double *line = g_new(double, finer->columns);
    g_autofree double *scratch = g_new(double, finer->columns);
    g_autofree double *blocks = g_new(double, layer->columns);
    const HuskElementType *type = raster->grid.type;

    if (type->category == HUSK_ELEMENT_FLOAT && type->size <= sizeof(float))
        layer->halves = g_new(uint16_t, layer->rows * layer->columns);
    else
        layer->doubles = g_new(double, layer->rows * layer->columns);
    for (int64_t row = 0; row < layer->rows; row++) {
        Span rows = {row << row_shift, MIN((row + 1) << row_shift, finer->rows)};

        if (g_cancellable_is_cancelled(cancellable))
            return false;
        reduce_rows(raster, finer, rows, (Span){0, finer->columns}, line, scratch);
        memset(blocks, 0, (size_t)layer->columns * sizeof *blocks);
        for (int64_t i = 0; i < finer->columns; i++)
            blocks[i >> column_shift] = winner(blocks[i >> column_shift], line[i]);
        write_row(layer, row, blocks);
    }
    return true;
}

static bool halve(int64_t *size, int *shift)
{
    if (*size / 2 < HUSK_RASTER_MIN_EXTENT)
        return false;
    *size = (*size + 1) / 2;
    ++*shift;
    return true;
}

HuskRaster *husk_raster_new(const HuskGrid *grid, GCancellable *cancellable)
{
    g_autoptr(HuskRaster) raster = g_new0(HuskRaster, 1);
    Layer next = {.rows = grid->rows, .columns = grid->columns};

    raster->grid = *grid;
    raster->layers[raster->n_layers++] = next;
    for (;;) {
        bool fewer_rows = halve(&next.rows, &next.row_shift);
        bool fewer_columns = halve(&next.columns, &next.column_shift);

        if (!fewer_rows && !fewer_columns)
            return g_steal_pointer(&raster);
        if (next.row_shift + next.column_shift < FIRST_STORED_SHIFT)
            continue;

        Layer *layer = &raster->layers[raster->n_layers++];

        *layer = next;
        if (!fill_layer(raster, layer, layer - 1, cancellable))
            return NULL;
    }
}

void husk_raster_free(HuskRaster *raster)
{
    for (int i = 0; i < raster->n_layers; i++) {
        g_free(raster->layers[i].doubles);
        g_free(raster->layers[i].halves);
    }
    g_free(raster);
}

static bool fits_a_pixel(double cell_size, int shift)
{
    return shift == 0 || ldexp(cell_size, shift) <= 1;
}

static const Layer *coarsest_layer(const HuskRaster *raster, const HuskViewport *viewport)
{
    const Layer *layer = &raster->layers[raster->n_layers - 1];

    while (!fits_a_pixel(viewport->cell_height, layer->row_shift) ||
           !fits_a_pixel(viewport->cell_width, layer->column_shift))
        layer--;
    return layer;
}

/* The blocks that @pixel shows. Neighbouring spans meet, so that no block is passed over. */
static Span blocks_under(int pixel, double origin, double block_size, int64_t n_blocks)
{
    int64_t first = (int64_t)floor((pixel - origin) / block_size);
    int64_t end = MAX((int64_t)floor((pixel + 1 - origin) / block_size), first + 1);

    return (Span){CLAMP(first, 0, n_blocks), CLAMP(end, 0, n_blocks)};
}

void husk_raster_paint(const HuskRaster *raster, const HuskViewport *viewport,
                       const HuskColormap *colors, uint32_t *pixels)
{
    const Layer *layer = coarsest_layer(raster, viewport);
    double block_width = ldexp(viewport->cell_width, layer->column_shift);
    double block_height = ldexp(viewport->cell_height, layer->row_shift);
    int width = viewport->width;
    g_autofree Span *spans = g_new0(Span, width);

    for (int x = 0; x < width; x++)
        spans[x] = blocks_under(x, viewport->x, block_width, layer->columns);

    Span visible = {spans[0].first, spans[width - 1].end};
    Span previous = {-1, -1};
    g_autofree double *line = g_new(double, visible.end - visible.first + 1);
    g_autofree double *scratch = g_new(double, visible.end - visible.first + 1);

    for (int y = 0; y < viewport->height; y++, pixels += width) {
        Span rows = blocks_under(y, viewport->y, block_height, layer->rows);

        if (rows.first == previous.first && rows.end == previous.end) {
            memcpy(pixels, pixels - width, (size_t)width * sizeof *pixels);
            continue;
        }
        previous = rows;
        reduce_rows(raster, layer, rows, visible, line, scratch);

        bool ragged = rows.first << layer->row_shift >= raster->grid.ragged_row;

        for (int x = 0; x < width; x++) {
            Span span = spans[x];
            bool missing =
                rows.first == rows.end || span.first == span.end ||
                (ragged && span.first << layer->column_shift >= raster->grid.ragged_column);
            double value = 0;

            for (int64_t i = span.first; i < span.end; i++)
                value = winner(value, line[i - visible.first]);
            pixels[x] = missing ? 0 : husk_colormap_color(colors, value);
        }
    }
}
