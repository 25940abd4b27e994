#include "gui/heatmap/painter.h"

#include "gui/widgets/number.h"
#include "gui/widgets/palette.h"

#include <math.h>

/* The cell or tile size, in pixels, from which each detail is drawn. */
#define LINES_FROM 10
#define TILE_LINES_FROM 6
#define FRAMES_FROM 12
#define TILE_LABELS_FROM 56
#define RINGS_BELOW 4

#define MAX_STRAYS 32

typedef struct {
    GtkWidget *widget;
    GtkSnapshot *snapshot;
    const HuskHeatmapContent *content;
    const HuskGrid *grid;
    const HuskHeatmapView *view;
    HuskColormap colors;
    HuskCellRange cells; /* that are visible */
} Painter;

HuskCellRange husk_heatmap_cells_in_view(const HuskGrid *grid, const HuskHeatmapView *view)
{
    double left = (view->frame.x - view->x) / view->cell_width;
    double top = (view->frame.y - view->y) / view->cell_height;

    return (HuskCellRange){
        .first_row = MAX((int64_t)top, 0),
        .end_row = MIN((int64_t)ceil(top + view->frame.height / view->cell_height), grid->rows),
        .first_column = MAX((int64_t)left, 0),
        .end_column =
            MIN((int64_t)ceil(left + view->frame.width / view->cell_width), grid->columns),
    };
}

static HuskHeatmapPatch known_part(const HuskHeatmapContent *content)
{
    return content->patch.grid ? content->patch : (HuskHeatmapPatch){content->grid, 0, 0, 1, 1};
}

bool husk_heatmap_value(const HuskHeatmapContent *content, int64_t row, int64_t column,
                        double *value)
{
    HuskHeatmapPatch patch = known_part(content);
    const HuskGrid *grid = patch.grid;
    lldiv_t down = lldiv(row - patch.first_row, patch.row_step);
    lldiv_t across = lldiv(column - patch.first_column, patch.column_step);

    if (down.rem != 0 || across.rem != 0 || !husk_grid_has(grid, down.quot, across.quot))
        return false;
    *value = grid->type->real(grid->bytes, husk_grid_element(grid, down.quot, across.quot));
    return true;
}

/* Edges fall on the pixels where the raster changes colour. */
static HuskBox cells_box(const Painter *painter, int64_t row, int64_t column, int64_t rows,
                         int64_t columns)
{
    const HuskHeatmapView *view = painter->view;
    double left = ceil(view->x + (double)column * view->cell_width);
    double top = ceil(view->y + (double)row * view->cell_height);

    return (HuskBox){left, top,
                     ceil(view->x + (double)(column + columns) * view->cell_width) - left,
                     ceil(view->y + (double)(row + rows) * view->cell_height) - top};
}

static HuskBox grow(HuskBox box, double by)
{
    return (HuskBox){box.x - by, box.y - by, box.width + 2 * by, box.height + 2 * by};
}

static bool is_non_finite(uint32_t color)
{
    return color == HUSK_COLOR_NAN || color == HUSK_COLOR_PLUS_INF || color == HUSK_COLOR_MINUS_INF;
}

/* A pixel or two among thousands would be missed, so while they are few each gets a ring. */
static void ring_strays(const Painter *painter, const uint32_t *pixels,
                        const HuskViewport *viewport, int density)
{
    int strays[MAX_STRAYS];
    int count = 0;

    for (int i = 0; i < viewport->width * viewport->height; i++) {
        bool continues_one = (i > 0 && pixels[i - 1] == pixels[i]) ||
                             (i >= viewport->width && pixels[i - viewport->width] == pixels[i]);

        if (!is_non_finite(pixels[i]) || continues_one)
            continue;
        if (count == MAX_STRAYS)
            return;
        strays[count++] = i;
    }
    for (int i = 0; i < count; i++) {
        div_t at = div(strays[i], viewport->width);
        HuskBox cell = {painter->view->frame.x + (double)at.rem / density,
                        painter->view->frame.y + (double)at.quot / density,
                        ceil(painter->view->cell_width), ceil(painter->view->cell_height)};

        husk_draw_outline(painter->snapshot, grow(cell, 9), 12, 5, husk_palette_background());
        husk_draw_outline(painter->snapshot, grow(cell, 8), 11, 3, pixels[strays[i]]);
    }
}

