#include "engine/higher_order/context.h"

#include "engine/core/describe.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/ops/fitting.h"
#include "engine/ops/shapes.h"
#include "engine/transforms/edge.h"

static size_t context_bytes(int n_slots)
{
    return sizeof(HuskContext) + (size_t)n_slots * sizeof(HuskSlot);
}

HuskContext *husk_context_new(const HuskCustom *function, HuskTensors inputs, HuskTensors outputs)
{
    HuskContext *context = husk_alloc(context_bytes(inputs.count + outputs.count));

    if (!context)
        return NULL;
    *context = (HuskContext){function, inputs.count, outputs.count, .materializes = true};
    for (int i = 0; i < inputs.count + outputs.count; i++) {
        const HuskTensor *tensor =
            i < inputs.count ? inputs.items[i] : outputs.items[i - inputs.count];

        context->slots[i] = (HuskSlot){
            .shape =
                husk_tensor_ref(husk_tensor_without_data(tensor->dtype, husk_sizes_of(tensor))),
            .constant = !husk_is_float(tensor->dtype),
        };
    }
    return context;
}

void husk_tensors_let_go(HuskOwnedTensors *list)
{
    for (int i = 0; i < list->count; i++)
        husk_tensor_unref(list->items[i]);
    husk_free(list->items, (size_t)(list->count + 1) * sizeof *list->items);
    *list = (HuskOwnedTensors){0};
}

bool husk_tensors_hold(HuskOwnedTensors *list, HuskTensors tensors)
{
    HuskTensor **items = husk_tensors_check(tensors)
                             ? husk_alloc((size_t)(tensors.count + 1) * sizeof *items)
                             : NULL;

    if (!items)
        return false;
    for (int i = 0; i < tensors.count; i++)
        items[i] = husk_tensor_ref(tensors.items[i]);
    husk_tensors_let_go(list);
    *list = (HuskOwnedTensors){items, tensors.count};
    return true;
}

void husk_context_forget_tensors(HuskContext *context)
{
    husk_tensors_let_go(&context->for_backward);
    husk_tensors_let_go(&context->for_forward);
}

void husk_context_free(HuskContext *context)
{
    if (!context)
        return;
    husk_context_forget_tensors(context);
    husk_context_set_state(context, NULL, NULL);
    for (int i = 0; i < context->n_inputs + context->n_outputs; i++)
        husk_tensor_unref(context->slots[i].shape);
    husk_free(context, context_bytes(context->n_inputs + context->n_outputs));
}

bool husk_save_for_backward(HuskContext *context, HuskTensors tensors)
{
    return husk_tensors_hold(&context->for_backward, tensors);
}

bool husk_save_for_forward(HuskContext *context, HuskTensors tensors)
{
    return husk_tensors_hold(&context->for_forward, tensors);
}

static bool check_output(const HuskContext *context, int output)
{
    return (output >= 0 && output < context->n_outputs) ||
           husk_fail(HUSK_ERROR_INDEX, NULL, "%s has no output %d", context->function->name,
                     output);
}

bool husk_mark_dirty(HuskContext *context, int output)
{
    return check_output(context, output) && (husk_output_slot(context, output)->dirty = true);
}

bool husk_mark_non_differentiable(HuskContext *context, int output)
{
    return check_output(context, output) && (husk_output_slot(context, output)->constant = true);
}

void husk_set_materialize_grads(HuskContext *context, bool materialize)
{
    context->materializes = materialize;
}

void husk_context_set_state(HuskContext *context, void *state, void (*release)(void *))
{
    if (context->release)
        context->release(context->state);
    context->state = state;
    context->release = release;
}

void *husk_context_state(const HuskContext *context)
{
    return context->state;
}

HuskTensors husk_saved_tensors(const HuskContext *context)
{
    return context->saved;
}

bool husk_needs_input_grad(const HuskContext *context, int input)
{
    return input >= 0 && input < context->n_inputs && context->slots[input].needs_grad;
}

