#include "recorder/findings/non-finite/scene.h"

#include "recorder/read/scan.h"

enum {
    MAX_ORDER = 8,
    MAX_OPERANDS = 64,
    MAX_HOPS_TRIED = 256,
};

/* ---- Lanes ---- */

typedef struct {
    HuskId transform;
    int64_t first;
    int64_t index; /* within the chunk; HUSK_ANYWHERE until found */
} Lane;

/* Where @element lies on the batch axis of one of the operands of @dispatch. */
static int64_t index_in_batch(HuskTrace *trace, const HuskEvent *dispatch, HuskElement element)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, dispatch->id);
    int64_t index = HUSK_ANYWHERE;

    for (guint i = 1; i <= MIN(operands->len, MAX_OPERANDS) && index < 0; i++) {
        HuskId tensor = g_array_index(operands, HuskOperand, operands->len - i).tensor;
        g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);
        HuskElement same = onion ? husk_element_within(trace, element, onion) : (HuskElement){0};
        HuskSpot spot;

        if (same.tensor) {
            husk_spot_of(onion, same.index, &spot);
            index = spot.lanes[dispatch->level];
        }
    }
    return index;
}

/* A batching rule may fold its batch axis away, but a trail leaves the rule by its result. @hops
 * go from the trail's start to the op in question. */
static int64_t index_in_rule(HuskTrace *trace, const HuskEvent *dispatch, const HuskHop *hops,
                             int n_hops)
{
    int64_t index = HUSK_ANYWHERE;

    for (int i = n_hops - 1; i >= MAX(n_hops - MAX_HOPS_TRIED, 0) && index < 0; i--) {
        index = index_in_batch(trace, dispatch, hops[i].element);
        if (hops[i].op > dispatch->last)
            break;
    }
    return index;
}

static Lane *lane_of(HuskTrace *trace, GArray *lanes, HuskId transform)
{
    HuskTransformDetails details;
    guint i = 0;

    while (i < lanes->len && g_array_index(lanes, Lane, i).transform < transform)
        i++;
    if (i == lanes->len || g_array_index(lanes, Lane, i).transform != transform) {
        husk_event_transform(trace, transform, &details);
        g_array_insert_vals(lanes, i, &(Lane){transform, details.first_lane, HUSK_ANYWHERE}, 1);
    }
    return &g_array_index(lanes, Lane, i);
}

/* Adds the user's vmaps around the op of the last of @hops to @lanes. The others belong to a
 * Jacobian, to a batching rule or to attention. */
static void find_lanes(HuskTrace *trace, const HuskHop *hops, int n_hops, GArray *lanes)
{
    HuskElement element = hops[n_hops - 1].element;
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, element.tensor, NULL);
    HuskId op = hops[n_hops - 1].op, maker = onion ? onion->rings->made_by : 0;
    HuskEvent own;

    /* The dispatches of lower levels lie inside the op, on the way to its kernel. */
    bool made_it = husk_event_get(trace, op, &own) && husk_event_contains(&own, maker);
    g_autoptr(GArray) path = husk_event_path(trace, made_it ? maker : op);
    const HuskEvent *events = (const HuskEvent *)path->data;
    HuskId owners[HUSK_TRACE_MAX_LEVELS + 1] = {0};
    bool in_attention = false;

    for (guint i = 0; i < path->len; i++) {
        const HuskEvent *event = &events[i];

        in_attention |= event->kind == HUSK_EVENT_SCOPE && g_str_equal(event->name, "decomposed");
        if (event->kind == HUSK_EVENT_TRANSFORM && g_str_equal(event->name, "vmap") &&
            !in_attention && !owners[event->level] &&
            (i == 0 || events[i - 1].kind != HUSK_EVENT_DISPATCH))
            owners[event->level] = lane_of(trace, lanes, event->id)->transform;
        if (event->kind == HUSK_EVENT_DISPATCH && owners[event->level]) {
            Lane *lane = lane_of(trace, lanes, owners[event->level]);

            if (lane->index < 0)
                lane->index = index_in_rule(trace, event, hops, n_hops);
        }
    }
}

