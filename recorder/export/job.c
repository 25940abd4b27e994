#include "recorder/export/job.h"

#include "recorder/read/patience.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scan.h"

#define EVENTS_BETWEEN_ADVANCES 256
#define INSTRUCTIONS_BETWEEN_CALLS 1000000

/* SQLite calls this too, so that a long query can be stopped. Returns whether to stop. */
static int tell_monitor(void *data)
{
    const HuskExportJob *job = data;

    if (job->monitor.progress)
        job->monitor.progress(job->fraction, job->monitor.data);
    return !husk_patience_lasts(job->trace) || g_cancellable_is_cancelled(job->monitor.cancellable);
}

/* Narrows the range that was asked for to the events that there are. */
static bool choose_range(HuskExportJob *job, GError **error)
{
    HuskId first = CLAMP(job->options.first, 1, HUSK_MAX_EVENT_ID);
    HuskId last = job->options.last ? MIN(job->options.last, HUSK_MAX_EVENT_ID) : HUSK_MAX_EVENT_ID;
    HuskEvent start;
    HuskEvent end;

    if (first > last) {
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                    "the range of events ends at %" G_GINT64_FORMAT
                    ", before it starts at %" G_GINT64_FORMAT,
                    last, first);
        return false;
    }
    if (!husk_event_next(job->trace, first - 1, HUSK_FORWARDS, 0, &start) || start.id > last ||
        !husk_event_next(job->trace, last + 1, HUSK_BACKWARDS, 0, &end)) {
        bool wants_all = !job->options.first && !job->options.last;

        return wants_all || husk_event_require(job->trace, first, &start, error);
    }
    job->range = (HuskIdRange){start.id, end.id};
    job->is_partial = husk_event_next(job->trace, start.id, HUSK_BACKWARDS, 0, &start) ||
                      husk_event_next(job->trace, end.id, HUSK_FORWARDS, 0, &end);
    return true;
}

HuskExportJob *husk_job_new(const char *trace_path, const HuskExportOptions *options,
                            const HuskExportMonitor *monitor, GError **error)
{
    g_autoptr(HuskExportJob) job = g_new0(HuskExportJob, 1);

    job->options = *options;
    job->monitor = monitor ? *monitor : (HuskExportMonitor){0};
    job->trace = husk_trace_open(trace_path, error);
    if (!job->trace)
        return NULL;

    sqlite3_progress_handler(job->trace->db, INSTRUCTIONS_BETWEEN_CALLS, tell_monitor, job);
    husk_rows_single(husk_rows_start(job->trace, "BEGIN", NULL, 0));
    job->scrubber = husk_scrubber_new(job->trace);
    if (!choose_range(job, error) || !husk_job_advance(job, 0, error))
        return NULL;
    return g_steal_pointer(&job);
}

void husk_job_free(HuskExportJob *job)
{
    if (!job)
        return;
    husk_scrubber_free(job->scrubber);
    husk_trace_free(job->trace);
    g_free(job);
}

bool husk_job_advance(HuskExportJob *job, double fraction, GError **error)
{
    job->fraction = CLAMP(fraction, 0, 1);
    tell_monitor(job);
    return !g_cancellable_set_error_if_cancelled(job->monitor.cancellable, error) &&
           husk_trace_check(job->trace, error);
}

bool husk_job_walk(HuskExportJob *job, HuskJobVisitor visit, void *data, GError **error)
{
    int64_t total = husk_rows_single(
        husk_rows(job->trace, "SELECT count(*) FROM event WHERE id BETWEEN ? AND ?",
                  job->range.first, job->range.last));
    g_auto(HuskRows) scan = husk_scan_start(job->trace, job->range.first - 1, HUSK_FORWARDS, 0);
    HuskEvent event;

    for (int64_t done = 0; done < total && husk_scan_next(&scan, &event); done++) {
        if (done % EVENTS_BETWEEN_ADVANCES == 0 &&
            !husk_job_advance(job, (double)done / (double)total, error))
            return false;
        if (!visit(job, &event, data, error))
            return false;
    }
    return true;
}

bool husk_job_covers(const HuskExportJob *job, HuskId event)
{
    return event > 0 && event >= job->range.first && event <= job->range.last;
}

HuskId husk_job_focus(HuskExportJob *job)
{
    HuskId error = husk_event_fatal_error(job->trace);
    HuskEvent event;

    if (husk_job_covers(job, job->options.cursor) &&
        husk_event_get(job->trace, job->options.cursor, &event))
        return event.id;
    if (husk_job_covers(job, error))
        return error;

    g_auto(HuskRows) scan = husk_scan_start(job->trace, job->range.last + 1, HUSK_BACKWARDS, 0);
    while (husk_scan_next(&scan, &event) && husk_job_covers(job, event.id)) {
        if (husk_event_is_users_call(job->trace, &event))
            return event.id;
    }
    return job->range.last;
}

bool husk_job_lanes_at(HuskExportJob *job, HuskId event, HuskLanes *lanes, GError **error)
{
    g_autoptr(GArray) path = husk_event_path(job->trace, job->options.n_lanes ? event : 0);
    int used = 0;

    husk_lanes_init(lanes, HUSK_ALL_LANES);
    for (guint i = 0; i < path->len && used < job->options.n_lanes; i++) {
        const HuskEvent *outer = &g_array_index(path, HuskEvent, i);
        HuskTransformDetails vmap;

        if (!husk_event_transform(job->trace, outer->id, &vmap) || vmap.batch_size < 0)
            continue;

        int64_t lane = job->options.lanes[used++];
        if (lane != HUSK_ALL_LANES &&
            (lane < vmap.first_lane || lane - vmap.first_lane >= vmap.batch_size)) {
            g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                        "there is no lane %" G_GINT64_FORMAT ": vmap %d has lanes %" G_GINT64_FORMAT
                        " to %" G_GINT64_FORMAT,
                        lane, outer->level, vmap.first_lane, vmap.first_lane + vmap.batch_size - 1);
            return false;
        }
        lanes->index[outer->level] = lane;
    }
    if (used < job->options.n_lanes)
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                    "the lane has %d %s, but event %" G_GINT64_FORMAT " is under %d vmap %s",
                    job->options.n_lanes, job->options.n_lanes == 1 ? "index" : "indices", event,
                    used, used == 1 ? "level" : "levels");
    return used == job->options.n_lanes;
}

char *husk_job_tensor_name(HuskExportJob *job, HuskId tensor)
{
    return job->options.no_source ? NULL : husk_provenance_name(job->trace, tensor);
}
