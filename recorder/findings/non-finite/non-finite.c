/* NaNs and Infs that reach a result. Each is followed back from there, so that those which a mask
 * or a where() disposed of are never met. */
#include <math.h>

#include "recorder/findings/finders.h"
#include "recorder/findings/non-finite/story.h"
#include "recorder/findings/pass.h"
#include "recorder/read/op-traits.h"
#include "recorder/read/suspects.h"

enum {
    /* Past so many hops in all, only a first finding is still worth the time. */
    MAX_HOPS = 20000,
    MAX_FINDINGS = 8,
};

typedef struct {
    HuskTrace *trace;
    HuskFindings *findings;
    GHashTable *explained;
    GArray *blamed;  /* of HuskId: ops, so that one which gave both a NaN and an Inf counts once */
    guint n_earlier; /* findings of other kinds */
    int64_t hops;
} Hunt;

/* ---- Who is to blame ---- */

static HuskOpTraits traits_of(HuskTrace *trace, const HuskHop *hop)
{
    HuskEvent op;

    return husk_event_get(trace, hop->op, &op) ? husk_op_traits(op.name) : 0;
}

static int find_first_use(const HuskTrail *trail)
{
    int hop = (int)trail->hops->len - 1;

    while (hop >= 0 && !husk_trail_hop(trail, hop)->computed)
        hop--;
    return hop;
}

static bool stays_a_mask(HuskTrace *trace, const HuskTrail *trail, int masking)
{
    for (int i = 0; i < masking; i++) {
        const HuskHop *hop = husk_trail_hop(trail, i);

        if (hop->computed && !(traits_of(trace, hop) & HUSK_OP_KEEPS_MASKS))
            return false;
    }
    return true;
}

static bool meets_a_softmax(HuskTrace *trace, const HuskTrail *trail, int first_use)
{
    for (int i = first_use; i >= 0; i--) {
        const HuskHop *hop = husk_trail_hop(trail, i);

        if (husk_op_is(
                husk_call_around(trace, hop->op).name,
                "softmax log_softmax safe_softmax logsumexp cross_entropy cross_entropy_loss "
                "scaled_dot_product_attention flex_attention"))
            return true;
        if (isnan(hop->element.value))
            break;
    }
    return false;
}

/* For an Inf that no op computed: the hop that makes a mask of it, or -1 if it is bad data. */
static int find_masking(HuskTrace *trace, const HuskTrail *trail, int first_use)
{
    int last = (int)trail->hops->len - 1;
    const HuskHop *origin = husk_trail_hop(trail, last);

    if (isnan(origin->element.value) || trail->beginning == HUSK_BEGAN_UNSET)
        return -1;
    if (first_use == last && trail->beginning == HUSK_BEGAN_STATED)
        return last;

    /* where() and masked_fill() pass data on too, so only a lone number is their mask. */
    g_autoptr(HuskOnion) source = husk_onion_read(trace, origin->element.tensor, NULL);
    bool is_number = trail->beginning == HUSK_BEGAN_STATED || (source && !source->rings->ndim);
    for (int i = last; i > first_use && is_number; i--) {
        if (traits_of(trace, husk_trail_hop(trail, i)) & HUSK_OP_MASKS)
            return i;
    }

    /* A table of -inf is a mask if it is used as one. */
    bool is_low = origin->element.value < 0 || origin->element.index < 0;
    bool stays =
        isinf(husk_trail_hop(trail, 0)->element.value) && stays_a_mask(trace, trail, first_use + 1);
    return is_low && (stays || meets_a_softmax(trace, trail, first_use)) ? first_use : -1;
}

static HuskBlame find_blame(HuskTrace *trace, const HuskTrail *trail)
{
    if (trail->beginning == HUSK_BEGAN_COMPUTED)
        return (HuskBlame){HUSK_BLAME_BIRTH, trail->hops->len - 1};

    int first_use = find_first_use(trail);
    if (first_use < 0)
        return (HuskBlame){HUSK_BLAME_NOBODY, 0};

    int masking = find_masking(trace, trail, first_use);
    if (masking < 0)
        return (HuskBlame){HUSK_BLAME_FIRST_USE, first_use};

    int spoiling = husk_trail_find_spoiling(trail);
    if (spoiling >= 0)
        return (HuskBlame){HUSK_BLAME_SPOILED_MASK, spoiling};
    return (HuskBlame){
        stays_a_mask(trace, trail, masking) ? HUSK_BLAME_NOBODY : HUSK_BLAME_LEAKED_MASK, masking};
}

/* ---- Results ---- */

static bool is_newly_blamed(Hunt *hunt, HuskId op)
{
    HuskPass pass;
    HuskId deed = husk_pass_at(hunt->trace, op, &pass) && !pass.custom ? pass.rule.id : op;

    for (guint i = 0; i < hunt->blamed->len; i++) {
        if (g_array_index(hunt->blamed, HuskId, i) == deed)
            return false;
    }
    g_array_append_val(hunt->blamed, deed);
    return true;
}

/* In `m = x.mean(); y = x - m`, the direct way from y to x passes over the first use of x. */
static void find_earlier_use(Hunt *hunt, HuskTrail **trail, HuskBlame *blame)
{
    HuskElement start = husk_trail_hop(*trail, 0)->element;
    g_autoptr(HuskTrail) winding = husk_trail_follow(hunt->trace, start, hunt->explained, true);

    if (winding->beginning != (*trail)->beginning)
        return;

    HuskBlame other = find_blame(hunt->trace, winding);
    if (other.reason == blame->reason &&
        husk_trail_hop(winding, other.hop)->op < husk_trail_hop(*trail, blame->hop)->op) {
        husk_trail_free(*trail);
        *trail = g_steal_pointer(&winding);
        *blame = other;
    }
}

