#include "gui/attention/attention-pane.h"

#include "gui/application.h"
#include "gui/attention/scene.h"
#include "gui/attention/step-list.h"
#include "gui/attention/walkthrough.h"
#include "gui/heatmap/heatmap.h"
#include "gui/tensor/legend.h"
#include "gui/tensor/selector-list.h"
#include "gui/widgets/markup.h"
#include "recorder/read/attention.h"

/* The last map stays up this long while another head's or kind's is computed. */
#define SPINNER_DELAY_MS 300

struct _HuskAttentionPane {
    HuskPane parent_instance;

    HuskSelectorList *selectors;
    GtkStack *pages;
    GtkWidget *picture;
    HuskHeatmap *heatmap;
    HuskLegend *legend;
    GtkLabel *origin;
    GtkLabel *sample;
    GtkLabel *caption;
    GtkWidget *message;
    GtkSpinner *spinner;
    GtkLabel *pick;
    HuskStepList *steps;

    GActionMap *actions;

    HuskSceneRequest request;
    HuskScene *scene; /* on show */
    HuskWorker scene_worker, cell_worker;
    guint spinner_timer, move_idle;
};

G_DEFINE_FINAL_TYPE(HuskAttentionPane, husk_attention_pane, HUSK_TYPE_PANE)

/* ---- The picked cell ---- */

typedef struct {
    HuskHead *head;
    int64_t query, key;
    HuskHeadCell *cell;
} CellJob;

static void compute_cell(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    CellJob *job = data;

    job->cell = husk_head_cell_compute(job->head, job->query, job->key, error);
}

static void finish_cell(void *owner, void *data, const GError *error)
{
    HuskAttentionPane *self = owner;
    const CellJob *job = data;
    g_autoptr(HuskText) heading = husk_text_new();
    g_autoptr(GArray) rows =
        error ? NULL : husk_walkthrough(husk_pane_state(self)->trace, job->head, job->cell);

    if (error)
        husk_text_add(heading, HUSK_STYLE_ALERT, 0, "%s", error->message);
    else
        husk_walkthrough_heading(heading, job->head, job->cell);
    husk_label_set_styled(self->pick, heading);
    husk_step_list_show(self->steps, rows);
}

static void free_cell(void *data)
{
    CellJob *job = data;

    g_clear_pointer(&job->cell, husk_head_cell_free);
    husk_head_unref(job->head);
    g_free(job);
}

static void start_cell(HuskAttentionPane *self)
{
    static const HuskJobType type = {compute_cell, finish_cell, free_cell, .patience_ms = 4};
    CellJob job = {.head = husk_head_ref(self->scene->head)};

    if (self->scene->map)
        husk_heatmap_get_pick(self->heatmap, &job.query, &job.key);
    husk_worker_start(&self->cell_worker, husk_pane_state(self)->pool, &type, self,
                      g_memdup2(&job, sizeof job));
}

/* ---- Showing a scene ---- */

static void on_chosen(HuskAttentionPane *self, const HuskSelection *selection)
{
    HuskLanes *lanes = &husk_pane_state(self)->cursor->lanes;

    if (selection->level)
        lanes->index[selection->level] = selection->chosen;
    else
        self->request.choice.index[selection->number] = selection->chosen;
    husk_session_changed(husk_pane_session(self), HUSK_CHANGED_LANES);
}

static void turn_to(HuskAttentionPane *self, gpointer page)
{
    g_clear_handle_id(&self->spinner_timer, g_source_remove);
    husk_pane_turn_to(self, self->pages, page, self->spinner);
}

/* Each label keeps to one line. One that grew would change what is visible, and so its own text. */
static void show_map(HuskAttentionPane *self, const HuskScene *scene)
{
    HuskHeatmapContent content = husk_scene_content(scene);
    g_autoptr(HuskText) caption = husk_text_new();
    g_autoptr(HuskText) sample = husk_text_new();

    husk_scene_describe_map(caption, scene);
    husk_scene_describe_sample(sample, scene);
    husk_label_set_styled(self->caption, caption);
    husk_label_set_styled(self->sample, sample);
    gtk_label_set_text(self->origin, scene->kind == HUSK_MAP_BLOCKS ? "recorded" : "recomputed");
    husk_heatmap_show(self->heatmap, &content);
    turn_to(self, self->picture);
}

