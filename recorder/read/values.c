#include "recorder/read/values.h"

#include <malloc.h>

#include "recorder/read/database.h"
#include "recorder/read/device.h"

#define LARGE_BYTES (32 << 20)
#define FREE_ELEMENTS (INT64_C(1) << 25)

int64_t husk_values_most(const HuskTrace *trace)
{
    return FREE_ELEMENTS + husk_trace_size(trace);
}

static bool is_empty(const HuskRing *ring)
{
    for (int i = 0; i < ring->ndim; i++) {
        if (ring->axes[i].size == 0)
            return true;
    }
    return false;
}

const char *husk_values_why_absent(HuskTrace *trace, const HuskOnion *onion)
{
    const HuskRing *core = husk_onion_core(onion);
    const char *absent = onion->absent ? onion->absent : "";
    bool has_shape = husk_ring_has_known_shape(core);

    if (core->holder)
        return "its elements are in the tensors inside it, which have ids of their own";
    if (!husk_element_type_find(core->dtype))
        return "this version of husk cannot read elements of this dtype";
    if (has_shape && ((onion->has_bytes && onion->strides) || is_empty(core)))
        return NULL;

    const char *by_device = onion->value ? NULL : husk_device_why_absent(trace, onion->device);
    if (by_device)
        return by_device;
    if (!has_shape)
        return "the size of one of its axes is not known";
    if (g_str_equal(absent, "stats"))
        return "only statistics were recorded; record with --values all to keep the elements";
    if (g_str_equal(absent, "budget"))
        return "the trace's budget for values was spent; record with a larger --budget to keep it";
    if (g_str_equal(absent, "export"))
        return "the elements were left out on export; export with --values all to keep them";
    if (g_strcmp0(husk_trace_meta(trace, "values"), "none") == 0)
        return "this trace keeps no values; record or export with --values all to keep them";
    return "the tensor had no data to record, as a meta or fake tensor has none";
}

static void add_axis(HuskValues *values, const HuskOnion *onion, const HuskAxis *axis)
{
    values->shape[values->ndim] = axis->size;
    values->strides[values->ndim] = onion->strides ? onion->strides[axis->physical] : 0;
    values->level[values->ndim] = axis->level;
    values->count *= axis->size;
    values->ndim++;
}

static int64_t first_lane_at(HuskTrace *trace, HuskId transform)
{
    const int64_t *recent = husk_recent_find(trace, HUSK_RECENT_FIRST_LANES, transform);
    HuskTransformDetails details;

    if (recent)
        return *recent;
    if (husk_event_transform(trace, transform, &details))
        husk_recent_keep(trace, HUSK_RECENT_FIRST_LANES, transform,
                         g_memdup2(&details.first_lane, sizeof details.first_lane), g_free);
    return details.first_lane;
}

static int64_t first_lane_of(HuskTrace *trace, const HuskOnion *onion, int level)
{
    int64_t first = 0;

    for (int r = 0; level && r < onion->n_rings; r++) {
        if (onion->rings[r].level == level && onion->rings[r].batch_dim >= 0)
            first = first_lane_at(trace, onion->rings[r].owner);
    }
    return first;
}

/* Fills in the axes of @values, and adds to @offset what the chosen lanes skip. */
static bool arrange(HuskTrace *trace, const HuskOnion *onion, int peel, const HuskLanes *lanes,
                    HuskValues *values, int64_t *offset, GError **error)
{
    for (int r = onion->n_rings - 2; r >= peel; r--) {
        const HuskRing *ring = &onion->rings[r];

        if (ring->batch_dim < 0)
            continue;

        const HuskAxis *axis = &ring[1].axes[ring->batch_dim];
        int64_t lane = lanes ? lanes->index[ring->level] : HUSK_ALL_LANES;
        int64_t first = first_lane_of(trace, onion, ring->level);
        if (lane == HUSK_ALL_LANES) {
            add_axis(values, onion, axis);
        } else if (lane >= first && lane - first < axis->size) {
            *offset += onion->strides ? (lane - first) * onion->strides[axis->physical] : 0;
        } else {
            g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                        "there is no lane %" G_GINT64_FORMAT ": vmap %d has lanes %" G_GINT64_FORMAT
                        " to %" G_GINT64_FORMAT,
                        lane, ring->level, first, first + axis->size - 1);
            return false;
        }
    }
    for (int i = 0; i < onion->rings[peel].ndim; i++)
        add_axis(values, onion, &onion->rings[peel].axes[i]);
    for (int i = 0; i < values->ndim; i++)
        values->first_lane[i] = first_lane_of(trace, onion, values->level[i]);
    return true;
}

