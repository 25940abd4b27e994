#include "gui/tensor/batch.h"

#include "gui/widgets/number.h"
#include "recorder/read/provenance.h"

#include <math.h>

int husk_subject_ring(const HuskOnion *onion, int top_level)
{
    int ring = 0;

    while (onion->rings[ring].wrapper && onion->rings[ring].level > top_level)
        ring++;
    return ring;
}

int husk_subject_level(const HuskRing *ring)
{
    return ring->wrapper ? ring->level : HUSK_PLAIN_AUTOGRAD;
}

/* A derivative has the shape of its ring, and so the same batch axes. */
static HuskOnion *read_derivative(HuskTrace *trace, const HuskRing *ring, HuskBatch *batch,
                                  GError **error)
{
    bool is_tangent = husk_provenance_derivative(trace, ring) == HUSK_DERIVATIVE_TANGENT;
    HuskId tensor =
        is_tangent ? husk_provenance_tangent(trace, ring) : husk_provenance_gradient(trace, ring);

    if (!tensor) {
        batch->absence = is_tangent ? "No Tangent" : "No Gradient";
        batch->reason = g_strdup(is_tangent ? "The trace holds no tangent for it at this level."
                                            : "The trace holds no gradient that reached it at "
                                              "this level.");
        return NULL;
    }

    HuskOnion *onion = husk_onion_read(trace, tensor, error);
    int levels[HUSK_TRACE_MAX_DIMS] = {0};

    if (onion && onion->rings[0].ndim == ring->ndim) {
        for (int i = 0; i < ring->ndim; i++)
            if (onion->rings[0].axes[i].size == ring->axes[i].size)
                levels[onion->rings[0].axes[i].physical] = ring->axes[i].level;
        husk_onion_mark_axes(onion, levels);
    }
    return onion;
}

static void explain_absence(HuskBatch *batch, const HuskOnion *onion, const char *why)
{
    const HuskStoredStatistics *stored = &onion->stored;
    GString *reason = g_string_new(why);

    reason->str[0] = g_ascii_toupper(reason->str[0]);
    g_string_append_c(reason, '.');
    if (stored->known) {
        g_string_append(reason, "\n\nOver all lanes: ");
        if (stored->has_range)
            g_string_append_printf(
                reason, "%smin %s, max %s, ", stored->of_magnitudes ? "magnitude " : "",
                husk_number_fit(stored->min, 8).text, husk_number_fit(stored->max, 8).text);
        g_string_append_printf(reason, "%s NaN, %s Inf", husk_number_count(stored->nans).text,
                               husk_number_count(stored->infs).text);
    }
    batch->absence = "Values Not in the Trace";
    batch->reason = g_string_free(reason, FALSE);
}

static int axis_of_level(const HuskValues *values, int level)
{
    for (int axis = 0; axis < values->ndim; axis++)
        if (values->level[axis] == level)
            return axis;
    return -1;
}

static void assign_roles(HuskBatch *batch, int top_level)
{
    const HuskValues *values = batch->values;
    int drawn = 0;

    for (int axis = values->ndim - 1; axis >= 0; axis--) {
        int level = values->level[axis];
        bool is_batch = level && axis_of_level(values, level) == axis;

        if (is_batch && level <= top_level)
            batch->roles[axis] = HUSK_AXIS_LANE;
        else if (drawn++ < 2)
            batch->roles[axis] = HUSK_AXIS_DRAWN;
        else
            batch->roles[axis] = is_batch ? HUSK_AXIS_PEELED : HUSK_AXIS_INDEXED;
    }
}

/* What is known of the levels that are live at the event, before looking at the tensor's axes. */
static void note_live_levels(HuskTrace *trace, const HuskSubject *subject, HuskBatchLevel *by_level)
{
    g_autoptr(GArray) path = husk_event_path(trace, subject->event);
    HuskTransformDetails details;

    for (guint i = 0; i + 1 < path->len; i++) {
        const HuskEvent *event = &g_array_index(path, HuskEvent, i);
        HuskEventKind inner = event[1].kind;
        bool at_edge =
            i + 2 == path->len && (inner == HUSK_EVENT_WRAP || inner == HUSK_EVENT_UNWRAP);
        HuskBatchLevel *level = &by_level[event->level];

        if (husk_event_transform(trace, event->id, &details) && details.batch_size >= 0)
            *level =
                (HuskBatchLevel){event->level, details.batch_size, -1,
                                 at_edge ? "not batched on this side" : "same for every index"};
        else if (husk_event_did(event, "batched"))
            level->remark = "no axis of its own under the batching rule";
        else if (husk_event_did(event, "looped"))
            level->remark = "the loop takes one lane at a time";
    }
}

