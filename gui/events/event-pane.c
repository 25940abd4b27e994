#include "gui/events/event-pane.h"

#include "gui/application.h"
#include "gui/events/event-row.h"

/* How many rows to keep in view on each side of the cursor. */
#define CONTEXT_ROWS 2

struct _HuskEventPane {
    HuskPane parent_instance;

    GtkStack *pages;
    GtkWidget *scroller;
    GtkWidget *list;
    GtkWidget *empty;

    HuskOutlineModel *model;
    GtkSingleSelection *selection;
    bool syncing;     /* the selection and the cursor are being brought into line */
    bool unsettled;   /* the selected row has yet to be seen in place */
    GArray *revealed; /* of HuskId: the ops that the cursor unfolded by entering, outermost first */
};

G_DEFINE_FINAL_TYPE(HuskEventPane, husk_event_pane, HUSK_TYPE_PANE)

static HuskOutline *outline_of(HuskEventPane *self)
{
    return husk_outline_model_outline(self->model);
}

static HuskEventRow *find_widget(HuskEventPane *self, guint position)
{
    for (GtkWidget *item = gtk_widget_get_first_child(self->list); item;
         item = gtk_widget_get_next_sibling(item)) {
        GtkWidget *child = gtk_widget_get_first_child(item);

        if (HUSK_IS_EVENT_ROW(child) && husk_event_row_position(HUSK_EVENT_ROW(child)) == position)
            return HUSK_EVENT_ROW(child);
    }
    return NULL;
}

static void redraw_rows(HuskEventPane *self)
{
    for (GtkWidget *item = gtk_widget_get_first_child(self->list); item;
         item = gtk_widget_get_next_sibling(item))
        gtk_widget_queue_draw(gtk_widget_get_first_child(item));
}

static void show_row(HuskEventPane *self, guint position)
{
    gtk_widget_activate_action(self->list, "list.scroll-to-item", "u", position);
}

/* The list stays still until the row nears an edge, and then brings it to the middle. */
static void keep_in_view(HuskEventPane *self, guint position)
{
    GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->list));
    guint n_rows = husk_outline_n_rows(outline_of(self));
    double top = gtk_adjustment_get_value(scroll) / HUSK_EVENT_ROW_HEIGHT;
    double page = gtk_adjustment_get_page_size(scroll) / HUSK_EVENT_ROW_HEIGHT;
    guint half = (guint)MAX(page / 2 - 1, 0);

    if (position < top + CONTEXT_ROWS)
        show_row(self, position - MIN(position, half));
    else if (position + 1 + CONTEXT_ROWS > top + page && position < n_rows)
        show_row(self, MIN(position + half, n_rows - 1));
}

static gboolean husk_event_pane_grab_focus(GtkWidget *widget)
{
    HuskEventPane *self = HUSK_EVENT_PANE(widget);
    HuskEventRow *row = find_widget(self, gtk_single_selection_get_selected(self->selection));

    return gtk_widget_grab_focus(row ? gtk_widget_get_parent(GTK_WIDGET(row)) : self->list);
}

/* The focus goes along, so that the arrow keys carry on from there. Only a row that has been
 * scrolled to has a widget to take it. */
static void select_row(HuskEventPane *self, guint position, bool focus)
{
    gtk_single_selection_set_selected(self->selection, position);
    if (!find_widget(self, position))
        show_row(self, position);
    if (focus)
        gtk_widget_grab_focus(GTK_WIDGET(self));
    keep_in_view(self, position);
    self->unsettled = true;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static bool has_focus(HuskEventPane *self)
{
    return gtk_widget_get_focus_child(GTK_WIDGET(self)) != NULL;
}

static gboolean settle(gpointer data)
{
    HuskEventPane *self = data;

    if (outline_of(self))
        keep_in_view(self, gtk_single_selection_get_selected(self->selection));
    return G_SOURCE_REMOVE;
}

/* Where a row is, is certain only once the list is laid out, which a hidden or new list is not. */
static void husk_event_pane_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    HuskEventPane *self = HUSK_EVENT_PANE(widget);

    if (self->unsettled)
        g_idle_add_full(G_PRIORITY_DEFAULT, settle, g_object_ref(self), g_object_unref);
    self->unsettled = false;
    GTK_WIDGET_CLASS(husk_event_pane_parent_class)->snapshot(widget, snapshot);
}

