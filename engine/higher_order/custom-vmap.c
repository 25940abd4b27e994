/*
 * A custom function under vmap. With a generated rule, the levels below see another custom
 * function, each of whose callbacks runs the user's under a vmap of its own.
 */
#include <husk/levels.h>
#include <husk/ops.h>
#include <inttypes.h>

#include "engine/core/describe.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/higher_order/custom.h"
#include "engine/ops/batching.h"
#include "engine/transforms/edge.h"

/* The batch axis of each of some tensors; -1 for none. */
typedef struct {
    int *items;
    int count;
} Dims;

/* The generated function's data during a call, and later its state in each context. */
typedef struct {
    HuskCustom generated;
    const HuskCustom *function; /* this and @data may not outlast the call */
    void *data;
    HuskLevel settings;
    Dims in, out, for_backward, for_forward;
    HuskContext *context; /* the user's, as one lane sees it */
} Mapped;

static bool enter(const Mapped *mapped)
{
    return husk_push_level(&mapped->settings, "vmap", mapped->generated.name) != 0;
}

static bool leave(void)
{
    husk_pop_level();
    return !husk_thread.failed;
}

/* Wraps at the top level. NULLs stay, and a tensor among @known keeps its wrapper from there. */
static HuskTensors into_lanes(HuskTensors tensors, Dims dims, HuskTensors known)
{
    HuskLevel *level = husk_thread.top;
    HuskTensor **lanes = HUSK_SCRATCH(HuskTensor *, tensors.count);

    for (int i = 0; lanes && i < tensors.count; i++) {
        HuskTensor *tensor = tensors.items[i];

        lanes[i] = tensor;
        if (husk_thread.failed || !tensor || dims.items[i] < 0)
            continue;
        lanes[i] =
            husk_input_around(&(HuskCustomCall){.inputs = known}, level, tensor, dims.items[i]);
        if (!lanes[i])
            lanes[i] = husk_wrap(tensor, level->number, dims.items[i]);
    }
    return (HuskTensors){lanes, lanes ? tensors.count : 0};
}

static void free_dims(Dims dims)
{
    husk_free(dims.items, (size_t)(dims.count + 1) * sizeof *dims.items);
}

static Dims new_dims(int count)
{
    int *items = husk_alloc((size_t)(count + 1) * sizeof *items);

    return (Dims){items, items ? count : 0};
}

static Dims copy_dims(Dims dims)
{
    Dims copy = new_dims(dims.count);

    for (int i = 0; i < copy.count; i++)
        copy.items[i] = dims.items[i];
    return copy;
}

static HuskTensors out_of_lanes(const HuskLevel *level, HuskTensors lanes, Dims *dims)
{
    HuskTensor **inner = husk_unwrap_inputs(level, lanes);

    *dims = new_dims(lanes.count);
    for (int i = 0; i < dims->count; i++)
        dims->items[i] = lanes.items[i]->level == level ? lanes.items[i]->batch_dim : -1;
    return (HuskTensors){inner, husk_thread.failed ? 0 : lanes.count};
}

static bool mapped_forward(HuskTensors inputs, HuskReturn *result, void *data)
{
    Mapped *mapped = data;
    HuskTensors lanes;

    if (!enter(mapped))
        return false;

    HuskCustomCall call = {mapped->function, mapped->data,
                           .inputs = into_lanes(inputs, mapped->in, (HuskTensors){0})};
    if (!husk_thread.failed && husk_custom_forward(&call, &lanes))
        result->outputs = out_of_lanes(husk_thread.top, lanes, &mapped->out);
    return leave();
}

static void free_state(void *state)
{
    Mapped *mapped = state;

    husk_context_free(mapped->context);
    free_dims(mapped->in);
    free_dims(mapped->out);
    free_dims(mapped->for_backward);
    free_dims(mapped->for_forward);
    husk_free(mapped, sizeof *mapped);
}

