/* A list view binds hundreds of rows to show thirty, so a row reads the trace only when drawn. */
#include "gui/events/event-row.h"

#include "gui/widgets/draw.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/number.h"
#include "gui/widgets/palette.h"
#include "recorder/read/attention.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scope.h"

#include <math.h>

#define INDENT 12
#define EXPANDER_WIDTH 16
#define GAP 6
#define ROOM_FOR_BADGE 72
#define ROOM_FOR_NAME 150 /* indentation stops short of this */
#define TRACED_OPACITY 0.5

struct _HuskEventRow {
    GtkWidget parent_instance;

    HuskSession *session;
    HuskOutlineModel *model;
    GtkListItem *item;
    HuskOutlineRow drawn;
    double gutter; /* where the tree starts, once drawn */
};

G_DEFINE_FINAL_TYPE(HuskEventRow, husk_event_row, GTK_TYPE_WIDGET)

typedef struct {
    HuskEventRow *self;
    GtkSnapshot *snapshot;
    HuskTrace *trace;
    HuskEvent event;
    HuskBox room; /* what is left of the row; each part takes its share from one end */
} Painter;

guint husk_event_row_position(HuskEventRow *self)
{
    return gtk_list_item_get_position(self->item);
}

static const HuskOutlineRow *row_of(HuskEventRow *self)
{
    return husk_outline_model_row(self->model, husk_event_row_position(self));
}

void husk_event_row_refresh(HuskEventRow *self)
{
    const HuskOutlineRow *row = row_of(self);
    const HuskOutlineRow *drawn = &self->drawn;

    if (!row || row->event != drawn->event || row->depth != drawn->depth ||
        row->expanded != drawn->expanded)
        gtk_widget_queue_draw(GTK_WIDGET(self));
}

static double indentation(HuskEventRow *self, int depth)
{
    double limit = gtk_widget_get_width(GTK_WIDGET(self)) - ROOM_FOR_NAME;

    return fmax(self->gutter, fmin(self->gutter + depth * INDENT, limit));
}

static HuskBox take_left(Painter *painter, double width)
{
    HuskBox part = {painter->room.x, 0, width, painter->room.height};

    painter->room.x += width + GAP;
    painter->room.width -= width + GAP;
    return part;
}

static HuskBox take_right(Painter *painter, double width)
{
    painter->room.width -= width + GAP;
    return (HuskBox){painter->room.x + painter->room.width + GAP, 0, width, painter->room.height};
}

static HuskBox centred(HuskBox box, double height)
{
    return (HuskBox){box.x, round((box.height - height) / 2), box.width, height};
}

static bool is_bookmarked(HuskEventRow *self, HuskId event)
{
    const GArray *bookmarks = husk_session_state(self->session)->bookmarks;

    for (guint i = 0; i < bookmarks->len; i++)
        if (g_array_index(bookmarks, HuskId, i) == event)
            return true;
    return false;
}

/* All rows leave room for the widest number. */
static void paint_number(Painter *painter, bool is_group)
{
    g_autoptr(PangoLayout) layout =
        husk_draw_new_layout(GTK_WIDGET(painter->self), 0.8, PANGO_WEIGHT_NORMAL);
    guint n_rows = g_list_model_get_n_items(G_LIST_MODEL(painter->self->model));
    HuskId widest = husk_outline_model_row(painter->self->model, n_rows - 1)->last;
    bool marked = !is_group && is_bookmarked(painter->self, painter->event.id);
    char text[24];

    g_snprintf(text, sizeof text, "%02" G_GINT64_FORMAT, widest);

    HuskBox box = take_left(painter, husk_draw_measure(layout, text) + GAP + 2);

    painter->self->gutter = painter->room.x - GAP / 2.0;
    if (marked)
        husk_draw_box(painter->snapshot, centred((HuskBox){3, 0, box.width, box.height}, 18), 5,
                      husk_palette_cursor());
    g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, painter->event.id);
    pango_layout_set_text(layout, is_group ? "" : text, -1);
    husk_draw_layout(painter->snapshot, layout, box, 1,
                     marked ? husk_palette_background()
                            : husk_color_fade(husk_palette_text(), 0.55));
}

