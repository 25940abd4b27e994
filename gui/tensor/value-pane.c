#include "gui/tensor/value-pane.h"

#include "gui/application.h"
#include "gui/commands.h"
#include "gui/heatmap/heatmap.h"
#include "gui/tensor/legend.h"
#include "gui/tensor/reading.h"
#include "gui/tensor/saving.h"
#include "gui/tensor/selector-list.h"
#include "gui/widgets/file-chooser.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/number.h"

#include <math.h>

/* The last values stay up this long while the next are read, so that stepping does not flicker. */
#define SPINNER_DELAY_MS 120

struct _HuskValuePane {
    HuskPane parent_instance;

    HuskSelectorList *selectors;
    GtkWidget *parts;
    GtkStack *pages;
    GtkWidget *picture;
    HuskHeatmap *heatmap;
    HuskLegend *legend;
    GtkLabel *statistics;
    GtkLabel *scalar;
    GtkWidget *message;
    GtkSpinner *spinner;
    GtkLabel *pick;

    GActionMap *actions;

    HuskSubject subject;
    HuskChoice choice;
    HuskBatch *batch; /* of the subject; NULL until it is read */
    HuskSlice *slice; /* on show */
    HuskWorker reader, saver;
    guint spinner_timer;
};

G_DEFINE_FINAL_TYPE(HuskValuePane, husk_value_pane, HUSK_TYPE_PANE)

/* ---- Showing ---- */

/* "z[5, 2, 2, 7] = NaN" */
static void show_pick(HuskValuePane *self)
{
    const HuskValues *values = self->slice->batch->values;
    g_autoptr(HuskText) text = husk_text_new();
    g_autoptr(HuskText) exact = husk_text_new();
    g_autofree char *name = g_utf8_make_valid(self->subject.name, -1);
    char digits[HUSK_ELEMENT_TEXT_SIZE];
    int64_t row, column;

    husk_heatmap_get_pick(self->heatmap, &row, &column);

    int64_t element = husk_grid_element(&self->slice->grid, row, column);
    HuskStyle style =
        isfinite(values->type->real(values->data, element)) ? HUSK_STYLE_PLAIN : HUSK_STYLE_ALERT;

    husk_values_format(values, element, HUSK_EXACT_DIGITS, digits);
    husk_text_plain(text, "%s", name);
    husk_slice_describe_cell(text, self->slice, row, column);
    husk_text_plain(text, " = ");
    husk_text_add(text, style, 0, "%s", digits);
    husk_text_add(exact, style, 0, "%s", digits);
    husk_label_set_styled(self->pick, text);
    husk_label_set_styled(self->scalar, exact);
}

static void show_statistics(HuskValuePane *self)
{
    const HuskStatistics *statistics = &self->slice->statistics;
    const char *const names[] = {"min", "max", "mean", "std"};
    const double numbers[] = {statistics->min, statistics->max, statistics->mean, statistics->std};
    g_autoptr(HuskText) text = husk_text_new();

    for (size_t i = 0; statistics->finite > 0 && i < G_N_ELEMENTS(names); i++) {
        husk_text_dim(text, "%s ", names[i]);
        husk_text_plain(text, "%s   ", husk_number_fit(numbers[i], 7).text);
    }
    husk_text_dim(text, "finite ");
    husk_text_plain(text, "%s", husk_number_count(statistics->finite).text);
    husk_label_set_styled(self->statistics, text);
}

static void on_chosen(HuskValuePane *self, const HuskSelection *selection)
{
    husk_choice_set(&self->choice, selection, selection->chosen, selection->tiled);
    husk_pane_state(self)->cursor->lanes = self->choice.lanes;
    husk_session_changed(husk_pane_session(self), HUSK_CHANGED_LANES);
}

static void turn_to(HuskValuePane *self, gpointer page)
{
    husk_pane_turn_to(self, self->pages, page, self->spinner);
}

