#include "gui/panes/stack-pane.h"

#include "gui/application.h"
#include "gui/widgets/markup.h"
#include "recorder/read/attention.h"
#include "recorder/read/scope.h"
#include "recorder/read/stack.h"

#define HUSK_TYPE_LEVEL_ROW (husk_level_row_get_type())
G_DECLARE_FINAL_TYPE(HuskLevelRow, husk_level_row, HUSK, LEVEL_ROW, GtkListBoxRow)

struct _HuskLevelRow {
    GtkListBoxRow parent_instance;

    GtkLabel *chip;
    GtkLabel *received;
    GtkLabel *did;
    GtkLabel *place;
};

G_DEFINE_FINAL_TYPE(HuskLevelRow, husk_level_row, GTK_TYPE_LIST_BOX_ROW)

static void husk_level_row_class_init(HuskLevelRowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "stack-row.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskLevelRow, chip);
    gtk_widget_class_bind_template_child(widget_class, HuskLevelRow, received);
    gtk_widget_class_bind_template_child(widget_class, HuskLevelRow, did);
    gtk_widget_class_bind_template_child(widget_class, HuskLevelRow, place);
}

static void husk_level_row_init(HuskLevelRow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}

/* The file that the source pane shows needs no naming. */
static void show_place(HuskLevelRow *self, const HuskFrame *frame, const HuskFrame *current)
{
    if (current && current->source == frame->source)
        husk_label_printf(self->place, "line %d", frame->line);
    else
        husk_label_printf(self->place, "%s:%d", husk_frame_basename(frame), frame->line);
}

static void show_level(HuskLevelRow *self, const HuskState *state, const HuskStackRow *row)
{
    const HuskEvent *event = row->op.id ? &row->op : &row->transform;
    const HuskFrame *opened_at = row->transform.frame;
    g_autoptr(HuskText) label = husk_text_new();
    g_autoptr(HuskText) received = husk_text_new();
    g_autoptr(HuskText) did = husk_text_new();

    husk_describe_label(label, event);
    if (row->op.id) {
        husk_describe_event(received, state->trace, event, HUSK_DESCRIBE_OP);
        husk_describe_action(did, state->trace, event);
        husk_stack_describe_sent(did, row);
    } else {
        husk_describe_event(received, state->trace, event, HUSK_DESCRIBE_NAME);
        husk_describe_event(did, state->trace, event, HUSK_DESCRIBE_INPUTS);
    }
    husk_chip_set(self->chip, label, row->level);
    husk_label_set_styled(self->received, received);
    husk_label_set_styled(self->did, did);
    gtk_widget_set_visible(GTK_WIDGET(self->did), did->spans->len > 0);
    gtk_widget_set_visible(GTK_WIDGET(self->place), opened_at != NULL);
    if (opened_at)
        show_place(self, opened_at, state->event.frame);

    husk_widget_set_class(self, "current", event->id == state->event.id);
    husk_widget_set_class(self, "not-reached", row->op.id && !row->reached);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(self), "x", event->id);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(self), "win.jump");
}

struct _HuskStackPane {
    HuskPane parent_instance;

    GtkLabel *subtitle;
    GtkButton *partner;
    GtkLabel *scope;
    GtkScrolledWindow *scroller;
    GtkListBox *list;
    GtkLabel *placeholder;

    GPtrArray *rows;
    GtkWidget *current; /* the row to keep in view, or NULL */
};

G_DEFINE_FINAL_TYPE(HuskStackPane, husk_stack_pane, HUSK_TYPE_PANE)

static bool is_in_backward(const HuskState *state)
{
    g_autoptr(GArray) path = husk_event_path(state->trace, state->event.id);

    for (guint i = 0; i < path->len; i++)
        if (g_array_index(path, HuskEvent, i).kind == HUSK_EVENT_BACKWARD)
            return true;
    return false;
}

static void show_heading(HuskStackPane *self, const HuskState *state, const GArray *stack)
{
    g_autoptr(HuskText) text = husk_text_new();
    bool backward = is_in_backward(state);
    bool recorded = false;

    for (guint i = 0; i < stack->len; i++)
        recorded |= husk_event_did(&g_array_index(stack, HuskStackRow, i).op, "recorded");
    husk_describe_event(text, state->trace, &state->event, HUSK_DESCRIBE_NAME);
    husk_describe_attention_path(text, state->trace, &state->event, "  ");
    husk_describe_module(text, state->event.frame);
    husk_label_set_styled(self->subtitle, text);
    gtk_button_set_label(self->partner, backward ? "Go to Forward" : "Go to Backward");
    gtk_widget_set_visible(GTK_WIDGET(self->partner), backward || recorded);
}

