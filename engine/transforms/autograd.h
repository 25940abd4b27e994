/* What a language front needs of plain autograd beyond the public calls. */
#pragma once

#include "engine/core/node.h"

/* The node that made @tensor, as its user sees it: NULL inside a dead wrapper. */
HuskNode *husk_visible_node(HuskTensor *tensor);

/* Hands the node and gradient of the plain tensor @from over to @to, as `from.data = to` does. */
bool husk_move_autograd(HuskTensor *from, HuskTensor *to);
