/* What a level did with an op, in a sentence. */
#include "recorder/read/check.h"
#include "recorder/read/describe.h"
#include "recorder/read/scan.h"
#include "recorder/read/statistics.h"

#define MAX_SAVED_INPUTS 31

static void describe_peeling(HuskText *text, HuskTrace *trace, const HuskEvent *event)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, event->id);
    g_autoptr(GString) axes = g_string_new(NULL);
    int64_t size = 0;
    int first_axis = -1;
    bool differ = false;

    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);
        g_autoptr(HuskOnion) onion =
            operand->role == HUSK_ROLE_IN ? husk_onion_read(trace, operand->tensor, NULL) : NULL;
        const HuskRing *ring = onion ? onion->rings : NULL;

        if (!ring || ring->level != event->level || ring->batch_dim < 0)
            continue;
        size = ring[1].axes[ring->batch_dim].size;
        first_axis = first_axis < 0 ? ring->batch_dim : first_axis;
        differ |= ring->batch_dim != first_axis;
        g_string_append_printf(axes, "%s%d", axes->len ? " and " : "", ring->batch_dim);
    }

    if (differ)
        husk_text_plain(text, ": peels axes %s", axes->str);
    else if (first_axis >= 0)
        husk_text_plain(text, ": peels axis %d", first_axis);
    if (first_axis >= 0 && size != HUSK_UNKNOWN_SIZE)
        husk_text_plain(text, ", size %" G_GINT64_FORMAT, size);
}

static void describe_recording(HuskText *text, const HuskEvent *event)
{
    uint32_t inputs = event->saved >> 1;
    const char *joint = (inputs & (inputs - 1)) ? ", saves inputs " : ", saves input ";

    husk_text_plain(text, "Records a backward node");
    for (int i = 0; i < MAX_SAVED_INPUTS; i++) {
        if (inputs & (1U << i)) {
            husk_text_plain(text, "%s%d", joint, i);
            joint = inputs >> (i + 1) & ((inputs >> (i + 1)) - 1) ? ", " : " and ";
        }
    }
    if (event->saved & 1)
        husk_text_plain(text, inputs ? " and the output" : ", saves the output");
}

static const char *non_finite_among(HuskTrace *trace, HuskId event, HuskRole role)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, event);
    HuskNonFinite held = 0;

    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);
        g_autoptr(HuskOnion) onion =
            operand->role == role ? husk_onion_read(trace, operand->tensor, NULL) : NULL;

        if (onion)
            held |= husk_onion_non_finite(trace, onion);
    }
    if (held & HUSK_HOLDS_NAN)
        return held & HUSK_HOLDS_INF ? "NaN, Inf" : "NaN";
    return held ? "Inf" : NULL;
}

const char *husk_describe_non_finite(HuskTrace *trace, HuskId event)
{
    return non_finite_among(trace, event, HUSK_ROLE_OUT);
}

const char *husk_describe_non_finite_inputs(HuskTrace *trace, HuskId event)
{
    return non_finite_among(trace, event, HUSK_ROLE_IN);
}

static void describe_kernel(HuskText *text, HuskTrace *trace, const HuskEvent *event)
{
    const char *non_finite = husk_describe_non_finite(trace, event->id);

    if (husk_event_is_custom(trace, event))
        husk_text_plain(text, "Runs the function's own forward");
    else if (event->traced)
        husk_text_plain(text, "Only traced: finds the shape");
    else if (husk_event_did(event, "fused"))
        husk_text_plain(text, "Runs fused, a block at a time, and keeps no scores");
    else if (g_str_has_suffix(event->name, "_"))
        husk_text_plain(text, "Writes into a plain tensor");
    else
        husk_text_plain(text, "Runs on plain tensors");
    if (!non_finite)
        return;
    husk_text_plain(text, non_finite_among(trace, event->id, HUSK_ROLE_IN)
                              ? ": an input is not finite, and the output holds "
                              : ": the inputs are finite, but the output holds ");
    husk_text_add(text, HUSK_STYLE_ALERT, 0, "%s", non_finite);
}

static void describe_custom_recording(HuskText *text, HuskTrace *trace, const HuskEvent *event)
{
    int64_t saved = husk_rows_single(
        husk_rows(trace, "SELECT count(*) FROM more_saved WHERE event = ?", event->id));

    husk_text_plain(text, "Records the function's own backward");
    if (saved)
        husk_text_plain(text, ", saves %" G_GINT64_FORMAT " tensor%s", saved, saved > 1 ? "s" : "");
}

static const char *lifting(const HuskEvent *event)
{
    if (g_strcmp0(event->transform, "functionalize") == 0)
        return "Wraps the result: there is nothing to rewrite";
    if (g_strcmp0(event->transform, "grad") != 0)
        return "Lifts the result, which gets no tangent at this level";
    return event->grad_enabled ? "Lifts the result, which gets no gradient at this level"
                               : "Lifts the result and records nothing: gradients are off";
}

/* For the actions that have no details. */
static const char *sentence(const HuskEvent *event, bool is_custom)
{
    if (husk_event_did(event, "passed"))
        return g_strcmp0(event->transform, "vmap") == 0
                   ? "Passes it through: no input is batched at this level"
                   : "Passes it through: no input is wrapped at this level";
    if (husk_event_did(event, "tangent"))
        return is_custom ? "Computes the tangent with the function's own jvp"
                         : "Computes the tangent beside the result";
    if (husk_event_did(event, "rewritten"))
        return g_str_has_suffix(event->name, "_")
                   ? "Replaces the write with ops that make new tensors"
                   : "Replaces the view with a copy";
    if (husk_event_did(event, "faked"))
        return "Runs no kernel: finds the shape, the strides and the dtype";
    if (husk_event_did(event, "delegated"))
        return g_strcmp0(event->transform, "jagged") == 0
                   ? "Turns it into ops on the packed values"
                   : "Calls the subclass's __torch_dispatch__";
    if (husk_event_did(event, "lifted"))
        return lifting(event);
    return event->action ? event->action : "";
}

void husk_describe_action(HuskText *text, HuskTrace *trace, const HuskEvent *event)
{
    bool is_custom = husk_event_is_custom(trace, event);

    if (event->kind == HUSK_EVENT_KERNEL) {
        describe_kernel(text, trace, event);
    } else if (event->kind == HUSK_EVENT_CHECK) {
        husk_describe_verdict(text, trace, event);
    } else if (husk_event_did(event, "batched")) {
        husk_text_plain(text, is_custom ? "The function's vmap rule" : "Batching rule");
        describe_peeling(text, trace, event);
    } else if (husk_event_did(event, "looped")) {
        husk_text_plain(text, "No batching rule, so a slow loop over the lanes");
        describe_peeling(text, trace, event);
    } else if (husk_event_did(event, "captured")) {
        husk_text_plain(text, "Adds line %" G_GINT64_FORMAT " to the graph", event->graph_line);
    } else if (husk_event_did(event, "recorded") && is_custom) {
        describe_custom_recording(text, trace, event);
    } else if (husk_event_did(event, "recorded")) {
        describe_recording(text, event);
    } else {
        husk_text_plain(text, "%s", sentence(event, is_custom));
    }
}
