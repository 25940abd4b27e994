#include "recorder/bridge/recording.h"

#include <errno.h>
#include <husk/random.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "engine/core/node.h"
#include "engine/core/view.h"

/* Most events have no more operands than this, and need no allocation. */
enum {
    FEW_OPERANDS = 8
};

static const HuskEventKind kinds[] = {
    [HUSK_STEP_TRANSFORM] = HUSK_EVENT_TRANSFORM, [HUSK_STEP_CALL] = HUSK_EVENT_CALL,
    [HUSK_STEP_DISPATCH] = HUSK_EVENT_DISPATCH,   [HUSK_STEP_KERNEL] = HUSK_EVENT_KERNEL,
    [HUSK_STEP_WRAP] = HUSK_EVENT_WRAP,           [HUSK_STEP_UNWRAP] = HUSK_EVENT_UNWRAP,
    [HUSK_STEP_BACKWARD] = HUSK_EVENT_BACKWARD,   [HUSK_STEP_SCOPE] = HUSK_EVENT_SCOPE,
    [HUSK_STEP_CHECK] = HUSK_EVENT_CHECK,
};

static HuskRecording *recording_of(HuskObserver *observer)
{
    return (HuskRecording *)observer;
}

/* Room for @count items: @few if they fit there. Without memory, @count drops to what fits. */
static void *room_for(HuskRecording *recording, int *count, size_t item_bytes, void *few)
{
    void *many = *count > FEW_OPERANDS ? malloc((size_t)*count * item_bytes) : few;

    if (many)
        return many;
    recording->out_of_memory = true;
    *count = FEW_OPERANDS;
    return few;
}

static HuskId arguments_of_scope(HuskRecording *recording, const HuskEvent *scope)
{
    HuskWriteArgument facts[2];
    int count = 0;

    if (scope->function)
        facts[count++] = (HuskWriteArgument){"function", HUSK_WRITE_TEXT, .text = scope->function};
    if (scope->iteration)
        facts[count++] =
            (HuskWriteArgument){"iteration", HUSK_WRITE_INTEGER, .integer = *scope->iteration};
    return husk_writer_arguments(recording->writer, facts, count);
}

static HuskId arguments_of(HuskRecording *recording, const HuskEvent *event)
{
    if (event->facts)
        return husk_writer_arguments_json(recording->writer, event->facts);
    if (event->step == HUSK_STEP_SCOPE)
        return arguments_of_scope(recording, event);
    if (event->call)
        return husk_record_arguments(recording, event->call);
    if (event->origin && event->origin->options)
        return husk_writer_arguments_json(recording->writer, event->origin->options);
    if (!event->label)
        return 0;

    HuskWriteArgument label[] = {
        {.name = "path", .type = HUSK_WRITE_TEXT, .text = event->label->path},
        {.name = "name", .type = HUSK_WRITE_TEXT, .text = event->label->name},
    };
    return husk_writer_arguments(recording->writer, label, event->label->name ? 2 : 1);
}

static void write_level(HuskRecording *recording, const HuskEvent *event, HuskId id)
{
    const HuskLevel *level = event->level;
    HuskWriteLevel row = {
        .function = event->function,
        .batch_size = level->interpreter->wrapper == HUSK_BATCHED && level->batch_size >= 0
                          ? level->batch_size
                          : -1,
        .first_lane = level->first_lane,
    };

    row.built_at = husk_record_place(recording, event->origin->built_at);
    row.returned_at = husk_record_place(recording, event->origin->returned_at);
    husk_writer_level(recording->writer, id, &row);
}

static const char *transform_of(const HuskEvent *event)
{
    if (event->level)
        return event->level->interpreter->name;
    if (event->mode)
        return event->mode;
    return event->step == HUSK_STEP_DISPATCH || event->step == HUSK_STEP_BACKWARD ? "autograd"
                                                                                  : NULL;
}

static HuskId partner_of(HuskRecording *recording, const HuskEvent *event)
{
    if (event->step == HUSK_STEP_SCOPE)
        return event->graph ? husk_record_graph(recording, event->graph) : 0;
    return event->node ? husk_record_recall(recording, &event->node->notes) : event->graph_line;
}

