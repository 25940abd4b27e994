/* Walks both runs in step. Where their next acts do not match, it looks for the nearest that do. */
#include "recorder/diff/comparison.h"

#include "recorder/read/scan.h"

#define PAIRS_BETWEEN_REPORTS 4096
#define PATIENCE 8
#define MAX_DEPTH 64

bool husk_walk_is_free(HuskWalk *walk, int run, const HuskLine *line)
{
    const HuskAct *act;

    if (!line->in_source[!run])
        return true;

    /* Two libraries are busy on different lines of one program. */
    if (!walk->comparison->same_library || line == walk->last_lines[!run])
        return false;
    for (int i = 0; (act = husk_acts_peek(walk->acts[!run], i)); i++) {
        if (act->line == line)
            return false;
    }
    return true;
}

/* ---- Finding a pair ---- */

/* One run's acts, as far as a search has come. */
typedef struct {
    HuskAct *acts[HUSK_LOOKAHEAD];
    bool is_free[HUSK_LOOKAHEAD];
    int count;
    bool has_ended;
} Reach;

static void extend(HuskWalk *walk, int run, Reach *reach, const HuskLine *within)
{
    int i = reach->count;
    HuskAct *act = reach->has_ended ? NULL : husk_acts_peek(walk->acts[run], i);

    reach->has_ended = !act || (within && act->line != within);
    if (reach->has_ended)
        return;
    reach->is_free[i] = i > 0 && reach->acts[i - 1]->line == act->line
                            ? reach->is_free[i - 1]
                            : !within && husk_walk_is_free(walk, run, act->line);
    reach->acts[reach->count++] = act;
}

static bool may_pair(const Reach reaches[2], int i, int j)
{
    const HuskAct *a = reaches[0].acts[i], *b = reaches[1].acts[j];
    bool is_edited = husk_line_is_edited(a->line) || husk_line_is_edited(b->line);

    if (a->line == b->line)
        return true;
    return reaches[0].is_free[i] && reaches[1].is_free[j] &&
           (is_edited || a->kind != HUSK_ACT_ERROR);
}

/* Sets @lengths to the number of acts before the nearest pair, or to all that it saw if there is
 * none. It stays on the line @within, unless that is NULL. Two ops of different names may agree
 * by chance, so they give way to two of one name that they would keep apart. */
static bool find_pair(HuskWalk *walk, const HuskLine *within, int lengths[2])
{
    Reach reaches[2];
    int limit = G_MAXINT;
    bool is_found = false;

    for (int run = 0; run < 2; run++) {
        reaches[run].count = 0;
        reaches[run].has_ended = false;
    }
    for (int sum = 0; sum <= limit && (sum == 0 || sum < reaches[0].count + reaches[1].count);
         sum++) {
        extend(walk, 0, &reaches[0], within);
        extend(walk, 1, &reaches[1], within);

        /* Pairs that keep the runs in step come first, or a loop's next round might be taken. */
        for (int turn = 0; turn <= sum; turn++) {
            int i = turn % 2 ? sum / 2 + (turn + 1) / 2 : sum / 2 - turn / 2;

            if (i >= reaches[0].count || sum - i >= reaches[1].count)
                continue;

            HuskAct *a = reaches[0].acts[i], *b = reaches[1].acts[sum - i];

            if (is_found &&
                ((i >= lengths[0] && sum - i >= lengths[1]) || !husk_acts_have_one_name(a, b)))
                continue;
            if (!may_pair(reaches, i, sum - i) || !husk_acts_match(walk, a, b))
                continue;
            lengths[0] = i;
            lengths[1] = sum - i;
            if (husk_acts_have_one_name(a, b))
                return true;
            is_found = true;
            limit = sum + PATIENCE;
        }
    }
    for (int run = 0; run < 2 && !is_found; run++)
        lengths[run] = reaches[run].count;
    return is_found;
}

/* ---- Chunks ---- */

typedef struct {
    HuskEvent event;
    int64_t first, end; /* its lanes */
} Chunk;

static Chunk chunk_of(HuskTrace *trace, const HuskEvent *vmap)
{
    HuskTransformDetails details;

    husk_event_transform(trace, vmap->id, &details);
    return (Chunk){*vmap, details.first_lane, details.first_lane + details.batch_size};
}

