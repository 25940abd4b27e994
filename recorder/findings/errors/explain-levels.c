/* What a level cannot allow: a single value, a draw or the memory of its wrapper, or that wrapper
 * after its end. */
#include "recorder/findings/errors/failure.h"
#include "recorder/read/values.h"

enum {
    MAX_SHOWN_LANES = 8
};

static const HuskOnion *batched_operand(const HuskFailure *failure)
{
    bool is_indexing = failure->call.id && strstr(failure->call.name, "index");

    for (int i = is_indexing; i < HUSK_FAILURE_OPERANDS; i++) {
        if (husk_failure_batcher(failure, failure->operands[i]))
            return failure->operands[i];
    }
    return failure->culprit ? failure->culprit : failure->operands[0];
}

static bool list_values(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                        void *data)
{
    GPtrArray *list = data;
    char text[HUSK_ELEMENT_TEXT_SIZE];

    for (int64_t i = 0; i < length && list->len < MAX_SHOWN_LANES; i++)
        g_ptr_array_add(list, g_strdup(husk_values_format(values, offset + i * stride, 4, text)));
    return list->len < MAX_SHOWN_LANES;
}

static void explain_lanes(HuskFinding *finding, HuskTrace *trace, const HuskOnion *onion)
{
    g_autoptr(HuskValues) values = onion && onion->rings->ndim == 0 && onion->n_rings > 1
                                       ? husk_values_read(trace, onion, 0, NULL, NULL)
                                       : NULL;
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);

    if (!values || values->count == 0)
        return;
    husk_values_foreach(values, list_values, list);
    g_ptr_array_add(list, NULL);

    g_autofree char *text = g_strjoinv(", ", (char **)list->pdata);
    husk_finding_explain(finding, "Lane by lane, it is %s%s.", text,
                         values->count > MAX_SHOWN_LANES ? " and so on" : "");
}

HuskFinding *husk_explain_data_dependent(const HuskFailure *failure)
{
    const HuskOnion *onion = batched_operand(failure);
    const HuskEvent *vmap = husk_failure_batcher(failure, onion);
    const char *op = failure->call.id ? failure->call.name : "is_nonzero";
    bool is_branch = husk_name_is_among(op, " allclose equal is_nonzero ");
    bool is_number = husk_op_is(op, "item local_scalar_dense resolve_conj resolve_neg tolist");
    HuskFinding *finding = husk_finding_new(
        HUSK_FINDING_DATA_DEPENDENT, "%s depends on a tensor that %s%s",
        is_branch   ? "a Python branch"
        : is_number ? "a Python number"
                    : "the shape of a result",
        vmap ? "has a value for each lane of " : "is only traced, and has no value",
        vmap ? husk_failure_level_name(vmap) : "");
    HuskOrigin origin = husk_origin_of(failure->trace, onion ? onion->rings->tensor : 0);

    husk_mark_level(finding, failure, vmap);
    if (vmap && origin.call.id > vmap->id)
        husk_finding_mark(finding, failure->trace,
                          (HuskMark){HUSK_MARK_CONTEXT, .event = origin.call.id}, "%s computes it",
                          origin.call.name);
    husk_mark_failure(finding, failure, HUSK_MARK_CAUSE, onion, "%s",
                      is_branch   ? "one truth value is needed here"
                      : is_number ? "one number is needed here"
                                  : "each lane would get a size of its own");
    explain_lanes(finding, failure->trace, onion);
    husk_finding_advise(
        finding, "%s",
        is_branch ? "Choose with torch.where or torch.cond, and write ~, & and | for not, and, or."
        : is_number
            ? "Keep it a tensor. In place of a slice, index with start + torch.arange(length)."
            : "Keep the shape fixed: multiply by the mask, or use torch.where, and divide by "
              "mask.sum() for a mean.");
    return finding;
}

HuskFinding *husk_explain_escaped_tensor(const HuskFailure *failure)
{
    HuskTrace *trace = failure->trace;
    const HuskRing *ring;
    const HuskOnion *onion = husk_failure_escaped(failure, &ring);
    HuskEvent level;

    if (!onion || !husk_event_get(trace, ring->owner, &level))
        return NULL;

    HuskFinding *finding = husk_finding_new(HUSK_FINDING_ESCAPED_TENSOR,
                                            "a tensor made inside %s is used after its end",
                                            husk_failure_level_name(&level));
    HuskEvent maker = husk_origin_of(trace, onion->rings->tensor).call;
    if (maker.id < level.id)
        maker = level;

    int line;
    const HuskFrame *store = husk_find_store(trace, maker.frame, failure->error.frame, &line);

    husk_mark_level(finding, failure, &level);
    if (!store || (maker.id != level.id && (store != maker.frame || line != store->line)))
        husk_finding_mark(
            finding, trace,
            (HuskMark){store ? HUSK_MARK_CONTEXT : HUSK_MARK_CAUSE, .event = maker.id},
            "%s makes it%s", maker.name, store ? "" : ", and something keeps it");
    if (store)
        husk_finding_mark(finding, trace,
                          (HuskMark){HUSK_MARK_CAUSE, maker.id, store->id, .line = line},
                          "it is stored here, where it outlives the level");
    husk_mark_failure(finding, failure, HUSK_MARK_SYMPTOM, onion, "it is used here");
    husk_finding_explain(finding, "It stands for one lane at a time, which means nothing once the "
                                  "level has ended.");
    husk_finding_advise(finding, "Return it from the mapped function, and pass state in as an "
                                 "argument. Build a cache from a tensor that is not batched.");
    return finding;
}

