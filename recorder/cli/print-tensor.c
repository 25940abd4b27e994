#include "recorder/cli/print-tensor.h"

#include "recorder/cli/print-events.h"
#include "recorder/read/inner.h"
#include "recorder/read/provenance.h"
#include "recorder/read/scope.h"

#define MAX_PIECES 32

static void print_origin(HuskText *line, HuskTrace *trace, const HuskTensorView *view)
{
    HuskId tensor = view->onion->rings[0].tensor;
    HuskId previous = husk_provenance_previous(trace, tensor);
    g_autofree char *name = husk_provenance_name_at(trace, tensor, view->cursor);
    HuskEvent producer = {0};

    husk_text_plain(line, "Tensor #%" G_GINT64_FORMAT ", ", tensor);
    if (name)
        husk_text_add(line, HUSK_STYLE_NAME, 0, "%s, ", name);
    husk_event_get(trace, husk_provenance_producer(trace, tensor), &producer);
    if (previous) {
        husk_text_plain(line, "was #%" G_GINT64_FORMAT " before. ", previous);
        husk_describe_write(line, trace, tensor);
    } else if (producer.id) {
        husk_text_plain(line, "made by ");
        husk_describe_event(line, trace, &producer, HUSK_DESCRIBE_NAME);
        husk_text_plain(line, " in event %" G_GINT64_FORMAT, producer.id);
    } else {
        husk_text_plain(line, "made by no recorded op");
    }
    husk_print(line);
    if (producer.frame) {
        husk_add_source(line, trace, producer.frame);
        husk_print(line);
    }
}

/* ---- Wrappers, as boxes inside each other ---- */

static void add_rails(HuskText *line, const HuskOnion *onion, int count, const char *rail)
{
    for (int r = 0; r < count; r++)
        husk_text_add(line, HUSK_STYLE_LEVEL, onion->rings[r].level, "%s ", rail);
}

static void add_ring(HuskText *line, HuskTrace *trace, const HuskTensorView *view, int r)
{
    const HuskOnion *onion = view->onion;
    const HuskRing *ring = &onion->rings[r];

    add_rails(line, onion, r, "│");
    if (ring->wrapper)
        husk_text_add(line, HUSK_STYLE_LEVEL, ring->level, "╭ ");
    husk_describe_ring_label(line, ring);
    husk_text_plain(line, "  ");
    husk_describe_wrapper(line, trace, onion, r);
    husk_describe_escape(line, trace, ring, view->cursor);
}

static void add_derivatives(HuskText *line, HuskTrace *trace, const HuskRing *ring)
{
    HuskId tangent = husk_provenance_tangent(trace, ring);
    HuskId gradient = husk_provenance_gradient(trace, ring);

    if (tangent)
        husk_text_dim(line, "  tangent #%" G_GINT64_FORMAT, tangent);
    if (gradient)
        husk_text_dim(line, "  gradient #%" G_GINT64_FORMAT, gradient);
}

static void print_inners(HuskText *line, HuskTrace *trace, const HuskOnion *onion, int width)
{
    g_autoptr(GArray) inners = husk_inners_of(trace, onion);

    for (guint i = 0; i < inners->len; i++) {
        const HuskInner *inner = &g_array_index(inners, HuskInner, i);

        add_rails(line, onion, onion->n_rings - 1, "│");
        husk_text_dim(line, i + 1 < inners->len ? "├ " : "╰ ");
        husk_text_add(line, HUSK_STYLE_NAME, 0, "%s", inner->name);
        husk_pad(line, width + 3);
        husk_text_dim(line, "#%" G_GINT64_FORMAT " ", inner->tensor);
        husk_describe_batched_operand(line, trace, inner->tensor, 0);
        husk_print(line);
    }
}

