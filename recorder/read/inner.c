#include "recorder/read/inner.h"

#include "recorder/read/database.h"
#include "recorder/read/describe.h"

#define MAX_INNERS 64
#define MAX_NESTING 8

GArray *husk_inners_of(HuskTrace *trace, const HuskOnion *onion)
{
    GArray *inners = g_array_new(FALSE, FALSE, sizeof(HuskInner));
    const HuskRing *core = husk_onion_core(onion);

    if (!core->holder)
        return inners;

    g_auto(HuskRows) rows = husk_rows(trace,
                                      "SELECT substr(kind, instr(kind, '.') + 1), other FROM link"
                                      " WHERE tensor = ?1 AND kind GLOB 'part *.*' AND other < ?1"
                                      " ORDER BY other, kind",
                                      core->tensor);
    while (inners->len < MAX_INNERS && husk_rows_next(&rows)) {
        HuskInner inner = {husk_rows_string(&rows, 0), husk_rows_integer(&rows, 1)};

        if (inner.name)
            g_array_append_val(inners, inner);
    }
    return inners;
}

typedef struct {
    HuskTrace *trace;
    const HuskLanes *lanes;
    guint most;
    int64_t total;
    GArray *pieces;
    int64_t room; /* in elements; many pieces may claim the same ones */
} Reading;

static void clear_piece(void *data)
{
    HuskPiece *piece = data;

    g_free(piece->label);
    g_clear_pointer(&piece->values, husk_values_free);
}

/* Takes over @label and @values. */
static void add_piece(Reading *reading, HuskPiece piece)
{
    reading->total++;
    if (reading->pieces->len < reading->most)
        g_array_append_val(reading->pieces, piece);
    else
        clear_piece(&piece);
}

static HuskOnion *read_named(HuskTrace *trace, const GArray *inners, const char *name)
{
    for (guint i = 0; i < inners->len; i++) {
        if (g_str_equal(g_array_index(inners, HuskInner, i).name, name))
            return husk_onion_read(trace, g_array_index(inners, HuskInner, i).tensor, NULL);
    }
    return NULL;
}

static HuskValues *stretch_of(const HuskValues *values, int axis, int64_t start, int64_t length)
{
    HuskValues *stretch = husk_values_copy(values);

    stretch->count = values->shape[axis] ? values->count / values->shape[axis] * length : 0;
    if (stretch->count > 0)
        stretch->data =
            (const char *)values->data + start * values->strides[axis] * values->type->size;
    stretch->shape[axis] = length;
    return stretch;
}

static bool are_offsets(const HuskValues *offsets, int64_t n_positions)
{
    double last = 0;

    for (int64_t i = 0; offsets->ndim == 1 && i < offsets->count; i++) {
        double next = offsets->type->real(offsets->data, i * offsets->strides[0]);

        if (!(next >= last && next <= (double)n_positions))
            return false;
        last = next;
    }
    return offsets->ndim == 1;
}

/* The elements that @values has, or spans in memory if those are more. */
static int64_t extent_of(const HuskValues *values)
{
    if (!values || !values->bytes)
        return 0;
    return MAX(values->count, (int64_t)(g_bytes_get_size(values->bytes) / values->type->size));
}

/* Returns false, with no error, if the trace does not say where the rows are. */
static bool add_rows(Reading *reading, const HuskRing *jagged, const GArray *inners,
                     const char *prefix)
{
    g_autoptr(HuskOnion) packed = read_named(reading->trace, inners, "_values");
    g_autoptr(HuskOnion) starts = read_named(reading->trace, inners, "_offsets");
    g_autoptr(HuskValues) values =
        packed ? husk_values_read(reading->trace, packed, 0, reading->lanes, NULL) : NULL;
    g_autoptr(HuskValues) offsets =
        starts ? husk_values_read(reading->trace, starts, 0, NULL, NULL) : NULL;
    int dim = 1;

    while (dim < jagged->ndim && !(jagged->axes[dim].symbol && jagged->axes[dim].symbol[0] == 'j'))
        dim++;
    if (!values || !offsets || dim >= jagged->ndim || packed->rings[0].ndim != jagged->ndim - 1)
        return false;

    int axis = values->ndim - packed->rings[0].ndim + dim - 1;
    if (!are_offsets(offsets, values->shape[axis]))
        return false;
    reading->room -= extent_of(values);
    for (int64_t row = 0; row + 1 < offsets->count; row++) {
        int64_t start = (int64_t)offsets->type->real(offsets->data, row * offsets->strides[0]);
        int64_t end = (int64_t)offsets->type->real(offsets->data, (row + 1) * offsets->strides[0]);

        if (reading->pieces->len == reading->most) {
            reading->total += offsets->count - 1 - row;
            break;
        }
        add_piece(reading, (HuskPiece){g_strdup_printf("%srow %" G_GINT64_FORMAT, prefix, row),
                                       packed->rings[0].tensor,
                                       stretch_of(values, axis, start, end - start), NULL});
    }
    return true;
}

static bool add_pieces(Reading *reading, const HuskOnion *onion, int peel, const char *prefix,
                       int depth, GError **error)
{
    g_autoptr(GArray) inners = husk_inners_of(reading->trace, onion);

    if (husk_onion_core(onion)->is_jagged && reading->room >= 0 &&
        add_rows(reading, husk_onion_core(onion), inners, prefix))
        return true;
    for (guint i = 0; i < inners->len && reading->total < MAX_INNERS; i++) {
        const HuskInner *inner = &g_array_index(inners, HuskInner, i);
        g_autoptr(HuskOnion) whole =
            husk_onion_read_inner(reading->trace, onion, peel, inner->tensor, error);
        HuskPiece piece = {.tensor = inner->tensor};

        if (!whole)
            return false;
        if (husk_onion_core(whole)->holder && depth < MAX_NESTING) {
            g_autofree char *path = g_strconcat(prefix, inner->name, ".", NULL);

            if (!add_pieces(reading, whole, 0, path, depth + 1, error))
                return false;
            continue;
        }
        piece.why_absent = husk_values_why_absent(reading->trace, whole);
        if (!piece.why_absent && reading->room < 0)
            piece.why_absent = "the pieces before it hold as much as husk reads at once";
        if (!piece.why_absent &&
            !(piece.values = husk_values_read(reading->trace, whole, 0, reading->lanes, error)))
            return false;
        reading->room -= extent_of(piece.values);
        piece.label = g_strconcat(prefix, inner->name, NULL);
        add_piece(reading, piece);
    }
    return true;
}

GArray *husk_pieces_read(HuskTrace *trace, const HuskOnion *onion, int peel, const HuskLanes *lanes,
                         guint most, int64_t *total, GError **error)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(HuskPiece));
    Reading reading = {trace, lanes, most, 0, pieces, husk_values_most(trace)};

    g_array_set_clear_func(pieces, clear_piece);
    if (!add_pieces(&reading, onion, peel, "", 0, error))
        return NULL;
    *total = reading.total;
    return g_steal_pointer(&pieces);
}

void husk_describe_piece(HuskText *text, HuskTrace *trace, const HuskPiece *piece)
{
    husk_text_add(text, HUSK_STYLE_NAME, 0, "%s", piece->label);
    husk_text_plain(text, "  ");
    if (piece->values)
        husk_describe_values(text, piece->values);
    else
        husk_describe_operand(text, trace, piece->tensor, 0);
}
