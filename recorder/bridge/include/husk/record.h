/* Records what the engine does, on every thread, into a trace. */
#pragma once

#include <husk/types.h>

typedef struct HuskRecording HuskRecording;

/* How much of the tensors' data a trace keeps. */
typedef enum {
    HUSK_VALUES_ALL,
    HUSK_VALUES_STATS, /* the range, and the counts of NaN and infinity */
    HUSK_VALUES_NONE,
} HuskValues;

/* A zeroed struct, or NULL, gives the defaults. */
typedef struct {
    HuskValues values;
    int64_t budget; /* bytes of values, past which large ones keep only statistics; 0 for 1 GiB */
    int64_t last; /* how many outermost transform calls to keep, until one goes wrong; 0 for all */
} HuskRecordOptions;

/**
 * Starts a trace at @path. An earlier trace there is replaced; any other file is left alone and is
 * an error.
 *
 * Returns: the recording, which must be stopped. NULL on failure, or if an error is pending.
 */
HUSK_API HuskRecording *husk_record_start(const char *path, const HuskRecordOptions *options);

/**
 * Completes the trace and frees @recording, which may be NULL. If an error is pending, the trace
 * says that it ended the program; it stays pending.
 *
 * Returns: false if @recording is NULL or the trace could not be written whole.
 */
HUSK_API bool husk_record_stop(HuskRecording *recording);
