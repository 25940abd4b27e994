#include "engine/core/node.h"

#include <string.h>

#include "engine/core/memory.h"

static HuskNode *allocate(HuskLevel *level, size_t extra_bytes)
{
    size_t bytes = sizeof(HuskNode) + extra_bytes;
    HuskNode *node = husk_alloc(bytes);

    if (node)
        *node = (HuskNode){.refs = 1, .bytes = bytes, .sequence = level->n_nodes++};
    return node;
}

HuskNode *husk_node_new_input(HuskLevel *level)
{
    return allocate(level, 0);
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

/* The memory that an argument points at. */
static size_t payload_bytes(const HuskParameter *parameter, const HuskArg *args)
{
    if (husk_is_input(parameter) || args[parameter->index].absent)
        return 0;
    if (parameter->type == HUSK_TYPE_INTS || parameter->type == HUSK_TYPE_DIMS)
        return (size_t)args[parameter->index].ints.count * sizeof(int64_t);
    if (parameter->type == HUSK_TYPE_TEXT)
        return (strlen(args[parameter->index].text) / sizeof(int64_t) + 1) * sizeof(int64_t);
    return 0;
}

static size_t args_bytes(const HuskCall *call)
{
    size_t bytes = (size_t)call->signature->n_args * sizeof(HuskArg);

    for (int i = 0; call->signature->n_args && i < call->signature->count; i++)
        bytes += payload_bytes(&call->signature->parameters[i], call->args);
    return bytes;
}

static void copy_args(const HuskCall *call, HuskArg *args)
{
    char *payload = (char *)(args + call->signature->n_args);

    for (int i = 0; i < call->signature->n_args; i++)
        args[i] = call->args[i];
    for (int i = 0; call->signature->n_args && i < call->signature->count; i++) {
        const HuskParameter *parameter = &call->signature->parameters[i];
        size_t bytes = payload_bytes(parameter, call->args);

        if (bytes == 0)
            continue;

        HuskArg *arg = &args[parameter->index];
        if (parameter->type == HUSK_TYPE_TEXT)
            arg->text = memcpy(payload, arg->text, strlen(arg->text) + 1);
        else
            arg->ints.items = memcpy(payload, arg->ints.items, bytes);
        payload += bytes;
    }
}

static HuskTensor *keep(HuskTensor *tensor, bool with_data)
{
    if (!with_data && !tensor->is_number)
        tensor = husk_tensor_without_data(tensor->dtype, husk_sizes_of(tensor));
    return husk_tensor_ref(tensor);
}

HuskNode *husk_node_new(HuskLevel *level, const HuskCall *call)
{
    size_t n_in = (size_t)call->n_in;
    HuskNode *node = allocate(level, 2 * n_in * sizeof(void *) + args_bytes(call));

    if (!node)
        return NULL;

    unsigned saves = husk_node_saves(level, call);
    HuskTensor **in = (HuskTensor **)(node + 1);
    HuskNode **sources = (HuskNode **)(in + n_in);
    HuskArg *args = (HuskArg *)(sources + n_in);

    for (int i = 0; i < call->n_in; i++) {
        in[i] = keep(call->in[i], i < HUSK_SAVING_INPUTS && (saves & HUSK_SAVE(i)));
        sources[i] = husk_node_ref(husk_node_at(call->in[i], level));
    }
    copy_args(call, args);
    node->call = *call;
    node->call.in = in;
    node->call.args = args;
    node->call.out = saves & HUSK_SAVE_OUT ? husk_tensor_ref(call->out) : NULL;
    node->sources = sources;
    node->place = husk_thread.event ? husk_thread.event->place : NULL;
    return node;
}

HuskNode *husk_node_ref(HuskNode *node)
{
    if (node)
        husk_refs_add(&node->refs);
    return node;
}

static void destroy(HuskNode *node)
{
    for (int i = 0; i < node->call.n_in; i++) {
        husk_tensor_unref(node->call.in[i]);
        husk_node_unref(node->sources[i]);
    }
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
