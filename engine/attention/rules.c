/*
 * A vmap becomes one more lane axis of the kernel, and a first gradient is the backward kernel.
 * Every other derivative is that of the dense formula.
 */
#include "engine/attention/rules.h"

#include "engine/attention/dense.h"
#include "engine/core/memory.h"
#include "engine/higher_order/custom.h"
#include "engine/ops/fitting.h"
#include "engine/ops/table.h"

static const HuskCustom forward_op, backward_op;

HuskAttention *husk_attention_copy(const HuskAttention *attention)
{
    HuskAttention *copy = husk_alloc(sizeof *copy);

    if (copy) {
        *copy = *attention;
        husk_program_ref(copy->score_mod);
        husk_program_ref(copy->mask_mod);
        husk_program_ref(copy->joint);
    }
    return copy;
}

void husk_attention_free(HuskAttention *attention)
{
    if (!attention)
        return;
    husk_program_unref(attention->score_mod);
    husk_program_unref(attention->mask_mod);
    husk_program_unref(attention->joint);
    husk_free(attention, sizeof *attention);
}

static HuskCustomCall call_of(const HuskCustom *op, const HuskAttention *attention,
                              HuskTensors inputs)
{
    return (HuskCustomCall){op, (void *)attention, inputs, .is_builtin = true,
                            .attention = attention};
}

static bool descend(const HuskCustom *op, const HuskAttention *attention, HuskTensors inputs,
                    HuskTensors *outputs)
{
    HUSK_KEEP_POSTURE;
    HuskCustomCall call = call_of(op, attention, inputs);

    husk_thread.asker = HUSK_ASKER_RULE;
    return husk_tensors_check(inputs) && husk_custom_descend(&call, outputs);
}

bool husk_attention_descend(const HuskAttention *attention, HuskTensors inputs,
                            HuskTensors *outputs)
{
    return descend(&forward_op, attention, inputs, outputs);
}

/* ---- vmap ---- */

HuskTensors husk_with_lane_axis(const HuskBatchInfo *info, HuskTensors inputs)
{
    HuskTensor **placed = HUSK_SCRATCH(HuskTensor *, inputs.count);

    husk_builtin_rule();
    for (int i = 0; placed && i < inputs.count; i++)
        placed[i] = husk_builtin_place(info, inputs, i, 0);
    return (HuskTensors){placed, placed ? inputs.count : 0};
}

static bool fold(const HuskCustom *op, const HuskBatchInfo *info, HuskTensors inputs,
                 HuskReturn *result, const HuskAttention *attention)
{
    HuskAttention folded = *attention;

    folded.n_lane_axes++;
    return descend(op, &folded, husk_with_lane_axis(info, inputs), &result->outputs);
}

static bool batch_forward(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result,
                          void *attention)
{
    return fold(&forward_op, info, inputs, result, attention);
}

static bool batch_backward(const HuskBatchInfo *info, HuskTensors inputs, HuskReturn *result,
                           void *attention)
{
    return fold(&backward_op, info, inputs, result, attention);
}

/* ---- Derivatives of the dense formula ---- */

typedef struct {
    HuskFunction twin;
    bool *constant;
    HuskTensors given; /* the tangents that there are, or all seeds */
} Derivative;

static Derivative derivative_of(HuskContext *context)
{
    bool is_forward = context->function == &forward_op;

    return (Derivative){
        .twin = {is_forward ? husk_dense_forward : husk_dense_backward, husk_context_state(context),
                 context->function->name, NULL},
        .constant = HUSK_SCRATCH(bool, context->n_inputs),
    };
}

static bool run_jvp(HuskTensors primals, HuskReturn *result, void *context)
{
    const Derivative *derivative = context;
    HuskResult pushed;

    husk_jvp_with(&derivative->twin, primals, derivative->given,
                  &(HuskOptions){.constant = derivative->constant}, &pushed);
    result->outputs = pushed.derivatives;
    return !husk_thread.failed;
}

static bool push_densely(HuskContext *context, HuskTensors tangents, HuskTensor **pushed)
{
    Derivative jvp = derivative_of(context);
    HuskTensor **present = HUSK_SCRATCH(HuskTensor *, tangents.count);
    HuskTensors found;

    jvp.given.items = present;
    for (int i = 0; i < tangents.count && !husk_thread.failed; i++) {
        jvp.constant[i] = !tangents.items[i];
        if (tangents.items[i])
            present[jvp.given.count++] = tangents.items[i];
    }
    if (!husk_decompose("a forward derivative", &(HuskFunction){.body = run_jvp, &jvp},
                        husk_saved_tensors(context), &found))
        return false;
    for (int i = 0; i < found.count; i++)
        pushed[i] = found.items[i];
    return true;
}

static bool run_vjp(HuskTensors primals, HuskReturn *result, void *context)
{
    const Derivative *derivative = context;

    return husk_pull_through(&derivative->twin, primals, derivative->constant, derivative->given,
                             &result->outputs);
}