/* Takes @slice, which may be NULL. */
static void show_slice(HuskValuePane *self, HuskSlice *slice)
{
    g_autoptr(HuskSlice) last = self->slice;
    bool has_cells = slice && slice->grid.n_tiled + slice->grid.tile_rank > 0;
    bool has_parts = has_cells && slice->type.category == HUSK_ELEMENT_COMPLEX;

    self->slice = slice;
    g_clear_handle_id(&self->spinner_timer, g_source_remove);
    husk_selector_list_show(self->selectors, slice ? slice->selections : NULL);
    gtk_widget_set_visible(self->parts, has_parts);
    husk_commands_enable(self->actions, "next-part", has_parts);
    husk_legend_show(self->legend, slice);
    husk_commands_enable(self->actions, "save", slice != NULL);
    husk_commands_enable(self->actions, "history", slice != NULL);
    husk_commands_enable(self->actions, "zoom-in", has_cells);
    husk_commands_enable(self->actions, "zoom-out", has_cells);
    if (!slice) {
        husk_heatmap_show(self->heatmap, NULL);
        gtk_label_set_markup(self->pick, "");
        return;
    }

    HuskHeatmapContent content = husk_slice_content(slice);

    husk_heatmap_show(self->heatmap, &content);
    show_statistics(self);
    show_pick(self);
    turn_to(self, has_cells ? self->picture : GTK_WIDGET(self->scalar));
}

/* ---- Reading ---- */

static void finish_reading(void *owner, void *data, const GError *error)
{
    HuskValuePane *self = owner;
    HuskReading *reading = data;
    int64_t row, column;

    if (error || !reading->slice) {
        show_slice(self, NULL);
        husk_status_page_set(self->message,
                             error ? "Cannot Read the Values" : reading->batch->absence,
                             error ? error->message : reading->batch->reason);
        turn_to(self, self->message);
        return;
    }
    if (!self->batch)
        self->batch = husk_batch_ref(reading->batch);

    /* Tiling moves the picked element to another cell. */
    bool retiled = self->slice && self->slice->batch == reading->batch &&
                   self->slice->grid.n_tiled != reading->slice->grid.n_tiled;

    show_slice(self, g_steal_pointer(&reading->slice));
    if (reading->hunt) {
        self->choice = reading->choice;
        husk_pane_state(self)->cursor->lanes = self->choice.lanes;
    }
    if (reading->hunt || retiled) {
        husk_slice_cell(self->slice, reading->index, &row, &column);
        husk_heatmap_pick(self->heatmap, row, column);
    }
}

static void on_slow_reading(gpointer data)
{
    HuskValuePane *self = data;

    self->spinner_timer = 0;
    if (!self->batch)
        show_slice(self, NULL);
    turn_to(self, self->spinner);
}

static void start_reading(HuskValuePane *self, HuskHunt hunt)
{
    static const HuskJobType type = {husk_reading_run, finish_reading, husk_reading_free,
                                     .patience_ms = 4};
    const HuskState *state = husk_pane_state(self);
    HuskReading *reading = g_new0(HuskReading, 1);
    int64_t row, column;

    self->choice.lanes = state->cursor->lanes;
    reading->subject = self->subject;
    reading->choice = self->choice;
    reading->batch = self->batch ? husk_batch_ref(self->batch) : NULL;
    reading->hunt = hunt;
    if (hunt == HUSK_HUNT_GOAL)
        reading->goal = *state->goal;
    if (self->slice) {
        husk_heatmap_get_pick(self->heatmap, &row, &column);
        husk_slice_index(self->slice, row, column, reading->index);
    }
    if (!self->spinner_timer)
        self->spinner_timer = g_timeout_add_once(SPINNER_DELAY_MS, on_slow_reading, self);
    husk_worker_start(&self->reader, state->pool, &type, self, reading);
}

void husk_value_pane_show(HuskValuePane *self, const HuskSubject *subject)
{
    HuskState *state = husk_pane_state(self);
    HuskHunt hunt = state->goal             ? HUSK_HUNT_GOAL
                    : state->lanes_unchosen ? HUSK_HUNT_FIRST
                                            : HUSK_HUNT_NONE;

    state->lanes_unchosen = false;
    g_clear_pointer(&self->batch, husk_batch_unref);
    self->subject = subject ? *subject : (HuskSubject){0};
    if (subject) {
        start_reading(self, hunt);
    } else {
        husk_worker_cancel(&self->reader);
        show_slice(self, NULL);
    }
}

/* With a new trace or a goal, the tensor pane names a new subject. */
static void husk_value_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskValuePane *self = HUSK_VALUE_PANE(pane);

    if (!state->trace)
        husk_worker_cancel(&self->saver);
    if (!(changes & HUSK_CHANGED_TRACE) && !state->goal && self->subject.tensor)
        start_reading(self, HUSK_HUNT_NONE);
}

/* ---- Actions ---- */

static void save_to(GSimpleAction *action, GVariant *uri, gpointer data)
{
    HuskValuePane *self = data;
    g_autofree char *path = husk_chosen_path(uri);

    husk_saving_start(&self->saver, husk_pane_session(self), self->slice, path);
}