/* Whether the plain tensor stays within a storage of @length elements. Any part of it then does. */
static bool fits(const HuskOnion *onion, int64_t length)
{
    const HuskRing *core = husk_onion_core(onion);
    int64_t last = onion->offset;

    for (int i = 0; i < core->ndim; i++) {
        int64_t reach = 0;

        if (__builtin_mul_overflow(core->axes[i].size - 1, onion->strides[i], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return false;
    }
    return onion->offset >= 0 && last < length;
}

/* Copies what the value has from @start up to @end, and returns how many bytes that was. With a
 * NULL @data it only counts. */
static int64_t copy_bytes(HuskTrace *trace, const HuskOnion *onion, int64_t start, int64_t end,
                          char *data)
{
    g_auto(HuskRows) rows =
        onion->n_bytes <= HUSK_TRACE_PART_BYTES
            ? husk_rows(trace,
                        "SELECT 0, length(bytes), iif(?2, bytes, NULL) FROM value"
                        " WHERE id = ?1 AND typeof(bytes) = 'blob'",
                        onion->value, !!data)
            : husk_rows(trace,
                        "SELECT position, length(bytes), iif(?2, bytes, NULL) FROM value_part"
                        " WHERE value = ?1 AND position BETWEEN ?3 AND ?4"
                        " AND typeof(bytes) = 'blob' ORDER BY position",
                        onion->value, !!data, start / HUSK_TRACE_PART_BYTES,
                        (end - 1) / HUSK_TRACE_PART_BYTES);
    int64_t at = start;

    while (at < end && husk_rows_next(&rows) &&
           husk_rows_integer(&rows, 0) == at / HUSK_TRACE_PART_BYTES) {
        int64_t skipped = at % HUSK_TRACE_PART_BYTES;
        int64_t count =
            MIN(MIN(husk_rows_integer(&rows, 1), HUSK_TRACE_PART_BYTES) - skipped, end - at);
        const char *part = sqlite3_column_blob(rows.statement, 2);

        if (count <= 0 || (data && !part))
            break;
        if (data)
            memcpy(data + (at - start), part + skipped, count);
        at += count;
    }
    return at - start;
}

static bool read_bytes(HuskTrace *trace, const HuskOnion *onion, int64_t offset, HuskValues *values,
                       GError **error)
{
    int64_t span = 1;

    for (int i = 0; i < values->ndim; i++)
        span += (values->shape[i] - 1) * values->strides[i];

    int64_t start = offset * (int64_t)values->type->size, size = span * (int64_t)values->type->size;
    bool is_large = size >= LARGE_BYTES;

    if (onion->bytes) {
        values->bytes = g_bytes_new_from_bytes(onion->bytes, start, size);
        values->data = g_bytes_get_data(values->bytes, NULL);
        return true;
    }

    /* So large a block never comes from the heap, whose free pages would stay beside it. */
    if (is_large)
        malloc_trim(0);

    /* The length is only what the trace claims, so the parts are counted first. */
    bool is_there = !is_large || copy_bytes(trace, onion, start, start + size, NULL) == size;
    g_autofree char *data = is_there ? g_malloc(size) : NULL;
    if (!data || copy_bytes(trace, onion, start, start + size, data) != size) {
        if (husk_trace_check(trace, error))
            husk_database_damaged(
                trace, error, "value %" G_GINT64_FORMAT " lacks some of its bytes", onion->value);
        return false;
    }
    values->data = data;
    values->bytes = g_bytes_new_take(g_steal_pointer(&data), size);
    return true;
}

static bool check_readable(HuskTrace *trace, const HuskOnion *onion, int peel, GError **error)
{
    const HuskRing *core = husk_onion_core(onion);
    const char *why_absent = husk_values_why_absent(trace, onion);

    if (peel < 0 || peel >= onion->n_rings) {
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                    "cannot take off %d wrappers: the tensor has %d", peel, onion->n_rings - 1);
        return false;
    }
    if (why_absent) {
        g_set_error_literal(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NO_VALUES, why_absent);
        return false;
    }

    if (!is_empty(core) &&
        !fits(onion, onion->n_bytes / (int64_t)husk_element_type_find(core->dtype)->size)) {
        husk_database_damaged(trace, error, "tensor %" G_GINT64_FORMAT " reaches past its bytes",
                              core->tensor);
        return false;
    }
    return true;
}

static HuskValues *read_ring(HuskTrace *trace, const HuskOnion *onion, int peel,
                             const HuskLanes *lanes, GError **error)
{
    /* Nothing vouches for the strides of an empty tensor, and nothing needs them. */
    HuskOnion checked = *onion;
    if (is_empty(husk_onion_core(onion)))
        checked.strides = NULL;

    g_autoptr(HuskValues) values = g_new0(HuskValues, 1);
    int64_t offset = onion->offset;

    values->type = husk_element_type_find(husk_onion_core(onion)->dtype);
    values->count = 1;
    if (!arrange(trace, &checked, peel, lanes, values, &offset, error))
        return NULL;
    if (values->count > FREE_ELEMENTS && values->count > husk_values_most(trace)) {
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NO_VALUES,
                    "the tensor has %" G_GINT64_FORMAT
                    " elements, and from this trace husk reads at most %" G_GINT64_FORMAT
                    " at once",
                    values->count, husk_values_most(trace));
        return NULL;
    }
    if (values->count > 0 && !read_bytes(trace, onion, offset, values, error))
        return NULL;
    return g_steal_pointer(&values);
}

