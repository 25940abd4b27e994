/* Tells the kind of an op's error from its operands and levels, never from its wording. */
#include "recorder/findings/errors/failure.h"
#include "recorder/read/scan.h"

const HuskOnion *husk_failure_escaped(const HuskFailure *failure, const HuskRing **ring)
{
    for (int i = 0; i <= HUSK_FAILURE_OPERANDS; i++) {
        const HuskOnion *onion =
            i < HUSK_FAILURE_OPERANDS ? failure->operands[i] : failure->culprit;

        for (int j = 0; onion && j < onion->n_rings; j++) {
            *ring = &onion->rings[j];
            if (g_strcmp0((*ring)->wrapper, "batched") == 0 &&
                husk_ring_has_escaped(failure->trace, *ring, failure->error.id))
                return onion;
        }
    }
    return NULL;
}

/* The position of the operand that the call writes to, or -1. */
static int written_position(const HuskFailure *failure)
{
    enum {
        RUNNING_MEAN = 3
    };

    if (!failure->call.id)
        return -1;
    if (husk_name_is_among(failure->call.name, " batch_norm native_batch_norm instance_norm "))
        return RUNNING_MEAN;

    g_autofree char *out = husk_event_argument(failure->trace, &failure->call, "out");
    for (int i = HUSK_FAILURE_OPERANDS - 1; out && i >= 0; i--) {
        if (failure->operands[i])
            return i;
    }
    return husk_call_writes(&failure->call) ? 0 : -1;
}

static bool is_random(const HuskEvent *op)
{
    return husk_op_traits(op->name) & HUSK_OP_RANDOM;
}

static bool has_randomness(HuskTrace *trace, const HuskEvent *vmap, const char *mode)
{
    g_autofree char *given = husk_event_argument(trace, vmap, "randomness");

    return g_str_equal(given ? given : "error", mode);
}

const HuskOnion *husk_failure_unbatched_target(const HuskFailure *failure, const HuskEvent **vmap)
{
    int position = written_position(failure);
    const HuskOnion *target = position < 0 ? NULL : failure->operands[position];

    for (guint i = failure->path->len; target && i-- > 0;) {
        *vmap = &g_array_index(failure->path, HuskEvent, i);
        if ((*vmap)->kind != HUSK_EVENT_TRANSFORM || g_strcmp0((*vmap)->transform, "vmap") != 0 ||
            husk_ring_of(target, *vmap))
            continue;
        if (is_random(&failure->call) && has_randomness(failure->trace, *vmap, "different"))
            return target;
        for (int j = 0; j < HUSK_FAILURE_OPERANDS; j++) {
            if (husk_ring_of(failure->operands[j], *vmap))
                return target;
        }
    }
    return NULL;
}

typedef struct {
    HuskTrace *trace;
    GHashTable *saved; /* tensors by the identity of their memory */
    HuskId write, spoilt;
} WriteSearch;

static bool look_for_write(const HuskEvent *call, int depth, void *data)
{
    WriteSearch *search = data;

    if (call->kind != HUSK_EVENT_CALL || !husk_call_writes(call))
        return true;

    HuskId target = husk_event_operand(search->trace, call->id, HUSK_ROLE_IN, 0);
    search->spoilt = (HuskId)g_hash_table_lookup(
        search->saved, (void *)husk_memory_identity(search->trace, target));
    search->write = search->spoilt ? call->id : 0;
    return !search->write;
}

static void add_candidate(WriteSearch *search, HuskId tensor)
{
    HuskId memory = husk_memory_identity(search->trace, tensor);

    if (memory)
        g_hash_table_insert(search->saved, (void *)memory, (void *)tensor);
}

/* Real PyTorch does not tell what a node has saved, so the likelier role is searched first. */
HuskId husk_failure_spoiling_write(const HuskFailure *failure, HuskId *saved)
{
    HuskTrace *trace = failure->trace;
    g_autoptr(GHashTable) candidates = g_hash_table_new(NULL, NULL);
    WriteSearch search = {trace, candidates, .write = 0};
    HuskEvent forward;

    if (!husk_event_get(trace, failure->node.partner, &forward))
        return 0;

    g_autoptr(GArray) operands = husk_event_operands(trace, forward.id);
    HuskRole likelier =
        husk_op_traits(forward.name) & HUSK_OP_SAVES_RESULT ? HUSK_ROLE_OUT : HUSK_ROLE_IN;
    for (int round = 0; round < 2 && !search.write; round++) {
        for (guint i = 0; i < operands->len; i++) {
            const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);

            if (round || operand->role == likelier)
                add_candidate(&search,
                              failure->culprit ? failure->culprit->rings->tensor : operand->tensor);
        }
        husk_event_walk(trace, (HuskIdRange){forward.last + 1, failure->node.id}, 0, look_for_write,
                        &search);
    }
    *saved = search.spoilt;
    return search.write;
}

static bool is_at(const HuskEvent *dispatch, const char *transforms)
{
    return dispatch->transform && husk_name_is_among(dispatch->transform, transforms);
}

static bool is_mask(const HuskOnion *onion)
{
    return onion && husk_name_is_among(onion->rings->dtype, " bool uint8 ");
}

