#include "recorder/diff/window.h"

struct HuskActs {
    HuskLines *lines;
    int run;
    HuskActReader *reader;
    HuskAct *ring[HUSK_LOOKAHEAD];
    int first, count;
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
    husk_act_reader_free(acts->reader);
    g_free(acts);
}

HuskAct *husk_acts_peek(HuskActs *acts, int ahead)
{
    if (ahead >= HUSK_LOOKAHEAD)
        return NULL;
    while (acts->count <= ahead) {
        HuskAct *act = husk_act_reader_next(acts->reader);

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
