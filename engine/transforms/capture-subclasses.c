/*
 * Subclasses in a graph. An op on one is a node like any other. Only where the function reaches
 * inside one, or puts one together, is there a node about its parts.
 */
#include <husk/autograd.h>

#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/transforms/capture-state.h"
#include "engine/wrappers/jagged.h"

typedef struct {
    HuskCapture *capture;
    bool is_symbolic;
} StandIns;

static HuskTensor *stand_in_for_part(HuskTensor *part, int position, void *context)
{
    const StandIns *stand_ins = context;
    HuskTensor *fake = husk_capture_stand_in(stand_ins->capture, part, stand_ins->is_symbolic);

    return fake && part->node ? husk_set_requires_grad(fake, true) : fake;
}

static HuskTensor *rebuild_around_fakes(StandIns *stand_ins, HuskTensor *like, HuskTensor *layout)
{
    HUSK_KEEP_POSTURE;
    HuskEnclosure unseen = {.fakes = true};
    HuskTensor *fake;

    /* What its constructor computes is no part of the function. */
    husk_enclosure_open(&unseen);
    husk_thread.top = NULL;
    fake = husk_subclass_map(like, layout, stand_in_for_part, stand_ins, false);
    husk_enclosure_close(&unseen);
    return fake;
}

HuskTensor *husk_capture_stand_in(HuskCapture *capture, HuskTensor *like, bool is_symbolic)
{
    /* A jagged tensor's sizes are those of its parts. */
    HuskTensor *layout = is_symbolic && !husk_jagged(like)
                             ? husk_capture_symbolic_layout(capture, like)
                             : husk_layout_of(like);
    HuskTensor *fake;

    if (!layout)
        return NULL;
    if (like->subclass) {
        fake = rebuild_around_fakes(&(StandIns){capture, is_symbolic}, like, layout);
        husk_capture_move_sources(capture, layout, fake);
    } else {
        fake = husk_tensor_make_fake(layout);
        husk_share_ragged_size(like, fake);
    }
    if (!fake || !husk_tensor_map_put(&capture->enclosure.replaced, fake, fake))
        return NULL;
    fake->era = fake->storage->era = 0;
    return fake;
}

static bool own_parts(HuskCapture *capture, HuskTensor *tensor)
{
    const HuskSubclass *subclass = tensor->subclass;

    for (int i = 0, count = husk_subclass_flatten(tensor) ? subclass->n_parts : 0; i < count; i++) {
        HuskTensor *part = subclass->parts[i].tensor;

        if (!husk_tensor_map_get(&capture->owners, part) &&
            husk_tensor_map_put(&capture->owners, part, tensor) && part->subclass)
            own_parts(capture, part);
    }
    return !husk_thread.failed;
}

bool husk_capture_own_parts(HuskCapture *capture, HuskTensor *tensor, HuskGraphNode *node)
{
    node->class_name = husk_graph_keep_text(capture->graph, tensor->subclass->name);
    return node->kind == HUSK_GRAPH_SUBCLASS || own_parts(capture, tensor);
}

HuskGraphNode *husk_capture_part(HuskCapture *capture, HuskTensor *part)
{
    HuskTensor *owner = husk_tensor_map_get(&capture->owners, part);
    HuskGraphNode *whole = husk_capture_node_of(capture, owner);
    const HuskPart *found = owner->subclass->parts;
    const HuskPart *end = found + owner->subclass->n_parts;

    while (found < end && found->tensor != part)
        found++;
    if (found == end) {
        return husk_fail_on(part, HUSK_ERROR_RUNTIME, HUSK_ESCAPED_TENSOR,
                            "a captured function uses a tensor that %s no longer holds",
                            owner->subclass->name);
    }

    HuskGraphNode *node =
        whole ? husk_graph_add(capture->graph, HUSK_GRAPH_PART, part, 1, 0) : NULL;
    if (!node)
        return NULL;
    husk_graph_use(node, 0, whole);
    node->part_name = husk_graph_keep_text(capture->graph, found->name);
    node->name = husk_graph_name(capture->graph, "getattr", 1);
    node->place = husk_place_here();
    node->is_early = whole->is_early;
    return husk_capture_identify(capture, part, node);
}

HuskGraphNode *husk_capture_subclass(HuskCapture *capture, HuskTensor *tensor)
{
    HUSK_SCOPE(scope);
    HuskSubclass *subclass = tensor->subclass;
    int count = husk_subclass_flatten(tensor) ? subclass->n_parts : 0;
    HuskGraphNode **parts = HUSK_SCRATCH(HuskGraphNode *, count);
    HuskGraphNode *node;

    for (int i = 0; i < count && !husk_thread.failed; i++) {
        HuskTensor *part = husk_revive(subclass->parts[i].tensor, subclass->name);

        parts[i] = part ? husk_capture_node_of(capture, part) : NULL;
        if (!parts[i])
            return NULL;
    }
    if (!husk_jagged(tensor))
        husk_capture_sizes(capture, (HuskInts){tensor->sizes, 2 * tensor->ndim});
    node = husk_graph_add(capture->graph, HUSK_GRAPH_SUBCLASS, tensor, count, 0);
    if (!node)
        return NULL;
    for (int i = 0; i < count; i++)
        husk_graph_use(node, i, parts[i]);
    node->example = husk_subclass_ref(subclass);
    node->name = husk_graph_name(capture->graph, "subclass", -1);
    node->place = husk_place_here();
    return husk_capture_identify(capture, tensor, node);
}

bool husk_capture_expect_like(HuskCapture *capture, HuskGraphNode *node, HuskTensor *example)
{
    const HuskGraphList *inputs = &capture->graph->inputs;
    HuskSize ragged = husk_ragged_size_in(husk_sizes_of(example));

    node->example = husk_subclass_ref(example->subclass);
    for (int i = 0; ragged && i < node->position; i++) {
        HuskGraphNode *earlier = husk_graph_node(inputs, i);

        if (earlier->layout && husk_ragged_size_in(husk_sizes_of(earlier->layout)) == ragged)
            node->sibling = earlier;
    }
    return true;
}
