/*
 * Turns a trace, or a part of one, into a file to hand to someone else.
 *
 * No export holds an absolute path, and what the options leave out is absent from its bytes. Each
 * call opens the trace for itself, so it may run on any thread.
 */
#pragma once

#include "schema/schema.h"

#include <gio/gio.h>

typedef enum {
    HUSK_EXPORT_REPORT,   /* Markdown to paste into an issue */
    HUSK_EXPORT_TRACE,    /* a smaller trace */
    HUSK_EXPORT_PERFETTO, /* Chrome trace JSON */
    HUSK_EXPORT_NPZ,      /* the tensors, for NumPy */
    HUSK_EXPORT_REPRO,    /* a script that shows the first finding on stock PyTorch */
} HuskExportFormat;

#define HUSK_COMPANION_SUFFIX ".npz"

/* Zeroed options give a report on the whole trace, with values and source. */
typedef struct {
    HuskExportFormat format;
    HuskId first; /* the range of events; 0 leaves that end open */
    HuskId last;
    HuskKeep values;
    bool no_source;

    /* A report is about this event, and a trace stores it as the fact 'cursor'. With 0, a report is
     * about the error that ended the run, or else the first finding or the last op. */
    HuskId cursor;

    /* An index per vmap level, outermost first. A report and an npz give that lane's values, and a
     * trace stores the indices as the fact 'lanes', a JSON array. */
    int64_t lanes[HUSK_TRACE_MAX_LEVELS];
    int n_lanes;
} HuskExportOptions;

/* What an export holds. */
typedef struct {
    int64_t events;
    int64_t tensors;
    int64_t values;  /* tensors or storages whose elements are in it */
    int64_t sources; /* files whose text is in it, whole or in part */
    int64_t size;    /* in bytes */

    /* Of a repro: its larger tensors are in a file beside it, with ".npz" after its name. */
    bool has_companion;

    /* Of an npz: the first tensor that had no elements to give, or 0, and why. */
    HuskId first_absent;
    char why_absent[256];
} HuskExportSummary;

/* How to follow and stop an export. Every member may be NULL, and so may the whole. */
typedef struct {
    void (*progress)(double fraction, gpointer data); /* called on the exporting thread */
    gpointer data;
    GCancellable *cancellable; /* gives G_IO_ERROR_CANCELLED */
} HuskExportMonitor;

const char *husk_export_format_name(HuskExportFormat format);   /* "report" */
const char *husk_export_format_suffix(HuskExportFormat format); /* ".md" */
bool husk_export_format_from_name(const char *name, HuskExportFormat *format);

/**
 * Writes the export to @output. It appears there whole or not at all, and never in place of the
 * trace itself.
 *
 * Returns: false with @error set on failure. Otherwise fills @summary, which may be NULL.
 */
bool husk_export(const char *trace_path, const HuskExportOptions *options, const char *output,
                 const HuskExportMonitor *monitor, HuskExportSummary *summary, GError **error);

/* Fills @summary as husk_export() would, and takes about as long, but leaves no file. */
bool husk_export_preview(const char *trace_path, const HuskExportOptions *options,
                         const HuskExportMonitor *monitor, HuskExportSummary *summary,
                         GError **error);

/* Returns the report's Markdown, to show or copy, or NULL with @error set.
 * Free it with g_free(). */
char *husk_export_report_text(const char *trace_path, const HuskExportOptions *options,
                              const HuskExportMonitor *monitor, GError **error);

/* Returns "1,204 events, 310 tensors, 96 values, 1 source file; 1.2 MB". Free it with g_free(). */
char *husk_export_summary_describe(const HuskExportSummary *summary);