bool husk_context_setup(HuskContext *context, HuskTensors inputs, HuskTensors outputs, void *data)
{
    const HuskCustom *function = context->function;
    HuskPosture outside;

    if (husk_thread.failed || !function->setup)
        return !husk_thread.failed;
    outside = husk_enter_user_code();
    husk_thread.no_grad = husk_thread.no_forward = true;
    return husk_leave_user_code(&outside, function->setup(context, inputs, outputs, data),
                                function->name);
}

typedef bool (*Rule)(HuskContext *context, HuskTensors given, HuskTensor **results);

static bool run_rule(HuskContext *context, Rule rule, const char *rule_name, HuskTensors saved,
                     HuskTensors given, const HuskSlot *slots, HuskTensor **results)
{
    HuskTensor **filled = HUSK_SCRATCH(HuskTensor *, given.count);
    HuskTensors earlier = context->saved;
    HuskPosture outside;

    if (!rule) {
        return husk_fail(HUSK_ERROR_NOT_IMPLEMENTED, HUSK_MISSING_RULE,
                         "the custom function %s has no %s rule, which it needs here. Write one",
                         context->function->name, rule_name);
    }
    for (int i = 0; filled && i < given.count; i++)
        filled[i] = given.items[i] || !context->materializes ? given.items[i]
                                                             : husk_zeros_shaped(slots[i].shape);
    if (husk_thread.failed)
        return false;
    context->saved = saved;
    outside = husk_enter_user_code();
    husk_leave_user_code(&outside, rule(context, (HuskTensors){filled, given.count}, results),
                         context->function->name);
    context->saved = earlier;
    return !husk_thread.failed;
}

/* A gradient may have been broadcast, but a tangent must have its tensor's shape. */
static bool check_shape(const HuskContext *context, const char *rule_name, int position,
                        HuskTensor *given, const HuskTensor *like, bool may_be_wider)
{
    HuskSizes sizes;

    husk_sizes_set(&sizes, husk_sizes_of(like));
    if (may_be_wider && !husk_broadcast(&sizes, husk_sizes_of(given)))
        sizes.count = -1;
    return husk_sizes_eq(husk_ints(&sizes), husk_sizes_of(given)) ||
           husk_fail_on(given, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                        "the %s rule of %s returned %s for tensor %d, which is %s", rule_name,
                        context->function->name, husk_show(given).text, position,
                        husk_show(like).text);
}

bool husk_context_backward(HuskContext *context, HuskTensors saved, HuskTensors seeds,
                           HuskTensor **gradients)
{
    run_rule(context, context->function->backward, "backward", saved, seeds,
             husk_output_slot(context, 0), gradients);
    for (int i = 0; i < context->n_inputs; i++) {
        const HuskSlot *slot = &context->slots[i];
        bool is_used = !husk_thread.failed && gradients[i] && slot->needs_grad &&
                       check_shape(context, "backward", i, gradients[i], slot->shape, true);

        gradients[i] = is_used ? husk_reduce_like(gradients[i], slot->shape) : NULL;
    }
    return !husk_thread.failed;
}

bool husk_context_jvp(HuskContext *context, HuskTensors saved, HuskTensors tangents,
                      HuskTensor **pushed)
{
    for (int i = 0; i < context->n_outputs; i++)
        pushed[i] = NULL;
    run_rule(context, context->function->jvp, "jvp", saved, tangents, context->slots, pushed);
    for (int i = 0; i < context->n_outputs; i++) {
        const HuskSlot *slot = husk_output_slot(context, i);
        bool is_used = !husk_thread.failed && pushed[i] && !slot->constant &&
                       check_shape(context, "jvp", i, pushed[i], slot->shape, false);

        pushed[i] = is_used ? husk_expand_like(pushed[i], slot->shape) : NULL;
    }
    return !husk_thread.failed;
}
