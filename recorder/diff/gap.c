/*
 * What lies between two pairs. It may be the same thing done another way, something that only one
 * run does, or the difference.
 */
#include "recorder/diff/comparison.h"

typedef struct {
    HuskAct **acts;
    int count;
} Span;

/* The acts at the start of @span that are on one line. */
static Span first_statement(Span span)
{
    int count = 1;

    while (count < span.count && span.acts[count]->line == span.acts[0]->line)
        count++;
    return (Span){span.acts, count};
}

static Span after(Span span, Span part)
{
    HuskAct **rest = part.acts + part.count;

    return (Span){rest, (int)(span.acts + span.count - rest)};
}

static HuskAct *last_of(Span span)
{
    return span.acts[span.count - 1];
}

static bool feeds(HuskWalk *walk, int run, const HuskAct *act, const HuskAct *next)
{
    g_autoptr(GArray) operands = husk_event_operands(walk->comparison->traces[run], next->event.id);

    if (act->kind != HUSK_ACT_CALL || next->kind != HUSK_ACT_CALL)
        return false;
    for (guint i = 0; i < operands->len; i++) {
        if (g_array_index(operands, HuskOperand, i).tensor == act->samples[0].tensor)
            return true;
    }
    return false;
}

/* Whether both sides lead to the pair @ends by different routes, as x * 6 and x * 2 * 3 do. To put
 * one op for another is not that, even if what follows hides it. */
static bool is_another_route(HuskWalk *walk, const Span sides[2], HuskAct *const ends[2])
{
    if (!ends[0] || !sides[0].count || !sides[1].count ||
        walk->stretch->quantity == HUSK_QUANTITY_GRADIENT)
        return false;
    if ((walk->comparison->same_library || ends[0]->line != ends[1]->line) &&
        sides[0].count == sides[1].count && husk_acts_have_one_name(ends[0], ends[1]))
        return false;
    return feeds(walk, 0, last_of(sides[0]), ends[0]) && feeds(walk, 1, last_of(sides[1]), ends[1]);
}

static int likeness(HuskWalk *walk, Span a, Span b)
{
    const HuskAct *x = last_of(a), *y = last_of(b);

    if (x->line == y->line)
        return G_MAXINT;
    if (!husk_walk_is_free(walk, 0, x->line) || !husk_walk_is_free(walk, 1, y->line))
        return 0;

    const char *targets[] = {x->event.frame ? x->event.frame->target : NULL,
                             y->event.frame ? y->event.frame->target : NULL};
    return 1 + 2 * (g_strcmp0(targets[0], targets[1]) == 0) + husk_acts_have_one_name(x, y) +
           husk_acts_have_one_name(a.acts[0], b.acts[0]);
}

/* The statement in @others that is most like @statement of @run. Its count is 0 if none is. */
static Span find_counterpart(HuskWalk *walk, int run, Span statement, Span others)
{
    Span best = {others.acts, 0};
    int most = 0;

    while (others.count > 0) {
        Span other = first_statement(others);
        int score = run ? likeness(walk, other, statement) : likeness(walk, statement, other);

        if (score > most) {
            most = score;
            best = other;
        }
        others = after(others, other);
    }
    return best;
}

/* Chooses an act from each of two statements, where they begin to be about the same thing. */
static void choose_pair(Span a, Span b, HuskAct *pair[2])
{
    int same_end = 0;

    while (same_end < MIN(a.count, b.count) &&
           husk_acts_have_one_name(a.acts[a.count - 1 - same_end], b.acts[b.count - 1 - same_end]))
        same_end++;
    if (a.count == b.count || husk_acts_have_one_name(a.acts[0], b.acts[0])) {
        pair[0] = a.acts[0];
        pair[1] = b.acts[0];
        return;
    }
    same_end = MIN(same_end, MIN(a.count, b.count) - 1);
    pair[0] = a.acts[a.count - 1 - same_end];
    pair[1] = b.acts[b.count - 1 - same_end];
}

static bool is_a_difference(HuskWalk *walk, HuskAct *a, HuskAct *b)
{
    if (a->kind != b->kind || a->n_samples == 0)
        return false;

    HuskVerdict verdict = husk_acts_compare(walk, a, b, NULL);
    if (husk_acts_have_one_name(a, b))
        return !husk_verdict_is_same(verdict);

    /* Two libraries name and split the ops of one line as they please. */
    if (!walk->comparison->same_library && a->line == b->line)
        return verdict == HUSK_OTHER_VALUES;
    return verdict >= HUSK_SAME_SHAPE;
}

static bool have_same_ops(Span a, Span b)
{
    for (int i = 0; i < a.count && a.count == b.count; i++) {
        if (!husk_acts_have_one_name(a.acts[i], b.acts[i]))
            return false;
    }
    return a.count == b.count;
}

