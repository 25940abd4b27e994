#include "recorder/read/lanes.h"

#include "recorder/read/scan.h"

void husk_lanes_init(HuskLanes *lanes, int64_t index)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lanes->index); i++)
        lanes->index[i] = index;
}

static HuskLaneLevel describe_level(HuskTrace *trace, int level, HuskId transform)
{
    HuskTransformDetails details;

    husk_event_transform(trace, transform, &details);
    return (HuskLaneLevel){level, -1, transform, details.first_lane, MAX(details.batch_size, 0)};
}

static bool is_vmap(const HuskEvent *event)
{
    return event->kind == HUSK_EVENT_TRANSFORM && g_strcmp0(event->transform, "vmap") == 0;
}

static GArray *list_levels(const HuskLaneLevel *by_level)
{
    GArray *levels = g_array_new(FALSE, FALSE, sizeof(HuskLaneLevel));

    for (int level = 1; level <= HUSK_TRACE_MAX_LEVELS; level++) {
        if (by_level[level].level)
            g_array_append_val(levels, by_level[level]);
    }
    return levels;
}

GArray *husk_lane_levels_at(HuskTrace *trace, HuskId event)
{
    HuskLaneLevel by_level[HUSK_TRACE_MAX_LEVELS + 1] = {0};
    g_autoptr(GArray) path = husk_event_path(trace, event);

    for (guint i = 0; i < path->len; i++) {
        const HuskEvent *outer = &g_array_index(path, HuskEvent, i);

        if (is_vmap(outer))
            by_level[outer->level] = describe_level(trace, outer->level, outer->id);
    }
    return list_levels(by_level);
}

/* Fills in @by_level. Returns whether the tensor was made inside a batching rule, where that
 * level's batch is an ordinary axis, and not a lane. */
static bool find_levels(HuskTrace *trace, const HuskOnion *onion, HuskLaneLevel *by_level)
{
    g_autoptr(GArray) path = husk_event_path(trace, onion->rings[0].made_by);
    bool in_rule = false;

    for (guint i = 0; i + 1 < path->len; i++) {
        const HuskEvent *event = &g_array_index(path, HuskEvent, i);

        /* A transform's results are made inside its event, but by then its level is gone. */
        if (is_vmap(event) && !g_str_equal(event[1].name, "unwrap"))
            by_level[event->level] = describe_level(trace, event->level, event->id);
        if (husk_event_is_batching(event)) {
            by_level[event->level].level = 0;
            in_rule = true;
        }
    }
    for (int r = 0; r < onion->n_rings; r++) {
        const HuskRing *ring = &onion->rings[r];

        if (ring->batch_dim >= 0) {
            int64_t size = ring[1].axes[ring->batch_dim].size;

            by_level[ring->level] = describe_level(trace, ring->level, ring->owner);
            if (size != HUSK_UNKNOWN_SIZE)
                by_level[ring->level].size = size;
            by_level[ring->level].ring = r;
        }
    }
    return in_rule;
}

GArray *husk_lane_levels(HuskTrace *trace, const HuskOnion *onion)
{
    HuskLaneLevel by_level[HUSK_TRACE_MAX_LEVELS + 1] = {0};

    find_levels(trace, onion, by_level);
    return list_levels(by_level);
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
        g_string_printf(message, "there is no lane '%s': no vmap level applies here", text);
    else
        g_string_printf(message, "there is no lane '%s': a lane here has %u %s", text, levels->len,
                        levels->len == 1 ? "index" : "indices, outermost level first");
    for (guint i = 0; i < levels->len; i++) {
        g_string_append(message, i ? ", " : "; ");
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

/* Extends @levels to @count with the vmap levels that ever ran inside them, if there are enough. */
static void add_inner_levels(HuskTrace *trace, GArray *levels, guint count)
{
    guint n_own = levels->len;
    int innermost = n_own ? g_array_index(levels, HuskLaneLevel, n_own - 1).level : 0;
    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT level, max(first_lane + batch_size) FROM transforms"
                                      " WHERE level > ? AND level <= ? AND batch_size >= 0"
                                      " GROUP BY level ORDER BY level",
                                      innermost, HUSK_TRACE_MAX_LEVELS);

    while (levels->len < count && husk_rows_next(&rows)) {
        HuskLaneLevel inner = {.level = (int)husk_rows_integer(&rows, 0),
                               .size = MAX(husk_rows_integer(&rows, 1), 0),
                               .ring = -1};
        g_array_append_val(levels, inner);
    }
    if (levels->len < count)
        g_array_set_size(levels, n_own);
}

bool husk_lanes_parse_for(HuskTrace *trace, const HuskOnion *onion, HuskLanes *lanes,
                          const char *text, GError **error)
{
    HuskLaneLevel by_level[HUSK_TRACE_MAX_LEVELS + 1] = {0};
    bool in_rule = find_levels(trace, onion, by_level);
    g_autoptr(GArray) levels = list_levels(by_level);
    g_auto(GStrv) indices = g_strsplit(text, ",", -1);

    if (g_strv_length(indices) > levels->len && in_rule) {
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                    "there is no lane '%s': a batching rule made this tensor on its way, and no "
                    "call has it as an operand",
                    text);
        return false;
    }
    if (g_strv_length(indices) > levels->len)
        add_inner_levels(trace, levels, g_strv_length(indices));
    return husk_lanes_parse(lanes, text, levels, error);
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
