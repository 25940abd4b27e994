#include "recorder/diff/window.h"

#define LONG_RUN 20000 /* events */
#define BATCH_SIZE 256
#define N_BATCHES 3

/* One that is not full is the last. */
typedef struct {
    HuskAct *acts[BATCH_SIZE];
    int count, taken;
} Batch;

/* A thread, and the batches that go back and forth. */
typedef struct {
    HuskTrace *trace; /* its own, which the strings of its acts belong to */
    GThread *thread;
    GAsyncQueue *empty, *filled;
    int is_unwanted;
    Batch batches[N_BATCHES];
    Batch *current;
} Feed;

struct HuskActs {
    HuskTrace *trace;
    HuskLines *lines;
    int run;
    HuskActReader *reader;
    Feed *feed; /* may be NULL */
    HuskAct *ring[HUSK_LOOKAHEAD];
    int first, count;
};

static void fill(HuskActs *acts, Batch *batch)
{
    HuskAct *act;

    batch->count = batch->taken = 0;
    while (batch->count < BATCH_SIZE && !g_atomic_int_get(&acts->feed->is_unwanted) &&
           (act = husk_act_reader_next(acts->reader))) {
        if (act->n_samples > 0 && husk_sample_is_small(act->samples))
            husk_sample_values(act->samples, acts->feed->trace);
        batch->acts[batch->count++] = act;
    }
}

static void *run_feed(void *data)
{
    HuskActs *acts = data;

    for (bool is_full = true; is_full;) {
        Batch *batch = g_async_queue_pop(acts->feed->empty);

        fill(acts, batch);
        is_full = batch->count == BATCH_SIZE;
        g_async_queue_push(acts->feed->filled, batch);
    }
    return NULL;
}

static HuskAct *take_from_feed(HuskActs *acts)
{
    Feed *feed = acts->feed;
    GError *error = NULL;

    if (!feed->current || feed->current->taken == BATCH_SIZE) {
        if (feed->current)
            g_async_queue_push(feed->empty, feed->current);
        feed->current = g_async_queue_pop(feed->filled);
    }
    if (feed->current->taken < feed->current->count)
        return feed->current->acts[feed->current->taken++];
    if (!g_atomic_int_get(&feed->is_unwanted) && !husk_trace_check(feed->trace, &error))
        husk_trace_fail(acts->trace, error);
    return NULL;
}

/* A recording that goes on would show another connection more than it shows the first. */
static HuskTrace *reopen_for_feed(HuskTrace *trace, const HuskStretch *stretch, int run)
{
    HuskIdRange range = stretch->ranges[run];

    if (stretch->depth > 0 || range.last - range.first < LONG_RUN || !husk_trace_is_complete(trace))
        return NULL;
    return husk_trace_reopen(trace, NULL);
}

static void start_feed(HuskActs *acts, HuskTrace *trace)
{
    Feed *feed = acts->feed = g_new0(Feed, 1);

    feed->trace = trace;
    feed->empty = g_async_queue_new();
    feed->filled = g_async_queue_new();
    for (int i = 0; i < N_BATCHES; i++)
        g_async_queue_push(feed->empty, &feed->batches[i]);
    husk_trace_begin_reads(trace);
    feed->thread = g_thread_new("husk-diff", run_feed, acts);
}

HuskActs *husk_acts_new(HuskTrace *trace, HuskLines *lines, const HuskStretch *stretch, int run)
{
    HuskTrace *own = reopen_for_feed(trace, stretch, run);
    HuskActs *acts = g_new(HuskActs, 1);

    *acts = (HuskActs){.trace = trace, .lines = lines, .run = run};
    acts->reader = husk_act_reader_new(own ? own : trace, stretch, run);
    if (own)
        start_feed(acts, own);
    return acts;
}

void husk_acts_free(HuskActs *acts)
{
    Feed *feed = acts->feed;

    while (acts->count > 0)
        husk_act_free(husk_acts_take(acts));
    if (feed) {
        g_atomic_int_set(&feed->is_unwanted, true);
        for (HuskAct *act; (act = take_from_feed(acts));)
            husk_act_free(act);
        g_thread_join(feed->thread);
        g_async_queue_unref(feed->empty);
        g_async_queue_unref(feed->filled);
    }
    husk_act_reader_free(acts->reader);
    husk_trace_free(feed ? feed->trace : NULL);
    g_free(feed);
    g_free(acts);
}

HuskAct *husk_acts_peek(HuskActs *acts, int ahead)
{
    if (ahead >= HUSK_LOOKAHEAD)
        return NULL;
    while (acts->count <= ahead) {
        HuskAct *act = acts->feed ? take_from_feed(acts) : husk_act_reader_next(acts->reader);

        if (!act)
            return NULL;
        if (act->event.frame)
            act->event.frame = husk_frame_get(acts->trace, act->event.frame->id);
        act->line = husk_lines_get(acts->lines, acts->run, act->event.frame);
        acts->ring[(acts->first + acts->count++) % HUSK_LOOKAHEAD] = act;
    }
    return acts->ring[(acts->first + ahead) % HUSK_LOOKAHEAD];
}

HuskAct *husk_acts_take(HuskActs *acts)
{
    HuskAct *act = acts->ring[acts->first];

    acts->first = (acts->first + 1) % HUSK_LOOKAHEAD;
    acts->count--;
    return act;
}

void husk_acts_skip(HuskActs *acts, HuskIdRange range)
{
    const HuskAct *act;

    while ((act = husk_acts_peek(acts, 0)) && act->event.id >= range.first &&
           act->event.id <= range.last)
        husk_act_free(husk_acts_take(acts));
}