/* Moves on to the next chunk of the same vmap, if there is one. */
static bool next_chunk(HuskTrace *trace, Chunk *chunk)
{
    g_auto(HuskRows) scan =
        husk_scan_landmarks(trace, (HuskIdRange){chunk->event.last + 1, G_MAXINT64}, false);
    HuskEvent event;

    if (!husk_scan_next(&scan, &event) || event.kind != HUSK_EVENT_TRANSFORM ||
        event.parent != chunk->event.parent)
        return false;

    Chunk next = chunk_of(trace, &event);
    if (next.first != chunk->end || next.end <= next.first || next.first == 0)
        return false;
    *chunk = next;
    return true;
}

static Chunk last_chunk(HuskTrace *trace, Chunk chunk)
{
    while (next_chunk(trace, &chunk))
        continue;
    return chunk;
}

/* Compares each chunk with those that share its lanes. The earliest line to differ wins. */
static HuskDifference *compare_chunks(HuskWalk *walk, Chunk chunks[2])
{
    HuskStretch stretch = *walk->stretch;
    HuskDifference *first = NULL;
    int64_t earliest = G_MAXINT64;

    stretch.by_lane = true;
    stretch.depth++;
    for (bool goes_on = true; goes_on;) {
        int64_t end = MIN(chunks[0].end, chunks[1].end), position;

        for (int run = 0; run < 2; run++)
            stretch.ranges[run] = (HuskIdRange){chunks[run].event.id + 1, chunks[run].event.last};

        HuskDifference *found = husk_align(walk->comparison, &stretch, &position);
        if (found && position < earliest) {
            husk_difference_free(first);
            first = g_steal_pointer(&found);
            earliest = position;
        }
        husk_difference_free(found);
        for (int run = 0; run < 2; run++) {
            if (chunks[run].end == end && !next_chunk(walk->comparison->traces[run], &chunks[run]))
                goes_on = false;
        }
    }
    return first;
}

/* Returns whether two vmaps cut one batch differently.
 * It has then gone past all of their chunks. */
static bool pass_chunks(HuskWalk *walk, HuskAct *const vmaps[2], HuskDifference **found)
{
    Chunk chunks[2], lasts[2];

    for (int run = 0; run < 2; run++)
        chunks[run] = chunk_of(walk->comparison->traces[run], &vmaps[run]->event);
    if (chunks[0].end - chunks[0].first == chunks[1].end - chunks[1].first ||
        chunks[0].first != chunks[1].first || walk->stretch->depth >= MAX_DEPTH)
        return false;
    for (int run = 0; run < 2; run++)
        lasts[run] = last_chunk(walk->comparison->traces[run], chunks[run]);
    if (lasts[0].end != lasts[1].end)
        return false;

    HuskId starts[] = {vmaps[0]->event.id, vmaps[1]->event.id};
    *found = compare_chunks(walk, chunks);
    for (int run = 0; run < 2; run++)
        husk_acts_skip(walk->acts[run], (HuskIdRange){starts[run], lasts[run].event.last});
    return true;
}

/* ---- The walk ---- */

static bool have_other_arguments(HuskWalk *walk, const HuskAct *a, const HuskAct *b)
{
    if (!walk->comparison->same_library || a->kind != HUSK_ACT_CALL || a->event.traced ||
        (!a->event.arguments && !b->event.arguments))
        return false;

    g_autofree char *x = husk_event_arguments_json(walk->comparison->traces[0], &a->event);
    g_autofree char *y = husk_event_arguments_json(walk->comparison->traces[1], &b->event);
    return g_strcmp0(x, y) != 0;
}

static void report_progress(HuskWalk *walk)
{
    HuskComparison *comparison = walk->comparison;
    int64_t done = comparison->n_done + walk->last_events[0] - walk->stretch->ranges[0].first;

    if (walk->stretch->depth == 0)
        husk_trace_report_progress(comparison->traces[0], "Comparing",
                                   (double)done / (double)MAX(comparison->n_events, 1));
}

