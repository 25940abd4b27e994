/* The elements of a tensor: selectors, heatmap, legend, statistics and the picked element. */
#pragma once

#include "gui/panes/pane.h"
#include "gui/tensor/batch.h"

#define HUSK_TYPE_VALUE_PANE (husk_value_pane_get_type())
G_DECLARE_FINAL_TYPE(HuskValuePane, husk_value_pane, HUSK, VALUE_PANE, HuskPane)

/* Reads @subject off the main thread and shows it; NULL shows nothing. */
void husk_value_pane_show(HuskValuePane *self, const HuskSubject *subject);

/* Its actions, for the group "values" of whichever widget takes their keys. */
GActionGroup *husk_value_pane_actions(HuskValuePane *self);
