/* Writes in place that a level cannot follow. */
#include "recorder/findings/errors/failure.h"

static bool is_normalisation(const HuskFailure *failure)
{
    const char *module = failure->call.frame ? failure->call.frame->module : NULL;

    return strstr(failure->call.name, "_norm") ||
           (module && (strstr(module, "BatchNorm") || strstr(module, "InstanceNorm")));
}

static const char normalisation_advice[] =
    "In training, batch norm updates its running statistics in place. Call eval(), build it with "
    "track_running_stats=False, or pass its buffers in through functional_call.";

HuskFinding *husk_explain_inplace_unbatched(const HuskFailure *failure)
{
    const HuskEvent *vmap;
    const HuskOnion *target = husk_failure_unbatched_target(failure, &vmap);

    if (!target && failure->culprit) {
        target = failure->culprit;
        vmap = husk_failure_vmap(failure);
    }
    if (!target || !failure->call.id)
        return NULL;

    const char *level = husk_failure_level_name(vmap);
    const HuskEvent *other = husk_failure_batcher(failure, target);
    HuskOrigin origin = husk_origin_of_memory(failure->trace, target->rings->tensor);
    HuskFinding *finding = husk_finding_new(
        HUSK_FINDING_INPLACE_UNBATCHED,
        "%s writes a value for each lane of %s into a tensor that all its lanes share",
        failure->call.name, level);

    husk_mark_level(finding, failure, vmap);
    if (origin.call.id)
        husk_finding_mark(finding, failure->trace,
                          (HuskMark){HUSK_MARK_CAUSE, origin.call.id, .tensor = origin.tensor},
                          "%s allocates the target, without an axis for %s", origin.call.name,
                          level);
    husk_mark_failure(finding, failure, origin.call.id ? HUSK_MARK_SYMPTOM : HUSK_MARK_CAUSE, NULL,
                      "the write is here");
    if (other)
        husk_finding_explain(finding, "The target is batched by %s, but not by %s.",
                             husk_failure_level_name(other), level);

    g_autofree char *out = husk_event_argument(failure->trace, &failure->call, "out");
    husk_finding_advise(
        finding, "%s",
        is_normalisation(failure) ? normalisation_advice
        : out ? "PyTorch's vmap takes no out=. Use the tensor that the op returns."
              : "Allocate it from a tensor that has every level, as x.new_zeros(...) "
                "does, or compute out of place: total = total + x, torch.stack([...]).");
    return finding;
}

HuskFinding *husk_explain_captured_mutation(const HuskFailure *failure)
{
    const HuskOnion *target = failure->culprit ? failure->culprit : failure->operands[0];
    const HuskEvent *level = husk_failure_derivative(failure);

    if (!target || !failure->call.id)
        return NULL;

    HuskOrigin origin = husk_origin_of_memory(failure->trace, target->rings->tensor);
    HuskFinding *finding = husk_finding_new(HUSK_FINDING_CAPTURED_MUTATION,
                                            "%s writes to a tensor that comes from outside %s",
                                            failure->call.name, husk_failure_level_name(level));

    if (origin.call.id)
        husk_finding_mark(finding, failure->trace,
                          (HuskMark){HUSK_MARK_CONTEXT, .event = origin.call.id},
                          "the tensor is made here");
    husk_mark_level(finding, failure, level);
    husk_mark_failure(finding, failure, HUSK_MARK_CAUSE, target,
                      "the write is here, and the tensor is none of the function's arguments");
    husk_finding_advise(finding, "%s",
                        is_normalisation(failure)
                            ? normalisation_advice
                            : "Pass the tensor in as an argument, or return the new value with "
                              "has_aux=True. Count with a Python number.");
    return finding;
}

HuskFinding *husk_explain_saved_modified(const HuskFailure *failure)
{
    HuskTrace *trace = failure->trace;
    HuskId saved = 0;
    HuskEvent write;

    if (!husk_event_get(trace, husk_failure_spoiling_write(failure, &saved), &write))
        return NULL;

    const char *op = failure->node.name;
    HuskId forward = failure->node.partner;
    HuskId output = husk_event_operand(trace, forward, HUSK_ROLE_OUT, 0);
    bool is_output = husk_memory_identity(trace, output) == husk_memory_identity(trace, saved);
    HuskFinding *finding = husk_finding_new(
        HUSK_FINDING_SAVED_TENSOR_MODIFIED,
        "%s overwrites a tensor that %s had saved for its backward pass", write.name, op);

    husk_finding_mark(finding, trace, (HuskMark){HUSK_MARK_CONTEXT, forward, .tensor = saved},
                      "%s saves %s", op, is_output ? "its result" : "an input");
    husk_finding_mark(finding, trace, (HuskMark){HUSK_MARK_CAUSE, .event = write.id},
                      "%s writes to the same memory", write.name);
    husk_finding_mark(finding, trace, (HuskMark){HUSK_MARK_SYMPTOM, .event = failure->error.id},
                      "the backward pass of %s finds it changed", op);
    if (husk_origin_of(trace, saved).call.id != husk_origin_of_memory(trace, saved).call.id)
        husk_finding_explain(finding, "A write to any part of a tensor counts for all its views.");
    husk_finding_advise(finding, "Compute out of place, as in x = x / y, or collect the parts in a "
                                 "list and stack them. A clone() before the write serves too.");
    return finding;
}
