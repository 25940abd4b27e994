#include "recorder/findings/non-finite/op-reach.h"

#include "recorder/findings/op-traits.h"

/* One element of an op's result, and what is known of the op. */
typedef struct {
    HuskTrace *trace;
    const HuskEvent *op;
    HuskOpTraits traits;
    const HuskSpot *spot;
    int n_dims; /* of its argument `dim` */
    int64_t dims[HUSK_TRACE_MAX_DIMS];
    int64_t joined; /* of cat and stack: how much of the result the inputs so far have filled */
} Reach;

/* Reads "1" or "[0, -1]". Returns the count. */
static int read_integers(const Reach *reach, const char *name, int64_t *integers)
{
    g_autofree char *text = husk_event_argument(reach->trace, reach->op, name);
    int count = 0;

    for (char *at = text; at && *at && count < HUSK_TRACE_MAX_DIMS;) {
        char *end = at;
        int64_t integer = g_ascii_strtoll(at, &end, 10);

        if (end > at)
            integers[count++] = CLAMP(integer, -G_MAXINT32, G_MAXINT32);
        at = end > at ? end : at + 1;
    }
    return count;
}

static int64_t read_integer(const Reach *reach, const char *name, int64_t otherwise)
{
    int64_t integers[HUSK_TRACE_MAX_DIMS];

    return read_integers(reach, name, integers) ? integers[0] : otherwise;
}

/* The op's first `dim` as an axis of its result, or -1. */
static int result_axis(const Reach *reach)
{
    int64_t axis = reach->n_dims ? reach->dims[0] : 0;

    axis += axis < 0 ? reach->spot->ndim : 0;
    return axis >= 0 && axis < reach->spot->ndim ? (int)axis : -1;
}

static bool is_named(const Reach *reach, int axis, int ndim)
{
    for (int i = 0; i < reach->n_dims; i++) {
        if (reach->dims[i] == axis || reach->dims[i] == axis - ndim)
            return true;
    }
    return reach->n_dims == 0;
}

/* Fixes the axes that the op does not work along. Either side may lack those that it does. */
static void fix_other_axes(const Reach *reach, HuskSpot *part)
{
    const HuskSpot *spot = reach->spot;
    int ndim = MAX(spot->ndim, part->ndim);

    for (int axis = 0, i = 0, j = 0; axis < ndim && i < part->ndim && j < spot->ndim; axis++) {
        bool named = is_named(reach, axis, ndim);

        if (!named && part->shape[i] == spot->shape[j])
            part->at[i] = spot->at[j];
        i += !named || part->ndim == ndim;
        j += !named || spot->ndim == ndim;
    }
}

static HuskElement input_at(const Reach *reach, int position, const HuskSpot *spot)
{
    HuskId tensor = husk_event_operand(reach->trace, reach->op->id, HUSK_ROLE_IN, position);
    g_autoptr(HuskOnion) onion = husk_onion_read(reach->trace, tensor, NULL);
    HuskSpot part;

    if (!onion)
        return (HuskElement){0};
    husk_spot_broadcast(onion, spot, &part);
    return husk_element_at(reach->trace, onion, &part);
}

/* Each of the next functions narrows @part, and returns false if the input has no share at all. */

static bool narrow_pointwise(const Reach *reach, int position)
{
    bool is_where = husk_op_is(reach->op->name, "where");

    if (!is_where && !husk_op_is(reach->op->name, "masked_fill"))
        return position == 0 || !husk_op_is(reach->op->name, "to");

    HuskElement condition = input_at(reach, is_where ? 0 : 1, reach->spot);
    bool holds = condition.value != 0;
    return !condition.tensor || position == (is_where ? (holds ? 1 : 2) : (holds ? 2 : 0));
}

static bool narrow_join(Reach *reach, int axis, HuskSpot *part)
{
    bool keeps_axis = part->ndim == reach->spot->ndim;
    int64_t within = reach->spot->at[axis] - reach->joined;
    int64_t length = keeps_axis ? part->shape[axis] : husk_op_is(reach->op->name, "stack");

    reach->joined += CLAMP(length, 0, G_MAXINT32);
    if (keeps_axis)
        part->at[axis] = within;
    return within >= 0 && within < length;
}

/* For an op that puts a tensor at one index, or a range of them, among zeros or input 0. */
static bool narrow_insertion(const Reach *reach, int axis, bool is_inserted, HuskSpot *part)
{
    bool is_select = g_str_has_prefix(reach->op->name, "select");
    int64_t size = reach->spot->shape[axis], step = MAX(read_integer(reach, "step", 1), 1);
    int64_t start = read_integer(reach, is_select ? "index" : "start", 0);
    int64_t end = read_integer(reach, "end", size), at = reach->spot->at[axis];

    start = start < 0 ? MAX(start + size, 0) : start;
    end = is_select ? start + 1 : end < 0 ? end + size : end;
    if (part->ndim == reach->spot->ndim)
        part->at[axis] = is_inserted ? (at - start) / step : at;
    return is_inserted == (at >= start && at < end && (at - start) % step == 0);
}

