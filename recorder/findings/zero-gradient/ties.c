/*
 * Whatever the levels above do to an op, this level sees it as a dispatch on its own wrappers. So
 * those dispatches are the edges of its graph, and one sweep against time carries each output's
 * tie back to the inputs.
 */
#include "recorder/findings/zero-gradient/ties.h"

#include "recorder/findings/pass.h"
#include "recorder/read/onion.h"
#include "recorder/read/op-traits.h"
#include "recorder/read/scan.h"
#include "recorder/read/suspects.h"

enum {
    EVENTS_PER_REPORT = 1 << 16,
    MAX_MODULE_CALLS = 16,
};

typedef struct {
    HuskId key;
    HuskTie tie;
    bool is_exact;
} Entry;

typedef struct {
    HuskTrace *trace;
    const HuskEvent *transform;
    HuskTies *ties;
    HuskId horizon; /* nothing after this event, such as grad's backward pass, leads to an output */
    GHashTable *by_tensor; /* these two of Entry */
    GHashTable *by_data;   /* of the untracked tensors that ops on the way used */
} Sweep;

static HuskTie stronger(HuskTie a, HuskTie b)
{
    return b.kind > a.kind || (b.kind == a.kind && b.op > a.op) ? b : a;
}

static HuskTie look_up(GHashTable *table, HuskId key)
{
    const Entry *entry = g_hash_table_lookup(table, &key);

    return entry ? entry->tie : (HuskTie){0};
}

/* Returns the entry if it is new or of a stronger kind now, and else NULL. */
static Entry *strengthen(GHashTable *table, HuskId key, HuskTie tie)
{
    Entry *entry = g_hash_table_lookup(table, &key);

    if (!entry) {
        entry = g_memdup2(&(Entry){.key = key, .tie = tie}, sizeof(Entry));
        g_hash_table_add(table, entry);
        return entry;
    }

    HuskTieKind before = entry->tie.kind;
    entry->tie = stronger(entry->tie, tie);
    return entry->tie.kind != before ? entry : NULL;
}

/* The same for a tensor, its detached twin and any wrapper of theirs. */
static HuskId data_key(HuskTrace *trace, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);

    if (!onion || !onion->value)
        return onion ? husk_onion_core(onion)->tensor : tensor;
    return (HuskId)((uint64_t)onion->value * G_MAXUINT32 + (uint64_t)onion->offset);
}

static const HuskRing *own_ring(const Sweep *sweep, const HuskOnion *onion)
{
    for (int r = 0; onion && r < onion->n_rings; r++) {
        if (onion->rings[r].owner == sweep->transform->id)
            return &onion->rings[r];
    }
    return NULL;
}

/* What this level's dispatch of the write @made_by returned. */
static HuskId written_by(const Sweep *sweep, HuskId made_by)
{
    HuskEvent event;
    bool found = husk_event_get(sweep->trace, made_by, &event);

    while (found && event.level != sweep->transform->level)
        found = husk_event_climb(sweep->trace, &event) && husk_event_is_op(&event);
    return found ? husk_event_operand(sweep->trace, event.id, HUSK_ROLE_OUT, 0) : 0;
}

/* An alias that a write renewed is made of what it was before, and of what was written. */
static void tie_tensor(Sweep *sweep, HuskId tensor, HuskTie tie, HuskId user)
{
    Entry *entry;

    while (tensor && (entry = strengthen(sweep->by_tensor, tensor, tie)) && tie.kind) {
        HuskTensorGlance glance = husk_suspects_glance(sweep->trace, tensor);
        HuskId previous = glance.previous;

        entry->is_exact = glance.is_exact;
        if (glance.owner != sweep->transform->id || (!glance.made_by && !previous)) {
            strengthen(sweep->by_data, data_key(sweep->trace, tensor),
                       (HuskTie){HUSK_TIE_BYPASSED, user});
            return;
        }

        HuskId written = previous ? written_by(sweep, glance.made_by) : tensor;
        if (written == tensor)
            return;
        if (written)
            strengthen(sweep->by_tensor, written, tie);
        tensor = previous < tensor ? previous : 0;
    }
}

/* For an event whose operand may have the wrappers of higher levels too. */
static void tie_input_of(Sweep *sweep, const HuskEvent *event, HuskTie tie)
{
    HuskId tensor = husk_event_operand(sweep->trace, event->id, HUSK_ROLE_IN, 0);
    g_autoptr(HuskOnion) onion = husk_onion_read(sweep->trace, tensor, NULL);
    const HuskRing *ring = own_ring(sweep, onion);

    if (!ring)
        return;
    tie_tensor(sweep, ring->tensor, tie, event->id);
    if (event->kind == HUSK_EVENT_UNWRAP)
        sweep->horizon = MAX(sweep->horizon, ring->made_by ? ring->made_by : event->id);
}

static HuskTie tie_of_input(const Sweep *sweep, HuskId tensor)
{
    HuskTie tie = look_up(sweep->by_tensor, tensor);

    return tie.kind ? tie : look_up(sweep->by_data, data_key(sweep->trace, tensor));
}