/* GTK 4.8 blurs a scaled texture, so this one has exactly the screen's pixels. */
static void paint_colors(const Painter *painter)
{
    const HuskHeatmapView *view = painter->view;
    int density = gtk_widget_get_scale_factor(painter->widget);
    HuskHeatmapPatch patch = known_part(painter->content);
    HuskViewport viewport = {
        .x = (view->x - view->frame.x + (double)patch.first_column * view->cell_width) * density,
        .y = (view->y - view->frame.y + (double)patch.first_row * view->cell_height) * density,
        .cell_width = view->cell_width * (double)patch.column_step * density,
        .cell_height = view->cell_height * (double)patch.row_step * density,
        .width = (int)view->frame.width * density,
        .height = (int)view->frame.height * density,
    };
    size_t stride = (size_t)viewport.width * sizeof(uint32_t);
    uint32_t *pixels = g_malloc_n(viewport.height, stride);

    husk_raster_paint(painter->content->raster, &viewport, &painter->colors, pixels);

    g_autoptr(GBytes) bytes = g_bytes_new_take(pixels, stride * viewport.height);
    g_autoptr(GdkTexture) texture =
        gdk_memory_texture_new(viewport.width, viewport.height, GDK_MEMORY_DEFAULT, bytes, stride);

    gtk_snapshot_append_texture(painter->snapshot, texture,
                                &GRAPHENE_RECT_INIT((float)view->frame.x, (float)view->frame.y,
                                                    (float)view->frame.width,
                                                    (float)view->frame.height));
    if (fmax(view->cell_width, view->cell_height) < RINGS_BELOW)
        ring_strays(painter, pixels, &viewport, density);
}

/* Rules off blocks of @rows by @columns cells. */
static void paint_lines(const Painter *painter, int64_t rows, int64_t columns, uint32_t color)
{
    HuskBox frame = painter->view->frame;

    for (int64_t row = (painter->cells.first_row / rows + 1) * rows; row < painter->cells.end_row;
         row += rows) {
        HuskBox line = {frame.x, cells_box(painter, row, 0, 0, 0).y, frame.width, 1};

        husk_draw_box(painter->snapshot, line, 0, color);
    }
    for (int64_t column = (painter->cells.first_column / columns + 1) * columns;
         column < painter->cells.end_column; column += columns) {
        HuskBox line = {cells_box(painter, 0, column, 0, 0).x, frame.y, 1, frame.height};

        husk_draw_box(painter->snapshot, line, 0, color);
    }
}

static void paint_cell_text(const Painter *painter, PangoLayout *layout, int64_t row,
                            int64_t column, int characters)
{
    double value;

    if (!husk_heatmap_value(painter->content, row, column, &value))
        return;

    uint32_t ink = husk_color_ink(husk_colormap_color(&painter->colors, value));
    HuskBox cell = cells_box(painter, row, column, 1, 1);

    if (husk_scale_clips(&painter->colors.scale, value))
        husk_draw_box(painter->snapshot, (HuskBox){cell.x + cell.width - 6, cell.y + 3, 4, 4}, 2,
                      ink);

    if (characters == 0 && isfinite(value))
        return;
    if (characters == 0)
        pango_layout_set_text(layout, isnan(value) ? "×" : "∞", -1);
    else if (painter->grid->type->category == HUSK_ELEMENT_BOOL)
        pango_layout_set_text(layout, value != 0 ? "True" : "False", -1);
    else
        pango_layout_set_text(layout, husk_number_fit(value, characters).text, -1);
    husk_draw_layout(painter->snapshot, layout, cell, 0.5, ink);
}