static void save(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskValuePane *self = data;
    g_autofree char *name = g_utf8_make_valid(self->subject.name, -1);
    g_autofree char *ending = g_strconcat("-", name, ".npy", NULL);

    husk_choose_file_to_save(data, "values.save-to", husk_trace_path(husk_pane_state(self)->trace),
                             ending);
}

static void next_non_finite(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskValuePane *self = data;

    if (self->batch && husk_batch_is_finite(self->batch))
        husk_session_notify(husk_pane_session(self), "Every element is finite, in every lane");
    else if (self->batch)
        start_reading(self, HUSK_HUNT_NEXT);
}

static void ask_for_history(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskValuePane *self = data;
    HuskPick pick = {self->slice->batch->tensor, .ndim = self->slice->batch->values->ndim};
    int64_t row, column;

    husk_heatmap_get_pick(self->heatmap, &row, &column);
    husk_slice_index(self->slice, row, column, pick.index);
    g_signal_emit_by_name(husk_pane_session(self), "history", &pick);
}

static void lock_scale(GSimpleAction *action, GVariant *state, gpointer data)
{
    HuskValuePane *self = data;

    self->choice.scale_locked = g_variant_get_boolean(state) && self->slice;
    if (self->choice.scale_locked)
        self->choice.scale = self->slice->scale;
    else if (self->subject.tensor)
        start_reading(self, HUSK_HUNT_NONE);
    g_simple_action_set_state(action, g_variant_new_boolean(self->choice.scale_locked));
}

static void choose_part(GSimpleAction *action, GVariant *part, gpointer data)
{
    HuskValuePane *self = data;

    self->choice.part = g_variant_get_uint32(part) % HUSK_N_PARTS;
    g_simple_action_set_state(action, g_variant_new_uint32(self->choice.part));
    if (self->subject.tensor)
        start_reading(self, HUSK_HUNT_NONE);
}

static void next_part(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskValuePane *self = data;

    g_action_group_change_action_state(G_ACTION_GROUP(self->actions), "part",
                                       g_variant_new_uint32(self->choice.part + 1));
}

GActionGroup *husk_value_pane_actions(HuskValuePane *self)
{
    return G_ACTION_GROUP(self->actions);
}

static gboolean husk_value_pane_grab_focus(GtkWidget *widget)
{
    HuskValuePane *self = HUSK_VALUE_PANE(widget);
    GtkWidget *page = gtk_stack_get_visible_child(self->pages);

    return gtk_widget_grab_focus(page == self->picture ? GTK_WIDGET(self->heatmap) : page);
}

static void husk_value_pane_finalize(GObject *object)
{
    g_object_unref(HUSK_VALUE_PANE(object)->actions);
    G_OBJECT_CLASS(husk_value_pane_parent_class)->finalize(object);
}

static void husk_value_pane_class_init(HuskValuePaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = husk_value_pane_finalize;
    HUSK_PANE_CLASS(class)->update = husk_value_pane_update;
    HUSK_PANE_CLASS(class)->interests = HUSK_CHANGED_LANES;
    widget_class->grab_focus = husk_value_pane_grab_focus;
    g_type_ensure(HUSK_TYPE_HEATMAP);
    g_type_ensure(HUSK_TYPE_LEGEND);
    g_type_ensure(HUSK_TYPE_SELECTOR_LIST);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "value-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, selectors);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, parts);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, picture);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, heatmap);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, legend);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, statistics);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, scalar);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, message);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, spinner);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, pick);
    gtk_widget_class_bind_template_callback(widget_class, show_pick);
    gtk_widget_class_bind_template_callback(widget_class, on_chosen);
}

static void husk_value_pane_init(HuskValuePane *self)
{
    static const GActionEntry actions[] = {
        {.name = "next-non-finite", .activate = next_non_finite},
        {.name = "history", .activate = ask_for_history},
        {.name = "lock", .state = "false", .change_state = lock_scale},
        {.name = "part", .parameter_type = "u", .state = "uint32 0", .change_state = choose_part},
        {.name = "next-part", .activate = next_part},
        {.name = "save", .activate = save},
        {.name = "save-to", .activate = save_to, .parameter_type = "s"},
    };

    self->actions = G_ACTION_MAP(g_simple_action_group_new());
    g_action_map_add_action_entries(self->actions, actions, G_N_ELEMENTS(actions), self);
    gtk_widget_init_template(GTK_WIDGET(self));
    husk_selector_list_add_actions(self->selectors, self->actions);
    husk_heatmap_add_actions(self->heatmap, self->actions);
}
