#include "gui/attention/scene.h"

#include "gui/widgets/number.h"

#include <math.h>

/* About as many as the heatmap has pixels. */
#define MOST_CELLS_A_SIDE 512
#define CLIP_AT_MEANS 5

/* In HuskChoice.index, the batch and the head keep their places whatever lies in front of them. */
#define BATCH_NUMBER (HUSK_TRACE_MAX_DIMS - 2)

static HuskSelection select_on(const HuskFusedCall *call, int axis, const HuskChoice *choice)
{
    static const char *const names[] = {"batch", "head"};
    const HuskHeadAxis *along = &call->axes[axis];
    int own = axis - call->n_lane_axes;
    HuskSelection selection = {
        .level = along->level,
        .number = own < 0 ? axis : BATCH_NUMBER + own,
        .name = own < 0 ? NULL : names[own],
        .axis = axis,
        .first = along->first,
        .size = along->size,
        .one_at_a_time = true,
    };
    int64_t wanted =
        along->level ? choice->lanes.index[along->level] : choice->index[selection.number];

    selection.chosen = CLAMP(wanted, along->first, along->first + MAX(along->size, 1) - 1);
    return selection;
}

static bool choose_head(HuskTrace *trace, const HuskSceneRequest *request, const HuskScene *last,
                        HuskScene *scene, GError **error)
{
    bool is_same_call = last && last->head->call->kernel == request->kernel;
    g_autoptr(HuskFusedCall) call = is_same_call
                                        ? husk_fused_call_ref(last->head->call)
                                        : husk_fused_call_read(trace, request->kernel, error);
    int64_t index[HUSK_TRACE_MAX_DIMS] = {0};

    if (!call)
        return false;
    for (int axis = 0; axis < call->n_lane_axes + 2; axis++) {
        HuskSelection selection = select_on(call, axis, &request->choice);

        index[axis] = selection.chosen - selection.first;
        if (selection.level || selection.size > 1)
            g_array_append_val(scene->selections, selection);
    }
    if (is_same_call && memcmp(index, last->head->index, sizeof index) == 0)
        scene->head = husk_head_ref(last->head);
    else
        scene->head = husk_head_read(trace, call, index, error);
    return scene->head != NULL;
}

/* A causal head's first queries give a key nearly all, which would set a scale by RMS. */
static HuskScale scale_for_probabilities(const HuskBatch *batch)
{
    const double *cells = batch->values->data;
    int64_t n_positive = 0;

    for (int64_t i = 0; i < batch->values->count; i++)
        n_positive += cells[i] > 0 && isfinite(cells[i]);

    double mean = batch->statistics.mean * (double)batch->statistics.finite / (double)n_positive;
    double high = fmin(batch->statistics.max, CLIP_AT_MEANS * mean);

    return (HuskScale){.high = high > 0 ? high : 1};
}

static HuskScale scale_for(HuskMapKind kind, const HuskBatch *batch)
{
    if (kind == HUSK_MAP_MASK)
        return husk_scale_for_integers(0, 1);
    if (kind == HUSK_MAP_BLOCKS)
        return husk_scale_for_integers(HUSK_EMPTY_BLOCK, HUSK_FULL_BLOCK);
    return kind == HUSK_MAP_PROBABILITIES ? scale_for_probabilities(batch) : batch->scales[0];
}

static HuskSample sample(int64_t first, int64_t end)
{
    return husk_sample_range(first, end, MOST_CELLS_A_SIDE);
}

static bool is_same_sample(HuskSample a, HuskSample b)
{
    return a.first == b.first && a.step == b.step && a.count == b.count;
}

bool husk_scene_shows(const HuskScene *scene, HuskCellRange visible)
{
    return is_same_sample(scene->map->queries, sample(visible.first_row, visible.end_row)) &&
           is_same_sample(scene->map->keys, sample(visible.first_column, visible.end_column));
}

static bool draw_up(HuskScene *scene, HuskCellRange range, GCancellable *cancellable,
                    GError **error)
{
    scene->map = husk_map_compute(scene->head, scene->kind, sample(range.first_row, range.end_row),
                                  sample(range.first_column, range.end_column), cancellable, error);
    if (!scene->map)
        return false;

    g_autoptr(HuskBatch) batch = husk_batch_of_matrix(scene->map->values);
    HuskChoice choice = {.scale_locked = true, .scale = scale_for(scene->kind, batch)};

    scene->slice = husk_slice_new(batch, &choice, cancellable);
    return !g_cancellable_set_error_if_cancelled(cancellable, error);
}

