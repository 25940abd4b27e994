#include "recorder/findings/non-finite/element.h"

#include <math.h>

#include "recorder/read/values.h"

enum {
    N_KINDS = 3,
    SAMPLES_PER_KIND = 8,
    BEST_SUSPICION = 4,
};

void husk_spot_of(const HuskOnion *onion, int64_t index, HuskSpot *spot)
{
    const HuskRing *core = husk_onion_core(onion), *outer = onion->rings;
    int64_t physical[HUSK_TRACE_MAX_DIMS];

    for (size_t level = 0; level < G_N_ELEMENTS(spot->lanes); level++)
        spot->lanes[level] = HUSK_ANYWHERE;
    for (int i = core->ndim - 1; i >= 0; i--) {
        int64_t size = MAX(core->axes[i].size, 1);

        physical[i] = index < 0 ? HUSK_ANYWHERE : index % size;
        index = index < 0 ? index : index / size;
        if (core->axes[i].level)
            spot->lanes[core->axes[i].level] = physical[i];
    }
    spot->ndim = outer->ndim;
    for (int i = 0; i < outer->ndim; i++) {
        spot->shape[i] = outer->axes[i].size;
        spot->at[i] = physical[outer->axes[i].physical];
    }
}

void husk_spot_in_lanes(const HuskOnion *onion, const HuskSpot *other, HuskSpot *spot)
{
    husk_spot_of(onion, HUSK_ANYWHERE, spot);
    memcpy(spot->lanes, other->lanes, sizeof spot->lanes);
}

void husk_spot_broadcast(const HuskOnion *onion, const HuskSpot *other, HuskSpot *spot)
{
    husk_spot_in_lanes(onion, other, spot);
    for (int i = spot->ndim - 1, j = other->ndim - 1; i >= 0 && j >= 0; i--, j--) {
        if (spot->shape[i] == other->shape[j])
            spot->at[i] = other->at[j];
    }
}

/* A part of a plain tensor. */
typedef struct {
    HuskValues *values; /* with the free axes only; NULL if the trace lacks them */
    HuskId tensor;
    int64_t first;                      /* the index of its first element */
    int64_t steps[HUSK_TRACE_MAX_DIMS]; /* what each free axis adds to an index */
} Part;

