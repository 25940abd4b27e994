/* An op's failure is seen where it happens, but its class and text only once it reaches Python. */
#include "recorder/pytorch/watch.h"

static void add_error(HuskTrack *track, HuskSpan span, HuskSeenValues culprits)
{
    const HuskSpan *error = husk_span_open(track, span, culprits);

    if (!error)
        return;
    track->error = error->id;
    track->error_event = error->event;
    track->error_event.n_inputs = 0;
    husk_span_close(track, (HuskSeenValues){0});
    track->is_unwinding = true;
    track->is_of_an_op = false;
}

void husk_op_failed(HuskTrack *track)
{
    const HuskSpan *failing = husk_innermost_span(track);
    HuskSpan span = {.event = {HUSK_EVENT_ERROR, "Exception", .frame = failing->event.frame},
                     .place = failing->place};

    if (track->is_unwinding)
        return;
    add_error(track, span, (HuskSeenValues){0});
    husk_writer_error(track->watch->writer, track->error,
                      &(HuskWriteError){.message = "PyTorch raised here, and the program caught "
                                                   "it before its text could be seen"});
    track->is_of_an_op = track->is_unexplained = true;
    track->unexplained_at = span.place;
}

/* An exception may come through frames that were not there yet when its op started. */
static bool is_within(const HuskPlace *place, const HuskPlace *outer)
{
    while (place && place != outer)
        place = place->caller;
    return place == outer;
}

void husk_watch_exception(HuskTrack *track, const HuskException *exception)
{
    HuskWriter *writer = track->watch->writer;
    const char *name = husk_lasting_name(exception->class_name);
    HuskWriteError row = exception->row;

    if (track->is_unexplained && is_within(exception->place, track->unexplained_at)) {
        track->error_event.name = name;
        husk_writer_restate(writer, track->error, &track->error_event);
    } else if (!exception->is_repeat || !track->error) {
        add_error(track, (HuskSpan){.event = {HUSK_EVENT_ERROR, name}, .place = exception->place},
                  exception->culprits);
    }
    track->is_unexplained = false;
    row.cause = track->is_of_an_op ? NULL : row.cause;
    row.origin = husk_watch_frame(track->watch, exception->origin);
    husk_writer_error(writer, track->error, &row);
}
