#include "recorder/read/patience.h"

#include <time.h>

#include "recorder/read/database.h"

#define DEFAULT_SECONDS 6

/* A larger trace gets more time, in proportion. */
#define BYTES_PER_LIMIT 3e6

/* A longer stretch with no read is other work, such as drawing or recomputing an attention. */
#define LONGEST_STRETCH 1.0

static _Thread_local struct {
    double tick;     /* the coarse clock at the last look */
    double used;     /* the thread's processor time then */
    double spent;    /* of that, by this task */
    int64_t largest; /* of the task's traces, in bytes */
} task;

static _Thread_local int64_t ration;

static double seconds_on(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double limit(void)
{
    const char *chosen = g_getenv("HUSK_TIME_LIMIT");

    return chosen && *chosen ? g_ascii_strtod(chosen, NULL) : DEFAULT_SECONDS;
}

void husk_patience_renew(void)
{
    task.used = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    task.spent = 0;
    task.largest = 0;
}

void husk_patience_extend(HuskTrace *trace)
{
    int64_t size = husk_trace_size(trace);

    task.largest = MAX(task.largest, size);
}

void husk_patience_ration(int64_t reads)
{
    ration = reads;
}

static bool is_overspent(double seconds)
{
    return seconds > 0 && task.spent > seconds * MAX(1, (double)task.largest / BYTES_PER_LIMIT);
}

bool husk_patience_lasts(HuskTrace *trace)
{
    /* The coarse clock needs no system call, and moves every few milliseconds. */
    double tick = seconds_on(CLOCK_MONOTONIC_COARSE);

    if (tick != task.tick) {
        double used = seconds_on(CLOCK_THREAD_CPUTIME_ID);

        task.spent += MIN(used - task.used, LONGEST_STRETCH);
        task.used = used;
        task.tick = tick;
        /* The file may have grown since it was last measured. */
        if (is_overspent(limit()))
            husk_patience_extend(trace);
        trace->given_up |= is_overspent(limit());
    }
    trace->given_up |= ration > 0 && --ration == 0;
    if (trace->given_up && !trace->failure)
        husk_patience_error(trace, &trace->failure);
    return !trace->given_up;
}

void husk_patience_error(HuskTrace *trace, GError **error)
{
    g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_DAMAGED,
                "gave up on %s, which takes far longer to read than its size explains; if it is "
                "not damaged, set HUSK_TIME_LIMIT=0 to wait",
                trace->path);
}
