#include "recorder/findings/non-finite/story.h"

#include <math.h>

#include "recorder/findings/non-finite/scene.h"
#include "recorder/read/op-reach.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scan.h"

enum {
    MAX_HOPS_TOLD = 256,
    MAX_WAYPOINTS = 6,
};

#define SOFTMAXES "softmax log_softmax safe_softmax"

static const struct {
    const char *ops;
    const char *for_value; /* either may be NULL */
    const char *for_derivative;
} remedies[] = {
    {"log log2 log10 log1p xlogy logit",
     "Keep the operand positive, as with x.clamp_min(1e-12) or log1p(x). For p * log(p) there is "
     "torch.xlogy, and for the log of a softmax log_softmax.",
     "Keep the operand away from 0, as with x.clamp_min(1e-12)."},
    {"sqrt rsqrt", "Keep the operand positive, as with x.clamp_min(1e-12).",
     "The slope of a root is infinite at 0. Make the operand nonzero before the root, as with "
     "sqrt(x + 1e-12); masking the result afterwards is too late."},
    {"pow",
     "A negative base needs a whole exponent, 0 a positive one, and the power must fit the dtype.",
     "The slope of a power below 1 is infinite at 0. Keep the base away from 0."},
    {"div true_divide reciprocal remainder fmod addcdiv",
     "Keep the divisor away from 0: add a small number, or replace it beforehand with "
     "torch.where(d == 0, 1, d).",
     NULL},
    {"exp exp2 expm1 sinh cosh",
     "The result is too large for the dtype. Clamp the operand or subtract its maximum first, or "
     "use softplus, logsumexp or softmax, which do not overflow.",
     NULL},
    {"acos asin atanh erfinv",
     "Clamp the operand to just inside [-1, 1]; rounding can push it out.",
     "The slope is infinite at -1 and 1. Clamp the operand to just inside, as with "
     "x.clamp(-1 + 1e-6, 1 - 1e-6)."},
    {"norm linalg_norm linalg_vector_norm hypot cdist atan2", NULL,
     "It is not smooth at the zero vector. Add a small number to the sum of squares."},
    {"std var", "It needs at least two elements, or correction=0.",
     "The slope is infinite where all elements are equal. Use (x.var() + 1e-12).sqrt()."},
    {"layer_norm group_norm",
     "It divides by the root of the variance plus eps, which is 0 where all elements are equal. "
     "Give eps a positive value.",
     NULL},
    {"mean", "A mean of no elements is 0 / 0. Divide the sum by a count of at least 1.", NULL},
    {"to to_copy", "The number is too large for the new dtype. Scale it, or keep a wider one.",
     NULL},
    {"add sub mul square sum prod cumprod matmul mm bmm addmm linear",
     "The result is too large for the dtype. Scale the operands, or look for what makes them grow, "
     "such as too large a step.",
     NULL},
};

typedef struct {
    HuskTrace *trace;
    const HuskTrail *trail;
    HuskBlame blame;
    const HuskHop *hop; /* the one to blame */
    HuskScene scene;
    HuskFinding *finding;
} Story;

static const char *spell(double value)
{
    return isnan(value) ? "NaN" : value > 0 ? "inf" : "-inf";
}

static const char *spell_element(HuskElement element)
{
    return element.index < 0 && isinf(element.value) ? "an infinity" : spell(element.value);
}

static const char *remedy_for(const char *op, bool of_derivative)
{
    for (size_t i = 0; i < G_N_ELEMENTS(remedies); i++) {
        const char *own = of_derivative ? remedies[i].for_derivative : NULL;

        if (husk_op_is(op, remedies[i].ops))
            return own ? own : remedies[i].for_value;
    }
    return NULL;
}

int husk_trail_find_spoiling(const HuskTrail *trail)
{
    for (int i = (int)trail->hops->len - 2; i >= 0; i--) {
        if (isnan(husk_trail_hop(trail, i)->element.value))
            return isnan(husk_trail_hop(trail, i + 1)->element.value) ? -1 : i;
    }
    return -1;
}

static const char *name_of(HuskTrace *trace, HuskId op)
{
    HuskEvent event;

    return husk_event_get(trace, op, &event) ? event.name : "?";
}

/* Returns "log(0.0)", or just the name of the call that @op is a step of. */
static char *sum_of(HuskTrace *trace, HuskId op, HuskElement element)
{
    char *sum = husk_reach_formula(trace, op, element);

    return sum ? sum : g_strdup(husk_call_around(trace, op).name);
}

