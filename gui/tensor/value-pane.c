#include "gui/tensor/value-pane.h"

#include "gui/application.h"
#include "gui/commands.h"
#include "gui/heatmap/heatmap.h"
#include "gui/tensor/legend.h"
#include "gui/tensor/selector.h"
#include "gui/widgets/file-chooser.h"
#include "gui/widgets/markup.h"
#include "gui/widgets/number.h"
#include "recorder/read/npy.h"
#include "recorder/read/save.h"

#include <math.h>

/* The last values stay up this long while the next are read, so that stepping does not flicker. */
#define SPINNER_DELAY_MS 120
#define ZOOM_STEP 2.0

struct _HuskValuePane {
    HuskPane parent_instance;

    GtkBox *selector_box;
    GtkWidget *parts;
    GtkSizeGroup *headings;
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
    GPtrArray *selectors;
    guint active_selector; /* the one that the keys act on */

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
    int64_t index[HUSK_TRACE_MAX_DIMS];
    int64_t row, column;

    husk_heatmap_get_pick(self->heatmap, &row, &column);
    husk_slice_index(self->slice, row, column, index);

    int64_t element = husk_grid_element(&self->slice->grid, row, column);
    HuskStyle style =
        isfinite(values->type->real(values->data, element)) ? HUSK_STYLE_PLAIN : HUSK_STYLE_ALERT;