static void print_wrappers(HuskText *line, HuskTrace *trace, const HuskTensorView *view)
{
    const HuskOnion *onion = view->onion;
    int width = 0;

    for (int r = 0; r < onion->n_rings; r++) {
        g_autoptr(HuskText) trial = husk_text_new();

        add_ring(trial, trace, view, r);
        width = MAX(width, husk_width(trial));
    }
    for (int r = 0; r < onion->n_rings; r++) {
        add_ring(line, trace, view, r);
        husk_pad(line, width + 3);
        husk_text_dim(line, "#%" G_GINT64_FORMAT " ", onion->rings[r].tensor);
        husk_describe_ring(line, &onion->rings[r]);
        add_derivatives(line, trace, &onion->rings[r]);
        husk_print(line);
    }
    print_inners(line, trace, onion, width);
    if (onion->n_rings > 1) {
        add_rails(line, onion, onion->n_rings - 1, "╰");
        husk_print(line);
    }
}

/* ---- Values ---- */

static void print_heading(HuskText *line, const HuskTensorView *view, const HuskValues *values)
{
    const HuskOnion *onion = view->onion;
    const char *joint = ", in ";

    if (view->peel == onion->n_rings - 1)
        husk_text_plain(line, view->peel ? "Fully unwrapped" : "Value");
    else if (view->peel == 0)
        husk_text_plain(line, "As the code saw it");
    else
        husk_text_plain(line, "With %d of %d wrappers off", view->peel, onion->n_rings - 1);

    for (int r = onion->n_rings - 1; r >= view->peel; r--) {
        int level = onion->rings[r].level;

        if (onion->rings[r].batch_dim < 0)
            continue;
        if (view->lanes.index[level] == HUSK_ALL_LANES)
            husk_text_plain(line, "%severy lane of ", joint);
        else
            husk_text_plain(line, "%slane %" G_GINT64_FORMAT " of ", joint,
                            view->lanes.index[level]);
        husk_describe_ring_label(line, &onion->rings[r]);
        joint = " and ";
    }
    husk_text_plain(line, ": ");
    husk_describe_values(line, values);
    husk_print(line);
}

static bool print_pieces(HuskText *line, HuskTrace *trace, const HuskTensorView *view,
                         GError **error)
{
    int64_t total;
    g_autoptr(GArray) pieces =
        husk_pieces_read(trace, view->onion, view->peel, &view->lanes, MAX_PIECES, &total, error);

    for (guint i = 0; pieces && i < pieces->len; i++) {
        const HuskPiece *piece = &g_array_index(pieces, HuskPiece, i);

        husk_describe_piece(line, trace, piece);
        husk_print(line);
        if (piece->values)
            husk_print_elements(piece->values);
        else
            husk_print_plain("No elements to show: %s.", piece->why_absent);
    }
    if (pieces && total > pieces->len)
        husk_print_plain("%" G_GINT64_FORMAT " more are in the inner tensors.",
                         total - pieces->len);
    return pieces != NULL;
}

bool husk_print_tensor(HuskTrace *trace, const HuskTensorView *view, GError **error)
{
    const char *why_absent = husk_values_why_absent(trace, view->onion);
    g_autoptr(HuskText) line = husk_text_new();
    g_autoptr(HuskValues) values =
        why_absent ? NULL : husk_values_read(trace, view->onion, view->peel, &view->lanes, error);

    if (!values && !why_absent)
        return false;
    print_origin(line, trace, view);
    husk_print(line);
    print_wrappers(line, trace, view);
    husk_print(line);
    if (husk_onion_core(view->onion)->holder)
        return print_pieces(line, trace, view, error);
    if (why_absent) {
        husk_print_plain("No elements to show: %s.", why_absent);
        husk_print_stored_statistics(&view->onion->stored);
        return true;
    }
    husk_describe_idle_lane(line, trace, view->onion->rings[0].made_by, &view->lanes);
    if (line->spans->len > 0)
        husk_print(line);
    print_heading(line, view, values);
    husk_print_elements(values);
    if (values->count > 1) {
        husk_print(line);
        husk_print_statistics(values);
    }
    return true;
}
