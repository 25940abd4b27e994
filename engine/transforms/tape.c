#include "engine/transforms/tape.h"

#include <husk/ops.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/view.h"
#include "engine/ops/table.h"
#include "engine/transforms/duals.h"

bool husk_tape_wants(const HuskLevel *level, HuskTensors inputs)
{
    if (level ? level->paused || (husk_thread.no_grad && !level->linear) : husk_thread.no_grad)
        return false;
    for (int i = 0; i < inputs.count; i++) {
        if (husk_node_at(inputs.items[i], level))
            return true;
    }
    return false;
}

static bool goes_on_tape(const HuskLevel *level, const HuskCall *call)
{
    return call->op->vjp && husk_tape_wants(level, husk_inputs(call));
}

bool husk_check_own_target(const HuskLevel *level, HuskTensor *target, const char *who)
{
    if (target->level == level && !husk_check_custom_view(target, who))
        return false;
    return !level || (target->level == level && !target->captured) ||
           husk_fail_on(target, HUSK_ERROR_RUNTIME, HUSK_CAPTURED_MUTATION,
                        "%s writes to %s, which comes from outside %s level %d. Pass the tensor as "
                        "an argument of the transformed function, or write to a clone() of it",
                        who, husk_show_wrapped(target).text, level->interpreter->name,
                        level->number);
}

bool husk_tape_check_write(const HuskLevel *level, HuskTensor *target, bool taped, const char *who)
{
    const HuskTensor *root = target;
    const char *trouble = NULL;

    if (!husk_check_own_target(level, target, who))
        return false;
    if (husk_thread.no_grad || (level && level->paused))
        return true;
    while (root->view)
        root = root->view->parent;
    if (root->node && root->node->kind == HUSK_NODE_LEAF)
        trouble = root == target ? "a leaf that needs a gradient" : "a view of such a leaf";
    else if (target->view && target->view->origin == HUSK_VIEW_WITHOUT_GRAD &&
             (taped || root->node))
        trouble = "a view that was taken under no_grad";
    else if (target->view && target->view->origin == HUSK_VIEW_ONE_OF_MANY && taped)
        trouble = "one of several views that an op returned";
    return !trouble ||
           husk_fail_on(target, HUSK_ERROR_RUNTIME, NULL,
                        "%s writes to %s, which %s cannot follow: it is %s. Write to a clone() of "
                        "it, or write under torch.no_grad()",
                        who, husk_show_wrapped(target).text, husk_show_level(level).text, trouble);
}

HuskTensor *husk_lift_result(HuskLevel *level, const HuskCall *call, HuskTensor *inner)
{
    HuskTensor *out;

    if (!inner || call->in_place)
        return inner ? call->in[0] : NULL;
    out = level ? husk_tensor_wrap(inner, level, -1) : inner;
    if (!out || !call->op->view || call->op == &husk_op_lift_fresh)
        return out;

    HuskTensor *base = call->in[0];
    if (!husk_share_memory(out, base))
        return out;
    out->captured = base->level != level || base->captured;
    if (base->level == level && call->op->vjp)
        husk_view_link(out, call);
    return out;
}

static HuskTensor *send_down(HuskLevel *level, const HuskCall *call)
{
    if (!level)
        return husk_descend_to_kernel(call);

    HUSK_KEEP_POSTURE;
    husk_thread.no_grad |= level->off_outside;
    return husk_descend_with(call, husk_unwrap_inputs(level, husk_inputs(call)));
}

static HuskTensor *record(HuskLevel *level, const HuskCall *call)
{
    bool taped = goes_on_tape(level, call);

    if (call->in_place && !husk_tape_check_write(level, call->in[0], taped, husk_asked_name(call)))
        return NULL;

    HuskNode *node = taped ? husk_node_for_call(HUSK_NODE_OP, level, call) : NULL;
    HuskTensor *out =
        husk_thread.failed ? NULL : husk_lift_result(level, call, send_down(level, call));

    if (!out || !husk_is_float(out->dtype)) {
        husk_node_unref(node);
        return out;
    }
    if (node && (node->saves & HUSK_SAVE_OUT))
        husk_node_save_result(node, husk_strip(out, level));

    /* A write with no derivative, such as eq_, cuts the path. */
    if (node || (call->in_place && husk_tape_wants(level, HUSK_TENSORS(out))))
        husk_node_set(out, node);
    return out;
}

static HuskTensor *process(HuskLevel *level, const HuskCall *call)
{
    bool rewrites_tape = call->in_place && husk_is_float(call->in[0]->dtype) &&
                         husk_tape_wants(level, husk_inputs(call));
    HuskTensor *out = husk_carries_duals(level, husk_inputs(call))
                          ? husk_with_duals(level, call, record)
                          : record(level, call);

    if (out && call->in_place)
        husk_write_back(out, rewrites_tape);
    return out;
}

/* Plain autograd shows in a trace only where it records. */
static void plan(const HuskLevel *level, const HuskCall *call, HuskEvent *event)
{
    bool taped = goes_on_tape(level, call);

    if (taped)
        event->action = "recorded";
    else if (husk_carries_duals(level, husk_inputs(call)))
        event->action = "tangent";
    else if (level)
        event->action = "lifted";
    event->saves = taped ? husk_node_saves(level, call) : 0;
}

const HuskInterpreter husk_grad_interpreter = {"grad", HUSK_TRACKED, plan, process};
const HuskInterpreter husk_autograd_interpreter = {"autograd", HUSK_PLAIN, plan, process};