static void show_message(HuskAttentionPane *self, const char *title, const char *message)
{
    husk_status_page_set(self->message, title, message);
    turn_to(self, self->message);
}

/* Takes @scene, which may be NULL. */
static void show_scene(HuskAttentionPane *self, HuskScene *scene)
{
    g_autoptr(HuskScene) last = self->scene;

    self->scene = scene;
    husk_selector_list_show(self->selectors, scene ? scene->selections : NULL);
    husk_legend_show(self->legend, scene ? scene->slice : NULL);
    if (scene && scene->map)
        show_map(self, scene);
    else
        husk_heatmap_show(self->heatmap, NULL);
    if (!scene) {
        husk_worker_cancel(&self->cell_worker);
        gtk_label_set_markup(self->pick, "");
        husk_step_list_show(self->steps, NULL);
        return;
    }
    if (!scene->map)
        show_message(self, "Values Not in the Trace", scene->head->absent[scene->kind]);
    if (!last || last->head != scene->head || last->kind != scene->kind)
        start_cell(self);
}

/* ---- Computing one ---- */

typedef struct {
    HuskSceneRequest request;
    HuskScene *last, *scene;
} SceneJob;

static void on_moved(HuskAttentionPane *self);

static void compute_scene(HuskTrace *trace, void *data, GCancellable *cancellable, GError **error)
{
    SceneJob *job = data;

    job->scene = husk_scene_new(trace, &job->request, job->last, cancellable, error);
}

static void finish_scene(void *owner, void *data, const GError *error)
{
    HuskAttentionPane *self = owner;
    SceneJob *job = data;

    show_scene(self, error ? NULL : g_steal_pointer(&job->scene));
    if (error)
        show_message(self, "Cannot Recompute the Attention", error->message);
    else
        on_moved(self); /* as it may have, meanwhile */
}

static void free_scene(void *data)
{
    SceneJob *job = data;

    g_clear_pointer(&job->scene, husk_scene_unref);
    g_clear_pointer(&job->last, husk_scene_unref);
    g_free(job);
}

static void start_scene(HuskAttentionPane *self)
{
    static const HuskJobType type = {compute_scene, finish_scene, free_scene, .patience_ms = 4};
    const HuskState *state = husk_pane_state(self);
    SceneJob *job = g_new0(SceneJob, 1);

    self->request.choice.lanes = state->cursor->lanes;
    self->request.visible = husk_heatmap_get_visible_cells(self->heatmap);
    job->request = self->request;
    job->last = self->scene ? husk_scene_ref(self->scene) : NULL;
    husk_worker_start(&self->scene_worker, state->pool, &type, self, job);
}

static void follow_view(gpointer data)
{
    HuskAttentionPane *self = data;
    HuskCellRange visible = husk_heatmap_get_visible_cells(self->heatmap);

    self->move_idle = 0;

    /* A drag that cancelled each job would show nothing new until it stopped. */
    if (self->scene && self->scene->map && !husk_scene_shows(self->scene, visible) &&
        !husk_worker_is_busy(&self->scene_worker))
        start_scene(self);
}

static void on_moved(HuskAttentionPane *self)
{
    if (!self->move_idle)
        self->move_idle = g_timeout_add_once(0, follow_view, self);
}

static void on_slow_scene(gpointer data)
{
    HuskAttentionPane *self = data;

    self->spinner_timer = 0;
    turn_to(self, self->spinner);
}

static void change_scene(HuskAttentionPane *self)
{
    if (!self->spinner_timer)
        self->spinner_timer = g_timeout_add_once(SPINNER_DELAY_MS, on_slow_scene, self);
    start_scene(self);
}

static void stop(HuskAttentionPane *self)
{
    husk_worker_cancel(&self->scene_worker);
    husk_worker_cancel(&self->cell_worker);
    g_clear_handle_id(&self->spinner_timer, g_source_remove);
    g_clear_handle_id(&self->move_idle, g_source_remove);
}

static void husk_attention_pane_update(HuskPane *pane, HuskState *state, HuskChanges changes)
{
    HuskAttentionPane *self = HUSK_ATTENTION_PANE(pane);
    HuskId kernel = state->event.id ? husk_attention_kernel(state->trace, state->event.id) : 0;
    bool is_new = kernel != self->request.kernel;

    /* A style's colours are in the labels' markup. */
    if ((is_new && !kernel) || (changes & (HUSK_CHANGED_TRACE | HUSK_CHANGED_STYLE))) {
        stop(self);
        show_scene(self, NULL);
    }
    self->request.kernel = kernel;
    gtk_widget_set_visible(GTK_WIDGET(self), kernel != 0);
    if (kernel && (is_new || (changes & (HUSK_CHANGED_LANES | HUSK_CHANGED_STYLE))))
        change_scene(self);
}

