/* Matches a C caller's arguments to an op's signature. */
#include <husk/call.h>
#include <husk/transforms.h>
#include <stdlib.h>
#include <string.h>

#include "engine/ops/family.h"

static HuskValue default_of(const HuskParameter *parameter)
{
    const char *text = parameter->default_text;

    if (!text[0])
        return (HuskValue)HUSK_ARG_DEFAULT;
    if (strcmp(text, "None") == 0)
        return (HuskValue)HUSK_ARG_NONE;
    if (parameter->type == HUSK_TYPE_BOOL)
        return (HuskValue)HUSK_ARG_BOOL(strcmp(text, "True") == 0);
    if (parameter->type == HUSK_TYPE_TEXT)
        return (HuskValue)HUSK_ARG_TEXT(text);
    if (parameter->type == HUSK_TYPE_FLOAT || strpbrk(text, ".e"))
        return (HuskValue)HUSK_ARG_REAL(husk_parse_real(text));
    return (HuskValue)HUSK_ARG_INT(strtoll(text, NULL, 10));
}

static HuskTensor *as_input(const HuskParameter *parameter, HuskValue value)
{
    if (value.kind == HUSK_VALUE_NONE)
        return parameter->optional ? husk_none() : NULL;
    if (value.kind == HUSK_VALUE_TENSOR)
        return husk_tensor_check(value.as.tensor) &&
                       (parameter->type != HUSK_TYPE_SCALAR || value.as.tensor->is_number)
                   ? value.as.tensor
                   : NULL;
    if (parameter->type == HUSK_TYPE_TENSOR)
        return NULL;
    if (value.kind == HUSK_VALUE_REAL)
        return husk_number(value.as.real);
    if (value.kind == HUSK_VALUE_BOOL)
        return husk_boolean(value.as.flag);
    return value.kind == HUSK_VALUE_INT ? husk_integer(value.as.integer) : NULL;
}

static bool as_ints(HuskValue value, HuskInts *ints)
{
    int64_t *single = value.kind == HUSK_VALUE_INT ? HUSK_SCRATCH(int64_t, 1) : NULL;

    if (single)
        *single = value.as.integer;
    *ints = single ? (HuskInts){single, 1} : value.as.ints;
    return single || value.kind == HUSK_VALUE_INTS;
}

static bool as_arg(const HuskParameter *parameter, HuskValue value, HuskArg *arg)
{
    *arg = (HuskArg){.absent = value.kind == HUSK_VALUE_NONE};
    if (arg->absent)
        return parameter->optional;
    switch (parameter->type) {
    case HUSK_TYPE_INTS:
    case HUSK_TYPE_DIMS:
        return as_ints(value, &arg->ints);
    case HUSK_TYPE_FLOAT:
        arg->real = value.kind == HUSK_VALUE_INT ? (double)value.as.integer : value.as.real;
        return value.kind == HUSK_VALUE_INT || value.kind == HUSK_VALUE_REAL;
    case HUSK_TYPE_BOOL:
        arg->flag = value.kind == HUSK_VALUE_BOOL && value.as.flag;
        return value.kind == HUSK_VALUE_BOOL;
    case HUSK_TYPE_DTYPE:
        arg->dtype = value.as.dtype;
        return value.kind == HUSK_VALUE_DTYPE && (unsigned)arg->dtype < HUSK_N_DTYPES;
    case HUSK_TYPE_TEXT:
        arg->text = value.as.text;
        return value.kind == HUSK_VALUE_TEXT && arg->text;
    default:
        arg->integer = value.as.integer;
        return value.kind == HUSK_VALUE_INT;
    }
}

static bool bind(HuskCall *call, HuskValueList given)
{
    const HuskSignature *signature = call->signature;
    HuskArg *args = HUSK_SCRATCH(HuskArg, signature->n_args);
    int room = signature->count;

    for (int i = 0; i < given.count; i++)
        room += given.items[i].kind == HUSK_VALUE_TENSORS ? given.items[i].as.tensors.count : 0;

    HuskTensor **in = HUSK_SCRATCH(HuskTensor *, room);
    bool fits = in && args && given.count <= signature->count;

    for (int i = 0; fits && i < signature->count; i++) {
        const HuskParameter *parameter = &signature->parameters[i];
        bool is_given = i < given.count && given.items[i].kind != HUSK_VALUE_DEFAULT;
        HuskValue value = is_given ? given.items[i] : default_of(parameter);

        if (parameter->type == HUSK_TYPE_TENSORS) {
            fits = value.kind == HUSK_VALUE_TENSORS;
            for (int j = 0; fits && j < value.as.tensors.count; j++)
                in[call->n_in++] = value.as.tensors.items[j];
        } else if (husk_is_input(parameter)) {
            in[call->n_in] = as_input(parameter, value);
            fits = in[call->n_in++] != NULL;
        } else {
            fits = as_arg(parameter, value, &args[parameter->index]);
        }
    }
    call->in = in;
    call->args = args;
    return fits;
}

static bool is_called(const HuskEntry *entry, const char *name, bool *in_place)
{
    *in_place = entry->in_place[0] && strcmp(name, entry->in_place) == 0;
    return *in_place || (entry->op->home != HUSK_HIDDEN && strcmp(name, entry->op->name) == 0);
}

HuskTensor *husk_call_named(const char *name, HuskValueList arguments, HuskTensors *results)
{
    const HuskEntry *entries;
    const HuskEntry *known = NULL;
    bool in_place;

    if (results)
        *results = (HuskTensors){0};
    for (int i = 0, count = husk_op_table(&entries); name && i < count && !husk_thread.failed;
         i++) {
        HuskCall call = {.op = entries[i].op, .signature = &entries[i].signature};

        if (!is_called(&entries[i], name, &in_place))
            continue;
        known = known ? known : &entries[i];
        call.in_place = in_place ? entries[i].in_place : NULL;
        if (!bind(&call, arguments))
            continue;

        HuskTensor *out = husk_dispatch(&call);
        if (out && results)
            *results =
                call.signature->returns_many ? call.results : husk_tensors_copy(HUSK_TENSORS(out));
        return out;
    }
    if (!known)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "there is no op called '%s'", name ? name : "");
    return husk_fail(HUSK_ERROR_TYPE, NULL, "the arguments do not fit %s%s", name,
                     known->op->signature);
}