/* Notes the ops and backward nodes that hold the cursor and are folded. */
static void note_revealed(HuskEventPane *self, const HuskState *state)
{
    g_autoptr(GArray) path = husk_event_path(state->trace, state->event.id);
    guint position;

    for (guint i = 0; i + 1 < path->len; i++) {
        const HuskEvent *event = &g_array_index(path, HuskEvent, i);

        if (event->kind != HUSK_EVENT_TRANSFORM &&
            husk_outline_reveal(outline_of(self), event->id, &position) &&
            !husk_outline_row(outline_of(self), position)->expanded)
            g_array_append_val(self->revealed, event->id);
    }
}

/* An op folds again once the cursor has left it, so that stepping leaves the tree tidy. */
static void fold_what_was_left(HuskEventPane *self, const HuskState *state)
{
    HuskEvent op;
    guint position;

    for (guint i = 0; i < self->revealed->len; i++) {
        if (husk_event_get(state->trace, g_array_index(self->revealed, HuskId, i), &op) &&
            !husk_event_contains(&op, state->event.id)) {
            if (husk_outline_find(outline_of(self), op.id, &position))
                husk_outline_collapse(outline_of(self), position);
            g_array_set_size(self->revealed, i);
        }
    }
}

static void follow_cursor(HuskEventPane *self, const HuskState *state)
{
    bool focus = has_focus(self);
    guint position;

    fold_what_was_left(self, state);
    note_revealed(self, state);
    if (husk_outline_reveal(outline_of(self), state->event.id, &position))
        select_row(self, position, focus);
}

static bool is_cursor_selected(HuskEventPane *self, const HuskState *state)
{
    guint position;

    return husk_outline_find(outline_of(self), state->event.id, &position) &&
           position == gtk_single_selection_get_selected(self->selection);
}

/* The list stays where the user scrolled it, unless the cursor's row has had to go elsewhere. */
static void take_in_new_events(HuskEventPane *self, const HuskState *state)
{
    bool shown = is_cursor_selected(self, state);
    guint position;

    husk_outline_refresh(outline_of(self));
    if (shown && !is_cursor_selected(self, state) &&
        husk_outline_reveal(outline_of(self), state->event.id, &position))
        select_row(self, position, has_focus(self));
    redraw_rows(self);
}

static void husk_event_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskEventPane *self = HUSK_EVENT_PANE(pane);
    bool moved_by_list = self->syncing;

    /* A cursor that a recording carries along would leave ever more rows unfolded behind it. */
    bool is_carried = (changes & HUSK_CHANGED_EXTENT) && (changes & HUSK_CHANGED_CURSOR) &&
                      !(changes & HUSK_CHANGED_TRACE) && !is_cursor_selected(self, state);

    self->syncing = true;
    if (is_carried || (changes & HUSK_CHANGED_FILTER)) {
        g_array_set_size(self->revealed, 0);
        husk_outline_model_reset(self->model, state->trace,
                                 state->trace ? state->cursor->stops.level : 0);
        gtk_stack_set_visible_child(self->pages, state->event.id ? self->scroller : self->empty);
    } else if (changes & HUSK_CHANGED_EXTENT) {
        take_in_new_events(self, state);
    }
    if ((changes & HUSK_CHANGED_CURSOR) && state->event.id && !moved_by_list)
        follow_cursor(self, state);
    if (changes & (HUSK_CHANGED_FILTER | HUSK_CHANGED_MARKS | HUSK_CHANGED_STYLE))
        redraw_rows(self);
    self->syncing = moved_by_list;
}

static void on_selected(HuskEventPane *self)
{
    const HuskOutlineRow *row =
        husk_outline_model_row(self->model, gtk_single_selection_get_selected(self->selection));

    if (self->syncing || !row || row->is_group)
        return;
    self->syncing = true;
    husk_session_move(husk_pane_session(self), row->event);
    self->syncing = false;
}

