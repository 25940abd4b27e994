/* The rows that events point at: frames, tensors and arguments. */

#include "recorder/bridge/recording.h"

HuskId *husk_record_id(HuskRecording *recording, HuskNote **notes)
{
    static HuskId blank;
    HuskIdNote *note = husk_observer_note(&recording->observer, notes, sizeof *note);

    recording->out_of_memory |= !note;
    blank = 0;
    return note ? &note->id : &blank;
}

HuskId husk_record_place(HuskRecording *recording, HuskPlace *place)
{
    HuskId *id = place ? husk_record_id(recording, &place->notes) : NULL;

    if (id && !*id) {
        HuskWriteFrame frame = {
            .line = place->line, .function = place->function, .target = place->target};

        frame.caller = husk_record_place(recording, place->caller);
        frame.source = husk_writer_source(recording->writer, place->file, place->text);
        *id = husk_writer_frame(recording->writer, &frame);
    }
    return id ? *id : 0;
}

static HuskId write_plain(HuskRecording *recording, const HuskTensor *plain,
                          const HuskWriteTensor *row)
{
    HuskStorage *storage = plain->storage;
    struct {
        HuskNote note;
        HuskStorageMemo memo;
    } *note = husk_observer_note(&recording->observer, &storage->notes, sizeof *note);

    recording->out_of_memory |= !note;
    if (!note)
        return 0;
    return husk_writer_plain(
        recording->writer, row,
        &(HuskWriteMemory){
            .device = "cpu",
            .strides = husk_strides(plain),
            .offset = plain->offset,
            .length = (int64_t)(storage->bytes / husk_dtype_size(plain->dtype)),
            .bytes = storage->data,
            .memo = &note->memo,
        });
}

static HuskId write_wrapper(HuskRecording *recording, const HuskTensor *wrapper,
                            const HuskWriteTensor *row)
{
    HuskLevel *level = wrapper->level;
    HuskWriteWrapper ring = {
        .kind = wrapper->wrapper == HUSK_BATCHED ? "batched" : level->interpreter->name,
        .level = level->number,
        .batch_dim = wrapper->batch_dim,
        .inner = husk_record_tensor(recording, wrapper->inner, row->made_by),
        .owner = *husk_record_id(recording, &level->notes),
    };
    HuskId tangent = husk_record_tensor(recording, wrapper->tangent, 0);
    HuskId id = husk_writer_wrapper(recording->writer, row, &ring);

    if (tangent)
        husk_writer_link(recording->writer, id, "tangent", tangent);
    return id;
}

HuskId husk_record_tensor(HuskRecording *recording, HuskTensor *tensor, HuskId made_by)
{
    if (!tensor || tensor->is_number)
        return 0;

    HuskId *id = husk_record_id(recording, &tensor->notes);
    if (!*id) {
        HuskWriteTensor row = {husk_dtype_name(tensor->dtype), tensor->ndim, tensor->sizes,
                               made_by};

        *id = (tensor->inner ? write_wrapper : write_plain)(recording, tensor, &row);
    }
    return *id;
}

static HuskWriteArgument number_argument(const HuskTensor *number)
{
    if (!number->storage)
        return (HuskWriteArgument){.type = HUSK_WRITE_NULL};

    const void *value = husk_data(number);
    if (number->dtype == HUSK_BOOL)
        return (HuskWriteArgument){.type = HUSK_WRITE_BOOL, .integer = *(const bool *)value};
    if (number->dtype == HUSK_INT64)
        return (HuskWriteArgument){.type = HUSK_WRITE_INTEGER, .integer = *(const int64_t *)value};
    return (HuskWriteArgument){.type = HUSK_WRITE_REAL, .real = *(const double *)value};
}

static HuskWriteArgument other_argument(HuskType type, const HuskArg *arg)
{
    switch (type) {
    case HUSK_TYPE_INTS:
    case HUSK_TYPE_DIMS:
        return (HuskWriteArgument){.type = HUSK_WRITE_INTEGERS,
                                   .integers = {arg->ints.items, arg->ints.count}};
    case HUSK_TYPE_FLOAT:
        return (HuskWriteArgument){.type = HUSK_WRITE_REAL, .real = arg->real};
    case HUSK_TYPE_BOOL:
        return (HuskWriteArgument){.type = HUSK_WRITE_BOOL, .integer = arg->flag};
    case HUSK_TYPE_DTYPE:
        return (HuskWriteArgument){.type = HUSK_WRITE_TEXT, .text = husk_dtype_name(arg->dtype)};
    case HUSK_TYPE_TEXT:
        return (HuskWriteArgument){.type = HUSK_WRITE_TEXT, .text = arg->text};
    default:
        return (HuskWriteArgument){.type = HUSK_WRITE_INTEGER, .integer = arg->integer};
    }
}

/* An argument that is None is left out. */
HuskId husk_record_arguments(HuskRecording *recording, const HuskCall *call)
{
    HuskWriteArgument arguments[HUSK_MAX_PARAMETERS];
    int count = 0;

    for (int i = 0; i < call->signature->count; i++) {
        const HuskParameter *parameter = &call->signature->parameters[i];
        int index = parameter->index;

        if (!husk_is_input(parameter) && !call->args[index].absent)
            arguments[count] = other_argument(parameter->type, &call->args[index]);
        else if (parameter->type < HUSK_TYPE_TENSORS && call->in[index]->is_number)
            arguments[count] = number_argument(call->in[index]);
        else
            continue;
        arguments[count].name = parameter->name;
        count += arguments[count].type != HUSK_WRITE_NULL;
    }
    return husk_writer_arguments(recording->writer, arguments, count);
}