static int64_t begin(HuskObserver *observer, const HuskEvent *event)
{
    HuskRecording *recording = recording_of(observer);
    bool peels = event->step == HUSK_STEP_DISPATCH || event->step == HUSK_STEP_UNWRAP;
    HuskWriteInput few[FEW_OPERANDS];
    HuskWriteEvent row = {
        .kind = kinds[event->step],
        .name = event->name,
        .level = event->level ? event->level->number : 0,
        .transform = transform_of(event),
        .action = event->attention ? "fused" : event->action,
        .saved = event->saves,
        .grad_enabled = event->grad_enabled,
        .traced = event->traced,
        .frame = husk_record_place(recording, event->place),
        .arguments = arguments_of(recording, event),
        .partner = partner_of(recording, event),
        .n_inputs = event->inputs.count,
    };
    HuskWriteInput *inputs = room_for(recording, &row.n_inputs, sizeof *inputs, few);
    HuskId id;

    recording->n_calls += event->step == HUSK_STEP_CALL || event->step == HUSK_STEP_TRANSFORM;
    for (int i = 0; i < row.n_inputs; i++) {
        HuskTensor *input = event->inputs.items[i];

        inputs[i].tensor = husk_record_tensor(recording, input, 0);
        inputs[i].peeled = peels && event->level && input && input->level == event->level;
    }
    row.inputs = inputs;
    id = husk_writer_begin(recording->writer, &row);
    if (inputs != few)
        free(inputs);
    if (event->step == HUSK_STEP_TRANSFORM && event->level) {
        husk_record_remember(recording, &event->level->notes, id);
        write_level(recording, event, id);
    }
    if (event->attention)
        husk_record_attention(recording, id, event->attention);
    recording->error.is_last_event = false;
    return id;
}

/* The dispatch @id has made the node of @output, and after a write to a view those of its bases. */
static void claim_nodes(HuskRecording *recording, const HuskTensor *output, HuskId id)
{
    HuskNode *node = output->node;

    if (node && node->kind == HUSK_NODE_OUTPUT)
        node = node->sources[0];
    while (node) {
        husk_record_remember(recording, &node->notes, id);
        output = output->view ? output->view->parent : NULL;
        node = output && output->node && output->node->kind == HUSK_NODE_PUT_BACK ? output->node
                                                                                  : NULL;
    }
}

static void end(HuskObserver *observer, const HuskEvent *event, int64_t id, HuskTensors outputs)
{
    HuskRecording *recording = recording_of(observer);
    HuskId few[FEW_OPERANDS] = {0};
    HuskId *ids = room_for(recording, &outputs.count, sizeof *ids, few);

    if ((event->step == HUSK_STEP_KERNEL || event->mode) && event->call && event->call->in_place &&
        outputs.items[0] && (event->step == HUSK_STEP_KERNEL || husk_is_fake(outputs.items[0])))
        husk_record_write(recording, outputs.items[0], id);
    for (int i = 0; i < outputs.count; i++) {
        HuskTensor *output = outputs.items[i];

        ids[i] = husk_record_tensor(recording, output, id);
        if (event->step == HUSK_STEP_DISPATCH && !event->mode && output &&
            output->level == event->level)
            claim_nodes(recording, output, id);
    }
    if (event->step == HUSK_STEP_TRANSFORM && event->origin->returned_at)
        write_level(recording, event, id);
    if (event->graph && strcmp(event->action, HUSK_SCOPE_CAPTURED) == 0)
        husk_record_graph_code(recording, event->graph);
    husk_writer_end(recording->writer, ids, outputs.count);
    if (ids != few)
        free(ids);
}

static void peeled(HuskObserver *observer, int64_t id, HuskTensor *wrapper)
{
    HuskRecording *recording = recording_of(observer);

    husk_writer_unwrap(recording->writer, id, husk_record_tensor(recording, wrapper, 0));
}

static void gradient(HuskObserver *observer, HuskTensor *input, HuskTensor *reached)
{
    HuskRecording *recording = recording_of(observer);
    HuskId tensor = husk_record_tensor(recording, input, 0);

    husk_writer_link(recording->writer, tensor, "gradient",
                     husk_record_tensor(recording, reached, 0));
}

static void saved(HuskObserver *observer, int64_t id, HuskTensors tensors)
{
    HuskRecording *recording = recording_of(observer);

    for (int i = 0; i < tensors.count; i++)
        husk_writer_saved(recording->writer, id, i,
                          husk_record_tensor(recording, tensors.items[i], 0));
}

static void write_error(HuskRecording *recording, const char *traceback, bool fatal,
                        HuskPlace *origin)
{
    HuskWriteError row = {recording->error.cause, recording->error.message, traceback, fatal,
                          husk_record_place(recording, origin)};

    if (row.message)
        husk_writer_error(recording->writer, recording->error.event, &row);
}