static void clear_part(Part *part)
{
    husk_values_free(part->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Part, clear_part)

static void fix_physical_axes(const HuskOnion *onion, const HuskSpot *spot, int64_t *fixed)
{
    const HuskRing *core = husk_onion_core(onion);

    for (int i = 0; i < core->ndim; i++)
        fixed[i] = core->axes[i].level ? spot->lanes[core->axes[i].level] : HUSK_ANYWHERE;
    for (int i = 0; i < onion->rings->ndim; i++)
        fixed[onion->rings->axes[i].physical] = spot->at[i];
    for (int i = 0; i < core->ndim; i++) {
        if (core->axes[i].size == 1)
            fixed[i] = 0;
        else if (fixed[i] < 0 || fixed[i] >= core->axes[i].size)
            fixed[i] = HUSK_ANYWHERE;
    }
}

static void read_part(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot, Part *part)
{
    const HuskRing *core = husk_onion_core(onion);
    int64_t fixed[HUSK_TRACE_MAX_DIMS] = {0};
    int leading = 0, n_free = 0;

    fix_physical_axes(onion, spot, fixed);
    while (leading < core->ndim && fixed[leading] >= 0)
        leading++;
    for (int i = 0; i < core->ndim; i++)
        n_free += fixed[i] < 0;
    part->tensor = core->tensor;
    part->first = 0;
    part->values = husk_values_read_part(trace, onion, fixed, leading, NULL);

    int64_t step = 1;
    for (int i = core->ndim - 1; part->values && i >= 0; step *= core->axes[i--].size) {
        if (fixed[i] < 0) {
            part->steps[--n_free] = step;
            continue;
        }
        part->first += fixed[i] * step;
        if (i >= leading) {
            g_autoptr(HuskValues) wider = part->values;

            part->values = husk_values_select(wider, i - leading, fixed[i]);
        }
    }
}

/* The element that comes @position-th in @part. */
static HuskElement element_of(const Part *part, int64_t position, double value)
{
    HuskElement element = {part->tensor, part->first, value};

    for (int i = part->values->ndim - 1; i >= 0; position /= part->values->shape[i--])
        element.index += position % part->values->shape[i] * part->steps[i];
    return element;
}

HuskElement husk_element_at(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot)
{
    g_auto(Part) part = {0};

    read_part(trace, onion, spot, &part);
    if (!part.values || part.values->count != 1)
        return (HuskElement){0};
    return element_of(&part, 0, part.values->type->real(part.values->data, 0));
}

/* The index of the element of @onion that lies at @offset in its storage, or HUSK_ANYWHERE. */
static int64_t index_at_offset(const HuskOnion *onion, int64_t offset)
{
    const HuskRing *core = husk_onion_core(onion);
    int64_t at[HUSK_TRACE_MAX_DIMS] = {0}, index = 0;
    bool done[HUSK_TRACE_MAX_DIMS] = {0};

    if (onion->offset < 0 || offset < onion->offset)
        return HUSK_ANYWHERE;
    offset -= onion->offset;
    while (offset > 0) {
        int widest = -1;

        for (int i = 0; i < core->ndim; i++) {
            if (!done[i] && (widest < 0 || onion->strides[i] > onion->strides[widest]))
                widest = i;
        }
        if (widest < 0 || onion->strides[widest] <= 0 || core->axes[widest].size <= 0)
            return HUSK_ANYWHERE;
        done[widest] = true;
        at[widest] = MIN(offset / onion->strides[widest], core->axes[widest].size - 1);
        offset -= at[widest] * onion->strides[widest];
    }
    for (int i = 0; i < core->ndim; i++) {
        if (core->axes[i].size <= 0)
            return HUSK_ANYWHERE;
        index = index * core->axes[i].size + at[i];
    }
    return index;
}

HuskElement husk_element_within(HuskTrace *trace, HuskElement element, const HuskOnion *onion)
{
    const HuskRing *core = husk_onion_core(onion);

    if (core->tensor == element.tensor)
        return element;

    g_autoptr(HuskOnion) own = husk_onion_read(trace, element.tensor, NULL);
    if (!own || element.index < 0 || !own->has_bytes || own->value != onion->value ||
        !own->strides || !onion->strides)
        return (HuskElement){0};

    HuskSpot spot;
    uint64_t offset = (uint64_t)own->offset; /* a damaged trace may make it wrap */

    husk_spot_of(own, element.index, &spot);
    for (int i = 0; i < spot.ndim; i++)
        offset += (uint64_t)spot.at[i] * (uint64_t)own->strides[i];

    int64_t index = index_at_offset(onion, (int64_t)offset);
    return index < 0 ? (HuskElement){0} : (HuskElement){core->tensor, index, element.value};
}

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
    g_auto(Part) part = {0};

    if (!by_nan && !by_inf)
        return (HuskElement){0};
    read_part(trace, onion, spot, &part);
    if (!part.values) {
        double inf = isinf(effect.value) ? effect.value : INFINITY;

        return (HuskElement){part.tensor, HUSK_ANYWHERE, by_nan ? NAN : inf};
    }
    husk_values_foreach(part.values, search_run, &search);
    return search.suspicion ? element_of(&part, search.position, search.value) : (HuskElement){0};
}

typedef struct {
    const Part *part;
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
            HuskElement element = element_of(sample->part, sample->seen + i, value);

            g_array_append_val(sample->elements, element);
            sample->wait[husk_non_finite_kind(value)] = sample->spacing;
        }
    }
    sample->seen += length;
    return sample->elements->len < N_KINDS * SAMPLES_PER_KIND;
}

/* Reorders the axes of @part, which is all of @onion, so that the lanes come first. */
static void put_lanes_first(HuskTrace *trace, const HuskOnion *onion, Part *part)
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
    g_auto(Part) part = {0};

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

HuskOnion *husk_output_around(HuskTrace *trace, HuskId event, HuskId tensor)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, event);

    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);
        g_autoptr(HuskOnion) onion =
            operand->role == HUSK_ROLE_OUT ? husk_onion_read(trace, operand->tensor, NULL) : NULL;

        if (onion && husk_onion_core(onion)->tensor == tensor)
            return g_steal_pointer(&onion);
    }
    return NULL;
}
