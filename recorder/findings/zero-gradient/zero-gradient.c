/* Inputs of grad or jvp that no differentiable path joins to an output. */
#include "recorder/findings/finders.h"
#include "recorder/findings/pass.h"
#include "recorder/findings/zero-gradient/ties.h"
#include "recorder/read/op-traits.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scan.h"
#include "recorder/read/suspects.h"

enum {
    MAX_NAMES_TOLD = 3,
};

/* The inputs of one transform that share a cause. */
typedef struct {
    HuskTrace *trace;
    const HuskEvent *transform;
    const HuskTiedInput *input; /* the first */
    char *subject;              /* "the gradient of x is zero" */
} Loss;

/* ---- Words ---- */

static char *name_of_input(HuskTrace *trace, const HuskTiedInput *input)
{
    HuskEvent wrap;
    char *name = NULL;

    if (husk_event_get(trace, input->wrap, &wrap) &&
        !(name = husk_event_argument(trace, &wrap, "name")))
        name = husk_event_argument(trace, &wrap, "path");
    return name ? name : g_strdup("an input");
}

/* @inputs is an array of HuskTiedInput *. */
static char *describe_subject(HuskTrace *trace, const GPtrArray *inputs)
{
    GString *text = g_string_new("the derivative with respect to ");
    guint told = MIN(inputs->len, MAX_NAMES_TOLD);

    for (guint i = 0; i < told; i++) {
        g_autofree char *name = name_of_input(trace, inputs->pdata[i]);

        g_string_append_printf(text, "%s%s",
                               i == 0                 ? ""
                               : i + 1 == inputs->len ? " and "
                                                      : ", ",
                               name);
    }
    if (told < inputs->len)
        g_string_append_printf(text, " and %u more", inputs->len - told);
    return g_string_free(g_string_append(text, " is zero"), false);
}

static HuskFinding *tell(const Loss *loss, HuskId cause, const char *why, const char *label,
                         const char *advice)
{
    HuskFinding *finding =
        husk_finding_new(HUSK_FINDING_ZERO_GRADIENT, "%s: %s", loss->subject, why);

    husk_finding_mark(finding, loss->trace, (HuskMark){HUSK_MARK_CAUSE, .event = cause}, "%s",
                      label);
    husk_finding_advise(finding, "%s", advice);
    return finding;
}

static const char *exact_dtype_of_result(HuskTrace *trace, const HuskEvent *op)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, op->id);
    HuskId last =
        operands->len ? g_array_index(operands, HuskOperand, operands->len - 1).tensor : 0;
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, last, NULL);
    const HuskElementType *type = onion ? husk_element_type_find(onion->rings->dtype) : NULL;

    return type && !husk_element_type_is_inexact(type) ? type->name : NULL;
}

static HuskFinding *tell_cut(const Loss *loss)
{
    static const char last_path[] = "the last path to the output is cut here";
    HuskEvent op = {.name = "?"}, call = husk_call_around(loss->trace, loss->input->tie.op);
    g_autofree char *why = NULL;

    husk_event_get(loss->trace, loss->input->tie.op, &op);
    if (husk_op_converts(call.name) || husk_op_converts(op.name))
        return tell(loss, call.id, "its values are copied out into plain numbers", last_path,
                    "item(), float(), tolist(), numpy() and torch.tensor([a, b]) give constants. "
                    "Keep to tensor ops: torch.stack([a, b]) builds a tensor from others.");
    if (husk_op_is(op.name, "detach"))
        return tell(loss, call.id, "it reaches the output only detached", last_path,
                    "detach(), .data and torch.tensor(x) keep a value and drop its derivative. Use "
                    "the tensor itself, or clone() for a copy.");

    const char *dtype = exact_dtype_of_result(loss->trace, &op);
    if (dtype) {
        why = g_strdup_printf("%s gives %s, which has no derivative", call.name, dtype);
        return tell(loss, call.id, why, last_path,
                    "Use a smooth stand-in, such as a softmax-weighted sum for argmax or a sigmoid "
                    "for a comparison.");
    }
    if (husk_op_is_staircase(op.name)) {
        why = g_strdup_printf("%s is flat between its steps", op.name);
        return tell(loss, call.id, why, last_path,
                    "Use a smooth stand-in, or let the gradient pass straight through: "
                    "x + (step(x) - x).detach().");
    }
    if (!call.grad_enabled) {
        why = g_strdup_printf("%s runs under no_grad", call.name);
        return tell(loss, call.id, why, last_path,
                    "no_grad cuts every path through its block, not just those to the weights. To "
                    "freeze weights, detach them or leave them out of what is differentiated.");
    }
    why = g_strdup_printf("%s passes on no derivative", call.name);
    return tell(loss, call.id, why, last_path,
                "Either the op has none, or its operand is not tracked: look for .data, detach_() "
                "or an output that a custom function marks as not differentiable.");
}