static void paint_rails(Painter *painter)
{
    HuskOutlineModel *model = painter->self->model;
    HuskEvent outer;

    for (guint at = husk_event_row_position(painter->self); husk_outline_model_climb(model, &at);) {
        const HuskOutlineRow *row = husk_outline_model_row(model, at);
        HuskBox rail = {indentation(painter->self, row->depth) + 7, 0, 2, painter->room.height};

        if (!row->is_group && husk_event_get(painter->trace, row->event, &outer) &&
            outer.kind == HUSK_EVENT_TRANSFORM)
            husk_draw_box(painter->snapshot, rail, 0,
                          husk_color_fade(husk_palette_level(outer.level), 0.75));
    }
}

static void paint_expander(Painter *painter, const HuskOutlineRow *row)
{
    GtkWidget *widget = GTK_WIDGET(painter->self);
    double x = indentation(painter->self, row->depth);
    GdkRGBA color = husk_color_to_rgba(husk_color_fade(husk_palette_text(), 0.55));

    take_left(painter, x + EXPANDER_WIDTH + 2 - painter->room.x - GAP);
    if (!row->expandable)
        return;

    g_autoptr(GtkIconPaintable) icon = gtk_icon_theme_lookup_icon(
        gtk_icon_theme_get_for_display(gtk_widget_get_display(widget)),
        row->expanded ? "pan-down-symbolic" : "pan-end-symbolic", NULL, EXPANDER_WIDTH,
        gtk_widget_get_scale_factor(widget), GTK_TEXT_DIR_LTR, 0);

    gtk_snapshot_save(painter->snapshot);
    gtk_snapshot_translate(painter->snapshot,
                           &GRAPHENE_POINT_INIT(x, centred(painter->room, EXPANDER_WIDTH).y));
    gtk_symbolic_paintable_snapshot_symbolic(GTK_SYMBOLIC_PAINTABLE(icon), painter->snapshot,
                                             EXPANDER_WIDTH, EXPANDER_WIDTH, &color, 1);
    gtk_snapshot_restore(painter->snapshot);
}

static void paint_chip(Painter *painter)
{
    g_autoptr(HuskText) label = husk_text_new();

    husk_describe_label(label, &painter->event);
    if (label->spans->len == 0)
        return;

    g_autofree char *text = husk_text_to_plain(label);
    g_autoptr(PangoLayout) layout =
        husk_draw_new_layout(GTK_WIDGET(painter->self), 0.78, PANGO_WEIGHT_BOLD);
    uint32_t color = husk_palette_level(painter->event.level);
    HuskBox chip = centred(take_left(painter, husk_draw_measure(layout, text) + 12), 17);

    husk_draw_box(painter->snapshot, chip, 5, husk_color_fade(color, 0.14));
    husk_draw_layout(painter->snapshot, layout, chip, 0.5, color);
}

typedef struct {
    const char *badge; /* NULL for a dot */
    uint32_t color;    /* 0 if all is well */
} Trouble;

static bool names_nan(const char *description)
{
    return description && strstr(description, "NaN");
}

/* A badge for an op that raised, or made a NaN or Inf that no input had; a dot for what
 * holds one. */
static Trouble find_trouble(HuskTrace *trace, const HuskEvent *event)
{
    const char *holds = husk_describe_non_finite(trace, event->id);
    bool is_op = event->kind == HUSK_EVENT_CALL || event->kind == HUSK_EVENT_BACKWARD;
    Trouble trouble = {NULL, holds ? husk_palette_non_finite() : 0};
    HuskEvent last;

    if (is_op && husk_event_get(trace, event->last, &last) && last.kind == HUSK_EVENT_ERROR)
        return (Trouble){"raised", husk_palette_error()};
    if (!is_op || !holds)
        return trouble;

    /* A backward node also reads what its forward op was given. */
    const char *given = husk_describe_non_finite_inputs(trace, event->id);
    const char *saved =
        event->partner ? husk_describe_non_finite_inputs(trace, event->partner) : NULL;

    if (names_nan(holds) && !names_nan(given) && !names_nan(saved))
        trouble.badge = "new NaN";
    else if (!given && !saved)
        trouble.badge = "new Inf";
    return trouble;
}

static void paint_badge(Painter *painter, const char *text, uint32_t color)
{
    g_autoptr(PangoLayout) layout =
        husk_draw_new_layout(GTK_WIDGET(painter->self), 0.74, PANGO_WEIGHT_BOLD);
    HuskBox badge = centred(take_right(painter, husk_draw_measure(layout, text) + 12), 16);

    husk_draw_box(painter->snapshot, badge, 8, color);
    husk_draw_layout(painter->snapshot, layout, badge, 0.5, husk_palette_background());
}

