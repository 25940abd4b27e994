/* What was given to a transform or a control-flow op, or what its function gave back, does
 * not fit. */
#include "recorder/findings/errors/failure.h"

enum {
    MAX_LINES_TO_RETURN = 20
};

/* Marks @frame as the cause, and then the error; without a frame, only the error. */
static void mark_cause_and_error(HuskFinding *finding, const HuskFailure *failure, HuskMark cause,
                                 const char *cause_label, const char *error_label)
{
    cause.role = HUSK_MARK_CAUSE;
    if (cause.frame)
        husk_finding_mark(finding, failure->trace, cause, "%s", cause_label);
    husk_mark_failure(finding, failure, cause.frame ? HUSK_MARK_SYMPTOM : HUSK_MARK_CAUSE, NULL,
                      "%s", error_label);
}

static HuskMark at(const HuskFailure *failure, const HuskFrame *frame)
{
    return (HuskMark){.event = failure->error.id, .frame = frame ? frame->id : 0};
}

static bool is_same_line(const HuskFrame *a, const HuskFrame *b)
{
    return a && b && a->source == b->source && a->line == b->line;
}

static const char *advice_on_options(const HuskTransformDetails *open, const char *line)
{
    if (open->returned_at)
        return "Give out_dims an entry for each result: where to put the mapped axis, or None for "
               "one that is the same in all lanes.";
    if (strstr(line, "argnums") && !strstr(line, "in_dims"))
        return "Give argnums the positions, from 0, of arguments that are passed by position and "
               "hold only tensors.";
    return "Give in_dims an entry for each positional argument: the axis to map, which has one "
           "size in all of them, or None.";
}

HuskFinding *husk_explain_bad_dims(const HuskFailure *failure)
{
    HuskFinding *finding = husk_finding_new(
        HUSK_FINDING_BAD_DIMS,
        "a transform's in_dims, out_dims, argnums or tangents do not fit the arguments or results");
    const HuskFrame *built_at = failure->details.origin;
    HuskTransformDetails details;

    if (husk_event_transform(failure->trace, failure->transform.id, &details) && !built_at)
        built_at = details.built_at;

    /* jvp and a pullback are built and called at once, and are given tensors rather
     * than options. */
    const char *line =
        built_at ? husk_source_line(failure->trace, built_at->source, built_at->line) : NULL;
    HuskEvent maker =
        husk_origin_of(failure->trace, failure->culprit ? failure->culprit->rings->tensor : 0).call;
    if (maker.frame && (failure->refuses_tangent || !built_at ||
                        (line && g_regex_match_simple("^(?!.*_dims).*(jvp|vjp)", line, 0, 0)))) {
        mark_cause_and_error(finding, failure,
                             (HuskMark){.event = maker.id, .frame = maker.frame->id},
                             "the tangents are made here", "they are refused here");
        husk_finding_advise(
            finding, "Give jvp a tangent for each primal, and a pullback one for each result, with "
                     "its shape and in the same containers. Zeros leave one out.");
    } else {
        mark_cause_and_error(
            finding, failure,
            at(failure, is_same_line(built_at, failure->error.frame) ? NULL : built_at),
            "the options are given here", "the call does not fit them");
        husk_finding_advise(finding, "%s", advice_on_options(&details, line ? line : ""));
    }
    return finding;
}

/* Real PyTorch shows only a function's last op, which may come some lines before its return. */
static int line_of_return(HuskTrace *trace, const HuskFrame *frame)
{
    for (int number = frame->line; number < frame->line + MAX_LINES_TO_RETURN; number++) {
        const char *line = husk_source_line(trace, frame->source, number);

        if (!line || strstr(line, "lambda") || (line[0] && !g_ascii_isspace(line[0])))
            break;
        /* A later return that calls a tensor's method would have run an op. */
        if (g_regex_match_simple(number == frame->line ? "\\breturn\\b"
                                                       : "\\breturn\\b(?![^#]*\\.(?!item)\\w+\\()",
                                 line, 0, 0))
            return number == frame->line ? 0 : number;
    }
    return 0;
}

HuskFinding *husk_explain_bad_output(const HuskFailure *failure)
{
    const HuskEvent *transform = &failure->transform;
    HuskTransformDetails details;

    if (!husk_event_transform(failure->trace, transform->id, &details))
        return NULL;

    bool is_grad = g_str_has_prefix(transform->name, "grad");
    HuskFinding *finding =
        husk_finding_new(HUSK_FINDING_BAD_OUTPUT, "%s returns what %s cannot take",
                         details.function ? details.function : "the function", transform->name);
    HuskMark cause = at(failure, details.returned_at);

    cause.tensor = failure->culprit ? failure->culprit->rings->tensor : 0;
    cause.line = details.returned_at ? line_of_return(failure->trace, details.returned_at) : 0;
    mark_cause_and_error(finding, failure, cause, "it returns here", "the result is refused here");
    husk_finding_advise(
        finding, "%s",
        is_grad ? "grad needs one tensor with no dimensions: end with .sum() or "
                  ".squeeze(). has_aux=True passes more out, and jacrev takes any shape."
        : g_str_equal(transform->name, "vmap")
            ? "Return only tensors, or give the others None in out_dims."
            : "Return floating-point tensors, and with has_aux=True a pair.");
    return finding;
}