/* Moves past the next act of each run, which match. */
static HuskDifference *take_pair(HuskWalk *walk, HuskAct *const pair[2], HuskVerdict verdict)
{
    HuskDiffCounts *counts = &walk->comparison->counts;
    HuskDifference *found = NULL;

    for (int run = 0; run < 2; run++) {
        walk->last_lines[run] = pair[run]->line;
        walk->last_events[run] = pair[run]->event.id;
    }
    if (pair[0]->kind == HUSK_ACT_VMAP && pass_chunks(walk, pair, &found))
        return found;
    if (verdict == HUSK_SAME_SHAPE && have_other_arguments(walk, pair[0], pair[1]))
        return husk_difference_new(HUSK_DIFFERENT_ARGUMENTS, 0, walk->last_events);
    if (pair[0]->n_samples > 0) {
        husk_acts_note_widening(walk, pair[0], pair[1]);
        counts->agreeing++;
        counts->by_statistics += verdict == HUSK_SAME_STATISTICS;
        counts->by_shape += verdict == HUSK_SAME_SHAPE;
        if (counts->agreeing % PAIRS_BETWEEN_REPORTS == 0)
            report_progress(walk);
    }
    husk_strays_note_pair(walk, pair[0]);
    for (int run = 0; run < 2; run++)
        husk_act_free(husk_acts_take(walk->acts[run]));
    return NULL;
}

/* Where no pair is in sight, one run may be in a long detour, and the other has to wait for it. */
static void choose_detour(HuskWalk *walk, int lengths[2])
{
    bool is_full[] = {lengths[0] == HUSK_LOOKAHEAD, lengths[1] == HUSK_LOOKAHEAD};

    for (int run = 0; run < 2; run++) {
        const HuskAct *head = husk_acts_peek(walk->acts[run], 0);
        const HuskAct *other = husk_acts_peek(walk->acts[!run], 0);

        if (is_full[run] && other && husk_line_is_edited(head->line) &&
            !husk_line_is_edited(other->line))
            lengths[!run] = 0;
    }
}

static HuskDifference *take_next(HuskWalk *walk, HuskAct *pair[2])
{
    bool is_twin = pair[0] && pair[1] && pair[0]->line == pair[1]->line &&
                   pair[0]->is_fatal == pair[1]->is_fatal &&
                   husk_acts_have_one_name(pair[0], pair[1]);
    int lengths[2];

    if (is_twin) {
        HuskVerdict verdict = husk_acts_compare(walk, pair[0], pair[1], NULL);

        if (verdict == HUSK_OTHER_VALUES &&
            husk_act_find_widening(pair[0], walk->comparison->traces[0]) &&
            husk_act_find_widening(pair[1], walk->comparison->traces[1]))
            verdict = husk_acts_compare(walk, pair[0], pair[1], NULL);
        if (husk_verdict_is_same(verdict))
            return take_pair(walk, pair, verdict);
        if (walk->comparison->same_library && !husk_lines_are_numbers(walk->comparison->lines))
            return husk_gap_judge(walk, (int[]){1, 1}, false);
    }

    /* From two libraries, twins that differ are let off only by a pair on their own line. */
    bool is_closed = find_pair(walk, is_twin ? pair[0]->line : NULL, lengths);
    if (!is_closed)
        choose_detour(walk, lengths);

    HuskDifference *found = husk_gap_judge(walk, lengths, is_closed);
    if (found || !is_closed)
        return found;
    for (int run = 0; run < 2; run++)
        pair[run] = husk_acts_peek(walk->acts[run], 0);
    return take_pair(walk, pair, husk_acts_compare(walk, pair[0], pair[1], NULL));
}

HuskDifference *husk_align(HuskComparison *comparison, const HuskStretch *stretch,
                           int64_t *position)
{
    HuskWalk walk = {.comparison = comparison, .stretch = stretch};
    HuskTrace *const *traces = comparison->traces;
    int64_t start = comparison->counts.agreeing;
    HuskDifference *found = NULL;

    if (position)
        *position = 0;
    if (stretch->depth > MAX_DEPTH)
        return NULL;
    for (int run = 0; run < 2; run++)
        walk.acts[run] = husk_acts_new(traces[run], comparison->lines, stretch, run);
    while (!found && husk_trace_is_sound(traces[0]) && husk_trace_is_sound(traces[1])) {
        if (comparison->helper && stretch->depth == 0)
            husk_acts_read_ahead(walk.acts, comparison->helper);

        HuskAct *pair[] = {husk_acts_peek(walk.acts[0], 0), husk_acts_peek(walk.acts[1], 0)};

        if (!pair[0] && !pair[1])
            break;
        found = take_next(&walk, pair);
    }
    husk_strays_flush(&walk);
    for (int run = 0; run < 2; run++)
        husk_acts_free(walk.acts[run]);
    if (position)
        *position = comparison->counts.agreeing - start;
    if (!found)
        return walk.spare;
    husk_difference_free(walk.spare);
    return found;
}
