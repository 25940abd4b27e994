/*
 * Views, as each level sees them.
 *
 * Memory makes a write show in every alias. What a level keeps beside the memory does not follow by
 * itself: a node, a tangent, or the value inside a functional wrapper. So a view remembers the op
 * that took it from its parent. A write is put back along that chain up to the root, and every
 * view is taken again when it is next used.
 */
#pragma once

#include "engine/core/op.h"

typedef enum {
    HUSK_VIEW_ORDINARY,
    HUSK_VIEW_WITHOUT_GRAD, /* taken under no_grad */
    HUSK_VIEW_ONE_OF_MANY,  /* of split or unbind */
    HUSK_VIEW_CUSTOM,       /* by a custom function. It cannot be taken again, nor put back. */
} HuskViewOrigin;

struct HuskView {
    size_t bytes;
    HuskTensor *parent;
    HuskTensor *root; /* of a functional wrapper; kept alive by the chain */
    HuskCall call;    /* its one input is @parent */
    uint32_t version; /* of the memory, when the view was last up to date */
    HuskViewOrigin origin;
    struct HuskPlace *place;
};

/* Notes that @call has taken @view from its input, a tensor of the same level. */
void husk_view_link(HuskTensor *view, const HuskCall *call);
void husk_view_unlink(HuskTensor *view);

/* Returns the reference that @view held to its parent. */
HuskTensor *husk_view_free(HuskView *view);

/* The view op of @call, on any tensor of its input's shape, however that is laid out. */
HuskTensor *husk_view_replay(const HuskCall *call, HuskTensor *base);

/* @base with @part in place of what @call views. */
HuskTensor *husk_view_put_back(const HuskCall *call, HuskTensor *base, HuskTensor *part);

/* The same for a view that shows elements more than once, of which a write changes only
 * one copy. */
HuskTensor *husk_put_back_change(const HuskCall *call, HuskTensor *base, HuskTensor *part);

static inline bool husk_view_is_stale(const HuskTensor *ring)
{
    return ring->view && ring->view->version != husk_version(ring);
}

static inline bool husk_view_is_custom(const HuskTensor *ring)
{
    return ring->view && ring->view->origin == HUSK_VIEW_CUSTOM;
}

/* Raises if @ring is such a view, and a derivative would have to follow a write that @who meets. */
bool husk_check_custom_view(HuskTensor *ring, const char *who);

/* Brings the outermost ring of a tensor up to date, or all of its rings. */
void husk_refresh_ring(HuskTensor *ring);
void husk_refresh(HuskTensor *tensor);

/* Passes a write to @ring on to its parents. @taped says whether their nodes change too. */
void husk_write_back(HuskTensor *ring, bool taped);