static void paint_text(const Painter *painter)
{
    double width = painter->view->cell_width;
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(
        painter->widget, width < HUSK_HEATMAP_NUMBER_WIDTH + 6 ? 0.72 : 0.8, PANGO_WEIGHT_NORMAL);
    int digit_width = MAX(husk_draw_measure(layout, "0"), 1);
    int characters =
        width < HUSK_HEATMAP_NUMBER_WIDTH ? 0 : MAX((int)(width * 0.7) / digit_width, 5);

    for (int64_t row = painter->cells.first_row; row < painter->cells.end_row; row++)
        for (int64_t column = painter->cells.first_column; column < painter->cells.end_column;
             column++)
            paint_cell_text(painter, layout, row, column, characters);
}

static void paint_tile_label(const Painter *painter, PangoLayout *layout, HuskBox tile, int64_t row,
                             int64_t column)
{
    int64_t index[HUSK_TRACE_MAX_DIMS];
    g_autoptr(GString) text = g_string_new(NULL);
    uint32_t color = husk_palette_level(painter->content->last_tiled_level);

    husk_grid_index(painter->grid, row, column, index);
    for (int i = 0; i < painter->grid->n_tiled; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? ", " : "", index[i]);

    HuskBox label = {tile.x + 1, tile.y + 1, husk_draw_measure(layout, text->str) + 8, 14};

    husk_draw_box(painter->snapshot, label, 3, color);
    husk_draw_layout(painter->snapshot, layout, label, 0.5, husk_palette_background());
}

static void paint_frames(const Painter *painter)
{
    const HuskGrid *grid = painter->grid;
    int64_t height = grid->tile_rows.size;
    int64_t width = grid->tile_columns.size;
    HuskBox first = cells_box(painter, 0, 0, height, width);
    double size = fmin(first.width, first.height);
    g_autoptr(PangoLayout) layout = husk_draw_new_layout(painter->widget, 0.7, PANGO_WEIGHT_BOLD);

    if (size < FRAMES_FROM) {
        /* A line hides a pixel, so it needs cells that have one to spare. */
        if (size >= TILE_LINES_FROM &&
            fmin(painter->view->cell_width, painter->view->cell_height) >= 2)
            paint_lines(painter, height, width, husk_palette_background());
        return;
    }
    for (int64_t row = painter->cells.first_row / height * height; row < painter->cells.end_row;
         row += height) {
        for (int64_t column = painter->cells.first_column / width * width;
             column < painter->cells.end_column && husk_grid_has(grid, row, column);
             column += width) {
            HuskBox tile = cells_box(painter, row, column, height, width);

            husk_draw_outline(painter->snapshot, tile, 0, 1, husk_palette_background());
            husk_draw_outline(painter->snapshot, grow(tile, -1), 0, 1,
                              husk_palette_level(painter->content->last_tiled_level));
            if (size >= TILE_LABELS_FROM && grid->tile_rank == 2)
                paint_tile_label(painter, layout, tile, row, column);
        }
        if (grid->n_tiled > 1)
            husk_draw_outline(painter->snapshot, cells_box(painter, row, 0, height, grid->columns),
                              0, 1, husk_palette_level(painter->content->first_tiled_level));
    }
}

static void paint_pick(const Painter *painter)
{
    const HuskHeatmapView *view = painter->view;
    HuskBox cell = cells_box(painter, view->picked_row, view->picked_column, 1, 1);

    /* A small cell is ringed from a distance, which leaves its own colour visible. */
    if (fmin(cell.width, cell.height) < LINES_FROM)
        cell = grow(cell, 5);
    husk_draw_outline(painter->snapshot, grow(cell, -1), 2, 2, husk_palette_background());
    husk_draw_outline(painter->snapshot, cell, 3, 2, husk_palette_text());
}

typedef struct {
    int64_t first, end; /* the visible cells */
    double cell_size;
    int64_t period;     /* after how many cells the labels start again */
    int64_t multiplier; /* how many elements one cell moves on by */
    int level;          /* not 0 if the labels count tiles */
    bool vertical;
} Ruler;

