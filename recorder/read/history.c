#include "recorder/read/history.h"

#include "recorder/read/describe.h"
#include "recorder/read/op-reach.h"
#include "recorder/read/scan.h"
#include "recorder/read/suspects.h"

enum {
    MAX_OPERANDS = 16,
    MAX_UNWRAPS = 256,
    /* Not every move is a step: an alias leads to its write without one. */
    MAX_MOVES = 16 * HUSK_HISTORY_MAX_STEPS,
};

#define DIVISIONS "div true_divide remainder fmod"

const char husk_history_widening[] =
    "A single element cannot be followed through this op, so the history goes on with a slice.";

typedef struct {
    HuskTrace *trace;
    HuskHistory *history;
    const GArray *choices;
} Walk;

static void clear_value(void *value)
{
    husk_text_free(((HuskHistoryValue *)value)->text);
}

static void clear_step(void *data)
{
    HuskHistoryStep *step = data;

    husk_text_free(step->deed);
    clear_value(&step->result);
    g_array_unref(step->operands);
}

/* Adds a step in which @event gave @place, as @onion shows it. It lasts until the next is added. */
static HuskHistoryStep *add_step(const Walk *walk, const HuskEvent *event, const HuskOnion *onion,
                                 const HuskPlace *place, bool *is_spoiled)
{
    GArray *steps = walk->history->steps;
    HuskHistoryStep step = {
        .event = event->id,
        .deed = husk_text_new(),
        .result = {*place, husk_text_new()},
        .operands = g_array_new(false, false, sizeof(HuskHistoryValue)),
        .followed = -1,
    };

    step.result.place.tensor = onion->rings->tensor;
    *is_spoiled = husk_describe_place(step.result.text, walk->trace, onion, place);
    g_array_set_clear_func(step.operands, clear_value);
    g_array_append_val(steps, step);
    return &g_array_index(steps, HuskHistoryStep, steps->len - 1);
}

/* Returns whether it holds a NaN or an Inf. */
static bool add_operand(const Walk *walk, HuskHistoryStep *step, const HuskOnion *onion,
                        const HuskPlace *place)
{
    HuskHistoryValue operand = {*place, husk_text_new()};

    g_array_append_val(step->operands, operand);
    return husk_describe_place(operand.text, walk->trace, onion, place);
}

/* ---- Wraps and unwraps ---- */

/* No tensor names the unwrap that returned it, but those are the last events of a transform. */
static bool find_unwrap_in(HuskTrace *trace, const HuskEvent *transform, HuskId tensor,
                           HuskEvent *edge)
{
    if (!husk_event_get(trace, transform->last, edge))
        return false;
    while (edge->parent != transform->id && husk_event_climb(trace, edge))
        ;
    for (int i = 0; i < MAX_UNWRAPS && edge->kind == HUSK_EVENT_UNWRAP; i++) {
        if (husk_event_operand(trace, edge->id, HUSK_ROLE_OUT, 0) == tensor)
            return true;
        if (!husk_event_previous_sibling(trace, edge))
            break;
    }
    return false;
}

static bool find_edge(HuskTrace *trace, const HuskOnion *onion, HuskEvent *edge)
{
    HuskId tensor = onion->rings->tensor;
    HuskEvent outer;

    if (husk_event_get(trace, onion->rings->made_by, edge) && edge->kind == HUSK_EVENT_WRAP &&
        husk_event_operand(trace, edge->id, HUSK_ROLE_OUT, 0) == tensor)
        return true;
    if (!husk_event_get(trace, husk_onion_core(onion)->made_by, &outer))
        return false;
    while (husk_event_climb(trace, &outer)) {
        if (outer.kind == HUSK_EVENT_TRANSFORM && find_unwrap_in(trace, &outer, tensor, edge))
            return true;
    }
    return false;
}

