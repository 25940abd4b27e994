/* Acts that only one run has. Most are harmless: a copy, a step of a decomposition, a print. */
#include "recorder/diff/comparison.h"

#define MAX_STRAYS 65536

static void *key_of(const HuskAct *act)
{
    return GSIZE_TO_POINTER((uintptr_t)act->line * 31 + g_str_hash(act->event.name));
}

void husk_strays_note_pair(HuskWalk *walk, const HuskAct *act)
{
    g_hash_table_add(walk->comparison->shared, key_of(act));
}

void husk_strays_seek(HuskWalk *walk, int run, HuskAct *act)
{
    for (GList *link = walk->waiting[!run].head; link && !act->is_matched; link = link->next) {
        HuskAct *other = link->data;
        bool may_pair = other->line == act->line ||
                        (husk_line_is_edited(other->line) && husk_line_is_edited(act->line));

        if (!other->is_matched && may_pair &&
            husk_acts_match(walk, run ? other : act, run ? act : other))
            act->is_matched = other->is_matched = true;
    }
}

/* Whether the program keeps what @act gives, or merely does again what both runs did. */
static bool has_substance(HuskWalk *walk, const HuskAct *act)
{
    const HuskFrame *frame = act->event.frame;

    if (act->kind != HUSK_ACT_CALL || act->event.traced || act->event.kind == HUSK_EVENT_BACKWARD)
        return false;
    return (frame && frame->target) || g_str_has_suffix(act->event.name, "_") ||
           g_hash_table_contains(walk->comparison->shared, key_of(act));
}

/* While both runs go on, an added line shows by its effect or not at all. */
static bool may_count(HuskWalk *walk, int run, const HuskAct *act, bool is_last)
{
    if (walk->stretch->quantity != HUSK_QUANTITY_VALUE || !has_substance(walk, act))
        return false;
    if (!walk->comparison->same_library)
        return is_last && act->line != walk->last_lines[run];
    return is_last || !husk_line_is_edited(act->line);
}

static void give_up(HuskWalk *walk, int run, HuskAct *act)
{
    HuskComparison *comparison = walk->comparison;

    if (!act->is_matched && act->kind == HUSK_ACT_CALL)
        comparison->counts.unmatched[run]++;
    if (!act->is_matched && act->may_count && !walk->spare &&
        !husk_event_changes_nothing(comparison, run, act->event.id)) {
        HuskId events[2];

        events[run] = act->event.id;
        events[!run] = act->other_event;
        walk->spare = husk_difference_new(HUSK_DIFFERENT_EXTRA, run, events);
    }
    husk_act_free(act);
}

void husk_strays_add(HuskWalk *walk, int run, HuskAct *act, bool is_last)
{
    GArray *strays = walk->comparison->strays[run];

    if (act->is_matched) {
        husk_act_free(act);
        return;
    }
    if (strays->len == MAX_STRAYS)
        g_array_remove_range(strays, 0, MAX_STRAYS / 2);
    g_array_append_val(strays, act->event.id);
    act->may_count = may_count(walk, run, act, is_last);
    act->other_event = walk->last_events[!run];
    g_queue_push_tail(&walk->waiting[run], act);
    if (walk->waiting[run].length > HUSK_WAITING_ACTS)
        give_up(walk, run, g_queue_pop_head(&walk->waiting[run]));
}

void husk_strays_flush(HuskWalk *walk)
{
    for (int run = 0; run < 2; run++) {
        while (walk->waiting[run].length > 0)
            give_up(walk, run, g_queue_pop_head(&walk->waiting[run]));
    }
}

bool husk_strays_contain(const HuskComparison *comparison, int run, HuskId event)
{
    const GArray *strays = comparison->strays[run];

    for (guint i = strays->len; i-- > 0;) {
        if (g_array_index(strays, HuskId, i) == event)
            return true;
    }
    return false;
}
