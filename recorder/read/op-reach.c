#include "recorder/read/op-reach.h"

enum {
    DIGITS = 4,
    MAX_OPERANDS = 64,
};

/* Reads "1" or "[0, -1]". Returns the count. */
static int read_integers(const HuskReach *reach, const char *name, int64_t *integers)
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

static int64_t read_integer(const HuskReach *reach, const char *name, int64_t otherwise)
{
    int64_t integers[HUSK_TRACE_MAX_DIMS];

    return read_integers(reach, name, integers) ? integers[0] : otherwise;
}

/* The op's first `dim` as an axis of its result, or -1. */
static int result_axis(const HuskReach *reach)
{
    int64_t axis = reach->n_dims ? reach->dims[0] : 0;

    axis += axis < 0 ? reach->spot->ndim : 0;
    return axis >= 0 && axis < reach->spot->ndim ? (int)axis : -1;
}

static bool is_named(const HuskReach *reach, int axis, int ndim)
{
    for (int i = 0; i < reach->n_dims; i++) {
        if (reach->dims[i] == axis || reach->dims[i] == axis - ndim)
            return true;
    }
    return reach->n_dims == 0;
}

/* Fixes the axes that the op does not work along. Either side may lack those that it does. */
static void fix_other_axes(const HuskReach *reach, HuskSpot *part)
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

static HuskElement input_at(const HuskReach *reach, int position, const HuskSpot *spot)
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

static bool narrow_pointwise(const HuskReach *reach, int position)
{
    bool is_where = husk_op_is(reach->op->name, "where");

    if (!is_where && !husk_op_is(reach->op->name, "masked_fill"))
        return position == 0 || !husk_op_is(reach->op->name, "to");

    HuskElement condition = input_at(reach, is_where ? 0 : 1, reach->spot);
    bool holds = condition.value != 0;
    return !condition.tensor || position == (is_where ? (holds ? 1 : 2) : (holds ? 2 : 0));
}

static bool narrow_join(HuskReach *reach, int axis, HuskSpot *part)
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
static bool narrow_insertion(const HuskReach *reach, int axis, bool is_inserted, HuskSpot *part)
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

static void narrow_lookup(const HuskReach *reach, int axis, HuskSpot *part)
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

static bool narrow_along(HuskReach *reach, int position, HuskSpot *part)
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
static void narrow_product(const HuskReach *reach, int position, const HuskOnion *input,
                           HuskSpot *part)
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

HuskReach husk_reach_of(HuskTrace *trace, const HuskEvent *op, const HuskSpot *spot)
{
    HuskReach reach = {trace, op, husk_op_traits(op->name), spot, .n_dims = 0};

    if (reach.traits & HUSK_OP_ALONG)
        reach.n_dims = read_integers(&reach, "dim", reach.dims);
    if (reach.n_dims == 0 && husk_op_is(op->name, "cat stack select_scatter slice_scatter"))
        reach.n_dims = 1;
    return reach;
}

bool husk_reach_narrow(HuskReach *reach, int position, const HuskOnion *input, HuskSpot *part)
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

/* ---- Operands ---- */

/* Returns the next argument that is a number. Those fill the positions that hold no tensor. */
static const char *next_number(const GArray *arguments, guint *next)
{
    while (*next < arguments->len) {
        const HuskArgument *argument = &g_array_index(arguments, HuskArgument, (*next)++);
        char *end = argument->value;

        g_ascii_strtod(argument->value, &end);
        if (end > argument->value && !*end && !g_str_equal(argument->name, "alpha"))
            return argument->value;
    }
    return NULL;
}

char *husk_reach_formula(HuskTrace *trace, HuskId op, HuskElement element)
{
    g_autoptr(HuskOnion) output = husk_output_around(trace, op, element.tensor);
    char text[HUSK_NUMBER_TEXT_SIZE];
    HuskEvent event;
    HuskSpot spot, there;

    if (!output || element.index < 0 || !husk_event_get(trace, op, &event) ||
        !(husk_op_traits(event.name) & HUSK_OP_POINTWISE))
        return NULL;

    g_autoptr(GArray) arguments = husk_event_arguments(trace, &event);
    g_autoptr(GString) sum = g_string_new(event.name);
    guint next = 0;

    husk_spot_of(output, element.index, &spot);
    for (int position = 0; position < MAX_OPERANDS; position++) {
        HuskId tensor = husk_event_operand(trace, op, HUSK_ROLE_IN, position);
        g_autoptr(HuskOnion) input = tensor ? husk_onion_read(trace, tensor, NULL) : NULL;
        const char *operand = input ? "?" : next_number(arguments, &next);

        if (!operand)
            break;
        if (input) {
            husk_spot_broadcast(input, &spot, &there);
            element = husk_element_at(trace, input, &there);
            if (element.tensor)
                operand = husk_format_real(element.value, DIGITS, text);
        }
        g_string_append_printf(sum, "%s%s", position ? ", " : "(", operand);
    }
    return strchr(sum->str, '(') ? g_strconcat(sum->str, ")", NULL) : NULL;
}