/* Returns "log(0.0)", "div(0.0, 0.0) inside std" or "the derivative of sqrt(0.0)". */
static char *describe_deed(HuskTrace *trace, const HuskScene *scene)
{
    static const char *const leads[] = {"", "the derivative of ", "the second derivative of ",
                                        "a higher derivative of "};
    g_autofree char *sum = sum_of(trace, scene->op, scene->element);
    const char *call = husk_call_around(trace, scene->op).name;
    const char *lead = leads[MIN(scene->order, (int)G_N_ELEMENTS(leads) - 1)];

    if (g_str_has_prefix(sum, call) || g_str_has_prefix(call, name_of(trace, scene->op)))
        return g_strconcat(lead, sum, NULL);
    return strchr(sum, '(') ? g_strconcat(lead, sum, " inside ", call, NULL)
                            : g_strconcat(lead, call, NULL);
}

static const char *name_of_pass(const HuskPass *pass)
{
    return pass->direction == HUSK_PASS_BACKWARD ? "the backward pass" : "the tangent";
}

static void mark(Story *story, HuskMarkRole role, HuskId event, const char *label)
{
    husk_finding_mark(story->finding, story->trace, (HuskMark){role, .event = event}, "%s", label);
}

static void mark_cause(Story *story)
{
    const HuskPass *pass = &story->scene.pass;
    g_autofree char *sum = sum_of(story->trace, story->hop->op, story->hop->element);
    g_autofree char *label =
        g_strdup_printf("%s%s%s%s gives %s", pass->direction ? "in " : "",
                        pass->direction ? name_of_pass(pass) : "", pass->direction ? ", " : "", sum,
                        spell_element(story->hop->element));

    if (pass->custom)
        mark(story, HUSK_MARK_CONTEXT, pass->forward.id, "the custom function is applied here");
    husk_finding_mark(story->finding, story->trace,
                      (HuskMark){HUSK_MARK_CAUSE, story->hop->op, .element = story->hop->element},
                      "%s", label);
}

/* ", which reaches a result as NaN" */
static char *describe_arrival(const Story *story, double born)
{
    double arrived = husk_trail_hop(story->trail, 0)->element.value;

    if (husk_non_finite_kind(arrived) == husk_non_finite_kind(born))
        return g_strdup(", which reaches a result");
    return g_strconcat(", which reaches a result as ", spell(arrived), NULL);
}

static void tell_score_step(Story *story)
{
    const HuskScoreStep *step = &story->trail->score_step;
    g_autofree char *arrival = describe_arrival(story, step->value);
    const char *remedy = remedy_for(step->op, false);
    HuskMark cause = {HUSK_MARK_CAUSE, .event = story->hop->op, .frame = step->frame};

    story->finding = husk_finding_new(HUSK_FINDING_NON_FINITE, "%s in score_mod gives %s%s",
                                      step->sum, spell(step->value), arrival);
    husk_finding_mark(story->finding, story->trace, cause,
                      "%s gives %s for query %" G_GINT64_FORMAT " and key %" G_GINT64_FORMAT,
                      step->sum, spell(step->value), step->query, step->key);
    husk_finding_mark(
        story->finding, story->trace, (HuskMark){HUSK_MARK_CONTEXT, .event = story->hop->op},
        "that score is %s, and the softmax spreads it over the query's row", spell(step->score));
    if (remedy)
        husk_finding_advise(story->finding, "%s", remedy);
}

static void mark_spoiling(Story *story)
{
    int spoiling = husk_trail_find_spoiling(story->trail);

    if (spoiling < 0)
        return;

    const HuskHop *hop = husk_trail_hop(story->trail, spoiling);
    g_autofree char *sum = sum_of(story->trace, hop->op, hop->element);
    HuskPass pass;
    bool is_derivative = husk_pass_at(story->trace, hop->op, &pass);

    husk_finding_mark(story->finding, story->trace,
                      (HuskMark){HUSK_MARK_CONTEXT, hop->op, .element = hop->element},
                      "%s turns it into NaN%s%s", sum, is_derivative ? " in " : "",
                      is_derivative ? name_of_pass(&pass) : "");
}

