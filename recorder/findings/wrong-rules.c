/* Findings from the verdicts that `husk record --check` has left on custom functions' rules. */
#include <math.h>

#include "recorder/findings/finders.h"
#include "recorder/read/check.h"
#include "recorder/read/values.h"

enum {
    DIGITS = 4,
    MAX_NAMES = 3,
};

/* The inputs of a check. */
enum {
    GIVEN,
    EXPECTED,
    INPUT,
    N_TENSORS,
};

typedef struct {
    HuskTrace *trace;
    HuskEvent event;
    GArray *facts;
    HuskValues *values[N_TENSORS]; /* NULL where the trace lacks them */
    HuskFinding *finding;
} Verdict;

static void clear_verdict(Verdict *verdict)
{
    g_array_unref(verdict->facts);
    for (int i = 0; i < N_TENSORS; i++)
        g_clear_pointer(&verdict->values[i], husk_values_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, clear_verdict)

/* "" if it is absent. */
static const char *fact(const Verdict *verdict, const char *name)
{
    for (guint i = 0; i < verdict->facts->len; i++) {
        const HuskArgument *argument = &g_array_index(verdict->facts, HuskArgument, i);

        if (g_str_equal(argument->name, name))
            return argument->value;
    }
    return "";
}

static bool is(const Verdict *verdict, const char *name, const char *value)
{
    return g_str_equal(fact(verdict, name), value);
}

/* Reads "[1, 2]" into @indices, an array of int64_t. */
static void add_indices(GArray *indices, const char *list)
{
    char *end;

    for (list += strspn(list, "[, "); g_ascii_isdigit(*list); list = end + strspn(end, ", ")) {
        int64_t index = g_ascii_strtoll(list, &end, 10);

        g_array_append_val(indices, index);
    }
}

/* ---- Numbers ---- */

static HuskId tensor_of(const Verdict *verdict, int position)
{
    return husk_event_operand(verdict->trace, verdict->event.id, HUSK_ROLE_IN, position);
}

static HuskValues *read_values(const Verdict *verdict, int position)
{
    HuskId tensor = tensor_of(verdict, position);
    g_autoptr(HuskOnion) onion = tensor ? husk_onion_read(verdict->trace, tensor, NULL) : NULL;

    return onion ? husk_values_read(verdict->trace, onion, 0, NULL, NULL) : NULL;
}

/* Of a large gradient, a check keeps the one element alone. */
static bool read_element(const Verdict *verdict, int position, double *value)
{
    const HuskValues *values = verdict->values[position];
    g_autoptr(GArray) element = g_array_new(false, false, sizeof(int64_t));
    int64_t offset = 0;

    add_indices(element, fact(verdict, "element"));
    if (!values || (values->ndim && values->ndim != (int)element->len))
        return false;
    for (int axis = 0; axis < values->ndim; axis++) {
        int64_t index = g_array_index(element, int64_t, axis);

        if (index >= values->shape[axis])
            return false;
        offset += index * values->strides[axis];
    }
    *value = values->type->real(values->data, offset);
    return true;
}

static double nth(const HuskValues *values, int64_t n)
{
    int64_t offset = 0;

    for (int axis = values->ndim - 1; axis >= 0; n /= values->shape[axis--])
        offset += n % values->shape[axis] * values->strides[axis];
    return values->type->real(values->data, offset);
}

/* Whether all that was given, more than one number, is @ratio times what was expected. */
static bool holds_throughout(const Verdict *verdict, double ratio)
{
    const HuskValues *given = verdict->values[GIVEN], *expected = verdict->values[EXPECTED];

    if (given->count != expected->count || given->count < 2)
        return false;
    for (int64_t n = 0; n < given->count; n++) {
        double scaled = ratio * nth(expected, n);

        if (!(fabs(nth(given, n) - scaled) <= 1e-3 * fabs(scaled) + 1e-9))
            return false;
    }
    return true;
}

/* ---- Words ---- */

static const char *seed_name(const Verdict *verdict)
{
    return is(verdict, "rule", "jvp") ? "tangent" : "incoming gradient";
}

static char *shape_of(const Verdict *verdict, int position)
{
    HuskId tensor = tensor_of(verdict, position);
    g_autoptr(HuskOnion) onion = husk_onion_read(verdict->trace, tensor, NULL);
    GString *shape = g_string_new("[");

    for (int axis = 0; onion && axis < onion->rings->ndim; axis++)
        g_string_append_printf(shape, "%s%" G_GINT64_FORMAT, axis ? ", " : "",
                               onion->rings->axes[axis].size);
    return g_string_free(g_string_append_c(shape, ']'), false);
}

/* "x[1]", "the output[0, 2]" */
static char *name_element(const Verdict *verdict)
{
    const char *element = is(verdict, "element", "[]") ? "" : fact(verdict, "element");

    if (!*fact(verdict, "output"))
        return g_strconcat(fact(verdict, "input"), element, NULL);
    return g_strconcat("output", is(verdict, "output", "0") ? "" : " ",
                       is(verdict, "output", "0") ? "" : fact(verdict, "output"), element, NULL);
}

/* "gives 0.5 for x[1], where finite differences of forward give 0.25" */
static char *state_mismatch(const Verdict *verdict)
{
    const char *reference = is(verdict, "rule", "vmap") ? "forward on that lane alone gives"
                            : is(verdict, "order", "2") ? "finite differences of the rule give"
                                                        : "finite differences of forward give";
    g_autofree char *element = name_element(verdict);
    double given, expected;

    if (*fact(verdict, "out_dim"))
        return g_strdup_printf("says that the batch of %s is in dimension %s, whose size is %s",
                               fact(verdict, "batch_size"), fact(verdict, "out_dim"),
                               fact(verdict, "size"));
    if (!*fact(verdict, "element")) {
        g_autofree char *given_shape = shape_of(verdict, GIVEN);
        g_autofree char *expected_shape = shape_of(verdict, EXPECTED);

        return g_strdup_printf("gives each lane the shape %s, where %s %s", given_shape, reference,
                               expected_shape);
    }
    if (read_element(verdict, GIVEN, &given) && read_element(verdict, EXPECTED, &expected))
        return g_strdup_printf("gives %.*g for %s, where %s %.*g", DIGITS, given + 0.0, element,
                               reference, DIGITS, expected + 0.0);
    return g_strdup_printf("is off by %.3g%% for %s from what %s",
                           100 * g_ascii_strtod(fact(verdict, "error"), NULL), element, reference);
}

static void explain_numbers(const Verdict *verdict)
{
    g_autoptr(GString) text = g_string_new(NULL);
    double given, expected, input;

    if (read_element(verdict, INPUT, &input))
        g_string_append_printf(text, "There %s is %.*g. ", fact(verdict, "input"), DIGITS, input);
    if (read_element(verdict, GIVEN, &given) && read_element(verdict, EXPECTED, &expected) &&
        expected != 0 && !is(verdict, "rule", "vmap")) {
        bool is_uniform = holds_throughout(verdict, given / expected);

        if (given != 0)
            g_string_append_printf(text, "The result is %.*g times what it should be%s. ", DIGITS,
                                   given / expected, is_uniform ? ", in every element" : "");
        else if (is_uniform)
            g_string_append(text, "The result is zero throughout. ");
    }
    if (g_ascii_strtoll(fact(verdict, "compared"), NULL, 10) > 1)
        g_string_append_printf(text, "Wrong elements: %s of %s.", fact(verdict, "wrong"),
                               fact(verdict, "compared"));
    if (text->len)
        husk_finding_explain(verdict->finding, "%s", g_strchomp(text->str));
}

static void explain_first_order(const Verdict *verdict)
{
    HuskFinding *finding = verdict->finding;
    const char *seed = seed_name(verdict), *input = fact(verdict, "input");
    g_autofree char *whose =
        is(verdict, "rule", "jvp") ? g_strdup_printf("tangent of %s", input) : g_strdup(seed);

    if (is(verdict, "seed", "ones"))
        husk_finding_explain(finding, "For these numbers, the %s is all ones.", whose);
    else
        husk_finding_explain(finding,
                             "The rule is right when the %s is all ones, but not for the uneven "
                             "one that gave these numbers.",
                             whose);

    if (is(verdict, "ignores_seed", "True"))
        husk_finding_advise(
            finding, "The result does not change with the %s. Multiply the slope by it.", seed);
    else if (!is(verdict, "seed", "ones"))
        husk_finding_advise(finding,
                            "The result must be linear in the %s, and pair each of its elements "
                            "with the right slope. Look for a sum, a transpose or a sign.",
                            seed);
    else
        husk_finding_advise(finding,
                            "Derive forward with respect to %s again, or let autograd do it by "
                            "calling forward's ops directly. If the difference is meant, as in "
                            "gradient reversal, clipping or a straight-through estimator, there is "
                            "nothing to fix.",
                            input);
}

static void explain_second_order(const Verdict *verdict)
{
    husk_finding_explain(verdict->finding,
                         "The rule's own values passed. But the program differentiates it again%s, "
                         "and that second derivative does not follow how they change with %s.",
                         is(verdict, "under", "jvp") ? " in forward mode" : "",
                         fact(verdict, "input"));
    if (is(verdict, "rule", "jvp") && is(verdict, "under", "jvp") &&
        g_strcmp0(husk_trace_meta(verdict->trace, "recorder"), "pytorch") == 0) {
        husk_finding_advise(verdict->finding,
                            "PyTorch runs a jvp rule with forward mode off at every level, however "
                            "it is written. Take one of the two derivatives in reverse mode.");
        return;
    }
    husk_finding_advise(verdict->finding,
                        "Compute the rule with differentiable ops, from saved inputs and outputs "
                        "alone. An intermediate of forward, detach(), item(), NumPy and "
                        "once_differentiable all count as constants: recompute the value in the "
                        "rule, or return it as another output and handle its gradient.");
}

static void explain_batching(const Verdict *verdict)
{
    bool is_right_in_front = is(verdict, "right_in_front", "True");

    if (*fact(verdict, "in_dim"))
        husk_finding_explain(
            verdict->finding, "The batch of %s arrived in dimension %s.%s", fact(verdict, "input"),
            fact(verdict, "in_dim"),
            is_right_in_front ? " The rule is right when it arrives in dimension 0." : "");
    if (is_right_in_front)
        husk_finding_advise(verdict->finding,
                            "Move each batch to the front first, with movedim(in_dims[i], 0), and "
                            "return the dimension that it then has.");
    else
        husk_finding_advise(verdict->finding,
                            "Keep the lanes apart: count forward's dimensions around the batch, "
                            "reduce over none but those, and return where the batch ends up. If "
                            "forward uses only torch ops, set generate_vmap_rule = True instead.");
}

/* ---- Findings ---- */

/* Marks where the rule ran, and counts lanes from the start of the batch rather than the chunk. */
static void place_in_program(const Verdict *verdict)
{
    g_autoptr(GArray) path = husk_event_path(verdict->trace, verdict->event.id);
    GArray *lane = verdict->finding->lane;
    HuskId use = 0;
    guint n_vmaps = 0;

    add_indices(lane, fact(verdict, "lane"));
    for (guint i = 0; i + 1 < path->len; i++) {
        const HuskEvent *around = &g_array_index(path, HuskEvent, i);
        HuskTransformDetails details;

        if (around->kind != HUSK_EVENT_TRANSFORM && g_str_equal(around->name, verdict->event.name))
            use = around->id;
        if (husk_event_transform(verdict->trace, around->id, &details) && details.batch_size >= 0 &&
            n_vmaps < lane->len) {
            int64_t *index = &g_array_index(lane, int64_t, n_vmaps++);

            __builtin_add_overflow(*index, details.first_lane, index);
        }
    }
    if (use)
        husk_finding_mark(verdict->finding, verdict->trace,
                          (HuskMark){HUSK_MARK_SYMPTOM, .event = use},
                          "the rule ran for this call");
}

static HuskFinding *finding_of(Verdict *verdict, const char *subject)
{
    for (int i = 0; i < N_TENSORS; i++)
        verdict->values[i] = read_values(verdict, i);

    g_autofree char *mismatch = state_mismatch(verdict);
    verdict->finding = husk_finding_new(HUSK_FINDING_WRONG_RULE, "%s %s", subject, mismatch);
    husk_finding_mark(verdict->finding, verdict->trace,
                      (HuskMark){HUSK_MARK_CAUSE, .event = verdict->event.id}, "%s",
                      is(verdict, "order", "2") ? "this result is right, but its derivative is not"
                                                : "this result disagrees with forward");
    place_in_program(verdict);
    explain_numbers(verdict);
    if (is(verdict, "rule", "vmap"))
        explain_batching(verdict);
    else if (is(verdict, "order", "2"))
        explain_second_order(verdict);
    else
        explain_first_order(verdict);
    return verdict->finding;
}

static void add_verdict(HuskTrace *trace, HuskFindings *findings, const HuskEvent *check)
{
    g_auto(Verdict) verdict = {trace, *check, .facts = husk_event_arguments(trace, check)};
    g_autofree char *subject = husk_check_subject(trace, check);

    if (husk_event_did(check, "wrong")) {
        husk_findings_add(findings->found, trace, finding_of(&verdict, subject));
    } else {
        g_autofree char *gap = g_strdup_printf("A check of %s gave no verdict: %s.", subject,
                                               fact(&verdict, "reason"));

        husk_findings_add_gap(findings, gap);
    }
}

static void add_unchecked(HuskTrace *trace, HuskFindings *findings)
{
    bool was_asked = husk_trace_meta(trace, "check") != NULL;
    g_autoptr(GPtrArray) names = husk_check_lacking(trace, !was_asked);
    g_autoptr(GString) gap = g_string_new("The rules of ");

    for (guint i = 0; i < MIN(names->len, MAX_NAMES); i++)
        g_string_append_printf(gap, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > MAX_NAMES)
        g_string_append_printf(gap, " and %u more", names->len - MAX_NAMES);
    g_string_append(gap, was_asked
                             ? " were not checked. --check leaves out library code, and calls on "
                               "tensor subclasses and on tensors without values."
                             : " were not compared with forward. Record with --check for "
                               "that.");
    if (names->len)
        husk_findings_add_gap(findings, gap->str);
}

void husk_find_wrong_rules(HuskTrace *trace, HuskFindings *findings)
{
    g_autoptr(GArray) failures = husk_check_failures(trace);
    HuskEvent check;

    for (guint i = 0; i < failures->len; i++) {
        if (husk_event_get(trace, g_array_index(failures, HuskId, i), &check))
            add_verdict(trace, findings, &check);
    }
    add_unchecked(trace, findings);
}
