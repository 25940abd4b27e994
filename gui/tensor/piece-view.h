/* Draws the inner tensors of a subclass, or the rows of a jagged tensor, each at its own size. A
 * click on one activates "tensor.inner" with the id of its tensor. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_PIECE_VIEW (husk_piece_view_get_type())
G_DECLARE_FINAL_TYPE(HuskPieceView, husk_piece_view, HUSK, PIECE_VIEW, HuskPane)

/* Shows @tensor, an operand of the event at the cursor, from its ring @peel on. 0 shows nothing. */
void husk_piece_view_show(HuskPieceView *self, HuskId tensor, int peel);
