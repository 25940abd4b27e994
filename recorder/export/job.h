/* One export under way: what every format works from. */
#pragma once

#include "recorder/export/export.h"
#include "recorder/export/scrub.h"
#include "recorder/read/lanes.h"

typedef struct {
    HuskTrace *trace;
    HuskExportOptions options;
    HuskExportMonitor monitor;
    HuskScrubber *scrubber;
    const char *output; /* for messages */

    HuskIdRange range; /* both ends are events; 0 and 0 if the trace has none */
    bool is_partial;   /* the range leaves events out */
    double fraction;   /* how far the job is */
    HuskExportSummary summary;
} HuskExportJob;

/* Opens the trace, and checks @options against it.
 * A trace that still grows is seen as it is now. */
HuskExportJob *husk_job_new(const char *trace_path, const HuskExportOptions *options,
                            const HuskExportMonitor *monitor, GError **error);

void husk_job_free(HuskExportJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskExportJob, husk_job_free)

/* Tells the monitor how far the job is.
 * Returns false once it is cancelled, or a read has failed. */
bool husk_job_advance(HuskExportJob *job, double fraction, GError **error);

/* Sees one event. Returns false with @error set to stop the walk. */
typedef bool (*HuskJobVisitor)(HuskExportJob *job, const HuskEvent *event, void *data,
                               GError **error);

/* Visits the range's events in order, and advances the job as it goes. */
bool husk_job_walk(HuskExportJob *job, HuskJobVisitor visit, void *data, GError **error);

bool husk_job_covers(const HuskExportJob *job, HuskId event);

/* The event that the export is about: the cursor, else the error that ended the program, else the
 * last op. 0 if there are no events. */
HuskId husk_job_focus(HuskExportJob *job);

/* Gives the chosen indices to the vmap levels that are live at @event, and HUSK_ALL_LANES to the
 * rest. Fails if there are more indices than levels, or a level lacks its index. */
bool husk_job_lanes_at(HuskExportJob *job, HuskId event, HuskLanes *lanes, GError **error);

/* The variable that @tensor was bound to, unless the source is left out. May be NULL. */
char *husk_job_tensor_name(HuskExportJob *job, HuskId tensor);

/* Each of these writes one format into @draft, and counts what it wrote in the job's summary. */
bool husk_export_subset(HuskExportJob *job, const char *draft, GError **error);
bool husk_export_perfetto(HuskExportJob *job, const char *draft, GError **error);
bool husk_export_npz(HuskExportJob *job, const char *draft, GError **error);
bool husk_export_repro(HuskExportJob *job, const char *draft, GError **error);
bool husk_export_report(HuskExportJob *job, const char *draft, GError **error);