/* The row that was unfolded or folded has another expander now. */
static void on_rows_changed(HuskEventPane *self, guint position)
{
    HuskEventRow *parent = position > 0 ? find_widget(self, position - 1) : NULL;

    if (parent)
        husk_event_row_refresh(parent);
}

static void toggle(HuskEventPane *self, guint position)
{
    const HuskOutlineRow *row = husk_outline_model_row(self->model, position);
    HuskId cursor = husk_pane_state(self)->event.id;

    if (!row)
        return;
    for (guint i = 0; i < self->revealed->len; i++)
        if (g_array_index(self->revealed, HuskId, i) == row->event)
            g_array_set_size(self->revealed, i);
    if (!row->expanded) {
        husk_outline_expand(outline_of(self), position);
        return;
    }
    if (cursor >= row->event && cursor <= row->last)
        select_row(self, position, has_focus(self));
    husk_outline_collapse(outline_of(self), position);
}

static void on_toggle(GtkWidget *widget, const char *action, GVariant *position)
{
    toggle(HUSK_EVENT_PANE(widget), g_variant_get_uint32(position));
}

/* Right unfolds, then enters. Left folds, then leaves. */
static void on_arrow(GtkWidget *widget, const char *action, GVariant *parameter)
{
    HuskEventPane *self = HUSK_EVENT_PANE(widget);
    guint position = gtk_single_selection_get_selected(self->selection);
    const HuskOutlineRow *row = husk_outline_model_row(self->model, position);
    bool unfold = g_str_equal(action, "events.unfold");

    if (!row || (unfold && !row->expandable))
        return;
    if (row->expanded != unfold)
        toggle(self, position);
    else if (unfold)
        select_row(self, position + 1, true);
    else if (husk_outline_model_climb(self->model, &position))
        select_row(self, position, true);
}

static void on_setup(HuskEventPane *self, GtkListItem *item)
{
    gtk_list_item_set_child(item, husk_event_row_new(husk_pane_session(self), self->model, item));
}

static void on_bind(HuskEventPane *self, GtkListItem *item)
{
    husk_event_row_refresh(HUSK_EVENT_ROW(gtk_list_item_get_child(item)));
}

static void husk_event_pane_finalize(GObject *object)
{
    g_array_unref(HUSK_EVENT_PANE(object)->revealed);
    G_OBJECT_CLASS(husk_event_pane_parent_class)->finalize(object);
}

static void husk_event_pane_class_init(HuskEventPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = husk_event_pane_finalize;
    HUSK_PANE_CLASS(class)->update = husk_event_pane_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_CURSOR | HUSK_CHANGED_FILTER |
                                        HUSK_CHANGED_MARKS | HUSK_CHANGED_STYLE |
                                        HUSK_CHANGED_EXTENT;
    widget_class->snapshot = husk_event_pane_snapshot;
    widget_class->grab_focus = husk_event_pane_grab_focus;
    gtk_widget_class_install_action(widget_class, "events.toggle", "u", on_toggle);
    gtk_widget_class_install_action(widget_class, "events.fold", NULL, on_arrow);
    gtk_widget_class_install_action(widget_class, "events.unfold", NULL, on_arrow);
    g_type_ensure(HUSK_TYPE_OUTLINE_MODEL);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "event-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskEventPane, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskEventPane, scroller);
    gtk_widget_class_bind_template_child(widget_class, HuskEventPane, list);
    gtk_widget_class_bind_template_child(widget_class, HuskEventPane, empty);
    gtk_widget_class_bind_template_child(widget_class, HuskEventPane, model);
    gtk_widget_class_bind_template_child(widget_class, HuskEventPane, selection);
    gtk_widget_class_bind_template_callback(widget_class, toggle);
    gtk_widget_class_bind_template_callback(widget_class, on_selected);
    gtk_widget_class_bind_template_callback(widget_class, on_rows_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_setup);
    gtk_widget_class_bind_template_callback(widget_class, on_bind);
}

static void husk_event_pane_init(HuskEventPane *self)
{
    self->revealed = g_array_new(FALSE, FALSE, sizeof(HuskId));
    gtk_widget_init_template(GTK_WIDGET(self));
}
