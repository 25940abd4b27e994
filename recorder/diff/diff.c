#include "recorder/diff/comparison.h"
#include "recorder/read/patience.h"

/* Smaller traces take a fraction of a second, and one thread keeps the time limit simple. */
#define BYTES_WORTH_A_HELPER (16 << 20)

HuskDifference *husk_difference_new(HuskDifferenceKind kind, int culprit, const HuskId events[2])
{
    HuskDifference *difference = g_new(HuskDifference, 1);

    *difference = (HuskDifference){
        .kind = kind,
        .culprit = culprit,
        .events = {events[0], events[1]},
        .seen_at = {events[0], events[1]},
        .lane = g_array_new(FALSE, FALSE, sizeof(int64_t)),
    };
    husk_lanes_init(&difference->only, HUSK_ALL_LANES);
    return difference;
}

void husk_difference_free(HuskDifference *difference)
{
    if (difference)
        g_array_unref(difference->lane);
    g_free(difference);
}

bool husk_difference_read(HuskTrace *const traces[2], const HuskDifference *difference,
                          HuskValues *values[2])
{
    for (int run = 0; run < 2; run++) {
        g_autoptr(HuskOnion) onion = husk_onion_read(traces[run], difference->tensors[run], NULL);

        values[run] = onion ? husk_values_read(traces[run], onion, 0, NULL, NULL) : NULL;
    }
    if (values[0] && values[1] &&
        husk_values_line_up(values[0], values[1], difference->by_lane, &difference->only))
        return true;
    for (int run = 0; run < 2; run++)
        g_clear_pointer(&values[run], husk_values_free);
    return false;
}

/* A level that does not batch the tensor differs in every lane, and so in its first. */
static void name_lane(HuskTrace *trace, HuskDifference *difference, const HuskValues *values)
{
    g_autoptr(GArray) levels = husk_lane_levels_at(trace, difference->seen_at[0]);
    bool is_batched = false;

    for (guint i = 0; i < levels->len; i++) {
        const HuskLaneLevel *level = &g_array_index(levels, HuskLaneLevel, i);
        int64_t index = level->first;

        for (int axis = 0; axis < values->ndim; axis++) {
            if (values->level[axis] == level->level) {
                index = values->first_lane[axis] + difference->distance.index[axis];
                is_batched = true;
            }
        }
        g_array_append_val(difference->lane, index);
    }
    if (!is_batched)
        g_array_set_size(difference->lane, 0);
}

void husk_difference_measure(HuskComparison *comparison, HuskDifference *difference)
{
    HuskValues *values[2];

    if (!husk_difference_read(comparison->traces, difference, values))
        return;
    difference->tolerance = husk_comparison_tolerance(comparison, values[0]->type);
    husk_values_measure(values[0], values[1], difference->tolerance, &difference->distance);
    if (difference->distance.differing > 0)
        name_lane(comparison->traces[0], difference, values[0]);
    husk_values_free(values[0]);
    husk_values_free(values[1]);
}

static bool say_the_same(HuskTrace *const traces[2], const char *key)
{
    return g_strcmp0(husk_trace_meta(traces[0], key), husk_trace_meta(traces[1], key)) == 0;
}

static HuskIdRange range_of(const GArray *threads, guint thread)
{
    return thread < threads->len ? g_array_index(threads, HuskIdRange, thread)
                                 : (HuskIdRange){1, 0};
}

static HuskDifference *compare_threads(HuskComparison *comparison)
{
    g_autoptr(GArray) a = husk_trace_threads(comparison->traces[0]);
    g_autoptr(GArray) b = husk_trace_threads(comparison->traces[1]);
    HuskDifference *found = NULL;

    for (guint i = 0; i < a->len; i++)
        comparison->n_events += range_of(a, i).last - range_of(a, i).first + 1;
    for (guint i = 0; i < MAX(a->len, b->len) && !found; i++) {
        HuskStretch stretch = {.ranges = {range_of(a, i), range_of(b, i)}};

        found = husk_align(comparison, &stretch, NULL);
        comparison->n_done += stretch.ranges[0].last - stretch.ranges[0].first + 1;
    }
    return found;
}

static bool are_worth_a_helper(HuskTrace *const traces[2])
{
    return traces[0] != traces[1] &&
           MIN(husk_trace_size(traces[0]), husk_trace_size(traces[1])) >= BYTES_WORTH_A_HELPER;
}

HuskDiff *husk_diff_find(HuskTrace *const traces[2], HuskTolerance tolerance, GError **error)
{
    g_autoptr(HuskDiff) diff = g_new0(HuskDiff, 1);
    HuskComparison comparison = {
        .traces = {traces[0], traces[1]},
        .lines = husk_lines_new(traces),
        .tolerance = tolerance,
        .same_library = say_the_same(traces, "recorder") && say_the_same(traces, "pytorch"),
        .shared = g_hash_table_new(NULL, NULL),
        .helper = are_worth_a_helper(traces) ? husk_acts_helper_new() : NULL,
    };

    for (int run = 0; run < 2; run++) {
        comparison.strays[run] = g_array_new(FALSE, FALSE, sizeof(HuskId));
        husk_patience_extend(traces[run]);
        husk_trace_begin_reads(traces[run]);
    }
    diff->first = compare_threads(&comparison);
    diff->counts = comparison.counts;
    for (int run = 0; run < 2; run++) {
        husk_trace_end_reads(traces[run]);
        g_array_unref(comparison.strays[run]);
    }
    g_clear_pointer(&comparison.helper, husk_acts_helper_free);
    g_hash_table_unref(comparison.shared);
    husk_lines_free(comparison.lines);
    if (!husk_trace_check(traces[0], error) || !husk_trace_check(traces[1], error))
        return NULL;
    return g_steal_pointer(&diff);
}

void husk_diff_free(HuskDiff *diff)
{
    if (diff)
        husk_difference_free(diff->first);
    g_free(diff);
}
