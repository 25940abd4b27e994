/* The events that are open on one thread. */
#include <search.h>
#include <string.h>

#include "recorder/pytorch/watch.h"

/* Most events have no more operands than this, and need no allocation. */
enum {
    FEW_VALUES = 16
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *husk_lasting_name(const char *name)
{
    static void *names;
    const char **found = tfind(name, &names, compare_names);
    char *copy = found ? NULL : strdup(name);

    if (copy && !(found = tsearch(copy, &names, compare_names)))
        free(copy);
    return found ? *found : "?";
}

typedef struct {
    HuskNote note;
    HuskId id;
} FrameNote;

HuskId husk_watch_frame(HuskWatch *watch, HuskPlace *place)
{
    if (!place)
        return 0;
    for (HuskNote *note = place->notes; note; note = note->next) {
        if (note->observer == watch->serial)
            return ((FrameNote *)note)->id;
    }

    HuskWriteFrame frame = {.caller = husk_watch_frame(watch, place->caller),
                            .line = place->line,
                            .function = place->function,
                            .target = place->target,
                            .module = place->module};
    frame.source = husk_writer_source(watch->writer, place->file, place->text);

    HuskId id = husk_writer_frame(watch->writer, &frame);
    FrameNote *note = malloc(sizeof *note);
    if (note) {
        *note = (FrameNote){{place->notes, watch->serial}, id};
        place->notes = &note->note;
    }
    return id;
}

/* ---- Opening ---- */

static HuskWriteArgument argument_of(const HuskSeenValue *value)
{
    switch (value->type) {
    case HUSK_SEEN_BOOL:
        return (HuskWriteArgument){value->name, HUSK_WRITE_BOOL, .integer = value->integer};
    case HUSK_SEEN_INTEGER:
        return (HuskWriteArgument){value->name, HUSK_WRITE_INTEGER, .integer = value->integer};
    case HUSK_SEEN_REAL:
        return (HuskWriteArgument){value->name, HUSK_WRITE_REAL, .real = value->real};
    case HUSK_SEEN_TEXT:
        return (HuskWriteArgument){value->name, HUSK_WRITE_TEXT, .text = value->text};
    default:
        return (HuskWriteArgument){value->name, HUSK_WRITE_INTEGERS,
                                   .integers = {value->integers, (int)value->integer}};
    }
}

static HuskId arguments_among(HuskWatch *watch, HuskSeenValues values)
{
    HuskWriteArgument arguments[2 * FEW_VALUES];
    int count = 0;

    for (int i = 0; i < values.count && count < 2 * FEW_VALUES; i++) {
        if (values.items[i].name && values.items[i].type > HUSK_SEEN_GAP)
            arguments[count++] = argument_of(&values.items[i]);
        else if (values.items[i].name && strcmp(values.items[i].name, "out") == 0 &&
                 values.items[i].is_written)
            arguments[count++] = (HuskWriteArgument){"out", HUSK_WRITE_BOOL, .integer = true};
    }
    return husk_writer_arguments(watch->writer, arguments, count);
}

/* Below its call, an op has lost the wrappers of levels that have ended. */
static HuskImpl without_dead_wrappers(HuskImpl tensor, HuskSeenRing *ring)
{
    for (husk_torch->look(tensor, ring); ring->kind == HUSK_RING_TRACKED && !ring->level;
         husk_torch->look(tensor, ring))
        tensor = ring->inner;
    return tensor;
}

static HuskWriteInput input_of(HuskTrack *track, const HuskSpan *span, HuskImpl tensor)
{
    HuskEventKind kind = span->event.kind;
    bool is_peeled = kind == HUSK_EVENT_UNWRAP;
    HuskSeenRing ring;

    if (tensor && (kind == HUSK_EVENT_DISPATCH || kind == HUSK_EVENT_KERNEL)) {
        HuskImpl alive = without_dead_wrappers(tensor, &ring);
        const HuskSpan *outer = husk_innermost_span(track);

        if (alive != tensor && outer && outer->event.kind == HUSK_EVENT_CALL)
            husk_writer_unwrap(track->watch->writer, outer->id, husk_watch_viewed(track, tensor));
        tensor = alive;
        is_peeled = ring.inner && ring.level && ring.level == span->level.number;
    }
    if (!tensor)
        return (HuskWriteInput){0};
    return (HuskWriteInput){span->is_view ? husk_watch_viewed(track, tensor)
                                          : husk_watch_tensor(track, tensor, NULL),
                            is_peeled};
}

static void *room_for(HuskWatch *watch, int *count, size_t item_bytes, void *few)
{
    void *many = *count > FEW_VALUES ? malloc((size_t)*count * item_bytes) : few;

    if (many)
        return many;
    watch->out_of_memory = true;
    *count = FEW_VALUES;
    return few;
}

static void begin_event(HuskTrack *track, HuskSpan *span, HuskSeenValues values)
{
    HuskWriteInput few[FEW_VALUES];
    HuskWriteInput *inputs = room_for(track->watch, &values.count, sizeof *inputs, few);
    HuskWriteEvent *event = &span->event;

    for (int i = 0; i < values.count; i++) {
        if (values.items[i].is_operand)
            inputs[event->n_inputs++] = input_of(track, span, values.items[i].tensor);
    }
    event->inputs = inputs;
    span->id = husk_writer_begin(track->watch->writer, event);
    for (int i = 0; i < 2 && i < event->n_inputs; i++)
        span->first_inputs[i] = inputs[i];
    event->inputs = NULL;
    if (inputs != few)
        free(inputs);
}

static bool make_room(HuskTrack *track)
{
    int capacity = 2 * track->capacity + FEW_VALUES;
    HuskSpan *spans;

    if (track->depth < track->capacity)
        return true;
    spans = realloc(track->spans, (size_t)capacity * sizeof *spans);
    track->watch->out_of_memory |= !spans;
    if (spans) {
        track->spans = spans;
        track->capacity = capacity;
    }
    return spans != NULL;
}

HuskSpan *husk_span_open(HuskTrack *track, HuskSpan span, HuskSeenValues inputs)
{
    HuskWatch *watch = track->watch;
    HuskSeenModes modes = husk_torch->modes();
    HuskWriteEvent *event = &span.event;

    if (!make_room(track))
        return NULL;
    span.began = ++watch->clock;
    if (event->kind == HUSK_EVENT_CALL || event->kind == HUSK_EVENT_TRANSFORM)
        watch->call_began = span.began;
    event->grad_enabled = modes.grad_enabled;
    event->traced = modes.is_faking;
    event->level = span.level.number;
    if (event->level)
        event->transform = husk_level_name(span.level.kind);
    if (!event->frame)
        event->frame = husk_watch_frame(watch, span.place);
    if (!event->arguments)
        event->arguments = arguments_among(watch, inputs);
    begin_event(track, &span, inputs);
    track->is_unexplained = track->is_unwinding = false;
    track->spans[track->depth] = span;
    return &track->spans[track->depth++];
}

void husk_span_restate(HuskTrack *track, HuskSpan *span, const char *action)
{
    if (span->event.action && strcmp(span->event.action, action) == 0)
        return;
    span->event.action = action;

    HuskWriteEvent event = span->event;
    event.inputs = span->first_inputs;
    event.n_inputs = 2;
    husk_writer_restate(track->watch->writer, span->id, &event);
}

/* ---- Closing ---- */

void husk_span_close(HuskTrack *track, HuskSeenValues outputs)
{
    HuskSpan *span = husk_innermost_span(track);
    HuskId few[FEW_VALUES] = {0};
    HuskId *ids = room_for(track->watch, &outputs.count, sizeof *ids, few);
    bool makes = span->event.kind != HUSK_EVENT_TRANSFORM && span->event.kind != HUSK_EVENT_UNWRAP;
    int count = 0;

    for (int i = 0; i < outputs.count; i++) {
        const HuskSeenValue *output = &outputs.items[i];

        if (output->is_operand)
            ids[count++] =
                output->tensor ? husk_watch_tensor(track, output->tensor, makes ? span : NULL) : 0;
    }
    husk_writer_end(track->watch->writer, ids, count);
    if (ids != few)
        free(ids);
    if (span->hold)
        husk_torch->release_level(span->hold);
    track->depth--;
}

HuskSpan *husk_span_surface(HuskTrack *track, const void *tag)
{
    int depth = track->depth;

    while (depth > 0 && track->spans[depth - 1].tag != tag)
        depth--;
    while (depth > 0 && track->depth > depth)
        husk_span_close(track, (HuskSeenValues){0});
    return depth ? husk_innermost_span(track) : NULL;
}

void husk_track_clear(HuskTrack *track)
{
    for (int i = 0; i < track->depth; i++) {
        if (track->spans[i].hold)
            husk_torch->release_level(track->spans[i].hold);
    }
    free(track->spans);
    *track = (HuskTrack){0};
}