static void copy_findings(HuskContext *context, Mapped *mapped)
{
    HuskContext *lane = mapped->context;
    HuskTensors for_backward = husk_tensors_held(&lane->for_backward);
    HuskTensors for_forward = husk_tensors_held(&lane->for_forward);

    husk_save_for_backward(context,
                           out_of_lanes(husk_thread.top, for_backward, &mapped->for_backward));
    husk_save_for_forward(context,
                          out_of_lanes(husk_thread.top, for_forward, &mapped->for_forward));
    context->materializes = lane->materializes;
    for (int i = 0; i < context->n_outputs; i++) {
        husk_output_slot(context, i)->dirty = husk_output_slot(lane, i)->dirty;
        husk_output_slot(context, i)->constant = husk_output_slot(lane, i)->constant;
    }
}

static bool mapped_setup(HuskContext *context, HuskTensors inputs, HuskTensors outputs, void *data)
{
    const Mapped *call = data;
    Mapped *mapped = husk_alloc(sizeof *mapped);

    if (!mapped)
        return false;
    *mapped = *call;
    mapped->in = copy_dims(call->in);
    mapped->out = copy_dims(call->out);
    husk_context_set_state(context, mapped, free_state);
    context->function = &mapped->generated;
    if (!enter(mapped))
        return false;
    inputs = into_lanes(inputs, mapped->in, (HuskTensors){0});
    outputs = into_lanes(outputs, mapped->out, inputs);
    mapped->context =
        husk_thread.failed ? NULL : husk_context_new(mapped->function, inputs, outputs);
    if (!mapped->context)
        return leave();
    for (int i = 0; i < inputs.count; i++)
        mapped->context->slots[i].needs_grad = context->slots[i].needs_grad;
    if (husk_context_setup(mapped->context, inputs, outputs, mapped->data))
        copy_findings(context, mapped);
    husk_context_forget_tensors(mapped->context);
    return leave();
}

typedef bool (*Rule)(HuskContext *, HuskTensors saved, HuskTensors given, HuskTensor **results);

/* A result that differs between lanes, for a tensor that they share, is summed over them. */
static bool map_rule(HuskContext *context, Rule rule, Dims saved_dims, HuskTensors given,
                     Dims given_dims, HuskTensor **results, Dims result_dims)
{
    Mapped *mapped = husk_context_state(context);
    HuskLevel *level = enter(mapped) ? husk_level_ref(husk_thread.top) : NULL;

    if (!level)
        return false;

    HuskTensors saved = into_lanes(husk_saved_tensors(context), saved_dims, (HuskTensors){0});
    given = into_lanes(given, given_dims, saved);
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    if (!husk_thread.failed)
        rule(mapped->context, saved, given, results);
    leave();
    for (int i = 0; i < result_dims.count && !husk_thread.failed; i++) {
        int from = results[i] && results[i]->level == level ? results[i]->batch_dim : -1;
        HuskTensor *inner = results[i] ? husk_unwrap_at(results[i], level) : NULL;

        if (result_dims.items[i] >= 0)
            results[i] = husk_place_batch(inner, from, result_dims.items[i], level->batch_size);
        else if (from >= 0)
            results[i] = husk_sum(inner, HUSK_INTS(from), false);
    }
    husk_level_unref(level);
    return !husk_thread.failed;
}

static bool mapped_backward(HuskContext *context, HuskTensors seeds, HuskTensor **gradients)
{
    const Mapped *mapped = husk_context_state(context);

    return map_rule(context, husk_context_backward, mapped->for_backward, seeds, mapped->out,
                    gradients, mapped->in);
}

static bool mapped_jvp(HuskContext *context, HuskTensors tangents, HuskTensor **pushed)
{
    const Mapped *mapped = husk_context_state(context);

    return map_rule(context, husk_context_jvp, mapped->for_forward, tangents, mapped->in, pushed,
                    mapped->out);
}