HuskScene *husk_scene_new(HuskTrace *trace, const HuskSceneRequest *request, HuskScene *last,
                          GCancellable *cancellable, GError **error)
{
    g_autoptr(HuskScene) scene = g_atomic_rc_box_new0(HuskScene);

    scene->kind = request->kind;
    scene->selections = g_array_new(FALSE, FALSE, sizeof(HuskSelection));
    if (!choose_head(trace, request, last, scene, error))
        return NULL;

    const HuskFusedCall *call = scene->head->call;
    scene->whole = (HuskGrid){
        .type = call->type, .axes = {{call->n_queries, 0}, {call->n_keys, 0}}, .tile_rank = 2};
    husk_grid_arrange(&scene->whole);
    if (scene->head->absent[scene->kind])
        return g_steal_pointer(&scene);

    bool keeps_view = last && last->map && last->whole.rows == call->n_queries &&
                      last->whole.columns == call->n_keys;
    HuskCellRange range =
        keeps_view ? request->visible : (HuskCellRange){0, call->n_queries, 0, call->n_keys};

    if (keeps_view && last->head == scene->head && last->kind == scene->kind &&
        husk_scene_shows(last, range))
        return husk_scene_ref(last);
    return draw_up(scene, range, cancellable, error) ? g_steal_pointer(&scene) : NULL;
}

HuskScene *husk_scene_ref(HuskScene *scene)
{
    return g_atomic_rc_box_acquire(scene);
}

static void clear_scene(void *data)
{
    HuskScene *scene = data;

    g_clear_pointer(&scene->slice, husk_slice_free);
    g_clear_pointer(&scene->map, husk_map_free);
    g_clear_pointer(&scene->head, husk_head_unref);
    g_array_unref(scene->selections);
}

void husk_scene_unref(HuskScene *scene)
{
    g_atomic_rc_box_release_full(scene, clear_scene);
}

HuskHeatmapContent husk_scene_content(const HuskScene *scene)
{
    const HuskFusedCall *call = scene->head->call;
    const HuskMap *map = scene->map;

    return (HuskHeatmapContent){
        .grid = &scene->whole,
        .patch = {&scene->slice->grid, map->queries.first, map->keys.first, map->queries.step,
                  map->keys.step},
        .raster = scene->slice->raster,
        .scale = scene->slice->scale,
        .block_rows = MIN(call->query_block, call->n_queries),
        .block_columns = MIN(call->key_block, call->n_keys),
    };
}

void husk_scene_describe_map(HuskText *text, const HuskScene *scene)
{
    static const char *const meanings[HUSK_N_MAPS] = {
        [HUSK_MAP_SCORES] = "Queries down, keys across: their scaled products.",
        [HUSK_MAP_MODIFIED] = "After score_mod, also where the mask hides them.",
        [HUSK_MAP_MASK] = "1 where the query sees the key.",
        [HUSK_MAP_PROBABILITIES] = "Queries down, keys across. 0 where masked.",
        [HUSK_MAP_BLOCKS] = "0 is skipped, 1 asks mask_mod, 2 is all visible.",
    };
    const HuskMap *map = scene->map;

    if (map->failure)
        husk_text_add(text, HUSK_STYLE_ALERT, 0, "NaN marks %s failure%s of %s",
                      husk_number_count(map->n_failed).text, map->n_failed == 1 ? "" : "s",
                      map->failure);
    else
        husk_text_plain(text, "%s", meanings[scene->kind]);
}

void husk_scene_describe_sample(HuskText *text, const HuskScene *scene)
{
    int64_t query_step = scene->map->queries.step;
    int64_t key_step = scene->map->keys.step;

    if (query_step == 1 && key_step == 1) {
        husk_text_plain(text, "Every cell in view.");
        return;
    }
    husk_text_plain(text, "A sample: ");
    if (query_step > 1)
        husk_text_plain(text, "1 query in %s%s", husk_number_count(query_step).text,
                        key_step > 1 ? ", " : "");
    if (key_step > 1)
        husk_text_plain(text, "1 key in %s", husk_number_count(key_step).text);
    husk_text_plain(text, ". Zoom in to see all.");
}