/* The branch or iteration that the cursor is in, and whether the chosen lane is in it too. */
static void show_scope(HuskStackPane *self, const HuskState *state)
{
    g_autoptr(HuskText) text = husk_text_new();
    g_autoptr(HuskText) reach = husk_text_new();
    g_autoptr(HuskText) idle = husk_text_new();
    HuskEvent scope;
    bool is_inside = state->event.id && husk_scope_around(state->trace, state->event.id, &scope);

    gtk_widget_set_visible(GTK_WIDGET(self->scope), is_inside);
    if (!is_inside)
        return;
    husk_describe_scope_reach(reach, state->trace, &scope);
    husk_describe_idle_lane(idle, state->trace, scope.id, &state->cursor->lanes);
    husk_text_dim(text, "In ");
    husk_describe_scope(text, state->trace, &scope);
    husk_text_plain(text, reach->spans->len ? ": " : "");
    husk_text_append(text, reach);
    husk_text_plain(text, idle->spans->len ? ". " : "");
    husk_text_append(text, idle);
    husk_label_set_styled(self->scope, text);
}

static void husk_stack_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskStackPane *self = HUSK_STACK_PANE(pane);

    show_scope(self, state);
    if (!(changes & (HUSK_CHANGED_CURSOR | HUSK_CHANGED_STYLE)))
        return;
    self->current = NULL;
    if (changes & HUSK_CHANGED_TRACE)
        gtk_label_set_text(self->placeholder, state->trace && husk_trace_max_level(state->trace)
                                                  ? "No transform is live here."
                                                  : "The program used no transform.");
    if (!state->event.id) {
        husk_widgets_show_first(self->rows, 0);
        gtk_label_set_markup(self->subtitle, "");
        gtk_widget_hide(GTK_WIDGET(self->partner));
        return;
    }

    g_autoptr(GArray) stack = husk_stack_at(state->trace, state->event.id);

    for (guint i = 0; i < stack->len; i++) {
        const HuskStackRow *row = &g_array_index(stack, HuskStackRow, i);

        if (i == self->rows->len) {
            g_ptr_array_add(self->rows, g_object_new(HUSK_TYPE_LEVEL_ROW, NULL));
            gtk_list_box_append(self->list, self->rows->pdata[i]);
        }
        show_level(self->rows->pdata[i], state, row);
        husk_widget_set_class(self->rows->pdata[i], "last", i + 1 == stack->len);
        if (i == 0 || row->reached)
            self->current = self->rows->pdata[i];
    }
    husk_widgets_show_first(self->rows, stack->len);
    show_heading(self, state, stack);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static gboolean reveal_current(gpointer data)
{
    HuskStackPane *self = data;
    graphene_rect_t bounds;

    if (self->current && gtk_widget_compute_bounds(self->current, GTK_WIDGET(self->list), &bounds))
        gtk_adjustment_clamp_page(gtk_scrolled_window_get_vadjustment(self->scroller),
                                  bounds.origin.y, bounds.origin.y + bounds.size.height + 20);
    self->current = NULL;
    return G_SOURCE_REMOVE;
}

/* A row's place is known only once the frame is laid out. */
static void husk_stack_pane_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    if (HUSK_STACK_PANE(widget)->current)
        g_idle_add_full(G_PRIORITY_DEFAULT, reveal_current, g_object_ref(widget), g_object_unref);
    GTK_WIDGET_CLASS(husk_stack_pane_parent_class)->snapshot(widget, snapshot);
}

static gboolean husk_stack_pane_grab_focus(GtkWidget *widget)
{
    return gtk_widget_child_focus(GTK_WIDGET(HUSK_STACK_PANE(widget)->list), GTK_DIR_TAB_FORWARD);
}

static void husk_stack_pane_finalize(GObject *object)
{
    g_ptr_array_unref(HUSK_STACK_PANE(object)->rows);
    G_OBJECT_CLASS(husk_stack_pane_parent_class)->finalize(object);
}

static void husk_stack_pane_class_init(HuskStackPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = husk_stack_pane_finalize;
    HUSK_PANE_CLASS(class)->update = husk_stack_pane_update;
    HUSK_PANE_CLASS(class)->interests =
        HUSK_CHANGED_CURSOR | HUSK_CHANGED_STYLE | HUSK_CHANGED_LANES;
    widget_class->snapshot = husk_stack_pane_snapshot;
    widget_class->grab_focus = husk_stack_pane_grab_focus;
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "stack-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskStackPane, subtitle);
    gtk_widget_class_bind_template_child(widget_class, HuskStackPane, partner);
    gtk_widget_class_bind_template_child(widget_class, HuskStackPane, scope);
    gtk_widget_class_bind_template_child(widget_class, HuskStackPane, scroller);
    gtk_widget_class_bind_template_child(widget_class, HuskStackPane, list);
    gtk_widget_class_bind_template_child(widget_class, HuskStackPane, placeholder);
}

static void husk_stack_pane_init(HuskStackPane *self)
{
    self->rows = g_ptr_array_new();
    gtk_widget_init_template(GTK_WIDGET(self));
}