/* Returns the name among those that @call ignored which @input has as its key, or NULL. */
static char *ignored_key(HuskTrace *trace, const HuskTiedInput *input, const char *ignored)
{
    g_autofree char *name = name_of_input(trace, input);
    const char *start = g_strrstr(name, "['");

    if (!start || !g_str_has_suffix(start + 2, "']"))
        return NULL;

    g_autofree char *key = g_strndup(start + 2, strlen(start) - 4);
    g_autofree char *single = g_strconcat("'", key, "'", NULL);
    g_autofree char *twice = g_strconcat("\"", key, "\"", NULL);
    return strstr(ignored, single) || strstr(ignored, twice) ? g_steal_pointer(&key) : NULL;
}

/* The names belong to the dict. It was built where its tensors were copied out of the module. */
static HuskId find_dict_maker(const Loss *loss)
{
    HuskId given = husk_event_operand(loss->trace, loss->input->wrap, HUSK_ROLE_IN, 0);
    HuskEvent maker;

    return husk_event_get(loss->trace, husk_provenance_producer(loss->trace, given), &maker) &&
                   maker.frame && husk_op_is(maker.name, "detach clone")
               ? maker.id
               : 0;
}

static HuskFinding *tell_ignored(const Loss *loss, HuskId module_call)
{
    static const char advice[] = "Use the names of that very module's named_parameters(), and pass "
                                 "strict=True to have others refused.";
    HuskEvent call = husk_call_around(loss->trace, module_call);
    g_autofree char *ignored = husk_event_argument(loss->trace, &call, "ignored");
    g_autofree char *key = ignored ? ignored_key(loss->trace, loss->input, ignored) : NULL;
    g_autofree char *label = g_strconcat("the module has nothing called ", ignored, NULL);
    const char *why = "functional_call ignores names that the module does not have";
    HuskId maker = key ? find_dict_maker(loss) : 0;

    if (!maker)
        return tell(loss, call.id, why, label, advice);

    HuskFinding *finding = tell(loss, maker, why, "the tensors get their names here", advice);
    husk_finding_mark(finding, loss->trace, (HuskMark){HUSK_MARK_CONTEXT, .event = call.id}, "%s",
                      label);
    return finding;
}

static HuskFinding *tell_loss(const Loss *loss, const HuskTies *ties)
{
    HuskTie tie = loss->input->tie;

    if (tie.kind == HUSK_TIE_JOINED)
        return tell(loss, husk_call_around(loss->trace, tie.op).id,
                    "a custom function gives it no gradient",
                    "its backward returns None, or its output is marked as not differentiable",
                    "Return a gradient from backward for each input that needs one.");
    if (tie.kind >= HUSK_TIE_CONVERTED)
        return tell_cut(loss);
    if (ties->module_calls->len)
        return tell_ignored(loss, g_array_index(ties->module_calls, HuskId, 0));
    if (tie.kind == HUSK_TIE_BYPASSED)
        return tell(loss, husk_call_around(loss->trace, tie.op).id,
                    "the function uses the same data, but not through its argument",
                    "this reads a tensor that the transform does not track",
                    "Only the argument is tracked, not the variable outside that it came from, nor "
                    "its .data. Use the argument; for a module's parameters, use functional_call.");
    return tell(loss, loss->transform->id, "the output does not depend on it",
                loss->input->used ? "nothing that the function computes from it reaches the output"
                                  : "the function never uses it",
                "Check argnums and the order of the arguments, and that the function returns what "
                "it computed from this one.");
}

/* ---- Which inputs are lost ---- */

/* Whether the transform's backward pass found no gradient for @input, and made zeros instead. */
static bool got_zeros(HuskTrace *trace, const HuskTiedInput *input)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, input->tensor, NULL);
    HuskId gradient = onion ? husk_provenance_gradient(trace, onion->rings) : 0;
    g_autoptr(HuskOnion) zeros = husk_onion_read(trace, gradient, NULL);
    HuskEvent maker = husk_call_around(trace, zeros ? husk_onion_core(zeros)->made_by : 0);
    HuskPass pass;

    return husk_event_is_internal(&maker) && g_str_equal(maker.name, "zeros_like") &&
           !husk_pass_at(trace, maker.id, &pass);
}

/* grad and jacfwd wrap all their arguments, whatever argnums says. */
static bool is_differentiated(HuskTrace *trace, const HuskEvent *transform,
                              const HuskTiedInput *input)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, input->tensor, NULL);

    if (g_str_equal(transform->transform, "jvp"))
        return husk_event_operand(trace, input->wrap, HUSK_ROLE_IN, 1);
    return onion && (!g_str_has_prefix(transform->name, "grad") ||
                     husk_provenance_gradient(trace, onion->rings));
}

static bool is_lost(HuskTrace *trace, const HuskTies *ties, const HuskTiedInput *input)
{
    switch (input->tie.kind) {
    case HUSK_TIE_JOINED:
        return input->tie.op && !ties->differentiates && got_zeros(trace, input);
    case HUSK_TIE_FLAT:
        return false;
    case HUSK_TIE_CUT:
        return true;
    default:
        /* A branch that was not taken may use it. And the derivative of a linear function does not
         * depend on its input, rightly. */
        return !ties->branches && !(ties->differentiates && input->used);
    }
}

