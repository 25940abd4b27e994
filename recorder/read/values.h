/* A tensor's elements, as a strided array.
 * Once read it needs no trace, and any thread may use it. */
#pragma once

#include "recorder/read/lanes.h"
#include "recorder/read/text.h"

typedef struct {
    const HuskElementType *type;
    int ndim;
    int64_t shape[HUSK_TRACE_MAX_DIMS];
    int64_t strides[HUSK_TRACE_MAX_DIMS];    /* in elements, never negative */
    int level[HUSK_TRACE_MAX_DIMS];          /* the vmap level whose batch an axis is, or 0 */
    int64_t first_lane[HUSK_TRACE_MAX_DIMS]; /* the lane at index 0 of a batch axis */
    int64_t count;                           /* of elements */
    const void *data; /* element [0, ...]: read with type->real(data, sum of index * stride) */
    GBytes *bytes;    /* holds @data */
} HuskValues;

/**
 * Reads the value at ring @peel: 0 is what the code saw, n_rings - 1 the plain tensor.
 *
 * The result has that ring's axes. Each vmap level that still wraps the ring is narrowed to its
 * index in @lanes; if that is HUSK_ALL_LANES, or @lanes is NULL, its axis goes in front, outermost
 * level first. Only the stretch of the storage that the result spans is read.
 */
HuskValues *husk_values_read(HuskTrace *trace, const HuskOnion *onion, int peel,
                             const HuskLanes *lanes, GError **error);

/* How many elements are read at once. An expanded view can claim far more than it has bytes, and
 * each would be visited, so this grows with the trace. */
int64_t husk_values_most(const HuskTrace *trace);

/* Reads only the part of the plain tensor that has @index on its first @n_indices axes. */
HuskValues *husk_values_read_part(HuskTrace *trace, const HuskOnion *onion, const int64_t *index,
                                  int n_indices, GError **error);

/* Says why husk_values_read() has nothing to give and how to record it; NULL if it has. */
const char *husk_values_why_absent(HuskTrace *trace, const HuskOnion *onion);

/* These two share the bytes of @values. The second drops @axis, and gives NULL if @index is not on
 * it. */
HuskValues *husk_values_copy(const HuskValues *values);
HuskValues *husk_values_select(const HuskValues *values, int axis, int64_t index);

void husk_values_free(HuskValues *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HuskValues, husk_values_free)

/* Sees @length elements, @stride apart, from @offset in values->data. Returns whether to go on. */
typedef bool (*HuskRunVisitor)(const HuskValues *values, int64_t offset, int64_t stride,
                               int64_t length, void *data);

/* Visits all elements in row-major order. Returns false if @visit stopped it. */
bool husk_values_foreach(const HuskValues *values, HuskRunVisitor visit, void *data);

#define HUSK_ELEMENT_TEXT_SIZE (2 * HUSK_NUMBER_TEXT_SIZE + 1)
#define HUSK_EXACT_DIGITS 0

/* Writes the element at @offset with @digits significant digits or, with HUSK_EXACT_DIGITS, the
 * fewest that tell it from every other; a narrower float counts as a float32. Integers are always
 * exact, and a complex number reads "1.5-2.0j". Returns @text. */
const char *husk_values_format(const HuskValues *values, int64_t offset, int digits,
                               char text[HUSK_ELEMENT_TEXT_SIZE]);
