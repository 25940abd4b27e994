/*
 * From the first pair that differs back to the cause. That may be inside the pair, in a call that
 * only one run makes, in a backward pass or among the tangents, none of which the walk compares.
 */
#include "recorder/diff/comparison.h"

#include "recorder/read/provenance.h"
#include "recorder/read/scan.h"

#define MAX_ANCESTORS 256

/* What one run has behind a tensor that differs, as far back as calls that both runs agree on. */
typedef struct {
    HuskId stray;    /* the earliest that changes anything */
    HuskId node;     /* the latest backward node */
    HuskId pass;     /* the event around the nodes */
    HuskId gradient; /* what the pass gave */
} Ancestry;

static GArray *inputs_of(HuskTrace *trace, HuskId event)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, event);
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(HuskId));

    for (guint i = 0; i < operands->len && inputs->len < MAX_ANCESTORS; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (operand->role == HUSK_ROLE_IN)
            g_array_append_val(inputs, operand->tensor);
    }
    return inputs;
}

static bool is_among(HuskWalk *walk, int run, HuskId tensor, const GArray *others)
{
    HuskComparison *comparison = walk->comparison;
    g_auto(HuskSample) own = {0};

    husk_sample_init(&own, comparison->traces[run], tensor);
    for (guint i = 0; i < others->len; i++) {
        g_auto(HuskSample) other = {0};

        husk_sample_init(&other, comparison->traces[!run], g_array_index(others, HuskId, i));
        if (husk_verdict_is_same(
                husk_samples_compare(comparison, walk->stretch, (int[]){run, !run}, &own, &other)))
            return true;
    }
    return false;
}

/* The tensors that may have brought the difference to @event. */
static GArray *suspects_of(HuskWalk *walk, int run, const HuskDifference *difference)
{
    HuskTrace *const *traces = walk->comparison->traces;
    g_autoptr(GArray) others = inputs_of(traces[!run], difference->events[!run]);
    GArray *inputs = inputs_of(traces[run], difference->events[run]);

    for (guint i = inputs->len; i-- > 0;) {
        if (is_among(walk, run, g_array_index(inputs, HuskId, i), others))
            g_array_remove_index(inputs, i);
    }
    return inputs;
}

static bool runs_a_pass(const HuskEvent *event)
{
    static const char *const names[] = {"backward", "autograd.grad", "pullback", NULL};

    return event->kind == HUSK_EVENT_CALL && g_strv_contains(names, event->name);
}

/* The op that made @tensor, and not the pass that handed it on. */
static bool get_maker(HuskTrace *trace, HuskId tensor, HuskEvent *event)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);

    if (!husk_event_get(trace, husk_provenance_producer(trace, tensor), event))
        return false;
    if (event->kind == HUSK_EVENT_CALL && !runs_a_pass(event))
        return true;
    for (int i = 0; onion && i < onion->n_rings; i++) {
        HuskEvent inner;

        if (onion->rings[i].made_by > event->id &&
            husk_event_get(trace, onion->rings[i].made_by, &inner) &&
            husk_event_contains(event, inner.id) && husk_event_climb_to_call(trace, &inner)) {
            *event = inner;
            break;
        }
    }
    return true;
}

static bool get_node(HuskTrace *trace, HuskEvent *event)
{
    while (event->kind != HUSK_EVENT_BACKWARD) {
        if (!husk_event_climb(trace, event))
            return false;
    }
    return true;
}

/* In x[2].add_(1), the view only says where the write goes. */
static bool is_target_of(HuskTrace *trace, const HuskEvent *event, HuskId later)
{
    HuskEvent write;

    return husk_event_get(trace, later, &write) && g_str_has_suffix(write.name, "_") &&
           write.frame && event->frame && write.frame->line == event->frame->line;
}

static Ancestry trace_back(HuskComparison *comparison, int run, GArray *tensors)
{
    HuskTrace *trace = comparison->traces[run];
    Ancestry found = {0};

    for (guint i = 0; i < MIN(tensors->len, MAX_ANCESTORS); i++) {
        HuskId tensor = g_array_index(tensors, HuskId, i);
        HuskEvent maker;

        if (!get_maker(trace, tensor, &maker))
            continue;

        HuskEvent node = maker;
        if (get_node(trace, &node)) {
            if (node.id > found.node)
                found = (Ancestry){found.stray, node.id, node.parent, tensor};
            continue;
        }

        bool is_stray = husk_strays_contain(comparison, run, maker.id);
        if (is_stray && (!found.stray || maker.id < found.stray) &&
            !is_target_of(trace, &maker, found.stray) &&
            !husk_event_changes_nothing(comparison, run, maker.id))
            found.stray = maker.id;
        if (is_stray || husk_event_is_internal(&maker)) {
            g_autoptr(GArray) inputs = inputs_of(trace, maker.id);

            g_array_append_vals(tensors, inputs->data, inputs->len);
        }
    }
    return found;
}

