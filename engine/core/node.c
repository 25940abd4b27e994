#include "engine/core/node.h"

#include <husk/ops.h>
#include <string.h>

#include "engine/core/arguments.h"
#include "engine/core/memory.h"
#include "engine/higher_order/context.h"
#include "engine/transforms/capture.h"
#include "engine/transforms/duals.h"

HuskNode *husk_node_new(HuskNodeKind kind, int n_inputs, size_t extra_bytes)
{
    static atomic_int_least64_t next_sequence;
    size_t lists_bytes = 2 * (size_t)n_inputs * sizeof(void *);
    size_t bytes = sizeof(HuskNode) + lists_bytes + extra_bytes;
    HuskNode *node = husk_alloc(bytes);

    if (!node)
        return NULL;

    HuskTensor **in = memset(node + 1, 0, lists_bytes);
    *node = (HuskNode){
        .refs = 1,
        .kind = kind,
        .bytes = bytes,
        .sequence = atomic_fetch_add_explicit(&next_sequence, 1, memory_order_relaxed),
        .call = {.in = in, .n_in = n_inputs},
        .sources = (HuskNode **)(in + n_inputs),
        .place = husk_thread.event ? husk_thread.event->place : NULL,
    };
    return node;
}

unsigned husk_node_saves(const HuskLevel *level, const HuskCall *call)
{
    unsigned saves = 0;

    for (int i = 0; i < call->n_in && i < HUSK_SAVING_INPUTS; i++) {
        if (husk_node_at(call->in[i], level))
            saves |= call->op->saves[i];
    }
    return saves;
}

static HuskTensor *alias_of(const HuskTensor *plain)
{
    HuskTensor *alias = husk_plain_alias(plain);

    if (alias && plain->tangent)
        husk_set_dual(alias, plain->tangent);
    return alias;
}

HuskTensor *husk_strip(HuskTensor *tensor, const HuskLevel *level)
{
    if (level || tensor->level || tensor->is_number)
        return husk_unwrap_at(tensor, level);
    if (!tensor->twin) {
        /* To observers the two are one tensor. */
        tensor->twin = husk_tensor_ref(alias_of(tensor));
        if (tensor->twin) {
            tensor->twin->notes = tensor->notes;
            tensor->notes = NULL;
        }
    }
    husk_capture_alias(tensor->twin, tensor);
    return tensor->twin;
}

HuskTensor *husk_dress(HuskTensor *stripped, HuskLevel *level, HuskNode *source)
{
    HuskTensor *tensor = level ? husk_tensor_wrap(stripped, level, -1) : alias_of(stripped);

    if (tensor && !level) {
        tensor->twin = husk_tensor_ref(stripped);
        husk_capture_alias(tensor, stripped);
    }
    if (tensor)
        tensor->node = husk_node_ref(source);
    return tensor;
}

static HuskTensor **inputs_of(HuskNode *node)
{
    return (HuskTensor **)(node + 1);
}

/* Most ops keep the shape, so the op that made @input mostly has such a tensor to share. */
static HuskTensor *shape_of(HuskTensor *input, const HuskNode *source)
{
    for (int i = 0; source && i < source->call.n_in && i < HUSK_SAVING_INPUTS; i++) {
        HuskTensor *known = source->call.in[i];

        if (known && !(source->saves & HUSK_SAVE(i)) && !known->is_number &&
            husk_are_alike(known, input))
            return known;
    }
    return husk_tensor_without_data(input->dtype, husk_sizes_of(input));
}

void husk_node_link(HuskNode *node, int i, HuskTensor *input, const HuskLevel *level)
{
    node->sources[i] = husk_node_ref(husk_node_at(input, level));
    if (!input->is_number)
        input = shape_of(input, node->sources[i]);
    inputs_of(node)[i] = husk_tensor_ref(input);
}

static void save_input(HuskNode *node, int i, const HuskCall *call, const HuskLevel *level)
{
    HuskTensor *saved = husk_strip(call->in[i], level);

    if ((call->in_place && i == 0) || (level && level->linear && !saved->is_number))
        saved = husk_clone(saved);
    node->sources[i] = husk_node_ref(husk_node_at(call->in[i], level));
    node->versions[1 + i] = saved ? husk_version(saved) : 0;
    inputs_of(node)[i] = husk_tensor_ref(saved);
}

HuskNode *husk_node_for_call(HuskNodeKind kind, HuskLevel *level, const HuskCall *call)
{
    HuskNode *node = husk_node_new(kind, call->n_in, husk_args_bytes(call));

    if (!node)
        return NULL;
    node->saves = husk_node_saves(level, call);
    node->asked = husk_asked_name(call);
    node->call.op = call->op;
    node->call.signature = call->signature;
    node->call.in_place = call->in_place;
    node->call.args = husk_args_copy(call, node->sources + call->n_in);
    for (int i = 0; i < call->n_in; i++) {
        if (i < HUSK_SAVING_INPUTS && (node->saves & HUSK_SAVE(i)))
            save_input(node, i, call, level);
        else
            husk_node_link(node, i, call->in[i], level);
    }
    return node;
}

void husk_node_save_result(HuskNode *node, HuskTensor *result)
{
    node->call.out = husk_tensor_ref(result);
    node->versions[0] = result ? husk_version(result) : 0;
}

void husk_node_release(HuskNode *node)
{
    node->released = node->custom && husk_custom_step_release(node->custom);
    for (int i = 0; i < node->call.n_in && i < HUSK_SAVING_INPUTS; i++) {
        if ((node->saves & HUSK_SAVE(i)) && !(node->call.in[i] && node->call.in[i]->is_number)) {
            husk_tensor_set(&inputs_of(node)[i], NULL);
            node->released = true;
        }
    }
    node->released |= (node->saves & HUSK_SAVE_OUT) != 0;
    husk_tensor_set(&node->call.out, NULL);
}

HuskNode *husk_node_ref(HuskNode *node)
{
    if (node)
        husk_refs_add(&node->refs);
    return node;
}

void husk_node_set(HuskTensor *tensor, HuskNode *node)
{
    HuskNode *earlier = tensor->node;

    if (earlier && earlier->owner == tensor) {
        earlier->owner = NULL;
        if (node && earlier->kind != HUSK_NODE_LEAF)
            node->owner = tensor;
    }
    tensor->node = node;
    husk_node_unref(earlier);
}

static void destroy(HuskNode *node)
{
    for (int i = 0; i < node->call.n_in; i++) {
        husk_tensor_unref(node->call.in[i]);
        husk_node_unref(node->sources[i]);
    }
    while (node->hooks) {
        HuskHookLink *link = node->hooks;

        node->hooks = link->next;
        if (link->hook.release)
            link->hook.release(link->hook.context);
        husk_free(link, sizeof *link);
    }
    if (node->custom)
        husk_custom_step_free(node->custom);
    husk_tensor_unref(node->call.out);
    husk_notes_free(node->notes);
    husk_free(node, node->bytes);
}

/* A tape is as long as the program, so its nodes queue up to die instead of recursing. */
void husk_node_unref(HuskNode *node)
{
    static _Thread_local struct {
        HuskNode *queue;
        bool draining;
    } dying __attribute__((tls_model("initial-exec")));

    if (!node || !husk_refs_drop(&node->refs))
        return;
    node->next_dying = dying.queue;
    dying.queue = node;
    if (dying.draining)
        return;
    dying.draining = true;
    while (dying.queue) {
        HuskNode *next = dying.queue;

        dying.queue = next->next_dying;
        destroy(next);
    }
    dying.draining = false;
}