static bool needs_batched_values(const HuskFailure *failure)
{
    /* torch.tensor() asks for the numbers in a list with the levels switched off. */
    if (!failure->dispatch.id)
        return husk_op_is(failure->call.name, "item") &&
               husk_failure_batcher(failure, failure->operands[0]);
    if (!is_at(&failure->dispatch, " vmap "))
        return false;

    const char *name = failure->dispatch.name;
    for (int i = 1; i < HUSK_FAILURE_OPERANDS && strstr(failure->call.name, "index"); i++) {
        if (is_mask(failure->operands[i]) && husk_failure_batcher(failure, failure->operands[i]))
            return true;
    }
    return husk_op_traits(name) & HUSK_OP_READS_VALUES ||
           (g_str_equal(name, "where") && !failure->operands[1] && !failure->operands[2]);
}

static bool writes_to_captured(const HuskFailure *failure)
{
    int position = written_position(failure);
    const HuskOnion *target = position < 0 ? NULL : failure->operands[position];

    if (!target || !is_at(&failure->dispatch, " grad jvp ") ||
        failure->error.parent != failure->dispatch.id)
        return false;

    HuskOrigin origin = husk_origin_of_memory(failure->trace, target->rings->tensor);
    g_autoptr(HuskOnion) memory = husk_onion_read(failure->trace, origin.tensor, NULL);
    for (guint i = failure->path->len; i-- > 0;) {
        const HuskEvent *level = &g_array_index(failure->path, HuskEvent, i);

        if (level->kind == HUSK_EVENT_TRANSFORM && level->level == failure->dispatch.level)
            return origin.call.id < level->id && !husk_ring_of(memory, level);
    }
    return false;
}

static bool has_unlike_shapes(const HuskFailure *failure)
{
    return failure->operands[0] && failure->operands[1] &&
           !husk_rings_have_one_shape(failure->operands[0]->rings, failure->operands[1]->rings);
}

static HuskFindingKind kind_of_operands(const HuskFailure *failure)
{
    g_auto(HuskMisfit) misfit = husk_failure_shape_misfit(failure);
    bool is_refusal =
        husk_name_is_among(failure->error.name, " RuntimeError NotImplementedError ValueError ");

    if (misfit.reason)
        return HUSK_FINDING_SHAPE_MISMATCH;
    if (husk_failure_bad_selector(failure))
        return HUSK_FINDING_DTYPE_MISMATCH;
    if (is_refusal && husk_failure_odd_dtype(failure))
        return HUSK_FINDING_DTYPE_MISMATCH;
    if (is_refusal && has_unlike_shapes(failure) && !strstr(failure->call.name, "index") &&
        !husk_name_is_among(failure->call.name, " embedding gather scatter scatter_add take "))
        return HUSK_FINDING_SHAPE_MISMATCH;
    return HUSK_FINDING_ERROR;
}

/* The recorder knows what was refused, but not always which kind of mistake that is. */
static HuskFindingKind kind_of_cause(const HuskFailure *failure)
{
    HuskFindingKind kind = husk_finding_kind_from_name(failure->details.cause);
    const HuskEvent *call = &failure->call;
    const HuskRing *ring;

    if (kind == HUSK_FINDING_BAD_DIMS && call->id && !call->action && !failure->refuses_tangent)
        return HUSK_FINDING_ERROR; /* an op's own `dim` */
    if ((kind == HUSK_FINDING_DATA_DEPENDENT || kind == HUSK_FINDING_STORAGE_ACCESS) &&
        husk_failure_escaped(failure, &ring))
        return HUSK_FINDING_ESCAPED_TENSOR;
    if (kind == HUSK_FINDING_DATA_DEPENDENT && call->id &&
        g_str_has_prefix(call->name, "resolve_") &&
        !husk_failure_batcher(failure, failure->operands[0]))
        return HUSK_FINDING_STORAGE_ACCESS;
    return kind;
}

HuskFindingKind husk_failure_classify(const HuskFailure *failure)
{
    const HuskEvent *vmap;
    const HuskRing *ring;
    HuskId saved;

    if (failure->details.cause)
        return kind_of_cause(failure);
    if (failure->refuses_tangent)
        return HUSK_FINDING_BAD_DIMS;
    if (failure->node.id && failure->error.parent == failure->node.id)
        return g_str_equal(failure->error.name, "RuntimeError") &&
                       husk_failure_spoiling_write(failure, &saved)
                   ? HUSK_FINDING_SAVED_TENSOR_MODIFIED
                   : HUSK_FINDING_ERROR;
    if (!failure->call.id || husk_event_did(&failure->call, "custom"))
        return HUSK_FINDING_ERROR;
    if (husk_failure_escaped(failure, &ring))
        return HUSK_FINDING_ESCAPED_TENSOR;
    if (writes_to_captured(failure))
        return HUSK_FINDING_CAPTURED_MUTATION;
    if (needs_batched_values(failure))
        return HUSK_FINDING_DATA_DEPENDENT;
    if (husk_failure_unbatched_target(failure, &vmap))
        return HUSK_FINDING_INPLACE_UNBATCHED;
    if (is_at(&failure->dispatch, " vmap ") && failure->error.parent == failure->dispatch.id &&
        (is_random(&failure->dispatch) || is_random(&failure->call)))
        return HUSK_FINDING_RANDOMNESS;

    /* A transform's own op refuses the dims that it was given. */
    if (husk_event_is_internal(&failure->call) && !failure->node.id &&
        failure->call.parent == failure->transform.id)
        return HUSK_FINDING_BAD_DIMS;
    return kind_of_operands(failure);
}
