/* The rows that events point at: frames, graphs and arguments. */
#include <string.h>

#include "engine/graph/graph.h"
#include "engine/symbolic/guards.h"
#include "recorder/bridge/recording.h"

void *husk_record_note(HuskRecording *recording, HuskNote **notes, size_t bytes)
{
    void *note = husk_observer_note(&recording->observer, notes, bytes);

    recording->out_of_memory |= !note;
    return note;
}

HuskId husk_record_recall(HuskRecording *recording, HuskNote **notes)
{
    const HuskIdNote *note = husk_record_note(recording, notes, sizeof *note);

    return note ? note->id : 0;
}

void husk_record_remember(HuskRecording *recording, HuskNote **notes, HuskId id)
{
    HuskIdNote *note = husk_record_note(recording, notes, sizeof *note);

    if (note && !note->id)
        note->id = id;
}

HuskId husk_record_place(HuskRecording *recording, HuskPlace *place)
{
    HuskId id = place ? husk_record_recall(recording, &place->notes) : 0;

    if (place && !id) {
        HuskWriteFrame frame = {.line = place->line,
                                .function = place->function,
                                .target = place->target,
                                .module = place->module};

        frame.caller = husk_record_place(recording, place->caller);
        frame.source = husk_writer_source(recording->writer, place->file, place->text);
        id = husk_writer_frame(recording->writer, &frame);
        husk_record_remember(recording, &place->notes, id);
    }
    return id;
}

void husk_record_graph_code(HuskRecording *recording, HuskGraph *graph)
{
    char *code = husk_graph_code(graph, &(HuskListingStyle){.annotates = true});
    HuskId id = husk_record_recall(recording, &graph->notes);

    recording->out_of_memory |= !code;
    if (code && id)
        husk_writer_graph(recording->writer, id, &(HuskWriteGraph){graph->kind, graph->name, code});
    free(code);
}

HuskId husk_record_graph(HuskRecording *recording, HuskGraph *graph)
{
    HuskId id = husk_record_recall(recording, &graph->notes);

    if (!id) {
        id = ++recording->last_graph;
        husk_record_remember(recording, &graph->notes, id);
        if (graph->finished)
            husk_record_graph_code(recording, graph);
    }
    return id;
}

enum {
    SIZE_BYTES = 96,
    LIST_BYTES = 256
};

void husk_record_spell(HuskInts sizes, const char *quotes, char *text, size_t bytes)
{
    snprintf(text, bytes, "[");
    for (int i = 0; i < sizes.count; i++) {
        const char *quote = husk_is_symbolic(sizes.items[i]) ? quotes : "";
        size_t used = strlen(text);
        char size[SIZE_BYTES];

        husk_spell_size(sizes.items[i], size, sizeof size);
        snprintf(text + used, bytes - used, "%s%s%s%s", i ? (*quotes ? "," : ", ") : "", quote,
                 size, quote);
    }
    snprintf(text + strlen(text), bytes - strlen(text), "]");
}

/* Turns @argument into text, which is written to @room, if it is symbolic. */
static void spell_argument(HuskWriteArgument *argument, HuskSize symbol, char room[LIST_BYTES])
{
    HuskInts list = argument->type == HUSK_WRITE_INTEGERS
                        ? (HuskInts){argument->integers.items, argument->integers.count}
                        : HUSK_NO_INTS;

    if (!symbol && argument->type == HUSK_WRITE_INTEGER && husk_is_symbolic(argument->integer))
        symbol = argument->integer;
    if (symbol)
        husk_spell_size(symbol, room, LIST_BYTES);
    else if (husk_sizes_are_symbolic(list))
        husk_record_spell(list, "", room, LIST_BYTES);
    else
        return;
    argument->type = HUSK_WRITE_TEXT;
    argument->text = room;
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
    char spelled[HUSK_MAX_PARAMETERS][LIST_BYTES];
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
        spell_argument(&arguments[count],
                       husk_is_input(parameter) ? husk_number_symbol(call->in[index]) : 0,
                       spelled[count]);
        arguments[count].name = parameter->name;
        count += arguments[count].type != HUSK_WRITE_NULL;
    }
    return husk_writer_arguments(recording->writer, arguments, count);
}