/* Whether the number met a gradient of 0 where it entered a backward pass, or was born there. */
static bool meets_zero_gradient(const Story *story)
{
    HuskPass pass;

    for (guint i = 0; i <= MIN(story->blame.hop, MAX_HOPS_TOLD); i++) {
        const HuskHop *hop = husk_trail_hop(story->trail, story->blame.hop - i);

        if (isnan(hop->element.value) && husk_pass_at(story->trace, hop->op, &pass))
            return pass.direction == HUSK_PASS_BACKWARD &&
                   husk_scene_gradient_is_zero(story->trace, &pass, hop);
    }
    return false;
}

static void tell_birth(Story *story)
{
    const HuskScene *scene = &story->scene;
    g_autofree char *deed = describe_deed(story->trace, scene);
    g_autofree char *arrival = describe_arrival(story, story->hop->element.value);
    const char *remedy = remedy_for(husk_call_around(story->trace, scene->op).name, scene->order);

    story->finding = husk_finding_new(HUSK_FINDING_NON_FINITE, "%s gives %s%s", deed,
                                      spell_element(story->hop->element), arrival);
    mark_cause(story);
    mark_spoiling(story);
    if (scene->order && scene->element.tensor)
        husk_finding_explain(story->finding, "The forward value is %s there.",
                             isfinite(scene->element.value) ? "finite"
                                                            : spell(scene->element.value));
    if (meets_zero_gradient(story))
        husk_finding_explain(
            story->finding, "The gradient that arrives there is 0, as behind a mask or on the side "
                            "that a where() discards. The backward pass still goes that way, and 0 "
                            "times a slope that is not finite is NaN.");
    if (!remedy)
        remedy = remedy_for(name_of(story->trace, scene->op), scene->order);
    if (remedy)
        husk_finding_advise(story->finding, "%s", remedy);
}

/* The op that put the number among the data, or 0. */
static HuskId first_op(const HuskTrail *trail)
{
    for (int i = (int)trail->hops->len - 1; i >= 0; i--) {
        if (husk_trail_hop(trail, i)->op)
            return husk_trail_hop(trail, i)->op;
    }
    return 0;
}

static void tell_first_use(Story *story)
{
    const HuskTrail *trail = story->trail;
    const char *number = spell_element(husk_trail_hop(trail, trail->hops->len - 1)->element);
    bool is_unset = trail->beginning == HUSK_BEGAN_UNSET;
    HuskId source = first_op(trail);
    bool is_argument = source == story->hop->op && trail->beginning == HUSK_BEGAN_STATED;

    story->finding =
        husk_finding_new(HUSK_FINDING_NON_FINITE, "%s is given %s from %s, which reaches a result",
                         husk_call_around(story->trace, story->scene.op).name, number,
                         is_unset      ? "uninitialised memory"
                         : is_argument ? "a Python number"
                                       : "the data");
    if (source != story->hop->op)
        husk_finding_mark(story->finding, story->trace,
                          (HuskMark){HUSK_MARK_CONTEXT, .event = source},
                          "%s is first seen here; no op computed it", number);
    mark_cause(story);
    if (husk_trail_find_spoiling(trail) != (int)story->blame.hop)
        mark_spoiling(story);
    husk_finding_advise(story->finding, "%s",
                        is_unset
                            ? "Write every element before use, or start from torch.zeros."
                            : "Clean the data before any arithmetic, as with torch.nan_to_num. "
                              "Multiplying by a mask of zeros does not remove a NaN or an Inf.");
}

static void tell_spoiled_mask(Story *story)
{
    const char *number = spell_element(husk_trail_hop(story->trail, story->blame.hop + 1)->element);
    const char *call = husk_call_around(story->trace, story->scene.op).name;
    g_autofree char *deed = describe_deed(story->trace, &story->scene);
    bool is_softmax = husk_op_is(call, SOFTMAXES) && !story->trail->blind && number[0] == '-';

    story->finding =
        husk_finding_new(HUSK_FINDING_NON_FINITE,
                         is_softmax ? "%s of a row that is all %s gives NaN, which reaches a result"
                                    : "%s turns %s from a mask into NaN, which reaches a result",
                         deed, number);
    mark(story, HUSK_MARK_CONTEXT, first_op(story->trail), "the mask gets its infinity here");
    mark_cause(story);
    husk_finding_advise(story->finding, "%s",
                        is_softmax
                            ? "The mask hides every entry of this row; -inf in other rows is "
                              "harmless. Leave one entry visible, or mask with a large finite "
                              "number and zero the row afterwards."
                            : "0 * inf and inf - inf are NaN. Select with torch.where before "
                              "the arithmetic, or mask with a large finite number.");
}

