#include "recorder/read/place.h"

#include "recorder/read/provenance.h"
#include "recorder/read/statistics.h"

enum {
    DIGITS = 4,
    MAX_ALIASES = 4096,
};

/* ---- Picking ---- */

static bool refuse(GError **error, const HuskValues *values)
{
    g_autoptr(GString) shape = g_string_new(NULL);

    for (int i = 0; i < values->ndim; i++)
        g_string_append_printf(shape, "%s%" G_GINT64_FORMAT, i ? ", " : "", values->shape[i]);
    g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                "there is no such element: the value has the shape [%s], and needs an index for "
                "each axis",
                shape->str);
    return false;
}

bool husk_place_pick(HuskPlace *place, HuskTrace *trace, const HuskOnion *onion, int peel,
                     const HuskLanes *lanes, const int64_t *index, int n_indices, GError **error)
{
    g_autoptr(HuskValues) values = husk_values_read(trace, onion, peel, lanes, error);

    if (!values)
        return false;
    if (n_indices != values->ndim)
        return refuse(error, values);
    for (int i = 0; i < n_indices; i++) {
        if (index[i] < 0 || index[i] >= values->shape[i])
            return refuse(error, values);
    }

    g_autoptr(GArray) levels = husk_lane_levels(trace, onion);
    *place = (HuskPlace){.tensor = onion->rings[peel].tensor};
    for (guint i = 0; i < levels->len; i++) {
        const HuskLaneLevel *level = &g_array_index(levels, HuskLaneLevel, i);
        int64_t lane = lanes ? lanes->index[level->level] : HUSK_ALL_LANES;

        if (level->ring >= peel) {
            const HuskRing *ring = &onion->rings[level->ring];

            place->at[ring[1].axes[ring->batch_dim].physical] =
                lane == HUSK_ALL_LANES ? *index++ : lane - level->first;
        }
    }
    for (int i = 0; i < onion->rings[peel].ndim; i++)
        place->at[onion->rings[peel].axes[i].physical] = index[i];
    return true;
}

bool husk_place_is_single(const HuskOnion *onion, const HuskPlace *place)
{
    for (int i = 0; i < husk_onion_core(onion)->ndim; i++) {
        if (place->at[i] < 0)
            return false;
    }
    return true;
}

/* ---- Aliases ---- */

/* Frees each axis of @found on which the element @probe of @onion lies elsewhere. */
static bool widen(const HuskOnion *onion, const int64_t *probe, const HuskOnion *other,
                  HuskPlace *found)
{
    int64_t there[HUSK_TRACE_MAX_DIMS];

    if (!husk_element_alias(onion, probe, other, there))
        return false;
    for (int i = 0; i < husk_onion_core(other)->ndim; i++)
        found->at[i] = there[i] == found->at[i] ? there[i] : HUSK_ANYWHERE;
    return true;
}

/* A slice is probed at its first element, and then along each free axis in turn to its last. */
bool husk_place_in_alias(const HuskOnion *onion, const HuskPlace *place, const HuskOnion *other,
                         HuskPlace *found)
{
    const HuskRing *core = husk_onion_core(onion);
    int64_t probe[HUSK_TRACE_MAX_DIMS] = {0};

    for (int i = 0; i < core->ndim; i++)
        probe[i] = MAX(place->at[i], 0);
    found->tensor = other->rings->tensor;

    bool is_inside = husk_element_alias(onion, probe, other, found->at);
    for (int i = 0; i < core->ndim && is_inside; i++) {
        if (place->at[i] >= 0 || core->axes[i].size < 2)
            continue;
        probe[i] = 1;
        is_inside = widen(onion, probe, other, found);
        probe[i] = core->axes[i].size - 1;
        is_inside = is_inside && widen(onion, probe, other, found);
    }
    return is_inside;
}

/* All of @other, but for the axes that it has in common with @onion. */
static HuskPlace along_common_axes(const HuskOnion *onion, const HuskPlace *place,
                                   const HuskOnion *other)
{
    const HuskRing *from = husk_onion_core(onion), *to = husk_onion_core(other);
    HuskPlace found = {.tensor = other->rings->tensor};

    for (int j = 0; j < to->ndim; j++) {
        found.at[j] = to->axes[j].size == 1 ? 0 : HUSK_ANYWHERE;
        for (int i = 0; i < from->ndim && onion->strides && other->strides; i++) {
            if (onion->strides[i] == other->strides[j] && from->axes[i].size == to->axes[j].size)
                found.at[j] = place->at[i];
        }
    }
    return found;
}

/* The tensor on the same storage that the core of @onion got its contents from. */
static HuskOnion *earlier_alias(HuskTrace *trace, const HuskOnion *onion)
{
    const HuskRing *core = husk_onion_core(onion);
    g_autoptr(HuskOnion) returned = husk_output_around(trace, core->made_by, core->tensor);
    HuskId alias =
        husk_event_operand(trace, core->made_by, returned ? HUSK_ROLE_IN : HUSK_ROLE_OUT, 0);
    g_autoptr(HuskOnion) earlier = alias ? husk_onion_read(trace, alias, NULL) : NULL;

    return earlier && husk_onion_core(earlier)->tensor < core->tensor ? g_steal_pointer(&earlier)
                                                                      : NULL;
}