static const HuskEvent *objecting_vmap(const HuskFailure *failure)
{
    for (guint i = failure->path->len; i-- > 0;) {
        const HuskEvent *event = &g_array_index(failure->path, HuskEvent, i);

        if (event->kind == HUSK_EVENT_TRANSFORM && event->level == failure->dispatch.level)
            return event;
    }
    return husk_failure_vmap(failure);
}

HuskFinding *husk_explain_randomness(const HuskFailure *failure)
{
    const HuskEvent *vmap = objecting_vmap(failure);
    HuskTransformDetails details;

    if (!vmap || !failure->call.id || !husk_event_transform(failure->trace, vmap->id, &details))
        return NULL;

    g_autofree char *mode = husk_event_argument(failure->trace, vmap, "randomness");
    HuskFinding *finding = husk_finding_new(
        HUSK_FINDING_RANDOMNESS, "%s draws random numbers under %s, whose randomness is \"%s\"",
        failure->call.name, husk_failure_level_name(vmap), mode ? mode : "error");

    /* A Dropout module's draw is on no line of the user's. */
    const char *module = failure->call.frame ? failure->call.frame->module : NULL;
    bool is_layer = module && strstr(module, "Dropout") && details.built_at;
    husk_finding_mark(finding, failure->trace,
                      (HuskMark){is_layer ? HUSK_MARK_CAUSE : HUSK_MARK_CONTEXT, vmap->id,
                                 .frame = details.built_at ? details.built_at->id : 0},
                      "%s is built here", vmap->name);
    husk_mark_failure(finding, failure, is_layer ? HUSK_MARK_SYMPTOM : HUSK_MARK_CAUSE, NULL,
                      "the draw is here");
    if (!g_str_equal(vmap->name, "vmap"))
        husk_finding_explain(finding,
                             "%s runs the function under a vmap of its own, with a lane for "
                             "each element of the input.",
                             vmap->name);
    if (g_str_equal(vmap->name, "hessian"))
        husk_finding_advise(finding, "Draw outside the function, or write the Hessian as "
                                     "jacfwd(jacrev(f), randomness=\"same\").");
    else
        husk_finding_advise(
            finding,
            "Give %s randomness=\"different\" for a draw in each lane or "
            "\"same\" for one in all, or %s.",
            vmap->name, is_layer ? "put the module in eval() mode" : "draw outside the function");
    return finding;
}

HuskFinding *husk_explain_storage_access(const HuskFailure *failure)
{
    const HuskEvent *level = failure->transform.id ? &failure->transform : NULL;
    HuskFinding *finding =
        husk_finding_new(HUSK_FINDING_STORAGE_ACCESS, "the memory of a wrapper is asked for %s %s",
                         level ? "inside" : "after the end of", husk_failure_level_name(level));

    husk_mark_level(finding, failure, level);
    husk_mark_failure(finding, failure, HUSK_MARK_CAUSE,
                      failure->culprit ? failure->culprit : failure->operands[0],
                      "it is asked for here");
    husk_finding_explain(finding, "A transform's tensors are wrappers with no memory of their own, "
                                  "even after detach().");
    husk_finding_advise(finding,
                        "Do it with torch's ops, or in the forward of an autograd.Function, "
                        "which gets plain tensors.");
    return finding;
}

HuskFinding *husk_explain_autograd_inside(const HuskFailure *failure)
{
    const HuskEvent *level = failure->transform.id ? &failure->transform : NULL;
    HuskFinding *finding = husk_finding_new(HUSK_FINDING_AUTOGRAD_INSIDE_TRANSFORM,
                                            "backward() or requires_grad_() is called inside %s",
                                            husk_failure_level_name(level));

    husk_mark_level(finding, failure, level);
    husk_mark_failure(finding, failure, HUSK_MARK_CAUSE, NULL, "it is called here");
    husk_finding_explain(finding,
                         "These keep state on a tensor, such as its .grad, and a transform "
                         "has no one tensor to keep it on.");
    husk_finding_advise(finding, "Take the derivative with torch.func.grad, as in vmap(grad(f)).");
    return finding;
}