HuskValues *husk_values_read(HuskTrace *trace, const HuskOnion *onion, int peel,
                             const HuskLanes *lanes, GError **error)
{
    if (!check_readable(trace, onion, peel, error))
        return NULL;
    return read_ring(trace, onion, peel, lanes, error);
}

HuskValues *husk_values_read_part(HuskTrace *trace, const HuskOnion *onion, const int64_t *index,
                                  int n_indices, GError **error)
{
    HuskRing core = *husk_onion_core(onion);
    HuskOnion part = *onion;
    HuskAxis axes[HUSK_TRACE_MAX_DIMS];

    if (!check_readable(trace, onion, 0, error))
        return NULL;
    for (int i = 0; i < n_indices; i++) {
        if (i >= core.ndim || index[i] < 0 || index[i] >= core.axes[i].size) {
            g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_OUT_OF_RANGE,
                        "tensor %" G_GINT64_FORMAT " has no index %" G_GINT64_FORMAT " on axis %d",
                        core.tensor, index[i], i);
            return NULL;
        }
        part.offset += is_empty(&core) ? 0 : index[i] * onion->strides[i];
    }
    core.ndim -= n_indices;
    for (int i = 0; i < core.ndim; i++)
        axes[i] = (HuskAxis){.size = core.axes[n_indices + i].size, .physical = i};
    core.axes = axes;
    part.rings = &core;
    part.n_rings = 1;
    part.strides = onion->strides ? onion->strides + n_indices : NULL;
    return read_ring(trace, &part, 0, NULL, error);
}

HuskValues *husk_values_copy(const HuskValues *values)
{
    if (values->bytes)
        g_bytes_ref(values->bytes);
    return g_memdup2(values, sizeof *values);
}

