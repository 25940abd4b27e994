#include "recorder/read/onion.h"

#include "recorder/read/database.h"
#include "recorder/read/records.h"

/* Dead wrappers can lie beneath live ones, so a tensor may have more rings than there
 * are levels. */
#define MAX_RINGS (4 * HUSK_TRACE_MAX_LEVELS)

typedef struct {
    const char *wrapper;
    int64_t level;
    int64_t batch_dim;
    const char *dtype;
    const char *device;
    int ndim; /* these two are -1 if the list is absent or makes no sense */
    int n_strides;
    int64_t shape[HUSK_TRACE_MAX_DIMS];
    const char *symbols[HUSK_TRACE_MAX_DIMS];
    int64_t strides[HUSK_TRACE_MAX_DIMS];
} Layout;

static bool has_countable_elements(const Layout *layout)
{
    int64_t count = 1;

    for (int i = 0; i < layout->ndim; i++) {
        if (__builtin_mul_overflow(count, MAX(layout->shape[i], 1), &count))
            return false;
    }
    return layout->ndim >= 0 && count <= HUSK_MAX_ELEMENTS;
}

static const Layout *get_layout(HuskTrace *trace, HuskId id)
{
    const Layout *known = husk_cache_find(trace, HUSK_CACHE_LAYOUTS, id);

    if (known)
        return known;

    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT wrapper, level, ifnull(batch_dim, -1), dtype, device,"
                                      " shape, strides FROM layout WHERE id = ?",
                                      id);
    if (!husk_rows_next(&rows))
        return NULL;

    Layout layout = {
        .wrapper = husk_rows_string(&rows, 0),
        .level = husk_rows_integer(&rows, 1),
        .batch_dim = husk_rows_integer(&rows, 2),
        .dtype = husk_rows_string(&rows, 3),
        .device = husk_rows_string(&rows, 4),
    };
    layout.ndim = husk_rows_shape(&rows, 5, layout.shape, layout.symbols);
    layout.n_strides = husk_rows_sizes(&rows, 6, layout.strides);
    if (!layout.dtype || !has_countable_elements(&layout) || layout.level < 0 ||
        layout.level > HUSK_TRACE_MAX_LEVELS || layout.batch_dim < -1 ||
        layout.batch_dim >= HUSK_TRACE_MAX_DIMS)
        return NULL;
    return husk_cache_keep(trace, HUSK_CACHE_LAYOUTS, id, g_memdup2(&layout, sizeof layout));
}

static HuskRing *add_ring(HuskOnion *onion, const Layout *layout)
{
    onion->rings = g_renew(HuskRing, onion->rings, onion->n_rings + 1);

    HuskRing *ring = &onion->rings[onion->n_rings++];
    *ring = (HuskRing){
        .wrapper = layout->wrapper,
        .level = (int)layout->level,
        .batch_dim = layout->wrapper ? (int)layout->batch_dim : -1,
        .dtype = layout->dtype,
        .ndim = layout->ndim,
        .axes = g_new(HuskAxis, layout->ndim),
    };
    for (int i = 0; i < layout->ndim; i++)
        ring->axes[i] =
            (HuskAxis){.size = layout->shape[i], .physical = i, .symbol = layout->symbols[i]};
    return ring;
}

static void read_value(HuskTrace *trace, HuskOnion *onion)
{
    const HuskValueRecord *value = husk_value_record(trace, onion->value);

    if (!value)
        return;

    const HuskElementType *type = husk_element_type_find(husk_onion_core(onion)->dtype);
    onion->stored = value->stored;
    onion->stored.of_magnitudes = type && type->category == HUSK_ELEMENT_COMPLEX;
    onion->absent = value->absent;
    onion->has_bytes = value->has_bytes;
    onion->n_bytes = value->n_bytes;
    onion->storage = value->storage;
    if (value->bytes && trace->shown == HUSK_KEEP_ALL)
        onion->bytes = g_bytes_ref(value->bytes);
}

/* Makes @ring the core if it is a subclass or a jagged tensor. */
static bool end_at_holder(HuskTrace *trace, HuskRing *ring)
{
    ring->is_jagged = g_str_equal(ring->wrapper, "jagged");
    if (!ring->is_jagged && !g_str_equal(ring->wrapper, "subclass"))
        return false;

    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT substr(kind, 6, instr(kind, '.') - 6) FROM link"
                                      " WHERE tensor = ? AND kind GLOB 'part *.*' LIMIT 1",
                                      ring->tensor);
    const char *class = husk_rows_next(&rows) ? husk_rows_string(&rows, 0) : NULL;

    ring->holder = class ? class : ring->wrapper;
    ring->wrapper = NULL;
    ring->batch_dim = -1;
    return true;
}

/* Returns false if the chain of wrappers does not end in a plain tensor. */
static bool read_rings(HuskTrace *trace, HuskId id, HuskOnion *onion)
{
    while (onion->n_rings < MAX_RINGS) {
        const HuskTensorRecord *tensor = husk_tensor_record(trace, id);
        const Layout *layout = tensor ? get_layout(trace, tensor->layout) : NULL;

        if (!layout)
            return false;

        HuskRing *ring = add_ring(onion, layout);
        ring->tensor = id;
        ring->owner = tensor->owner;
        ring->made_by = tensor->made_by;
        if (!layout->wrapper) {
            onion->device = layout->device;
            ring->is_fake = g_strcmp0(layout->device, "fake") == 0;
            onion->strides = layout->n_strides == layout->ndim ? layout->strides : NULL;
            onion->value = tensor->value;
            onion->offset = tensor->offset;
            return true;
        }
        id = tensor->inner;
        if (ring->level == 0 && end_at_holder(trace, ring))
            return true;
    }
    return false;
}

