#include "recorder/findings/non-finite/suspicion.h"

#include <math.h>

enum {
    N_KINDS = 3,
    SAMPLES_PER_KIND = 8,
    BEST_SUSPICION = 4,
};

int husk_non_finite_kind(double value)
{
    return isnan(value) ? 0 : value > 0 ? 1 : 2;
}

int husk_element_suspicion(double value, HuskElement effect, bool exact)
{
    if (isfinite(value))
        return 0;
    if (isnan(value))
        return isnan(effect.value) ? BEST_SUSPICION : 0;
    if (value == effect.value || (isinf(effect.value) && effect.index < 0))
        return BEST_SUSPICION;

    /* Masks are made of -inf, so it is the last to be suspected. */
    return exact ? 0 : value > 0 ? 2 : 1;
}

typedef struct {
    HuskElement effect;
    bool exact;
    int64_t seen;
    int suspicion;
    int64_t position;
    double value;
} Search;

static bool search_run(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                       void *data)
{
    Search *search = data;

    for (int64_t i = 0; i < length && search->suspicion < BEST_SUSPICION; i++) {
        double value = values->type->real(values->data, offset + i * stride);
        int suspicion = husk_element_suspicion(value, search->effect, search->exact);

        if (suspicion > search->suspicion) {
            search->suspicion = suspicion;
            search->position = search->seen + i;
            search->value = value;
        }
    }
    search->seen += length;
    return search->suspicion < BEST_SUSPICION;
}

HuskElement husk_element_suspect(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot,
                                 HuskElement effect, bool exact)
{
    bool by_nan = isnan(effect.value) && onion->stored.nans > 0;
    bool by_inf = !(exact && isnan(effect.value)) && onion->stored.infs > 0;
    Search search = {.effect = effect, .exact = exact};
    g_auto(HuskPatch) part = {0};

    if (!by_nan && !by_inf)
        return (HuskElement){0};
    husk_patch_read(trace, onion, spot, &part);
    if (!part.values) {
        double inf = isinf(effect.value) ? effect.value : INFINITY;

        return (HuskElement){part.tensor, HUSK_ANYWHERE, by_nan ? NAN : inf};
    }
    husk_values_foreach(part.values, search_run, &search);
    return search.suspicion ? husk_patch_element(&part, search.position, search.value)
                            : (HuskElement){0};
}

typedef struct {
    const HuskPatch *part;
    GArray *elements;
    int64_t seen;
    int64_t spacing;
    int64_t wait[N_KINDS]; /* how many of each kind to pass over before the next is taken */
} Sample;

static bool sample_run(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                       void *data)
{
    Sample *sample = data;

    for (int64_t i = 0; i < length; i++) {
        double value = values->type->real(values->data, offset + i * stride);

        if (!isfinite(value) && sample->wait[husk_non_finite_kind(value)]-- == 0) {
            HuskElement element = husk_patch_element(sample->part, sample->seen + i, value);

            g_array_append_val(sample->elements, element);
            sample->wait[husk_non_finite_kind(value)] = sample->spacing;
        }
    }
    sample->seen += length;
    return sample->elements->len < N_KINDS * SAMPLES_PER_KIND;
}

/* Reorders the axes of @part, which is all of @onion, so that the lanes come first. */
static void put_lanes_first(HuskTrace *trace, const HuskOnion *onion, HuskPatch *part)
{
    const HuskRing *core = husk_onion_core(onion);
    int64_t steps[HUSK_TRACE_MAX_DIMS], step = 1;
    int n = 0;

    for (int i = core->ndim - 1; i >= 0; step *= core->axes[i--].size)
        steps[i] = step;
    for (int r = onion->n_rings - 2; r >= 0; r--) {
        if (onion->rings[r].batch_dim >= 0)
            part->steps[n++] = steps[onion->rings[r + 1].axes[onion->rings[r].batch_dim].physical];
    }
    for (int i = 0; i < onion->rings->ndim; i++)
        part->steps[n++] = steps[onion->rings->axes[i].physical];
    part->tensor = core->tensor;
    part->values = husk_values_read(trace, onion, 0, NULL, NULL);
}

GArray *husk_element_sample(HuskTrace *trace, const HuskOnion *onion)
{
    int64_t nans = MAX(onion->stored.nans, 0), infs = MAX(onion->stored.infs, 0);
    GArray *elements = g_array_new(false, false, sizeof(HuskElement));
    g_auto(HuskPatch) part = {0};

    if ((!nans && !infs) || !husk_ring_has_known_shape(husk_onion_core(onion)))
        return elements;
    put_lanes_first(trace, onion, &part);
    if (part.values) {
        Sample sample = {&part, elements, .spacing = MAX(nans, infs) / SAMPLES_PER_KIND};

        husk_values_foreach(part.values, sample_run, &sample);
        return elements;
    }
    if (nans)
        g_array_append_vals(elements, &(HuskElement){part.tensor, HUSK_ANYWHERE, NAN}, 1);
    if (infs)
        g_array_append_vals(elements, &(HuskElement){part.tensor, HUSK_ANYWHERE, INFINITY}, 1);
    return elements;
}