static bool have_same_cause(const HuskTiedInput *a, const HuskTiedInput *b)
{
    return a->tie.kind == b->tie.kind &&
           (a->tie.op == b->tie.op || a->tie.kind == HUSK_TIE_BYPASSED);
}

static void examine(HuskTrace *trace, HuskFindings *findings, const HuskEvent *transform)
{
    g_autoptr(HuskTies) ties = husk_ties_read(trace, transform);
    g_autoptr(GPtrArray) lost = g_ptr_array_new();

    for (guint i = 0; i < ties->inputs->len && ties->returned; i++) {
        HuskTiedInput *input = &g_array_index(ties->inputs, HuskTiedInput, i);

        if (is_lost(trace, ties, input) && is_differentiated(trace, transform, input))
            g_ptr_array_add(lost, input);
    }
    for (guint i = 0; i < lost->len;) {
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        Loss loss = {trace, transform, lost->pdata[i], NULL};

        while (i < lost->len && have_same_cause(loss.input, lost->pdata[i]))
            g_ptr_array_add(alike, lost->pdata[i++]);
        loss.subject = describe_subject(trace, alike);

        HuskFinding *finding = tell_loss(&loss, ties);
        if (husk_finding_get_mark(finding, HUSK_MARK_CAUSE)->event != transform->id)
            husk_finding_mark(finding, trace, (HuskMark){HUSK_MARK_SYMPTOM, .event = transform->id},
                              "%s takes the derivative here, and raises no error", transform->name);
        husk_findings_add(findings->found, trace, finding);
        g_free(loss.subject);
    }
}

/* ---- Which transforms to examine ---- */

static bool has_several_tangents(HuskTrace *trace, const HuskEvent *transform)
{
    HuskEvent wrap = {.last = transform->id};
    int count = 0;

    while (count < 2 && husk_event_get(trace, wrap.last + 1, &wrap) &&
           wrap.parent == transform->id &&
           (wrap.kind == HUSK_EVENT_WRAP || husk_event_is_internal(&wrap)))
        count +=
            wrap.kind == HUSK_EVENT_WRAP && husk_event_operand(trace, wrap.id, HUSK_ROLE_IN, 1);
    return count == 2;
}

/* Finds the grad or jvp that @suspect casts doubt on. */
static bool find_transform(HuskTrace *trace, const HuskEvent *suspect, HuskEvent *transform)
{
    /* The tangents of several inputs are summed, so no zeros betray a single one that is cut. */
    if (suspect->kind == HUSK_EVENT_TRANSFORM) {
        *transform = *suspect;
        return has_several_tangents(trace, transform);
    }
    if (suspect->kind == HUSK_EVENT_CALL) {
        if (!husk_event_get(trace, suspect->parent, transform))
            return false;
        if (transform->kind == HUSK_EVENT_TRANSFORM)
            return true;
        if (!g_str_equal(transform->name, "pullback"))
            return false;
    }

    HuskId operand = husk_event_operand(trace, suspect->id, HUSK_ROLE_IN, 0);
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, operand, NULL);
    return onion && husk_event_get(trace, onion->rings->owner, transform);
}

/* Rules use transforms too, and there an input without a derivative is nothing unusual. */
static bool is_users_derivative(HuskTrace *trace, const HuskEvent *transform)
{
    g_autoptr(GArray) path = husk_event_path(trace, transform->parent);

    for (guint i = 0; i < path->len; i++) {
        HuskEventKind kind = g_array_index(path, HuskEvent, i).kind;

        if (kind == HUSK_EVENT_DISPATCH || kind == HUSK_EVENT_BACKWARD)
            return false;
    }
    return transform->transform && husk_op_is(transform->transform, "grad jvp");
}

/* A loop runs the same code again and again. Once is enough for each way of raising doubt. */
static char *describe_doubt(HuskTrace *trace, const HuskEvent *suspect, const HuskEvent *transform)
{
    HuskTransformDetails details;

    husk_event_transform(trace, transform->id, &details);
    return g_strdup_printf("%p %p %p %d %s", (const void *)transform->frame,
                           (const void *)details.built_at, (const void *)details.returned_at,
                           transform->level, suspect->name);
}

void husk_find_zero_gradients(HuskTrace *trace, HuskFindings *findings)
{
    g_autoptr(GArray) suspects = husk_suspects_cuts(trace);
    g_autoptr(GHashTable) doubts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    HuskId examined[HUSK_TRACE_MAX_LEVELS + 1] = {0};
    HuskEvent suspect, transform;

    for (guint i = 0; i < suspects->len; i++) {
        if (!husk_event_get(trace, g_array_index(suspects, HuskId, i), &suspect))
            break;
        if (!find_transform(trace, &suspect, &transform) || transform.open ||
            examined[transform.level] == transform.id)
            continue;
        husk_trace_report_progress(trace, "Looking for cut derivatives", (double)i / suspects->len);
        if (g_hash_table_add(doubts, describe_doubt(trace, &suspect, &transform)) &&
            is_users_derivative(trace, &transform)) {
            examined[transform.level] = transform.id;
            examine(trace, findings, &transform);
        }
    }
}
