/* One operand of the event at the cursor: its wrappers, and its values at one of them. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_TENSOR_PANE (husk_tensor_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskTensorPane, husk_tensor_pane, HUSK, TENSOR_PANE, HuskPane)