/* What the tie of an @output of @op means for its inputs. */
static HuskTie carry_back(const Sweep *sweep, const HuskEvent *op, const Entry *output)
{
    bool is_tracked = husk_event_did(op, "recorded") || husk_event_did(op, "tangent");
    HuskTie tie = output->tie;
    HuskPass pass;

    /* A tracked op may still give integers, as max and sort do beside their values. */
    if (!is_tracked || output->is_exact || husk_op_is_staircase(op->name)) {
        bool is_flat = husk_pass_at(sweep->trace, op->id, &pass) && !pass.custom;

        if (tie.kind >= HUSK_TIE_FLAT)
            return (HuskTie){is_flat ? HUSK_TIE_FLAT : HUSK_TIE_CUT, op->id};
        return tie.kind == HUSK_TIE_CONVERTED ? (HuskTie){tie.kind, op->id} : tie;
    }

    /* ATen's names are lower case, which spares most ops the question. */
    if (tie.kind == HUSK_TIE_JOINED && !g_ascii_islower(op->name[0]) &&
        husk_event_is_custom(sweep->trace, op))
        tie.op = op->id;
    return tie;
}

static bool is_returned_as_is(const GArray *operands, HuskId output)
{
    const HuskOperand *first = &g_array_index(operands, HuskOperand, 0);

    return first->role == HUSK_ROLE_IN && first->tensor == output;
}

static void sweep_dispatch(Sweep *sweep, const HuskEvent *op)
{
    g_autoptr(GArray) operands = husk_event_operands(sweep->trace, op->id);
    HuskTie tie = {0};

    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (operand->role != HUSK_ROLE_OUT || is_returned_as_is(operands, operand->tensor))
            continue;

        const Entry *own = g_hash_table_lookup(sweep->by_tensor, &operand->tensor);
        if (own && own->tie.kind)
            tie = stronger(tie, carry_back(sweep, op, own));
        g_hash_table_remove(sweep->by_tensor, &operand->tensor);
    }

    bool shape_only = tie.kind && husk_op_traits(op->name) & HUSK_OP_SHAPE_ONLY;
    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

        if (operand->role == HUSK_ROLE_IN)
            tie_tensor(sweep, operand->tensor,
                       shape_only && operand->position == 0 ? (HuskTie){0} : tie, op->id);
    }
}

/* Not a gradient, and not aux. A C program names nothing, and grad unwraps its value last. */
static bool is_output(const Sweep *sweep, const HuskEvent *unwrap)
{
    g_autofree char *name = husk_event_argument(sweep->trace, unwrap, "name");

    if (!husk_trace_meta(sweep->trace, "python") && !name)
        return g_str_equal(unwrap->name, "unwrap") &&
               !(sweep->ties->returned && g_str_equal(sweep->transform->name, "grad"));
    return name && g_str_has_prefix(name, "output");
}

static void sweep_edge(Sweep *sweep, const HuskEvent *edge)
{
    if (edge->kind == HUSK_EVENT_UNWRAP && is_output(sweep, edge)) {
        tie_input_of(sweep, edge, (HuskTie){HUSK_TIE_JOINED, 0});
        sweep->ties->returned = true;
    }
    if (edge->kind == HUSK_EVENT_WRAP) {
        HuskId tensor = husk_event_operand(sweep->trace, edge->id, HUSK_ROLE_OUT, 0);
        HuskTiedInput input = {edge->id, tensor, tie_of_input(sweep, tensor),
                               g_hash_table_contains(sweep->by_tensor, &tensor)};

        g_array_prepend_val(sweep->ties->inputs, input);
    }
}

static void sweep_call(Sweep *sweep, const HuskEvent *call)
{
    GArray *module_calls = sweep->ties->module_calls;

    sweep->ties->branches |= husk_op_is(call->name, "cond while_loop");
    if (husk_op_converts(call->name))
        tie_input_of(sweep, call, (HuskTie){HUSK_TIE_CONVERTED, call->id});
    if (g_str_equal(call->name, "functional_call") && module_calls->len < MAX_MODULE_CALLS) {
        g_autofree char *ignored = husk_event_argument(sweep->trace, call, "ignored");

        if (ignored && !g_str_equal(ignored, "[]"))
            g_array_append_val(module_calls, call->id);
    }
}

HuskTies *husk_ties_read(HuskTrace *trace, const HuskEvent *transform)
{
    g_autoptr(GHashTable) by_tensor =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) by_data =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_auto(HuskRows) scan = husk_scan_level_backwards(trace, transform);
    Sweep sweep = {trace, transform, g_new0(HuskTies, 1), 0, by_tensor, by_data};
    HuskEvent event;

    sweep.ties->inputs = g_array_new(false, false, sizeof(HuskTiedInput));
    sweep.ties->module_calls = g_array_new(false, false, sizeof(HuskId));
    for (int64_t n = 1; husk_scan_next(&scan, &event); n++) {
        if (event.kind == HUSK_EVENT_DISPATCH && sweep.horizon && event.id > sweep.horizon)
            continue;
        if (event.kind == HUSK_EVENT_DISPATCH)
            sweep_dispatch(&sweep, &event);
        else if (event.kind == HUSK_EVENT_CALL)
            sweep_call(&sweep, &event);
        else if (event.kind == HUSK_EVENT_TRANSFORM)
            sweep.ties->differentiates = true;
        else if (event.parent == transform->id)
            sweep_edge(&sweep, &event);
        if (n % EVENTS_PER_REPORT == 0)
            husk_trace_report_progress(trace, "Looking for cut derivatives",
                                       (double)(transform->last - event.id) /
                                           (double)(transform->last - transform->id));
    }
    return sweep.ties;
}

void husk_ties_free(HuskTies *ties)
{
    g_array_unref(ties->inputs);
    g_array_unref(ties->module_calls);
    g_free(ties);
}