static void set_lane(HuskScene *scene, const GArray *lanes, bool blind)
{
    bool batched = false;

    for (guint i = 0; i < lanes->len; i++)
        batched |= g_array_index(lanes, Lane, i).index >= 0;
    for (guint i = 0; batched && i < lanes->len; i++) {
        const Lane *lane = &g_array_index(lanes, Lane, i);
        int64_t index = (int64_t)((uint64_t)lane->first + (uint64_t)MAX(lane->index, 0));

        g_array_append_val(scene->lane, index);
    }
    scene->in_all_lanes = lanes->len && !batched && !blind;
}

/* ---- From a derivative to its op ---- */

/* Where @hop lies as the derivative rule @rule saw it, beneath which levels may batch it. */
static bool spot_in_rule(HuskTrace *trace, const HuskEvent *rule, const HuskHop *hop,
                         HuskSpot *spot)
{
    HuskEvent event;

    if (!husk_event_get(trace, hop->op, &event))
        return false;
    while (event.parent != rule->id && husk_event_climb(trace, &event))
        ;

    g_autoptr(HuskOnion) output =
        event.parent ? husk_output_around(trace, event.id, hop->element.tensor) : NULL;
    if (output)
        husk_spot_of(output, hop->element.index, spot);
    return output != NULL;
}

/* A derivative has the shape of its op's result or of an input, so an index carries over. */
static HuskElement same_index_in(HuskTrace *trace, HuskId forward, const HuskSpot *spot)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, forward);

    for (guint i = 1; i <= MIN(operands->len, MAX_OPERANDS); i++) {
        HuskId tensor = g_array_index(operands, HuskOperand, operands->len - i).tensor;
        g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);
        HuskSpot there;

        if (!onion)
            continue;
        husk_spot_broadcast(onion, spot, &there);
        if (there.ndim == spot->ndim &&
            !memcmp(there.shape, spot->shape, there.ndim * sizeof(int64_t)))
            return husk_element_at(trace, onion, &there);
    }
    return (HuskElement){0};
}

static HuskElement forward_element(HuskTrace *trace, const HuskPass *pass, const HuskHop *hops,
                                   int n_hops)
{
    HuskElement element = {0};
    HuskSpot spot;

    for (int i = n_hops - 1; i >= MAX(n_hops - MAX_HOPS_TRIED, 0) && !element.tensor; i--) {
        if (hops[i].op > pass->rule.last)
            break;
        if (spot_in_rule(trace, &pass->rule, &hops[i], &spot))
            element = same_index_in(trace, pass->forward.id, &spot);
    }
    return element;
}

void husk_scene_read(HuskTrace *trace, const HuskTrail *trail, guint hop, HuskScene *scene)
{
    g_autoptr(GArray) lanes = g_array_new(false, false, sizeof(Lane));
    const HuskHop *hops = husk_trail_hop(trail, 0);
    HuskHop last = hops[hop];
    int n_hops = (int)hop + 1;

    *scene = (HuskScene){.lane = g_array_new(false, false, sizeof(int64_t))};
    find_lanes(trace, hops, n_hops, lanes);
    husk_pass_at(trace, last.op, &scene->pass);
    for (HuskPass pass = scene->pass; pass.forward.id && scene->order < MAX_ORDER;) {
        HuskHop forward = {forward_element(trace, &pass, hops, n_hops), pass.forward.id, true};

        find_lanes(trace, &forward, 1, lanes);
        if (pass.custom)
            break;
        last = forward;
        hops = &last;
        n_hops = 1;
        scene->order++;
        husk_pass_at(trace, last.op, &pass);
    }
    scene->op = last.op;
    scene->element = last.element;
    set_lane(scene, lanes, husk_trail_hop(trail, hop)->element.index < 0);
}

bool husk_scene_gradient_is_zero(HuskTrace *trace, const HuskPass *pass, const HuskHop *hop)
{
    HuskId incoming = husk_event_operand(trace, pass->rule.id, HUSK_ROLE_IN, 0);
    g_autoptr(HuskOnion) gradient = husk_onion_read(trace, incoming, NULL);
    HuskSpot spot, there;

    if (!gradient || !spot_in_rule(trace, &pass->rule, hop, &spot))
        return false;
    husk_spot_broadcast(gradient, &spot, &there);

    HuskElement element = husk_element_at(trace, gradient, &there);
    return element.tensor && element.value == 0;
}

void husk_scene_clear(HuskScene *scene)
{
    g_clear_pointer(&scene->lane, g_array_unref);
}