static int fit(PangoLayout *layout, double room)
{
    int width;

    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_width(layout, (int)fmax(room, 1) * PANGO_SCALE);
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

static void paint_outcome(Painter *painter, double room)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(painter->self), NULL);
    g_autoptr(HuskText) text = husk_text_new();
    HuskTransformDetails details;

    if (painter->event.kind == HUSK_EVENT_SCOPE && !husk_event_did(&painter->event, "ran"))
        husk_describe_scope_reach(text, painter->trace, &painter->event);
    else if (!husk_event_transform(painter->trace, painter->event.id, &details))
        husk_describe_event(text, painter->trace, &painter->event, HUSK_DESCRIBE_OUTPUTS);
    else if (details.batch_size >= 0)
        husk_text_plain(text, "size %" G_GINT64_FORMAT, details.batch_size);
    if (text->spans->len == 0 || room < 40)
        return;
    husk_layout_set_styled(layout, text, 0.84);
    husk_draw_layout(painter->snapshot, layout, take_right(painter, fit(layout, room)), 1,
                     husk_color_fade(husk_palette_text(), 0.75));
}

/* The outcome gets the room that the name and the sign of trouble leave. */
static void paint_right_end(Painter *painter, double name_width)
{
    Trouble trouble = find_trouble(painter->trace, &painter->event);

    paint_outcome(painter,
                  painter->room.width - name_width - (trouble.badge ? ROOM_FOR_BADGE : 3 * GAP));
    if (trouble.badge)
        paint_badge(painter, trouble.badge, trouble.color);
    else if (trouble.color)
        husk_draw_box(painter->snapshot, centred(take_right(painter, 6), 6), 3, trouble.color);
}

/* The variable that is assigned, or written in place. */
static void describe_target(HuskText *text, HuskTrace *trace, const HuskEvent *event)
{
    HuskId result = husk_event_operand(trace, event->id, HUSK_ROLE_OUT, 0);
    bool has_target = event->frame->target || husk_provenance_previous(trace, result);
    g_autofree char *name = has_target ? husk_provenance_name_at(trace, result, event->id) : NULL;

    if (name)
        husk_text_dim(text, " → %s", name);
}

/* There is room for the "encoder.0" of "encoder.0 (Linear)". A bare index says too little, and the
 * outermost module has no path. */
static void describe_module(HuskText *text, const char *module)
{
    const char *end = module ? strstr(module, " (") : NULL;

    if (end && g_ascii_isdigit(*module))
        husk_text_dim(text, "  in %s", module);
    else if (end)
        husk_text_dim(text, "  in %.*s", (int)(end - module), module);
}

static void describe(HuskText *text, HuskTrace *trace, const HuskOutlineRow *row,
                     const HuskEvent *event)
{
    if (row->is_group) {
        husk_text_dim(text, "Events %s to %s", husk_number_count(row->event).text,
                      husk_number_count(row->last).text);
        return;
    }
    husk_describe_event(text, trace, event,
                        event->kind == HUSK_EVENT_ERROR || husk_event_is_guard(event)
                            ? HUSK_DESCRIBE_NAME | HUSK_DESCRIBE_INPUTS
                            : HUSK_DESCRIBE_NAME);
    if (husk_event_did(event, "custom") || husk_event_did(event, "rewritten") ||
        husk_event_did(event, "looped") || husk_event_did(event, "fused"))
        husk_text_dim(text, "  %s", event->action);
    if (event->kind == HUSK_EVENT_CALL)
        husk_describe_attention_path(text, trace, event, "  ");
    if (event->frame && (event->kind == HUSK_EVENT_CALL || event->kind == HUSK_EVENT_TRANSFORM))
        describe_target(text, trace, event);
    if (event->frame && event->kind == HUSK_EVENT_CALL)
        describe_module(text, event->frame->module);
}

static void paint_words(Painter *painter, const HuskOutlineRow *row)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(painter->self), NULL);
    g_autoptr(HuskText) text = husk_text_new();

    describe(text, painter->trace, row, &painter->event);
    husk_layout_set_styled(layout, text, 0.95);
    if (!row->is_group) {
        if (painter->event.kind == HUSK_EVENT_TRANSFORM)
            pango_attr_list_insert(pango_layout_get_attributes(layout),
                                   pango_attr_weight_new(PANGO_WEIGHT_BOLD));
        if (painter->event.traced)
            pango_attr_list_insert(pango_layout_get_attributes(layout),
                                   pango_attr_style_new(PANGO_STYLE_ITALIC));
        paint_chip(painter);
        paint_right_end(painter, fit(layout, painter->room.width * 0.75));
    }
    fit(layout, painter->room.width);
    if (painter->event.kind == HUSK_EVENT_BACKWARD)
        pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_START); /* the op's name comes last */
    husk_draw_layout(
        painter->snapshot, layout, painter->room, 0,
        husk_color_fade(husk_palette_text(), painter->event.traced ? TRACED_OPACITY : 1));
}

