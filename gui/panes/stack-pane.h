/* The interpreter stack: what each live level received, did and sent down. */
#pragma once

#include "gui/panes/pane.h"

#define HUSK_TYPE_STACK_PANE (husk_stack_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskStackPane, husk_stack_pane, HUSK, STACK_PANE, HuskPane)