static void forget_error(HuskRecording *recording)
{
    free(recording->error.class_name);
    free(recording->error.message);
    memset(&recording->error, 0, sizeof recording->error);
}

static void failed(HuskObserver *observer, const HuskError *error)
{
    HuskRecording *recording = recording_of(observer);
    bool is_known = error->passing && recording->error.class_name && recording->error.message &&
                    strcmp(error->class_name, recording->error.class_name) == 0 &&
                    strcmp(error->message, recording->error.message) == 0;
    const char *cause = is_known ? recording->error.cause : error->cause;

    if (is_known && recording->error.is_last_event)
        return;

    HuskWriteInput culprit = {husk_record_tensor(recording, error->culprit, 0), false};
    HuskWriteEvent row = {
        .kind = HUSK_EVENT_ERROR,
        .name = error->class_name,
        .grad_enabled = true,
        .frame = husk_record_place(recording, error->place),
        .inputs = &culprit,
        .n_inputs = 1,
    };

    forget_error(recording);
    recording->error.event = husk_writer_begin(recording->writer, &row);
    husk_writer_end(recording->writer, NULL, 0);
    recording->error.cause = cause;
    recording->error.class_name = strdup(error->class_name);
    recording->error.message = strdup(error->message);
    recording->error.is_last_event = recording->error.class_name && recording->error.message;
    recording->out_of_memory |= !recording->error.is_last_event;
    write_error(recording, NULL, false, NULL);
}

void husk_record_fatal(HuskRecording *recording, const char *traceback, HuskPlace *origin)
{
    write_error(recording, traceback, true, origin);
}

void husk_record_fact(HuskRecording *recording, const char *key, const char *value)
{
    husk_writer_meta(recording->writer, key, value);
}

static HuskWriter *open_writer(const char *path, const HuskRecordOptions *options)
{
    static const HuskKeep keeps[] = {HUSK_KEEP_ALL, HUSK_KEEP_STATS, HUSK_KEEP_NONE};
    HuskWriterError error;
    HuskWriter *writer;

    if (!path || (unsigned)options->values > HUSK_VALUES_NONE || options->budget < 0 ||
        options->last < 0) {
        husk_error_raise(HUSK_ERROR_VALUE, "a recording needs a path, one of the three settings "
                                           "for values, and no negative budget or count");
        return NULL;
    }
    writer =
        husk_writer_open(path, keeps[options->values],
                         options->budget ? options->budget : HUSK_WRITER_DEFAULT_BUDGET, &error);
    if (!writer)
        husk_error_raise(HUSK_ERROR_OS, error.text);
    else
        husk_writer_keep_last(writer, options->last);
    return writer;
}

HuskRecording *husk_record_start(const char *path, const HuskRecordOptions *options)
{
    HuskRecording *recording = husk_error_pending() ? NULL : calloc(1, sizeof *recording);
    char seed[sizeof "18446744073709551615"];

    if (!recording) {
        husk_error_raise(HUSK_ERROR_MEMORY, "there is no memory for a recording");
        return NULL;
    }
    recording->observer = (HuskObserver){begin, end, peeled, gradient, saved, failed, 0};
    recording->writer = open_writer(path, options ? options : &(HuskRecordOptions){0});
    if (!recording->writer) {
        free(recording);
        return NULL;
    }
    snprintf(seed, sizeof seed, "%" PRIu64, husk_initial_seed());
    husk_record_fact(recording, "recorder", "engine");
    husk_record_fact(recording, "seed", seed);
    husk_record_fact(recording, "program", program_invocation_short_name);
    if (husk_observer_add(&recording->observer))
        return recording;
    husk_record_stop(recording);
    return NULL;
}

bool husk_record_stop(HuskRecording *recording)
{
    HuskWriterError error;
    bool whole;

    if (!recording)
        return false;
    husk_observer_remove(&recording->observer);
    if (husk_error_pending())
        husk_record_fatal(recording, NULL, NULL);
    whole = husk_writer_close(recording->writer, &error);
    if (!whole)
        husk_error_raise(HUSK_ERROR_OS, error.text);
    else if (recording->out_of_memory)
        husk_error_raise(HUSK_ERROR_MEMORY, "memory ran out, so the trace lacks some tensors");
    whole = whole && !recording->out_of_memory;
    forget_error(recording);
    free(recording);
    return whole;
}