static void label_for_screen_readers(const Painter *painter, const HuskOutlineRow *row)
{
    g_autoptr(HuskText) text = husk_text_new();

    if (!row->is_group)
        husk_describe_label(text, &painter->event);
    husk_text_plain(text, " ");
    describe(text, painter->trace, row, &painter->event);
    if (!row->is_group && painter->event.traced)
        husk_text_plain(text, ", only traced");

    g_autofree char *label = g_strstrip(husk_text_to_plain(text));
    GtkAccessible *list_row = GTK_ACCESSIBLE(gtk_widget_get_parent(GTK_WIDGET(painter->self)));

    gtk_accessible_update_property(list_row, GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                   GTK_ACCESSIBLE_PROPERTY_LEVEL, row->depth + 1, -1);
    gtk_accessible_update_state(list_row, GTK_ACCESSIBLE_STATE_EXPANDED,
                                row->expandable ? row->expanded : GTK_ACCESSIBLE_VALUE_UNDEFINED,
                                -1);
}

static void husk_event_row_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HuskEventRow *self = HUSK_EVENT_ROW(widget);
    const HuskOutlineRow *row = row_of(self);
    Painter painter = {
        .self = self,
        .snapshot = snapshot,
        .trace = husk_session_state(self->session)->trace,
        .room = {0, 0, gtk_widget_get_width(widget) - 10, gtk_widget_get_height(widget)},
    };

    if (!row || !husk_event_get(painter.trace, row->event, &painter.event))
        return;
    self->drawn = *row;
    husk_trace_begin_reads(painter.trace);
    paint_number(&painter, row->is_group);
    paint_rails(&painter);
    paint_expander(&painter, row);
    paint_words(&painter, row);
    label_for_screen_readers(&painter, row);
    husk_trace_end_reads(painter.trace);
}

static gboolean husk_event_row_query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                                             GtkTooltip *tooltip)
{
    HuskEventRow *self = HUSK_EVENT_ROW(widget);
    HuskTrace *trace = husk_session_state(self->session)->trace;
    const HuskOutlineRow *row = row_of(self);
    g_autoptr(HuskText) text = husk_text_new();
    HuskEvent event;

    if (!row || row->is_group || !husk_event_get(trace, row->event, &event))
        return FALSE;
    husk_describe_event(text, trace, &event, HUSK_DESCRIBE_OP);
    husk_describe_module(text, event.frame);

    g_autofree char *markup = husk_markup_from_text(text);

    gtk_tooltip_set_markup(tooltip, markup);
    return TRUE;
}

static void on_pressed(HuskEventRow *self, int n_presses, double x, double y, GtkGesture *click)
{
    const HuskOutlineRow *row = row_of(self);

    if (!row || !row->expandable)
        return;
    if (row->is_group ||
        fabs(x - indentation(self, row->depth) - EXPANDER_WIDTH / 2.0) <= EXPANDER_WIDTH * 0.75) {
        gtk_gesture_set_state(click, GTK_EVENT_SEQUENCE_CLAIMED);
        gtk_widget_activate_action(GTK_WIDGET(self), "events.toggle", "u",
                                   husk_event_row_position(self));
    }
}

static void husk_event_row_class_init(HuskEventRowClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = husk_event_row_snapshot;
    GTK_WIDGET_CLASS(class)->query_tooltip = husk_event_row_query_tooltip;
}

static void husk_event_row_init(HuskEventRow *self)
{
    GtkGesture *click = gtk_gesture_click_new();

    g_signal_connect_swapped(click, "pressed", G_CALLBACK(on_pressed), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(click));
    gtk_widget_set_size_request(GTK_WIDGET(self), -1, HUSK_EVENT_ROW_HEIGHT);
    gtk_widget_set_has_tooltip(GTK_WIDGET(self), TRUE);
}

GtkWidget *husk_event_row_new(HuskSession *session, HuskOutlineModel *model, GtkListItem *item)
{
    HuskEventRow *self = g_object_new(HUSK_TYPE_EVENT_ROW, NULL);

    self->session = session;
    self->model = model;
    self->item = item;
    return GTK_WIDGET(self);
}
