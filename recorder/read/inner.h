/* The tensors inside a wrapper subclass or a jagged tensor, at which an onion ends. */
#pragma once

#include "recorder/read/values.h"

typedef struct {
    const char *name; /* "low", "_values" */
    HuskId tensor;
} HuskInner;

/* Returns an array of HuskInner in the order of their ids; an empty one for any other tensor. */
GArray *husk_inners_of(HuskTrace *trace, const HuskOnion *onion);

/* One stretch of elements to show: an inner tensor, or a row of a jagged tensor. */
typedef struct {
    char *label;
    HuskId tensor;          /* that it is, or lies in */
    HuskValues *values;     /* NULL if they are absent */
    const char *why_absent; /* in that case */
} HuskPiece;

/**
 * Reads the pieces of @onion, as the code saw them from ring @peel in @lanes, which may be NULL.
 * A subclass inside a subclass gives its own pieces. Where the rows of a jagged tensor cannot be
 * told apart, its inner tensors stand in for them.
 *
 * Returns: an array of up to @most HuskPiece. @total is set to how many there are.
 */
GArray *husk_pieces_read(HuskTrace *trace, const HuskOnion *onion, int peel, const HuskLanes *lanes,
                         guint most, int64_t *total, GError **error);

/* "low  f32[2, 3]", with the axes of the values that were read. */
void husk_describe_piece(HuskText *text, HuskTrace *trace, const HuskPiece *piece);
