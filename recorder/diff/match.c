/* Whether two acts give the same, as far as the traces show. */
#include "recorder/diff/comparison.h"
#include "recorder/read/statistics.h"

#include <math.h>

bool husk_verdict_is_same(HuskVerdict verdict)
{
    return verdict <= HUSK_SAME_SHAPE;
}

HuskTolerance husk_comparison_tolerance(const HuskComparison *comparison,
                                        const HuskElementType *type)
{
    const HuskElementType *narrow = comparison->rounded_as[type->size];

    return husk_tolerance_for(comparison->tolerance,
                              narrow && husk_element_type_is_inexact(type) ? narrow : type);
}

static HuskTolerance tolerance_of(const HuskComparison *comparison, const HuskSample *a,
                                  const HuskSample *b)
{
    return husk_comparison_tolerance(comparison,
                                     a->widened && a->widened == b->widened
                                         ? a->widened
                                         : husk_element_type_find(a->onion->rings->dtype));
}

static bool have_one_shape(const HuskRing *a, const HuskRing *b)
{
    if (a->ndim != b->ndim)
        return false;
    for (int i = 0; i < a->ndim; i++) {
        if (a->axes[i].size != b->axes[i].size && a->axes[i].size != HUSK_UNKNOWN_SIZE &&
            b->axes[i].size != HUSK_UNKNOWN_SIZE)
            return false;
    }
    return true;
}

static HuskVerdict compare_types(const HuskSample *a, const HuskSample *b)
{
    if (!a->onion || !b->onion)
        return HUSK_SAME_SHAPE;
    if (!have_one_shape(a->onion->rings, b->onion->rings))
        return HUSK_OTHER_SHAPE;
    return g_str_equal(a->onion->rings->dtype, b->onion->rings->dtype) ? HUSK_SAME_SHAPE
                                                                       : HUSK_OTHER_DTYPE;
}

static void slim(HuskSample *sample)
{
    if (!husk_sample_is_small(sample))
        g_clear_pointer(&sample->values, husk_values_free);
}

/* Where the bytes are kept, the stored statistics are those of the whole storage. */
static HuskStoredStatistics statistics_of(HuskTrace *trace, HuskSample *sample)
{
    const HuskValues *values = husk_sample_values(sample, trace);
    HuskStatistics own;

    if (!values)
        return sample->onion->has_bytes ? (HuskStoredStatistics){0} : sample->onion->stored;
    husk_values_statistics(values, &own);
    return (HuskStoredStatistics){.known = true,
                                  .has_range = own.finite > 0,
                                  .min = own.min,
                                  .max = own.max,
                                  .nans = own.nans,
                                  .infs = own.positive_infs + own.negative_infs};
}

/* Counts are left out, because a view that repeats its elements may count them once. */
static HuskVerdict compare_statistics(HuskStoredStatistics a, HuskStoredStatistics b,
                                      HuskTolerance tolerance)
{
    if (!a.known || !b.known)
        return HUSK_SAME_SHAPE;
    if (a.has_range != b.has_range || !a.nans != !b.nans || !a.infs != !b.infs)
        return HUSK_OTHER_VALUES;

    bool agree = !a.has_range || (husk_numbers_agree(a.min, b.min, 0, tolerance) &&
                                  husk_numbers_agree(a.max, b.max, 0, tolerance));
    return agree ? HUSK_SAME_STATISTICS : HUSK_OTHER_VALUES;
}

static bool have_other_batches(const HuskOnion *a, const HuskOnion *b)
{
    for (const HuskRing *x = a->rings; x < husk_onion_core(a); x++) {
        for (const HuskRing *y = b->rings; x->batch_dim >= 0 && y < husk_onion_core(b); y++) {
            if (y->batch_dim >= 0 && x->level == y->level &&
                x[1].axes[x->batch_dim].size != y[1].axes[y->batch_dim].size)
                return true;
        }
    }
    return false;
}

static bool are_batched_alike(const HuskOnion *a, const HuskOnion *b)
{
    for (int r = 0; r < a->n_rings && a->n_rings == b->n_rings; r++) {
        if (a->rings[r].batch_dim != b->rings[r].batch_dim)
            return false;
    }
    return a->n_rings == b->n_rings;
}

/* Most small results of two runs are the same view of the same bytes, which is quick to see. */
static bool are_copies(const HuskOnion *a, const HuskOnion *b)
{
    const HuskRing *x = husk_onion_core(a), *y = husk_onion_core(b);

    return a->bytes && b->bytes && a->strides && b->strides && a->offset == b->offset &&
           are_batched_alike(a, b) && have_one_shape(x, y) && g_str_equal(x->dtype, y->dtype) &&
           memcmp(a->strides, b->strides, x->ndim * sizeof *a->strides) == 0 &&
           g_bytes_equal(a->bytes, b->bytes);
}

static bool is_partial(const HuskStretch *stretch)
{
    return stretch->by_lane || stretch->has_lanes;
}