/* An edge changes the wrappers and leaves the core. Returns false if @place came through none. */
static bool cross_edge(const Walk *walk, const HuskOnion *onion, HuskPlace *place)
{
    const GArray *steps = walk->history->steps;
    HuskEvent edge;
    bool is_spoiled;

    if (!find_edge(walk->trace, onion, &edge) ||
        (steps->len && g_array_index(steps, HuskHistoryStep, steps->len - 1).event <= edge.id))
        return false;

    HuskId before = husk_event_operand(walk->trace, edge.id, HUSK_ROLE_IN, 0);
    g_autoptr(HuskOnion) input = before ? husk_onion_read(walk->trace, before, NULL) : NULL;
    if (!input || husk_onion_core(input)->tensor != husk_onion_core(onion)->tensor)
        return false;

    HuskHistoryStep *step = add_step(walk, &edge, onion, place, &is_spoiled);
    husk_describe_event(step->deed, walk->trace, &edge, HUSK_DESCRIBE_NAME);
    place->tensor = before;
    add_operand(walk, step, input, place);
    step->followed = 0;
    return true;
}

/* ---- Ops ---- */

/* Moves @op from a kernel out towards its call, as far as the result is the plain @tensor. Returns
 * that result in its wrappers, which tell the lanes apart. */
static HuskOnion *climb_with_result(HuskTrace *trace, HuskEvent *op, HuskId tensor)
{
    HuskOnion *result = husk_output_around(trace, op->id, tensor), *wrapped;
    HuskEvent outer = *op;

    while (result && op->kind != HUSK_EVENT_CALL && husk_event_climb(trace, &outer) &&
           husk_event_is_op(&outer) && (wrapped = husk_output_around(trace, outer.id, tensor))) {
        husk_onion_free(result);
        result = wrapped;
        *op = outer;
    }
    return result;
}

/* Finds the share of @input in @place, which is in @result. Returns false if it has none. */
static bool find_share(HuskReach *reach, const HuskOnion *result, const HuskPlace *place,
                       int position, const HuskOnion *input, HuskPlace *share)
{
    bool is_lookup = husk_op_is(reach->op->name, "gather index_select");
    bool is_mapped =
        reach->traits & (HUSK_OP_POINTWISE | HUSK_OP_MOVES) && !(is_lookup && position);
    HuskSpot spot;

    if (input->has_bytes && input->value == result->value &&
        husk_place_in_alias(result, place, input, share))
        return true;
    if (!is_mapped)
        husk_spot_in_lanes(input, reach->spot, &spot);
    else if (!husk_reach_narrow(reach, position, input, &spot))
        return false;
    share->tensor = input->rings->tensor;
    husk_spot_to_core(input, &spot, share->at);
    return true;
}

static void describe_deed(HuskText *deed, HuskTrace *trace, const HuskReach *reach,
                          const HuskOnion *result, const HuskPlace *place)
{
    const HuskEvent *op = reach->op;
    g_autofree char *sum = NULL;

    /* Of an op that only moves a number, the shapes and arguments say more. */
    if ((reach->traits & (HUSK_OP_MOVES | HUSK_OP_MASKS)) != HUSK_OP_MOVES &&
        husk_place_is_single(result, place))
        sum = husk_reach_formula(trace, op->id, husk_element_at(trace, result, reach->spot));
    if (sum)
        husk_text_plain(deed, "%s", sum);
    else
        husk_describe_event(deed, trace, op, HUSK_DESCRIBE_NAME | HUSK_DESCRIBE_INPUTS);
}

static void add_shares(const Walk *walk, HuskHistoryStep *step, HuskReach *reach,
                       const HuskOnion *result, bool is_spoiled)
{
    g_autoptr(GArray) operands = husk_event_operands(walk->trace, step->event);
    int best_rank = -1;
    HuskId newest = 0;

    for (guint i = 0; i < operands->len && step->operands->len < MAX_OPERANDS; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);
        g_autoptr(HuskOnion) input = operand->role == HUSK_ROLE_IN
                                         ? husk_onion_read(walk->trace, operand->tensor, NULL)
                                         : NULL;
        HuskPlace share = {0};

        /* Ids only fall on the way back, so a history ends whatever the trace claims. */
        if (!input || husk_onion_core(input)->tensor >= husk_onion_core(result)->tensor ||
            !find_share(reach, result, &step->result.place, operand->position, input, &share))
            continue;

        const HuskElementType *type = husk_element_type_find(input->rings->dtype);
        bool explains = add_operand(walk, step, input, &share) && is_spoiled;
        bool divides =
            is_spoiled && operand->position == 1 && husk_op_is(reach->op->name, DIVISIONS);
        int rank = 4 * explains + 2 * divides + (type && husk_element_type_is_inexact(type));

        if (rank > best_rank || (rank == best_rank && husk_onion_core(input)->tensor > newest)) {
            step->followed = (int)step->operands->len - 1;
            best_rank = rank;
            newest = husk_onion_core(input)->tensor;
        }
    }
}

