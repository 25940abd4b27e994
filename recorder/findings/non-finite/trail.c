/* Every hop leads to a tensor with a smaller id, so a trail ends, whatever the trace claims. */
#include "recorder/findings/non-finite/trail.h"

#include <math.h>

#include "recorder/findings/non-finite/culprit.h"
#include "recorder/findings/non-finite/score-mod.h"
#include "recorder/read/op-traits.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scan.h"
#include "recorder/read/suspects.h"

enum {
    /* After so many, a trail skims by statistics to near its beginning, which is far cheaper. */
    HOPS_BEFORE_SKIMMING = 2000,
    SKIMS_PER_REPORT = 1 << 14,
    KIND_BITS = 2,
};

static uint64_t key_of(HuskElement element)
{
    return (uint64_t)element.tensor << KIND_BITS | (uint64_t)husk_non_finite_kind(element.value);
}

GHashTable *husk_trail_new_explained(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void husk_trail_settle(const HuskTrail *trail, guint n_hops, GHashTable *explained)
{
    for (guint i = 0; i < n_hops; i++) {
        uint64_t key = key_of(husk_trail_hop(trail, i)->element);

        g_hash_table_add(explained, g_memdup2(&key, sizeof key));
    }
}

/* Moves @op from a kernel out to the last event on the way to its call that has the same result
 * and can be read better: its wrappers tell the lanes apart, and a composite counts as one op.
 * Returns that event's output. */
static HuskOnion *choose_op(HuskTrace *trace, HuskEvent *op, HuskId tensor)
{
    HuskOnion *chosen = husk_output_around(trace, op->id, tensor);
    HuskEvent outer = *op;

    while (chosen && outer.kind != HUSK_EVENT_CALL && husk_event_climb(trace, &outer) &&
           husk_event_is_op(&outer) && g_strcmp0(outer.transform, "functionalize") != 0) {
        g_autoptr(HuskOnion) output = husk_output_around(trace, outer.id, tensor);
        bool is_mapped = husk_op_traits(outer.name) & (HUSK_OP_POINTWISE | HUSK_OP_ALONG);

        if (!output)
            break;
        if (is_mapped || g_str_equal(outer.name, op->name)) {
            husk_onion_free(chosen);
            chosen = g_steal_pointer(&output);
            *op = outer;
        }
    }
    return chosen;
}

/* The same kind of number at the same index of @tensor, which has the same shape. */
static HuskElement same_place_in(HuskTrace *trace, HuskId tensor, HuskElement element)
{
    g_autoptr(HuskOnion) onion =
        tensor < element.tensor ? husk_onion_read(trace, tensor, NULL) : NULL;
    HuskSpot spot;

    if (!onion)
        return (HuskElement){0};
    husk_spot_of(onion, element.index, &spot);
    return husk_element_suspect(trace, onion, &spot, element, true);
}

static HuskElement same_bytes_in(HuskTrace *trace, HuskId tensor, HuskElement element)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);

    if (!onion || husk_onion_core(onion)->tensor >= element.tensor)
        return (HuskElement){0};
    return husk_element_within(trace, element, onion);
}

static bool is_unset(const char *op)
{
    return husk_op_is(op, "empty empty_like empty_strided new_empty new_empty_strided");
}

/* For a tensor that no op returned: an alias of what @write changed, or one that came with new
 * contents from outside the ops. */
static HuskElement before_write(HuskTrace *trace, HuskId write, HuskElement element)
{
    HuskId written = husk_event_operand(trace, write, HUSK_ROLE_OUT, 0);
    HuskId previous = husk_provenance_previous(trace, element.tensor);
    HuskElement found = same_bytes_in(trace, written, element);
    HuskEvent maker;

    /* torch.tensor() fills an empty tensor unseen, and the garbage before is of no account. */
    if (!write && husk_event_get(trace, husk_provenance_producer(trace, previous), &maker) &&
        is_unset(maker.name))
        return found;
    if (!found.tensor)
        found = same_place_in(trace, previous, element);
    if (!found.tensor && element.index < 0)
        found = same_place_in(trace, written, element);
    if (!found.tensor)
        found = same_bytes_in(trace, husk_suspects_alias(trace, element.tensor), element);
    return found;
}

