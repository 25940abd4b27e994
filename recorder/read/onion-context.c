/*
 * A trace links a wrapper to what is inside it, never the other way. So the wrappers that were
 * already taken off an operand are found among the operands of the events around it.
 */
#include "recorder/read/onion.h"

#include "recorder/read/scan.h"

/* An op with more operands than this, such as a long `cat`, gets marks on the first ones only. */
#define MAX_OPERANDS_SEARCHED 64
#define MAX_EVENTS_CLIMBED (2 * HUSK_TRACE_MAX_LEVELS)

/* Returns the onions of the operands of the op that @id is part of, outermost event first. */
static GPtrArray *read_surroundings(HuskTrace *trace, HuskId id)
{
    GPtrArray *onions = g_ptr_array_new_with_free_func((GDestroyNotify)husk_onion_free);
    HuskEvent event;

    if (!husk_event_get(trace, id, &event))
        return onions;
    for (int i = 0; i < MAX_EVENTS_CLIMBED && husk_event_climb(trace, &event) &&
                    event.kind != HUSK_EVENT_TRANSFORM && event.kind != HUSK_EVENT_BACKWARD;
         i++) {
        /* Only a level that batches hides an axis. */
        if (event.kind == HUSK_EVENT_DISPATCH && g_strcmp0(event.action, "batched") != 0)
            continue;

        g_autoptr(GArray) operands = husk_event_operands(trace, event.id);
        for (guint j = 0; j < MIN(operands->len, MAX_OPERANDS_SEARCHED); j++) {
            HuskOnion *onion =
                husk_onion_read(trace, g_array_index(operands, HuskOperand, j).tensor, NULL);
            if (onion)
                g_ptr_array_insert(onions, 0, onion);
        }
    }
    return onions;
}

/* Valid until the next call. */
static const GPtrArray *get_surroundings(HuskTrace *trace, HuskId event)
{
    if (!trace->surroundings || trace->surrounded != event) {
        g_clear_pointer(&trace->surroundings, g_ptr_array_unref);
        trace->surroundings = read_surroundings(trace, event);
        trace->surrounded = event;
    }
    return trace->surroundings;
}

/* A rule moves a batch axis with views before it sends an op down. A view shows the same bytes, so
 * its batch axis is the one that steps through them in the same way. */
static bool is_same_axis(const HuskOnion *a, int a_axis, const HuskOnion *b, int b_axis)
{
    const HuskRing *a_core = husk_onion_core(a);
    const HuskRing *b_core = husk_onion_core(b);

    if (a_core->tensor == b_core->tensor)
        return a_axis == b_axis;
    return a->value && a->value == b->value && a->strides && b->strides && a->strides[a_axis] > 0 &&
           a->strides[a_axis] == b->strides[b_axis] && a_core->axes[a_axis].size > 1 &&
           a_core->axes[a_axis].size == b_core->axes[b_axis].size;
}

static void borrow_marks(HuskOnion *onion, const HuskOnion *other)
{
    int levels[HUSK_TRACE_MAX_DIMS] = {0};
    const HuskRing *marked = husk_onion_core(other);

    for (int axis = 0; axis < husk_onion_core(onion)->ndim; axis++) {
        for (int i = 0; i < marked->ndim; i++) {
            if (marked->axes[i].level && is_same_axis(onion, axis, other, i))
                levels[axis] = marked->axes[i].level;
        }
    }
    husk_onion_mark_axes(onion, levels);
}

HuskOnion *husk_onion_read_at(HuskTrace *trace, HuskId tensor, HuskId event, GError **error)
{
    HuskOnion *onion = husk_onion_read(trace, tensor, error);

    if (!onion || onion->rings[0].ndim == 0)
        return onion;

    const GPtrArray *surroundings = get_surroundings(trace, event);
    bool is_wrapped = false;
    for (guint i = 0; i < surroundings->len; i++) {
        if (husk_onion_find(surroundings->pdata[i], tensor) > 0) {
            is_wrapped = true;
            borrow_marks(onion, surroundings->pdata[i]);
        }
    }
    for (guint i = 0; !is_wrapped && i < surroundings->len; i++)
        borrow_marks(onion, surroundings->pdata[i]);
    return onion;
}

HuskId husk_onion_outermost(HuskTrace *trace, HuskId tensor, HuskId event)
{
    const GPtrArray *surroundings = get_surroundings(trace, event);

    for (guint i = 0; i < surroundings->len; i++) {
        const HuskOnion *onion = surroundings->pdata[i];

        if (husk_onion_find(onion, tensor) >= 0)
            return onion->rings[0].tensor;
    }
    return tensor;
}
