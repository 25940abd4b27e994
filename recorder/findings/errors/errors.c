/* Findings that start from an exception: the one that ended the program, and notes on
 * the others. */
#include "recorder/findings/errors/failure.h"
#include "recorder/findings/finders.h"
#include "recorder/read/search.h"

enum {
    MAX_CAUGHT = 100,
    MAX_QUOTED_CHARACTERS = 300,
};

static HuskFinding *explain(const HuskFailure *failure, HuskFindingKind kind)
{
    static HuskFinding *(*const explainers[HUSK_FINDING_ERROR + 1])(const HuskFailure *) = {
        [HUSK_FINDING_DATA_DEPENDENT] = husk_explain_data_dependent,
        [HUSK_FINDING_INPLACE_UNBATCHED] = husk_explain_inplace_unbatched,
        [HUSK_FINDING_ESCAPED_TENSOR] = husk_explain_escaped_tensor,
        [HUSK_FINDING_CAPTURED_MUTATION] = husk_explain_captured_mutation,
        [HUSK_FINDING_RANDOMNESS] = husk_explain_randomness,
        [HUSK_FINDING_BAD_DIMS] = husk_explain_bad_dims,
        [HUSK_FINDING_BAD_OUTPUT] = husk_explain_bad_output,
        [HUSK_FINDING_SAVED_TENSOR_MODIFIED] = husk_explain_saved_modified,
        [HUSK_FINDING_MISSING_RULE] = husk_explain_missing_rule,
        [HUSK_FINDING_STORAGE_ACCESS] = husk_explain_storage_access,
        [HUSK_FINDING_AUTOGRAD_INSIDE_TRANSFORM] = husk_explain_autograd_inside,
        [HUSK_FINDING_SHAPE_MISMATCH] = husk_explain_shape_mismatch,
        [HUSK_FINDING_DTYPE_MISMATCH] = husk_explain_dtype_mismatch,
    };

    if (g_strcmp0(failure->details.cause, "guard-failed") == 0)
        return husk_explain_failed_guard(failure);
    if (kind >= HUSK_FINDING_BRANCH_MUTATION && kind <= HUSK_FINDING_BRANCH_MISMATCH)
        return husk_explain_branch(failure, kind);
    return explainers[kind] ? explainers[kind](failure) : NULL;
}

/* The engine ends some messages with lines such as "u0 was read at model.py:4: n = x.item()". */
#define NAMED_PLACE "\\n +(\\w[^\\n]*? at [^\\n]+?:\\d+)(: .*)?"

/* "RuntimeError: " and the start of its text. */
static char *quote(const HuskFailure *failure)
{
    /* The engine ends a message with a source line that a mark already shows. */
    g_autoptr(GRegex) spaces = g_regex_new("\\n +\\S+:\\d+: .*|\\s+", 0, 0, NULL);
    g_autoptr(GRegex) places = g_regex_new(NAMED_PLACE, 0, 0, NULL);
    g_autofree char *text = g_regex_replace(places, failure->details.message, -1, 0, "", 0, NULL);
    g_autofree char *line = g_regex_replace(spaces, text, -1, 0, " ", 0, NULL);
    g_autofree char *start =
        g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MAX_QUOTED_CHARACTERS));

    return g_strconcat(failure->error.name, *start ? ": " : "", g_strchomp(start),
                       strlen(start) + 1 < strlen(line) ? "..." : "", NULL);
}

static bool is_marked(const HuskFinding *finding, HuskTrace *trace, const char *sentence)
{
    for (guint i = 0; i < finding->marks->len; i++) {
        HuskFrame place;

        if (!husk_mark_place(trace, &g_array_index(finding->marks, HuskMark, i), &place))
            continue;

        g_autofree char *name = g_path_get_basename(place.file);
        g_autofree char *ending = g_strdup_printf("%s:%d", name, place.line);

        if (g_str_has_suffix(sentence, ending))
            return true;
    }
    return false;
}

/* Tells each place that the message names and no mark shows. */
static void add_named_places(HuskFinding *finding, const HuskFailure *failure)
{
    g_autoptr(GRegex) places = g_regex_new(NAMED_PLACE, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    g_regex_match(places, failure->details.message, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *sentence = g_match_info_fetch(match, 1);
        g_autofree char *source = g_match_info_fetch(match, 2);

        if (!is_marked(finding, failure->trace, sentence))
            husk_finding_explain(finding, "%s%s", sentence, source ? source : "");
    }
}

static HuskFinding *finding_for(HuskFailure *failure)
{
    HuskFindingKind kind = husk_failure_classify(failure);
    g_autofree char *quoted = quote(failure);

    /* The compiler has refused a line of a branch, and no frame of that was on the stack. */
    if (failure->details.origin && !failure->call.id && !failure->culprit &&
        g_strcmp0(husk_trace_meta(failure->trace, "recorder"), "pytorch") == 0 &&
        kind != HUSK_FINDING_BAD_DIMS && kind != HUSK_FINDING_MISSING_RULE)
        failure->error.frame = failure->details.origin;

    HuskFinding *finding = explain(failure, kind);
    if (finding) {
        g_ptr_array_insert(finding->details, 0, g_steal_pointer(&quoted));
        add_named_places(finding, failure);
        return finding;
    }
    finding = husk_finding_new(kind, "%s", quoted);
    if (failure->transform.id)
        husk_mark_level(finding, failure, &failure->transform);
    husk_mark_failure(finding, failure, HUSK_MARK_CAUSE,
                      failure->culprit ? failure->culprit : failure->operands[0], "%s%s",
                      failure->call.id ? failure->call.name : "it",
                      failure->call.id ? " raises it" : " is raised here");

    const HuskEvent *vmap = husk_failure_batcher(failure, failure->operands[0]);
    if (vmap)
        husk_finding_explain(finding, "%s sees one lane, %s, without the axis of %s.",
                             failure->call.name, husk_failure_type(failure->operands[0]),
                             husk_failure_level_name(vmap));
    add_named_places(finding, failure);
    return finding;
}

static bool is_same_error(const HuskFailure *a, const HuskFailure *b)
{
    return a->error.id && g_str_equal(a->error.name, b->error.name) &&
           g_str_equal(a->details.message, b->details.message) && a->error.frame == b->error.frame;
}

void husk_find_errors(HuskTrace *trace, HuskFindings *findings)
{
    g_autoptr(GArray) caught = husk_search_caught_errors(trace, MAX_CAUGHT + 1);
    g_auto(HuskFailure) fatal = {0};

    husk_failure_read(&fatal, trace, husk_event_fatal_error(trace));
    for (guint i = 0; i < MIN(caught->len, MAX_CAUGHT); i++) {
        g_auto(HuskFailure) failure = {0};

        if (!husk_failure_read(&failure, trace, g_array_index(caught, HuskId, i)))
            continue;

        /* An exception is recorded again if ops ran on its way up, as in a `finally`. */
        if (is_same_error(&fatal, &failure) && i + 1 == caught->len && !fatal.call.id) {
            HuskFailure later = fatal;

            fatal = failure;
            fatal.details.origin = later.details.origin;
            failure = later;
        } else if (!failure.call.traced) {
            husk_findings_add(findings->notes, trace, finding_for(&failure));
        }
    }
    if (caught->len > MAX_CAUGHT)
        husk_findings_add_gap(findings, "Of the errors that the program caught, only the first 100 "
                                        "are explained.");
    if (fatal.error.id)
        husk_findings_add(findings->found, trace, finding_for(&fatal));
}