static void tell_leaked_mask(Story *story)
{
    g_autofree char *arrival = describe_arrival(story, story->hop->element.value);

    story->finding = husk_finding_new(HUSK_FINDING_NON_FINITE,
                                      "%s puts in %s that later ops take for a number%s",
                                      husk_call_around(story->trace, story->hop->op).name,
                                      spell_element(story->hop->element), arrival);
    mark(story, HUSK_MARK_CAUSE, story->hop->op, "the mask gets its infinity here");
    husk_finding_advise(story->finding, "Leave the masked entries out of what follows, or check "
                                        "that the mask hides the right ones.");
}

/* A rule is named after its primitive, which the user may never have heard of. */
static const char *name_of_rule(HuskTrace *trace, const HuskPass *pass)
{
    HuskEvent call = husk_call_around(trace, pass->forward.id);

    return call.id && !husk_event_is_internal(&call) ? call.name : pass->rule.name;
}

/* "It passes through mul (line 8), sum (line 9)." */
static void tell_way(Story *story)
{
    g_autoptr(GString) way = g_string_new(NULL);
    HuskEvent previous = story->scene.order ? story->scene.pass.rule
                                            : husk_call_around(story->trace, story->hop->op);
    int told = 0;
    HuskPass pass;
    for (int i = (int)story->blame.hop - 1; i >= 0 && told <= MAX_WAYPOINTS; i--) {
        const HuskHop *hop = husk_trail_hop(story->trail, i);

        if (!hop->computed)
            continue;

        bool is_rule = husk_pass_at(story->trace, hop->op, &pass) && !pass.custom;
        HuskEvent step = is_rule ? pass.rule : husk_call_around(story->trace, hop->op);
        if (!step.frame || husk_event_is_internal(&step) ||
            (step.frame == previous.frame && step.kind == previous.kind &&
             g_str_equal(step.name, previous.name)))
            continue;
        previous = step;
        if (told++ == MAX_WAYPOINTS)
            g_string_append(way, " and more");
        else
            g_string_append_printf(way, "%s%s%s%s (line %d)", told > 1 ? ", " : "",
                                   is_rule ? name_of_pass(&pass) : "", is_rule ? " of " : "",
                                   is_rule ? name_of_rule(story->trace, &pass) : step.name,
                                   step.frame->line);
    }
    if (told)
        husk_finding_explain(story->finding, "It passes through %s.", way->str);
}

static void mark_result(Story *story, const HuskEvent *result)
{
    const char *number = spell_element(husk_trail_hop(story->trail, 0)->element);
    HuskMark symptom = {HUSK_MARK_SYMPTOM, .event = result->id};
    HuskEvent transform = *result;

    if (result->kind == HUSK_EVENT_UNWRAP && husk_event_climb(story->trace, &transform)) {
        symptom.frame = transform.frame ? transform.frame->id : 0;
        husk_finding_mark(story->finding, story->trace, symptom, "%s returns %s", transform.name,
                          number);
    } else if (g_str_equal(result->name, "pullback")) {
        husk_finding_mark(story->finding, story->trace, symptom, "the pullback returns %s", number);
    } else {
        husk_finding_mark(story->finding, story->trace, symptom, "%s is %s here", number,
                          g_str_equal(result->name, "print") ? "printed" : "converted");
    }
}

HuskFinding *husk_tell_non_finite(HuskTrace *trace, const HuskTrail *trail, HuskBlame blame,
                                  const HuskEvent *result)
{
    Story story = {trace, trail, blame, husk_trail_hop(trail, blame.hop), .finding = NULL};

    husk_scene_read(trace, trail, blame.hop, &story.scene);
    if (trail->score_step.sum)
        tell_score_step(&story);
    else if (blame.reason == HUSK_BLAME_BIRTH)
        tell_birth(&story);
    else if (blame.reason == HUSK_BLAME_FIRST_USE)
        tell_first_use(&story);
    else if (blame.reason == HUSK_BLAME_SPOILED_MASK)
        tell_spoiled_mask(&story);
    else
        tell_leaked_mask(&story);
    mark_result(&story, result);
    tell_way(&story);
    if (story.scene.in_all_lanes)
        husk_finding_explain(story.finding,
                             "No vmap batches this op, so all lanes share its result.");
    g_array_append_vals(story.finding->lane, story.scene.lane->data, story.scene.lane->len);
    husk_scene_clear(&story.scene);
    return story.finding;
}
