#include "recorder/read/element.h"

void husk_spot_from_core(const HuskOnion *onion, const int64_t *physical, HuskSpot *spot)
{
    const HuskRing *core = husk_onion_core(onion), *outer = onion->rings;

    for (size_t level = 0; level < G_N_ELEMENTS(spot->lanes); level++)
        spot->lanes[level] = HUSK_ANYWHERE;
    for (int i = core->ndim - 1; i >= 0; i--) {
        if (core->axes[i].level)
            spot->lanes[core->axes[i].level] = physical[i];
    }
    spot->ndim = outer->ndim;
    for (int i = 0; i < outer->ndim; i++) {
        spot->shape[i] = outer->axes[i].size;
        spot->at[i] = physical[outer->axes[i].physical];
    }
}

static void unravel(const HuskRing *core, int64_t index, int64_t *physical)
{
    for (int i = core->ndim - 1; i >= 0; i--) {
        int64_t size = MAX(core->axes[i].size, 1);

        physical[i] = index < 0 ? HUSK_ANYWHERE : index % size;
        index = index < 0 ? index : index / size;
    }
}

void husk_spot_of(const HuskOnion *onion, int64_t index, HuskSpot *spot)
{
    int64_t physical[HUSK_TRACE_MAX_DIMS] = {0};

    unravel(husk_onion_core(onion), index, physical);
    husk_spot_from_core(onion, physical, spot);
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

void husk_spot_to_core(const HuskOnion *onion, const HuskSpot *spot, int64_t *fixed)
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

void husk_patch_read(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot,
                     HuskPatch *part)
{
    const HuskRing *core = husk_onion_core(onion);
    int64_t fixed[HUSK_TRACE_MAX_DIMS] = {0};
    int leading = 0, n_free = 0;

    husk_spot_to_core(onion, spot, fixed);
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

void husk_patch_clear(HuskPatch *part)
{
    husk_values_free(part->values);
}

HuskElement husk_patch_element(const HuskPatch *part, int64_t position, double value)
{
    HuskElement element = {part->tensor, part->first, value};

    for (int i = part->values->ndim - 1; i >= 0; position /= part->values->shape[i--])
        element.index += position % part->values->shape[i] * part->steps[i];
    return element;
}

HuskElement husk_element_at(HuskTrace *trace, const HuskOnion *onion, const HuskSpot *spot)
{
    g_auto(HuskPatch) part = {0};

    husk_patch_read(trace, onion, spot, &part);
    if (!part.values || part.values->count != 1)
        return (HuskElement){0};
    return husk_patch_element(&part, 0, part.values->type->real(part.values->data, 0));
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

static int64_t offset_of(const HuskOnion *onion, const int64_t *at)
{
    uint64_t offset = (uint64_t)onion->offset; /* a damaged trace may make it wrap */

    for (int i = 0; i < husk_onion_core(onion)->ndim; i++)
        offset += (uint64_t)at[i] * (uint64_t)onion->strides[i];
    return (int64_t)offset;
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

    int64_t at[HUSK_TRACE_MAX_DIMS] = {0};

    unravel(husk_onion_core(own), element.index, at);

    int64_t index = index_at_offset(onion, offset_of(own, at));
    return index < 0 ? (HuskElement){0} : (HuskElement){core->tensor, index, element.value};
}

bool husk_element_alias(const HuskOnion *onion, const int64_t *at, const HuskOnion *other,
                        int64_t *other_at)
{
    int64_t index = onion->strides && other->strides ? index_at_offset(other, offset_of(onion, at))
                                                     : HUSK_ANYWHERE;

    unravel(husk_onion_core(other), index, other_at);
    return index >= 0;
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
