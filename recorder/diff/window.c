#include "recorder/diff/window.h"

/* Enough acts that reading them takes far longer than waking a thread. */
#define BATCH 1024

struct HuskActs {
    HuskLines *lines;
    int run;
    HuskActReader *reader;
    HuskAct *ring[HUSK_LOOKAHEAD];
    int first, count;

    /* Read, but not yet in the ring. */
    GQueue stock;
    bool has_ended;
};

HuskActs *husk_acts_new(HuskTrace *trace, HuskLines *lines, const HuskStretch *stretch, int run)
{
    HuskActs *acts = g_new(HuskActs, 1);

    *acts = (HuskActs){.lines = lines, .run = run};
    acts->reader = husk_act_reader_new(trace, stretch, run);
    return acts;
}

void husk_acts_free(HuskActs *acts)
{
    while (acts->count > 0)
        husk_act_free(husk_acts_take(acts));
    g_queue_clear_full(&acts->stock, (GDestroyNotify)husk_act_free);
    husk_act_reader_free(acts->reader);
    g_free(acts);
}

/* ---- Reading both runs at once ---- */

static void restock(HuskActs *acts)
{
    while (acts->stock.length < BATCH && !acts->has_ended) {
        HuskAct *act = husk_act_reader_next(acts->reader);

        acts->has_ended = !act;
        if (act)
            g_queue_push_tail(&acts->stock, act);
    }
}

static void restock_and_report(void *acts, void *finished)
{
    restock(acts);
    g_async_queue_push(finished, acts);
}

GThreadPool *husk_acts_helper_new(void)
{
    GThreadPool *helper = g_thread_pool_new(restock_and_report, g_async_queue_new(), 1, TRUE, NULL);

    if (g_thread_pool_get_num_threads(helper) == 0)
        g_clear_pointer(&helper, husk_acts_helper_free);
    return helper;
}

void husk_acts_helper_free(GThreadPool *helper)
{
    GAsyncQueue *finished = helper->user_data;

    g_thread_pool_free(helper, FALSE, TRUE);
    g_async_queue_unref(finished);
}

void husk_acts_read_ahead(HuskActs *const acts[2], GThreadPool *helper)
{
    if (acts[0]->has_ended || acts[1]->has_ended ||
        (acts[0]->stock.length > 0 && acts[1]->stock.length > 0))
        return;
    g_thread_pool_push(helper, acts[1], NULL);
    restock(acts[0]);
    g_async_queue_pop(helper->user_data);
}

/* ---- The window ---- */

HuskAct *husk_acts_peek(HuskActs *acts, int ahead)
{
    if (ahead >= HUSK_LOOKAHEAD)
        return NULL;
    while (acts->count <= ahead) {
        HuskAct *act = acts->stock.length > 0 ? g_queue_pop_head(&acts->stock)
                                              : husk_act_reader_next(acts->reader);

        if (!act)
            return NULL;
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