static HuskTensor *wrap_output(HuskLevel *level, const HuskCustomCall *call, HuskTensor *inner,
                               int64_t dim)
{
    HuskTensor *input;

    if (dim == HUSK_UNMAPPED)
        return inner;
    dim += dim < 0 ? inner->ndim : 0;
    if (dim < 0 || dim >= inner->ndim || !husk_size_eq(inner->sizes[dim], level->batch_size) ||
        husk_tensor_level(inner) >= level->number) {
        return husk_fail_on(inner, HUSK_ERROR_RUNTIME, HUSK_BAD_DIMS,
                            "the vmap rule of %s returned %s, which has no batch of %" PRId64
                            " at the dimension that it names",
                            call->function->name, husk_show_wrapped(inner).text, level->batch_size);
    }
    input = husk_input_around(call, level, inner, (int)dim);
    return input ? input : husk_tensor_wrap(inner, level, (int)dim);
}

static bool by_generated_rule(const HuskLevel *level, const HuskCustomCall *call,
                              HuskReturn *result)
{
    Mapped mapped = {
        .generated = {call->function->name, mapped_forward, mapped_setup, mapped_backward,
                      mapped_jvp, .generate_vmap_rule = true},
        .function = call->function,
        .data = call->data,
        .settings = {.interpreter = level->interpreter,
                     .batch_size = level->batch_size,
                     .randomness = level->randomness},
    };
    HuskCustomCall lowered = {&mapped.generated, &mapped,
                              .inputs = out_of_lanes(level, call->inputs, &mapped.in)};

    if (!husk_thread.failed && husk_custom_descend(&lowered, &result->outputs)) {
        int64_t *out_dims = HUSK_SCRATCH(int64_t, mapped.out.count);

        for (int i = 0; out_dims && i < mapped.out.count; i++)
            out_dims[i] = mapped.out.items[i] < 0 ? HUSK_UNMAPPED : mapped.out.items[i];
        result->out_dims = out_dims;
    }
    free_dims(mapped.in);
    free_dims(mapped.out);
    return !husk_thread.failed;
}

static bool by_own_rule(const HuskLevel *level, const HuskCustomCall *call, HuskReturn *result)
{
    HuskTensors inputs = {husk_unwrap_inputs(level, call->inputs), call->inputs.count};
    int64_t *in_dims = HUSK_SCRATCH(int64_t, inputs.count);
    HuskBatchInfo info = {level->batch_size, level->randomness, in_dims};
    HuskPosture outside;

    if (husk_thread.failed)
        return false;
    for (int i = 0; i < inputs.count; i++)
        in_dims[i] = call->inputs.items[i]->level == level ? call->inputs.items[i]->batch_dim
                                                           : HUSK_UNMAPPED;
    outside = husk_enter_user_code();
    return husk_leave_user_code(&outside, call->function->vmap(&info, inputs, result, call->data),
                                call->function->name) &&
           husk_tensors_check(result->outputs);
}

bool husk_custom_batch(HuskLevel *level, const HuskCustomCall *call, HuskTensors *outputs)
{
    const HuskCustom *function = call->function;
    HuskReturn returned = {0};
    HuskTensor **wrapped;

    if (function->generate_vmap_rule == (function->vmap != NULL)) {
        return husk_fail(HUSK_ERROR_RUNTIME, HUSK_MISSING_RULE,
                         "vmap level %d batches an input of the custom function %s, which needs "
                         "either a vmap rule or generate_vmap_rule, and has %s",
                         level->number, function->name, function->vmap ? "both" : "neither");
    }
    if (!(function->vmap ? by_own_rule : by_generated_rule)(level, call, &returned))
        return false;
    wrapped = HUSK_SCRATCH(HuskTensor *, returned.outputs.count);
    for (int i = 0; wrapped && i < returned.outputs.count; i++)
        wrapped[i] = wrap_output(level, call, returned.outputs.items[i],
                                 returned.out_dims ? returned.out_dims[i] : 0);
    *outputs = (HuskTensors){wrapped, returned.outputs.count};
    return !husk_thread.failed;
}