/* Compares what lies inside two events, up to @ends. */
static HuskDifference *look_inside(HuskWalk *walk, HuskStretch *stretch, const HuskId events[2],
                                   const HuskId ends[2])
{
    HuskComparison *comparison = walk->comparison;
    HuskDiffCounts counts = comparison->counts;

    stretch->depth++;
    for (int run = 0; run < 2; run++) {
        HuskEvent event;

        if (!husk_event_get(comparison->traces[run], events[run], &event))
            return NULL;
        stretch->ranges[run] = (HuskIdRange){event.id + 1, MIN(event.last, ends[run])};
    }

    HuskDifference *inner = husk_align(comparison, stretch, NULL);
    comparison->counts = counts;
    return inner;
}

/* Idle lanes hold different things in each run, so only the lane that differs is followed. */
static HuskDifference *look_in_body(HuskWalk *walk, const HuskDifference *outer)
{
    g_autoptr(GArray) levels = husk_lane_levels_at(walk->comparison->traces[0], outer->events[0]);
    HuskStretch stretch = *walk->stretch;

    husk_lanes_init(&stretch.lanes, HUSK_ALL_LANES);
    stretch.has_lanes = outer->lane->len > 0;
    for (guint i = 0; i < MIN(levels->len, outer->lane->len); i++)
        stretch.lanes.index[g_array_index(levels, HuskLaneLevel, i).level] =
            g_array_index(outer->lane, int64_t, i);
    return look_inside(walk, &stretch, outer->events, (HuskId[]){G_MAXINT64, G_MAXINT64});
}

static HuskDifference *look_at_tangents(HuskWalk *walk, const HuskAct *a, const HuskAct *b)
{
    HuskStretch stretch = *walk->stretch;

    stretch.quantity = HUSK_QUANTITY_TANGENT;
    stretch.levels[0] = a->event.level;
    stretch.levels[1] = b->event.level;
    return look_inside(walk, &stretch, (HuskId[]){a->event.parent, b->event.parent},
                       (HuskId[]){a->event.id - 1, b->event.id - 1});
}

/* The latest detach before @event that only @run makes, back to the start of the event @scope. */
static HuskId find_detach(HuskComparison *comparison, int run, HuskId scope, HuskId event)
{
    const GArray *strays = comparison->strays[run];

    for (guint i = strays->len; i-- > 0;) {
        HuskId id = g_array_index(strays, HuskId, i);
        HuskEvent stray;

        if (id > scope && id < event && husk_event_get(comparison->traces[run], id, &stray) &&
            g_str_equal(stray.name, "detach") &&
            husk_line_is_edited(husk_lines_get(comparison->lines, run, stray.frame)))
            return id;
    }
    return 0;
}

/* Names @causes, of which one may be 0, in place of the pair. */
static void move_to(HuskDifference *difference, const HuskId causes[2])
{
    for (int run = 0; run < 2; run++) {
        if (causes[run])
            difference->events[run] = causes[run];
    }
    if (!causes[0] != !causes[1]) {
        difference->kind = HUSK_DIFFERENT_EXTRA;
        difference->culprit = causes[0] ? 0 : 1;
    }
}

/* A detach changes no value, so it shows only once a derivative differs. */
static void blame_detach(HuskWalk *walk, HuskDifference *difference, const HuskId scopes[2])
{
    HuskId causes[2];

    for (int run = 0; run < 2; run++)
        causes[run] = find_detach(walk->comparison, run, scopes[run], difference->seen_at[run]);
    if (!causes[0] != !causes[1])
        move_to(difference, causes);
}

/* A node is to blame for what it hands on, and not for what it is given. */
static void blame_nodes(HuskWalk *walk, HuskDifference *difference, const Ancestry ancestry[2])
{
    HuskId nodes[] = {ancestry[0].node, ancestry[1].node};
    bool is_stray[2];

    for (int run = 0; run < 2; run++)
        is_stray[run] = husk_strays_contain(walk->comparison, run, nodes[run]);
    if (is_stray[0] != is_stray[1])
        nodes[is_stray[0]] = 0;
    difference->quantity = HUSK_QUANTITY_GRADIENT;
    move_to(difference, nodes);
}