/* Whether @op has @value among its arguments, or an Inf of either sign for an Inf. */
static bool is_stated(HuskTrace *trace, const HuskEvent *op, double value)
{
    g_autoptr(GArray) arguments = husk_event_arguments(trace, op);

    for (guint i = 0; i < arguments->len; i++) {
        const char *text = g_array_index(arguments, HuskArgument, i).value;

        if (g_str_equal(text + (text[0] == '-'), isnan(value) ? "nan" : "inf"))
            return true;
    }
    return false;
}

/* Fills in how @hop came about. Returns the element before it, or sets the trail's beginning. */
static HuskElement step_back(HuskTrace *trace, HuskTrail *trail, HuskHop *hop)
{
    HuskElement element = hop->element;
    g_autoptr(HuskOnion) plain = husk_onion_read(trace, element.tensor, NULL);
    HuskEvent op = {0};
    bool has_maker = plain && husk_event_get(trace, plain->rings->made_by, &op);
    g_autoptr(HuskOnion) output = has_maker ? choose_op(trace, &op, element.tensor) : NULL;
    HuskSpot spot;

    trail->beginning = HUSK_BEGAN_OUTSIDE;
    if (!output)
        return before_write(trace, op.id, element);

    hop->op = op.id;
    hop->computed = !(husk_op_traits(op.name) & HUSK_OP_MOVES);
    if (husk_score_mod_explains(trace, trail, element, plain->rings->made_by, &element))
        return element;

    husk_spot_of(output, element.index, &spot);
    element = husk_op_culprit(trace, &op, &spot, hop->element, trail->winding);
    if (element.tensor) {
        g_autoptr(HuskOnion) source = husk_onion_read(trace, element.tensor, NULL);

        hop->computed &= !source || source->value != plain->value;
    } else if (is_unset(op.name)) {
        trail->beginning = HUSK_BEGAN_UNSET;
    } else if (is_stated(trace, &op, hop->element.value)) {
        trail->beginning = HUSK_BEGAN_STATED;
    } else if (!husk_op_is(op.name, "lift_fresh detach")) {
        trail->beginning = HUSK_BEGAN_COMPUTED;
    }
    return element;
}

static HuskElement skim(HuskTrace *trace, HuskElement from)
{
    HuskId tensor = from.tensor, later = from.tensor, carrier;
    HuskSpot all;

    for (int64_t n = 1; (carrier = husk_suspects_carrier(trace, tensor, isnan(from.value))); n++) {
        later = tensor;
        tensor = carrier;
        if (n % SKIMS_PER_REPORT == 0)
            husk_trace_report_progress(trace, "Following a NaN or an Inf",
                                       1 - (double)tensor / (double)from.tensor);
    }

    /* It resumes one short, so that the elements decide the last step. */
    g_autoptr(HuskOnion) onion = later < from.tensor ? husk_onion_read(trace, later, NULL) : NULL;
    if (!onion)
        return from;
    husk_spot_of(onion, HUSK_ANYWHERE, &all);

    HuskElement found = husk_element_suspect(trace, onion, &all, from, false);
    return found.tensor ? found : from;
}

HuskTrail *husk_trail_follow(HuskTrace *trace, HuskElement start, GHashTable *explained,
                             bool winding)
{
    HuskTrail *trail = g_new0(HuskTrail, 1);

    trail->winding = winding;
    trail->hops = g_array_new(false, false, sizeof(HuskHop));
    for (HuskElement element = start; element.tensor;) {
        HuskHop hop = {.element = element};
        uint64_t key = key_of(element);

        if (g_hash_table_contains(explained, &key)) {
            trail->beginning = HUSK_BEGAN_EARLIER;
            break;
        }
        trail->blind |= element.index < 0;
        element = step_back(trace, trail, &hop);
        g_array_append_val(trail->hops, hop);
        if (element.tensor >= hop.element.tensor)
            break;
        if (element.tensor && trail->hops->len % HOPS_BEFORE_SKIMMING == 0)
            element = skim(trace, element);
    }
    return trail;
}

void husk_trail_free(HuskTrail *trail)
{
    g_array_unref(trail->hops);
    g_free(trail->score_step.sum);
    g_free(trail);
}