    husk_values_format(values, element, HUSK_EXACT_DIGITS, digits);
    husk_text_plain(text, "%s", name);
    for (int axis = 0; axis < values->ndim; axis++) {
        int level = values->level[axis];

        husk_text_plain(text, "%s", axis == 0 ? "[" : ", ");
        husk_text_add(text, level ? HUSK_STYLE_BATCH_AXIS : HUSK_STYLE_PLAIN, level,
                      "%" G_GINT64_FORMAT, index[axis] + values->first_lane[axis]);
    }
    husk_text_plain(text, "%s = ", values->ndim > 0 ? "]" : "");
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

static void on_chosen(HuskValuePane *self, HuskSelector *selector)
{
    const HuskSelection *selection = husk_selector_selection(selector);

    g_ptr_array_find(self->selectors, selector, &self->active_selector);
    husk_choice_set(&self->choice, selection, selection->chosen, selection->tiled);
    husk_pane_state(self)->cursor->lanes = self->choice.lanes;
    husk_session_changed(husk_pane_session(self), HUSK_CHANGED_LANES);
}

static void show_selectors(HuskValuePane *self, const GArray *selections)
{
    for (guint i = 0; selections && i < selections->len; i++) {
        if (i == self->selectors->len) {
            GtkWidget *selector = husk_selector_new(self->headings);

            g_signal_connect_swapped(selector, "chosen", G_CALLBACK(on_chosen), self);
            gtk_box_append(self->selector_box, selector);
            g_ptr_array_add(self->selectors, selector);
        }
        husk_selector_show(self->selectors->pdata[i], &g_array_index(selections, HuskSelection, i));
    }
    husk_widgets_show_first(self->selectors, selections ? selections->len : 0);
}

static void show_heatmap(HuskValuePane *self, const HuskSlice *slice)
{
    const int *levels = slice->batch->values->level;
    HuskHeatmapContent content = {
        .grid = &slice->grid, .raster = slice->raster, .scale = slice->scale};

    if (slice->grid.n_tiled > 0) {
        content.first_tiled_level = levels[slice->grid_axes[0]];
        content.last_tiled_level = levels[slice->grid_axes[slice->grid.n_tiled - 1]];
    }
    husk_heatmap_show(self->heatmap, &content);
}

/* The tensor pane's keys need the focus to stay in it when a step turns the page. */
static void turn_to(HuskValuePane *self, gpointer page)
{
    bool had_focus = gtk_widget_get_focus_child(GTK_WIDGET(self->pages)) != NULL;

    if (page == gtk_stack_get_visible_child(self->pages))
        return;
    gtk_spinner_set_spinning(self->spinner, page == self->spinner);
    gtk_stack_set_visible_child(self->pages, page);
    if (had_focus)
        gtk_widget_grab_focus(GTK_WIDGET(self));
}

/* Takes @slice, which may be NULL. */
static void show_slice(HuskValuePane *self, HuskSlice *slice)
{
    g_autoptr(HuskSlice) last = self->slice;
    bool has_cells = slice && slice->grid.n_tiled + slice->grid.tile_rank > 0;
    bool has_parts = has_cells && slice->type.category == HUSK_ELEMENT_COMPLEX;

    self->slice = slice;
    g_clear_handle_id(&self->spinner_timer, g_source_remove);
    show_selectors(self, slice ? slice->selections : NULL);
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
    show_heatmap(self, slice);
    show_statistics(self);
    show_pick(self);
    turn_to(self, has_cells ? self->picture : GTK_WIDGET(self->scalar));
}

/* ---- Reading ---- */

/* Which element that is not finite to go to. */
typedef enum {
    HUNT_NONE,
    HUNT_FIRST,
    HUNT_NEXT,
    HUNT_GOAL, /* the first among those that a goal leaves open; else the goal's own element */
} Hunt;

typedef struct {
    HuskSubject subject;
    HuskChoice choice;
    HuskBatch *batch; /* read only if it is missing */
    Hunt hunt;
    HuskGoal goal;
    int64_t index[HUSK_TRACE_MAX_DIMS]; /* of the element to pick */
    HuskSlice *slice;
} Reading;

/* The index that the goal fixes on @axis, or -1. Its own are those of the last axes. */
static int64_t fixed_by_goal(const HuskGoal *goal, const HuskValues *values, int axis)
{
    int own = axis - (values->ndim - goal->ndim), level = values->level[axis];
    int64_t index = own >= 0 ? goal->index[own] : -1;

    if (index < 0 && level && goal->lanes.index[level] >= 0)
        index = goal->lanes.index[level] - values->first_lane[axis];
    return index >= 0 && index < values->shape[axis] ? index : -1;
}

/* Returns false if the goal leaves axes open, and all is finite there. */
static bool find_goal(Reading *reading)
{
    const HuskValues *values = reading->batch->values;
    g_autoptr(HuskValues) open = husk_values_copy(values);
    int64_t found[HUSK_TRACE_MAX_DIMS] = {0};

    for (int axis = values->ndim - 1; axis >= 0; axis--) {
        reading->index[axis] = fixed_by_goal(&reading->goal, values, axis);
        if (reading->index[axis] >= 0) {
            g_autoptr(HuskValues) wider = open;

            open = husk_values_select(wider, axis, reading->index[axis]);
        }
    }
    if (open->ndim > 0 && !husk_values_find(open, HUSK_HOLDS_NAN | HUSK_HOLDS_INF, found))
        return false;
    for (int axis = 0, i = 0; axis < values->ndim; axis++)
        reading->index[axis] = reading->index[axis] >= 0 ? reading->index[axis] : found[i++];
    return true;
}

static void choose_quarry(Reading *reading, GCancellable *cancellable)
{
    g_autoptr(HuskSlice) slice = husk_slice_new(reading->batch, &reading->choice, cancellable);

    if (reading->hunt == HUNT_FIRST)
        husk_values_find(reading->batch->values, HUSK_HOLDS_NAN | HUSK_HOLDS_INF, reading->index);
    else if (reading->hunt == HUNT_NEXT)
        husk_batch_next_non_finite(reading->batch, reading->index);
    for (guint i = 0; slice && i < slice->selections->len; i++) {
        const HuskSelection *selection = &g_array_index(slice->selections, HuskSelection, i);

        if (selection->axis >= 0)
            husk_choice_set(&reading->choice, selection,
                            selection->first + reading->index[selection->axis], selection->tiled);
    }
}

static void read_values(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    Reading *reading = data;

    if (!reading->batch)
        reading->batch = husk_batch_read(trace, &reading->subject, error);
    if (!reading->batch || !reading->batch->values ||
        (reading->hunt == HUNT_GOAL ? !find_goal(reading) : husk_batch_is_finite(reading->batch)))
        reading->hunt = HUNT_NONE;
    if (reading->hunt)
        choose_quarry(reading, cancellable);
    if (reading->batch && reading->batch->values)
        reading->slice = husk_slice_new(reading->batch, &reading->choice, cancellable);
}

static void finish_reading(void *owner, void *data, const GError *error)
{
    HuskValuePane *self = owner;
    Reading *reading = data;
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

static void free_reading(void *data)
{
    Reading *reading = data;

    g_clear_pointer(&reading->slice, husk_slice_free);
    g_clear_pointer(&reading->batch, husk_batch_unref);
    g_free(reading);
}

static void on_slow_reading(gpointer data)
{
    HuskValuePane *self = data;

    self->spinner_timer = 0;
    if (!self->batch)
        show_slice(self, NULL);
    turn_to(self, self->spinner);
}

static void start_reading(HuskValuePane *self, Hunt hunt)
{
    static const HuskJobType type = {read_values, finish_reading, free_reading, .patience_ms = 4};
    const HuskState *state = husk_pane_state(self);
    Reading *reading = g_new0(Reading, 1);
    int64_t row, column;

    self->choice.lanes = state->cursor->lanes;
    reading->subject = self->subject;
    reading->choice = self->choice;
    reading->batch = self->batch ? husk_batch_ref(self->batch) : NULL;
    reading->hunt = hunt;
    if (hunt == HUNT_GOAL)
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
    Hunt hunt = state->goal ? HUNT_GOAL : state->lanes_unchosen ? HUNT_FIRST : HUNT_NONE;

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
        start_reading(self, HUNT_NONE);
}

/* ---- Saving ---- */

typedef struct {
    HuskValues *values;
    char *path;
} Saving;

static void write_npy(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    const Saving *saving = data;

    husk_npy_save(saving->values, saving->path, error);
}

static void finish_saving(void *owner, void *data, const GError *error)
{
    if (error)
        husk_session_notify(husk_pane_session(owner), "%s", error->message);
    else
        husk_session_notify(husk_pane_session(owner), "Saved %s", ((Saving *)data)->path);
}

static void free_saving(void *data)
{
    Saving *saving = data;

    husk_values_free(saving->values);
    g_free(saving->path);
    g_free(saving);
}

static void save_to(GSimpleAction *action, GVariant *uri, gpointer data)
{
    static const HuskJobType type = {write_npy, finish_saving, free_saving, .patience_ms = 0};
    HuskValuePane *self = data;
    const HuskState *state = husk_pane_state(self);
    g_autofree char *path = husk_chosen_path(uri);

    if (!self->slice || !path || husk_save_would_replace(path, husk_trace_path(state->trace))) {
        husk_session_notify(husk_pane_session(self), "Choose a local file other than the trace");
        return;
    }

    Saving saving = {husk_slice_lane_values(self->slice), g_steal_pointer(&path)};

    husk_worker_start(&self->saver, state->pool, &type, self, g_memdup2(&saving, sizeof saving));
}

static void save(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskValuePane *self = data;
    g_autofree char *name = g_utf8_make_valid(self->subject.name, -1);
    g_autofree char *ending = g_strconcat("-", name, ".npy", NULL);

    husk_choose_file_to_save(data, "values.save-to", husk_trace_path(husk_pane_state(self)->trace),
                             ending);
}

/* ---- Keys ---- */

static bool offers_choice(HuskValuePane *self, guint index)
{
    return index < self->selectors->len && gtk_widget_get_visible(self->selectors->pdata[index]) &&
           husk_selector_selection(self->selectors->pdata[index])->axis >= 0;
}

/* The selector with the focus, else the one used last, else the first. NULL if there is none. */
static HuskSelector *active_selector(HuskValuePane *self)
{
    g_ptr_array_find(self->selectors, gtk_widget_get_focus_child(GTK_WIDGET(self->selector_box)),
                     &self->active_selector);
    if (offers_choice(self, self->active_selector))
        return self->selectors->pdata[self->active_selector];
    for (guint i = 0; i < self->selectors->len; i++)
        if (offers_choice(self, i))
            return self->selectors->pdata[i];
    return NULL;
}

static void change_lane(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    const char *name = g_action_get_name(G_ACTION(action));
    HuskSelector *selector = active_selector(self);

    if (selector && g_str_equal(name, "tile"))
        husk_selector_toggle_all(selector);
    else if (selector)
        husk_selector_step(selector, g_str_equal(name, "next-lane") ? 1 : -1);
}

static void next_non_finite(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskValuePane *self = data;

    if (self->batch && husk_batch_is_finite(self->batch))
        husk_session_notify(husk_pane_session(self), "Every element is finite, in every lane");
    else if (self->batch)
        start_reading(self, HUNT_NEXT);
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
        start_reading(self, HUNT_NONE);
    g_simple_action_set_state(action, g_variant_new_boolean(self->choice.scale_locked));
}

static void choose_part(GSimpleAction *action, GVariant *part, gpointer data)
{
    HuskValuePane *self = data;

    self->choice.part = g_variant_get_uint32(part) % HUSK_N_PARTS;
    g_simple_action_set_state(action, g_variant_new_uint32(self->choice.part));
    if (self->subject.tensor)
        start_reading(self, HUNT_NONE);
}

static void next_part(GSimpleAction *action, GVariant *parameter, gpointer data)
{
    HuskValuePane *self = data;

    g_action_group_change_action_state(G_ACTION_GROUP(self->actions), "part",
                                       g_variant_new_uint32(self->choice.part + 1));
}

static void zoom(GSimpleAction *action, GVariant *parameter, gpointer self)
{
    const char *name = g_action_get_name(G_ACTION(action));

    husk_heatmap_zoom(HUSK_VALUE_PANE(self)->heatmap, g_str_equal(name, "zoom-in") ? ZOOM_STEP
                                                      : g_str_equal(name, "zoom-out")
                                                          ? 1 / ZOOM_STEP
                                                          : 0);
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
    g_ptr_array_unref(HUSK_VALUE_PANE(object)->selectors);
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
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "value-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, selector_box);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, parts);
    gtk_widget_class_bind_template_child(widget_class, HuskValuePane, headings);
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
}

static void husk_value_pane_init(HuskValuePane *self)
{
    static const GActionEntry actions[] = {
        {.name = "next-lane", .activate = change_lane},
        {.name = "previous-lane", .activate = change_lane},
        {.name = "tile", .activate = change_lane},
        {.name = "next-non-finite", .activate = next_non_finite},
        {.name = "history", .activate = ask_for_history},
        {.name = "lock", .state = "false", .change_state = lock_scale},
        {.name = "part", .parameter_type = "u", .state = "uint32 0", .change_state = choose_part},
        {.name = "next-part", .activate = next_part},
        {.name = "zoom-in", .activate = zoom},
        {.name = "zoom-out", .activate = zoom},
        {.name = "zoom-fit", .activate = zoom},
        {.name = "save", .activate = save},
        {.name = "save-to", .activate = save_to, .parameter_type = "s"},
    };

    self->selectors = g_ptr_array_new();
    self->actions = G_ACTION_MAP(g_simple_action_group_new());
    g_action_map_add_action_entries(self->actions, actions, G_N_ELEMENTS(actions), self);
    gtk_widget_init_template(GTK_WIDGET(self));
}
