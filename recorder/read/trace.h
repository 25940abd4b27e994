/*
 * An open trace. Everything is read when it is asked for, so opening costs the same at any size.
 *
 * A HuskTrace belongs to one thread at a time; give a worker its own with husk_trace_reopen().
 * Constant strings and frames that the reader returns stay valid until the trace is freed. They are
 * valid UTF-8 but otherwise a stranger's text: escape them for wherever they go.
 *
 * Damage shows only when the damaged part is read. A lookup that meets it finds nothing, and the
 * trace remembers the first such failure for husk_trace_check().
 */
#pragma once

#include <gio/gio.h>

#include "schema/schema.h"

#define HUSK_TRACE_ERROR (husk_trace_error_quark())
GQuark husk_trace_error_quark(void);

typedef enum {
    HUSK_TRACE_ERROR_MISSING,    /* no such file */
    HUSK_TRACE_ERROR_UNREADABLE, /* no permission, or a folder */
    HUSK_TRACE_ERROR_NOT_A_TRACE,
    HUSK_TRACE_ERROR_DAMAGED,
    HUSK_TRACE_ERROR_NEWER_FORMAT,
    HUSK_TRACE_ERROR_NOT_FOUND,    /* no such event or tensor */
    HUSK_TRACE_ERROR_OUT_OF_RANGE, /* a lane or a ring that does not exist */
    HUSK_TRACE_ERROR_NO_VALUES,    /* the message says why, and how to record them */
    HUSK_TRACE_ERROR_QUERY,
} HuskTraceError;

typedef struct HuskTrace HuskTrace;

/* Opens @path read-only. The trace may be cut short or still being written. */
HuskTrace *husk_trace_open(const char *path, GError **error);

/* Opens the same file again. Any thread may call this. */
HuskTrace *husk_trace_reopen(const HuskTrace *trace, GError **error);

void husk_trace_free(HuskTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskTrace, husk_trace_free)

const char *husk_trace_path(const HuskTrace *trace);

/* In bytes, with the log of an unfinished recording. */
int64_t husk_trace_size(const HuskTrace *trace);

/* Once @cancellable fires, long reads stop early and husk_trace_check() gives G_IO_ERROR_CANCELLED.
 * NULL removes it. */
void husk_trace_set_cancellable(HuskTrace *trace, GCancellable *cancellable);

/* Hears how far a long analysis has got with @task, "Following NaNs", from 0 to 1. */
typedef void (*HuskProgress)(const char *task, double fraction, void *data);

void husk_trace_set_progress(HuskTrace *trace, HuskProgress progress, void *data);
void husk_trace_report_progress(HuskTrace *trace, const char *task, double fraction);

/* From now on tensors read as if only @shown of their values had been recorded. */
void husk_trace_withhold(HuskTrace *trace, HuskKeep shown);

/* Between these two the file is locked once, rather than for each lookup. Pairs may nest. */
void husk_trace_begin_reads(HuskTrace *trace);
void husk_trace_end_reads(HuskTrace *trace);

/* Returns false, and forgets the failure, if a read has failed since the last call. */
bool husk_trace_check(HuskTrace *trace, GError **error);

/* Whether a long analysis may go on: no read has failed, and it has not been cancelled. */
bool husk_trace_is_sound(HuskTrace *trace);

/* Takes @error, for husk_trace_check() to give unless an earlier failure waits. */
void husk_trace_fail(HuskTrace *trace, GError *error);

/* A fact about the run, by its key in the table `meta`, or NULL. */
const char *husk_trace_meta(HuskTrace *trace, const char *key);

/* False if the recording was cut short or is still going on. */
bool husk_trace_is_complete(HuskTrace *trace);

/* The ids of one thread's events. */
typedef struct {
    HuskId first;
    HuskId last;
} HuskIdRange;

/* Returns an array of HuskIdRange, in order; empty if there are no events. */
GArray *husk_trace_threads(HuskTrace *trace);

/* The deepest level that any event has; 0 if the program used no transform. */
int husk_trace_max_level(HuskTrace *trace);

/* The transforms that ran at @level, such as "vmap" or "grad, jvp"; NULL if none did. */
const char *husk_trace_level_transforms(HuskTrace *trace, int level);

/* Whether any event is called @name. */
bool husk_trace_has_op(HuskTrace *trace, const char *name);

typedef struct {
    int64_t events;
    int64_t by_kind[HUSK_EVENT_OTHER + 1];
    int64_t tensors;
    int64_t values;
    int64_t values_kept; /* those that have their bytes */
    int64_t value_bytes;
    int64_t values_not_finite;
} HuskTraceCounts;

/* Exact counts. This reads the whole trace; husk_trace_threads() gives its extent at once. */
void husk_trace_count(HuskTrace *trace, HuskTraceCounts *counts);
