#include "recorder/diff/elements.h"

#include <math.h>

#define QUARTILE_SAMPLES 64

HuskTolerance husk_tolerance_for(HuskTolerance given, const HuskElementType *type)
{
    size_t size = type->category == HUSK_ELEMENT_COMPLEX ? type->size / 2 : type->size;
    HuskTolerance usual = {.relative = 0.25, .absolute = 1e-2};

    if (!husk_element_type_is_inexact(type))
        return (HuskTolerance){0};
    if (size >= sizeof(double))
        usual = (HuskTolerance){1e-7, 1e-9};
    else if (size == sizeof(float))
        usual = (HuskTolerance){1e-4, 1e-5};
    else if (size == 2)
        usual = type->name[0] == 'b' ? (HuskTolerance){3e-2, 1e-2} : (HuskTolerance){4e-3, 1e-3};
    return (HuskTolerance){isnan(given.relative) ? usual.relative : given.relative,
                           isnan(given.absolute) ? usual.absolute : given.absolute};
}

static bool are_identical(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

bool husk_numbers_agree(double a, double b, double floor, HuskTolerance tolerance)
{
    if (!isfinite(a) || !isfinite(b))
        return are_identical(a, b);
    return fabs(a - b) <=
           tolerance.absolute + tolerance.relative * MAX(MAX(fabs(a), fabs(b)), floor);
}

/* ---- Lining up ---- */

static int count_batch_axes(const HuskValues *values)
{
    int count = 0;

    while (count < values->ndim && values->level[count])
        count++;
    return count;
}

static bool repeat_axis(HuskValues *values, const HuskValues *model, int axis)
{
    if (values->ndim == HUSK_TRACE_MAX_DIMS)
        return false;
    for (int i = values->ndim++; i > axis; i--) {
        values->shape[i] = values->shape[i - 1];
        values->strides[i] = values->strides[i - 1];
        values->level[i] = values->level[i - 1];
        values->first_lane[i] = values->first_lane[i - 1];
    }
    values->shape[axis] = model->shape[axis];
    values->strides[axis] = 0;
    values->level[axis] = model->level[axis];
    values->first_lane[axis] = model->first_lane[axis];
    return true;
}

/* Keeps @size indices of a batch axis, from the index @start on. */
static void cut_axis(HuskValues *values, int axis, int64_t start, int64_t size)
{
    if (size > 0 && values->data)
        values->data =
            (const char *)values->data + start * values->strides[axis] * values->type->size;
    values->first_lane[axis] += start;
    values->shape[axis] = MAX(size, 0);
}

static void keep_common_lanes(HuskValues *a, HuskValues *b, int axis)
{
    int64_t first = MAX(a->first_lane[axis], b->first_lane[axis]);
    int64_t end = MIN(a->first_lane[axis] + a->shape[axis], b->first_lane[axis] + b->shape[axis]);

    cut_axis(a, axis, first - a->first_lane[axis], end - first);
    cut_axis(b, axis, first - b->first_lane[axis], end - first);
}

static bool count_elements(HuskValues *values)
{
    values->count = 1;
    for (int i = 0; i < values->ndim; i++) {
        if (__builtin_mul_overflow(values->count, values->shape[i], &values->count))
            return false;
    }
    return values->count <= G_MAXUINT32;
}

bool husk_values_line_up(HuskValues *a, HuskValues *b, bool by_lane, const HuskLanes *only)
{
    /* Levels may be numbered differently, so numbers are relied on only where they must be. */
    bool is_uneven = count_batch_axes(a) != count_batch_axes(b);
    HuskValues *fewer = count_batch_axes(a) < count_batch_axes(b) ? a : b;
    const HuskValues *more = fewer == a ? b : a;

    for (int i = 0; is_uneven && i < count_batch_axes(more); i++) {
        if ((i >= fewer->ndim || fewer->level[i] != more->level[i]) && !repeat_axis(fewer, more, i))
            return false;
    }
    if (a->ndim != b->ndim)
        return false;
    for (int i = 0; i < a->ndim; i++) {
        if (by_lane && a->level[i] && b->level[i])
            keep_common_lanes(a, b, i);
        if (a->shape[i] != b->shape[i])
            return false;

        int64_t lane = only && a->level[i] ? only->index[a->level[i]] - a->first_lane[i] : -1;
        if (lane >= 0 && lane < a->shape[i]) {
            cut_axis(a, i, lane, 1);
            cut_axis(b, i, lane, 1);
        }
    }
    return count_elements(a) && count_elements(b);
}

/* ---- Walking both ---- */

typedef struct {
    int64_t index[HUSK_TRACE_MAX_DIMS];
    int64_t offsets[2];
} Position;

static void advance(Position *at, const HuskValues *a, const HuskValues *b)
{
    for (int axis = a->ndim - 1; axis >= 0; axis--) {
        at->offsets[0] += a->strides[axis];
        at->offsets[1] += b->strides[axis];
        if (++at->index[axis] < a->shape[axis])
            return;
        at->offsets[0] -= at->index[axis] * a->strides[axis];
        at->offsets[1] -= at->index[axis] * b->strides[axis];
        at->index[axis] = 0;
    }
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A sum that cancels keeps the rounding of its terms, whose size its neighbours show. The lower
 * quartile is not swayed by a mask of huge numbers. */
static double usual_magnitude(const HuskValues *values)
{
    int64_t count = MIN(values->count, QUARTILE_SAMPLES);
    double samples[QUARTILE_SAMPLES];
    size_t n_finite = 0;

    for (int64_t i = 0; i < count; i++) {
        /* A prime step, so that the samples do not all fall in one column. */
        int64_t rest = i * 2147483647 % values->count, offset = 0;

        for (int axis = values->ndim - 1; axis >= 0; rest /= values->shape[axis--])
            offset += rest % values->shape[axis] * values->strides[axis];
        samples[n_finite] = fabs(values->type->real(values->data, offset));
        n_finite += isfinite(samples[n_finite]) != 0;
    }
    qsort(samples, n_finite, sizeof *samples, by_size);
    return n_finite ? samples[(n_finite - 1) / 4] : 0;
}

static double part_of(const HuskValues *values, int part, int64_t offset)
{
    if (values->type->category == HUSK_ELEMENT_COMPLEX)
        return values->type->parts[part](values->data, offset);
    return part == 0 ? values->type->real(values->data, offset) : 0;
}

static bool has_parts(const HuskValues *a, const HuskValues *b)
{
    return a->type->category == HUSK_ELEMENT_COMPLEX || b->type->category == HUSK_ELEMENT_COMPLEX;
}

static bool elements_agree(const HuskValues *a, const HuskValues *b, const int64_t offsets[2],
                           double floor, HuskTolerance tolerance)
{
    if (a->type->integer && b->type->integer)
        return a->type->integer(a->data, offsets[0]) == b->type->integer(b->data, offsets[1]);
    if (!has_parts(a, b))
        return husk_numbers_agree(a->type->real(a->data, offsets[0]),
                                  b->type->real(b->data, offsets[1]), floor, tolerance);

    double magnitude = a->type->real(a->data, offsets[0]);
    for (int part = 0; part < 2; part++) {
        if (!husk_numbers_agree(part_of(a, part, offsets[0]), part_of(b, part, offsets[1]),
                                isfinite(magnitude) ? MAX(floor, magnitude) : floor, tolerance))
            return false;
    }
    return true;
}

static double subtract(const HuskValues *a, const HuskValues *b, const int64_t offsets[2])
{
    double parts[2] = {0};

    for (int part = 0; part <= has_parts(a, b); part++) {
        double x = part_of(a, part, offsets[0]), y = part_of(b, part, offsets[1]);

        parts[part] = are_identical(x, y) ? 0 : x - y;
    }
    return has_parts(a, b) ? hypot(parts[0], parts[1]) : parts[0];
}

static bool have_same_bytes(const HuskValues *a, const HuskValues *b)
{
    int64_t span = 1;

    for (int i = 0; i < a->ndim; i++) {
        if (a->shape[i] > 1 && a->strides[i] != b->strides[i])
            return false;
        span += (a->shape[i] - 1) * a->strides[i];
    }
    return a->type == b->type && memcmp(a->data, b->data, span * a->type->size) == 0;
}

bool husk_values_agree(const HuskValues *a, const HuskValues *b, HuskTolerance tolerance)
{
    if (a->count == 0 || have_same_bytes(a, b))
        return true;

    Position at = {0};
    double floor = 0;
    bool knows_floor = false;

    for (int64_t i = 0; i < a->count; i++, advance(&at, a, b)) {
        if (elements_agree(a, b, at.offsets, floor, tolerance))
            continue;
        if (knows_floor)
            return false;
        floor = usual_magnitude(a);
        knows_floor = true;
        if (!elements_agree(a, b, at.offsets, floor, tolerance))
            return false;
    }
    return true;
}

void husk_values_measure(const HuskValues *a, const HuskValues *b, HuskTolerance tolerance,
                         HuskDistance *distance)
{
    double floor = usual_magnitude(a), worst = -1;
    int64_t last_lane = -1;
    Position at = {0};

    *distance = (HuskDistance){.elements = a->count, .lanes = 1};
    for (int axis = 0; axis < count_batch_axes(a); axis++)
        distance->lanes *= a->shape[axis];
    for (int64_t i = 0; i < a->count; i++, advance(&at, a, b)) {
        if (elements_agree(a, b, at.offsets, floor, tolerance))
            continue;

        int64_t lane = i / (a->count / distance->lanes);
        double apart = fabs(subtract(a, b, at.offsets));

        apart = isnan(apart) ? INFINITY : apart;
        distance->differing++;
        distance->lanes_differing += lane != last_lane;
        distance->largest = MAX(distance->largest, apart);
        last_lane = lane;
        if (distance->lanes_differing == 1 && apart > worst) {
            worst = apart;
            memcpy(distance->index, at.index, sizeof at.index);
            memcpy(distance->offsets, at.offsets, sizeof at.offsets);
        }
    }
}

HuskValues *husk_values_subtract(const HuskValues *a, const HuskValues *b)
{
    double *data = g_try_new(double, MAX(a->count, 1));
    Position at = {0};

    if (!data)
        return NULL;
    for (int64_t i = 0; i < a->count; i++, advance(&at, a, b))
        data[i] = subtract(a, b, at.offsets);

    HuskValues *result = g_memdup2(a, sizeof *a);
    int64_t stride = 1;

    for (int axis = a->ndim - 1; axis >= 0; stride *= a->shape[axis--])
        result->strides[axis] = stride;
    result->type = husk_element_type_find("float64");
    result->data = data;
    result->bytes = g_bytes_new_take(data, a->count * sizeof *data);
    return result;
}
