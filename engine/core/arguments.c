#include "engine/core/arguments.h"

#include <string.h>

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

size_t husk_args_bytes(const HuskCall *call)
{
    size_t bytes = (size_t)call->signature->n_args * sizeof(HuskArg);

    for (int i = 0; call->signature->n_args && i < call->signature->count; i++)
        bytes += payload_bytes(&call->signature->parameters[i], call->args);
    return bytes;
}

const HuskArg *husk_args_copy(const HuskCall *call, void *memory)
{
    HuskArg *args = memory;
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
    return args;
}
