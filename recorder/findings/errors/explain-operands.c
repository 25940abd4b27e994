/* An op refuses the shapes or the dtypes of its operands. */
#include "recorder/findings/errors/failure.h"

/* "f32[2, 9] and f32[1, 18]" */
static char *list_operands(const HuskFailure *failure)
{
    GString *list = g_string_new(NULL);

    for (int i = 0, listed = 0; i < HUSK_FAILURE_OPERANDS && listed < 2; i++) {
        if (failure->operands[i])
            g_string_append_printf(list, "%s%s", listed++ ? " and " : "",
                                   husk_failure_type(failure->operands[i]));
    }
    return g_string_free(list, false);
}

/* An axis of one that was put in front of the sizes at fault has not caused them. */
static HuskOrigin origin_of_sizes(HuskTrace *trace, const HuskOnion *onion, int back)
{
    HuskOrigin origin = husk_origin_of_shape(trace, onion->rings->tensor);

    if (!back || !origin.call.id || !g_str_equal(origin.call.name, "unsqueeze"))
        return origin;

    g_autoptr(HuskOnion) before =
        husk_onion_read(trace, husk_event_operand(trace, origin.call.id, HUSK_ROLE_IN, 0), NULL);
    bool had_them =
        before && back <= before->rings->ndim &&
        husk_size_from_end(before->rings, back) == husk_size_from_end(onion->rings, back);
    return had_them ? husk_origin_of_shape(trace, before->rings->tensor) : origin;
}

/* Of two operands, the one whose shape is the more recent is the likelier mistake: a weight has had
 * its own from the start. */
static HuskOrigin odd_shape(const HuskFailure *failure, const HuskMisfit *misfit, HuskOrigin *usual)
{
    HuskTrace *trace = failure->trace;

    *usual = (HuskOrigin){0};
    if (!misfit->other)
        return *usual;

    HuskOrigin one = origin_of_sizes(trace, misfit->one, misfit->back);
    HuskOrigin other = origin_of_sizes(trace, misfit->other, 0);

    /* In `out[i] = x`, the view of the target is always the latest. */
    bool is_target = husk_call_writes(&failure->call) && one.call.frame == failure->call.frame;
    HuskId since = (is_target ? husk_origin_of_memory(trace, one.tensor) : one).call.id;
    bool is_other = misfit->other_is_odd || other.call.id > since;

    *usual = is_other ? one : other;
    return is_other ? other : one;
}

static void mark_shape(HuskFinding *finding, HuskTrace *trace, HuskMarkRole role, HuskOrigin origin)
{
    g_autoptr(HuskOnion) onion =
        husk_onion_read(trace, husk_event_operand(trace, origin.call.id, HUSK_ROLE_OUT, 0), NULL);

    if (origin.call.id)
        husk_finding_mark(finding, trace, (HuskMark){role, .event = origin.call.id}, "%s gives %s",
                          origin.call.name, husk_failure_type(onion));
}

HuskFinding *husk_explain_shape_mismatch(const HuskFailure *failure)
{
    if (!failure->operands[0])
        return NULL;

    g_auto(HuskMisfit) misfit = husk_failure_shape_misfit(failure);
    HuskFinding *finding = husk_finding_new(
        HUSK_FINDING_SHAPE_MISMATCH, "%s cannot take %s%s%s%s%s", failure->call.name,
        husk_failure_type(misfit.one), misfit.other ? " and " : "",
        misfit.other ? husk_failure_type(misfit.other) : "", misfit.reason ? ": " : "",
        misfit.reason ? misfit.reason : "");
    HuskOrigin other, odd = odd_shape(failure, &misfit, &other);
    const HuskOnion *batched =
        husk_failure_batcher(failure, misfit.one) ? misfit.one : misfit.other;
    const HuskEvent *vmap = husk_failure_batcher(failure, batched);

    mark_shape(finding, failure->trace, HUSK_MARK_CONTEXT, other);
    mark_shape(finding, failure->trace, HUSK_MARK_CAUSE, odd);
    husk_mark_failure(finding, failure, odd.call.id ? HUSK_MARK_SYMPTOM : HUSK_MARK_CAUSE,
                      vmap ? batched : NULL, "%s refuses %s", failure->call.name,
                      misfit.other ? "them" : "it");
    if (vmap) {
        husk_finding_explain(finding,
                             "These are the shapes in one lane. The code does not see the "
                             "axis of %s, though an error's text may count it.",
                             husk_failure_level_name(vmap));
        husk_finding_advise(finding, "Code that was written for a batch, such as flatten(1), needs "
                                     "a batch of one: x.unsqueeze(0). Check in_dims too.");
    }
    return finding;
}

HuskFinding *husk_explain_dtype_mismatch(const HuskFailure *failure)
{
    const HuskOnion *odd = husk_failure_odd_dtype(failure);

    if (!odd)
        odd = failure->culprit ? failure->culprit : failure->operands[0];
    if (!odd)
        return NULL;

    g_autofree char *operands = list_operands(failure);
    const char *dtype = odd->rings->dtype;
    const char *op = failure->call.id        ? failure->call.name
                     : failure->transform.id ? failure->transform.name
                                             : "a transform";
    HuskFinding *finding = husk_finding_new(HUSK_FINDING_DTYPE_MISMATCH, "%s cannot take %s", op,
                                            *operands ? operands : husk_failure_type(odd));
    HuskOrigin origin = husk_origin_of_dtype(failure->trace, odd->rings->tensor);

    if (origin.call.id)
        husk_finding_mark(finding, failure->trace,
                          (HuskMark){HUSK_MARK_CAUSE, .event = origin.call.id},
                          "the %s comes from here", dtype);
    husk_mark_failure(finding, failure, origin.call.id ? HUSK_MARK_SYMPTOM : HUSK_MARK_CAUSE, NULL,
                      "%s does not convert it", op);
    if (g_str_equal(dtype, "float64") &&
        !(origin.call.id && husk_op_is(origin.call.name, "to to_copy")))
        husk_finding_explain(finding, "NumPy makes float64 where PyTorch makes float32.");
    husk_finding_advise(finding, "Convert it where it is made, with .to(dtype).");
    return finding;
}