static void list_levels(HuskTrace *trace, const HuskSubject *subject, HuskBatch *batch)
{
    HuskBatchLevel by_level[HUSK_TRACE_MAX_LEVELS + 1] = {0};

    note_live_levels(trace, subject, by_level);
    for (int level = 1; level <= HUSK_TRACE_MAX_LEVELS; level++) {
        int axis = axis_of_level(batch->values, level);

        if (axis >= 0 && batch->roles[axis] == HUSK_AXIS_LANE)
            by_level[level] = (HuskBatchLevel){level, batch->values->shape[axis], axis, NULL};
        else if (axis >= 0)
            by_level[level] = (HuskBatchLevel){level, batch->values->shape[axis], -1,
                                               "peeled: every index is on show"};
        if (by_level[level].level)
            g_array_append_val(batch->levels, by_level[level]);
    }
}

HuskElementType husk_part_type(const HuskElementType *type, HuskPart part)
{
    HuskElementType copy = *type;

    if (type->category == HUSK_ELEMENT_COMPLEX && part != HUSK_PART_MAGNITUDE)
        copy.real = type->parts[part == HUSK_PART_IMAGINARY];
    return copy;
}

static HuskScale choose_scale(const HuskBatch *batch, HuskPart part)
{
    HuskElementType type = husk_part_type(batch->values->type, part);
    HuskStatistics statistics = batch->statistics;

    if (!husk_element_type_is_inexact(&type))
        return husk_scale_for_integers(statistics.min, statistics.max);
    if (type.real != batch->values->type->real) {
        HuskValues of_part = *batch->values;

        of_part.type = &type;
        husk_values_statistics(&of_part, &statistics);
    }

    HuskScale scale = husk_scale_for_floats(statistics.min, statistics.max, statistics.rms);
    if (type.category == HUSK_ELEMENT_COMPLEX && part == HUSK_PART_MAGNITUDE)
        return (HuskScale){.low = 0, .high = scale.high};
    return scale;
}

static void summarise(HuskBatch *batch)
{
    const HuskValues *values = batch->values;

    husk_values_statistics(values, &batch->statistics);
    for (HuskPart part = 0; part < HUSK_N_PARTS; part++)
        batch->scales[part] = choose_scale(batch, part);

    for (int axis = 0; axis < values->ndim && !husk_batch_is_finite(batch); axis++)
        if (batch->roles[axis] != HUSK_AXIS_DRAWN)
            batch->non_finite[axis] = husk_values_non_finite(values, axis);
}

static bool fill(HuskTrace *trace, const HuskSubject *subject, const HuskOnion *onion,
                 HuskBatch *batch, GError **error)
{
    const char *why_absent = husk_values_why_absent(trace, onion);

    if (why_absent) {
        explain_absence(batch, onion, why_absent);
        return true;
    }

    int peel = husk_subject_ring(onion, subject->top_level);

    batch->tensor = onion->rings[peel].tensor;
    batch->values = husk_values_read(trace, onion, peel, NULL, error);
    if (!batch->values)
        return false;
    if (batch->values->count == 0) {
        g_clear_pointer(&batch->values, husk_values_free);
        batch->absence = "No Elements";
        batch->reason = g_strdup("One of its axes has size 0.");
        return true;
    }
    assign_roles(batch, subject->top_level);
    list_levels(trace, subject, batch);
    summarise(batch);
    return true;
}

HuskBatch *husk_batch_read(HuskTrace *trace, const HuskSubject *subject, GError **error)
{
    g_autoptr(HuskBatch) batch = g_atomic_rc_box_new0(HuskBatch);
    g_autoptr(HuskOnion) primal = husk_onion_read_at(trace, subject->tensor, subject->event, error);
    g_autoptr(HuskOnion) derivative = NULL;

    batch->levels = g_array_new(FALSE, FALSE, sizeof(HuskBatchLevel));
    if (!primal)
        return NULL;
    if (subject->derivative_level) {
        const HuskRing *ring = &primal->rings[husk_subject_ring(primal, subject->derivative_level)];

        derivative = read_derivative(trace, ring, batch, error);
        if (!derivative)
            return batch->absence ? g_steal_pointer(&batch) : NULL;
    }
    return fill(trace, subject, derivative ? derivative : primal, batch, error)
               ? g_steal_pointer(&batch)
               : NULL;
}

HuskBatch *husk_batch_of_matrix(const HuskValues *matrix)
{
    HuskBatch *batch = g_atomic_rc_box_new0(HuskBatch);

    batch->levels = g_array_new(FALSE, FALSE, sizeof(HuskBatchLevel));
    batch->values = husk_values_copy(matrix);
    assign_roles(batch, HUSK_UNPEELED);
    summarise(batch);
    return batch;
}

HuskBatch *husk_batch_ref(HuskBatch *batch)
{
    return g_atomic_rc_box_acquire(batch);
}

static void clear_batch(void *data)
{
    HuskBatch *batch = data;

    for (int axis = 0; axis < HUSK_TRACE_MAX_DIMS; axis++)
        g_clear_pointer(&batch->non_finite[axis], g_byte_array_unref);
    husk_values_free(batch->values);
    g_array_unref(batch->levels);
    g_free(batch->reason);
}

void husk_batch_unref(HuskBatch *batch)
{
    g_atomic_rc_box_release_full(batch, clear_batch);
}

bool husk_batch_is_finite(const HuskBatch *batch)
{
    return !batch->values || batch->statistics.finite == batch->values->count;
}