/* ---- Actions ---- */

static void choose_map(HuskAttentionPane *self, unsigned number)
{
    self->request.kind = number % HUSK_N_MAPS;
    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(self->actions, "map")),
                              g_variant_new_int32(self->request.kind));
    if (self->request.kernel)
        change_scene(self);
}

/* Without a @number, it is the next one. */
static void change_map(GSimpleAction *action, GVariant *number, gpointer data)
{
    HuskAttentionPane *self = data;

    choose_map(self, number ? (unsigned)g_variant_get_int32(number) : self->request.kind + 1);
}

static void show_line(GSimpleAction *action, GVariant *frame, gpointer self)
{
    husk_pane_state(self)->aside = g_variant_get_int64(frame);
    husk_pane_state(self)->aside_line = 0;
    husk_session_changed(husk_pane_session(self), HUSK_CHANGED_ASIDE);
}

static gboolean husk_attention_pane_grab_focus(GtkWidget *widget)
{
    HuskAttentionPane *self = HUSK_ATTENTION_PANE(widget);
    GtkWidget *page = gtk_stack_get_visible_child(self->pages);

    return gtk_widget_grab_focus(page == self->picture ? GTK_WIDGET(self->heatmap) : page);
}

static void husk_attention_pane_dispose(GObject *object)
{
    G_OBJECT_CLASS(husk_attention_pane_parent_class)->dispose(object);
    stop(HUSK_ATTENTION_PANE(object));
}

static void husk_attention_pane_finalize(GObject *object)
{
    HuskAttentionPane *self = HUSK_ATTENTION_PANE(object);

    g_clear_pointer(&self->scene, husk_scene_unref);
    g_object_unref(self->actions);
    G_OBJECT_CLASS(husk_attention_pane_parent_class)->finalize(object);
}

static void husk_attention_pane_class_init(HuskAttentionPaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = husk_attention_pane_dispose;
    G_OBJECT_CLASS(class)->finalize = husk_attention_pane_finalize;
    HUSK_PANE_CLASS(class)->update = husk_attention_pane_update;
    HUSK_PANE_CLASS(class)->interests =
        HUSK_CHANGED_CURSOR | HUSK_CHANGED_LANES | HUSK_CHANGED_STYLE;
    widget_class->grab_focus = husk_attention_pane_grab_focus;
    g_type_ensure(HUSK_TYPE_HEATMAP);
    g_type_ensure(HUSK_TYPE_LEGEND);
    g_type_ensure(HUSK_TYPE_SELECTOR_LIST);
    g_type_ensure(HUSK_TYPE_STEP_LIST);
    gtk_widget_class_set_template_from_resource(widget_class, HUSK_RESOURCES "attention-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, selectors);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, pages);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, picture);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, heatmap);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, legend);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, origin);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, sample);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, caption);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, message);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, spinner);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, pick);
    gtk_widget_class_bind_template_child(widget_class, HuskAttentionPane, steps);
    gtk_widget_class_bind_template_callback(widget_class, start_cell);
    gtk_widget_class_bind_template_callback(widget_class, on_moved);
    gtk_widget_class_bind_template_callback(widget_class, on_chosen);
}

static void husk_attention_pane_init(HuskAttentionPane *self)
{
    static const GActionEntry actions[] = {
        {.name = "map", .activate = change_map, .parameter_type = "i", .state = "0"},
        {.name = "next-map", .activate = change_map},
        {.name = "show-line", .activate = show_line, .parameter_type = "x"},
    };

    self->actions = G_ACTION_MAP(g_simple_action_group_new());
    g_action_map_add_action_entries(self->actions, actions, G_N_ELEMENTS(actions), self);
    choose_map(self, HUSK_MAP_PROBABILITIES);
    gtk_widget_init_template(GTK_WIDGET(self));
    husk_selector_list_add_actions(self->selectors, self->actions);
    husk_heatmap_add_actions(self->heatmap, self->actions);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "attention", G_ACTION_GROUP(self->actions));
}
