/* The maps of the fused attention at the cursor, and one cell in detail. Hidden anywhere else. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_ATTENTION_PANE (husk_attention_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskAttentionPane, husk_attention_pane, HUSK, ATTENTION_PANE, HuskPane)