/* Returns whether there is a @pair that differs. On another route, only the same ops can. */
static bool find_difference(HuskWalk *walk, Span a, Span b, bool is_rerouted, HuskAct *pair[2])
{
    while (a.count > 0 && b.count > 0) {
        Span statement = first_statement(a);
        Span other = find_counterpart(walk, 0, statement, b);
        bool is_mutual = other.count > 0 && find_counterpart(walk, 1, other, a).acts == a.acts;

        a = after(a, statement);
        if (!is_mutual || (is_rerouted && !have_same_ops(statement, other)))
            continue;
        choose_pair(statement, other, pair);
        if (is_a_difference(walk, pair[0], pair[1]))
            return true;
        b = after(b, other);
    }
    return false;
}

/* The event where @run stands: at @line if it gets there in @span, or else where it goes on. */
static HuskId standing(HuskWalk *walk, int run, Span span, const HuskLine *line)
{
    const HuskAct *next = husk_acts_peek(walk->acts[run], 0);

    for (int i = 0; i < span.count; i++) {
        if (span.acts[i]->line == line)
            return span.acts[i]->event.id;
    }
    return next ? next->event.id : walk->last_events[run];
}

/* A caught error counts only if the other run carries out the op, since a recorder need not
 * see it. */
static bool is_lone_error(HuskWalk *walk, int run, const HuskAct *act, Span others)
{
    HuskEvent op;

    if (act->kind != HUSK_ACT_ERROR || act->is_matched || act->is_fatal)
        return act->is_fatal && !act->is_matched;
    if (!husk_event_get(walk->comparison->traces[run], act->event.parent, &op))
        return false;
    for (int i = 0; i < others.count; i++) {
        const HuskAct *other = others.acts[i];

        if ((other->line == act->line || husk_line_is_edited(other->line)) &&
            g_str_equal(other->event.name, op.name))
            return true;
    }
    return false;
}

static HuskDifference *find_error(HuskWalk *walk, const int lengths[2], const Span sides[2])
{
    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < lengths[run]; i++) {
            const HuskAct *act = husk_acts_peek(walk->acts[run], i);
            HuskId events[2];

            if (!is_lone_error(walk, run, act, sides[!run]))
                continue;
            events[run] = act->event.id;
            events[!run] = standing(walk, !run, sides[!run], act->line);
            return husk_difference_new(HUSK_DIFFERENT_ERROR, run, events);
        }
    }
    return NULL;
}

static HuskDifference *find_cut(HuskWalk *walk)
{
    for (int run = 0; run < 2; run++) {
        const HuskAct *next = husk_acts_peek(walk->acts[run], 0);
        HuskId events[2];

        if (!next || husk_acts_peek(walk->acts[!run], 0) ||
            husk_trace_is_complete(walk->comparison->traces[!run]))
            continue;
        events[run] = next->event.id;
        events[!run] = walk->last_events[!run];
        return husk_difference_new(HUSK_DIFFERENT_CUT_SHORT, run, events);
    }
    return NULL;
}

/* Makes strays of the next @length acts of @run, or of those before @stop. */
static void take_strays(HuskWalk *walk, int run, int length, const HuskAct *stop, bool is_last)
{
    for (int i = 0; i < length && husk_acts_peek(walk->acts[run], 0) != stop; i++)
        husk_strays_add(walk, run, husk_acts_take(walk->acts[run]), is_last);
}

HuskDifference *husk_gap_judge(HuskWalk *walk, const int lengths[2], bool is_closed)
{
    HuskAct *lists[2][HUSK_LOOKAHEAD];
    Span sides[] = {{lists[0], 0}, {lists[1], 0}};
    HuskAct *ends[2] = {0}, *pair[2] = {0};
    HuskDifference *found = is_closed ? NULL : find_cut(walk);
    bool is_last[2];

    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < lengths[run]; i++) {
            HuskAct *act = husk_acts_peek(walk->acts[run], i);

            husk_strays_seek(walk, run, act);
            if (!act->is_matched && act->n_samples > 0)
                sides[run].acts[sides[run].count++] = act;
        }
        ends[run] = is_closed ? husk_acts_peek(walk->acts[run], lengths[run]) : NULL;
        is_last[run] =
            !husk_acts_peek(walk->acts[!run], lengths[!run]) && lengths[!run] < HUSK_LOOKAHEAD;
    }

    bool differs =
        find_difference(walk, sides[0], sides[1], is_another_route(walk, sides, ends), pair);
    if (!found && !differs)
        found = find_error(walk, lengths, sides);
    for (int run = 0; run < 2 && !found; run++)
        take_strays(walk, run, lengths[run], differs ? pair[run] : NULL, is_last[run]);
    return differs ? husk_blame(walk, pair[0], pair[1]) : found;
}
