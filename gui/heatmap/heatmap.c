#include "gui/heatmap/heatmap.h"

#include "gui/widgets/number.h"

#include <math.h>

#define LARGEST_FITTED_CELL 72
#define LARGEST_CELL 160
#define LARGEST_STRETCHED_CELL 24
#define TOP_RULER 17
#define KEY_ZOOM 2.0
#define WHEEL_ZOOM 1.4
#define SCROLL_STEP 40

struct _HuskHeatmap {
    GtkWidget parent_instance;

    HuskHeatmapContent content;
    int64_t rows, columns; /* of the last grid shown */
    int64_t picked_row, picked_column;
    double zoom;      /* pixels to a cell; 0 to fit */
    double left, top; /* the first visible cell, with its fraction */
    double pointer_x, pointer_y;
    double dragged_x, dragged_y;
};

G_DEFINE_FINAL_TYPE(HuskHeatmap, husk_heatmap, GTK_TYPE_WIDGET)

static guint picked_signal, moved_signal;

static HuskBox available(HuskHeatmap *self)
{
    const HuskGrid *grid = self->content.grid;
    int64_t longest = grid->tile_rank == 2 ? grid->rows : grid->rows * grid->columns;
    double ruler = 8 + 7 * (floor(log10((double)longest)) + 1);

    return (HuskBox){ruler, TOP_RULER, fmax(gtk_widget_get_width(GTK_WIDGET(self)) - ruler, 1),
                     fmax(gtk_widget_get_height(GTK_WIDGET(self)) - TOP_RULER, 1)};
}

static double fitted_zoom(HuskHeatmap *self)
{
    HuskBox room = available(self);
    double zoom = fmin(room.width / (double)self->columns, room.height / (double)self->rows);

    return zoom > 8 ? floor(fmin(zoom, LARGEST_FITTED_CELL)) : zoom;
}

/* The short side of a long thin grid is stretched, or it would vanish. */
static double cell_size(double zoom, int64_t n_cells)
{
    return fmax(zoom, fmin(LARGEST_STRETCHED_CELL, HUSK_RASTER_MIN_EXTENT / (double)n_cells));
}

/* The cells of a tall grid use the spare width, if that lets them show their numbers. */
static double width_for_numbers(HuskHeatmap *self, double zoom)
{
    double width = floor(fmin(available(self).width / (double)self->columns, LARGEST_FITTED_CELL));

    return zoom >= HUSK_HEATMAP_TEXT_HEIGHT && width >= HUSK_HEATMAP_NUMBER_WIDTH ? width : 0;
}

static HuskHeatmapView current_view(HuskHeatmap *self)
{
    HuskBox room = available(self);
    double zoom = fmax(self->zoom, fitted_zoom(self));
    HuskHeatmapView view = {
        .cell_width = fmax(cell_size(zoom, self->columns), width_for_numbers(self, zoom)),
        .cell_height = cell_size(zoom, self->rows),
        .picked_row = self->picked_row,
        .picked_column = self->picked_column,
    };
    double width = view.cell_width * (double)self->columns;
    double height = view.cell_height * (double)self->rows;

    view.frame =
        (HuskBox){room.x, room.y, fmin(ceil(width), room.width), fmin(ceil(height), room.height)};
    view.frame.x += floor((room.width - view.frame.width) / 2);
    view.x = view.frame.x - round(fmax(0, fmin(self->left * view.cell_width, width - room.width)));
    view.y =
        view.frame.y - round(fmax(0, fmin(self->top * view.cell_height, height - room.height)));
    return view;
}

HuskCellRange husk_heatmap_get_visible_cells(HuskHeatmap *self)
{
    if (!self->content.grid || self->zoom == 0)
        return (HuskCellRange){0, self->rows, 0, self->columns};

    HuskHeatmapView view = current_view(self);

    return husk_heatmap_cells_in_view(self->content.grid, &view);
}

static void announce_move(HuskHeatmap *self)
{
    gtk_widget_queue_draw(GTK_WIDGET(self));
    g_signal_emit(self, moved_signal, 0);
}

void husk_heatmap_pan(HuskHeatmap *self, double right, double down)
{
    if (!self->content.grid)
        return;

    HuskHeatmapView view = current_view(self);

    self->left = (view.frame.x - view.x + right) / view.cell_width;
    self->top = (view.frame.y - view.y + down) / view.cell_height;
    announce_move(self);
}

