#include "engine/transforms/backward.h"

#include <husk/ops.h>

#include "engine/core/describe.h"
#include "engine/core/enclosure.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/higher_order/context.h"
#include "engine/ops/fitting.h"
#include "engine/ops/table.h"
#include "engine/transforms/edge.h"
#include "engine/transforms/route.h"
#include "engine/wrappers/fake.h"

/* Whether ops on the tensors of @level are being taped now, so that saved ones need their nodes. */
static bool is_taping(const HuskLevel *level)
{
    return !husk_thread.no_grad && (!level || (level->alive && !level->paused));
}

bool husk_check_saved(HuskTensor *saved, uint32_t version, const char *saver,
                      const HuskLevel *level)
{
    return husk_version(saved) == version ||
           husk_fail_on(
               saved, HUSK_ERROR_RUNTIME, HUSK_SAVED_MODIFIED,
               "the backward pass of %s in %s needs the tensor %s, which has been modified "
               "in place since it was saved: its version is %u, not %u. Write to a clone() "
               "of it, or use the op that returns a new tensor",
               saver, husk_show_level(level).text, husk_show_wrapped(saved).text,
               husk_version(saved), version);
}

static const char *name_of(const HuskNode *node)
{
    if (node->kind == HUSK_NODE_PUT_BACK)
        return "put_back";
    return node->custom ? husk_custom_step_name(node->custom) : husk_call_name(&node->call);
}

static void add_to(HuskTensor **total, HuskTensor *gradient)
{
    if (gradient && *total)
        gradient = husk_add(*total, gradient);
    if (gradient)
        husk_tensor_set(total, gradient);
}

static HuskTensor *unpack(HuskLevel *level, HuskNode *node, int bit, HuskTensor *saved,
                          HuskNode *source)
{
    if (!husk_check_saved(saved, node->versions[bit], node->asked, level))
        return NULL;
    return source && is_taping(level) ? husk_dress(saved, level, source) : saved;
}

static bool unpack_call(HuskLevel *level, HuskNode *node, HuskCall *call)
{
    HuskTensor **in = husk_unwrap_inputs(NULL, husk_inputs(&node->call));

    call->in = in;
    call->in_place = NULL;
    for (int i = 0; in && i < call->n_in && i < HUSK_SAVING_INPUTS; i++) {
        if (node->saves & HUSK_SAVE(i))
            in[i] = unpack(level, node, 1 + i, in[i], node->sources[i]);
    }
    if (node->saves & HUSK_SAVE_OUT)
        call->out = unpack(level, node, 0, call->out, node);
    return !husk_thread.failed;
}

/* The base keeps the gradient outside the view, and the view gets the rest. */
static HuskTensor *put_back_vjp(const HuskCall *call, HuskTensor *seed, int arg)
{
    HuskCall view = *call;

    view.n_in = 1;
    if (arg == 1)
        return husk_view_replay(&view, seed);
    if (!call->op->put_back)
        return husk_zeros_shaped(call->in[0]);
    return call->op->put_back(&view, seed, husk_zeros_shaped(call->in[1]));
}

static HuskTensors seeds_of(const HuskStop *stop)
{
    return (HuskTensors){stop->gradients, stop->n_gradients};
}

static void apply_rule(HuskRoute *route, HuskLevel *level, const HuskStop *stop,
                       HuskTensor **gradients)
{
    HuskNode *node = stop->node;
    HuskChainRule rule = node->kind == HUSK_NODE_OP ? node->call.op->vjp : put_back_vjp;
    HuskCall call = node->call;

    if (node->released) {
        husk_error_format(HUSK_ERROR_RUNTIME, NULL, NULL,
                          "the backward pass of %s has run before, and freed the tensors that it "
                          "needs. Pass retain_graph=True to the earlier pass",
                          name_of(node));
    } else if (node->custom) {
        husk_custom_step_backward(node, level, seeds_of(stop), gradients);
    } else {
        unpack_call(level, node, &call);
    }
    for (int i = 0; i < node->call.n_in && !husk_thread.failed; i++) {
        HuskStop *source = husk_route_source(route, stop, i);

        if (source && !node->custom)
            gradients[i] = husk_reduce_like(rule(&call, stop->gradients[0], i), node->call.in[i]);
        if (source)
            add_to(source->gradients, gradients[i]);
    }
}

