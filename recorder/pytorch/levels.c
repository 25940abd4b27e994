/* Transforms and their edges. The Python hooks tell of most levels; the stack shows the others. */
#include <string.h>

#include "recorder/pytorch/watch.h"

const char *husk_level_name(HuskLevelKind kind)
{
    static const char *const names[] = {"vmap", "grad", "jvp", "functionalize"};

    return names[kind];
}

static bool is_transform(const HuskSpan *span)
{
    return span->event.kind == HUSK_EVENT_TRANSFORM;
}

const HuskSpan *husk_owner_of(const HuskTrack *track, HuskRingKind kind, int number)
{
    static const HuskRingKind rings[] = {HUSK_RING_BATCHED, HUSK_RING_TRACKED, HUSK_RING_TRACKED,
                                         HUSK_RING_FUNCTIONAL};

    for (int i = track->depth - 1; i >= 0; i--) {
        const HuskSpan *span = &track->spans[i];

        if (is_transform(span) && span->level.number == number && rings[span->level.kind] == kind)
            return span;
    }
    return NULL;
}

static HuskSpan *transform_of(const HuskTrack *track, const HuskSeenLevel *level)
{
    for (int i = track->depth - 1; i >= 0; i--) {
        if (is_transform(&track->spans[i]) && track->spans[i].level.life == level->life)
            return &track->spans[i];
    }
    return NULL;
}

static void begin_transform(HuskTrack *track, int depth, HuskPlace *place, const HuskPush *push)
{
    HuskWatch *watch = track->watch;
    HuskSeenLevel level = husk_torch->level(depth);
    HuskSpan opening = {
        .event = {HUSK_EVENT_TRANSFORM,
                  push->api ? husk_lasting_name(push->api) : husk_level_name(level.kind),
                  .arguments = husk_writer_arguments_json(watch->writer, push->options)},
        .place = place,
        .level = level,
        .row = {push->function ? husk_lasting_name(push->function) : NULL, level.batch_size,
                push->first_lane, husk_watch_frame(watch, push->built_at), 0},
    };
    HuskSpan *span = husk_span_open(track, opening, push->inputs);

    if (span) {
        span->hold = husk_torch->hold_level(depth);
        husk_writer_level(watch->writer, span->id, &span->row);
    }
}

static void note_step(HuskSpan *transform, HuskPlace *place)
{
    while (place && place->caller != transform->place)
        place = place->caller;
    if (place)
        transform->last_step = place;
}

void husk_follow_levels(HuskTrack *track, const HuskWhere *where, const HuskPush *top)
{
    int n_levels = husk_torch->modes().n_levels;

    for (HuskSpan *span;
         (span = husk_innermost_span(track)) && is_transform(span) && !*span->level.life;)
        husk_span_close(track, (HuskSeenValues){0});
    for (int depth = 0; depth < n_levels; depth++) {
        HuskSeenLevel level = husk_torch->level(depth);
        HuskSpan *known = transform_of(track, &level);

        if (known)
            note_step(known, where->place);
        else
            begin_transform(track, depth, where->place,
                            top && depth == n_levels - 1 ? top : &(HuskPush){0});
    }
}

void husk_pop_top_level(HuskTrack *track, bool returned, HuskPlace *returned_at,
                        HuskSeenValues outputs)
{
    int n_levels = husk_torch->modes().n_levels;
    HuskSeenLevel level = n_levels ? husk_torch->level(n_levels - 1) : (HuskSeenLevel){0};
    HuskSpan *span = transform_of(track, &level);

    while (span && husk_innermost_span(track) != span && !husk_innermost_span(track)->tag)
        husk_span_close(track, (HuskSeenValues){0});
    if (!span || husk_innermost_span(track) != span)
        return;
    span->row.returned_at =
        returned ? husk_watch_frame(track->watch, returned_at ? returned_at : span->last_step) : 0;
    if (span->row.returned_at)
        husk_writer_level(track->watch->writer, span->id, &span->row);
    husk_span_close(track, outputs);
}

void husk_cross_edge(HuskTrack *track, const HuskWhere *where, const char *name, HuskImpl wrapper,
                     const char *label)
{
    bool wraps = strcmp(name, "wrap") == 0;
    HuskSeenRing ring, tangent = {0};

    husk_torch->look(wrapper, &ring);

    const HuskSpan *owner = ring.inner ? husk_owner_of(track, ring.kind, ring.level) : NULL;
    if (!ring.inner)
        return;
    if (ring.tangent)
        husk_torch->look(ring.tangent, &tangent);

    bool is_wrapped_too = tangent.kind == ring.kind && tangent.level == ring.level;
    HuskSeenValue parts[] = {
        {.is_operand = true, .tensor = wrapper},
        {.is_operand = true, .tensor = ring.inner},
        {.is_operand = true, .tensor = is_wrapped_too ? tangent.inner : ring.tangent},
    };
    HuskSeenValues whole = {parts, 1}, apart = {parts + 1, ring.tangent ? 2 : 1};
    HuskSpan edge = {
        .event = {wraps ? HUSK_EVENT_WRAP : HUSK_EVENT_UNWRAP, name,
                  .arguments = husk_writer_arguments_json(track->watch->writer, label)},
        .place = where->place,
        .level = owner ? owner->level : (HuskSeenLevel){0},
    };

    if (husk_span_open(track, edge, wraps ? apart : whole))
        husk_span_close(track, wraps ? whole : apart);
}
