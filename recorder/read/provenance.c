#include "recorder/read/provenance.h"

#include "recorder/read/scan.h"

/* How many wraps and unwraps in a row are seen through. */
#define MAX_EDGES (4 * HUSK_TRACE_MAX_LEVELS)
#define MAX_DISPATCHES_SEARCHED 4096

static bool is_edge(const HuskEvent *event)
{
    return event->kind == HUSK_EVENT_WRAP || event->kind == HUSK_EVENT_UNWRAP;
}

/* The position of the output of @event that is @tensor or, if @wrapped, holds it; else -1. */
static int output_position(HuskTrace *trace, HuskId event, HuskId tensor, bool wrapped)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, event);

    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (operand->role != HUSK_ROLE_OUT)
            continue;

        g_autoptr(HuskOnion) onion = wrapped ? husk_onion_read(trace, operand->tensor, NULL) : NULL;
        if (operand->tensor == tensor || (onion && husk_onion_find(onion, tensor) >= 0))
            return operand->position;
    }
    return -1;
}

static bool get_maker(HuskTrace *trace, HuskId tensor, HuskEvent *maker)
{
    HuskId id =
        husk_rows_single(husk_rows(trace, "SELECT made_by FROM tensor WHERE id = ?", tensor));

    return husk_event_get(trace, id, maker);
}

/* Moves @event out to the outermost op, or unwrap, that handed @tensor on as its result. */
static void climb_with_result(HuskTrace *trace, HuskEvent *event, HuskId tensor, bool wrapped)
{
    HuskEvent parent = *event;

    while (husk_event_climb(trace, &parent) && (husk_event_is_op(&parent) || is_edge(&parent)) &&
           output_position(trace, parent.id, tensor, wrapped) >= 0)
        *event = parent;
}

HuskId husk_provenance_returned(HuskTrace *trace, const HuskEvent *event)
{
    /* jacrev and its like go on working after their levels end. */
    if (event->kind != HUSK_EVENT_TRANSFORM || g_strcmp0(event->name, event->transform) != 0)
        return 0;

    g_autofree char *chunk_size = husk_event_argument(trace, event, "chunk_size");
    HuskEvent parent = *event;
    bool is_inner = husk_event_climb(trace, &parent) && parent.frame == event->frame;

    if (is_inner || chunk_size || husk_event_operand(trace, event->id, HUSK_ROLE_OUT, 1))
        return 0;
    return husk_event_operand(trace, event->id, HUSK_ROLE_OUT, 0);
}

char *husk_provenance_name(HuskTrace *trace, HuskId tensor)
{
    HuskEvent event;

    if (!get_maker(trace, tensor, &event))
        return NULL;
    climb_with_result(trace, &event, tensor, false);
    if (event.kind == HUSK_EVENT_WRAP)
        return husk_event_argument(trace, &event, "name");

    if (event.frame && event.frame->target && husk_event_is_users_call(trace, &event))
        return g_strdup(event.frame->target);
    while (husk_event_climb(trace, &event))
        if (event.frame && event.frame->target && husk_provenance_returned(trace, &event) == tensor)
            return g_strdup(event.frame->target);
    return NULL;
}

HuskId husk_provenance_producer(HuskTrace *trace, HuskId tensor)
{
    HuskEvent event;

    for (int i = 0; i < MAX_EDGES && tensor; i++) {
        if (!get_maker(trace, tensor, &event)) {
            /* A level lifted it on the way; what it wraps may have a maker. */
            tensor = husk_rows_single(
                husk_rows(trace, "SELECT inner_id FROM tensor WHERE id = ?", tensor));
            continue;
        }
        climb_with_result(trace, &event, tensor, true);
        if (!is_edge(&event))
            return event.id;

        HuskId tangent = husk_event_operand(trace, event.id, HUSK_ROLE_OUT, 1);
        if (tangent == tensor)
            return get_maker(trace, tensor, &event) ? event.id : 0;
        tensor = husk_event_operand(trace, event.id, HUSK_ROLE_IN, 0);
    }
    return 0;
}

static void add_id(GHashTable *set, HuskId id)
{
    if (id)
        g_hash_table_add(set, g_memdup2(&id, sizeof id));
}

/* The next event after @after with one of @tensors as an input. Scanning from where a tensor was
 * made costs less than building an index would. */
static HuskId next_reader(HuskTrace *trace, HuskId after, GHashTable *tensors)
{
    g_auto(HuskRows) events =
        husk_rows(trace, "SELECT id, in0, in1 FROM event WHERE id > ? ORDER BY id", after);
    HuskId found = 0;

    while (!found && husk_rows_next(&events)) {
        HuskId in0 = husk_rows_integer(&events, 1);
        HuskId in1 = husk_rows_integer(&events, 2);

        if (g_hash_table_contains(tensors, &in0) || g_hash_table_contains(tensors, &in1))
            found = husk_rows_integer(&events, 0);
    }

    g_auto(HuskRows) more =
        husk_rows(trace,
                  "SELECT event, tensor FROM more_operand"
                  " WHERE event > ? AND event < ? AND role = 'in' ORDER BY event",
                  after, found ? found : G_MAXINT64);
    while (husk_rows_next(&more)) {
        HuskId tensor = husk_rows_integer(&more, 1);

        if (g_hash_table_contains(tensors, &tensor))
            return husk_rows_integer(&more, 0);
    }
    return found;
}