HuskVerdict husk_samples_compare(HuskComparison *comparison, const HuskStretch *stretch,
                                 const int runs[2], HuskSample *a, HuskSample *b)
{
    HuskTrace *traces[] = {comparison->traces[runs[0]], comparison->traces[runs[1]]};
    HuskVerdict verdict = compare_types(a, b);

    if (verdict != HUSK_SAME_SHAPE || !a->onion || !b->onion)
        return verdict;

    if (!is_partial(stretch) && are_copies(a->onion, b->onion))
        return HUSK_SAME_ELEMENTS;
    if (!husk_element_type_find(a->onion->rings->dtype))
        return HUSK_SAME_SHAPE;

    HuskTolerance tolerance = tolerance_of(comparison, a, b);
    if (husk_sample_values(a, traces[0]) && husk_sample_values(b, traces[1])) {
        HuskValues x = *a->values, y = *b->values;

        if (!husk_values_line_up(&x, &y, stretch->by_lane,
                                 stretch->has_lanes ? &stretch->lanes : NULL))
            return HUSK_OTHER_SHAPE;
        return husk_values_agree(&x, &y, tolerance) ? HUSK_SAME_ELEMENTS : HUSK_OTHER_VALUES;
    }
    if (is_partial(stretch))
        return HUSK_SAME_SHAPE;
    if (have_other_batches(a->onion, b->onion))
        return HUSK_OTHER_SHAPE;
    return compare_statistics(statistics_of(traces[0], a), statistics_of(traces[1], b), tolerance);
}

bool husk_acts_have_one_name(const HuskAct *a, const HuskAct *b)
{
    const char *x = a->event.name, *y = b->event.name;

    if (a->kind != b->kind)
        return false;

    /* A private class, such as _LinAlgError, is known to users without its underscore. */
    if (a->kind == HUSK_ACT_ERROR)
        return g_str_equal(x + (*x == '_'), y + (*y == '_'));
    return a->kind == HUSK_ACT_READ || g_str_equal(x, y);
}

HuskVerdict husk_acts_compare(HuskWalk *walk, HuskAct *a, HuskAct *b, int *which)
{
    HuskVerdict worst = HUSK_SAME_ELEMENTS;

    for (int i = 0; i < MIN(a->n_samples, b->n_samples) && husk_verdict_is_same(worst); i++) {
        HuskVerdict verdict = husk_samples_compare(walk->comparison, walk->stretch, (int[]){0, 1},
                                                   &a->samples[i], &b->samples[i]);

        worst = MAX(worst, verdict);
        slim(&a->samples[i]);
        slim(&b->samples[i]);
        if (which)
            *which = i;
    }
    return worst;
}

void husk_acts_note_widening(HuskWalk *walk, HuskAct *a, HuskAct *b)
{
    HuskComparison *comparison = walk->comparison;
    const HuskElementType *narrow = g_steal_pointer(&a->samples->widened);

    if (!narrow || husk_verdict_is_same(husk_acts_compare(walk, a, b, NULL)))
        return;
    comparison->rounded_as[husk_element_type_find(a->samples->onion->rings->dtype)->size] = narrow;
    if (!comparison->counts.widening)
        comparison->counts.widening = a->event.id;
}

static double weight_of(HuskTrace *trace, HuskSample *sample)
{
    if (!sample->has_weight) {
        HuskStatistics statistics = {.rms = NAN};

        if (husk_sample_values(sample, trace))
            husk_values_statistics(sample->values, &statistics);
        sample->weight = statistics.rms;
        sample->has_weight = true;
        slim(sample);
    }
    return sample->weight;
}

/* If each pair of elements agrees then so do the weights, within a few times the tolerance. */
static bool may_agree(HuskWalk *walk, HuskSample *a, HuskSample *b)
{
    if (compare_types(a, b) != HUSK_SAME_SHAPE)
        return false;
    if (is_partial(walk->stretch))
        return true;

    double x = weight_of(walk->comparison->traces[0], a);
    double y = weight_of(walk->comparison->traces[1], b);
    if (!isfinite(x) || !isfinite(y))
        return true;

    HuskTolerance tolerance = tolerance_of(walk->comparison, a, b);
    return husk_numbers_agree(
        x, y, 0, (HuskTolerance){4 * tolerance.relative + 1e-9, 2 * tolerance.absolute});
}

bool husk_acts_match(HuskWalk *walk, HuskAct *a, HuskAct *b)
{
    if (a->kind != b->kind || a->is_fatal != b->is_fatal)
        return false;
    if (a->n_samples == 0)
        return husk_acts_have_one_name(a, b);
    if (!may_agree(walk, a->samples, b->samples))
        return false;

    HuskVerdict verdict = husk_acts_compare(walk, a, b, NULL);
    if (!husk_verdict_is_same(verdict) || husk_acts_have_one_name(a, b))
        return husk_verdict_is_same(verdict);

    /* A copy agrees with whatever gave its input, which says nothing of where the runs are. */
    return verdict != HUSK_SAME_SHAPE &&
           (a->line == b->line || !(husk_event_changes_nothing(walk->comparison, 0, a->event.id) ||
                                    husk_event_changes_nothing(walk->comparison, 1, b->event.id)));
}

bool husk_event_changes_nothing(HuskComparison *comparison, int run, HuskId event)
{
    static const HuskStretch whole = {0};
    HuskTrace *trace = comparison->traces[run];
    HuskId in = husk_event_operand(trace, event, HUSK_ROLE_IN, 0);
    HuskId out = husk_event_operand(trace, event, HUSK_ROLE_OUT, 0);
    g_auto(HuskSample) before = {0};
    g_auto(HuskSample) after = {0};

    if (!in || !out)
        return false;
    husk_sample_init(&before, trace, in);
    husk_sample_init(&after, trace, out);
    return husk_samples_compare(comparison, &whole, (int[]){run, run}, &before, &after) <=
           HUSK_SAME_STATISTICS;
}