/* Returns where the history goes on. */
static HuskPlace cross_op(const Walk *walk, const HuskEvent *op, const HuskOnion *result,
                          const HuskPlace *place)
{
    guint number = walk->history->steps->len;
    bool is_spoiled;
    HuskSpot spot;

    husk_spot_from_core(result, place->at, &spot);

    HuskHistoryStep *step = add_step(walk, op, result, place, &is_spoiled);
    HuskReach reach = husk_reach_of(walk->trace, op, &spot);

    describe_deed(step->deed, walk->trace, &reach, result, place);
    add_shares(walk, step, &reach, result, is_spoiled);
    if (walk->choices && number < walk->choices->len &&
        (guint)g_array_index(walk->choices, int, number) < step->operands->len)
        step->followed = g_array_index(walk->choices, int, number);
    if (step->followed < 0) {
        walk->history->ending = "It begins here: no tensor went into it.";
        return (HuskPlace){0};
    }

    HuskPlace next = g_array_index(step->operands, HuskHistoryValue, step->followed).place;
    g_autoptr(HuskOnion) input = husk_onion_read(walk->trace, next.tensor, NULL);

    step->widens =
        input && husk_place_is_single(result, place) && !husk_place_is_single(input, &next);
    return next;
}

/* PyTorch takes some views where no op shows. */
static HuskPlace in_unseen_base(HuskTrace *trace, const HuskOnion *onion, const HuskPlace *place)
{
    HuskId alias = husk_suspects_alias(trace, husk_onion_core(onion)->tensor);
    g_autoptr(HuskOnion) base = alias ? husk_onion_read(trace, alias, NULL) : NULL;
    HuskPlace found = {0};

    return base && husk_place_in_alias(onion, place, base, &found) ? found : (HuskPlace){0};
}

static HuskPlace move_back(const Walk *walk, HuskPlace place)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(walk->trace, place.tensor, NULL);
    HuskEvent op;

    if (!onion) {
        walk->history->ending = "The trace lacks what came before.";
        return (HuskPlace){0};
    }
    if (cross_edge(walk, onion, &place))
        return place;

    const HuskRing *core = husk_onion_core(onion);
    g_autoptr(HuskOnion) result = husk_event_get(walk->trace, core->made_by, &op)
                                      ? climb_with_result(walk->trace, &op, core->tensor)
                                      : NULL;
    if (result)
        return cross_op(walk, &op, result, &place);

    HuskPlace before = husk_place_before_write(walk->trace, onion, &place);
    return before.tensor ? before : in_unseen_base(walk->trace, onion, &place);
}

HuskHistory *husk_history_read(HuskTrace *trace, const HuskPlace *start, const GArray *choices)
{
    HuskHistory *history = g_new(HuskHistory, 1);
    Walk walk = {trace, history, choices};
    HuskPlace place = *start;

    history->steps = g_array_new(false, false, sizeof(HuskHistoryStep));
    history->ending = "No recorded op made it: it came from outside.";
    g_array_set_clear_func(history->steps, clear_step);
    husk_trace_begin_reads(trace);
    for (int moves = 0; place.tensor && !g_cancellable_is_cancelled(trace->cancellable); moves++) {
        if (moves == MAX_MOVES || history->steps->len == HUSK_HISTORY_MAX_STEPS) {
            history->ending = "It goes further back. Ask for the history of the last operand.";
            break;
        }
        place = move_back(&walk, place);
    }
    husk_trace_end_reads(trace);
    return history;
}

void husk_history_free(HuskHistory *history)
{
    if (!history)
        return;
    g_array_unref(history->steps);
    g_free(history);
}