HuskFinding *husk_explain_missing_rule(const HuskFailure *failure)
{
    const HuskFrame *class = failure->details.origin;
    const char *level = failure->dispatch.transform ? failure->dispatch.transform : "";
    const char *rule = failure->node.id && !failure->call.id            ? "backward"
                       : husk_name_is_among(level, " jvp vmap ")        ? level
                       : failure->transform.id && !failure->dispatch.id ? "setup_context"
                                                                        : "jvp";
    HuskFinding *finding =
        husk_finding_new(HUSK_FINDING_MISSING_RULE, "%s has no %s, which it needs here",
                         class ? class->function : "a custom function", rule);

    mark_cause_and_error(finding, failure, at(failure, class), "the class is defined here",
                         "it is applied here");
    for (guint i = 0; i < failure->path->len; i++) {
        const HuskEvent *event = &g_array_index(failure->path, HuskEvent, i);

        if (event->kind == HUSK_EVENT_TRANSFORM && event->level == failure->dispatch.level &&
            !g_str_equal(event->name, rule))
            husk_finding_explain(finding, "%s runs the function under a %s.", event->name, rule);
    }
    husk_finding_advise(
        finding, "%s",
        g_str_equal(rule, "setup_context")
            ? "Every transform needs forward without ctx, and setup_context(ctx, inputs, output)."
        : g_str_equal(rule, "vmap")
            ? "Set generate_vmap_rule = True, or write vmap(info, in_dims, *args)."
        : g_str_equal(rule, "jvp")
            ? "Write jvp(ctx, *tangents), or stay in reverse mode, as jacrev(jacrev(f)) does."
            : "Write backward(ctx, *gradients).");
    return finding;
}

HuskFinding *husk_explain_branch(const HuskFailure *failure, HuskFindingKind kind)
{
    static const struct {
        const char *message, *label, *advice;
    } words[] = {
        [HUSK_FINDING_BRANCH_MUTATION] =
            {"a branch or a loop's body writes to a tensor from outside it", "the write is here",
             "Return the new value and assign it outside, or write to a clone()."},
        [HUSK_FINDING_BRANCH_ALIAS] =
            {"a branch or a loop's body returns one of its inputs, or a view of one",
             "it is returned here", "Return a clone() of it."},
        [HUSK_FINDING_BRANCH_MISMATCH] = {"a branch returns something unlike its sibling's result, "
                                          "or a loop's body unlike its carry",
                                          "it is returned here",
                                          "Give both the same containers, shapes and dtypes."},
    };
    HuskFinding *finding = husk_finding_new(kind, "%s", words[kind].message);
    const HuskFrame *inside =
        failure->details.origin ? failure->details.origin : failure->error.frame;
    const HuskOnion *carry = kind == HUSK_FINDING_BRANCH_MISMATCH ? failure->culprit : NULL;
    HuskOrigin start = husk_origin_of_dtype(failure->trace, carry ? carry->rings->tensor : 0);
    bool starts_as_integer = carry && start.call.id && strstr(carry->rings->dtype, "int") &&
                             (!failure->call.id || start.call.id < failure->call.id);

    if (starts_as_integer)
        husk_finding_mark(finding, failure->trace,
                          (HuskMark){HUSK_MARK_CAUSE, start.call.id, .tensor = start.tensor},
                          "the carry starts here, as an integer");
    HuskMark mark = at(failure, inside);
    mark.role = starts_as_integer ? HUSK_MARK_SYMPTOM : HUSK_MARK_CAUSE;
    husk_finding_mark(finding, failure->trace, mark, "%s", words[kind].label);
    husk_finding_advise(finding, "%s",
                        starts_as_integer
                            ? "Start it in the dtype that the body gives it, as from 0.0."
                            : words[kind].advice);
    return finding;
}

/* While a graph runs, an event has the line that was captured, and the run has the caller's. */
HuskFinding *husk_explain_failed_guard(const HuskFailure *failure)
{
    const HuskEvent *run = NULL;

    for (guint i = 0; i < failure->path->len; i++) {
        const HuskEvent *event = &g_array_index(failure->path, HuskEvent, i);

        if (!run && event->graph && g_str_equal(event->name, "graph"))
            run = event;
    }
    if (!run || !run->frame)
        return NULL;

    HuskFinding *finding = husk_finding_new(
        HUSK_FINDING_ERROR, "a graph is run on inputs that break one of its guards");

    if (failure->error.frame && !is_same_line(failure->error.frame, run->frame))
        husk_mark_failure(finding, failure, HUSK_MARK_CONTEXT, NULL,
                          "the guard was made here, during the capture");
    husk_finding_mark(finding, failure->trace, (HuskMark){HUSK_MARK_CAUSE, .event = run->id},
                      "the graph is given them here");
    return finding;
}
