/* A writer's life, and what it records about the run and the user's code. */
#include "recorder/write/failure.h"
#include "recorder/write/internal.h"
#include "recorder/write/json.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

static void describe_run(HuskWriter *writer)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);
    time_t now = time(NULL);
    struct tm utc;
    char started[32];

    if (!batch)
        return;
    (void)strftime(started, sizeof started, "%FT%TZ", gmtime_r(&now, &utc));
    husk_batch_meta(batch, "husk", husk_batch_text(batch, HUSK_VERSION));
    husk_batch_meta(batch, "values", husk_batch_text(batch, husk_keep_name(writer->values.keep)));
    husk_batch_meta(batch, "budget", husk_cell_integer(writer->values.budget_left));
    husk_batch_meta(batch, "started", husk_batch_text(batch, started));
    husk_writer_thread(writer, batch);
    husk_queue_leave(&writer->queue, 0);
}

HuskWriter *husk_writer_open(const char *path, HuskKeep keep, int64_t budget,
                             HuskWriterError *error)
{
    HuskWriter *writer = calloc(1, sizeof *writer);

    if (!writer) {
        husk_write_failed(error, path, strerror(ENOMEM));
        return NULL;
    }
    if (!husk_queue_open(&writer->queue, path, error)) {
        free(writer);
        return NULL;
    }
    writer->values = (HuskValueStore){
        .keep = keep,
        .budget_left = budget,
    };
    describe_run(writer);
    return writer;
}

bool husk_writer_close(HuskWriter *writer, HuskWriterError *error)
{
    /* A child's copy may have been caught in the middle of a call, so it is not even freed. */
    if (husk_claim_inherited(&writer->queue.database.claim))
        return true;

    husk_queue_resume(&writer->queue);

    HuskBatch *batch = husk_queue_enter(&writer->queue);
    husk_writer_end_threads(writer, batch);
    husk_window_close(writer, batch);
    if (batch) {
        husk_batch_meta(batch, "state", husk_batch_text(batch, "complete"));
        husk_queue_leave(&writer->queue, 0);
    }
    bool closed = husk_queue_close(&writer->queue, error);

    husk_bytes_free(&writer->sources.key);
    husk_bytes_free(&writer->frames.key);
    husk_bytes_free(&writer->ops.key);
    husk_bytes_free(&writer->arguments.key);
    husk_bytes_free(&writer->layouts.key);
    husk_bytes_free(&writer->programs.key);
    free(writer);
    return closed;
}

void husk_writer_meta(HuskWriter *writer, const char *key, const char *value)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;
    husk_batch_meta(batch, key, husk_batch_text(batch, value));
    husk_queue_leave(&writer->queue, 0);
}

HuskId husk_writer_source(HuskWriter *writer, const char *path, const char *text)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);
    HuskId id;

    if (!batch)
        return 0;
    husk_key_text(&writer->sources, path);
    if (husk_intern(&writer->sources, batch, &id))
        HUSK_BATCH_ADD(batch, HUSK_TABLE_SOURCE, husk_cell_integer(id),
                       husk_batch_text(batch, path), husk_batch_text(batch, text));
    return husk_queue_leave(&writer->queue, id);
}

HuskId husk_writer_frame(HuskWriter *writer, const HuskWriteFrame *frame)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);
    HuskId id;

    if (!batch)
        return 0;
    HUSK_KEY_INTEGERS(&writer->frames, frame->caller, frame->source, frame->line);
    husk_key_text(&writer->frames, frame->function);
    husk_key_text(&writer->frames, frame->target);
    husk_key_text(&writer->frames, frame->module);
    if (husk_intern(&writer->frames, batch, &id))
        HUSK_BATCH_ADD(batch, HUSK_TABLE_FRAME, husk_cell_integer(id),
                       husk_cell_nonzero(frame->caller), husk_cell_integer(frame->source),
                       husk_cell_integer(frame->line), husk_batch_text(batch, frame->function),
                       husk_batch_text(batch, frame->target),
                       husk_batch_text(batch, frame->module));
    return husk_queue_leave(&writer->queue, id);
}

static void key_argument(HuskInterner *interner, const HuskWriteArgument *argument)
{
    HUSK_KEY_INTEGERS(interner, argument->type);
    husk_key_text(interner, argument->name);
    if (argument->type == HUSK_WRITE_TEXT) {
        husk_key_text(interner, argument->text);
    } else if (argument->type == HUSK_WRITE_INTEGERS) {
        HUSK_KEY_INTEGERS(interner, argument->integers.count);
        husk_key_integers(interner, argument->integers.items, argument->integers.count);
    } else if (argument->type != HUSK_WRITE_NULL) {
        HUSK_KEY_INTEGERS(interner, argument->integer); /* or the bits of a real */
    }
}

HuskId husk_writer_arguments(HuskWriter *writer, const HuskWriteArgument *arguments, int count)
{
    HuskBatch *batch = count ? husk_queue_enter(&writer->queue) : NULL;
    HuskId id;

    if (!batch)
        return 0;
    for (int i = 0; i < count; i++)
        key_argument(&writer->arguments, &arguments[i]);
    if (husk_intern(&writer->arguments, batch, &id))
        HUSK_BATCH_ADD(batch, HUSK_TABLE_ARGUMENTS, husk_cell_integer(id),
                       husk_json_arguments(batch, arguments, count));
    return husk_queue_leave(&writer->queue, id);
}

HuskId husk_writer_arguments_json(HuskWriter *writer, const char *json)
{
    HuskBatch *batch = json ? husk_queue_enter(&writer->queue) : NULL;
    HuskId id;

    if (!batch)
        return 0;
    husk_key_text(&writer->arguments, json);
    if (husk_intern(&writer->arguments, batch, &id))
        HUSK_BATCH_ADD(batch, HUSK_TABLE_ARGUMENTS, husk_cell_integer(id),
                       husk_batch_text(batch, json));
    return husk_queue_leave(&writer->queue, id);
}
