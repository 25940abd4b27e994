#include "engine/core/view.h"

#include "engine/core/arguments.h"
#include "engine/core/describe.h"
#include "engine/core/enclosure.h"
#include "engine/core/memory.h"
#include "engine/core/node.h"
#include "engine/core/scope.h"
#include "engine/ops/fitting.h"
#include "engine/ops/table.h"
#include "engine/transforms/duals.h"

void husk_view_link(HuskTensor *view, const HuskCall *call)
{
    HuskTensor *parent = call->in[0];
    size_t bytes = sizeof(HuskView) + husk_args_bytes(call);
    HuskView *link = husk_alloc(bytes);

    if (!link)
        return;
    *link = (HuskView){
        .bytes = bytes,
        .parent = husk_tensor_ref(parent),
        .root = parent->view ? parent->view->root : parent,
        .call = {call->op, call->signature, &link->parent, 1, husk_args_copy(call, link + 1)},
        .version = husk_version(parent),
        .place = husk_thread.event ? husk_thread.event->place : NULL,
        .origin = husk_view_is_custom(parent) ? HUSK_VIEW_CUSTOM
                  : husk_thread.no_grad       ? HUSK_VIEW_WITHOUT_GRAD
                  : parent->view              ? parent->view->origin
                                              : HUSK_VIEW_ORDINARY,
    };
    view->view = link;
}

HuskTensor *husk_view_free(HuskView *view)
{
    HuskTensor *parent = view->parent;

    husk_free(view, view->bytes);
    return parent;
}

void husk_view_unlink(HuskTensor *view)
{
    if (view->view)
        husk_tensor_unref(husk_view_free(view->view));
    view->view = NULL;
}

HuskTensor *husk_view_replay(const HuskCall *call, HuskTensor *base)
{
    bool may_need_copy = call->op == &husk_op_view && base && !husk_looks_contiguous(base);

    return husk_call(may_need_copy ? &husk_op_reshape : call->op, HUSK_TENSORS(base), call->args);
}

HuskTensor *husk_view_put_back(const HuskCall *call, HuskTensor *base, HuskTensor *part)
{
    return call->op->put_back ? call->op->put_back(call, base, part) : call->op->vjp(call, part, 0);
}

HuskTensor *husk_put_back_change(const HuskCall *call, HuskTensor *base, HuskTensor *part)
{
    HuskTensor *change = husk_sub(part, husk_view_replay(call, base));

    return change ? husk_add(base, husk_reduce_like(call->op->vjp(call, change, 0), base)) : NULL;
}

bool husk_check_custom_view(HuskTensor *ring, const char *who)
{
    return !husk_view_is_custom(ring) || (husk_thread.no_grad && !ring->tangent) ||
           husk_fail_on(ring, HUSK_ERROR_RUNTIME, NULL,
                        "%s: a custom function returned %s as an alias of its input, and %s cannot "
                        "follow a write to either. Return a clone() from forward",
                        who, husk_show_wrapped(ring).text, husk_show_level(ring->level).text);
}

/* The ops that keep a ring up to date run where its value or tangent lives. */
static void move_inside(const HuskTensor *ring)
{
    HuskLevel *level = ring->level;

    husk_thread.asked = NULL;
    if (husk_thread.asker == HUSK_ASKER_USER)
        husk_thread.asker = HUSK_ASKER_TRANSFORM;
    if (ring->wrapper == HUSK_PLAIN || ring->wrapper == HUSK_TRACKED) {
        husk_thread.top = level;
        husk_thread.no_duals = true;
    } else if (level->alive) {
        husk_thread.top = level->below;
    }
}

static void set_tangent(HuskTensor *ring, HuskTensor *tangent)
{
    if (ring->wrapper == HUSK_DUAL)
        husk_tensor_set(&ring->tangent, tangent);
    else
        husk_set_dual(ring, tangent);
}

/* Its parent is up to date. It outlives an enclosure that it comes into from outside. */
static void take_again(HuskTensor *ring)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_ENCLOSURE;
    HuskView *view = ring->view;
    HuskTensor *parent = view->parent;

    husk_step_out_to(ring);
    husk_thread.no_grad = view->origin == HUSK_VIEW_WITHOUT_GRAD;
    if (ring->wrapper == HUSK_FUNCTIONAL) {
        HuskTensor *value = husk_view_replay(&view->call, parent->inner);

        if (ring->level->removes_views)
            value = husk_clone(value);
        if (value)
            husk_tensor_set(&ring->inner, value);
    }
    if (parent->node && !husk_thread.no_grad) {
        HuskNode *node = husk_node_for_call(HUSK_NODE_OP, ring->level, &view->call);

        if (node)
            node->place = view->place;
        husk_node_set(ring, node);
    }
    if (parent->tangent)
        set_tangent(ring, husk_view_replay(&view->call, parent->tangent));
    if (!husk_thread.failed)
        view->version = husk_version(ring);
}

void husk_refresh_ring(HuskTensor *ring)
{
    HUSK_SCOPE(scope);
    HUSK_KEEP_POSTURE;
    int count = 0;

    if (husk_view_is_custom(ring))
        return;
    for (HuskTensor *stale = ring; husk_view_is_stale(stale); stale = stale->view->parent)
        count++;

    HuskTensor **chain = count ? HUSK_SCRATCH(HuskTensor *, count) : NULL;
    if (!chain)
        return;
    for (int i = 0; i < count; i++)
        chain[i] = i ? chain[i - 1]->view->parent : ring;
    move_inside(ring);
    while (count > 0 && !husk_thread.failed)
        take_again(chain[--count]);
}

void husk_refresh(HuskTensor *tensor)
{
    for (HuskTensor *ring = tensor; ring; ring = ring->inner) {
        bool matters = !ring->level || ring->level->alive || ring->wrapper == HUSK_FUNCTIONAL;

        if (matters && husk_view_is_stale(ring))
            husk_refresh_ring(ring);
    }
}

static HuskTensor *tangent_or_zeros(const HuskTensor *ring)
{
    return ring->tangent ? ring->tangent : husk_zeros_shaped(ring);
}

static void put_into_parent(HuskTensor *ring, bool taped)
{
    HUSK_SCOPE(scope);
    const HuskCall *call = &ring->view->call;
    HuskTensor *parent = ring->view->parent;

    if (ring->wrapper == HUSK_FUNCTIONAL) {
        HuskTensor *value = husk_view_put_back(call, parent->inner, ring->inner);

        if (value)
            husk_tensor_set(&parent->inner, value);
    }
    if (taped) {
        HuskCall both = *call;

        both.in = (HuskTensor *[]){parent, ring};
        both.n_in = 2;
        husk_node_set(parent, husk_node_for_call(HUSK_NODE_PUT_BACK, ring->level, &both));
    }
    if (ring->tangent || parent->tangent) {
        HuskTensor *base = call->op->put_back ? tangent_or_zeros(parent) : NULL;

        set_tangent(parent, husk_view_put_back(call, base, tangent_or_zeros(ring)));
    }
}

void husk_write_back(HuskTensor *ring, bool taped)
{
    HUSK_KEEP_POSTURE;

    move_inside(ring);
    for (; ring->view && !husk_view_is_custom(ring) && !husk_thread.failed;
         ring = ring->view->parent)
        put_into_parent(ring, taped);
}