static void paint_ruler(const Painter *painter, PangoLayout *layout, Ruler ruler)
{
    HuskBox frame = painter->view->frame;
    uint32_t color =
        ruler.level ? husk_palette_level(ruler.level) : husk_color_fade(husk_palette_text(), 0.6);
    char text[24];

    g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, MIN(ruler.end, ruler.period) - 1);

    double room = ruler.vertical ? 16 : husk_draw_measure(layout, text) + 10;
    int64_t step = husk_draw_tick_step(room / ruler.cell_size);

    if (step > ruler.period && ruler.period < ruler.end)
        return;
    for (int64_t cell = ruler.first; cell < ruler.end; cell++) {
        int64_t index = cell % ruler.period;
        int64_t left_in_period = ruler.period - index;

        if (index % step != 0) {
            cell += MIN(step - index % step, left_in_period) - 1;
            continue;
        }

        bool crowds_next_period =
            (double)left_in_period * ruler.cell_size < room && cell + left_in_period < ruler.end;
        HuskBox box = cells_box(painter, cell, cell, 1, 1);
        double middle =
            ruler.vertical ? box.y + box.height / 2 - frame.y : box.x + box.width / 2 - frame.x;

        if (crowds_next_period || middle < 0 ||
            middle > (ruler.vertical ? frame.height : frame.width))
            continue;
        g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, index * ruler.multiplier);
        pango_layout_set_text(layout, text, -1);
        box = ruler.vertical ? (HuskBox){frame.x - 5, box.y, 0, box.height}
                             : (HuskBox){box.x, frame.y - 16, box.width, 16};
        husk_draw_layout(painter->snapshot, layout, box, ruler.vertical ? 1 : 0.5, color);
    }
}

static void paint_rulers(const Painter *painter)
{
    const HuskGrid *grid = painter->grid;
    g_autoptr(PangoLayout) layout =
        husk_draw_new_layout(painter->widget, 0.75, PANGO_WEIGHT_NORMAL);
    Ruler down = {.first = painter->cells.first_row,
                  .end = painter->cells.end_row,
                  .cell_size = painter->view->cell_height,
                  .period = grid->tile_rows.size,
                  .multiplier = 1,
                  .vertical = true};
    Ruler across = {.first = painter->cells.first_column,
                    .end = painter->cells.end_column,
                    .cell_size = painter->view->cell_width,
                    .period = grid->tile_columns.size,
                    .multiplier = 1};

    if (grid->n_tiled == 0 && grid->tile_rank == 1)
        down.multiplier = grid->columns;
    if (grid->n_tiled > 0 && grid->tile_rank < 2) {
        down.period = grid->rows;
        down.multiplier = grid->n_tiled == 1 ? grid->tiles_across : 1;
        down.level = painter->content->first_tiled_level;
    }
    if (grid->n_tiled > 0 && grid->tile_rank == 0) {
        across.period = grid->columns;
        across.level = painter->content->last_tiled_level;
    }
    if (grid->rows > 1)
        paint_ruler(painter, layout, down);
    paint_ruler(painter, layout, across);
}

void husk_heatmap_paint(GtkWidget *widget, GtkSnapshot *snapshot, const HuskHeatmapContent *content,
                        const HuskHeatmapView *view)
{
    const HuskGrid *grid = content->grid;
    HuskBox frame = view->frame;
    double cell_size = fmin(view->cell_width, view->cell_height);
    Painter painter = {
        .widget = widget,
        .snapshot = snapshot,
        .content = content,
        .grid = grid,
        .view = view,
        .cells = husk_heatmap_cells_in_view(grid, view),
    };

    if (frame.width < 1 || frame.height < 1)
        return;
    husk_colormap_init(&painter.colors, content->scale, husk_palette_is_dark());
    paint_rulers(&painter);

    husk_draw_push_clip(snapshot, frame);
    paint_colors(&painter);
    if (cell_size >= LINES_FROM)
        paint_lines(&painter, 1, 1, husk_color_fade(husk_palette_background(), 0.8));
    if (cell_size >= HUSK_HEATMAP_TEXT_HEIGHT)
        paint_text(&painter);
    if (grid->n_tiled > 0)
        paint_frames(&painter);
    if (content->block_rows > 0 && (double)content->block_rows * view->cell_height >= LINES_FROM &&
        (double)content->block_columns * view->cell_width >= LINES_FROM)
        paint_lines(&painter, content->block_rows, content->block_columns,
                    husk_color_fade(husk_palette_text(), 0.35));
    paint_pick(&painter);
    gtk_snapshot_pop(snapshot);
}