static HuskDifference *replace(HuskDifference *outer, HuskDifference *inner)
{
    husk_difference_free(inner ? outer : NULL);
    return inner ? inner : outer;
}

/* The event in which the forward ops of @pass lie, if the trace shows it; else 0. */
static HuskId scope_of_pass(HuskTrace *trace, HuskId pass)
{
    HuskEvent event;

    return husk_event_get(trace, pass, &event) && event.kind == HUSK_EVENT_TRANSFORM ? pass : 0;
}

static HuskDifference *look_in_pass(HuskWalk *walk, HuskDifference *outer,
                                    const Ancestry ancestry[2])
{
    HuskStretch stretch = *walk->stretch;
    HuskId passes[] = {ancestry[0].pass, ancestry[1].pass};
    HuskId scopes[2];

    stretch.quantity = HUSK_QUANTITY_GRADIENT;

    HuskDifference *inner = look_inside(walk, &stretch, passes, outer->seen_at);
    HuskDifference *found = replace(outer, inner);

    if (!inner)
        blame_nodes(walk, found, ancestry);
    for (int run = 0; run < 2; run++)
        scopes[run] = scope_of_pass(walk->comparison->traces[run], passes[run]);
    blame_detach(walk, found, scopes);
    return found;
}

static HuskDifference *look_behind(HuskWalk *walk, HuskDifference *difference)
{
    Ancestry ancestry[2];

    for (int run = 0; run < 2; run++) {
        g_autoptr(GArray) suspects = suspects_of(walk, run, difference);
        HuskEvent event;

        if (husk_event_get(walk->comparison->traces[run], difference->events[run], &event) &&
            runs_a_pass(&event) && suspects->len == 0)
            g_array_append_val(suspects, difference->tensors[run]);
        ancestry[run] = trace_back(walk->comparison, run, suspects);
    }
    if (walk->stretch->quantity == HUSK_QUANTITY_GRADIENT) {
        blame_nodes(walk, difference, ancestry);
    } else if (ancestry[0].node && ancestry[1].node) {
        return look_in_pass(walk, difference, ancestry);
    } else if (ancestry[0].node || ancestry[1].node) {
        blame_nodes(walk, difference, ancestry);
        blame_detach(walk, difference, (HuskId[]){ancestry[0].pass, ancestry[1].pass});
    } else if (difference->kind != HUSK_DIFFERENT_OPS && (ancestry[0].stray || ancestry[1].stray)) {
        difference->kind = HUSK_DIFFERENT_OPS;
        move_to(difference, (HuskId[]){ancestry[0].stray, ancestry[1].stray});
    }
    return difference;
}

static HuskDifferenceKind kind_of(HuskWalk *walk, HuskVerdict verdict, const HuskAct *a,
                                  const HuskAct *b)
{
    if (!husk_acts_have_one_name(a, b) && (walk->comparison->same_library || a->line != b->line))
        return HUSK_DIFFERENT_OPS;
    return verdict == HUSK_OTHER_SHAPE   ? HUSK_DIFFERENT_SHAPES
           : verdict == HUSK_OTHER_DTYPE ? HUSK_DIFFERENT_DTYPES
                                         : HUSK_DIFFERENT_VALUES;
}

HuskDifference *husk_blame(HuskWalk *walk, HuskAct *a, HuskAct *b)
{
    int which = 0;
    HuskVerdict verdict = husk_acts_compare(walk, a, b, &which);
    HuskDifference *difference =
        husk_difference_new(kind_of(walk, verdict, a, b), 0, (HuskId[]){a->event.id, b->event.id});

    difference->quantity = walk->stretch->quantity;
    difference->tensors[0] = a->samples[which].tensor;
    difference->tensors[1] = b->samples[which].tensor;
    difference->by_lane = walk->stretch->by_lane;
    if (walk->stretch->has_lanes)
        difference->only = walk->stretch->lanes;
    husk_difference_measure(walk->comparison, difference);

    if (a->kind == HUSK_ACT_RESULT && which > 0 && difference->quantity == HUSK_QUANTITY_VALUE) {
        difference->quantity = HUSK_QUANTITY_TANGENT;
        difference = replace(difference, look_at_tangents(walk, a, b));
        blame_detach(walk, difference, (HuskId[]){a->event.parent, b->event.parent});
        return difference;
    }

    HuskDifference *inner = a->is_opaque && b->is_opaque ? look_in_body(walk, difference) : NULL;
    return inner ? replace(difference, inner) : look_behind(walk, difference);
}
