#include "recorder/read/lanes.h"

void husk_lanes_init(HuskLanes *lanes, int64_t index)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lanes->index); i++)
        lanes->index[i] = index;
}

static HuskLaneLevel describe_level(HuskTrace *trace, int level, HuskId transform)
{
    HuskTransformDetails details;

    husk_event_transform(trace, transform, &details);
    return (HuskLaneLevel){level, transform, details.first_lane, MAX(details.batch_size, 0), -1};
}

/* A transform's results are made inside its event, but by then its level is gone. */
static bool is_leaving(const GArray *path, guint transform)
{
    const HuskEvent *child =
        transform + 1 < path->len ? &g_array_index(path, HuskEvent, transform + 1) : NULL;

    return !child || (child->kind == HUSK_EVENT_UNWRAP && g_str_equal(child->name, "unwrap"));
}

GArray *husk_lane_levels(HuskTrace *trace, const HuskOnion *onion)
{
    HuskLaneLevel by_level[HUSK_TRACE_MAX_LEVELS + 1] = {0};
    g_autoptr(GArray) path = husk_event_path(trace, onion->rings[0].made_by);

    for (guint i = 0; i < path->len; i++) {
        const HuskEvent *event = &g_array_index(path, HuskEvent, i);

        if (event->kind == HUSK_EVENT_TRANSFORM && g_strcmp0(event->transform, "vmap") == 0 &&
            !is_leaving(path, i))
            by_level[event->level] = describe_level(trace, event->level, event->id);
    }
    for (int r = 0; r < onion->n_rings; r++) {
        const HuskRing *ring = &onion->rings[r];

        if (ring->batch_dim >= 0) {
            by_level[ring->level] = describe_level(trace, ring->level, ring->owner);
            by_level[ring->level].size = ring[1].axes[ring->batch_dim].size;
            by_level[ring->level].ring = r;
        }
    }

    GArray *levels = g_array_new(FALSE, FALSE, sizeof(HuskLaneLevel));
    for (int level = 1; level <= HUSK_TRACE_MAX_LEVELS; level++) {
        if (by_level[level].level)
            g_array_append_val(levels, by_level[level]);
    }
    return levels;
}

static void append_range(GString *out, const HuskLaneLevel *level)
{
    if (level->size == 0)
        g_string_append_printf(out, "vmap %d has no lanes", level->level);
    else
        g_string_append_printf(out, "vmap %d has lanes %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                               level->level, level->first, level->first + level->size - 1);
}

static void refuse_count(const char *text, const GArray *levels, GError **error)
{
    g_autoptr(GString) message = g_string_new(NULL);

    if (levels->len == 0)
        g_string_append(message, "this tensor was made outside any vmap, so it has no lanes");
    else
        g_string_printf(message, "this tensor's lanes have %u %s, not '%s'", levels->len,
                        levels->len == 1 ? "index" : "indices, outermost level first", text);
    for (guint i = 0; i < levels->len; i++) {
        g_string_append(message, i ? ", " : ": ");
        append_range(message, &g_array_index(levels, HuskLaneLevel, i));
    }
    g_set_error_literal(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE, message->str);
}

bool husk_lanes_parse(HuskLanes *lanes, const char *text, const GArray *levels, GError **error)
{
    g_auto(GStrv) indices = g_strsplit(text, ",", -1);
    HuskLanes parsed = *lanes;

    if (g_strv_length(indices) != levels->len) {
        refuse_count(text, levels, error);
        return false;
    }
    for (guint i = 0; i < levels->len; i++) {
        const HuskLaneLevel *level = &g_array_index(levels, HuskLaneLevel, i);

        if (level->size == 0 || !g_ascii_string_to_signed(g_strstrip(indices[i]), 10, level->first,
                                                          level->first + level->size - 1,
                                                          &parsed.index[level->level], NULL)) {
            g_autoptr(GString) range = g_string_new(NULL);

            append_range(range, level);
            g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                        "there is no lane '%s': %s", indices[i], range->str);
            return false;
        }
    }
    *lanes = parsed;
    return true;
}

void husk_lanes_clamp(HuskLanes *lanes, const GArray *levels)
{
    for (guint i = 0; i < levels->len; i++) {
        const HuskLaneLevel *level = &g_array_index(levels, HuskLaneLevel, i);
        int64_t *index = &lanes->index[level->level];

        if (level->size == 0)
            *index = HUSK_ALL_LANES;
        else if (*index != HUSK_ALL_LANES)
            *index = CLAMP(*index, level->first, level->first + level->size - 1);
    }
}
