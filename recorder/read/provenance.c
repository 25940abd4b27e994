#include "recorder/read/provenance.h"

#include "recorder/read/scan.h"

/* How many wraps and unwraps in a row are seen through. */
#define MAX_EDGES (4 * HUSK_TRACE_MAX_LEVELS)
/* How many writes a tensor keeps its name through. */
#define MAX_WRITES 64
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

/* Moves @event out to the outermost op, or unwrap, that handed @tensor on as its result. It stays
 * within the user's code that is running at @seen_from, such as a custom function's forward. */
static void climb_with_result(HuskTrace *trace, HuskEvent *event, HuskId tensor, bool wrapped,
                              HuskId seen_from)
{
    HuskEvent parent = *event;

    while (husk_event_climb(trace, &parent) && (husk_event_is_op(&parent) || is_edge(&parent)) &&
           !(event->kind == HUSK_EVENT_CALL && seen_from > parent.id && seen_from <= parent.last) &&
           output_position(trace, parent.id, tensor, wrapped) >= 0)
        *event = parent;
}

static HuskId linked(HuskTrace *trace, HuskId tensor, const char *kind)
{
    g_auto(HuskRows) rows = husk_rows(
        trace, "SELECT kind, other FROM link WHERE tensor = ? ORDER BY kind DESC, other DESC",
        tensor);

    while (husk_rows_next(&rows)) {
        if (g_strcmp0(husk_rows_string(&rows, 0), kind) == 0)
            return husk_rows_integer(&rows, 1);
    }
    return 0;
}

HuskId husk_provenance_previous(HuskTrace *trace, HuskId tensor)
{
    return linked(trace, tensor, "previous");
}

/* ---- Names ---- */

static HuskId only_output(HuskTrace *trace, const HuskEvent *event)
{
    return husk_event_operand(trace, event->id, HUSK_ROLE_OUT, 1)
               ? 0
               : husk_event_operand(trace, event->id, HUSK_ROLE_OUT, 0);
}

static bool is_internal_call(const HuskEvent *event, const char *name)
{
    return husk_event_is_internal(event) && g_str_equal(event->name, name);
}

/* Once its levels have ended, a chunked vmap joins its chunks, and a Jacobian gets its shape. A
 * result of several tensors is sliced or joined more than once. */
static bool finishes_transform(HuskTrace *trace, const HuskEvent *call)
{
    bool is_reshape = is_internal_call(call, "reshape");
    HuskEvent before = *call;

    if (!(is_reshape || is_internal_call(call, "cat")) ||
        !husk_event_previous_sibling(trace, &before))
        return false;
    if (is_reshape && is_internal_call(&before, "cat"))
        husk_event_previous_sibling(trace, &before);
    return before.kind == HUSK_EVENT_TRANSFORM && before.frame == call->frame &&
           g_strcmp0(before.transform, "vmap") == 0 && only_output(trace, &before) &&
           is_reshape != g_str_equal(before.name, "vmap");
}

/* In `y = vmap(grad(torch.sin))(x)`, grad and sin have the frame of the assignment too. */
static bool is_inner(HuskTrace *trace, const HuskEvent *event)
{
    HuskEvent parent = *event;

    return husk_event_climb(trace, &parent) && parent.frame == event->frame;
}

/* In `y = net(x)`, every layer of a Sequential runs at the assignment, but only the last
 * gives y. */
static bool precedes_another_layer(HuskTrace *trace, const HuskEvent *event)
{
    const HuskFrame *here = event->frame;
    HuskEvent next;

    return here->module && husk_event_get(trace, event->last + 1, &next) && next.frame &&
           next.frame->caller == here->caller && next.frame->source == here->source &&
           next.frame->line == here->line && next.frame->module &&
           !g_str_equal(next.frame->module, here->module) &&
           husk_event_operand(trace, next.id, HUSK_ROLE_IN, 0) ==
               husk_event_operand(trace, event->id, HUSK_ROLE_OUT, 0);
}

/* A graph has many nodes for one line of the source, those of its backward pass among them. */
const char *husk_provenance_target(HuskTrace *trace, const HuskEvent *event)
{
    if (!event->frame || !event->frame->target || event->graph_line || is_inner(trace, event) ||
        precedes_another_layer(trace, event))
        return NULL;
    return event->frame->target;
}

static bool returns_at_once(HuskTrace *trace, const HuskEvent *event)
{
    if (event->kind != HUSK_EVENT_TRANSFORM || g_strcmp0(event->name, event->transform) != 0)
        return false;

    g_autofree char *chunk_size = husk_event_argument(trace, event, "chunk_size");
    return !chunk_size;
}

HuskId husk_provenance_returned(HuskTrace *trace, const HuskEvent *event)
{
    bool returns = returns_at_once(trace, event) || finishes_transform(trace, event);

    return returns && !is_inner(trace, event) ? only_output(trace, event) : 0;
}

static char *name_given(HuskTrace *trace, HuskId tensor, HuskId seen_from)
{
    HuskEvent event;

    if (!get_maker(trace, tensor, &event))
        return NULL;
    climb_with_result(trace, &event, tensor, false, seen_from);
    if (event.kind == HUSK_EVENT_WRAP)
        return husk_event_argument(trace, &event, "name");

    if (husk_provenance_target(trace, &event) && husk_event_is_users_call(trace, &event))
        return g_strdup(event.frame->target);
    do {
        if (event.frame && event.frame->target && husk_provenance_returned(trace, &event) == tensor)
            return g_strdup(event.frame->target);
    } while (husk_event_climb(trace, &event));
    return NULL;
}