static void follow(Hunt *hunt, const HuskEvent *result, HuskElement start)
{
    g_autoptr(HuskTrail) trail = husk_trail_follow(hunt->trace, start, hunt->explained, false);

    hunt->hops += trail->hops->len + 1;
    if (trail->beginning == HUSK_BEGAN_EARLIER) {
        husk_trail_settle(trail, trail->hops->len, hunt->explained);
        return;
    }
    if (trail->blind)
        husk_findings_add_gap(
            hunt->findings, "Some tensors kept only their statistics, so a NaN or an Inf was "
                            "followed by whole tensors: its lane may be unknown, and a masked one "
                            "may be blamed. Record with --values all and a larger --budget.");

    HuskBlame blame = find_blame(hunt->trace, trail);
    if (blame.reason == HUSK_BLAME_NOBODY)
        return;
    if (blame.reason == HUSK_BLAME_FIRST_USE)
        find_earlier_use(hunt, &trail, &blame);
    husk_trail_settle(trail, blame.hop + (blame.reason != HUSK_BLAME_LEAKED_MASK), hunt->explained);
    if (is_newly_blamed(hunt, husk_trail_hop(trail, blame.hop)->op))
        husk_findings_add(hunt->findings->found, hunt->trace,
                          husk_tell_non_finite(hunt->trace, trail, blame, result));
}

static bool has_found(const Hunt *hunt)
{
    return hunt->findings->found->len > hunt->n_earlier;
}

static void examine_tensor(Hunt *hunt, const HuskEvent *result, HuskId tensor)
{
    g_autoptr(HuskOnion) onion = tensor ? husk_onion_read(hunt->trace, tensor, NULL) : NULL;
    bool is_weary = hunt->hops > MAX_HOPS;

    if (!onion)
        return;
    if (is_weary && onion->stored.infs > 0)
        husk_findings_add_gap(hunt->findings, "So many results hold the infinities of masks that "
                                              "the later ones were searched for NaNs only.");
    if (is_weary && !onion->stored.nans)
        return;

    g_autoptr(GArray) starts = husk_element_sample(hunt->trace, onion);
    for (guint i = 0; i < starts->len; i++) {
        HuskElement start = g_array_index(starts, HuskElement, i);

        if (hunt->hops <= MAX_HOPS || (isnan(start.value) && !has_found(hunt)))
            follow(hunt, result, start);
    }
}

/* grad and the Jacobians compute their function's value, but do not return it. */
static bool is_withheld(HuskTrace *trace, const HuskEvent *unwrap, const HuskEvent *transform)
{
    g_autofree char *name = husk_event_argument(trace, unwrap, "name");

    return husk_op_is(transform->name, "grad jacrev") &&
           g_strcmp0(transform->transform, "grad") == 0 && name && g_str_has_prefix(name, "output");
}

/* A conversion inside an op or a rule is a means to that op's result. */
static bool serves_an_op(HuskTrace *trace, const HuskEvent *call)
{
    g_autoptr(GArray) path = husk_event_path(trace, call->parent);

    for (guint i = 0; i < path->len; i++) {
        HuskEventKind kind = g_array_index(path, HuskEvent, i).kind;

        if (kind == HUSK_EVENT_KERNEL || kind == HUSK_EVENT_BACKWARD)
            return !g_str_equal(call->name, "print");
    }
    return husk_event_is_internal(call);
}

static void examine(Hunt *hunt, const HuskEvent *result)
{
    g_autoptr(GArray) operands = husk_event_operands(hunt->trace, result->id);
    bool is_unwrap = result->kind == HUSK_EVENT_UNWRAP;
    bool returns = is_unwrap || g_str_equal(result->name, "pullback");
    HuskEvent transform = {0};

    if (is_unwrap && (!husk_event_get(hunt->trace, result->parent, &transform) ||
                      is_withheld(hunt->trace, result, &transform)))
        return;
    if (!returns && serves_an_op(hunt->trace, result))
        return;

    /* What leaves a vmap is read with its wrapper still on, so that the first lane comes first. */
    HuskRole role =
        returns && g_strcmp0(transform.transform, "vmap") != 0 ? HUSK_ROLE_OUT : HUSK_ROLE_IN;
    for (guint i = 0; i < operands->len; i++) {
        if (g_array_index(operands, HuskOperand, i).role == role)
            examine_tensor(hunt, result, g_array_index(operands, HuskOperand, i).tensor);
    }
}

void husk_find_non_finite(HuskTrace *trace, HuskFindings *findings)
{
    if (g_strcmp0(husk_trace_meta(trace, "values"), "none") == 0)
        husk_findings_add_gap(findings, "The trace keeps no values, so it cannot show a NaN or an "
                                        "Inf. Record with --values all.");
    if (!husk_suspects_any_non_finite(trace))
        return;

    g_autoptr(GArray) results = husk_suspects_results(trace);
    g_autoptr(GHashTable) explained = husk_trail_new_explained();
    g_autoptr(GArray) blamed = g_array_new(false, false, sizeof(HuskId));
    Hunt hunt = {trace, findings, explained, blamed, findings->found->len, 0};
    HuskEvent result;

    for (guint i = 0; i < results->len; i++) {
        if (findings->found->len - hunt.n_earlier >= MAX_FINDINGS ||
            (hunt.hops > MAX_HOPS && has_found(&hunt)) ||
            !husk_event_get(trace, g_array_index(results, HuskId, i), &result))
            break;
        husk_trace_report_progress(trace, "Looking for NaNs and Infs", (double)i / results->len);
        examine(&hunt, &result);
    }
}