/* Works outwards from the plain tensor, finding which physical axis each axis is. A batch axis
 * gets its level in every ring that shows it, and an unknown size the size beneath it. Returns
 * false if two known sizes disagree. */
static bool match_axes(HuskOnion *onion)
{
    int levels[HUSK_TRACE_MAX_DIMS] = {0};

    for (int r = onion->n_rings - 2; r >= 0; r--) {
        HuskRing *ring = &onion->rings[r];
        const HuskRing *inner = ring + 1;
        bool batched = ring->batch_dim >= 0;

        if (ring->ndim + batched != inner->ndim || ring->batch_dim >= inner->ndim)
            return false;
        if (batched)
            levels[inner->axes[ring->batch_dim].physical] = ring->level;
        for (int i = 0; i < ring->ndim; i++) {
            const HuskAxis *same = &inner->axes[i + (batched && i >= ring->batch_dim)];

            if (ring->axes[i].size == HUSK_UNKNOWN_SIZE)
                ring->axes[i].size = same->size;
            if (same->size != ring->axes[i].size && same->size != HUSK_UNKNOWN_SIZE)
                return false;
            ring->axes[i].physical = same->physical;
        }
    }
    husk_onion_mark_axes(onion, levels);
    return true;
}

void husk_onion_mark_axes(HuskOnion *onion, const int levels[HUSK_TRACE_MAX_DIMS])
{
    for (HuskRing *ring = onion->rings; ring < onion->rings + onion->n_rings; ring++) {
        for (HuskAxis *axis = ring->axes; axis && axis < ring->axes + ring->ndim; axis++)
            axis->level = axis->level ? axis->level : levels[axis->physical];
    }
}

static void explain_missing(HuskTrace *trace, HuskId tensor, GError **error)
{
    HuskId first = husk_rows_single(husk_rows_start(trace, "SELECT min(id) FROM tensor", NULL, 0));
    HuskId last = husk_rows_single(husk_rows_start(trace, "SELECT max(id) FROM tensor", NULL, 0));
    g_autofree char *ids =
        g_strdup_printf("its tensors are %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, first, last);

    if (trace->failure)
        g_propagate_error(error, g_error_copy(trace->failure));
    else if (husk_rows_single(husk_rows(trace, "SELECT 1 FROM tensor WHERE id = ?", tensor)))
        husk_database_damaged(trace, error,
                              "the wrappers of tensor %" G_GINT64_FORMAT " do not fit together",
                              tensor);
    else
        g_set_error(error, HUSK_TRACE_ERROR, HUSK_TRACE_ERROR_NOT_FOUND,
                    "%s has no tensor %" G_GINT64_FORMAT "; %s", trace->path, tensor,
                    last ? ids : "it has no tensors");
}

HuskOnion *husk_onion_read(HuskTrace *trace, HuskId tensor, GError **error)
{
    g_autoptr(HuskOnion) onion = g_new0(HuskOnion, 1);

    if (!read_rings(trace, tensor, onion) || !match_axes(onion)) {
        if (error)
            explain_missing(trace, tensor, error);
        return NULL;
    }
    if (trace->shown != HUSK_KEEP_NONE)
        read_value(trace, onion);
    if (trace->shown != HUSK_KEEP_ALL && onion->value) {
        onion->has_bytes = false;
        onion->absent = "export";
    }
    return g_steal_pointer(&onion);
}

bool husk_rings_have_one_shape(const HuskRing *a, const HuskRing *b)
{
    for (int i = 0; i < a->ndim && a->ndim == b->ndim; i++) {
        if (a->axes[i].size != b->axes[i].size)
            return false;
    }
    return a->ndim == b->ndim;
}

HuskOnion *husk_onion_read_inner(HuskTrace *trace, const HuskOnion *onion, int peel, HuskId inner,
                                 GError **error)
{
    HuskOnion *whole = husk_onion_read(trace, inner, error);
    int n_outer = onion->n_rings - 1 - peel;

    if (!whole || n_outer <= 0 || !husk_rings_have_one_shape(husk_onion_core(onion), whole->rings))
        return whole;
    whole->rings = g_renew(HuskRing, whole->rings, whole->n_rings + n_outer);
    memmove(whole->rings + n_outer, whole->rings, whole->n_rings * sizeof *whole->rings);
    whole->n_rings += n_outer;
    for (int r = 0; r < n_outer; r++) {
        whole->rings[r] = onion->rings[peel + r];
        whole->rings[r].axes =
            g_memdup2(whole->rings[r].axes, whole->rings[r].ndim * sizeof(HuskAxis));
    }
    match_axes(whole);
    return whole;
}

void husk_onion_free(HuskOnion *onion)
{
    if (!onion)
        return;
    for (int i = 0; i < onion->n_rings; i++)
        g_free(onion->rings[i].axes);
    g_free(onion->rings);
    g_bytes_unref(onion->bytes);
    g_free(onion);
}

const HuskRing *husk_onion_core(const HuskOnion *onion)
{
    return &onion->rings[onion->n_rings - 1];
}

int husk_onion_find(const HuskOnion *onion, HuskId tensor)
{
    for (int i = 0; i < onion->n_rings; i++) {
        if (onion->rings[i].tensor == tensor)
            return i;
    }
    return -1;
}

bool husk_ring_has_known_shape(const HuskRing *ring)
{
    for (int i = 0; i < ring->ndim; i++) {
        if (ring->axes[i].size == HUSK_UNKNOWN_SIZE)
            return false;
    }
    return true;
}

bool husk_ring_has_escaped(HuskTrace *trace, const HuskRing *ring, HuskId cursor)
{
    HuskEvent owner;

    return husk_event_get(trace, ring->owner, &owner) && !owner.open && cursor > owner.last;
}