char *husk_provenance_name_at(HuskTrace *trace, HuskId tensor, HuskId event)
{
    char *name = NULL;

    for (int i = 0; i < MAX_WRITES && tensor && !name; i++) {
        name = name_given(trace, tensor, event);
        tensor = husk_provenance_previous(trace, tensor);
    }
    return name;
}

char *husk_provenance_name(HuskTrace *trace, HuskId tensor)
{
    return husk_provenance_name_at(trace, tensor, 0);
}

/* ---- Producers and consumers ---- */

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
        climb_with_result(trace, &event, tensor, true, 0);

        /* A write returns only its target, and changes the aliases on the way. */
        if (husk_provenance_previous(trace, tensor))
            husk_event_climb_to_call(trace, &event);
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
    climb_with_result(trace, &maker, tensor, true, 0);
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

        /* A backward node or a scope hands a tensor to the calls inside it, which are what
         * read it. */
        bool hands_on = event.kind == HUSK_EVENT_BACKWARD || event.kind == HUSK_EVENT_SCOPE;

        after = hands_on ? event.id : event.last;
        HuskId first_input = husk_event_operand(trace, event.id, HUSK_ROLE_IN, 0);
        if (is_edge(&event) && g_hash_table_contains(guises, &first_input))
            add_id(guises, husk_event_operand(trace, event.id, HUSK_ROLE_OUT, 0));
        else if (!hands_on)
            g_array_append_val(consumers, event.id);
    }
    return consumers;
}

/* ---- Derivatives ---- */

HuskId husk_provenance_tangent(HuskTrace *trace, const HuskRing *ring)
{
    return linked(trace, ring->tensor, "tangent");
}

static bool is_recorded(const HuskEvent *event)
{
    return event->kind == HUSK_EVENT_DISPATCH && husk_event_did(event, "recorded");
}

/* Finds the dispatch that gave @ring its backward node. Plain autograd makes no wrapper, so its
 * dispatch lies around the maker. */
static bool get_recorder(HuskTrace *trace, const HuskRing *ring, HuskEvent *dispatch)
{
    if (!husk_event_get(trace, ring->made_by, dispatch))
        return false;
    if (ring->wrapper)
        return is_recorded(dispatch);
    while (!is_recorded(dispatch)) {
        if (!husk_event_climb(trace, dispatch) || !husk_event_is_op(dispatch) || dispatch->level ||
            output_position(trace, dispatch->id, ring->tensor, false) < 0)
            return false;
    }
    return true;
}

/* A level also wraps what it does not follow, such as a constant. A write can change that. */
static bool is_only_lifted(HuskTrace *trace, const HuskRing *ring)
{
    HuskEvent maker;
    bool lifted = husk_event_get(trace, ring->made_by, &maker) ? husk_event_did(&maker, "lifted")
                                                               : ring->owner != 0;

    return lifted &&
           !husk_rows_single(husk_rows(trace, "SELECT 1 FROM link WHERE tensor = ?", ring->tensor));
}

HuskDerivative husk_provenance_derivative(HuskTrace *trace, const HuskRing *ring)
{
    HuskEvent dispatch;

    if (g_strcmp0(ring->wrapper, "grad") == 0)
        return is_only_lifted(trace, ring) ? HUSK_DERIVATIVE_NONE : HUSK_DERIVATIVE_GRADIENT;
    if (g_strcmp0(ring->wrapper, "jvp") == 0)
        return is_only_lifted(trace, ring) ? HUSK_DERIVATIVE_NONE : HUSK_DERIVATIVE_TANGENT;
    if (ring->wrapper)
        return HUSK_DERIVATIVE_NONE;
    if (husk_provenance_tangent(trace, ring))
        return HUSK_DERIVATIVE_TANGENT;
    return linked(trace, ring->tensor, "gradient") || get_recorder(trace, ring, &dispatch)
               ? HUSK_DERIVATIVE_GRADIENT
               : HUSK_DERIVATIVE_NONE;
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

/* A write to a view also records a put_back for each base, which gets the gradient of that base. */
static HuskId find_backward_node(HuskTrace *trace, const HuskEvent *dispatch)
{
    return husk_rows_single(
        husk_rows(trace,
                  "SELECT id FROM event WHERE id > ?1 AND id <= ?2 AND partner = ?1"
                  " AND (SELECT kind = 'backward' AND name != 'put_back' FROM op"
                  " WHERE op.id = event.op)"
                  " ORDER BY id LIMIT 1",
                  dispatch->id, last_chance_of_backward(trace, *dispatch)));
}

HuskId husk_provenance_gradient(HuskTrace *trace, const HuskRing *ring)
{
    HuskId gradient = linked(trace, ring->tensor, "gradient");
    HuskEvent dispatch;

    if (gradient || !get_recorder(trace, ring, &dispatch))
        return gradient;
    return husk_event_operand(trace, find_backward_node(trace, &dispatch), HUSK_ROLE_IN,
                              output_position(trace, dispatch.id, ring->tensor, false));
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
    guint first = 0; /* of the events inside the innermost backward node */
    HuskEvent forward;

    for (guint i = 0; i < path->len; i++) {
        if (events[i].kind == HUSK_EVENT_BACKWARD)
            first = i + 1;
    }
    if (first > 0 && husk_event_get(trace, events[first - 1].partner, &forward))
        g_array_append_val(search.nodes, forward.id);
    if (first == path->len)
        return search.nodes;

    /* An outer grad level records the backward pass of an inner one, so there can be both. */
    const HuskEvent *cursor = &events[path->len - 1];
    for (const HuskEvent *above = &events[first]; above < cursor; above++)
        add_backward_node(above, 0, &search);
    if (husk_event_is_op(cursor))
        husk_event_walk(trace, (HuskIdRange){cursor->id, cursor->last}, 0, add_backward_node,
                        &search);
    return search.nodes;
}
