#include "gui/tensor/piece-view.h"

#include "gui/heatmap/colormap.h"
#include "gui/widgets/draw.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/number.h"
#include "gui/widgets/palette.h"
#include "recorder/read/inner.h"
#include "recorder/read/statistics.h"

#include <math.h>

#define MAX_PIECES 48
#define MAX_ROWS 32
#define MAX_COLUMNS 24
#define WIDEST_CELL 56.0
#define NUMBERED_CELL 36.0
#define ROW_HEIGHT 20.0
#define THIN_ROW_HEIGHT 6.0

struct _HuskPieceView {
    HuskPane parent_instance;

    GtkBox *list;
    HuskId tensor;
    int peel;
    HuskWorker reader;
};

G_DEFINE_FINAL_TYPE(HuskPieceView, husk_piece_view, HUSK_TYPE_PANE)

/* ---- One piece: its last axis runs across, and all the others down ---- */

typedef struct {
    int rows, columns; /* as many as are drawn */
    bool is_cut;
    HuskScale scale;
    double cells[MAX_ROWS * MAX_COLUMNS];
} Picture;

static void fill_picture(Picture *picture, const HuskValues *values, bool is_a_column)
{
    int64_t columns = values->ndim && !is_a_column ? values->shape[values->ndim - 1] : 1;
    int64_t rows = columns ? values->count / columns : 0;

    picture->rows = (int)MIN(rows, MAX_ROWS);
    picture->columns = (int)MIN(columns, MAX_COLUMNS);
    picture->is_cut = rows > MAX_ROWS || columns > MAX_COLUMNS;
    for (int cell = 0; cell < picture->rows * picture->columns; cell++) {
        int64_t rest = cell / picture->columns * columns + cell % picture->columns, offset = 0;

        for (int axis = values->ndim - 1; axis >= 0; rest /= values->shape[axis--])
            offset += rest % values->shape[axis] * values->strides[axis];
        picture->cells[cell] = values->type->real(values->data, offset);
    }
}

static void set_color(cairo_t *cairo, uint32_t color)
{
    GdkRGBA rgba = husk_color_to_rgba(color);

    gdk_cairo_set_source_rgba(cairo, &rgba);
}

static double row_height(const Picture *picture)
{
    return picture->rows * picture->columns > MAX_ROWS * 4 ? THIN_ROW_HEIGHT : ROW_HEIGHT;
}

static void draw_picture(GtkDrawingArea *area, cairo_t *cairo, int width, int height, gpointer data)
{
    const Picture *picture = data;
    double across = floor(MIN(WIDEST_CELL, (double)width / MAX(picture->columns, 1)));
    double down = row_height(picture);
    g_autoptr(PangoLayout) layout =
        husk_draw_new_layout(GTK_WIDGET(area), 0.8, PANGO_WEIGHT_NORMAL);
    HuskColormap map;

    husk_colormap_init(&map, picture->scale, husk_palette_is_dark());
    for (int cell = 0; cell < picture->rows * picture->columns; cell++) {
        int row = cell / picture->columns, column = cell % picture->columns;
        uint32_t color = husk_colormap_color(&map, picture->cells[cell]);
        int text_width, text_height;

        set_color(cairo, color);
        cairo_rectangle(cairo, column * across, row * down, across - 1, down - 1);
        cairo_fill(cairo);
        if (across < NUMBERED_CELL || down < ROW_HEIGHT)
            continue;
        pango_layout_set_text(layout, husk_number_fit(picture->cells[cell], 5).text, -1);
        pango_layout_get_pixel_size(layout, &text_width, &text_height);
        set_color(cairo, husk_color_ink(color));
        cairo_move_to(cairo, column * across + (across - text_width) / 2,
                      row * down + (down - text_height) / 2);
        pango_cairo_show_layout(cairo, layout);
    }
}

/* ---- Reading ---- */

typedef struct {
    HuskId tensor, event;
    int peel;
    HuskLanes lanes;

    GArray *pieces;
    int64_t total;
    bool has_rows;
    HuskScale scales[MAX_PIECES];
} Reading;

/* Rows share a scale, and so do the floats of a subclass, so that their colours compare. */
static void choose_scales(Reading *reading)
{
    double min = INFINITY, max = -INFINITY, squares = 0;
    int64_t finite = 0;
    bool is_shared[MAX_PIECES] = {0}, of_floats = true;

    for (guint i = 0; i < reading->pieces->len; i++) {
        const HuskValues *values = g_array_index(reading->pieces, HuskPiece, i).values;
        HuskStatistics own = {0};

        if (values)
            husk_values_statistics(values, &own);
        reading->scales[i] =
            own.finite ? husk_scale_for_integers(own.min, own.max) : husk_scale_for_floats(0, 0, 0);
        is_shared[i] =
            own.finite && (reading->has_rows || values->type->category == HUSK_ELEMENT_FLOAT);
        if (!is_shared[i])
            continue;
        of_floats = values->type->category == HUSK_ELEMENT_FLOAT;
        min = MIN(min, own.min);
        max = MAX(max, own.max);
        squares += own.rms * own.rms * (double)own.finite;
        finite += own.finite;
    }
    for (guint i = 0; i < reading->pieces->len; i++) {
        if (is_shared[i])
            reading->scales[i] =
                of_floats ? husk_scale_for_floats(min, max, sqrt(squares / (double)finite))
                          : husk_scale_for_integers(min, max);
    }
}