/* The cell under (@x, @y) stays there. */
static void zoom_about(HuskHeatmap *self, double factor, double x, double y)
{
    HuskHeatmapView before = current_view(self);
    double fitted = fitted_zoom(self);

    self->zoom = fmin(fmax(self->zoom, fitted) * factor, LARGEST_CELL);
    if (self->zoom <= fitted)
        self->zoom = 0;

    HuskHeatmapView after = current_view(self);

    self->left = (x - before.x) / before.cell_width - (x - after.frame.x) / after.cell_width;
    self->top = (y - before.y) / before.cell_height - (y - after.frame.y) / after.cell_height;
    announce_move(self);
}

static double overshoot(double start, double size, double visible_start, double visible_size)
{
    return fmin(start - visible_start, 0) + fmax(start + size - visible_start - visible_size, 0);
}

static void reveal_pick(HuskHeatmap *self)
{
    HuskHeatmapView view = current_view(self);

    husk_heatmap_pan(self,
                     overshoot(view.x + (double)self->picked_column * view.cell_width,
                               view.cell_width, view.frame.x, view.frame.width),
                     overshoot(view.y + (double)self->picked_row * view.cell_height,
                               view.cell_height, view.frame.y, view.frame.height));
}

void husk_heatmap_zoom(HuskHeatmap *self, double factor)
{
    if (!self->content.grid)
        return;

    HuskHeatmapView view = current_view(self);

    zoom_about(self, factor, view.x + ((double)self->picked_column + 0.5) * view.cell_width,
               view.y + ((double)self->picked_row + 0.5) * view.cell_height);
    reveal_pick(self);
}

static void on_zoom(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    const char *name = g_action_get_name(G_ACTION(action));
    double factor = g_str_equal(name, "zoom-in") ? KEY_ZOOM : 1 / KEY_ZOOM;

    husk_heatmap_zoom(self, g_str_equal(name, "zoom-fit") ? 0 : factor);
}

void husk_heatmap_add_actions(HuskHeatmap *self, GActionMap *actions)
{
    static const GActionEntry entries[] = {
        {.name = "zoom-in", .activate = on_zoom},
        {.name = "zoom-out", .activate = on_zoom},
        {.name = "zoom-fit", .activate = on_zoom},
    };

    g_action_map_add_action_entries(actions, entries, G_N_ELEMENTS(entries), self);
}

void husk_heatmap_show(HuskHeatmap *self, const HuskHeatmapContent *content)
{
    self->content = content ? *content : (HuskHeatmapContent){0};
    gtk_widget_queue_draw(GTK_WIDGET(self));
    if (!content)
        return;

    const HuskGrid *grid = content->grid;

    if (grid->rows != self->rows || grid->columns != self->columns ||
        !husk_grid_has(grid, self->picked_row, self->picked_column)) {
        self->rows = grid->rows;
        self->columns = grid->columns;
        self->picked_row = self->picked_column = 0;
        self->zoom = self->left = self->top = 0;
    }
}

void husk_heatmap_get_pick(HuskHeatmap *self, int64_t *row, int64_t *column)
{
    *row = self->picked_row;
    *column = self->picked_column;
}

void husk_heatmap_pick(HuskHeatmap *self, int64_t row, int64_t column)
{
    if (!self->content.grid || !husk_grid_has(self->content.grid, row, column))
        return;
    self->picked_row = row;
    self->picked_column = column;
    reveal_pick(self);
    g_signal_emit(self, picked_signal, 0);
}

static bool cell_at(HuskHeatmap *self, double x, double y, int64_t *row, int64_t *column)
{
    if (!self->content.grid)
        return false;

    HuskHeatmapView view = current_view(self);

    *row = (int64_t)floor((y - view.y) / view.cell_height);
    *column = (int64_t)floor((x - view.x) / view.cell_width);
    return x >= view.frame.x && y >= view.frame.y &&
           husk_grid_has(self->content.grid, *row, *column);
}

static void on_click(HuskHeatmap *self, int n_presses, double x, double y)
{
    int64_t row, column;

    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (hypot(self->dragged_x, self->dragged_y) < 4 && cell_at(self, x, y, &row, &column))
        husk_heatmap_pick(self, row, column);
}

