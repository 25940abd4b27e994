/* The calls of plain autograd. They serve the tensors of a grad level too. */
#include "engine/transforms/autograd.h"

#include <husk/levels.h>
#include <husk/ops.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/enclosure.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/transforms/backward.h"
#include "engine/wrappers/jagged.h"

static _Thread_local bool requires_grad_allowed;

bool husk_set_grad_enabled(bool enabled)
{
    bool earlier = !husk_thread.no_grad;

    husk_thread.no_grad = !enabled;
    return earlier;
}

bool husk_allow_requires_grad(bool allowed)
{
    bool earlier = requires_grad_allowed;

    requires_grad_allowed = allowed;
    return earlier;
}

HuskNode *husk_visible_node(HuskTensor *tensor)
{
    if (tensor->subclass && husk_jagged(tensor))
        tensor = tensor->subclass->parts[0].tensor;
    if (husk_view_is_stale(tensor))
        husk_refresh(tensor);
    return tensor->node;
}

bool husk_requires_grad(HuskTensor *tensor)
{
    return tensor && husk_visible_node(tensor);
}

static bool check_outside_transforms(const char *who, const char *way_out)
{
    return !husk_thread.top ||
           husk_fail(HUSK_ERROR_RUNTIME, HUSK_AUTOGRAD_INSIDE, "%s cannot be called inside %s. %s",
                     who, husk_show_level(husk_thread.top).text, way_out);
}

static bool check_can_mark(HuskTensor *tensor, bool required)
{
    const HuskNode *node = husk_visible_node(tensor);

    if (required && !requires_grad_allowed &&
        !check_outside_transforms("requires_grad_()", "Call it outside, or use torch.func.grad"))
        return false;
    if (!required && node && node->kind != HUSK_NODE_LEAF) {
        return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, NULL,
                            "requires_grad can be switched off only on a leaf. Use detach()");
    }
    if (required && !husk_is_float(tensor->dtype)) {
        return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_DTYPE_MISMATCH,
                            "only floating-point tensors have gradients, not %s",
                            husk_show(tensor).text);
    }
    return !required ||
           (!tensor->is_number && (!tensor->level || tensor->wrapper == HUSK_TRACKED)) ||
           husk_fail_on(tensor, HUSK_ERROR_RUNTIME, HUSK_AUTOGRAD_INSIDE,
                        "%s cannot be made to require a gradient", husk_show_wrapped(tensor).text);
}

HuskTensor *husk_set_requires_grad(HuskTensor *tensor, bool required)
{
    if (!husk_tensor_check(tensor))
        return NULL;
    if (husk_jagged(tensor))
        return husk_set_requires_grad(husk_jagged_values(tensor), required) ? tensor : NULL;
    if (!check_can_mark(tensor, required))
        return NULL;
    if (!required && tensor->node) {
        tensor->resting = husk_node_ref(tensor->node);
        husk_node_set(tensor, NULL);
    } else if (required && !tensor->node) {
        husk_view_unlink(tensor);
        tensor->node = tensor->resting ? tensor->resting : husk_node_new(HUSK_NODE_LEAF, 0, 0);
        tensor->resting = NULL;
        if (tensor->node)
            tensor->node->owner = tensor;
    }
    return husk_thread.failed ? NULL : tensor;
}

static HuskNode *require_node(HuskTensor *tensor, const char *who)
{
    if (!husk_tensor_check(tensor) || !husk_check_can_cross(tensor, who))
        return NULL;
    if (husk_visible_node(tensor))
        return tensor->node;
    return husk_fail_on(tensor, HUSK_ERROR_RUNTIME, NULL,
                        "%s: the tensor %s does not require a gradient", who,
                        husk_show_wrapped(tensor).text);
}

bool husk_retain_grad(HuskTensor *tensor)
{
    HuskNode *node = require_node(tensor, "retain_grad");

    if (!node || !check_outside_transforms("retain_grad()", "Use torch.func.vjp"))
        return false;
    if (!node->owner)
        node->owner = tensor;
    return true;
}

HuskTensor *husk_tensor_grad(const HuskTensor *tensor)
{
    return tensor ? tensor->grad : NULL;
}

static bool check_alike(HuskTensor *given, const HuskTensor *tensor, const char *what)
{
    return husk_sizes_eq(husk_sizes_of(given), husk_sizes_of(tensor)) ||
           husk_fail_on(given, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                        "%s %s must have the shape of its tensor, %s", what, husk_show(given).text,
                        husk_show(tensor).text);
}

bool husk_tensor_set_grad(HuskTensor *tensor, HuskTensor *grad)
{
    if (!husk_tensor_check(tensor) || (grad && !check_alike(grad, tensor, "the gradient")))
        return false;
    if (grad && (grad == tensor || grad->dtype != tensor->dtype))
        return husk_fail_dtype("a gradient must be another tensor of the same dtype");
    husk_tensor_set(&tensor->grad, grad);
    return true;
}