static void read_pieces(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Reading *reading = data;
    g_autoptr(HuskOnion) onion = husk_onion_read_at(trace, reading->tensor, reading->event, error);
    g_autoptr(GArray) levels = onion ? husk_lane_levels(trace, onion) : NULL;

    if (!onion)
        return;
    husk_lanes_clamp(&reading->lanes, levels);
    reading->has_rows = husk_onion_core(onion)->is_jagged;
    reading->pieces = husk_pieces_read(trace, onion, reading->peel, &reading->lanes, MAX_PIECES,
                                       &reading->total, error);
    if (reading->pieces)
        choose_scales(reading);
}

static void add_note(GtkBox *box, const char *words)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, NULL);

    husk_label_printf(GTK_LABEL(label), "%s", words);
    gtk_widget_add_css_class(label, "note");
    gtk_box_append(box, label);
}

static GtkWidget *piece_new(HuskTrace *trace, const Reading *reading, guint index)
{
    const HuskPiece *piece = &g_array_index(reading->pieces, HuskPiece, index);
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 3));
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "child", box, "has-frame", FALSE,
                                     "tooltip-text", "Show This Inner Tensor", NULL);
    g_autoptr(HuskText) title = husk_text_new();

    gtk_widget_add_css_class(button, "piece");
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "tensor.inner");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "x", (gint64)piece->tensor);
    husk_describe_piece(title, trace, piece);
    if (!piece->values) {
        gtk_box_append(box, husk_label_new_styled(title));
        add_note(box, piece->why_absent);
        return button;
    }

    Picture *picture = g_new0(Picture, 1);
    GtkWidget *area = gtk_drawing_area_new();

    /* A row's length always runs down. */
    fill_picture(picture, piece->values, reading->has_rows && piece->values->ndim == 1);
    picture->scale = reading->scales[index];
    if (picture->is_cut)
        husk_text_dim(title, "  the start of it");
    gtk_box_append(box, husk_label_new_styled(title));
    gtk_drawing_area_set_content_height(GTK_DRAWING_AREA(area),
                                        (int)(picture->rows * row_height(picture)));
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw_picture, picture, g_free);
    gtk_box_append(box, area);
    return button;
}

static void clear(HuskPieceView *self)
{
    for (GtkWidget *child; (child = gtk_widget_get_first_child(GTK_WIDGET(self->list)));)
        gtk_box_remove(self->list, child);
}

static void finish_reading(void *owner, void *data, const GError *error)
{
    HuskPieceView *self = owner;
    const Reading *reading = data;

    clear(self);
    if (error || !reading->pieces) {
        add_note(self->list, error ? error->message : "");
        return;
    }
    for (guint i = 0; i < reading->pieces->len; i++)
        gtk_box_append(self->list, piece_new(husk_pane_state(self)->trace, reading, i));
    if (reading->total > reading->pieces->len) {
        g_autofree char *rest =
            g_strdup_printf("%" G_GINT64_FORMAT " more are in the inner tensors.",
                            reading->total - reading->pieces->len);

        add_note(self->list, rest);
    }
}

static void free_reading(void *data)
{
    Reading *reading = data;

    g_clear_pointer(&reading->pieces, g_array_unref);
    g_free(reading);
}

void husk_piece_view_show(HuskPieceView *self, HuskId tensor, int peel)
{
    static const HuskJobType type = {read_pieces, finish_reading, free_reading, .patience_ms = 4};
    const HuskState *state = husk_pane_state(self);
    Reading *reading;

    self->tensor = tensor;
    self->peel = peel;
    gtk_widget_set_visible(GTK_WIDGET(self), tensor != 0);
    if (!tensor) {
        husk_worker_cancel(&self->reader);
        clear(self);
        return;
    }
    reading = g_new0(Reading, 1);
    *reading = (Reading){tensor, state->event.id, peel, .lanes = state->cursor->lanes};
    husk_worker_start(&self->reader, state->pool, &type, self, reading);
}

/* With a new trace, the tensor pane names a new tensor. */
static void husk_piece_view_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskPieceView *self = HUSK_PIECE_VIEW(pane);

    if (!(changes & HUSK_CHANGED_TRACE) && self->tensor)
        husk_piece_view_show(self, self->tensor, self->peel);
}

static void husk_piece_view_class_init(HuskPieceViewClass *class)
{
    HUSK_PANE_CLASS(class)->update = husk_piece_view_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_LANES;
}

static void husk_piece_view_init(HuskPieceView *self)
{
    self->list = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 2));
    gtk_widget_set_parent(GTK_WIDGET(self->list), GTK_WIDGET(self));
}