/* The rings of an op's result are one value, and later ops may be given any of them. Returns the
 * id after which they can be read. */
static HuskId add_guises(HuskTrace *trace, HuskId tensor, GHashTable *guises)
{
    HuskEvent maker;

    add_id(guises, tensor);
    if (!get_maker(trace, tensor, &maker))
        return 0;
    if (!husk_event_is_op(&maker))
        return maker.id;

    g_autoptr(HuskOnion) onion =
        husk_onion_read(trace, husk_onion_outermost(trace, tensor, maker.id), NULL);
    for (int r = 0; onion && r < onion->n_rings; r++)
        add_id(guises, onion->rings[r].tensor);
    climb_with_result(trace, &maker, tensor, true);
    return maker.last;
}

GArray *husk_provenance_consumers(HuskTrace *trace, HuskId tensor, guint limit)
{
    GArray *consumers = g_array_new(FALSE, FALSE, sizeof(HuskId));
    g_autoptr(GHashTable) guises = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    HuskEvent event;

    for (HuskId after = add_guises(trace, tensor, guises); consumers->len < limit;) {
        HuskId reader = next_reader(trace, after, guises);

        if (reader <= after || !husk_event_get(trace, reader, &event))
            break;

        /* A backward node hands the gradient to the calls inside it, which are what read it. */
        after = event.kind == HUSK_EVENT_BACKWARD ? event.id : event.last;
        HuskId first_input = husk_event_operand(trace, event.id, HUSK_ROLE_IN, 0);
        if (is_edge(&event) && g_hash_table_contains(guises, &first_input))
            add_id(guises, husk_event_operand(trace, event.id, HUSK_ROLE_OUT, 0));
        else if (event.kind != HUSK_EVENT_BACKWARD)
            g_array_append_val(consumers, event.id);
    }
    return consumers;
}

HuskId husk_provenance_tangent(HuskTrace *trace, const HuskRing *ring)
{
    return husk_rows_single(husk_rows(
        trace, "SELECT max(other) FROM link WHERE tensor = ? AND kind = 'tangent'", ring->tensor));
}

static bool is_recorded(const HuskEvent *event)
{
    return event->kind == HUSK_EVENT_DISPATCH && g_strcmp0(event->action, "recorded") == 0;
}

/* grad runs its backward pass before it ends. The one of vjp may come at any later time. */
static HuskId last_chance_of_backward(HuskTrace *trace, HuskEvent event)
{
    int level = event.level;

    while (husk_event_climb(trace, &event)) {
        if (event.kind == HUSK_EVENT_TRANSFORM && event.level == level)
            return g_str_has_prefix(event.name, "grad") ? event.last : G_MAXINT64;
    }
    return G_MAXINT64;
}

static HuskId find_backward_node(HuskTrace *trace, const HuskEvent *dispatch)
{
    return husk_rows_single(husk_rows(
        trace,
        "SELECT id FROM event WHERE id > ?1 AND id <= ?2 AND partner = ?1 ORDER BY id LIMIT 1",
        dispatch->id, last_chance_of_backward(trace, *dispatch)));
}

HuskId husk_provenance_gradient(HuskTrace *trace, const HuskRing *ring)
{
    HuskId linked = husk_rows_single(husk_rows(
        trace, "SELECT max(other) FROM link WHERE tensor = ? AND kind = 'gradient'", ring->tensor));
    HuskEvent maker;

    if (linked || !husk_event_get(trace, ring->made_by, &maker) || !is_recorded(&maker))
        return linked;
    return husk_event_operand(trace, find_backward_node(trace, &maker), HUSK_ROLE_IN,
                              output_position(trace, maker.id, ring->tensor, false));
}

typedef struct {
    HuskTrace *trace;
    GArray *nodes;
    int budget;
} PartnerSearch;

static bool add_backward_node(const HuskEvent *event, int depth, void *data)
{
    PartnerSearch *search = data;
    HuskId node = is_recorded(event) ? find_backward_node(search->trace, event) : 0;

    if (node)
        g_array_append_val(search->nodes, node);
    return --search->budget > 0;
}

GArray *husk_provenance_partners(HuskTrace *trace, HuskId event)
{
    PartnerSearch search = {trace, g_array_new(FALSE, FALSE, sizeof(HuskId)),
                            MAX_DISPATCHES_SEARCHED};
    g_autoptr(GArray) path = husk_event_path(trace, event);
    const HuskEvent *events = (const HuskEvent *)path->data;
    int outside = (int)path->len - 1; /* the innermost event that is not part of the op */
    HuskEvent forward;

    while (outside >= 0 && husk_event_is_op(&events[outside]))
        outside--;
    if (outside >= 0 && events[outside].kind == HUSK_EVENT_BACKWARD &&
        husk_event_get(trace, events[outside].partner, &forward))
        g_array_append_val(search.nodes, forward.id);
    if (outside + 1 == (int)path->len)
        return search.nodes;

    /* An outer grad level records the backward pass of an inner one, so there can be both. */
    const HuskEvent *cursor = &events[path->len - 1];
    for (const HuskEvent *above = &events[outside + 1]; above < cursor; above++)
        add_backward_node(above, 0, &search);
    husk_event_walk(trace, (HuskIdRange){cursor->id, cursor->last}, 0, add_backward_node, &search);
    return search.nodes;
}