static void narrow_lookup(const Reach *reach, int axis, HuskSpot *part)
{
    HuskSpot among_indices = *reach->spot;

    if (husk_op_is(reach->op->name, "index_select")) {
        among_indices.ndim = 1;
        among_indices.shape[0] = reach->spot->shape[axis];
        among_indices.at[0] = reach->spot->at[axis];
    }

    HuskElement index = input_at(reach, 1, &among_indices);
    if (index.tensor && part->ndim > axis && index.value >= 0 && index.value <= G_MAXINT32)
        part->at[axis] = (int64_t)index.value;
}

static bool narrow_along(Reach *reach, int position, HuskSpot *part)
{
    const char *name = reach->op->name;
    int axis = result_axis(reach);

    fix_other_axes(reach, part);
    if (axis < 0 || reach->spot->at[axis] < 0)
        return true;
    if (husk_op_is(name, "cat stack"))
        return narrow_join(reach, axis, part);
    if (husk_op_is(name, "select_scatter slice_scatter"))
        return narrow_insertion(reach, axis, position == 1, part);
    if (husk_op_is(name, "select_backward slice_backward"))
        return narrow_insertion(reach, axis, true, part);
    if (husk_op_is(name, "gather index_select"))
        narrow_lookup(reach, axis, part);
    return true;
}

/* A row of the left factor, and a column of the right. A vector counts whole. */
static void narrow_product(const Reach *reach, int position, const HuskOnion *input, HuskSpot *part)
{
    int factor = position - husk_op_is(reach->op->name, "addmm baddbmm");

    if (factor >= 0 && (part->ndim < 2 || part->ndim > reach->spot->ndim))
        return;
    husk_spot_broadcast(input, reach->spot, part);
    if (factor >= 0)
        part->at[part->ndim - (factor == 0 ? 1 : 2)] = HUSK_ANYWHERE;
}

static void narrow_reshape(const HuskSpot *spot, HuskSpot *part)
{
    int64_t index = 0;

    for (int i = 0; i < spot->ndim; i++) {
        if (spot->at[i] < 0)
            return;
        index = index * spot->shape[i] + spot->at[i];
    }
    for (int i = part->ndim - 1; i >= 0 && part->shape[i] > 0; index /= part->shape[i--])
        part->at[i] = index % part->shape[i];
}

static bool narrow(Reach *reach, int position, const HuskOnion *input, HuskSpot *part)
{
    if (reach->traits & HUSK_OP_SHAPE_ONLY && position == 0)
        return false;
    husk_spot_in_lanes(input, reach->spot, part);
    if (reach->traits & HUSK_OP_POINTWISE) {
        husk_spot_broadcast(input, reach->spot, part);
        return narrow_pointwise(reach, position);
    }
    if (reach->traits & HUSK_OP_ALONG)
        return narrow_along(reach, position, part);
    if (reach->traits & HUSK_OP_PRODUCT)
        narrow_product(reach, position, input, part);
    if (reach->traits & HUSK_OP_RESHAPES)
        narrow_reshape(reach->spot, part);
    return true;
}

/* Where the op's reach is not known exactly, the same index is still the likeliest. */
static HuskElement search_input(const Reach *reach, const HuskOnion *input, const HuskSpot *part,
                                HuskElement effect)
{
    bool exact = reach->traits & HUSK_OP_MOVES;
    HuskElement found = {0};
    HuskSpot same;

    husk_spot_broadcast(input, reach->spot, &same);
    if (!(reach->traits & ~(HUSK_OP_MOVES | HUSK_OP_MASKS)) ||
        husk_op_is(reach->op->name, "log_softmax"))
        found = husk_element_suspect(reach->trace, input, &same, effect, true);
    return found.tensor ? found : husk_element_suspect(reach->trace, input, part, effect, exact);
}

HuskElement husk_op_culprit(HuskTrace *trace, const HuskEvent *op, const HuskSpot *spot,
                            HuskElement effect, bool newest)
{
    g_autoptr(GArray) operands = husk_event_operands(trace, op->id);
    Reach reach = {trace, op, husk_op_traits(op->name), spot, .n_dims = 0};
    HuskElement best = {0};
    int most = 0;

    if (reach.traits & HUSK_OP_ALONG)
        reach.n_dims = read_integers(&reach, "dim", reach.dims);
    if (reach.n_dims == 0 && husk_op_is(op->name, "cat stack select_scatter slice_scatter"))
        reach.n_dims = 1;
    for (guint i = 0; i < operands->len; i++) {
        const HuskOperand *operand = &g_array_index(operands, HuskOperand, i);
        g_autoptr(HuskOnion) input =
            operand->role == HUSK_ROLE_IN ? husk_onion_read(trace, operand->tensor, NULL) : NULL;
        HuskSpot part;

        if (!input || husk_onion_core(input)->tensor >= effect.tensor)
            continue;

        HuskElement viewed = husk_element_within(trace, effect, input);
        if (viewed.tensor)
            return viewed;
        if (!narrow(&reach, operand->position, input, &part))
            continue;

        HuskElement found = search_input(&reach, input, &part, effect);
        int suspicion = found.tensor ? husk_element_suspicion(found.value, effect, false) : 0;
        if (suspicion > most || (suspicion == most && (found.tensor > best.tensor) == newest)) {
            best = found;
            most = suspicion;
        }
    }
    return best;
}