static void step_back(HuskRoute *route, HuskLevel *level, const HuskStop *stop)
{
    HuskNode *node = stop->node;
    HuskTensor **gradients = HUSK_SCRATCH(HuskTensor *, node->call.n_in);

    if (!gradients)
        return;
    for (int i = 0; i < node->call.n_in; i++)
        gradients[i] = NULL;
    if (!husk_observed() && !node->custom) {
        apply_rule(route, level, stop, gradients);
        return;
    }

    HuskEvent event = {
        .step = HUSK_STEP_BACKWARD,
        .name = name_of(node),
        .level = level,
        .inputs = seeds_of(stop),
        .node = node,
    };
    husk_observe_begin(&event);
    apply_rule(route, level, stop, gradients);
    husk_observe_end(&event, (HuskTensors){gradients, node->call.n_in});
}

static HuskTensor *call_hook(HuskHook hook, HuskTensor *gradient)
{
    HuskPosture outside = husk_enter_user_code();
    HuskTensor *result = hook.call(gradient, hook.context);

    if (!husk_leave_user_code(&outside, result != NULL, "a hook") || !result)
        return NULL;
    if (result->dtype == gradient->dtype &&
        husk_sizes_eq(husk_sizes_of(result), husk_sizes_of(gradient)))
        return result;
    return husk_fail_on(result, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                        "a hook returned %s for the gradient %s", husk_show(result).text,
                        husk_show(gradient).text);
}

static void accumulate(HuskTensor *owner, HuskTensor *gradient)
{
    if (owner->grad && husk_thread.no_grad)
        husk_add_(owner->grad, gradient);
    else if (owner->grad)
        add_to(&owner->grad, gradient);
    else
        husk_tensor_set(&owner->grad, husk_contiguous_copy(gradient));
    if (husk_observed() && !husk_thread.failed)
        husk_observe_gradient(owner, gradient);
}

static void visit(const HuskPass *pass, HuskRoute *route, HuskStop *stop)
{
    HUSK_SCOPE(scope);
    HuskNode *node = stop->node;
    HuskTensors seeds = seeds_of(stop);
    bool reached = false;

    for (int i = 0; i < seeds.count; i++)
        reached |= seeds.items[i] != NULL;
    if (!reached)
        return;
    for (const HuskHookLink *link = node->hooks; link && seeds.items[0]; link = link->next)
        husk_tensor_set(stop->gradients, call_hook(link->hook, seeds.items[0]));
    if (node->owner && (node->kind != HUSK_NODE_LEAF || pass->accumulates) && !husk_thread.failed)
        accumulate(husk_scope_adopt(husk_tensor_ref(node->owner)), seeds.items[0]);
    if (!stop->leads_on || husk_thread.failed)
        return;
    if (node->kind == HUSK_NODE_OUTPUT)
        add_to(&husk_route_source(route, stop, 0)->gradients[node->output], seeds.items[0]);
    else
        step_back(route, pass->level, stop);
    if (pass->releases && !husk_thread.failed && !husk_is_faking())
        husk_node_release(node);
}

bool husk_run_backward(const HuskPass *pass, HuskTensor **gradients)
{
    HUSK_KEEP_FAKE_MODE;
    HuskRoute route;

    husk_fake_follow(pass->outputs);
    if (!husk_tensors_check(pass->seeds) ||
        !husk_route_plan(&route, pass->level, pass->outputs, pass->inputs))
        return false;
    for (int i = 0; i < pass->outputs.count; i++) {
        HuskTensor *output = pass->outputs.items[i];
        HuskStop *stop = husk_route_find(&route, husk_node_at(output, pass->level));

        if (stop)
            add_to(stop->gradients, husk_reduce_like(pass->seeds.items[i], output));
    }
    for (int64_t i = 0; i < route.count && !husk_thread.failed; i++) {
        visit(pass, &route, &route.stops[i]);
        if (!route.stops[i].is_goal)
            husk_stop_clear(&route.stops[i]);
    }
    for (int i = 0; gradients && i < pass->inputs.count; i++) {
        HuskStop *stop = husk_route_find(&route, route.goals[i]);

        gradients[i] = stop ? husk_scope_adopt(husk_tensor_ref(stop->gradients[0])) : NULL;
    }
    husk_route_free(&route);
    return !husk_thread.failed;
}
