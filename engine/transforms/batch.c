/* What a vmap level does with an op. */
#include <husk/levels.h>
#include <husk/ops.h>
#include <stdio.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/level.h"
#include "engine/core/scope.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/shapes.h"

static _Atomic HuskFallback fallback;

void husk_set_vmap_fallback(HuskFallback chosen)
{
    fallback = chosen;
}

static bool needs_rule(const HuskLevel *level, const HuskCall *call)
{
    return husk_level_owns_input(level, call) ||
           (call->op->random && level->randomness != HUSK_RANDOMNESS_SAME);
}

static void plan(const HuskLevel *level, const HuskCall *call, HuskEvent *event)
{
    if (!needs_rule(level, call))
        event->action = "passed";
    else
        event->action = call->op->batch ? "batched" : "looped";
}

static HuskTensor *refuse_randomness(const HuskLevel *level, const HuskCall *call)
{
    return husk_fail(HUSK_ERROR_RUNTIME, HUSK_RANDOMNESS,
                     "%s draws random numbers under vmap level %d, whose randomness is 'error'. "
                     "Pass randomness='different' for a draw per lane, or 'same' for one in all",
                     husk_asked_name(call), level->number);
}

static HuskTensor *refuse_unbatched_target(const HuskLevel *level, const HuskCall *call)
{
    int source = 1;

    while (call->in[source]->level != level)
        source++;
    return husk_fail_on(
        call->in[0], HUSK_ERROR_RUNTIME, HUSK_INPLACE_UNBATCHED,
        "%s writes %s, which vmap level %d batches, into %s, which it does not, so "
        "all lanes would write to the same elements. Make the target from a batched "
        "tensor, as x.new_zeros() and torch.zeros_like(x) do, or use the op that "
        "returns a new tensor",
        husk_asked_name(call), husk_show_wrapped(call->in[source]).text, level->number,
        husk_show_wrapped(call->in[0]).text);
}

static HuskTensor *run_one_lane(const HuskBatch *batch, HuskSize lane)
{
    HUSK_SCOPE(scope);
    HuskTensor **in = HUSK_SCRATCH(HuskTensor *, batch->call->n_in);

    for (int i = 0; in && i < batch->call->n_in; i++)
        in[i] = batch->dims[i] < 0 ? batch->in[i] : husk_select(batch->in[i], batch->dims[i], lane);
    return husk_scope_keep(scope, husk_descend_with(batch->call, in));
}

static HuskTensor *run_each_lane(HuskBatch *batch)
{
    const char *name = husk_asked_name(batch->call);
    char warning[sizeof(HuskWords)];
    HuskTensor **results;

    batch->size = husk_size_fix(batch->size);
    if (fallback == HUSK_FALLBACK_REFUSE || batch->size == 0 || batch->size > INT32_MAX) {
        return husk_fail(
            HUSK_ERROR_RUNTIME, HUSK_MISSING_RULE, "%s has no batching rule, and vmap %s", name,
            fallback == HUSK_FALLBACK_REFUSE ? "is set not to run it lane by lane"
                                             : "cannot loop over a batch of this size");
    }
    snprintf(warning, sizeof warning,
             "%s has no batching rule, so vmap runs it lane by lane, with a performance drop",
             name);
    if (fallback == HUSK_FALLBACK_WARN)
        husk_warn(warning);
    results = HUSK_SCRATCH(HuskTensor *, batch->size);
    for (HuskSize lane = 0; lane < batch->size && !husk_thread.failed; lane++)
        results[lane] = run_one_lane(batch, lane);
    return husk_thread.failed ? NULL : husk_stack((HuskTensors){results, (int)batch->size}, 0);
}

/* The commonest call is pointwise, on numbers and on floats of one shape with the batch first. It
 * can fail no check and needs no rule. For such a call, this unwraps the inputs into @in. */
static bool unwrap_if_aligned(const HuskLevel *level, const HuskCall *call, HuskTensor **in)
{
    const HuskOp *op = call->op;
    const HuskLoops *loops = op->loops;
    const HuskTensor *model = NULL;

    if (op->shape != husk_shape_pointwise || op->random || call->in_place || loops->n_conditions ||
        loops->selects)
        return false;
    for (int i = 0; i < call->n_in; i++) {
        HuskTensor *input = call->in[i];

        in[i] = input->is_number ? input : input->inner;
        if (input->is_number)
            continue;
        if (input->level != level || input->batch_dim != 0 ||
            (model && !husk_are_alike(model, input)))
            return false;
        model = input;
    }
    return model && husk_is_float(model->dtype) && loops->of[model->dtype];
}

static HuskTensor *process(HuskLevel *level, const HuskCall *call)
{
    HuskTensor *aligned[HUSK_MAX_OPERANDS];
    HuskShape shape;

    if (unwrap_if_aligned(level, call, aligned)) {
        HuskCall lowered = *call;

        lowered.in = aligned;
        return husk_tensor_wrap(husk_descend(&lowered), level, 0);
    }
    if (!needs_rule(level, call))
        return husk_descend(call);
    if (call->op->random && level->randomness == HUSK_RANDOMNESS_ERROR)
        return refuse_randomness(level, call);

    if (call->in_place && call->in[0]->level != level)
        return refuse_unbatched_target(level, call);

    /* Checked here, a mistake is reported in the shapes that the user's code sees. */
    if (!call->op->shape(call, &shape))
        return NULL;

    HuskBatch batch = {.call = call, .shape = &shape, .size = level->batch_size};
    batch.in = husk_scratch((sizeof *batch.in + sizeof *batch.dims) * (size_t)call->n_in);
    if (!batch.in)
        return NULL;
    batch.dims = (int *)(batch.in + call->n_in);
    for (int i = 0; i < call->n_in; i++) {
        batch.in[i] = husk_unwrap_at(call->in[i], level);
        batch.dims[i] = call->in[i]->level == level ? call->in[i]->batch_dim : -1;
    }

    HuskTensor *out = (call->op->batch ? call->op->batch : run_each_lane)(&batch);
    return call->in_place && out ? call->in[0] : husk_tensor_wrap(out, level, batch.out_dim);
}

const HuskInterpreter husk_vmap_interpreter = {"vmap", HUSK_BATCHED, plan, process};