HuskValues *husk_values_select(const HuskValues *values, int axis, int64_t index)
{
    if (axis < 0 || axis >= values->ndim || index < 0 || index >= values->shape[axis])
        return NULL;

    HuskValues *slice = husk_values_copy(values);
    if (values->count > 0)
        slice->data =
            (const char *)values->data + index * values->strides[axis] * values->type->size;
    slice->count /= values->shape[axis];
    slice->ndim--;
    for (int i = axis; i < slice->ndim; i++) {
        slice->shape[i] = values->shape[i + 1];
        slice->strides[i] = values->strides[i + 1];
        slice->level[i] = values->level[i + 1];
        slice->first_lane[i] = values->first_lane[i + 1];
    }
    return slice;
}

void husk_values_free(HuskValues *values)
{
    if (!values)
        return;
    g_bytes_unref(values->bytes);
    g_free(values);
}

bool husk_values_foreach(const HuskValues *values, HuskRunVisitor visit, void *data)
{
    if (values->ndim == 0)
        return visit(values, 0, 0, 1, data);

    int inner = values->ndim - 1;
    int64_t index[HUSK_TRACE_MAX_DIMS] = {0};
    int64_t offset = 0;
    int moving[HUSK_TRACE_MAX_DIMS]; /* the outer axes with more than one index, innermost first */
    int n_moving = 0;

    for (int axis = inner - 1; axis >= 0; axis--) {
        if (values->shape[axis] > 1)
            moving[n_moving++] = axis;
    }
    for (int64_t done = 0; done < values->count; done += values->shape[inner]) {
        if (!visit(values, offset, values->strides[inner], values->shape[inner], data))
            return false;
        for (int i = 0; i < n_moving; i++) {
            int axis = moving[i];

            offset += values->strides[axis];
            if (++index[axis] < values->shape[axis])
                break;
            offset -= index[axis] * values->strides[axis];
            index[axis] = 0;
        }
    }
    return true;
}

static const char *format_float(double number, bool is_single, int digits,
                                char text[HUSK_NUMBER_TEXT_SIZE])
{
    if (digits == HUSK_EXACT_DIGITS)
        digits = husk_exact_digits(number, is_single);
    return husk_format_real(number, digits, text);
}

static const char *format_complex(const HuskValues *values, int64_t offset, int digits,
                                  char text[HUSK_ELEMENT_TEXT_SIZE])
{
    const HuskElementType *type = values->type;
    char parts[2][HUSK_NUMBER_TEXT_SIZE];

    for (int i = 0; i < 2; i++)
        format_float(type->parts[i](values->data, offset), type->size <= 2 * sizeof(float), digits,
                     parts[i]);
    g_snprintf(text, HUSK_ELEMENT_TEXT_SIZE, "%s%s%sj", parts[0], parts[1][0] == '-' ? "" : "+",
               parts[1]);
    return text;
}

const char *husk_values_format(const HuskValues *values, int64_t offset, int digits,
                               char text[HUSK_ELEMENT_TEXT_SIZE])
{
    const HuskElementType *type = values->type;

    if (type->category == HUSK_ELEMENT_COMPLEX)
        return format_complex(values, offset, digits, text);
    if (type->category == HUSK_ELEMENT_FLOAT)
        return format_float(type->real(values->data, offset), type->size <= sizeof(float), digits,
                            text);

    int64_t integer = type->integer(values->data, offset);
    if (type->category == HUSK_ELEMENT_BOOL)
        g_strlcpy(text, integer ? "True" : "False", HUSK_ELEMENT_TEXT_SIZE);
    else if (type->category == HUSK_ELEMENT_UNSIGNED)
        g_snprintf(text, HUSK_ELEMENT_TEXT_SIZE, "%" G_GUINT64_FORMAT, (uint64_t)integer);
    else
        g_snprintf(text, HUSK_ELEMENT_TEXT_SIZE, "%" G_GINT64_FORMAT, integer);
    return text;
}