static void on_drag_begin(HuskHeatmap *self)
{
    self->dragged_x = self->dragged_y = 0;
}

static void on_drag(HuskHeatmap *self, double x, double y)
{
    husk_heatmap_pan(self, self->dragged_x - x, self->dragged_y - y);
    self->dragged_x = x;
    self->dragged_y = y;
}

static void on_motion(HuskHeatmap *self, double x, double y)
{
    self->pointer_x = x;
    self->pointer_y = y;
}

static gboolean on_scroll(HuskHeatmap *self, double right, double down,
                          GtkEventController *controller)
{
    GdkModifierType modifiers = gtk_event_controller_get_current_event_state(controller);
    bool by_wheel = gtk_event_controller_scroll_get_unit(GTK_EVENT_CONTROLLER_SCROLL(controller)) ==
                    GDK_SCROLL_UNIT_WHEEL;
    double step = by_wheel ? SCROLL_STEP : 1;

    if (!self->content.grid || (!(modifiers & GDK_CONTROL_MASK) && self->zoom == 0))
        return GDK_EVENT_PROPAGATE;
    if (modifiers & GDK_CONTROL_MASK)
        zoom_about(self, pow(WHEEL_ZOOM, -down * step / SCROLL_STEP), self->pointer_x,
                   self->pointer_y);
    else if (modifiers & GDK_SHIFT_MASK)
        husk_heatmap_pan(self, down * step, right * step);
    else
        husk_heatmap_pan(self, right * step, down * step);
    return GDK_EVENT_STOP;
}

static gboolean on_arrow(GtkWidget *widget, GVariant *arguments, gpointer unused)
{
    HuskHeatmap *self = HUSK_HEATMAP(widget);
    int down, right;

    g_variant_get(arguments, "(ii)", &down, &right);
    husk_heatmap_pick(self, self->picked_row + down, self->picked_column + right);
    return TRUE;
}

static gboolean husk_heatmap_query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                                           GtkTooltip *tooltip)
{
    HuskHeatmap *self = HUSK_HEATMAP(widget);
    int64_t row, column;
    double value;

    if (by_keyboard || !cell_at(self, x, y, &row, &column) ||
        !husk_heatmap_value(&self->content, row, column, &value))
        return FALSE;
    gtk_tooltip_set_text(tooltip, husk_number_fit(value, 10).text);
    return TRUE;
}

static void husk_heatmap_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HuskHeatmap *self = HUSK_HEATMAP(widget);

    if (!self->content.grid)
        return;

    HuskHeatmapView view = current_view(self);

    husk_heatmap_paint(widget, snapshot, &self->content, &view);
}

static void husk_heatmap_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    g_signal_emit(widget, moved_signal, 0);
}

static void husk_heatmap_class_init(HuskHeatmapClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    widget_class->snapshot = husk_heatmap_snapshot;
    widget_class->size_allocate = husk_heatmap_size_allocate;
    widget_class->query_tooltip = husk_heatmap_query_tooltip;
    gtk_widget_class_set_css_name(widget_class, "heatmap");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Up, 0, on_arrow, "(ii)", -1, 0);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Down, 0, on_arrow, "(ii)", 1, 0);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Left, 0, on_arrow, "(ii)", 0, -1);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Right, 0, on_arrow, "(ii)", 0, 1);

    picked_signal = g_signal_new("picked", HUSK_TYPE_HEATMAP, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
    moved_signal = g_signal_new("moved", HUSK_TYPE_HEATMAP, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 0);
}

static void husk_heatmap_init(HuskHeatmap *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    GtkGesture *click = gtk_gesture_click_new();
    GtkGesture *drag = gtk_gesture_drag_new();
    GtkEventController *motion = gtk_event_controller_motion_new();
    GtkEventController *scroll =
        gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);

    g_signal_connect_swapped(click, "released", G_CALLBACK(on_click), self);
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag), self);
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(scroll, "scroll", G_CALLBACK(on_scroll), self);
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(click));
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(drag));
    gtk_widget_add_controller(widget, motion);
    gtk_widget_add_controller(widget, scroll);
    gtk_widget_set_focusable(widget, TRUE);
    gtk_widget_set_has_tooltip(widget, TRUE);
}