/* A tensor is linked to its last write only, but others may have come since it was last seen. Each
 * lies on the way back from the next. */
HuskPlace husk_place_before_write(HuskTrace *trace, const HuskOnion *onion, const HuskPlace *place)
{
    const HuskRing *core = husk_onion_core(onion);
    HuskId previous = core->made_by ? husk_provenance_previous(trace, core->tensor) : 0;
    g_autoptr(HuskOnion) alias = previous ? earlier_alias(trace, onion) : NULL;
    HuskPlace found;

    for (int i = 0; alias && husk_onion_core(alias)->tensor > previous; i++) {
        if (i == MAX_ALIASES)
            return (HuskPlace){0};
        if (husk_place_in_alias(onion, place, alias, &found))
            return found;
        if (!husk_place_is_single(onion, place))
            return along_common_axes(onion, place, alias);

        g_autoptr(HuskOnion) later = alias;
        alias = earlier_alias(trace, later);
    }
    found = *place;
    found.tensor = previous;
    return found;
}

/* ---- In words ---- */

void husk_place_choose_lanes(HuskTrace *trace, const HuskOnion *onion, const HuskPlace *place,
                             HuskLanes *lanes)
{
    for (const HuskRing *ring = onion->rings; ring->wrapper; ring++) {
        int64_t at = ring->batch_dim < 0 ? -1 : place->at[ring[1].axes[ring->batch_dim].physical];
        HuskTransformDetails vmap;

        if (at >= 0) {
            husk_event_transform(trace, ring->owner, &vmap);
            lanes->index[ring->level] = vmap.first_lane + at;
        }
    }
}

static void add_index(HuskText *text, int count, int level, int64_t index)
{
    HuskStyle style = level ? HUSK_STYLE_BATCH_AXIS : HUSK_STYLE_PLAIN;

    husk_text_plain(text, "%s", count ? ", " : "[");
    if (index < 0)
        husk_text_add(text, style, level, ":");
    else
        husk_text_add(text, style, level, "%" G_GINT64_FORMAT, index);
}

static void add_indices(HuskText *text, HuskTrace *trace, const HuskOnion *onion,
                        const HuskPlace *place)
{
    HuskLanes lanes;
    int count = 0;

    husk_lanes_init(&lanes, HUSK_ALL_LANES);
    husk_place_choose_lanes(trace, onion, place, &lanes);
    for (int r = onion->n_rings - 2; r >= 0; r--) {
        if (onion->rings[r].batch_dim >= 0)
            add_index(text, count++, onion->rings[r].level, lanes.index[onion->rings[r].level]);
    }
    for (int i = 0; i < onion->rings->ndim; i++)
        add_index(text, count++, 0, place->at[onion->rings->axes[i].physical]);
    husk_text_plain(text, "%s", count ? "]" : "");
}

static void add_summary(HuskText *text, const HuskStatistics *statistics)
{
    int64_t infs = statistics->positive_infs + statistics->negative_infs;
    char min[HUSK_NUMBER_TEXT_SIZE], max[HUSK_NUMBER_TEXT_SIZE];

    if (statistics->finite)
        husk_text_plain(text, ": %s to %s", husk_format_real(statistics->min, DIGITS, min),
                        husk_format_real(statistics->max, DIGITS, max));
    if (statistics->nans)
        husk_text_add(text, HUSK_STYLE_ALERT, 0, "  %" G_GINT64_FORMAT " NaN", statistics->nans);
    if (infs)
        husk_text_add(text, HUSK_STYLE_ALERT, 0, "  %" G_GINT64_FORMAT " Inf", infs);
}

bool husk_describe_place(HuskText *text, HuskTrace *trace, const HuskOnion *onion,
                         const HuskPlace *place)
{
    g_autofree char *name = husk_provenance_name(trace, onion->rings->tensor);
    g_auto(HuskPatch) patch = {0};
    char digits[HUSK_ELEMENT_TEXT_SIZE];
    HuskStatistics statistics;
    HuskSpot spot;

    if (name)
        husk_text_plain(text, "%s", name);
    else
        husk_text_plain(text, "#%" G_GINT64_FORMAT, onion->rings->tensor);
    add_indices(text, trace, onion, place);
    husk_spot_from_core(onion, place->at, &spot);
    husk_patch_read(trace, onion, &spot, &patch);
    if (!patch.values || patch.values->count == 0) {
        husk_text_dim(text, "  %s", patch.values ? "no elements" : "values not in the trace");
        return onion->stored.nans > 0 || onion->stored.infs > 0;
    }

    husk_values_statistics(patch.values, &statistics);
    bool is_spoiled = statistics.finite < patch.values->count;
    if (patch.values->count > 1) {
        add_summary(text, &statistics);
    } else {
        husk_text_plain(text, " = ");
        husk_text_add(text, is_spoiled ? HUSK_STYLE_ALERT : HUSK_STYLE_PLAIN, 0, "%s",
                      husk_values_format(patch.values, 0, HUSK_EXACT_DIGITS, digits));
    }
    return is_spoiled;
}