bool husk_move_autograd(HuskTensor *from, HuskTensor *to)
{
    HuskNode *node = husk_visible_node(from);

    if (from->level || to->level) {
        return husk_fail_on(
            from, HUSK_ERROR_RUNTIME, HUSK_STORAGE_ACCESS,
            "the data of a tensor cannot be replaced inside a transform. Use copy_");
    }
    if (node && !husk_is_float(to->dtype))
        return husk_fail_dtype("a tensor that requires a gradient needs floating-point data");
    husk_node_set(to, husk_node_ref(node));
    if (node && node->owner == from)
        node->owner = to;
    husk_tensor_set(&to->grad, from->grad);
    return true;
}

bool husk_register_hook(HuskTensor *tensor, HuskHook hook)
{
    HuskNode *node = require_node(tensor, "register_hook");
    HuskHookLink *link = node ? husk_alloc(sizeof *link) : NULL;

    if (!link) {
        if (hook.release)
            hook.release(hook.context);
        return false;
    }

    HuskHookLink **end = &node->hooks;
    while (*end)
        end = &(*end)->next;
    *link = (HuskHookLink){.hook = hook};
    *end = link;
    return true;
}

static HuskTensor *seed_of(HuskTensor *output, HuskTensor *given, const char *who)
{
    if (given)
        return check_alike(given, output, "the output's gradient") ? given : NULL;
    if (!husk_size_eq(husk_numel(output), 1)) {
        return husk_fail_on(
            output, HUSK_ERROR_RUNTIME, HUSK_BAD_OUTPUT,
            "%s: the output %s has several elements. Reduce it with .sum(), or pass "
            "its gradient",
            who, husk_show(output).text);
    }
    if (husk_is_fake(output))
        return husk_ones_like(output);
    return husk_ones(husk_sizes_of(output), output->dtype);
}

static bool prepare(HuskPass *pass, const HuskBackwardOptions *options, const char *who)
{
    HuskTensors outputs = pass->outputs;
    HuskTensor **seeds = HUSK_SCRATCH(HuskTensor *, outputs.count);

    for (int i = 0; i < pass->inputs.count; i++)
        require_node(pass->inputs.items[i], who);
    for (int i = 0; i < outputs.count && require_node(outputs.items[i], who); i++) {
        HuskTensor *given = i < options->seeds.count ? options->seeds.items[i] : NULL;

        if (i > 0 && outputs.items[i]->level != pass->level)
            return husk_fail(HUSK_ERROR_RUNTIME, NULL, "%s: the outputs are of different levels",
                             who);
        pass->level = outputs.items[i]->level;
        seeds[i] = seed_of(outputs.items[i], given, who);
    }
    pass->seeds = (HuskTensors){seeds, outputs.count};
    pass->releases = !options->retain_graph;
    return !husk_thread.failed;
}

static bool run_pass(HuskPass *pass, const HuskBackwardOptions *options, const char *who,
                     HuskTensor **gradients)
{
    HUSK_KEEP_POSTURE;
    HuskEvent event = {.step = HUSK_STEP_CALL, .name = who, .inputs = pass->outputs};

    if (!husk_tensors_check(pass->outputs) || !husk_tensors_check(pass->inputs))
        return false;
    husk_observe_begin(&event);
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    husk_thread.no_grad = !options->create_graph;
    if (pass->accumulates)
        check_outside_transforms("backward()", "Use torch.func.grad or torch.autograd.grad");
    if (!husk_thread.failed && prepare(pass, options, who))
        husk_run_backward(pass, gradients);
    husk_observe_end(
        &event,
        (HuskTensors){gradients, gradients && !husk_thread.failed ? pass->inputs.count : 0});
    return !husk_thread.failed;
}

static const HuskBackwardOptions defaults;

bool husk_backward(HuskTensors outputs, HuskTensors inputs, const HuskBackwardOptions *options)
{
    HUSK_SCOPE(scope);
    HuskPass pass = {.outputs = outputs, .inputs = inputs, .accumulates = true};

    if (husk_is_faking() && outputs.count > 0 && husk_tensors_check(outputs))
        return husk_refuse_fake(outputs.items[0], "backward()");
    for (int i = 0; i < inputs.count; i++)
        husk_retain_grad(inputs.items[i]);
    return run_pass(&pass, options ? options : &defaults, "backward", NULL);
}

bool husk_autograd_grad(HuskTensors outputs, HuskTensors inputs, const HuskBackwardOptions *options,
                        HuskTensors *gradients)
{
    HUSK_SCOPE(scope);
    HuskTensor **found = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskPass pass = {.outputs = outputs, .inputs = inputs};
    HuskTensors kept = {found, inputs.count};

    *gradients = (HuskTensors){0};
    options = options ? options : &defaults;
    if (inputs.count == 0)
        return husk_fail(HUSK_ERROR_RUNTIME, NULL, "autograd.grad needs at least one input");
    if (!run_pass(&pass, options, "autograd.grad", found))
        return false;
    for (int i = 0; i < inputs.count; i++) {
        if (found[i] && husk_observed())
            husk_observe_gradient(inputs.items[i], found[i]);
        if (!found[i] && !options->allow_unused) {
            return husk_fail_on(inputs.items[i], HUSK_ERROR_RUNTIME, NULL,
                                "autograd.grad: the outputs do not depend on input %d. Pass "
                                "allow_unused=True if that is meant",
                                i);
        }
    }
    if (husk_scope_keep_all(scope, &kept))
        *gradients = kept;
    return !husk_thread.failed;
}
