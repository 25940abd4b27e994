/*
 * A trace links a wrapper to what is inside it, never the other way. So the wrappers that were
 * already taken off an operand are found among the operands of the events around it.
 */
#include "recorder/read/onion.h"

#include "recorder/read/scan.h"

/* An op with more operands than this, such as a long `cat`, gets marks on the first ones only. */
#define MAX_OPERANDS_SEARCHED 64
#define MAX_EVENTS_CLIMBED (2 * HUSK_TRACE_MAX_LEVELS)

/* An event that an op went through on its way down. */
typedef struct {
    int batching_level;  /* 0 for a call */
    GPtrArray *operands; /* of HuskOnion */
} Stage;

static void free_stage(void *stage)
{
    g_ptr_array_unref(((Stage *)stage)->operands);
    g_free(stage);
}

static Stage *read_stage(HuskTrace *trace, const HuskEvent *event)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, event->id);
    Stage *stage = g_new(Stage, 1);

    stage->batching_level = husk_event_is_batching(event) ? event->level : 0;
    stage->operands = g_ptr_array_new_with_free_func((GDestroyNotify)husk_onion_free);
    for (guint i = 0; i < MIN(operands->len, MAX_OPERANDS_SEARCHED); i++) {
        HuskOnion *onion =
            husk_onion_read(trace, g_array_index(operands, HuskOperand, i).tensor, NULL);

        if (onion)
            g_ptr_array_add(stage->operands, onion);
    }
    return stage;
}

/* Returns the nearest call and all batching rules around @id, outermost first. They last until
 * another event's are asked for. */
static const GPtrArray *get_stages(HuskTrace *trace, HuskId id)
{
    HuskEvent event = {0};

    if (trace->stages && trace->stages_of == id)
        return trace->stages;
    g_clear_pointer(&trace->stages, g_ptr_array_unref);
    trace->stages = g_ptr_array_new_with_free_func(free_stage);
    trace->stages_of = id;

    bool has_call = husk_event_get(trace, id, &event) && event.kind == HUSK_EVENT_CALL;
    for (int i = 0;
         i < MAX_EVENTS_CLIMBED && husk_event_climb(trace, &event) && husk_event_is_op(&event);
         i++) {
        if (husk_event_is_batching(&event) || (event.kind == HUSK_EVENT_CALL && !has_call))
            g_ptr_array_insert(trace->stages, 0, read_stage(trace, &event));
        has_call |= event.kind == HUSK_EVENT_CALL;
    }
    return trace->stages;
}

static bool is_inside(const HuskOnion *onion, const HuskOnion *other)
{
    return husk_onion_find(other, onion->rings[0].tensor) >= 0;
}

static bool shares_bytes(const HuskOnion *onion, const HuskOnion *other)
{
    return onion->value && onion->value == other->value && onion->strides && other->strides;
}

/* The physical axis of @onion that is the batch of @level in @other, or -1. A rule moves a batch
 * axis with views, so it is the one that steps through the bytes in the same way. */
static int matching_axis(const HuskOnion *onion, const HuskOnion *other, int level)
{
    const HuskRing *core = husk_onion_core(onion);
    const HuskRing *outer = other->rings;

    if (outer->level != level || outer->batch_dim < 0)
        return -1;

    const HuskAxis *batch = &outer[1].axes[outer->batch_dim];
    if (core->tensor == husk_onion_core(other)->tensor)
        return batch->physical;

    int64_t stride = other->strides[batch->physical];
    for (int axis = 0; axis < core->ndim && stride > 0 && batch->size > 1; axis++) {
        if (onion->strides[axis] == stride && core->axes[axis].size == batch->size)
            return axis;
    }
    return -1;
}

/* Asks the operands of @stage that are @related to @onion where its batch axis is. One tensor can
 * be both batched and closed over; if they disagree, @axis is -1. Returns whether any was related.
 */
static bool agree_on_axis(const HuskOnion *onion, const Stage *stage,
                          bool (*related)(const HuskOnion *, const HuskOnion *), int *axis)
{
    bool asked = false;

    for (guint i = 0; i < stage->operands->len; i++) {
        const HuskOnion *other = stage->operands->pdata[i];

        if (related(onion, other)) {
            int answer = matching_axis(onion, other, stage->batching_level);

            *axis = asked && answer != *axis ? -1 : answer;
            asked = true;
        }
    }
    return asked;
}

HuskOnion *husk_onion_read_at(HuskTrace *trace, HuskId tensor, HuskId event, GError **error)
{
    HuskOnion *onion = husk_onion_read(trace, tensor, error);
    int levels[HUSK_TRACE_MAX_DIMS] = {0};

    if (!onion || onion->rings[0].ndim == 0)
        return onion;

    const GPtrArray *stages = get_stages(trace, event);
    for (guint i = 0; i < stages->len; i++) {
        const Stage *stage = stages->pdata[i];
        int axis = -1;

        if (stage->batching_level && !agree_on_axis(onion, stage, is_inside, &axis))
            agree_on_axis(onion, stage, shares_bytes, &axis);
        if (axis >= 0)
            levels[axis] = stage->batching_level;
    }
    husk_onion_mark_axes(onion, levels);
    return onion;
}

/* A custom function's code never sees the wrappers of the call around it. */
static guint innermost_call(const GPtrArray *stages)
{
    guint innermost = 0;

    for (guint i = 0; i < stages->len; i++) {
        if (!((const Stage *)stages->pdata[i])->batching_level)
            innermost = i;
    }
    return innermost;
}

HuskId husk_onion_outermost(HuskTrace *trace, HuskId tensor, HuskId event)
{
    HuskEvent user;

    if (husk_event_get(trace, event, &user) && user.kind == HUSK_EVENT_CALL)
        return tensor;

    const GPtrArray *stages = get_stages(trace, event);
    for (guint i = innermost_call(stages); i < stages->len; i++) {
        const GPtrArray *operands = ((const Stage *)stages->pdata[i])->operands;

        for (guint j = 0; j < operands->len; j++) {
            const HuskOnion *onion = operands->pdata[j];

            if (husk_onion_find(onion, tensor) >= 0)
                return onion->rings[0].tensor;
        }
    }
    return tensor;
}