static bool pull_densely(HuskContext *context, HuskTensors seeds, HuskTensor **gradients)
{
    Derivative vjp = derivative_of(context);
    HuskTensors found;

    vjp.given = seeds;
    for (int i = 0; vjp.constant && i < context->n_inputs; i++)
        vjp.constant[i] = !husk_needs_input_grad(context, i);
    if (!husk_decompose("a second derivative", &(HuskFunction){.body = run_vjp, &vjp},
                        husk_saved_tensors(context), &found))
        return false;
    for (int i = 0, next = 0; i < context->n_inputs; i++)
        gradients[i] = vjp.constant[i] ? NULL : found.items[next++];
    return true;
}

/* ---- The first gradient ---- */

static void free_state(void *attention)
{
    husk_attention_free(attention);
}

static bool set_up_backward(HuskContext *context, HuskTensors inputs, HuskTensors outputs,
                            void *attention)
{
    husk_set_materialize_grads(context, false);
    husk_context_set_state(context, husk_attention_copy(attention), free_state);
    return husk_save_for_backward(context, inputs) && husk_save_for_forward(context, inputs);
}

static bool set_up_forward(HuskContext *context, HuskTensors inputs, HuskTensors outputs,
                           void *attention)
{
    HuskTensor *const *out = outputs.items;
    HuskTensors saved = HUSK_TENSORS(out[HUSK_OUTPUT], out[HUSK_PEAK], out[HUSK_TOTAL]);

    return set_up_backward(context, inputs, outputs, attention) &&
           husk_mark_non_differentiable(context, HUSK_PEAK) &&
           husk_mark_non_differentiable(context, HUSK_TOTAL) &&
           husk_save_for_backward(context, husk_tensors_join(inputs, saved));
}

static HuskTensors backward_inputs(HuskContext *context, HuskTensors seeds)
{
    HuskTensor *const *saved = husk_saved_tensors(context).items + context->n_inputs;
    HuskTensor *extras[HUSK_N_BACKWARD_EXTRAS] = {
        [HUSK_SAVED_OUTPUT] = husk_detach(saved[HUSK_SAVED_OUTPUT]),
        [HUSK_SAVED_PEAK] = saved[HUSK_SAVED_PEAK],
        [HUSK_SAVED_TOTAL] = saved[HUSK_SAVED_TOTAL],
    };

    for (int i = HUSK_OUTPUT; i <= HUSK_LSE; i++)
        extras[HUSK_OUTPUT_SEED + i] =
            seeds.items[i] ? seeds.items[i] : husk_zeros_like(extras[HUSK_SAVED_OUTPUT + i]);
    return husk_tensors_join(husk_tensors_part(husk_saved_tensors(context), 0, context->n_inputs),
                             (HuskTensors){extras, HUSK_N_BACKWARD_EXTRAS});
}

static bool pull_back(HuskContext *context, HuskTensors seeds, HuskTensor **gradients)
{
    HuskAttention backward = *(const HuskAttention *)husk_context_state(context);
    HuskObstacle obstacle = {""};
    HuskTensors found = {0};

    husk_builtin_rule();
    for (int i = 0; i < husk_count_tables(backward.score_mod); i++)
        backward.wanted |= (uint64_t)husk_needs_input_grad(context, HUSK_TABLES + i) << i;

    HuskCustomCall call = call_of(&backward_op, &backward, backward_inputs(context, seeds));
    if (backward.score_mod && !husk_thread.failed)
        backward.joint = husk_derive_joint(backward.score_mod, backward.wanted, &obstacle);
    if (obstacle.text[0])
        husk_decompose(obstacle.text, &(HuskFunction){.body = husk_dense_backward, &backward},
                       call.inputs, &found);
    else
        husk_custom_start(&call, "internal", &found);
    husk_program_unref(backward.joint);
    for (int i = 0, next = 0; next < found.count; i++)
        gradients[i] = husk_gives_gradient(&backward, i) ? found.items[next++] : NULL;
    return !husk_thread.failed;
}

/* ---- The records ---- */

static bool run_forward(HuskTensors inputs, HuskReturn *result, void *attention)
{
    return husk_attention_run(&husk_control_attention, attention, inputs, &result->outputs);
}

static bool run_backward(HuskTensors inputs, HuskReturn *result, void *attention)
{
    return husk_attention_run(&husk_control_attention_backward, attention, inputs,
                              &result->outputs);
}

static const HuskCustom forward_op = {
    .name = "flex_attention",
    .forward = run_forward,
    .setup = set_up_forward,
    .backward = pull_back,
    .jvp = push_densely,
    .vmap = batch_forward,
};

static const HuskCustom backward_op = {
    .name = "flex_attention_backward",
    .forward = run_backward,
    .setup = set_up_backward,
    .backward = pull_densely,
    .jvp = push_densely,
    .vmap = batch_backward,
};

static bool replay(const HuskControl *control, HuskTensors *outputs)
{
    return descend(control->op == &husk_control_attention ? &forward_op : &backward_op,
                   control->attention, control->inputs, outputs);
}

#define NODE(op, first_subgraph)                                                         \
    {                                                                                    \
        .name = op, .graph_name = op, .n_bodies = 2, .roles = {"score_mod", "mask_mod"}, \
        .subgraphs = {first_subgraph, "mask_graph"}, .run = replay,                      \
    }

const HuskControlOp husk_control_attention = NODE("flex_attention", "score_graph");
const HuskControlOp husk_control_attention_backward =
    NODE("flex_attention_backward", "joint_graph");
