#include "recorder/read/statistics.h"

#include <math.h>

static bool find_range(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                       void *data)
{
    HuskStatistics *statistics = data;

    for (int64_t i = 0; i < length; i++) {
        double x = values->type->real(values->data, offset + i * stride);

        if (isfinite(x)) {
            statistics->finite++;
            statistics->min = MIN(statistics->min, x);
            statistics->max = MAX(statistics->max, x);
        } else if (isnan(x)) {
            statistics->nans++;
        } else if (x > 0) {
            statistics->positive_infs++;
        } else {
            statistics->negative_infs++;
        }
    }
    return true;
}

/* Sums over x * scale - centre. The scale keeps squares of huge numbers finite, and the centre
 * keeps a large mean from swallowing a small spread. */
typedef struct {
    double scale;
    double centre;
    double sum;
    double squares;
} Moments;

static bool add_moments(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                        void *data)
{
    Moments *moments = data;

    for (int64_t i = 0; i < length; i++) {
        double x = values->type->real(values->data, offset + i * stride);

        if (isfinite(x)) {
            double deviation = x * moments->scale - moments->centre;
            moments->sum += deviation;
            moments->squares += deviation * deviation;
        }
    }
    return true;
}

void husk_values_statistics(const HuskValues *values, HuskStatistics *statistics)
{
    *statistics = (HuskStatistics){.min = INFINITY, .max = -INFINITY};
    husk_values_foreach(values, find_range, statistics);
    if (statistics->finite == 0) {
        statistics->min = statistics->max = NAN;
        statistics->mean = statistics->std = statistics->rms = NAN;
        return;
    }

    int exponent = 0;
    frexp(MAX(fabs(statistics->min), fabs(statistics->max)), &exponent);
    double scale = ldexp(1, -CLAMP(exponent, -1000, 1000));
    double count = (double)statistics->finite;

    Moments about_zero = {.scale = scale};
    husk_values_foreach(values, add_moments, &about_zero);
    Moments about_mean = {.scale = scale, .centre = about_zero.sum / count};
    husk_values_foreach(values, add_moments, &about_mean);

    statistics->mean = about_mean.centre / scale;
    statistics->std = sqrt(about_mean.squares / count) / scale;
    statistics->rms = sqrt(about_zero.squares / count) / scale;
}

typedef struct {
    double min;
    double max;
    int64_t *bins;
    int n_bins;
} Histogram;

static bool add_to_bins(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                        void *data)
{
    const Histogram *histogram = data;
    /* Halves, because the whole width of a range can overflow. */
    double half_width = histogram->max / 2 - histogram->min / 2;

    for (int64_t i = 0; i < length; i++) {
        double x = values->type->real(values->data, offset + i * stride);

        if (x >= histogram->min && x <= histogram->max) {
            double fraction = half_width > 0 ? (x / 2 - histogram->min / 2) / half_width : 0.5;
            histogram->bins[MIN((int)(fraction * histogram->n_bins), histogram->n_bins - 1)]++;
        }
    }
    return true;
}

void husk_values_histogram(const HuskValues *values, double min, double max, int64_t *bins,
                           int n_bins)
{
    memset(bins, 0, n_bins * sizeof *bins);
    if (n_bins > 0 && isfinite(min) && isfinite(max))
        husk_values_foreach(values, add_to_bins, &(Histogram){min, max, bins, n_bins});
}

static HuskNonFinite classify(double x)
{
    if (isfinite(x))
        return 0;
    return isnan(x) ? HUSK_HOLDS_NAN : HUSK_HOLDS_INF;
}

static bool note_non_finite(const HuskValues *values, int64_t offset, int64_t stride,
                            int64_t length, void *data)
{
    guint8 *mask = data;

    for (int64_t i = 0; i < length; i++)
        *mask |= classify(values->type->real(values->data, offset + i * stride));
    return true;
}

GByteArray *husk_values_non_finite(const HuskValues *values, int axis)
{
    GByteArray *masks = g_byte_array_new();
    HuskValues slice = *values;
    guint8 mask = 0;

    /* Along an expanded axis, one index is like any other. */
    slice.count = values->count > 0;
    for (int i = 0; i < values->ndim; i++) {
        slice.shape[i] = i == axis || values->strides[i] == 0 ? 1 : values->shape[i];
        slice.count *= slice.shape[i];
    }
    for (int64_t i = 0; i < MIN(values->shape[axis], G_MAXINT); i++) {
        if (slice.count > 0 && (i == 0 || values->strides[axis] > 0)) {
            slice.data =
                (const char *)values->data + i * values->strides[axis] * values->type->size;
            mask = 0;
            husk_values_foreach(&slice, note_non_finite, &mask);
        }
        g_byte_array_append(masks, &mask, 1);
    }
    return masks;
}

typedef struct {
    HuskNonFinite kinds;
    int64_t skipped;
} Search;

static bool skip_others(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                        void *data)
{
    Search *search = data;

    for (int64_t i = 0; i < length; i++, search->skipped++) {
        if (classify(values->type->real(values->data, offset + i * stride)) & search->kinds)
            return false;
    }
    return true;
}

bool husk_values_find(const HuskValues *values, HuskNonFinite kinds, int64_t *index)
{
    Search search = {.kinds = kinds};

    if (husk_values_foreach(values, skip_others, &search))
        return false;
    for (int axis = values->ndim - 1; axis >= 0; axis--) {
        index[axis] = search.skipped % values->shape[axis];
        search.skipped /= values->shape[axis];
    }
    return true;
}

static bool shows_whole_storage(const HuskOnion *onion)
{
    const HuskRing *core = husk_onion_core(onion);
    int64_t size = (int64_t)husk_element_type_find(core->dtype)->size;

    for (int axis = 0; axis < core->ndim; axis++)
        size *= onion->strides && onion->strides[axis] ? core->axes[axis].size
                                                       : MIN(core->axes[axis].size, 1);
    return size == onion->n_bytes;
}

HuskNonFinite husk_onion_non_finite(HuskTrace *trace, const HuskOnion *onion)
{
    guint8 mask = (onion->stored.nans > 0 ? HUSK_HOLDS_NAN : 0) |
                  (onion->stored.infs > 0 ? HUSK_HOLDS_INF : 0);

    if (!mask || husk_values_why_absent(trace, onion) || shows_whole_storage(onion))
        return mask;

    g_autoptr(HuskValues) values = husk_values_read(trace, onion, onion->n_rings - 1, NULL, NULL);
    mask = 0;
    if (values)
        husk_values_foreach(values, note_non_finite, &mask);
    return mask;
}
